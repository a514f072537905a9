//! Axes, points and subtitles that several plots use.

use intident_chart::{Axis, Point, Scale};
use intident_sim::experiment::{Cell, Conditioning};
use intident_sim::{Results, Row};

use crate::grouping::collect_distinct;
use crate::sweep;

/// Formats the caption: the common settings, and the trials over which estimates are computed.
pub fn format_subtitle(results: &Results, given: Conditioning) -> String {
    let is_comparison = results.experiment.estimators().len() > 1;
    let condition = match given {
        Conditioning::All => String::new(),
        Conditioning::Identified if is_comparison => {
            " Each estimator uses the trials in which it gave an estimate.".into()
        }
        _ if is_comparison => format!(" The method uses only {}.", given.description()),
        _ => format!(" Only {} are used.", given.description()),
    };
    sweep::format_common_settings(results) + &condition
}

/// Formats the distinct non-empty `causes` in parentheses, or returns "" if there are none.
pub fn format_causes<'a>(causes: impl Iterator<Item = &'a str>) -> String {
    let causes = collect_distinct(causes.filter(|cause| !cause.is_empty()));
    if causes.is_empty() { String::new() } else { format!(" ({})", causes.join("; ")) }
}

/// Builds a point from the estimate and 95% interval of `row`, divided by `divisor`.
/// Returns `None` if the result is missing or not finite.
pub fn build_point(x: f64, row: &Row, divisor: f64) -> Option<Point> {
    let y = Some(row.figure.value()? / divisor).filter(|y| y.is_finite())?;
    let bounds =
        row.figure.interval().map(|bounds| (bounds.lower / divisor, bounds.upper / divisor));
    Some(Point { x, y, interval: bounds.map(|(a, b)| (a.min(b), a.max(b))) })
}

pub fn build_axis(label: impl Into<String>, scale: Scale) -> Axis {
    Axis { label: label.into(), scale, ..Axis::default() }
}

/// The name of the table column whose coefficient is `k`, if x is a table.
pub fn get_column_name(cell: &Cell, k: usize) -> Option<&str> {
    cell.x.column_names()?.get(k.checked_sub(1)?).map(String::as_str)
}

/// Formats the symbol of coefficient `k`, such as `b₁₂`.
pub fn format_coefficient(k: usize) -> String {
    let subscript = |digit: u8| char::from_u32(u32::from('₀') + u32::from(digit - b'0'));
    std::iter::once('b').chain(k.to_string().bytes().filter_map(subscript)).collect()
}

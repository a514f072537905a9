//! Assigns the swept factors to a curve's x axis, colours and panels.

use std::cmp::Reverse;

use intident_chart::{Axis, Colour, Limits, Scale};
use intident_sim::experiment::{AxisScale, Cell, Factor, PlotOptions};
use intident_sim::study::{Curve, XAxis};
use intident_sim::{CellResult, EstimatorKind, Results};

use crate::grouping::{collect_distinct, group_by};
use crate::sweep;

const MAX_COLOURS: usize = 8;
/// A numeric x axis is logarithmic if its maximum divided by its minimum exceeds this.
const LOG_SCALE_THRESHOLD: f64 = 9.0;

/// The assignment of an experiment's swept factors to the x axis, colours and panels.
pub struct CurveLayout<'a> {
    /// The factor on the x axis, or `None` if the x axis is the iteration step.
    pub x_factor: Option<Factor>,
    pub x: Axis,
    /// The legend label of each colour. It is empty if there is only one colour.
    pub colour_labels: Vec<String>,
    pub facets: Vec<Facet<'a>>,
    /// Why the user's `colour` is not applied.
    pub warning: Option<String>,
    /// The estimators that have the measure. If there are several, each gets a colour.
    pub estimators: &'static [EstimatorKind],
    results: &'a Results,
}

/// The cells of one panel.
pub struct Facet<'a> {
    pub title: String,
    /// The cells of each colour, which differ only in the x-axis factor.
    pub series: Vec<(Colour, EstimatorKind, Vec<&'a CellResult>)>,
}

impl<'a> CurveLayout<'a> {
    pub fn new(results: &'a Results, curve: &Curve, options: &PlotOptions) -> Self {
        let estimators = match curve.measure.is_outcome() {
            true => &[EstimatorKind::Method],
            false => results.experiment.estimators(),
        };
        let is_comparison = estimators.len() > 1;
        let select_x = |preferred| Some(select_x_factor(results, options, preferred));
        let x_factor = match (options.x_axis, curve.x_axis) {
            (Some(axis), _) => axis.factor(),
            (None, XAxis::Observations) => select_x(Factor::Observations),
            (None, XAxis::T) => select_x(Factor::T),
            (None, XAxis::Step) => None,
        };
        let mut panel_factors = sweep::list_swept_factors_except(results, x_factor.as_slice());
        let colour =
            select_colour_factor(results, options, &panel_factors).filter(|_| !is_comparison);
        panel_factors.retain(|&factor| Some(factor) != colour);
        panel_factors.sort_by_key(|&factor| Some(factor) != options.panel);
        let warning = options.colour.filter(|factor| panel_factors.contains(factor)).map(
            |factor| match is_comparison {
                true => format!("the colours show the estimators, so {} gets panels", factor.key()),
                false => format!(
                    "{} has more than {MAX_COLOURS} values, so it gets panels instead of colours",
                    factor.key()
                ),
            },
        );

        let colour_name =
            |result: &&CellResult| sweep::format_levels(results, &result.cell, colour.as_slice());
        let mut colour_labels =
            collect_distinct(results.cells.iter().map(|result| colour_name(&result)));
        colour_labels.retain(|name| !name.is_empty());
        let assign_colour = |(name, cells)| {
            let index = colour_labels.iter().position(|other| *other == name).unwrap_or(0);
            (Colour::Series(index), EstimatorKind::Method, cells)
        };
        let split_cells = |cells: Vec<&'a CellResult>| match is_comparison {
            true => (estimators.iter().enumerate())
                .map(|(index, &estimator)| (Colour::Series(index), estimator, cells.clone()))
                .collect(),
            false => group_by(cells, colour_name).into_iter().map(assign_colour).collect(),
        };
        let facets = group_by(&results.cells, |result| {
            sweep::format_levels(results, &result.cell, &panel_factors)
        })
        .into_iter()
        .map(|(title, cells)| Facet { title, series: split_cells(cells) })
        .collect();
        if is_comparison {
            colour_labels = estimators.iter().map(|kind| kind.name().replace('_', " ")).collect();
        }
        let x = build_x_axis(results, options, x_factor);
        Self { estimators, x_factor, x, colour_labels, facets, warning, results }
    }

    /// The x value of `cell`: its level of `factor`, or that level's index on a categorical axis.
    pub fn position(&self, cell: &Cell, factor: Factor) -> Option<f64> {
        let Scale::Categories(levels) = &self.x.scale else { return cell.numeric_level(factor) };
        let level = sweep::get_level(self.results, cell, factor);
        levels.iter().position(|other| *other == level).map(|index| index as f64)
    }
}

/// Selects `preferred` or another swept factor, avoiding those that the user assigned to panels or
/// colours. A numeric factor with many levels is the next choice after N.
fn select_x_factor(results: &Results, options: &PlotOptions, preferred: Factor) -> Factor {
    let rank = |&factor: &Factor| {
        let is_assigned = [options.panel, options.colour].contains(&Some(factor));
        let is_numeric =
            results.cells.iter().all(|result| result.cell.numeric_level(factor).is_some());
        let level_count = if is_numeric { sweep::list_levels(results, factor).len() } else { 0 };
        (is_assigned, factor != preferred, factor != Factor::Observations, Reverse(level_count))
    };
    sweep::list_swept_factors(results).into_iter().min_by_key(rank).unwrap_or(preferred)
}

/// Selects the user's colour factor, or else the first of `factors` with at most `MAX_COLOURS`
/// levels.
fn select_colour_factor(
    results: &Results,
    options: &PlotOptions,
    factors: &[Factor],
) -> Option<Factor> {
    (factors.iter().copied())
        .filter(|&factor| Some(factor) != options.panel)
        .filter(|&factor| sweep::list_levels(results, factor).len() <= MAX_COLOURS)
        .min_by_key(|&factor| Some(factor) != options.colour)
}

fn build_x_axis(results: &Results, options: &PlotOptions, x_factor: Option<Factor>) -> Axis {
    let values: Vec<_> = x_factor.map_or_default(|factor| {
        results.cells.iter().filter_map(|result| result.cell.numeric_level(factor)).collect()
    });
    let [min, max] = [f64::min, f64::max].map(|select| values.iter().copied().reduce(select));
    let is_wide =
        min.zip(max).is_some_and(|(min, max)| min > 0.0 && max > LOG_SCALE_THRESHOLD * min);
    let is_positive = options.x_limits.is_none_or(|[low, _]| low > 0.0);
    let scale = match (x_factor, options.x_scale) {
        (Some(factor), _) if min.is_none() || (min == max && options.x_limits.is_none()) => {
            Scale::Categories(sweep::list_levels(results, factor))
        }
        (_, Some(AxisScale::Log)) => Scale::Log,
        (_, None) if is_wide && is_positive => Scale::Log,
        (None | Some(Factor::Regressors | Factor::Observations), _) => Scale::Integer,
        _ => Scale::Linear,
    };
    let label = options
        .x_label
        .clone()
        .unwrap_or_else(|| x_factor.map_or("step m".into(), format_axis_label));
    let limits = options.x_limits.filter(|_| !matches!(scale, Scale::Categories(_)));
    Axis { label, scale, limits: to_limits(limits) }
}

pub fn to_limits(limits: Option<[f64; 2]>) -> Limits {
    limits.map_or(Limits::Auto, |[low, high]| Limits::Fixed(low, high))
}

fn format_axis_label(factor: Factor) -> String {
    match factor {
        Factor::Regressors => "regressors n".into(),
        Factor::Observations => "observations N".into(),
        Factor::T => "grouping parameter t".into(),
        Factor::Relaxation => "relaxation factor ω".into(),
        Factor::Design => "design".into(),
        Factor::X => "distribution of x".into(),
        Factor::Noise => "distribution of the noise".into(),
        Factor::XError => "error in x".into(),
        Factor::Parameter(name) => match name.split_once('.') {
            Some(("noise", parameter)) => format!("{parameter} of the noise"),
            Some(("x_error", parameter)) => format!("{parameter} of the error in x"),
            Some((_, parameter)) if !parameter.contains('.') => format!("{parameter} of x"),
            _ => name.into(),
        },
    }
}

//! Simulated covariances against those of the full and the diagonal G.
//!
//! Entries are divided by their terms' standard deviations, so they do not depend on units.

use intident_chart::{
    Colour, ColourMap, HeatMap, LegendKey, Mark, Panel, PanelContent, Plot, Scale,
};
use intident_sim::{CellResult, Prediction, Results, Row, Status, Step};

use super::elements::{
    build_axis, build_point, format_coefficient, format_subtitle, get_column_name,
};
use super::render::ChartSpec;
use crate::grouping::collect_distinct;
use crate::sweep;

const MAX_POINTS: usize = 600;
const MAX_HEAT_MAP_TERMS: usize = 21;
const PREDICTIONS: [(Prediction, &str, Colour); 2] = [
    (Prediction::Paper, "paper: diagonal G", Colour::Series(1)),
    (Prediction::Exact, "exact: full G", Colour::Series(0)),
];

/// A variance or covariance, with its matrix indexes and the product of its terms' standard
/// deviations.
struct MatrixEntry<'a> {
    row: &'a Row,
    indexes: (usize, usize),
    divisor: f64,
}

fn collect_entries(result: &CellResult) -> Vec<MatrixEntry<'_>> {
    let rows = result.rows.iter().filter_map(|row| Some((row, row.covariance_index()?)));
    let mut sds = vec![f64::NAN; result.cell.regressors + 1];
    for (row, (k, _)) in rows.clone().filter(|(row, (k, l))| k == l && row.step == Step::Limit) {
        sds[k] = row.figure.value().map_or(f64::NAN, f64::sqrt);
    }
    rows.map(|(row, (k, l))| MatrixEntry { row, indexes: (k, l), divisor: sds[k] * sds[l] })
        .collect()
}

/// Builds the notes: the scaling of the entries, and the causes of missing values.
fn build_notes(results: &Results) -> Vec<String> {
    let scaling =
        "Entries are divided by their two terms’ simulated standard deviations at the limit.";
    let find_missing_cause = |result: &CellResult| {
        let row = result
            .rows
            .iter()
            .find(|row| row.step == Step::Limit && row.covariance_index().is_some())?;
        match row.figure.value() {
            _ if row.figure.trials() < 2 => Some("too few trials gave an estimate"),
            Some(0.0) => Some("the estimates do not vary"),
            _ => Some(row.missing_reason(Prediction::Exact)).filter(|reason| !reason.is_empty()),
        }
    };
    let missing_causes = collect_distinct(results.cells.iter().filter_map(find_missing_cause));
    let missing_causes =
        missing_causes.iter().map(|cause| format!("Values are missing where {cause}."));
    std::iter::once(scaling.into()).chain(missing_causes).collect()
}

/// Builds a scatter plot of every entry at every step against both of its predictions.
pub fn build_scatter_spec(results: &Results) -> ChartSpec {
    let mut notes = build_notes(results);
    notes.push(
        "Every step is shown, with 95% intervals. The points of a correct formula lie on the line."
            .into(),
    );
    if results.cells.iter().any(|result| collect_entries(result).len() > MAX_POINTS) {
        notes.push(format!("Panels are thinned evenly to {MAX_POINTS} entries at most."));
    }
    let title = "Variances and covariances, simulated against predicted";
    let subtitle = format_subtitle(results, results.experiment.given);
    let mut spec = ChartSpec::from_cells(title, subtitle, results, build_scatter_plot);
    for (_, name, colour) in PREDICTIONS {
        spec.add_legend_entry(name, colour, LegendKey::Point);
    }
    let mut rows = results.cells.iter().flat_map(collect_entries).map(|entry| entry.row);
    if rows.any(|row| row.status == Status::Dominated) {
        let label = "unreliable: rare trials dominate";
        spec.add_legend_entry(label, Colour::Foreground, LegendKey::HollowPoint);
    }
    spec.with_notes(notes)
}

fn build_scatter_plot(result: &CellResult) -> Plot {
    let entries = collect_entries(result);
    let subsample = entries.iter().step_by(entries.len().div_ceil(MAX_POINTS).max(1));
    let mut marks = vec![Mark::Diagonal];
    for (prediction, _, colour) in PREDICTIONS {
        for is_hollow in [true, false] {
            let points = (subsample.clone())
                .filter(|entry| (entry.row.status == Status::Dominated) == is_hollow)
                .filter_map(|&MatrixEntry { row, divisor, .. }| {
                    build_point(row.predicted(prediction)? / divisor, row, divisor)
                });
            marks.push(Mark::Points { points: points.collect(), colour, is_hollow });
        }
    }
    let x = build_axis("predicted covariance, scaled", Scale::Linear);
    let y = build_axis("simulated covariance, scaled", Scale::Linear);
    Plot { x, y, marks, subplot: None, equal_aspect: true }
}

/// Builds three heat maps of each cell's limit covariance: simulated, full G and diagonal G.
pub fn build_heat_maps_spec(results: &Results) -> ChartSpec {
    let mut notes = build_notes(results);
    notes.push("The colour scale spans the off-diagonal entries.".into());
    if results.cells.iter().any(|result| result.cell.regressors >= MAX_HEAT_MAP_TERMS) {
        notes.push(format!("Only the first {MAX_HEAT_MAP_TERMS} terms are shown."));
    }
    let title = "The covariance matrix of the limit";
    let subtitle = format_subtitle(results, results.experiment.given);
    let [diagonal, full] = PREDICTIONS.map(|(prediction, name, _)| (Some(prediction), name));
    let sources = [(None, "simulated"), full, diagonal];
    let items: Vec<_> =
        results.cells.iter().flat_map(|result| sources.map(|source| (result, source))).collect();
    let factors = sweep::list_swept_factors(results);
    ChartSpec::new(title, subtitle, &items, |&(result, (prediction, name))| {
        let cell = sweep::format_levels(results, &result.cell, &factors);
        Panel {
            title: if cell.is_empty() { name.into() } else { format!("{name}, {cell}") },
            content: PanelContent::HeatMap(build_heat_map(result, prediction)),
        }
    })
    .with_notes(notes)
}

fn build_heat_map(result: &CellResult, prediction: Option<Prediction>) -> HeatMap {
    let term_count = (result.cell.regressors + 1).min(MAX_HEAT_MAP_TERMS);
    let (mut values, mut limit) = (vec![vec![None; term_count]; term_count], 0.0_f64);
    for MatrixEntry { row, indexes: (k, l), divisor } in collect_entries(result) {
        if row.step != Step::Limit || k.max(l) >= term_count {
            continue;
        }
        let scaled = |value: Option<f64>| Some(value? / divisor).filter(|value| value.is_finite());
        let value = scaled(prediction.map_or(row.figure.value(), |source| row.predicted(source)));
        (values[k][l], values[l][k]) = (value, value);
        if k != l {
            let magnitudes =
                [row.figure.value(), row.exact, row.paper].into_iter().filter_map(scaled);
            limit = magnitudes.map(f64::abs).fold(limit, f64::max);
        }
    }
    let format_term =
        |k| get_column_name(&result.cell, k).map_or_else(|| format_coefficient(k), String::from);
    let term_axis =
        build_axis("coefficient", Scale::Categories((0..term_count).map(format_term).collect()));
    let colour_map = ColourMap::Diverging { limit: (limit * 10.0).ceil() / 10.0 };
    let label = "scaled covariance".into();
    HeatMap { x: term_axis.clone(), y: term_axis, values, colour_map, label }
}

//! The points and lines of one colour in one panel of a curve.

use intident_chart::{Colour, DashPattern, Mark, Scale};
use intident_sim::experiment::Factor;
use intident_sim::study::Curve;
use intident_sim::{CellResult, EstimatorKind, Measure, Prediction, Row, Status, Step, Term};
use rayon::prelude::*;

use super::elements::build_point;
use super::layout::CurveLayout;

/// The number of intervals in log N over which a prediction is evaluated.
const PREDICTION_INTERVAL_COUNT: u32 = 80;

/// Result rows with their x values, sorted by x.
type PositionedRows = Vec<(f64, Row)>;

/// The data of one colour in one panel.
pub struct Series<'a> {
    curve: &'a Curve,
    colour: Colour,
    measured: PositionedRows,
    secondary: PositionedRows,
    /// The rows whose predictions are drawn as lines.
    predicted: PositionedRows,
    /// The maximum x distance between consecutive points that a line connects.
    max_gap: f64,
    is_log: bool,
}

impl<'a> Series<'a> {
    pub fn new(
        curve: &'a Curve,
        layout: &CurveLayout,
        term: Term,
        is_log: bool,
        (colour, estimator, cells): &(Colour, EstimatorKind, Vec<&CellResult>),
    ) -> Self {
        let collect_measure = |measure| collect_rows(layout, cells, *estimator, measure, term);
        let measured = collect_measure(curve.measure);
        let mut predicted = measured.clone();
        if curve.is_smooth && layout.x_factor == Some(Factor::Observations) {
            predicted.extend(sample_predictions(cells, curve.measure, term));
            predicted.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let secondary =
            curve.secondary_measure.map_or_default(|(measure, _)| collect_measure(measure));
        let max_gap = match layout.x.scale {
            Scale::Categories(_) => 0.0,
            // Iterates can oscillate, so a line across many unmeasured steps would be misleading.
            _ if layout.x_factor.is_none() => 2.0,
            _ => f64::INFINITY,
        };
        Self { curve, colour: *colour, measured, secondary, predicted, max_gap, is_log }
    }

    /// Builds a line for each prediction except `denominator`, divided by `denominator` if it is
    /// set.
    pub fn build_lines(&self, denominator: Option<Prediction>) -> impl Iterator<Item = Mark> {
        let predictions = self.curve.predictions.iter().map(|&(prediction, _)| prediction);
        predictions.filter(move |&prediction| Some(prediction) != denominator).map(
            move |prediction| {
                let mut points: Vec<(f64, f64)> = Vec::new();
                for (x, row) in &self.predicted {
                    if points.last().is_some_and(|last| x - last.0 > self.max_gap) {
                        points.push((*x, f64::NAN));
                    }
                    let y = row.predicted(prediction).unwrap_or(f64::NAN);
                    points.push((*x, y / compute_divisor(row, denominator)));
                }
                Mark::Line {
                    points,
                    colour: self.colour,
                    dash: select_dash(self.curve, prediction),
                }
            },
        )
    }

    /// Builds a thin line between each two consecutive estimates that no formula other than the
    /// paper's connects. `colour` overrides that of the series.
    pub fn build_connectors(&self, colour: Option<Colour>) -> impl Iterator<Item = Mark> {
        let has_formula = |row: &Row| {
            let mut predictions = self.curve.predictions.iter().map(|&(prediction, _)| prediction);
            predictions.any(|prediction| {
                prediction != Prediction::Paper && row.predicted(prediction).is_some()
            })
        };
        self.measured.array_windows().filter_map(move |[(x0, first), (x1, second)]| {
            let points = vec![(*x0, first.figure.value()?), (*x1, second.figure.value()?)];
            let is_drawable =
                self.max_gap.is_infinite() && points.iter().all(|&(_, y)| !self.is_log || y > 0.0);
            (is_drawable && !(has_formula(first) && has_formula(second))).then_some(Mark::Line {
                points,
                colour: colour.unwrap_or(self.colour),
                dash: DashPattern::Thin,
            })
        })
    }

    /// Builds the markers of the estimates, divided by the prediction `denominator` if it is set.
    pub fn build_points(&self, denominator: Option<Prediction>) -> Vec<Mark> {
        let build_mark = |rows: &PositionedRows, is_secondary: bool, is_dominated: bool| {
            let points = (rows.iter())
                .filter(|(_, row)| (row.status == Status::Dominated) == is_dominated)
                .filter_map(|(x, row)| build_point(*x, row, compute_divisor(row, denominator)))
                .collect();
            // Dominated estimates are hollow, or grey if hollow markers show a secondary measure.
            let is_grey = is_dominated && self.curve.secondary_measure.is_some();
            let colour = if is_grey { Colour::Grey } else { self.colour };
            Mark::Points { points, colour, is_hollow: is_secondary || (is_dominated && !is_grey) }
        };
        let build_marks = |rows, is_secondary| {
            [true, false].map(|is_dominated| build_mark(rows, is_secondary, is_dominated))
        };
        [build_marks(&self.secondary, true), build_marks(&self.measured, false)].concat()
    }
}

/// Selects the fixed dash pattern of `prediction`. An exact prediction is solid if it is the only
/// one.
pub fn select_dash(curve: &Curve, prediction: Prediction) -> DashPattern {
    match prediction {
        Prediction::Paper => DashPattern::Dashed,
        Prediction::Exact if curve.predictions.len() > 1 => DashPattern::Dotted,
        _ => DashPattern::Solid,
    }
}

fn compute_divisor(row: &Row, denominator: Option<Prediction>) -> f64 {
    denominator.map_or(1.0, |prediction| row.predicted(prediction).unwrap_or(f64::NAN))
}

/// Collects the rows of `estimator`, `measure` and `term` from `cells`, with their x values in `layout`.
pub fn collect_rows(
    layout: &CurveLayout,
    cells: &[&CellResult],
    estimator: EstimatorKind,
    measure: Measure,
    term: Term,
) -> PositionedRows {
    let mut positioned_rows = Vec::new();
    for result in cells {
        if let Some(factor) = layout.x_factor {
            let row = result.find_estimator_row(estimator, measure, term);
            let row = row.or_else(|| result.find(measure, term, Step::Limit));
            positioned_rows.extend(layout.position(&result.cell, factor).zip(row.cloned()));
        } else {
            let rows = result.rows.iter().filter(|row| row.measure == measure && row.term == term);
            positioned_rows.extend(rows.filter_map(|row| match row.step {
                Step::At(step) => Some((step as f64, row.clone())),
                Step::Limit => None,
            }));
        }
    }
    positioned_rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    positioned_rows
}

/// Evaluates the predictions at values of N that are log-spaced between those of `cells`.
fn sample_predictions(cells: &[&CellResult], measure: Measure, term: Term) -> PositionedRows {
    let simulated_sizes: Vec<_> = cells.iter().map(|result| result.cell.observations).collect();
    let [min, max] = [simulated_sizes.iter().min(), simulated_sizes.iter().max()]
        .map(|end| *end.unwrap_or(&1) as f64);
    let compute_sample_size =
        |index| min * (max / min).powf(f64::from(index) / f64::from(PREDICTION_INTERVAL_COUNT));
    let mut sample_sizes: Vec<_> = (1..PREDICTION_INTERVAL_COUNT)
        .map(|index| compute_sample_size(index).round() as usize)
        .collect();
    sample_sizes.dedup();
    sample_sizes.retain(|sample_size| !simulated_sizes.contains(sample_size));
    let predict = |sample_size| {
        let result = cells.first()?.predictions_at(sample_size);
        Some((sample_size as f64, result.find(measure, term, Step::Limit)?.clone()))
    };
    sample_sizes.into_par_iter().filter_map(predict).collect()
}

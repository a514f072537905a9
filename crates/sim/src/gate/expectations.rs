//! The user's `[[expect]]` tables.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Check, CheckResult, Kind, Outcome, PendingCheck};
use crate::experiment::{
    Cell, Conditioning, Expect, Experiment, ExperimentError, Prediction, Step, Study, Target,
};
use crate::format::format_significant;
use crate::limits::MAX_TRIALS;
use crate::results::{CellResult, Results};
use crate::simulation::Simulation;
use crate::stats::{Containment, Interval};
use crate::study::comparison::clip_moment;
use crate::study::{self, AsymptoticResult, Row, compute_asymptotics};
use crate::tally::Tally;

impl Target {
    fn value(self, row: &Row) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            Self::Predicted(prediction) => row.predicted(prediction),
        }
    }
}

impl Expect {
    fn selects_row(&self, cell: &Cell, row: &Row) -> bool {
        (row.estimator, row.measure) == (self.select_estimator(cell), self.measure)
            && self.term.as_ref().is_none_or(|term| *term == row.term.to_string())
            && self.step.as_ref().map_or(row.step == Step::Limit, |step| {
                ["all".to_owned(), row.step.to_string()].contains(&step.to_string())
            })
    }

    fn predictions(&self) -> impl Iterator<Item = Prediction> {
        [self.near, self.at_least, self.at_most].into_iter().filter_map(|target| match target? {
            Target::Predicted(prediction) => Some(prediction),
            Target::Number(_) => None,
        })
    }

    /// The values that it allows for `row`, unless it refers to an empty prediction.
    fn allowed_range(&self, row: &Row) -> Option<Interval> {
        if let (Some(near), Some(within)) = (self.near, self.within) {
            return near
                .value(row)
                .map(|centre| Interval::around(centre, within.absolute_size(centre)));
        }
        let end = |target: Option<Target>, default| {
            target.map_or(Some(default), |target| target.value(row))
        };
        Some(Interval {
            lower: end(self.at_least, f64::NEG_INFINITY)?,
            upper: end(self.at_most, f64::INFINITY)?,
        })
    }

    /// Why the corrected formula gives no value for `row`, if this refers to a formula that exists.
    fn find_withheld_correction(&self, row: &Row) -> Option<&'static str> {
        let reason = row.missing_reason(Prediction::Corrected);
        (self.predictions().any(|prediction| prediction == Prediction::Corrected)
            && !reason.is_empty())
        .then_some(reason)
    }

    fn format_condition(&self, row: &Row) -> String {
        let format_target = |target: Target| match (target, target.value(row)) {
            (Target::Predicted(prediction), Some(value)) => {
                format!("{} {}", prediction.name(), format_significant(value, 5))
            }
            (Target::Predicted(prediction), None) => prediction.name().into(),
            (Target::Number(value), _) => value.to_string(),
        };
        let parts = [
            self.near
                .zip(self.within)
                .map(|(near, within)| format!("{} ± {within}", format_target(near))),
            self.at_least.map(|min| format!("at least {}", format_target(min))),
            self.at_most.map(|max| format!("at most {}", format_target(max))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" and ")
    }

    /// The reasons for which its predictions are empty in `row`.
    fn format_missing_reasons(&self, row: &Row) -> String {
        let reasons = self.predictions().map(|prediction| row.missing_reason(prediction));
        reasons.filter(|reason| !reason.is_empty()).map(|reason| format!(" ({reason})")).collect()
    }
}

/// The rows of `cell` before any trial, which show the predictions that will be empty.
fn preview_rows(experiment: &Experiment, cell: &Cell, asymptotics: &AsymptoticResult) -> Vec<Row> {
    let mut predictions = experiment.expect.iter().flat_map(Expect::predictions);
    if !predictions.any(|prediction| prediction == Prediction::Exact) {
        return study::build_rows(cell, &Tally::default(), asymptotics);
    }
    // Whether `exact` has a value depends on the study, the design and the noise. A small cell with
    // the same three, in which the estimate almost surely exists, shows it.
    let proxy_cell = Cell {
        observations: 8 * cell.regressors + 40,
        t: 1.0,
        relaxation: 1.0,
        x: Default::default(),
        given: Conditioning::Identified,
        external_estimator: None,
        ..cell.clone()
    };
    let experiment = &Experiment { external_estimator: None, ..experiment.clone() };
    let simulation = Simulation::from_cells(experiment, [(proxy_cell, 8)]);
    simulation.run(&false.into(), &|| {});
    simulation
        .tallies()
        .flat_map(|(_, tally)| study::build_rows(cell, &tally, asymptotics))
        .collect()
}

pub(super) fn validate_before_trials(experiment: &Experiment) -> Result<(), ExperimentError> {
    if experiment.expect.is_empty() {
        return Ok(());
    }
    let cells = experiment.cells();
    let rows: Vec<_> = (cells.par_iter().zip(compute_asymptotics(&cells)))
        .map(|(cell, asymptotics)| Cow::Owned(preview_rows(experiment, cell, &asymptotics)))
        .collect();
    validate(experiment, &cells, &rows)
}

pub(super) fn validate_results(results: &Results) -> Result<(), ExperimentError> {
    let rows = results.cells.iter().map(|result| Cow::Borrowed(&result.rows[..]));
    validate(&results.experiment, &results.experiment.cells(), &Vec::from_iter(rows))
}

/// Rejects an expectation that selects no row, or that no number of trials could decide.
fn validate(
    experiment: &Experiment,
    cells: &[Cell],
    rows: &[Cow<[Row]>],
) -> Result<(), ExperimentError> {
    let factors = experiment.distinguishing_factors();
    for expect in &experiment.expect {
        let reject = |message: String| {
            let message = format!("on {}, {message}", expect.measure);
            Err(ExperimentError::new(expect.location.clone(), "expect", message))
        };
        if let Some(value) = expect.find_unmatched_value(cells) {
            return reject(format!("it matches no row, since no cell has {value}"));
        }
        let estimator = expect.select_estimator(&cells[0]);
        if !experiment.estimators().contains(&estimator) {
            return reject(match experiment.study {
                Study::Comparison => {
                    "the estimator is \"external\", so --estimator is required".into()
                }
                _ => {
                    format!("only the comparison study has the estimator \"{}\"", estimator.name())
                }
            });
        }
        let mut is_matched = false;
        for (cell, rows) in cells.iter().zip(rows).filter(|(cell, _)| expect.selects_cell(cell)) {
            let rows: Vec<_> = rows.iter().filter(|row| expect.selects_row(cell, row)).collect();
            let Some(last) = rows.last() else { continue };
            is_matched = true;
            let ranges: Vec<_> = rows.iter().filter_map(|row| expect.allowed_range(row)).collect();
            if rows.iter().any(|row| expect.find_withheld_correction(row).is_some()) {
                continue;
            } else if ranges.is_empty() {
                return reject(format!(
                    "its prediction is empty at {}{}; give a number, or select other cells with `where`",
                    cell.describe(&factors),
                    expect.format_missing_reasons(last)
                ));
            } else if ranges.iter().all(|range| range.lower == range.upper) {
                return reject("it allows a single value, which no interval can lie within; give an absolute `within`".into());
            }
        }
        if !is_matched {
            return reject(
                "it matches no row; check its term, step and where against results.csv".into(),
            );
        }
    }
    Ok(())
}

pub(super) fn list_checks<'a>(check: &Check, results: &'a Results) -> Vec<PendingCheck<'a>> {
    let mut pending = Vec::new();
    for (number, expect) in (1..).zip(&results.experiment.expect) {
        for result in results.cells.iter().filter(|result| expect.selects_cell(&result.cell)) {
            let rows: Vec<_> =
                result.rows.iter().filter(|row| expect.selects_row(&result.cell, row)).collect();
            let has_prediction = rows.iter().any(|row| expect.allowed_range(row).is_some());
            for row in rows {
                let name = format!("{number}: {}", row.describe());
                let template = CheckResult {
                    figure: row.describe(),
                    expected: expect.format_condition(row),
                    value: row.figure.value(),
                    ..CheckResult::for_cell(check, &result.cell, Kind::Expect, &name)
                };
                let is_absent = expect.predictions().any(|prediction| {
                    prediction != Prediction::Exact && row.predicted(prediction).is_none()
                });
                let reasons = expect.format_missing_reasons(row);
                pending.push(match expect.allowed_range(row) {
                    _ if row.figure.trials() == 0 => {
                        template.inconclusive(match results.experiment.study {
                            Study::Comparison if expect.measure.needs_std_errors() => {
                                "no trial gave standard errors".into()
                            }
                            Study::Comparison => "no trial gave an estimate".into(),
                            _ => format!("no trial satisfies given = \"{}\"", row.given.name()),
                        })
                    }
                    Some(allowed) => create_comparison(template, result, row, allowed),
                    None if has_prediction
                        && is_absent
                        && expect.find_withheld_correction(row).is_none() =>
                    {
                        template.skip(format!("this term has no such prediction{reasons}"))
                    }
                    None => template.inconclusive(format!("the prediction has no value{reasons}")),
                });
            }
        }
    }
    pending
}

/// Compares `row` with `allowed`. An external estimator's bias and RMSE are clipped first.
fn create_comparison(
    mut template: CheckResult,
    result: &CellResult,
    row: &Row,
    allowed: Interval,
) -> PendingCheck<'static> {
    let (mut row, trials) = (row.clone(), result.tally.trials);
    let source = (&result.cell, &result.tally, &result.asymptotics);
    if let Some((level, clipped)) = clip_moment(source, &row, allowed) {
        let level = format_significant(level, 3);
        let Some(clipped) = clipped else {
            return template.inconclusive(format!(
                "the condition needs errors clipped at ±{level}, above the largest recorded level; use a quantile"
            ));
        };
        template.figure = format!("{}, clipped at ±{level}", template.figure);
        template.note = "the estimator's tails are unknown, so its errors are clipped".into();
        if let Some(value) = std::mem::replace(&mut template.value, clipped.value()) {
            template.note += &format!("; unclipped, it is {}", format_significant(value, 5));
        }
        (row.figure, row.note, template.is_clipped) = (clipped, "", true);
    }
    PendingCheck::Compared(vec![Box::new(move |alpha| {
        evaluate(template.clone(), &row, allowed, trials, alpha)
    })])
}

fn evaluate(
    template: CheckResult,
    row: &Row,
    allowed: Interval,
    trials: u64,
    alpha: f64,
) -> CheckResult {
    let interval = row.figure.safe_interval(alpha, 1.0);
    let mut result = template.with_interval(interval);
    match interval.containment(allowed) {
        Containment::Inside => result.outcome = Outcome::Pass,
        Containment::Outside => result.outcome = Outcome::Fail,
        Containment::Overlapping => {
            result.outcome = Outcome::Inconclusive;
            let project = |factor: f64| row.figure.safe_interval(alpha, factor);
            let max_factor = MAX_TRIALS as f64 / trials as f64;
            let factor = std::iter::successors(Some(1.25), |factor| Some(factor * 1.25))
                .take_while(|&factor| factor <= max_factor)
                .find(|&factor| project(factor).containment(allowed) != Containment::Overlapping);
            // Twice the projection, because the estimate will move, to two significant digits.
            result.trials_needed = factor
                .and_then(|factor| {
                    format!("{:.1e}", 2.0 * factor * trials as f64).parse::<f64>().ok()
                })
                .map(|trials| trials as u64);
            if factor.is_none() {
                result.note = match project(max_factor) {
                    Interval::EVERYTHING if row.note.is_empty() => "the estimate has no value",
                    Interval::EVERYTHING => row.note,
                    _ if row.figure.is_quantile() => "the quantile is too close to the edge of the condition for any number of trials, because its resolution is one histogram bucket (up to about 3% of its value)",
_ => "the estimate is too close to the edge of the condition for any number of trials",
                }
                .into();
            }
        }
    }
    result
}

//! Integration tests of the library, and their common helpers.

mod assumption_violations;
mod bad_experiments;
mod comparison;
mod fit_coverage;
mod format_1;
mod intervals;
mod monte_carlo_errors;
mod reference_values;
mod replays;
mod reproducibility;
mod splitting;
mod sweeps;
mod validation;
mod verdicts;

use intident_sim::experiment::Cell;
use intident_sim::gate::Check;
use intident_sim::{CellResult, Estimate, Experiment, Results, Row, Status, Term};

/// A correct estimate deviates by this many standard errors about once in 10⁸ comparisons.
const Z: f64 = 5.7;
const B1: Term = Term::Coefficient(1);

/// Every test must pass whatever `INTIDENT_TEST_SEED` is.
fn get_test_seed() -> u64 {
    std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// Parses an experiment whose lines are separated by semicolons, and sets both of its seeds.
fn parse_experiment(text: &str) -> Experiment {
    let parsed = Experiment::parse(&text.replace(';', "\n"));
    let mut experiment = parsed.unwrap_or_else(|error| panic!("{error}"));
    (experiment.seed, experiment.design_seed) = (get_test_seed(), get_test_seed());
    experiment
}

fn run_experiment(text: &str) -> Results {
    parse_experiment(text).run().unwrap()
}

/// Runs the trials of `check`.
fn simulate_check(mut check: Check) -> Check {
    check.simulate(false, |simulation| assert!(simulation.run(&false.into(), &|| {}))).unwrap();
    check
}

/// Runs an experiment of one cell.
fn run_cell(text: &str) -> CellResult {
    let [cell] = run_experiment(text).cells.try_into().unwrap();
    cell
}

#[track_caller]
fn get_row<'a>(result: &'a CellResult, measure: &str, term: Term) -> &'a Row {
    result.row(measure, term).unwrap_or_else(|| panic!("there is no {measure} {term}"))
}

#[track_caller]
fn get_value(estimate: &Estimate) -> f64 {
    estimate.value().expect("the estimate has a value")
}

/// Asserts that an estimate agrees with `expected`, which has the standard error `std_error` and
/// the rounding error `rounding`.
#[track_caller]
fn assert_agrees(
    result: &CellResult,
    (measure, term): (&str, Term),
    expected: f64,
    std_error: f64,
    rounding: f64,
) {
    let row = get_row(result, measure, term);
    let (actual, mcse) = (get_value(&row.figure), row.figure.mcse().unwrap());
    let context = format!("{} at {}", row.describe(), result.name());
    assert_eq!(row.status, Status::Ok, "{context}");
    assert!(
        (actual - expected).abs() <= Z * mcse.hypot(std_error) + rounding,
        "{context}: {actual} ± {mcse} is not {expected}"
    );
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

/// Returns the regressors and the response of `trial`.
fn replay_trial(cell: &Cell, trial: u64) -> (Vec<Vec<f64>>, Vec<f64>) {
    let (mut text, mut columns) = (Vec::new(), vec![Vec::new(); cell.regressors + 1]);
    intident_sim::replay(cell, trial, &mut text).unwrap();
    for line in String::from_utf8(text).unwrap().lines().skip(1) {
        columns
            .iter_mut()
            .zip(line.split(','))
            .for_each(|(column, field)| column.push(field.parse().unwrap()));
    }
    let response = columns.pop().unwrap();
    assert_eq!(response.len(), cell.observations);
    (columns, response)
}

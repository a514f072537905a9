//! Subset simulation against exact values and plain trials.

use intident_sim::gate::{self, Outcome};

use super::*;

const SPLITTING: &str = "study = 'convergence'; variance_reduction = 'splitting'";

/// Asserts that the estimate of P(no convergence) is within 25%, and agrees with `expected`.
#[track_caller]
fn assert_failure_probability(keys: &str, expected: f64, std_error: f64) {
    let result = run_cell(&format!("{SPLITTING}; trials = 24; {keys}"));
    let estimate = &get_row(&result, "p_not_converged", Term::All).figure;
    let interval = estimate.safe_interval(1e-7, 1.0);
    assert!(estimate.mcse().unwrap() < 0.25 * expected, "{keys}: {estimate:?}");
    assert!(
        interval.lower < expected + Z * std_error && expected - Z * std_error < interval.upper,
        "{keys}: {interval} excludes {expected}"
    );
    assert_near(
        get_value(&get_row(&result, "p_converged", Term::All).figure),
        1.0 - get_value(estimate),
        1e-15,
    );
}

#[test]
fn one_regressor_gives_the_exact_probability_of_an_empty_group() {
    assert_failure_probability("regressors = 1; observations = 31", 2_f64.powi(-30), 0.0);
    let expected = 2.0 * 0.8_f64.powi(70) - 0.6_f64.powi(70);
    assert_failure_probability("regressors = 1; observations = 70; t = 4", expected, 0.0);
}

#[test]
fn each_cause_agrees_with_plain_trials() {
    for (cause, keys) in [
        ("p_diverged", "regressors = 2; observations = 15; x = { distribution = 'arcsine' }"),
        ("p_diverged", "regressors = 7; observations = 15; relaxation = 0.3"),
        (
            "p_singular",
            "regressors = 2; observations = 60; t = 1e4; relaxation = 0.5; x = { distribution = 'uniform', bounds = 'sample' }",
        ),
        (
            "p_empty_group",
            "regressors = 2; observations = 33; t = 3; x = { distribution = 'uniform', correlation = 0.3 }",
        ),
    ] {
        let plain = run_cell(&format!("study = 'convergence'; trials = 1_000_000; {keys}"));
        let estimate = &get_row(&plain, "p_not_converged", Term::All).figure;
        assert!(
            get_row(&plain, cause, Term::All).figure.value()
                > estimate.value().map(|total| total / 2.0),
            "{keys}"
        );
        assert_failure_probability(keys, get_value(estimate), estimate.mcse().unwrap());
    }
}

#[test]
fn probability_below_the_last_level_has_no_interval() {
    let result = run_cell(&format!("{SPLITTING}; regressors = 1; observations = 70; trials = 4"));
    let row = get_row(&result, "p_not_converged", Term::All);
    assert!(row.status == Status::Dominated && row.note.contains("below 1e-14"), "{row:?}");
}

#[test]
fn precision_refers_to_the_small_probability() {
    let keys = "regressors = 2; observations = 25; precision = { mcse = '3%', max_trials = 1000 }";
    let result = run_cell(&format!("{SPLITTING}; {keys}"));
    let estimate = &get_row(&result, "p_not_converged", Term::All).figure;
    assert!(estimate.mcse().unwrap() <= 0.03 * get_value(estimate) && estimate.trials() < 1000);
    assert!(intident_sim::replay(&result.cell, 0, &mut Vec::new()).is_err());
}

#[test]
fn unvalidated_design_is_refused_with_its_reason() {
    for (keys, reason) in [
        ("design = 'fixed'", "random design"),
        ("x = { distribution = 'levels', count = 5 }", "continuous x"),
        ("x = { distribution = 'normal' }", "known `bounds`"),
        ("x = { distribution = 'log_normal', bounds = [0, 3] }", "longer tails"),
        ("x_error = { distribution = 'normal' }", "`x_error`"),
    ] {
        let text = format!("{SPLITTING}; regressors = 2; observations = 30; {keys}");
        let error = Experiment::parse(&text.replace(';', "\n")).unwrap_err().to_string();
        assert!(error.contains(reason), "{keys}: {error}");
    }
}

#[test]
fn gate_marks_splitting_as_approximate() {
    for (at_most, expected) in [(1e-3, Outcome::Pass), (1e-8, Outcome::Fail)] {
        let keys = format!(
            "{SPLITTING}; regressors = 1; observations = 20; trials = 16
            [[expect]]; measure = 'p_not_converged'; at_most = {at_most:e}"
        );
        let check = simulate_check(Check::new("e", parse_experiment(&keys), None).unwrap());
        let report = gate::evaluate(&[check], 1e-6);
        assert_eq!(report.outcome, expected);
        assert!(report.check_results.iter().any(|result| result.is_approximate));
    }
}

#[test]
fn probability_of_frequent_failure_is_at_most_1() {
    let results =
        run_experiment(&format!("{SPLITTING}; regressors = 2; observations = 2; trials = 8"));
    let row = results.cells[0].row("p_not_converged", Term::All).unwrap();
    assert_eq!((row.figure.value(), row.status), (Some(1.0), Status::Dominated));
    assert_failure_probability("regressors = 2; observations = 4", 1.0 - 0.5858, 0.0005);
}

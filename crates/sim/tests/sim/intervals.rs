//! Intervals and statuses on cells where a sample's own moments mislead.

use intident_sim::gate::{Check, Outcome, evaluate};
use intident_sim::{Interval, Status, Term};

use crate::{B1, get_row, parse_experiment, run_cell, run_experiment, simulate_check};

#[test]
fn quantile_interval_contains_the_true_value_within_its_bucket() {
    for (keys, measure, term, expected) in [
        // The first value is from NumPy, and the second is an atom.
        (
            "study = 'variance'; regressors = 1; observations = 2000; trials = 20_000
            noise = { distribution = 'normal', sd = 0.1 }; x_error = { distribution = 'normal' }",
            "error_q05",
            B1,
            -0.7586,
        ),
        (
            "study = 'spectrum'; regressors = 2; observations = 16; t = 2; x = { distribution = 'levels', count = 2 }",
            "radius_q05",
            Term::All,
            0.5,
        ),
    ] {
        let interval = get_row(&run_cell(keys), measure, term).figure.interval().unwrap();
        assert!((interval.lower..=interval.upper).contains(&expected), "{measure}: {interval}");
        assert!(interval.upper - interval.lower < expected.abs() / 32.0, "{measure}: {interval}");
    }
}

#[test]
fn moment_with_unseen_tails_is_dominated_and_has_no_conservative_interval() {
    for (keys, measure, term) in [
        ("study = 'variance'; regressors = 3; observations = 20", "variance", B1),
        (
            "study = 'variance'; regressors = 1; observations = 4; t = 2; trials = 1000; x = { distribution = 'factorial' }
            noise = { distribution = 'contaminated_normal', fraction = 0.0001, ratio = 100 }",
            "variance",
            B1,
        ),
        (
            "study = 'spectrum'; regressors = 2; observations = 30; trials = 1000
            x = { distribution = 'log_normal', log_sd = 1, bounds = [0, 2] }",
            "s_variance",
            Term::All,
        ),
    ] {
        let results = run_experiment(keys);
        let row = get_row(&results.cells[0], measure, term);
        assert_eq!(row.status, Status::Dominated, "{keys}");
        let whole_line = Interval { lower: f64::NEG_INFINITY, upper: f64::INFINITY };
        assert_eq!(row.figure.safe_interval(0.05, 1.0), whole_line);
        assert!(results.warnings().iter().any(|warning| warning.contains(measure)));
    }
    let ordinary = run_experiment(
        "study = 'covariance'; regressors = 3; observations = [50, 200]; trials = 20_000",
    );
    assert_eq!(ordinary.warnings(), [""; 0]);
}

#[test]
fn rounding_errors_and_rare_values_pass_against_a_baseline() {
    for keys in [
        "study = 'expectation'; observations = 100; trials = 2000; noise = { distribution = 'none' }",
        "study = 'spectrum'; observations = 30; x = { distribution = 'log_normal', log_sd = 2, bounds = [0, 2] }",
        "study = 'spectrum'; observations = 200; trials = 400; t = 1e6; x = { distribution = 'log_normal', log_sd = 3 }",
        "study = 'spectrum'; observations = 30
        x_error = { distribution = 'contaminated_normal', sd = 0.3, fraction = 0.0001, ratio = 100 }",
        "study = 'efficiency'; observations = 20; design = 'fixed'; given = 'identified'
        noise = { distribution = 'contaminated_normal', fraction = 0.001, ratio = 100 }",
    ] {
        let mut experiment = parse_experiment(&format!("regressors = 2; {keys}"));
        let baseline = experiment.run().unwrap();
        experiment.set_trials(400);
        let mut checks = Vec::new();
        for _ in 0..30 {
            experiment.seed += 1;
            let check = Check::new("", experiment.clone(), Some(baseline.clone())).unwrap();
checks.push(simulate_check(check));
}
        assert_eq!(evaluate(&checks, 1e-6).outcome, Outcome::Pass, "{keys}");
    }
}

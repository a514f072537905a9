//! Tests of `plan` and of the formula for P, including a few cases of their validation programs.

#[expect(dead_code, reason = "`main` is the example's entry point")]
#[path = "../../examples/validate_finite_n.rs"]
mod finite_n;
#[expect(dead_code, reason = "`main` is the example's entry point")]
#[path = "../../examples/validate_plan.rs"]
mod plan;

use std::assert_matches;
use std::sync::Mutex;

use intident_sim::experiment::Study;
use intident_sim::plan::{PlanError, Request, plan_with_progress};
use intident_sim::{Experiment, Term};

use crate::{get_row, get_test_seed, run_cell};

#[test]
fn generated_plans_are_confirmed_by_independent_trials() {
    let summary = plan::validate(8, get_test_seed(), 1e-8).unwrap();
    assert!(summary.contradictions.is_empty(), "{:#?}", summary.contradictions);
}

#[test]
fn generated_probability_predictions_are_within_their_stated_error() {
    let summary = finite_n::validate(60, get_test_seed(), 2e7).unwrap();
    assert!(summary.contradictions.is_empty(), "{:#?}", summary.contradictions);
}

fn predict_probability(keys: &str) -> Option<f64> {
    let result = run_cell(&format!("study = 'convergence'; trials = 8; {keys}"));
    get_row(&result, "p_converged", Term::All).corrected
}

#[test]
fn probability_is_not_predicted_outside_the_validated_range() {
    for keys in [
        "regressors = 3; observations = 40",
        "regressors = 5; observations = 15; t = 2; \
         x = { distribution = 'beta', alpha = 0.3, beta = 0.3, low = -1, high = 1, bounds = [-1.3, 1.3] }",
        "regressors = 1; observations = 10; x = { distribution = 'levels', count = 2 }",
        "regressors = 1; observations = 10; x = { distribution = 'uniform', bounds = [-0.9, 0.9] }",
        "regressors = 1; observations = 10; design = 'fixed'",
    ] {
        assert_eq!(predict_probability(keys), None, "{keys}");
    }
}

#[test]
fn probability_is_exact_for_one_regressor() {
    for (keys, expected) in [
        ("observations = 10", 1.0 - 0.5_f64.powi(9)),
        ("observations = 3; t = 2", 4.0 / 9.0),
        ("observations = 4; t = 2; x = { distribution = 'levels', count = 2 }", 0.875),
    ] {
        let actual = predict_probability(&format!("regressors = 1; {keys}")).unwrap();
        assert!((actual - expected).abs() < 1e-9, "{keys}: {actual}");
    }
}

#[test]
fn invalid_requests_are_rejected() {
    let experiment = Experiment::new(Study::Convergence, 2, 10);
    let plan = |probability, trials, std_error| {
        intident_sim::plan::plan(&experiment, &Request { probability, trials, std_error })
    };
    for value in [f64::NAN, f64::INFINITY, 0.0, -1.0] {
        assert_matches!(plan(value, None, None), Err(PlanError::Probability(_)));
        assert_matches!(plan(0.9, None, Some(value)), Err(PlanError::StdError(_)));
    }
    assert_matches!(plan(1.0, None, None), Err(PlanError::Probability(_)));
    assert_matches!(plan(0.9, Some(0), None), Err(PlanError::TooFewTrials { .. }));
    assert_matches!(plan(0.9, Some(u64::MAX), None), Err(PlanError::TooManyTrials(_)));
}

#[test]
fn progress_is_reported_for_the_recommended_sample_size() {
    let reported = Mutex::new(Vec::new());
    let request = Request { probability: 0.9, trials: Some(1000), std_error: None };
    let plan =
        plan_with_progress(&Experiment::new(Study::Convergence, 2, 10), &request, &|progress| {
            reported.lock().unwrap().push(progress.observations);
        });
    assert!(reported.lock().unwrap().contains(&plan.unwrap().recommended_observations.unwrap()));
}

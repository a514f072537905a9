//! Noise and regressors that violate the paper's assumptions.

use intident_engine::{Bounds, Fit};
use intident_sim::{CellResult, Status, Term};

use crate::{B1, assert_agrees, get_row, replay_trial, run_cell, run_experiment};

/// A fixed design whose N is large enough that a sample is drawn in several chunks.
const FIXED_DESIGN: &str =
    "study = 'variance'; regressors = 2; observations = 150; design = 'fixed'; trials = 300_000";

/// Checks each term's variance against that of a linear estimator under the noise's `covariance`.
fn assert_variances_agree(
    result: &CellResult,
    covariance: impl Fn(&[Vec<f64>], usize, usize) -> f64,
) {
    let (x, count) = (replay_trial(&result.cell, 0).0, result.cell.observations);
    let compute_weights = |i| {
        let unit: Vec<_> = (0..count).map(|j| f64::from(i == j)).collect();
        Fit::new(&x, &unit, 1.0, &[Bounds::Known(-1.0, 1.0); 2]).unwrap().estimate()
    };
    let weights: Vec<_> = (0..count).map(compute_weights).collect();
    for k in 0..3 {
        let weights: Vec<_> = weights.iter().map(|weights| weights[k]).collect();
        let pairs = (0..count).flat_map(|i| (0..count).map(move |j| (i, j)));
        let variance = pairs.map(|(i, j)| weights[i] * weights[j] * covariance(&x, i, j)).sum();
        assert_agrees(result, ("variance", Term::Coefficient(k)), variance, 0.0, 0.0);
        assert_agrees(result, ("bias", Term::Coefficient(k)), 0.0, 0.0, 0.0);
    }
    assert_no_prediction(result, "variance");
}

#[track_caller]
fn assert_no_prediction(result: &CellResult, measure: &str) {
    let row = get_row(result, measure, B1);
    assert_eq!([row.paper, row.corrected, row.exact], [None; 3]);
    assert!(!row.note.is_empty(), "the row has no note with the reason");
}

#[test]
fn variance_matches_the_exact_value_under_autocorrelated_noise() {
    for correlation in [0.9_f64, -0.6] {
        let result = run_cell(&format!(
            "{FIXED_DESIGN}; noise = {{ distribution = 'normal', sd = 2, autocorrelation = {correlation} }}"
        ));
        assert_variances_agree(&result, |_, i, j| 4.0 * correlation.powi(i.abs_diff(j) as i32));
    }
}

#[test]
fn variance_matches_the_exact_value_under_heteroscedastic_noise() {
    let result = run_cell(&format!(
        "{FIXED_DESIGN}; noise = {{ distribution = 'normal', spread = {{ regressor = 2, slope = 2 }} }}"
    ));
    assert_variances_agree(&result, |x, i, j| {
        f64::from(i == j) * (1.0 + 2.0 * 3_f64.sqrt() * x[1][i]).powi(2) / 5.0
    });
}

#[test]
fn measurement_error_in_normal_x_attenuates_both_estimators_equally() {
    let result = run_cell(
        "study = 'efficiency'; regressors = 2; observations = 200; trials = 50_000
        x = { distribution = 'normal', mean = 3, bounds = [0, 6] }
        x_error = { distribution = 'normal', sd = 0.5 }",
    );
    // The error in x has a fifth of the observed variance, and the true slopes are 1 and 2.
    for (k, bias) in [0.2 * 3.0 * 3.0, -0.2, -0.4].into_iter().enumerate() {
        for measure in ["bias", "least_squares_bias"] {
            assert_agrees(&result, (measure, Term::Coefficient(k)), bias, 0.0, 0.0);
        }
    }
    assert_no_prediction(&result, "bias");
    assert_no_prediction(&result, "variance");
}

#[test]
fn cauchy_noise_gives_no_moments_and_quantiles_independent_of_n() {
    let results = run_experiment(
        "study = 'variance'; regressors = 1; observations = [20, 500]; trials = 50_000
        x = { distribution = 'factorial' }; given = 'identified'
        noise = { distribution = 'cauchy', scale = 3 }",
    );
    for result in &results.cells {
        for measure in ["bias", "variance"] {
            let row = get_row(result, measure, B1);
            assert_eq!((row.status, row.figure.value()), (Status::NoMoments, None));
        }
        // The error is a mean of Cauchy values with signs ±1, so it has their distribution.
        for (measure, quantile) in [("error_q25", -3.0), ("error_q50", 0.0), ("error_q75", 3.0)] {
            assert_agrees(result, (measure, B1), quantile, 0.0, 0.0);
        }
    }
    assert!(results.warnings().iter().any(|warning| warning.contains("quantiles")));
}

#[test]
fn variance_has_no_mcse_without_a_fourth_moment() {
    let result = run_cell(
        "study = 'variance'; regressors = 1; observations = 50; trials = 1000; noise = { distribution = 'student_t', df = 3 }",
    );
    let row = get_row(&result, "variance", B1);
    assert_eq!((row.status, row.figure.mcse()), (Status::NoMoments, None));
    assert!(row.figure.value().is_some());
}

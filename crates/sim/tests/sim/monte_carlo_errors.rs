//! An estimate's Monte Carlo standard error must equal its standard deviation across seeds.

use intident_sim::Term;
use rayon::prelude::*;

use crate::{B1, Z, get_row, get_test_seed, get_value, parse_experiment};

const SEED_COUNT: u64 = 600;

fn assert_mcse_matches_sd(text: &str, measures: &[(&str, Term)]) {
    let run_with_seed = |index| {
        let mut experiment = parse_experiment(&format!("{text}; trials = 2000"));
        experiment.seed = get_test_seed() * SEED_COUNT + index;
        let result = &experiment.run().unwrap().cells[0];
        let estimates =
            measures.iter().map(|&(measure, term)| &get_row(result, measure, term).figure);
        estimates
            .map(|estimate| (get_value(estimate), estimate.mcse().unwrap()))
            .collect::<Vec<_>>()
    };
    let runs: Vec<_> = (0..SEED_COUNT).into_par_iter().map(run_with_seed).collect();
    let count = SEED_COUNT as f64;
    for (index, (measure, term)) in measures.iter().enumerate() {
        let estimates = || runs.iter().map(|run| run[index]);
        let mean = estimates().map(|(value, _)| value).sum::<f64>() / count;
        let variance =
            estimates().map(|(value, _)| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let mean_squared_mcse = estimates().map(|(_, mcse)| mcse * mcse).sum::<f64>() / count;
        // The cube root of a χ² is close to normal, even at Z standard deviations.
        let (root, root_variance) = ((variance / mean_squared_mcse).cbrt(), 2.0 / (9.0 * count));
        assert!(
            (root - 1.0 + root_variance).abs() < Z * root_variance.sqrt(),
            "{measure} {term}: the sd across seeds is {} times the mcse",
            (variance / mean_squared_mcse).sqrt()
        );
    }
}

/// Skewed noise on few observations, where the errors of normal theory would be far too small.
const SKEWED_NOISE: &str = "regressors = 2; observations = 8; noise = { distribution = 'exponential' }; given = 'identified'";

#[test]
fn moment_and_quantile_mcse_matches_sd_across_seeds() {
    assert_mcse_matches_sd(
        &format!(
            "study = 'covariance'; x = {{ distribution = 'factorial', low = 0, high = 2 }}; {SKEWED_NOISE}"
        ),
        &[
            ("bias", B1),
            ("variance", B1),
            ("variance", Term::Coefficient(0)),
            ("covariance", Term::Pair(0, 1)),
            ("covariance", Term::Pair(1, 2)),
            ("coverage", B1),
            ("error_q05", B1),
            ("error_q50", B1),
            ("error_q75", B1),
        ],
    );
}

#[test]
fn ratio_mcse_matches_sd_across_seeds() {
    let design = "regressors = 2; observations = 60; noise = { distribution = 'laplace' }";
    assert_mcse_matches_sd(
        &format!("study = 'efficiency'; {design}"),
        &[("efficiency", B1), ("least_squares_variance", B1), ("variance", B1)],
    );
    assert_mcse_matches_sd(
        &format!("study = 'covariance'; {design}"),
        &[("diagonal_g_variance_ratio", Term::All), ("diagonal_g_covariance_ratio", Term::All)],
    );
}

#[test]
fn spectrum_mcse_matches_sd_across_seeds() {
    let mut measures = [
        "p_converged",
        "s_mean",
        "s_variance",
        "s_z_rank_correlation",
        "radius_q50",
        "radius_q95",
        "w_q50",
    ]
    .map(|measure| (measure, Term::All))
    .to_vec();
    measures.push(("entry_correlation", Term::Pair(1, 2)));
    assert_mcse_matches_sd("study = 'spectrum'; regressors = 3; observations = 12", &measures);
}

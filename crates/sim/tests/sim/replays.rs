//! A replayed trial is the one that the simulation measured.

use intident_engine::Fit;
use intident_sim::Term;

use crate::{B1, assert_near, get_row, get_value, parse_experiment, replay_trial, run_cell};

#[test]
fn fitting_the_replayed_trials_gives_the_simulated_errors() {
    const SAMPLE_BOUNDS: &str = "x = { distribution = 'normal', mean = 5 }";
    // The largest samples are not cached: they are drawn once for their bounds, and then again.
    for (observations, trials, case) in [
        (41, 19, ""),
        (41, 19, "t = 2; design = 'fixed'"),
        (41, 19, SAMPLE_BOUNDS),
        (41, 19, "x = { distribution = 'beta', alpha = 2, beta = 2, correlation = 0.3 }"),
        (41, 19, "x = { distribution = 'levels', count = 5 }; t = 3"),
        (3001, 11, SAMPLE_BOUNDS),
        (100_001, 9, SAMPLE_BOUNDS),
        (
            100_001,
            2,
            &format!(
                "{SAMPLE_BOUNDS}; x_error = {{ distribution = 'uniform', autocorrelation = 0.5 }}"
            ),
        ),
        (100_001, 2, &format!("{SAMPLE_BOUNDS}; design = 'fixed'")),
    ] {
        let result = run_cell(&format!(
            "study = 'variance'; regressors = 3; given = 'identified'; observations = {observations}; trials = {trials}; {case}"
        ));
        let fit_trial = |trial| {
            let (x, response) = replay_trial(&result.cell, trial);
            Fit::new(&x, &response, result.cell.t, &[result.cell.x.bounds(0); 3]).ok()
        };
        let fits: Vec<_> = (0..trials).filter_map(fit_trial).collect();
        assert_eq!(
            result.tally.converged(),
            fits.iter().filter(|fit| fit.converges()).count() as u64
        );
        for (k, true_value) in [1.0, 1.0, 2.0, 3.0].into_iter().enumerate() {
            let bias = fits.iter().map(|fit| fit.estimate()[k] - true_value).sum::<f64>()
                / fits.len() as f64;
            assert_near(
                get_value(&get_row(&result, "bias", Term::Coefficient(k)).figure),
                bias,
                1e-9,
            );
        }
    }
}

#[test]
fn later_blocks_do_not_repeat_the_first() {
    const CELL: &str = "study = 'variance'; regressors = 2; observations = 50";
    // A block's length is a power of two, so these trials include the first of the second block.
    let cell = &parse_experiment(CELL).cells()[0];
    let (first_x, first_response) = replay_trial(cell, 0);
    let noise = |x: &[Vec<f64>], response: &[f64]| response[0] - x[0][0] - 2.0 * x[1][0];
    let mut biases = Vec::new();
    for trial in (3..=16).map(|power| 1 << power) {
        let (x, response) = replay_trial(cell, trial);
        assert_ne!(x, first_x);
        assert!((noise(&x, &response) - noise(&first_x, &first_response)).abs() > 1e-10);
        biases.push(get_value(
            &get_row(&run_cell(&format!("{CELL}; trials = {trial}")), "bias", B1).figure,
        ));
    }
    assert!(biases.array_windows().all(|[a, b]| (a - b).abs() > 1e-13), "{biases:?}");
}

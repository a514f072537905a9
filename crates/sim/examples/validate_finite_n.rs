//! Compares the predicted P(convergence) with simulation, on generated cells that have a prediction.
//!
//! Usage: `cargo run --release --example validate_finite_n [CELL_COUNT [SEED]]`

use std::error::Error;
use std::process::ExitCode;

use intident_sim::experiment::Observations;
use intident_sim::{Experiment, Term};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// The stated bound on the absolute error of P.
const MAX_ERROR: f64 = 0.05;
/// The stated bound on the ratio of the true and the predicted 1 − P, either way.
const MAX_FAILURE_RATIO: f64 = 2.0;
/// The probability that one cell's confidence interval misses its true P.
const ALPHA: f64 = 1e-9;

/// The worst errors over all cells. They include Monte Carlo error.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    max_error: f64,
    max_failure_ratio: f64,
    exact_cell_count: usize,
    /// The cells whose confidence interval excludes the stated accuracy.
    pub(crate) contradictions: Vec<String>,
}

/// Generates the keys of a design. Many are outside the validated range, so its edges are covered.
fn generate_design(rng: &mut Pcg64) -> (usize, String) {
    let max_regressors: f64 = if rng.random_bool(0.8) { 12.0 } else { 55.0 };
    let regressors = max_regressors.powf(rng.random_range(0.15..1.0)).round() as usize;
    let t = [1.0, 1.0, 2.0, rng.random_range(1.0..2.2)][rng.random_range(0..4)];
    let shape = rng.random_range(-2.0..2.5_f64).exp();
    let beta = format!("'beta', alpha = {shape}, beta = {shape}, low = -1, high = 1");
    let (distribution, variance) = match rng.random_range(0..8) {
        0 => ("'uniform'", 1.0 / 3.0),
        1 => ("'arcsine'", 0.5),
        2 => ("'triangular'", 1.0 / 6.0),
        3 => ("'normal'", 1.0),
        _ => (&beta[..], 1.0 / (2.0 * shape + 1.0)),
    };
    let bound =
        if rng.random_bool(0.2) { 1.0 } else { variance.sqrt() * rng.random_range(1.1..2.5) };
    let x = format!("{{ distribution = {distribution}, bounds = [-{bound}, {bound}] }}");
    let relaxation = if rng.random_bool(0.7) { 1.0 } else { rng.random_range(0.5..2.0) };
    (regressors, format!("regressors = {regressors}; t = {t}; relaxation = {relaxation}; x = {x}"))
}

/// Validates `cell_count` cells. `budget` is the approximate number of draws for each.
pub(crate) fn validate(
    cell_count: usize,
    seed: u64,
    budget: f64,
) -> Result<Summary, Box<dyn Error>> {
    let (mut rng, mut summary) = (Pcg64::seed_from_u64(seed), Summary::default());
    let mut cells = Vec::new();
    while cells.len() < cell_count {
        let (n, design) = generate_design(&mut rng);
        let text = format!("study = 'convergence'; trials = 1; observations = 1; {design}");
        let experiment = Experiment::parse(&text.replace("; ", "\n"))?;
        let result = experiment.run()?.cells.remove(0);
        for _ in 0..8 {
            let observations = (n as f64 * rng.random_range(1.0..3.0_f64).exp()) as usize;
            let predicted = result
                .predictions_at(observations)
                .row("p_converged", Term::All)
                .and_then(|row| row.corrected);
            cells
                .extend(predicted.map(|predicted| {
                    (design.clone(), experiment.clone(), observations, predicted)
                }));
        }
    }
    for (design, mut experiment, observations, predicted) in cells.into_iter().take(cell_count) {
        let n = experiment.regressors[0];
        experiment.observations = Some(Observations::Listed(vec![observations]));
        experiment.seed = rng.random();
        experiment.set_trials(
            (budget / (n * observations) as f64).clamp(budget / 2000.0, budget / 400.0) as u64,
        );
        let results = experiment.run()?;
        let estimate = &results.cells[0].row("p_converged", Term::All).ok_or("no row")?.figure;
        let (actual, interval) =
            (estimate.value().ok_or("no value")?, estimate.safe_interval(ALPHA, 1.0));
        let (mut lower, mut upper) = (predicted, predicted);
        if n == 1 {
            summary.exact_cell_count += 1;
        } else {
            let failure_ratio = (1.0 - actual) / (1.0 - predicted);
            summary.max_error = summary.max_error.max((actual - predicted).abs());
            summary.max_failure_ratio =
                summary.max_failure_ratio.max(failure_ratio).max(failure_ratio.recip());
            lower = (predicted - MAX_ERROR).max(1.0 - (1.0 - predicted) * MAX_FAILURE_RATIO);
            upper = (predicted + MAX_ERROR).min(1.0 - (1.0 - predicted) / MAX_FAILURE_RATIO);
        }
        if interval.upper < lower - 1e-9 || interval.lower > upper + 1e-9 {
            summary.contradictions.push(format!(
                "{design}; N = {observations}: predicted {predicted}, simulated {actual}"
            ));
        }
    }
    Ok(summary)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let cell_count = arguments.next().map_or(Ok(1000), |text| text.parse())?;
    let seed = arguments.next().map_or(Ok(1), |text| text.parse())?;
    let summary = validate(cell_count, seed, 2e7)?;
    println!("{cell_count} cells: {summary:#?}");
    Ok(if summary.contradictions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

//! Splitting against plain trials, and the coverage of its intervals.

use intident_sim::experiment::Study;
use intident_sim::{Experiment, Measure, Row, Status, Step, Term};
use rayon::prelude::*;

use crate::generator::{Generator, parse};

const RUN_COUNT: u64 = 6;
const REPLICATES: u64 = 8;
/// The cost of the plain trials of one cell, in draws.
const PLAIN_COST: f64 = 1e10;
/// The plain trials stop at about this many failures.
const MAX_FAILURES: f64 = 500.0;
const MIN_COVERAGE: f64 = 0.9;
const MAX_Z_SCORE: f64 = 4.5;

/// One cell's results.
struct Comparison {
    /// The mean over all runs of splitting.
    probability: f64,
    /// The fraction of the runs whose interval covers the mean of the other runs. The difference is
    /// scaled down by the part of its standard error that the other runs cause.
    coverage: f64,
    /// The leading cause of failure in plain trials, and the z-score of the difference.
    plain: Option<(Measure, f64)>,
}

fn run_splitting(text: &str, seed: u64, replicates: u64) -> Option<Row> {
    let text = format!("variance_reduction = 'splitting'\n{text}");
    Experiment::parse(&text).ok()?;
    let results = parse(&text, seed, replicates).run().expect("it is valid");
    results.cells[0].find(Measure::PNotConverged, Term::All, Step::Limit).cloned()
}

fn compare(seed: u64) -> Option<Comparison> {
    let (mut generator, table) = (Generator::new(seed), crate::create_table_file());
    let design = generator.draw_design(&[Study::Convergence], true, table.path());
    let min_probability = generator.choose(&[1e-7, 1e-7, 1e-12]);
    let target = generator.draw_log_uniform(min_probability, 1e-3);
    // ln p is nearly linear in N, so extrapolate from the last N.
    let (mut observations, mut probability) = (4 * design.regressors + 4, 1.0_f64);
    while probability > 3.0 * target {
        let factor = (target.ln() / probability.ln().min(-1e-9)).clamp(1.1, 2.0);
        observations = (observations as f64 * factor).ceil() as usize;
        let text = design.to_text(observations);
        probability = run_splitting(&text, seed, 1)
            .filter(|_| observations * design.regressors < 1500)?
            .figure
            .value()?;
    }
    let text = design.to_text(observations);
    let rows = (1..=RUN_COUNT).map(|index| run_splitting(&text, seed * 1000 + index, REPLICATES));
    let (rows, unreliable): (Vec<_>, Vec<_>) =
        rows.flatten().partition(|row| row.status == Status::Ok);
    if let Some(row) = unreliable.iter().find(|row| row.figure.value() > Some(1e-14)) {
        eprintln!("seed {seed}: {}\n{text}", row.note);
    }
    let count = rows.len() as f64;
    let values: Vec<_> = rows.iter().filter_map(|row| row.figure.value()).collect();
    let probability = values.iter().sum::<f64>() / count;
    let mcse = rows.iter().filter_map(|row| row.figure.mcse()).fold(0.0, f64::hypot) / count;
    if rows.len() < 2 {
        return None;
    }
    let covers = |(row, value): (&Row, &f64)| {
        let others = (probability * count - value) / (count - 1.0);
        let truth = value + (others - value) * ((count - 1.0) / count).sqrt();
        f64::from(
            row.figure.interval().is_some_and(|range| (range.lower..=range.upper).contains(&truth)),
        )
    };
    let coverage = rows.iter().zip(&values).map(covers).sum::<f64>() / count;

    let cost = ((observations + 20) * (design.regressors + 1)) as f64;
    let trials = (PLAIN_COST / cost).min(MAX_FAILURES / probability);
    let plain = (trials * probability >= 10.0).then(|| {
        let tally =
            parse(&text, seed, trials as u64).run().expect("it is valid").cells.remove(0).tally;
        let causes = [
            (tally.empty_group, Measure::PEmptyGroup),
            (tally.singular, Measure::PSingular),
            (tally.diverged, Measure::PDiverged),
        ];
        let failures = (tally.trials - tally.converged()) as f64;
        let z_score = (failures / trials - probability) / mcse.hypot((probability / trials).sqrt());
        (causes.into_iter().max().expect("there are three").1, z_score)
    });
    if coverage < 0.6 || plain.is_some_and(|(_, z_score)| z_score.abs() > 3.5) {
        eprintln!("seed {seed}: {probability:.2e}, coverage {coverage:.2}, {plain:.1?}\n{text}");
    }
    Some(Comparison { probability, coverage, plain })
}

/// Prints the agreement and the coverage by probability, and returns whether both are sufficient.
pub fn measure(seeds: std::ops::Range<u64>) -> bool {
    let cells: Vec<_> = seeds.into_par_iter().filter_map(compare).collect();
    let mean_coverage = |cells: &[&Comparison]| {
        cells.iter().map(|cell| cell.coverage).sum::<f64>() / cells.len() as f64
    };
    println!(
        "| P(no convergence) | Cells | 95% interval | With plain trials | Largest z-score |\n|---|---|---|---|---|"
    );
    let mut max_z_score = 0.0_f64;
    for (low, high) in [(1e-5, 1e-2), (1e-7, 1e-5), (1e-9, 1e-7), (1e-14, 1e-9)] {
        let cells: Vec<_> =
            cells.iter().filter(|cell| (low..high).contains(&cell.probability)).collect();
        let z_scores: Vec<_> = cells.iter().filter_map(|cell| Some(cell.plain?.1.abs())).collect();
        let largest = z_scores.iter().copied().fold(0.0, f64::max);
        max_z_score = max_z_score.max(largest);
        println!(
            "| {low:e} to {high:e} | {} | {:.3} | {} | {largest:.1} |",
            cells.len(),
            mean_coverage(&cells),
            z_scores.len()
        );
    }
    for cause in [Measure::PEmptyGroup, Measure::PSingular, Measure::PDiverged] {
        let count =
            cells.iter().filter(|cell| cell.plain.is_some_and(|plain| plain.0 == cause)).count();
        println!("`{cause}` leads in {count} cells");
    }
    max_z_score <= MAX_Z_SCORE && mean_coverage(&Vec::from_iter(&cells)) >= MIN_COVERAGE
}

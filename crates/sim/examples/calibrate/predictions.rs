//! The error of the corrected formulas at the smallest N at which they give a value.

use std::collections::BTreeMap;

use intident_sim::experiment::Study;
use intident_sim::{Measure, Status};
use rayon::prelude::*;

use crate::generator::{Generator, parse};

const TOLERANCE: f64 = 0.03;

/// The approximate formulas of each study.
const MEASURES: [(Study, &[Measure]); 4] = [
    (Study::Variance, &[Measure::Variance]),
    (Study::Efficiency, &[Measure::Variance, Measure::Efficiency, Measure::LeastSquaresVariance]),
    (Study::Covariance, &[Measure::Coverage, Measure::CoverageEstimatedSd]),
    (
        Study::Spectrum,
        &[Measure::EntryVariance, Measure::EntryCorrelation, Measure::SMean, Measure::SVariance],
    ),
];

/// For each row, its measure, the relative error of `corrected`, and that error's standard error.
fn compute_errors(seed: u64) -> Vec<(Measure, f64, f64)> {
    let (mut generator, table) = (Generator::new(seed), crate::create_table_file());
    let (study, measures) = MEASURES[generator.choose(&[0, 0, 1, 1, 1, 2, 3])];
    let design = generator.draw_design(&[study], true, table.path());
    let run = |observations, trials| {
        parse(&design.to_text(observations), seed, trials)
            .run()
            .expect("it is valid")
            .cells
            .remove(0)
    };
    let selected = generator.choose(measures);
    let has_prediction = |&observations: &usize| {
        run(observations, 1)
            .rows
            .iter()
            .any(|row| row.measure == selected && row.corrected.is_some())
    };
    let sizes = std::iter::successors(Some(10), |size| Some(size + size / 10));
    let Some(observations) = sizes.take_while(|&size| size < 5000).find(has_prediction) else {
        return Vec::new();
    };
    let trials = (300_000_000 / (observations * (design.regressors + 1))).min(500_000);
    let rows = run(observations, trials as u64).rows;
    let rows =
        rows.iter().filter(|row| measures.contains(&row.measure) && row.status == Status::Ok);
    let errors = rows.filter_map(|row| {
        let value =
            row.figure.value().filter(|value| *value > 0.0 && row.corrected != Some(0.0))?;
        let (error, std_error) = (row.corrected? / value - 1.0, row.figure.mcse()? / value);
        if error.abs() > TOLERANCE + 2.0 * std_error {
            eprintln!(
                "seed {seed}: {} is off by {error:.3} ± {std_error:.3}\n{}",
                row.describe(),
                design.to_text(observations)
            );
        }
        Some((row.measure, error, std_error))
    });
    errors.collect()
}

/// Prints the errors by measure, and returns whether none is significantly above the tolerance.
pub fn measure(seeds: std::ops::Range<u64>) -> bool {
    let mut errors = BTreeMap::<_, Vec<_>>::new();
    for (measure, error, std_error) in
        seeds.into_par_iter().flat_map(compute_errors).collect::<Vec<_>>()
    {
        errors.entry(measure).or_default().push((error.abs(), std_error));
    }
    println!("| Measure | Rows | Median error | Largest error less 3 MCSE |\n|---|---|---|---|");
    let mut is_valid = true;
    for (measure, mut errors) in errors {
        errors.sort_by(|a, b| a.0.total_cmp(&b.0));
        let max =
            errors.iter().map(|(error, std_error)| error - 3.0 * std_error).fold(0.0, f64::max);
        println!(
            "| `{measure}` | {} | {:.1}% | {:.1}% |",
            errors.len(),
            100.0 * errors[errors.len() / 2].0,
            100.0 * max
        );
        is_valid &= max <= TOLERANCE;
    }
    is_valid
}

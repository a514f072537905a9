//! The coverage of the intervals of rows with status `ok`, against long reference runs.

use std::collections::BTreeMap;

use intident_sim::{Interval, Measure, Status};
use rayon::prelude::*;

use crate::generator::{Generator, parse};

const RUN_COUNT: u64 = 20;
/// The reference has this many times the trials of a run.
const REFERENCE_FACTOR: u64 = 100;
const MIN_COVERAGE: f64 = 0.9;
/// The level at which the conservative intervals are tested.
const ALPHA: f64 = 0.01;

/// The number of intervals, of 95% intervals that cover, and of conservative intervals that cover.
type Counts = [f64; 3];

/// The counts of each measure, scaled so that every experiment has the same weight.
fn count_coverage(seed: u64) -> BTreeMap<Measure, Counts> {
    let (mut generator, table) = (Generator::new(seed), crate::create_table_file());
    let (text, max_trials) = generator.draw_experiment(4e6, table.path());
    let max_trials = max_trials.clamp(100.0, 1e5);
    let trials = generator.draw_log_uniform((max_trials / 30.0).max(50.0), max_trials) as u64;
    let run = |index, trials| {
        parse(&text, seed * 1000 + index, trials).run().expect("it is valid").cells.remove(0).rows
    };
    let reference = run(0, REFERENCE_FACTOR * trials);
    let mut counts = BTreeMap::<_, Counts>::new();
    for (row, reference) in
        (1..=RUN_COUNT).flat_map(|index| run(index, trials).into_iter().zip(&reference))
    {
        let (Status::Ok, Some(interval), Some(truth)) =
            (row.status, row.figure.interval(), reference.figure.value())
        else {
            continue;
        };
        // The reference's value is the truth, unless its own error is comparable to the interval. That
        // happens within one histogram bucket, and for an efficiency close to 1.
        let covers = |interval: Interval| {
            let is_imprecise =
                reference.figure.mcse() > Some((interval.upper - interval.lower) / 8.0);
            let truth = (reference.figure.interval().filter(|_| is_imprecise))
                .unwrap_or(Interval { lower: truth, upper: truth });
            f64::from(interval.lower <= truth.upper && truth.lower <= interval.upper)
        };
        let counts = counts.entry(row.measure).or_default();
        *counts = [
            counts[0] + 1.0,
            counts[1] + covers(interval),
            counts[2] + covers(row.figure.safe_interval(ALPHA, 1.0)),
        ];
    }
    for (measure, counts) in &mut counts {
        let total = counts[0];
        *counts = counts.map(|count| count / total);
        if total >= RUN_COUNT as f64 && (counts[1] < 0.66 || counts[2] < 0.85) {
            eprintln!(
                "seed {seed}: {measure} covers {:.2} and {:.2} at {trials} trials\n{text}",
                counts[1], counts[2]
            );
        }
    }
    counts
}

/// Prints the coverage by measure, and returns whether none is too low.
pub fn measure(seeds: std::ops::Range<u64>) -> bool {
    let mut totals = BTreeMap::<_, Counts>::new();
    for (measure, counts) in seeds.into_par_iter().flat_map(count_coverage).collect::<Vec<_>>() {
        let total = totals.entry(measure).or_default();
        *total = [0, 1, 2].map(|index| total[index] + counts[index]);
    }
    println!(
        "| Measure | Experiments | 95% interval | Conservative 99% interval |\n|---|---|---|---|"
    );
    for (measure, [total, covered, conservative]) in &totals {
        println!(
            "| `{measure}` | {total} | {:.3} | {:.4} |",
            covered / total,
            conservative / total
        );
    }
    totals.values().all(|[total, covered, conservative]| {
        covered / total >= MIN_COVERAGE && conservative / total >= 1.0 - ALPHA
    })
}

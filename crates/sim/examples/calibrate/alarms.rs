//! The gate's false alarms. Nothing is wrong in any check here, so every failure is one.

use intident_sim::gate::{Check, DEFAULT_FAMILYWISE_ALPHA, Outcome, evaluate};
use rayon::prelude::*;

use crate::generator::{Generator, parse};

const ALPHAS: [f64; 2] = [DEFAULT_FAMILYWISE_ALPHA, 0.01];

/// Expectations whose true value lies on the edge of the condition, where alarms are most likely.
const EDGE_EXPECTATIONS: [&str; 3] = [
    "measure = 'bias'\nat_least = 'corrected'",
    "measure = 'standardised_variance'\nat_most = 'exact'\nstep = 'all'",
    "measure = 'variance'\nat_least = 'exact'",
];

/// Checks one generated experiment against a baseline with another seed and trial count. Returns the
/// outcome at each of `ALPHAS`.
fn check_experiment(seed: u64) -> [Outcome; 2] {
    let (mut generator, table) = (Generator::new(seed), crate::create_table_file());
    let (mut text, max_trials) = generator.draw_experiment(5e7, table.path());
    let [trials, baseline_trials] =
        [(); 2].map(|()| generator.draw_log_uniform(50.0, max_trials.clamp(100.0, 1e5)) as u64);
    let baseline = parse(&text, 2 * seed + 1, baseline_trials).run().expect("it is valid");
    for expectation in EDGE_EXPECTATIONS {
        let extended = format!("{text}[[expect]]\n{expectation}\n");
        let experiment = intident_sim::Experiment::parse(&extended);
        if experiment.is_ok_and(|experiment| Check::new("", experiment, None).is_ok()) {
            text = extended;
        }
    }
    let mut check =
        Check::new("", parse(&text, 2 * seed, trials), Some(baseline)).expect("it is valid");
    check
        .simulate(false, |simulation| _ = simulation.run(&false.into(), &|| {}))
        .expect("it is valid");
    let checks = [check];
    let reports = ALPHAS.map(|alpha| evaluate(&checks, alpha));
    for result in reports[0].check_results.iter().filter(|result| result.outcome == Outcome::Fail) {
        eprintln!("seed {seed}: {}: {}\n{text}", result.figure, result.details());
    }
    reports.map(|report| report.outcome)
}

/// Prints the alarms among the experiments with these `seeds`, and returns whether they are within
/// the promised rates.
pub fn measure(seeds: std::ops::Range<u64>) -> bool {
    let outcomes: Vec<_> = seeds.into_par_iter().map(check_experiment).collect();
    println!("| Budget | Experiments | Alarms | Inconclusive |\n|---|---|---|---|");
    let is_within_budget = |(index, alpha): (usize, f64)| {
        let count = |outcome| outcomes.iter().filter(|outcomes| outcomes[index] == outcome).count();
        let alarm_count = count(Outcome::Fail);
        println!(
            "| {alpha:e} | {} | {alarm_count} | {} |",
            outcomes.len(),
            count(Outcome::Inconclusive)
        );
        // A Poisson count with this mean exceeds the limit with a probability below 0.004.
        let mean = alpha * outcomes.len() as f64;
        alarm_count as f64 <= mean + 3.0 * mean.sqrt()
    };
    let results = Vec::from_iter(ALPHAS.into_iter().enumerate().map(is_within_budget));
    !results.contains(&false)
}

//! Estimates the probability of the planned event at one N, with as few trials as decide it.

use std::sync::atomic::AtomicBool;

use serde::Serialize;

use super::binomial_test::{compare_with_target, schedule_tests};
use crate::experiment::{Cell, Experiment, Regressors, VarianceReduction};
use crate::simulation::Simulation;
use crate::stats::Estimate;
use crate::study::convergence::WITHIN_MAX_VARIANCE;
use crate::study::splitting::{estimate_failure_probability, find_limitation};
use crate::tally::Tally;
use crate::trial::MIN_PROBABILITY;

/// The plain trials that precede splitting. They reject an N that is far too small.
const SCREENING_TRIALS: u64 = 1024;
/// The cumulative numbers of replicates at which splitting is tested.
const REPLICATE_COUNTS: [u64; 3] = [8, 20, 48];

/// The simulated probability at one N.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct ProbabilityEstimate {
    /// N.
    pub observations: usize,
    /// The estimate of the probability.
    pub probability: f64,
    /// Its Monte Carlo standard error.
    pub mcse: f64,
    /// The number of trials, or of replicates of splitting.
    pub trials: u64,
    /// Whether the probability reaches the target; `None` if the test is inconclusive.
    pub reaches_target: Option<bool>,
}

/// The state of a running search.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress {
    /// The N that is being simulated.
    pub observations: usize,
    /// The trials completed at that N.
    pub trials: u64,
    /// The trials at which the next test is made.
    pub target_trials: u64,
}

/// Simulates one event of one design, at any N.
#[derive(Clone)]
pub(super) struct ProbabilityEstimator<'a> {
    pub experiment: &'a Experiment,
    /// The design, with any N. Its `given` and `max_slope_variance` define the event.
    pub cell: Cell,
    pub target: f64,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl ProbabilityEstimator<'_> {
    /// The number of trials at N = `observations` that cost `budget`, in units of [`Cell::cost`].
    pub fn count_affordable_trials(&self, observations: usize, budget: f64) -> f64 {
        // A copula or a non-uniform distribution costs about 2.5 times as much per draw.
        let is_uniform = self.cell.x.canonical_name() == Regressors::default().canonical_name();
        let cost_factor = if is_uniform { 1.0 } else { 2.5 };
        budget / cost_factor / self.create_cell(observations, 0, VarianceReduction::None).cost()
    }

    pub fn uses_splitting(&self) -> bool {
        self.cell.variance_reduction == VarianceReduction::Splitting
    }

    /// `index` counts the search's estimates and enters the seed, so that the trials are independent
    /// of those by which the search chose this N.
    fn create_cell(
        &self,
        observations: usize,
        index: usize,
        variance_reduction: VarianceReduction,
    ) -> Cell {
        let stream = 2 * index as u64 + u64::from(self.cell.max_slope_variance.is_some());
        Cell {
            observations,
            seed: self.cell.seed ^ (stream << 48),
            variance_reduction,
            ..self.cell.clone()
        }
    }

    /// Runs the trials of `cell` up to each of `tests`, until `evaluate` gives a conclusive result.
    fn test_sequentially(
        &self,
        cell: Cell,
        tests: Vec<(u64, f64)>,
        evaluate: impl Fn(&Tally, f64) -> ProbabilityEstimate,
    ) -> ProbabilityEstimate {
        let observations = cell.observations;
        let simulation = Simulation::from_cells(self.experiment, [(cell, 0)]);
        let mut estimate = evaluate(&Tally::default(), 0.0);
        for (target_trials, alpha) in tests {
            let report_progress = || {
                let trials = simulation.trials();
                (self.on_progress)(Progress { observations, trials, target_trials })
            };
            report_progress();
            simulation.extend_to(target_trials);
            simulation.run(&AtomicBool::new(false), &report_progress);
            simulation.tallies().for_each(|(_, tally)| estimate = evaluate(&tally, alpha));
            if estimate.reaches_target.is_some() {
                break;
            }
        }
        estimate
    }

    /// Adds plain trials until a test at level `alpha` is conclusive, up to `max_trials`.
    pub fn estimate(
        &self,
        observations: usize,
        index: usize,
        max_trials: u64,
        alpha: f64,
    ) -> ProbabilityEstimate {
        let cell = self.create_cell(observations, index, VarianceReduction::None);
        self.test_sequentially(cell, schedule_tests(max_trials, alpha), |tally, alpha| {
            let successes = match self.cell.max_slope_variance {
                Some(_) => tally.count(WITHIN_MAX_VARIANCE, 0),
                None => self.cell.given.count_trials(tally),
            };
            let estimate = Estimate::proportion(successes, tally.trials);
            ProbabilityEstimate {
                observations,
                probability: estimate.value().unwrap_or_default(),
                mcse: estimate.mcse().unwrap_or_default(),
                trials: tally.trials,
                reaches_target: compare_with_target(successes, tally.trials, self.target, alpha),
            }
        })
    }

    /// Adds replicates of splitting until a test at about level `alpha` is conclusive.
    pub fn estimate_by_splitting(
        &self,
        observations: usize,
        index: usize,
        alpha: f64,
    ) -> ProbabilityEstimate {
        let screening = self.estimate(observations, index, SCREENING_TRIALS, alpha);
        if screening.reaches_target.is_some() {
            return screening;
        }
        let cell = self.create_cell(observations, index, VarianceReduction::Splitting);
        let tests = REPLICATE_COUNTS.map(|count| (count, alpha / REPLICATE_COUNTS.len() as f64));
        self.test_sequentially(cell, tests.into(), |tally, alpha| {
            let (failure, max_failure) = (estimate_failure_probability(tally), 1.0 - self.target);
            let value = failure.value().unwrap_or(1.0);
            let interval = failure.safe_interval(2.0 * alpha, 1.0);
            let reaches_target = match find_limitation(tally) {
                // Every target is at least 100 times the smallest probability that is resolved.
                Some(_) => (value < MIN_PROBABILITY).then_some(true),
                None if interval.upper <= max_failure => Some(true),
                None => (interval.lower > max_failure).then_some(false),
            };
            let mcse = failure.mcse().unwrap_or_default();
            ProbabilityEstimate {
                observations,
                probability: 1.0 - value,
                mcse,
                trials: tally.trials,
                reaches_target,
            }
        })
    }
}

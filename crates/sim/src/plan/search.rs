//! The search over N: an ascending geometric grid, then bisection. It does not assume that the
//! probability is monotone in N.

use std::collections::BTreeMap;

use serde::Serialize;

use super::binomial_test::{FIRST_TEST_TRIALS, allocate_alpha};
use super::estimator::{ProbabilityEstimate, ProbabilityEstimator};
use super::theory::ProbabilityLimit;
use crate::format::{format_count, format_thousands};
use crate::limits::MAX_OBSERVATIONS;

/// The default cost of one N, in units of a cell's cost: a fraction of a second.
pub(super) const COST_PER_SAMPLE_SIZE: f64 = 1.15e9;
/// The cost of one N above the result, where no decrease of the probability is expected.
const COST_PER_LARGER_SAMPLE_SIZE: f64 = 2e7;
/// The grid ends here, unless a standard error requires more.
const DEFAULT_MAX_OBSERVATIONS: usize = 1_000_000;
/// The ratio of consecutive N in the grid.
const GRID_RATIO: f64 = 1.25;
/// That ratio within a factor of 2 below [`Search::refine_below`].
const FINE_GRID_RATIO: f64 = 1.04;

/// The trials that support the result of one search.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct SearchEvidence {
    /// The estimate at the smallest N that was shown to reach the target.
    pub at_observations: Option<ProbabilityEstimate>,
    /// Whether N − 1 might reach the target too.
    #[serde(rename = "too_close_to_call")]
    pub is_previous_n_inconclusive: bool,
    /// The estimate at the largest smaller N that was shown to be below the target.
    #[serde(rename = "falls_short")]
    pub largest_insufficient: Option<ProbabilityEstimate>,
    /// The largest N that was shown to reach the target, below `falls_again` if there is one.
    pub confirmed_up_to: Option<usize>,
    /// The estimate at the first larger N that was shown to be below the target again.
    pub falls_again: Option<ProbabilityEstimate>,
    /// The largest N that was simulated.
    pub searched_up_to: Option<usize>,
}

/// Finds the smallest N at which an event has the target probability.
pub(super) struct Search<'a> {
    estimator: ProbabilityEstimator<'a>,
    limit: &'a ProbabilityLimit,
    /// The user's limit on the trials at one N.
    max_trials: Option<u64>,
    /// Every smaller N is known to be below the target.
    pub min_observations: usize,
    /// The end of the grid.
    pub max_observations: usize,
    /// An N at which the target is no longer met, below which the feasible range may be narrow.
    pub refine_below: Option<usize>,
    estimates: BTreeMap<usize, ProbabilityEstimate>,
    estimate_count: usize,
    /// The cost of the next N. It halves after an inconclusive test, which bounds the time spent
    /// where the probability stays near the target.
    budget: f64,
}

impl<'a> Search<'a> {
    pub fn new(
        estimator: ProbabilityEstimator<'a>,
        limit: &'a ProbabilityLimit,
        max_trials: Option<u64>,
    ) -> Self {
        let n = estimator.cell.regressors;
        // Unless the target is known to be met eventually, stop where the budget pays for 256 trials.
        let trials_at_default_max =
            estimator.count_affordable_trials(DEFAULT_MAX_OBSERVATIONS, COST_PER_SAMPLE_SIZE);
        let fraction = match limit {
            ProbabilityLimit::One => 1.0,
            _ => (trials_at_default_max / 256.0).min(1.0),
        };
        Self {
            estimator,
            limit,
            max_trials,
            min_observations: n + 1,
            max_observations: ((fraction * DEFAULT_MAX_OBSERVATIONS as f64) as usize).max(40 * n),
            refine_below: None,
            estimates: BTreeMap::new(),
            estimate_count: 0,
            budget: COST_PER_SAMPLE_SIZE,
        }
    }

    /// Returns the evidence, and the smallest N shown to reach the target or why there is none.
    pub fn run(mut self) -> (SearchEvidence, Result<usize, String>) {
        self.max_observations = self.max_observations.min(match self.estimator.uses_splitting() {
            true => self.estimator.cell.get_max_splitting_observations(),
            false => MAX_OBSERVATIONS,
        });
        if let ProbabilityLimit::Zero { asymptotic_from, .. } = self.limit {
            self.max_observations = self.max_observations.min(*asymptotic_from);
        }
        let result = self.scan_grid().or_else(|| self.retry_best_inconclusive());
        let Some(sufficient) = result else {
            let searched_up_to = self.estimates.keys().next_back().copied();
            let evidence = SearchEvidence { searched_up_to, ..Default::default() };
            return (evidence, Err(self.format_refusal()));
        };
        let insufficient = self
            .find_largest_insufficient(sufficient)
            .map_or(self.min_observations - 1, |estimate| estimate.observations);
        let observations = self.bisect(sufficient, insufficient, 200);
        self.scan_larger(sufficient);
        (self.collect_evidence(observations), Ok(observations))
    }

    /// The N after `observations` in the grid, unless that is its end.
    fn get_next_grid_point(&self, observations: usize) -> Option<usize> {
        let is_refined =
            self.refine_below.is_some_and(|end| (end / 2..end).contains(&observations));
        let ratio = if is_refined { FINE_GRID_RATIO } else { GRID_RATIO };
        let next = ((observations as f64 * ratio) as usize).max(observations + 1);
        (observations < self.max_observations).then_some(next.min(self.max_observations))
    }

    /// The first N of the grid that reaches the target.
    fn scan_grid(&mut self) -> Option<usize> {
        let mut observations = self.min_observations;
        while self.test(observations) != Some(true) {
            observations = self.get_next_grid_point(observations)?;
        }
        Some(observations)
    }

    /// Tests again, with more trials, the inconclusive N whose estimate is most significantly above
    /// the target. A maximum just above the target would otherwise be missed.
    fn retry_best_inconclusive(&mut self) -> Option<usize> {
        let target = self.estimator.target;
        let z_score =
            |estimate: &ProbabilityEstimate| (estimate.probability - target) / estimate.mcse;
        let observations = self
            .estimates
            .values()
            .filter(|estimate| estimate.reaches_target.is_none() && estimate.probability > target)
            .max_by(|a, b| z_score(a).total_cmp(&z_score(b)))?
            .observations;
        self.budget = 4.0 * COST_PER_SAMPLE_SIZE;
        (self.test(observations) == Some(true)).then_some(observations)
    }

    /// Moves `sufficient`, which reaches the target, toward `insufficient`, which was not shown to,
    /// until they are adjacent or differ by a fraction of 1/`resolution`.
    fn bisect(
        &mut self,
        mut sufficient: usize,
        mut insufficient: usize,
        resolution: usize,
    ) -> usize {
        self.budget = COST_PER_SAMPLE_SIZE;
        while sufficient.abs_diff(insufficient) > (sufficient / resolution).max(1) {
            let midpoint = sufficient.midpoint(insufficient);
            if self.test(midpoint) == Some(true) {
                sufficient = midpoint;
            } else {
                insufficient = midpoint;
            }
        }
        sufficient
    }

    /// Continues the grid above `start`, which reaches the target, to find where it is missed again.
    fn scan_larger(&mut self, start: usize) {
        if matches!(self.limit, ProbabilityLimit::One) {
            self.max_observations = self.max_observations.min(4 * start);
        }
        let (mut sufficient, mut observations) = (start, start);
        while let Some(next) = self.get_next_grid_point(observations) {
            observations = next;
            let outcome = if matches!(self.limit, ProbabilityLimit::Zero { .. }) {
                self.test(observations)
            } else {
                let budget = COST_PER_LARGER_SAMPLE_SIZE;
                let trials = self.estimator.count_affordable_trials(observations, budget) as u64;
                if trials < FIRST_TEST_TRIALS && observations > 2 * start {
                    return;
                }
                let trials = trials.max(FIRST_TEST_TRIALS).min(self.max_trials.unwrap_or(u64::MAX));
                self.test_with_trials(observations, trials)
            };
            match outcome {
                Some(true) => sufficient = observations,
                Some(false) => {
                    self.bisect(sufficient, observations, 20);
                    return;
                }
                None => {}
            }
        }
    }

    /// Tests one N by splitting, or with the user's limit on trials, or else with those that the
    /// budget pays for.
    fn test(&mut self, observations: usize) -> Option<bool> {
        if self.estimator.uses_splitting() {
            let (index, alpha) = (self.estimate_count, allocate_alpha(self.estimate_count));
            return self.record(self.estimator.estimate_by_splitting(observations, index, alpha));
        }
        let affordable_trials = self.estimator.count_affordable_trials(observations, self.budget);
        // A target near 1 gets the trials for 400 expected failures, at up to 4 times the budget,
        // and always those for 40.
        let trials_per_failure = 1.0 / (1.0 - self.estimator.target);
        let min_trials =
            (4.0 * affordable_trials).clamp(40.0 * trials_per_failure, 400.0 * trials_per_failure);
        let default_trials = affordable_trials.min(4e6).max(min_trials) as u64;
        let outcome =
            self.test_with_trials(observations, self.max_trials.unwrap_or(default_trials));
        if outcome.is_none() {
            self.budget = (self.budget / 2.0).max(COST_PER_SAMPLE_SIZE / 64.0);
        }
        outcome
    }

    fn test_with_trials(&mut self, observations: usize, max_trials: u64) -> Option<bool> {
        let index = self.estimate_count;
        self.record(self.estimator.estimate(observations, index, max_trials, allocate_alpha(index)))
    }

    fn record(&mut self, estimate: ProbabilityEstimate) -> Option<bool> {
        self.estimate_count += 1;
        self.estimates.insert(estimate.observations, estimate);
        estimate.reaches_target
    }

    /// The estimate at the largest N below `end` that was shown to be below the target.
    fn find_largest_insufficient(&self, end: usize) -> Option<ProbabilityEstimate> {
        let mut smaller = self.estimates.range(..end).map(|(_, estimate)| *estimate);
        smaller.rfind(|estimate| estimate.reaches_target == Some(false))
    }

    fn collect_evidence(&self, observations: usize) -> SearchEvidence {
        let is_below = |estimate: &ProbabilityEstimate| estimate.reaches_target == Some(false);

        let larger = self.estimates.range(observations..).map(|(_, estimate)| *estimate);
        let largest_insufficient = self.find_largest_insufficient(observations);
        let min_feasible = largest_insufficient
            .map_or(self.min_observations, |estimate| estimate.observations + 1);
        SearchEvidence {
            at_observations: Some(self.estimates[&observations]),
            is_previous_n_inconclusive: min_feasible < observations,
            largest_insufficient,
            confirmed_up_to: larger
                .clone()
                .take_while(|estimate| !is_below(estimate))
                .filter(|estimate| estimate.reaches_target.is_some())
                .map(|estimate| estimate.observations)
                .max(),
            falls_again: larger.clone().find(is_below),
            searched_up_to: self.estimates.keys().next_back().copied(),
        }
    }

    /// States what the trials show when no N reached the target.
    fn format_refusal(&self) -> String {
        let searched_up_to = self.max_observations.max(self.min_observations);
        let end = format_thousands(searched_up_to as u64);
        let inconclusive_count =
            self.estimates.values().filter(|estimate| estimate.reaches_target.is_none()).count();
        let summary = match self.limit {
            _ if inconclusive_count > 0 => format!(
                "no N up to {end}, where the search ended, was shown to reach the target; the test was inconclusive at {}, which more trials may decide",
                format_count(inconclusive_count as u64, "sample size")
            ),
            ProbabilityLimit::Zero { asymptotic_from, .. }
                if searched_up_to >= *asymptotic_from =>
            {
                format!("no N suffices: every simulated N up to {end} is below the target")
            }
            _ if searched_up_to == MAX_OBSERVATIONS => {
                format!("every simulated N is below the target, up to the limit on N of {end}")
            }
            _ => format!(
                "every simulated N up to {end}, where the search ended, is below the target"
            ),
        };
        match self.limit {
            ProbabilityLimit::Zero { cause, .. } => format!("{summary}; {cause}"),
            _ => summary,
        }
    }
}

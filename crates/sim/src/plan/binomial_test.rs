//! The sequential binomial test of a probability against its target.

use crate::stats::binomial_upper_tail;

/// The probability that a search's result reaches its target.
pub(super) const CONFIDENCE: f64 = 0.99;
/// The number of sample sizes that are tested at [`INITIAL_ALPHA`].
const INITIAL_SAMPLE_SIZE_COUNT: f64 = 40.0;
const INITIAL_ALPHA: f64 = 2e-4;
/// The trials before the first test at one N.
pub(super) const FIRST_TEST_TRIALS: u64 = 16;

/// The one-sided error probability of the `index`th N that a search simulates, counted from 0. The
/// sum over all indexes is 1 − [`CONFIDENCE`], however long the search is.
pub(super) fn allocate_alpha(index: usize) -> f64 {
    let index = index as f64;
    if index < INITIAL_SAMPLE_SIZE_COUNT {
        return INITIAL_ALPHA;
    }
    let remaining_alpha = 1.0 - CONFIDENCE - INITIAL_SAMPLE_SIZE_COUNT * INITIAL_ALPHA;
    remaining_alpha * INITIAL_SAMPLE_SIZE_COUNT / (index * (index + 1.0))
}

/// The cumulative trial counts at which one N is tested, each with its part of `alpha`. The last
/// test, which decides the closest cases, gets half of it.
pub(super) fn schedule_tests(max_trials: u64, alpha: f64) -> Vec<(u64, f64)> {
    let interim_trials: Vec<_> =
        std::iter::successors(Some(FIRST_TEST_TRIALS), |trials| trials.checked_mul(4))
            .take_while(|&trials| trials < max_trials)
            .collect();
    let interim_alpha = alpha / 2.0 / interim_trials.len() as f64;
    let interim_tests = interim_trials.into_iter().map(|trials| (trials, interim_alpha));
    interim_tests.chain([(max_trials, alpha / 2.0)]).collect()
}

/// Twice the trials that confirm `target` when every one of them succeeds.
pub(super) fn compute_min_trials(target: f64) -> u64 {
    (2.0 * (INITIAL_ALPHA / 2.0).ln() / target.ln()).ceil() as u64
}

/// Whether the probability reaches `target`, by two one-sided tests at level `alpha`; `None` if
/// neither rejects.
pub(super) fn compare_with_target(
    successes: u64,
    trials: u64,
    target: f64,
    alpha: f64,
) -> Option<bool> {
    let (successes, trials) = (successes as f64, trials as f64);
    let is_above = binomial_upper_tail(successes, trials, target) <= alpha;
    let is_below = binomial_upper_tail(trials - successes, trials, 1.0 - target) <= alpha;
    (is_above || is_below).then_some(is_above)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, Discrete};

    use super::*;

    #[test]
    fn error_probability_is_near_alpha_and_not_above_it() {
        const ALPHA: f64 = 1e-4;
        for (trials, target) in [(64, 0.5), (1000, 0.02), (130_000, 0.95), (500_000, 0.999)] {
            let distribution = Binomial::new(target, trials).unwrap();
            for side in [true, false] {
                let error_probability: f64 = (0..=trials)
                    .filter(|&count| {
                        compare_with_target(count, trials, target, ALPHA) == Some(side)
                    })
                    .map(|count| distribution.pmf(count))
                    .sum();
                let expected = if trials < 100_000 { 0.0 } else { 0.75 * ALPHA }..=ALPHA;
                assert!(
                    expected.contains(&error_probability),
                    "{trials}, {side}: {error_probability}"
                );
            }
        }
    }

    #[test]
    fn alphas_of_a_long_search_sum_to_one_minus_confidence() {
        let total_alpha: f64 = (0..10_000)
            .flat_map(|index| schedule_tests(4_000_000, allocate_alpha(index)))
            .map(|(_, alpha)| alpha)
            .sum();
        assert!((0.0099..=1.0 - CONFIDENCE).contains(&total_alpha), "{total_alpha}");
    }
}

//! The bound on the binomial tail, and the intervals that follow from it.

use std::f64::consts::TAU;

use super::{Interval, bisect};

/// An upper bound on P(X ≥ `successes`) for X ~ Binomial(`trials`, `probability`). Far from the
/// mean it exceeds the exact tail by about a tenth at most.
///
/// Stirling's bounds give P(X = k) ≤ exp(−n·KL(k/n ‖ p))/√(2π·k·(1 − k/n)), which stays accurate at
/// 10¹³ trials, where ln Γ does not. The ratio of consecutive terms decreases, so a geometric
/// series bounds their sum.
pub(crate) fn binomial_upper_tail(successes: f64, trials: f64, probability: f64) -> f64 {
    let (failures, excess) = (trials - successes, successes - trials * probability);
    if excess <= 0.0 {
        return 1.0;
    }
    let mut divergence = successes * (excess / (trials * probability)).ln_1p();
    if failures > 0.0 {
        divergence += failures * (-excess / (trials * (1.0 - probability))).ln_1p();
    }
    let ratio = failures / (successes + 1.0) * probability / (1.0 - probability);
    let factor = 1.0 / (TAU * successes * failures / trials).sqrt() / (1.0 - ratio);
    // Without the factor this is Chernoff's bound, which is the tighter one near the mean.
    (-divergence).exp() * factor.min(1.0)
}

impl Interval {
    /// A confidence interval with coverage of at least 1 − `alpha` for the probability of an event
    /// that occurred in this `fraction` of `trials`.
    pub(super) fn binomial(fraction: f64, trials: f64, alpha: f64) -> Self {
        let bound_below = |fraction: f64| {
            let is_plausible = |p| binomial_upper_tail(fraction * trials, trials, p) > alpha / 2.0;
            bisect(0.0, fraction, is_plausible)
        };
        Self { lower: bound_below(fraction), upper: 1.0 - bound_below(1.0 - fraction) }
    }

    /// The range in which a Binomial(`trials`, `probability`) count lies with probability at least
    /// 1 − `alpha`.
    pub(super) fn binomial_count(probability: f64, trials: f64, alpha: f64) -> Self {
        let max_count = |p: f64| {
            let is_excluded = |k| binomial_upper_tail(k, trials, p) <= alpha / 2.0;
            if is_excluded(trials) {
                bisect(p * trials, trials, is_excluded).floor()
            } else {
                trials
            }
        };
        Self { lower: trials - max_count(1.0 - probability), upper: max_count(probability) }
    }
}

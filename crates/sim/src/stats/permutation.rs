//! A two-sample test that holds whatever the distribution.
//!
//! If two samples have one distribution then, given their pooled values, the first is a random
//! subset of them. That holds for any score of the values, even one chosen from the pooled sample.

use std::f64::consts::PI;

use super::Moments;

/// A score of each value of two samples.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scores {
    pub counts: [f64; 2],
    pub means: [f64; 2],
    pooled_variance: f64,
    /// The largest distance of a score from the pooled mean.
    max_deviation: f64,
}

impl Scores {
    /// From each distinct score, with its count in each sample.
    pub fn from_counts(groups: &[(f64, [f64; 2])]) -> Self {
        let sum = |term: &dyn Fn(f64, [f64; 2]) -> f64| -> f64 {
            groups.iter().map(|&(score, counts)| term(score, counts)).sum()
        };
        let counts = [0, 1].map(|side| sum(&|_, counts| counts[side]));
        let means = [0, 1].map(|side| sum(&|score, counts| score * counts[side]) / counts[side]);
        let total = counts[0] + counts[1];
        let mean = sum(&|score, [a, b]| score * (a + b)) / total;
        Self {
            counts,
            means,
            pooled_variance: sum(&|score, [a, b]| (score - mean).powi(2) * (a + b)) / total,
            max_deviation: groups.iter().fold(0.0, |max, group| (group.0 - mean).abs().max(max)),
        }
    }

    /// The values themselves.
    pub fn from_values(samples: [&Moments; 2]) -> Self {
        let pooled = pool(samples);
        Self {
            counts: samples.map(|sample| sample.count as f64),
            means: samples.map(|sample| sample.mean),
            pooled_variance: pooled.central_moment(2),
            max_deviation: pooled.max_deviation(),
        }
    }

    /// The squared deviations from the pooled mean.
    pub fn from_squares(samples: [&Moments; 2]) -> Self {
        let pooled = pool(samples);
        Self {
            counts: samples.map(|sample| sample.count as f64),
            means: samples.map(|sample| sample.moment_about(pooled.mean, 2)),
            pooled_variance: (pooled.central_moment(4) - pooled.central_moment(2).powi(2)).max(0.0),
            max_deviation: pooled.max_deviation().powi(2),
        }
    }

    /// The absolute difference of the two means exceeds this with probability at most `alpha`.
    ///
    /// Put each value into the first sample independently, with probability p. Bernstein's
    /// inequality then bounds that sample's sum of centred scores. Conditioning on the sample's size
    /// multiplies the sum's moment generating function at λ by at most √π·exp(λ·sd/2).
    pub fn critical_difference(&self, alpha: f64) -> f64 {
        let [first, second] = self.counts;
        let (weight, level) = (first * second / (first + second), (2.0 * PI.sqrt() / alpha).ln());
        let max_term = self.max_deviation * first.max(second) / (first + second);
        let sd = self.pooled_variance.sqrt();
        (sd * (0.5 + (2.0 * weight * level).sqrt()) + max_term * level / 3.0) / weight
    }
}

fn pool([first, second]: [&Moments; 2]) -> Moments {
    let mut pooled = *first;
    pooled.merge(*second);
    pooled
}

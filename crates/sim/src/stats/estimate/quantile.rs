//! A quantile of a histogram.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{RELATIVE_ROUNDING, TwoSampleTest, Z_95};
use crate::format::format_significant;
use crate::stats::permutation::Scores;
use crate::stats::{Histogram, Interval};

/// The values that a quantity takes.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Support {
    /// Whole numbers.
    Integer,
    /// Any values, possibly with atoms, computed to within this error × (1 + |value|).
    Rounded(f64),
    /// Values with no atom except at 0, computed to within this absolute error.
    Continuous(f64),
}

#[derive(Debug, Clone)]
pub(super) struct QuantileEstimate {
    pub histogram: Arc<Histogram>,
    pub probability: f64,
    pub support: Support,
}

impl QuantileEstimate {
    pub fn value(&self) -> f64 {
        self.quantile_at(self.probability)
    }

    fn quantile_at(&self, probability: f64) -> f64 {
        let value = self.histogram.quantile(probability);
        if let Support::Integer = self.support { value.floor() } else { value }
    }

    /// The range that contains the value with `rank` values below it.
    fn bracket(&self, rank: f64) -> Interval {
        let range = self.histogram.bucket_range(self.histogram.find_rank(rank).0);
        let magnitude = range.lower.abs().min(range.upper.abs()).min(f64::MAX);
        match self.support {
            Support::Integer => range.map(f64::floor),
            Support::Rounded(error) => range.widen(error * (1.0 + magnitude)),
            Support::Continuous(error) => range.widen(error + RELATIVE_ROUNDING * magnitude),
        }
    }

    /// From the quantiles at the ends of Wilson's interval. It is infinite if either lies beyond
    /// the sample.
    pub fn sampling_error(&self) -> f64 {
        let trials = self.histogram.count() as f64;
        let probabilities = Interval::wilson(self.probability, trials, Z_95);
        if probabilities.lower.min(1.0 - probabilities.upper) * trials < 1.0 {
            return f64::INFINITY;
        }
        let values = probabilities.map(|probability| self.quantile_at(probability));
        (values.upper - values.lower) / (2.0 * Z_95)
    }

    /// The standard deviation of a uniform position within the quantile's bucket.
    pub fn bucket_error(&self) -> f64 {
        let range = self.bracket(self.probability * self.histogram.count() as f64);
        (range.upper - range.lower) / 12_f64.sqrt()
    }

    /// The distribution-free interval between two order statistics, extended to the outer edges of
    /// their buckets.
    pub fn bound(&self, alpha: f64, trial_factor: f64) -> Interval {
        let trials = self.histogram.count() as f64 * trial_factor;
        // The count below the true quantile is binomial, or else an atom only widens the interval.
        let Interval { lower, upper } = Interval::binomial_count(self.probability, trials, alpha);
        let bracket = |rank: f64| self.bracket(rank / trial_factor);
        Interval {
            lower: if lower >= 1.0 { bracket(lower - 1.0).lower } else { f64::NEG_INFINITY },
            upper: if upper < trials { bracket(upper).upper } else { f64::INFINITY },
        }
    }

    pub fn list_tests<'a>(&'a self, baseline: &'a Self) -> Vec<TwoSampleTest<'a>> {
        let (Support::Continuous(rounding), Support::Continuous(stored_rounding)) =
            (self.support, baseline.support)
        else {
            return vec![self.test_overlap(baseline)];
        };
        let mut pooled = Histogram::clone(&self.histogram);
        pooled.merge(Histogram::clone(&baseline.histogram));
        // Values within rounding of 0 are tied, at the key 0.
        let rounding = rounding.max(stored_rounding);
        let to_signed_key = |key: u32| {
            let (range, magnitude) = (pooled.bucket_range(key), pooled.to_magnitude_key(key));
            let sign = i64::from(range.lower > rounding) - i64::from(range.upper < -rounding);
            sign * (i64::from(magnitude) + 1)
        };
        let count_by = |to_key: &dyn Fn(u32) -> i64| {
            let mut counts = BTreeMap::<i64, [f64; 2]>::new();
            for (side, estimate) in [self, baseline].into_iter().enumerate() {
                for (key, count) in estimate.histogram.buckets() {
                    counts.entry(to_key(key)).or_default()[side] += count as f64;
                }
            }
            counts
        };

        let (edge_key, _) = pooled.find_rank(self.probability * pooled.count() as f64);
        let (edge, signed_edge_key) =
            (pooled.bucket_range(edge_key).upper, to_signed_key(edge_key));
        let is_below = count_by(&|key| (to_signed_key(key) <= signed_edge_key).into());
        let is_below =
            Vec::from_iter(is_below.into_iter().map(|(key, counts)| (key as f64, counts)));
        let statistic = format!("fraction below {}", format_significant(edge, 4));
        let mut tests = vec![(statistic, Scores::from_counts(&is_below))];
        // The rank tests use the whole histogram, so only the median has them.
        if self.probability == 0.5 {
            let by_magnitude = count_by(&|key| to_signed_key(key).abs());
            tests.push(("mean rank".into(), score_ranks(count_by(&to_signed_key))));
            tests.push(("mean rank of the absolute value".into(), score_ranks(by_magnitude)));
        }
        let to_test = |(statistic, scores)| TwoSampleTest::from_scores(statistic, scores, 0.0);
        tests.into_iter().map(to_test).collect()
    }

    /// Rounding can move an atom across a bucket's edge, so this test only requires that the two
    /// confidence intervals overlap.
    fn test_overlap<'a>(&'a self, baseline: &'a Self) -> TwoSampleTest<'a> {
        let values = [self, baseline].map(|estimate| estimate.value().clamp(f64::MIN, f64::MAX));
        let accepted_range = move |alpha: f64| {
            let [run, stored] = [self, baseline]
                .map(|estimate| estimate.bound(alpha / 2.0, 1.0))
                .map(|interval| interval.map(|end| end.clamp(f64::MIN, f64::MAX)));
            run.subtract(stored.map(|end| end - values[1]))
        };
        TwoSampleTest { statistic: String::new(), values, accepted_range: Box::new(accepted_range) }
    }
}

/// Scores each value by its midrank in the pooled sample, from 0 to 1.
fn score_ranks(counts: BTreeMap<i64, [f64; 2]>) -> Scores {
    let total: f64 = counts.values().flatten().sum();
    let mut count_below = 0.0;
    let groups = counts.into_values().map(|[first, second]| {
        count_below += first + second;
        ((count_below - (first + second) / 2.0) / total, [first, second])
    });
    Scores::from_counts(&Vec::from_iter(groups))
}

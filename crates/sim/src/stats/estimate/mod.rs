//! An estimate from trials, with its Monte Carlo error and its confidence intervals.

mod delta_method;
mod moment;
mod quantile;

use std::sync::Arc;

use moment::MomentEstimate;
use quantile::QuantileEstimate;
pub(crate) use quantile::Support;

use super::permutation::Scores;
use super::{Histogram, Interval, Tails};

/// The normal critical value of a 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;
/// Two computations of a value may differ by this fraction of it.
const RELATIVE_ROUNDING: f64 = 1e-10;

/// An estimate from trials. It keeps what it needs to give an interval at any level.
#[derive(Debug, Clone)]
pub struct Estimate {
    trials: u64,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    Missing,
    Proportion(f64),
    Quantile(QuantileEstimate),
    Moment(Box<MomentEstimate>),
}

/// A test that a statistic has the same expectation in a run and in a baseline.
pub(crate) struct TwoSampleTest<'a> {
    /// The statistic, if it is not the estimate itself.
    pub statistic: String,
    /// Its value in the run, and in the baseline.
    pub values: [f64; 2],
    /// Maps a significance level to the baseline values that the test accepts.
    pub accepted_range: Box<dyn Fn(f64) -> Interval + Send + Sync + 'a>,
}

impl TwoSampleTest<'_> {
    /// The permutation test of `scores`, which ignores a difference of up to `rounding`.
    fn from_scores(statistic: impl Into<String>, scores: Scores, rounding: f64) -> Self {
        Self {
            statistic: statistic.into(),
            values: scores.means,
            accepted_range: Box::new(move |alpha| {
                Interval::around(scores.means[0], scores.critical_difference(alpha) + rounding)
            }),
        }
    }
}

impl Estimate {
    fn new(trials: u64, kind: Kind) -> Self {
        Self { trials, kind: if trials > 0 { kind } else { Kind::Missing } }
    }

    pub(crate) fn proportion(successes: u64, trials: u64) -> Self {
        Self::new(trials, Kind::Proportion(successes.min(trials) as f64 / trials as f64))
    }

    pub(crate) fn quantile(histogram: &Arc<Histogram>, probability: f64, support: Support) -> Self {
        let histogram = histogram.clone();
        Self::new(
            histogram.count(),
            Kind::Quantile(QuantileEstimate { histogram, probability, support }),
        )
    }

    fn update_moment(mut self, update: impl FnOnce(&mut MomentEstimate)) -> Self {
        if let Kind::Moment(moment) = &mut self.kind {
            update(moment);
        }
        self
    }

    /// Sets what is known of the distribution behind a moment. The default is nothing.
    pub(crate) fn with_tails(self, tails: Tails) -> Self {
        self.update_moment(|moment| moment.tails = tails)
    }

    /// Sets the absolute rounding error of each value behind a moment.
    pub(crate) fn with_rounding(self, rounding: f64) -> Self {
        self.update_moment(|moment| moment.rounding = rounding)
    }

    /// Marks each of the estimate's values as computed from `batch_size` trials.
    pub(crate) fn with_batch_size(self, batch_size: u64) -> Self {
        Self { trials: self.trials.saturating_mul(batch_size), ..self }
    }

    pub(crate) fn without_value(&self) -> Self {
        Self { trials: self.trials, kind: Kind::Missing }
    }

    pub(crate) fn without_std_error(self) -> Self {
        self.update_moment(|moment| (moment.std_error, moment.tails) = (f64::NAN, Tails::Unknown))
    }

    /// Whether the 95% interval can be relied on. A moment needs enough trials for its tails.
    pub(crate) fn is_reliable(&self) -> bool {
        if let Kind::Moment(moment) = &self.kind { moment.is_reliable(1.0) } else { true }
    }

    /// Whether there are data for [`Self::list_tests`].
    pub(crate) fn is_comparable(&self) -> bool {
        !matches!(self.kind, Kind::Missing)
    }

    pub(crate) fn is_quantile(&self) -> bool {
        matches!(self.kind, Kind::Quantile(_))
    }

    /// The number of trials that it is computed from.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// The point estimate.
    pub fn value(&self) -> Option<f64> {
        let value = match &self.kind {
            Kind::Missing => return None,
            Kind::Proportion(fraction) => *fraction,
            Kind::Quantile(quantile) => quantile.value(),
            Kind::Moment(moment) => moment.value,
        };
        value.is_finite().then_some(value)
    }

    /// The Monte Carlo standard error. That of a quantile includes the width of its bucket.
    pub fn mcse(&self) -> Option<f64> {
        match (&self.kind, self.sampling_error()) {
            (Kind::Quantile(quantile), Some(error)) => Some(error.hypot(quantile.bucket_error())),
            (_, error) => error,
        }
    }

    /// The part of [`Self::mcse`] that more trials reduce.
    pub(crate) fn sampling_error(&self) -> Option<f64> {
        let trials = self.trials as f64;
        let error = match &self.kind {
            Kind::Missing => return None,
            Kind::Proportion(fraction) => {
                // Agresti–Coull adjustment: 2 more successes and 2 more failures keep the standard
                // error positive at 0 and 1.
                let fraction = (fraction * trials + 2.0) / (trials + 4.0);
                (fraction * (1.0 - fraction) / (trials + 4.0)).sqrt()
            }
            Kind::Quantile(quantile) => quantile.sampling_error(),
            Kind::Moment(moment) => moment.std_error,
        };
        self.value().and(error.is_finite().then_some(error))
    }

    /// The 95% confidence interval.
    pub fn interval(&self) -> Option<Interval> {
        self.mcse()?;
        let trials = self.trials as f64;
        let interval = match &self.kind {
            Kind::Missing => return None,
            // Wilson's interval undercovers where the expected count is below 1.
            Kind::Proportion(fraction) if fraction.min(1.0 - fraction) * trials < 3.5 => {
                Interval::binomial(*fraction, trials, 0.05)
            }
            Kind::Proportion(fraction) => Interval::wilson(*fraction, trials, Z_95),
            Kind::Quantile(quantile) => quantile.bound(0.05, 1.0),
            Kind::Moment(moment) => moment.approximate_interval(),
        };
        interval.is_finite().then_some(interval)
    }

    /// A conservative confidence interval with coverage of at least 1 − `alpha`, however small
    /// `alpha` is. It is the whole real line if the row's status is not `ok`.
    ///
    /// With `trial_factor` = 1 it is the interval of these trials. A larger factor projects it to
    /// that many times the trials, assuming that the estimate does not move.
    pub fn safe_interval(&self, alpha: f64, trial_factor: f64) -> Interval {
        match &self.kind {
            Kind::Proportion(fraction) => {
                Interval::binomial(*fraction, self.trials as f64 * trial_factor, alpha)
            }
            Kind::Quantile(quantile) => quantile.bound(alpha, trial_factor),
            Kind::Moment(moment) if moment.is_reliable(trial_factor) => {
                moment.bound(alpha, trial_factor)
            }
            Kind::Moment(_) | Kind::Missing => Interval::EVERYTHING,
        }
    }

    /// The tests that this estimate and `baseline` come from one distribution. They hold whatever
    /// its tails are. The list is empty unless both estimates are of the same kind.
    pub(crate) fn list_tests<'a>(&'a self, baseline: &'a Self) -> Vec<TwoSampleTest<'a>> {
        match (&self.kind, &baseline.kind) {
            (Kind::Proportion(fraction), Kind::Proportion(stored)) => {
                let trials = [self.trials, baseline.trials].map(|trials| trials as f64);
                let successes = [fraction * trials[0], stored * trials[1]];
                let failures = [trials[0] - successes[0], trials[1] - successes[1]];
                let scores = Scores::from_counts(&[(1.0, successes), (0.0, failures)]);
                vec![TwoSampleTest::from_scores("", scores, 0.0)]
            }
            (Kind::Quantile(quantile), Kind::Quantile(stored)) => quantile.list_tests(stored),
            (Kind::Moment(moment), Kind::Moment(stored)) => moment.list_tests(stored),
            _ => Vec::new(),
        }
    }
}

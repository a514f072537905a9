//! Confidence intervals for a mean and a variance that hold at any sample size and any level.
//!
//! A sample says nothing about the tail that it has not seen, so each interval needs an assumption,
//! [`Tails`], that follows from how the values were generated.

use super::{Interval, Moments, bisect, interval::student_critical};

/// The minimum number of trials for which a moment has an interval.
pub(crate) const MIN_TRIALS: u64 = 50;
/// The same for the replicates of splitting.
const MIN_REPLICATES: u64 = 4;

/// What is known about a distribution without looking at a sample of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Tails {
    /// Nothing.
    Unknown,
    /// It is symmetric about its mean.
    Symmetric,
    /// Its kurtosis is at most this.
    Kurtosis(f64),
    /// Its values lie in a range of this width.
    Range(f64),
    /// It is binomial, with this number of draws.
    Binomial(f64),
    /// It is that of the replicates of splitting, which have one sign and are nearly log-normal.
    /// This is an observation and not a bound, so the intervals are approximate.
    Replicates,
}

impl Tails {
    /// The number of trials from which a normal approximation gives a usable 95% interval.
    pub(super) fn min_trials(self) -> f64 {
        match self {
            Self::Unknown => f64::INFINITY,
            Self::Replicates => MIN_REPLICATES as f64,
            Self::Kurtosis(kurtosis) => MIN_TRIALS as f64 * (kurtosis - 2.0).max(1.0),
            Self::Symmetric | Self::Range(_) | Self::Binomial(_) => MIN_TRIALS as f64,
        }
    }

    /// An interval for the mean with coverage of at least 1 − `alpha`, if `moments` were those of
    /// `trials` values.
    pub(super) fn bound_mean(self, moments: &Moments, trials: f64, alpha: f64) -> Interval {
        let variance = moments.central_moment(2);
        let radius = match self {
            Self::Unknown => f64::INFINITY,
            // Given their sizes, the deviations have independent signs: Hoeffding's inequality.
            Self::Symmetric => to_radius((2.0 * (2.0 / alpha).ln() / trials).sqrt(), variance),
            Self::Kurtosis(kurtosis) => {
                bound_mean_and_variance(variance, kurtosis, trials, alpha / 2.0).0
            }
            // The empirical Bernstein inequality.
            Self::Range(width) => {
                let level = (4.0 / alpha).ln() / (trials - 1.0);
                (2.0 * variance * level).sqrt() + 7.0 / 3.0 * width * level
            }
            Self::Replicates => {
                let std_error = (moments.variance() / trials).sqrt();
                let radius = student_critical(alpha, trials - 1.0) * std_error / moments.mean;
                return Interval::around(0.0, radius).map(|end| moments.mean * end.exp());
            }
            Self::Binomial(draws) => {
                return Interval::binomial(moments.mean / draws, trials * draws, alpha)
                    .map(|probability| probability * draws);
            }
        };
        Interval::around(moments.mean, radius)
    }

    /// An interval for the variance with coverage of at least 1 − `alpha`.
    pub(super) fn bound_variance(self, moments: &Moments, trials: f64, alpha: f64) -> Interval {
        let Self::Kurtosis(kurtosis) = self else { return Interval::EVERYTHING };
        let variance = moments.central_moment(2);
        let (radius, upper) = bound_mean_and_variance(variance, kurtosis, trials, alpha / 3.0);
        if !upper.is_finite() {
            return Interval { lower: 0.0, upper };
        }
        // With μ within `radius` of the sample mean, Y = (x − μ)² − σ² has mean 0 and a variance of
        // at most (kurtosis − 1)·σ⁴. A σ² is excluded if the sample mean of Y is too far above 0.
        let [left, right] =
            [-radius, radius].map(|shift| moments.moment_about(moments.mean + shift, 4));
        let fourth_moment = left.max(right) / (variance * variance);
        let is_plausible = |ratio: f64| {
            let mean_square = (fourth_moment - 2.0 * ratio + ratio * ratio).max(0.0);
            let max_variance = (kurtosis - 1.0) * ratio * ratio;
            1.0 - ratio <= self_normalised_radius(trials, mean_square, max_variance, alpha / 3.0)
        };
        let ratio = if fourth_moment.is_finite() { bisect(0.0, 1.0, is_plausible) } else { 0.0 };
        Interval { lower: variance * ratio, upper }
    }
}

/// Solves d ≤ `ratio`·√(`sample_variance` + d²) for the distance d of the mean from the sample's.
fn to_radius(ratio: f64, sample_variance: f64) -> f64 {
    if ratio < 1.0 {
        ratio * (sample_variance / (1.0 - ratio * ratio)).sqrt()
    } else {
        f64::INFINITY
    }
}

/// Upper bounds on the distance of the mean μ from the sample's, and on the variance σ². Both hold
/// with probability at least 1 − 2·`alpha`.
fn bound_mean_and_variance(
    sample_variance: f64,
    kurtosis: f64,
    trials: f64,
    alpha: f64,
) -> (f64, f64) {
    // With z = (x − μ)/σ, 1 − z² is at most 1, so the mean of z² has a sub-Gaussian lower tail.
    let min_square = 1.0 - (2.0 * (kurtosis - 1.0).max(1.0) * -alpha.ln() / trials).sqrt();
    if min_square <= 0.0 {
        return (f64::INFINITY, f64::INFINITY);
    }
    // |mean z|/√(mean z²) has its largest bound at the smallest mean of z².
    let ratio = self_normalised_radius(trials, min_square, 1.0, alpha) / min_square.sqrt();
    let radius = to_radius(ratio, sample_variance);
    (radius, (sample_variance + radius * radius) / min_square)
}

/// A bound, which fails with probability at most `alpha`, on the absolute sample mean of `trials`
/// independent values Y with E Y = 0 and E Y² ≤ `variance`, given their observed `mean_square`.
///
/// exp(y − y²/6) ≤ 1 + y + y²/3 for every y. So with B = (ΣY² + 2·`trials`·`variance`)/3,
/// exp(λΣY − λ²B/2) has a mean of at most 1 for every λ. Averaging over a normal λ with variance
/// 1/`prior` and applying Markov's inequality gives the bound.
pub(crate) fn self_normalised_radius(
    trials: f64,
    mean_square: f64,
    variance: f64,
    alpha: f64,
) -> f64 {
    let level = -2.0 * alpha.ln();
    let (b, prior) = ((mean_square + 2.0 * variance) / 3.0, variance / level);
    ((b + prior) * (level + (b / prior).ln_1p()) / trials).sqrt()
}

//! An estimate that is a function of the means and variances of some quantities.

use super::{RELATIVE_ROUNDING, TwoSampleTest};
use crate::stats::permutation::Scores;
use crate::stats::{Interval, Moments, Tails, student_quantile};

/// The mean or the variance of one quantity.
#[derive(Debug, Clone, Copy)]
pub(super) struct Component {
    /// Its name, if it is not the estimate itself.
    pub name: &'static str,
    pub is_variance: bool,
    pub moments: Moments,
}

/// How an estimate follows from its components, which are listed in order.
#[derive(Debug, Clone, Copy)]
pub(super) enum Formula {
    /// The mean plus this constant.
    Mean(f64),
    /// The variance.
    Variance,
    /// The square root of the variance.
    StandardDeviation,
    /// The square root of the variance of a quantity with symmetric signs.
    RootMeanSquare,
    /// The square root of the mean.
    RootMean,
    /// (Var(u + v) − Var(u − v)) divided by this constant.
    Covariance(f64),
    /// (Var(u + v) − Var(u − v))/(4·√(Var u · Var v)).
    Correlation,
    /// Var u / Var v.
    VarianceRatio,
    /// Var u / Var v, where u is uncorrelated with u − v: Var u/(Var u + Var(u − v)).
    OrthogonalVarianceRatio,
    /// √(E u / E v).
    RootMeanRatio,
    /// 1 + Var u/(E u)², for a square u.
    Kurtosis,
}

#[derive(Debug, Clone)]
pub(super) struct MomentEstimate {
    /// NaN if a component is saturated.
    pub value: f64,
    /// By the delta method, from the sample's own moments. NaN if unknown.
    pub std_error: f64,
    pub formula: Formula,
    pub components: Vec<Component>,
    /// What is known of the distribution of every component's quantity.
    pub tails: Tails,
    /// The absolute rounding error of each value of those quantities.
    pub rounding: f64,
}

impl MomentEstimate {
    fn count(&self) -> f64 {
        self.components[0].moments.count as f64
    }

    pub fn is_reliable(&self, trial_factor: f64) -> bool {
        self.value.is_finite() && self.count() * trial_factor >= self.tails.min_trials()
    }

    /// The rounding error of `component` if it has this `value`.
    fn rounding_error(&self, component: &Component, value: f64) -> f64 {
        let Component { is_variance, moments, .. } = component;
        let magnitude = moments.moment_about(0.0, 2).sqrt();
        let error = self.rounding + RELATIVE_ROUNDING * magnitude;
        if *is_variance { error * (error + 2.0 * value.max(0.0).sqrt()) } else { error }
    }

    /// The range of the estimate when each component lies in the interval that `bound` gives it.
    fn combine(&self, bound: impl Fn(&Component) -> Interval) -> Interval {
        let to_interval = |component| {
            let interval = bound(component);
            let interval = interval.widen(self.rounding_error(component, interval.upper));
            if component.is_variance { interval.map(|end| end.max(0.0)) } else { interval }
        };
        let ranges: Vec<_> = self.components.iter().map(to_interval).collect();
        let root = |end: f64| end.max(0.0).sqrt();
        match self.formula {
            Formula::Mean(shift) => ranges[0].map(|mean| mean + shift),
            Formula::Variance => ranges[0],
            Formula::StandardDeviation | Formula::RootMeanSquare | Formula::RootMean => {
                ranges[0].map(root)
            }
            Formula::Covariance(divisor) => ranges[0].subtract(ranges[1]).map(|end| end / divisor),
            Formula::Correlation => {
                // It is (s − d)/(s + d) times (Var u + Var v)/(2√(Var u · Var v)). Written so, the
                // errors of the four variances largely cancel.
                let contrast =
                    ranges[0].divide(ranges[1]).map(|ratio| 1.0 - 2.0 / (ratio.max(0.0) + 1.0));
                let Interval { lower, upper } = ranges[2].divide(ranges[3]).map(root);
                let [at_lower, at_upper, max] = [lower, upper, 1_f64.max(lower).min(upper)]
                    .map(|ratio| 2.0 / (ratio + 1.0 / ratio));
                contrast
                    .divide(Interval { lower: at_lower.min(at_upper), upper: max })
                    .map(|end| end.clamp(-1.0, 1.0))
            }
            Formula::OrthogonalVarianceRatio => {
                let ratio =
                    ranges[0].divide(ranges[1]).map(|odds| 1.0 - 1.0 / (odds.max(0.0) + 1.0));
                ratio.widen(RELATIVE_ROUNDING)
            }
            Formula::VarianceRatio => ranges[0].divide(ranges[1]),
            Formula::RootMeanRatio => ranges[0].divide(ranges[1]).map(root),
            Formula::Kurtosis => {
                ranges[0].divide(ranges[1]).divide(ranges[1]).map(|end| end.max(0.0) + 1.0)
            }
        }
    }

    /// An interval with coverage of at least 1 − `alpha`, given [`Self::tails`].
    pub fn bound(&self, alpha: f64, trial_factor: f64) -> Interval {
        let (trials, alpha) = (self.count() * trial_factor, alpha / self.components.len() as f64);
        self.combine(|Component { is_variance, moments, .. }| {
            let bound = if *is_variance { Tails::bound_variance } else { Tails::bound_mean };
            bound(self.tails, moments, trials, alpha)
        })
    }

    /// The 95% interval from Student's t, on a log scale for a positive estimate.
    pub fn approximate_interval(&self) -> Interval {
        let (value, count) = (self.value, self.count());
        if let Tails::Binomial(_) | Tails::Replicates = self.tails {
            return self.bound(0.05, 1.0);
        }
        let exact = self.combine(|Component { is_variance, moments, .. }| {
            Interval::around(if *is_variance { moments.variance() } else { moments.mean }, 0.0)
        });
        let rounding = if exact.is_finite() { (exact.upper - exact.lower) / 2.0 } else { 0.0 };
        let radius = student_quantile(count - 1.0) * self.std_error.max(self.min_std_error());
        let interval = match self.formula {
            Formula::Mean(_) | Formula::Covariance(_) | Formula::Correlation => {
                Interval::around(value, radius)
            }
            _ if value <= 0.0 => Interval::around(value, 0.0),
            _ => Interval::around(0.0, radius / value).map(|end| value * end.exp()),
        };
        interval.widen(rounding)
    }

    /// The standard error that the known tails imply. A sample that missed them shows a smaller one.
    fn min_std_error(&self) -> f64 {
        let kurtosis = match self.tails {
            Tails::Kurtosis(kurtosis) => kurtosis,
            // Allows for values too rare to have been seen.
            Tails::Range(width) => return 2.0 * width.sqrt() / self.count(),
            _ => return 0.0,
        };
        let (scale, offset) = match self.formula {
            Formula::Mean(_) | Formula::RootMean | Formula::RootMeanRatio => return 0.0,
            Formula::StandardDeviation => (self.value / 2.0, 1.0),
            Formula::RootMeanSquare => (self.value / 2.0, 3.0),
            Formula::Variance => (self.value, 1.0),
            Formula::Kurtosis => (self.value - 1.0, 1.0),
            Formula::Covariance(divisor) => (
                self.components.iter().map(|part| part.moments.variance()).sum::<f64>() / divisor,
                3.0,
            ),
            Formula::Correlation => (1.0 - self.value * self.value, 2.0),
            Formula::VarianceRatio | Formula::OrthogonalVarianceRatio => (self.value, 3.0),
        };
        scale * ((kurtosis - offset).max(0.0) / self.count()).sqrt()
    }

    /// A permutation test of each component.
    pub fn list_tests(&self, baseline: &Self) -> Vec<TwoSampleTest<'static>> {
        let test = |(component, stored): (&Component, &Component)| {
            let samples = [&component.moments, &stored.moments];
            let to_scores =
                if component.is_variance { Scores::from_squares } else { Scores::from_values };
            let mut scores = to_scores(samples);
            if let (Formula::Mean(shift), Formula::Mean(stored_shift)) =
                (self.formula, baseline.formula)
            {
                scores.means = [scores.means[0] + shift, scores.means[1] + stored_shift];
            }
            let rounding = self.rounding_error(component, scores.means[0])
                + baseline.rounding_error(stored, scores.means[1]);
            TwoSampleTest::from_scores(component.name, scores, rounding)
        };
        self.components.iter().zip(&baseline.components).map(test).collect()
    }
}

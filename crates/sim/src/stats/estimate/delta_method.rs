//! The estimates that follow from moments, with standard errors by the delta method.
//!
//! An estimate about two quantities u and v takes the moments of u, v, u + v and u − v.

use super::moment::{Component, Formula, MomentEstimate};
use super::{Estimate, Kind};
use crate::stats::{Moments, Tails};

fn mean_of(name: &'static str, moments: &Moments) -> Component {
    Component { name, is_variance: false, moments: *moments }
}

fn variance_of(name: &'static str, moments: &Moments) -> Component {
    Component { name, is_variance: true, moments: *moments }
}

impl Estimate {
    /// `trial_variance` is the variance of one trial's contribution to `value`.
    fn from_components(
        formula: Formula,
        components: &[Component],
        value: f64,
        trial_variance: f64,
    ) -> Self {
        let count = components[0].moments.count;
        let is_saturated = components.iter().any(|component| component.moments.is_saturated());
        let has_error = count > 1 && !trial_variance.is_nan();
        let moment = MomentEstimate {
            value: if is_saturated { f64::NAN } else { value },
            std_error: if has_error {
                (trial_variance.max(0.0) / count as f64).sqrt()
            } else {
                f64::NAN
            },
            formula,
            components: components.into(),
            tails: Tails::Unknown,
            rounding: 0.0,
        };
        Self::new(count, Kind::Moment(Box::new(moment)))
    }

    pub(crate) fn mean(moments: &Moments) -> Self {
        Self::shifted_mean(moments, 0.0)
    }

    /// The mean plus the constant `shift`.
    pub(crate) fn shifted_mean(moments: &Moments, shift: f64) -> Self {
        let components = [mean_of("", moments)];
        Self::from_components(
            Formula::Mean(shift),
            &components,
            moments.mean + shift,
            moments.variance(),
        )
    }

    /// The sample variance s², whose standard error is s²·√((kurtosis − 1)/R).
    pub(crate) fn variance(moments: &Moments) -> Self {
        let (variance, count) = (moments.variance(), moments.count as f64);
        let kurtosis = moments.central_moment(4) / moments.central_moment(2).powi(2);
        // (R − 3)/(R − 1) in place of 1 makes the formula exact for small R too.
        let excess = if variance > 0.0 { kurtosis - (count - 3.0) / (count - 1.0) } else { 0.0 };
        let components = [variance_of("", moments)];
        Self::from_components(
            Formula::Variance,
            &components,
            variance,
            variance * variance * excess,
        )
    }

    /// The sample standard deviation.
    pub(crate) fn standard_deviation(moments: &Moments) -> Self {
        Self::variance(moments).into_root(Formula::StandardDeviation)
    }

    /// The root mean square. Its tails are those of the quantity with symmetric signs.
    pub(crate) fn root_mean_square(moments: &Moments) -> Self {
        let squares = moments.square();
        let components = [variance_of("mean square", &moments.symmetrise())];
        Self::from_components(Formula::Variance, &components, squares.mean, squares.variance())
            .into_root(Formula::RootMeanSquare)
    }

    /// The square root of the mean of a quantity that is not negative.
    pub(crate) fn root_mean(moments: &Moments) -> Self {
        Self::mean(moments).into_root(Formula::RootMean)
    }

    fn into_root(self, formula: Formula) -> Self {
        self.update_moment(|moment| {
            (moment.formula, moment.value) = (formula, moment.value.sqrt());
            if moment.value > 0.0 {
                moment.std_error /= 2.0 * moment.value;
            }
        })
    }

    /// Cov(u, v), where u and v were multiplied by `scales` before they were added and subtracted.
    pub(crate) fn covariance(
        moments @ [_, _, sum, difference]: [&Moments; 4],
        scales: [f64; 2],
    ) -> Self {
        let divisor = 4.0 * scales[0] * scales[1];
        let covariance = (sum.variance() - difference.variance()) / divisor;
        Self::from_components(
            Formula::Covariance(divisor),
            &[variance_of(SUM, sum), variance_of(DIFFERENCE, difference)],
            covariance,
            mean_squared_product(moments, scales) - covariance * covariance,
        )
    }

    /// Corr(u, v). Its standard error assumes that u and v have equal variances, so that the
    /// correlation is (1 − q)/(1 + q) with q = Var(u − v)/Var(u + v).
    pub(crate) fn correlation([u, v, sum, difference]: [&Moments; 4]) -> Self {
        let correlation = (sum.central_moment(2) - difference.central_moment(2))
            / (4.0 * (u.central_moment(2) * v.central_moment(2)).sqrt());
        let squared_product = (16.0 * (u.central_moment(4) + v.central_moment(4))
            - 2.0 * (sum.central_moment(4) + difference.central_moment(4)))
            / 12.0;
        let components = [(SUM, sum), (DIFFERENCE, difference), (FIRST, u), (SECOND, v)];
        Self::from_components(
            Formula::Correlation,
            &components.map(|(name, moments)| variance_of(name, moments)),
            correlation,
            ((1.0 - correlation * correlation) / 2.0).powi(2)
                * log_ratio_variance(sum, difference, squared_product).max(0.0),
        )
    }

    /// Var u / Var v. If u is known to be uncorrelated with u − v (`is_orthogonal`), the conservative
    /// interval is several times narrower.
    pub(crate) fn variance_ratio(
        moments @ [u, v, _, difference]: [&Moments; 4],
        is_orthogonal: bool,
    ) -> Self {
        let (formula, other) = if is_orthogonal {
            (Formula::OrthogonalVarianceRatio, variance_of(DIFFERENCE, difference))
        } else {
            (Formula::VarianceRatio, variance_of(DENOMINATOR, v))
        };
        let ratio = u.central_moment(2) / v.central_moment(2);
        Self::from_components(
            formula,
            &[variance_of(NUMERATOR, u), other],
            ratio,
            ratio * ratio * log_ratio_variance(u, v, mean_squared_product(moments, [1.0; 2])),
        )
    }

    /// √(E u / E v) for positive u and v, from the moments of u, v and u + v.
    pub(crate) fn root_of_mean_ratio([u, v, sum]: [&Moments; 3]) -> Self {
        let [u_variance, v_variance, sum_variance] =
            [u, v, sum].map(|moments| moments.central_moment(2));
        let log_variance = u_variance / u.mean.powi(2) + v_variance / v.mean.powi(2)
            - (sum_variance - u_variance - v_variance) / (u.mean * v.mean);
        Self::from_components(
            Formula::RootMeanRatio,
            &[mean_of(NUMERATOR, u), mean_of(DENOMINATOR, v)],
            (u.mean / v.mean).sqrt(),
            u.mean / v.mean * log_variance / 4.0,
        )
    }

    /// The kurtosis about 0 of a quantity, from the moments of its `square`.
    pub(crate) fn kurtosis_from_squares(square: &Moments) -> Self {
        let [second, third, fourth] =
            [2, 3, 4].map(|power| square.moment_about(0.0, power) / square.mean.powi(power as i32));
        Self::from_components(
            Formula::Kurtosis,
            &[variance_of("variance of the square", square), mean_of("mean square", square)],
            second,
            fourth - 4.0 * third * second + (4.0 * second - 1.0) * second * second,
        )
    }
}

const SUM: &str = "variance of the sum";
const DIFFERENCE: &str = "variance of the difference";
const FIRST: &str = "variance of the first entry";
const SECOND: &str = "variance of the second entry";
const NUMERATOR: &str = "numerator";
const DENOMINATOR: &str = "denominator";

/// The mean of u²v² about their means, from (u+v)⁴ + (u−v)⁴ = 2u⁴ + 12u²v² + 2v⁴.
fn mean_squared_product(
    [u, v, sum, difference]: [&Moments; 4],
    [u_scale, v_scale]: [f64; 2],
) -> f64 {
    let fourth_moments =
        u.central_moment(4) * u_scale.powi(4) + v.central_moment(4) * v_scale.powi(4);
    (sum.central_moment(4) + difference.central_moment(4) - 2.0 * fourth_moments)
        / 12.0
        / (u_scale * v_scale).powi(2)
}

/// The variance of one trial's contribution to ln(Var u / Var v), given the mean of u²v².
fn log_ratio_variance(u: &Moments, v: &Moments, squared_product: f64) -> f64 {
    let (u_variance, v_variance) = (u.central_moment(2), v.central_moment(2));
    u.central_moment(4) / u_variance.powi(2) + v.central_moment(4) / v_variance.powi(2)
        - 2.0 * squared_product / (u_variance * v_variance)
}

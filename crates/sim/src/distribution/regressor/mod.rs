//! The distributions of one regressor.

mod interpolation;
mod marginal;

mod arcsine;
mod beta;
mod factorial;
mod levels;
mod log_normal;
mod normal;
mod triangular;
mod uniform;

use intident_engine::Lanes;

use crate::limits::ParameterError;
pub(crate) use marginal::Marginal;

super::distributions!(RegressorDistributionKind: RegressorDistribution {
    arcsine::Arcsine,
    beta::Beta,
    factorial::Factorial,
    levels::Levels,
    log_normal::LogNormal,
    normal::Normal,
    triangular::Triangular,
    uniform::Uniform,
});

/// A regressor's distribution. The four required methods suffice for sampling, for the copula and
/// for every prediction.
pub(crate) trait RegressorDistribution {
    /// Validates the parameters. An error names the invalid key first, in backticks.
    fn validate(&self) -> Result<(), ParameterError>;

    /// The mean. Draws are centred on it, so that a large mean causes no loss of precision.
    fn mean(&self) -> f64;

    /// The minimum and maximum, if both are finite.
    fn support(&self) -> Option<(f64, f64)>;

    /// The quantile at probability Φ(`z`), minus the mean.
    fn quantile(&self, z: f64) -> f64;

    /// The values of z at which `quantile` or its derivative is discontinuous, in increasing order.
    fn breakpoints(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Whether the distribution has atoms.
    fn is_discrete(&self) -> bool {
        false
    }

    /// The input distribution of [`Self::transform_base_draws`], or `None` to interpolate
    /// `quantile`.
    fn base_distribution(&self) -> Option<BaseDistribution> {
        None
    }

    /// Transforms draws from [`Self::base_distribution`] into centred draws of this distribution.
    fn transform_base_draws(&self, _values: &mut [Lanes]) {}
}

/// A distribution that a stream samples directly.
#[derive(Debug, Clone, Copy)]
pub(crate) enum BaseDistribution {
    /// Uniform on (−`radius`, `radius`).
    Uniform { radius: f64 },
    /// Normal with mean 0.
    Normal { sd: f64 },
}

/// The z at which Φ(z) = `probability`.
fn normal_quantile(probability: f64) -> f64 {
    -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * probability)
}

/// The imports and helpers of the distribution modules.
mod prelude {
    pub(super) use fearless_simd::prelude::*;
    pub(super) use intident_engine::Lanes;
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::{Deserialize, Serialize};

    pub(super) use super::{BaseDistribution, RegressorDistribution, normal_quantile};
    pub(super) use crate::limits::{self, ParameterError};
    pub(super) use crate::random::math::transform;
    pub(super) use crate::stats::normal_cdf;

    /// Implements `mean` and `support` for a symmetric distribution on [`low`, `high`].
    macro_rules! symmetric_between_low_and_high {
        () => {
            fn mean(&self) -> f64 {
                self.low.midpoint(self.high)
            }

            fn support(&self) -> Option<(f64, f64)> {
                Some((self.low, self.high))
            }
        };
    }
    pub(super) use symmetric_between_low_and_high;

    pub(super) fn minus_one() -> f64 {
        -1.0
    }

    pub(super) fn one() -> f64 {
        1.0
    }
}

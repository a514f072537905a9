//! The arcsine distribution.

use super::prelude::*;
use crate::random::math::quarter_sin;

/// The U-shaped distribution of a sinusoid between `low` and `high` with a uniform phase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Arcsine {
    /// The minimum.
    #[serde(default = "minus_one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    high: f64,
}

impl RegressorDistribution for Arcsine {
    symmetric_between_low_and_high!();

    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_interval(["low", "high"], self.low, self.high)
    }

    fn quantile(&self, z: f64) -> f64 {
        (self.high - self.low) / 2.0 * (std::f64::consts::PI * (normal_cdf(z) - 0.5)).sin()
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Uniform { radius: 1.0 })
    }

    fn transform_base_draws(&self, values: &mut [Lanes]) {
        let radius = (self.high - self.low) / 2.0;
        transform!(values, |phase| quarter_sin(phase) * radius);
    }
}

//! The uniform distribution.

use super::prelude::*;

/// Uniform between `low` and `high`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Uniform {
    /// The minimum.
    #[serde(default = "minus_one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    high: f64,
}

impl RegressorDistribution for Uniform {
    symmetric_between_low_and_high!();

    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_interval(["low", "high"], self.low, self.high)
    }

    fn quantile(&self, z: f64) -> f64 {
        (self.high - self.low) * (normal_cdf(z) - 0.5)
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Uniform { radius: (self.high - self.low) / 2.0 })
    }
}

//! Equally spaced levels.

use super::prelude::*;

/// One of `count` equally spaced and equally likely values, from `low` to `high`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Levels {
    /// The number of levels.
    #[schemars(range(min = 2, max = 1000))]
    pub(super) count: u32,
    /// The minimum.
    #[serde(default = "minus_one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    pub(super) low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    pub(super) high: f64,
}

impl Levels {
    fn spacing(&self) -> f64 {
        (self.high - self.low) / f64::from(self.count - 1)
    }
}

impl RegressorDistribution for Levels {
    symmetric_between_low_and_high!();

    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_range("count", self.count, 2..=1000)?;
        limits::check_interval(["low", "high"], self.low, self.high)
    }

    fn quantile(&self, z: f64) -> f64 {
        let max_index = f64::from(self.count - 1);
        ((normal_cdf(z) * f64::from(self.count)).floor().min(max_index) - max_index / 2.0)
            * self.spacing()
    }

    fn breakpoints(&self) -> Vec<f64> {
        (1..self.count)
            .map(|level| normal_quantile(f64::from(level) / f64::from(self.count)))
            .collect()
    }

    fn is_discrete(&self) -> bool {
        true
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Uniform { radius: f64::from(self.count) / 2.0 })
    }

    fn transform_base_draws(&self, values: &mut [Lanes]) {
        let (max_index, spacing) = (f64::from(self.count - 1), self.spacing());
        transform!(values, |draw| ((draw + (max_index + 1.0) / 2.0)
            .floor()
            .max(0.0)
            .min(max_index)
            - max_index / 2.0)
            * spacing);
    }
}

//! The beta distribution.

use super::prelude::*;
use crate::stats::bisect;

/// A beta distribution with shapes `alpha` and `beta`, rescaled to [`low`, `high`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Beta {
    /// The shape at the lower end.
    #[schemars(range(min = 0.1, max = 1000))]
    alpha: f64,
    /// The shape at the upper end.
    #[schemars(range(min = 0.1, max = 1000))]
    beta: f64,
    /// The minimum.
    #[serde(default)]
    #[schemars(range(min = -1e15, max = 1e15))]
    low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    high: f64,
}

impl Beta {
    fn unit_mean(&self) -> f64 {
        self.alpha / (self.alpha + self.beta)
    }
}

impl RegressorDistribution for Beta {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_range("alpha", self.alpha, 0.1..=1000.0)?;
        limits::check_range("beta", self.beta, 0.1..=1000.0)?;
        limits::check_interval(["low", "high"], self.low, self.high)
    }

    fn mean(&self) -> f64 {
        self.low + (self.high - self.low) * self.unit_mean()
    }

    fn support(&self) -> Option<(f64, f64)> {
        Some((self.low, self.high))
    }

    fn quantile(&self, z: f64) -> f64 {
        // Each tail is inverted from its own endpoint, to keep the precision of small
        // probabilities.
        let tail_probability = normal_cdf(-z.abs());
        let invert_tail = |near_shape, far_shape| {
            bisect(0.0, 1.0, |x| {
                statrs::function::beta::beta_reg(near_shape, far_shape, x) >= tail_probability
            })
        };
        let unit_quantile = if z < 0.0 {
            invert_tail(self.alpha, self.beta)
        } else {
            1.0 - invert_tail(self.beta, self.alpha)
        };
        (self.high - self.low) * (unit_quantile - self.unit_mean())
    }
}

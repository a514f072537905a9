//! The normal distribution.

use super::prelude::*;

/// Normal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Normal {
    /// The mean.
    #[serde(default)]
    #[schemars(range(min = -1e15, max = 1e15))]
    mean: f64,
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl RegressorDistribution for Normal {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_magnitude("mean", self.mean)?;
        limits::check_scale("sd", self.sd, self.mean)
    }

    fn mean(&self) -> f64 {
        self.mean
    }

    fn support(&self) -> Option<(f64, f64)> {
        None
    }

    fn quantile(&self, z: f64) -> f64 {
        self.sd * z
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Normal { sd: self.sd })
    }
}

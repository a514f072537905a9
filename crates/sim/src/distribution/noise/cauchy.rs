//! Cauchy noise.

use super::prelude::*;
use super::student_t::draw_t;

/// Cauchy: it has no mean and no variance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Cauchy {
    /// Half the interquartile range.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    scale: f64,
}

impl NoiseDistribution for Cauchy {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_scale("scale", self.scale, 0.0)
    }

    fn sd(&self) -> Option<f64> {
        None
    }

    fn kurtosis(&self) -> Option<f64> {
        None
    }

    fn is_symmetric(&self) -> bool {
        true
    }

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], scratch: &mut [Lanes]) {
        draw_t(1.0, self.scale, stream, out, scratch);
    }
}

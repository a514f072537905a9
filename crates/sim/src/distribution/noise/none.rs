//! No noise.

use super::prelude::*;

/// No noise at all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct None {}

impl NoiseDistribution for None {
    fn validate(&self) -> Result<(), ParameterError> {
        Ok(())
    }

    fn sd(&self) -> Option<f64> {
        Some(0.0)
    }

    fn kurtosis(&self) -> Option<f64> {
        Some(1.0)
    }

    fn is_symmetric(&self) -> bool {
        true
    }

    fn draw(&self, _: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        out.fill(Lanes::ZERO);
    }
}

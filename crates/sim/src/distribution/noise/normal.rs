//! Normal noise.

use super::prelude::*;

/// Normal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Normal {
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for Normal {
    scaled_by_sd!(kurtosis = 3.0, is_symmetric = true);

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        stream.normal(out, self.sd);
    }
}

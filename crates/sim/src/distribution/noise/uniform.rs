//! Uniform noise.

use super::prelude::*;

/// Uniform within √3·`sd` of 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Uniform {
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for Uniform {
    scaled_by_sd!(kurtosis = 1.8, is_symmetric = true);

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        let radius = 3_f64.sqrt() * self.sd;
        stream.uniform(out, -radius, radius);
    }
}

//! Centred exponential noise.

use super::prelude::*;

/// An exponential distribution minus its mean. It is right-skewed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Exponential {
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for Exponential {
    scaled_by_sd!(kurtosis = 9.0, is_symmetric = false);

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        stream.fine_uniform(out);
        transform!(out, |uniform| (ln(uniform) + 1.0) * -self.sd);
    }
}

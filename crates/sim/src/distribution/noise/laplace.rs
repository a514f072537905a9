//! Laplace noise.

use super::prelude::*;

/// Laplace: an exponential variate with a random sign.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Laplace {
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for Laplace {
    scaled_by_sd!(kurtosis = 6.0, is_symmetric = true);

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], signs: &mut [Lanes]) {
        let scale = self.sd / std::f64::consts::SQRT_2;
        stream.fine_uniform(out);
        stream.uniform(signs, -1.0, 1.0);
        vectorized!(simd => for (value, sign) in out.iter_mut().zip(&*signs) {
            *value = (ln(value.load(simd)) * scale).copysign(sign.load(simd)).into();
        });
    }
}

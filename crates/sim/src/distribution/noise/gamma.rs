//! Centred gamma noise.

use rand_distr::Distribution;

use super::prelude::*;

/// A gamma distribution minus its mean, scaled to `sd`. Its skewness is 2/√`shape`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Gamma {
    /// The shape. 1 gives the exponential distribution, and large values approach the normal.
    #[schemars(range(min = 0.01, max = 1e6))]
    shape: f64,
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for Gamma {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_range("shape", self.shape, 0.01..=1e6)?;
        check_sd(self.sd)
    }

    fn sd(&self) -> Option<f64> {
        Some(self.sd)
    }

    fn kurtosis(&self) -> Option<f64> {
        Some(3.0 + 6.0 / self.shape)
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        let scale = self.sd / self.shape.sqrt();
        let gamma = rand_distr::Gamma::new(self.shape, 1.0).expect("`shape` is positive");
        stream.sample(out, gamma.map(|x| (x - self.shape) * scale));
    }
}

//! Normal noise with outliers.

use super::prelude::*;

/// A normal mixture, in which a `fraction` of the draws are multiplied by `ratio`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct ContaminatedNormal {
    /// The standard deviation of the whole mixture.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
    /// The probability of an outlier.
    #[serde(default = "default_fraction")]
    #[schemars(range(min = 0, max = 1))]
    fraction: f64,
    /// The ratio of the outliers' standard deviation to that of the other draws.
    #[serde(default = "default_ratio")]
    #[schemars(range(min = 1, max = 1e4))]
    ratio: f64,
}

fn default_fraction() -> f64 {
    0.05
}

fn default_ratio() -> f64 {
    5.0
}

impl ContaminatedNormal {
    /// The moment of order `power` of a draw's multiplier, which is 1 or `ratio`.
    fn multiplier_moment(&self, power: i32) -> f64 {
        1.0 - self.fraction + self.fraction * self.ratio.powi(power)
    }
}

impl NoiseDistribution for ContaminatedNormal {
    fn validate(&self) -> Result<(), ParameterError> {
        check_sd(self.sd)?;
        limits::check_range("fraction", self.fraction, 0.0..=1.0)?;
        limits::check_range("ratio", self.ratio, 1.0..=1e4)
    }

    fn sd(&self) -> Option<f64> {
        Some(self.sd)
    }

    fn kurtosis(&self) -> Option<f64> {
        Some(3.0 * self.multiplier_moment(4) / self.multiplier_moment(2).powi(2))
    }

    fn is_symmetric(&self) -> bool {
        true
    }

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], uniforms: &mut [Lanes]) {
        stream.normal(out, self.sd / self.multiplier_moment(2).sqrt());
        stream.fine_uniform(uniforms);
        vectorized!(simd => for (value, uniform) in out.iter_mut().zip(&*uniforms) {
            let normal = value.load(simd);
            *value = uniform.load(simd).simd_lt(self.fraction).select(normal * self.ratio, normal).into();
        });
    }
}

//! The triangular distribution.

use super::prelude::*;

/// A density that increases linearly from `low` to `mode`, and decreases linearly to `high`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Triangular {
    /// The minimum.
    #[serde(default = "minus_one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    high: f64,
    /// The mode. The default is the midpoint.
    #[schemars(range(min = -1e15, max = 1e15))]
    mode: Option<f64>,
}

impl Triangular {
    /// The probability below the mode.
    fn mode_probability(&self) -> f64 {
        self.mode.map_or(0.5, |mode| (mode - self.low) / (self.high - self.low))
    }

    /// The mean, on a scale where `low` is 0 and `high` is 1.
    fn unit_mean(&self) -> f64 {
        (1.0 + self.mode_probability()) / 3.0
    }
}

impl RegressorDistribution for Triangular {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_interval(["low", "high"], self.low, self.high)?;
        self.mode.map_or(Ok(()), |mode| limits::check_range("mode", mode, self.low..=self.high))
    }

    fn mean(&self) -> f64 {
        self.low + (self.high - self.low) * self.unit_mean()
    }

    fn support(&self) -> Option<(f64, f64)> {
        Some((self.low, self.high))
    }

    fn quantile(&self, z: f64) -> f64 {
        let (probability, mode_probability) = (normal_cdf(z), self.mode_probability());
        let unit_quantile = if probability < mode_probability {
            (probability * mode_probability).sqrt()
        } else {
            1.0 - (normal_cdf(-z) * (1.0 - mode_probability)).sqrt()
        };
        (self.high - self.low) * (unit_quantile - self.unit_mean())
    }

    fn breakpoints(&self) -> Vec<f64> {
        vec![normal_quantile(self.mode_probability())]
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Uniform { radius: 0.5 })
    }

    fn transform_base_draws(&self, values: &mut [Lanes]) {
        let (width, mode_probability, mean) =
            (self.high - self.low, self.mode_probability(), self.unit_mean());
        transform!(values, |centred| {
            let is_below_mode = centred.simd_lt(mode_probability - 0.5);
            let root = is_below_mode
                .select(
                    (centred + 0.5) * mode_probability,
                    (centred - 0.5) * (mode_probability - 1.0),
                )
                .sqrt();
            is_below_mode.select(root - mean, -root + (1.0 - mean)) * width
        });
    }
}

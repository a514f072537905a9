//! Centred log-normal noise.

use rand_distr::Distribution;

use super::prelude::*;

/// A log-normal distribution minus its mean, scaled to `sd`. It is right-skewed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct LogNormal {
    /// The standard deviation of the logarithm, which determines the shape.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-6, max = 3))]
    log_sd: f64,
    /// The standard deviation.
    #[serde(default = "one")]
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: f64,
}

impl NoiseDistribution for LogNormal {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_range("log_sd", self.log_sd, 1e-6..=3.0)?;
        check_sd(self.sd)
    }

    fn sd(&self) -> Option<f64> {
        Some(self.sd)
    }

    fn kurtosis(&self) -> Option<f64> {
        let w = self.log_sd.powi(2).exp();
        Some(w.powi(4) + 2.0 * w.powi(3) + 3.0 * w.powi(2) - 3.0)
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], _: &mut [Lanes]) {
        // With this log-mean, the mean is 1 and the variance is exp(`log_variance`) − 1.
        let log_variance = self.log_sd.powi(2);
        let log_normal = rand_distr::LogNormal::new(-log_variance / 2.0, self.log_sd)
            .expect("`log_sd` is finite");
        let scale = self.sd / log_variance.exp_m1().sqrt();
        stream.sample(out, log_normal.map(|x| (x - 1.0) * scale));
    }
}

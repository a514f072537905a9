//! The log-normal distribution.

use super::prelude::*;
use crate::random::math::exp_m1;

/// Log-normal, which is right-skewed. Set `mean` and `sd`, or `log_mean` and `log_sd`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct LogNormal {
    /// The mean of x itself. The default is 1.
    #[schemars(range(min = 1e-15, max = 2e15))]
    mean: Option<f64>,
    /// The standard deviation of x itself. The default is 1.
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: Option<f64>,
    /// The mean of ln x. The default is 0.
    #[schemars(range(min = -20, max = 20))]
    log_mean: Option<f64>,
    /// The standard deviation of ln x. The default is 1.
    #[schemars(range(min = 1e-6, max = 3))]
    log_sd: Option<f64>,
}

impl LogNormal {
    fn has_log_parameters(&self) -> bool {
        self.log_mean.is_some() || self.log_sd.is_some()
    }

    fn log_sd(&self) -> f64 {
        if self.has_log_parameters() {
            return self.log_sd.unwrap_or(1.0);
        }
        (self.sd.unwrap_or(1.0) / self.mean()).powi(2).ln_1p().sqrt()
    }
}

impl RegressorDistribution for LogNormal {
    fn validate(&self) -> Result<(), ParameterError> {
        if !self.has_log_parameters() {
            limits::check_scale("mean", self.mean(), 0.0)?;
            limits::check_scale("sd", self.sd.unwrap_or(1.0), self.mean())?;
            return limits::check_range("sd", self.sd.unwrap_or(1.0), 0.0..=90.0 * self.mean());
        }
        if self.mean.is_some() || self.sd.is_some() {
            return Err(ParameterError::Conflict(
                "`mean` and `sd` cannot be combined with `log_mean` or `log_sd`".into(),
            ));
        }
        limits::check_range("log_mean", self.log_mean.unwrap_or(0.0), -20.0..=20.0)?;
        limits::check_range("log_sd", self.log_sd(), 1e-6..=3.0)
    }

    fn mean(&self) -> f64 {
        if !self.has_log_parameters() {
            return self.mean.unwrap_or(1.0);
        }
        (self.log_mean.unwrap_or(0.0) + self.log_sd().powi(2) / 2.0).exp()
    }

    fn support(&self) -> Option<(f64, f64)> {
        None
    }

    fn quantile(&self, z: f64) -> f64 {
        self.mean() * (self.log_sd() * (z - self.log_sd() / 2.0)).exp_m1()
    }

    fn base_distribution(&self) -> Option<BaseDistribution> {
        Some(BaseDistribution::Normal { sd: self.log_sd() })
    }

    fn transform_base_draws(&self, values: &mut [Lanes]) {
        let (mean, shift) = (self.mean(), self.log_sd().powi(2) / 2.0);
        transform!(values, |logarithm| exp_m1(logarithm - shift) * mean);
    }
}

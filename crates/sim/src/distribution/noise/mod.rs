//! The distributions of the noise. All are centred on 0.

mod cauchy;
mod contaminated_normal;
mod exponential;
mod gamma;
mod laplace;
mod log_normal;
mod none;
mod normal;
mod student_t;
mod uniform;

use intident_engine::Lanes;

use crate::limits::ParameterError;
use crate::random::Stream;

super::distributions!(NoiseDistributionKind: NoiseDistribution {
    cauchy::Cauchy,
    contaminated_normal::ContaminatedNormal,
    exponential::Exponential,
    gamma::Gamma,
    laplace::Laplace,
    log_normal::LogNormal,
    none::None,
    normal::Normal,
    student_t::StudentT,
    uniform::Uniform,
});

/// The distribution of one noise value.
pub(crate) trait NoiseDistribution {
    /// Validates the parameters. An error names the invalid key first, in backticks.
    fn validate(&self) -> Result<(), ParameterError>;

    /// The standard deviation, if it is finite.
    fn sd(&self) -> Option<f64>;

    /// The fourth moment divided by the squared variance, if it is finite.
    fn kurtosis(&self) -> Option<f64>;

    /// Whether the distribution is symmetric about 0.
    fn is_symmetric(&self) -> bool;

    /// Fills `out` with independent draws. `scratch` has the same length and may be overwritten.
    /// [`Stream::sample`] draws from any rand_distr distribution.
    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], scratch: &mut [Lanes]);
}

/// The imports and helpers of the distribution modules.
mod prelude {
    pub(super) use fearless_simd::prelude::*;
    pub(super) use intident_engine::{Lanes, vectorized};
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::{Deserialize, Serialize};

    pub(super) use super::NoiseDistribution;
    pub(super) use crate::limits::{self, ParameterError};
    pub(super) use crate::random::Stream;
    pub(super) use crate::random::math::{ln, transform};

    /// Implements every method except `draw`, for a distribution whose only parameter is `sd`.
    macro_rules! scaled_by_sd {
        (kurtosis = $kurtosis:expr, is_symmetric = $is_symmetric:expr) => {
            fn validate(&self) -> Result<(), ParameterError> {
                check_sd(self.sd)
            }

            fn sd(&self) -> Option<f64> {
                Some(self.sd)
            }

            fn kurtosis(&self) -> Option<f64> {
                Some($kurtosis)
            }

            fn is_symmetric(&self) -> bool {
                $is_symmetric
            }
        };
    }
    pub(super) use scaled_by_sd;

    /// Checks the key `sd`. The message for 0 suggests the distribution `none`.
    pub(super) fn check_sd(sd: f64) -> Result<(), ParameterError> {
        if sd == 0.0 {
            return Err(ParameterError::out_of_range(
                "sd",
                "above 0 (use `none` for no noise)",
                sd,
            ));
        }
        limits::check_scale("sd", sd, 0.0)
    }

    pub(super) fn one() -> f64 {
        1.0
    }
}

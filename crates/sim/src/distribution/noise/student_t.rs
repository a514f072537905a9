//! Student's t noise.

use super::prelude::*;
use crate::random::math::{exp_m1, quarter_sin};

/// Student's t. It has a variance when `df` is above 2, and a fourth moment when above 4.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct StudentT {
    /// The degrees of freedom.
    #[schemars(range(min = 0.5, max = 1e9))]
    df: f64,
    /// The standard deviation, when `df` is above 2. The default is 1.
    #[schemars(range(min = 1e-15, max = 2e15))]
    sd: Option<f64>,
    /// The multiplier of a standard t, instead of `sd`. The default, when `df` is 2 or less, is 1.
    #[schemars(range(min = 1e-15, max = 2e15))]
    scale: Option<f64>,
}

impl StudentT {
    /// The standard deviation of a standard t.
    fn standard_sd(&self) -> Option<f64> {
        (self.df > 2.0).then(|| (self.df / (self.df - 2.0)).sqrt())
    }

    fn scale(&self) -> f64 {
        self.scale.unwrap_or(self.sd.unwrap_or(1.0) / self.standard_sd().unwrap_or(1.0))
    }
}

impl NoiseDistribution for StudentT {
    fn validate(&self) -> Result<(), ParameterError> {
        limits::check_range("df", self.df, 0.5..=1e9)?;
        match (self.sd, self.scale) {
            (Some(_), Some(_)) => {
                Err(ParameterError::Conflict("`sd` and `scale` are mutually exclusive".into()))
            }
            (Some(_), None) if self.df <= 2.0 => {
                Err(ParameterError::Conflict("`sd` is undefined for df ≤ 2; use `scale`".into()))
            }
            (Some(sd), None) => check_sd(sd),
            (None, _) => limits::check_scale("scale", self.scale(), 0.0),
        }
    }

    fn sd(&self) -> Option<f64> {
        self.standard_sd()
            .map(|standard| self.scale.map_or(self.sd.unwrap_or(1.0), |scale| scale * standard))
    }

    fn kurtosis(&self) -> Option<f64> {
        (self.df > 4.0).then(|| 3.0 + 6.0 / (self.df - 4.0))
    }

    fn is_symmetric(&self) -> bool {
        true
    }

    fn draw(&self, stream: &mut Stream, out: &mut [Lanes], scratch: &mut [Lanes]) {
        draw_t(self.df, self.scale(), stream, out, scratch);
    }
}

/// Draws one coordinate of a bivariate t, whose angle is uniform and whose squared radius is
/// df·(U^(−2/df) − 1).
pub(super) fn draw_t(
    df: f64,
    scale: f64,
    stream: &mut Stream,
    out: &mut [Lanes],
    angles: &mut [Lanes],
) {
    stream.fine_uniform(out);
    stream.uniform(angles, -1.0, 1.0);
    transform!(out, |uniform| ln(uniform) * (-2.0 / df));
    transform!(out, |exponent| (exp_m1(exponent) * (df * scale * scale)).sqrt());
    vectorized!(simd => for (radius, angle) in out.iter_mut().zip(&*angles) {
        *radius = (radius.load(simd) * quarter_sin(angle.load(simd))).into();
    });
}

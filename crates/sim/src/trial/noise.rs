//! Sampling of the noise and of the measurement errors in x.

use fearless_simd::prelude::*;
use intident_engine::{Lanes, vectorized};

use crate::experiment::{Cell, Noise};
use crate::random::Stream;

/// Samples one or more noise series, each with one value per observation.
#[derive(Debug, Clone)]
pub(super) struct NoiseSampler {
    noise: Noise,
    /// The standard deviation of the regressor that the noise's scale depends on.
    regressor_sd: f64,
    /// Each series' last value, which AR(1) noise carries from chunk to chunk.
    last_values: Vec<Lanes>,
}

impl NoiseSampler {
    pub fn new(cell: &Cell, noise: &Noise, series_count: usize) -> Self {
        let regressor_sd =
            noise.spread().map_or(1.0, |spread| cell.regressor_sd(spread.regressor - 1));
        Self { noise: noise.clone(), regressor_sd, last_values: Lanes::zeros(series_count) }
    }

    /// Fills `out` with the next rows of each series. `x` holds the true regressors of those rows,
    /// if the noise is heteroscedastic.
    pub fn draw(
        &mut self,
        stream: &mut Stream,
        is_first_chunk: bool,
        x: &[Lanes],
        out: &mut [Lanes],
        scratch: &mut [Lanes],
    ) {
        let length = out.len();
        self.noise.distribution.draw(stream, out, &mut scratch[..length]);
        if let Some(correlation) = self.noise.autocorrelation() {
            let (row_count, innovation_scale) =
                (length / self.last_values.len(), (1.0 - correlation * correlation).sqrt());
            vectorized!(simd => for (series, last_value) in out.chunks_exact_mut(row_count).zip(&mut self.last_values) {
                // The first value is not scaled, so that it has the stationary variance.
                let mut previous = if is_first_chunk { series[0] } else { *last_value }.load(simd);
                for value in &mut series[usize::from(is_first_chunk)..] {
                    previous = previous.mul_add(correlation, value.load(simd) * innovation_scale);
                    *value = previous.into();
                }
                *last_value = previous.into();
            });
        }
        if let Some(spread) = self.noise.spread() {
            let row_count = length / self.last_values.len();
            let regressor = &x[(spread.regressor - 1) * row_count..][..row_count];
            let intercept = 1.0 / spread.slope.hypot(1.0);
            let slope = intercept * spread.slope / self.regressor_sd;
            vectorized!(simd => for series in out.chunks_exact_mut(row_count) {
                for (value, x) in series.iter_mut().zip(regressor) {
                    *value = (value.load(simd) * x.load(simd).mul_add(slope, intercept).abs()).into();
                }
            });
        }
    }
}

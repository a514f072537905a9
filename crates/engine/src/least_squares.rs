//! Ordinary least squares on the same samples, for comparison.

use fearless_simd::prelude::*;

use crate::chunk::Chunk;
use crate::covariance::write_with_intercept;
use crate::estimator::Estimator;
use crate::group_sums::{GroupSums, sum_across_lanes};
use crate::kernel::{Lu, MatrixView, add_product_transposed};
use crate::lanes::{Lanes, Mask};
use crate::vectorized;

/// A regressor is collinear if its 1 − R² on the other regressors is below this.
const COLLINEARITY_TOLERANCE: f64 = 1e-13;
/// Products are formed for this many columns at a time, up to the diagonal.
const BAND_WIDTH: usize = 12;

/// The normal equations of eight samples, centred and scaled to a correlation matrix.
#[derive(Debug, Clone)]
pub struct LeastSquares {
    regressor_count: usize,
    /// The sums of products of the regressors and the response, on and below the diagonal.
    pub(crate) products: Vec<Lanes>,
    /// The columns' means, measured from their origins.
    offsets: Vec<Lanes>,
    scales: Vec<Lanes>,
    band: Vec<Lanes>,
    lu: Lu,
}

impl LeastSquares {
    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        let column_count = regressor_count + 1;
        Self {
            regressor_count,
            products: Lanes::zeros(column_count * column_count),
            offsets: Lanes::zeros(column_count),
            scales: Lanes::zeros(regressor_count),
            band: Lanes::zeros(BAND_WIDTH * column_count),
            lu: Lu::new(regressor_count),
        }
    }

    /// Resets the sums of products to zero.
    pub fn clear(&mut self) {
        self.products.fill(Lanes::ZERO);
    }

    pub(crate) fn reduce_lanes(&mut self) {
        sum_across_lanes(&mut self.products);
    }

    /// Adds the observations of `chunk`, which must have a response column.
    pub fn add_chunk(&mut self, chunk: Chunk) {
        let (row_count, column_count) = (chunk.row_count(), chunk.column_count());
        for band_start in (0..column_count).step_by(BAND_WIDTH) {
            let band_end = column_count.min(band_start + BAND_WIDTH);
            let band = &mut self.band[..(band_end - band_start) * band_end];
            band.fill(Lanes::ZERO);
            let left = MatrixView::new(
                &chunk.values()[band_start * row_count..],
                band_end - band_start,
                row_count,
            );
            add_product_transposed(
                band,
                left,
                MatrixView::new(chunk.values(), band_end, row_count),
            );
            let sums = self.products[band_start * column_count..].chunks_exact_mut(column_count);
            vectorized!(simd => for (sums, band) in sums.zip(band.chunks_exact(band_end)) {
                for (sum, partial_sum) in sums.iter_mut().zip(band) {
                    *sum = (sum.load(simd) + partial_sum.load(simd)).into();
                }
            });
        }
    }

    /// Factors the normal equations, with the means from `sums`, which must cover the same
    /// observations. Returns the lanes whose regressors are not collinear.
    pub fn update(&mut self, sums: &GroupSums) -> Mask {
        let (n, observation_count) = (self.regressor_count, sums.observation_count as f64);
        for (offset, total) in self.offsets.iter_mut().zip(&sums.totals) {
            *offset = *total / observation_count;
        }
        vectorized!(simd => for k in 0..n {
            self.scales[k] =
                self.centred_product(k, k, observation_count).load(simd).sqrt().recip().into();
            self.lu.pivot_tolerances[k] = Lanes::splat(COLLINEARITY_TOLERANCE);
            for l in 0..=k {
                let correlation =
                    self.centred_product(k, l, observation_count) * self.scales[k] * self.scales[l];
                self.lu.matrix[k * n + l] = correlation;
                self.lu.matrix[l * n + k] = correlation;
            }
        });
        // Centring a constant column leaves rounding error, which the scaling would make 1.
        let is_constant = |k: usize| {
            let centred = self.centred_product(k, k, observation_count);
            let tolerance = self.products[k * (n + 2)] * COLLINEARITY_TOLERANCE;
            Mask::from_fn(|lane| centred[lane] <= tolerance[lane])
        };
        let varying = (0..n).fold(Mask::ALL, |varying, k| varying & !is_constant(k));
        let nonsingular = self.lu.factor();
        if sums.observation_count > n { varying & nonsingular } else { Mask::NONE }
    }

    pub(crate) fn set_response_mean(&mut self, mean: Lanes) {
        self.offsets[self.regressor_count] = mean;
    }

    /// The sum of products about the means, for `row` ≥ `column`.
    #[inline(always)]
    fn centred_product(&self, row: usize, column: usize, observation_count: f64) -> Lanes {
        self.products[row * (self.regressor_count + 1) + column]
            - self.offsets[row] * self.offsets[column] * observation_count
    }

    /// Sets `terms` to the intercept and the slopes.
    pub fn write_estimate(&self, estimator: &Estimator, terms: &mut [Lanes]) {
        let n = self.regressor_count;
        for (k, slope) in terms[1..].iter_mut().enumerate() {
            *slope = self.centred_product(n, k, estimator.observation_count as f64);
        }
        self.solve(&mut terms[1..]);
        estimator.set_intercept(terms, self.offsets[n]);
    }

    /// Solves the centred normal equations in place for the right-hand side `rhs`.
    pub(crate) fn solve(&self, rhs: &mut [Lanes]) {
        let column_count = rhs.len() / self.regressor_count;
        let scale = |rhs: &mut [Lanes]| {
            for (row, &scale) in rhs.chunks_exact_mut(column_count).zip(&self.scales) {
                row.iter_mut().for_each(|entry| *entry = *entry * scale);
            }
        };
        scale(rhs);
        self.lu.solve(rhs);
        scale(rhs);
    }

    /// The residual sum of squares of `slopes`, with the intercept that minimises it.
    pub fn residual_sum_of_squares(&self, estimator: &Estimator, slopes: &[Lanes]) -> Lanes {
        let (n, observation_count) = (self.regressor_count, estimator.observation_count as f64);
        let mut sum_of_squares = self.centred_product(n, n, observation_count);
        for k in 0..n {
            let mut half_term = self.centred_product(k, k, observation_count) * slopes[k] * 0.5
                - self.centred_product(n, k, observation_count);
            for (l, slope) in slopes[..k].iter().enumerate() {
                half_term += self.centred_product(k, l, observation_count) * *slope;
            }
            sum_of_squares += half_term * slopes[k] * 2.0;
        }
        sum_of_squares
    }

    /// Sets `matrix`, (n+1)×(n+1), to the covariance of the estimates divided by σ².
    pub fn write_covariance(&self, estimator: &Estimator, matrix: &mut [Lanes]) {
        let n = self.regressor_count;
        let mut slopes = Lanes::zeros(n * n);
        self.lu.invert(&mut slopes);
        for (index, entry) in slopes.iter_mut().enumerate() {
            *entry = *entry * self.scales[index / n] * self.scales[index % n];
        }
        write_with_intercept(estimator, &slopes, matrix);
    }
}

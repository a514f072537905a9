//! The covariance of the estimates given X: the paper's section 2.

use fearless_simd::prelude::*;

use crate::estimator::Estimator;
use crate::group_sums::GroupSums;
use crate::kernel::{MatrixView, add_product_transposed, set_product};
use crate::lanes::Lanes;
use crate::vectorized;

/// Selects the Gram matrix G that the covariance is computed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gram {
    /// G = W·Wᵀ, which is exact.
    Full,
    /// Only the diagonal of G, (1/N₁ + 1/N₂)/τ², as in the paper.
    Diagonal,
}

/// Cᵐ = Sₘ·G·Sₘᵀ for eight samples, where the gain Sₘ = I + ε + … + εᵐ tends to (I−ε)⁻¹.
#[derive(Debug, Clone)]
pub struct Covariance {
    regressor_count: usize,
    gram: Vec<Lanes>,
    iteration_matrix: Vec<Lanes>,
    gain: Vec<Lanes>,
    scratch: Vec<Lanes>,
    slope_covariance: Vec<Lanes>,
}

impl Covariance {
    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        let matrix = || Lanes::zeros(regressor_count * regressor_count);
        Self {
            regressor_count,
            gram: matrix(),
            iteration_matrix: matrix(),
            gain: matrix(),
            scratch: matrix(),
            slope_covariance: matrix(),
        }
    }

    /// Resets the gain to step 0 and computes G. `sums` must use [`GroupSums::with_overlaps`].
    pub fn reset(&mut self, estimator: &Estimator, sums: &GroupSums) {
        let n = self.regressor_count;
        estimator.write_iteration_matrix(&mut self.iteration_matrix);
        self.gain.fill(Lanes::ZERO);
        self.add_identity();
        // Row k of W holds −1/(τN₁) on the lower group and 1/(τN₂) on the upper.
        let weights = &mut self.scratch;
        vectorized!(simd => for k in 0..n {
            let inverse_tau = estimator.inverse_tau[k].load(simd);
            let lower = -inverse_tau / estimator.group_sizes[k][0].load(simd);
            let upper = inverse_tau / estimator.group_sizes[k][1].load(simd);
            self.gram[k * (n + 1)] = ((upper - lower) * inverse_tau).into();
            for l in 0..k {
                let overlap_counts = &sums.overlap_counts[k * (k - 1) / 2 + l];
                let (lower_weight_l, upper_weight_l) =
                    (weights[2 * l].load(simd), weights[2 * l + 1].load(simd));
                let lower_overlap = overlap_counts[0][0].load(simd) * lower_weight_l
                    + overlap_counts[0][1].load(simd) * upper_weight_l;
                let upper_overlap = overlap_counts[1][0].load(simd) * lower_weight_l
                    + overlap_counts[1][1].load(simd) * upper_weight_l;
                self.gram[k * n + l] = (lower * lower_overlap + upper * upper_overlap).into();
                self.gram[l * n + k] = self.gram[k * n + l];
            }
            if k + 1 < n {
                (weights[2 * k], weights[2 * k + 1]) = (lower.into(), upper.into());
            }
        });
    }

    fn add_identity(&mut self) {
        self.gain
            .iter_mut()
            .step_by(self.regressor_count + 1)
            .for_each(|entry| *entry += Lanes::splat(1.0));
    }

    /// Advances the gain from step m to m + 1.
    pub fn advance(&mut self) {
        let n = self.regressor_count;
        set_product(
            &mut self.scratch,
            MatrixView::new(&self.iteration_matrix, n, n),
            MatrixView::new(&self.gain, n, n),
        );
        std::mem::swap(&mut self.gain, &mut self.scratch);
        self.add_identity();
    }

    /// Sets the gain to its limit (I−ε)⁻¹.
    pub fn advance_to_limit(&mut self, estimator: &Estimator) {
        estimator.lu.invert(&mut self.gain);
        vectorized!(simd => for (l, inverse_tau) in estimator.inverse_tau.iter().enumerate() {
            let tau = inverse_tau.load(simd).recip();
            for entry in self.gain[l..].iter_mut().step_by(self.regressor_count) {
                *entry = (entry.load(simd) * tau).into();
            }
        });
    }

    /// Sets `matrix`, (n+1)×(n+1), to the covariance of b₀, …, bₙ at this step, divided by σ².
    pub fn write_matrix(&mut self, estimator: &Estimator, gram: Gram, matrix: &mut [Lanes]) {
        let n = self.regressor_count;
        let gain = MatrixView::new(&self.gain, n, n);
        match gram {
            Gram::Full => set_product(&mut self.scratch, gain, MatrixView::new(&self.gram, n, n)),
            Gram::Diagonal => {
                for (scaled, row) in self.scratch.chunks_exact_mut(n).zip(self.gain.chunks_exact(n))
                {
                    for l in 0..n {
                        scaled[l] = row[l] * self.gram[l * (n + 1)];
                    }
                }
            }
        }
        self.slope_covariance.fill(Lanes::ZERO);
        add_product_transposed(
            &mut self.slope_covariance,
            MatrixView::new(&self.scratch, n, n),
            gain,
        );
        write_with_intercept(estimator, &self.slope_covariance, matrix);
    }
}

/// Sets `matrix` to C = `slope_covariance`, bordered by the intercept's row and column:
/// Cov(b₀, B) = −C·a and Var b₀ = 1/N + aᵀCa, where a holds the regressors' means.
pub(crate) fn write_with_intercept(
    estimator: &Estimator,
    slope_covariance: &[Lanes],
    matrix: &mut [Lanes],
) {
    let n = estimator.regressor_count;
    vectorized!(simd => {
        let mut variance = Lanes::splat(1.0 / estimator.observation_count as f64).load(simd);
        for (k, row) in slope_covariance.chunks_exact(n).enumerate() {
            let mut covariance_dot_means = Lanes::ZERO.load(simd);
            for (entry, mean) in row.iter().zip(&estimator.means) {
                covariance_dot_means =
                    entry.load(simd).mul_add(mean.load(simd), covariance_dot_means);
            }
            variance = covariance_dot_means.mul_add(estimator.means[k].load(simd), variance);
            matrix[k + 1] = (-covariance_dot_means).into();
            matrix[(k + 1) * (n + 1)] = matrix[k + 1];
            matrix[(k + 1) * (n + 1) + 1..][..n].copy_from_slice(row);
        }
        matrix[0] = variance.into();
    });
}

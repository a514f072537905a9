//! The determinant and the extreme eigenvalue moduli of the iteration matrix.

use fearless_simd::prelude::*;
use nalgebra::Complex;

use crate::eigenvalues::{eigenvalues, radius_by_powers};
use crate::estimator::Estimator;
use crate::kernel::{Lu, sum_of_squares};
use crate::lanes::{Lanes, Mask, extract_lane_matrix};
use crate::vectorized;

/// The quantities of the paper's section 3, for eight matrices ε at once.
#[derive(Debug, Clone)]
pub struct Spectrum {
    regressor_count: usize,
    /// The iteration matrix ε.
    pub matrix: Vec<Lanes>,
    /// S = Σεᵢⱼ².
    pub sum_of_squares: Lanes,
    /// The sign of d = det ε.
    pub determinant_sign: Lanes,
    /// ln|d|.
    pub log_determinant: Lanes,
    /// max|λ| = ρ, to about [`Self::RELATIVE_ERROR`].
    pub max_modulus: Lanes,
    /// min|λ|, to the same relative error.
    pub min_modulus: Lanes,
    lu: Lu,
    powers: [Vec<Lanes>; 2],
}

impl Spectrum {
    /// The relative error of the moduli. They come from norms of powers, which for eight small
    /// matrices are several times cheaper than eigenvalues.
    pub const RELATIVE_ERROR: f64 = 1e-6;
    const SQUARINGS: usize = 24;
    /// From this n on, eigenvalues are cheaper than powers.
    const MIN_SIZE_FOR_EIGENVALUES: usize = 128;

    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        let matrix = Lanes::zeros(regressor_count * regressor_count);
        Self {
            regressor_count,
            sum_of_squares: Lanes::ZERO,
            determinant_sign: Lanes::ZERO,
            log_determinant: Lanes::ZERO,
            max_modulus: Lanes::ZERO,
            min_modulus: Lanes::ZERO,
            lu: Lu::new(regressor_count),
            powers: [matrix.clone(), matrix.clone()],
            matrix,
        }
    }

    /// Recomputes all fields from the current ε of `estimator`, at least in the `active` lanes.
    pub fn update(&mut self, estimator: &Estimator, active: Mask) {
        let n = self.regressor_count;
        estimator.write_iteration_matrix(&mut self.matrix);
        // Use the dimensionless matrix similar to ε, as the convergence check does.
        vectorized!(simd => {
            self.sum_of_squares = sum_of_squares::<_, Lanes>(simd, &self.matrix).into();
            for (k, row) in self.lu.matrix.chunks_exact_mut(n).enumerate() {
                let tau = estimator.inverse_tau[k].load(simd).recip();
                for (l, entry) in row.iter_mut().enumerate() {
                    let scale = tau * estimator.inverse_tau[l].load(simd);
                    *entry = (self.matrix[k * n + l].load(simd) * scale).into();
                }
            }
        });
        self.powers[0].copy_from_slice(&self.lu.matrix);
        self.lu.factor();
        (self.determinant_sign, self.log_determinant) = self.lu.log_determinant();
        if n >= Self::MIN_SIZE_FOR_EIGENVALUES && self.set_moduli_from_eigenvalues(active).is_some()
        {
            return;
        }
        self.max_modulus = radius_by_powers(&mut self.powers, n, Self::SQUARINGS);
        self.lu.invert(&mut self.powers[0]);
        let inverse_radius = radius_by_powers(&mut self.powers, n, Self::SQUARINGS);
        self.min_modulus =
            inverse_radius.map(|radius| if radius > 0.0 { radius.recip() } else { 0.0 });
    }

    /// Returns `None` if the QR algorithm fails in one of the `active` lanes.
    fn set_moduli_from_eigenvalues(&mut self, active: Mask) -> Option<()> {
        for lane in active.lanes() {
            let values = self.eigenvalues(lane)?;
            let moduli = values.iter().map(|value| value.re.hypot(value.im));
            self.max_modulus.0[lane] = moduli.clone().reduce(f64::max)?;
            self.min_modulus.0[lane] = moduli.reduce(f64::min)?;
        }
        Some(())
    }

    /// One lane's eigenvalues.
    pub fn eigenvalues(&self, lane: usize) -> Option<Vec<Complex<f64>>> {
        eigenvalues(&extract_lane_matrix(&self.matrix, self.regressor_count, lane))
    }
}

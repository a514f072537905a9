//! Approximate spectral radii of ε ± I, which measure how near each end of ε's spectrum is to ±1.

use fearless_simd::prelude::*;

use crate::eigenvalues::radius_by_powers;
use crate::estimator::Estimator;
use crate::lanes::Lanes;
use crate::vectorized;

/// The buffers for ‖(ε + shift·I)³²‖^(1/32), a continuous upper bound on ρ(ε + shift·I).
#[derive(Debug, Clone)]
pub struct ShiftedRadius {
    powers: [Vec<Lanes>; 2],
}

impl ShiftedRadius {
    const SQUARINGS: usize = 5;

    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        Self { powers: [regressor_count * regressor_count; 2].map(Lanes::zeros) }
    }

    /// The bound for the current ε of `estimator`, in its dimensionless form.
    pub fn compute(&mut self, estimator: &Estimator, shift: f64) -> Lanes {
        let n = estimator.regressor_count;
        vectorized!(simd => for (k, row) in self.powers[0].chunks_exact_mut(n).enumerate() {
            for (l, entry) in row.iter_mut().enumerate() {
                let diagonal = if k == l { 1.0 + shift } else { 0.0 };
                let scale = -estimator.inverse_tau[l].load(simd);
                *entry = estimator.contrasts[k * n + l].load(simd).mul_add(scale, diagonal).into();
            }
        });
        radius_by_powers(&mut self.powers, n, Self::SQUARINGS)
    }
}

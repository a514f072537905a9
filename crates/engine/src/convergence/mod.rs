//! Whether the iteration (5) converges, decided from powers of ε.
//!
//! Let M = ε / [`CONVERGENCE_LIMIT`], so that convergence means ρ(M) < 1, and square M repeatedly.
//! Either of two bounds decides a lane:
//!
//! - ρ(M)ᵏ ≤ ‖Mᵏ‖, so a Frobenius norm below 1 proves convergence.
//! - If ρ(M) < 1, then |trace Mᵐ| ≤ Σ|λ|²ᵏ ≤ ‖Mᵏ‖² for m ≥ 2k, and |trace Mᵐ| ≤ n. So a trace above
//!   n, or above any earlier squared norm, proves divergence.
//!
//! Up to n = 4, the characteristic polynomial decides nearly every lane before any squaring.
//! In the rare case that the powers grow too large to be accurate, the eigenvalues decide.

mod hurwitz;
mod scaled_matrix;
mod single_matrix;
mod state;
#[cfg(test)]
mod tests;

use fearless_simd::{f64x8, prelude::*};
use nalgebra::DMatrix;

use scaled_matrix::ScaledMatrix;
use single_matrix::SingleMatrixSquaring;
use state::{ConvergenceState, MAX_SQUARINGS};

use crate::eigenvalues::{balance, spectral_radius};
use crate::kernel::{square_matrix, sum_of_squares};
use crate::lanes::{Lanes, Mask, extract_lane_matrix};
use crate::simd::with_constant;
use crate::vectorized;

/// The iteration converges when ρ(ε) is below this. Linearly dependent groupings give an eigenvalue
/// of exactly 1, and the margin prevents rounding error from classifying that as convergent.
pub const CONVERGENCE_LIMIT: f64 = 1.0 - 1e-9;

/// Whether ρ(`matrix`) < [`CONVERGENCE_LIMIT`]. False if it is not square and finite.
pub fn converges(matrix: &DMatrix<f64>) -> bool {
    let n = matrix.nrows();
    if !matrix.is_square() || n == 0 {
        return false;
    }
    let complement = DMatrix::identity(n, n) - balance(matrix.clone());
    let entries: Vec<_> = complement.iter().map(|&entry| Lanes::splat(entry)).collect();
    ConvergenceChecker::new(n)
        .find_convergent_lanes(&entries, &vec![Lanes::splat(1.0); n], Mask::from_lane(0))
        .contains(0)
}

/// From this size, the lanes' matrices are squared one at a time from the start.
const MIN_SIZE_FOR_SINGLE_MATRIX: usize = 14;

/// The buffers of the convergence check.
#[derive(Debug, Clone)]
pub(crate) struct ConvergenceChecker {
    size: usize,
    column_scales: Vec<Lanes>,
    /// A power of each lane's matrix, and a buffer for its square.
    powers: [Vec<Lanes>; 2],
    single_matrix: SingleMatrixSquaring,
}

impl ConvergenceChecker {
    pub fn new(size: usize) -> Self {
        let power_length = if size < MIN_SIZE_FOR_SINGLE_MATRIX { size * size } else { 0 };
        Self {
            size,
            column_scales: Lanes::zeros(size),
            powers: [power_length; 2].map(Lanes::zeros),
            single_matrix: SingleMatrixSquaring::new(size),
        }
    }

    /// The subset of `active_lanes` that converges. Column l of `contrasts` is divided by τₗ, which
    /// gives a dimensionless matrix similar to I − ε, with entries of comparable magnitude.
    pub fn find_convergent_lanes(
        &mut self,
        contrasts: &[Lanes],
        inverse_tau: &[Lanes],
        active_lanes: Mask,
    ) -> Mask {
        let mut state = ConvergenceState::new(self.size, active_lanes);
        if self.size <= hurwitz::MAX_SIZE {
            decide_by_polynomial(contrasts, inverse_tau, &mut state);
        }
        if state.pending != Mask::NONE {
            vectorized!(simd => self.decide_by_squaring(simd, contrasts, inverse_tau, &mut state));
        }
        if state.undecided() == Mask::NONE {
            return state.converged;
        }
        state.converged | self.decide_by_eigenvalues(contrasts, inverse_tau, state.undecided())
    }

    #[inline(always)]
    fn decide_by_squaring<S: Simd>(
        &mut self,
        simd: S,
        contrasts: &[Lanes],
        inverse_tau: &[Lanes],
        state: &mut ConvergenceState,
    ) {
        let mut matrix = scale_contrasts(simd, contrasts, inverse_tau, &mut self.column_scales);
        if self.size < MIN_SIZE_FOR_SINGLE_MATRIX {
            matrix.write(simd, self.size, &mut self.powers[0]);
            square_all_lanes(simd, self.size, &mut self.powers, state);
            if state.pending == Mask::NONE {
                return;
            }
            self.column_scales.fill(Lanes::splat(1.0));
            matrix = ScaledMatrix {
                values: &self.powers[0],
                column_scales: &self.column_scales,
                shift: 0.0,
            };
        }
        self.single_matrix.decide_pending_lanes(simd, matrix, state);
    }

    #[cold]
    fn decide_by_eigenvalues(
        &mut self,
        contrasts: &[Lanes],
        inverse_tau: &[Lanes],
        active_lanes: Mask,
    ) -> Mask {
        let mut entries = Lanes::zeros(contrasts.len());
        vectorized!(simd => {
            let matrix = scale_contrasts(simd, contrasts, inverse_tau, &mut self.column_scales);
            matrix.write(simd, self.size, &mut entries);
        });
        let radius = |lane| spectral_radius(&extract_lane_matrix(&entries, self.size, lane));
        Mask::from_fn(|lane| {
            active_lanes.contains(lane) && radius(lane).is_some_and(|radius| radius < 1.0)
        })
    }
}

#[inline]
fn decide_by_polynomial(contrasts: &[Lanes], inverse_tau: &[Lanes], state: &mut ConvergenceState) {
    vectorized!(simd => with_constant!(SIZE = inverse_tau.len(), [1 2 3 4] => {
        let (mut scales, mut matrix) = ([Lanes::ZERO; SIZE], [Lanes::ZERO; SIZE * SIZE]);
        scale_contrasts(simd, contrasts, inverse_tau, &mut scales).write(simd, SIZE, &mut matrix);
        hurwitz::apply_criterion(simd, SIZE, &matrix, state);
    }));
}

/// Squares all lanes of `powers[0]` at once, until so few are pending that squaring them singly is
/// cheaper. The pending lanes' powers are then in `powers[0]`.
#[inline(always)]
fn square_all_lanes<S: Simd>(
    simd: S,
    n: usize,
    powers: &mut [Vec<Lanes>; 2],
    state: &mut ConvergenceState,
) {
    let max_pending_lanes = if n < 7 { 0 } else { n as u64 / 5 };
    let [power, square] = powers;
    for _ in 0..MAX_SQUARINGS {
        let mut trace = f64x8::splat(simd, 0.0);
        for k in 0..n {
            trace += power[k * (n + 1)].load(simd);
        }
        let squared_norm = sum_of_squares::<S, Lanes>(simd, power);
        state.apply_bounds(squared_norm, trace);
        if state.pending.count() <= max_pending_lanes {
            return;
        }
        state.tighten_trace_bound(squared_norm);
        square_matrix(simd, n, square, power);
        std::mem::swap(power, square);
    }
}

/// M, the dimensionless form of ε divided by [`CONVERGENCE_LIMIT`]. `column_scales` is its buffer.
#[inline(always)]
fn scale_contrasts<'a, S: Simd>(
    simd: S,
    contrasts: &'a [Lanes],
    inverse_tau: &[Lanes],
    column_scales: &'a mut [Lanes],
) -> ScaledMatrix<'a> {
    let (inverse_limit, n) = (1.0 / CONVERGENCE_LIMIT, column_scales.len());
    for (scale, inverse_tau) in column_scales.iter_mut().zip(&inverse_tau[..n]) {
        *scale = (inverse_tau.load(simd) * -inverse_limit).into();
    }
    ScaledMatrix { values: contrasts, column_scales, shift: inverse_limit }
}

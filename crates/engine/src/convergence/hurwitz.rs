//! Convergence of matrices of up to four rows, from the characteristic polynomial.
//!
//! Zero eigenvalues pad the polynomial to degree four. The map z = (1+s)/(1−s) takes the unit disc to
//! the left half-plane, and the polynomial to q₀ + q₁s + … + q₄s⁴. By the Routh–Hurwitz criterion, its
//! roots are all in that half-plane exactly if every qᵢ and q₁q₂q₃ − q₀q₃² − q₄q₁² are positive.

use fearless_simd::{f64x8, prelude::*};

use super::state::ConvergenceState;
use crate::kernel::{square_matrix, sum_of_squares};
use crate::lanes::{Lanes, Mask};

pub(super) const MAX_SIZE: usize = 4;
/// Times (1 + ‖M‖²)², over four times the first-order bound on the rounding error of each qᵢ.
const ROUNDING_MARGIN: f64 = 2e-13;
/// Above this margin, the errors of higher order are not negligible.
const MAX_MARGIN: f64 = 1e-3;

/// Decides the pending lanes of the `n`×`n` `matrix`, except where rounding could change the answer.
#[inline(always)]
pub(super) fn apply_criterion<S: Simd>(
    simd: S,
    n: usize,
    matrix: &[Lanes],
    state: &mut ConvergenceState,
) {
    // Newton's identities give z⁴ + az³ + bz² + cz + d.
    let [p1, p2, p3, p4] = compute_power_sums(simd, n, matrix);
    let (a, zero) = (-p1, f64x8::splat(simd, 0.0));
    let b = if n < 2 { zero } else { a.mul_add(p1, p2) * -0.5 };
    let c = if n < 3 { zero } else { b.mul_add(p1, a.mul_add(p2, p3)) * (-1.0 / 3.0) };
    let d = if n < 4 { zero } else { c.mul_add(p1, b.mul_add(p2, a.mul_add(p3, p4))) * -0.25 };

    let (even, odd) = (b + d + 1.0, a + c);
    let (q0, q4) = (even + odd, even - odd);
    let (even, odd) = (d.mul_add(-4.0, 4.0), (a - c) * 2.0);
    let (q1, q3) = (even + odd, even - odd);
    let q2 = b.mul_add(-2.0, d.mul_add(6.0, 6.0));
    // The qᵢ sum to 16. So if none is negative, this has no larger error than they have.
    let determinant = (q1 * q3.mul_sub(q2, q4 * q1) - q0 * q3 * q3) * (1.0 / 256.0);
    let minimum = q0.min(q4).min(q1.min(q3)).min(q2).min(determinant);

    let scale = sum_of_squares::<S, Lanes>(simd, matrix) + 1.0;
    let margin = scale * scale * ROUNDING_MARGIN;
    let decided = Mask::from(minimum.abs().simd_gt(margin) & margin.simd_lt(MAX_MARGIN));
    state.converged = state.pending & decided & minimum.simd_gt(0.0).into();
    state.pending = state.pending & !decided;
}

/// The traces of M, M², M³ and M⁴.
#[inline(always)]
fn compute_power_sums<S: Simd>(simd: S, n: usize, matrix: &[Lanes]) -> [f64x8<S>; 4] {
    let mut square = [Lanes::ZERO; MAX_SIZE * MAX_SIZE];
    square_matrix(simd, n, &mut square, matrix);
    let mut sums = [f64x8::splat(simd, -0.0); 4];
    for i in 0..n {
        sums[0] += matrix[i * (n + 1)].load(simd);
        sums[1] += square[i * (n + 1)].load(simd);
        for j in 0..n {
            let entry = square[i * n + j].load(simd);
            sums[2] = entry.mul_add(matrix[j * n + i].load(simd), sums[2]);
            sums[3] = entry.mul_add(square[j * n + i].load(simd), sums[3]);
        }
    }
    sums
}

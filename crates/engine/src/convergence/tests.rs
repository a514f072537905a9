//! Checks which stage (the polynomial, `f32` squaring, `f64` squaring or eigenvalues) decides each
//! matrix. The slower stages must be needed only rarely.

use super::*;
use crate::lanes::LANES;

const RADII: [f64; LANES] = [0.9, 1.1, 0.5, 1.0 - 1e-7, 1.0 + 1e-7, 3.0, 0.97, 1.03];
const CONVERGENT_LANES: [usize; 4] = [0, 2, 3, 6];

/// I − M for one unstructured `n`×`n` matrix M, scaled in each lane to the radius in `RADII`.
fn build_complements(n: usize) -> Vec<Lanes> {
    let matrix = DMatrix::from_fn(n, n, |i, j| ((i * i + 3 * j * j * j + i * j) as f64).sin());
    let matrix = 0.7 * &matrix + matrix.transpose();
    let matrix = &matrix / spectral_radius(&matrix).unwrap();
    let entry =
        |index: usize| Lanes(RADII) * -matrix[index] + f64::from(index.is_multiple_of(n + 1));
    (0..n * n).map(entry).collect()
}

fn lane_indexes(mask: Mask) -> Vec<usize> {
    mask.lanes().collect()
}

#[test]
fn the_polynomial_decides_small_matrices_without_squaring() {
    for n in 2..=hurwitz::MAX_SIZE {
        let mut state = ConvergenceState::new(n, Mask::ALL);
        decide_by_polynomial(&build_complements(n), &vec![Lanes::splat(1.0); n], &mut state);
        assert_eq!(lane_indexes(state.undecided()), [], "n={n}");
        assert_eq!(lane_indexes(state.converged), CONVERGENT_LANES, "n={n}");
    }
}

#[test]
fn squaring_decides_well_scaled_matrices_without_eigenvalues() {
    for n in [3, 10, 30] {
        let mut convergence = ConvergenceChecker::new(n);
        let ones = vec![Lanes::splat(1.0); n];
        let mut state = ConvergenceState::new(n, Mask::ALL);
        vectorized!(simd => convergence.decide_by_squaring(simd, &build_complements(n), &ones, &mut state));
        assert_eq!(lane_indexes(state.undecided()), [], "n={n}");
        assert_eq!(lane_indexes(state.converged), CONVERGENT_LANES, "n={n}");
    }
}

#[test]
fn f32_squaring_decides_convergence_outside_its_error_bound() {
    let n = 30;
    let (mut single_matrix, mut scales) = (SingleMatrixSquaring::new(n), Lanes::zeros(n));
    let undecided = vectorized!(simd => {
        let (complements, ones) = (build_complements(n), vec![Lanes::splat(1.0); n]);
        single_matrix.load_matrices(simd, scale_contrasts(simd, &complements, &ones, &mut scales));
        Mask::from_fn(|lane| {
            let state = ConvergenceState::new(n, Mask::from_lane(lane));
            single_matrix.square_in_f32(simd, lane, state).undecided().contains(lane)
        })
    });
    assert_eq!(lane_indexes(undecided), [3, 4]);
}

#[test]
fn eigenvalues_decide_lanes_above_the_norm_limit() {
    // A triangular matrix, with the radius on its diagonal and an off-diagonal entry of 1e5.
    let complements = [-Lanes(RADII) + 1.0, Lanes::splat(1e5), Lanes::ZERO, Lanes::splat(0.9)];
    let converged = ConvergenceChecker::new(2).find_convergent_lanes(
        &complements,
        &[Lanes::splat(1.0); 2],
        Mask::ALL,
    );
    assert_eq!(lane_indexes(converged), CONVERGENT_LANES);
}

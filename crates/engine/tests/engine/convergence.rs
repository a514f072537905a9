//! Compares the convergence check with eigenvalues.

use std::f64::consts::PI;

use intident_engine::{converges, eigenvalues, spectral_radius};
use nalgebra::{DMatrix, dmatrix};
use rand::RngExt;

use crate::reference::reference_radius;
use crate::{assert_near, create_rng, for_each_instruction_set};

const CONVERGENT_RADII: [f64; 6] = [0.0, 0.5, 1.0 - 1e-3, 1.0 - 1e-5, 1.0 - 1e-7, 1.0 - 1e-8];
const DIVERGENT_RADII: [f64; 6] = [1.0, 1.0 + 1e-8, 1.0 + 1e-5, 1.0 + 1e-3, 2.0, 1e200];

#[track_caller]
fn check_radii_around_the_limit(unit_radius_matrix: &DMatrix<f64>, case: &str) {
    for (radii, expected) in [(CONVERGENT_RADII, true), (DIVERGENT_RADII, false)] {
        for radius in radii {
            assert_eq!(converges(&(unit_radius_matrix * radius)), expected, "ρ = {radius}, {case}");
        }
    }
}

/// The `n`×`n` cyclic permutation matrix. All its eigenvalues have modulus 1.
fn cyclic_permutation(n: usize) -> DMatrix<f64> {
    DMatrix::from_fn(n, n, |i, j| f64::from(j == (i + 1) % n))
}

#[test]
fn convergence_matches_the_spectral_radius_near_the_limit() {
    for_each_instruction_set(|instruction_set| {
        let mut rng = create_rng();
        for n in 1..=40 {
            let general = DMatrix::from_fn(n, n, |_, _| rng.random_range(-1.0..1.0));
            let scales: Vec<_> = (0..n).map(|_| 10_f64.powf(rng.random_range(-6.0..6.0))).collect();
            let general = &general / reference_radius(&general).unwrap();
            let symmetric = &general + general.transpose();
            let kinds = [
                (
                    "in mixed units",
                    DMatrix::from_fn(n, n, |i, j| general[(i, j)] * scales[i] / scales[j]),
                ),
                ("symmetric", &symmetric / symmetric.symmetric_eigenvalues().amax()),
                ("orthogonal", general.clone().qr().q()),
                ("general", general),
                ("cycle", cyclic_permutation(n)),
                ("−I", -DMatrix::identity(n, n)),
            ];
            for (kind, matrix) in kinds {
                check_radii_around_the_limit(&matrix, &format!("{kind}, n={n}, {instruction_set}"));
            }
        }
    });
}

/// Rotating a block triangular matrix hides its eigenvalues, which are real or in complex pairs.
/// Several are near the unit circle at once, where the characteristic polynomial is least accurate.
#[test]
fn small_matrices_with_known_eigenvalues_are_classified_correctly() {
    for_each_instruction_set(|instruction_set| {
        let mut rng = create_rng();
        let radii = [0.0, 0.3, 0.9, 1.0 - 1e-3, 1.0 - 1e-6, 1.0 + 1e-6, 1.0 + 1e-3, 1.5];
        for n in (1..=4).cycle().take(4000) {
            let random_matrix = DMatrix::from_fn(n, n, |_, _| rng.random_range(-1.0..1.0));
            let (mut matrix, mut max_radius, mut index) = (DMatrix::zeros(n, n), 0.0, 0);
            while index < n {
                let radius = radii[rng.random_range(0..radii.len())];
                if index + 1 < n && rng.random() {
                    let (sin, cos) = rng.random_range(0.0..PI).sin_cos();
                    let rotation = dmatrix![cos, -sin; sin, cos] * radius;
                    matrix.view_mut((index, index), (2, 2)).copy_from(&rotation);
                    index += 2;
                } else {
                    matrix[(index, index)] = if rng.random() { radius } else { -radius };
                    index += 1;
                }
                max_radius = radius.max(max_radius);
            }
            if n > 2 {
                matrix[(0, n - 1)] = rng.random_range(-3.0..3.0);
            }
            let basis = random_matrix.qr().q();
            let matrix = &basis * matrix * basis.transpose();
            assert_eq!(converges(&matrix), max_radius < 1.0, "{matrix} {instruction_set}");
        }
    });
}

/// A symmetric matrix meets the bound on the trace of its square exactly.
#[test]
fn rounding_does_not_make_a_symmetric_matrix_diverge() {
    for_each_instruction_set(|instruction_set| {
        for percent in 51..100 {
            let radius = f64::from(percent) / 100.0;
            let matrix = dmatrix![0.9, 0.1, 0.0; 0.1, 0.8, 0.1; 0.0, 0.1, 0.9] * radius;
            assert!(converges(&matrix), "ρ = {radius}, {instruction_set}");
        }
    });
}

#[test]
fn transient_growth_is_not_classified_as_divergence() {
    for_each_instruction_set(|instruction_set| {
        let jordan =
            DMatrix::from_fn(6, 6, |i, j| if i == j { 1.0 } else { 50.0 * f64::from(j == i + 1) });
        // A perturbation δ moves an eigenvalue of multiplicity 6 by about δ^(1/6), hence the 2%.
        assert!(converges(&(&jordan * 0.98)), "{instruction_set}");
        assert!(!converges(&(&jordan * 1.02)), "{instruction_set}");
    });
}

#[test]
fn eigenvalues_are_found_for_matrices_that_stall_qr() {
    let path = dmatrix![0.0, 0.3, 0.0; 0.3, 0.0, 0.3; 0.0, 0.3, 0.0];
    let shift = dmatrix![0.0, 1.0, 0.0; 0.0, 0.0, 1.0; 0.0, 0.0, 0.0];
    let cases = [
        (path, 0.18_f64.sqrt(), 1e-12),
        (cyclic_permutation(3), 1.0, 1e-12),
        (shift.transpose(), 0.0, 1e-4),
        (shift, 0.0, 1e-4),
        (DMatrix::zeros(3, 3), 0.0, 0.0),
    ];
    for (matrix, radius, tolerance) in cases {
        assert_near(spectral_radius(&matrix).unwrap(), radius, tolerance);
        // The power sums Σλᵏ = trace Mᵏ for k = 1, 2, 3 determine all three eigenvalues.
        let values = eigenvalues(&matrix).unwrap();
        for exponent in 1..=3 {
            let power_sum: f64 = values.iter().map(|value| value.powu(exponent).re).sum();
            assert_near(power_sum, matrix.pow(exponent).trace(), 1e-12);
        }
        assert_eq!(converges(&matrix), radius < 1.0);
    }
}

#[test]
fn non_square_or_non_finite_matrices_have_no_eigenvalues() {
    let non_finite = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().flat_map(|value| {
        [1, 3, 9, 30]
            .map(|n| DMatrix::from_fn(n, n, |i, j| if (i, j) == (0, n - 1) { value } else { 0.01 }))
    });
    for matrix in non_finite.chain([DMatrix::zeros(2, 3)]) {
        assert!(!converges(&matrix));
        assert_eq!((spectral_radius(&matrix), eigenvalues(&matrix)), (None, None));
    }
}

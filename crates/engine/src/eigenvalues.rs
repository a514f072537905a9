//! Eigenvalues and spectral radius of a square matrix.

mod francis;

use fearless_simd::{f64x8, prelude::*};
use nalgebra::{Complex, DMatrix, DVector};

use crate::kernel::{square_matrix, sum_of_squares};
use crate::lanes::Lanes;
use crate::simd::unrolled;
use crate::vectorized;

/// From this size on, omitting the Schur vectors, which nalgebra's bounded QR algorithm always
/// computes, saves noticeable time.
const MIN_SIZE_WITHOUT_VECTORS: usize = 128;

/// Applies a diagonal similarity transform that equalises the row and column norms of `matrix`.
/// The scale factors are powers of two, so the transform is exact.
pub(crate) fn balance(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    for _ in 0..20 {
        let mut is_balanced = true;
        for k in 0..matrix.nrows() {
            let diagonal = std::mem::take(&mut matrix[(k, k)]);
            let exponent =
                ((matrix.row(k).amax().log2() - matrix.column(k).amax().log2()) / 2.0).trunc();
            if exponent.is_finite() && exponent != 0.0 {
                matrix.column_mut(k).scale_mut(exponent.exp2());
                matrix.row_mut(k).unscale_mut(exponent.exp2());
                is_balanced = false;
            }
            matrix[(k, k)] = diagonal;
        }
        if is_balanced {
            break;
        }
    }
    matrix
}

/// Balances `matrix` and divides it by its largest absolute entry. Returns the result and the
/// divisor, or `None` if `matrix` is empty, not square or not finite.
fn normalise(matrix: &DMatrix<f64>) -> Option<(DMatrix<f64>, f64)> {
    let is_valid =
        matrix.is_square() && !matrix.is_empty() && matrix.iter().all(|entry| entry.is_finite());
    is_valid.then(|| {
        let balanced = balance(matrix.clone());
        let scale = balanced.amax().max(f64::MIN_POSITIVE);
        (balanced / scale, scale)
    })
}

/// The eigenvalues of `matrix`. `None` if it is not square and finite, or the QR algorithm fails.
///
/// The QR algorithm stalls on some structured matrices that discrete designs produce. So its
/// iterations are capped, and a Householder similarity transform precedes each retry.
pub fn eigenvalues(matrix: &DMatrix<f64>) -> Option<Vec<Complex<f64>>> {
    let (mut matrix, scale) = normalise(matrix)?;
    let n = matrix.nrows();
    if n >= MIN_SIZE_WITHOUT_VECTORS
        && let Some(values) = francis::compute_eigenvalues(matrix.clone())
    {
        return Some(values.iter().map(|value| value * scale).collect());
    }
    for attempt in 1..=3 {
        if let Some(schur) = matrix.clone().try_schur(f64::EPSILON, 100 + 30 * n) {
            let values: Vec<_> =
                schur.complex_eigenvalues().iter().map(|value| value * scale).collect();
            if values.iter().all(|value| value.is_finite()) {
                return Some(values);
            }
        }
        let normal = DVector::from_fn(n, |k, _| ((attempt * (k + 1)) as f64).sin()).normalize();
        let reflection = DMatrix::identity(n, n) - 2.0 * &normal * normal.transpose();
        matrix = &reflection * matrix * &reflection;
    }
    None
}

/// ρ, the largest modulus of an eigenvalue. `None` only if the matrix is not square and finite.
pub fn spectral_radius(matrix: &DMatrix<f64>) -> Option<f64> {
    if let Some(values) = eigenvalues(matrix) {
        return values.iter().map(|value| value.re.hypot(value.im)).reduce(f64::max);
    }
    radius_without_eigenvalues(matrix)
}

fn radius_without_eigenvalues(matrix: &DMatrix<f64>) -> Option<f64> {
    let (matrix, scale) = normalise(matrix)?;
    let entries: Vec<_> = matrix.iter().map(|&entry| Lanes::splat(entry)).collect();
    let mut powers = [entries.clone(), entries];
    Some(radius_by_powers(&mut powers, matrix.nrows(), 60)[0] * scale)
}

/// ρ = lim ‖Mᵏ‖^(1/k), Gelfand's formula, at k = 2^`squarings` for the matrix in `powers[0]`.
pub(crate) fn radius_by_powers(
    powers: &mut [Vec<Lanes>; 2],
    size: usize,
    squarings: usize,
) -> Lanes {
    // Each power is scaled to norm 1, and ρ² is the product of the squared norms' 2ʲ-th roots.
    let mut squared_norms = [Lanes::ZERO; 61];
    vectorized!(simd => {
        unrolled!(n = size => for stored in &mut squared_norms[..=squarings] {
            let [power, square] = &mut *powers;
            let squared_norm = sum_of_squares::<_, Lanes>(simd, &power[..n * n]);
            *stored = squared_norm.into();
            square_matrix(simd, n, &mut square[..n * n], &power[..n * n]);
            let scale = squared_norm.max(f64::MIN_POSITIVE).recip();
            for (entry, square) in power[..n * n].iter_mut().zip(&square[..n * n]) {
                *entry = (square.load(simd) * scale).into();
            }
        });
        let mut radius = f64x8::splat(simd, 1.0);
        for squared_norm in squared_norms[..=squarings].iter().rev() {
            radius = (radius * squared_norm.load(simd)).sqrt();
        }
        radius.into()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn gelfand_fallback_computes_the_spectral_radius() {
        let scaled_rotation = nalgebra::dmatrix![3.0, -400.0; 0.04, 3.0];
        assert!((super::radius_without_eigenvalues(&scaled_rotation).unwrap() - 5.0).abs() < 1e-12);
    }
}

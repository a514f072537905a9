//! Francis's double-shift QR algorithm, for eigenvalues only.

use nalgebra::{Complex, DMatrix};

/// The algorithm is treated as stalled after this many sweeps without a deflation.
const MAX_SWEEPS: usize = 50;

/// The eigenvalues of the square `matrix`, whose entries are at most 1. `None` if QR stalls.
pub(super) fn compute_eigenvalues(matrix: DMatrix<f64>) -> Option<Vec<Complex<f64>>> {
    let n = matrix.nrows();
    // A border of zeros lets the last reflection of a sweep span three rows, like the others.
    let mut h = matrix.hessenberg().unpack_h().resize(n + 1, n + 1, 0.0);
    let (mut values, mut sweep_count) = (Vec::with_capacity(n), 0);
    while values.len() < n {
        let last = n - 1 - values.len();
        let is_negligible = |&k: &usize| {
            h[(k, k - 1)].abs() <= f64::EPSILON * (h[(k - 1, k - 1)].abs() + h[(k, k)].abs())
        };
        let first = (1..=last).rfind(is_negligible).unwrap_or(0);
        if first > 0 {
            h[(first, first - 1)] = 0.0;
        }
        if first == last {
            values.push(h[(last, last)].into());
            sweep_count = 0;
            continue;
        }
        // The trailing 2×2 block has the eigenvalues mean ± √discriminant.
        let mean = (h[(last - 1, last - 1)] + h[(last, last)]) / 2.0;
        let discriminant =
            (h[(last, last)] - mean).powi(2) + h[(last - 1, last)] * h[(last, last - 1)];
        if first + 1 == last {
            let root = Complex::new(discriminant.max(0.0).sqrt(), (-discriminant).max(0.0).sqrt());
            values.extend([mean + root, mean - root]);
            sweep_count = 0;
        } else if sweep_count < MAX_SWEEPS {
            run_sweep(&mut h, (first, last), mean, discriminant);
            sweep_count += 1;
        } else {
            return None;
        }
    }
    values.iter().all(|value| value.is_finite()).then_some(values)
}

/// One implicit QR step on rows and columns `first..=last`, with the shifts mean ± √discriminant.
fn run_sweep(h: &mut DMatrix<f64>, (first, last): (usize, usize), mean: f64, discriminant: f64) {
    let stride = h.nrows();
    let (diagonal, subdiagonal) = (h[(first, first)] - mean, h[(first + 1, first)]);
    // The first column of (H − mean·I)² − discriminant·I.
    let mut vector = [
        diagonal * diagonal + h[(first, first + 1)] * subdiagonal - discriminant,
        subdiagonal * (diagonal + h[(first + 1, first + 1)] - mean),
        subdiagonal * h[(first + 2, first + 1)],
    ];
    for k in first..last {
        if k > first {
            vector = [0, 1, 2].map(|offset| std::mem::take(&mut h[(k + offset, k - 1)]));
        }
        let norm = vector[0].hypot(vector[1]).hypot(vector[2]).copysign(vector[0]);
        if norm == 0.0 {
            continue;
        }
        if k > first {
            h[(k, k - 1)] = -norm;
        }
        // The Householder reflection I − factor·u·uᵀ, where u = (1, u1, u2).
        let pivot = vector[0] + norm;
        let (u1, u2, factor) = (vector[1] / pivot, vector[2] / pivot, pivot / norm);
        let reflect = |a: &mut f64, b: &mut f64, c: &mut f64| {
            let projection = factor * (*a + u1 * *b + u2 * *c);
            (*a, *b, *c) = (*a - projection, *b - projection * u1, *c - projection * u2);
        };
        let columns = &mut h.as_mut_slice()[k * stride..];
        for column in columns.chunks_exact_mut(stride).take(last + 1 - k) {
            if let [a, b, c, ..] = &mut column[k..] {
                reflect(a, b, c);
            }
        }
        let (left, remaining) = columns.split_at_mut(stride);
        let (middle, right) = remaining.split_at_mut(stride);
        let rows = left[first..(k + 3).min(last) + 1].iter_mut().zip(&mut middle[first..]);
        rows.zip(&mut right[first..]).for_each(|((a, b), c)| reflect(a, b, c));
    }
}

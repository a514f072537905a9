//! The square of a matrix, and the sum of its entries' squares.

use fearless_simd::prelude::*;

use super::{MatrixView, ProductOperand, set_product};
use crate::lanes::Lanes;

/// Sets `square` to the square of `matrix`.
#[inline(always)]
pub(crate) fn square_matrix<S: Simd>(simd: S, n: usize, square: &mut [Lanes], matrix: &[Lanes]) {
    if n > 4 {
        return set_product(square, MatrixView::new(matrix, n, n), MatrixView::new(matrix, n, n));
    }
    for i in 0..n {
        for j in 0..n {
            let mut sum = matrix[i * n].load(simd) * matrix[j].load(simd);
            for k in 1..n {
                sum = matrix[i * n + k].load(simd).mul_add(matrix[k * n + j].load(simd), sum);
            }
            square[i * n + j] = sum.into();
        }
    }
}

/// The sum of the squares of `values`, in four independent accumulators to hide latency.
#[inline(always)]
pub(crate) fn sum_of_squares<S: Simd, T: ProductOperand>(
    simd: S,
    values: &[Lanes],
) -> T::Vector<S> {
    let mut sums = [T::load_lanes(simd, &Lanes::ZERO); 4];
    let (blocks, remainder) = values.as_chunks::<4>();
    for block in blocks {
        for (sum, value) in sums.iter_mut().zip(block) {
            *sum = T::load_lanes(simd, value).mul_add(T::load_lanes(simd, value), *sum);
        }
    }
    for value in remainder {
        sums[0] = T::load_lanes(simd, value).mul_add(T::load_lanes(simd, value), sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

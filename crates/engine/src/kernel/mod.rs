//! The SIMD kernels. Each has one implementation for all instruction sets.

mod lu;
mod masked_column_sums;
mod product;
mod squares;
mod subset_tables;
#[cfg(test)]
mod tests;
mod transpose;

pub(crate) use lu::Lu;
pub(crate) use masked_column_sums::MaskedColumnSums;
pub(crate) use product::set_product;
pub use product::{MatrixView, ProductOperand, add_product, add_product_transposed};
pub(crate) use squares::{square_matrix, sum_of_squares};
pub(crate) use transpose::transpose;

use fearless_simd::prelude::*;

/// Whether one register holds eight `f64` lanes, in which case there are 32 registers.
#[inline(always)]
fn has_wide_registers<S: Simd>() -> bool {
    S::f64s::LEN == crate::lanes::LANES
}

/// The size of the next tile for `remaining` items. The last two tiles are of nearly equal size,
/// since a narrow tile has too few independent accumulators to hide instruction latency.
#[inline(always)]
fn tile_size(remaining: usize, max_size: usize) -> usize {
    if remaining <= max_size { remaining } else { max_size.min(remaining.div_ceil(2)) }
}

//! Matrix products, summed in tiles that fit the registers.

use std::ops::Range;

use fearless_simd::{SimdFloatElement, f32x16, f64x8, prelude::*, u8x64};

use super::{has_wide_registers, tile_size};
use crate::lanes::Lanes;
use crate::simd::with_constant;
use crate::vectorized;

/// The entries of a right operand that fit the L2 cache. A larger one is multiplied in blocks.
const MAX_CACHED_ENTRIES: usize = 4096;
/// The length of such a block along the inner dimension, and its number of columns.
const BLOCK_SHAPE: (usize, usize) = (48, 48);

/// An entry of a product's left operand: [`Lanes`], or one scalar shared by all lanes. With `f32`,
/// each `Lanes` of the right operand and of the result holds sixteen `f32` values.
pub trait ProductOperand: Copy {
    /// The scalar type that the product is accumulated in.
    type Scalar: SimdFloatElement;
    /// A vector of `Scalar` with the size of one [`Lanes`].
    type Vector<S: Simd>: SimdFloat<S, Element = Self::Scalar, ByteVector = u8x64<S>>;

    /// The largest tile that fits sixteen half-width registers, as (height, width).
    const NARROW_TILE: (usize, usize) = (6, 1);

    /// Loads the entry into vector registers, repeating a scalar in every lane.
    fn broadcast<S: Simd>(&self, simd: S) -> Self::Vector<S>;

    /// Loads an `entry` of the right operand.
    #[inline(always)]
    fn load_lanes<S: Simd>(simd: S, entry: &Lanes) -> Self::Vector<S> {
        entry.load(simd).bitcast()
    }
}

impl ProductOperand for Lanes {
    type Scalar = f64;
    type Vector<S: Simd> = f64x8<S>;
    const NARROW_TILE: (usize, usize) = (3, 2);

    #[inline(always)]
    fn broadcast<S: Simd>(&self, simd: S) -> f64x8<S> {
        self.load(simd)
    }
}

impl ProductOperand for f64 {
    type Scalar = f64;
    type Vector<S: Simd> = f64x8<S>;

    #[inline(always)]
    fn broadcast<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::splat(simd, *self)
    }
}

impl ProductOperand for f32 {
    type Scalar = f32;
    type Vector<S: Simd> = f32x16<S>;

    #[inline(always)]
    fn broadcast<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::splat(simd, *self)
    }
}

/// A borrowed row-major matrix.
#[derive(Debug, Clone, Copy)]
pub struct MatrixView<'a, T> {
    values: &'a [T],
    row_count: usize,
    column_count: usize,
    stride: usize,
}

impl<'a, T> MatrixView<'a, T> {
    /// Views the start of `values` as a `row_count`×`column_count` matrix.
    #[inline(always)]
    pub fn new(values: &'a [T], row_count: usize, column_count: usize) -> Self {
        Self { values, row_count, column_count, stride: column_count }
    }

    /// Restricts the view to its first `column_count` columns.
    #[inline(always)]
    pub(crate) fn with_column_count(self, column_count: usize) -> Self {
        Self { column_count, ..self }
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.stride..][..self.column_count]
    }
}

/// Sets `output` to `left · right`.
pub(crate) fn set_product<T: ProductOperand>(
    output: &mut [Lanes],
    left: MatrixView<T>,
    right: MatrixView<Lanes>,
) {
    vectorized!(simd => multiply_tiled::<_, T, false>(simd, output, left, right, false));
}

/// Adds `left · right` to `output`.
pub fn add_product<T: ProductOperand>(
    output: &mut [Lanes],
    left: MatrixView<T>,
    right: MatrixView<Lanes>,
) {
    vectorized!(simd => multiply_tiled::<_, T, false>(simd, output, left, right, true));
}

/// Adds `left · rightᵀ` to `output`.
pub fn add_product_transposed<T: ProductOperand>(
    output: &mut [Lanes],
    left: MatrixView<T>,
    right: MatrixView<Lanes>,
) {
    vectorized!(simd => multiply_tiled::<_, T, true>(simd, output, left, right, true));
}

#[inline(always)]
fn multiply_tiled<S: Simd, T: ProductOperand, const TRANSPOSED: bool>(
    simd: S,
    output: &mut [Lanes],
    left: MatrixView<T>,
    right: MatrixView<Lanes>,
    accumulate: bool,
) {
    let (max_height, max_width) = if has_wide_registers::<S>() { (6, 4) } else { T::NARROW_TILE };
    let (inner_count, column_count) =
        (left.column_count, if TRANSPOSED { right.row_count } else { right.column_count });
    let is_cached = inner_count * column_count <= MAX_CACHED_ENTRIES;
    let (block_depth, block_width) =
        if is_cached { (inner_count.max(1), column_count.max(1)) } else { BLOCK_SHAPE };
    let mut first_column = 0;
    while first_column < column_count {
        let end_column = column_count.min(first_column + block_width);
        let mut inner = 0..block_depth.min(inner_count);
        loop {
            let accumulate = accumulate || inner.start > 0;
            let mut row = 0;
            while row < left.row_count {
                let height = tile_size(left.row_count - row, max_height);
                let mut column = first_column;
                while column < end_column {
                    let width = tile_size(end_column - column, max_width);
                    let origin = TileOrigin { row, column, column_count, accumulate };
                    with_constant!(HEIGHT = height, [1 2 3 4 5 6] =>
                    with_constant!(WIDTH = width, [1 2 3 4] => if HEIGHT <= max_height && WIDTH <= max_width {
                        multiply_tile::<S, T, TRANSPOSED, HEIGHT, WIDTH>(simd, output, left, right, origin, inner.clone());
                    }));
                    column += width;
                }
                row += height;
            }
            if inner.end == inner_count {
                break;
            }
            inner = inner.end..inner_count.min(inner.end + block_depth);
        }
        first_column = end_column;
    }
}

/// A tile's top-left position in an output with `column_count` columns. With `accumulate`, the
/// tile is added to the output instead of overwriting it.
#[derive(Clone, Copy)]
struct TileOrigin {
    row: usize,
    column: usize,
    column_count: usize,
    accumulate: bool,
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges unroll")]
fn multiply_tile<
    S: Simd,
    T: ProductOperand,
    const TRANSPOSED: bool,
    const HEIGHT: usize,
    const WIDTH: usize,
>(
    simd: S,
    output: &mut [Lanes],
    left: MatrixView<T>,
    right: MatrixView<Lanes>,
    TileOrigin { row, column, column_count, accumulate }: TileOrigin,
    inner_range: Range<usize>,
) {
    let zero = T::load_lanes(simd, &Lanes::ZERO);
    let mut sums = [[zero; WIDTH]; HEIGHT];
    let mut left_rows = [left.row(row); HEIGHT];
    for i in 0..HEIGHT {
        // With opaque rows, the compiler keeps a pointer to each instead of recomputing it per step.
        left_rows[i] = &std::hint::black_box(left.row(row + i))[inner_range.clone()];
    }
    let mut right_rows = [right.values; WIDTH];
    if TRANSPOSED {
        for j in 0..WIDTH {
            right_rows[j] = &right.row(column + j)[inner_range.clone()];
        }
    }
    let right_block = if TRANSPOSED {
        right.values
    } else {
        &right.values[inner_range.start * right.stride + column..]
    };
    for inner in 0..inner_range.len() {
        let mut right_entries = [zero; WIDTH];
        for j in 0..WIDTH {
            let entry = if TRANSPOSED {
                &right_rows[j][inner]
            } else {
                &right_block[inner * right.stride..][..WIDTH][j]
            };
            right_entries[j] = T::load_lanes(simd, entry);
        }
        for i in 0..HEIGHT {
            let factor = left_rows[i][inner].broadcast(simd);
            for j in 0..WIDTH {
                sums[i][j] = factor.mul_add(right_entries[j], sums[i][j]);
            }
        }
    }
    for i in 0..HEIGHT {
        let output = &mut output[(row + i) * column_count + column..][..WIDTH];
        for j in 0..WIDTH {
            let sum =
                if accumulate { T::load_lanes(simd, &output[j]) + sums[i][j] } else { sums[i][j] };
            output[j] = sum.bitcast::<f64x8<S>>().into();
        }
    }
}

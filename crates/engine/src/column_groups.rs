//! Assigns the observations of one regressor in a chunk to its groups.

use fearless_simd::{f64x8, prelude::*, u64x8};

use crate::chunk::Chunk;
use crate::cuts::Cuts;
use crate::lanes::Lanes;

/// Each row's bit in a membership mask. Loading it leaves the vector units free.
const ROW_BITS: [u64; Chunk::MAX_ROWS] = {
    let (mut bits, mut row) = ([0; Chunk::MAX_ROWS], 0);
    while row < Chunk::MAX_ROWS {
        bits[row] = 1 << row;
        row += 1;
    }
    bits
};

/// The groups of one column of a chunk.
pub(crate) struct ColumnGroups<S: Simd> {
    /// The membership masks of the lower and the upper group.
    pub masks: [u64x8<S>; 2],
    pub sizes: [f64x8<S>; 2],
    /// The sum of the whole column.
    pub total: f64x8<S>,
}

impl<S: Simd> ColumnGroups<S> {
    #[inline(always)]
    pub fn new(simd: S, column: &[Lanes], cuts: &Cuts) -> Self {
        let (lower, upper, total) = scan_column::<S, false>(simd, column, cuts);
        Self { masks: [lower, upper], sizes: [count_members(lower), count_members(upper)], total }
    }

    /// Like [`Self::new`] but faster, or `None` unless every value is in exactly one group.
    #[inline(always)]
    pub fn without_middle(simd: S, column: &[Lanes], cuts: &Cuts) -> Option<Self> {
        let (lower_count, upper, total) = scan_column::<S, true>(simd, column, cuts);
        if (lower_count + upper.count_ones()).simd_ne(column.len() as u64).any_true() {
            return None;
        }
        let (lower, upper_size) = (upper ^ ((1 << column.len()) - 1), count_members(upper));
        let lower_size = f64x8::splat(simd, column.len() as f64) - upper_size;
        Some(Self { masks: [lower, upper], sizes: [lower_size, upper_size], total })
    }
}

/// The masks of the lower and the upper group of `column`, and its total. With `COUNTS_LOWER`, the
/// lower group's size replaces its mask, which saves an instruction for each value.
#[inline(always)]
fn scan_column<S: Simd, const COUNTS_LOWER: bool>(
    simd: S,
    column: &[Lanes],
    cuts: &Cuts,
) -> (u64x8<S>, u64x8<S>, f64x8<S>) {
    let (lower_cut, upper_cut) = (cuts.lower.load(simd), cuts.upper.load(simd));
    let [mut lower, mut upper] = [u64x8::splat(simd, 0); 2];
    let mut total = f64x8::splat(simd, 0.0);
    for (value, &bit) in column.iter().zip(&ROW_BITS) {
        let (value, bit) = (value.load(simd), u64x8::splat(simd, bit));
        // A true comparison sets every bit, which is −1.
        let is_lower: u64x8<S> = value.simd_lt(lower_cut).to_vector().bitcast();
        lower = if COUNTS_LOWER { lower - is_lower } else { lower | (bit & is_lower) };
        upper |= bit & value.simd_gt(upper_cut).to_vector().bitcast::<u64x8<S>>();
        total += value;
    }
    (lower, upper, total)
}

/// The number of observations in a membership `mask`.
#[inline(always)]
pub(crate) fn count_members<S: Simd>(mask: u64x8<S>) -> f64x8<S> {
    mask.count_ones().to_float()
}

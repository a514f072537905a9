//! The sum of every column over every group's observations: the method's main cost.

use fearless_simd::{f64x8, prelude::*};

use super::subset_tables::SubsetTables;
use super::{has_wide_registers, tile_size};
use crate::chunk::{Chunk, MIN_GROUPS_FOR_LOOKUP, MembershipMask};
use crate::lanes::Lanes;
use crate::simd::with_constant;
use crate::vectorized;

/// The sum of each column over one group of each regressor.
#[derive(Debug, Clone)]
pub(crate) struct MaskedColumnSums {
    /// One row per group and one column per chunk column. Valid only after [`Self::flush`].
    pub sums: Vec<Lanes>,
    column_count: usize,
    is_empty: bool,
    /// Whether `sums` is from before the last `clear`, so that `flush` must overwrite it.
    is_stale: bool,
    tables: Option<SubsetTables>,
}

impl MaskedColumnSums {
    pub fn new(group_count: usize, column_count: usize) -> Self {
        let tables = (group_count >= MIN_GROUPS_FOR_LOOKUP).then(|| SubsetTables::new(group_count));
        Self {
            sums: Lanes::zeros(group_count * column_count),
            column_count,
            is_empty: true,
            is_stale: false,
            tables,
        }
    }

    pub fn clear(&mut self) {
        if !std::mem::replace(&mut self.is_empty, true) {
            match &mut self.tables {
                Some(tables) => {
                    tables.clear();
                    self.is_stale = true;
                }
                None => self.sums.fill(Lanes::ZERO),
            }
        }
    }

    pub fn add_chunk(&mut self, masks: &[MembershipMask], chunk: Chunk) {
        self.is_empty = false;
        match &mut self.tables {
            Some(tables) => tables.add_chunk(masks, chunk),
            None => vectorized!(simd => add_directly(simd, &mut self.sums, masks, chunk)),
        }
    }

    /// Brings `sums` up to date.
    #[inline]
    pub fn flush(&mut self) {
        if let Some(tables) = &mut self.tables {
            tables.flush(&mut self.sums, self.column_count, !std::mem::take(&mut self.is_stale));
        }
    }

    /// The sums of `group`. While all are zero, every group shares one row, which stays in the cache.
    #[inline(always)]
    pub fn row(&self, group: usize) -> &[Lanes] {
        &self.sums[if self.is_empty { 0 } else { group * self.column_count }..][..self.column_count]
    }
}

/// Adds every observation to every group, with a weight of 0 or 2, and halves the sums.
#[inline(always)]
fn add_directly<S: Simd>(simd: S, sums: &mut [Lanes], masks: &[MembershipMask], chunk: Chunk) {
    let max_width = if has_wide_registers::<S>() { 12 } else { 6 };
    let mut first_column = 0;
    while first_column < chunk.column_count() {
        let width = tile_size(chunk.column_count() - first_column, max_width);
        with_constant!(WIDTH = width, [1 2 3 4 5 6 7 8 9 10 11 12] => if WIDTH <= max_width {
            add_columns::<S, WIDTH>(simd, sums, masks, chunk, first_column);
        });
        first_column += width;
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges unroll")]
fn add_columns<S: Simd, const WIDTH: usize>(
    simd: S,
    sums: &mut [Lanes],
    masks: &[MembershipMask],
    chunk: Chunk,
    first_column: usize,
) {
    // The only bit that is set in 2.0.
    const WEIGHT_BIT: usize = 62;
    let zero = f64x8::splat(simd, 0.0);
    let mut columns = [chunk.column(first_column); WIDTH];
    for j in 0..WIDTH {
        columns[j] = chunk.column(first_column + j);
    }
    for (group, mask) in masks.iter().enumerate() {
        let mut mask = mask.load(simd) << (WEIGHT_BIT + 1 - chunk.row_count()) as u32;
        let mut tile = [zero; WIDTH];
        for row in (0..chunk.row_count()).rev() {
            let weight: f64x8<S> = (mask & (1 << WEIGHT_BIT)).bitcast();
            mask += mask;
            for j in 0..WIDTH {
                tile[j] = weight.mul_add(columns[j][row].load(simd), tile[j]);
            }
        }
        let sums = &mut sums[group * chunk.column_count() + first_column..][..WIDTH];
        for j in 0..WIDTH {
            sums[j] = tile[j].mul_add(0.5, sums[j].load(simd)).into();
        }
    }
}

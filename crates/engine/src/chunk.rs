//! A block of observations, the unit of input of the kernels, and group membership within it.

use fearless_simd::{prelude::*, u64x8};

use crate::lanes::{LANES, Lanes};

/// The number of groups from which subset-table lookup is faster than direct summation.
pub(crate) const MIN_GROUPS_FOR_LOOKUP: usize = 19;

/// Up to [`Self::MAX_ROWS`] observations of eight samples, in column-major order: the regressors,
/// each relative to the origin of its [`Cuts`](crate::Cuts), and then the response, if any.
#[derive(Debug, Clone, Copy)]
pub struct Chunk<'a> {
    values: &'a [Lanes],
    row_count: usize,
    column_count: usize,
}

impl<'a> Chunk<'a> {
    /// The maximum number of observations in a chunk.
    pub const MAX_ROWS: usize = 60;

    /// The fastest row count for `regressor_count` regressors. It is an odd multiple of four, so
    /// that columns map to different cache sets, and the working set fits the L1 cache.
    pub fn optimal_row_count(regressor_count: usize) -> usize {
        if (7..MIN_GROUPS_FOR_LOOKUP).contains(&regressor_count) { 28 } else { Self::MAX_ROWS }
    }

    /// Views the start of `values` as a chunk of `row_count` rows and `column_count` columns.
    ///
    /// # Panics
    /// If `values` is too short, or `row_count` exceeds [`Self::MAX_ROWS`].
    #[inline]
    pub fn new(values: &'a [Lanes], row_count: usize, column_count: usize) -> Self {
        assert!(row_count <= Self::MAX_ROWS, "row_count {row_count} exceeds Chunk::MAX_ROWS");
        Self { values: &values[..row_count * column_count], row_count, column_count }
    }

    /// The values of column `index`.
    #[inline(always)]
    pub fn column(&self, index: usize) -> &'a [Lanes] {
        &self.values[index * self.row_count..][..self.row_count]
    }

    /// The number of observations.
    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline(always)]
    pub(crate) fn column_count(&self) -> usize {
        self.column_count
    }

    pub(crate) fn values(&self) -> &'a [Lanes] {
        self.values
    }
}

/// One group's membership in a chunk: bit j of a lane is set if observation j is in the group.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct MembershipMask(pub [u64; LANES]);

impl MembershipMask {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::load_array_ref(simd, &self.0)
    }
}

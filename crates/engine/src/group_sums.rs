//! Group sizes and sums, accumulated one chunk of observations at a time.

use fearless_simd::{f64x8, prelude::*, u64x8};

use crate::chunk::{Chunk, MembershipMask};
use crate::column_groups::{ColumnGroups, count_members};
use crate::cuts::Cuts;
use crate::kernel::MaskedColumnSums;
use crate::lanes::Lanes;
use crate::vectorized;

/// The sufficient statistics of the method for eight samples. The weights W are never formed.
///
/// The lower group's sum is the total minus the sums of the upper group and of the middle (the
/// observations in neither group). At t = 1 the middle is nearly always empty, which halves
/// the work.
#[derive(Debug, Clone)]
pub struct GroupSums {
    pub(crate) column_count: usize,
    pub(crate) observation_count: usize,
    pub(crate) totals: Vec<Lanes>,
    /// Each regressor's group sizes, lower and upper.
    pub(crate) group_sizes: Vec<[Lanes; 2]>,
    pub(crate) upper: MaskedColumnSums,
    pub(crate) middle: MaskedColumnSums,
    /// For each pair of regressors k > l, the number of observations common to each group of k and
    /// each group of l. Empty unless [`Self::with_overlaps`] was called.
    pub(crate) overlap_counts: Vec<[[Lanes; 2]; 2]>,
    /// Whether [`Self::with_overlaps`] was called. One regressor has no pair to count.
    pub(crate) has_overlaps: bool,
    lower_masks: Vec<MembershipMask>,
    upper_masks: Vec<MembershipMask>,
    middle_masks: Vec<MembershipMask>,
    /// Whether the last chunk had an observation in neither group of some regressor.
    has_middle: bool,
}

impl GroupSums {
    /// Creates zero sums for `regressor_count` regressors, plus a response if `has_response`.
    pub fn new(regressor_count: usize, has_response: bool) -> Self {
        let column_count = regressor_count + usize::from(has_response);
        let masks = vec![MembershipMask::default(); regressor_count];
        Self {
            column_count,
            observation_count: 0,
            totals: Lanes::zeros(column_count),
            group_sizes: vec![[Lanes::ZERO; 2]; regressor_count],
            upper: MaskedColumnSums::new(regressor_count, column_count),
            middle: MaskedColumnSums::new(regressor_count, column_count),
            overlap_counts: Vec::new(),
            has_overlaps: false,
            lower_masks: masks.clone(),
            upper_masks: masks.clone(),
            middle_masks: masks,
            has_middle: false,
        }
    }

    /// Also counts the observations common to each pair of groups, which `Covariance` requires.
    #[doc(hidden)]
    pub fn with_overlaps(mut self) -> Self {
        let regressor_count = self.group_sizes.len();
        self.has_overlaps = true;
        self.overlap_counts =
            vec![[[Lanes::ZERO; 2]; 2]; regressor_count * (regressor_count - 1) / 2];
        self
    }

    fn accumulators_mut(&mut self) -> [&mut [Lanes]; 3] {
        let overlap_counts = self.overlap_counts.as_flattened_mut().as_flattened_mut();
        [&mut self.totals, self.group_sizes.as_flattened_mut(), overlap_counts]
    }

    /// Resets all sums and counts to zero.
    pub fn clear(&mut self) {
        for sums in self.accumulators_mut() {
            if !sums.is_empty() {
                sums.fill(Lanes::ZERO);
            }
        }
        self.upper.clear();
        self.middle.clear();
        self.observation_count = 0;
    }

    /// Brings `upper.sums` and `middle.sums` up to date. Call before reading them.
    pub(crate) fn flush(&mut self) {
        self.upper.flush();
        self.middle.flush();
    }

    /// Sums across the lanes, as partitions of one sample, and broadcasts the result to every lane.
    pub(crate) fn reduce_lanes(&mut self) {
        self.flush();
        self.accumulators_mut().into_iter().for_each(sum_across_lanes);
        sum_across_lanes(&mut self.upper.sums);
        sum_across_lanes(&mut self.middle.sums);
        self.observation_count *= crate::lanes::LANES;
    }

    /// Adds the observations of `chunk`, grouped by `cuts`.
    ///
    /// # Panics
    /// If the chunk's column count or the length of `cuts` does not match [`Self::new`].
    pub fn add_chunk(&mut self, chunk: Chunk, cuts: &[Cuts]) {
        assert_eq!((chunk.column_count(), cuts.len()), (self.column_count, self.group_sizes.len()));
        self.observation_count += chunk.row_count();
        vectorized!(simd => self.classify(simd, chunk, cuts));
        self.upper.add_chunk(&self.upper_masks, chunk);
        if self.has_middle {
            self.middle.add_chunk(&self.middle_masks, chunk);
        }
        if !self.overlap_counts.is_empty() {
            vectorized!(simd => self.count_overlaps(simd));
        }
    }

    /// Computes each group's membership mask, and updates the sizes, the totals and `has_middle`.
    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, chunk: Chunk, cuts: &[Cuts]) {
        let empty_mask = u64x8::splat(simd, 0);
        let mut any_middle = empty_mask;
        for (k, cuts) in cuts.iter().enumerate() {
            let ColumnGroups { masks: [lower, upper], sizes, total } = if !self.has_middle
                && let Some(groups) = ColumnGroups::without_middle(simd, chunk.column(k), cuts)
            {
                groups
            } else {
                self.has_middle = true;
                ColumnGroups::new(simd, chunk.column(k), cuts)
            };
            let middle = (lower | upper) ^ ((1 << chunk.row_count()) - 1);
            any_middle |= middle;
            self.lower_masks[k].0 = lower.to_array();
            self.upper_masks[k].0 = upper.to_array();
            self.middle_masks[k].0 = middle.to_array();
            add_to(&mut self.group_sizes[k][0], sizes[0]);
            add_to(&mut self.group_sizes[k][1], sizes[1]);
            add_to(&mut self.totals[k], total);
        }
        for response in cuts.len()..self.column_count {
            let mut total = f64x8::splat(simd, 0.0);
            for value in chunk.column(response) {
                total += value.load(simd);
            }
            add_to(&mut self.totals[response], total);
        }
        self.has_middle = any_middle.simd_ne(empty_mask).any_true();
    }

    #[inline(always)]
    fn count_overlaps<S: Simd>(&mut self, simd: S) {
        let groups = [&self.lower_masks, &self.upper_masks];
        for k in 1..self.group_sizes.len() {
            for (l, overlap_counts) in
                self.overlap_counts[k * (k - 1) / 2..][..k].iter_mut().enumerate()
            {
                for (counts, masks_k) in overlap_counts.iter_mut().zip(groups) {
                    for (count, masks_l) in counts.iter_mut().zip(groups) {
                        add_to(count, count_members(masks_k[k].load(simd) & masks_l[l].load(simd)));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_to<S: Simd>(sum: &mut Lanes, value: f64x8<S>) {
    *sum = (sum.load(value.simd) + value).into();
}

/// Replaces each lane of every element of `sums` by the sum of that element's lanes.
pub(crate) fn sum_across_lanes(sums: &mut [Lanes]) {
    for sum in sums {
        *sum = Lanes::splat(sum.0.iter().sum());
    }
}

//! A cell's completed blocks, merged in a fixed binary tree over their indexes.
//!
//! Floating-point addition is not associative. So two block ranges merge only when they are the
//! halves of an aligned range, and `total` merges the remaining ranges from left to right. The
//! result is then independent of the assignment of blocks to threads, shards and restarts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Tally;
use crate::limits;

/// The tally of a range of full blocks, whose length is a power of two that divides its start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct MergedBlockRange {
    blocks: Range<u64>,
    tally: Tally,
}

/// The completed blocks of one cell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlockMergeTree {
    /// Sorted and disjoint.
    #[serde(rename = "whole")]
    full_blocks: Vec<MergedBlockRange>,
    /// The index and tally of a final block with fewer trials than the block size. It is
    /// recomputed if the trial count changes.
    #[serde(rename = "partial")]
    partial_block: Option<(u64, Tally)>,
}

impl BlockMergeTree {
    pub fn add_block(&mut self, block: u64, tally: Tally, block_size: u64) {
        if tally.trials < block_size {
            self.partial_block = Some((block, tally));
        } else {
            self.insert(MergedBlockRange { blocks: block..block + 1, tally });
        }
    }

    fn insert(&mut self, mut range: MergedBlockRange) {
        loop {
            let Range { start, end } = range.blocks;
            let length = end - start;
            let sibling = (start ^ length)..(start ^ length) + length;
            let Some(sibling_index) =
                self.full_blocks.iter().position(|other| other.blocks == sibling)
            else {
                break;
            };
            let other = self.full_blocks.remove(sibling_index);
            let (mut left, right) =
                if start < sibling.start { (range, other) } else { (other, range) };
            left.tally.merge(right.tally);
            left.blocks.end = right.blocks.end;
            range = left;
        }
        let index =
            self.full_blocks.partition_point(|other| other.blocks.start < range.blocks.start);
        self.full_blocks.insert(index, range);
    }

    /// Adds the blocks of `other`, which must be disjoint from those of `self`.
    pub fn merge(&mut self, other: Self) {
        other.full_blocks.into_iter().for_each(|range| self.insert(range));
        self.partial_block = self.partial_block.take().or(other.partial_block);
    }

    /// The completed blocks, in order.
    pub fn completed_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        let partial_block = self.partial_block.iter().map(|&(block, _)| block..block + 1);
        self.full_blocks.iter().map(|range| range.blocks.clone()).chain(partial_block)
    }

    /// Returns the parts of the `requested` ranges that are not completed.
    pub fn find_missing_blocks(&self, requested: &[Range<u64>]) -> Vec<Range<u64>> {
        let mut missing = Vec::new();
        for &Range { mut start, end } in requested {
            for completed in self.completed_ranges().chain(std::iter::once(end..end)) {
                missing.extend(Some(start..completed.start.min(end)).filter(|gap| !gap.is_empty()));
                start = start.max(completed.end);
            }
        }
        missing
    }

    /// Whether each completed range is inside one of the `requested` ranges.
    pub fn is_within(&self, requested: &[Range<u64>]) -> bool {
        self.completed_ranges().all(|completed| {
            requested
                .iter()
                .any(|range| range.start <= completed.start && completed.end <= range.end)
        })
    }

    /// Whether every full block of `other` is completed in `self`.
    pub fn contains_full_blocks(&self, other: &Self) -> bool {
        let ranges: Vec<_> = other.full_blocks.iter().map(|range| range.blocks.clone()).collect();
        self.find_missing_blocks(&ranges).is_empty()
    }

    /// Whether the ranges are aligned, sorted and disjoint, and their trial counts match `block_size`.
    pub fn is_valid(&self, block_size: u64) -> bool {
        let is_aligned = |MergedBlockRange { blocks, tally }: &MergedBlockRange| {
            let length = blocks.end.saturating_sub(blocks.start);
            length.is_power_of_two()
                && blocks.start.is_multiple_of(length)
                && blocks.end <= limits::MAX_TRIALS
                && tally.trials == length * block_size
        };
        let is_partial = |(block, tally): &(u64, Tally)| {
            *block <= limits::MAX_TRIALS && tally.trials < block_size
        };
        self.full_blocks.iter().all(is_aligned)
            && self.partial_block.iter().all(is_partial)
            && self
                .completed_ranges()
                .zip(self.completed_ranges().skip(1))
                .all(|(a, b)| a.end <= b.start)
    }

    /// One more than the index of the last completed block.
    pub fn end_block(&self) -> u64 {
        self.completed_ranges().last().map_or(0, |blocks| blocks.end)
    }

    /// One more than the index of the last completed trial.
    pub fn end_trial(&self, block_size: u64) -> u64 {
        match &self.partial_block {
            Some((block, tally)) => block * block_size + tally.trials,
            None => self.end_block() * block_size,
        }
    }

    /// The number of completed trials.
    pub fn trials(&self) -> u64 {
        self.tallies().map(|tally| tally.trials).sum()
    }

    /// Drops a partial block unless it ends at exactly `trials`.
    pub fn truncate_partial_block(&mut self, trials: u64, block_size: u64) {
        self.partial_block.take_if(|(block, tally)| *block * block_size + tally.trials != trials);
    }

    /// Moves the histograms of all full blocks into the first range, to shrink the serialised form.
    pub fn compact(&mut self) {
        if let [first, rest @ ..] = &mut self.full_blocks[..] {
            rest.iter_mut().for_each(|range| first.tally.take_histograms(&mut range.tally));
        }
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.full_blocks
            .iter()
            .map(|range| &range.tally)
            .chain(self.partial_block.iter().map(|(_, tally)| tally))
    }

    /// Merges all ranges from left to right.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.tallies().for_each(|tally| total.merge(tally.clone()));
        total
    }
}

//! One of several equal parts of a simulation.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::digest::hash;
use crate::experiment::Cell;

/// A chunk is at most this fraction of a shard's earlier blocks. It bounds the load imbalance, and
/// a checkpoint holds this many tallies for each doubling of the trial count.
const CHUNKS_PER_DOUBLING: u64 = 8;

/// Shard I of K, written `I/K`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// The maximum of K.
    pub const MAX_COUNT: u32 = 100_000;

    /// All the shards of `count`, in order.
    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        (1..=count).map(move |index| Self { index, count })
    }

    /// I, from 1 to K.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The name of its checkpoint file.
    #[doc(hidden)]
    pub fn file_name(self) -> String {
        format!("shard-{}-of-{}.json", self.index, self.count)
    }
}

/// Returns the ranges of blocks that `shard`, or an unsharded run, computes for `trials` of `cell`.
///
/// The blocks are assigned round-robin, in aligned chunks whose length grows with the block index.
/// A block's shard depends on neither `trials` nor the other cells, so a shard keeps its blocks
/// when the experiment is extended.
pub(super) fn assign_blocks(shard: Option<Shard>, cell: &Cell, trials: u64) -> Vec<Range<u64>> {
    let block_count = trials.div_ceil(cell.block_size());
    let Some(shard) = shard.filter(|shard| shard.count > 1) else {
        return std::iter::once(0..block_count).collect();
    };
    // Each cell starts at another shard, which spreads the incomplete last rounds evenly.
    let [a, b, c, d, ..] = hash(cell.seed_key());
    let (offset, shard_count) =
        (u64::from(u32::from_le_bytes([a, b, c, d])), u64::from(shard.count));
    let position = (offset + u64::from(shard.index)) % shard_count;
    let (mut ranges, mut blocks_per_shard) = (Vec::new(), 0);
    loop {
        let chunk_length = 1 << (blocks_per_shard / CHUNKS_PER_DOUBLING).max(1).ilog2();
        let start = blocks_per_shard * shard_count + position * chunk_length;
        if start >= block_count {
            return ranges;
        }
        ranges.push(start..block_count.min(start + chunk_length));
        blocks_per_shard += chunk_length;
    }
}

/// The text is not a valid `I/K`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected I/K with 1 ≤ I ≤ K ≤ {}, such as 2/8", Shard::MAX_COUNT)]
#[non_exhaustive]
pub struct ParseShardError;

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Self, ParseShardError> {
        let (index, count) = text.split_once('/').ok_or(ParseShardError)?;
        match (index.parse(), count.parse()) {
            (Ok(index @ 1..), Ok(count @ ..=Self::MAX_COUNT)) if index <= count => {
                Ok(Self { index, count })
            }
            _ => Err(ParseShardError),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = ParseShardError;

    fn try_from(text: String) -> Result<Self, ParseShardError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::{Experiment, Study};

    #[test]
    fn shards_partition_the_blocks_evenly_and_keep_them_when_trials_grow() {
        let cell = &Experiment::new(Study::Variance, 3, 50).cells()[0];
        for (shard_count, block_count) in [1, 2, 3, 8, 100]
            .into_iter()
            .flat_map(|count| (0..30).map(move |power| (count, 1.5_f64.powi(power) as u64)))
        {
            let list_blocks = |shard, block_count: u64| -> Vec<u64> {
                let ranges = assign_blocks(Some(shard), cell, block_count * cell.block_size());
                assert!(ranges.len() <= 16 + 8 * block_count.ilog2() as usize);
                ranges.into_iter().flatten().collect()
            };
            let mut all_blocks = Vec::new();
            for shard in Shard::all(shard_count) {
                let blocks = list_blocks(shard, block_count);
                assert!(list_blocks(shard, block_count * 7 / 5 + 1).starts_with(&blocks));
                let mean_count = block_count as f64 / f64::from(shard_count);
                assert!(blocks.len() as f64 <= 1.125 * mean_count + 1.0);
                all_blocks.extend(blocks);
            }
            all_blocks.sort_unstable();
            assert!(all_blocks.into_iter().eq(0..block_count));
        }
    }
}

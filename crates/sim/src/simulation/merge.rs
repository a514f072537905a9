//! Merges the checkpoints of shards.

use std::collections::BTreeMap;

use super::Shard;
use super::checkpoint::Checkpoint;

/// Why a set of shards cannot be merged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// The set is empty.
    #[error("there are no shards to merge; `run --shard I/K` writes them")]
    NoShards,
    /// The set has invalid shards, or lacks some.
    #[error("the shards cannot be merged:{}", format_shard_errors(invalid, missing))]
    InvalidSet {
        /// The name and the error of each invalid shard.
        invalid: Vec<(String, ShardError)>,
        /// The shards that the set lacks.
        missing: Vec<Shard>,
    },
}

/// Why one checkpoint cannot be part of a merge. The message follows the checkpoint's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShardError {
    /// It is the checkpoint of an unsharded run.
    #[error("is not a shard")]
    NotShard,
    /// It is from this other version of intident.
    #[error("is from version {0}, and this is {current}", current = crate::VERSION)]
    Version(String),
    /// Its experiment differs from that of the majority.
    #[error("is from another experiment, seed or number of trials")]
    Experiment,
    /// Its external estimator's command differs from that of the majority.
    #[error("is from another --estimator command")]
    Estimator,
    /// It is this shard, and the majority have this other K.
    #[error("is shard {0}, but the others are of {1}")]
    ShardCount(Shard, u32),
    /// It is this shard, and so is the checkpoint of this name.
    #[error("repeats shard {0}, which is also {1}")]
    Duplicate(Shard, String),
    /// It lacks some blocks of this shard.
    #[error("is unfinished; run shard {0} again")]
    Unfinished(Shard),
}

fn format_shard_errors(invalid: &[(String, ShardError)], missing: &[Shard]) -> String {
    let missing: Vec<_> = missing.iter().map(Shard::to_string).collect();
    invalid
        .iter()
        .map(|(name, error)| format!("\n  {name} {error}"))
        .chain((!missing.is_empty()).then(|| format!("\n  missing: shard {}", missing.join(", "))))
        .collect()
}

fn get_command_digest(checkpoint: &Checkpoint) -> Option<&str> {
    checkpoint.estimator_run().map(|run| run.command_digest.as_str())
}

/// Whether the `shards` together have every block of the first one's experiment exactly once.
fn is_partition(shards: &[(String, Checkpoint)]) -> bool {
    let experiment = &shards[0].1.experiment;
    experiment.cells().iter().enumerate().all(|(index, cell)| {
        let mut ranges: Vec<_> = shards
            .iter()
            .filter_map(|(_, shard)| shard.cells.get(index))
            .flat_map(|stored| stored.merge_tree.completed_ranges())
            .collect();
        ranges.sort_by_key(|range| range.start);
        ranges.iter().try_fold(0, |end, range| (range.start == end).then_some(range.end))
            == Some(experiment.max_trials().div_ceil(cell.block_size()))
    })
}

/// Merges all the `shards` of one experiment, given in any order and each with a name for error
/// messages, into the checkpoint of an unsharded run.
///
/// # Errors
///
/// Returns [`MergeError`], which lists every invalid or missing shard.
pub fn merge(mut shards: Vec<(String, Checkpoint)>) -> Result<Checkpoint, MergeError> {
    // The most frequent experiment, version and K are the reference for the errors.
    let mut frequencies = BTreeMap::new();
    for (_, checkpoint) in &shards {
        let shard_count = checkpoint.shard().map_or(0, |shard| shard.count);
        let key = (
            checkpoint.experiment.digest(),
            &checkpoint.version,
            shard_count,
            get_command_digest(checkpoint),
        );
        *frequencies.entry(key).or_insert(0) += 1;
    }
    let ((experiment_digest, _, shard_count, command_digest), _) = frequencies
        .into_iter()
        .max_by_key(|(_, frequency)| *frequency)
        .ok_or(MergeError::NoShards)?;
    // Any assignment of blocks to shards is accepted, because earlier builds used another.
    let is_partition = is_partition(&shards);
    let (mut invalid, mut names_by_index) = (Vec::new(), BTreeMap::new());
    for (name, checkpoint) in &shards {
        let error = match checkpoint.shard() {
            None => ShardError::NotShard,
            _ if checkpoint.version != crate::VERSION => {
                ShardError::Version(checkpoint.version.clone())
            }
            _ if checkpoint.experiment.digest() != experiment_digest => ShardError::Experiment,
            _ if get_command_digest(checkpoint) != command_digest => ShardError::Estimator,
            Some(shard) if shard.count != shard_count => ShardError::ShardCount(shard, shard_count),
            Some(shard) => match names_by_index.insert(shard.index, name) {
                Some(other) => ShardError::Duplicate(shard, other.clone()),
                None if !is_partition && !checkpoint.is_finished() => ShardError::Unfinished(shard),
                None => continue,
            },
        };
        invalid.push((name.clone(), error));
    }
    let missing: Vec<_> = Shard::all(shard_count)
        .filter(|shard| !names_by_index.contains_key(&shard.index))
        .collect();
    // In index order, adjacent ranges merge at once, which keeps the merge trees small.
    shards.sort_by_key(|(_, checkpoint)| checkpoint.shard().map(Shard::index));
    let is_single_build = shards.iter().all(|(_, shard)| shard.build() == shards[0].1.build());
    let (Some((_, mut merged)), true) = (shards.pop(), invalid.is_empty() && missing.is_empty())
    else {
        return Err(MergeError::InvalidSet { invalid, missing });
    };
    for (_, shard) in shards {
        for (cell, shard_cell) in merged.cells.iter_mut().zip(shard.cells) {
            cell.merge_tree.merge(shard_cell.merge_tree);
        }
    }
    merged.cells.iter_mut().for_each(|cell| cell.merge_tree.compact());
    merged.provenance.shard = None;
    if !is_single_build {
        merged.provenance.build = "several".into();
    }
    Ok(merged)
}

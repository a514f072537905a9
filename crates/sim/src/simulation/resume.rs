//! Saves a simulation to a checkpoint, and resumes it from one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::checkpoint::{CellCheckpoint, Checkpoint, Provenance};
use super::stopping::is_as_strict_as;
use super::{Job, Simulation, State, assign_blocks};
use crate::tally::BlockMergeTree;

/// The stored trials that a simulation reused.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReusedTrials {
    /// Their number, summed over the cells.
    pub trial_count: u64,
    /// The names of the checkpoints that they came from.
    pub checkpoint_names: BTreeSet<String>,
}

/// A cell's reusable blocks, with the name of their checkpoint, by shard count and shard index.
/// An unsharded checkpoint is shard 1 of 1.
type Candidates = BTreeMap<u32, BTreeMap<u32, (String, BlockMergeTree)>>;

impl Simulation {
    /// Returns the completed blocks as a checkpoint, labelled with `build`.
    pub fn checkpoint(&self, build: &str) -> Checkpoint {
        let to_cell_checkpoint = |job: &Job| {
            let mut state = job.state();
            state.merge_tree.compact();
            CellCheckpoint {
                key: job.cell.checkpoint_key(),
                asymptotic_limits: job.table_limits.clone(),
                merge_tree: state.merge_tree.clone(),
            }
        };
        let provenance = Provenance {
            build: build.into(),
            shard: self.shard,
            source: None,
            estimator_run: None,
        };
        Checkpoint {
            version: crate::VERSION.into(),
            experiment: self.experiment.clone(),
            provenance,
            cells: self.jobs.iter().map(to_cell_checkpoint).collect(),
        }
    }

    /// Reuses the stored blocks that a fresh run would compute. Each cell takes the checkpoint, or
    /// the set of shards, that has the most such trials. The `checkpoints` come with a name each, and
    /// may be of any experiment. The caller checks their builds, and that an external estimator is unchanged.
    pub fn resume_from(
        &self,
        checkpoints: impl IntoIterator<Item = (String, Checkpoint)>,
    ) -> ReusedTrials {
        let mut candidates = vec![Candidates::new(); self.jobs.len()];
        for (name, checkpoint) in checkpoints {
            self.collect_candidates(&name, checkpoint, &mut candidates);
        }
        let mut checkpoint_names = BTreeSet::new();
        for (job, shard_sets) in self.jobs.iter().zip(candidates) {
            // Of equal sets, the one with the fewest shards is the last, which `max_by_key` returns.
            let best_set = shard_sets
                .into_values()
                .rev()
                .max_by_key(|shards| shards.values().map(|(_, tree)| tree.trials()).sum::<u64>());
            let Some(shards) = best_set else { continue };
            let mut merge_tree = BlockMergeTree::default();
            for (name, tree) in shards.into_values() {
                checkpoint_names.insert(name);
                merge_tree.merge(tree);
            }
            *job.state() = State { target: self.get_resumed_target(job, &merge_tree), merge_tree };
        }
        ReusedTrials { trial_count: self.trials(), checkpoint_names }
    }

    /// Adds each reusable cell of `checkpoint` to its job's `candidates`, unless they have at least
    /// as many trials of the same shard.
    fn collect_candidates(
        &self,
        name: &str,
        checkpoint: Checkpoint,
        candidates: &mut [Candidates],
    ) {
        // Stored blocks are reusable only if the new `precision` is at least as strict: a looser one
        // could have stopped at an earlier check, and merged blocks cannot be split.
        let stored_precision = checkpoint.experiment.precision.as_ref();
        if let Some(precision) = &self.experiment.precision
            && !stored_precision.is_some_and(|stored| is_as_strict_as(precision, stored))
        {
            return;
        }
        let stored_shard = checkpoint.shard();
        let (shard_count, shard_index) =
            stored_shard.map_or((1, 1), |shard| (shard.count, shard.index));
        let mut trees: HashMap<_, _> =
            checkpoint.cells.into_iter().map(|cell| (cell.key, cell.merge_tree)).collect();
        for (job, shard_sets) in self.jobs.iter().zip(candidates) {
            let Some(mut tree) = trees.remove(&job.cell.checkpoint_key()) else { continue };
            tree.truncate_partial_block(self.experiment.max_trials(), job.cell.block_size());
            let target = self.get_resumed_target(job, &tree);
            // The check against `stored_shard` ensures that the shards of one set are disjoint.
            let is_reusable = tree.end_trial(job.cell.block_size()) <= target
                && [self.shard, stored_shard]
                    .iter()
                    .all(|&shard| tree.is_within(&assign_blocks(shard, &job.cell, target)));
            let best = shard_sets.get(&shard_count).and_then(|shards| shards.get(&shard_index));
            if is_reusable && tree.trials() > best.map_or(0, |(_, best)| best.trials()) {
                shard_sets.entry(shard_count).or_default().insert(shard_index, (name.into(), tree));
            }
        }
    }

    /// Returns the trial target of `job` when it resumes from `merge_tree`.
    fn get_resumed_target(&self, job: &Job, merge_tree: &BlockMergeTree) -> u64 {
        let max_trials = self.experiment.max_trials();
        match self.experiment.precision {
            Some(_) => job.next_precision_check(merge_tree.end_block(), max_trials),
            None => max_trials,
        }
    }
}

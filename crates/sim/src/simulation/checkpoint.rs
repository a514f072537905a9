//! The completed blocks of a run as JSON.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Shard, assign_blocks};
use crate::experiment::Experiment;
use crate::results::document::{self, Document};
use crate::results::{Results, StoreError};
use crate::study::AsymptoticLimits;
use crate::tally::BlockMergeTree;

/// The build and the shard that produced a checkpoint.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub build: String,
    pub shard: Option<Shard>,
    /// The TOML text of the experiment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimator_run: Option<EstimatorRun>,
}

/// Identifies the external estimator's trials in a checkpoint. Its code can change between runs.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EstimatorRun {
    /// A digest of the command.
    pub command_digest: String,
    /// Shared by the trials that the user has declared to come from the same code.
    pub id: u64,
}

/// A cell in a checkpoint.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CellCheckpoint {
    /// The cell's `checkpoint_key`.
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "population")]
    pub asymptotic_limits: Option<AsymptoticLimits>,
    #[serde(rename = "pieces")]
    pub merge_tree: BlockMergeTree,
}

/// The completed blocks of a run or a shard, from which a simulation can resume.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    pub(crate) version: String,
    pub(crate) experiment: Experiment,
    pub(crate) provenance: Provenance,
    pub(crate) cells: Vec<CellCheckpoint>,
}

impl Checkpoint {
    /// Serialises the checkpoint.
    pub fn to_json(&self) -> String {
        document::write(&self.experiment, Some(&self.provenance), &self.cells)
    }

    /// Parses a checkpoint file.
    ///
    /// # Errors
    ///
    /// Returns [`StoreError`] if `bytes` are damaged or have a newer format.
    pub fn from_json(bytes: &[u8]) -> Result<Self, StoreError> {
        let Document { version, experiment, provenance, cells } =
            document::read::<CellCheckpoint, _>(bytes)?;
        let provenance =
            provenance.ok_or_else(|| StoreError::Damaged("it has no `provenance`".into()))?;
        for (number, (stored, cell)) in (1..).zip(cells.iter().zip(experiment.cells())) {
            let block_size = cell.block_size();
            if !stored.merge_tree.is_valid(block_size) {
                return Err(StoreError::Damaged(format!(
                    "cell {number}: block ranges overlap, are misaligned, or do not match block size {block_size}"
                )));
            }
        }
        Ok(Self { version, experiment, provenance, cells })
    }

    /// The identifier of the build that ran the trials.
    pub fn build(&self) -> &str {
        &self.provenance.build
    }

    /// The shard, or `None` for an unsharded run.
    pub fn shard(&self) -> Option<Shard> {
        self.provenance.shard
    }

    /// The experiment that the trials belong to.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// The TOML text of the experiment, if `with_source` attached it.
    #[doc(hidden)]
    pub fn source(&self) -> Option<&str> {
        self.provenance.source.as_deref()
    }

    /// Attaches the TOML text of the experiment, which is stored and merged with the checkpoint.
    #[doc(hidden)]
    pub fn with_source(mut self, text: Option<String>) -> Self {
        self.provenance.source = text;
        self
    }

    /// The run of the external estimator, if `with_estimator_run` attached one.
    #[doc(hidden)]
    pub fn estimator_run(&self) -> Option<&EstimatorRun> {
        self.provenance.estimator_run.as_ref()
    }

    /// Attaches the run of the external estimator, which is stored with the checkpoint.
    #[doc(hidden)]
    pub fn with_estimator_run(mut self, estimator_run: Option<EstimatorRun>) -> Self {
        self.provenance.estimator_run = estimator_run;
        self
    }

    /// Whether it has exactly the blocks of its shard, up to the maximum trial count.
    #[doc(hidden)]
    pub fn is_finished(&self) -> bool {
        self.experiment.cells().iter().zip(&self.cells).all(|(cell, stored)| {
            let assigned = assign_blocks(self.shard(), cell, self.experiment.max_trials());
            stored.merge_tree.find_missing_blocks(&assigned).is_empty()
                && stored.merge_tree.is_within(&assigned)
        })
    }

    /// Whether it has every full block of `other` from the same build, and requests the trials of any
    /// partial block of `other`.
    #[doc(hidden)]
    pub fn contains(&self, other: &Self) -> bool {
        let trees: HashMap<_, _> =
            self.cells.iter().map(|cell| (&cell.key, &cell.merge_tree)).collect();
        other.experiment.cells().iter().zip(&other.cells).all(|(cell, stored)| {
            stored.merge_tree.trials() == 0
                || (self.build() == other.build()
                    && self.estimator_run() == other.estimator_run()
                    && stored.merge_tree.end_trial(cell.block_size())
                        <= self.experiment.max_trials()
                    && trees
                        .get(&stored.key)
                        .is_some_and(|tree| tree.contains_full_blocks(&stored.merge_tree)))
        })
    }

    /// Derives the results from the completed trials.
    pub fn results(&self) -> Results {
        let tallies =
            self.cells.iter().map(|cell| (cell.merge_tree.total(), cell.asymptotic_limits.clone()));
        Results::new(self.experiment.clone(), self.experiment.cells(), tallies.collect())
    }
}

//! The record of an output directory's latest Slurm submission, and the checks that its jobs make.

use std::path::{Path, PathBuf};

use intident_sim::{EstimatorRun, Experiment, digest};
use serde::{Deserialize, Serialize};

use super::checkpoint::get_executable_digest;
use super::file::{RESULTS_FILE, read_if_present, write_atomically};
use crate::error::{CliError, PathError};

const RECORD_FILE: &str = ".submission.json";

/// What the jobs of a submission compute.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub executable_digest: String,
    /// It covers the values of the experiment's tables.
    pub experiment_digest: String,
    pub shard_count: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimator_run: Option<EstimatorRun>,
}

/// The latest submission to an output directory.
#[derive(Default, Serialize, Deserialize)]
pub struct SubmissionRecord {
    /// It increases with each change of `workload`.
    pub number: u64,
    pub workload: Workload,
    /// The cluster of the jobs, if sbatch named one.
    pub cluster: Option<String>,
    pub array_job_ids: Vec<u64>,
    pub merge_job_id: Option<u64>,
}

impl SubmissionRecord {
    /// Reads the record in `directory`. Without a valid one, the number is 0 and there are no jobs.
    pub fn read(directory: &Path) -> Result<Self, CliError> {
        let bytes = read_if_present(&directory.join(RECORD_FILE))?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    pub fn write(&self, directory: &Path) -> Result<(), CliError> {
        write_atomically(&directory.join(RECORD_FILE), &serde_json::to_vec_pretty(self)?)
    }
}

/// Returns the digest of the `results.json` in `directory`, if there is one.
pub fn read_results_digest(directory: &Path) -> Result<Option<String>, CliError> {
    Ok(read_if_present(&directory.join(RESULTS_FILE))?.map(digest))
}

/// The state at the time of submission, which a job receives as the JSON value of `--submission`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Submission {
    pub output_directory: PathBuf,
    pub number: u64,
    pub workload: Workload,
    pub results_digest: Option<String>,
}

impl Submission {
    pub fn parse(json: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json)
    }

    fn check_is_latest(&self) -> Result<(), CliError> {
        if SubmissionRecord::read(&self.output_directory)?.number > self.number {
            return Err(PathError::SubmissionSuperseded.with_path(&self.output_directory));
        }
        Ok(())
    }

    /// Checks that a shard of `experiment` computes what was submitted, and is still needed.
    pub fn check_shard(&self, experiment: &Experiment) -> Result<(), CliError> {
        self.check_is_latest()?;
        if get_executable_digest()? != self.workload.executable_digest {
            return Err(CliError::ExecutableChanged);
        }
        if experiment.digest() != self.workload.experiment_digest {
            return Err(CliError::TableChanged);
        }
        Ok(())
    }

    /// Checks that the merged `results_json` replaces no results newer than the submission.
    pub fn check_merge(&self, results_json: &str) -> Result<(), CliError> {
        self.check_is_latest()?;
        let current_digest = read_results_digest(&self.output_directory)?;
        if ![&None, &self.results_digest, &Some(digest(results_json))].contains(&&current_digest) {
            return Err(PathError::ResultsChanged.with_path(&self.output_directory));
        }
        Ok(())
    }
}

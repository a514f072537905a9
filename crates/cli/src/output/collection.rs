//! An output directory with a subdirectory for each experiment, and a top-level report.

use std::path::Path;

use intident_report::{File, RenderedReport};
use intident_sim::{Results, claim};
use serde::{Deserialize, Serialize};

use super::directory::OutputDirectory;
use super::file::{LockMode, is_single_component, read_if_present};
use super::results::write_results;
use crate::error::{CliError, PathContext, PathError};

const INDEX_FILE: &str = "contents.json";

/// The contents of `contents.json`.
#[derive(Serialize, Deserialize)]
pub struct CollectionIndex {
    /// The name of each experiment's subdirectory.
    pub experiments: Vec<String>,
    /// Whether `verify` wrote the collection, so that its report gives the verdicts.
    #[serde(rename = "verdicts")]
    pub has_verdicts: bool,
}

impl CollectionIndex {
    /// Reads the index in `directory`, or returns `None` if the directory is not a collection.
    pub fn read_if_present(directory: &Path) -> Result<Option<Self>, CliError> {
        let path = directory.join(INDEX_FILE);
        let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
        let index: Self = serde_json::from_slice(&bytes).with_path(&path)?;
        match index.experiments.iter().find(|name| !is_single_component(name)) {
            Some(name) => Err(PathError::InvalidSubdirectory(name.clone()).with_path(&path)),
            None => Ok(Some(index)),
        }
    }
}

/// Writes the results of several experiments, and then the top-level report.
pub struct Collection {
    directory: OutputDirectory,
    pub experiments: Vec<(String, Results)>,
    rendered: Vec<RenderedReport>,
}

impl Collection {
    pub fn new(directory: OutputDirectory) -> Self {
        Self { directory, experiments: Vec::new(), rendered: Vec::new() }
    }

    pub fn open_subdirectory(
        &self,
        name: &str,
        lock_mode: LockMode,
    ) -> Result<OutputDirectory, CliError> {
        OutputDirectory::open(&self.directory.path.join(name), lock_mode)
    }

    /// Writes `results`, serialised as `json`, to `subdirectory`, and lists them under `name`.
    pub fn add_results(
        &mut self,
        name: &str,
        subdirectory: &OutputDirectory,
        results: Results,
        json: Vec<u8>,
    ) -> Result<(), CliError> {
        self.rendered.push(write_results(subdirectory, &results, json)?);
        self.experiments.push((name.into(), results));
        Ok(())
    }

    /// Writes the index and the top-level report: the verdicts if `claim_results` is given, and
    /// otherwise an overview.
    pub fn write_report(
        &self,
        claim_results: Option<&[claim::ClaimResult]>,
    ) -> Result<(), CliError> {
        let report = match claim_results {
            Some(claim_results) => {
                intident_report::verdicts(claim_results, &self.experiments, &self.rendered)
            }
            None => intident_report::overview(&self.experiments, &self.rendered),
        };
        let index = CollectionIndex {
            experiments: self.experiments.iter().map(|(name, _)| name.clone()).collect(),
            has_verdicts: claim_results.is_some(),
        };
        let index_file =
            File { name: INDEX_FILE.into(), bytes: serde_json::to_vec_pretty(&index)? };
        self.directory.write_files(&[report, index_file])?;
        self.directory.print_report_path();
        Ok(())
    }
}

//! A locked output directory. Each file is replaced atomically. Earlier results, and any file that
//! intident did not write, are archived in `previous/` before they are replaced.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use intident_report::File;
use intident_sim::digest;
use rayon::prelude::*;

use super::archive::{Archive, read_stored_experiment};
use super::file::{
    LockMode, RESULTS_FILE, is_single_component, lock_directory, read_if_present, write_atomically,
};
use crate::error::{CliError, PathContext};
use crate::terminal;

pub const EXPERIMENT_FILE: &str = "experiment.toml";
/// Maps the name of each file from the last `write_files` call to its digest.
const MANIFEST_FILE: &str = ".written.json";

/// The text of the experiment whose results a directory receives.
#[derive(Clone)]
pub struct ExperimentSource {
    /// TOML that gives the results from any directory, without options.
    pub text: String,
    /// The file that `text` is derived from, if any.
    pub path: Option<PathBuf>,
    /// Whether options changed the keys of that file.
    pub has_overrides: bool,
}

impl ExperimentSource {
    /// Reads the `experiment.toml` in `directory`, if there is one.
    pub fn read_if_present(directory: &Path) -> Result<Option<Self>, CliError> {
        let path = directory.join(EXPERIMENT_FILE);
        let text = read_if_present(&path)?.and_then(|bytes| String::from_utf8(bytes).ok());
        Ok(text.map(|text| Self { text, path: Some(path), has_overrides: false }))
    }
}

fn read_manifest(directory: &Path) -> Result<BTreeMap<String, String>, CliError> {
    let mut manifest: BTreeMap<String, String> = read_if_present(&directory.join(MANIFEST_FILE))?
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    manifest.retain(|name, _| is_single_component(name));
    Ok(manifest)
}

/// Whether intident wrote the file at `path`, and it is unchanged.
pub fn is_generated_file(path: &Path) -> bool {
    let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else { return false };
    read_manifest(directory).is_ok_and(|manifest| {
        manifest
            .get(&*name.to_string_lossy())
            .is_some_and(|expected| fs::read(path).is_ok_and(|bytes| digest(bytes) == *expected))
    })
}

/// A directory that this process has locked for writing. The operating system releases the lock
/// when the value is dropped or the process exits.
pub struct OutputDirectory {
    pub path: PathBuf,
    /// Stored with the checkpoints, and written as `experiment.toml` beside the results.
    pub source: Option<ExperimentSource>,
    _lock: fs::File,
}

impl OutputDirectory {
    /// Creates the directory if necessary, and locks it.
    pub fn open(path: &Path, lock_mode: LockMode) -> Result<Self, CliError> {
        Self::open_with_lock_name(path, None, lock_mode)
    }

    /// Like `open`, with a separate lock for each `lock_name`, so that shards can run concurrently
    /// in one directory.
    pub fn open_with_lock_name(
        path: &Path,
        lock_name: Option<&str>,
        lock_mode: LockMode,
    ) -> Result<Self, CliError> {
        let _lock = lock_directory(path, lock_name, lock_mode)?;
        Ok(Self { path: path.into(), source: None, _lock })
    }

    pub fn with_source(self, source: Option<ExperimentSource>) -> Self {
        Self { source, ..self }
    }

    /// Writes `files`, and removes the other files that intident wrote, unless they were edited.
    pub fn write_files(&self, files: &[File]) -> Result<(), CliError> {
        let old_manifest = read_manifest(&self.path)?;
        let new_files: BTreeMap<_, _> =
            files.iter().map(|file| (file.name.as_str(), &file.bytes[..])).collect();
        let mut old_files = BTreeMap::new();
        for name in old_manifest.keys().map(String::as_str).chain(new_files.keys().copied()) {
            old_files.extend(read_if_present(&self.path.join(name))?.map(|bytes| (name, bytes)));
        }
        let is_generated =
            |name: &str, bytes: &[u8]| old_manifest.get(name) == Some(&digest(bytes));
        old_files.retain(|name, bytes| new_files.contains_key(name) || is_generated(name, bytes));
        let is_changed = |name: &str| {
            old_files.get(name).is_some_and(|bytes| new_files.get(name) != Some(&&bytes[..]))
        };
        let is_user_file = |name: &str| is_changed(name) && !is_generated(name, &old_files[name]);

        // `fit` writes no `results.json`, so `residuals.csv` identifies its results.
        let changed_results =
            [RESULTS_FILE, "residuals.csv"].into_iter().find(|name| is_changed(name));
        if changed_results.is_some() || old_files.keys().any(|name| is_user_file(name)) {
            let archive = Archive::open(&self.path)?;
            let mut results_entry =
                changed_results.and_then(|name| archive.find_file(name, &old_files[name]));
            let mut unarchived: Vec<_> =
                old_files.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
            if changed_results.is_some() && results_entry.is_none() {
                results_entry = Some(archive.store(&std::mem::take(&mut unarchived))?);
            }
            unarchived.retain(|&(name, _)| Some(name) != changed_results && is_user_file(name));
            if let Some(entry) = results_entry {
                terminal::print_always(format!("Moved the earlier results to {}", entry.display()));
            }
            if !unarchived.is_empty() {
                let names = Vec::from_iter(unarchived.iter().map(|(name, _)| *name)).join(", ");
                let entry = archive.store(&unarchived)?;
                terminal::print_always(format!("Moved {names} to {}", entry.display()));
            }
            archive.write_differences(
                new_files.get(RESULTS_FILE).and_then(|json| read_stored_experiment(json)),
            )?;
        }
        let write_if_changed = |file: &File| match old_files.get(file.name.as_str()) {
            Some(bytes) if *bytes == file.bytes => Ok(()),
            _ => write_atomically(&self.path.join(&file.name), &file.bytes),
        };
        // The first file has the results, so it is written before any other can fill the disk.
        files.iter().take(1).try_for_each(write_if_changed)?;
        let outcomes: Vec<_> = files.par_iter().skip(1).map(write_if_changed).collect();
        outcomes.into_iter().collect::<Result<(), _>>()?;
        for name in old_files.keys().filter(|name| !new_files.contains_key(*name)) {
            let path = self.path.join(name);
            fs::remove_file(&path).with_path(&path)?;
        }
        let new_manifest: BTreeMap<_, _> =
            new_files.into_iter().map(|(name, bytes)| (name, digest(bytes))).collect();
        write_atomically(&self.path.join(MANIFEST_FILE), &serde_json::to_vec_pretty(&new_manifest)?)
    }

    pub fn print_report_path(&self) {
        terminal::print_info(format!("Report: {}", self.path.join("report.html").display()));
    }
}

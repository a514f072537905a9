//! The archive `previous/`: a numbered directory, or entry, for each set of replaced files.

use std::fs;
use std::path::{Path, PathBuf};

use intident_sim::Checkpoint;
use serde_json::{Map, Value};

use super::file::{
    LockMode, RESULTS_FILE, is_checkpoint_file, list_files, list_numbered_directories,
    lock_directory, read_if_present, write_atomically,
};
use crate::error::{CliError, PathContext};

pub const ARCHIVE_DIRECTORY: &str = "previous";
const DIFFERENCES_FILE: &str = "differences.txt";

/// The keys of an experiment, as results and checkpoints store them.
type StoredExperiment = Map<String, Value>;

/// Returns the experiment in the `json` of results or of a checkpoint.
pub fn read_stored_experiment(json: &[u8]) -> Option<StoredExperiment> {
    #[derive(serde::Deserialize)]
    struct Document {
        experiment: StoredExperiment,
    }
    serde_json::from_slice::<Document>(json).ok().map(|document| document.experiment)
}

fn read_entry_experiment(entry: &Path) -> Option<StoredExperiment> {
    let paths = list_files(entry, |name| name == RESULTS_FILE || is_checkpoint_file(name)).ok()?;
    paths.iter().find_map(|path| read_stored_experiment(&fs::read(path).ok()?))
}

/// Lists the archive entries of the output `directory`, with their numbers, oldest first.
pub fn list_entries(directory: &Path) -> Vec<(u32, PathBuf)> {
    list_numbered_directories(&directory.join(ARCHIVE_DIRECTORY), "")
}

/// Whether the file `name` with the contents `bytes` makes the contents `other` redundant.
fn supersedes(name: &str, bytes: &[u8], other: &[u8]) -> bool {
    let parse = |bytes| Checkpoint::from_json(bytes).ok();
    bytes == other
        || (is_checkpoint_file(name)
            && parse(bytes)
                .zip(parse(other))
                .is_some_and(|(checkpoint, other)| checkpoint.contains(&other)))
}

/// The archive of an output directory. It has its own lock, because concurrent shards share it.
pub struct Archive<'a> {
    directory: &'a Path,
    _lock: fs::File,
}

impl<'a> Archive<'a> {
    pub fn open(directory: &'a Path) -> Result<Self, CliError> {
        let lock = lock_directory(directory, Some(ARCHIVE_DIRECTORY), LockMode::Blocking)?;
        for (_, entry) in list_entries(directory) {
            // This fails unless the entry is empty.
            let _ = fs::remove_dir(entry);
        }
        Ok(Self { directory, _lock: lock })
    }

    fn entries(&self) -> impl Iterator<Item = PathBuf> {
        list_entries(self.directory).into_iter().map(|(_, entry)| entry)
    }

    /// Returns the entry in which the file `name` has the contents `bytes`.
    pub fn find_file(&self, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        self.entries().find(|entry| fs::read(entry.join(name)).is_ok_and(|stored| stored == bytes))
    }

    /// Stores `files` (name and contents), and returns their entry. An entry is reused if it has
    /// them already, or if it is of the same experiment and has no conflicting file.
    pub fn store(&self, files: &[(&str, &[u8])]) -> Result<PathBuf, CliError> {
        let experiment = files.iter().find_map(|(_, bytes)| read_stored_experiment(bytes));
        'entries: for entry in self.entries() {
            if experiment.is_some() && read_entry_experiment(&entry) != experiment {
                continue;
            }
            let mut new_files = Vec::new();
            for &(name, bytes) in files {
                match read_if_present(&entry.join(name))? {
                    Some(stored) if supersedes(name, &stored, bytes) => {}
                    Some(stored) if supersedes(name, bytes, &stored) => {
                        new_files.push((name, bytes))
                    }
                    None if experiment.is_some() => new_files.push((name, bytes)),
                    _ => continue 'entries,
                }
            }
            return write_all(&entry, &new_files).map(|()| entry);
        }

        // The entry appears by a rename, so that a failed write leaves no empty or partial one.
        let staging_path = self.directory.join(".previous.tmp");
        let _ = fs::remove_dir_all(&staging_path);
        fs::create_dir(&staging_path).with_path(&staging_path)?;
        write_all(&staging_path, files).inspect_err(|_| drop(fs::remove_dir_all(&staging_path)))?;
        let number =
            list_entries(self.directory).last().map_or(1, |&(number, _)| u64::from(number) + 1);
        let root = self.directory.join(ARCHIVE_DIRECTORY);
        let entry = root.join(format!("{number:03}"));
        fs::create_dir_all(&root)
            .and_then(|()| fs::rename(&staging_path, &entry))
            .with_path(&entry)?;
        Ok(entry)
    }

    /// Writes to each entry how it differs from the `current` experiment.
    pub fn write_differences(&self, current: Option<StoredExperiment>) -> Result<(), CliError> {
        for entry in self.entries() {
            let text = match read_entry_experiment(&entry).zip(current.as_ref()) {
                Some((archived, current)) => format_differences(&archived, current),
                None => {
                    let paths = list_files(&entry, |name| name != DIFFERENCES_FILE)?;
                    let names: Vec<_> =
                        paths.iter().filter_map(|path| path.file_name()?.to_str()).collect();
                    format!(
                        "These files differ from those that replaced them: {}\n",
                        names.join(", ")
                    )
                }
            };
            let path = entry.join(DIFFERENCES_FILE);
            if read_if_present(&path)?.as_deref() != Some(text.as_bytes()) {
                write_atomically(&path, text.as_bytes())?;
            }
        }
        Ok(())
    }
}

fn write_all(directory: &Path, files: &[(&str, &[u8])]) -> Result<(), CliError> {
    files.iter().try_for_each(|(name, bytes)| write_atomically(&directory.join(name), bytes))
}

/// Formats a line for each key whose value differs between the two experiments.
fn format_differences(archived: &StoredExperiment, current: &StoredExperiment) -> String {
    let keys = archived.keys().chain(current.keys().filter(|key| !archived.contains_key(*key)));
    let lines: String = keys
        .map(|key| (key, [archived, current].map(|keys| keys.get(key).unwrap_or(&Value::Null))))
        .filter(|(_, [archived, current])| archived != current)
        .map(|(key, [archived, current])| format!("{key}: {archived} here, {current} now\n"))
        .collect();
    if lines.is_empty() {
        "The experiment is the same as now. These files are an earlier copy, are damaged, or are from another build or processor.\n".into()
    } else {
        lines
    }
}

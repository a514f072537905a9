//! Finds each experiment's stored results in a baseline directory.

use std::path::Path;

use intident_sim::Results;

use crate::error::{CliError, PathContext, PathError};
use crate::output::{self, CollectionIndex, RESULTS_FILE};

#[derive(Default)]
pub struct Baseline {
    /// The results of each experiment, in order.
    pub results: Vec<Option<Results>>,
    /// The experiments that only one side has, each with a note.
    pub unmatched: Vec<(String, &'static str)>,
}

impl Baseline {
    /// Reads the results of each of `names`. A run of one experiment stores them in `directory`
    /// itself, and a run of several in `directory/NAME`. An experiment that only the baseline has
    /// is unmatched if a whole directory of experiments is checked.
    pub fn read(
        directory: &Path,
        names: &[String],
        is_directory_checked: bool,
    ) -> Result<Self, CliError> {
        if !directory.is_dir() {
            return Err(PathError::BaselineNotFound.with_path(directory));
        }
        let modification_time = |directory: &Path| {
            directory.join(RESULTS_FILE).metadata().and_then(|file| file.modified()).ok()
        };
        let top_level_time = modification_time(directory);
        let read_results = |name: &String| {
            let subdirectory = directory.join(name);
            // A run of several experiments removes the top-level results, so if they exist they are
            // newer, unless a later run wrote directly to the subdirectory.
            let source = match (top_level_time, modification_time(&subdirectory)) {
                (Some(top_level), Some(own)) if names.len() > 1 || own > top_level => {
                    return Err(
                        PathError::AmbiguousBaseline { name: name.clone() }.with_path(directory)
                    );
                }
                (Some(_), _) if names.len() == 1 => directory,
                _ => &subdirectory,
            };
            Ok(output::read_results_if_present(source)?.map(|(results, _)| results))
        };
        let results: Vec<_> = names.iter().map(read_results).collect::<Result<_, CliError>>()?;
        if results.iter().all(Option::is_none) {
            return Err(PathError::NoBaselineResults.with_path(directory));
        }
        let missing = names.iter().zip(&results).filter(|(_, results)| results.is_none());
        let mut unmatched: Vec<_> = missing
            .map(|(name, _)| (name.clone(), "the baseline has no results for this experiment"))
            .collect();
        if is_directory_checked && !directory.join(RESULTS_FILE).exists() {
            let stored =
                list_stored_names(directory)?.into_iter().filter(|name| !names.contains(name));
            unmatched.extend(stored.map(|name| (name, "only the baseline has this experiment")));
        }
        Ok(Self { results, unmatched })
    }
}

/// The names in the collection's index or, if the index was not kept, of the subdirectories.
fn list_stored_names(directory: &Path) -> Result<Vec<String>, CliError> {
    if let Some(index) = CollectionIndex::read_if_present(directory)? {
        return Ok(index.experiments);
    }
    let entries = directory.read_dir().with_path(directory)?.flatten();
    let mut names: Vec<_> = (entries.filter(|entry| entry.path().join(RESULTS_FILE).exists()))
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    Ok(names)
}

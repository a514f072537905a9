//! Reads and writes one experiment's results, with its plots and report.

use std::path::Path;

use intident_report::{File, RenderedReport};
use intident_sim::Results;

use super::directory::{EXPERIMENT_FILE, ExperimentSource, OutputDirectory, is_generated_file};
use super::file::{RESULTS_FILE, read_if_present};
use crate::error::{CliError, PathContext, PathError};
use crate::terminal;

/// Returns the parsed results in `directory` and the bytes of its `results.json`, or `None` if that
/// file does not exist.
pub fn read_results_if_present(directory: &Path) -> Result<Option<(Results, Vec<u8>)>, CliError> {
    let path = directory.join(RESULTS_FILE);
    read_if_present(&path)?
        .map(|json| Ok((Results::from_json(&json).with_path(&path)?, json)))
        .transpose()
}

/// Like `read_results_if_present`, but a missing `results.json` is an error.
pub fn read_results(directory: &Path) -> Result<(Results, Vec<u8>), CliError> {
    let results = if directory.is_file() { None } else { read_results_if_present(directory)? };
    results.ok_or(PathError::NoResults).with_path(directory)
}

/// Returns the `experiment.toml` to write beside the results `json`, if any.
fn build_experiment_file(
    directory: &OutputDirectory,
    json: &[u8],
) -> Result<Option<File>, CliError> {
    let source = match &directory.source {
        // The existing text remains valid if the results do not change.
        None if read_if_present(&directory.path.join(RESULTS_FILE))?.as_deref() == Some(json) => {
            ExperimentSource::read_if_present(&directory.path)?
        }
        source => source.clone(),
    };
    let Some(source) = source else { return Ok(None) };
    let path = directory.path.join(EXPERIMENT_FILE);
    let input_path = source.path.and_then(|path| path.canonicalize().ok());
    if input_path.is_none() || input_path != path.canonicalize().ok() || is_generated_file(&path) {
        return Ok(Some(File { name: EXPERIMENT_FILE.into(), bytes: source.text.into() }));
    }
    // The user's input file is never changed, nor entered in the manifest.
    if source.has_overrides {
        terminal::print_warning(format!(
            "{} is the input file, so it is unchanged and does not record --seed or --trials",
            path.display()
        ));
    }
    Ok(None)
}

/// Writes `json` as `results.json`, the experiment's text, and the CSV, plots and report rendered from `results`.
pub fn write_results(
    directory: &OutputDirectory,
    results: &Results,
    json: Vec<u8>,
) -> Result<RenderedReport, CliError> {
    // The report is titled by the study, not by a file name, so equal results give equal bytes.
    let mut rendered = intident_report::render(results.experiment.study.name(), results)?;
    rendered.warnings().iter().for_each(terminal::print_warning);
    let mut files = std::mem::take(&mut rendered.files);
    files.extend(build_experiment_file(directory, &json)?);
    files.insert(0, File { name: RESULTS_FILE.into(), bytes: json });
    directory.write_files(&files).map(|()| rendered)
}

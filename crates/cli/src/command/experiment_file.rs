//! Reads the experiment files named on the command line.

use std::path::{Path, PathBuf};

use intident_sim::Experiment;
use intident_sim::experiment::{parse_count, read_text};

use super::experiment_text::{override_key, resolve_table_paths};
use crate::error::{CliError, PathError};
use crate::output::{ARCHIVE_DIRECTORY, ExperimentSource, is_generated_file, list_files};
use crate::terminal;

/// Options that override an experiment's keys.
#[derive(clap::Args)]
pub struct Overrides {
    /// Override the experiment's seed
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,

    /// Override the number of trials in each cell, such as 1e6
    #[arg(long, value_name = "R", value_parser = parse_count)]
    pub trials: Option<u64>,
}

impl Overrides {
    pub fn is_set(&self) -> bool {
        self.seed.is_some() || self.trials.is_some()
    }

    pub fn apply_to(&self, mut experiment: Experiment) -> Experiment {
        experiment.seed = self.seed.unwrap_or(experiment.seed);
        self.trials.inspect(|&trial_count| experiment.set_trials(trial_count));
        experiment
    }

    /// Makes the changes of `apply_to` in an experiment's TOML `text`.
    fn apply_to_text(&self, mut text: String) -> String {
        if let Some(trial_count) = self.trials {
            text = override_key(&text, "trials", trial_count, &["trials", "precision"]);
        }
        if let Some(seed) = self.seed {
            text = override_key(&text, "seed", seed, &["seed"]);
        }
        text
    }
}

/// An experiment and the file that it was read from.
pub struct ExperimentFile {
    /// The file stem, without leading dots.
    pub name: String,
    pub path: PathBuf,
    pub experiment: Experiment,
    pub source: ExperimentSource,
}

impl ExperimentFile {
    pub fn read(path: &Path, overrides: &Overrides) -> Result<Self, CliError> {
        // The tables of an experiment from a pipe are relative to the current directory.
        let directory = path.parent().filter(|_| path.is_file()).unwrap_or(Path::new(""));
        let text = read_text(path)?;
        let (experiment, notes) =
            Experiment::parse_from(&text, &path.display().to_string(), directory)?;
        notes.into_iter().for_each(terminal::print_info);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.trim_start_matches('.');
        Ok(Self {
            name: if name.is_empty() { "experiment" } else { name }.into(),
            path: path.into(),
            experiment: overrides.apply_to(experiment),
            source: ExperimentSource {
                text: overrides.apply_to_text(resolve_table_paths(&text, directory)),
                path: Some(path.into()),
                has_overrides: overrides.is_set(),
            },
        })
    }

    /// The output directory: `out`, the value of `--out`, or else `results/NAME`.
    pub fn resolve_output_directory(&self, out: Option<&Path>) -> PathBuf {
        out.map_or_else(|| Path::new("results").join(&self.name), PathBuf::from)
    }
}

/// Reads every experiment in `paths` (files or directories), so that invalid input is reported
/// before any simulation starts.
pub fn read_experiment_files(
    paths: &[PathBuf],
    overrides: &Overrides,
) -> Result<Vec<ExperimentFile>, CliError> {
    let mut files: Vec<ExperimentFile> = Vec::new();
    for path in paths {
        let mut file_paths = if path.is_dir() {
            list_files(path, |name| name.ends_with(".toml"))?
        } else {
            vec![path.clone()]
        };
        // In an output directory, `experiment.toml` is a copy of one of the other files.
        if file_paths.len() > 1 {
            file_paths.retain(|path| !is_generated_file(path));
        }
        if file_paths.is_empty() {
            return Err(PathError::NoExperiments.with_path(path));
        }
        for file_path in file_paths {
            files.push(ExperimentFile::read(&file_path, overrides)?);
        }
    }
    validate_names(&Vec::from_iter(files.iter().map(|file| (&file.name, &file.path))))?;
    Ok(files)
}

/// Checks that each (name, path) of `inputs` can have its own subdirectory, on any file system.
pub fn validate_names(inputs: &[(&String, &PathBuf)]) -> Result<(), CliError> {
    for (index, (name, path)) in inputs.iter().enumerate() {
        if let Some(&(_, other)) =
            inputs[..index].iter().find(|(other, _)| other.eq_ignore_ascii_case(name))
        {
            return Err(PathError::DuplicateExperimentName { other: other.clone() }.with_path(path));
        }
        if inputs.len() > 1 && name.eq_ignore_ascii_case(ARCHIVE_DIRECTORY) {
            return Err(PathError::ReservedExperimentName(ARCHIVE_DIRECTORY).with_path(path));
        }
    }
    Ok(())
}

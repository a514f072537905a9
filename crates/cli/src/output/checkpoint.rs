//! Resumes a simulation from a checkpoint file, and saves to it.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use intident_sim::format::format_count;
use intident_sim::{Checkpoint, EstimatorRun, Shard, Simulation, StoreError};
use xxhash_rust::xxh3::Xxh3Default;

use super::archive::{Archive, list_entries, read_stored_experiment};
use super::directory::OutputDirectory;
use super::file::{
    CHECKPOINT_FILE, is_checkpoint_file, list_files, list_numbered_directories, read_if_present,
    write_atomically,
};
use crate::error::{CliError, PathContext};
use crate::terminal::{self, progress};

/// `submit` keeps K shards in the subdirectory with this prefix and K.
pub const SHARD_DIRECTORY_PREFIX: &str = "shards-of-";

/// Returns the digest of the running executable. A checkpoint is reused only if it has this digest,
/// so that a change to the code or to a dependency never gives stale results.
pub fn get_executable_digest() -> Result<&'static str, CliError> {
    static DIGEST: OnceLock<String> = OnceLock::new();
    if let Some(cached) = DIGEST.get() {
        return Ok(cached);
    }
    let digest = std::env::current_exe().and_then(hash_file).map_err(CliError::Executable)?;
    Ok(DIGEST.get_or_init(|| digest))
}

/// Uses XXH3, because SHA-256 of the executable is a noticeable part of a short run.
fn hash_file(path: PathBuf) -> io::Result<String> {
    let mut hasher = Xxh3Default::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)?;
    Ok(format!("{:032x}", hasher.digest128()))
}

/// Returns the checkpoint path in `directory` for `shard`, or for an unsharded run.
pub fn get_checkpoint_path(directory: &Path, shard: Option<Shard>) -> PathBuf {
    directory.join(shard.map_or(CHECKPOINT_FILE.into(), Shard::file_name))
}

/// Lists the checkpoints under `directory` that `shard`, or an unsharded run, might reuse: those in
/// `directory` itself first, then those in its archive and in its shard directories.
fn find_checkpoints(directory: &Path, shard: Option<Shard>) -> Vec<PathBuf> {
    let mut paths = match shard {
        Some(_) => vec![get_checkpoint_path(directory, shard)],
        None => list_files(directory, is_checkpoint_file).unwrap_or_default(),
    };
    for (_, subdirectory) in
        [list_entries(directory), list_numbered_directories(directory, SHARD_DIRECTORY_PREFIX)]
            .concat()
    {
        paths.extend(find_checkpoints(&subdirectory, shard));
    }
    paths
}

/// A run of an external estimator, and which of its earlier trials it may reuse.
pub enum EstimatorReuse {
    /// None, because its code may have changed.
    Never(EstimatorRun),
    /// Those of the latest run, if that had the same command.
    SameCommand(EstimatorRun),
    /// Those of this run, which is one Slurm submission.
    SameRun(EstimatorRun),
}

impl EstimatorReuse {
    /// Returns the run to record, and whether it continues the `stored` one.
    fn select_run(self, stored: Option<&EstimatorRun>) -> (EstimatorRun, bool) {
        match (self, stored) {
            (Self::SameCommand(run), Some(stored))
                if run.command_digest == stored.command_digest =>
            {
                (stored.clone(), true)
            }
            (Self::SameRun(run), Some(stored)) if run == *stored => (run, true),
            (Self::Never(run) | Self::SameCommand(run) | Self::SameRun(run), _) => (run, false),
        }
    }
}

/// Runs the trials of `simulation` that no checkpoint under `directory` has, and saves its own.
pub fn run_with_checkpoint(
    label: &str,
    simulation: &Simulation,
    directory: &OutputDirectory,
    estimator_reuse: Option<EstimatorReuse>,
) -> Result<(), CliError> {
    let build_digest = get_executable_digest()?;
    let read_checkpoint = |path: PathBuf| {
        let checkpoint = Checkpoint::from_json(&read_if_present(&path).ok()??).ok()?;
        (checkpoint.build() == build_digest).then(|| (path.display().to_string(), checkpoint))
    };
    let (reused, estimator_run) = match estimator_reuse {
        // Archived checkpoints can be of any earlier version of the estimator.
        Some(reuse) if simulation.experiment().has_external_estimator() => {
            let latest = read_checkpoint(get_checkpoint_path(&directory.path, simulation.shard()));
            let (run, is_continued) =
                reuse.select_run(latest.as_ref().and_then(|latest| latest.1.estimator_run()));
            (simulation.resume_from(latest.filter(|_| is_continued)), Some(run))
        }
        _ => {
            let paths = find_checkpoints(&directory.path, simulation.shard());
            (simulation.resume_from(paths.into_iter().filter_map(read_checkpoint)), None)
        }
    };
    if let Some(name) = reused.checkpoint_names.first() {
        let other_files = match reused.checkpoint_names.len() as u64 - 1 {
            0 => String::new(),
            count => format!(" and {}", format_count(count, "other file")),
        };
        let trials = format_count(reused.trial_count, "trial");
        terminal::print_info(format!("{label}: reusing {trials} from {name}{other_files}"));
    }
    let create_checkpoint = || {
        let text = directory.source.as_ref().map(|source| source.text.clone());
        simulation
            .checkpoint(build_digest)
            .with_source(text)
            .with_estimator_run(estimator_run.clone())
    };
    let save_checkpoint = || write_checkpoint(&create_checkpoint(), directory);
    archive_replaced_checkpoint(&create_checkpoint(), directory)?;
    if estimator_run.is_some() {
        // If this run is killed before it saves, `--resume` must not find the earlier run.
        save_checkpoint()?;
    }
    progress::run_simulation_with_saves(label, simulation, save_checkpoint)
}

/// Writes `checkpoint` to its file in `directory`. Call `archive_replaced_checkpoint` first.
pub fn write_checkpoint(
    checkpoint: &Checkpoint,
    directory: &OutputDirectory,
) -> Result<(), CliError> {
    let path = get_checkpoint_path(&directory.path, checkpoint.shard());
    write_atomically(&path, checkpoint.to_json().as_bytes())
}

/// Archives the file in `directory` that `replacement` will overwrite, if work would be lost.
pub fn archive_replaced_checkpoint(
    replacement: &Checkpoint,
    directory: &OutputDirectory,
) -> Result<(), CliError> {
    let path = get_checkpoint_path(&directory.path, replacement.shard());
    let Some(bytes) = read_if_present(&path)? else { return Ok(()) };
    let rejection_reason = match Checkpoint::from_json(&bytes) {
        Err(error @ StoreError::NewerFormat(_)) => return Err(error).with_path(&path),
        Err(error) => Some(error.to_string()),
        Ok(stored) if stored.build() != replacement.build() => Some(format!(
            "it is from another build of intident (digest {:.12}, expected {:.12})",
            stored.build(),
            replacement.build()
        )),
        Ok(stored) => {
            // Merged blocks cannot be split, so an extended run cannot give back a finished one.
            let is_other_finished_run = stored.shard().is_none()
                && stored.is_finished()
                && stored.experiment().digest() != replacement.experiment().digest();
            if replacement.contains(&stored) && !is_other_finished_run {
                return Ok(());
            }
            None
        }
    };
    let archive = Archive::open(&directory.path)?;
    let entry =
        archive.store(&[(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes)])?;
    let (path, entry) = (path.display(), entry.display());
    match rejection_reason {
        Some(reason) => terminal::print_warning(format!(
            "{path} is not reused: {reason}. It is archived in {entry}"
        )),
        None => terminal::print_info(format!("Archived {path} in {entry}")),
    }
    archive.write_differences(read_stored_experiment(replacement.to_json().as_bytes()))
}

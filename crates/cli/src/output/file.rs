//! Reads, lists, locks and atomically writes files.

use std::fs::{self, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{CliError, PathContext, PathError};

pub const RESULTS_FILE: &str = "results.json";
pub const CHECKPOINT_FILE: &str = "checkpoint.json";

pub fn is_shard_file(name: &str) -> bool {
    name.starts_with("shard-") && name.ends_with(".json")
}

pub fn is_checkpoint_file(name: &str) -> bool {
    name == CHECKPOINT_FILE || is_shard_file(name)
}

/// The behaviour when another process holds a directory's lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockMode {
    /// Waits until the lock is released.
    Blocking,
    /// Returns `PathError::Locked`.
    NonBlocking,
}

impl LockMode {
    /// Converts the `--wait` flag.
    pub fn from_wait_flag(wait: bool) -> Self {
        if wait { Self::Blocking } else { Self::NonBlocking }
    }
}

/// Creates `directory` if necessary, and holds its lock `lock_name`, or its main lock, until the
/// returned file is dropped.
pub fn lock_directory(
    directory: &Path,
    lock_name: Option<&str>,
    lock_mode: LockMode,
) -> Result<fs::File, CliError> {
    fs::create_dir_all(directory).map_err(PathError::CreateDirectory).with_path(directory)?;
    let path = directory.join(lock_name.map_or(".lock".into(), |name| format!(".{name}.lock")));
    // Windows cannot lock a file that is open only for appending.
    let file = fs::File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path)
        .with_path(&path)?;
    match file.try_lock() {
        Ok(()) => Ok(()),
        Err(TryLockError::WouldBlock) if lock_mode == LockMode::Blocking => file.lock(),
        Err(TryLockError::WouldBlock) => return Err(PathError::Locked.with_path(directory)),
        Err(TryLockError::Error(error)) => Err(error),
    }
    .map_err(PathError::Lock)
    .with_path(&path)?;
    Ok(file)
}

/// Replaces the file at `path` with `bytes`. On an error, the file is unchanged.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), CliError> {
    AtomicWriteFile::open(path)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit()))
        .map_err(PathError::Write)
        .with_path(path)
}

/// Writes to a `path` from the command line. It may be a device or a pipe, and its parent
/// directories are created if necessary.
pub fn write_user_file(path: &Path, bytes: &[u8]) -> Result<(), CliError> {
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes).with_path(path);
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).with_path(path)?;
    write_atomically(path, bytes)
}

/// Reads the file at `path`, or returns `None` if it does not exist.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, CliError> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(PathError::NotRegularFile.with_path(path)),
        _ => fs::read(path).map(Some).with_path(path),
    }
}

/// Lists the files directly in `directory` whose lower-case name satisfies `predicate`, sorted by
/// name. Hidden files are skipped.
pub fn list_files(
    directory: &Path,
    predicate: impl Fn(&str) -> bool,
) -> Result<Vec<PathBuf>, CliError> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).with_path(directory)? {
        let entry = entry.with_path(directory)?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if predicate(&name) && !name.starts_with('.') && entry.path().is_file() {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Lists the subdirectories of `directory` that are named `prefix` and a number, with that number,
/// in increasing order. An unreadable directory has none.
pub fn list_numbered_directories(directory: &Path, prefix: &str) -> Vec<(u32, PathBuf)> {
    let mut directories: Vec<_> = fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| {
            Some((entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()?, entry.path()))
        })
        .filter(|(_, path)| path.is_dir())
        .collect();
    directories.sort();
    directories
}

/// Whether `name` is a single path component, so that joining it to a directory stays inside it.
pub fn is_single_component(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|file_name| file_name == name)
}

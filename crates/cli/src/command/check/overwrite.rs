//! Refuses outputs that would replace the baseline or an input.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::error::{CliError, PathContext, PathError};
use crate::output::RESULTS_FILE;

/// The absolute form of `path` without symbolic links. It need not exist.
fn resolve_path(path: &Path) -> Result<PathBuf, CliError> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).with_path(path)?.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            component => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// `--junit` replaces only an XML file, which no experiment, table or result is.
pub fn validate_junit_path(path: &Path) -> Result<(), CliError> {
    let resolved = resolve_path(path)?;
    if resolved.is_dir() {
        return Err(PathError::JunitIsDirectory.with_path(path));
    }
    let mut start = Vec::new();
    if resolved.is_file() && !path.starts_with("/dev") {
        std::fs::File::open(&resolved)
            .and_then(|file| file.take(1).read_to_end(&mut start))
            .with_path(path)?;
    }
    if resolved.ends_with(RESULTS_FILE) || !matches!(start[..], [] | [b'<']) {
        return Err(PathError::JunitReplacesFile.with_path(path));
    }
    Ok(())
}

/// `--out` must not write to a directory that holds the baseline of `names`, or to an output
/// directory that holds an input.
pub fn validate_output_directory<'a>(
    path: &Path,
    names: &[String],
    baseline: Option<&Path>,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<(), CliError> {
    let list_directories = |root: &Path, names: &[String]| -> Result<Vec<_>, CliError> {
        let subdirectories = names.iter().map(|name| root.join(name));
        subdirectories.chain([root.into()]).map(|path| resolve_path(&path)).collect()
    };
    let mut protected = baseline.map_or(Ok(Vec::new()), |path| list_directories(path, names))?;
    for input in inputs {
        let directory = resolve_path(input)?.with_file_name("");
        protected.extend(directory.join(RESULTS_FILE).exists().then_some(directory));
    }
    let written = list_directories(path, if names.len() > 1 { names } else { &[] })?;
    if written.iter().any(|directory| protected.contains(directory)) {
        return Err(PathError::OutputReplacesInput.with_path(path));
    }
    Ok(())
}

//! Output directories and their files: results, reports, checkpoints and Slurm submissions.

mod archive;
pub mod checkpoint;
mod collection;
mod directory;
mod file;
mod results;
pub mod submission;

pub use archive::ARCHIVE_DIRECTORY;
pub use collection::{Collection, CollectionIndex};
pub use directory::{ExperimentSource, OutputDirectory, is_generated_file};
pub use file::{
    LockMode, RESULTS_FILE, is_shard_file, list_files, read_if_present, write_user_file,
};
pub use results::{read_results, read_results_if_present, write_results};

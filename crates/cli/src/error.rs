//! The errors of the commands, and the exit status of each.

use std::io;
use std::path::{Path, PathBuf};

use intident_report::ReportError;
use intident_sim::analysis::AnalysisError;
use intident_sim::table::TableError;
use intident_sim::{ExperimentError, StoreError};

/// The process's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    /// A check failed, or the request has no solution.
    Failure = 1,
    InvalidInput = 2,
    Inconclusive = 3,
    Interrupted = 130,
}

/// An error that ends a command.
#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error("{}: {cause}", path.display())]
    Path { path: PathBuf, cause: Box<PathError> },
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    #[error(transparent)]
    Plan(#[from] intident_sim::plan::PlanError),
    #[error(transparent)]
    Check(#[from] intident_sim::gate::CheckError),
    #[error(transparent)]
    Estimator(#[from] intident_sim::external::EstimatorError),
    #[error(transparent)]
    Export(#[from] intident_sim::export::ExportError),
    #[error(
        "--estimator requires an experiment with study = \"comparison\"; `intident new comparison` prints one"
    )]
    EstimatorWithoutComparison,
    #[error(
        "the experiment needs about {required_gb:.1} GB of memory, and the limit is {total_gb:.1} GB; use fewer --threads, cells, steps or paired_regressors"
    )]
    OutOfMemory { required_gb: f64, total_gb: f64 },
    #[error("cannot render the report: {0}")]
    Report(#[from] ReportError),
    #[error("cannot serialise JSON: {0}")]
    Serialisation(#[from] serde_json::Error),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),

    #[error("INTIDENT_SIMD is `{requested}`, but this processor supports only {supported}")]
    UnsupportedSimd { requested: String, supported: String },
    #[error("cannot start the thread pool: {0}")]
    ThreadPool(#[from] rayon::ThreadPoolBuildError),
    #[error("cannot install the signal handlers: {0}")]
    SignalHandler(io::Error),
    #[error("cannot read the intident executable: {0}")]
    Executable(io::Error),
    #[error("{0}. The last checkpoint is intact; run the same command to resume from it")]
    CheckpointWrite(Box<CliError>),
    #[error("Interrupted. The checkpoint is saved; run the same command{} to resume from it.", if *needs_resume_option { " with --resume" } else { "" })]
    Interrupted { needs_resume_option: bool },
    #[error("Interrupted.")]
    InterruptedWithoutCheckpoint,

    #[error("--std-error requires the noise's standard deviation; give --noise-sd")]
    MissingNoiseSd,
    #[error("the number of regressors is unknown; give --regressors")]
    MissingRegressors,
    #[error("invalid --noise-sd: {0}")]
    InvalidNoiseSd(Box<dyn std::error::Error + Send + Sync>),
    #[error("--shard takes one experiment, but {experiment_count} were given; run each separately")]
    ShardOfMultipleExperiments { experiment_count: usize },
    #[error(transparent)]
    Merge(#[from] intident_sim::MergeError),

    #[error(
        "submit sets the job array and the script, and reads the job id; remove the sbatch option {0}"
    )]
    ReservedSbatchOption(String),
    #[error("cannot run sbatch: {0}. Submit from a Slurm login node, or use --dry-run")]
    SbatchSpawn(io::Error),
    #[error("sbatch returned no id for the job {job_name} ({status})")]
    JobRejected { job_name: String, status: std::process::ExitStatus },
    #[error("the intident executable has changed since this job was submitted; submit again")]
    ExecutableChanged,
    #[error("the experiment's table has changed since this job was submitted; submit again")]
    TableChanged,
}

impl CliError {
    pub fn exit_status(&self) -> ExitStatus {
        match self {
            Self::Analysis(AnalysisError::NotIdentified(_)) => ExitStatus::Failure,
            Self::Interrupted { .. } | Self::InterruptedWithoutCheckpoint => {
                ExitStatus::Interrupted
            }
            _ => ExitStatus::InvalidInput,
        }
    }
}

/// An error in one file or directory. `CliError::Path` adds the path to the message.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Table(#[from] TableError),

    #[error("cannot write the file: {0}")]
    Write(io::Error),
    #[error("cannot create the directory: {0}")]
    CreateDirectory(io::Error),
    #[error(
        "cannot lock the file: {0}. Choose an --out on a file system that supports file locks, or have them enabled (the mount option `flock` on Lustre)"
    )]
    Lock(io::Error),
    #[error(
        "the output directory is locked by another process; wait for it, or choose another --out"
    )]
    Locked,
    #[error("not a regular file; move or rename it")]
    NotRegularFile,
    #[error("a path in a Slurm job must be valid UTF-8")]
    NotUtf8,
    #[error("a later submission to this directory supersedes this job")]
    SubmissionSuperseded,
    #[error(
        "the results changed after this job was submitted, so they are not replaced; to replace them, submit again"
    )]
    ResultsChanged,
    #[error("the directory has no .toml file; `intident new variance` prints a template")]
    NoExperiments,
    #[error("it has the same name as {}; rename one of them", other.display())]
    DuplicateExperimentName { other: PathBuf },
    #[error("the name `{0}` is reserved for the directory of archived results; rename the file")]
    ReservedExperimentName(&'static str),
    #[error("the directory has no results.json; give an output directory of `intident run`")]
    NoResults,
    #[error("the entry `{0}` in `experiments` is not the name of a subdirectory")]
    InvalidSubdirectory(String),

    #[error("--junit takes a file path, but this is a directory")]
    JunitIsDirectory,
    #[error("--junit would replace a file that is not a JUnit report; choose another path")]
    JunitReplacesFile,
    #[error(
        "--out would replace the baseline or an input; choose another directory, or store a new baseline with `intident run`"
    )]
    OutputReplacesInput,
    #[error("--seed and --trials do not apply to stored results")]
    OverridesStoredResults,
    #[error(
        "both results.json and {name}/results.json could be the baseline of `{name}`; store the baseline again with `intident run`, or delete the outdated one"
    )]
    AmbiguousBaseline { name: String },
    #[error("no such directory; --baseline takes an output directory of `intident run`")]
    BaselineNotFound,
    #[error(
        "the baseline has no results for these experiments; store them with `intident run --out`"
    )]
    NoBaselineResults,

    #[error("the directory has no shard file; `intident run --shard I/K` writes one")]
    NoShards,
    #[error("no such shard file or directory")]
    ShardNotFound,

    #[error("--cell {cell} is out of range: the cells are numbered from 1 to {cell_count}")]
    CellOutOfRange { cell: usize, cell_count: usize },
    #[error("--trial {trial} is out of range: the cell has {trial_count} trials, numbered from 0")]
    TrialOutOfRange { trial: u64, trial_count: u64 },
    #[error("a trial of splitting is a replicate of many samples, so it cannot be replayed")]
    ReplayOfSplitting,
    #[error(
        "the cell reads x from a table, which results.json does not store; give it with --table"
    )]
    TableRequired,
    #[error(
        "an experiment file has no recorded trials to list; give --trial, or a directory of results"
    )]
    TrialRequired,
}

impl PathError {
    /// Attaches the `path` at which the error occurred.
    pub fn with_path(self, path: &Path) -> CliError {
        CliError::Path { path: path.into(), cause: Box::new(self) }
    }
}

/// Attaches a path to the error of a `Result`.
pub trait PathContext<T> {
    fn with_path(self, path: &Path) -> Result<T, CliError>;
}

impl<T, E: Into<PathError>> PathContext<T> for Result<T, E> {
    fn with_path(self, path: &Path) -> Result<T, CliError> {
        self.map_err(|error| error.into().with_path(path))
    }
}

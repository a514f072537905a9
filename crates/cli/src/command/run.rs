//! `intident run`

use std::path::{Path, PathBuf};

use intident_sim::format::{format_count, format_significant, format_thousands};
use intident_sim::{Shard, Simulation};

use super::estimator::EstimatorOptions;
use super::experiment_file::{ExperimentFile, Overrides, read_experiment_files};
use crate::error::{CliError, PathContext};
use crate::output::checkpoint::{EstimatorReuse, get_checkpoint_path, run_with_checkpoint};
use crate::output::submission::Submission;
use crate::output::{self, Collection, LockMode, OutputDirectory};
use crate::terminal::{self, progress};

#[derive(clap::Args)]
pub struct Run {
    /// Experiment files, or directories of them
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    paths: Vec<PathBuf>,

    /// The output directory [default: results/NAME]. Several experiments get a subdirectory each
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    estimator: EstimatorOptions,

    /// Reuse the trials of the last run with the same --estimator, whose code must be unchanged
    #[arg(long)]
    resume: bool,

    /// Run only shard I of K; `merge` combines the shards
    #[arg(long, value_name = "I/K")]
    shard: Option<Shard>,

    /// List the cells and estimate the time, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Wait if another process has locked the output directory, then resume from its checkpoint
    #[arg(long)]
    wait: bool,

    /// The state that `submit` passes to its jobs
    #[arg(long, hide = true, value_parser = Submission::parse)]
    submission: Option<Submission>,
}

impl Run {
    pub fn run(self) -> Result<(), CliError> {
        let mut files = read_experiment_files(&self.paths, &self.overrides)?;
        if self.shard.is_some() && files.len() > 1 {
            return Err(CliError::ShardOfMultipleExperiments { experiment_count: files.len() });
        }
        self.estimator.attach_to(files.iter_mut().map(|file| &mut file.experiment))?;
        let simulations: Vec<_> = files
            .iter()
            .map(|file| Simulation::new(&file.experiment, self.shard).with_path(&file.path))
            .collect::<Result<_, _>>()?;
        if self.dry_run {
            return files
                .iter()
                .zip(&simulations)
                .try_for_each(|(file, simulation)| print_dry_run(file, simulation));
        }
        files.iter().try_for_each(|file| super::memory::check_memory(&file.experiment))?;
        if let ([file], [simulation]) = (&files[..], &simulations[..]) {
            return self.run_single_experiment(file, simulation);
        }

        let output_path = self.out.as_deref().unwrap_or(Path::new("results"));
        let lock_mode = LockMode::from_wait_flag(self.wait);
        let mut collection = Collection::new(OutputDirectory::open(output_path, lock_mode)?);
        for (file, simulation) in files.iter().zip(simulations) {
            let subdirectory = collection
                .open_subdirectory(&file.name, lock_mode)?
                .with_source(Some(file.source.clone()));
            self.run_simulation(&file.name, &simulation, &subdirectory)?;
            let results = simulation.results();
            terminal::print_summary(&file.name, &results)?;
            let json = results.to_json().into();
            collection.add_results(&file.name, &subdirectory, results, json)?;
        }
        collection.write_report(None)
    }

    fn run_simulation(
        &self,
        label: &str,
        simulation: &Simulation,
        directory: &OutputDirectory,
    ) -> Result<(), CliError> {
        let estimator_reuse = match &self.submission {
            Some(submission) => {
                submission.workload.estimator_run.clone().map(EstimatorReuse::SameRun)
            }
            None if self.resume => self.estimator.create_run().map(EstimatorReuse::SameCommand),
            None => self.estimator.create_run().map(EstimatorReuse::Never),
        };
        run_with_checkpoint(label, simulation, directory, estimator_reuse)
    }

    fn run_single_experiment(
        &self,
        file: &ExperimentFile,
        simulation: &Simulation,
    ) -> Result<(), CliError> {
        let directory = OutputDirectory::open_with_lock_name(
            &file.resolve_output_directory(self.out.as_deref()),
            self.shard.map(Shard::file_name).as_deref(),
            LockMode::from_wait_flag(self.wait),
        )?
        .with_source(Some(file.source.clone()));
        if let Some(shard) = self.shard {
            if let Some(submission) = &self.submission {
                submission.check_shard(&file.experiment)?;
            }
            self.run_simulation(&format!("shard {shard}"), simulation, &directory)?;
            terminal::print_info(format!(
                "Shard {shard} is complete, with {} on {}: {}",
                format_count(simulation.trials(), "trial"),
                format_count(rayon::current_num_threads() as u64, "thread"),
                get_checkpoint_path(&directory.path, self.shard).display()
            ));
        } else {
            self.run_simulation(&file.name, simulation, &directory)?;
            let results = simulation.results();
            terminal::print_summary(&file.name, &results)?;
            output::write_results(&directory, &results, results.to_json().into())?;
            directory.print_report_path();
        }
        Ok(())
    }
}

fn print_dry_run(file: &ExperimentFile, simulation: &Simulation) -> Result<(), CliError> {
    let (experiment, factors) = (&file.experiment, file.experiment.distinguishing_factors());
    let thread_count = rayon::current_num_threads();
    let seconds = terminal::defer_signals(experiment.has_external_estimator(), |stop| {
        simulation.estimate_seconds(stop)
    })?;
    simulation.take_estimator_error()?;
    let seconds: Vec<_> = seconds.iter().map(|seconds| seconds / thread_count as f64).collect();
    let header = std::iter::once("cell")
        .chain(factors.iter().map(|factor| factor.symbol()))
        .chain(["trials", "seconds"]);
    let cells = experiment.cells();
    let rows = cells.iter().zip(&seconds).enumerate().map(|(index, (cell, &seconds))| {
        std::iter::once((index + 1).to_string())
            .chain(factors.iter().map(|&factor| cell.level(factor)))
            .chain([format_thousands(experiment.max_trials()), format_significant(seconds, 2)])
            .collect()
    });
    let duration = match seconds.iter().sum() {
        total_seconds @ ..60.0 => format!("{} seconds", format_significant(total_seconds, 2)),
        total_seconds => progress::format_duration(total_seconds),
    };
    let qualifier = if experiment.precision.is_some() { "at most about" } else { "about" };
    let summary = format!(
        "{}: {}, {qualifier} {duration} on {}",
        file.name,
        format_count(seconds.len() as u64, "cell"),
        format_count(thread_count as u64, "thread")
    );
    terminal::print_stdout(
        terminal::format_table(header, rows, factors.len() + 1)
            + &terminal::format_paragraph(&summary),
    )
}

//! `intident submit`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use intident_sim::format::format_count;
use intident_sim::{Checkpoint, Experiment, Shard, Simulation};

use super::estimator::EstimatorOptions;
use super::experiment_file::{ExperimentFile, Overrides};
use super::slurm::{self, format_here_document};
use crate::error::{CliError, PathContext, PathError};
use crate::output::checkpoint::{
    SHARD_DIRECTORY_PREFIX, get_checkpoint_path, get_executable_digest,
};
use crate::output::submission::{Submission, SubmissionRecord, Workload, read_results_digest};
use crate::output::{LockMode, OutputDirectory, read_if_present};
use crate::terminal::{self, format_shell_command};

/// Slurm sets this variable in every job. `SLURM_CPUS_PER_TASK` can be inherited from another job.
const THREADS_OPTION: &str = r#"--threads "${SLURM_CPUS_ON_NODE:-1}""#;

#[derive(clap::Args)]
pub struct Submit {
    /// The experiment file. The jobs run a copy of it
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// The number of shards, each of which is one array task
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    shards: u32,

    /// The maximum number of tasks that run at once [default: no limit]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    max_parallel: Option<u32>,

    /// The output directory [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    estimator: EstimatorOptions,

    /// Continue the last submission with the same --estimator, whose code must be unchanged
    #[arg(long)]
    resume: bool,

    /// Print the sbatch commands and their scripts, and submit nothing
    #[arg(long)]
    dry_run: bool,

    /// Options for sbatch, given to both jobs
    #[arg(last = true, value_name = "SBATCH_OPTIONS")]
    sbatch_options: Vec<String>,
}

fn to_absolute_string(path: &Path) -> Result<String, CliError> {
    let absolute_path = std::path::absolute(path).with_path(path)?;
    absolute_path.into_os_string().into_string().map_err(|_| PathError::NotUtf8).with_path(path)
}

fn join_job_ids(job_ids: impl IntoIterator<Item = u64>, separator: &str) -> String {
    job_ids.into_iter().map(|job_id| job_id.to_string()).collect::<Vec<_>>().join(separator)
}

/// Removes the jobs that have ended from `record`, and returns the indexes of its active tasks.
fn retain_active_jobs(record: &mut SubmissionRecord) -> BTreeSet<u32> {
    if record.array_job_ids.is_empty() && record.merge_job_id.is_none() {
        return BTreeSet::new();
    }
    // A duplicate task is harmless: it waits for the shard's lock, and then finds no work.
    let jobs = slurm::list_active_jobs(record.cluster.as_deref()).unwrap_or_else(|error| {
        terminal::print_warning(format!(
            "assuming that the earlier jobs have ended, because squeue failed: {error}"
        ));
        Vec::new()
    });
    let is_active = |job_id: &u64| jobs.iter().any(|job| job.0 == *job_id);
    record.array_job_ids.retain(is_active);
    record.merge_job_id = record.merge_job_id.filter(is_active);
    jobs.iter()
        .filter(|job| record.array_job_ids.contains(&job.0))
        .filter_map(|job| job.1)
        .collect()
}

/// Whether `directory` has a finished checkpoint of `shard` for `workload`.
fn is_shard_finished(
    directory: &Path,
    shard: Shard,
    workload: &Workload,
) -> Result<bool, CliError> {
    let checkpoint = read_if_present(&get_checkpoint_path(directory, Some(shard)))?
        .and_then(|bytes| Checkpoint::from_json(&bytes).ok());
    Ok(checkpoint.is_some_and(|checkpoint| {
        checkpoint.build() == workload.executable_digest
            && checkpoint.shard() == Some(shard)
            && checkpoint.experiment().digest() == workload.experiment_digest
            && checkpoint.estimator_run() == workload.estimator_run.as_ref()
            && checkpoint.is_finished()
    }))
}

impl Submit {
    pub fn run(mut self) -> Result<(), CliError> {
        slurm::validate_options(&mut self.sbatch_options)?;
        let file = ExperimentFile::read(&self.file, &self.overrides)?;
        // The job script holds the text, and sbatch rejects a script with CRLF line endings.
        let text = file.source.text.replace("\r\n", "\n");
        let mut experiment = Experiment::parse(&text).with_path(&self.file)?;
        self.estimator.attach_to([&mut experiment])?;
        Simulation::new(&experiment, Shard::all(self.shards).next()).with_path(&self.file)?;
        let executable =
            to_absolute_string(&std::env::current_exe().map_err(CliError::Executable)?)?;
        let output_directory =
            to_absolute_string(&file.resolve_output_directory(self.out.as_deref()))?;
        let output_path = Path::new(&output_directory);
        let shard_path = output_path.join(format!("{SHARD_DIRECTORY_PREFIX}{}", self.shards));
        let shard_directory = to_absolute_string(&shard_path)?;

        // The locks serialise submissions, and detect a file system without locks before queueing.
        let lock =
            |path| OutputDirectory::open_with_lock_name(path, Some("submit"), LockMode::Blocking);
        let _locks =
            if self.dry_run { None } else { Some([lock(output_path)?, lock(&shard_path)?]) };
        let mut record = SubmissionRecord::read(output_path)?;
        let estimator_run = self.estimator.create_run().map(|run| {
            let earlier = record.workload.estimator_run.clone();
            earlier
                .filter(|earlier| self.resume && earlier.command_digest == run.command_digest)
                .unwrap_or(run)
        });
        let workload = Workload {
            estimator_run,
            executable_digest: get_executable_digest()?.into(),
            experiment_digest: experiment.digest(),
            shard_count: self.shards,
        };

        let mut active_tasks = retain_active_jobs(&mut record);
        let active_job_ids =
            join_job_ids(record.array_job_ids.iter().copied().chain(record.merge_job_id), " ");
        if record.workload != workload {
            if !active_job_ids.is_empty() {
                terminal::print_warning(format!(
                    "this submission supersedes the queued jobs, which will write no results. To remove them now, run `scancel {active_job_ids}`"
                ));
            }
            record = SubmissionRecord {
                number: record.number + 1,
                workload: workload.clone(),
                ..Default::default()
            };
            active_tasks.clear();
        }
        let mut new_tasks = Vec::new();
        for shard in Shard::all(self.shards).filter(|shard| !active_tasks.contains(&shard.index()))
        {
            if !is_shard_finished(&shard_path, shard, &workload)? {
                new_tasks.push(shard.index());
            }
        }
        if new_tasks.is_empty() && record.merge_job_id.is_some() {
            terminal::print_always(format!(
                "The experiment is already queued, so nothing is submitted. To change the sbatch options, run `scancel {active_job_ids}` and submit again."
            ));
            return Ok(());
        }

        // The merge waits for earlier arrays whatever their status: their failed tasks run again.
        let mut dependencies = Vec::new();
        if record.array_job_ids.is_empty() {
            record.cluster = None;
        } else {
            dependencies
                .push(format!("afterany:{}", join_job_ids(record.array_job_ids.clone(), ":")));
        }
        let submission = serde_json::to_string(&Submission {
            output_directory: output_path.into(),
            number: record.number,
            workload,
            results_digest: read_results_digest(output_path)?,
        })?;
        let format_command = |subcommand, input, output| {
            let arguments = [
                &executable[..],
                subcommand,
                input,
                "--wait",
                "--out",
                output,
                "--submission",
                &submission,
            ];
            format!("exec {} {THREADS_OPTION}", format_shell_command(arguments))
        };
        if !new_tasks.is_empty() {
            let estimator_arguments = self.estimator.to_arguments();
            let mut command = format_command("run", "/dev/stdin", &shard_directory);
            if !estimator_arguments.is_empty() {
                // The estimator's paths are relative to this directory, whatever sbatch's --chdir is.
                let directory = format_shell_command([to_absolute_string(Path::new("."))?]);
                let arguments = format_shell_command(estimator_arguments);
                command = format!("cd {directory} && {command} {arguments}");
            }
            let command = format!(
                "{command} --shard \"$SLURM_ARRAY_TASK_ID/{}\" {}",
                self.shards,
                format_here_document("END_OF_EXPERIMENT", &text)
            );
            let limit = self.max_parallel.map_or_default(|limit| format!("%{limit}"));
            let options =
                vec![format!("--array={}{limit}", slurm::format_index_ranges(&new_tasks))];
            let job_id = self.submit_job(
                &shard_directory,
                ["intident", "shard-%a.log"],
                options,
                &command,
                &mut record.cluster,
            )?;
            if let Some(job_id) = job_id {
                record.array_job_ids.push(job_id);
                record.merge_job_id = None;
                record.write(output_path)?;
                let shards = format_count(new_tasks.len() as u64, "shard");
                terminal::print_info(format!("Job {job_id} runs {shards} of {}.", self.shards));
            }
            dependencies.push(format!(
                "afterok:{}",
                job_id.map_or("ARRAY_JOB_ID".into(), |id| id.to_string())
            ));
        }

        // If a shard fails, Slurm cancels the merge job instead of leaving it pending.
        let options = match dependencies.join(",") {
            list if list.is_empty() => Vec::new(),
            list => vec![format!("--dependency={list}"), "--kill-on-invalid-dep=yes".into()],
        };
        let command = format_command("merge", &shard_directory, &output_directory);
        record.merge_job_id = self.submit_job(
            &shard_directory,
            ["intident-merge", "merge.log"],
            options,
            &command,
            &mut record.cluster,
        )?;
        if let Some(job_id) = record.merge_job_id {
            record.write(output_path)?;
            let option = if experiment.has_external_estimator() { " with --resume" } else { "" };
            terminal::print_info(format!(
                "Job {job_id} merges the shards into {output_directory}. If a shard fails, submit again{option}."
            ));
        }
        Ok(())
    }

    /// Submits `command` as a job, and returns its id, or `None` in a dry run. The user's sbatch
    /// options override `job_name` and `log_name`, but not `required_options`. The job goes to
    /// `cluster` if that is set, and otherwise sets it, because dependencies do not cross clusters.
    fn submit_job(
        &self,
        shard_directory: &str,
        [job_name, log_name]: [&str; 2],
        required_options: Vec<String>,
        command: &str,
        cluster: &mut Option<String>,
    ) -> Result<Option<u64>, CliError> {
        // Append mode keeps every task's output if the user's --output or --error names one file.
        let mut arguments = vec![
            "--parsable".into(),
            format!("--job-name={job_name}"),
            "--open-mode=append".into(),
        ];
        // sbatch expands % in a log's path, and has no escape for a backslash.
        if !shard_directory.contains('\\') {
            arguments.push(format!("--output={}/{log_name}", shard_directory.replace('%', "%%")));
        }
        arguments.extend(self.sbatch_options.iter().cloned().chain(required_options));
        arguments.extend(cluster.iter().map(|cluster| format!("--clusters={cluster}")));
        let script = format!("#!/bin/sh\n{command}\n");
        if self.dry_run {
            let (arguments, script) =
                (format_shell_command(arguments), format_here_document("END_OF_JOB", &script));
            return terminal::print_stdout(format!("sbatch {arguments} {script}\n")).map(|()| None);
        }
        let (job_id, job_cluster) = slurm::submit_script(job_name, &arguments, &script)?;
        *cluster = job_cluster.or(cluster.take());
        terminal::print_stdout(format!("{job_id}\n")).map(|()| Some(job_id))
    }
}

//! `intident merge`

use std::collections::BTreeMap;
use std::path::PathBuf;

use intident_sim::Checkpoint;

use crate::error::{CliError, PathContext, PathError};
use crate::output::checkpoint::{archive_replaced_checkpoint, write_checkpoint};
use crate::output::submission::Submission;
use crate::output::{
    self, ExperimentSource, LockMode, OutputDirectory, is_shard_file, list_files, read_if_present,
};
use crate::terminal;

#[derive(clap::Args)]
pub struct Merge {
    /// Shard files, or directories of them, in any order
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,

    /// The output directory for the results, plots and report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Wait if another process has locked the output directory
    #[arg(long)]
    wait: bool,

    /// The state that `submit` passes to its jobs
    #[arg(long, hide = true, value_parser = Submission::parse)]
    submission: Option<Submission>,
}

impl Merge {
    pub fn run(self) -> Result<(), CliError> {
        let mut shards = Vec::new();
        for path in &self.shards {
            let shard_paths =
                if path.is_dir() { list_files(path, is_shard_file)? } else { vec![path.clone()] };
            if shard_paths.is_empty() {
                return Err(PathError::NoShards.with_path(path));
            }
            for shard_path in shard_paths {
                let bytes = read_if_present(&shard_path)?
                    .ok_or(PathError::ShardNotFound)
                    .with_path(&shard_path)?;
                let checkpoint = Checkpoint::from_json(&bytes).with_path(&shard_path)?;
                shards.push((shard_path.display().to_string(), checkpoint));
            }
        }
        warn_if_builds_differ(&shards);
        let checkpoint = intident_sim::merge(shards)?;
        let source = checkpoint.source().map(|text| ExperimentSource {
            text: text.into(),
            path: None,
            has_overrides: false,
        });
        let directory = OutputDirectory::open(&self.out, LockMode::from_wait_flag(self.wait))?
            .with_source(source);
        let results = checkpoint.results();
        let json = results.to_json();
        if let Some(submission) = &self.submission {
            submission.check_merge(&json)?;
        }

        // The merged shards are an ordinary checkpoint, which a later `run` can extend.
        archive_replaced_checkpoint(&checkpoint, &directory)?;
        write_checkpoint(&checkpoint, &directory)?;
        output::write_results(&directory, &results, json.into())?;
        terminal::print_summary("merged", &results)?;
        directory.print_report_path();
        Ok(())
    }
}

/// Different builds are not an error, because each processor architecture needs its own.
fn warn_if_builds_differ(shards: &[(String, Checkpoint)]) {
    let mut names_by_build = BTreeMap::<_, Vec<&str>>::new();
    for (name, checkpoint) in shards {
        names_by_build.entry(checkpoint.build()).or_default().push(name);
    }
    if names_by_build.len() > 1 {
        let lines: String = names_by_build
            .iter()
            .map(|(build, names)| format!("\n  build {build:.12}: {}", names.join(", ")))
            .collect();
        terminal::print_warning(format!(
            "the shards are from different builds of intident. The results are valid only if all were built from the same source, and `run` cannot extend them:{lines}"
        ));
    }
}

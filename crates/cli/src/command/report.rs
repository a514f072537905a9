//! `intident report`

use std::path::{Path, PathBuf};

use intident_sim::{Results, claim};

use crate::error::CliError;
use crate::output::{
    self, Collection, CollectionIndex, ExperimentSource, LockMode, OutputDirectory,
};

#[derive(clap::Args)]
pub struct Report {
    /// An output directory of `run`, `merge` or `verify`
    #[arg(value_name = "DIR")]
    directory: PathBuf,

    /// The output directory [default: the input directory]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Also draw the [[plot]] tables of this TOML file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Report {
    /// Reads the results in `directory` and their JSON, and adds the plots of `--plot`.
    fn read_results(&self, directory: &Path) -> Result<(Results, Vec<u8>), CliError> {
        let (mut results, json) = output::read_results(directory)?;
        if let Some(path) = &self.plot {
            results.experiment.read_plots(path)?;
        }
        Ok((results, json))
    }

    pub fn run(self) -> Result<(), CliError> {
        let output_path = self.out.as_ref().unwrap_or(&self.directory);
        let Some(index) = CollectionIndex::read_if_present(&self.directory)? else {
            let (results, json) = self.read_results(&self.directory)?;
            let directory = OutputDirectory::open(output_path, LockMode::NonBlocking)?
                .with_source(ExperimentSource::read_if_present(&self.directory)?);
            output::write_results(&directory, &results, json)?;
            directory.print_report_path();
            return Ok(());
        };
        let mut collection =
            Collection::new(OutputDirectory::open(output_path, LockMode::NonBlocking)?);
        for name in &index.experiments {
            let input_path = self.directory.join(name);
            let (results, json) = self.read_results(&input_path)?;
            let subdirectory = collection
                .open_subdirectory(name, LockMode::NonBlocking)?
                .with_source(ExperimentSource::read_if_present(&input_path)?);
            collection.add_results(name, &subdirectory, results, json)?;
        }
        collection.write_report(
            index.has_verdicts.then(|| claim::evaluate(&collection.experiments)).as_deref(),
        )
    }
}

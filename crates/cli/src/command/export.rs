//! `intident export`

use std::io::{self, Write};
use std::path::PathBuf;

use intident_sim::experiment::parse_count;
use intident_sim::export::export_trials;

use super::estimator::EstimatorOptions;
use crate::error::{CliError, PathError};
use crate::{output, terminal};

#[derive(clap::Args)]
pub struct Export {
    /// A directory of results
    #[arg(value_name = "DIR")]
    directory: PathBuf,

    /// One cell, numbered from 1 [default: every cell]
    #[arg(long, value_name = "C")]
    cell: Option<usize>,

    /// Only the first R trials of each cell [default: every trial]
    #[arg(long, value_name = "R", value_parser = parse_count)]
    trials: Option<u64>,

    /// The table file, if the experiment reads x from one
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,

    #[command(flatten)]
    estimator: EstimatorOptions,
}

impl Export {
    pub fn run(self) -> Result<(), CliError> {
        let (mut results, _) = output::read_results(&self.directory)?;
        let (experiment, cell_count) = (&mut results.experiment, results.cells.len());
        if let Some(cell) = self.cell.filter(|cell| !(1..=cell_count).contains(cell)) {
            return Err(PathError::CellOutOfRange { cell, cell_count }.with_path(&self.directory));
        }
        if let Some(table) = &self.table {
            experiment.attach_table(table)?;
        }
        let has_estimator = self.estimator.is_set();
        if experiment.has_external_estimator() && !has_estimator {
            terminal::print_warning(
                "the external estimator is omitted, because results do not store its trials; give its command with --estimator",
            );
        }
        self.estimator.attach_to([&mut *experiment])?;
        let trial_counts = (results.cells.iter())
            .map(|result| result.tally.trials.min(self.trials.unwrap_or(u64::MAX)));
        let cells: Vec<_> = (experiment.cells().into_iter().zip(trial_counts).zip(1..))
            .filter_map(|(cell, number)| {
                self.cell.is_none_or(|only| only == number).then_some(cell)
            })
            .collect();
        if cells.iter().any(|(cell, _)| cell.is_table_unloaded()) {
            return Err(PathError::TableRequired.with_path(&self.directory));
        }

        let formatter = intident_report::TrialFormatter::new(experiment);
        // The header waits for the first block, so that an error before it leaves the output empty.
        let (mut header, mut write_result) = (formatter.format_header(), Ok(()));
        let write_block = |records: Vec<u8>| {
            let mut stdout = io::stdout().lock();
            write_result = (stdout.write_all(&std::mem::take(&mut header)))
                .and_then(|()| stdout.write_all(&records));
            write_result.is_ok()
        };
        terminal::defer_signals(has_estimator, |stop| {
            let format_block = |cell: &_, trials: &_| formatter.format_records(cell, trials);
            export_trials(&cells, stop, format_block, write_block)
        })??;
        terminal::ignore_broken_pipe(write_result)
    }
}

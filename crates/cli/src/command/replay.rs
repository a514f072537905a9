//! `intident replay`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use intident_engine::Bounds;
use intident_sim::Results;
use intident_sim::experiment::Cell;
use intident_sim::limits::MAX_TRIALS;

use super::experiment_file::{ExperimentFile, Overrides};
use crate::error::{CliError, PathError};
use crate::{output, terminal};

#[derive(clap::Args)]
pub struct Replay {
    /// A directory of results, or an experiment file
    #[arg(value_name = "DIR_OR_FILE")]
    path: PathBuf,

    /// The cell, numbered from 1
    #[arg(long, value_name = "C", default_value = "1")]
    cell: usize,

    /// The trial, numbered from 0. Without it, the failed and extreme trials of each cell are listed
    #[arg(long, value_name = "T")]
    trial: Option<u64>,

    /// Override the seed of an experiment file
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// The table file, if the experiment reads x from one
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

impl Replay {
    pub fn run(self) -> Result<(), CliError> {
        let (mut experiment, results) = if self.path.is_file() {
            let overrides = Overrides { seed: self.seed, trials: None };
            (ExperimentFile::read(&self.path, &overrides)?.experiment, None)
        } else if self.seed.is_some() {
            return Err(PathError::OverridesStoredResults.with_path(&self.path));
        } else {
            let (results, _) = output::read_results(&self.path)?;
            (results.experiment.clone(), Some(results))
        };
        if experiment.is_splitting() {
            return Err(PathError::ReplayOfSplitting.with_path(&self.path));
        }
        let Some(trial) = self.trial else {
            let results = results.ok_or_else(|| PathError::TrialRequired.with_path(&self.path))?;
            return terminal::print_stdout(format_recorded_trials(&results));
        };
        if let Some(table) = &self.table {
            experiment.attach_table(table)?;
        }
        let (cells, index) = (experiment.cells(), self.cell.wrapping_sub(1));
        let Some(cell) = cells.get(index) else {
            let error = PathError::CellOutOfRange { cell: self.cell, cell_count: cells.len() };
            return Err(error.with_path(&self.path));
        };
        // A trial does not depend on the number of trials, which `check --trials` can override.
        let trial_count = results.map_or(MAX_TRIALS, |results| results.cells[index].tally.trials);
        if trial >= trial_count {
            return Err(PathError::TrialOutOfRange { trial, trial_count }.with_path(&self.path));
        }
        if cell.is_table_unloaded() {
            return Err(PathError::TableRequired.with_path(&self.path));
        }
        let mut stdout = BufWriter::new(io::stdout().lock());
        terminal::ignore_broken_pipe(
            intident_sim::replay(cell, trial, &mut stdout).and_then(|()| stdout.flush()),
        )?;
        terminal::print_info(format!(
            "To reproduce the trial's fit:\n  {}",
            format_fit_command(cell)
        ));
        Ok(())
    }
}

/// Formats the table of each cell's failed and extreme trials.
fn format_recorded_trials(results: &Results) -> String {
    let factors = results.experiment.distinguishing_factors();
    let format_list =
        |trials: Vec<u64>| trials.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let rows = results.cells.iter().enumerate().map(|(index, result)| {
        let extreme_trials = result.tally.extreme_trials.iter().map(|&(trial, _)| trial).collect();
        vec![
            (index + 1).to_string(),
            result.cell.describe(&factors),
            format_list(result.tally.failed_trials.clone()),
            format_list(extreme_trials),
        ]
    });
    terminal::format_table(["cell", "settings", "failed trials", "extreme trials"], rows, 4)
}

/// Formats the `fit` command that uses the t and the bounds of `cell`.
fn format_fit_command(cell: &Cell) -> String {
    let regressor_bounds: Vec<_> = (0..cell.regressors).map(|k| cell.x.bounds(k)).collect();
    let has_common_bounds = regressor_bounds.iter().all(|bounds| *bounds == regressor_bounds[0]);
    let format_option = |(k, bounds): (usize, &Bounds)| match bounds {
        Bounds::Sample => String::new(),
        Bounds::Known(low, high) if has_common_bounds => format!(" --bounds {low}:{high}"),
        Bounds::Known(low, high) => format!(" --bounds x{}={low}:{high}", k + 1),
    };
    let option_count = if has_common_bounds { 1 } else { cell.regressors };
    let options: String =
        regressor_bounds.iter().enumerate().take(option_count).map(format_option).collect();
    format!("intident fit DATA --response y --t {}{options}", cell.t)
}

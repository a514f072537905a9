//! Estimates a simulation's cost, run time and memory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use intident_engine::{LANES, Lanes};
use rayon::prelude::*;

use super::{Job, Simulation, assign_blocks};
use crate::experiment::{Cell, Experiment, Noise, VarianceReduction};
use crate::study;
use crate::trial::Runner;

/// A cell with more regressors is timed at this many.
const MAX_TIMED_REGRESSORS: usize = 64;

/// A cell like `cell`, of which a batch of trials takes a small fraction of a second.
fn create_timing_cell(cell: &Cell) -> Cell {
    let mut proxy = cell.clone();
    if cell.variance_reduction == VarianceReduction::Splitting {
        proxy.variance_reduction = VarianceReduction::None;
    }
    // An external estimator may accept only the experiment's n.
    if cell.regressors > MAX_TIMED_REGRESSORS && !cell.has_external_estimator {
        let n = MAX_TIMED_REGRESSORS;
        proxy = Cell {
            regressors: n,
            observations: (cell.observations * n).div_ceil(cell.regressors),
            x: Default::default(),
            noise: Default::default(),
            x_error: Noise::none(),
            paired_terms: (cell.paired_terms * n / cell.regressors).min(n) + 1,
            true_coefficients: cell.true_coefficients[..=n].into(),
            ..proxy
        };
    }
    proxy.observations = proxy.observations.min((2_000_000 / proxy.regressors).max(1000));
    proxy
}

impl Simulation {
    /// Returns the remaining and the total cost, in units of about one draw. Under `precision`, a
    /// cell counts only up to its next precision check.
    #[doc(hidden)]
    pub fn estimate_work(&self) -> (f64, f64) {
        let (mut remaining_cost, mut total_cost) = (0.0, 0.0);
        for job in &self.jobs {
            let (state, block_size) = (job.state(), job.cell.block_size());
            let requested_trials: u64 = assign_blocks(self.shard, &job.cell, state.target)
                .iter()
                .map(|blocks| state.target.min(blocks.end * block_size) - blocks.start * block_size)
                .sum();
            let remaining_trials = requested_trials.saturating_sub(state.merge_tree.trials());
            remaining_cost += remaining_trials as f64 * job.cell.cost();
            total_cost += requested_trials as f64 * job.cell.cost();
        }
        (remaining_cost, total_cost)
    }

    /// Estimates each cell's CPU time at the maximum trial count, by timing a few trials. A large
    /// cell is timed at a smaller size, and one of splitting by plain trials. Both are scaled by cost.
    /// If `stop` is set, it returns early with invalid times.
    pub fn estimate_seconds(&self, stop: &AtomicBool) -> Vec<f64> {
        let estimate_cell_seconds = |job: &Job| {
            let cell = create_timing_cell(&job.cell);
            let max_trials = if cell.has_external_estimator { 256 } else { u64::MAX };
            let trials = (cell.block_size() / 8).clamp(LANES as u64, max_trials);
            let mut runner = Runner::new(Arc::new(study::create_context(&cell, &self.error_slot)));
            // Block 0 is not timed: it allocates the workspace and collects the sample points.
            runner.run(0, LANES as u64, stop)?;
            let start = Instant::now();
            runner.run(1000, trials, stop)?;
            let shard_fraction = self.shard.map_or(1.0, |shard| 1.0 / f64::from(shard.count));
            let seconds = start.elapsed().as_secs_f64() * job.cell.cost() / cell.cost();
            let batch_size = job.cell.block_size().min(LANES as u64);
            let total_trials = self.experiment.max_trials().next_multiple_of(batch_size);
            Some(seconds * shard_fraction * total_trials as f64 / trials as f64)
        };
        let seconds = self.jobs.par_iter().map(|job| estimate_cell_seconds(job).unwrap_or(0.0));
        let seconds = seconds.collect();
        self.error_slot.finish_estimator(self.experiment.external_estimator.as_deref());
        seconds
    }
}

impl Experiment {
    /// An estimate of the peak memory of running it on rayon's current thread pool, and of writing its
    /// results, in bytes.
    pub fn estimate_memory_bytes(&self) -> u64 {
        // A row is held as a tally, as a `Row`, and as JSON and CSV.
        const BYTES_PER_ROW: usize = 2800;
        let (cells, matrix_count) = (self.cells(), if self.study.has_pairs() { 20 } else { 10 });
        let estimate_workspace_bytes = |cell: &Cell| {
            let block_count = self.max_trials().div_ceil(cell.block_size()) as usize;
            let thread_count =
                rayon::current_num_threads().min(cells.len().saturating_mul(block_count));
            thread_count * matrix_count * cell.regressors.pow(2) * size_of::<Lanes>()
        };
        let workspace_bytes = cells.iter().map(estimate_workspace_bytes).max().unwrap_or(0);
        workspace_bytes.max(BYTES_PER_ROW * self.estimate_row_count(cells.len())) as u64
    }
}

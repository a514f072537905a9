//! Stopping a cell at a requested `precision`.

use super::{Job, Simulation};
use crate::experiment::{Experiment, Precision, VarianceReduction};
use crate::study::{self, AsymptoticLimits};

/// The number of trials after which a cell's precision is first checked.
fn get_first_check_trials(variance_reduction: VarianceReduction) -> u64 {
    if variance_reduction == VarianceReduction::Splitting { 16 } else { 1000 }
}

impl Job {
    /// The trial count of the first precision check at or after `block_count` blocks. The checks are
    /// 20% apart, and depend only on the cell and `max_trials`.
    pub(super) fn next_precision_check(&self, block_count: u64, max_trials: u64) -> u64 {
        let block_size = self.cell.block_size();
        let first = get_first_check_trials(self.cell.variance_reduction).div_ceil(block_size);
        std::iter::successors(Some(first), |check| Some(check + check.div_ceil(5)))
            .find(|&check| check >= block_count)
            .map_or(max_trials, |check| max_trials.min(check * block_size))
    }
}

impl Experiment {
    /// An upper bound on the number of trial counts at which a cell can stop. An interval that holds
    /// at level α/count for each of them holds at level α wherever the cell stops.
    pub(crate) fn stopping_point_count(&self) -> f64 {
        self.precision.as_ref().map_or(1.0, |precision| {
            let ratio = precision.max_trials.0 as f64
                / get_first_check_trials(self.variance_reduction) as f64;
            ratio.max(1.0).log(1.2).ceil() + 1.0
        })
    }
}

impl Simulation {
    /// Sets the job's target to its next precision check. Returns false if the cell is finished.
    pub(super) fn extend_trial_target(&self, job: &Job) -> bool {
        let Some(precision) = &self.experiment.precision else { return false };
        let (mut state, max_trials) = (job.state(), precision.max_trials.0);
        let is_finished = state.target == max_trials || {
            let asymptotics = job.asymptotics.get_or_init(|| AsymptoticLimits::of(&job.cell));
            let rows = study::build_rows(&job.cell, &state.merge_tree.total(), asymptotics);
            study::meets_precision(&self.experiment, &job.cell, &rows)
        };
        if !is_finished {
            state.target = job.next_precision_check(state.merge_tree.end_block() + 1, max_trials);
        }
        !is_finished
    }
}

/// Whether a cell that has not met `earlier` cannot have met `precision` either.
pub(super) fn is_as_strict_as(precision: &Precision, earlier: &Precision) -> bool {
    (precision.measure, precision.term) == (earlier.measure, earlier.term)
        && std::mem::discriminant(&precision.mcse) == std::mem::discriminant(&earlier.mcse)
        && precision.mcse.absolute_size(1.0) <= earlier.mcse.absolute_size(1.0)
}

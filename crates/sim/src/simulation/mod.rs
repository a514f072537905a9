//! Schedules an experiment's blocks on all threads.
//!
//! Resuming, extending, sharding and stopping at a precision are one mechanism: each cell has a
//! set of completed blocks, and a run computes the requested blocks that are not in it.

mod checkpoint;
mod cost;
mod merge;
mod resume;
mod shard;
mod stopping;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use checkpoint::{Checkpoint, EstimatorRun};
pub use merge::{MergeError, ShardError, merge};
pub use resume::ReusedTrials;
pub use shard::{ParseShardError, Shard};

use crate::experiment::{Cell, Experiment, ExperimentError};
use crate::external::EstimatorError;
use crate::results::Results;
use crate::study::{self, AsymptoticLimits, AsymptoticResult, compute_asymptotics};
use crate::tally::{BlockMergeTree, Tally};
use crate::trial::{ErrorSlot, Runner};
use shard::assign_blocks;

/// The minimum interval between calls of `on_progress`.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// An experiment's completed and pending trials. They run on rayon's current thread pool.
#[derive(Debug)]
pub struct Simulation {
    experiment: Experiment,
    shard: Option<Shard>,
    jobs: Vec<Job>,
    error_slot: ErrorSlot,
}

/// The simulation of one cell.
#[derive(Debug)]
struct Job {
    cell: Cell,
    state: Mutex<State>,
    /// The asymptotic limits of x's table, if x is a table.
    table_limits: Option<AsymptoticLimits>,
    /// Computed at the first precision check.
    asymptotics: OnceLock<AsymptoticResult>,
}

#[derive(Debug)]
struct State {
    merge_tree: BlockMergeTree,
    /// The trial count at which the cell stops, or next checks its precision.
    target: u64,
}

impl Job {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Experiment {
    /// Runs every trial.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Simulation::new`], and that of an external estimator as text.
    pub fn run(&self) -> Result<Results, ExperimentError> {
        let simulation = Simulation::new(self, None)?;
        simulation.run(&AtomicBool::new(false), &|| {});
        simulation.take_estimator_error()?;
        Ok(simulation.results())
    }
}

impl Simulation {
    /// Creates the simulation of `experiment`, or of one `shard` of it, with no completed trials.
    ///
    /// # Errors
    ///
    /// Returns [`ExperimentError`] if `experiment` is invalid, if its table or external estimator is
    /// not attached, or if it has a `precision` and `shard` is given.
    pub fn new(experiment: &Experiment, shard: Option<Shard>) -> Result<Self, ExperimentError> {
        experiment.validate()?;
        let cells = experiment.cells();
        if cells.iter().any(Cell::is_table_unloaded) {
            let message = "`x.table` is not loaded; call `Experiment::attach_table(path)` first";
            return Err(ExperimentError::without_location("x", message.into()));
        }
        if experiment.has_external_estimator && experiment.external_estimator.is_none() {
            let message =
                "the external estimator is not attached; call `Experiment::attach_estimator` first";
            return Err(ExperimentError::without_location("", message.into()));
        }
        if shard.is_some() && experiment.precision.is_some() {
            let message = "a shard cannot evaluate the Monte Carlo error of all shards together; give `trials` instead";
            return Err(ExperimentError::without_location("precision", message.into()));
        }
        let table_cells: Vec<_> =
            cells.iter().filter(|cell| cell.x.table().is_some()).cloned().collect();
        let mut table_limits = compute_asymptotics(&table_cells).into_iter();
        let trials = experiment.max_trials();
        let mut simulation = Self {
            shard,
            ..Self::from_cells(experiment, cells.into_iter().map(|cell| (cell, trials)))
        };
        simulation.experiment.precision.clone_from(&experiment.precision);
        for job in &mut simulation.jobs {
            job.table_limits = job.cell.x.table().and_then(|_| table_limits.next()?.ok());
            if experiment.precision.is_some() {
                job.state().target = job.next_precision_check(0, trials);
            }
        }
        Ok(simulation)
    }

    /// Creates a simulation of `cells`, each paired with its own trial count.
    pub(crate) fn from_cells(
        experiment: &Experiment,
        cells: impl IntoIterator<Item = (Cell, u64)>,
    ) -> Self {
        let create_job = |(cell, target)| Job {
            cell,
            state: Mutex::new(State { merge_tree: BlockMergeTree::default(), target }),
            table_limits: None,
            asymptotics: OnceLock::new(),
        };
        Self {
            experiment: Experiment { precision: None, ..experiment.clone() },
            shard: None,
            jobs: cells.into_iter().map(create_job).collect(),
            error_slot: ErrorSlot::default(),
        }
    }

    /// Raises every cell's target to `trials`, and keeps the completed full blocks.
    pub(crate) fn extend_to(&self, trials: u64) {
        for job in &self.jobs {
            let mut state = job.state();
            state.merge_tree.truncate_partial_block(trials, job.cell.block_size());
            state.target = trials;
        }
    }

    /// Computes the missing blocks, and calls `on_progress` about ten times a second from a worker
    /// thread. Returns false if `stop` was set first, or if the external estimator failed; the
    /// blocks completed until then are kept.
    pub fn run(&self, stop: &AtomicBool, on_progress: &(dyn Fn() + Sync)) -> bool {
        let last_progress = Mutex::new(Instant::now());
        let on_progress = || {
            if let Ok(mut last_call) = last_progress.try_lock()
                && last_call.elapsed() >= PROGRESS_INTERVAL
            {
                on_progress();
                *last_call = Instant::now();
            }
        };
        let mut pending_cells: Vec<_> = (0..self.jobs.len()).collect();
        while !pending_cells.is_empty()
            && self.run_round(&pending_cells, stop, &on_progress).is_some()
        {
            pending_cells = pending_cells
                .into_par_iter()
                .filter(|&index| self.extend_trial_target(&self.jobs[index]))
                .collect();
        }
        self.error_slot.finish_estimator(self.experiment.external_estimator.as_deref());
        pending_cells.is_empty() && !self.error_slot.is_set()
    }

    /// Returns and clears the failure of the external estimator, after which `run` can resume.
    ///
    /// # Errors
    ///
    /// Returns the first error of the external estimator since the last call, if there was one.
    pub fn take_estimator_error(&self) -> Result<(), EstimatorError> {
        self.error_slot.take()
    }

    /// Threads take blocks in order from one queue. That balances the load for any mix of cell
    /// sizes, and keeps the merge trees small, because adjacent blocks complete close together.
    fn run_round(
        &self,
        pending_cells: &[usize],
        stop: &AtomicBool,
        on_progress: &(dyn Fn() + Sync),
    ) -> Option<()> {
        let blocks = pending_cells.iter().flat_map(|&index| {
            let job = &self.jobs[index];
            let target = job.state().target;
            let assigned = assign_blocks(self.shard, &job.cell, target);
            let missing = job.state().merge_tree.find_missing_blocks(&assigned);
            let context = Arc::new(study::create_context(&job.cell, &self.error_slot));
            missing.into_iter().flatten().map(move |block| (job, context.clone(), block, target))
        });
        blocks.par_bridge().try_for_each_init(
            || None::<Runner>,
            |runner, (job, context, block, target)| {
                if stop.load(Ordering::Relaxed) {
                    return None;
                }
                runner.take_if(|runner| !Arc::ptr_eq(&runner.context, &context));
                let runner = runner.get_or_insert_with(|| Runner::new(context));
                let block_size = job.cell.block_size();
                let tally = runner.run(block, block_size.min(target - block * block_size), stop)?;
                job.state().merge_tree.add_block(block, tally, block_size);
                on_progress();
                Some(())
            },
        )
    }

    /// The experiment that it simulates.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// The shard, or `None` for an unsharded run.
    pub fn shard(&self) -> Option<Shard> {
        self.shard
    }

    /// The number of completed trials, summed over the cells.
    pub fn trials(&self) -> u64 {
        self.jobs.iter().map(|job| job.state().merge_tree.trials()).sum()
    }

    /// Each cell with the tally of its trials so far.
    pub(crate) fn tallies(&self) -> impl Iterator<Item = (&Cell, Tally)> {
        self.jobs.iter().map(|job| (&job.cell, job.state().merge_tree.total()))
    }

    /// Derives the results from the completed trials.
    pub fn results(&self) -> Results {
        let get_tally = |job: &Job| (job.state().merge_tree.total(), job.table_limits.clone());
        let cells = self.jobs.iter().map(|job| job.cell.clone()).collect();
        Results::new(self.experiment.clone(), cells, self.jobs.par_iter().map(get_tally).collect())
    }
}

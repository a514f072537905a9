//! Execution of one block of a cell's trials.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use fearless_simd::{f64x8, prelude::*};
use intident_engine::{
    Estimator, FixedWeights, GroupSums, LANES, Lanes, LeastSquares, Mask, vectorized,
};

use super::external::{ErrorSlot, ExternalRunner};
use super::regressors::RegressorSource;
use super::sampler::Sampler;
use super::splitting::{FAILURE_PROBABILITY, Schedule, Splitter};
use super::{Batch, ERROR, ERROR_HISTOGRAM, GROUP_SIZE, Recorder, Response, TrialRequirements};
use crate::experiment::{Cell, Conditioning, Design, VarianceReduction};
use crate::tally::{BlockAccumulator, HistogramResolution, Tally};

/// The maximum size of a cached fixed design. A larger one is redrawn in each batch.
const MAX_FIXED_DESIGN_BYTES: usize = 1 << 28;

/// The state shared by the threads that simulate one cell.
pub(crate) struct CellContext {
    cell: Cell,
    requirements: TrialRequirements,
    create_recorder: fn(&Cell) -> Box<dyn Recorder>,
    source: Arc<RegressorSource>,
    fixed_design: OnceLock<FixedDesign>,
    /// The result of the pilot run of splitting.
    schedules: OnceLock<Vec<Schedule>>,
    error_slot: ErrorSlot,
}

/// The buffers of the method's estimator, and of least squares if a study requires it.
#[derive(Clone)]
struct EstimatorWorkspace {
    sums: GroupSums,
    estimator: Estimator,
    least_squares: Option<LeastSquares>,
    /// The lanes in which `least_squares` has a unique solution.
    full_rank: Mask,
    /// The buffer of a fixed design's `FixedWeights`.
    class_sums: Vec<Lanes>,
}

/// A fixed design, solved once.
struct FixedDesign {
    workspace: EstimatorWorkspace,
    weights: FixedWeights,
    /// The signal X·B at each observation, if the response includes it.
    signal: Vec<f64>,
}

impl CellContext {
    pub fn new(
        cell: &Cell,
        requirements: TrialRequirements,
        create_recorder: fn(&Cell) -> Box<dyn Recorder>,
        error_slot: &ErrorSlot,
    ) -> Self {
        Self {
            cell: cell.clone(),
            requirements,
            create_recorder,
            source: Arc::new(RegressorSource::new(cell)),
            fixed_design: OnceLock::new(),
            schedules: OnceLock::new(),
            error_slot: error_slot.clone(),
        }
    }

    fn create_sampler(&self) -> Sampler {
        Sampler::new(&self.cell, self.source.clone(), self.requirements.response)
    }

    fn create_workspace(&self) -> EstimatorWorkspace {
        let n = self.cell.regressors;
        let sums = GroupSums::new(n, self.requirements.response != Response::None);
        EstimatorWorkspace {
            sums: if self.requirements.overlaps { sums.with_overlaps() } else { sums },
            estimator: Estimator::new(n).with_relaxation(self.cell.relaxation),
            least_squares: self.requirements.least_squares.then(|| LeastSquares::new(n)),
            full_rank: Mask::NONE,
            class_sums: Vec::new(),
        }
    }

    /// The solved design, if every trial has the same X and its noise can be drawn without it.
    fn get_fixed_design(&self) -> Option<&FixedDesign> {
        let cell = &self.cell;
        // An observation also has its signal.
        let row_bytes = size_of::<f64>()
            + FixedWeights::estimate_row_bytes(cell.regressors, self.requirements.least_squares);
        let fits_in_cache = cell.observations * row_bytes <= MAX_FIXED_DESIGN_BYTES
            || self.requirements.response == Response::None;
        let is_reusable = cell.design == Design::Fixed
            && cell.x_error.is_none()
            && cell.noise.spread().is_none()
            && fits_in_cache;
        is_reusable.then(|| self.fixed_design.get_or_init(|| self.solve_design()))
    }

    fn solve_design(&self) -> FixedDesign {
        let (mut sampler, mut workspace) = (self.create_sampler(), self.create_workspace());
        workspace.estimate_batch(&mut sampler, &AtomicBool::new(false));
        let (mut weights, mut signal) = (FixedWeights::new(&workspace.estimator), Vec::new());
        if self.requirements.response != Response::None {
            sampler.draw(|chunk, cuts| {
                weights.push_chunk(chunk, cuts, self.requirements.least_squares);
                if self.requirements.response == Response::SignalAndNoise {
                    let slopes = self.cell.true_coefficients[1..].iter().enumerate();
                    signal.extend((0..chunk.row_count()).map(|row| {
                        slopes
                            .clone()
                            .map(|(k, slope)| slope * chunk.column(k)[row][0])
                            .sum::<f64>()
                    }));
                }
                true
            });
        }
        FixedDesign { workspace, weights, signal }
    }
}

impl EstimatorWorkspace {
    /// Draws eight samples and applies the method. Returns `None` if `stop` is set meanwhile.
    fn estimate_batch(&mut self, sampler: &mut Sampler, stop: &AtomicBool) -> Option<()> {
        self.sums.clear();
        self.least_squares.iter_mut().for_each(LeastSquares::clear);
        let is_complete = sampler.draw(|chunk, cuts| {
            self.sums.add_chunk(chunk, cuts);
            self.least_squares.iter_mut().for_each(|solver| solver.add_chunk(chunk));
            !stop.load(Ordering::Relaxed)
        });
        is_complete.then(|| {
            self.estimator.update(&mut self.sums, &sampler.cut_finder.cuts);
            if let Some(solver) = &mut self.least_squares {
                self.full_rank = solver.update(&self.sums);
            }
        })
    }
}

/// One thread's workspace for one cell. It allocates only during its first block.
pub(crate) struct Runner {
    pub context: Arc<CellContext>,
    sampler: Sampler,
    workspace: EstimatorWorkspace,
    external: Option<ExternalRunner>,
    splitter: Option<Splitter>,
    recorder: Box<dyn Recorder>,
    accumulator: BlockAccumulator,
    true_coefficients: Vec<Lanes>,
    errors: Vec<Lanes>,
    /// The regressors' standard deviations, which make the slopes' errors comparable.
    regressor_sds: Vec<f64>,
    has_recorded: bool,
}

impl Runner {
    pub fn new(context: Arc<CellContext>) -> Self {
        let (cell, sampler) = (&context.cell, context.create_sampler());
        let term_count = if sampler.response == Response::None { 0 } else { cell.regressors + 1 };
        Self {
            workspace: context.get_fixed_design().map_or_else(
                || context.create_workspace(),
                |fixed_design| fixed_design.workspace.clone(),
            ),
            external: (context.requirements.external)
                .then(|| ExternalRunner::new(cell, context.source.clone()))
                .flatten(),
            splitter: (cell.variance_reduction == VarianceReduction::Splitting)
                .then(|| Splitter::new(cell, context.source.clone())),
            recorder: (context.create_recorder)(cell),
            accumulator: BlockAccumulator::default(),
            true_coefficients: sampler.true_coefficients(),
            errors: Lanes::zeros(term_count),
            regressor_sds: (1..term_count).map(|term| cell.regressor_sd(term - 1)).collect(),
            has_recorded: false,
            sampler,
            context,
        }
    }

    /// Runs the first `trial_count` trials of `block`. Returns `None` if `stop` is set meanwhile,
    /// or the external estimator fails; the runner must not be used after that.
    pub fn run(&mut self, block: u64, trial_count: u64, stop: &AtomicBool) -> Option<Tally> {
        self.run_with_observer(block, trial_count, stop, &mut |_| {})
    }

    /// Like `run`, and also passes each batch to `observe`.
    pub fn run_with_observer(
        &mut self,
        block: u64,
        trial_count: u64,
        stop: &AtomicBool,
        observe: &mut dyn FnMut(&Batch),
    ) -> Option<Tally> {
        let context = self.context.clone();
        if let Some(splitter) = &mut self.splitter {
            let schedules = context.schedules.get_or_init(|| splitter.run_pilot());
            let estimate = Lanes::splat(splitter.run_replicate(schedules, block, stop)?);
            self.accumulator.add_moments(FAILURE_PROBABILITY, &[estimate], Mask::first(1));
            let mut tally = self.accumulator.finish();
            tally.trials = 1;
            return Some(tally);
        }
        let (first_trial, fixed_design) =
            (block * context.cell.block_size(), context.get_fixed_design());
        self.sampler.seek_block(block);
        self.external.iter_mut().for_each(|external| external.seek_block(block));
        let is_cancelled = || stop.load(Ordering::Relaxed) || context.error_slot.is_set();
        for offset in (0..trial_count).step_by(LANES) {
            let remaining_count = (trial_count - offset) as usize;
            if let Some(external) = &mut self.external {
                let result =
                    external.estimate_batch(first_trial + offset, remaining_count, &is_cancelled);
                result.map_err(|error| context.error_slot.store(error)).ok()?;
            }
            match fixed_design {
                Some(fixed_design) => self.estimate_fixed_batch(fixed_design),
                None => self.workspace.estimate_batch(&mut self.sampler, stop)?,
            }
            let has_new_design =
                fixed_design.is_none() || !std::mem::replace(&mut self.has_recorded, true);
            self.record_batch(
                first_trial + offset,
                Mask::first(remaining_count),
                has_new_design,
                observe,
            );
        }
        Some(self.accumulator.finish())
    }

    /// Draws eight responses for a fixed design, and applies its cached weights.
    fn estimate_fixed_batch(&mut self, fixed_design: &FixedDesign) {
        if self.sampler.response == Response::None {
            return;
        }
        let EstimatorWorkspace { estimator, least_squares, class_sums, .. } = &mut self.workspace;
        for (chunk_index, first_row) in
            (0..self.context.cell.observations).step_by(self.sampler.chunk_rows).enumerate()
        {
            fixed_design.weights.add_response_chunk(
                chunk_index,
                self.sampler.draw_response(first_row, &fixed_design.signal),
                class_sums,
                estimator,
                least_squares.as_mut(),
            );
        }
    }

    /// Records the series common to all studies, and then calls the study's recorder.
    fn record_batch(
        &mut self,
        first_trial: u64,
        active: Mask,
        has_new_design: bool,
        observe: &mut dyn FnMut(&Batch),
    ) {
        let (cell, accumulator, estimator) =
            (&self.context.cell, &mut self.accumulator, &self.workspace.estimator);
        let (outcomes, sizes) = (estimator.outcomes(), estimator.group_sizes());
        let included = active
            & if cell.given == Conditioning::Identified {
                outcomes.identified
            } else {
                outcomes.converged
            };
        if !self.errors.is_empty() {
            estimator.solve_limit(&mut self.errors);
        }
        vectorized!(simd => {
            accumulator.add_outcomes(first_trial, active, outcomes);
            // Identically distributed regressors share one series, recorded from the first of them.
            let distinct_sizes = sizes[..cell.distinct_regressor_count()].as_flattened();
            if has_new_design {
                accumulator.add_moments_inline(simd, GROUP_SIZE, distinct_sizes, active);
            } else {
                accumulator.count_moments(GROUP_SIZE, distinct_sizes, active);
            }
            if self.errors.is_empty() {
                let mut min_group_size = f64x8::splat(simd, f64::MAX);
                for size in sizes.as_flattened() {
                    min_group_size = min_group_size.min(size.load(simd));
                }
                accumulator.add_extremes(first_trial, -min_group_size, active);
            } else {
                for (error, true_value) in self.errors.iter_mut().zip(&self.true_coefficients) {
                    *error = (error.load(simd) - true_value.load(simd)).into();
                }
                let mut max_scaled_error = f64x8::splat(simd, 0.0);
                for (error, &scale) in self.errors[1..].iter().zip(&self.regressor_sds) {
                    max_scaled_error = max_scaled_error.max(error.load(simd).abs() * scale);
                }
                accumulator.add_extremes(first_trial, max_scaled_error, included);
                accumulator.add_moments_inline(simd, ERROR, &self.errors, included);
                let resolution = HistogramResolution::Coarse;
                accumulator.add_histograms(ERROR_HISTOGRAM, resolution, &self.errors, included);
            }
        });
        let batch = Batch {
            estimator,
            sums: &self.workspace.sums,
            least_squares: self.workspace.least_squares.as_ref(),
            full_rank: active & self.workspace.full_rank,
            external: self.external.as_ref().map(|external| &external.estimates),
            active,
            true_coefficients: &self.true_coefficients,
            errors: &self.errors,
            non_empty_groups: active & outcomes.non_empty_groups,
            included,
            has_new_design,
            design_lanes: outcomes.non_empty_groups
                & if cell.design == Design::Fixed { Mask::ALL } else { active },
            first_trial,
        };
        self.recorder.record(&batch, accumulator);
        observe(&batch);
    }
}

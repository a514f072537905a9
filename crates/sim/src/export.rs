//! Each trial's estimates and standard errors, recomputed from its seed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use intident_engine::{Lanes, Mask, Spectrum};
use rayon::prelude::*;

use crate::experiment::{Cell, EstimatorKind, Study};
use crate::external::EstimatorError;
use crate::study::{self, BuiltInFits};
use crate::tally::BlockAccumulator;
use crate::trial::{Batch, CellContext, ErrorSlot, Runner};

/// One estimator's result for one term in one trial.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TrialEstimate {
    /// The trial's index, from 0, as `replay` takes it.
    pub trial: u64,
    /// The estimator.
    pub estimator: EstimatorKind,
    /// k, for bₖ.
    pub term: usize,
    /// The estimate, unless the trial failed. The method has one even where its iteration diverges.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// Whether the method's iteration converges in this trial.
    pub converged: bool,
    /// ρ(ε), to a relative error of about 10⁻⁶, unless a group is empty.
    pub spectral_radius: Option<f64>,
}

/// Why trials cannot be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The study draws no response.
    #[error("the experiment draws no noise, so its trials have no estimates to export")]
    NoEstimates,
    /// A cell takes x from a table that is not attached.
    #[error("`x.table` is not loaded; call `Experiment::attach_table(path)` first")]
    TableNotLoaded,
    /// The external estimator failed.
    #[error(transparent)]
    Estimator(#[from] EstimatorError),
}

/// Recomputes the first trials of `cells`, each given with its trial count.
///
/// `format` receives consecutive trials of one cell, on any thread. `write` receives its results in
/// order, and returns false to end the export, as does setting `stop`. Least squares is included if
/// the study measures it, and an external estimator if one is attached.
///
/// # Errors
///
/// Returns [`ExportError`]. Only that of an external estimator can follow a call of `write`.
pub fn export_trials<T: Send>(
    cells: &[(Cell, u64)],
    stop: &AtomicBool,
    format: impl Fn(&Cell, &[TrialEstimate]) -> T + Sync,
    mut write: impl FnMut(T) -> bool,
) -> Result<(), ExportError> {
    if !cells.iter().all(|(cell, _)| study::has_estimates(cell)) {
        return Err(ExportError::NoEstimates);
    } else if cells.iter().any(|(cell, _)| cell.is_table_unloaded()) {
        return Err(ExportError::TableNotLoaded);
    }
    let error_slot = ErrorSlot::default();
    let mut blocks = cells.iter().flat_map(|(cell, trial_count)| {
        let context = Arc::new(create_context(cell, &error_slot));
        let (block_size, trial_count) = (cell.block_size(), *trial_count);
        (0..trial_count).step_by(block_size as usize).map(move |first_trial| {
            (cell, context.clone(), first_trial..trial_count.min(first_trial + block_size))
        })
    });
    let format_block = |(cell, context, trials)| {
        compute_block(cell, context, trials, stop).map(|estimates| format(cell, &estimates))
    };
    // Memory holds one block for each thread.
    loop {
        let round: Vec<_> = blocks.by_ref().take(rayon::current_num_threads()).collect();
        let outputs: Vec<_> = round.into_par_iter().map(format_block).collect();
        if outputs.is_empty() || !outputs.into_iter().all(|output| output.is_some_and(&mut write)) {
            break;
        }
    }
    for (cell, _) in cells {
        error_slot.finish_estimator(cell.external_estimator.as_deref());
    }
    Ok(error_slot.take()?)
}

fn create_context(cell: &Cell, error_slot: &ErrorSlot) -> CellContext {
    let create_recorder = |_: &Cell| Box::new(|_: &Batch, _: &mut BlockAccumulator| {}) as _;
    CellContext::new(cell, BuiltInFits::REQUIREMENTS, create_recorder, error_slot)
}

/// Computes `trials`, which are the start of one block. Returns `None` if it is stopped.
fn compute_block(
    cell: &Cell,
    context: Arc<CellContext>,
    trials: Range<u64>,
    stop: &AtomicBool,
) -> Option<Vec<TrialEstimate>> {
    let (mut fits, mut spectrum) = (BuiltInFits::new(cell), Spectrum::new(cell.regressors));
    let has_least_squares = matches!(cell.study, Study::Efficiency | Study::Comparison);
    let mut records = Vec::new();
    let mut observe = |batch: &Batch| {
        let outcomes = batch.estimator.outcomes();
        fits.update(batch, outcomes.identified);
        if batch.has_new_design {
            spectrum.update(batch.estimator, batch.design_lanes);
        }
        let estimators = (fits.list_estimates(batch)).filter(|&(estimator, _)| {
            has_least_squares || estimator != EstimatorKind::LeastSquares
        });
        for lane in batch.active.lanes() {
            let get_value = |values: Lanes, is_valid: Mask| {
                Some(values[lane]).filter(|value| is_valid.contains(lane) && value.is_finite())
            };
            for (estimator, estimates) in estimators.clone() {
                records.extend((0..=cell.regressors).map(|term| TrialEstimate {
                    trial: batch.first_trial + lane as u64,
                    estimator,
                    term,
                    estimate: get_value(estimates.values[term], estimates.with_value),
                    std_error: get_value(estimates.std_errors[term], estimates.with_std_error),
                    converged: outcomes.converged.contains(lane),
                    spectral_radius: get_value(spectrum.max_modulus, outcomes.non_empty_groups),
                }));
            }
        }
    };
    let (block, trial_count) = (trials.start / cell.block_size(), trials.end - trials.start);
    Runner::new(context).run_with_observer(block, trial_count, stop, &mut observe)?;
    Some(records)
}

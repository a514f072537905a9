//! Sends a cell's trials to an external estimator, and returns its estimates eight at a time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use intident_engine::{LANES, Lanes, Mask};

use super::Estimates;
use super::observations::ObservationSampler;
use super::regressors::RegressorSource;
use crate::experiment::Cell;
use crate::external::{ChunkConsumer, EstimatorError, ExternalEstimator, Reply, Request, Samples};

const MAX_REQUEST_TRIALS: usize = 256;
/// A request has at most this many values (1 MiB), unless eight trials need more.
const MAX_REQUEST_VALUES: usize = 1 << 17;
/// A larger trial is a request of its own, and is streamed, so that memory does not grow with N.
const MAX_BUFFERED_TRIAL_VALUES: usize = 1 << 18;

/// The first error of the external estimator on any thread.
#[derive(Debug, Clone, Default)]
pub(crate) struct ErrorSlot(Arc<Mutex<Option<EstimatorError>>>);

impl ErrorSlot {
    fn lock(&self) -> MutexGuard<'_, Option<EstimatorError>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_set(&self) -> bool {
        self.lock().is_some()
    }

    pub fn store(&self, error: EstimatorError) {
        if !matches!(error, EstimatorError::Cancelled) {
            self.lock().get_or_insert(error);
        }
    }

    /// Calls `finish` on `estimator`, and stores its error.
    pub fn finish_estimator(&self, estimator: Option<&dyn ExternalEstimator>) {
        if let Some(Err(error)) = estimator.map(ExternalEstimator::finish) {
            self.store(error);
        }
    }

    /// Returns the error, if any, and clears the slot.
    pub fn take(&self) -> Result<(), EstimatorError> {
        self.lock().take().map_or(Ok(()), Err)
    }
}

/// One thread's requests for one cell.
pub(super) struct ExternalRunner {
    estimator: Arc<dyn ExternalEstimator>,
    sampler: ObservationSampler,
    true_coefficients: Arc<[f64]>,
    request: Request,
    values: Vec<f64>,
    reply: Reply,
    /// The index in `reply` of the next trial.
    next_index: usize,
    pub estimates: Estimates,
}

/// Copies `values` to `lane` of `terms`, and returns that lane, if they exist and are finite.
fn copy_to_lane(values: Option<&Vec<f64>>, lane: usize, terms: &mut [Lanes]) -> Mask {
    let Some(values) = values.filter(|values| values.iter().all(|value| value.is_finite())) else {
        return Mask::NONE;
    };
    terms.iter_mut().zip(values).for_each(|(term, &value)| term.0[lane] = value);
    Mask::from_lane(lane)
}

impl ExternalRunner {
    /// Returns `None` if `cell` has no external estimator.
    pub fn new(cell: &Cell, source: Arc<RegressorSource>) -> Option<Self> {
        Some(Self {
            estimator: cell.external_estimator.clone()?,
            sampler: ObservationSampler::new(cell, source),
            true_coefficients: cell.true_coefficients.clone(),
            request: Request {
                trials: 0,
                observations: cell.observations,
                regressors: cell.regressors,
                t: cell.t,
                bounds: (0..cell.regressors).map(|k| cell.x.bounds(k)).collect(),
            },
            values: Vec::new(),
            reply: Reply::default(),
            next_index: 0,
            estimates: Estimates::new(cell.regressors + 1),
        })
    }

    pub fn seek_block(&mut self, block: u64) {
        self.sampler.seek_block(block);
    }

    /// Sets `estimates` to those of the eight trials from `first_trial`, of which the block has
    /// `remaining_count` left.
    pub fn estimate_batch(
        &mut self,
        first_trial: u64,
        remaining_count: usize,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(), EstimatorError> {
        let (mut with_value, mut with_std_error) = (Mask::NONE, Mask::NONE);
        for lane in 0..remaining_count.min(LANES) {
            if self.next_index == self.reply.estimates.len() {
                self.request_trials(first_trial + lane as u64, remaining_count, is_cancelled)?;
            }
            let (index, Estimates { values, std_errors, .. }) =
                (self.next_index, &mut self.estimates);
            let trial_std_errors =
                self.reply.std_errors.as_ref().and_then(|all| all[index].as_ref());
            with_value =
                with_value | copy_to_lane(self.reply.estimates[index].as_ref(), lane, values);
            with_std_error = with_std_error | copy_to_lane(trial_std_errors, lane, std_errors);
            self.next_index += 1;
        }
        let estimates = &mut self.estimates;
        (estimates.with_value, estimates.with_std_error) =
            (with_value, with_value & with_std_error);
        for (k, error) in estimates.errors.iter_mut().enumerate() {
            *error = estimates.values[k] - self.true_coefficients[k];
        }
        Ok(())
    }

    /// Sets `reply` to the estimates of up to `max_count` trials from `first_trial`.
    fn request_trials(
        &mut self,
        first_trial: u64,
        max_count: usize,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(), EstimatorError> {
        if is_cancelled() {
            return Err(EstimatorError::Cancelled);
        }
        let values_per_trial = self.request.values_per_trial();
        let is_streamed = values_per_trial > MAX_BUFFERED_TRIAL_VALUES;
        self.request.trials = 1;
        if !is_streamed {
            let batch_count = (MAX_REQUEST_VALUES / (LANES * values_per_trial)).max(1);
            self.request.trials = (LANES * batch_count).min(MAX_REQUEST_TRIALS).min(max_count);
            self.values.resize(self.request.trials * values_per_trial, 0.0);
            for batch in self.values.chunks_mut(LANES * values_per_trial) {
                self.sampler.draw_batch(values_per_trial, batch);
            }
        }
        let produce = &mut |consume: ChunkConsumer| match is_streamed {
            true => self.sampler.stream_trial(first_trial, consume),
            false => _ = consume(&self.values),
        };
        self.reply = self.estimator.estimate(&self.request, Samples { produce, is_cancelled })?;
        self.next_index = 0;
        Ok(self.reply.validate(&self.request)?)
    }
}

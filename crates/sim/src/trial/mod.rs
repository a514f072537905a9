//! The trial loop: draw a batch of eight samples, apply the method, and record the outcomes.

mod cuts;
mod external;
mod noise;
mod observations;
mod regressors;
mod replay;
mod runner;
mod sampler;
mod splitting;
#[cfg(test)]
mod tests;

use intident_engine::{Estimator, GroupSums, Lanes, LeastSquares, Mask};

pub(crate) use external::ErrorSlot;
pub use replay::replay;
pub(crate) use runner::{CellContext, Runner};
pub(crate) use splitting::{FAILURE_PROBABILITY, MIN_PROBABILITY};

use crate::stats::{Histogram, Moments};
use crate::tally::{BlockAccumulator, Series};

/// The sizes of the lower and the upper group of each distinct regressor.
pub(crate) const GROUP_SIZE: Series<Moments> = Series::new("group_size");
/// The limit's error in b₀ to bₙ.
pub(crate) const ERROR: Series<Moments> = Series::new("error");
/// The histograms of [`ERROR`].
pub(crate) const ERROR_HISTOGRAM: Series<Histogram> = Series::new("error");

/// What a study records of each batch, besides outcomes, group sizes and the limit's errors.
pub(crate) trait Recorder: Send {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator);
}

impl<F: FnMut(&Batch, &mut BlockAccumulator) + Send> Recorder for F {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        self(batch, accumulator);
    }
}

/// The quantities that a study requires of each trial, besides ε and its convergence.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TrialRequirements {
    pub response: Response,
    /// Whether to count the groups' overlaps, which [`intident_engine::Covariance`] requires.
    pub overlaps: bool,
    pub least_squares: bool,
    /// Whether to send the trials to the cell's external estimator, if it has one.
    pub external: bool,
}

impl TrialRequirements {
    /// X only, without a response.
    pub const DESIGN_ONLY: Self =
        Self { response: Response::None, overlaps: false, least_squares: false, external: false };
    /// The errors of the estimates.
    pub const ERRORS: Self = Self { response: Response::NoiseOnly, ..Self::DESIGN_ONLY };
}

/// The response that is passed to the estimator.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Response {
    /// No response; no noise is drawn.
    None,
    /// F minus the signal b₀ + X·B. The limit is linear in F, so this gives its error directly,
    /// without cancellation against the signal.
    NoiseOnly,
    /// F itself.
    SignalAndNoise,
}

/// One estimator's results for b₀ to bₙ in eight trials.
#[derive(Debug, Clone)]
pub(crate) struct Estimates {
    pub values: Vec<Lanes>,
    /// The values minus the true coefficients.
    pub errors: Vec<Lanes>,
    pub std_errors: Vec<Lanes>,
    /// The trials in which `values` and `errors` are valid.
    pub with_value: Mask,
    /// Those of `with_value` in which `std_errors` are valid.
    pub with_std_error: Mask,
}

impl Estimates {
    pub fn new(term_count: usize) -> Self {
        let [values, errors, std_errors] = [term_count; 3].map(Lanes::zeros);
        Self { values, errors, std_errors, with_value: Mask::NONE, with_std_error: Mask::NONE }
    }
}

/// Eight trials, one per SIMD lane, as passed to a [`Recorder`].
pub(crate) struct Batch<'a> {
    pub estimator: &'a Estimator,
    pub sums: &'a GroupSums,
    pub least_squares: Option<&'a LeastSquares>,
    /// The trials in which least squares is computed, and has a unique solution.
    pub full_rank: Mask,
    pub external: Option<&'a Estimates>,
    /// The lanes that hold a requested trial.
    pub active: Mask,
    /// The coefficients of the response's signal: zeros under [`Response::NoiseOnly`].
    pub true_coefficients: &'a [Lanes],
    /// The limit minus the true coefficient, for b₀ to bₙ.
    pub errors: &'a [Lanes],
    /// The trials in which no group is empty.
    pub non_empty_groups: Mask,
    /// The trials that moments of the estimates are taken over.
    pub included: Mask,
    /// False when X equals the previous batch's, so that cached functions of X remain valid.
    pub has_new_design: bool,
    /// The lanes in which functions of X are needed, by this batch or by later ones with the same X.
    pub design_lanes: Mask,
    /// The index of the trial in lane 0.
    pub first_trial: u64,
}

//! Compares an external estimator with the method's limit (12) in each trial.
//!
//! The limit is linear in F, so a change δF moves term k by at most √Cₖₖ·‖δF‖. Each tolerance is
//! that bound for a change of the size of rounding. It therefore holds in any units, and grows as
//! I − ε approaches singularity.

use intident_engine::Mask;

use crate::experiment::Cell;
use crate::study::estimates::LinearFit;
use crate::tally::{BlockAccumulator, Mismatch, Series};
use crate::trial::{Batch, Estimates};

/// The number of trials in which the external estimator differs from the method.
pub(crate) const MISMATCHED: Series<u64> = Series::new("external_mismatched");

/// The allowed change in F, relative to its size about its mean. It admits an iterative solver.
const CENTRED_TOLERANCE: f64 = 1e-8;
/// The allowed change in F, relative to its size about 0.
const OFFSET_TOLERANCE: f64 = 1e-13;
/// Above this ratio of a slope's variance to that of an orthogonal design, whether I − ε counts as
/// singular depends on the implementation.
const MAX_VARIANCE_INFLATION: f64 = 1e14;

pub(super) struct ConformanceRecorder {
    observation_count: f64,
    true_coefficients: Vec<f64>,
    /// The scale of each observed regressor.
    regressor_scales: Vec<f64>,
    /// The allowed change in F for each unit of each coefficient.
    unit_tolerances: Vec<f64>,
}

impl ConformanceRecorder {
    pub fn new(cell: &Cell) -> Self {
        let x_error_scale = cell.x_error.scale();
        let regressor_scales: Vec<_> =
            (0..cell.regressors).map(|k| cell.regressor_sd(k) + x_error_scale).collect();
        let slope_tolerances = regressor_scales.iter().enumerate().map(|(k, scale)| {
            CENTRED_TOLERANCE * scale + OFFSET_TOLERANCE * cell.regressor_mean(k).abs()
        });
        Self {
            observation_count: cell.observations as f64,
            true_coefficients: cell.true_coefficients.to_vec(),
            unit_tolerances: std::iter::once(OFFSET_TOLERANCE).chain(slope_tolerances).collect(),
            regressor_scales,
        }
    }

    pub fn record(
        &self,
        batch: &Batch,
        method: &LinearFit,
        external: &Estimates,
        accumulator: &mut BlockAccumulator,
    ) {
        let (limit, identified) = (&method.estimates.values, batch.estimator.outcomes().identified);
        // ‖δF‖: that of the residuals, and then of each term of the signal.
        let mut response_tolerance = method.residual_squares.map(f64::sqrt) * CENTRED_TOLERANCE;
        for (k, unit_tolerance) in self.unit_tolerances.iter().enumerate() {
            let magnitude = limit[k].map(f64::abs) + self.true_coefficients[k].abs();
            response_tolerance += magnitude * (unit_tolerance * self.observation_count.sqrt());
        }
        let find_differing_lanes = |k: usize| {
            let difference = external.values[k] - limit[k];
            let tolerance = method.unit_variances[k].map(f64::sqrt) * response_tolerance;
            Mask::from_fn(|lane| difference[lane].abs() > tolerance[lane])
        };
        let slopes = method.unit_variances[1..].iter().zip(&self.regressor_scales);
        let well_conditioned = slopes.fold(Mask::ALL, |mask, (&variance, scale)| {
            let inflation = variance * (self.observation_count * scale * scale);
            mask & Mask::from_fn(|lane| inflation[lane] < MAX_VARIANCE_INFLATION)
        });
        let differing = (0..limit.len()).fold(Mask::NONE, |mask, k| mask | find_differing_lanes(k));
        let mismatched = (external.with_value & identified & well_conditioned & differing)
            | (external.with_value & !batch.non_empty_groups)
            | (!external.with_value & batch.included & well_conditioned);
        accumulator.add_counts(MISMATCHED, &[mismatched], batch.active);
        if let Some(lane) = mismatched.lanes().next() {
            let has_both = (external.with_value & identified).contains(lane);
            let term =
                (0..limit.len()).find(|&k| has_both && find_differing_lanes(k).contains(lane));
            let term = term.unwrap_or(0);
            accumulator.add_mismatch(Mismatch {
                trial: batch.first_trial + lane as u64,
                term,
                external: external.with_value.contains(lane).then(|| external.values[term][lane]),
                method: identified.contains(lane).then(|| limit[term][lane]),
            });
        }
    }
}

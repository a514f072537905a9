//! The mean of each iterate against B − εᵐ⁺¹B, the bias of the limit, and the number of steps.

use std::sync::Arc;

use intident_engine::Lanes;

use super::iterates::{ExactVariance, IterateErrors, STEP_ERROR};
use super::{Curve, Definition, Plot, RowBuilder, XAxis, steps_and_limit};
use crate::experiment::{Cell, Conditioning, Measure, Prediction, Step, Term};
use crate::limits;
use crate::stats::{Estimate, Histogram, Moments, Support};
use crate::tally::{BlockAccumulator, HistogramResolution, Series};
use crate::trial::{Batch, Recorder, Response, TrialRequirements};

/// −εᵐ⁺¹B for each step and term.
const STEP_BIAS: Series<Moments> = Series::new("step_bias");
/// The number of steps to come within `tolerance` of the limit.
const STEP_COUNT: Series<Histogram> = Series::new("steps");

pub(super) const STUDY: Definition = Definition {
    plots: &[Plot::Curve(Curve {
        name: "expectation",
        x_axis: XAxis::Step,
        predictions: &[(Prediction::Exact, "B − εᵐ⁺¹B, from (11)")],
        ..Curve::of(Measure::Mean, "Mean of the iterates", "mean of {}")
    })],
    requirements: |_| TrialRequirements {
        response: Response::SignalAndNoise,
        overlaps: true,
        ..TrialRequirements::ERRORS
    },
    recorder: create_recorder,
    add_rows,
};

const STEP_QUANTILES: [(Measure, f64); 3] =
    [(Measure::StepsQ50, 0.5), (Measure::StepsQ90, 0.9), (Measure::StepsQ99, 0.99)];

fn create_recorder(cell: &Cell) -> Box<dyn Recorder> {
    let (mut iterate_errors, mut exact) = (IterateErrors::new(cell), ExactVariance::new(cell));
    let (mut limit, tolerance) = (Lanes::zeros(cell.regressors + 1), cell.tolerance);
    Box::new(move |batch: &Batch, accumulator: &mut BlockAccumulator| {
        iterate_errors.compute(batch);
        accumulator.add_moments(STEP_ERROR, &iterate_errors.errors, batch.included);
        accumulator.add_moments(STEP_BIAS, &iterate_errors.biases, batch.included);
        exact.record(batch, accumulator);

        let converged = batch.included & batch.estimator.outcomes().converged;
        for (k, limit) in limit.iter_mut().enumerate() {
            *limit = batch.true_coefficients[k] + batch.errors[k];
        }
        let steps = iterate_errors.iterates.steps_to_converge(
            batch.estimator,
            &limit,
            (tolerance, limits::MAX_STEP),
            converged,
        );
        accumulator.add_histograms(STEP_COUNT, HistogramResolution::Fine, &[steps], converged);
    })
}

fn add_rows(builder: &mut RowBuilder) {
    let (cell, tally) = (builder.cell, builder.tally);
    let (rounding, zero_bias) = (builder.compute_rounding(), builder.predict_zero_bias());
    for measure in [Measure::Bias, Measure::Mean] {
        for (index, step) in steps_and_limit(cell).enumerate() {
            let tails = builder.error_tails(step, 1);
            for (k, term) in builder.terms() {
                let [errors, biases] = [STEP_ERROR, STEP_BIAS]
                    .map(|series| tally.moments(series, index * (cell.regressors + 1) + k));
                let shift = if measure == Measure::Mean { cell.true_coefficients[k] } else { 0.0 };
                let has_mean = step == Step::Limit || (biases.count > 0 && !biases.is_saturated());
                let exact =
                    zero_bias.and_then(|_| has_mean.then_some(shift + biases.mean).ok_or(""));
                let at_limit =
                    zero_bias.and_then(|_| (step == Step::Limit).then_some(shift).ok_or(""));
                let estimate = Estimate::shifted_mean(&errors, shift)
                    .with_rounding(rounding[k] + f64::EPSILON * shift.abs());
                builder
                    .add_moment(measure, term, estimate, tails)
                    .set_step(step)
                    .set_paper(exact)
                    .set_exact(exact)
                    .set_corrected(at_limit);
            }
        }
    }
    let step_counts = Arc::new(tally.histogram(STEP_COUNT, 0));
    for (measure, probability) in STEP_QUANTILES {
        let estimate = Estimate::quantile(&step_counts, probability, Support::Integer);
        let is_past_limit = estimate.trials() > 0 && estimate.value().is_none();
        builder
            .add_row(measure, Term::All, estimate)
            .set_given(Conditioning::Converged)
            .set_note_if_empty(if is_past_limit { "more than 10,000 steps" } else { "" });
    }
    builder.add_variance_rows();
    builder.add_error_quantile_rows();
}

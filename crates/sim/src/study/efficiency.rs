//! The method against least squares, on the same draws.

use intident_engine::Lanes;

use super::estimates::write_paired_errors;
use super::{Curve, Definition, Plot, RowBuilder, XAxis, variance};
use crate::experiment::{Cell, Measure, Prediction, Step};
use crate::stats::{Estimate, Moments};
use crate::tally::{BlockAccumulator, Series};
use crate::trial::{Batch, ERROR, Recorder, TrialRequirements};

/// The least squares errors, then their sums with the method's errors, then the differences.
const LEAST_SQUARES: Series<Moments> = Series::new("least_squares");

pub(super) const STUDY: Definition = Definition {
    plots: &[
        Plot::BestT,
        Plot::Curve(Curve {
            x_axis: XAxis::T,
            predictions: &[(Prediction::Corrected, "corrected, second order in 1/N")],
            ..Curve::of(
                Measure::Efficiency,
                "Efficiency against least squares",
                "Var of least squares / Var {}",
            )
        }),
        Plot::Curve(Curve {
            x_axis: XAxis::T,
            reference: Some(0.0),
            secondary_measure: Some((Measure::LeastSquaresBias, "least squares")),
            ..Curve::of(Measure::Bias, "Bias of the method and of least squares", "bias of {}")
        }),
    ],
    requirements: |cell| TrialRequirements {
        least_squares: true,
        ..variance::get_requirements(cell)
    },
    recorder: create_recorder,
    add_rows,
};

fn create_recorder(cell: &Cell) -> Box<dyn Recorder> {
    let (terms, mut variance_recorder) = (cell.regressors + 1, variance::create_recorder(cell));
    let (mut errors, mut values) = (Lanes::zeros(terms), Vec::new());
    Box::new(move |batch: &Batch, accumulator: &mut BlockAccumulator| {
        variance_recorder.record(batch, accumulator);
        let Some(least_squares) = batch.least_squares else { return };
        least_squares.write_estimate(batch.estimator, &mut errors);
        write_paired_errors(&errors, batch.errors, &mut values);
        accumulator.add_moments(LEAST_SQUARES, &values, batch.included);
    })
}

fn add_rows(builder: &mut RowBuilder) {
    let (cell, tally) = (builder.cell, builder.tally);
    let [bias_tails, tails] = [1, 2].map(|order| builder.error_tails(Step::Limit, order));
    for (k, term) in builder.terms() {
        let [least_squares, sum, difference] =
            [0, 1, 2].map(|part| tally.moments(LEAST_SQUARES, part * (cell.regressors + 1) + k));
        let variances = builder.predict_variances(k);
        let variance = variances.and_then(|(_, least_squares)| least_squares);
        let efficiency = variances.and_then(|(method, least_squares)| Ok(least_squares? / method));
        let bias = builder.predict_zero_bias();

        // Under i.i.d. noise least squares is the best linear unbiased estimator, and so is
        // uncorrelated with its difference from any other.
        let moments = [&least_squares, &tally.moments(ERROR, k), &sum, &difference];
        let ratio = Estimate::variance_ratio(moments, cell.iid_noise_sd().is_ok());
        for (measure, estimate, tails, corrected) in [
            (Measure::Efficiency, ratio, tails, efficiency),
            (Measure::LeastSquaresVariance, Estimate::variance(&least_squares), tails, variance),
            (Measure::LeastSquaresBias, Estimate::mean(&least_squares), bias_tails, bias),
        ] {
            builder.add_moment(measure, term, estimate, tails).set_corrected(corrected);
        }
    }
    variance::add_rows(builder);
}

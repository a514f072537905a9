//! The variance of the limit, against (14) and its correction.

use super::iterates::ExactVariance;
use super::{Curve, Definition, Plot, RowBuilder, YScale};
use crate::experiment::{Cell, Design, Measure, Prediction};
use crate::tally::BlockAccumulator;
use crate::trial::{Batch, Recorder, TrialRequirements};

pub(super) const STUDY: Definition = Definition {
    plots: &[
        Plot::Curve(Curve {
            y_scale: YScale::Log,
            predictions: &[
                (Prediction::Paper, "paper: (14)"),
                (Prediction::Corrected, "corrected, second order in 1/N"),
                (Prediction::Exact, "exact given X"),
            ],
            ratio_to: Some(Prediction::Corrected),
            ..Curve::of(Measure::Variance, "Variance of the estimate", "Var {}")
        }),
        Plot::Curve(Curve {
            name: "quantiles",
            y_scale: YScale::Log,
            secondary_measure: Some((Measure::ErrorQ75, "the 75% quantile")),
            ..Curve::of(Measure::ErrorQ95, "The 95% quantile of the error", "error in {}")
        }),
    ],
    requirements: get_requirements,
    recorder: create_recorder,
    add_rows,
};

/// A fixed design has one C, which is computed once.
pub(super) fn get_requirements(cell: &Cell) -> TrialRequirements {
    TrialRequirements { overlaps: cell.design == Design::Fixed, ..TrialRequirements::ERRORS }
}

pub(super) fn has_exact_variance(cell: &Cell) -> bool {
    cell.design == Design::Fixed && cell.iid_noise_sd().is_ok()
}

pub(super) fn create_recorder(cell: &Cell) -> Box<dyn Recorder> {
    let mut exact = has_exact_variance(cell).then(|| ExactVariance::new(cell));
    Box::new(move |batch: &Batch, accumulator: &mut BlockAccumulator| {
        exact.iter_mut().for_each(|exact| exact.record(batch, accumulator))
    })
}

pub(super) fn add_rows(builder: &mut RowBuilder) {
    builder.add_bias_rows(builder.cell.design == Design::Fixed);
    builder.add_variance_rows();
    builder.add_error_quantile_rows();
}

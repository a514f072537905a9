//! The variance study by conditional Monte Carlo: the mean over designs of the exact σ²C.

use intident_engine::Lanes;

use super::iterates::ExactVariance;
use super::{Definition, RowBuilder, variance};
use crate::experiment::{Cell, Correlation, Design, Measure};
use crate::stats::{Estimate, Moments};
use crate::tally::{BlockAccumulator, Series};
use crate::trial::{Batch, Recorder, TrialRequirements};

/// The diagonal of C. Exchangeable slopes each have their mean.
const CONDITIONAL_VARIANCE: Series<Moments> = Series::new("conditional_variance");

pub(super) const STUDY: Definition = Definition {
    requirements: |_| TrialRequirements { overlaps: true, ..TrialRequirements::DESIGN_ONLY },
    recorder: create_recorder,
    add_rows,
    ..variance::STUDY
};

/// Whether every slope has the same variance over designs.
fn has_exchangeable_slopes(cell: &Cell) -> bool {
    cell.design == Design::Random
        && cell.x.regressor_count().is_none()
        && !matches!(cell.x.correlation(), Some(Correlation::Matrix(_)))
}

fn create_recorder(cell: &Cell) -> Box<dyn Recorder> {
    let mut exact = ExactVariance::new(cell);
    let (is_exchangeable, n) = (has_exchangeable_slopes(cell), cell.regressors as f64);
    Box::new(move |batch: &Batch, accumulator: &mut BlockAccumulator| {
        let variances = exact.update(batch);
        if is_exchangeable {
            let mean = variances[1..].iter().fold(Lanes::ZERO, |sum, &variance| sum + variance) / n;
            variances[1..].fill(mean);
        }
        accumulator.add_moments(CONDITIONAL_VARIANCE, variances, batch.included);
    })
}

fn add_rows(builder: &mut RowBuilder) {
    let tails = builder.conditional_variance_tails();
    let noise_variance = builder.cell.noise.sd().unwrap_or(f64::NAN).powi(2);
    for (k, term) in builder.terms() {
        let estimate =
            Estimate::mean(&builder.tally.moments(CONDITIONAL_VARIANCE, k).scale(noise_variance));
        let corrected = builder.predict_variances(k).map(|variances| variances.0);
        let paper = builder.predict_variance_14(k);
        builder
            .add_moment(Measure::Variance, term, estimate, tails)
            .set_corrected(corrected)
            .set_paper(paper);
    }
}

//! The bias and RMSE of an external estimator's clipped errors.
//!
//! A clipped error is bounded, so its moments have confidence intervals whatever the estimator's
//! tails. The errors are recorded at many levels. An expectation uses one that follows from the
//! cell and its own condition, and never from the sample.

use intident_engine::Lanes;

use super::compute_term_sensitivity;
use super::recorder::EstimatorSeries;
use crate::experiment::{Cell, EstimatorKind, Measure, Term};
use crate::stats::{Estimate, Interval, Moments, Tails};
use crate::study::{AsymptoticResult, Row, RowBuilder};
use crate::tally::{BlockAccumulator, Series, Tally};
use crate::trial::Estimates;

/// For each term and level, the error divided by the level and clipped to [−1, 1].
const CLIPPED_ERROR: Series<Moments> = Series::new("external_clipped_error");
/// The recorded levels are the term's error scale times 2 to these powers.
const LEVEL_EXPONENTS: std::ops::Range<i32> = -4..20;
/// The level is at least this multiple of the condition's limits, so that clipping alone cannot
/// satisfy the condition.
const MIN_LEVEL_PER_LIMIT: f64 = 4.0;
/// For a bias it is also at least this multiple of the error scale, so that the clipped mean of a
/// skewed error stays close to its mean.
const MIN_LEVEL_PER_SCALE: f64 = 16.0;

/// The rough size of the error of least squares in each term of `cell`.
fn compute_error_scales(cell: &Cell) -> Vec<f64> {
    let slope_norm = cell.true_coefficients[1..].iter().copied().fold(0.0, f64::hypot);
    let [noise, x_error] = [&cell.noise, &cell.x_error].map(|noise| {
        // Averaging does not reduce noise that has no variance.
        noise.scale() / noise.sd().map_or(1.0, |_| (cell.observations as f64).sqrt())
    });
    let scale = match noise + slope_norm * x_error {
        0.0 => 1e-8 * crate::study::compute_signal_scale(cell).max(1e-8),
        scale => scale,
    };
    (0..=cell.regressors).map(|k| scale * compute_term_sensitivity(cell, k)).collect()
}

pub(super) struct ClippedRecorder {
    inverse_scales: Vec<f64>,
    values: Vec<Lanes>,
}

impl ClippedRecorder {
    pub fn new(cell: &Cell) -> Self {
        let inverse_scales = compute_error_scales(cell).into_iter().map(f64::recip).collect();
        Self { inverse_scales, values: Vec::new() }
    }

    pub fn record(&mut self, external: &Estimates, accumulator: &mut BlockAccumulator) {
        self.values.clear();
        for (&error, inverse_scale) in external.errors.iter().zip(&self.inverse_scales) {
            let mut ratio = error * (inverse_scale * 2_f64.powi(-LEVEL_EXPONENTS.start));
            for _ in LEVEL_EXPONENTS {
                self.values.push(ratio.map(|ratio| ratio.clamp(-1.0, 1.0)));
                ratio = ratio * 0.5;
            }
        }
        accumulator.add_moments(CLIPPED_ERROR, &self.values, external.with_value);
    }
}

/// If `row` is the bias or RMSE of an external estimator, returns the level at which to clip its
/// errors for the condition `allowed`, and the clipped estimate. That is `None` if the level is
/// above the recorded ones, and an error exceeds it.
pub(crate) fn clip_moment(
    (cell, tally, asymptotics): (&Cell, &Tally, &AsymptoticResult),
    row: &Row,
    allowed: Interval,
) -> Option<(f64, Option<Estimate>)> {
    let (EstimatorKind::External, Measure::Bias | Measure::Rmse, Term::Coefficient(k)) =
        (row.estimator, row.measure, row.term)
    else {
        return None;
    };
    let scale = compute_error_scales(cell)[k];
    let limits = [allowed.lower, allowed.upper].into_iter().filter(|limit| limit.is_finite());
    let mut min_level = MIN_LEVEL_PER_LIMIT * limits.map(f64::abs).fold(0.0, f64::max);
    if row.measure == Measure::Bias {
        // Correlated regressors make the errors larger than `scale`.
        let variance = RowBuilder::new(cell, tally, asymptotics).predict_variances(k);
        let sd = variance.and_then(|variances| variances.1).map_or(0.0, f64::sqrt);
        min_level = min_level.max(MIN_LEVEL_PER_SCALE * scale.max(sd / 2.0));
    }
    let exponent = ((min_level / scale).log2().ceil() as i32).max(LEVEL_EXPONENTS.start);
    let level = scale * 2_f64.powi(exponent);
    let moments = if LEVEL_EXPONENTS.contains(&exponent) {
        let index = k * LEVEL_EXPONENTS.len() + (exponent - LEVEL_EXPONENTS.start) as usize;
        Some(tally.moments(CLIPPED_ERROR, index).scale(level))
    } else {
        Some(tally.moments(EstimatorSeries::of(row.estimator).error, k))
            .filter(|errors| errors.max_magnitude() <= level)
    };
    let to_estimate = |moments: Moments| match row.measure {
        Measure::Bias => Estimate::mean(&moments).with_tails(Tails::Range(2.0 * level)),
        _ => Estimate::root_mean(&moments.square()).with_tails(Tails::Range(level * level)),
    };
    Some((level, moments.map(to_estimate)))
}

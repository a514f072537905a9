//! The covariances of the iterates and of the limit, against Cᵐ with the full and the diagonal G.
//!
//! Errors are taken from their exact means given X, so that on a random design the rows estimate
//! the mean of Cᵐ over the same designs.

use fearless_simd::prelude::*;
use intident_engine::{Gram, Lanes, Mask, vectorized};

use super::estimates::compute_critical_value;
use super::iterates::{IterateCovariances, IterateErrors, STEP_ERROR};
use super::{Definition, Plot, RowBuilder, diagonal, steps_and_limit};
use crate::experiment::{Cell, Measure, Step, Term};
use crate::stats::{Estimate, Moments, normal_critical};
use crate::tally::{BlockAccumulator, Series};
use crate::trial::{Batch, Recorder, TrialRequirements};

/// The constant factor applied to each term in `SUM_AND_DIFFERENCE`.
const SCALE: Series<Moments> = Series::new("scale");
/// u + v and u − v of the scaled errors, for each step and pair.
const SUM_AND_DIFFERENCE: Series<Moments> = Series::new("sum_and_difference");
/// For each step, the diagonal of Cᵐ and then its upper triangle.
const FULL_G: Series<Moments> = Series::new("full_g");
/// The entries of `FULL_G`, computed with the diagonal G.
const DIAGONAL_G: Series<Moments> = Series::new("diagonal_g");
/// For each of `COVERAGES` and each term, the intervals that contain the true value.
const COVERED: Series<u64> = Series::new("covered");
/// The variance ratio, the two sums of squared covariances, and their sum.
const OVERSTATEMENT: Series<Moments> = Series::new("overstatement");

pub(super) const STUDY: Definition = Definition {
    plots: &[Plot::CovarianceScatter, Plot::CovarianceMaps],
    requirements: |_| TrialRequirements {
        overlaps: true,
        least_squares: true,
        ..TrialRequirements::ERRORS
    },
    recorder: |cell| Box::new(CovarianceRecorder::new(cell)),
    add_rows,
};

/// 95% intervals: with the true σ and the full G, with the diagonal G, and as `fit` gives them.
const COVERAGES: [Measure; 3] =
    [Measure::Coverage, Measure::CoverageDiagonalG, Measure::CoverageEstimatedSd];

struct CovarianceRecorder {
    iterate_errors: IterateErrors,
    iterate_covariances: IterateCovariances,
    /// Factors that give the terms' errors similar variances, before they are added and subtracted.
    scales: Vec<Lanes>,
    /// For each step, the diagonal of Cᵐ and then its pairs: with the full G, and the diagonal G.
    predicted: [Vec<Lanes>; 2],
    paired_terms: usize,
    sums_and_differences: Vec<Lanes>,
    covered: Vec<Mask>,
    /// The squared half-width of a 95% interval per unit of C: with σ known, and per unit of the
    /// residual sum of squares.
    squared_half_widths: [f64; 2],
}

impl CovarianceRecorder {
    fn new(cell: &Cell) -> Self {
        let slopes: Vec<_> = (0..cell.regressors).map(|k| cell.regressor_sd(k)).collect();
        let offsets =
            slopes.iter().enumerate().map(|(k, sd)| (cell.regressor_mean(k) / sd).powi(2));
        let intercept = 1.0 / (1.0 + offsets.sum::<f64>()).sqrt();
        let degrees_of_freedom = cell.degrees_of_freedom().max(1) as f64;
        Self {
            iterate_errors: IterateErrors::new(cell),
            iterate_covariances: IterateCovariances::new(cell),
            scales: std::iter::once(intercept).chain(slopes).map(Lanes::splat).collect(),
            predicted: Default::default(),
            paired_terms: cell.paired_terms,
            sums_and_differences: Lanes::zeros(2 * (cell.steps.len() + 1) * cell.count_pairs()),
            covered: vec![Mask::NONE; COVERAGES.len() * (cell.regressors + 1)],
            squared_half_widths: [
                (normal_critical(0.05) * cell.noise.sd().unwrap_or(0.0)).powi(2),
                compute_critical_value(cell).powi(2) / degrees_of_freedom,
            ],
        }
    }

    fn record_coverage(
        &mut self,
        batch: &Batch,
        at_limit: [&[Lanes]; 2],
        accumulator: &mut BlockAccumulator,
    ) {
        let Some(least_squares) = batch.least_squares else { return };
        let residual_squares =
            least_squares.residual_sum_of_squares(batch.estimator, &batch.errors[1..]);
        let known = Lanes::splat(self.squared_half_widths[0]);
        let intervals = [
            (known, at_limit[0]),
            (known, at_limit[1]),
            (residual_squares * self.squared_half_widths[1], at_limit[0]),
        ];
        vectorized!(simd => for (covered, (squared_half_widths, variances)) in self.covered.chunks_exact_mut(batch.errors.len()).zip(intervals) {
            for ((covered, error), variance) in covered.iter_mut().zip(batch.errors).zip(variances) {
                *covered = (error.load(simd) * error.load(simd)).simd_le(squared_half_widths.load(simd) * variance.load(simd)).into();
            }
        });
        accumulator.add_counts(COVERED, &self.covered, batch.included);
    }
}

impl Recorder for CovarianceRecorder {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        let (terms, paired_terms) = (batch.errors.len(), self.paired_terms);
        self.iterate_errors.compute(batch);
        let mut out = self.sums_and_differences.as_chunks_mut::<2>().0.iter_mut();
        vectorized!(simd => for errors in self.iterate_errors.errors.chunks_exact(terms) {
            for k in 0..paired_terms {
                let u = errors[k].load(simd) * self.scales[k].load(simd);
                for (l, out) in (k + 1..paired_terms).zip(&mut out) {
                    let v = errors[l].load(simd) * self.scales[l].load(simd);
                    *out = [(u + v).into(), (u - v).into()];
                }
            }
        });
        accumulator.add_moments(STEP_ERROR, &self.iterate_errors.errors, batch.included);
        accumulator.add_moments(SCALE, &self.scales, batch.included);
        accumulator.add_moments(SUM_AND_DIFFERENCE, &self.sums_and_differences, batch.included);

        let mut predicted = std::mem::take(&mut self.predicted);
        if batch.has_new_design {
            predicted.iter_mut().for_each(Vec::clear);
            self.iterate_covariances.compute(
                batch,
                &[Gram::Full, Gram::Diagonal],
                |gram, matrix| {
                    let entries = &mut predicted[gram as usize];
                    entries.extend(diagonal(matrix));
                    for k in 0..paired_terms {
                        entries.extend_from_slice(&matrix[k * terms..][k + 1..paired_terms]);
                    }
                },
            );
        }
        accumulator.add_moments(FULL_G, &predicted[0], batch.included);
        accumulator.add_moments(DIAGONAL_G, &predicted[1], batch.included);
        let entries_per_step = terms + paired_terms * (paired_terms - 1) / 2;
        let at_limit =
            predicted.each_ref().map(|entries| &entries[entries.len() - entries_per_step..]);
        self.record_coverage(batch, at_limit, accumulator);
        record_diagonal_g_ratios(at_limit, (terms, paired_terms), batch.included, accumulator);
        self.predicted = predicted;
    }
}

/// Records how far the diagonal G overstates the slopes' variances and covariances at the limit.
fn record_diagonal_g_ratios(
    [full, diagonal_g_entries]: [&[Lanes]; 2],
    (terms, paired_terms): (usize, usize),
    included: Mask,
    accumulator: &mut BlockAccumulator,
) {
    let ratios = (1..terms).fold(Lanes::ZERO, |sum, k| sum + diagonal_g_entries[k] / full[k]);
    let squares = |entries: &[Lanes]| {
        entries[terms + paired_terms - 1..]
            .iter()
            .fold(Lanes::ZERO, |sum, &entry| sum + entry * entry)
    };
    let (by_diagonal_g, exact) = (squares(diagonal_g_entries), squares(full));
    accumulator.add_moments(
        OVERSTATEMENT,
        &[ratios / (terms - 1) as f64, by_diagonal_g, exact, by_diagonal_g + exact],
        included,
    );
}

fn add_rows(builder: &mut RowBuilder) {
    let (cell, tally) = (builder.cell, builder.tally);
    let terms = cell.regressors + 1;
    let pair_count = cell.count_pairs();
    for (index, step) in steps_and_limit(cell).enumerate() {
        let errors: Vec<_> =
            (0..terms).map(|k| tally.moments(STEP_ERROR, index * terms + k)).collect();
        let tails = builder.error_tails(step, 2);
        let variances = (0..terms)
            .map(|k| (Measure::Variance, Term::Coefficient(k), Estimate::variance(&errors[k])));
        let covariances = cell.list_pairs().enumerate().map(|(pair, (k, l))| {
            let [sum, difference] = [0, 1].map(|side| {
                tally.moments(SUM_AND_DIFFERENCE, 2 * (index * pair_count + pair) + side)
            });
            let scales = [k, l].map(|term| tally.moments(SCALE, term).mean);
            let estimate =
                Estimate::covariance([&errors[k], &errors[l], &sum, &difference], scales);
            (Measure::Covariance, Term::Pair(k, l), estimate)
        });
        for (entry, (measure, term, estimate)) in variances.chain(covariances).enumerate() {
            let [exact, paper] = [FULL_G, DIAGONAL_G].map(|series| {
                builder.predict_exactly(series, index * (terms + pair_count) + entry)
            });
            let corrected = if step == Step::Limit && entry < terms {
                builder.predict_variances(entry).map(|variances| variances.0)
            } else {
                Err("")
            };
            builder
                .add_moment(measure, term, estimate, tails)
                .set_step(step)
                .set_exact(exact)
                .set_paper(paper)
                .set_corrected(corrected);
        }
    }
    add_coverage_rows(builder);

    let [variances, by_diagonal_g, exact, sum] =
        [0, 1, 2, 3].map(|entry| tally.moments(OVERSTATEMENT, entry));
    let tails = builder.conditional_variance_tails();
    let mut add_row = |measure, estimate| {
        builder.add_moment(measure, Term::All, estimate, tails).set_paper(Ok(1.0));
    };
    add_row(Measure::DiagonalGVarianceRatio, Estimate::mean(&variances));
    let ratio = Estimate::root_of_mean_ratio([&by_diagonal_g, &exact, &sum]);
    add_row(Measure::DiagonalGCovarianceRatio, ratio);
    builder.add_bias_rows(true);
    builder.add_error_quantile_rows();
}

fn add_coverage_rows(builder: &mut RowBuilder) {
    let (cell, tally) = (builder.cell, builder.tally);
    let nominal = builder.predict_under_iid_noise(0.95);
    let exact = nominal.and_then(|level| {
        cell.noise.is_normal().then_some(level).ok_or("95% is exact only under normal noise")
    });
    // Other noise needs errors that are close to normal, and an estimated σ needs a large sample.
    let large_sample = nominal.and_then(|level| {
        builder.describe_large_sample().map_err(|_| "N is too small for the nominal level")?;
        let kurtosis = cell.noise.distribution.kurtosis();
        let is_normal =
            kurtosis.is_some_and(|kurtosis| builder.bound_sum_kurtosis(kurtosis) <= 4.0);
        is_normal
            .then_some(level)
            .ok_or("the noise is too heavy-tailed at this N for the nominal level")
    });
    for (kind, measure) in COVERAGES.into_iter().enumerate() {
        let is_defined =
            if kind < 2 { cell.noise.sd().is_some() } else { cell.degrees_of_freedom() > 0 };
        for (k, term) in builder.terms() {
            let count = tally.count(COVERED, kind * (cell.regressors + 1) + k);
            let estimate = Estimate::proportion(count, cell.given.count_trials(tally));
            let estimate = if is_defined { estimate } else { estimate.without_value() };
            let row = builder.add_row(measure, term, estimate);
            match kind {
                0 => row.set_corrected(exact.or(large_sample)).set_exact(exact),
                1 => row.set_paper(nominal),
                _ => row.set_corrected(large_sample),
            };
        }
    }
}

//! The method, least squares and an external estimator, on the same draws.

mod clipping;
mod conformance;
mod recorder;

pub(crate) use clipping::clip_moment;
pub(crate) use conformance::MISMATCHED;

use super::estimates::BuiltInFits;
use super::row::Reason;
use super::tails::{NO_VARIANCE, TailResult};
use super::{Curve, Definition, Plot, RowBuilder, Status, YScale};
use crate::experiment::{Cell, Conditioning, EstimatorKind, Measure, Step, Term};
use crate::stats::{Estimate, Moments, Tails};
use recorder::{ComparisonRecorder, EstimatorSeries};

pub(super) const STUDY: Definition = Definition {
    plots: &[
        Plot::Curve(Curve {
            y_scale: YScale::Log,
            ..Curve::of(Measure::Rmse, "Root mean squared error", "RMSE of {}")
        }),
        Plot::Curve(Curve {
            reference: Some(0.0),
            ..Curve::of(Measure::Bias, "Bias", "bias of {}")
        }),
        Plot::Curve(Curve {
            reference: Some(0.95),
            ..Curve::of(Measure::Coverage, "Coverage of the 95% interval", "coverage of {}")
        }),
        Plot::Curve(Curve {
            name: "quantiles",
            ..Curve::of(Measure::ErrorQ95, "The 95% quantile of the error", "error in {}")
        }),
    ],
    requirements: |_| BuiltInFits::REQUIREMENTS,
    recorder: |cell| Box::new(ComparisonRecorder::new(cell)),
    add_rows,
};

const UNKNOWN_TAILS: Reason = "an external estimator's tails are unknown, so this interval is approximate; an [[expect]] table can use bias and rmse (clipped), quantiles and proportions";

/// The rounding error of an estimate, relative to the size of F about its mean, and about 0.
const RELATIVE_ROUNDING: [f64; 2] = [1e-10, 1e-14];

/// The factor that converts a change in F into the change in term `k` that it can cause.
fn compute_term_sensitivity(cell: &Cell, k: usize) -> f64 {
    let offsets = (0..cell.regressors).map(|l| cell.regressor_mean(l) / cell.regressor_sd(l));
    match k {
        0 => offsets.fold(1.0, f64::hypot),
        _ => cell.regressor_sd(k - 1).recip(),
    }
}

/// The absolute rounding error of each of an external estimator's terms. Unlike the built-in
/// estimators, it receives F with its signal and offset.
fn compute_external_rounding(cell: &Cell) -> Vec<f64> {
    let slopes = cell.true_coefficients[1..].iter().enumerate();
    let offsets = slopes.map(|(k, slope)| (slope * cell.regressor_mean(k)).abs());
    let rounding = RELATIVE_ROUNDING[0] * super::compute_signal_scale(cell)
        + RELATIVE_ROUNDING[1] * (cell.true_coefficients[0].abs() + offsets.sum::<f64>());
    (0..=cell.regressors).map(|k| rounding * compute_term_sensitivity(cell, k)).collect()
}

fn add_rows(builder: &mut RowBuilder) {
    for &estimator in builder.cell.estimators() {
        let first_row = builder.rows.len();
        add_estimator_rows(builder, estimator);
        for row in &mut builder.rows[first_row..] {
            row.estimator = estimator;
            // `given` selects the method's trials. The others have all in which they succeeded.
            let is_paired = row.measure == Measure::RelativeMse;
            if estimator != EstimatorKind::Method && row.given != Conditioning::All && !is_paired {
                row.given = Conditioning::Identified;
            }
        }
    }
}

/// The tails of an error of `estimator`, for its moment of this `order`.
fn find_tails(builder: &RowBuilder, estimator: EstimatorKind, order: u32) -> TailResult {
    match estimator {
        EstimatorKind::External => Err(match builder.cell.noise.sd() {
            Some(_) => (Status::UnknownTails, UNKNOWN_TAILS),
            None => (Status::NoMoments, NO_VARIANCE),
        }),
        _ => builder.error_tails(Step::Limit, order),
    }
}

fn add_estimator_rows(builder: &mut RowBuilder, estimator: EstimatorKind) {
    let (cell, tally, series) = (builder.cell, builder.tally, EstimatorSeries::of(estimator));
    let [bias_tails, tails] = [1, 2].map(|order| find_tails(builder, estimator, order));
    // An error in x causes a bias, which raises the kurtosis about 0 by at most 3.
    let square_tails = tails.map(|tails| match tails {
        Tails::Kurtosis(kurtosis) if !cell.x_error.is_none() => Tails::Kurtosis(kurtosis + 3.0),
        tails => tails,
    });
    let rounding = match estimator {
        EstimatorKind::External => compute_external_rounding(cell),
        _ => builder.compute_rounding(),
    };
    if estimator == EstimatorKind::Method {
        super::variance::add_rows(builder);
    } else {
        builder.add_quantile_rows(series.histogram, &rounding);
    }
    let term_count = cell.regressors + 1;
    for (k, term) in builder.terms() {
        let [errors, std_errors] =
            [series.error, series.std_error].map(|series| tally.moments(series, k));
        let (bias, variance) = match estimator {
            EstimatorKind::External => (Err(""), Err("")),
            _ => (
                builder.predict_zero_bias(),
                builder.predict_variances(k).and_then(|(method, least_squares)| {
                    if estimator == EstimatorKind::Method { Ok(method) } else { least_squares }
                }),
            ),
        };
        let sd = variance.map(f64::sqrt);
        let moments = [
            (Measure::Bias, Estimate::mean(&errors), bias_tails, bias),
            (Measure::Variance, Estimate::variance(&errors), tails, variance),
            (Measure::EmpiricalSe, Estimate::standard_deviation(&errors), tails, sd),
            (Measure::Rmse, Estimate::root_mean_square(&errors), square_tails, sd),
            // A variance estimate is no heavier-tailed than the square of the error itself.
            (Measure::ModelSe, Estimate::root_mean_square(&std_errors), square_tails, Err("")),
        ];
        let added_count = if estimator == EstimatorKind::Method { 2 } else { 0 };
        for (measure, estimate, tails, corrected) in moments.into_iter().skip(added_count) {
            let estimate = estimate.with_rounding(rounding[k]);
            builder.add_moment(measure, term, estimate, tails).set_corrected(corrected);
        }

        let (ratio, ratio_tails) = if estimator == EstimatorKind::Method {
            let ones = Moments::repeat(1.0, errors.count);
            (Estimate::mean(&ones), square_tails.map(|_| Tails::Kurtosis(3.0)))
        } else {
            let [own, sum, difference, method] = [0, 1, 2, 3]
                .map(|part| tally.moments(series.paired, part * term_count + k).symmetrise());
            // Under i.i.d. noise least squares is uncorrelated with its difference from the method.
            let is_orthogonal =
                estimator == EstimatorKind::LeastSquares && cell.iid_noise_sd().is_ok();
            let ratio = Estimate::variance_ratio([&own, &method, &sum, &difference], is_orthogonal);
            (ratio.with_rounding(rounding[k]), square_tails)
        };
        builder.add_moment(Measure::RelativeMse, term, ratio, ratio_tails);

        let [coverage, rejection_rate] = [0, 1].map(|event| {
            let count = tally.count(series.events, event * term_count + k);
            Estimate::proportion(count, std_errors.count)
        });
        // Student's t is exact for least squares under i.i.d. normal noise.
        let is_exact = estimator == EstimatorKind::LeastSquares
            && cell.noise.is_normal()
            && cell.iid_noise_sd().is_ok()
            && cell.degrees_of_freedom() > 0;
        let level = is_exact.then_some(0.95).ok_or("");
        builder.add_row(Measure::Coverage, term, coverage).set_corrected(level).set_exact(level);
        builder.add_row(Measure::RejectionRate, term, rejection_rate);
        if std_errors.count == 0 && errors.count > 0 {
            let rows = builder.rows.iter_mut().rev().take(4);
            for row in rows.filter(|row| row.measure.needs_std_errors()) {
                row.note = "the estimator gave no standard errors";
            }
        }
    }
    let failure_count = tally.trials.saturating_sub(tally.moments(series.error, 0).count);
    builder
        .add_row(Measure::PFailed, Term::All, Estimate::proportion(failure_count, tally.trials))
        .set_given(Conditioning::All);
}

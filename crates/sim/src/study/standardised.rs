//! Each trial's errors, less their exact means and over their exact standard deviations given X.
//!
//! These have mean 0 and variance 1 on any design, even where the raw errors have no moments. A
//! pair's covariance is tested through (zₖ + s·zₗ)/√(2 + 2|ρ|), where ρ is their exact correlation
//! and s its sign: that has variance 1 too, and errors in ρ do not cancel over designs.

use std::collections::HashMap;

use fearless_simd::prelude::*;
use intident_engine::{Gram, Lanes, Mask, vectorized};

use super::iterates::{IterateCovariances, IterateErrors};
use super::{Curve, Definition, Plot, RowBuilder, compute_signal_scale, steps_and_limit};
use crate::experiment::{Cell, Measure, Prediction, Step, Term};
use crate::stats::{Estimate, Moments, Tails};
use crate::tally::{BlockAccumulator, Series, Tally};
use crate::trial::{Batch, Recorder, Response, TrialRequirements};

/// The standardised error of each step and term.
pub(crate) const STANDARDISED: Series<Moments> = Series::new("standardised");
/// The standardised combination of each step and pair.
const STANDARDISED_PAIR: Series<Moments> = Series::new("standardised_pair");

pub(super) const STUDY: Definition = Definition {
    plots: &[Plot::Curve(Curve {
        name: "standardised",
        predictions: &[(Prediction::Exact, "exact: C with the full G")],
        ..Curve::of(
            Measure::StandardisedVariance,
            "Variance of the standardised error",
            "Var {} / exact variance",
        )
    })],
    requirements: get_requirements,
    recorder: |cell| Box::new(StandardisedRecorder::new(cell)),
    add_rows,
};

/// The response is F itself, so that an error in ε is detected, unless the rounding error of F is
/// comparable to the noise.
fn get_requirements(cell: &Cell) -> TrialRequirements {
    let is_resolved = cell.noise.sd().is_some_and(|sd| sd > 1e-6 * compute_signal_scale(cell));
    TrialRequirements {
        response: if is_resolved { Response::SignalAndNoise } else { Response::NoiseOnly },
        overlaps: true,
        ..TrialRequirements::ERRORS
    }
}

/// A divergent iterate with a larger variance than this is close to overflow.
const MAX_VARIANCE: f64 = 1e150;

struct StandardisedRecorder {
    iterate_errors: IterateErrors,
    iterate_covariances: IterateCovariances,
    sd: f64,
    /// For each step and term, 1/(σ·√Cₖₖ).
    inverse_sds: Vec<Lanes>,
    /// For each step and pair, s/√(2 + 2|ρ|).
    pair_weights: Vec<Lanes>,
    /// For each term, the variance below which a value is rounding error.
    negligible: Vec<f64>,
    /// The trials in which no iterate's variance is negligible or overflows. On a factorial B¹ is exactly 0.
    is_regular: Mask,
    terms: Vec<Lanes>,
    pairs: Vec<Lanes>,
    paired_terms: usize,
}

impl StandardisedRecorder {
    fn new(cell: &Cell) -> Self {
        let terms = (cell.steps.len() + 1) * (cell.regressors + 1);
        let pairs = (cell.steps.len() + 1) * cell.count_pairs();
        Self {
            iterate_errors: IterateErrors::new(cell),
            iterate_covariances: IterateCovariances::new(cell),
            sd: cell.noise.sd().unwrap_or(0.0),
            inverse_sds: Lanes::zeros(terms),
            pair_weights: Lanes::zeros(pairs),
            negligible: std::iter::once(1.0)
                .chain((0..cell.regressors).map(|k| cell.regressor_sd(k)))
                .map(|sd| 1e-9 / (cell.observations as f64 * sd * sd))
                .collect(),
            is_regular: Mask::ALL,
            paired_terms: cell.paired_terms,
            terms: Lanes::zeros(terms),
            pairs: Lanes::zeros(pairs),
        }
    }

    fn compute_weights(&mut self, batch: &Batch) {
        let terms = batch.errors.len();
        let (mut inverse_sds, mut weights) =
            (self.inverse_sds.chunks_exact_mut(terms), self.pair_weights.iter_mut());
        self.is_regular = Mask::ALL;
        self.iterate_covariances.compute(batch, &[Gram::Full], |_, matrix| {
            let inverse_sds = inverse_sds.next().unwrap_or_default();
            vectorized!(simd => {
                for (k, inverse) in inverse_sds.iter_mut().enumerate() {
                    let variance = matrix[k * (terms + 1)].load(simd);
                    self.is_regular = self.is_regular & !Mask::from(variance.abs().simd_lt(self.negligible[k]))
                        & Mask::from(variance.simd_lt(MAX_VARIANCE));
                    *inverse = (variance.sqrt() * self.sd).recip().into();
                }
                for k in 0..self.paired_terms {
                    let scale = inverse_sds[k].load(simd) * self.sd * self.sd;
                    for (l, weight) in (k + 1..self.paired_terms).zip(&mut weights) {
                        let correlation = matrix[k * terms + l].load(simd) * inverse_sds[l].load(simd) * scale;
                        *weight = correlation.abs().mul_add(2.0, 2.0).sqrt().recip().copysign(correlation).into();
                    }
                }
            });
        });
    }
}

impl Recorder for StandardisedRecorder {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        if self.sd == 0.0 {
            return;
        }
        if batch.has_new_design {
            self.compute_weights(batch);
        }
        self.iterate_errors.compute(batch);
        let terms = batch.errors.len();
        vectorized!(simd => {
            for (index, z) in self.terms.iter_mut().enumerate() {
                let error = self.iterate_errors.errors[index].load(simd) - self.iterate_errors.biases[index].load(simd);
                *z = (error * self.inverse_sds[index].load(simd)).into();
            }
            let mut pairs = self.pairs.iter_mut().zip(&self.pair_weights);
            for z in self.terms.chunks_exact(terms) {
                for k in 0..self.paired_terms {
                    for (other, (pair, weight)) in z[k + 1..self.paired_terms].iter().zip(&mut pairs) {
                        let weight = weight.load(simd);
                        *pair = z[k].load(simd).mul_add(weight.abs(), other.load(simd) * weight).into();
                    }
                }
            }
        });
        accumulator.add_moments(STANDARDISED, &self.terms, batch.included & self.is_regular);
        accumulator.add_moments(STANDARDISED_PAIR, &self.pairs, batch.included & self.is_regular);
    }
}

/// The moments of every standardised error and pair.
pub(crate) fn list_series<'a>(
    cell: &'a Cell,
    tally: &'a Tally,
) -> impl Iterator<Item = (Step, Term, Moments)> {
    let terms = cell.regressors + 1;
    let term_keys = steps_and_limit(cell)
        .flat_map(move |step| (0..terms).map(move |k| (step, Term::Coefficient(k))));
    let pair_keys = steps_and_limit(cell)
        .flat_map(move |step| cell.list_pairs().map(move |(k, l)| (step, Term::Pair(k, l))));
    let read = move |name| move |(index, (step, term))| (step, term, tally.moments(name, index));
    term_keys
        .enumerate()
        .map(read(STANDARDISED))
        .chain(pair_keys.enumerate().map(read(STANDARDISED_PAIR)))
}

fn add_rows(builder: &mut RowBuilder) {
    let cell = builder.cell;
    let [exact_mean, exact_variance] =
        [0.0, 1.0].map(|value| builder.predict_under_iid_noise(value));
    // Under i.i.d. noise, dividing by the exact standard deviation removes the design's tails.
    let tails_at = |step, order| match (cell.iid_noise_sd(), cell.noise.distribution.kurtosis()) {
        (Ok(_), Some(kurtosis)) => Ok(Tails::Kurtosis(builder.bound_sum_kurtosis(kurtosis))),
        (Ok(_), None) if order == 1 && cell.noise.distribution.is_symmetric() => {
            Ok(Tails::Symmetric)
        }
        _ => builder.error_tails(step, order),
    };
    let tails: HashMap<_, _> = steps_and_limit(cell)
        .map(|step| (step, [1, 2].map(|order| tails_at(step, order))))
        .collect();
    for (step, term, moments) in list_series(cell, builder.tally) {
        let [mean_tails, tails] = tails[&step];
        let mut measure = Measure::StandardisedPairVariance;
        if let Term::Coefficient(_) = term {
            measure = Measure::StandardisedVariance;
            builder
                .add_moment(Measure::StandardisedMean, term, Estimate::mean(&moments), mean_tails)
                .set_step(step)
                .set_exact(exact_mean);
        }
        builder
            .add_moment(measure, term, Estimate::variance(&moments), tails)
            .set_step(step)
            .set_exact(exact_variance);
    }
    builder.add_error_quantile_rows();
}

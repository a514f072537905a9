//! Collects a cell's rows, and adds those that several studies share.

use std::cell::OnceCell;
use std::sync::Arc;

use intident_engine::Bounds;
use intident_engine::theory::{Grouping, probability_18, variance_14};

use super::expansion::Expansion;
use super::iterates::EXACT_VARIANCE;
use super::row::{Predicted, Reason};
use super::tails::{NO_FOURTH_MOMENT, NO_VARIANCE, TailResult};
use super::{AsymptoticLimits, AsymptoticResult, Row, Status};
use crate::experiment::{Cell, Conditioning, Design, Measure, Step, Term};
use crate::stats::{Estimate, Histogram, Moments, Support, Tails};
use crate::tally::{Series, Tally};
use crate::trial::{ERROR, ERROR_HISTOGRAM, GROUP_SIZE, Response};

const ERROR_QUANTILES: [(Measure, f64); 5] = [
    (Measure::ErrorQ05, 0.05),
    (Measure::ErrorQ25, 0.25),
    (Measure::ErrorQ50, 0.5),
    (Measure::ErrorQ75, 0.75),
    (Measure::ErrorQ95, 0.95),
];

/// The rounding error of an estimate from F, relative to the size of F.
const RELATIVE_ROUNDING: f64 = 1e-10;

const TOO_FEW_TRIALS: Reason = "too few trials for the tails of this quantity; raise trials";

pub(crate) struct RowBuilder<'a> {
    pub cell: &'a Cell,
    pub tally: &'a Tally,
    asymptotics: &'a AsymptoticResult,
    expansion: OnceCell<Result<Expansion, Reason>>,
    pub(super) rows: Vec<Row>,
}

impl<'a> RowBuilder<'a> {
    pub(super) fn new(cell: &'a Cell, tally: &'a Tally, asymptotics: &'a AsymptoticResult) -> Self {
        Self { cell, tally, asymptotics, expansion: OnceCell::new(), rows: Vec::new() }
    }

    /// Adds a row at the limit, over the trials that the experiment's `given` selects.
    pub fn add_row(&mut self, measure: Measure, term: Term, estimate: Estimate) -> &mut Row {
        self.rows.push_mut(Row::new(measure, term, estimate, self.cell.given))
    }

    /// Adds the row of a moment, with the status that `tails` and the number of trials imply.
    pub(super) fn add_moment(
        &mut self,
        measure: Measure,
        term: Term,
        estimate: Estimate,
        tails: TailResult,
    ) -> &mut Row {
        let (estimate, status, note) = match tails {
            Err((status, NO_VARIANCE)) => (estimate.without_value(), status, NO_VARIANCE),
            Err((status, NO_FOURTH_MOMENT)) => {
                (estimate.without_std_error(), status, NO_FOURTH_MOMENT)
            }
            Err((status, reason)) => (estimate, status, reason),
            Ok(tails) => match estimate.with_tails(tails) {
                estimate if estimate.is_reliable() || estimate.value().is_none() => {
                    (estimate, Status::Ok, "")
                }
                estimate => (estimate, Status::Dominated, TOO_FEW_TRIALS),
            },
        };
        let row = self.add_row(measure, term, estimate);
        (row.status, row.note) = (status, note);
        row
    }

    pub fn asymptotic_limits(&self) -> Result<&'a AsymptoticLimits, Reason> {
        self.asymptotics.as_ref().map_err(|reason| *reason)
    }

    /// The expansion for the true x at the cell's N.
    pub(super) fn expansion(&self) -> Result<&Expansion, Reason> {
        let limits = self.asymptotic_limits().ok();
        if let Some(expansion) = limits.and_then(|limits| limits.table_expansion.as_ref()) {
            return Ok(expansion);
        }
        let compute = || match self.cell.x.table() {
            Some(_) if self.cell.x_error.is_none() => Err(match limits {
                Some(limits) if limits.variances.is_empty() => {
                    "the table does not identify the model"
                }
                _ => "the results record too little about the table; run the experiment again",
            }),
            Some(_) => Err("no formula covers a table that is measured with error"),
            None => Expansion::new(self.cell, limits),
        };
        self.expansion.get_or_init(compute).as_ref().map_err(|reason| *reason)
    }

    /// The regressors' common grouping, where section 3's distribution of a random ε applies.
    pub fn iid_symmetric_grouping(&self) -> Result<Grouping, Reason> {
        if self.cell.design == Design::Fixed {
            return Err("section 3 is about random designs");
        }
        self.asymptotic_limits()?.iid_symmetric_grouping(self.cell)
    }

    /// Each term with its index, b₀ first.
    pub fn terms(&self) -> impl Iterator<Item = (usize, Term)> + use<> {
        (0..=self.cell.regressors).map(|k| (k, Term::Coefficient(k)))
    }

    /// The absolute rounding error of the estimate of each term.
    pub(super) fn compute_rounding(&self) -> Vec<f64> {
        let cell = self.cell;
        let has_signal = super::response(cell) == Response::SignalAndNoise;
        let signal =
            if has_signal { RELATIVE_ROUNDING * super::compute_signal_scale(cell) } else { 0.0 };
        let slopes = (0..cell.regressors).map(|k| signal / cell.regressor_sd(k));
        let offsets =
            slopes.clone().enumerate().map(|(k, slope)| slope * cell.regressor_mean(k).abs());
        std::iter::once(signal + offsets.sum::<f64>()).chain(slopes).collect()
    }

    /// σ² times the mean of a series of entries of C.
    pub(super) fn predict_exactly(&self, series: Series<Moments>, index: usize) -> Predicted {
        let (sd, moments) = (self.cell.iid_noise_sd()?, self.tally.moments(series, index));
        let has_mean = moments.count > 0 && !moments.is_saturated();
        has_mean.then_some(sd * sd * moments.mean).ok_or("")
    }

    /// The bias of the limit, which is 0 given X unless x is measured with error.
    pub(super) fn predict_zero_bias(&self) -> Predicted {
        self.cell.x_error.is_none().then_some(()).ok_or("x has measurement error")?;
        self.cell.noise.sd().map(|_| 0.0).ok_or("")
    }

    /// Whether the design is its own population, so that the asymptotic limits are exact.
    fn is_own_population(&self) -> bool {
        let Cell { design, x, .. } = self.cell;
        *design == Design::Fixed && (x.is_factorial() || x.table().is_some())
    }

    /// `value`, if the noise is i.i.d. with a positive variance.
    pub(super) fn predict_under_iid_noise(&self, value: f64) -> Predicted {
        (self.cell.iid_noise_sd()? > 0.0).then_some(value).ok_or("there is no noise")
    }

    /// The variance of term `k` for the method and for least squares.
    pub(super) fn predict_variances(&self, k: usize) -> Result<(f64, Predicted), Reason> {
        let cell = self.cell;
        let scale = cell.iid_noise_sd()?.powi(2) / cell.observations as f64;
        let (variances, least_squares) = if cell.design == Design::Random {
            let expansion = self.expansion()?.validate(cell)?;
            (&expansion.variances, &expansion.least_squares_variances)
        } else if self.is_own_population() {
            let limits = self.asymptotic_limits()?;
            (&limits.variances, &limits.least_squares_variances)
        } else {
            return Err(
                "the formula is a mean over random designs; `exact` is this design's value",
            );
        };
        let variance = variances.get(k).ok_or("the model is not identified")?;
        let least_squares = least_squares.get(k).ok_or("the regressors are collinear");
        Ok((scale * variance, least_squares.map(|variance| scale * variance)))
    }

    /// The variance of term `k` by (14). With bounds from the sample, 1/τ² is averaged over samples.
    pub(super) fn predict_variance_14(&self, k: usize) -> Predicted {
        let (cell, sd) = (self.cell, self.cell.iid_noise_sd()?);
        let slope = k.checked_sub(1).ok_or("(14) does not cover the intercept")?;
        let scaled = if let Bounds::Known(low, high) = cell.x.bounds(slope) {
            Some(variance_14((high - low) * cell.t / (cell.t + 1.0)))
        } else if self.is_own_population() {
            self.asymptotic_limits()?.taus.get(slope).copied().map(variance_14)
        } else {
            self.expansion()?.variances_14.get(slope).copied()
        };
        Ok(sd * sd * scaled.ok_or("the model is not identified")? / cell.observations as f64)
    }

    /// P(w < 1) by (18), which the paper takes for P(convergence).
    pub(super) fn predict_probability_18(&self) -> Predicted {
        let (cell, grouping) = (self.cell, self.iid_symmetric_grouping()?);
        (cell.relaxation == 1.0)
            .then(|| probability_18(&grouping, cell.regressors, cell.observations))
            .ok_or("(18) is for the iteration without relaxation")
    }

    /// Adds the row of `Measure::PConverged` or `Measure::PNotConverged`, with its predictions.
    pub(super) fn add_convergence_row(
        &mut self,
        measure: Measure,
        estimate: Estimate,
        tails: TailResult,
    ) {
        let paper = self.predict_probability_18();
        let [paper, corrected] =
            [paper, super::convergence::predict_probability(self)].map(|predicted| {
                predicted.and_then(|probability| match 1.0 - probability {
                    _ if measure == Measure::PConverged => Ok(probability),
                    ..1e-13 => {
                        Err("the predicted probability is below 1e-13, where it is rounding error")
                    }
                    complement => Ok(complement),
                })
            });
        self.add_moment(measure, Term::All, estimate, tails)
            .set_given(Conditioning::All)
            .set_corrected(corrected)
            .set_paper(paper);
    }

    /// Adds the probability of each outcome, and the mean group sizes.
    pub(super) fn add_outcome_rows(&mut self) {
        let tally = self.tally;
        let estimate = |count| Estimate::proportion(count, tally.trials);
        for (measure, count) in [
            (Measure::PConverged, tally.converged()),
            (Measure::PNotConverged, tally.trials - tally.converged()),
        ] {
            self.add_convergence_row(measure, estimate(count), Ok(Tails::Range(1.0)));
        }
        for (measure, count) in [
            (Measure::PEmptyGroup, tally.empty_group),
            (Measure::PSingular, tally.singular),
            (Measure::PDiverged, tally.diverged),
        ] {
            self.add_row(measure, Term::All, estimate(count)).set_given(Conditioning::All);
        }
        self.add_group_size_rows();
    }

    fn add_group_size_rows(&mut self) {
        let (cell, sample_size) = (self.cell, self.cell.observations as f64);
        let has_iid_rows =
            cell.design == Design::Random && cell.x_error.autocorrelation().is_none();
        let grouping = self.asymptotic_limits().ok().and_then(|limits| limits.grouping);
        let grouping = grouping.filter(|_| cell.has_known_bounds() && has_iid_rows);
        for (k, term) in Measure::LowerGroupSize.list_terms(cell).into_iter().enumerate() {
            let tails = match cell.x.bounds(k) {
                _ if self.has_constant_design() => Tails::Range(0.0),
                Bounds::Known(..) if has_iid_rows => Tails::Binomial(sample_size),
                _ => Tails::Range(sample_size),
            };
            for (side, measure) in
                [Measure::LowerGroupSize, Measure::UpperGroupSize].into_iter().enumerate()
            {
                let expected = grouping.map(|grouping| {
                    [grouping.lower, grouping.upper][side].probability * sample_size
                });
                let estimate = Estimate::mean(&self.tally.moments(GROUP_SIZE, 2 * k + side));
                self.add_moment(measure, term, estimate, Ok(tails))
                    .set_given(Conditioning::All)
                    .set_paper(Ok(sample_size / 2.0))
                    .set_corrected(expected.ok_or(""));
            }
        }
    }

    /// Adds the bias of the limit.
    pub(super) fn add_bias_rows(&mut self, has_exact: bool) {
        let (predicted, tails) = (self.predict_zero_bias(), self.error_tails(Step::Limit, 1));
        for (k, term) in self.terms() {
            let estimate = Estimate::mean(&self.tally.moments(ERROR, k));
            self.add_moment(Measure::Bias, term, estimate, tails)
                .set_paper(predicted)
                .set_corrected(predicted)
                .set_exact(if has_exact { predicted } else { Err("") });
        }
    }

    /// Adds the variance of the limit, with (14), its correction and the exact value.
    pub(super) fn add_variance_rows(&mut self) {
        let tails = self.error_tails(Step::Limit, 2);
        for ((k, term), rounding) in self.terms().zip(self.compute_rounding()) {
            let corrected = self.predict_variances(k).map(|variances| variances.0);
            let (paper, exact) =
                (self.predict_variance_14(k), self.predict_exactly(EXACT_VARIANCE, k));
            let estimate =
                Estimate::variance(&self.tally.moments(ERROR, k)).with_rounding(rounding);
            self.add_moment(Measure::Variance, term, estimate, tails)
                .set_corrected(corrected)
                .set_paper(paper)
                .set_exact(exact);
        }
    }

    /// Adds the quantiles of the limit's errors, which exist for any noise and design.
    pub(super) fn add_error_quantile_rows(&mut self) {
        self.add_quantile_rows(ERROR_HISTOGRAM, &self.compute_rounding());
    }

    /// Adds the quantiles of the errors in `series`, whose terms have these `rounding` errors.
    pub(super) fn add_quantile_rows(&mut self, series: Series<Histogram>, rounding: &[f64]) {
        let histograms: Vec<Arc<Histogram>> =
            self.terms().map(|(k, _)| self.tally.histogram(series, k).into()).collect();
        for (measure, probability) in ERROR_QUANTILES {
            for (k, term) in self.terms() {
                let support = Support::Continuous(rounding[k]);
                let estimate = Estimate::quantile(&histograms[k], probability, support);
                self.add_row(measure, term, estimate);
            }
        }
    }
}

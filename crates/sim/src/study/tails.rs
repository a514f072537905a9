//! What a cell's distributions imply about the tails of each quantity that has a moment.
//!
//! On a fixed design the bounds are exact. On a random design the estimates have no finite moments,
//! because I − ε can be nearly singular. At N ≥ 6a such designs are too rare to be drawn, and the
//! bounds describe the remaining ones. `examples/calibrate` measures the resulting coverage.

use super::RowBuilder;
use super::expansion::Expansion;
use super::row::{Reason, Status};
use crate::experiment::{Design, Noise, Step};
use crate::stats::Tails;
use crate::trial::{GROUP_SIZE, Response};

/// What is known of a quantity's tails, or the status and note of a row without such knowledge.
pub(super) type TailResult = Result<Tails, (Status, Reason)>;

/// The largest a/N, and the smallest N, at which nearly singular designs can be ignored.
const MAX_ORDER: f64 = 1.0 / 6.0;
const MIN_OBSERVATIONS: usize = 30;
/// The largest squared coefficient of variation that the sample's range may give a variance.
const MAX_DISPERSION: f64 = 0.5;

pub(super) const NO_VARIANCE: Reason = "the noise has no finite variance; use the quantiles";
pub(super) const NO_FOURTH_MOMENT: Reason =
    "the noise has no fourth moment, so the Monte Carlo error is unknown";
const SMALL_SAMPLE: (Status, Reason) =
    (Status::Dominated, "at this N, rare designs dominate the moment; use the quantiles");

/// The fraction of consecutive values of `noise` that are effectively independent.
fn independent_fraction(noise: &Noise) -> f64 {
    noise.autocorrelation().map_or(1.0, |phi| (1.0 - phi.abs()) / (1.0 + phi.abs()))
}

impl RowBuilder<'_> {
    /// Whether every trial has the same observed X.
    pub(super) fn has_constant_design(&self) -> bool {
        self.cell.design == Design::Fixed && self.cell.x_error.is_none()
    }

    /// The expansion, and a bound on the kurtosis that an error in x adds, if x has one.
    fn describe_design(&self) -> Result<(Expansion, f64), (Status, Reason)> {
        let mut expansion = self.expansion().map_err(|reason| (Status::Dominated, reason))?.clone();
        let (cell, x_error) = (self.cell, &self.cell.x_error);
        if x_error.is_none() {
            return Ok((expansion, 0.0));
        }
        let kurtosis = x_error
            .distribution
            .kurtosis()
            .ok_or((Status::NoMoments, "the error in x has no fourth moment; use the quantiles"))?
            * x_error.spread().map_or(1.0, |_| expansion.moments[0].max(3.0));
        if kurtosis > 3.0 && !cell.has_known_bounds() {
            return Err((
                Status::Dominated,
                "outliers of the error in x move the cuts; use the quantiles",
            ));
        }
        // No formula gives the groups of the observed x, but their mean size hardly varies by seed.
        let sizes = (0..2 * cell.distinct_regressor_count())
            .map(|group| self.tally.moments(GROUP_SIZE, group).mean);
        let fraction = independent_fraction(x_error);
        expansion.min_group_size = fraction * sizes.fold(expansion.min_group_size, f64::min);
        expansion.order = (expansion.order / fraction)
            .max((1.0 + cell.regressors as f64 / 2.0) / expansion.min_group_size);
        expansion.max_kappa = expansion.max_kappa.max(2.0 * cell.relaxation);
        expansion.radius = expansion.radius.max(1.0);
        Ok((expansion, kurtosis))
    }

    /// Like `describe_design`, if N is large enough for the estimates to have usable moments.
    pub(super) fn describe_large_sample(&self) -> Result<(Expansion, f64), (Status, Reason)> {
        self.describe_design().and_then(|design @ (Expansion { order, dispersion, .. }, _)| {
            let is_large = self.cell.observations >= MIN_OBSERVATIONS
                && order <= MAX_ORDER
                && dispersion <= MAX_DISPERSION;
            if is_large { Ok(design) } else { Err(SMALL_SAMPLE) }
        })
    }

    /// A bound on the kurtosis, given X, of a weighted sum of noise with this `kurtosis`. The sum is
    /// no heavier-tailed than the noise, and with N ≥ 6a it averages at least one group.
    pub(super) fn bound_sum_kurtosis(&self, kurtosis: f64) -> f64 {
        let term_count = match self.describe_large_sample() {
            Ok((expansion, _)) if self.cell.noise.spread().is_none() => {
                let count = expansion
                    .min_group_size
                    .min(self.cell.observations as f64 / expansion.moments[0]);
                (count * independent_fraction(&self.cell.noise)).max(1.0)
            }
            _ => 1.0,
        };
        3.0 + (kurtosis - 3.0).max(0.0) / term_count
    }

    /// The tails of a term's error at `step`, or of a linear combination of such errors, for its
    /// moment of this `order`.
    pub(super) fn error_tails(&self, step: Step, order: u32) -> TailResult {
        let (cell, noise) = (self.cell, &self.cell.noise);
        let noise_sd = noise.sd().ok_or((Status::NoMoments, NO_VARIANCE))?;
        let has_signal = super::response(cell) == Response::SignalAndNoise;
        // Given X an iterate has the bias −εᵐ⁺¹B, which varies with X.
        let has_random_bias = has_signal && step != Step::Limit && !self.has_constant_design();
        let Some(kurtosis) = noise.distribution.kurtosis() else {
            let is_symmetric =
                noise.distribution.is_symmetric() && cell.x_error.is_none() && !has_random_bias;
            if order > 1 || !is_symmetric {
                return Err((Status::NoMoments, NO_FOURTH_MOMENT));
            }
            if !self.has_constant_design() {
                self.describe_large_sample()?;
            }
            return Ok(Tails::Symmetric);
        };
        if self.has_constant_design() || !(cell.has_random_errors() || has_random_bias) {
            return Ok(Tails::Kurtosis(self.bound_sum_kurtosis(kurtosis)));
        }

        let (expansion, x_error_kurtosis) = self.describe_large_sample()?;
        let sample_size = cell.observations as f64;
        // The squared coefficient of variation, over designs, of the variance given X.
        let mut dispersion =
            expansion.order + expansion.dispersion + expansion.moments[0] / sample_size;
        if noise.autocorrelation().is_some() {
            dispersion += 1.0 / (sample_size * independent_fraction(noise)).max(1.0);
        }
        let spread_kurtosis =
            noise.spread().map_or(0.0, |_| kurtosis * expansion.moments[0].max(3.0));
        let excess = (spread_kurtosis + 3.0 * x_error_kurtosis) / expansion.min_group_size;
        let limit = (self.bound_sum_kurtosis(kurtosis) + excess) * (1.0 + 2.0 * dispersion);
        let Step::At(step) = step else { return Ok(Tails::Kurtosis(limit)) };

        // Step m adds a polynomial of degree m + 1 in the entries of ε. It matters only while it is
        // large beside the noise, and is close to log-normal where ε is close to a constant.
        let degree = step as f64 + 1.0;
        let entry_variance = expansion.max_kappa.powi(2) * expansion.order / cell.regressors as f64;
        let radius = expansion.radius
            + expansion.max_kappa * expansion.order
            + (entry_variance * (3.0 * cell.regressors as f64 + degree)).sqrt();
        let signal = if has_signal {
            super::compute_signal_scale(cell) * sample_size.sqrt() / noise_sd
        } else {
            0.0
        };
        let polynomial = ((1.0 + signal) * radius.powf(degree))
            .powi(4)
            .min((3.0 * limit).powf(degree))
            .min(limit * (4.0 * degree * degree * entry_variance / expansion.radius.powi(2)).exp());
        Ok(Tails::Kurtosis(limit + polynomial))
    }

    /// The tails of an entry of C over designs. It is close to quadratic in the entries of ε, and
    /// nearly singular designs add to its tails as N falls toward 6a.
    pub(super) fn conditional_variance_tails(&self) -> TailResult {
        if self.has_constant_design() {
            return Ok(Tails::Kurtosis(3.0));
        }
        let order = self.describe_large_sample()?.0.order;
        self.design_tails(15.0 * (1.0 + (24.0 * order).powi(3)), 2)
    }

    /// The tails of a function of X with this `kurtosis` at large N. The function is a polynomial of
    /// `degree` 1 or 2 in each entry of ε.
    pub(super) fn design_tails(&self, kurtosis: f64, degree: usize) -> TailResult {
        if self.has_constant_design() {
            return Ok(Tails::Kurtosis(3.0));
        }
        let (expansion, x_error_kurtosis) = self.describe_design()?;
        // The entries are divided by τ, and a small sample's range can be close to 0.
        let has_stable_range = self.cell.has_known_bounds()
            || (self.cell.observations >= MIN_OBSERVATIONS
                && expansion.dispersion <= MAX_DISPERSION);
        if !has_stable_range {
            return Err(SMALL_SAMPLE);
        }
        // An entry is a difference of group means, which have 1/size of x's excess kurtosis.
        let size = expansion.min_group_size.max(1.0);
        let moment = |index: usize| expansion.moments[index].max(expansion.group_moments[index]);
        let excess = match degree {
            1 => moment(0).max(x_error_kurtosis) / size,
            _ => {
                moment(1).max(x_error_kurtosis.powi(4)) / size.powi(3)
                    + 8.0 * moment(0).max(x_error_kurtosis) / size
            }
        };
        // The sample's range has exponential tails, with a kurtosis of up to 9.
        let range_excess = if self.cell.has_known_bounds() { 0.0 } else { 6.0 };
        let dispersion = 1.0 / size + expansion.dispersion;
        Ok(Tails::Kurtosis(
            (kurtosis + range_excess)
                * (1.0 + excess / 3.0)
                * (1.0 + 2.0 * dispersion).powi(degree as i32),
        ))
    }
}

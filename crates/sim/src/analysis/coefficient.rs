//! One coefficient's estimates, standard errors and confidence interval.

use intident_engine::Jackknife;
use serde::Serialize;

use crate::stats::student_quantile;

/// An observation decides a slope if it has over this fraction of the squared weights.
const DECISIVE_WEIGHT_FRACTION: f64 = 0.5;
/// It also does if deleting it changes the slope by over this many standard errors.
const DECISIVE_CHANGE: f64 = 2.0;
/// A difference below this fraction of a value is attributed to rounding error.
const ROUNDING_LEVEL: f64 = 1e-13;

/// One coefficient. Standard errors are `None` if there are no residual degrees of freedom.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The regressor's name, or `intercept`.
    pub name: String,
    /// The direct solution (12).
    pub estimate: f64,
    /// The standard error under equal noise variance: from C with the full G, and the residual
    /// variance.
    pub std_error: Option<f64>,
    /// The jackknife (HC3) standard error, which does not assume equal noise variance. `None` if
    /// deleting one observation leaves the coefficient unidentified even by least squares.
    pub robust_std_error: Option<f64>,
    /// The lower limit of the 95% confidence interval, from the larger standard error.
    pub lower: Option<f64>,
    /// The upper limit of that interval.
    pub upper: Option<f64>,
    /// N₁.
    pub lower_group_size: Option<usize>,
    /// N₂.
    pub upper_group_size: Option<usize>,
    /// The line of an observation that decides this slope on its own.
    pub decisive_line: Option<u32>,
    /// The least-squares estimate.
    pub ols_estimate: Option<f64>,
    /// Its standard error under equal noise variance.
    pub ols_std_error: Option<f64>,
    /// Its jackknife (HC3) standard error.
    pub ols_robust_std_error: Option<f64>,
    /// `std_error` divided by `ols_std_error`.
    pub std_error_ratio: Option<f64>,
}

/// One estimator's results for all terms.
pub(super) struct Estimates {
    pub jackknife: Jackknife,
    degrees_of_freedom: f64,
    pub residual_sd: Option<f64>,
}

impl Estimates {
    pub fn new(jackknife: Jackknife) -> Self {
        let degrees_of_freedom = (jackknife.residuals.len() - jackknife.terms.len()) as f64;
        let sum_of_squares: f64 =
            jackknife.residuals.iter().map(|residual| residual * residual).sum();
        let residual_sd =
            (degrees_of_freedom > 0.0).then(|| (sum_of_squares / degrees_of_freedom).sqrt());
        Self { jackknife, degrees_of_freedom, residual_sd }
    }

    fn std_error(&self, k: usize) -> Option<f64> {
        Some(self.residual_sd? * self.jackknife.terms[k].weights.sum.sqrt())
            .filter(|error| error.is_finite())
    }

    fn robust_std_error(&self, k: usize) -> Option<f64> {
        let term = &self.jackknife.terms[k];
        let exists =
            self.residual_sd.is_some() && self.jackknife.find_essential_observation(k).is_none();
        Some(term.changes.sum.sqrt()).filter(|error| exists && error.is_finite())
    }

    fn find_decisive_observation(&self, k: usize) -> Option<usize> {
        let (term, std_error) = (&self.jackknife.terms[k], self.std_error(k)?);
        let min_change =
            (DECISIVE_CHANGE * std_error).max(ROUNDING_LEVEL * self.jackknife.estimate[k].abs());
        let has_most_weight = term.weights.max > DECISIVE_WEIGHT_FRACTION * term.weights.sum;
        self.jackknife
            .find_essential_observation(k)
            .or(has_most_weight.then_some(term.weights.max_index))
            .or((term.changes.max.sqrt() > min_change).then_some(term.changes.max_index))
    }
}

impl Coefficient {
    /// Term `k` of `method` and `ols`, where 0 is the intercept, which has no `group_sizes`.
    pub(super) fn new(
        name: &str,
        k: usize,
        (method, ols): (&Estimates, Option<&Estimates>),
        group_sizes: Option<(usize, usize)>,
        line_numbers: &[u32],
    ) -> Self {
        let estimate = method.jackknife.estimate[k];
        let (std_error, robust_std_error) = (method.std_error(k), method.robust_std_error(k));
        let half_width = std_error.map(|error| {
            student_quantile(method.degrees_of_freedom) * error.max(robust_std_error.unwrap_or(0.0))
        });
        let ols_std_error = ols.and_then(|ols| ols.std_error(k));
        Self {
            name: name.into(),
            estimate,
            std_error,
            robust_std_error,
            lower: half_width.map(|half_width| estimate - half_width),
            upper: half_width.map(|half_width| estimate + half_width),
            lower_group_size: group_sizes.map(|sizes| sizes.0),
            upper_group_size: group_sizes.map(|sizes| sizes.1),
            decisive_line: group_sizes
                .and(method.find_decisive_observation(k))
                .map(|index| line_numbers[index]),
            ols_estimate: ols.map(|ols| ols.jackknife.estimate[k]),
            ols_std_error,
            ols_robust_std_error: ols.and_then(|ols| ols.robust_std_error(k)),
            std_error_ratio: std_error
                .zip(ols_std_error)
                .map(|(error, ols_error)| error / ols_error)
                .filter(|ratio| ratio.is_finite()),
        }
    }
}

/// The number of significant digits that shows `value` to the third digit of `std_error`. It is 6
/// if there is no standard error, or it is only rounding error.
pub fn count_significant_digits(value: f64, std_error: Option<f64>) -> usize {
    let get_exponent = |value: f64| value.abs().log10().floor();
    match std_error.filter(|&error| error > ROUNDING_LEVEL * value.abs()) {
        Some(error) => (get_exponent(value) - get_exponent(error) + 3.0).max(1.0) as usize,
        None => 6,
    }
}

//! Each trial's estimates and standard errors, by the method and by least squares.

use std::sync::Arc;

use intident_engine::{Lanes, LeastSquares, Mask};

use super::diagonal;
use super::iterates::ExactVariance;
use crate::experiment::{Cell, EstimatorKind};
use crate::stats::student_quantile;
use crate::trial::{Batch, Estimates, TrialRequirements};

/// The half-width of a 95% interval in `cell`, in estimated standard errors.
pub(super) fn compute_critical_value(cell: &Cell) -> f64 {
    student_quantile(cell.degrees_of_freedom().max(1) as f64)
}

/// One estimator's estimates, with the quantities that its standard errors come from.
pub(crate) struct LinearFit {
    pub estimates: Estimates,
    /// The variance of each term given X, divided by σ².
    pub unit_variances: Vec<Lanes>,
    pub residual_squares: Lanes,
}

/// Computes the standard errors as `fit` does, from each estimator's own residuals.
pub(crate) struct BuiltInFits {
    true_coefficients: Arc<[f64]>,
    degrees_of_freedom: f64,
    exact: ExactVariance,
    matrix: Vec<Lanes>,
    pub method: LinearFit,
    least_squares: LinearFit,
}

impl BuiltInFits {
    pub const REQUIREMENTS: TrialRequirements = TrialRequirements {
        overlaps: true,
        least_squares: true,
        external: true,
        ..TrialRequirements::ERRORS
    };

    pub fn new(cell: &Cell) -> Self {
        let term_count = cell.regressors + 1;
        let create_fit = || LinearFit {
            estimates: Estimates::new(term_count),
            unit_variances: Vec::new(),
            residual_squares: Lanes::ZERO,
        };
        Self {
            true_coefficients: cell.true_coefficients.clone(),
            degrees_of_freedom: cell.degrees_of_freedom() as f64,
            exact: ExactVariance::new(cell),
            matrix: Lanes::zeros(term_count * term_count),
            method: create_fit(),
            least_squares: create_fit(),
        }
    }

    /// Fits `batch`, which must satisfy `REQUIREMENTS`. The method's estimates are those of the
    /// trials in `method_mask`.
    pub fn update(&mut self, batch: &Batch, method_mask: Mask) {
        let solver: &LeastSquares = batch.least_squares.expect("`REQUIREMENTS` includes it");
        if batch.has_new_design {
            self.exact.update(batch).clone_into(&mut self.method.unit_variances);
            solver.write_covariance(batch.estimator, &mut self.matrix);
            self.least_squares.unit_variances.splice(.., diagonal(&self.matrix));
        }
        self.method.estimates.errors.copy_from_slice(batch.errors);
        solver.write_estimate(batch.estimator, &mut self.least_squares.estimates.errors);
        for (fit, mask) in
            [(&mut self.method, method_mask), (&mut self.least_squares, batch.full_rank)]
        {
            let estimates = &mut fit.estimates;
            fit.residual_squares = solver
                .residual_sum_of_squares(batch.estimator, &estimates.errors[1..])
                .map(|sum| sum.max(0.0));
            let noise_variance = fit.residual_squares / self.degrees_of_freedom;
            for (k, &true_value) in self.true_coefficients.iter().enumerate() {
                estimates.values[k] = estimates.errors[k] + true_value;
                estimates.std_errors[k] = (noise_variance * fit.unit_variances[k])
                    .map(|variance| variance.max(0.0).sqrt());
            }
            estimates.with_value = mask;
            estimates.with_std_error =
                if self.degrees_of_freedom > 0.0 { mask } else { Mask::NONE };
        }
    }

    /// The estimates of each estimator in `batch`, which `update` must have received.
    pub fn list_estimates<'a>(
        &'a self,
        batch: &Batch<'a>,
    ) -> impl Iterator<Item = (EstimatorKind, &'a Estimates)> + Clone + use<'a> {
        let built_in = [&self.method.estimates, &self.least_squares.estimates];
        EstimatorKind::ALL.into_iter().zip(built_in.into_iter().chain(batch.external))
    }
}

/// Sets `out` to `errors`, then their sums with the method's `method_errors`, then the differences.
pub(super) fn write_paired_errors(errors: &[Lanes], method_errors: &[Lanes], out: &mut Vec<Lanes>) {
    let pairs = errors.iter().zip(method_errors);
    out.clear();
    out.extend_from_slice(errors);
    out.extend(pairs.clone().map(|(&error, &method_error)| error + method_error));
    out.extend(pairs.map(|(&error, &method_error)| error - method_error));
}

//! The errors of fitting one sample, and their diagnosis.

use nalgebra::DMatrix;

use crate::covariance::{Covariance, Gram};
use crate::estimator::Estimator;
use crate::group_sums::GroupSums;
use crate::lanes::{Lanes, extract_lane_matrix};

/// The error type of [`Fit::new`](super::Fit::new). Regressor indexes start at 0.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FitError {
    /// There is no regressor, or the number of bounds differs from the number of regressors.
    #[error(
        "shape mismatch: {regressor_count} regressors and {bounds_count} bounds; \
         expected equal counts of at least 1"
    )]
    ShapeMismatch {
        /// The length of `regressors`.
        regressor_count: usize,
        /// The length of `bounds`.
        bounds_count: usize,
    },
    /// A regressor's length differs from the response's.
    #[error("regressor {regressor} has {found} values, expected {expected} (the response length)")]
    LengthMismatch {
        /// The regressor's index.
        regressor: usize,
        /// The regressor's length.
        found: usize,
        /// The response's length.
        expected: usize,
    },
    /// t is below 1 or not finite.
    #[error("t must be a finite number of at least 1, not {0}")]
    InvalidT(f64),
    /// A column has a value that is not finite, or a scale beyond 10±⁶⁰.
    #[error("column {column} has a value that is not finite, or a scale beyond 1e±60")]
    OutOfRange {
        /// The column index. The response has index n, after the regressors.
        column: usize,
    },
    /// Known bounds are not finite and increasing.
    #[error("the bounds of regressor {regressor} must be finite, with lower < upper")]
    InvalidBounds {
        /// The regressor's index.
        regressor: usize,
    },
    /// n slopes and an intercept need n + 1 observations.
    #[error(
        "{observation_count} observations cannot identify {regressor_count} slopes and an intercept"
    )]
    TooFewObservations {
        /// N.
        observation_count: usize,
        /// n.
        regressor_count: usize,
    },
    /// All values of a regressor are equal.
    #[error("regressor {regressor} is constant")]
    ConstantRegressor {
        /// The regressor's index.
        regressor: usize,
    },
    /// Some regressors have no observation in one of their groups.
    #[error("regressors {0:?} have an empty group")]
    EmptyGroups(Vec<usize>),
    /// The rows of W for these regressors are linearly dependent.
    #[error("regressors {0:?} have linearly dependent group assignments")]
    DependentGroupings(Vec<usize>),
    /// The group means of these regressors are linearly dependent.
    #[error("regressors {0:?} are collinear in their group means")]
    Collinear(Vec<usize>),
}

impl FitError {
    /// Finds why lane 0 of `estimator` is not identified, and which regressors are the cause.
    pub(super) fn diagnose(estimator: &Estimator, sums: &GroupSums) -> Self {
        let n = estimator.regressor_count;
        let is_empty = |&k: &usize| estimator.group_sizes[k].iter().any(|size| size[0] == 0.0);
        let empty: Vec<_> = (0..n).filter(is_empty).collect();
        if !empty.is_empty() {
            return Self::EmptyGroups(empty);
        }
        // At step 0 the covariance of the slopes is G = W·Wᵀ.
        let (mut covariance, mut bordered) = (Covariance::new(n), Lanes::zeros((n + 1) * (n + 1)));
        covariance.reset(estimator, sums);
        covariance.write_matrix(estimator, Gram::Full, &mut bordered);
        let gram = extract_lane_matrix(&bordered, n + 1, 0).remove_row(0).remove_column(0);
        let correlation =
            DMatrix::from_fn(n, n, |k, l| gram[(k, l)] / gram[(k, k)].sqrt() / gram[(l, l)].sqrt());
        let (min_eigenvalue, dependent) = find_dependent_columns(correlation);
        if min_eigenvalue < 1e-12 {
            return Self::DependentGroupings(dependent);
        }
        let contrasts = extract_lane_matrix(&estimator.contrasts, n, 0);
        let scaled = DMatrix::from_fn(n, n, |k, l| contrasts[(k, l)] / contrasts[(l, l)]);
        Self::Collinear(find_dependent_columns(scaled.transpose() * scaled).1)
    }
}

/// The smallest eigenvalue of the symmetric `matrix`, and the indexes at which the eigenvectors
/// of that eigenvalue are nonzero.
fn find_dependent_columns(matrix: DMatrix<f64>) -> (f64, Vec<usize>) {
    let n = matrix.nrows();
    let Some(eigen) = matrix.try_symmetric_eigen(f64::EPSILON, 100 * n) else {
        return (f64::INFINITY, (0..n).collect());
    };
    let min_eigenvalue = eigen.eigenvalues.min();
    let is_null = |j: usize| eigen.eigenvalues[j] <= min_eigenvalue + 1e-12;
    let is_involved =
        |&k: &usize| (0..n).any(|j| is_null(j) && eigen.eigenvectors[(k, j)].abs() > 1e-4);
    (min_eigenvalue, (0..n).filter(is_involved).collect())
}

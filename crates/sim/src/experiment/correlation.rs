//! The correlation of a Gaussian copula.

use nalgebra::DMatrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::ParameterError;

/// The rounding error allowed in the symmetry and the diagonal of a matrix. It covers single precision.
const ROUNDING_TOLERANCE: f64 = 1e-6;

/// The correlation of the Gaussian copula: one value for all pairs of regressors, or a matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a matrix such as [[1, 0.2], [0.2, 1]]")]
pub(crate) enum Correlation {
    Common(f64),
    Matrix(Vec<Vec<f64>>),
}

impl Correlation {
    /// The entry for regressors `k` and `l`, where k ≠ l, from the lower triangle.
    pub fn between(&self, k: usize, l: usize) -> f64 {
        match self {
            Self::Common(correlation) => *correlation,
            Self::Matrix(rows) => rows[k.max(l)][k.min(l)],
        }
    }

    /// The lower Cholesky factor, if the matrix is positive definite.
    pub fn cholesky_factor(&self, regressors: usize) -> Option<DMatrix<f64>> {
        let entry = |k, l| if k == l { 1.0 } else { self.between(k, l) };
        let factor = DMatrix::from_fn(regressors, regressors, entry).cholesky()?.unpack();
        (factor.diagonal().min() > 1e-6).then_some(factor)
    }

    pub(super) fn validate(&self, regressors: usize) -> Result<(), ParameterError> {
        match self {
            &Self::Common(correlation) => {
                let min = -1.0 / (regressors - 1).max(1) as f64;
                if correlation > min + 1e-9 && correlation <= 0.9999 {
                    return Ok(());
                }
                let expected =
                    format!("above {min:.4} and at most 0.9999 for {regressors} regressors");
                Err(ParameterError::out_of_range("correlation", expected, correlation))
            }
            Self::Matrix(rows) => {
                if rows.len() != regressors || rows.iter().any(|row| row.len() != regressors) {
                    return Err(ParameterError::Conflict(format!(
                        "`correlation` must be a {regressors} × {regressors} matrix, with one row for each regressor"
                    )));
                }
                let is_near = |a: f64, b: f64| (a - b).abs() <= ROUNDING_TOLERANCE;
                if !(0..regressors).all(|k| {
                    is_near(rows[k][k], 1.0) && (0..k).all(|l| is_near(rows[k][l], rows[l][k]))
                }) {
                    return Err(ParameterError::Malformed(
                        "`correlation` must be symmetric, with 1 on its diagonal".into(),
                    ));
                }
                self.cholesky_factor(regressors).map(drop).ok_or_else(|| {
                    ParameterError::Conflict("`correlation` is not positive definite; move its off-diagonal entries toward 0".into())
                })
            }
        }
    }
}

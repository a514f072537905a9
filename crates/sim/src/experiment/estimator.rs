//! The estimators that an experiment measures.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cell, Experiment, ExperimentError, Study};
use crate::external::{EstimatorError, ExternalEstimator};

/// One of the estimators of the comparison study.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum EstimatorKind {
    /// The limit (12) of the integral identification method.
    Method,
    /// Ordinary least squares.
    LeastSquares,
    /// The user's estimator.
    External,
}

impl EstimatorKind {
    /// All three, in the order of their rows.
    pub const ALL: [Self; 3] = [Self::Method, Self::LeastSquares, Self::External];

    /// Its name in experiments and results.
    pub fn name(self) -> &'static str {
        ["method", "least_squares", "external"][self as usize]
    }
}

impl From<EstimatorError> for ExperimentError {
    fn from(error: EstimatorError) -> Self {
        Self::without_location("", error.to_string())
    }
}

impl Experiment {
    /// Adds `estimator` to the comparison study, as the estimator `external`.
    ///
    /// # Errors
    ///
    /// Fails if the experiment is of another study.
    pub fn attach_estimator(
        &mut self,
        estimator: Arc<dyn ExternalEstimator>,
    ) -> Result<(), ExperimentError> {
        if self.study != Study::Comparison {
            let message = format!(
                "an external estimator requires `study` = \"comparison\", not \"{}\"",
                self.study.name()
            );
            return Err(ExperimentError::without_location("study", message));
        }
        (self.has_external_estimator, self.external_estimator) = (true, Some(estimator));
        Ok(())
    }

    /// Whether it measures an external estimator. Stored results record this, and not its code.
    pub fn has_external_estimator(&self) -> bool {
        self.has_external_estimator
    }

    /// The estimators that have rows in its results.
    pub fn estimators(&self) -> &'static [EstimatorKind] {
        list_estimators(self.study, self.has_external_estimator)
    }
}

impl Cell {
    /// The estimators that have rows in its results.
    pub fn estimators(&self) -> &'static [EstimatorKind] {
        list_estimators(self.study, self.has_external_estimator)
    }
}

fn list_estimators(study: Study, has_external_estimator: bool) -> &'static [EstimatorKind] {
    match study {
        Study::Comparison => &EstimatorKind::ALL[..2 + usize::from(has_external_estimator)],
        _ => &[EstimatorKind::Method],
    }
}

//! The errors of fitting a table.

use intident_engine::FitError;
use intident_table::TableError;

use crate::limits::MAX_REGRESSORS;

/// Why a table gives no estimate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AnalysisError {
    #[error("--bounds has two ranges without a regressor name; give each as NAME=LOW:HIGH")]
    DuplicateDefaultBounds,

    #[error("--bounds: {0}")]
    UnknownRegressor(TableError),
    #[error("--bounds names the response `{name}`; only regressors have bounds")]
    ResponseBounds { name: String },
    #[error("the bounds of `{name}` must be finite, with lower < upper")]
    InvalidBounds { name: String },
    #[error("the relaxation factor must be from 0.0001 to 2, not {0}")]
    InvalidRelaxation(f64),
    #[error(
        "the table has {0} numeric columns besides the response; expected 1 to {MAX_REGRESSORS}"
    )]
    RegressorCount(usize),
    #[error("`{name}` has a scale beyond 1e±60; change its units")]
    ScaleOutOfRange { name: String },
    #[error(transparent)]
    InvalidArgument(FitError),
    #[error("the model is not identified: {0}")]
    NotIdentified(IdentificationError),
}

/// Why the data do not identify the coefficients.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum IdentificationError {
    #[error(
        "{observation_count} observations cannot identify {regressor_count} slopes and an \
         intercept; select fewer columns"
    )]
    TooFewObservations { observation_count: usize, regressor_count: usize },
    #[error("`{name}` is constant; omit it with --exclude")]
    ConstantRegressor { name: String },
    #[error(
        "a group is empty for {}; give --bounds nearer to the data, or a smaller --t",
        format_names(names)
    )]
    EmptyGroups { names: Vec<String> },
    #[error(
        "{} have linearly dependent group assignments at t = {t}; omit one with --exclude, or \
         change --t",
        format_names(names)
    )]
    DependentGroupings { names: Vec<String>, t: f64 },
    #[error("{} are collinear in their group means; omit one with --exclude", format_names(names))]
    Collinear { names: Vec<String> },
}

fn format_names(names: &[String]) -> String {
    format!("`{}`", names.join("`, `"))
}

impl AnalysisError {
    /// Converts `error`, replacing its column indexes by their `column_names`.
    pub(super) fn from_fit_error(error: FitError, column_names: &[String], t: f64) -> Self {
        let get_name = |index: usize| column_names[index].clone();
        let get_names = |indexes: Vec<usize>| indexes.into_iter().map(get_name).collect();
        Self::NotIdentified(match error {
            FitError::TooFewObservations { observation_count, regressor_count } => {
                IdentificationError::TooFewObservations { observation_count, regressor_count }
            }
            FitError::ConstantRegressor { regressor } => {
                IdentificationError::ConstantRegressor { name: get_name(regressor) }
            }
            FitError::EmptyGroups(indexes) => {
                IdentificationError::EmptyGroups { names: get_names(indexes) }
            }
            FitError::DependentGroupings(indexes) => {
                IdentificationError::DependentGroupings { names: get_names(indexes), t }
            }
            FitError::Collinear(indexes) => {
                IdentificationError::Collinear { names: get_names(indexes) }
            }
            FitError::OutOfRange { column } => {
                return Self::ScaleOutOfRange { name: get_name(column) };
            }
            FitError::InvalidBounds { regressor } => {
                return Self::InvalidBounds { name: get_name(regressor) };
            }
            _ => return Self::InvalidArgument(error),
        })
    }
}

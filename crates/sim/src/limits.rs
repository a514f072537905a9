//! The limits on input, and the checks of one parameter against them.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The maximum number of regressors, n.
pub const MAX_REGRESSORS: usize = 500;
/// The maximum number of observations, N.
pub const MAX_OBSERVATIONS: usize = 100_000_000;
/// The maximum number of trials in a cell.
pub const MAX_TRIALS: u64 = 10_000_000_000_000;
/// The maximum t.
pub const MAX_T: f64 = 1e6;
pub(crate) const MAX_STEP: usize = 10_000;

pub(crate) const MAX_CELLS: usize = 20_000;
/// The maximum estimated number of result rows in an experiment.
pub(crate) const MAX_RESULT_ROWS: usize = 2_000_000;
pub(crate) const MAX_EXPERIMENT_BYTES: u64 = 16 << 20;
/// The maximum absolute value of a parameter. Its reciprocal is the minimum scale.
const MAX_MAGNITUDE: f64 = 1e15;

/// An invalid parameter of an experiment.
///
/// The first name in backticks in the message is the key at which the parser points.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    /// A value is outside its valid range.
    #[error("`{key}` must be {expected}, not {value}")]
    OutOfRange {
        /// The parameter's key.
        key: &'static str,
        /// The valid range, such as "from 1 to 500".
        expected: String,
        /// The rejected value.
        value: String,
    },
    /// A key is unknown or missing, or a value has the wrong type or form.
    #[error("{0}")]
    Malformed(String),
    /// Values that are valid separately are invalid together.
    #[error("{0}")]
    Conflict(String),
    /// The table of regressors cannot be read or used.
    #[error("`table`: {}: {cause}", path.display())]
    Table {
        /// The table's file.
        path: PathBuf,
        /// Why it was rejected.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl ParameterError {
    pub(crate) fn out_of_range(
        key: &'static str,
        expected: impl Display,
        value: impl Display,
    ) -> Self {
        Self::OutOfRange { key, expected: expected.to_string(), value: value.to_string() }
    }
}

/// Checks that `value` is in `range`. NaN is rejected.
pub(crate) fn check_range<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ParameterError> {
    if range.contains(&value) {
        return Ok(());
    }
    let expected = format!("from {} to {}", range.start(), range.end());
    Err(ParameterError::out_of_range(key, expected, value))
}

/// Checks that |`value`| is at most `MAX_MAGNITUDE`.
pub(crate) fn check_magnitude(key: &'static str, value: f64) -> Result<(), ParameterError> {
    if value.abs() <= MAX_MAGNITUDE {
        return Ok(());
    }
    let expected = format!("within ±{MAX_MAGNITUDE:e} (change the units)");
    Err(ParameterError::out_of_range(key, expected, format!("{value:e}")))
}

/// Checks that `scale` is positive, within the limits, and not lost to rounding at `location`.
pub(crate) fn check_scale(
    key: &'static str,
    scale: f64,
    location: f64,
) -> Result<(), ParameterError> {
    match scale {
        ..=0.0 => Err(ParameterError::out_of_range(key, "above 0", scale)),
        _ if !(1.0 / MAX_MAGNITUDE..=2.0 * MAX_MAGNITUDE).contains(&scale) => {
            let expected = "such that the scale is from 1e-15 to 1e15 (change the units)";
            Err(ParameterError::out_of_range(key, expected, format!("{scale:e}")))
        }
        _ if scale < 1e-12 * location.abs() => Err(ParameterError::Conflict(format!(
            "`{key}` gives a scale of {scale:e}, below 1e-12 × the location {location:e}; centre the variable"
        ))),
        _ => Ok(()),
    }
}

/// Checks the endpoints and the width of the interval from `low` to `high`.
pub(crate) fn check_interval(
    [low_key, high_key]: [&'static str; 2],
    low: f64,
    high: f64,
) -> Result<(), ParameterError> {
    check_magnitude(low_key, low)?;
    check_magnitude(high_key, high)?;
    if low >= high {
        return Err(ParameterError::Conflict(format!(
            "`{high_key}` gives the empty interval [{low}, {high}]; the lower endpoint must be less than the upper"
        )));
    }
    check_scale(high_key, high - low, low)
}

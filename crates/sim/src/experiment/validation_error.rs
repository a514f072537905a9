//! A validation error with the key that caused it.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use super::ExperimentError;
use crate::limits::{ParameterError, check_range};

/// An error in the top-level `key`. The message of `cause` may name a nested key, in backticks.
#[derive(Debug)]
pub(super) struct ValidationError {
    pub key: &'static str,
    /// The index of the invalid value, if the key has a list.
    pub index: Option<usize>,
    pub cause: ParameterError,
}

impl ValidationError {
    pub fn without_location(self) -> ExperimentError {
        ExperimentError::without_location(self.key, self.cause.to_string())
    }
}

pub(super) fn with_key(
    key: &'static str,
    result: Result<(), ParameterError>,
) -> Result<(), ValidationError> {
    result.map_err(|cause| ValidationError { key, index: None, cause })
}

pub(super) fn require_that(
    condition: bool,
    format_message: impl FnOnce() -> String,
) -> Result<(), ParameterError> {
    if condition { Ok(()) } else { Err(ParameterError::Conflict(format_message())) }
}

pub(super) fn require(
    key: &'static str,
    condition: bool,
    message: impl Into<String>,
) -> Result<(), ValidationError> {
    with_key(key, require_that(condition, || message.into()))
}

/// Applies `check` to each of `values`, and records the index of the first failure.
pub(super) fn validate_each<T>(
    key: &'static str,
    values: &[T],
    mut check: impl FnMut(&T) -> Result<(), ParameterError>,
) -> Result<(), ValidationError> {
    let check_entry = |(index, value)| {
        check(value).map_err(|cause| ValidationError { key, index: Some(index), cause })
    };
    values.iter().enumerate().try_for_each(check_entry)
}

/// Checks that each of `values` is in `range`.
pub(super) fn validate_range<T: Copy + PartialOrd + Display>(
    key: &'static str,
    values: &[T],
    range: RangeInclusive<T>,
) -> Result<(), ValidationError> {
    validate_each(key, values, |&value| check_range(key, value, range.clone()))
}

/// Checks that no two values of a sweep have the same name.
pub(super) fn validate_unique<T>(
    key: &'static str,
    values: &[T],
    name: impl Fn(&T) -> String,
) -> Result<(), ValidationError> {
    let mut seen = HashSet::new();
    validate_each(key, values, |value| {
        require_that(seen.insert(name(value)), || {
            format!("{} is listed twice; remove the duplicate", name(value))
        })
    })
}

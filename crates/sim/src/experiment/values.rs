//! The value types of an experiment's file.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::limits::{self, ParameterError};

/// One value, or a list of values to sweep over.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sweep<T>(pub Vec<T>);

impl<T> Sweep<T> {
    /// A single value.
    pub fn one(value: T) -> Self {
        Self(vec![value])
    }

    /// Represents an omitted key. The parser rejects empty lists, so this is unambiguous.
    pub(super) fn missing() -> Self {
        Self(Vec::new())
    }

    pub(super) fn is_missing(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Default> Default for Sweep<T> {
    fn default() -> Self {
        Self::one(T::default())
    }
}

impl<T> std::ops::Deref for Sweep<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Deserialises a [`Sweep`]. An untagged enum would lose the location and cause of an error.
pub(super) struct SweepVisitor<T>(pub PhantomData<T>);

macro_rules! visit_one {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Sweep<T>, E> {
            T::deserialize(value.into_deserializer()).map(Sweep::one)
        }
    )*};
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for SweepVisitor<T> {
    type Value = Sweep<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value or a list of values")
    }

    visit_one!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Sweep<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(Sweep::one)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Sweep<T>, A::Error> {
        let values = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        if values.is_empty() {
            return Err(Error::custom("the list is empty; expected at least one value"));
        }
        Ok(Sweep(values))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Sweep<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SweepVisitor(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Sweep<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Sweep_of_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let value = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [value, { "type": "array", "items": value, "minItems": 1 }] })
    }
}

/// A whole number, which may be written as `1e6`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(with = "u64")]
pub struct Count(pub u64);

impl TryFrom<f64> for Count {
    type Error = ParameterError;

    fn try_from(value: f64) -> Result<Self, ParameterError> {
        if value >= 0.0 && value.fract() == 0.0 {
            return Ok(Self(value as u64));
        }
        Err(ParameterError::Malformed(format!(
            "invalid count {value}: expected a positive whole number"
        )))
    }
}

/// Parses a trial count: `1000000`, `1_000_000` or `1e6`.
///
/// # Errors
///
/// Fails unless `text` is a whole number from 1 to [`limits::MAX_TRIALS`].
#[doc(hidden)]
pub fn parse_count(text: &str) -> Result<u64, ParameterError> {
    let value: f64 = text
        .replace('_', "")
        .parse()
        .map_err(|_| ParameterError::Malformed("expected a whole number, such as 1e6".into()))?;
    let Count(count) = value.try_into()?;
    limits::check_range("trials", count, 1..=limits::MAX_TRIALS).map(|()| count)
}

/// A tolerance: absolute as a number, or relative as a percentage such as `"5%"`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "NumberOrText", into = "NumberOrText")]
pub enum Tolerance {
    /// In the units of the estimate.
    Absolute(f64),
    /// A percentage of a reference value.
    Percent(f64),
}

impl Tolerance {
    /// The absolute tolerance. A percentage is taken of the absolute value of `reference`.
    pub fn absolute_size(self, reference: f64) -> f64 {
        match self {
            Self::Absolute(size) => size,
            Self::Percent(percent) => percent / 100.0 * reference.abs(),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Absolute(size @ ..1e-4) => write!(formatter, "{size:e}"),
            Self::Absolute(size) => write!(formatter, "{size}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}

/// A number, or text in quotes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or text in quotes")]
pub(crate) enum NumberOrText {
    Number(f64),
    Text(String),
}

impl fmt::Display for NumberOrText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

impl TryFrom<NumberOrText> for Tolerance {
    type Error = ParameterError;

    fn try_from(value: NumberOrText) -> Result<Self, ParameterError> {
        let tolerance = match &value {
            NumberOrText::Number(size) => Some(Self::Absolute(*size)),
            NumberOrText::Text(text) => {
                text.strip_suffix('%').and_then(|text| text.trim().parse().ok()).map(Self::Percent)
            }
        };
        let is_valid = |size: f64| size > 0.0 && size.is_finite();
        tolerance.filter(|tolerance| is_valid(tolerance.absolute_size(1.0))).ok_or_else(|| {
            ParameterError::Malformed(format!("invalid tolerance {value}: expected a positive number or a percentage such as \"5%\""))
        })
    }
}

impl From<Tolerance> for NumberOrText {
    fn from(tolerance: Tolerance) -> Self {
        match tolerance {
            Tolerance::Absolute(size) => Self::Number(size),
            Tolerance::Percent(_) => Self::Text(tolerance.to_string()),
        }
    }
}

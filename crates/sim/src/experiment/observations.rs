//! The forms of the key `observations`.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::values::{Count, Sweep, SweepVisitor};
use crate::limits::{self, ParameterError};

/// The numbers of observations to sweep over.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Observations {
    /// These values of N.
    Listed(Vec<usize>),
    /// These multiples of n, rounded.
    PerRegressor {
        /// The values of N/n.
        per_regressor: Vec<f64>,
    },
}

/// A grid of N: either `from`, `to` and `points`, or `per_regressor`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Grid {
    /// The minimum N.
    from: Option<Count>,
    /// The maximum N.
    to: Option<Count>,
    /// The number of grid points. Points that round to the same N are merged.
    points: Option<usize>,
    /// The spacing of the grid points. The default is "linear".
    spacing: Option<Spacing>,
    /// Values of N/n.
    per_regressor: Option<Sweep<f64>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Spacing {
    Linear,
    Log,
}

impl Grid {
    fn resolve(self) -> Result<Observations, ParameterError> {
        match self {
            Self {
                from: None,
                to: None,
                points: None,
                spacing: None,
                per_regressor: Some(ratios),
            } => Ok(Observations::PerRegressor { per_regressor: ratios.0 }),
            Self {
                from: Some(Count(from)),
                to: Some(Count(to)),
                points: Some(points),
                spacing,
                per_regressor: None,
            } => {
                limits::check_range("from", from, 1..=limits::MAX_OBSERVATIONS as u64)?;
                limits::check_range("to", to, from..=limits::MAX_OBSERVATIONS as u64)?;
                let min_points = 1 + usize::from(from < to);
                limits::check_range("points", points, min_points..=limits::MAX_CELLS)?;
                let (from, to) = (from as f64, to as f64);
                let interpolate = |fraction: f64| match spacing {
                    Some(Spacing::Log) => from * (to / from).powf(fraction),
                    _ => from + (to - from) * fraction,
                };
                let fractions = (0..points).map(|point| point as f64 / (points - 1).max(1) as f64);
                let mut values: Vec<_> = fractions.map(|fraction| interpolate(fraction).round() as usize).collect();
                values.dedup();
                Ok(Observations::Listed(values))
            }
            _ => Err(
                ParameterError::Malformed("expected the keys from, to and points, with an optional spacing; or only per_regressor".into()),
            ),
        }
    }
}

impl Observations {
    /// The values of N for n = `regressors`.
    pub fn values(&self, regressors: usize) -> Vec<usize> {
        match self {
            Self::Listed(values) => values.clone(),
            Self::PerRegressor { per_regressor } => {
                let mut seen = std::collections::HashSet::new();
                let values =
                    per_regressor.iter().map(|ratio| (ratio * regressors as f64).round() as usize);
                values.filter(|value| seen.insert(*value)).collect()
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Listed(values) => values.len(),
            Self::PerRegressor { per_regressor } => per_regressor.len(),
        }
    }
}

struct ObservationsVisitor;

fn list_observations(Sweep(counts): Sweep<Count>) -> Observations {
    Observations::Listed(counts.into_iter().map(|count| count.0 as usize).collect())
}

impl<'de> Visitor<'de> for ObservationsVisitor {
    type Value = Observations;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(
            "a whole number, a list of them, or a grid such as { from = 10, to = 100, points = 4 }",
        )
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Observations, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Observations, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Observations, E> {
        SweepVisitor(PhantomData).visit_f64(value).map(list_observations)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Observations, A::Error> {
        SweepVisitor(PhantomData).visit_seq(list).map(list_observations)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Observations, A::Error> {
        Grid::deserialize(MapAccessDeserializer::new(table))?.resolve().map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for Observations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObservationsVisitor)
    }
}

impl JsonSchema for Observations {
    fn schema_name() -> Cow<'static, str> {
        "Observations".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Sweep<Count>>(), generator.subschema_for::<Grid>()] })
    }
}

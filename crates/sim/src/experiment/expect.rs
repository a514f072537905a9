//! An experiment's `[[expect]]` tables.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::error::SourceLocation;
use super::values::NumberOrText;
use super::{Cell, EstimatorKind, Factor, Measure, Prediction, Sweep, Tolerance};
use crate::distribution::Keys;
use crate::limits::ParameterError;

type CellSelection = BTreeMap<Factor, Sweep<NumberOrText>>;

/// A condition on the selected estimates, which `check` evaluates.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expect {
    /// The measure, as in results.csv.
    pub measure: Measure,
    /// The estimator, in the comparison study. The default is "external" if there is one, and
    /// otherwise "method".
    #[serde(skip_serializing_if = "Option::is_none")]
    estimator: Option<EstimatorKind>,
    /// The term, such as "b1". The default is every term.
    pub term: Option<String>,
    /// The step: a number, "limit" or "all". The default is "limit".
    pub step: Option<NumberOrText>,
    /// The cells, such as `{ observations = [1000, 4000] }`. The default is every cell.
    #[serde(default, rename = "where", deserialize_with = "deserialize_selection")]
    #[schemars(schema_with = "selection_schema")]
    cells: CellSelection,
    /// The target value. The estimate must be `within` a tolerance of it.
    pub near: Option<Target>,
    /// The tolerance around `near`: a number, or a percentage such as "5%".
    pub within: Option<Tolerance>,
    /// The lower bound on the estimate.
    pub at_least: Option<Target>,
    /// The upper bound on the estimate.
    pub at_most: Option<Target>,
    /// The table's location in the experiment's file.
    #[serde(skip)]
    pub location: SourceLocation,
}

/// Deserialises `where`. TOML reads the unquoted key `noise.sd` as a nested table, which is
/// flattened.
fn deserialize_selection<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<CellSelection, D::Error> {
    let mut entries = Vec::from_iter(Keys::deserialize(deserializer)?);
    let mut selection = CellSelection::new();
    while let Some((name, value)) = entries.pop() {
        match value {
            Value::Object(keys) if !keys.is_empty() => {
                entries
                    .extend(keys.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
            }
            value => {
                let factor = name.parse().map_err(serde::de::Error::custom)?;
                let values = Sweep::deserialize(value)
                    .map_err(|cause| serde::de::Error::custom(format!("`{name}`: {cause}")))?;
                selection.insert(factor, values);
            }
        }
    }
    Ok(selection)
}

fn selection_schema(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": generator.subschema_for::<Factor>(),
        "additionalProperties": {
            "anyOf": [generator.subschema_for::<Sweep<NumberOrText>>(), { "type": "object" }],
        },
    })
}

/// A number, or a prediction: "paper", "corrected" or "exact".
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, \"paper\", \"corrected\" or \"exact\"")]
pub(crate) enum Target {
    Number(f64),
    Predicted(Prediction),
}

impl Expect {
    pub(super) fn validate(&self) -> Result<(), ParameterError> {
        match (self.near, self.within, self.at_least, self.at_most) {
            (None, None, None, None) => Err(ParameterError::Malformed(
                "missing condition: set `near` and `within`, or `at_least` or `at_most`".into(),
            )),
            (None, Some(_), ..) => {
                Err(ParameterError::Malformed("`within` requires `near`, the target value".into()))
            }
            (Some(_), None, ..) => Err(ParameterError::Malformed(
                "`near` requires a tolerance, such as within = \"5%\"".into(),
            )),
            (Some(_), _, Some(_), _) | (Some(_), _, _, Some(_)) => Err(ParameterError::Conflict(
                "`near` cannot be combined with `at_least` or `at_most`; use two [[expect]] tables"
                    .into(),
            )),
            (Some(Target::Number(0.0)), Some(Tolerance::Percent(_)), ..) => {
                Err(ParameterError::Conflict(
                    "`within` cannot be a percentage when `near` = 0; use an absolute tolerance"
                        .into(),
                ))
            }
            (.., Some(Target::Number(min)), Some(Target::Number(max))) if min > max => {
                Err(ParameterError::Conflict(format!(
                    "`at_least` = {min} exceeds `at_most` = {max}, so no value can pass"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Returns the first value in `where` that matches no cell, which is probably a typo.
    pub fn find_unmatched_value(&self, cells: &[Cell]) -> Option<String> {
        self.cells.iter().find_map(|(&factor, values)| {
            let mut values = values.iter().map(NumberOrText::to_string);
            let value =
                values.find(|value| !cells.iter().any(|cell| cell.has_level(factor, value)))?;
            Some(format!("{} = {value}", factor.key()))
        })
    }

    /// The estimator whose rows it selects in `cell`.
    pub fn select_estimator(&self, cell: &Cell) -> EstimatorKind {
        let is_external = cell.has_external_estimator && !self.measure.is_outcome();
        let default = if is_external { EstimatorKind::External } else { EstimatorKind::Method };
        self.estimator.unwrap_or(default)
    }

    pub fn selects_cell(&self, cell: &Cell) -> bool {
        self.cells.iter().all(|(&factor, values)| {
            values.iter().any(|value| cell.has_level(factor, &value.to_string()))
        })
    }
}

//! The `bounds` of an experiment's x.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::limits::{self, ParameterError};

/// The interval from which a regressor's cuts are computed: a pair such as `[-3, 3]`, or `"sample"`
/// for each sample's range.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Bounds(pub intident_engine::Bounds);

impl TryFrom<Value> for Bounds {
    type Error = ParameterError;

    fn try_from(value: Value) -> Result<Self, ParameterError> {
        if value == "sample" {
            return Ok(Self(intident_engine::Bounds::Sample));
        }
        let [low, high] = <[f64; 2]>::deserialize(&value).map_err(|_| {
            ParameterError::Malformed(format!(
                "expected a pair such as [-3, 3] or \"sample\", found {value}"
            ))
        })?;
        limits::check_interval(["bounds"; 2], low, high)?;
        Ok(Self(intident_engine::Bounds::Known(low, high)))
    }
}

impl From<Bounds> for Value {
    fn from(bounds: Bounds) -> Self {
        match bounds.0 {
            intident_engine::Bounds::Sample => json!("sample"),
            intident_engine::Bounds::Known(low, high) => json!([low, high]),
        }
    }
}

impl JsonSchema for Bounds {
    fn schema_name() -> Cow<'static, str> {
        "Bounds".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<[f64; 2]>(), { "const": "sample" }] })
    }
}

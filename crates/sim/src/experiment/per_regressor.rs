//! `x = { each = [...] }`, which gives each regressor its own distribution.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::regressors::OPTION_KEYS;
use super::schema::with_properties;
use super::{Bounds, Source};
use crate::distribution::{
    Keys, Marginal, RegressorDistributionKind, from_keys, take_keys, to_keys,
};
use crate::limits::{self, ParameterError};

pub(super) fn to_per_regressor_keys(
    distributions: &[(Marginal, Option<Bounds>)],
    with_bounds: bool,
) -> Vec<Keys> {
    let keys = |(marginal, bounds): &(Marginal, Option<Bounds>)| {
        let bounds = bounds.filter(|_| with_bounds).map(|bounds| ("bounds".into(), bounds.into()));
        to_keys(&marginal.distribution).into_iter().chain(bounds).collect()
    };
    distributions.iter().map(keys).collect()
}

/// A distribution for each regressor.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PerRegressorKeys {
    /// One table for each regressor, with its distribution and any bounds of its own.
    #[schemars(schema_with = "each_schema")]
    each: Vec<Keys>,
}

#[derive(Deserialize, JsonSchema)]
struct PerRegressorOptions {
    /// The interval from which this regressor's cuts are computed.
    bounds: Option<Bounds>,
}

fn each_schema(generator: &mut SchemaGenerator) -> Schema {
    let distribution = with_properties(
        vec![RegressorDistributionKind::json_schema(generator)],
        &PerRegressorOptions::json_schema(generator),
    );
    json_schema!({ "type": "array", "items": distribution, "minItems": 1, "maxItems": limits::MAX_REGRESSORS })
}

pub(super) fn parse_per_regressor(keys: Keys) -> Result<Source, ParameterError> {
    let PerRegressorKeys { each } = from_keys(keys, &OPTION_KEYS)?;
    limits::check_range("each", each.len(), 1..=limits::MAX_REGRESSORS)?;
    let parse_entry = |mut keys| {
        let PerRegressorOptions { bounds } = take_keys(&mut keys, &["bounds"])?;
        match RegressorDistributionKind::from_keys(keys, &["bounds"])? {
            RegressorDistributionKind::Factorial(_) => Err(ParameterError::Conflict(
                "`factorial` defines all regressors together; use `levels` for one regressor"
                    .into(),
            )),
            distribution => Ok((Marginal::new(distribution), bounds)),
        }
    };
    let parse_numbered_entry = |(k, keys)| {
        parse_entry(keys).map_err(|cause| {
            ParameterError::Malformed(format!("`each`, regressor {}: {cause}", k + 1))
        })
    };
    let distributions = each.into_iter().enumerate().map(parse_numbered_entry);
    distributions.collect::<Result<_, _>>().map(Source::PerRegressor)
}

//! An experiment's `x` table.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::parameter_sweep::{DistributionTable, SweptParameters};
use super::per_regressor::{PerRegressorKeys, parse_per_regressor, to_per_regressor_keys};
use super::schema::with_properties;
use super::{Bounds, Correlation, DesignTable};
use crate::digest::digest_json;
use crate::distribution::{
    Keys, Marginal, RegressorDistributionKind, format_keys, from_keys, take_keys, to_keys,
};
use crate::limits::ParameterError;

/// The source of the regressors, with their bounds and correlation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub struct Regressors {
    pub(crate) source: Source,
    options: Options,
    /// Cached, because every cell needs it and hashing a correlation matrix is slow.
    canonical_name: String,
    pub(crate) swept: SweptParameters,
}

#[derive(Debug, Clone)]
pub(crate) enum Source {
    /// One distribution for all regressors.
    Iid(Marginal),
    /// A distribution and optional bounds for each regressor.
    PerRegressor(Vec<(Marginal, Option<Bounds>)>),
    Table(DesignTable),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Options {
    /// The interval from which the cuts are computed; no draw is truncated. The default is the
    /// support, if finite.
    bounds: Option<Bounds>,
    /// The correlation of a Gaussian copula between the regressors.
    #[serde(default)]
    #[schemars(schema_with = "correlation_schema")]
    correlation: Option<Correlation>,
    /// A name for plots and results. It changes no draw.
    #[schemars(length(min = 1, max = 200))]
    label: Option<String>,
    /// The name of a table's file. Results store it for the report, in place of the path.
    #[schemars(skip)]
    file_name: Option<String>,
}

fn correlation_schema(generator: &mut SchemaGenerator) -> Schema {
    let number = json!({ "type": "number", "exclusiveMinimum": -1, "maximum": 0.9999 });
    let matrix = json!({ "type": "array", "allOf": [generator.subschema_for::<Correlation>()] });
    json_schema!({ "anyOf": [number, { "type": "array", "items": number, "minItems": 1 }, matrix] })
}

pub(super) const OPTION_KEYS: [&str; 3] = ["bounds", "correlation", "label"];

pub(super) fn check_label(label: Option<&str>) -> Result<(), ParameterError> {
    match label {
        Some(label)
            if label.trim().is_empty()
                || label.chars().count() > 200
                || label.contains(char::is_control) =>
        {
            Err(ParameterError::Malformed("`label` must be one line of 1 to 200 characters".into()))
        }
        _ => Ok(()),
    }
}

impl Regressors {
    /// Parses an inline TOML table for the key `x`, such as `{ distribution = "normal" }`.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not valid TOML, or has an unknown key or an invalid value.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Result<Self, ParameterError> {
        text.parse::<toml::Value>().and_then(toml::Value::try_into).map_err(|error| {
            ParameterError::Malformed(super::parse::rewrite_serde_message(error.message()))
        })
    }

    /// Returns a copy in which `bounds` and `correlation`, if given, replace the current values.
    #[doc(hidden)]
    pub fn with_overrides(&self, bounds: Option<Bounds>, correlation: Option<f64>) -> Self {
        let mut regressors = self.clone();
        if let (Source::PerRegressor(distributions), Some(_)) = (&mut regressors.source, bounds) {
            distributions.iter_mut().for_each(|(_, regressor_bounds)| *regressor_bounds = None);
        }
        regressors.options.bounds = bounds.or(self.options.bounds);
        regressors.options.correlation =
            correlation.map(Correlation::Common).or(regressors.options.correlation);
        if bounds.is_some() || correlation.is_some() {
            regressors.swept = SweptParameters::default();
        }
        regressors.update_canonical_name();
        regressors
    }

    /// The distribution of regressor `k`, or `None` for a table.
    pub(crate) fn marginal(&self, k: usize) -> Option<&Marginal> {
        match &self.source {
            Source::Iid(marginal) => Some(marginal),
            Source::PerRegressor(distributions) => Some(&distributions[k].0),
            Source::Table(_) => None,
        }
    }

    /// Regressor k's bounds.
    pub fn bounds(&self, k: usize) -> intident_engine::Bounds {
        if let Source::PerRegressor(distributions) = &self.source
            && let Some(bounds) = distributions[k].1
        {
            return bounds.0;
        }
        let support = self.marginal(k).and_then(|marginal| marginal.distribution.support());
        match (self.options.bounds, support) {
            (Some(bounds), _) => bounds.0,
            (None, Some((low, high))) => intident_engine::Bounds::Known(low, high),
            (None, None) => intident_engine::Bounds::Sample,
        }
    }

    /// The copula's correlation, unless the regressors are independent.
    pub(crate) fn correlation(&self) -> Option<&Correlation> {
        self.options
            .correlation
            .as_ref()
            .filter(|correlation| **correlation != Correlation::Common(0.0))
    }

    pub(crate) fn is_factorial(&self) -> bool {
        matches!(
            &self.source,
            Source::Iid(Marginal { distribution: RegressorDistributionKind::Factorial(_), .. })
        )
    }

    pub(crate) fn table(&self) -> Option<&DesignTable> {
        if let Source::Table(table) = &self.source { Some(table) } else { None }
    }

    /// The name of the table's file, if x is a table. Results of format 1 may lack it.
    pub fn table_name(&self) -> Option<&str> {
        self.table().and(self.options.file_name.as_deref())
    }

    pub(super) fn set_table_name(&mut self, path: &std::path::Path) {
        self.options.file_name = path.file_name().map(|name| name.to_string_lossy().into());
    }

    /// The names of the regressors, if x is a table.
    pub fn column_names(&self) -> Option<&[String]> {
        self.table()?.columns.as_deref()
    }

    /// The label, or else the parameters that are not swept, as text.
    pub(super) fn base_name(&self) -> &str {
        self.label().or(self.swept.base_name.as_deref()).unwrap_or(&self.canonical_name)
    }

    pub(super) fn label(&self) -> Option<&str> {
        self.options.label.as_deref()
    }

    /// The number of regressors, if the source determines it.
    pub fn regressor_count(&self) -> Option<usize> {
        match &self.source {
            Source::Iid(_) => None,
            Source::PerRegressor(distributions) => Some(distributions.len()),
            Source::Table(table) => table.columns.as_ref().map(Vec::len),
        }
    }

    /// The parameters as text, without the label.
    pub(crate) fn canonical_name(&self) -> &str {
        &self.canonical_name
    }

    /// The label, or else the parameters as text.
    pub fn name(&self) -> &str {
        self.options.label.as_deref().unwrap_or(&self.canonical_name)
    }

    /// The text that seeds a fixed design: the canonical name without the bounds.
    pub(crate) fn design_key(&self) -> String {
        format_keys(self.list_parameters(false))
    }

    pub(super) fn update_canonical_name(&mut self) {
        self.canonical_name = format_keys(self.list_parameters(true));
    }

    fn list_parameters(&self, with_bounds: bool) -> Keys {
        let mut keys = match &self.source {
            Source::Table(table) => {
                to_keys(&json!({ "distribution": "table", "digest": table.digest }))
            }
            Source::Iid(marginal) => to_keys(&marginal.distribution),
            Source::PerRegressor(distributions) => to_keys(
                &json!({ "distribution": "each", "of": to_per_regressor_keys(distributions, with_bounds) }),
            ),
        };
        if with_bounds && let Some(bounds) = self.options.bounds {
            keys.insert("bounds".into(), bounds.into());
        }
        if let Some(correlation) = self.correlation() {
            let value = match correlation {
                Correlation::Common(common) => json!(common),
                matrix => json!(format!("matrix-{}", &digest_json(matrix)[..12])),
            };
            keys.insert("correlation".into(), value);
        }
        keys
    }
}

impl DistributionTable for Arc<Regressors> {
    fn from_keys(keys: Keys) -> Result<Self, ParameterError> {
        keys.try_into().map(Arc::new)
    }

    fn canonical_keys(&self) -> Keys {
        self.list_parameters(true)
    }

    fn default_value(&self, pointer: &str) -> Option<f64> {
        (pointer == "/correlation" && self.table().is_none()).then_some(0.0)
    }

    fn swept_parameters(&self) -> &SweptParameters {
        &self.swept
    }

    fn set_swept_parameters(&mut self, parameters: SweptParameters) {
        Arc::make_mut(self).swept = parameters;
    }
}

impl Default for Regressors {
    fn default() -> Self {
        Self::try_from(to_keys(&json!({ "distribution": "uniform" })))
            .expect("`uniform` has no required key")
    }
}

impl TryFrom<Keys> for Regressors {
    type Error = ParameterError;

    fn try_from(mut keys: Keys) -> Result<Self, ParameterError> {
        let options: Options = take_keys(&mut keys, &[&OPTION_KEYS[..], &["file_name"]].concat())?;
        check_label(options.label.as_deref())?;
        let source = if keys.contains_key("each") {
            parse_per_regressor(keys)?
        } else if keys.contains_key("table") || keys.contains_key("digest") {
            Source::Table(from_keys(keys, &OPTION_KEYS)?)
        } else {
            Source::Iid(Marginal::new(RegressorDistributionKind::from_keys(keys, &OPTION_KEYS)?))
        };
        let mut regressors = Self {
            source,
            options,
            canonical_name: String::new(),
            swept: SweptParameters::default(),
        };
        regressors.update_canonical_name();
        Ok(regressors)
    }
}

impl From<Regressors> for Keys {
    fn from(regressors: Regressors) -> Self {
        let source = match &regressors.source {
            Source::Iid(marginal) => to_keys(&marginal.distribution),
            Source::PerRegressor(distributions) => {
                to_keys(&json!({ "each": to_per_regressor_keys(distributions, true) }))
            }
            Source::Table(table) => to_keys(table),
        };
        source.into_iter().chain(to_keys(&regressors.options)).collect()
    }
}

impl JsonSchema for Regressors {
    fn schema_name() -> Cow<'static, str> {
        "Regressors".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let sources = [
            RegressorDistributionKind::json_schema,
            PerRegressorKeys::json_schema,
            DesignTable::json_schema,
        ];
        with_properties(
            sources.map(|schema| schema(generator)).into(),
            &Options::json_schema(generator),
        )
    }
}

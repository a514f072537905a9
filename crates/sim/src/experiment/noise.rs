//! An experiment's `noise` and `x_error` tables.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::parameter_sweep::{DistributionTable, SweptParameters};
use super::regressors::check_label;
use super::schema::{allow_lists, with_properties};
use crate::distribution::{Keys, NoiseDistributionKind, format_keys, take_keys, to_keys};
use crate::limits::{self, ParameterError};

/// A noise distribution, with optional autocorrelation and heteroscedasticity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub struct Noise {
    pub(crate) distribution: NoiseDistributionKind,
    options: Options,
    pub(crate) swept: SweptParameters,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Options {
    /// The lag-1 autocorrelation of stationary AR(1) noise with the same `sd`.
    #[schemars(range(min = -0.9999, max = 0.9999))]
    autocorrelation: Option<f64>,
    /// Heteroscedasticity: the scale depends on a regressor, and the overall `sd` is unchanged.
    spread: Option<Heteroscedasticity>,
    /// A name for plots and results. It changes no draw.
    #[schemars(length(min = 1, max = 200))]
    label: Option<String>,
}

const OPTION_KEYS: [&str; 3] = ["autocorrelation", "spread", "label"];

/// Multiplies the noise by |1 + slope·z|/√(1 + slope²), where z is a standardised regressor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = allow_lists)]
pub(crate) struct Heteroscedasticity {
    /// The regressor, from 1 to n.
    #[schemars(range(min = 1, max = limits::MAX_REGRESSORS))]
    pub regressor: usize,
    /// The rate at which the noise's scale grows with the standardised regressor.
    #[schemars(range(min = -1000, max = 1000))]
    pub slope: f64,
}

impl Noise {
    fn from_name(name: &str) -> Self {
        let keys = Keys::from_iter([("distribution".into(), name.into())]);
        Self::try_from(keys).expect("the distribution exists, and has no required key")
    }

    /// Normal noise with standard deviation `sd`.
    ///
    /// # Errors
    ///
    /// Fails if `sd` is not positive, or is outside the limits on a scale.
    pub fn normal(sd: f64) -> Result<Self, ParameterError> {
        Self::try_from(to_keys(&serde_json::json!({ "distribution": "normal", "sd": sd })))
    }

    pub(crate) fn none() -> Self {
        Self::from_name("none")
    }

    /// Whether every value is 0.
    pub fn is_none(&self) -> bool {
        self.distribution.sd() == Some(0.0)
    }

    /// The standard deviation, if it is finite.
    pub fn sd(&self) -> Option<f64> {
        self.distribution.sd()
    }

    /// The standard deviation or, if that is infinite, the key `scale`.
    pub(crate) fn scale(&self) -> f64 {
        let get_scale_key = || serde_json::to_value(&self.distribution).ok()?["scale"].as_f64();
        self.sd().or_else(get_scale_key).unwrap_or(1.0)
    }

    pub(crate) fn is_normal(&self) -> bool {
        matches!(self.distribution, NoiseDistributionKind::Normal(_))
    }

    pub(crate) fn autocorrelation(&self) -> Option<f64> {
        self.options.autocorrelation.filter(|&correlation| correlation != 0.0)
    }

    pub(crate) fn spread(&self) -> Option<Heteroscedasticity> {
        self.options.spread.filter(|spread| spread.slope != 0.0)
    }

    /// The parameters as text, without the label.
    pub(crate) fn canonical_name(&self) -> String {
        format_keys(self.canonical_keys())
    }

    /// The label, or else the parameters that are not swept, as text.
    pub(super) fn base_name(&self) -> String {
        self.label().or(self.swept.base_name.as_deref()).map_or_else(|| self.name(), String::from)
    }

    pub(super) fn label(&self) -> Option<&str> {
        self.options.label.as_deref()
    }

    /// The label, or else the parameters as text.
    pub fn name(&self) -> String {
        self.options.label.clone().unwrap_or_else(|| self.canonical_name())
    }
}

impl DistributionTable for Noise {
    fn from_keys(keys: Keys) -> Result<Self, ParameterError> {
        keys.try_into()
    }

    fn canonical_keys(&self) -> Keys {
        let mut keys = Keys::from(self.clone());
        keys.shift_remove("label");
        keys
    }

    fn default_value(&self, pointer: &str) -> Option<f64> {
        match pointer {
            "/autocorrelation" | "/spread/slope" => Some(0.0),
            "/sd" => self.sd(),
            _ => None,
        }
    }

    fn swept_parameters(&self) -> &SweptParameters {
        &self.swept
    }

    fn set_swept_parameters(&mut self, parameters: SweptParameters) {
        self.swept = parameters;
    }
}

impl Default for Noise {
    fn default() -> Self {
        Self::from_name("normal")
    }
}

impl TryFrom<Keys> for Noise {
    type Error = ParameterError;

    fn try_from(mut keys: Keys) -> Result<Self, ParameterError> {
        let options: Options = take_keys(&mut keys, &OPTION_KEYS)?;
        check_label(options.label.as_deref())?;
        let autocorrelation = options.autocorrelation.unwrap_or(0.0);
        limits::check_range("autocorrelation", autocorrelation, -0.9999..=0.9999)?;
        let slope = options.spread.map_or(0.0, |spread| spread.slope);
        limits::check_range("slope", slope, -1000.0..=1000.0)?;
        Ok(Self {
            distribution: NoiseDistributionKind::from_keys(keys, &OPTION_KEYS)?,
            options,
            swept: SweptParameters::default(),
        })
    }
}

impl From<Noise> for Keys {
    fn from(noise: Noise) -> Self {
        to_keys(&noise.distribution).into_iter().chain(to_keys(&noise.options)).collect()
    }
}

impl JsonSchema for Noise {
    fn schema_name() -> Cow<'static, str> {
        "Noise".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        with_properties(
            vec![NoiseDistributionKind::json_schema(generator)],
            &Options::json_schema(generator),
        )
    }
}

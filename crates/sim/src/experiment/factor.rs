//! The keys that an experiment can sweep over.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::limits::ParameterError;

/// A key that an experiment can sweep over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the key of the same name")]
pub enum Factor {
    Regressors,
    Observations,
    T,
    Design,
    X,
    Noise,
    XError,
    Relaxation,
    /// A number in a distribution, by its dotted name, such as `noise.sd`.
    Parameter(&'static str),
}

impl Factor {
    /// The factors that name every cell, in the order of the result columns.
    /// [`Experiment::factors`](super::Experiment::factors) also has the others.
    pub const ALL: [Self; 7] = [
        Self::Regressors,
        Self::Observations,
        Self::T,
        Self::Design,
        Self::X,
        Self::Noise,
        Self::XError,
    ];

    /// The factors whose levels are distributions.
    pub const DISTRIBUTIONS: [Self; 3] = [Self::X, Self::Noise, Self::XError];

    /// Its key in an experiment, and its column in results.
    pub fn key(self) -> &'static str {
        match self {
            Self::Regressors => "regressors",
            Self::Observations => "observations",
            Self::T => "t",
            Self::Design => "design",
            Self::X => "x",
            Self::Noise => "noise",
            Self::XError => "x_error",
            Self::Relaxation => "relaxation",
            Self::Parameter(name) => name,
        }
    }

    /// Its short name in a heading.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Regressors => "n",
            Self::Observations => "N",
            _ => self.key(),
        }
    }

    /// The parameter called `name`. Names are interned, which keeps the type `Copy`.
    pub(super) fn from_parameter_name(name: &str) -> Self {
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
        names.insert(name);
        Self::Parameter(name)
    }

    pub(super) fn list_top_level() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::Relaxation])
    }
}

impl FromStr for Factor {
    type Err = ParameterError;

    fn from_str(name: &str) -> Result<Self, ParameterError> {
        let table = name.split_once('.').map(|(table, _)| table);
        if Self::DISTRIBUTIONS.iter().any(|factor| Some(factor.key()) == table) {
            return Ok(Self::from_parameter_name(name));
        }
        Self::list_top_level().find(|factor| factor.key() == name).ok_or_else(|| {
            let keys: String =
                Self::list_top_level().map(|factor| format!("`{}`, ", factor.key())).collect();
            ParameterError::Malformed(format!(
                "unknown variant `{name}`, expected one of {keys}or a parameter such as noise.sd"
            ))
        })
    }
}

impl Serialize for Factor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}

impl<'de> Deserialize<'de> for Factor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Factor {
    fn schema_name() -> Cow<'static, str> {
        "Factor".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A sweep: a key, or a distribution's parameter such as \"noise.sd\".",
            "type": "string",
            "anyOf": [
                { "enum": Vec::from_iter(Self::list_top_level()) },
                { "pattern": r"^(x|noise|x_error)\.[a-z0-9_.]+$" },
            ],
        })
    }
}

//! The term, the step and the prediction, which with a measure select a value of the results.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The coefficient or pair of coefficients to which an estimate refers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub enum Term {
    /// The whole trial.
    All,
    /// bₖ, where b₀ is the intercept.
    Coefficient(usize),
    /// Two coefficients, or the entry of ε in that row and column.
    Pair(usize, usize),
}

/// A step of the iteration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    /// Step m.
    At(usize),
    /// The limit (12).
    Limit,
}

/// One of a row's predictions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prediction {
    /// The paper's formula.
    Paper,
    /// The corrected closed form.
    Corrected,
    /// The exact value given X.
    Exact,
}

impl Prediction {
    /// All three, in the order of their columns.
    pub const ALL: [Self; 3] = [Self::Paper, Self::Corrected, Self::Exact];

    /// Its column in results.
    pub fn name(self) -> &'static str {
        ["paper", "corrected", "exact"][self as usize]
    }
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("all"),
            Self::Coefficient(k) => write!(formatter, "b{k}"),
            Self::Pair(k, l) => write!(formatter, "b{k}:b{l}"),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::At(step) => write!(formatter, "{step}"),
            Self::Limit => formatter.write_str("limit"),
        }
    }
}

/// Text that is not the name of a [`Term`].
#[derive(Debug, Clone, thiserror::Error)]
#[error("invalid term `{0}`: expected a name such as \"b1\", \"b1:b2\" or \"all\"")]
#[non_exhaustive]
pub struct ParseTermError(String);

impl TryFrom<String> for Term {
    type Error = ParseTermError;

    fn try_from(text: String) -> Result<Self, ParseTermError> {
        let parse_index = |name: &str| name.strip_prefix('b')?.parse().ok();
        let term = match text.split_once(':') {
            None if text == "all" => Some(Self::All),
            None => parse_index(&text).map(Self::Coefficient),
            Some((k, l)) => parse_index(k).zip(parse_index(l)).map(|(k, l)| Self::Pair(k, l)),
        };
        term.ok_or(ParseTermError(text))
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        term.to_string()
    }
}

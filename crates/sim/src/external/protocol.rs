//! Requests and replies, and their JSON form.

use std::borrow::Cow;

use intident_engine::Bounds;
use serde::Deserialize;

use super::ReplyError;

const PROTOCOL_VERSION: u32 = 1;
/// The number of characters of invalid output that an error quotes.
const EXCERPT_LENGTH: usize = 60;

/// The shape and settings of a batch of trials.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The number of trials.
    pub trials: usize,
    /// N.
    pub observations: usize,
    /// n.
    pub regressors: usize,
    /// The method's grouping parameter.
    pub t: f64,
    /// Each regressor's bounds.
    pub bounds: Vec<Bounds>,
}

impl Request {
    /// The number of values in one trial, N·(n + 1).
    pub fn values_per_trial(&self) -> usize {
        self.observations * (self.regressors + 1)
    }

    /// The line that precedes the samples.
    pub(super) fn format_header(&self) -> String {
        let bounds = self.bounds.iter().map(|bounds| match *bounds {
            Bounds::Known(low, high) => Some([low, high]),
            Bounds::Sample => None,
        });
        let header = serde_json::json!({
            "protocol": PROTOCOL_VERSION,
            "trials": self.trials,
            "observations": self.observations,
            "regressors": self.regressors,
            "t": self.t,
            "bounds": Vec::from_iter(bounds),
        });
        format!("{header}\n")
    }
}

/// The results of a batch of trials. A trial's list has b₀ to bₙ, and counts as `None` unless all
/// of them are finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// Each trial's estimates, or `None` if the trial failed.
    pub estimates: Vec<Option<Vec<f64>>>,
    /// Each trial's standard errors, if the estimator gives any.
    pub std_errors: Option<Vec<Option<Vec<f64>>>>,
}

type JsonTrials = Vec<Option<Vec<Option<f64>>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonReply {
    estimates: JsonTrials,
    std_errors: Option<JsonTrials>,
}

/// The start of `output`, for an error message.
pub(super) fn format_excerpt(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let text = text.trim();
    match text.char_indices().nth(EXCERPT_LENGTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

impl Reply {
    /// Parses a reply's `line`. `NaN` and `Infinity`, which Python writes, are read as `null`.
    ///
    /// # Errors
    ///
    /// Returns [`ReplyError::Syntax`] if `line` is not a reply.
    pub fn parse(line: &[u8]) -> Result<Self, ReplyError> {
        let mut text = String::from_utf8_lossy(line);
        if line.contains(&b'N') || line.contains(&b'I') {
            for token in ["NaN", "-Infinity", "Infinity"] {
                text = Cow::Owned(text.replace(token, "null"));
            }
        }
        let reply: JsonReply = serde_json::from_str(&text)
            .map_err(|cause| ReplyError::Syntax { cause, excerpt: format_excerpt(line) })?;
        let convert_trial =
            |values: Vec<Option<f64>>| values.into_iter().map(|x| x.unwrap_or(f64::NAN)).collect();
        let convert =
            |trials: JsonTrials| trials.into_iter().map(|trial| trial.map(convert_trial)).collect();
        Ok(Self { estimates: convert(reply.estimates), std_errors: reply.std_errors.map(convert) })
    }

    /// Checks that the reply has the shape that `request` implies.
    pub(crate) fn validate(&self, request: &Request) -> Result<(), ReplyError> {
        let std_errors = self.std_errors.iter().map(|trials| ("std_errors", trials));
        for (key, trials) in [("estimates", &self.estimates)].into_iter().chain(std_errors) {
            if trials.len() != request.trials {
                let (found, expected) = (trials.len(), request.trials);
                return Err(ReplyError::TrialCount { key, found, expected });
            }
            for (index, values) in trials.iter().enumerate() {
                let Some(values) = values else { continue };
                let (found, expected) = (values.len(), request.regressors + 1);
                if found != expected {
                    return Err(ReplyError::TermCount { key, index, found, expected });
                }
                if key == "std_errors" && values.iter().any(|&value| value < 0.0) {
                    return Err(ReplyError::NegativeStdError(index));
                }
            }
        }
        Ok(())
    }
}

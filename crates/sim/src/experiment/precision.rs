//! The key `precision`: a stopping rule on the Monte Carlo standard error.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Count, Experiment, Measure, Term, Tolerance};

/// Each cell stops when every selected estimate reaches `mcse`, or at `max_trials`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Precision {
    /// The maximum Monte Carlo standard error: a number, or a percentage of the estimate such as
    /// "1%".
    pub mcse: Tolerance,
    /// The maximum number of trials in a cell.
    pub max_trials: Count,
    /// The measure. The default is the study's primary measure.
    pub measure: Option<Measure>,
    /// The term. The default is every term.
    pub term: Option<Term>,
}

impl Precision {
    /// The measure that must reach `mcse`.
    pub(crate) fn measure_in(&self, experiment: &Experiment) -> Measure {
        self.measure.unwrap_or(experiment.primary_measure())
    }
}

//! Evidence, and the rules that combine it into verdicts.

use serde::Serialize;

use crate::stats::Interval;

/// The outcome of testing a statement against trials.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every interval lies inside its tolerance.
    Holds,
    /// It holds under its conditions. Outside them it is refuted, or has no value.
    Conditional,
    /// An interval lies outside its tolerance.
    Refuted,
    /// The trials do not decide.
    Inconclusive,
}

impl Verdict {
    /// The display name.
    pub fn name(self) -> &'static str {
        ["holds", "holds under conditions", "refuted", "inconclusive"][self as usize]
    }

    /// The most severe of `verdicts`, or `None` if there are none.
    pub(super) fn most_severe(verdicts: impl Iterator<Item = Self>) -> Option<Self> {
        verdicts.max_by_key(|verdict| verdict.severity())
    }

    pub(super) fn severity(self) -> u8 {
        match self {
            Self::Holds | Self::Conditional => 0,
            Self::Inconclusive => 1,
            Self::Refuted => 2,
        }
    }

    /// The verdict on a claim, from the verdicts under and outside its conditions.
    pub(super) fn combine(
        under_conditions: Option<Self>,
        outside_conditions: Option<Self>,
    ) -> Self {
        match (under_conditions, outside_conditions) {
            (Some(Self::Refuted), _) => Self::Refuted,
            (Some(Self::Holds), None | Some(Self::Holds)) => Self::Holds,
            (Some(Self::Holds), Some(Self::Refuted)) => Self::Conditional,
            _ => Self::Inconclusive,
        }
    }
}

/// The statement that a piece of evidence tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The claim, in the cases most favourable to it.
    #[serde(rename = "within")]
    UnderConditions,
    /// The claim, outside its conditions.
    #[serde(rename = "beyond")]
    OutsideConditions,
    /// A misprinted formula, as printed. It affects no verdict.
    Misprint,
    /// The correction.
    Correction,
    /// The correction, outside its conditions.
    #[serde(rename = "correction_beyond")]
    CorrectionOutsideConditions,
}

impl Role {
    /// Whether it tests the correction.
    pub fn is_correction(self) -> bool {
        matches!(self, Self::Correction | Self::CorrectionOutsideConditions)
    }
}

/// A set of estimates compared with a formula. The details describe the worst estimate.
#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    /// The statement that it tests.
    pub role: Role,
    /// What was compared.
    pub description: &'static str,
    /// The parameters of the selected cells.
    pub cases: String,
    /// The tolerance, formatted for display.
    pub tolerance: String,
    /// The verdict on all the estimates.
    pub verdict: Verdict,
    /// Why the correction has no value in these cells, if it has none. Nothing is then compared.
    pub missing_reason: Option<String>,
    /// The number of estimates.
    #[serde(rename = "figures")]
    pub estimate_count: usize,
    /// The experiment of the worst estimate; empty for an exact computation.
    pub experiment: &'static str,
    /// The cell and measure of the worst estimate.
    pub shown: String,
    /// Its value.
    pub measured: Option<f64>,
    /// Its Monte Carlo error.
    pub mcse: Option<f64>,
    /// Its trial count.
    pub trials: u64,
    /// Its confidence interval, which was compared with the tolerance.
    pub interval: Option<Interval>,
    /// The formula's value.
    pub predicted: Option<f64>,
    /// How far the estimates must move to change `verdict`, in Monte Carlo standard errors.
    pub margin: Option<f64>,
}

impl Evidence {
    /// Evidence without estimates, which is inconclusive.
    pub(super) fn new(role: Role, description: &'static str, tolerance: &str) -> Self {
        Self {
            role,
            description,
            cases: String::new(),
            tolerance: tolerance.into(),
            verdict: Verdict::Inconclusive,
            missing_reason: None,
            estimate_count: 0,
            experiment: "",
            shown: String::new(),
            measured: None,
            mcse: None,
            trials: 0,
            interval: None,
            predicted: None,
            margin: None,
        }
    }

    /// The number of confidence intervals that were compared with a tolerance.
    pub(super) fn comparison_count(&self) -> usize {
        let has_intervals = !self.experiment.is_empty() && self.missing_reason.is_none();
        if has_intervals { self.estimate_count } else { 0 }
    }

    /// The verdict that it contributes. A formula without a value counts as refuted.
    pub(super) fn effective_verdict(&self) -> Verdict {
        if self.missing_reason.is_some() { Verdict::Refuted } else { self.verdict }
    }
}

/// A measured value that the report shows without a verdict.
#[derive(Debug, Clone, Serialize)]
pub struct Constant {
    /// The parameters of its cell.
    pub case: String,
    /// The estimate.
    pub measured: Option<f64>,
    /// Its Monte Carlo error.
    pub mcse: Option<f64>,
}

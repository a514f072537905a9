//! The result of one check.

use serde::Serialize;

use super::{Check, PendingCheck};
use crate::experiment::Cell;
use crate::format::{format_count, format_significant, format_thousands};
use crate::stats::Interval;

/// What a check compares with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A moment that is exact given X.
    #[serde(rename = "law")]
    ExactMoment,
    /// One of the experiment's `[[expect]]` tables.
    Expect,
    /// Stored results.
    Baseline,
    /// The method's limit in each trial.
    Conformance,
}

/// The outcome of a check, in increasing order of severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It does not apply.
    Skipped,
    /// It passed.
    Pass,
    /// It applies, but could not be decided.
    Inconclusive,
    /// It failed.
    Fail,
}

/// One check of one cell.
#[derive(Debug, Clone, Serialize)]
pub struct CheckResult {
    /// The experiment's name.
    pub experiment: String,
    /// The cell, by the factors that distinguish it from the others.
    pub cell: String,
    /// What the check compares with.
    pub kind: Kind,
    /// The quantity. With the three fields above it identifies the check, in every run.
    pub check: String,
    /// The outcome.
    pub outcome: Outcome,
    /// The statistic reported, with its term and step: of several, the one closest to failing.
    pub figure: String,
    /// Its value.
    pub value: Option<f64>,
    /// Its interval, at this comparison's significance level.
    pub interval: Option<Interval>,
    /// The expected value or condition.
    pub expected: String,
    /// The smallest deviation that fails the check in either direction.
    pub detectable: Option<f64>,
    /// The approximate number of trials that would decide an inconclusive check.
    pub trials_needed: Option<u64>,
    /// The number of comparisons in the check.
    pub comparisons: usize,
    /// The number of them that failed.
    pub failures: usize,
    /// Why it was skipped or is inconclusive, or what else the outcome rests on.
    pub note: String,
    /// Whether `value` is a moment of clipped errors. `figure` gives the level.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_clipped: bool,
    /// Whether it rests on splitting, whose intervals the false-alarm probability does not cover.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_approximate: bool,
    /// The deviation from the expected value, divided by the largest one that passes.
    #[serde(skip)]
    pub(super) normalised_deviation: f64,
}

impl CheckResult {
    /// A skipped check with no values.
    pub(super) fn new(experiment: &str, cell: String, kind: Kind, name: &str) -> Self {
        Self {
            experiment: experiment.into(),
            cell,
            kind,
            check: name.into(),
            outcome: Outcome::Skipped,
            figure: name.into(),
            value: None,
            interval: None,
            expected: String::new(),
            detectable: None,
            trials_needed: None,
            comparisons: 0,
            failures: 0,
            note: String::new(),
            is_clipped: false,
            is_approximate: false,
            normalised_deviation: 0.0,
        }
    }

    pub(super) fn for_cell(check: &Check, cell: &Cell, kind: Kind, name: &str) -> Self {
        let cell = cell.describe(&check.experiment.distinguishing_factors());
        let is_approximate = check.experiment.is_splitting() && kind != Kind::ExactMoment;
        Self { is_approximate, ..Self::new(&check.name, cell, kind, name) }
    }

    pub(super) fn skip(self, reason: impl Into<String>) -> PendingCheck<'static> {
        PendingCheck::Resolved(Box::new(Self { note: reason.into(), ..self }))
    }

    pub(super) fn inconclusive(self, reason: impl Into<String>) -> PendingCheck<'static> {
        let outcome = Outcome::Inconclusive;
        PendingCheck::Resolved(Box::new(Self { outcome, note: reason.into(), ..self }))
    }

    pub(super) fn with_interval(self, interval: Interval) -> Self {
        Self {
            interval: Some(interval).filter(|interval| *interval != Interval::EVERYTHING),
            detectable: (self
                .value
                .map(|value| (interval.upper - value).max(value - interval.lower)))
            .filter(|deviation| deviation.is_finite()),
            ..self
        }
    }

    /// A test of equality, which fails if `interval`, around `value`, excludes `expected`.
    pub(super) fn compare_with_expected(
        &self,
        figure: String,
        value: f64,
        interval: Interval,
        expected: f64,
    ) -> Self {
        let margin = if expected > value { interval.upper - value } else { value - interval.lower };
        let outcome = if (interval.lower..=interval.upper).contains(&expected) {
            Outcome::Pass
        } else if expected < interval.lower || interval.upper < expected {
            Outcome::Fail
        } else {
            Outcome::Inconclusive
        };
        let result = Self {
            outcome,
            figure,
            value: Some(value),
            expected: format_significant(expected, 5),
            normalised_deviation: if value == expected {
                0.0
            } else {
                (value - expected).abs() / margin
            },
            ..self.clone()
        };
        result.with_interval(interval)
    }

    /// The result closest to failing, with the counts of all `results`.
    pub(super) fn most_severe(results: Vec<Self>) -> Option<Self> {
        let comparisons = results.len();
        let failures = results.iter().filter(|result| result.outcome == Outcome::Fail).count();
        let most_severe = results.into_iter().max_by(|a, b| {
            a.outcome
                .cmp(&b.outcome)
                .then(a.normalised_deviation.total_cmp(&b.normalised_deviation))
        })?;
        Some(Self { comparisons, failures, ..most_severe })
    }

    /// The name of its kind in JSON and JUnit.
    pub fn kind_name(&self) -> &'static str {
        ["law", "expect", "baseline", "conformance"][self.kind as usize]
    }

    /// The value, the interval, what was expected and any note, as text.
    pub fn details(&self) -> String {
        let mut parts = Vec::new();
        if let Some(value) = self.value {
            let interval = self
                .interval
                .map_or(String::new(), |interval| format!(", confidence interval {interval}"));
            parts.push(format!("estimate {}{interval}", format_significant(value, 5)));
        }
        parts.extend((!self.expected.is_empty()).then(|| format!("expected {}", self.expected)));
        parts.extend(
            self.detectable.map(|size| {
                format!("smallest detectable deviation {}", format_significant(size, 2))
            }),
        );
        parts.extend(
            self.trials_needed.map(|trials| {
                format!("a decision needs about {} trials", format_thousands(trials))
            }),
        );
        parts.extend((self.failures > 1).then(|| {
            format!(
                "{} of {} fail",
                self.failures,
                format_count(self.comparisons as u64, "comparison")
            )
        }));
        parts.extend(self.is_approximate.then(|| "approximate, from splitting".into()));
        parts.extend((!self.note.is_empty()).then(|| self.note.clone()));
        parts.join("; ")
    }
}

//! The outcome of a run of checks.

use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;

use super::{ChangedSetting, Check, CheckResult, Kind, Outcome, PendingCheck};

/// The result of every check of a run.
#[derive(Debug, Clone, Serialize)]
pub struct CheckReport {
    /// The most severe outcome. A run that compared nothing is inconclusive.
    pub outcome: Outcome,
    /// The family-wise false-alarm probability.
    pub false_alarm_budget: f64,
    /// The number of comparisons that it was divided among.
    pub comparisons: usize,
    /// The results, grouped by experiment.
    #[serde(rename = "checks")]
    pub check_results: Vec<CheckResult>,
    /// The settings in which each experiment differs from its baseline.
    pub changed_settings: Vec<ChangedSetting>,
    /// Each experiment's name, and the time that its trials took.
    #[serde(skip)]
    pub durations: Vec<(String, Duration)>,
}

impl CheckReport {
    /// Records that only one of the run and the baseline has `experiment`. The run cannot then pass.
    pub fn add_unmatched_experiment(&mut self, experiment: &str, note: &str) {
        let result =
            CheckResult::new(experiment, "every cell".into(), Kind::Baseline, "experiment");
        self.check_results.push(CheckResult {
            outcome: Outcome::Inconclusive,
            note: note.into(),
            ..result
        });
        self.outcome = self.outcome.max(Outcome::Inconclusive);
    }
}

/// Evaluates simulated `checks`. If nothing is wrong, the outcome is a failure with probability at
/// most `familywise_alpha`, except through a check that [is approximate](CheckResult::is_approximate).
pub fn evaluate(checks: &[Check], familywise_alpha: f64) -> CheckReport {
    let pending: Vec<_> = (checks.iter())
        .flat_map(|check| {
            check.list_pending().into_iter().map(|pending| (pending, check.stopping_point_count()))
        })
        .collect();
    let comparisons = (pending.iter())
        .map(|(pending, _)| if let PendingCheck::Compared(all) = pending { all.len() } else { 0 })
        .sum();
    let resolve = |(pending, stopping_point_count): (PendingCheck, f64)| match pending {
        PendingCheck::Resolved(result) => Some(*result),
        PendingCheck::Compared(all) => {
            let alpha = familywise_alpha / comparisons as f64 / stopping_point_count;
            CheckResult::most_severe(all.iter().map(|compare| compare(alpha)).collect())
        }
    };
    let check_results: Vec<_> = pending.into_par_iter().filter_map(resolve).collect();
    let outcome = check_results.iter().map(|result| result.outcome).max();
    CheckReport {
        outcome: outcome
            .filter(|outcome| *outcome != Outcome::Skipped)
            .unwrap_or(Outcome::Inconclusive),
        false_alarm_budget: familywise_alpha,
        comparisons,
        check_results,
        changed_settings: checks.iter().flat_map(Check::list_changed_settings).collect(),
        durations: checks.iter().map(|check| (check.name.clone(), check.duration)).collect(),
    }
}

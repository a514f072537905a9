//! Equality of an external estimator with the method's limit (12), in every trial.

use super::{Check, CheckResult, Kind, Outcome, PendingCheck};
use crate::experiment::Term;
use crate::format::{format_count, format_thousands};
use crate::results::Results;
use crate::study::comparison::MISMATCHED;

/// One check for each cell. `replay_command` lacks only `--cell` and `--trial`.
pub(super) fn list_checks(
    check: &Check,
    results: &Results,
    replay_command: &str,
) -> Vec<PendingCheck<'static>> {
    let cells = (1..).zip(&results.cells).map(|(number, result)| {
        let template = CheckResult::for_cell(check, &result.cell, Kind::Conformance, "estimates");
        let trials = format_count(result.tally.trials, "trial");
        let check_result = match result.tally.first_mismatch {
            Some(mismatch) => {
                let [external, method] = [mismatch.external, mismatch.method]
                    .map(|value| value.map_or("no estimate".into(), |value| format!("{value:?}")));
                let (trial, count) = (mismatch.trial, result.tally.count(MISMATCHED, 0));
                CheckResult {
                    outcome: Outcome::Fail,
                    figure: format!("trial {trial}, {}", Term::Coefficient(mismatch.term)),
                    note: format!(
                        "the estimator gives {external}, and the method {method}; {} of {trials} differ. To write this trial's data:\n{replay_command} --cell {number} --trial {trial}",
                        format_thousands(count)
                    ),
                    ..template
                }
            }
            None if result.cell.given.count_trials(&result.tally) == 0 => {
                return template.inconclusive("the method gave no estimate to compare with");
            }
            None => {
                let note = format!("equal to the method's limit in {trials}");
                CheckResult { outcome: Outcome::Pass, note, ..template }
            }
        };
        PendingCheck::Compared(vec![Box::new(move |_| check_result.clone())])
    });
    cells.collect()
}

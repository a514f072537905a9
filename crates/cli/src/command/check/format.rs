//! Formats a check report for the terminal.

use std::collections::HashMap;

use intident_sim::format::format_count;
use intident_sim::gate::{CheckReport, CheckResult, Kind, Outcome};

use crate::terminal;

const INDENT: &str = "     ";

fn format_check(check: &CheckResult) -> String {
    let label = ["skip ", "ok   ", "INCONCLUSIVE ", "FAIL "][check.outcome as usize];
    let kind = if check.kind == Kind::ExactMoment { "exact moment" } else { check.kind_name() };
    let heading = format!("{} [{}] {kind}: {}", check.experiment, check.cell, check.figure);
    // A second line is a command, which must not be wrapped.
    let details = check.details();
    let (details, command) = match details.split_once('\n') {
        Some((details, command)) => (details, format!("{INDENT}  {command}\n")),
        None => (&details[..], String::new()),
    };
    terminal::wrap_text(&heading, label, INDENT)
        + &terminal::wrap_text(details, INDENT, INDENT)
        + &terminal::replace_control_characters(&command)
}

/// One line for each cell in which no check failed or was inconclusive.
fn format_cell_lines(checks: &[CheckResult]) -> String {
    let (mut cells, mut indexes) = (Vec::<Vec<_>>::new(), HashMap::new());
    for check in checks {
        let index = *indexes.entry((&check.experiment, &check.cell)).or_insert(cells.len());
        cells.resize(cells.len().max(index + 1), Vec::new());
        cells[index].push(check);
    }
    let format_line = |checks: &Vec<&CheckResult>| {
        let heading = format!("{} [{}]", checks[0].experiment, checks[0].cell);
        let comparison_count: usize = checks.iter().map(|check| check.comparisons).sum();
        let (label, text) = match checks.iter().map(|check| check.outcome).max()? {
            Outcome::Pass => {
                let mut parts = vec![format_count(comparison_count as u64, "comparison")];
                let conformance = checks.iter().filter(|check| check.kind == Kind::Conformance);
                parts.extend(conformance.map(|check| check.note.clone()));
                let clipped = checks.iter().filter(|check| check.is_clipped);
                parts.extend(clipped.map(|check| check.figure.clone()));
                ("ok   ", parts.join("; "))
            }
            Outcome::Skipped => ("skip ", checks[0].note.clone()),
            Outcome::Inconclusive | Outcome::Fail => return None,
        };
        Some(terminal::wrap_text(&format!("{heading}: {text}"), label, INDENT))
    };
    cells.iter().filter_map(format_line).collect()
}

/// Lists the cells that passed, and then each inconclusive and failed check. With `is_verbose` every
/// check is listed, and with `--quiet` only the inconclusive and failed ones.
pub fn format_check_report(report: &CheckReport, is_verbose: bool) -> String {
    let is_brief = !is_verbose && !terminal::is_quiet();
    let mut text = if is_brief { format_cell_lines(&report.check_results) } else { String::new() };
    let mut checks: Vec<_> = report
        .check_results
        .iter()
        .filter(|check| is_verbose || check.outcome > Outcome::Pass)
        .collect();
    checks.sort_by_key(|check| check.outcome.max(Outcome::Pass));
    text.extend(checks.into_iter().map(format_check));
    if !terminal::is_quiet() || report.outcome > Outcome::Pass {
        let settings = report.changed_settings.iter();
        text.extend(settings.map(|setting| {
            terminal::wrap_text(&format!("{}: {setting}", setting.experiment), "note ", INDENT)
        }));
    }
    let [skipped, passed, inconclusive, failed] =
        [Outcome::Skipped, Outcome::Pass, Outcome::Inconclusive, Outcome::Fail].map(|outcome| {
            report.check_results.iter().filter(|check| check.outcome == outcome).count()
        });
    text + &terminal::format_paragraph(&if report.comparisons + inconclusive == 0 {
        "Inconclusive: no comparison was possible. Add an [[expect]] table or a --baseline, or more trials.".into()
    } else {
        format!(
            "{:?}: {passed} ok, {failed} failing, {inconclusive} inconclusive, {skipped} skipped. The false-alarm probability over {} is at most {:e}{}.",
            report.outcome,
            format_count(report.comparisons as u64, "comparison"),
            report.false_alarm_budget,
            if report.check_results.iter().any(|check| check.is_approximate) {
                ", except that the comparisons from splitting are approximate"
            } else {
                ""
            }
        )
    })
}

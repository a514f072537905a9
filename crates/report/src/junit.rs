//! Formats the gate's check results as JUnit XML.

use std::collections::HashMap;
use std::time::Duration;

use intident_sim::gate::{CheckReport, CheckResult, Outcome};
use maud::{Markup, html};

use crate::grouping::group_by;

struct TestCase<'a> {
    suite: &'a str,
    name: String,
    outcome: Outcome,
    message: String,
}

/// Renders JUnit XML for GitHub and GitLab: a suite per experiment, and a test case per check.
///
/// An inconclusive check is an `error`, which distinguishes it from both a pass and a `failure`.
/// The text of each `error` and `failure` ends with `reproduce_command`.
pub fn junit(check_report: &CheckReport, reproduce_command: &str) -> String {
    let mut cases = build_test_cases(&check_report.check_results);
    if cases.iter().all(|case| case.outcome == Outcome::Skipped) {
        cases.push(TestCase {
            suite: "intident",
            name: "something was checked".into(),
            outcome: Outcome::Inconclusive,
            message: "nothing was checked: no exact moment, expectation or baseline applied".into(),
        });
    }
    let suites = group_by(&cases, |case| case.suite);
    let total_time: Duration = check_report.durations.iter().map(|(_, duration)| duration).sum();
    let xml = html! {
        testsuites name="intident check" tests=(cases.len()) time=(format_seconds(total_time))
            failures=(count_outcome(&cases, Outcome::Fail))
            errors=(count_outcome(&cases, Outcome::Inconclusive)) {
            "\n"
            @for (name, cases) in &suites { (render_suite(name, cases, check_report, reproduce_command)) "\n" }
        }
    };
    // XML forbids these characters, even when escaped.
    let is_forbidden =
        |character| matches!(character, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    let xml = xml.into_string().replace(is_forbidden, "\u{fffd}");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}\n")
}

fn build_test_cases(check_results: &[CheckResult]) -> Vec<TestCase<'_>> {
    let mut occurrences = HashMap::new();
    let mut cases = Vec::new();
    for check_result in check_results {
        let CheckResult { experiment, check, cell, .. } = check_result;
        let name = format!("{}: {check} at {cell}", check_result.kind_name());
        let occurrences = occurrences.entry((experiment, name.clone())).or_insert(0);
        *occurrences += 1;
        cases.push(TestCase {
            suite: experiment,
            name: if *occurrences > 1 { format!("{name} #{occurrences}") } else { name },
            outcome: check_result.outcome,
            message: format!("{}: {}", check_result.figure, check_result.details()),
        });
    }
    cases
}

fn count_outcome<'a>(cases: impl IntoIterator<Item = &'a TestCase<'a>>, outcome: Outcome) -> usize {
    cases.into_iter().filter(|case| case.outcome == outcome).count()
}

fn format_seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

fn render_suite(
    name: &str,
    cases: &[&TestCase],
    check_report: &CheckReport,
    reproduce_command: &str,
) -> Markup {
    let duration = check_report.durations.iter().find(|(experiment, _)| experiment == name);
    let time = format_seconds(duration.map_or(Duration::ZERO, |(_, duration)| *duration));
    let changes = check_report.changed_settings.iter().filter(|setting| setting.experiment == name);
    let changes: String = changes.map(|setting| format!("\n{setting}")).collect();
    let count_outcome = |outcome| count_outcome(cases.iter().copied(), outcome);
    html! {
        testsuite name=(name) tests=(cases.len()) time=(time)
            failures=(count_outcome(Outcome::Fail))
            errors=(count_outcome(Outcome::Inconclusive))
            skipped=(count_outcome(Outcome::Skipped)) {
            "\n"
            @for case in cases {
                @let text = format!("{}{changes}\nTo reproduce: {reproduce_command}", case.message);
                testcase classname=(name) name=(case.name) time="0" {
                    @match case.outcome {
                        Outcome::Pass => system-out { (case.message) },
                        Outcome::Skipped => skipped message=(case.message) {},
                        Outcome::Fail => failure type="fail" message=(case.message) { (text) },
                        Outcome::Inconclusive => {
                            error type="inconclusive" message={ "inconclusive: " (case.message) } {
                                "Inconclusive. " (text)
                            }
                        }
                    }
                }
                "\n"
            }
        }
    }
}

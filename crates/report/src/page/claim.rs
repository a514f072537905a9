//! One claim's section of the verdicts page.

use intident_sim::claim::{BuiltIn, ClaimResult, Evidence, Role, Verdict};
use intident_sim::format::format_count;
use maud::{Markup, html};

use super::formula::render_formula;
use super::html::{ExperimentReport, format_number, render_estimate_cell, render_number_cell};
use crate::sweep;

/// Renders `verdict` with the CSS class of its colour.
pub fn render_verdict(verdict: Verdict) -> Markup {
    let class = match verdict {
        Verdict::Holds => "holds",
        Verdict::Conditional => "conditional",
        Verdict::Refuted => "refuted",
        Verdict::Inconclusive => "inconclusive",
    };
    html! { b class=(class) { (verdict.name()) } }
}

/// What the second formula of a claim is called.
pub fn get_correction_noun(claim_result: &ClaimResult) -> &'static str {
    if claim_result.claim.is_addition { "addition" } else { "correction" }
}

/// Renders one claim, with its heading.
pub fn render_section(claim_result: &ClaimResult, experiments: &[ExperimentReport]) -> Markup {
    let claim = claim_result.claim;
    let find_experiment = |built_in: &BuiltIn| {
        experiments.iter().find(|experiment| experiment.name == built_in.name())
    };
    let (correction_evidence, claim_evidence): (Vec<_>, Vec<_>) =
        claim_result.evidence.iter().partition(|evidence| evidence.role.is_correction());
    let render_paragraph = |text: &str| html! { @if !text.is_empty() { p { (text) } } };
    html! {
        h2 id=(claim.id) { @if !claim_result.is_from_paper { "New result: " } (claim.title) }
        p {
            "Verdict: " (render_verdict(claim_result.verdict))
            @if let Some(conditions) = claim_result.conditions { ": " (conditions) }
            "."
            @if claim_result.is_from_paper { " " small { "In the paper: " (claim.location) "." } }
        }
        (render_formula(claim.formula))
        (render_paragraph(claim.reading))
        (render_evidence_table(&claim_evidence))
        (render_constants(claim_result))
        @if let Some(verdict) = claim_result.correction_verdict {
            h3 { "Our " (get_correction_noun(claim_result)) ": " (render_verdict(verdict)) }
            @if let Some(conditions) = claim_result.correction_conditions {
                p { "The conditions: " (conditions) "." }
            }
            (render_formula(claim.correction))
            (render_paragraph(claim.correction_reading))
            (render_evidence_table(&correction_evidence))
        }
        h3 { "Discussion" }
        (render_paragraph(claim.discussion))
        @for (built_in, plot_name) in claim.plots {
            @let pages = find_experiment(built_in).into_iter().flat_map(|experiment| &experiment.charts.pages);
            @for page in pages.filter(|page| page.name == *plot_name) {
                figure aria-label=(page.title) { (maud::PreEscaped(&page.svg)) }
            }
        }
        p { small {
            @for (index, experiment) in claim_result.experiments.iter().filter_map(find_experiment).enumerate() {
                (if index == 0 { "Experiments: " } else { ", " })
                a href={ "#experiment-" (experiment.name) } { (experiment.name) }
            }
            @if !claim_result.experiments.is_empty() { " · " }
            a href="#verdicts" { "↑ All verdicts" }
        } }
    }
}

fn render_constants(claim_result: &ClaimResult) -> Markup {
    html! {
        @if !claim_result.constants.is_empty() {
            h3 { (claim_result.claim.constants_title) }
            table {
                tr { th { "Case" } th.number { "Measured ± MCSE" } }
                @for constant in &claim_result.constants {
                    tr { td { (constant.case) } (render_estimate_cell(constant.measured, constant.mcse)) }
                }
            }
        }
    }
}

fn render_evidence_table(evidence_items: &[&Evidence]) -> Markup {
    html! {
        @if !evidence_items.is_empty() {
            .scroll { table.evidence {
                tr {
                    th { "Case" } th { "Verdict" }
                    th.number { "Measured ± MCSE" } th.number { "Claimed" }
                    th { "Tolerance" } th.number { "Interval" }
                }
                @for evidence in evidence_items { (render_evidence_row(evidence)) }
            } }
        }
    }
}

fn render_evidence_row(evidence: &Evidence) -> Markup {
    let estimates = format_count(evidence.estimate_count as u64, "value");
    html! {
        tr {
            td {
                (evidence.description)
                @match evidence.role {
                    Role::OutsideConditions | Role::CorrectionOutsideConditions => { " " i { "(outside the conditions)" } },
                    Role::Misprint => { " " i { "(a misprint; it does not affect the verdict)" } },
                    Role::UnderConditions | Role::Correction => {},
                }
                small {
                    @if !evidence.cases.is_empty() { br; (evidence.cases) }
                    @if evidence.estimate_count == 0 {
                        br; "The results have no such case."
                    } @else if evidence.missing_reason.is_none() {
                        br;
                        @if evidence.estimate_count > 1 { "Worst of " (estimates) ": " }
                        (evidence.shown)
                        @if evidence.trials > 0 { "; " (format_count(evidence.trials, "trial")) }
                    }
                }
            }
            @if let Some(reason) = &evidence.missing_reason {
                td { b.conditional { "no value" } }
                td.remark colspan="4" { small { (estimates) " not compared: " (reason) "." } }
            } @else {
                td { (render_verdict(evidence.verdict)) }
                (render_estimate_cell(evidence.measured, evidence.mcse))
                (render_number_cell(evidence.predicted))
                td { (evidence.tolerance) }
                td.number {
                    @if let Some(interval) = evidence.interval {
                        (format_number(interval.lower, 4)) " to " (format_number(interval.upper, 4))
                    }
                }
            }
        }
    }
}

/// Renders the TOML and the command that reproduce an experiment with the same seed and trials.
pub fn render_reproduction_steps(report: &ExperimentReport) -> Markup {
    let (name, experiment) = (report.name, &report.results.experiment);
    html! {
        details id={ "experiment-" (name) } {
            summary {
                code { (name) } ": " (report.title()) ", " (sweep::format_trial_counts(report.results)) " in each cell"
            }
            @if let Some(text) = intident_sim::claim::find_experiment_text(name, experiment) {
                p { "Save this as " code { (name) ".toml" } ", and run the command under it." }
                pre { (text) }
                pre {
                    "intident run " (name) ".toml --seed " (experiment.seed)
                    @if experiment.precision.is_none() { " --trials " (experiment.max_trials()) }
                }
            } @else {
                p {
                    "Another version of intident defined this experiment. Its parameters are in "
                    a href={ (report.directory_url()) "report.html" } { "its own report" } "."
                }
            }
        }
    }
}

//! The verdicts page. Every verdict on it comes from the evaluated claims.

use intident_sim::claim::{ClaimResult, FAMILYWISE_ALPHA, Topic, Verdict, count_comparisons};
use intident_sim::format::{format_count, format_significant};
use maud::{Markup, html};

use super::claim::{self, render_verdict};
use super::html::{ExperimentReport, render_document};
use super::introduction;
use crate::File;

pub fn render_verdicts(claim_results: &[ClaimResult], experiments: &[ExperimentReport]) -> File {
    let body = html! {
        (introduction::render_citation())
        h2 { "Summary" }
        (render_summary(claim_results))
        (introduction::render_method_and_notation())
        h2 #method { "How verdicts are reached" }
        (render_decision_rules(claim_results))
        h2 #verdicts { "The verdicts" }
        (render_verdict_table(claim_results))
        (introduction::render_errata())
        @for claim_result in claim_results { (claim::render_section(claim_result, experiments)) }
        h2 { "The experiments" }
        p { "Each is in the subdirectory of its name. Its entry here shows how to run it again." }
        @for experiment in experiments { (claim::render_reproduction_steps(experiment)) }
    };
    render_document("Verdicts on the integral identification method", body)
}

/// Renders one item for each topic, with a line for each verdict.
fn render_summary(claim_results: &[ClaimResult]) -> Markup {
    use Verdict::{Conditional, Holds, Inconclusive, Refuted};
    let topics = [
        (Topic::Iteration, "The iteration"),
        (Topic::Variance, "The variance"),
        (Topic::Covariance, "The covariances"),
        (Topic::SampleSize, "The number of observations"),
        (Topic::NewResults, "Our new results"),
    ];
    html! {
        ul.topics {
            @for (topic, heading) in topics {
                @let in_topic = || claim_results.iter().filter(|result| result.claim.topic == topic);
                li {
                    b { (heading) }
                    @for verdict in [Holds, Conditional, Refuted, Inconclusive] {
                        @for (index, result) in in_topic().filter(|result| result.verdict == verdict).enumerate() {
                            @if index == 0 { br; (render_verdict(verdict)) ": " } @else { "; " }
                            a href={ "#" (result.id) } { (result.claim.short_name) }
                            @if let Some(verdict) = result.correction_verdict.filter(|verdict| *verdict != Holds) {
                                " (our " (claim::get_correction_noun(result)) ": " (verdict.name()) ")"
                            }
                        }
                    }
                }
            }
        }
        p {
            "The claims on the number of observations are the steps of one derivation, in section 3, "
            "and the other claims do not depend on them. "
            a href="#verdicts" { "The table of verdicts" } " gives the conditions, and the verdicts on all our corrections."
        }
    }
}

fn render_verdict_table(claim_results: &[ClaimResult]) -> Markup {
    let render_cell = |verdict, conditions: Option<&str>| {
        html! {
            td {
                (render_verdict(verdict))
                @if let Some(conditions) = conditions { br; small { (conditions) } }
            }
        }
    };
    html! {
        .scroll { table.verdicts {
            @for (is_from_paper, headings) in [
                (true, ["The paper’s claim", "Verdict", "Our correction or addition"]),
                (false, ["Our new result", "Verdict", ""]),
            ] {
                tr { @for heading in headings { th { (heading) } } }
                @for result in claim_results.iter().filter(|result| result.is_from_paper == is_from_paper) {
                    tr {
                        td { a href={ "#" (result.id) } { (result.title) } }
                        (render_cell(result.verdict, result.conditions))
                        @match result.correction_verdict {
                            Some(verdict) => (render_cell(verdict, result.correction_conditions)),
                            None => td {},
                        }
                    }
                }
            }
        } }
    }
}

fn render_decision_rules(claim_results: &[ClaimResult]) -> Markup {
    let comparison_count = count_comparisons(claim_results) as u64;
    let alpha = claim_results.first().map_or(FAMILYWISE_ALPHA, |result| result.alpha);
    html! {
        p {
            "Each simulated estimate gets a confidence interval, which is compared with the "
            "formula’s value plus or minus a tolerance that we chose."
        }
        ul {
            li { "A statement " (render_verdict(Verdict::Holds)) " if every interval lies inside its tolerance." }
            li { "It is " (render_verdict(Verdict::Refuted)) " if one lies wholly outside, in a case that meets every condition." }
            li {
                "It " (render_verdict(Verdict::Conditional)) " if it holds under the conditions "
                "that we name, and is refuted outside them. A condition that the authors state is part of their claim, and "
                "a misprint is not a condition."
            }
            li { "Otherwise it is " (render_verdict(Verdict::Inconclusive)) ", so too few trials never count in its favour." }
        }
        p {
            "Unless its section says otherwise, each of our corrections is tested on the cases and the "
            "tolerance of the formula that it replaces. Where it has " b { "no value" } ", because we have not validated it there, "
            "that counts against it: at best it then holds under conditions."
        }
        p {
            "This run makes " (format_count(comparison_count, "comparison")) ". Their family-wise error "
            "probability is " (format!("{FAMILYWISE_ALPHA:e}")) ", so each interval has the significance level "
            (format_significant(alpha, 2)) ", and is much wider than the 95% intervals in the plots. "
            "The intervals of probabilities need no assumption. Those of means and variances assume "
            "a bound on the kurtosis, which on random designs was checked by simulation and not "
            "proved. Simulation can refute a general statement but cannot prove one, so a verdict "
            "covers only the cases listed."
        }
        p {
            "Unless a case says otherwise, each trial draws a new design, with independent "
            "regressors uniform on (−1, 1) and known bounds, and standard normal noise. A mean or a "
            "variance of the estimates omits the trials that do not converge or, where the "
            "experiment says " code { "given = \"identified\"" } ", those in which (12) does not "
            "exist. The trials shown are those that remain. MCSE is the Monte Carlo standard error."
        }
    }
}

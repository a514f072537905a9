//! The report page of a fit to a user's table.

use intident_sim::analysis::{Analysis, count_significant_digits};
use intident_sim::format::{format_count, format_thousands};
use maud::{Markup, html};

use super::html::{format_number, render_charts, render_document, render_warnings};
use crate::File;
use crate::plot::RenderedCharts;

pub fn render_fit(name: &str, analysis: &Analysis, charts: &RenderedCharts) -> File {
    let body = html! {
        dl {
            dt { "response" } dd { (analysis.response) }
            dt { "rows used" } dd { (format_thousands(analysis.observations as u64)) }
            dt { "t" } dd { (analysis.t) }
            dt { "relaxation ω" } dd { (analysis.relaxation) }
            @if let Some(sd) = analysis.residual_sd {
                dt { "residual sd" } dd { (format_number(sd, 5)) }
            }
        }
        @if analysis.excluded_row_count > 0 {
            p.warning {
                "Excluded for a missing value: " (format_count(analysis.excluded_row_count as u64, "row")) "."
            }
        }
        @if !analysis.excluded_columns.is_empty() {
            p.warning { "Excluded columns: " (analysis.excluded_columns.join(", ")) "." }
        }
        (render_warnings(&analysis.warnings()))
        p.warning[!analysis.converges] { (analysis.format_convergence()) }
        p { (analysis.format_best_relaxation()) }
        h2 { "Coefficients" }
        (render_coefficients(analysis))
        p {
            "The standard error comes from C with the full G, and assumes independent noise of "
            "equal variance. The robust SE is the jackknife (HC3), which allows unequal variance. "
            "The interval uses the larger of the two. "
            "The SE ratio is the method’s standard error over that of least squares. "
            "N₁ and N₂ are the sizes of the lower and upper groups."
        }
        h2 { "Iterates and residuals" }
        p {
            "The values are in " a href="iterates.csv" { "iterates.csv" } " and "
            a href="residuals.csv" { "residuals.csv" } "."
        }
        (render_charts(charts, ""))
    };
    render_document(&format!("Fit of {name}"), body)
}

fn render_coefficients(analysis: &Analysis) -> Markup {
    let names = ["estimate", "std. error", "robust SE", "lower 95%", "upper 95%", "N₁", "N₂"];
    let ols_names = ["least squares", "std. error", "robust SE", "SE ratio"];
    let render_cell = |value: Option<f64>, std_error| {
        html! {
            td.number {
                @if let Some(value) = value {
                    (format_number(value, count_significant_digits(value, std_error)))
                }
            }
        }
    };
    html! {
        .scroll { table.estimates {
            tr {
                th { "term" }
                @for name in names.iter().chain(&ols_names) { th.number { (name) } }
            }
            @for term in &analysis.terms {
                tr {
                    td { (term.name) }
                    (render_cell(Some(term.estimate), term.std_error))
                    @for error in [term.std_error, term.robust_std_error] {
                        (render_cell(error, error))
                    }
                    @for limit in [term.lower, term.upper] { (render_cell(limit, term.std_error)) }
                    @for size in [term.lower_group_size, term.upper_group_size] {
                        td.number { @if let Some(size) = size { (format_thousands(size as u64)) } }
                    }
                    (render_cell(term.ols_estimate, term.ols_std_error))
                    @for value in [term.ols_std_error, term.ols_robust_std_error, term.std_error_ratio] {
                        (render_cell(value, value))
                    }
                }
            }
        } }
    }
}

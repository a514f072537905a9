//! The page of one experiment, and the overview page of several.

use intident_sim::Results;
use intident_sim::format::format_count;
use maud::html;

use super::html::{ExperimentReport, render_charts, render_document, render_warnings};
use super::settings::render_settings;
use super::tables;
use crate::File;
use crate::plot::RenderedCharts;

pub fn render_experiment(name: &str, results: &Results, charts: &RenderedCharts) -> File {
    let body = html! {
        (render_settings(results))
        (render_warnings(&results.warnings()))
        (render_charts(charts, ""))
        h2 { "Summary" }
        (tables::render_summary(results))
        (tables::render_best_t(results))
        @if results.experiment.is_splitting() {
            p { "Each trial is one replicate of subset simulation (splitting). The intervals are approximate." }
        } @else {
            h2 { "Outcomes of the trials" }
            (tables::render_outcomes(results))
        }
        h2 { "All estimates" }
        p { "Every estimate is in " a href="results.csv" { "results.csv" } ", in full precision." }
        details { summary { "Show the estimates" } (tables::render_all_rows(results)) }
    };
    render_document(ExperimentReport { name, results, charts }.title(), body)
}

pub fn render_overview(experiments: &[ExperimentReport]) -> File {
    let body = html! {
        ul {
            @for (index, experiment) in experiments.iter().enumerate() {
                li { a href={ "#experiment-" (index + 1) } { (experiment.title()) } }
            }
        }
        @for (index, experiment) in experiments.iter().enumerate() {
            @let directory_url = experiment.directory_url();
            h2 id={ "experiment-" (index + 1) } { (experiment.title()) }
            p {
                "In " code { (experiment.name) } ": "
                a href={ (directory_url) "report.html" } { "the full report" } " and "
                a href={ (directory_url) "results.csv" } { "results.csv" } "."
            }
            (render_settings(experiment.results))
            (render_warnings(&experiment.results.warnings()))
            (render_charts(experiment.charts, &directory_url))
            (tables::render_best_t(experiment.results))
            details open[experiment.results.cells.len() <= 16] {
                summary { "Summary" }
                (tables::render_summary(experiment.results))
            }
        }
    };
    render_document(&format_count(experiments.len() as u64, "experiment"), body)
}

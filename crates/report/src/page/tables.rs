//! The tables of an experiment's page.

use intident_sim::experiment::{Conditioning, Factor};
use intident_sim::format::format_thousands;
use intident_sim::study::Plot;
use intident_sim::{CellResult, Prediction, Results, Row, Status};
use maud::{Markup, html};

use super::html::{render_estimate_cell, render_number_cell};
use crate::grouping::group_by;
use crate::plot::format_causes;
use crate::sweep;

const MAX_ROWS: usize = 1000;

/// Renders up to `MAX_ROWS` of `items`, each preceded by its cell's number and factor levels.
fn render_cell_table<T>(
    results: &Results,
    header: Markup,
    items: impl Iterator<Item = (usize, T)>,
    render_row: impl Fn(T) -> Markup,
) -> Markup {
    let factors = results.experiment.distinguishing_factors();
    let mut items = items.fuse();
    html! {
        .scroll { table.estimates {
            tr { th { "cell" } @for factor in &factors { th { (factor.symbol()) } } (header) }
            @for (index, item) in items.by_ref().take(MAX_ROWS) {
                tr {
                    td { (index + 1) }
                    @for &factor in &factors { td { (sweep::get_level(results, &results.cells[index].cell, factor)) } }
                    (render_row(item))
                }
            }
        } }
        @if items.next().is_some() {
            p.warning {
                "Only the first " (format_thousands(MAX_ROWS as u64)) " rows are shown. "
                "results.csv has every estimate."
            }
        }
    }
}

fn render_estimate_header<'a>(prediction_labels: impl Iterator<Item = &'a str>) -> Markup {
    html! {
        th.number { "simulated ± MCSE" }
        @for label in prediction_labels { th.number { (label) } }
        th.number { "trials" } th { "given" } th.remark { "note" }
    }
}

fn render_estimate_cells(row: &Row, predictions: &[Prediction]) -> Markup {
    html! {
        (render_estimate_cell(row.figure.value(), row.figure.mcse()))
        @for &prediction in predictions { (render_number_cell(row.predicted(prediction))) }
        td.number { (format_thousands(row.figure.trials())) }
        td { (row.given.name()) }
        td.remark { @if row.status != Status::Ok { b { (row.status.name()) } " " } (row.note) }
    }
}

/// Renders each cell's measures, with the estimators side by side.
fn render_comparison(results: &Results) -> Markup {
    let term = results.plotted_term();
    let lines = results.cells.iter().enumerate().flat_map(|(index, result)| {
        result.list_compared_rows(term).into_iter().map(move |line| (index, line))
    });
    let header = html! {
        th { "measure" }
        @for estimator in results.experiment.estimators() { th.number { (estimator.name()) } }
        th { "status" }
    };
    html! {
        p {
            "The estimators of " code { (term) } " on the same draws, each with its Monte Carlo "
            "standard error. Unless the status is ok, that error can be too small."
        }
        (render_cell_table(results, header, lines, |(measure, rows)| {
            let statuses = rows.iter().filter(|row| row.status != Status::Ok);
            let statuses = statuses.map(|row| format!("{}: {}", row.estimator.name(), row.status.name()));
            html! {
                td { (measure) }
                @for row in &rows { (render_estimate_cell(row.figure.value(), row.figure.mcse())) }
                td { (Vec::from_iter(statuses).join(", ")) }
            }
        }))
    }
}

/// Renders the study's primary measure for each cell, or the table that compares estimators.
pub fn render_summary(results: &Results) -> Markup {
    if results.experiment.estimators().len() > 1 {
        return render_comparison(results);
    }
    let rows: Vec<_> = (results.cells.iter().enumerate())
        .filter_map(|(index, result)| Some((index, results.find_primary_row(result)?)))
        .collect();
    let is_available =
        |&prediction: &Prediction| rows.iter().any(|(_, row)| row.predicted(prediction).is_some());
    let predictions: Vec<_> = Prediction::ALL.into_iter().filter(is_available).collect();
    html! {
        @if let Some((_, first)) = rows.first() {
            p { code { (first.describe()) } " over " (first.given.description())
                ", with its Monte Carlo standard error (MCSE)." }
            @let get_label = |prediction| results.experiment.study.prediction_label(first.measure, prediction);
            @let header = render_estimate_header(predictions.iter().copied().map(get_label));
            (render_cell_table(results, header, rows.iter().copied(), |row| {
                render_estimate_cells(row, &predictions)
            }))
            @for prediction in Prediction::ALL {
                @let causes = format_causes(rows.iter().map(|(_, row)| row.missing_reason(prediction)));
                @if !causes.is_empty() { p.note { "Missing values of “" (get_label(prediction)) "”" (causes) "." } }
            }
        }
    }
}

/// Renders every result row of every cell.
pub fn render_all_rows(results: &Results) -> Markup {
    let rows = (results.cells.iter().enumerate())
        .flat_map(|(index, result)| result.rows.iter().map(move |row| (index, row)));
    let header = html! { th { "measure" } (render_estimate_header(Prediction::ALL.into_iter().map(Prediction::name))) };
    let study = results.experiment.study;
    let formulas = study.measures().filter_map(|measure| {
        let formula = study.prediction_label(measure, Prediction::Paper).strip_prefix("paper: ")?;
        Some(format!("{formula} for {measure}"))
    });
    html! {
        p {
            "The column “paper” is " (Vec::from_iter(formulas).join(", ")) ". The column “given” "
            "names the trials that an estimate uses"
            @for given in [Conditioning::Converged, Conditioning::Identified, Conditioning::NonEmptyGroups] {
                "; “" (given.name()) "” is " (given.description())
            }
            "."
        }
        (render_cell_table(results, header, rows, |row| {
            html! { td { (row.describe()) } (render_estimate_cells(row, &Prediction::ALL)) }
        }))
    }
}

/// Renders each cell's outcome counts, and the indexes of its first failed and most extreme trials.
pub fn render_outcomes(results: &Results) -> Markup {
    let has_precision_target = results.experiment.precision.is_some();
    let header = html! {
        @for name in ["trials", "converged", "empty group", "singular", "diverged"] {
            th.number { (name) }
        }
        @if has_precision_target { th { "precision" } }
        th { "first failed trials" } th { "most extreme trials" }
    };
    let format_indexes =
        |trials: &[u64]| trials.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let render_row = |result: &CellResult| {
        let tally = &result.tally;
        let extreme: Vec<_> = tally.extreme_trials.iter().map(|&(trial, _)| trial).collect();
        let counts =
            [tally.trials, tally.converged(), tally.empty_group, tally.singular, tally.diverged];
        html! {
            @for count in counts { td.number { (format_thousands(count)) } }
            @if has_precision_target {
                td { @if result.reached_max_trials { b { "max_trials reached" } } @else { "met" } }
            }
            td { (format_indexes(&tally.failed_trials)) }
            td { (format_indexes(&extreme)) }
        }
    };
    html! {
        p {
            "No trial is redrawn. The most extreme trials have the largest errors or, in a study "
            "without estimates, the smallest groups. "
            code { "intident replay DIR --cell C --trial T" } " writes one trial’s data. "
            "Cells are numbered from 1, and trials from 0."
        }
        (render_cell_table(results, header, results.cells.iter().enumerate(), render_row))
    }
}

/// Renders the most efficient t for each setting, if the study declares that table and t is swept.
pub fn render_best_t(results: &Results) -> Markup {
    let is_swept = sweep::list_swept_factors(results).contains(&Factor::T);
    let has_table = results.experiment.study.plots().iter().any(|plot| matches!(plot, Plot::BestT));
    if !is_swept || !has_table {
        return html! {};
    }
    let mut other_factors = sweep::list_swept_factors_except(results, &[Factor::T, Factor::X]);
    other_factors.insert(0, Factor::X);
    let settings = group_by(&results.cells, |result| {
        sweep::format_levels(results, &result.cell, &other_factors)
    });
    let find_best = |cells: &[&CellResult], score: fn(&Row) -> Option<f64>| {
        let scored = cells.iter().filter_map(|result| {
            let row = results.find_primary_row(result)?;
            Some((result.cell.t, score(row)?, row.figure.mcse()))
        });
        scored.max_by(|a, b| a.1.total_cmp(&b.1))
    };
    html! {
        h3 { "The best t" }
        p {
            "The simulated t with the highest efficiency for " code { (results.plotted_term()) } ". "
            "Neighbouring values may differ by less than the Monte Carlo error."
        }
        .scroll { table.estimates {
            tr {
                th { "setting" }
                @for name in ["best t", "efficiency ± MCSE", "predicted best t", "predicted efficiency"] {
                    th.number { (name) }
                }
            }
            @for (setting, cells) in &settings {
                @let simulated = find_best(cells, |row| row.figure.value());
                @let predicted = find_best(cells, |row| row.corrected);
                tr {
                    td { (setting) }
                    td.number { @if let Some((t, ..)) = simulated { (t) } }
                    (render_estimate_cell(
                        simulated.map(|best| best.1),
                        simulated.and_then(|best| best.2),
                    ))
                    td.number { @if let Some((t, ..)) = predicted { (t) } }
                    (render_number_cell(predicted.map(|best| best.1)))
                }
            }
        } }
    }
}

//! The summary table of one experiment's results.

use std::collections::BTreeSet;

use intident_sim::experiment::Study;
use intident_sim::format::format_thousands;
use intident_sim::{Prediction, Results, Status};

use super::comparison::format_comparison;
use super::format::{format_omitted_cells, format_optional, format_paragraph, format_table};
use super::print::{is_quiet, print_info, print_stdout, print_warning};
use crate::error::CliError;

const MAX_SUMMARY_CELLS: usize = 24;

/// Prints the main estimates of each cell, and the warnings of `results`.
pub fn print_summary(name: &str, results: &Results) -> Result<(), CliError> {
    match results.experiment.study {
        Study::Comparison if is_quiet() => {}
        Study::Comparison => print_stdout(format_comparison(name, results))?,
        _ => print_primary_measure(name, results)?,
    }
    results.warnings().into_iter().for_each(|warning| print_warning(format!("{name}: {warning}")));
    Ok(())
}

fn print_primary_measure(name: &str, results: &Results) -> Result<(), CliError> {
    let factors = results.experiment.distinguishing_factors();
    let primary_rows: Vec<_> = results
        .cells
        .iter()
        .take(MAX_SUMMARY_CELLS)
        .filter_map(|result| Some((result, results.find_primary_row(result)?)))
        .collect();
    if let (Some((_, first_row)), false) = (primary_rows.first(), is_quiet()) {
        let prediction_labels = Prediction::ALL.map(|prediction| {
            results.experiment.study.prediction_label(first_row.measure, prediction)
        });
        let header = (factors.iter().map(|factor| factor.symbol()))
            .chain(["empirical", "mcse"])
            .chain(prediction_labels)
            .chain(["trials", ""]);
        let rows = primary_rows.iter().map(|(result, row)| {
            let status = if row.status != Status::Ok {
                row.status.name()
            } else if result.reached_max_trials {
                "max_trials"
            } else {
                ""
            };
            (factors.iter().map(|&factor| result.cell.level(factor)))
                .chain([
                    format_optional(row.figure.value(), 4),
                    format_optional(row.figure.mcse(), 2),
                ])
                .chain(
                    Prediction::ALL.map(|prediction| format_optional(row.predicted(prediction), 4)),
                )
                .chain([format_thousands(row.figure.trials()), status.into()])
                .collect()
        });
        let footer = format_omitted_cells(results.cells.len() - primary_rows.len());
        let heading = format_paragraph(&format!(
            "{name}: {} over {}, with its Monte Carlo standard error (mcse)",
            first_row.describe(),
            first_row.given.description()
        ));
        print_stdout(format!("{heading}{}{footer}", format_table(header, rows, factors.len())))?;
    }
    if results.experiment.is_splitting() {
        print_info("Each trial is one replicate of splitting (subset simulation).");
    }
    let reasons = primary_rows.iter().map(|(_, row)| row.missing_reason(Prediction::Corrected));
    for reason in BTreeSet::from_iter(reasons.filter(|reason| !reason.is_empty())) {
        print_info(format!("The corrected formula has no value in some cells: {reason}."));
    }
    Ok(())
}

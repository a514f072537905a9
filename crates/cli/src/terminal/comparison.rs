//! The summary of the comparison study: one table with the estimators side by side.

use intident_sim::format::{format_count, format_significant};
use intident_sim::{Results, Row, Status};

use super::format::{format_omitted_cells, format_paragraph, format_table};

const MAX_CELLS: usize = 8;

/// The value to the precision of its Monte Carlo error, marked if its status is not `ok`.
fn format_estimate(row: &Row) -> String {
    let Some(value) = row.figure.value() else { return String::new() };
    let marker = if row.status == Status::Ok { " " } else { "*" };
    match row.figure.mcse().filter(|&mcse| mcse > 0.0) {
        Some(mcse) => {
            let extra_digits = value.abs().log10().floor() - mcse.log10().floor();
            let value = format_significant(value, (extra_digits + 1.0).clamp(1.0, 6.0) as usize);
            format!("{value} ± {}{marker}", format_significant(mcse, 1))
        }
        None => format_significant(value, 4) + marker,
    }
}

pub fn format_comparison(name: &str, results: &Results) -> String {
    let (factors, term) = (results.experiment.distinguishing_factors(), results.plotted_term());
    let estimators = results.experiment.estimators().iter().map(|kind| format!("{} ", kind.name()));
    let (mut measures, mut rows) = (vec!["measure"], Vec::new());
    let (mut headings, mut has_marker) = (Vec::new(), false);
    for result in results.cells.iter().take(MAX_CELLS) {
        let trials = format_count(result.tally.trials, "trial");
        headings.push((measures.len(), format!("{}; {trials}", result.cell.describe(&factors))));
        for (measure, compared) in result.list_compared_rows(term) {
            has_marker |= (compared.iter())
                .any(|row| row.status != Status::Ok && row.figure.value().is_some());
            measures.push(measure.name());
            rows.push(compared.into_iter().map(format_estimate).collect());
        }
    }
    let mut text = format_paragraph(&format!(
        "{name}: measures of {term}, each ± its Monte Carlo standard error"
    ));
    // With no text column, no row wraps, so a row's index is that of its line.
    let width = measures.iter().map(|measure| measure.len()).max().unwrap_or(0);
    for (index, line) in format_table(estimators, rows, 0).lines().enumerate() {
        let headings = headings.iter().filter(|heading| heading.0 == index);
        text.extend(headings.map(|heading| format_paragraph(&heading.1)));
        text += &format!("  {:width$}  {line}\n", measures[index]);
    }
    text += &format_omitted_cells(results.cells.len().saturating_sub(MAX_CELLS));
    if has_marker {
        text += &format_paragraph(
            "* The tails are heavy or unknown, so the Monte Carlo standard error can be too small.",
        );
    }
    text
}

//! CSV files that pandas, R and spreadsheets read with default options.

use std::iter;

use csv::{QuoteStyle, WriterBuilder};
use intident_sim::analysis::Analysis;
use intident_sim::experiment::Factor;
use intident_sim::{CellResult, Results};
use rayon::prelude::*;

/// The first columns of `results.csv`. `relaxation`, the swept parameters and `estimator` follow.
const RESULTS_COLUMNS: [&str; 21] = [
    "regressors",
    "observations",
    "t",
    "design",
    "x",
    "noise",
    "measure",
    "term",
    "step",
    "empirical",
    "mcse",
    "lower",
    "upper",
    "paper",
    "corrected",
    "exact",
    "trials",
    "given",
    "status",
    "x_error",
    "note",
];
/// The number of records that one parallel task formats.
const CHUNK_SIZE: usize = 4096;

type Writer = csv::Writer<Vec<u8>>;

/// Formats `results.csv`, with one record for each cell, estimator, measure, term and step.
pub fn format_results(results: &Results) -> Vec<u8> {
    let numeric_factors = &results.experiment.factors()[Factor::ALL.len()..];
    let numeric_columns = numeric_factors.iter().map(|factor| factor.key());
    let columns: Vec<_> =
        RESULTS_COLUMNS.into_iter().chain(numeric_columns).chain(["estimator"]).collect();
    let mut parts = vec![format_header(&columns)];
    parts.par_extend(
        results.cells.par_iter().map(|result| format_cell_records(result, numeric_factors)),
    );
    parts.concat()
}

fn format_cell_records(result: &CellResult, numeric_factors: &[Factor]) -> Vec<u8> {
    let numeric_levels: Vec<_> =
        numeric_factors.iter().map(|&factor| result.cell.level(factor)).collect();
    let [levels @ .., x_error] =
        Factor::ALL.map(|factor| escape_formula(&result.cell.level(factor)));
    format_records(&result.rows, |writer, row| {
        let estimate = &row.figure;
        let (lower, upper) =
            estimate.interval().map(|interval| (interval.lower, interval.upper)).unzip();
        let row_key = [row.measure.to_string(), row.term.to_string(), row.step.to_string()];
        let numbers =
            [estimate.value(), estimate.mcse(), lower, upper, row.paper, row.corrected, row.exact]
                .map(format_number);
        let (trial_count, note) = (estimate.trials().to_string(), escape_formula(row.note));
        let fields = levels.iter().chain(&row_key).chain(&numbers).map(String::as_str);
        let metadata = [&trial_count, row.given.name(), row.status.name(), &x_error, &note];
        let numeric_levels = numeric_levels.iter().map(String::as_str);
        writer.write_record(
            fields.chain(metadata).chain(numeric_levels).chain([row.estimator.name()]),
        )
    })
}

/// Formats `iterates.csv`, with one record for each iteration step.
pub fn format_iterates(analysis: &Analysis, iterates: &[Vec<f64>]) -> Vec<u8> {
    let term_names = analysis.terms.iter().map(|term| term.name.as_str());
    let columns: Vec<_> = iter::once("step").chain(term_names).collect();
    let steps: Vec<_> = iterates.iter().enumerate().collect();
    let records = format_records(&steps, |writer, (step, coefficients)| {
        writer.write_field(step.to_string())?;
        writer.write_record(coefficients.iter().map(|value| format!("{value:?}")))
    });
    [format_header(&columns), records].concat()
}

/// Formats `residuals.csv`, with one record for each table row that the fit used.
pub fn format_residuals(analysis: &Analysis) -> Vec<u8> {
    let records = format_records(&analysis.residuals, |writer, (line, fitted, residual)| {
        writer.write_record([line.to_string(), format!("{fitted:?}"), format!("{residual:?}")])
    });
    [format_header(&["line", "fitted", "residual"]), records].concat()
}

/// Formats `value` in full precision. `None` and NaN give an empty field.
fn format_number(value: Option<f64>) -> String {
    // Unlike `Display`, `Debug` uses an exponent for very large and very small magnitudes.
    value.filter(|value| !value.is_nan()).map_or_default(|value| format!("{value:?}"))
}

/// Prefixes `text` with an apostrophe if a spreadsheet would evaluate it as a formula.
pub(crate) fn escape_formula(text: &str) -> String {
    let prefix = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    [prefix, text].concat()
}

pub(crate) fn format_header(columns: &[&str]) -> Vec<u8> {
    // Some spreadsheets split unquoted fields at tabs. Column names from a user's table are the
    // only fields that can contain one, because labels exclude control characters.
    let has_tab = columns.iter().any(|name| name.contains('\t'));
    let quote_style = if has_tab { QuoteStyle::Always } else { QuoteStyle::Necessary };
    write_to_bytes(quote_style, |writer| {
        writer.write_record(columns.iter().copied().map(escape_formula))
    })
}

/// Calls `write_record` for each of `items`, in parallel chunks, and preserves their order.
fn format_records<T: Sync>(
    items: &[T],
    write_record: impl Fn(&mut Writer, &T) -> csv::Result<()> + Sync,
) -> Vec<u8> {
    let format_chunk = |chunk: &[T]| {
        write_to_bytes(QuoteStyle::Necessary, |writer| {
            chunk.iter().try_for_each(|item| write_record(writer, item))
        })
    };
    items.par_chunks(CHUNK_SIZE).map(format_chunk).collect::<Vec<_>>().concat()
}

pub(crate) fn write_to_bytes(
    quote_style: QuoteStyle,
    write: impl FnOnce(&mut Writer) -> csv::Result<()>,
) -> Vec<u8> {
    // Some spreadsheets split unquoted fields at semicolons, which could expose a formula.
    // The writer quotes every field that contains its comment character.
    let mut writer =
        WriterBuilder::new().quote_style(quote_style).comment(Some(b';')).from_writer(Vec::new());
    write(&mut writer).expect("all records have the same field count");
    writer.into_inner().expect("writing to a Vec cannot fail")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn header_escapes_formulas_and_quotes_separators() {
        assert_eq!(
            format_header(&["a", "=1", "+1", "-1", "@a", "a;=1", "a,\"b\""]),
            b"a,'=1,'+1,'-1,'@a,\"a;=1\",\"a,\"\"b\"\"\"\n"
        );
        assert_eq!(format_header(&["a", "b\t=1"]), b"\"a\",\"b\t=1\"\n");
    }
}

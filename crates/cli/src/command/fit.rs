//! `intident fit`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use intident_engine::Bounds;
use intident_sim::analysis::{Analysis, Coefficient, count_significant_digits, resolve_bounds};
use intident_sim::format::{format_count, format_significant};
use intident_sim::table::{DecimalMark, Table, TableOptions, read_bytes};

use super::value_parser::{parse_named_bounds, parse_relaxation, parse_t};
use crate::error::{CliError, PathContext};
use crate::output::{LockMode, OutputDirectory};
use crate::terminal::{self, format_optional, format_paragraph, format_table};

const TERMS_PER_TABLE: usize = 5;

#[derive(clap::Args)]
pub struct Fit {
    /// A table, or - for standard input. Without a header, its columns are V1, V2, …
    #[arg(value_name = "DATA")]
    data: PathBuf,

    /// The response column
    #[arg(long, value_name = "NAME")]
    response: String,

    /// The regressor columns [default: every other numeric column]
    #[arg(long, value_name = "A,B")]
    columns: Option<Vec<String>>,

    /// A column to omit. It may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,

    /// A number or word that denotes a missing value. It may be repeated; `none` declares that there is no other code
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The table's text encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,

    /// Each group spans 1/(T+1) of a regressor's bounds
    #[arg(long, default_value = "1", value_parser = parse_t)]
    t: f64,

    /// A known range: LOW:HIGH for every regressor, or NAME=LOW:HIGH for one. It may be repeated [default: the sample's range]
    #[arg(long, value_name = "RANGE", value_parser = parse_named_bounds, allow_hyphen_values = true)]
    bounds: Vec<(Option<String>, Bounds)>,

    /// The decimal separator, if the table is ambiguous
    #[arg(long, value_parser = PossibleValuesParser::new(["point", "comma"]).map(|separator| if separator == "point" { DecimalMark::Point } else { DecimalMark::Comma }))]
    decimal: Option<DecimalMark>,

    /// The relaxation factor of the iteration. It does not change the estimate
    #[arg(long, value_name = "W", default_value = "1", value_parser = parse_relaxation)]
    relaxation: f64,

    /// Also print the iterates
    #[arg(long)]
    trace: bool,

    /// Print the fit as JSON
    #[arg(long)]
    json: bool,

    /// Also write a report, with the iterates and the residuals
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Fit {
    pub fn run(self) -> Result<(), CliError> {
        let options = TableOptions {
            response: Some(&self.response),
            columns: self.columns.as_deref(),
            exclude: &self.exclude,
            missing: &self.missing,
            decimal_mark: self.decimal,
            encoding: self.encoding.as_deref(),
            is_trusted: false,
        };
        let table = read_bytes(&self.data)
            .and_then(|bytes| Table::parse(&bytes, &options))
            .with_path(&self.data)?;
        table.format_exclusions().into_iter().for_each(|exclusion| {
            terminal::print_always(format!("{}: {exclusion}", self.data.display()))
        });
        let analysis = Analysis::new(&table, self.t, &resolve_bounds(&table, &self.bounds)?)?
            .with_relaxation(self.relaxation)?;
        analysis.warnings().into_iter().for_each(terminal::print_warning);
        if self.json {
            let mut json = serde_json::to_value(&analysis)?;
            if self.trace {
                json["iterates"] = analysis.iterates().into();
            }
            terminal::print_json(&json)?;
        } else {
            let iterates = if self.trace { format_iterates(&analysis) } else { String::new() };
            terminal::print_stdout(format_analysis(&analysis) + &iterates)?;
        }
        if let Some(path) = &self.out {
            let directory = OutputDirectory::open(path, LockMode::NonBlocking)?;
            let file_name = self.data.file_name().unwrap_or_default().to_string_lossy();
            directory.write_files(&intident_report::fit(&file_name, &analysis)?)?;
            directory.print_report_path();
        }
        Ok(())
    }
}

fn format_analysis(analysis: &Analysis) -> String {
    let format_size = |size: Option<usize>| size.map_or_default(|size| size.to_string());
    let format_estimate = |value: Option<f64>, std_error| {
        value.map_or_default(|value| {
            format_significant(value, count_significant_digits(value, std_error))
        })
    };
    let estimate_header =
        ["term", "estimate", "std error", "robust SE", "lower 95%", "upper 95%", "N1", "N2"];
    let ols_header = ["term", "least squares", "std error", "robust SE", "SE ratio"];
    let (mut estimate_rows, mut ols_rows) = (Vec::new(), Vec::new());
    for term in &analysis.terms {
        estimate_rows.push(vec![
            term.name.clone(),
            format_estimate(Some(term.estimate), term.std_error),
            format_optional(term.std_error, 3),
            format_optional(term.robust_std_error, 3),
            format_estimate(term.lower, term.std_error),
            format_estimate(term.upper, term.std_error),
            format_size(term.lower_group_size),
            format_size(term.upper_group_size),
        ]);
        ols_rows.push(vec![
            term.name.clone(),
            format_estimate(term.ols_estimate, term.ols_std_error),
            format_optional(term.ols_std_error, 3),
            format_optional(term.ols_robust_std_error, 3),
            format_optional(term.std_error_ratio, 3),
        ]);
    }
    let residual_summary = analysis
        .residual_sd
        .map_or("no residual degrees of freedom for standard errors".into(), |sd| {
            format!("residual sd {}", format_significant(sd, 4))
        });
    let heading = format!(
        "Fit of {} on {}, with t = {}; {residual_summary}",
        analysis.response,
        format_count(analysis.observations as u64, "row"),
        analysis.t
    );
    let ols_table = if analysis.terms[0].ols_estimate.is_some() {
        format_table(ols_header, ols_rows, 1)
    } else {
        "The regressors are too nearly collinear for least squares.\n".into()
    };
    let legend = format_paragraph(
        "The robust SE is the jackknife (HC3), and each interval uses the larger standard error. N1 and N2 are the group sizes. The SE ratio is the method's standard error over that of least squares.",
    );
    let estimate_table = format_table(estimate_header, estimate_rows, 1);
    let convergence =
        format!("{} {}", analysis.format_convergence(), analysis.format_best_relaxation());
    [format_paragraph(&heading), estimate_table, ols_table, legend, format_paragraph(&convergence)]
        .join("\n")
}

/// Formats the iterates as tables of at most `TERMS_PER_TABLE` terms.
fn format_iterates(analysis: &Analysis) -> String {
    let iterates = analysis.iterates();
    let format_chunk = |(chunk_index, terms): (usize, &[Coefficient])| {
        let header = std::iter::once("step").chain(terms.iter().map(|term| term.name.as_str()));
        let format_row = |(step, values): (usize, &Vec<f64>)| {
            let values = &values[TERMS_PER_TABLE * chunk_index..][..terms.len()];
            std::iter::once(step.to_string())
                .chain(values.iter().map(|&value| format_significant(value, 7)))
                .collect()
        };
        format!("\n{}", format_table(header, iterates.iter().enumerate().map(format_row), 0))
    };
    analysis.terms.chunks(TERMS_PER_TABLE).enumerate().map(format_chunk).collect()
}

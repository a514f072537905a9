//! Each trial's estimates as CSV, in the long form that rsimsum and pandas take.

use std::io::Write;

use csv::QuoteStyle;
use intident_sim::Experiment;
use intident_sim::experiment::{Cell, Factor};
use intident_sim::export::TrialEstimate;

use crate::csv::{escape_formula, format_header, write_to_bytes};

const TRIAL_COLUMNS: [&str; 8] = [
    "trial",
    "estimator",
    "term",
    "true_value",
    "estimate",
    "std_error",
    "converged",
    "spectral_radius",
];

/// Formats the output of [`intident_sim::export::export_trials`], a block at a time.
#[derive(Debug, Clone)]
pub struct TrialFormatter {
    factors: Vec<Factor>,
}

fn push_number(out: &mut Vec<u8>, value: Option<f64>) {
    if let Some(value) = value {
        out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
}

impl TrialFormatter {
    /// A formatter for the cells of `experiment`.
    pub fn new(experiment: &Experiment) -> Self {
        Self { factors: experiment.factors() }
    }

    /// The header: the cell's columns, and then the trial's.
    pub fn format_header(&self) -> Vec<u8> {
        let cell_columns = self.factors.iter().map(|factor| factor.key());
        format_header(&Vec::from_iter(cell_columns.chain(TRIAL_COLUMNS)))
    }

    /// One record for each of the `estimates` of `cell`.
    pub fn format_records(&self, cell: &Cell, estimates: &[TrialEstimate]) -> Vec<u8> {
        // Only the cell's fields can need quoting, so the CSV writer formats them once.
        let levels = self.factors.iter().map(|&factor| match cell.numeric_level(factor) {
            Some(_) => cell.level(factor),
            None => escape_formula(&cell.level(factor)),
        });
        let mut cell_fields =
            write_to_bytes(QuoteStyle::Necessary, |writer| writer.write_record(levels));
        cell_fields.pop();
        let term_fields: Vec<_> = (cell.true_coefficients().iter().enumerate())
            .map(|(k, true_value)| format!(",b{k},{true_value:?},"))
            .collect();
        let mut out = Vec::with_capacity(estimates.len() * (cell_fields.len() + 100));
        let (mut prefix, mut suffix) = (Vec::new(), Vec::new());
        for trial in estimates.chunk_by(|a, b| a.trial == b.trial) {
            prefix.clone_from(&cell_fields);
            suffix.clear();
            write!(prefix, ",{},", trial[0].trial)
                .and_then(|()| write!(suffix, ",{},", trial[0].converged))
                .expect("writing to a Vec cannot fail");
            push_number(&mut suffix, trial[0].spectral_radius);
            suffix.push(b'\n');
            for estimate in trial {
                out.extend_from_slice(&prefix);
                out.extend_from_slice(estimate.estimator.name().as_bytes());
                out.extend_from_slice(term_fields[estimate.term].as_bytes());
                push_number(&mut out, estimate.estimate);
                out.push(b',');
                push_number(&mut out, estimate.std_error);
                out.extend_from_slice(&suffix);
            }
        }
        out
    }
}

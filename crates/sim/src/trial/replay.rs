//! Regeneration of one trial's observations from its seed.

use std::io::{self, Write};
use std::sync::Arc;

use super::observations::ObservationSampler;
use super::regressors::RegressorSource;

use crate::experiment::{Cell, VarianceReduction};

/// Writes a trial's observations as CSV: x1 to xn, with any measurement error, and the response y.
///
/// # Errors
///
/// If `cell` takes x from a table that is not loaded, if it uses splitting, or if writing to `out` fails.
pub fn replay(cell: &Cell, trial: u64, out: &mut impl Write) -> io::Result<()> {
    if cell.is_table_unloaded() {
        return Err(io::Error::other(
            "`x.table` is not loaded, because results do not store it; give the table's file",
        ));
    }
    if cell.variance_reduction == VarianceReduction::Splitting {
        return Err(io::Error::other(
            "a trial of splitting is a replicate of many samples, so it has no observations to write",
        ));
    }
    let n = cell.regressors;
    (1..=n).try_for_each(|k| write!(out, "x{k},"))?;
    let mut write_result = writeln!(out, "y");
    ObservationSampler::new(cell, Arc::new(RegressorSource::new(cell))).stream_trial(
        trial,
        |rows| {
            write_result = rows.iter().zip((0..=n).cycle()).try_for_each(|(value, column)| {
                write!(out, "{value:?}{}", if column < n { ',' } else { '\n' })
            });
            write_result.is_ok()
        },
    );
    write_result
}

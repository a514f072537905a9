//! Whether a cell's rows have reached the requested Monte Carlo error.

use super::{Row, Status};
use crate::experiment::{Cell, Design, EstimatorKind, Experiment, Step};

/// Whether every row that `experiment.precision` selects, if it is set, has status `ok` and a small
/// enough error. A row with no trials counts as done if every trial of `cell` has the same outcome,
/// since none will reach it.
///
/// An external estimator's moments stop on their sample's error, and an unreliable row of another
/// estimator does not delay them.
pub(crate) fn meets_precision(experiment: &Experiment, cell: &Cell, rows: &[Row]) -> bool {
    let Some(precision) = &experiment.precision else { return true };
    let has_one_design = cell.design == Design::Fixed && cell.x_error.is_none();
    let has_one_outcome = has_one_design || cell.observations <= cell.regressors;
    let key = (precision.measure_in(experiment), Step::Limit);
    let is_selected_estimator = |row: &&Row| {
        !cell.has_external_estimator
            || row.estimator == EstimatorKind::External
            || (row.status == Status::Ok && row.figure.mcse().is_some())
            || row.measure.is_outcome()
    };
    let mut selected = rows.iter().filter(is_selected_estimator).filter(|row| {
        (row.measure, row.step) == key && precision.term.is_none_or(|term| term == row.term)
    });
    selected.all(|row| match (row.figure.value(), row.figure.sampling_error()) {
        (Some(value), Some(mcse)) => {
            matches!(row.status, Status::Ok | Status::UnknownTails)
                && mcse <= precision.mcse.absolute_size(value)
        }
        _ => has_one_outcome && row.figure.trials() == 0,
    })
}

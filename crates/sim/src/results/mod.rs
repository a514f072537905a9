//! An experiment's results: each cell's tally, and the rows derived from it.

pub(crate) mod document;
mod stored;
mod warnings;

use intident_engine::theory::Ellipse;
use rayon::prelude::*;

pub use document::StoreError;

use crate::experiment::{Cell, EstimatorKind, Experiment, Factor, Measure, Step, Term};
use crate::study::{self, AsymptoticLimits, AsymptoticResult, Row, Status, compute_asymptotics};
use crate::tally::Tally;

/// The results of an experiment.
#[derive(Debug, Clone)]
pub struct Results {
    /// The experiment, with its defaults filled in.
    pub experiment: Experiment,
    /// The cells, in the order of its grid.
    pub cells: Vec<CellResult>,
}

/// The results of one cell.
#[derive(Debug, Clone)]
pub struct CellResult {
    /// The cell.
    pub cell: Cell,
    /// The summary of its trials.
    pub tally: Tally,
    /// Its estimates and their predictions.
    pub rows: Vec<Row>,
    /// Whether it stopped at `max_trials` without reaching the requested precision.
    pub reached_max_trials: bool,
    pub(crate) asymptotics: AsymptoticResult,
}

impl Results {
    /// Derives the rows. A table's limits come with its tally, because the table may not be loaded.
    pub(crate) fn new(
        experiment: Experiment,
        cells: Vec<Cell>,
        tallies: Vec<(Tally, Option<AsymptoticLimits>)>,
    ) -> Self {
        let asymptotics = compute_asymptotics(&cells);
        let inputs = cells.into_par_iter().zip(asymptotics).zip(tallies);
        let cells = inputs.map(|((cell, asymptotics), (tally, table_limits))| {
            let asymptotics = table_limits.map_or(asymptotics, Ok);
            let rows = study::build_rows(&cell, &tally, &asymptotics);
            let reached_max_trials = !study::meets_precision(&experiment, &cell, &rows);
            CellResult { cell, tally, rows, reached_max_trials, asymptotics }
        });
        Self { cells: cells.collect(), experiment }
    }

    /// The row that a summary shows for a cell: the study's primary measure, for the plotted term.
    #[doc(hidden)]
    pub fn find_primary_row<'a>(&self, result: &'a CellResult) -> Option<&'a Row> {
        result.find(self.experiment.primary_measure(), self.plotted_term(), Step::Limit)
    }

    /// The term that plots show.
    #[doc(hidden)]
    pub fn plotted_term(&self) -> Term {
        self.experiment.plot.defaults.term.unwrap_or(Term::Coefficient(1))
    }
}

impl CellResult {
    /// The method's row of a term at the limit, by the name that `measure` has in `results.csv`.
    pub fn row(&self, measure: &str, term: Term) -> Option<&Row> {
        self.rows.iter().find(|row| {
            row.measure.name() == measure && row.term == term && row.step == Step::Limit
        })
    }

    /// The row of `measure` for `term` at `step`. If the measure does not refer to single
    /// coefficients, its first row at `step`.
    pub fn find(&self, measure: Measure, term: Term, step: Step) -> Option<&Row> {
        let mut rows = self.rows.iter().filter(|row| row.measure == measure && row.step == step);
        rows.find(|row| row.term == term || !matches!(row.term, Term::Coefficient(_)))
    }

    /// The row of `estimator` for `measure` at the limit: that of `term`, unless the measure refers
    /// to the whole trial.
    pub fn find_estimator_row(
        &self,
        estimator: EstimatorKind,
        measure: Measure,
        term: Term,
    ) -> Option<&Row> {
        self.rows.iter().find(|row| {
            (row.estimator, row.measure, row.step) == (estimator, measure, Step::Limit)
                && [term, Term::All].contains(&row.term)
        })
    }

    /// The lines of the table that compares the estimators: a measure of `term`, with a
    /// row for each estimator. Quantiles are included if the method's RMSE is unreliable.
    #[doc(hidden)]
    pub fn list_compared_rows(&self, term: Term) -> Vec<(Measure, Vec<&Row>)> {
        use Measure::*;
        let find = |estimator, measure| self.find_estimator_row(estimator, measure, term);
        let has_moments =
            find(EstimatorKind::Method, Rmse).is_some_and(|row| row.status == Status::Ok);
        let quantiles: &[_] = if has_moments { &[] } else { &[ErrorQ05, ErrorQ50, ErrorQ95] };
        let moments = [Bias, EmpiricalSe, ModelSe, Rmse, RelativeMse];
        let measures = [&moments, quantiles, &[Coverage, RejectionRate, PFailed]].concat();
        let to_line = |measure| {
            let rows = self.cell.estimators().iter().map(|&estimator| find(estimator, measure));
            let rows: Vec<_> = rows.collect::<Option<_>>()?;
            rows.iter().any(|row| row.figure.value().is_some()).then_some((measure, rows))
        };
        measures.into_iter().filter_map(to_line).collect()
    }

    /// The result that this cell would have at another N with no trials, which has only predictions.
    #[doc(hidden)]
    pub fn predictions_at(&self, observations: usize) -> Self {
        let (cell, tally) = (Cell { observations, ..self.cell.clone() }, Tally::default());
        Self {
            rows: study::build_rows(&cell, &tally, &self.asymptotics),
            cell,
            tally,
            reached_max_trials: false,
            asymptotics: self.asymptotics.clone(),
        }
    }

    /// The region that ε's eigenvalues fill when n is large, for i.i.d. symmetric regressors.
    #[doc(hidden)]
    pub fn ellipse(&self) -> Option<Ellipse> {
        let grouping = self.asymptotics.as_ref().ok()?.iid_symmetric_grouping(&self.cell).ok()?;
        Some(grouping.ellipse(self.cell.regressors as f64 / self.cell.observations as f64))
    }

    /// The cell's level of every factor, as text.
    pub fn name(&self) -> String {
        self.cell.describe(&Factor::ALL)
    }
}

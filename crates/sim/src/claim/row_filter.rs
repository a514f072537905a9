//! A selection of result rows, and its description.

use super::BuiltIn;
use crate::experiment::{Cell, Factor, Measure, Step, Term};
use crate::results::{CellResult, Results};
use crate::study::Row;

/// A factor with more numeric levels than this is described by its range.
const MAX_LISTED_LEVELS: usize = 4;

/// A result row, with its cell and experiment.
#[derive(Clone, Copy)]
pub(super) struct SelectedRow<'a> {
    pub built_in: BuiltIn,
    pub results: &'a Results,
    pub result: &'a CellResult,
    pub row: &'a Row,
}

/// A subset of the result rows of some experiments.
#[derive(Clone)]
pub(super) struct RowFilter<'a> {
    pub experiments: &'static [BuiltIn],
    /// Whether each of `experiments` has results.
    pub is_complete: bool,
    pub rows: Vec<SelectedRow<'a>>,
}

impl<'a> RowFilter<'a> {
    /// Every row of `measures` in `experiments`.
    pub fn new(
        all_results: &'a [(String, Results)],
        experiments: &'static [BuiltIn],
        measures: &[Measure],
    ) -> Self {
        let mut filter = Self { experiments, is_complete: true, rows: Vec::new() };
        for &built_in in experiments {
            let Some((_, results)) = all_results.iter().find(|(name, _)| name == built_in.name())
            else {
                filter.is_complete = false;
                continue;
            };
            for result in &results.cells {
                let rows = result.rows.iter().filter(|row| measures.contains(&row.measure));
                filter.rows.extend(rows.map(|row| SelectedRow { built_in, results, result, row }));
            }
        }
        filter
    }

    /// The rows that satisfy `predicate`.
    pub fn filter(&self, predicate: impl Fn(&CellResult, &Row) -> bool) -> Self {
        let rows = self.rows.iter().filter(|selected| predicate(selected.result, selected.row));
        Self { rows: rows.copied().collect(), ..*self }
    }

    /// The rows whose cell satisfies `predicate`.
    pub fn filter_cells(&self, predicate: impl Fn(&Cell) -> bool) -> Self {
        self.filter(|result, _| predicate(&result.cell))
    }

    /// The rows at `step`.
    pub fn at_step(&self, step: Step) -> Self {
        self.filter(|_, row| row.step == step)
    }

    /// The rows whose cell has this `t`.
    pub fn at_t(&self, t: f64) -> Self {
        self.filter_cells(|cell| cell.t == t)
    }

    /// The rows that involve the intercept.
    pub fn with_intercept(&self) -> Self {
        self.filter(|_, row| has_intercept(row))
    }

    /// The rows that do not involve the intercept.
    pub fn without_intercept(&self) -> Self {
        self.filter(|_, row| !has_intercept(row))
    }

    /// The levels of each factor among the rows: `n = 2, 3; N = 10 to 90; t = 1; x: uniform`.
    /// A factor other than these four is omitted if it is not swept.
    pub fn describe(&self) -> String {
        let mut factors = vec![Factor::Regressors, Factor::Observations, Factor::T, Factor::X];
        for selected in &self.rows {
            factors.extend(selected.results.experiment.distinguishing_factors());
            factors.sort();
            factors.dedup();
        }
        let parts = factors.into_iter().filter_map(|factor| {
            let cells = || self.rows.iter().map(|selected| &selected.result.cell);
            let mut numbers = Vec::from_iter(cells().filter_map(|cell| cell.numeric_level(factor)));
            numbers.sort_by(f64::total_cmp);
            numbers.dedup();
            let symbol = format_symbol(factor);
            if let [first, .., last] = numbers[..]
                && numbers.len() > MAX_LISTED_LEVELS
            {
                return Some(format!("{symbol} = {first} to {last}"));
            }
            if !numbers.is_empty() {
                let levels = join_distinct(numbers.iter().map(f64::to_string), ", ");
                return Some(format!("{symbol} = {levels}"));
            }
            let levels = join_distinct(cells().map(|cell| format_level(cell, factor)), " / ");
            (!levels.is_empty()).then(|| format!("{symbol}: {levels}"))
        });
        Vec::from_iter(parts).join("; ")
    }
}

impl SelectedRow<'_> {
    /// The levels that distinguish its cell within its experiment, and x if it varies among `rows`.
    pub fn describe_cell(&self, rows: &RowFilter) -> String {
        let (cell, factors) = (&self.result.cell, self.results.experiment.distinguishing_factors());
        let x = format_level(cell, Factor::X);
        let has_other_x =
            rows.rows.iter().any(|other| format_level(&other.result.cell, Factor::X) != x);
        let description = cell.describe(&factors);
        if has_other_x && !factors.contains(&Factor::X) {
            format!("{description}, x={x}")
        } else {
            description
        }
    }
}

fn has_intercept(row: &Row) -> bool {
    matches!(row.term, Term::Coefficient(0) | Term::Pair(0, _))
}

fn format_symbol(factor: Factor) -> &'static str {
    match factor {
        Factor::Relaxation => "ω",
        Factor::Parameter(name) => name.rsplit_once('.').map_or(name, |(_, key)| key),
        _ => factor.symbol(),
    }
}

/// A distribution's label, or else its name without parameters.
fn format_level(cell: &Cell, factor: Factor) -> String {
    let level = cell.level(factor);
    cell.label(factor).or(level.split('(').next()).unwrap_or_default().into()
}

/// Joins the distinct `items`, in the order of their first occurrence.
pub(super) fn join_distinct(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut seen = std::collections::HashSet::new();
    Vec::from_iter(items.filter(|item| seen.insert(item.clone()))).join(separator)
}

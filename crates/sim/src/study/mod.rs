//! The studies. Each is one module: what a trial records, the rows derived from it, and the plots.
//!
//! To add one, write its module and its example in `experiments/`, and add it to [`Study`] and
//! [`Study::ALL`].

mod asymptotics;
mod conditional;
mod discretisation;
mod estimates;
mod expansion;
mod iterates;
mod plot;
mod precision;
mod row;
mod row_builder;
pub(crate) mod splitting;
mod tails;

pub(crate) mod comparison;
pub(crate) mod convergence;
mod covariance;
mod efficiency;
mod expectation;
mod spectrum;
pub(crate) mod standardised;
mod variance;

use intident_engine::Lanes;

pub(crate) use asymptotics::{AsymptoticLimits, AsymptoticResult, compute_asymptotics};
pub(crate) use estimates::BuiltInFits;
pub use plot::{Curve, Plot, XAxis, YScale};
pub(crate) use precision::meets_precision;
pub(crate) use row::describe;
pub use row::{Row, Status};
use row_builder::RowBuilder;

use crate::experiment::{Cell, Step, Study, VarianceReduction};
use crate::tally::Tally;
use crate::trial::{CellContext, ErrorSlot, Recorder, Response, TrialRequirements};

/// The implementation of a study.
struct Definition {
    plots: &'static [Plot],
    requirements: fn(&Cell) -> TrialRequirements,
    recorder: fn(&Cell) -> Box<dyn Recorder>,
    add_rows: fn(&mut RowBuilder),
}

impl Study {
    fn definition(self) -> &'static Definition {
        match self {
            Self::Expectation => &expectation::STUDY,
            Self::Variance => &variance::STUDY,
            Self::Covariance => &covariance::STUDY,
            Self::Efficiency => &efficiency::STUDY,
            Self::Spectrum => &spectrum::STUDY,
            Self::Convergence => &convergence::STUDY,
            Self::Standardised => &standardised::STUDY,
            Self::Comparison => &comparison::STUDY,
        }
    }

    /// The plots that a report draws.
    #[doc(hidden)]
    pub fn plots(self) -> &'static [Plot] {
        self.definition().plots
    }
}

fn select_definition(cell: &Cell) -> &'static Definition {
    match cell.variance_reduction {
        VarianceReduction::None => cell.study.definition(),
        VarianceReduction::Conditional => &conditional::STUDY,
        VarianceReduction::Splitting => &splitting::STUDY,
    }
}

/// The state that the threads running `cell` share.
pub(crate) fn create_context(cell: &Cell, error_slot: &ErrorSlot) -> CellContext {
    let definition = select_definition(cell);
    CellContext::new(cell, (definition.requirements)(cell), definition.recorder, error_slot)
}

/// The response that the study of `cell` gives the method.
fn response(cell: &Cell) -> Response {
    (select_definition(cell).requirements)(cell).response
}

/// Σ|bₖ|·sd(xₖ), an upper bound on the standard deviation of the signal X·B.
fn compute_signal_scale(cell: &Cell) -> f64 {
    let slopes = cell.true_coefficients[1..].iter().enumerate();
    slopes.map(|(k, slope)| slope.abs() * cell.regressor_sd(k)).sum()
}

/// Whether the study of `cell` draws noise and estimates the coefficients.
pub fn has_estimates(cell: &Cell) -> bool {
    response(cell) != Response::None
}

/// The rows of `cell`. Their number and order do not depend on `tally`.
pub(crate) fn build_rows(cell: &Cell, tally: &Tally, asymptotics: &AsymptoticResult) -> Vec<Row> {
    let mut builder = RowBuilder::new(cell, tally, asymptotics);
    if cell.variance_reduction != VarianceReduction::Splitting {
        builder.add_outcome_rows();
    }
    (select_definition(cell).add_rows)(&mut builder);
    builder.rows
}

/// The steps of `cell`, followed by the limit.
fn steps_and_limit(cell: &Cell) -> impl Iterator<Item = Step> {
    cell.steps.iter().map(|&step| Step::At(step)).chain([Step::Limit])
}

/// The diagonal of a square matrix.
fn diagonal(matrix: &[Lanes]) -> impl Iterator<Item = Lanes> {
    matrix.iter().step_by(matrix.len().isqrt() + 1).copied()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::experiment::Experiment;

    #[test]
    fn all_lists_every_study_by_its_name_in_an_experiment() {
        let schema = schemars::schema_for!(Study);
        let variants = schema.get("oneOf").unwrap().as_array().unwrap();
        let expected =
            Vec::from_iter(variants.iter().map(|variant| variant["const"].as_str().unwrap()));
        assert_eq!(Vec::from_iter(Study::ALL.iter().map(|study| study.name())), expected);
    }

    #[test]
    fn rows_match_the_declared_measures_and_terms() {
        let per_regressor =
            "x = { each = [{ distribution = 'normal' }, { distribution = 'uniform' }] }";
        for study in Study::ALL {
            for (regressors, x) in [(1, ""), (3, ""), (2, per_regressor)] {
                let text = format!(
                    "study = '{}'\nregressors = {regressors}\nobservations = 9\n{x}",
                    study.name()
                );
                let cell = &Experiment::parse(&text).unwrap().cells()[0];
                let rows = build_rows(cell, &Tally::default(), &Err(""));
                let actual: HashSet<_> = rows.iter().map(|row| (row.measure, row.term)).collect();
                let declared = study.measures().flat_map(|measure| {
                    measure.list_terms(cell).into_iter().map(move |term| (measure, term))
                });
                assert_eq!(actual, declared.collect(), "{text}");
            }
        }
    }
}

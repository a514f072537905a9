//! Warnings about results, each with its cause and remedy.

use std::collections::{BTreeMap, BTreeSet};

use super::{CellResult, Results};
use crate::experiment::{EstimatorKind, Measure, Term};
use crate::format::format_count;
use crate::study::{self, Row, Status};

/// A group causes a warning if its mean size is below both `MIN_GROUP_FRACTION` of N and
/// `MIN_GROUP_SIZE`.
const MIN_GROUP_FRACTION: f64 = 0.05;
const MIN_GROUP_SIZE: f64 = 10.0;

impl Results {
    /// What a reader should know before relying on the estimates, each with its cause and remedy.
    pub fn warnings(&self) -> Vec<String> {
        let factors = self.experiment.distinguishing_factors();
        let mut warnings = Vec::new();
        let mut warn_if = |predicate: &dyn Fn(&CellResult) -> bool, message: &str| {
            let mut cells = self.cells.iter().filter(|result| predicate(result));
            let Some(first) = cells.next() else { return };
            let others = match cells.count() as u64 {
                0 => String::new(),
                count => format!(" and {}", format_count(count, "other cell")),
            };
            warnings.push(format!("at {}{others}, {message}", first.cell.describe(&factors)));
        };
        warn_if(
            &CellResult::has_small_group,
            "a group has very few observations, as happens with skewed x or a large t; give narrower bounds or a smaller t",
        );
        warn_if(
            &|result| result.reached_max_trials,
            "the trials reached max_trials before the requested precision; raise max_trials",
        );
        warn_if(
            &CellResult::has_only_divergent_estimates,
            "no trial converged; given = \"identified\" measures the direct solution instead",
        );
        warn_if(
            &CellResult::has_no_external_estimate,
            "the external estimator failed in every trial; check that it replies with finite numbers",
        );

        let mut measures_by_note = BTreeMap::<_, BTreeSet<_>>::new();
        for row in self.cells.iter().flat_map(CellResult::list_unreliable_rows) {
            measures_by_note.entry(row.note).or_default().insert(row.measure);
        }
        for (note, measures) in measures_by_note {
            let names = Vec::from_iter(measures.into_iter().map(Measure::name)).join(", ");
            warn_if(
                &|result| result.list_unreliable_rows().any(|row| row.note == note),
                &format!("no reliable interval for {names}: {note}"),
            );
        }
        warnings
    }
}

impl CellResult {
    /// Excludes `UnknownTails`, which has no remedy, and which every external estimator has.
    fn list_unreliable_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| {
            matches!(row.status, Status::Dominated | Status::NoMoments) && row.figure.trials() > 0
        })
    }

    fn has_small_group(&self) -> bool {
        let min_size = MIN_GROUP_SIZE.min(MIN_GROUP_FRACTION * self.cell.observations as f64);
        (self.rows.iter())
            .filter(|row| matches!(row.measure, Measure::LowerGroupSize | Measure::UpperGroupSize))
            .any(|row| row.figure.value().is_some_and(|size| size < min_size))
    }

    fn has_no_external_estimate(&self) -> bool {
        self.find_estimator_row(EstimatorKind::External, Measure::PFailed, Term::All)
            .is_some_and(|row| row.figure.value() == Some(1.0))
    }

    fn has_only_divergent_estimates(&self) -> bool {
        study::has_estimates(&self.cell)
            && self.cell.given.count_trials(&self.tally) == 0
            && self.tally.identified() > 0
    }
}

//! Agreement with stored results.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Check, CheckResult, Comparison, Kind, PendingCheck};
use crate::experiment::{Cell, EstimatorKind, Experiment, Factor, Measure};
use crate::results::{CellResult, Results};
use crate::stats::MIN_TRIALS;
use crate::study::Row;

/// For each of `cells`, the index of the baseline's cell with the same parameters or, if there is
/// none, the same labels.
fn match_cells<'a>(
    cells: impl Iterator<Item = &'a Cell>,
    baseline: &Results,
) -> Vec<Option<usize>> {
    let keys: [fn(&Cell) -> String; 2] = [
        |cell| format!("{} {}", cell.seed_key(), cell.relaxation),
        |cell| cell.describe(&Factor::ALL),
    ];
    let indexes = keys.map(|key| {
        HashMap::<_, _>::from_iter(baseline.cells.iter().map(|result| key(&result.cell)).zip(0..))
    });
    let find = |cell| {
        keys.iter().zip(&indexes).find_map(|(key, indexes)| indexes.get(&key(cell)).copied())
    };
    cells.map(find).collect()
}

pub(super) fn shares_a_cell(experiment: &Experiment, baseline: &Results) -> bool {
    (experiment.study, experiment.variance_reduction)
        == (baseline.experiment.study, baseline.experiment.variance_reduction)
        && match_cells(experiment.cells().iter(), baseline).iter().any(Option::is_some)
}

pub(super) fn list_checks<'a>(
    check: &Check,
    results: &'a Results,
    baseline: &'a Results,
) -> Vec<PendingCheck<'a>> {
    let matches = match_cells(results.cells.iter().map(|result| &result.cell), baseline);
    let mut is_matched = vec![false; baseline.cells.len()];
    let mut pending = Vec::new();
    for (result, index) in results.cells.iter().zip(matches) {
        if let Some(index) = index {
            is_matched[index] = true;
            pending.extend(compare_cell(check, result, &baseline.cells[index]));
        } else {
            let template = CheckResult::for_cell(check, &result.cell, Kind::Baseline, "new cell");
            pending.push(template.inconclusive("the baseline does not have this cell"));
        }
    }
    let factors = baseline.experiment.distinguishing_factors();
    for (stored, _) in baseline.cells.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched) {
        let template = CheckResult::new(
            &check.name,
            stored.cell.describe(&factors),
            Kind::Baseline,
            "dropped cell",
        );
        pending.push(template.inconclusive("only the baseline has this cell"));
    }
    pending
}

/// Compares every row that the baseline has data for. A row that only the run has, such as a
/// measure that a newer version added, is listed as skipped.
fn compare_cell<'a>(
    check: &Check,
    result: &'a CellResult,
    stored: &'a CellResult,
) -> Vec<PendingCheck<'a>> {
    let template = |name: &str| CheckResult::for_cell(check, &result.cell, Kind::Baseline, name);
    let get_measure_name = |row: &Row| row.with_estimator_prefix(row.measure.name());
    let key = |row: &Row| (row.estimator, row.measure, row.term, row.step);
    let mut rows: HashMap<_, _> = result.rows.iter().map(|row| (key(row), row)).collect();
    let mut comparisons = BTreeMap::<_, Vec<Comparison>>::new();
    let mut uncompared = BTreeMap::<_, BTreeSet<_>>::new();
    for stored_row in stored.rows.iter().filter(|row| row.figure.is_comparable()) {
        let reason = match rows.remove(&key(stored_row)) {
            None if stored_row.estimator == EstimatorKind::External
                && !result.cell.has_external_estimator =>
            {
                "not measured in this run; give --estimator".into()
            }
            None => "not measured in this run".into(),
            Some(row) if row.given != stored_row.given => {
                "`given` differs from the baseline's".into()
            }
            Some(row) if row.figure.trials().min(stored_row.figure.trials()) < MIN_TRIALS => {
                format!("both runs need at least {MIN_TRIALS} trials with a value")
            }
            Some(row) if !row.figure.is_comparable() => row.note.into(),
            Some(row) => {
                let name = row.with_estimator_prefix(row.measure.quantity_name());
                for test in row.figure.list_tests(&stored_row.figure) {
                    let (template, [value, expected]) = (template(&name), test.values);
                    comparisons.entry(name.clone()).or_default().push(Box::new(move |alpha| {
                        // The test of a standard deviation compares variances.
                        let statistic = if row.measure == Measure::EmpiricalSe {
                            "squared"
                        } else {
                            &test.statistic
                        };
                        let separator = if statistic.is_empty() { "" } else { ", " };
                        let description = format!("{}{separator}{statistic}", row.describe());
                        template.compare_with_expected(
                            description,
                            value,
                            (test.accepted_range)(alpha),
                            expected,
                        )
                    }));
                }
                continue;
            }
        };
        uncompared.entry(reason).or_default().insert(get_measure_name(stored_row));
    }

    let join = |measures: BTreeSet<String>| Vec::from_iter(measures).join(", ");
    let mut pending: Vec<_> = comparisons.into_values().map(PendingCheck::Compared).collect();
    pending.extend(uncompared.into_iter().map(|(reason, measures)| {
        template("not compared").inconclusive(format!("{}: {reason}", join(measures)))
    }));
    let new_rows = rows.into_values().filter(|row| row.figure.is_comparable());
    let new_measures: BTreeSet<_> = new_rows.map(get_measure_name).collect();
    if result.cell.has_external_estimator && !stored.cell.has_external_estimator {
        pending.push(template("not compared").inconclusive(
            "the baseline has no external estimator; store it again with --estimator",
        ));
    } else if !new_measures.is_empty() {
        pending.push(template("not in the baseline").skip(join(new_measures)));
    }
    pending
}

//! The factors that an experiment sweeps or holds constant, and their labels.

use intident_sim::experiment::{Cell, Factor};
use intident_sim::format::{format_count, format_thousands};
use intident_sim::study::has_estimates;
use intident_sim::{CellResult, Results};

use crate::grouping::collect_distinct;

/// The maximum number of a table's column names in a label.
const MAX_COLUMN_NAMES: usize = 8;

/// Formats the level of `factor` in `cell`. A distribution is its label, its table, or its
/// parameters that are not swept.
pub fn get_level(results: &Results, cell: &Cell, factor: Factor) -> String {
    if let Some(label) = cell.label(factor) {
        return label.into();
    }
    let Some(table) = format_table(cell, MAX_COLUMN_NAMES).filter(|_| factor == Factor::X) else {
        return cell.base_level(factor);
    };
    let tables = results.experiment.x.iter().filter(|x| x.column_names().is_some());
    if tables.filter(|x| x.table_name() == cell.x.table_name()).count() > 1 {
        return format!("{table}, {}", cell.base_level(factor));
    }
    table
}

/// Formats the file name and up to `max_count` column names, if x is a table.
pub fn format_table(cell: &Cell, max_count: usize) -> Option<String> {
    let names = cell.x.column_names()?;
    let table_name = cell.x.table_name().unwrap_or("table");
    Some(format!("{table_name} ({})", format_list(names, ", ", max_count)))
}

/// Joins the first `max_count` of `items`, and counts the others.
pub fn format_list(items: &[String], separator: &str, max_count: usize) -> String {
    let (listed, omitted) = items.split_at(items.len().min(max_count));
    let suffix = (!omitted.is_empty()).then(|| format!(" and {} more", omitted.len()));
    listed.join(separator) + &suffix.unwrap_or_default()
}

/// Lists the distinct levels of `factor`, in cell order.
pub fn list_levels(results: &Results, factor: Factor) -> Vec<String> {
    collect_distinct(results.cells.iter().map(|result| get_level(results, &result.cell, factor)))
}

/// Lists the factors that vary independently. N is excluded if it is a function of n.
pub fn list_swept_factors(results: &Results) -> Vec<Factor> {
    let sizes = |result: &CellResult| (result.cell.regressors, result.cell.observations);
    let is_swept = |&factor: &Factor| match factor {
        Factor::Observations => {
            collect_distinct(results.cells.iter().map(sizes)).len()
                > list_levels(results, Factor::Regressors).len()
        }
        _ => list_levels(results, factor).len() > 1,
    };
    results.experiment.factors().into_iter().filter(is_swept).collect()
}

/// Lists the swept factors that are not in `excluded`.
pub fn list_swept_factors_except(results: &Results, excluded: &[Factor]) -> Vec<Factor> {
    list_swept_factors(results).into_iter().filter(|factor| !excluded.contains(factor)).collect()
}

/// Formats one factor level, such as `n = 5` or `x: uniform`.
fn format_level(factor: Factor, level: &str) -> String {
    match factor {
        _ if level.is_empty() => format!("no {}", factor.key()),
        Factor::Design => format!("{level} design"),
        Factor::X | Factor::Noise => format!("{}: {level}", factor.key()),
        Factor::XError => format!("error in x: {level}"),
        Factor::Relaxation => format!("ω\u{a0}=\u{a0}{level}"),
        _ => format!("{}\u{a0}=\u{a0}{level}", factor.symbol()),
    }
}

/// Formats the levels of `factors` in `cell`, separated by commas.
pub fn format_levels(results: &Results, cell: &Cell, factors: &[Factor]) -> String {
    let settings =
        factors.iter().map(|&factor| format_level(factor, &get_level(results, cell, factor)));
    settings.collect::<Vec<_>>().join(", ")
}

/// Formats the settings that all cells share and that affect the study, and the trial count.
pub fn format_common_settings(results: &Results) -> String {
    let swept_factors = list_swept_factors(results);
    let draws_noise = results.cells.iter().any(|result| has_estimates(&result.cell));
    let format_constant = |factor| match (factor, &list_levels(results, factor)[..]) {
        (Factor::XError, [level]) if level == "none" => None,
        (Factor::Relaxation, [level]) if level == "1" => None,
        (Factor::Noise, _) if !draws_noise => None,
        (Factor::X, [level]) => {
            Some(match format_table(&results.cells[0].cell, MAX_COLUMN_NAMES) {
                Some(table) if table != *level => format!("x: {level}, from {table}"),
                _ => format_level(factor, level),
            })
        }
        (_, [level]) => Some(format_level(factor, level)),
        _ if swept_factors.contains(&factor) => None,
        (_, levels) => {
            Some(format_level(factor, &format_list(levels, ", ", 5)) + ", depending on n")
        }
    };
    let mut parts: Vec<_> =
        results.experiment.factors().into_iter().filter_map(format_constant).collect();
    let method =
        if results.experiment.is_splitting() { ", each a replicate of splitting" } else { "" };
    parts.push(format!("{} in each cell{method}.", format_trial_counts(results)));
    parts.join("; ")
}

/// Formats the range of the cells' trial counts: `1,000 trials`, or `1,000 to 8,000 trials`.
pub fn format_trial_counts(results: &Results) -> String {
    let trial_counts = || results.cells.iter().map(|result| result.tally.trials);
    match (trial_counts().min().unwrap_or(0), trial_counts().max().unwrap_or(0)) {
        (min, max) if min == max => format_count(max, "trial"),
        (min, max) => format!("{} to {}", format_thousands(min), format_count(max, "trial")),
    }
}

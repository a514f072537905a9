//! The list of an experiment's settings.

use intident_sim::experiment::{Design, Factor};
use intident_sim::format::format_count;
use intident_sim::{Results, Step};
use maud::{Markup, html};
use serde_json::Value;

use crate::grouping::collect_distinct;
use crate::plot::{format_coefficient, get_column_name};
use crate::sweep;

/// The maximum number of levels listed for one numeric factor.
const MAX_LEVELS: usize = 200;
/// The keys that are not listed from the serialised experiment, besides the factors.
const SEPARATE_KEYS: [&str; 8] =
    ["title", "study", "trials", "intercept", "coefficients", "steps", "design_seed", "plot"];

/// Renders every setting, the true coefficients, and the definition of each label.
pub fn render_settings(results: &Results) -> Markup {
    let experiment = &results.experiment;
    let factors = experiment.factors();
    let mut settings = vec![("study", vec![experiment.study.name().into()])];
    settings
        .extend(factors.iter().map(|&factor| (factor.key(), list_definitions(results, factor))));
    // The name of x omits its bounds if they are its default.
    if results.cells.iter().any(|result| !result.cell.has_known_bounds()) {
        settings.push(("bounds", vec!["each sample’s range, where x has no known bounds".into()]));
    }
    settings.push(("true coefficients", format_true_coefficients(results).into_iter().collect()));
    let rows = results.cells.iter().take(1).flat_map(|result| &result.rows);
    let steps = collect_distinct(
        rows.filter(|row| row.step != Step::Limit).map(|row| row.step.to_string()),
    );
    settings.push(("steps", Vec::from_iter((!steps.is_empty()).then(|| steps.join(" · ")))));
    let cell_count = format_count(results.cells.len() as u64, "cell");
    settings
        .push(("trials", vec![format!("{cell_count} of {}", sweep::format_trial_counts(results))]));
    if results.cells.iter().any(|result| result.cell.design == Design::Fixed) {
        settings.push(("design_seed", vec![experiment.design_seed.to_string()]));
    }
    let keys = serde_json::to_value(experiment).unwrap_or_default();
    for (key, value) in keys.as_object().into_iter().flatten() {
        if !SEPARATE_KEYS.contains(&key.as_str())
            && factors.iter().all(|factor| factor.key() != key)
        {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let lines = items.iter().filter(|item| !item.is_null()).map(format_value);
            settings.push((key, lines.collect()));
        }
    }
    html! {
        dl {
            @for (key, lines) in settings.iter().filter(|(_, lines)| !lines.is_empty()) {
                dt { (key) }
                dd { @for line in lines { div { (line) } } }
            }
        }
    }
}

/// Lists the levels of `factor`: numbers on one line, and each distribution in full on its own.
fn list_definitions(results: &Results, factor: Factor) -> Vec<String> {
    if !Factor::DISTRIBUTIONS.contains(&factor) {
        let mut levels = sweep::list_levels(results, factor);
        levels.retain(|level| !level.is_empty());
        return vec![sweep::format_list(&levels, " · ", MAX_LEVELS)];
    }
    let mut definitions = collect_distinct(results.cells.iter().map(|result| {
        let cell = &result.cell;
        let table = sweep::format_table(cell, usize::MAX).filter(|_| factor == Factor::X);
        let label = cell.label(factor).map_or_default(|label| format!("“{label}”: "));
        label + &table.map_or_default(|table| table + ", ") + &cell.base_level(factor)
    }));
    // A name has only the digest of a correlation matrix.
    if factor == Factor::X {
        let matrices = results.experiment.x.iter().filter_map(|x| {
            let keys = serde_json::to_value(x).ok()?;
            let matrix = keys.get("correlation").filter(|value| value.is_array())?;
            Some(format!("correlation of {}: {}", x.name(), format_value(matrix)))
        });
        definitions.extend(matrices.take(MAX_LEVELS));
    }
    definitions
}

/// Formats the coefficients of the cell with the most regressors. The others have a prefix of them.
fn format_true_coefficients(results: &Results) -> Option<String> {
    let cell = &results.cells.iter().max_by_key(|result| result.cell.regressors)?.cell;
    let terms = cell.true_coefficients().iter().enumerate().map(|(k, value)| {
        let name = get_column_name(cell, k).filter(|_| results.experiment.x.len() == 1);
        let suffix = name.map_or_default(|name| format!(" ({name})"));
        format!("{}{suffix} = {value}", format_coefficient(k))
    });
    Some(terms.collect::<Vec<_>>().join(", "))
}

/// Formats `value` like an inline TOML value, without quotes and null entries.
fn format_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(format_value)).join(", "))
        }
        Value::Object(keys) => {
            let entries = (keys.iter())
                .filter(|(_, value)| {
                    !value.is_null() && value.as_object().is_none_or(|keys| !keys.is_empty())
                })
                .map(|(key, value)| format!("{key} = {}", format_value(value)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string().trim_end_matches(".0").into(),
    }
}

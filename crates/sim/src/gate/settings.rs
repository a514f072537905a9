//! The settings in which an experiment differs from its baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::experiment::Experiment;

/// The keys that do not change the distribution of any estimate.
const IGNORED_KEYS: [&str; 7] = ["seed", "trials", "precision", "title", "label", "expect", "plot"];

/// A key whose value differs between an experiment and its baseline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ChangedSetting {
    /// The experiment's name.
    pub experiment: String,
    /// The key, such as `given`, `noise.sd` or `x[2].high`.
    pub key: String,
    /// Its value in the experiment, or `None` if it is not set.
    pub value: Option<String>,
    /// Its value in the baseline.
    pub baseline: Option<String>,
}

impl fmt::Display for ChangedSetting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [value, baseline] =
            [&self.value, &self.baseline].map(|value| value.as_deref().unwrap_or("not set"));
        write!(formatter, "`{}` is {value} here and {baseline} in the baseline", self.key)
    }
}

pub(super) fn compare(
    name: &str,
    experiment: &Experiment,
    baseline: &Experiment,
) -> Vec<ChangedSetting> {
    let [values, stored] = [experiment, baseline].map(|experiment| {
        let mut values = BTreeMap::new();
        flatten(&serde_json::to_value(experiment).unwrap_or_default(), "", &mut values);
        values
    });
    let keys: BTreeSet<_> = values.keys().chain(stored.keys()).collect();
    (keys.into_iter().filter(|key| values.get(*key) != stored.get(*key)))
        .map(|key| ChangedSetting {
            experiment: name.into(),
            key: key.clone(),
            value: values.get(key).cloned(),
            baseline: stored.get(key).cloned(),
        })
        .collect()
}

/// Inserts the text of each value below `value` into `values`, under its dotted key.
fn flatten(value: &Value, key: &str, values: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            for (name, field) in
                fields.iter().filter(|(name, _)| !IGNORED_KEYS.contains(&name.as_str()))
            {
                flatten(field, format!("{key}.{name}").trim_start_matches('.'), values);
            }
        }
        Value::Array(items) if items.len() == 1 => flatten(&items[0], key, values),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for (number, item) in (1..).zip(items) {
                flatten(item, &format!("{key}[{number}]"), values);
            }
        }
        _ => _ = values.insert(key.into(), format_value(value)),
    }
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(format_value)).join(", "))
        }
        _ => value.to_string(),
    }
}

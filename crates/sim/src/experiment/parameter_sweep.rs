//! Lists of numbers in a distribution's table, such as `{ distribution = "normal", sd = [1, 2] }`.
//!
//! The parser expands such a table into one table for each combination, so each is the
//! distribution that would be written by hand. Stored results keep the expanded tables, with each
//! swept number in a list of one.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::{Factor, Sweep};
use crate::distribution::{Keys, format_keys, to_keys};
use crate::limits::{self, ParameterError};

/// A distribution's values of the parameters that are swept under its key.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SweptParameters {
    /// The value is `None` if this distribution does not have the parameter.
    pub values: Arc<[(Factor, Option<f64>)]>,
    /// The canonical name without the swept parameters, if it has any.
    pub base_name: Option<Arc<str>>,
}

impl SweptParameters {
    pub fn get(&self, factor: Factor) -> Option<f64> {
        self.values.iter().find(|(other, _)| *other == factor)?.1
    }

    /// Formats `name` and then each value that is present: `wide, noise.sd=2`.
    pub fn format_with_name(&self, name: &str) -> String {
        let values = (self.values.iter())
            .filter_map(|(factor, value)| Some(format!(", {}={}", factor.key(), (*value)?)));
        std::iter::once(name.to_owned()).chain(values).collect()
    }
}

/// A distribution whose numbers can be swept.
pub(super) trait DistributionTable: Serialize + Sized {
    fn from_keys(keys: Keys) -> Result<Self, ParameterError>;

    /// The keys from which the canonical name is formatted.
    fn canonical_keys(&self) -> Keys;

    /// The value of the parameter at the JSON `pointer` when its key is omitted.
    fn default_value(&self, pointer: &str) -> Option<f64>;

    fn swept_parameters(&self) -> &SweptParameters;

    fn set_swept_parameters(&mut self, parameters: SweptParameters);
}

/// Returns the JSON pointer and the values of each list of numbers in `value`, which is at
/// `pointer`. The pair `bounds` and the rows of a matrix are not sweeps.
fn find_lists<'a>(value: &'a Value, pointer: &str) -> Vec<(String, &'a [Value])> {
    match value {
        Value::Object(keys) => (keys.iter())
            .filter(|(key, _)| !["bounds", "columns", "missing", "exclude"].contains(&key.as_str()))
            .filter(|(key, _)| !key.contains(['/', '~']))
            .flat_map(|(key, value)| find_lists(value, &format!("{pointer}/{key}")))
            .collect(),
        Value::Array(items) if items.first().is_none_or(Value::is_number) => {
            vec![(pointer.into(), items)]
        }
        Value::Array(items) => (items.iter().enumerate())
            .filter(|(_, item)| item.is_object())
            .flat_map(|(index, item)| find_lists(item, &format!("{pointer}/{index}")))
            .collect(),
        _ => Vec::new(),
    }
}

/// The number of distributions to which `value`, a table or a list of tables, expands.
pub(super) fn count_distributions(value: &Value) -> usize {
    match value {
        Value::Array(tables) => {
            tables.iter().map(count_distributions).fold(0, usize::saturating_add)
        }
        table => find_lists(table, "")
            .iter()
            .fold(1, |count, (_, list)| count.saturating_mul(list.len())),
    }
}

/// Converts a JSON pointer to a parameter of `table`. Regressors are numbered from 1.
fn to_factor(table: Factor, pointer: &str) -> Factor {
    let segments = pointer.split('/').skip(1).map(|segment| match segment.parse::<usize>() {
        Ok(index) => format!(".{}", index + 1),
        Err(_) => format!(".{segment}"),
    });
    Factor::from_parameter_name(&(table.key().to_owned() + &segments.collect::<String>()))
}

/// The inverse of [`to_factor`].
fn to_pointer(factor: Factor) -> String {
    let segments = factor.key().split('.').skip(1).map(|segment| match segment.parse::<usize>() {
        Ok(number) => format!("/{}", number - 1),
        Err(_) => format!("/{segment}"),
    });
    segments.collect()
}

/// The distributions of one table, and the pointers of its lists.
#[derive(Deserialize)]
#[serde(try_from = "Keys", bound = "T: DistributionTable")]
struct Expansion<T> {
    distributions: Vec<T>,
    pointers: Vec<String>,
}

impl<T: DistributionTable> TryFrom<Keys> for Expansion<T> {
    type Error = ParameterError;

    fn try_from(keys: Keys) -> Result<Self, ParameterError> {
        let table = Value::Object(keys);
        let (lists, count) = (find_lists(&table, ""), count_distributions(&table));
        let mut template = table.clone();
        for (pointer, list) in &lists {
            if list.is_empty() || !list.iter().all(Value::is_number) {
                let key = pointer.rsplit('/').next().unwrap_or_default();
                let expected = if key == "each" { "table" } else { "number" };
                return Err(ParameterError::Malformed(format!(
                    "`{key}`: expected a list of one {expected} or more, found {}",
                    json!(list)
                )));
            }
            *template.pointer_mut(pointer).expect("the list was found there") = json!(0);
        }
        if count > limits::MAX_CELLS
            || (count > 1
                && count * template.to_string().len() > limits::MAX_EXPERIMENT_BYTES as usize)
        {
            return Err(ParameterError::Conflict(format!(
                "the lists give {count} distributions, which exceed {} cells or {} MiB; split the experiment",
                limits::MAX_CELLS,
                limits::MAX_EXPERIMENT_BYTES >> 20
            )));
        }
        // The last list varies fastest.
        let parse_combination = |mut index: usize| {
            let mut table = template.clone();
            for (pointer, list) in lists.iter().rev() {
                *table.pointer_mut(pointer).expect("the list was found there") =
                    list[index % list.len()].clone();
                index /= list.len();
            }
            T::from_keys(to_keys(&table))
        };
        Ok(Self {
            distributions: (0..count).map(parse_combination).collect::<Result<_, _>>()?,
            pointers: lists.into_iter().map(|(pointer, _)| pointer).collect(),
        })
    }
}

/// Reads the values of `factors` from `distribution`.
fn read_parameters(
    distribution: &impl DistributionTable,
    factors: impl Iterator<Item = Factor>,
) -> SweptParameters {
    let (table, mut base_keys) =
        (json!(distribution), Value::Object(distribution.canonical_keys()));
    let mut has_parameter = false;
    let read_value = |factor| {
        let pointer = to_pointer(factor);
        let Some(value) = table.pointer(&pointer) else {
            return (factor, distribution.default_value(&pointer));
        };
        // The canonical name calls the list `each` "of".
        let canonical_pointer = pointer.replace("/each/", "/of/");
        if let Some((parent, key)) = canonical_pointer.rsplit_once('/')
            && let Some(Value::Object(keys)) = base_keys.pointer_mut(parent)
            && value.is_number()
        {
            has_parameter |= keys.shift_remove(key).is_some();
        }
        (factor, value.as_f64())
    };
    let values = factors.map(read_value).collect();
    SweptParameters {
        values,
        base_name: has_parameter.then(|| format_keys(to_keys(&base_keys)).into()),
    }
}

/// Deserialises the distributions of the key `table`, and expands its lists.
fn deserialize<'de, D: Deserializer<'de>, T: DistributionTable>(
    table: Factor,
    deserializer: D,
) -> Result<Sweep<T>, D::Error> {
    let Sweep(expansions) = Sweep::<Expansion<T>>::deserialize(deserializer)?;
    let factors: BTreeSet<_> = (expansions.iter().flat_map(|expansion| &expansion.pointers))
        .map(|pointer| to_factor(table, pointer))
        .collect();
    let mut distributions: Vec<_> =
        expansions.into_iter().flat_map(|expansion| expansion.distributions).collect();
    for distribution in distributions.iter_mut().filter(|_| !factors.is_empty()) {
        distribution.set_swept_parameters(read_parameters(distribution, factors.iter().copied()));
    }
    Ok(Sweep(distributions))
}

pub(super) fn deserialize_x<'de, D: Deserializer<'de>, T: DistributionTable>(
    deserializer: D,
) -> Result<Sweep<T>, D::Error> {
    deserialize(Factor::X, deserializer)
}

pub(super) fn deserialize_noise<'de, D: Deserializer<'de>, T: DistributionTable>(
    deserializer: D,
) -> Result<Sweep<T>, D::Error> {
    deserialize(Factor::Noise, deserializer)
}

pub(super) fn deserialize_x_error<'de, D: Deserializer<'de>, T: DistributionTable>(
    deserializer: D,
) -> Result<Sweep<T>, D::Error> {
    deserialize(Factor::XError, deserializer)
}

/// Serialises the distributions, with each swept number in a list of one.
pub(super) fn serialize<S: Serializer>(
    distributions: &Sweep<impl DistributionTable>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(distributions.iter().map(|distribution| {
        let mut table = json!(distribution);
        for &(factor, _) in distribution.swept_parameters().values.iter() {
            if let Some(value) =
                table.pointer_mut(&to_pointer(factor)).filter(|value| value.is_number())
            {
                *value = json!([value]);
            }
        }
        table
    }))
}

//! A distribution's TOML table: its parameters, and the keys common to all distributions.
//!
//! serde's tagged enums and `flatten` do not report which key is invalid. Every message here names
//! that key first, in backticks, so that the parser can locate it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::limits::ParameterError;

pub(crate) type Keys = serde_json::Map<String, Value>;

/// Removes `distribution`, which must be one of the `names`.
pub(super) fn take_name(
    keys: &mut Keys,
    names: &[&'static str],
) -> Result<&'static str, ParameterError> {
    let valid_names = names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    match keys.shift_remove("distribution") {
        Some(Value::String(requested_name)) => {
            names.iter().find(|name| **name == requested_name).copied().ok_or_else(|| {
                format!("`distribution`: unknown variant `{requested_name}`, expected one of {valid_names}")
            })
        }
        Some(other) => {
            Err(format!("`distribution` must be a name in quotes, not {other}; use one of {valid_names}"))
        }
        None => Err(match keys.keys().find(|key| strsim::jaro(key, "distribution") > 0.8) {
            Some(misspelt) => format!("unknown field `{misspelt}`, expected `distribution`"),
            None => format!("`distribution` is missing; add it, with one of {valid_names}"), }), }
.map_err(ParameterError::Malformed)
}

/// Deserialises a struct from `keys`. The message for an unknown key also lists `common_keys`.
pub(crate) fn from_keys<T: DeserializeOwned>(
    keys: Keys,
    common_keys: &[&str],
) -> Result<T, ParameterError> {
    serde_path_to_error::deserialize(Value::Object(keys)).map_err(|error| {
        let message = error.inner().to_string();
        ParameterError::Malformed(match error.path().iter().next() {
            _ if message.starts_with("unknown field") => {
                common_keys.iter().fold(message, |message, key| format!("{message}, `{key}`"))
            }
            Some(key) if !message.starts_with(&format!("`{key}`")) => format!("`{key}`: {message}"),
            _ => message,
        })
    })
}

/// Removes `names` from `keys`, and deserialises a struct from them.
pub(crate) fn take_keys<T: DeserializeOwned>(
    keys: &mut Keys,
    names: &[&str],
) -> Result<T, ParameterError> {
    from_keys(names.iter().filter_map(|name| keys.shift_remove_entry(*name)).collect(), &[])
}

/// Serialises a struct to keys, omitting null values.
pub(crate) fn to_keys(value: &impl Serialize) -> Keys {
    match serde_json::to_value(value) {
        Ok(Value::Object(keys)) => keys.into_iter().filter(|(_, value)| !value.is_null()).collect(),
        _ => Keys::new(),
    }
}

/// Formats `keys` as in `uniform(low=-1,high=1)`. The text is part of the seed key.
pub(crate) fn format_keys(mut keys: Keys) -> String {
    fn format_value(value: &Value) -> String {
        match value {
            Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
            Value::String(text) => text.clone(),
            Value::Array(items) => {
                format!("[{}]", items.iter().map(format_value).collect::<Vec<_>>().join(","))
            }
            Value::Object(keys) => format_keys(keys.clone()),
            other => other.to_string(),
        }
    }
    let name = keys.shift_remove("distribution").as_ref().map(format_value).unwrap_or_default();
    let parameters: Vec<_> =
        keys.iter().map(|(key, value)| format!("{key}={}", format_value(value))).collect();
    if parameters.is_empty() { name } else { format!("{name}({})", parameters.join(",")) }
}

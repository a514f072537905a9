//! Transforms that make the JSON Schema accept what the parser accepts.

use schemars::{Schema, json_schema};
use serde_json::{Value, json};

/// Returns the union of `alternatives`, each with the properties of `common` and with a list
/// allowed for every number.
pub(super) fn with_properties(alternatives: Vec<Schema>, common: &Schema) -> Schema {
    let mut tables = Vec::new();
    for schema in alternatives {
        match schema.get("oneOf").and_then(Value::as_array) {
            Some(variants) => {
                tables.extend(variants.iter().filter_map(|variant| variant.clone().try_into().ok()))
            }
            None => tables.push(schema),
        }
    }
    let common_properties =
        common.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for table in &mut tables {
        if let Some(Value::Object(properties)) = table.get_mut("properties") {
            properties.extend(common_properties.clone());
        }
        allow_lists(table);
    }
    json_schema!({ "anyOf": tables })
}

/// Allows a list of numbers, in the same range, for each numeric property of `table`.
pub(super) fn allow_lists(table: &mut Schema) {
    let Some(Value::Object(properties)) = table.get_mut("properties") else { return };
    for property in properties.values_mut() {
        // An optional key has the types [TYPE, "null"].
        let number_type = property["type"].get(0).unwrap_or(&property["type"]).clone();
        if number_type == "number" || number_type == "integer" {
            let range = ["minimum", "maximum"]
                .into_iter()
                .filter_map(|key| Some((key, property.get(key)?.clone())));
            property["items"] = range.chain([("type", number_type.clone())]).collect();
            property["type"] = json!([number_type, "array"]);
            property["minItems"] = json!(1);
        }
    }
}

/// Limits a number, or each number in a list, to the range from `min` to `max`.
pub(super) fn limit_range<T: serde::Serialize>(min: T, max: T) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.insert("minimum".into(), json!(min));
        schema.insert("maximum".into(), json!(max));
        schema.insert("items".into(), json!({ "minimum": min, "maximum": max }));
    }
}

/// Declares the property `alias`, with the schema of the property `key`.
pub(super) fn add_alias(key: &str, alias: &str) -> impl FnMut(&mut Schema) {
    move |table| {
        if let Some(properties) = table.get_mut("properties") {
            properties[alias] = properties[key].clone();
        }
    }
}

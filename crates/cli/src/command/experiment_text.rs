//! Edits an experiment's TOML text so that it runs from any directory and without options.
//! Comments and layout are preserved.

use std::ops::Range;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// Replaces each table path in `text`, which is relative to `directory`, with an absolute path.
pub fn resolve_table_paths(text: &str, directory: &Path) -> String {
    let mut edited = text.to_owned();
    let Ok(root) = DeTable::parse(text) else { return edited };
    let Some(x) = root.get_ref().get("x") else { return edited };
    let levels = x.get_ref().as_array().map_or(std::slice::from_ref(x), |levels| levels);
    // The last edit is made first, so that the earlier spans stay valid.
    for value in levels.iter().rev().filter_map(|level| level.get_ref().get("table")) {
        if let Some(path) = value.get_ref().as_str()
            && let Ok(path) = std::path::absolute(directory.join(path))
        {
            let literal = toml::Value::from(path.to_string_lossy().as_ref()).to_string();
            edited.replace_range(value.span(), &literal);
        }
    }
    edited
}

/// Appends the spans of `value` and, in a table, of its values.
fn collect_spans(value: &Spanned<DeValue>, spans: &mut Vec<Range<usize>>) {
    spans.push(value.span());
    for child in value.get_ref().as_table().into_iter().flat_map(|table| table.values()) {
        collect_spans(child, spans);
    }
}

/// Sets the top-level `key` of `text` to `value`, and comments out the `replaced_keys`.
pub fn override_key(text: &str, key: &str, value: u64, replaced_keys: &[&str]) -> String {
    let mut spans = Vec::new();
    if let Ok(root) = DeTable::parse(text) {
        for replaced in replaced_keys.iter().filter_map(|&key| root.get_ref().get(key)) {
            collect_spans(replaced, &mut spans);
        }
    }
    let mut new_line = Some(format!("{key} = {value}  # from --{key}\n"));
    let (mut edited, mut start) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        // The new key precedes every table header, and follows a leading `#:schema` comment.
        edited.extend(new_line.take_if(|_| !line.starts_with('#')));
        let end = start + line.len();
        if spans.iter().any(|span| span.start < end && start < span.end) {
            edited += "# ";
        }
        edited += line;
        start = end;
    }
    edited
}

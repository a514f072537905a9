//! Resolves the requested column names to column indices.

use std::collections::{HashMap, HashSet};

use crate::error::{TableError, format_excerpt};
use crate::options::TableOptions;

/// The maximum number of column names listed in [`TableError::UnknownName`].
const MAX_LISTED_NAMES: usize = 40;

/// A column to include in the table if it is numeric.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SelectedColumn {
    pub index: usize,
    /// Whether the column was requested by name, in which case excluding it is an error.
    pub is_requested: bool,
    /// Whether the column is listed in [`TableOptions::exclude`].
    pub is_excluded: bool,
}

/// Resolves the names in `options` against the header's `names`, and returns the columns in output
/// order.
pub(crate) fn select_columns(
    names: &[String],
    options: &TableOptions,
) -> Result<Vec<SelectedColumn>, TableError> {
    let lookup = NameLookup::new(names)?;
    let response_index = options.response.map(|name| lookup.find_index(name)).transpose()?;
    let excluded_indices = HashSet::<_>::from_iter(lookup.find_indices(options.exclude)?);
    let indices = match options.columns {
        Some(entries) => lookup.find_indices(entries)?,
        None => (0..names.len()).filter(|&index| Some(index) != response_index).collect(),
    };
    let mut seen_indices = HashSet::new();
    let select = |index: usize| {
        let is_response = Some(index) == response_index;
        let is_requested = is_response || options.columns.is_some();
        let (name, is_excluded) = (names[index].clone(), excluded_indices.contains(&index));
        match seen_indices.insert(index) {
            false if is_response => Err(TableError::ResponseInColumns { name }),
            false => Err(TableError::DuplicateSelection { name }),
            true if is_response && is_excluded => Err(TableError::ExcludedResponse { name }),
            true => Ok(SelectedColumn { index, is_requested, is_excluded }),
        }
    };
    indices.into_iter().chain(response_index).map(select).collect()
}

/// Lowercases `name`, and trims and collapses its whitespace.
pub(crate) fn normalise_name(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Maps column names to column indices.
pub(crate) struct NameLookup<'a> {
    names: &'a [String],
    by_exact_name: HashMap<&'a str, usize>,
    by_normalised_name: HashMap<String, Vec<usize>>,
}

impl<'a> NameLookup<'a> {
    pub fn new(names: &'a [String]) -> Result<Self, TableError> {
        let mut by_exact_name = HashMap::new();
        let mut by_normalised_name = HashMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if let Some(first_index) = by_exact_name.insert(name.as_str(), index) {
                return Err(TableError::DuplicateName {
                    name: format_excerpt(name),
                    first_position: first_index + 1,
                    second_position: index + 1,
                });
            }
            by_normalised_name.entry(normalise_name(name)).or_default().push(index);
        }
        Ok(NameLookup { names, by_exact_name, by_normalised_name })
    }

    /// Finds the column that matches `name` exactly, or else uniquely after normalisation.
    pub fn find_index(&self, name: &str) -> Result<usize, TableError> {
        if let Some(&index) = self.by_exact_name.get(name) {
            return Ok(index);
        }
        match self.by_normalised_name.get(&normalise_name(name)).map(Vec::as_slice) {
            Some(&[index]) => Ok(index),
            Some(&[first_index, second_index, ..]) => Err(TableError::AmbiguousName {
                name: format_excerpt(name),
                first_match: format_excerpt(&self.names[first_index]),
                second_match: format_excerpt(&self.names[second_index]),
            }),
            _ => Err(self.build_unknown_name_error(format_excerpt(name))),
        }
    }

    /// Finds the columns in `entries`, each a comma-separated list. A name can contain commas, so
    /// the longest sequence of items that names a column is taken first.
    fn find_indices(&self, entries: &[String]) -> Result<Vec<usize>, TableError> {
        let max_item_count =
            self.names.iter().map(|name| name.split(',').count()).max().unwrap_or(1);
        let mut indices = Vec::new();
        for entry in entries {
            let items: Vec<_> = entry.split(',').collect();
            let mut remaining = &items[..];
            while !remaining.is_empty() {
                let join_items = |count: usize| remaining[..count].join(",");
                let item_count = (2..=max_item_count.min(remaining.len()))
                    .rfind(|&count| {
                        self.by_normalised_name.contains_key(&normalise_name(&join_items(count)))
                    })
                    .unwrap_or(1);
                indices.push(self.find_index(&join_items(item_count))?);
                remaining = &remaining[item_count..];
            }
        }
        Ok(indices)
    }

    fn build_unknown_name_error(&self, name: String) -> TableError {
        let non_empty_names = self.names.iter().filter(|name| !name.is_empty());
        let known_names: Vec<_> = non_empty_names.map(|name| format_excerpt(name)).collect();
        let compute_similarity =
            |known: &String| strsim::jaro_winkler(&normalise_name(&name), &normalise_name(known));
        let suggestion = known_names
            .iter()
            .min_by(|a, b| compute_similarity(b).total_cmp(&compute_similarity(a)))
            .cloned()
            .unwrap_or_default();
        let listed_names: Vec<_> =
            known_names.iter().take(MAX_LISTED_NAMES).map(|name| format!("`{name}`")).collect();
        let mut available_names = listed_names.join(", ");
        if known_names.len() > listed_names.len() {
            available_names += &format!(" and {} more", known_names.len() - listed_names.len());
        }
        TableError::UnknownName { name, suggestion, available_names }
    }
}

//! Parsing of an experiment's TOML, with source locations in errors.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::SourceLocation;
use super::parameter_sweep::count_distributions;
use super::validation_error::ValidationError;
use super::{Experiment, ExperimentError, Factor};
use crate::limits;

/// The names in backticks in `message`.
fn extract_quoted_names(message: &str) -> impl Iterator<Item = &str> {
    message.split('`').skip(1).step_by(2)
}

/// Rewrites serde's `message` in TOML terms, and suggests the most similar name for an unknown one.
pub(super) fn rewrite_serde_message(message: &str) -> String {
    let mut text = [
        ("unknown field", "unknown key"),
        ("unknown variant", "unknown name"),
        ("missing field", "add the missing key"),
        ("expected f64", "expected a number"),
        ("expected usize", "expected a whole number"),
        ("expected u32", "expected a whole number"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected a map", "expected a table such as { distribution = \"normal\" }"),
        ("expected a sequence", "expected a list"),
        ("there are no fields", "expected one of the common keys"),
    ]
    .iter()
    .fold(message.to_owned(), |text, (original, replacement)| text.replace(original, replacement));
    let mut names =
        extract_quoted_names(message.find("unknown ").map_or("", |start| &message[start..]));
    if let Some(unknown_name) = names.next().map(str::to_lowercase)
        && let Some((similarity, nearest)) = names
            .map(|name| (strsim::jaro_winkler(&unknown_name, name), name))
            .max_by(|a, b| a.0.total_cmp(&b.0))
        && similarity > 0.8
    {
        text += &format!("; did you mean `{nearest}`?");
    }
    text
}

/// Returns the span of the deepest value on `path`, or of its key that `message` first names in
/// backticks.
fn find_span(root: &Spanned<DeValue>, path: &[Segment], message: &str) -> Option<Range<usize>> {
    let mut value = root;
    for segment in path {
        let child = match segment {
            Segment::Seq { index } => value.get_ref().get(*index),
            Segment::Map { key } => value.get_ref().get(key.as_str()),
            _ => None,
        };
        value = child.unwrap_or(value);
    }
    let named_entry = extract_quoted_names(message)
        .next()
        .and_then(|key| value.get_ref().as_table()?.get_key_value(key));
    named_entry.map(|(key, _)| key.span()).or((!std::ptr::eq(value, root)).then(|| value.span()))
}

/// Returns the key and span of the first NaN or infinity, which TOML allows.
fn find_non_finite<'a>(
    key: &'a str,
    value: &'a Spanned<DeValue>,
) -> Option<(&'a str, Range<usize>)> {
    match value.get_ref() {
        DeValue::Float(number) if !number.as_str().parse().is_ok_and(f64::is_finite) => {
            Some((key, value.span()))
        }
        DeValue::Array(items) => items.iter().find_map(|item| find_non_finite(key, item)),
        DeValue::Table(table) => {
            table.iter().find_map(|(key, item)| find_non_finite(key.get_ref(), item))
        }
        _ => None,
    }
}

/// Reads a TOML file of at most 16 MiB.
///
/// # Errors
///
/// Fails if the file is unreadable or too large.
#[doc(hidden)]
pub fn read_text(path: &Path) -> Result<String, ExperimentError> {
    let file_error = |message| ExperimentError::in_file(path, message);
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::MAX_EXPERIMENT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| file_error(format!("cannot read the file: {cause}")))?;
    if bytes.len() as u64 > limits::MAX_EXPERIMENT_BYTES {
        return Err(file_error(format!(
            "the file exceeds the limit of {} MiB for an experiment; check the path",
            limits::MAX_EXPERIMENT_BYTES >> 20
        )));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// A parsed TOML file, which gives errors their locations.
pub(super) struct SourceFile<'a> {
    text: &'a str,
    name: &'a str,
    table: Spanned<DeTable<'a>>,
}

impl<'a> SourceFile<'a> {
    pub fn parse(text: &'a str, name: &'a str) -> Result<Self, ExperimentError> {
        let error_at = |key: &str, message, span| {
            ExperimentError::new(SourceLocation::new(name, text, span), key, message)
        };
        let table = DeTable::parse(text).map_err(|cause| {
            let is_table = [".csv", ".tsv", ".dat"].iter().any(|suffix| name.to_lowercase().ends_with(suffix));
            let hint = if is_table {
                "; to use a data table, name it in an experiment: x = { table = \"FILE\", response = \"COLUMN\" }"
            } else {
                ""
            };
            error_at("", format!("invalid TOML: {}{hint}", cause.message()), cause.span())
        })?;
        match table.get_ref().iter().find_map(|(key, value)| find_non_finite(key.get_ref(), value))
        {
            Some((key, span)) => Err(error_at(key, "expected a finite number".into(), Some(span))),
            None => Ok(Self { text, name, table }),
        }
    }

    fn find_location(&self, path: &[Segment], message: &str) -> SourceLocation {
        let root = Spanned::new(self.table.span(), DeValue::Table(self.table.get_ref().clone()));
        SourceLocation::new(self.name, self.text, find_span(&root, path, message))
    }

    /// Deserialises the top-level keys for which `is_selected` is true.
    pub fn deserialize<T: DeserializeOwned>(
        &self,
        is_selected: impl Fn(&str) -> bool,
    ) -> Result<T, ExperimentError> {
        let entries = (self.table.get_ref().iter())
            .filter(|(key, _)| is_selected(key.get_ref()))
            .map(|(key, value)| (key.clone(), value.clone()));
        let table = Spanned::new(self.table.span(), entries.collect::<DeTable>());
        serde_path_to_error::deserialize(toml::Deserializer::from(table)).map_err(|cause| {
            let path: Vec<_> = cause.path().iter().cloned().collect();
            let keys: Vec<_> = path
                .iter()
                .filter(|segment| matches!(segment, Segment::Map { .. }))
                .map(Segment::to_string)
                .collect();
            let message = cause.inner().message();
            let location = self.find_location(&path, message);
            ExperimentError::new(location, &keys.join("."), rewrite_serde_message(message))
        })
    }

    pub fn locate(&self, invalid: ValidationError) -> ExperimentError {
        let mut path = vec![Segment::Map { key: invalid.key.into() }];
        path.extend(invalid.index.map(|index| Segment::Seq { index }));
        let message = invalid.cause.to_string();
        ExperimentError::new(self.find_location(&path, &message), invalid.key, message)
    }

    /// Checks the limit on cells before the lists in the distributions are expanded.
    fn validate_cell_count(&self) -> Result<(), ExperimentError> {
        let keys = Factor::DISTRIBUTIONS.map(Factor::key);
        let tables: serde_json::Value = self.deserialize(|key| keys.contains(&key))?;
        let counts = keys.map(|key| count_distributions(&tables[key]));
        let experiment: Experiment = self.deserialize(|key| !keys.contains(&key))?;
        experiment.validate_cell_count(counts).map(drop).map_err(|invalid| self.locate(invalid))
    }
}

impl Experiment {
    /// Parses an experiment from TOML. The path in `x.table` is relative to the current directory.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not a valid experiment, or its table cannot be loaded.
    pub fn parse(text: &str) -> Result<Self, ExperimentError> {
        Self::parse_from(text, "experiment", Path::new("")).map(|(experiment, _)| experiment)
    }

    /// Reads an experiment's file. Also returns a note for each exclusion from its tables.
    ///
    /// # Errors
    ///
    /// Fails if the file is unreadable, is too large or is not a valid experiment, or if its table
    /// cannot be loaded.
    pub fn read(path: &Path) -> Result<(Self, Vec<String>), ExperimentError> {
        let text = read_text(path)?;
        Self::parse_from(&text, &path.display().to_string(), path.parent().unwrap_or(Path::new("")))
    }

    /// Like [`Self::read`], for the `text` of the file `name`, whose tables are relative to `directory`.
    ///
    /// # Errors
    ///
    /// As for [`Self::parse`].
    #[doc(hidden)]
    pub fn parse_from(
        text: &str,
        name: &str,
        directory: &Path,
    ) -> Result<(Self, Vec<String>), ExperimentError> {
        let source = SourceFile::parse(text, name)?;
        source.validate_cell_count()?;
        let mut experiment: Self = source.deserialize(|_| true)?;
        if !source.table.get_ref().contains_key("given") {
            experiment.given = experiment.study.default_conditioning();
        }
        let notes = experiment
            .resolve(directory)
            .and_then(|notes| experiment.validate_keys().map(|()| notes))
            .map_err(|invalid| source.locate(invalid))?;
        let tables =
            source.table.get_ref().get("expect").and_then(|tables| tables.get_ref().as_array());
        let line_ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        for (expect, table) in experiment.expect.iter_mut().zip(tables.into_iter().flatten()) {
            let offset = table.span().start;
            let line_number = line_ends.partition_point(|&end| end < offset) + 1;
            expect.location = SourceLocation::on_line(name, text, Some(offset), line_number);
        }
        Ok((experiment, notes))
    }
}

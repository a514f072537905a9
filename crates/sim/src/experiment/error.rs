//! An error with a source location in an experiment's file.

use std::fmt;
use std::ops::Range;
use std::path::Path;

/// An invalid experiment: the file, line and key, the cause, and a remedy.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub struct ExperimentError {
    location: SourceLocation,
    key: String,
    message: String,
}

/// A location in an experiment's file. The fields are empty if unknown.
#[derive(Debug, Clone, Default)]
pub(crate) struct SourceLocation {
    /// The file name and line number, as `FILE:LINE`.
    name: String,
    /// The source line, with a caret under the column.
    excerpt: String,
}

impl fmt::Display for ExperimentError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.has_location() {
            write!(formatter, "{}: ", self.location.name)?;
        }
        if !self.key.is_empty() && !self.message.contains(&format!("`{}`", self.key)) {
            write!(formatter, "`{}`: ", self.key)?;
        }
        write!(formatter, "{}{}", self.message, self.location.excerpt)
    }
}

impl ExperimentError {
    pub(crate) fn new(location: SourceLocation, key: &str, message: String) -> Self {
        Self { location, key: key.into(), message }
    }

    pub(crate) fn without_location(key: &str, message: String) -> Self {
        Self::new(SourceLocation::default(), key, message)
    }

    pub(super) fn in_file(path: &Path, message: String) -> Self {
        Self::new(SourceLocation::new(&path.display().to_string(), "", None), "", message)
    }

    /// Whether the message names the experiment's file.
    #[doc(hidden)]
    pub fn has_location(&self) -> bool {
        !self.location.name.is_empty()
    }
}

impl SourceLocation {
    pub(super) fn new(name: &str, text: &str, span: Option<Range<usize>>) -> Self {
        let offset = span.map(|span| span.start);
        let before = offset.and_then(|offset| text.get(..offset)).unwrap_or_default();
        Self::on_line(name, text, offset, before.matches('\n').count() + 1)
    }

    /// The location of the byte `offset` in `text`, which is on the line `line_number`.
    pub(super) fn on_line(
        name: &str,
        text: &str,
        offset: Option<usize>,
        line_number: usize,
    ) -> Self {
        let Some((before, after)) = offset.and_then(|offset| text.split_at_checked(offset)) else {
            return Self { name: name.into(), excerpt: String::new() };
        };
        let mut visible_prefix: Vec<_> =
            before.chars().rev().take_while(|&c| c != '\n').take(45).collect();
        visible_prefix.reverse();
        let suffix = after.chars().take_while(|c| !matches!(c, '\r' | '\n'));
        let line: String = visible_prefix
            .iter()
            .copied()
            .chain(suffix)
            .take(70)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        Self {
            name: format!("{name}:{line_number}"),
            excerpt: format!(
                "\n{line_number:>5} | {line}\n      | {}^",
                " ".repeat(visible_prefix.len())
            ),
        }
    }
}

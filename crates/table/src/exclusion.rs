//! Columns that are excluded from a table because they are not numeric variables.

use std::fmt;

/// A column that was excluded from the table, with the reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExcludedColumn {
    /// The column's name, or its 1-based position (`column 3`) if it is unnamed.
    pub name: String,
    /// Why the column was excluded.
    pub reason: ExclusionReason,
}

impl fmt::Display for ExcludedColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.reason)
    }
}

/// Why a column was excluded from the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExclusionReason {
    /// The column contains text or dates.
    Text,
    /// The column numbers the rows.
    RowIndex,
    /// All values in the column are missing.
    Empty,
    /// The column is listed in [`TableOptions::exclude`](crate::TableOptions::exclude).
    Requested,
}

impl fmt::Display for ExclusionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::RowIndex => "row index",
            Self::Empty => "empty",
            Self::Requested => "on request",
        })
    }
}

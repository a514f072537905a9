//! The options of [`Table::parse`](crate::Table::parse).

use crate::decimal_mark::DecimalMark;

/// Which columns to parse from a table, and how to interpret its bytes and fields.
#[derive(Debug, Clone, Copy, Default)]
pub struct TableOptions<'a> {
    /// The name of the response column, which is ordered last.
    pub response: Option<&'a str>,
    /// The other columns. An entry is a name, or names separated by commas. `None` selects all
    /// numeric columns.
    pub columns: Option<&'a [String]>,
    /// The columns to omit, in the form of `columns`.
    pub exclude: &'a [String],
    /// Numbers or words that denote a missing value. `none` declares that there is no other code.
    pub missing: &'a [String],
    /// The decimal mark. `None` infers it from the numbers in the table.
    pub decimal_mark: Option<DecimalMark>,
    /// A WHATWG encoding label; `None` is UTF-8. A byte-order mark takes precedence.
    pub encoding: Option<&'a str>,
    /// Accepts undecodable bytes, summary rows and suspected missing-value codes. For a caller
    /// that verifies the values by other means, such as a digest.
    pub is_trusted: bool,
}

//! The error type. Each message states the cause and a remedy.

use std::{fmt, io};

use crate::limits::MAX_COLUMNS;

const MAX_EXCERPT_CHARS: usize = 60;

/// The location and text of a field in the input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldLocation {
    /// The 1-based line number.
    pub line: u32,
    /// The column name.
    pub column: String,
    /// The field's text, truncated to 60 characters.
    pub value: String,
}

impl fmt::Display for FieldLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column `{}`: `{}`", self.line, self.column, self.value)
    }
}

/// Truncates `text` to `MAX_EXCERPT_CHARS` and replaces control characters, for an error message.
pub(crate) fn format_excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut excerpt: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
    excerpt.extend(characters.next().map(|_| '…'));
    excerpt
}

/// Formats `lines` as `line 3` or `lines 3, 7`, with at most 20 numbers.
pub(crate) fn format_line_numbers(lines: &[u32]) -> String {
    const MAX_LISTED_LINES: usize = 20;
    let listed: Vec<_> = lines.iter().take(MAX_LISTED_LINES).map(u32::to_string).collect();
    match lines.len() {
        1 => format!("line {}", listed[0]),
        ..=MAX_LISTED_LINES => format!("lines {}", listed.join(", ")),
        count => format!("lines {} and {} more", listed.join(", "), count - MAX_LISTED_LINES),
    }
}

/// An error from reading or parsing a table.
///
/// Line numbers and column positions are 1-based. The messages omit the file name, which the
/// caller adds.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum TableError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("a table must be smaller than 4 GiB; export fewer rows or columns")]
    InputTooLarge,
    #[error("line {line} has more than {MAX_COLUMNS} columns; export only the required columns")]
    TooManyColumns { line: u32 },
    #[error(
        "the input is not text; export a workbook or an archive as CSV, or give `--encoding \
         utf-16le` for UTF-16 without a byte-order mark"
    )]
    BinaryInput,
    #[error(
        "the input is not valid {encoding}; give its encoding, such as windows-1252, with \
         --encoding (the key `encoding` in an experiment)"
    )]
    InvalidEncoding { encoding: &'static str },
    #[error(
        "unknown encoding `{label}`; expected a label such as utf-8, windows-1252 or shift_jis"
    )]
    UnknownEncoding { label: String },
    #[error(
        "no data rows with numbers were found; expected rows of numbers separated by commas, \
         semicolons, tabs or spaces"
    )]
    NoNumericData,
    #[error(
        "line {line} has {found} field(s) but the header on line {header_line} has {expected}; \
         give each row one field per column, quote text that contains the separator, and start \
         comments with #"
    )]
    FieldCountMismatch { line: u32, found: usize, header_line: u32, expected: usize },
    #[error(
        "line {line} could be a comment or a row whose label starts with #; put a space after \
         the # of a comment, or quote the label"
    )]
    AmbiguousComment { line: u32 },
    #[error(
        "totals, means or other statistics of the other rows are on {}; delete each such line, or \
         start it with `# `",
        format_line_numbers(lines)
    )]
    SummaryRows { lines: Vec<u32> },
    #[error(
        "{0} is far from the column's other values and may be a code for a missing value; give \
         `--missing {code}` if it is, or `--missing none` if it is data (the key `missing` in an \
         experiment)", code = .0.value
    )]
    SuspectedMissingCode(FieldLocation),
    #[error("the response `{name}` is also listed in `exclude`; remove it from that list")]
    ExcludedResponse { name: String },
    #[error("columns {first_position} and {second_position} are both named `{name}`; rename one")]
    DuplicateName { name: String, first_position: usize, second_position: usize },
    #[error("column {position} is numeric but has no name on line {header_line}; add a name")]
    UnnamedColumn { position: usize, header_line: u32 },
    #[error(
        "no column is named `{name}`; did you mean `{suggestion}`? The columns are {available_names}"
    )]
    UnknownName { name: String, suggestion: String, available_names: String },
    #[error(
        "`{name}` matches both column `{first_match}` and `{second_match}`; use the exact name"
    )]
    AmbiguousName { name: String, first_match: String, second_match: String },
    #[error("column `{name}` is selected twice; list it once")]
    DuplicateSelection { name: String },
    #[error("the response `{name}` is also listed in `columns`; remove it from that list")]
    ResponseInColumns { name: String },
    #[error("{0} is text, in a text column; select a numeric column")]
    TextColumn(FieldLocation),
    #[error("column `{name}` has no values; select another column")]
    EmptyColumn { name: String },
    #[error(
        "{0} is not a number; correct it, delete its row, name it with --missing if it denotes a \
         missing value, or omit the column with --exclude"
    )]
    NonNumericValue(FieldLocation),
    #[error(
        "{0} is not a plain number; write it without a unit or symbol (12% as 12 or 0.12, a \
         negative as -3), or omit the column with --exclude"
    )]
    NumberWithUnit(FieldLocation),
    #[error("{0} is infinite or too large; correct it, or write NA to exclude the row")]
    InfiniteValue(FieldLocation),
    #[error("{0} has a different currency from the values above it; convert them to one currency")]
    MixedCurrencies(FieldLocation),
    #[error(
        "{0} could have a decimal mark or a thousands separator; set `decimal` to point or comma \
         (--decimal on the command line)"
    )]
    AmbiguousDecimalMark(FieldLocation),
    #[error("{point} has a decimal point but {comma} has a decimal comma; use one mark throughout")]
    MixedDecimalMarks { point: Box<FieldLocation>, comma: Box<FieldLocation> },
    #[error(
        "{0} does not match the requested decimal mark; correct it, or change `decimal` \
         (--decimal on the command line)"
    )]
    DecimalMarkMismatch(FieldLocation),
    #[error(
        "every row has a missing value, most often in `{sparsest_column}`; select fewer columns"
    )]
    NoCompleteRows { sparsest_column: String },
}

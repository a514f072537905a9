//! Splits text into records and their fields, without copying.
//!
//! Quoting follows RFC 4180, except that an unterminated quote is a literal character, so that
//! one in a title does not make the following rows part of a quoted field. The `csv` crate
//! supports neither that nor whitespace-aligned columns.

use memchr::{memchr, memchr2, memchr2_iter, memchr3};

use crate::error::TableError;
use crate::limits::MAX_COLUMNS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Any sequence of spaces and tabs.
    Whitespace,
}

/// A field without its quotes and surrounding whitespace.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Field<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

/// The fields of one line, or of several lines if a quoted field contains line breaks.
#[derive(Debug, Clone, Default)]
pub(crate) struct Record<'a> {
    pub line_number: u32,
    /// For a comment, the fields that follow the `#`.
    pub fields: Vec<Field<'a>>,
    pub is_comment: bool,
}

impl Record<'_> {
    /// The number of fields, excluding trailing empty fields.
    pub fn trimmed_field_count(&self) -> usize {
        let last_index = self.fields.iter().rposition(|field| !field.text.is_empty());
        last_index.map_or(0, |index| index + 1)
    }
}

/// A position in the input text. Between calls to `read_record`, it is at the start of a line.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub remaining: &'a str,
    pub line_number: u32,
    pub separator: Separator,
}

impl<'a> Cursor<'a> {
    /// Reads the next record into `record`, reusing its allocation.
    pub fn read_record(&mut self, record: &mut Record<'a>) -> Result<(), TableError> {
        record.line_number = self.line_number;
        record.fields.clear();
        self.skip_padding();
        record.is_comment = is_comment(self.remaining);
        if record.is_comment {
            let (comment, remaining) = self.remaining.split_at(find_line_end(self.remaining));
            self.remaining = comment.trim_start_matches('#');
            self.read_fields(record)?;
            self.remaining = remaining;
        } else {
            self.read_fields(record)?;
        }
        self.remaining = strip_line_break(self.remaining);
        self.line_number = self.line_number.saturating_add(1);
        Ok(())
    }

    fn read_fields(&mut self, record: &mut Record<'a>) -> Result<(), TableError> {
        self.skip_padding();
        while record.fields.len() < MAX_COLUMNS {
            let field = self.read_quoted_field().unwrap_or_else(|| self.read_unquoted_field());
            record.fields.push(field);
            if self.separator == Separator::Whitespace {
                self.skip_padding();
            }
            if self.is_at_line_end() {
                return Ok(());
            }
            if self.separator != Separator::Whitespace {
                self.remaining = &self.remaining[1..];
                self.skip_padding();
            }
        }
        Err(TableError::TooManyColumns { line: record.line_number })
    }

    fn read_unquoted_field(&mut self) -> Field<'a> {
        let bytes = self.remaining.as_bytes();
        let end = match self.separator {
            Separator::Byte(separator) => memchr3(separator, b'\n', b'\r', bytes),
            Separator::Whitespace => {
                bytes.iter().position(|b| matches!(b, b' ' | b'\t' | b'\n' | b'\r'))
            }
        };
        let (text, remaining) = self.remaining.split_at(end.unwrap_or(bytes.len()));
        self.remaining = remaining;
        Field { text: trim_field(text), is_quoted: false }
    }

    /// Returns `None`, without advancing, unless the next field is enclosed in quotes.
    fn read_quoted_field(&mut self) -> Option<Field<'a>> {
        let content = self.remaining.strip_prefix('"')?;
        let mut end = memchr(b'"', content.as_bytes())?;
        while content[end + 1..].starts_with('"') {
            end += 2 + memchr(b'"', &content.as_bytes()[end + 2..])?;
        }
        let (text, after_quote) = (&content[..end], &content[end + 1..]);
        let mut lookahead = Cursor { remaining: after_quote, ..*self };
        lookahead.skip_padding();
        let is_followed_by_separator = match self.separator {
            Separator::Byte(separator) => {
                lookahead.remaining.as_bytes().first() == Some(&separator)
            }
            Separator::Whitespace => lookahead.remaining.len() < after_quote.len(),
        };
        if !is_followed_by_separator && !lookahead.is_at_line_end() {
            return None;
        }
        self.remaining = lookahead.remaining;
        self.line_number = self.line_number.saturating_add(count_line_breaks(text));
        Some(Field { text: trim_field(text), is_quoted: true })
    }

    fn skip_padding(&mut self) {
        let is_tab_padding = self.separator != Separator::Byte(b'\t');
        let is_padding = |&byte: &u8| byte == b' ' || (byte == b'\t' && is_tab_padding);
        self.remaining = &self.remaining[self.remaining.bytes().take_while(is_padding).count()..];
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.remaining.as_bytes().first(), None | Some(b'\n' | b'\r'))
    }
}

/// Whether `line` starts with a `#` that is not part of a spreadsheet error value such as `#N/A`.
fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 7] =
        ["N/A", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!"];
    line.strip_prefix('#').is_some_and(|text| {
        let get_prefix = |length| text.get(..length).unwrap_or_default();
        !SPREADSHEET_ERRORS.iter().any(|error| get_prefix(error.len()).eq_ignore_ascii_case(error))
    })
}

/// Trims Unicode whitespace, zero-width spaces, byte-order marks and DOS end-of-file markers.
#[inline]
fn trim_field(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}')
        }),
    }
}

fn find_line_end(text: &str) -> usize {
    memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

fn strip_line_break(text: &str) -> &str {
    let text = text.strip_prefix('\r').unwrap_or(text);
    text.strip_prefix('\n').unwrap_or(text)
}

/// Returns the first line of `text` without its line break, and the remaining lines.
pub(crate) fn split_first_line(text: &str) -> (&str, &str) {
    let (line, remaining) = text.split_at(find_line_end(text));
    (line, strip_line_break(remaining))
}

/// Counts line breaks, each of which is LF, CRLF or a lone CR.
pub(crate) fn count_line_breaks(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let break_indices = memchr2_iter(b'\n', b'\r', bytes);
    break_indices.filter(|&index| !bytes[index..].starts_with(b"\r\n")).count() as u32
}

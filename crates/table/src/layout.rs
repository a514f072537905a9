//! Detects the separator, the header and the start of the data, by parsing the first records with
//! each candidate separator.

use std::cmp::Reverse;

use crate::error::{FieldLocation, TableError, format_excerpt};
use crate::field_value::FieldValue;
use crate::header::Header;
use crate::records::{Cursor, Separator, count_line_breaks, split_first_line};
use crate::sniff::{SampledRecord, TableShape, sample_records};

/// In order of preference. Comma and whitespace are last because they often occur inside fields.
const CANDIDATE_SEPARATORS: [Separator; 5] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Byte(b','),
    Separator::Whitespace,
];

/// The column names of a table, and the positions of its header and data in the input text.
pub(crate) struct Layout<'a> {
    text: &'a str,
    /// The name of each column; empty for an unnamed column.
    pub names: Vec<String>,
    /// The line of the header, or of the first row if there is no header.
    pub header_line: u32,
    pub has_header: bool,
    /// The lines between the header and the data that contain no number, such as a row of units.
    pub annotation_lines: Vec<u32>,
    /// Whether the first column is non-numeric.
    pub has_label_column: bool,
    /// The start of the data rows.
    pub data_start: Cursor<'a>,
}

impl<'a> Layout<'a> {
    /// Detects the layout of `text`. `known_name`, the name of a requested column, distinguishes
    /// the header from adjacent records.
    pub fn detect(text: &'a str, known_name: Option<&str>) -> Result<Self, TableError> {
        let start_cursors = match parse_separator_directive(text) {
            Some(cursor) => vec![cursor],
            None => CANDIDATE_SEPARATORS
                .map(|separator| Cursor { remaining: text, line_number: 1, separator })
                .to_vec(),
        };
        let mut fallback_error = TableError::NoNumericData;
        let mut candidates = Vec::new();
        for start in start_cursors {
            let sample = sample_records(start).unwrap_or_else(|error| {
                fallback_error = error;
                Vec::new()
            });
            for shape in TableShape::infer_candidates(&sample, start.separator) {
                let layout = Header::detect(&sample, &shape, known_name)
                    .map(|header| Self::new(text, &sample, &shape, header));
                let has_header = layout.as_ref().is_ok_and(|layout| layout.has_header);
                // Any text parses as a single column, so that candidate requires a header.
                if shape.column_count > 1 || has_header {
                    // Without a header, a wrong separator shows as text fields: `1,5 2,5`.
                    let text_count = shape
                        .numeric_mask
                        .iter()
                        .filter(|&&is_numeric| !is_numeric && !has_header)
                        .count();
                    let rank =
                        (shape.score, has_header, shape.column_count > 1, Reverse(text_count));
                    candidates.push((rank, layout));
                }
            }
        }
        // Unlike `max_by_key`, this resolves a tie in favour of the first candidate.
        let best_candidate = candidates.into_iter().min_by_key(|&(rank, _)| Reverse(rank));
        best_candidate.map_or(Err(fallback_error), |(_, layout)| layout)
    }

    fn new(
        text: &'a str,
        sample: &[SampledRecord<'a>],
        shape: &TableShape,
        header: Header,
    ) -> Self {
        let header_record = &sample[header.sample_index];
        let is_annotation = |row: &&SampledRecord| {
            let mut values = row.values.iter().zip(&shape.numeric_mask);
            !row.record.is_comment
                && !row.values.iter().any(|value| matches!(value, FieldValue::Number(_)))
                && values.any(|(&value, &is_numeric)| is_numeric && value == FieldValue::Text)
        };
        let above_data = sample
            .get(header.sample_index + 1..shape.first_row_index)
            .filter(|_| !header.is_generated);
        let annotations: Vec<_> =
            above_data.unwrap_or_default().iter().take_while(is_annotation).collect();
        let data_start = if header.is_generated {
            header_record.start
        } else {
            annotations.last().unwrap_or(&header_record).end
        };
        Layout {
            text,
            names: header.names,
            header_line: header_record.record.line_number,
            has_label_column: !shape.numeric_mask[0],
            has_header: !header.is_generated,
            annotation_lines: annotations.iter().map(|row| row.record.line_number).collect(),
            data_start,
        }
    }

    /// Returns the column's name, or its 1-based position (`column 3`) if it is unnamed.
    pub fn format_column_name(&self, column_index: usize) -> String {
        match self.names[column_index].as_str() {
            "" => format!("column {}", column_index + 1),
            name => name.into(),
        }
    }

    /// Returns the location of `field`, which must be a subslice of the input text.
    pub fn locate_field(&self, column_index: usize, field: &str) -> FieldLocation {
        FieldLocation {
            line: 1 + count_line_breaks(self.text_before(field)),
            column: format_excerpt(&self.format_column_name(column_index)),
            value: format_excerpt(field),
        }
    }

    /// The input text that precedes `field`, which must be a subslice of it.
    pub fn text_before(&self, field: &str) -> &'a str {
        &self.text[..field.as_ptr().addr() - self.text.as_ptr().addr()]
    }
}

/// If the first line of `text` is an Excel directive such as `sep=;`, returns a cursor at line 2
/// with that separator.
fn parse_separator_directive(text: &str) -> Option<Cursor<'_>> {
    let (first_line, remaining) = split_first_line(text);
    let separator = match first_line.trim_matches('"').strip_prefix("sep=")?.as_bytes() {
        [b' '] => Separator::Whitespace,
        &[byte, ref padding @ ..]
            if byte.is_ascii() && padding.iter().all(|&b| b == byte || b == b' ') =>
        {
            Separator::Byte(byte)
        }
        _ => return None,
    };
    Some(Cursor { remaining, line_number: 2, separator })
}

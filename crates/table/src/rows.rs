//! Parses the data rows below the header, in parallel.

use rayon::prelude::*;

use crate::column_profile::ColumnProfile;
use crate::decimal_mark::DecimalMark;
use crate::error::TableError;
use crate::field_value::FieldValue;
use crate::layout::Layout;
use crate::missing_code::MissingCodes;
use crate::records::{Cursor, Record, split_first_line};
use crate::summary_row::Statistic;

const CHUNK_BYTES: usize = 1 << 19;
const CHUNKS_PER_THREAD: usize = 4;

/// Consecutive data rows, stored by column.
pub(crate) struct Rows<'a> {
    /// The values of each column of the file; empty unless the column is stored. NaN encodes a
    /// missing or non-numeric field.
    pub columns: Vec<Vec<f64>>,
    pub profiles: Vec<ColumnProfile<'a>>,
    pub line_numbers: Vec<u32>,
    /// For each row, the statistic that one of its text fields names.
    pub labels: Vec<Option<Statistic>>,
}

impl<'a> Rows<'a> {
    /// Profiles every column, and stores the values of the columns in `stored_indices`.
    ///
    /// The text is split at line breaks into chunks, which are parsed speculatively in parallel
    /// batches. A chunk boundary may fall inside a quoted field, so a chunk's result is used only
    /// if the chunk starts where the previous one ended.
    pub fn parse(
        layout: &Layout<'a>,
        stored_indices: &[usize],
        decimal_mark: Option<DecimalMark>,
        missing_codes: &MissingCodes,
    ) -> Result<Self, TableError> {
        let mut stored_mask = vec![false; layout.names.len()];
        stored_indices.iter().for_each(|&index| stored_mask[index] = true);
        let parser = ChunkParser { layout, stored_mask, decimal_mark, missing_codes };
        let mut rows = Rows::new(layout.names.len());
        let mut cursor = layout.data_start;
        while !cursor.remaining.is_empty() {
            let chunk_starts: Vec<_> =
                std::iter::successors(Some(cursor.remaining), |&text| Some(skip_chunk(text)))
                    .take_while(|text| !text.is_empty())
                    .take(CHUNKS_PER_THREAD * rayon::current_num_threads())
                    .collect();
            let parse_chunk = |&remaining: &&'a str| {
                parser.parse_chunk(Cursor { remaining, line_number: 0, ..cursor })
            };
            let results: Vec<_> = chunk_starts.par_iter().map(parse_chunk).collect();

            let mut chunks = Vec::new();
            for (start, result) in chunk_starts.iter().zip(results) {
                if start.len() != cursor.remaining.len() {
                    break;
                }
                let (chunk, end) = match result {
                    Ok(parsed) => parsed,
                    // `error` has a chunk-relative line number. Reparsing from `cursor` gives the
                    // same error with the absolute one.
                    Err(error) => return Err(parser.parse_chunk(cursor).err().unwrap_or(error)),
                };
                let first_line = cursor.line_number;
                rows.line_numbers
                    .extend(chunk.line_numbers.iter().map(|offset| first_line + offset));
                cursor = Cursor { line_number: first_line.saturating_add(end.line_number), ..end };
                chunks.push(chunk);
            }
            rows.append_chunks(&chunks);
        }
        Ok(rows)
    }

    fn new(column_count: usize) -> Self {
        Rows {
            columns: vec![Vec::new(); column_count],
            profiles: vec![ColumnProfile::default(); column_count],
            line_numbers: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// Appends everything in `chunks` except their line numbers, which are chunk-relative.
    fn append_chunks(&mut self, chunks: &[Rows<'a>]) {
        let columns = self.columns.par_iter_mut().zip(&mut self.profiles);
        columns.enumerate().for_each(|(index, (values, profile))| {
            for chunk in chunks {
                values.extend_from_slice(&chunk.columns[index]);
                profile.merge(&chunk.profiles[index]);
            }
        });
        chunks.iter().for_each(|chunk| self.labels.extend_from_slice(&chunk.labels));
    }
}

/// Returns the suffix of `text` from the first line that starts after `CHUNK_BYTES` bytes.
fn skip_chunk(text: &str) -> &str {
    split_first_line(&text[text.ceil_char_boundary(CHUNK_BYTES)..]).1
}

struct ChunkParser<'a, 'b> {
    layout: &'b Layout<'a>,
    /// For each column of the file, whether its values are stored.
    stored_mask: Vec<bool>,
    decimal_mark: Option<DecimalMark>,
    missing_codes: &'b MissingCodes<'b>,
}

impl<'a> ChunkParser<'a, '_> {
    /// Parses the rows that start in the chunk at `cursor`. Also returns the cursor after them.
    fn parse_chunk(&self, mut cursor: Cursor<'a>) -> Result<(Rows<'a>, Cursor<'a>), TableError> {
        let bytes_after_chunk = skip_chunk(cursor.remaining).len();
        let mut chunk = Rows::new(self.stored_mask.len());
        let mut record = Record::default();
        while cursor.remaining.len() > bytes_after_chunk {
            cursor.read_record(&mut record)?;
            if !self.is_data_row(&record)? {
                continue;
            }
            chunk.line_numbers.push(record.line_number);
            let mut label = None;
            let columns = chunk.profiles.iter_mut().zip(&mut chunk.columns).zip(&self.stored_mask);
            for (field, ((profile, values), &is_stored)) in record.fields.iter().zip(columns) {
                let value = profile.add_field(field.text, self.decimal_mark, self.missing_codes);
                if is_stored {
                    values.push(value);
                }
                if value.is_nan() && label.is_none() {
                    label = Statistic::from_label(field.text);
                }
            }
            chunk.labels.push(label);
        }
        Ok((chunk, cursor))
    }

    /// Whether `record` is a data row, rather than a blank line or a comment.
    fn is_data_row(&self, record: &Record) -> Result<bool, TableError> {
        let line = record.line_number;
        let trimmed_count = record.trimmed_field_count();
        let expected = self.stored_mask.len();
        let matches_header = trimmed_count <= expected && expected <= record.fields.len();
        if trimmed_count == 0 {
            Ok(false)
        } else if record.is_comment {
            let row_label = record.fields[0].text;
            let may_be_data = matches_header
                && self.layout.has_label_column
                && self.layout.text_before(row_label).ends_with('#')
                && record.fields[1..]
                    .iter()
                    .any(|field| FieldValue::parse(field.text, None).is_numeric());
            if may_be_data { Err(TableError::AmbiguousComment { line }) } else { Ok(false) }
        } else if matches_header {
            Ok(true)
        } else {
            let found = if trimmed_count > expected { trimmed_count } else { record.fields.len() };
            let header_line = self.layout.header_line;
            Err(TableError::FieldCountMismatch { line, found, header_line, expected })
        }
    }
}

//! Samples the first records of the input, and infers candidate table shapes from them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::error::TableError;
use crate::field_value::FieldValue;
use crate::records::{Cursor, Record, Separator};

const MAX_SAMPLE_RECORDS: usize = 2000;
/// Sampling stops at this many bytes, provided that the sample has `MIN_SAMPLE_RECORDS` records.
const MAX_SAMPLE_BYTES: usize = 1 << 20;
const MIN_SAMPLE_RECORDS: usize = 20;
/// The number of most frequent field counts for which a shape is inferred.
const MAX_SHAPE_CANDIDATES: usize = 6;

/// A non-blank record from the start of the input, with its parsed field values.
pub(crate) struct SampledRecord<'a> {
    pub record: Record<'a>,
    pub values: Vec<FieldValue>,
    /// The start of the record.
    pub start: Cursor<'a>,
    /// The start of the line after the record.
    pub end: Cursor<'a>,
}

impl SampledRecord<'_> {
    pub fn count_numeric_fields(&self) -> usize {
        self.values.iter().filter(|value| value.is_numeric()).count()
    }

    pub fn count_text_fields(&self) -> usize {
        self.values.iter().filter(|&&value| value == FieldValue::Text).count()
    }
}

/// Reads non-blank records from `cursor`, up to `MAX_SAMPLE_RECORDS` or `MAX_SAMPLE_BYTES`.
pub(crate) fn sample_records(mut cursor: Cursor<'_>) -> Result<Vec<SampledRecord<'_>>, TableError> {
    let mut sample = Vec::new();
    let mut record = Record::default();
    let mut sampled_bytes = 0;
    while !cursor.remaining.is_empty()
        && sample.len() < MAX_SAMPLE_RECORDS
        && (sampled_bytes < MAX_SAMPLE_BYTES || sample.len() < MIN_SAMPLE_RECORDS)
    {
        let start = cursor;
        cursor.read_record(&mut record)?;
        if record.trimmed_field_count() > 0 {
            sampled_bytes += start.remaining.len() - cursor.remaining.len();
            let values =
                record.fields.iter().map(|field| FieldValue::parse(field.text, None)).collect();
            sample.push(SampledRecord { record: record.clone(), values, start, end: cursor });
        }
    }
    Ok(sample)
}

/// A candidate for the separator, the width and the column types of the data rows.
pub(crate) struct TableShape {
    pub separator: Separator,
    /// The number of fields in a row, including trailing empty fields.
    pub field_count: usize,
    /// The number of fields in a row, excluding trailing fields that are empty in every row.
    pub column_count: usize,
    /// For each of the `field_count` columns, whether it is numeric.
    pub numeric_mask: Vec<bool>,
    /// The sample index of the first data row. No later record is skipped as a title.
    pub first_row_index: usize,
    /// The number of records from `first_row_index` on that match the shape, minus the number
    /// that do not.
    pub score: isize,
}

impl TableShape {
    /// Infers a shape for each frequent field count among the records that contain a number.
    pub fn infer_candidates(sample: &[SampledRecord], separator: Separator) -> Vec<Self> {
        let mut by_field_count = BTreeMap::<_, Vec<_>>::new();
        for row in sample {
            if !row.record.is_comment && row.count_numeric_fields() > 0 {
                by_field_count.entry(row.values.len()).or_default().push(row);
            }
        }
        let mut groups: Vec<_> = by_field_count.into_values().collect();
        groups.sort_by_key(|rows| Reverse(rows.len()));
        groups.truncate(MAX_SHAPE_CANDIDATES);
        groups.iter().filter_map(|rows| Self::from_rows(rows, sample, separator)).collect()
    }

    /// Infers the shape of `rows`, which have equal field counts, and scores it on `sample`.
    fn from_rows(
        rows: &[&SampledRecord],
        sample: &[SampledRecord],
        separator: Separator,
    ) -> Option<Self> {
        // Skip the first quarter of `rows`, which is the most likely to be a title or preamble.
        let rows = &rows[rows.len() / 4..];
        let field_count = rows.first()?.values.len();
        let column_count = rows.iter().map(|row| row.record.trimmed_field_count()).max()?;
        let is_numeric_column = |index: usize| {
            let values = rows.iter().map(|row| row.values[index]);
            let numeric_count = values.clone().filter(|value| value.is_numeric()).count();
            let text_count = values.filter(|&value| value == FieldValue::Text).count();
            numeric_count > 0 && numeric_count >= text_count
        };
        let numeric_mask: Vec<_> = (0..field_count).map(is_numeric_column).collect();

        let matches_shape = |row: &SampledRecord| {
            row.values.len() >= column_count && row.record.trimmed_field_count() <= field_count
        };
        let is_data_row = |row: &SampledRecord| {
            let in_numeric_columns =
                row.values.iter().zip(&numeric_mask).filter(|&(_, &is_numeric)| is_numeric);
            let values = in_numeric_columns.map(|(&value, _)| value);
            let numeric_count = values.clone().filter(|value| value.is_numeric()).count();
            let text_count = values.filter(|&value| value == FieldValue::Text).count();
            (matches_shape(row) && numeric_count > text_count)
                || (row.count_numeric_fields() > 1 && row.count_text_fields() == 0)
        };
        let first_row_index =
            sample.iter().position(|row| !row.record.is_comment && is_data_row(row))?;
        let data_rows = sample[first_row_index..].iter().filter(|row| !row.record.is_comment);
        let score = data_rows.map(|row| if matches_shape(row) { 1 } else { -1 }).sum();
        Some(Self { separator, field_count, column_count, numeric_mask, first_row_index, score })
    }
}

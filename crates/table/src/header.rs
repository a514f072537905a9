//! Detects the header among the records above the first data row.

use crate::error::TableError;
use crate::field_value::FieldValue;
use crate::records::{Field, Separator};
use crate::selection::normalise_name;
use crate::sniff::{SampledRecord, TableShape};

pub(crate) struct Header {
    /// The index of the header record in the sample, or of the first row if there is no header.
    pub sample_index: usize,
    /// Whether the table has no header, so that `names` are V1, V2 and so on.
    pub is_generated: bool,
    /// The name of each column; empty for an unnamed column.
    pub names: Vec<String>,
}

impl Header {
    /// Finds the nearest record above the data that contains `known_name`, or else the nearest
    /// that is a plausible header. If there is none, generates the names.
    pub fn detect(
        sample: &[SampledRecord],
        shape: &TableShape,
        known_name: Option<&str>,
    ) -> Result<Header, TableError> {
        let rows = &sample[shape.first_row_index..];
        let has_row_labels = has_row_labels(rows, shape);
        let parse_header = |sample_index: usize| {
            let names = parse_column_names(&sample[sample_index], shape, has_row_labels)?;
            Some(Header { sample_index, is_generated: false, names })
        };
        let get_record = |header: &Header| &sample[header.sample_index];
        let known_name = known_name.map(normalise_name);
        let has_known_name = |header: &Header| {
            known_name
                .as_ref()
                .is_some_and(|known| header.names.iter().any(|name| normalise_name(name) == *known))
        };

        // NumPy writes the header as a comment, so a comment directly above the data is a candidate.
        let indices_above = (0..shape.first_row_index).rev();
        let is_comment = |&index: &usize| sample[index].record.is_comment;
        let non_comment_indices = indices_above.clone().filter(|index| !is_comment(index));
        let comment_index = indices_above.take(1).filter(is_comment);
        let candidates = non_comment_indices.clone().chain(comment_index).filter_map(parse_header);
        if let Some(header) = candidates.clone().find(has_known_name) {
            return Ok(header);
        }
        if may_be_numeric_header(&rows[0])
            && let Some(header) = parse_header(shape.first_row_index).filter(has_known_name)
        {
            return Ok(header);
        }

        let mut plausible_headers =
            candidates.filter(|header| is_plausible_header(get_record(header), shape));
        let Some(mut header) = plausible_headers.next() else {
            let preceding = non_comment_indices.map(|index| &sample[index]).next();
            let generated = Header::generate(sample, shape);
            return match preceding.and_then(|record| find_count_mismatch(record, &rows[0], shape)) {
                Some(error) if !has_known_name(&generated) => Err(error),
                _ => Ok(generated),
            };
        };
        for upper in plausible_headers {
            if !is_header_above(get_record(&upper), get_record(&header), shape) {
                break;
            }
            header = upper;
        }
        Ok(header)
    }

    /// Names the columns V1, V2 and so on. A record of the data's width directly above the first data
    /// row is a row too, so that an invalid one is reported rather than skipped as a title.
    fn generate(sample: &[SampledRecord], shape: &TableShape) -> Header {
        let is_title = |row: &SampledRecord| {
            row.values.len() != shape.field_count || row.count_numeric_fields() == 0
        };
        let last_title_index = sample[..shape.first_row_index].iter().rposition(is_title);
        Header {
            sample_index: last_title_index.map_or(0, |index| index + 1),
            is_generated: true,
            names: (1..=shape.column_count).map(|position| format!("V{position}")).collect(),
        }
    }
}

/// Whether `candidate` has more text fields than numeric ones, and either has text in a numeric
/// column or is shorter than the data rows.
fn is_plausible_header(candidate: &SampledRecord, shape: &TableShape) -> bool {
    let mut values = candidate.values.iter().zip(&shape.numeric_mask);
    let is_shorter_than_rows = candidate.values.len() < shape.column_count;
    candidate.count_text_fields() > candidate.count_numeric_fields()
        && (is_shorter_than_rows
            || values.any(|(&value, &is_numeric)| is_numeric && value == FieldValue::Text))
}

/// Given two plausible headers, whether `upper` is the header rather than a title. If so, `lower`
/// is a row of units or an invalid data row, and must not be used as the header.
fn is_header_above(upper: &SampledRecord, lower: &SampledRecord, shape: &TableShape) -> bool {
    let fields = &upper.record.fields[..upper.record.trimmed_field_count()];
    let may_be_title = shape.separator == Separator::Whitespace
        || (shape.column_count <= 2 && fields.iter().any(|field| field.text.contains(' ')))
        || shape.column_count == 1;
    let has_merged_cells = fields[1..].iter().any(|field| field.text.is_empty());
    upper.end.line_number == lower.record.line_number
        && upper.count_numeric_fields() == 0
        && !has_merged_cells
        && (!may_be_title
            || lower.count_numeric_fields() > 0
            || lower.record.fields.iter().any(is_unit))
}

/// Returns an error if `preceding`, the record above `first_row`, appears to be a header with the
/// wrong number of fields.
fn find_count_mismatch(
    preceding: &SampledRecord,
    first_row: &SampledRecord,
    shape: &TableShape,
) -> Option<TableError> {
    let expected = preceding.record.trimmed_field_count();
    (preceding.count_text_fields() > 1 && expected != shape.column_count).then(|| {
        TableError::FieldCountMismatch {
            line: first_row.record.line_number,
            found: first_row.record.trimmed_field_count(),
            header_line: preceding.record.line_number,
            expected,
        }
    })
}

/// Parses `candidate` as column names. Returns `None` if their number does not match `shape`.
fn parse_column_names(
    candidate: &SampledRecord,
    shape: &TableShape,
    has_row_labels: bool,
) -> Option<Vec<String>> {
    let &TableShape { separator, column_count, field_count, .. } = shape;
    let mut fields = &candidate.record.fields[..candidate.record.trimmed_field_count()];
    // NIST data sets prefix the header with a label: `Data:  y  x`.
    if separator == Separator::Whitespace && fields.len() > 1 && fields[0].text.ends_with(':') {
        fields = &fields[usize::from(fields.len() != column_count)..];
    }
    let mut names: Vec<_> = fields.iter().map(parse_column_name).collect();
    let named_count = names.iter().filter(|name| !name.is_empty()).count();
    if column_count == 1
        && names.len() == 1
        && !fields[0].is_quoted
        && names[0].contains([',', ';'])
    {
        return None;
    }
    if names.len() < column_count {
        let header_length = candidate.values.len();
        if header_length >= column_count && separator != Separator::Whitespace && named_count > 1 {
            names.resize(column_count, String::new());
        } else if has_row_labels && header_length < field_count && names.len() + 1 == column_count {
            names.insert(0, String::new());
        }
    }
    (column_count..=field_count).contains(&names.len()).then_some(names)
}

/// Collapses the whitespace in `field` and unescapes its quotes.
fn parse_column_name(field: &Field) -> String {
    let name = field.text.split_whitespace().collect::<Vec<_>>().join(" ");
    if field.is_quoted { name.replace("\"\"", "\"") } else { name }
}

/// Whether the first column could be row names, for which R's `write.table` writes no header field.
fn has_row_labels(rows: &[SampledRecord], shape: &TableShape) -> bool {
    let rows = rows.iter().filter(|row| !row.record.is_comment);
    let labels = rows.map(|row| row.record.fields[0]);
    // The header `y` above the row `1,5` is one column with a decimal comma.
    let may_be_decimal_comma = shape.column_count == 2 && shape.separator == Separator::Byte(b',');
    labels.clone().all(|label| label.is_quoted)
        || (shape.separator != Separator::Whitespace && !shape.numeric_mask[0])
        || (!may_be_decimal_comma && are_increasing_integers(labels))
}

/// Whether `row`, although classified as data, could be a header such as `country,2019,2020`.
fn may_be_numeric_header(row: &SampledRecord) -> bool {
    let fields = row.record.fields.iter().zip(&row.values);
    let numeric_fields = fields.filter(|(_, value)| value.is_numeric()).map(|(&field, _)| field);
    (row.count_text_fields() > 0 || row.values[0] == FieldValue::Missing)
        && are_increasing_integers(numeric_fields)
}

fn are_increasing_integers<'a>(fields: impl Iterator<Item = Field<'a>>) -> bool {
    let mut previous = None;
    fields
        .map(|field| field.text.parse::<u64>().ok())
        .all(|integer| std::mem::replace(&mut previous, integer) < integer)
}

fn is_unit(field: &Field) -> bool {
    const UNITS: [&str; 16] = [
        "-", "%", "mm", "cm", "km", "mg", "kg", "ml", "ms", "sec", "m/s", "Hz", "Pa", "kPa", "MPa",
        "ppm",
    ];
    field.text.starts_with(['(', '[', '°']) || UNITS.contains(&field.text)
}

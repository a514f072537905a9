//! The parsed table, and the sequence of parsing steps that builds it.

use rayon::prelude::*;

use crate::column_profile::ColumnKind;
use crate::decimal_inference::infer_decimal_override;
use crate::error::{FieldLocation, TableError, format_excerpt, format_line_numbers};
use crate::exclusion::ExcludedColumn;
use crate::input::decode_text;
use crate::layout::Layout;
use crate::missing_code::{MissingCodes, find_suspected_code};
use crate::options::TableOptions;
use crate::rows::Rows;
use crate::selection::{NameLookup, select_columns};
use crate::summary_row::find_summary_rows;

/// The numeric columns and complete rows of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The names of the included columns, in the requested order or else in file order. The
    /// response is last.
    pub names: Vec<String>,
    /// The values of each included column: complete rows only, all finite.
    pub columns: Vec<Vec<f64>>,
    /// The 1-based line number at which each included row starts.
    pub line_numbers: Vec<u32>,
    /// The number of rows excluded for a missing value in an included column.
    pub incomplete_row_count: usize,
    /// The columns excluded for their content, or by [`TableOptions::exclude`].
    pub excluded_columns: Vec<ExcludedColumn>,
    /// The lines skipped between the header and the data, such as a row of units.
    pub annotation_lines: Vec<u32>,
    /// Whether the file has a header. If not, the columns are named V1, V2 and so on.
    pub has_header: bool,
}

impl Table {
    /// Parses the columns in `options` from `bytes`, the contents of a file.
    ///
    /// # Errors
    ///
    /// Returns a [`TableError`] if:
    /// - `bytes` is not text in the encoding, or exceeds the size or column limit;
    /// - the data rows are missing, or a row has the wrong number of fields;
    /// - a column name is duplicated or missing, or a name in `options` does not identify
    ///   exactly one numeric column;
    /// - an included column has a non-numeric, infinite or ambiguous value;
    /// - a row holds statistics of other rows, or no row is complete;
    /// - a column appears to contain an undeclared missing-value code.
    pub fn parse(bytes: &[u8], options: &TableOptions) -> Result<Table, TableError> {
        let text = decode_text(bytes, options)?;
        let last_column = options.columns.and_then(<[_]>::last).map(String::as_str);
        let layout = Layout::detect(&text, options.response.or(last_column))?;
        let missing_codes = MissingCodes::new(options.missing);
        let selected_columns = select_columns(&layout.names, options)?;
        let selected_indices: Vec<_> = selected_columns.iter().map(|column| column.index).collect();
        let mut rows =
            Rows::parse(&layout, &selected_indices, options.decimal_mark, &missing_codes)?;

        let mut included_indices = Vec::new();
        let mut excluded_columns = Vec::new();
        for column in selected_columns {
            let (profile, values) = (&rows.profiles[column.index], &rows.columns[column.index]);
            match profile.classify(&layout, column, values, options.decimal_mark)? {
                ColumnKind::Numeric => included_indices.push(column.index),
                ColumnKind::Padding => {}
                ColumnKind::Excluded(reason) => excluded_columns
                    .push(ExcludedColumn { name: layout.format_column_name(column.index), reason }),
            }
        }
        if included_indices.is_empty() {
            return Err(TableError::NoNumericData);
        }
        if options.decimal_mark.is_none()
            && let Some(mark) = infer_decimal_override(&layout, &rows.profiles, &included_indices)?
        {
            drop(rows);
            rows = Rows::parse(&layout, &included_indices, Some(mark), &missing_codes)?;
        }

        let take_column = |&index: &usize| std::mem::take(&mut rows.columns[index]);
        let columns: Vec<_> = included_indices.iter().map(take_column).collect();
        // An incomplete row is removed in any case, so it is no reason to refuse the table.
        let is_complete = |&row: &usize| columns.iter().all(|column| !column[row].is_nan());
        let summary_rows =
            find_summary_rows(&columns, &rows.labels).into_iter().filter(is_complete);
        let lines: Vec<_> = summary_rows.map(|row| rows.line_numbers[row]).collect();
        if !lines.is_empty() && !options.is_trusted {
            return Err(TableError::SummaryRows { lines });
        }
        let table = Table {
            names: included_indices.iter().map(|&index| layout.format_column_name(index)).collect(),
            columns,
            line_numbers: rows.line_numbers,
            incomplete_row_count: 0,
            excluded_columns,
            annotation_lines: layout.annotation_lines,
            has_header: layout.has_header,
        }
        .remove_incomplete_rows()?;
        if !missing_codes.is_complete
            && !options.is_trusted
            && let Some(location) = table.locate_suspected_code()
        {
            return Err(TableError::SuspectedMissingCode(location));
        }
        Ok(table)
    }

    /// The index in `names` of the column that matches `name` exactly, or else uniquely without
    /// regard to case and spacing.
    ///
    /// # Errors
    ///
    /// Returns [`TableError::UnknownName`] or [`TableError::AmbiguousName`] otherwise.
    pub fn find_column(&self, name: &str) -> Result<usize, TableError> {
        NameLookup::new(&self.names)?.find_index(name)
    }

    /// The first occurrence of the first suspected missing-value code.
    fn locate_suspected_code(&self) -> Option<FieldLocation> {
        self.columns.par_iter().zip(&self.names).find_map_first(|(column, name)| {
            let code = find_suspected_code(column)?;
            Some(FieldLocation {
                line: self.line_numbers[column.iter().position(|&value| value == code)?],
                column: format_excerpt(name),
                value: if code.abs() < 1e15 { code.to_string() } else { format!("{code:e}") },
            })
        })
    }

    /// Formats a message for each part of the file that is not in the table, and for a missing header.
    #[doc(hidden)]
    pub fn format_exclusions(&self) -> Vec<String> {
        let column_messages =
            self.excluded_columns.iter().map(|column| format!("excluded {column}"));
        let row_message = match self.incomplete_row_count {
            0 => None,
            1 => Some("excluded 1 row with a missing value".into()),
            row_count => Some(format!("excluded {row_count} rows with a missing value")),
        };
        let header_message = match &self.annotation_lines[..] {
            _ if !self.has_header => Some("no header; the columns are named V1, V2, …".into()),
            [] => None,
            lines => Some(format!(
                "skipped {} below the header (no numbers)",
                format_line_numbers(lines)
            )),
        };
        header_message.into_iter().chain(column_messages).chain(row_message).collect()
    }

    /// Removes the rows that contain a NaN, which encodes a missing value.
    fn remove_incomplete_rows(mut self) -> Result<Table, TableError> {
        let mut complete_mask = vec![true; self.line_numbers.len()];
        for column in &self.columns {
            for (is_complete, value) in complete_mask.iter_mut().zip(column) {
                *is_complete &= !value.is_nan();
            }
        }
        self.incomplete_row_count =
            complete_mask.iter().filter(|&&is_complete| !is_complete).count();
        if self.incomplete_row_count == complete_mask.len() {
            let count_missing =
                |column: &[f64]| column.iter().filter(|value| value.is_nan()).count();
            let named_columns = self.names.into_iter().zip(&self.columns);
            let sparsest = named_columns.max_by_key(|(_, column)| count_missing(column));
            return Err(TableError::NoCompleteRows {
                sparsest_column: sparsest.map(|(name, _)| name).unwrap_or_default(),
            });
        }
        if self.incomplete_row_count > 0 {
            retain_by_mask(&mut self.line_numbers, &complete_mask);
            self.columns.par_iter_mut().for_each(|column| retain_by_mask(column, &complete_mask));
        }
        Ok(self)
    }
}

/// Retains `values[i]` where `mask[i]` is true.
fn retain_by_mask<T>(values: &mut Vec<T>, mask: &[bool]) {
    let mut mask = mask.iter();
    values.retain(|_| mask.next() == Some(&true));
}

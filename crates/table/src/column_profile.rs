//! Accumulates statistics on a column's fields, and classifies the column from them.

use crate::decimal_mark::DecimalMark;
use crate::error::TableError;
use crate::exclusion::ExclusionReason;
use crate::field_value::{DecimalEvidence, FieldValue};
use crate::layout::Layout;
use crate::missing_code::MissingCodes;
use crate::selection::SelectedColumn;

/// A text column has more than this many text fields per numeric field.
const TEXT_RATIO_THRESHOLD: usize = 3;

/// The counts of a column's numeric and text fields, and the first field of each kind that an
/// error can report.
#[derive(Debug, Clone, Default)]
pub(crate) struct ColumnProfile<'a> {
    numeric_count: usize,
    text_count: usize,
    first_text: Option<&'a str>,
    /// Whether some text field differs from `first_text`.
    has_distinct_texts: bool,
    first_with_unit: Option<&'a str>,
    /// The number of fields such as `1A`, an integer and a letter, which are counted as numeric too.
    lettered_count: usize,
    /// The set of the letters in those fields, as a bit mask. One letter is a unit, and several are
    /// categories.
    letter_mask: u32,
    first_infinite: Option<&'a str>,
    /// The first currency symbol, and the field that contains it.
    first_currency: Option<(char, &'a str)>,
    /// The first field whose currency symbol differs from `first_currency`.
    first_currency_mismatch: Option<&'a str>,
    /// Indexed by [`DecimalMark`]: the first number that is valid only with that decimal mark.
    pub first_unambiguous: [Option<&'a str>; 2],
    /// Indexed by [`DecimalMark`]: the first number in which that mark may separate thousands.
    pub first_ambiguous: [Option<&'a str>; 2],
}

pub(crate) enum ColumnKind {
    Numeric,
    /// A column with no name and no values, which is dropped without a message.
    Padding,
    Excluded(ExclusionReason),
}

impl<'a> ColumnProfile<'a> {
    /// Parses and counts `field`. Returns its value, or NaN unless it is a finite, plain number.
    #[inline]
    pub fn add_field(
        &mut self,
        field: &'a str,
        decimal_mark: Option<DecimalMark>,
        missing_codes: &MissingCodes,
    ) -> f64 {
        let value = FieldValue::parse(field, decimal_mark);
        if missing_codes.contains(field, value) {
            return f64::NAN;
        }
        self.numeric_count += usize::from(value.is_numeric());
        let first_occurrence = match value {
            FieldValue::Number(number) => {
                match number.decimal_evidence {
                    DecimalEvidence::Absent => {}
                    DecimalEvidence::Unambiguous(mark) => {
                        self.first_unambiguous[mark as usize].get_or_insert(field);
                    }
                    DecimalEvidence::Ambiguous(mark) => {
                        self.first_ambiguous[mark as usize].get_or_insert(field);
                    }
                }
                if let Some(currency) = number.currency {
                    self.add_currency(currency, field);
                }
                return number.value;
            }
            FieldValue::Missing => return f64::NAN,
            FieldValue::Infinite => &mut self.first_infinite,
            FieldValue::NumberWithUnit => {
                if let [digits @ .., letter] = field.as_bytes()
                    && letter.is_ascii_alphabetic()
                    && digits.iter().all(u8::is_ascii_digit)
                {
                    self.lettered_count += 1;
                    self.letter_mask |= 1 << (letter.to_ascii_lowercase() - b'a');
                }
                &mut self.first_with_unit
            }
            FieldValue::Text => {
                self.text_count += 1;
                self.has_distinct_texts =
                    self.has_distinct_texts || self.first_text.is_some_and(|text| text != field);
                &mut self.first_text
            }
        };
        first_occurrence.get_or_insert(field);
        f64::NAN
    }

    fn add_currency(&mut self, currency: char, field: &'a str) {
        if self.first_currency.get_or_insert((currency, field)).0 != currency {
            self.first_currency_mismatch.get_or_insert(field);
        }
    }

    /// Merges `next`, the profile of the rows that follow those of `self`.
    pub fn merge(&mut self, next: &Self) {
        self.numeric_count += next.numeric_count;
        self.text_count += next.text_count;
        self.lettered_count += next.lettered_count;
        self.letter_mask |= next.letter_mask;
        self.first_text = self.first_text.or(next.first_text);
        self.has_distinct_texts |= next.has_distinct_texts
            || next.first_text.is_some_and(|text| Some(text) != self.first_text);
        self.first_with_unit = self.first_with_unit.or(next.first_with_unit);
        self.first_infinite = self.first_infinite.or(next.first_infinite);
        if let Some((currency, field)) = next.first_currency {
            self.add_currency(currency, field);
        }
        self.first_currency_mismatch =
            self.first_currency_mismatch.or(next.first_currency_mismatch);
        for mark in 0..2 {
            self.first_unambiguous[mark] =
                self.first_unambiguous[mark].or(next.first_unambiguous[mark]);
            self.first_ambiguous[mark] = self.first_ambiguous[mark].or(next.first_ambiguous[mark]);
        }
    }

    /// Whether the column is a text column. Numbers mixed with a single repeated string are not
    /// one, at any ratio, because that string is probably a missing-value code.
    pub fn is_text(&self) -> bool {
        let has_categories = self.letter_mask.count_ones() > 1;
        let category_count = if has_categories { self.lettered_count } else { 0 };
        self.text_count + category_count
            > TEXT_RATIO_THRESHOLD * (self.numeric_count - category_count)
            && (self.has_distinct_texts || has_categories || self.numeric_count == 0)
    }

    /// Classifies `column`, which has `values`. Fails if it is numeric but has an invalid field or
    /// no name, or if it was requested by name but is not numeric.
    pub fn classify(
        &self,
        layout: &Layout,
        column: SelectedColumn,
        values: &[f64],
        decimal_mark: Option<DecimalMark>,
    ) -> Result<ColumnKind, TableError> {
        let SelectedColumn { index, is_requested, is_excluded } = column;
        if is_excluded {
            return Ok(ColumnKind::Excluded(ExclusionReason::Requested));
        }
        let name = layout.names[index].as_str();
        let locate_field = |field| layout.locate_field(index, field);
        if self.numeric_count + self.text_count == 0 {
            return match name {
                _ if is_requested => Err(TableError::EmptyColumn { name: name.into() }),
                "" => Ok(ColumnKind::Padding),
                _ => Ok(ColumnKind::Excluded(ExclusionReason::Empty)),
            };
        }
        if !is_requested && is_row_index(index, name, values) {
            return Ok(ColumnKind::Excluded(ExclusionReason::RowIndex));
        }
        if let Some(field) = self.first_text.or(self.first_with_unit.filter(|_| self.is_text())) {
            return match (self.is_text(), is_requested) {
                (true, false) => Ok(ColumnKind::Excluded(ExclusionReason::Text)),
                (true, true) => Err(TableError::TextColumn(locate_field(field))),
                (false, _) => Err(TableError::NonNumericValue(locate_field(field))),
            };
        }
        if let Some(field) = self.first_with_unit {
            Err(TableError::NumberWithUnit(locate_field(field)))
        } else if let Some(field) = self.first_infinite {
            Err(TableError::InfiniteValue(locate_field(field)))
        } else if let Some(field) = self.first_currency_mismatch {
            Err(TableError::MixedCurrencies(locate_field(field)))
        } else if let Some(mark) = decimal_mark
            && let Some(field) = self.first_unambiguous[mark.opposite() as usize]
        {
            Err(TableError::DecimalMarkMismatch(locate_field(field)))
        } else if name.is_empty() {
            Err(TableError::UnnamedColumn { position: index + 1, header_line: layout.header_line })
        } else {
            Ok(ColumnKind::Numeric)
        }
    }
}

/// Whether a column is the row index of R or pandas, or has the name and values of a row counter.
fn is_row_index(column_index: usize, name: &str, values: &[f64]) -> bool {
    const COUNTER_NAMES: [&str; 14] = [
        "#",
        "№",
        "n°",
        "id",
        "no",
        "nr",
        "number",
        "index",
        "idx",
        "row",
        "rownames",
        "obs",
        "observation",
        "case",
    ];
    let last_word = name.trim_end_matches('.').rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    (column_index == 0 && name.is_empty())
        || name == "Unnamed: 0"
        || name.starts_with("Unnamed: 0.")
        || (COUNTER_NAMES.contains(&last_word.to_lowercase().as_str()) && is_counter(values))
}

/// Whether `values` are distinct integers that fill over half of their range, as row numbers do
/// after the rows are sorted or a few are deleted.
fn is_counter(values: &[f64]) -> bool {
    let mut numbers: Vec<_> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    numbers.sort_unstable_by(f64::total_cmp);
    let [first, .., last] = numbers[..] else { return false };
    numbers.iter().all(|number| number.fract() == 0.0)
        && numbers.is_sorted_by(|a, b| a < b)
        && last - first < 2.0 * numbers.len() as f64
}

//! Infers a table's decimal mark, which determines whether `1,234` is 1.234 or 1234.

use crate::column_profile::ColumnProfile;
use crate::decimal_mark::DecimalMark::{self, Comma, Point};
use crate::error::TableError;
use crate::layout::Layout;
use crate::records::Separator;

/// Returns the decimal mark to reparse the rows with, if a thousands separator in one of the
/// columns in `included_indices` was parsed as a decimal mark.
pub(crate) fn infer_decimal_override(
    layout: &Layout,
    profiles: &[ColumnProfile],
    included_indices: &[usize],
) -> Result<Option<DecimalMark>, TableError> {
    let find_unambiguous = |indices: &[usize], mark: DecimalMark| {
        indices
            .iter()
            .find_map(|&index| Some((index, profiles[index].first_unambiguous[mark as usize]?)))
    };
    let find_ambiguous = |mark: DecimalMark| {
        included_indices
            .iter()
            .find_map(|&index| Some((index, profiles[index].first_ambiguous[mark as usize]?)))
    };
    let locate_field = |(column_index, field)| layout.locate_field(column_index, field);

    let find_marks = |indices: &[usize]| [Point, Comma].map(|mark| find_unambiguous(indices, mark));
    let non_text_indices: Vec<_> =
        (0..profiles.len()).filter(|&index| !profiles[index].is_text()).collect();
    let inferred_mark = match (find_marks(included_indices), find_marks(&non_text_indices)) {
        ([Some(point), Some(comma)], _) => {
            return Err(TableError::MixedDecimalMarks {
                point: Box::new(locate_field(point)),
                comma: Box::new(locate_field(comma)),
            });
        }
        ([Some(_), None], _) | ([None, None], [Some(_), None]) => Some(Point),
        ([None, Some(_)], _) | ([None, None], [None, Some(_)]) => Some(Comma),
        ([None, None], _) => None,
    };
    if let Some(mark) = inferred_mark {
        return Ok(find_ambiguous(mark.opposite()).map(|_| mark));
    }
    // Without evidence, a point is the decimal mark, unless the separator is a semicolon, which
    // is typical of locales with a decimal comma.
    let is_semicolon_separated =
        layout.data_start.separator == Separator::Byte(b';') && layout.names.len() > 1;
    match find_ambiguous(Comma).or(find_ambiguous(Point).filter(|_| is_semicolon_separated)) {
        Some(field) => Err(TableError::AmbiguousDecimalMark(locate_field(field))),
        None => Ok(None),
    }
}

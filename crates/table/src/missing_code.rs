//! Missing-value codes: those that the user declares, and undeclared ones that a column reveals.

use crate::field_value::FieldValue;

/// The gap beside an extreme value is compared with the range of this many distinct neighbours.
const NEIGHBOUR_COUNT: usize = 5;
/// The ratio of that gap to that range above which a value is a suspected code, indexed by the
/// number of code-like properties that it has. A conventional code counts as two.
const MIN_GAP_RATIOS: [f64; 4] = [f64::INFINITY, 20.0, 2.5, 1.0];

/// The declared missing-value codes.
#[derive(Default)]
pub(crate) struct MissingCodes<'a> {
    numbers: Vec<f64>,
    words: Vec<&'a str>,
    /// Whether `none` was declared, so that no other value is a code.
    pub is_complete: bool,
}

impl<'a> MissingCodes<'a> {
    pub fn new(codes: &'a [String]) -> Self {
        let mut declared = Self::default();
        for code in codes.iter().map(|code| code.trim()) {
            match FieldValue::parse(code, None) {
                _ if code.eq_ignore_ascii_case("none") => declared.is_complete = true,
                FieldValue::Number(number) => declared.numbers.push(number.value),
                _ => declared.words.push(code),
            }
        }
        declared
    }

    /// Whether `field`, which parses to `value`, is a code. Numbers are compared by value.
    #[inline]
    pub fn contains(&self, field: &str, value: FieldValue) -> bool {
        match value {
            FieldValue::Number(number) => self.numbers.contains(&number.value),
            _ => self.words.iter().any(|word| word.eq_ignore_ascii_case(field)),
        }
    }
}

/// Returns the minimum or maximum of `column` if it both resembles a code and is isolated from the
/// other values. Distance alone is not evidence: skewed and heavy-tailed columns have large gaps.
pub(crate) fn find_suspected_code(column: &[f64]) -> Option<f64> {
    let (min, max) = column.iter().fold((f64::MAX, f64::MIN), |(min, max), &value| {
        (if value < min { value } else { min }, if value > max { value } else { max })
    });
    [min, max].into_iter().find(|&extreme| is_suspected_code(extreme, column))
}

fn is_suspected_code(extreme: f64, column: &[f64]) -> bool {
    let is_conventional = is_conventional_code(extreme.abs());
    if extreme == 0.0 || !(is_conventional || extreme.fract() == 0.0) {
        return false;
    }
    // Conventional codes come in families such as 97, 98 and 99, which count as one value.
    let family_width = if is_conventional { 2.0 } else { 0.0 };
    let get_distance = |value: f64| (value - extreme).abs();
    let mut occurrence_count = 0;
    // The nearest distinct values in order of distance, each with its number of occurrences.
    let mut neighbours: Vec<(f64, usize)> = Vec::new();
    let is_nearer = |a: f64, b: f64| if b > extreme { a < b } else { a > b };
    for &value in column {
        if get_distance(value) <= family_width {
            occurrence_count += 1;
        } else if neighbours.get(NEIGHBOUR_COUNT - 1).is_none_or(|last| !is_nearer(last.0, value)) {
            let index = neighbours.partition_point(|neighbour| is_nearer(neighbour.0, value));
            match neighbours.get_mut(index) {
                Some((neighbour, count)) if *neighbour == value => *count += 1,
                _ => neighbours.insert(index, (value, 1)),
            }
            neighbours.truncate(NEIGHBOUR_COUNT);
        }
    }
    // A column of two values is binary, whatever they are.
    let [(nearest, nearest_count), .., (farthest, _)] = neighbours[..] else {
        return false;
    };
    // A positive number among a few levels, as in doses of 1, 10 and 1000, is a level too.
    if extreme > 0.0 && !is_conventional && neighbours.len() < NEIGHBOUR_COUNT {
        return false;
    }
    let is_only_negative = extreme < 0.0 && nearest >= 0.0;
    // The levels of a discrete column all repeat, so that is no evidence of a code.
    let is_repeated = occurrence_count > 1 && (nearest_count == 1 || is_only_negative);
    let is_round = extreme.abs() >= 100.0 && !format!("{extreme:e}").contains('.');
    let evidence_count = 2 * usize::from(is_conventional)
        + usize::from(is_only_negative)
        + usize::from(is_repeated)
        + usize::from(is_round);
    let min_ratio = MIN_GAP_RATIOS[evidence_count.min(3)];
    let min_relative_gap = if occurrence_count > 1 { 0.1 } else { 0.5 };
    get_distance(nearest) > min_ratio * (farthest - nearest).abs()
        && get_distance(nearest) > min_relative_gap * extreme.abs()
}

/// Whether `magnitude` has the form 99, 999.9, 9998, 999.25 or 777, is the limit of a 16-bit or
/// 32-bit integer, or is a floating-point fill value such as 1e30.
fn is_conventional_code(magnitude: f64) -> bool {
    const INTEGER_LIMITS: [f64; 5] =
        [32_767.0, 32_768.0, 65_535.0, 2_147_483_647.0, 2_147_483_648.0];
    let digits = magnitude.to_string().replace('.', "");
    let is_run_of = |digit| digits.len() >= 3 && digits.trim_start_matches(digit).is_empty();
    let is_nines =
        digits.starts_with("99") && ["", "7", "8", "25"].contains(&digits.trim_start_matches('9'));
    magnitude >= 1e20
        || INTEGER_LIMITS.contains(&magnitude)
        || (magnitude >= 99.0 && (is_nines || is_run_of('7') || is_run_of('8')))
}

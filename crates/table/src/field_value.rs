//! Parses one field as a number, a missing value or text.

use crate::decimal_mark::DecimalMark;

const MISSING_TOKENS: [&str; 11] =
    ["", ".", "missing", "NA", "NaN", "?", "N/A", "#N/A", "null", "<NA>", "-nan"];
const INFINITY_TOKENS: [&str; 7] = ["inf", "+inf", "-inf", "infinity", "-infinity", "∞", "-∞"];
const CURRENCY_SYMBOLS: [char; 8] = ['$', '€', '£', '¥', '₹', '₽', '₩', '₴'];
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
/// Thousands separators that are never decimal marks.
const THOUSANDS_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FieldValue {
    Missing,
    Number(Number),
    Infinite,
    /// A number with a unit or symbol that makes its value ambiguous: `12%`, `3 kg`, `<0.5`.
    NumberWithUnit,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Number {
    pub value: f64,
    pub decimal_evidence: DecimalEvidence,
    pub currency: Option<char>,
}

/// What the format of one number implies about the table's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalEvidence {
    /// The number has no point or comma: `12`.
    Absent,
    /// The number is valid only with this decimal mark: `1.5`, `1,234.5`, `1,234,567`.
    Unambiguous(DecimalMark),
    /// The number was parsed with this decimal mark, which could be a thousands separator: `1,234`.
    Ambiguous(DecimalMark),
}

impl FieldValue {
    /// Parses `text`. `decimal_mark`, if known, disambiguates numbers such as `1,234`.
    #[inline]
    pub fn parse(text: &str, decimal_mark: Option<DecimalMark>) -> Self {
        if decimal_mark != Some(DecimalMark::Comma)
            && let Ok(value) = fast_float2::parse::<f64, _>(text)
            && value.is_finite()
        {
            let decimal_evidence = find_decimal_evidence(text.as_bytes(), DecimalMark::Point);
            return Self::Number(Number { value, decimal_evidence, currency: None });
        }
        Self::parse_slow_path(text, decimal_mark)
    }

    /// Parses every format other than a finite floating-point literal with a decimal point.
    fn parse_slow_path(text: &str, decimal_mark: Option<DecimalMark>) -> Self {
        let matches_token = |token: &&str| text.eq_ignore_ascii_case(token);
        match parse_localised_number(text, decimal_mark) {
            Some(number) if number.value.is_finite() => Self::Number(number),
            Some(_) => Self::Infinite,
            None if MISSING_TOKENS.iter().any(matches_token) => Self::Missing,
            None if INFINITY_TOKENS.iter().any(matches_token) => Self::Infinite,
            None if is_number_with_unit(text) => Self::NumberWithUnit,
            None => Self::Text,
        }
    }

    /// Whether the field is a number, including one that is infinite or has a unit.
    pub fn is_numeric(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }
}

/// Returns the evidence for `decimal_mark` in `text`, a number without thousands separators.
#[inline]
fn find_decimal_evidence(text: &[u8], decimal_mark: DecimalMark) -> DecimalEvidence {
    let mark_byte = decimal_mark.to_char() as u8;
    let digits = &text[usize::from(matches!(text, [b'-' | b'+', ..]))..];
    match digits.iter().position(|&byte| byte == mark_byte) {
        None => DecimalEvidence::Absent,
        Some(mark_index @ 1..=3)
            if digits.len() == mark_index + 4
                && digits[0] != b'0'
                && digits[mark_index + 1..].iter().all(u8::is_ascii_digit) =>
        {
            DecimalEvidence::Ambiguous(decimal_mark)
        }
        Some(_) => DecimalEvidence::Unambiguous(decimal_mark),
    }
}

/// Parses a number with an optional sign, currency symbol, decimal mark and thousands separators.
fn parse_localised_number(text: &str, known_mark: Option<DecimalMark>) -> Option<Number> {
    let (has_minus_before_currency, text) = strip_sign(text);
    let currency = [text.chars().next()?, text.chars().next_back()?]
        .into_iter()
        .find(|c| !c.is_ascii_digit() && CURRENCY_SYMBOLS.contains(c));
    let (has_minus_after_currency, digits) = match currency {
        Some(symbol) => strip_sign(text.trim_matches(symbol).trim()),
        None => (false, text),
    };
    if !digits.starts_with(|c: char| matches!(c, '0'..='9' | '.' | ',')) {
        return None;
    }
    // Try `known_mark` as the decimal mark, or else the last point or comma; then the other mark.
    let preferred_mark = match digits.bytes().rfind(|byte| matches!(byte, b'.' | b',')) {
        Some(b',') => known_mark.unwrap_or(DecimalMark::Comma),
        _ => known_mark.unwrap_or(DecimalMark::Point),
    };
    let (magnitude, decimal_evidence) = parse_magnitude(digits, preferred_mark)
        .or_else(|| parse_magnitude(digits, preferred_mark.opposite()))?;
    let is_negative = has_minus_before_currency || has_minus_after_currency;
    let value = if is_negative { -magnitude } else { magnitude };
    Some(Number { value, decimal_evidence, currency })
}

/// Returns whether `text` starts with a minus sign, and `text` without its sign.
fn strip_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(MINUS_SIGNS) {
        Some(unsigned) => (true, unsigned),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Parses an unsigned number by normalising it to an ASCII floating-point literal.
fn parse_magnitude(text: &str, decimal_mark: DecimalMark) -> Option<(f64, DecimalEvidence)> {
    let mut literal = [0; 128];
    let mut length = 0;
    let mut has_thousands_separator = false;
    for character in text.chars() {
        *literal.get_mut(length)? = match character {
            '0'..='9' | '+' | '-' => character as u8,
            _ if character == decimal_mark.to_char() => b'.',
            'e' | 'E' => b'e',
            // Fortran's double-precision exponent marker, which always follows a decimal point.
            'd' | 'D' if literal[..length].contains(&b'.') => b'e',
            '−' => b'-',
            _ if is_thousands_separator(character, decimal_mark) => {
                has_thousands_separator = true;
                continue;
            }
            _ => return None,
        };
        length += 1;
    }
    let value = fast_float2::parse(&literal[..length]).ok()?;
    if !has_thousands_separator {
        return Some((value, find_decimal_evidence(text.as_bytes(), decimal_mark)));
    }
    let evidence = if text.contains(['.', ',']) {
        DecimalEvidence::Unambiguous(decimal_mark)
    } else {
        DecimalEvidence::Absent
    };
    has_valid_digit_grouping(text, decimal_mark).then_some((value, evidence))
}

fn is_thousands_separator(character: char, decimal_mark: DecimalMark) -> bool {
    character == decimal_mark.opposite().to_char() || THOUSANDS_SEPARATORS.contains(&character)
}

/// Whether the integer part of `text` has groups of three digits, or Indian grouping: `12,34,567`.
fn has_valid_digit_grouping(text: &str, decimal_mark: DecimalMark) -> bool {
    let is_separator = |character| is_thousands_separator(character, decimal_mark);
    let (integer_part, fractional_part) =
        text.split_once(decimal_mark.to_char()).unwrap_or((text, ""));
    let min_inner_length = if integer_part.contains(',') { 2 } else { 3 };
    let mut group_lengths = integer_part.split(is_separator).map(str::len);
    !fractional_part.contains(is_separator)
        && !integer_part.starts_with('0')
        && matches!((group_lengths.next(), group_lengths.next_back()), (Some(1..=3), Some(3)))
        && group_lengths.all(|length| (min_inner_length..=3).contains(&length))
}

/// Whether `text` is one number with a unit or symbols around it, rather than a date or a label.
fn is_number_with_unit(text: &str) -> bool {
    const DATE_TIME_SUFFIXES: [&str; 18] = [
        "st", "nd", "rd", "th", "am", "pm", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug",
        "sep", "oct", "nov", "dec",
    ];
    const CURRENCY_CODES: [&str; 8] = ["USD", "EUR", "GBP", "JPY", "CHF", "CNY", "US$", "R$"];
    let Some(digits_start) = text.find(char::is_numeric) else {
        return false;
    };
    let (prefix, remaining) = text.split_at(digits_start);
    let digits = remaining.trim_end_matches(|c: char| !c.is_numeric() || matches!(c, '²' | '³'));
    let (prefix, suffix) = (prefix.trim(), remaining[digits.len()..].trim());
    let is_symbol = |c: char| !c.is_alphabetic() && c != '#';
    let suffix_starts_with = |token: &&str| {
        suffix
            .trim_start_matches(['-', '.', '/', ' '])
            .get(..token.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(token))
    };
    // Digits of a non-Latin script, or a thousands separator that an earlier conversion lost.
    let is_non_ascii_number = !digits.is_ascii()
        && digits.chars().all(|c| c.is_numeric() || ".,．，٫\u{fffd}".contains(c));
    (prefix.chars().all(is_symbol) || CURRENCY_CODES.contains(&prefix))
        && suffix.len() <= 8
        && !suffix.contains(' ')
        && !DATE_TIME_SUFFIXES.iter().any(suffix_starts_with)
        && (is_non_ascii_number || parse_localised_number(digits, None).is_some())
}

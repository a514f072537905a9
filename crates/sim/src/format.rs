//! Number formatting for reports and messages.

/// Formats `value` to `digits` significant digits, in scientific notation if its exponent is below
/// −4 or above 6. A value just below 1, such as a probability, gets the digits that distinguish it
/// from 1.
///
/// ```
/// use intident_sim::format::format_significant;
///
/// let texts = [0.99996, 9.9999, -1234.6, 0.00012345, 2.5e7].map(|x| format_significant(x, 3));
/// assert_eq!(texts, ["0.99996", "10.0", "-1235", "0.000123", "2.50e7"]);
/// ```
pub fn format_significant(value: f64, digits: usize) -> String {
    // The exponent is taken after rounding, which may carry into a new digit.
    let scientific = format!("{value:.*e}", digits - 1);
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()) {
        _ if value == 0.0 => "0".into(),
        Some(0) if (0.5..1.0 - 1e-13).contains(&value) => format_significant(value, digits + 1),
        Some(exponent @ -4..7) => {
            format!("{value:.*}", (digits - 1).saturating_add_signed(-exponent))
        }
        _ => scientific,
    }
}

/// Formats `count` with thousands separators: `1,250,000`.
pub fn format_thousands(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", format_thousands(count / 1000), count % 1000),
    }
}

/// Formats `count` with a pluralised `noun`: `1 cell`, `2,000 cells`.
pub fn format_count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count), if count == 1 { "" } else { "s" })
}

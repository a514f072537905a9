//! Formats numbers for labels, with thousands separators and superscript exponents.

const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// The orders of magnitude that are formatted without an exponent: 0.0001 to 999,999.
pub const FIXED_NOTATION_ORDERS: std::ops::RangeInclusive<i32> = -4..=5;

/// The number `digits` × 10^`exponent`, stored exactly so that its label has no rounding error.
#[derive(Debug, Clone, Copy)]
pub struct Decimal {
    pub digits: i64,
    pub exponent: i32,
}

impl Decimal {
    pub fn value(self) -> f64 {
        let text = format!("{}e{}", self.digits, self.exponent);
        text.parse().expect("two integers make a valid float")
    }

    /// The power of ten of the leading digit.
    pub fn order(self) -> i32 {
        self.exponent + self.digits.unsigned_abs().checked_ilog10().unwrap_or(0) as i32
    }

    /// Formats the number without an exponent, such as "12,000" or "−0.50".
    pub fn format_fixed(self) -> String {
        format_fixed(self.value(), (-self.exponent).max(0) as usize)
    }

    /// Formats the number as a multiple of 10^`order`, such as "2.5×10⁻⁷".
    pub fn format_scientific(self, order: i32) -> String {
        if self.digits == 0 {
            return "0".to_owned();
        }
        let multiple = Self { exponent: self.exponent - order, ..self };
        format!("{}×{}", multiple.format_fixed(), format_power_of_ten(order))
    }
}

/// Formats 10^`exponent`, such as "10⁻⁷".
pub fn format_power_of_ten(exponent: i32) -> String {
    let to_superscript =
        |c: char| c.to_digit(10).map_or('⁻', |digit| SUPERSCRIPTS[digit as usize]);
    format!("10{}", exponent.to_string().chars().map(to_superscript).collect::<String>())
}

/// Formats a finite `value` to `decimals` decimals, with thousands separators and a Unicode minus.
pub fn format_fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let is_zero = digits.chars().all(|c| matches!(c, '0' | '.'));
    let mut text = String::from(if value < 0.0 && !is_zero { "−" } else { "" });
    let integer_digit_count = digits.find('.').unwrap_or(digits.len());
    for (i, digit) in digits.chars().enumerate() {
        if (1..integer_digit_count).contains(&i) && (integer_digit_count - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Formats a non-NaN `value` with a resolution of about `scale` / 100. `scale` must be positive.
pub fn format_for_scale(scale: f64, value: f64) -> String {
    if value.is_infinite() {
        return if value < 0.0 { "−∞" } else { "∞" }.to_owned();
    }
    let order = scale.log10().ceil() as i32;
    if FIXED_NOTATION_ORDERS.contains(&order)
        && value.abs().log10() < f64::from(FIXED_NOTATION_ORDERS.end() + 1)
    {
        return format_fixed(value, (2 - order).max(0) as usize);
    }
    let rounded = format!("{value:.1e}").replace('.', "");
    let parts = rounded.split_once('e');
    let parsed = parts.and_then(|(digits, order)| digits.parse().ok().zip(order.parse().ok()));
    let (digits, order): (i64, i32) = parsed.expect("a finite float has digits and an exponent");
    Decimal { digits, exponent: order - 1 }.format_scientific(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_fixed_adds_separators_and_avoids_negative_zero() {
        assert_eq!(format_fixed(-1234567.891, 2), "−1,234,567.89");
        assert_eq!(format_fixed(100000.0, 0), "100,000");
        assert_eq!(format_fixed(-0.001, 2), "0.00");
    }

    #[test]
    fn format_for_scale_resolution_depends_on_scale() {
        assert_eq!(format_for_scale(1.0, -0.256), "−0.26");
        assert_eq!(format_for_scale(4000.0, 1234.5678), "1,235");
        assert_eq!(format_for_scale(1e-9, -2.54e-10), "−2.5×10⁻¹⁰");
        assert_eq!(format_for_scale(1.0, 1e300), "1.0×10³⁰⁰");
        assert_eq!(format_for_scale(1.0, f64::NEG_INFINITY), "−∞");
    }
}

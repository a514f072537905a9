//! Selects ticks at round numbers whose labels do not overlap.

use crate::description::Scale;
use crate::number::{Decimal, FIXED_NOTATION_ORDERS, format_power_of_ten};
use crate::range::Range;

/// The maximum number of intervals between the ticks of an axis.
const MAX_INTERVALS: f64 = 11.0;
const ROUND_DIGITS: [i64; 3] = [1, 2, 5];
/// The numbers of decades between the ticks of a wide log axis.
const DECADE_STRIDES: [i32; 9] = [1, 2, 3, 5, 10, 20, 50, 100, 200];
/// A log axis with at least this many powers of ten labels only powers of ten.
const MIN_POWERS_WITHOUT_SUBDIVISION: usize = 4;
/// A log axis gets small unlabelled ticks if a decade is at least this long.
const DECADE_LENGTH_FOR_MINOR_TICKS: f64 = 45.0;

#[derive(Debug, Clone)]
pub struct Tick {
    /// The position along the axis, from 0 to 1.
    pub fraction: f64,
    pub label: String,
}

/// Selects the densest round ticks on a numeric axis that give each label its `label_extent`.
pub fn select_major(range: Range, length: f64, label_extent: impl Fn(&str) -> f64) -> Vec<Tick> {
    if range.is_empty {
        return Vec::new();
    }
    let are_separated = |a: &Tick, b: &Tick| {
        (b.fraction - a.fraction) * length
            >= (label_extent(&a.label) + label_extent(&b.label)) / 2.0
    };
    let mut candidates = match range.scale {
        Scale::Log => generate_log_candidates(range),
        _ => generate_linear_candidates(range),
    };
    candidates.retain(|ticks| ticks.len() >= 2);
    let has_no_overlap =
        |ticks: &&Vec<Tick>| ticks.array_windows().all(|[a, b]| are_separated(a, b));
    if let Some(ticks) = candidates.iter().find(has_no_overlap) {
        return ticks.clone();
    }
    // Labels overlap in every candidate. Subsample the densest, which spans the widest range.
    let mut subsampled = candidates.into_iter().next().unwrap_or_default();
    subsampled.dedup_by(|next, previous| !are_separated(previous, next));
    subsampled
}

/// The fractions at which a log axis has unlabelled ticks.
pub fn compute_minor(range: Range, length: f64) -> Vec<f64> {
    let decade_length = length / (range.high - range.low);
    if *range.scale != Scale::Log || range.is_empty || decade_length < DECADE_LENGTH_FOR_MINOR_TICKS
    {
        return Vec::new();
    }
    let numbers = list_decade_values(range, &[1, 2, 3, 4, 5, 6, 7, 8, 9], 1);
    numbers.iter().map(|number| range.fraction(number.value())).collect()
}

/// Generates candidate sets of evenly spaced ticks, from dense to sparse.
fn generate_linear_candidates(range: Range) -> Vec<Vec<Tick>> {
    let (low, high) = (range.value_at(0.0), range.value_at(1.0));
    let mut min_step = (high / MAX_INTERVALS - low / MAX_INTERVALS).max(f64::MIN_POSITIVE);
    if *range.scale == Scale::Integer {
        min_step = min_step.max(1.0);
    }
    let order = min_step.log10().floor() as i32;
    (order..=order + 2)
        .flat_map(|exponent| ROUND_DIGITS.map(|digits| Decimal { digits, exponent }))
        .filter(|step| step.value() >= min_step)
        .map(|step| {
            let multipliers =
                (low / step.value()).floor() as i64..=(high / step.value()).ceil() as i64;
            let multiples =
                multipliers.map(|multiplier| Decimal { digits: multiplier * step.digits, ..step });
            build_linear_ticks(range, &filter_in_range(range, multiples))
        })
        .collect()
}

/// Generates candidate sets of ticks for a log axis, from dense to sparse.
fn generate_log_candidates(range: Range) -> Vec<Vec<Tick>> {
    let densest = list_decade_values(range, &ROUND_DIGITS, 1);
    if densest.len() < 3 {
        return generate_linear_candidates(range);
    }
    let powers = DECADE_STRIDES.map(|stride| list_decade_values(range, &[1], stride));
    let mut candidates = Vec::new();
    if powers[0].len() < MIN_POWERS_WITHOUT_SUBDIVISION {
        candidates.extend([densest, list_decade_values(range, &[1, 3], 1)]);
    }
    candidates
        .into_iter()
        .chain(powers)
        .filter(|numbers| numbers.len() as f64 <= MAX_INTERVALS)
        .map(|numbers| build_log_ticks(range, &numbers))
        .collect()
}

/// Lists the numbers in a log `range` with one of the leading `digits`, in every `stride`th decade.
fn list_decade_values(range: Range, digits: &[i64], stride: i32) -> Vec<Decimal> {
    let min_exponent = (range.low.floor() as i32).max(f64::MIN_10_EXP);
    let max_exponent = (range.high.floor() as i32).min(f64::MAX_10_EXP);
    let numbers = (min_exponent..=max_exponent)
        .filter(|exponent| exponent % stride == 0)
        .flat_map(|exponent| digits.iter().map(move |&digits| Decimal { digits, exponent }));
    filter_in_range(range, numbers)
}

fn filter_in_range(range: Range, numbers: impl Iterator<Item = Decimal>) -> Vec<Decimal> {
    numbers
        .filter(|number| (-1e-9..=1.0 + 1e-9).contains(&range.fraction(number.value())))
        .collect()
}

/// Labels `numbers` with the same decimal count and a common exponent, if one is needed.
fn build_linear_ticks(range: Range, numbers: &[Decimal]) -> Vec<Tick> {
    let orders = numbers.iter().filter(|number| number.digits != 0).map(|number| number.order());
    match orders.max() {
        Some(order) if !FIXED_NOTATION_ORDERS.contains(&order) => {
            build_ticks(range, numbers, |number| number.format_scientific(order))
        }
        _ => build_ticks(range, numbers, Decimal::format_fixed),
    }
}

/// Labels `numbers` either all without an exponent, or each with its own exponent.
fn build_log_ticks(range: Range, numbers: &[Decimal]) -> Vec<Tick> {
    let is_fixed_notation =
        numbers.iter().all(|number| FIXED_NOTATION_ORDERS.contains(&number.order()));
    build_ticks(range, numbers, |number| match number.digits {
        _ if is_fixed_notation => number.format_fixed(),
        1 => format_power_of_ten(number.exponent),
        _ => number.format_scientific(number.exponent),
    })
}

fn build_ticks(
    range: Range,
    numbers: &[Decimal],
    format_label: impl Fn(Decimal) -> String,
) -> Vec<Tick> {
    let tick = |&number: &Decimal| Tick {
        fraction: range.fraction(number.value()),
        label: format_label(number),
    };
    numbers.iter().map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_labels(scale: Scale, low: f64, high: f64) -> String {
        let range = Range::from_values(&scale, [low, high].into_iter(), 300.0);
        let ticks = select_major(range, 300.0, |_| 40.0);
        ticks.into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_ticks_are_round_and_distinct() {
        assert_eq!(
            format_labels(Scale::Linear, 0.998, 1.003),
            "0.998 0.999 1.000 1.001 1.002 1.003"
        );
        assert_eq!(format_labels(Scale::Linear, -2000.0, 2000.0), "−2,000 −1,000 0 1,000 2,000");
        assert_eq!(
            format_labels(Scale::Linear, 0.0, 2e-7),
            "0 0.5×10⁻⁷ 1.0×10⁻⁷ 1.5×10⁻⁷ 2.0×10⁻⁷"
        );
        assert_eq!(format_labels(Scale::Integer, 1.0, 3.0), "1 2 3");
        assert_eq!(format_labels(Scale::Probability, 0.4, 0.5), "0.0 0.2 0.4 0.6 0.8 1.0");
    }

    #[test]
    fn log_ticks_depend_on_decade_count() {
        assert_eq!(format_labels(Scale::Log, 20.0, 60.0), "20 30 40 50 60");
        assert_eq!(format_labels(Scale::Log, 10.0, 500.0), "10 20 50 100 200 500");
        assert_eq!(format_labels(Scale::Log, 1e-6, 1e-2), "10⁻⁶ 10⁻⁵ 10⁻⁴ 10⁻³ 10⁻²");
        assert_eq!(
            format_labels(Scale::Log, 1e-300, 1e300),
            "10⁻³⁰⁰ 10⁻²⁰⁰ 10⁻¹⁰⁰ 10⁰ 10¹⁰⁰ 10²⁰⁰ 10³⁰⁰"
        );
    }

    #[test]
    fn degenerate_range_is_widened() {
        assert_eq!(format_labels(Scale::Linear, 1.0, 1.0 + 1e-15), "0.90 0.95 1.00 1.05 1.10");
        assert_eq!(format_labels(Scale::Integer, 7.0, 7.0), "6 7 8");
        assert_eq!(format_labels(Scale::Log, 100.0, 100.0), "50 100 200");
        assert_eq!(format_labels(Scale::Log, 0.0, f64::NAN), "");
    }

    #[test]
    fn extreme_ranges_have_distinct_labels() {
        let values = [f64::MIN, -1e300, -1.0, 0.0, 1e-300, 1.0, 1.0 + 1e-9, 1e18, 1e300, f64::MAX];
        for scale in [Scale::Linear, Scale::Integer, Scale::Log] {
            for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
                let text = format_labels(scale.clone(), a, b);
                let distinct: std::collections::BTreeSet<_> = text.split(' ').collect();
                assert_eq!(distinct.len(), text.split(' ').count(), "{text}");
                assert!(distinct.len() >= 2 || !scale.is_in_domain(a), "{scale:?} {a:e} {b:e}");
            }
        }
    }
}

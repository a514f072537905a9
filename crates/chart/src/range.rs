//! The range of values that an axis shows.

use crate::description::{Axis, Limits, Scale};

/// The padding at each end is this fraction of the data span, and at least `MIN_PADDING_LENGTH`.
const PADDING_FRACTION: f64 = 0.04;
const MIN_PADDING_LENGTH: f64 = 8.0;
/// Values whose relative difference is below this are treated as equal.
const RELATIVE_RESOLUTION: f64 = 1e-10;
/// The minimum span whose tick values are still normal floats.
const MIN_SPAN: f64 = 1e-305;
/// The half-width of the range around a single value: a fraction of it, or decades on a log scale.
const SINGLE_VALUE_FRACTION: f64 = 0.1;
const SINGLE_VALUE_DECADES: f64 = 0.35;
/// Axis fractions are clamped to this magnitude, so that coordinates of outliers stay finite.
const MAX_FRACTION: f64 = 1e6;

/// The bounds of an axis. They are finite and distinct, and are logarithms on a log scale.
#[derive(Debug, Clone, Copy)]
pub struct Range<'a> {
    pub scale: &'a Scale,
    pub low: f64,
    pub high: f64,
    /// Whether `low` and `high` are placeholders, because no value was in the scale's domain.
    pub is_empty: bool,
}

impl Scale {
    /// Transforms `value` to the scale's linear coordinate, which is non-finite outside its domain.
    fn linearise(&self, value: f64) -> f64 {
        match self {
            Self::Log if value <= 0.0 => f64::NEG_INFINITY,
            Self::Log => value.log10(),
            _ => value,
        }
    }

    /// Whether `value` is finite and, on a log scale, positive.
    pub(crate) fn is_in_domain(&self, value: f64) -> bool {
        self.linearise(value).is_finite()
    }
}

impl<'a> Range<'a> {
    pub fn new(scale: &'a Scale, low: f64, high: f64) -> Self {
        let (low, high) = (low.max(f64::MIN), high.min(f64::MAX));
        Self { scale, low, high, is_empty: false }
    }

    /// The range of `axis`, which is `length` logical units long. `extent` is that of its marks.
    pub fn from_axis(axis: &'a Axis, extent: Option<(f64, f64)>, length: f64) -> Self {
        let scale = &axis.scale;
        let extent = match axis.limits {
            Limits::Fixed(low, high)
                if low < high && scale.is_in_domain(low) && scale.is_in_domain(high) =>
            {
                return Self::new(scale, scale.linearise(low), scale.linearise(high));
            }
            Limits::Padded(low, high) => Some((low, high)),
            _ => extent,
        };
        Self::from_values(scale, extent.into_iter().flat_map(<[f64; 2]>::from), length)
    }

    /// A padded range that contains `values`, for an axis of `length` logical units.
    pub fn from_values(scale: &'a Scale, values: impl Iterator<Item = f64>, length: f64) -> Self {
        let linearised = values.map(|value| scale.linearise(value)).filter(|v| v.is_finite());
        let extremes = linearised.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = match (scale, extremes) {
            (Scale::Probability, _) => (0.0, 1.0),
            (Scale::Categories(names), _) => (0.0, names.len().saturating_sub(1) as f64),
            (_, Some((low, high))) => widen_if_degenerate(scale, low, high),
            (_, None) => return Self { is_empty: true, ..Self::new(scale, 0.0, 1.0) },
        };
        let padding_fraction =
            PADDING_FRACTION.max(MIN_PADDING_LENGTH / (length - 2.0 * MIN_PADDING_LENGTH));
        let mut padding = padding_fraction * high - padding_fraction * low;
        if let Scale::Categories(_) = scale {
            padding = padding.max(0.5);
        }
        Self::new(scale, low - padding, high + padding)
    }

    /// Half of `high - low`, computed without overflow.
    pub fn half_span(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    /// This range, widened symmetrically if its span is less than that of `other`.
    pub fn widen_to_match(self, other: Self) -> Self {
        let extra = (other.half_span() - self.half_span()).max(0.0);
        Self {
            is_empty: self.is_empty,
            ..Self::new(self.scale, self.low - extra, self.high + extra)
        }
    }

    /// Maps `value` to 0 at `low` and 1 at `high`. NaN maps to NaN, and other values outside the
    /// scale's domain map to ±`MAX_FRACTION`.
    pub fn fraction(self, value: f64) -> f64 {
        let half_offset = self.scale.linearise(value) / 2.0 - self.low / 2.0;
        (half_offset / self.half_span()).clamp(-MAX_FRACTION, MAX_FRACTION)
    }

    /// The data value at `fraction` of the axis, the inverse of [`Self::fraction`].
    pub fn value_at(self, fraction: f64) -> f64 {
        let linear = (1.0 - fraction) * self.low + fraction * self.high;
        match self.scale {
            Scale::Log => 10_f64.powf(linear).min(f64::MAX),
            _ => linear,
        }
    }
}

/// Widens the interval from `low` to `high` if it is too narrow for distinct ticks.
fn widen_if_degenerate(scale: &Scale, low: f64, high: f64) -> (f64, f64) {
    let magnitude = low.abs().max(high.abs());
    let (min_span, half_width) = match scale {
        Scale::Log => (RELATIVE_RESOLUTION, SINGLE_VALUE_DECADES),
        Scale::Integer if RELATIVE_RESOLUTION * magnitude < 1.0 => (1.0, 1.0),
        _ if magnitude < MIN_SPAN / SINGLE_VALUE_FRACTION => (f64::INFINITY, 1.0),
        _ => ((RELATIVE_RESOLUTION * magnitude).max(MIN_SPAN), SINGLE_VALUE_FRACTION * magnitude),
    };
    if high - low < min_span {
        ((low - half_width).max(f64::MIN), (high + half_width).min(f64::MAX))
    } else {
        (low, high)
    }
}

//! Maps a heat map's values to colours and cell labels.

use plotters::style::RGBColor;

use crate::description::{ColourMap, Scale};
use crate::number::format_for_scale;
use crate::palette::MISSING_VALUE;
use crate::range::Range;

/// The number of discrete colours. It is odd, so that 0 maps to the middle one.
pub const COLOUR_COUNT: usize = 65;

impl ColourMap {
    /// The values that the colour bar spans.
    pub(crate) fn range(self) -> Range<'static> {
        let (low, high) = match self {
            Self::Probability => (0.0, 1.0),
            Self::Diverging { limit } if limit.is_normal() && limit > 0.0 => (-limit, limit),
            Self::Diverging { .. } => (-1.0, 1.0),
        };
        Range::new(&Scale::Linear, low, high)
    }

    /// The index of the colour of `value`, or `None` for NaN.
    pub(crate) fn colour_index(self, value: f64) -> Option<usize> {
        let index = (self.range().fraction(value) * COLOUR_COUNT as f64) as usize;
        (!value.is_nan()).then_some(index.min(COLOUR_COUNT - 1))
    }

    pub(crate) fn colour(self, index: Option<usize>) -> RGBColor {
        let Some(index) = index else { return MISSING_VALUE };
        let colour = match self {
            Self::Probability => colorous::VIRIDIS.eval_rational(index, COLOUR_COUNT),
            Self::Diverging { .. } => {
                colorous::RED_BLUE.eval_rational(COLOUR_COUNT - 1 - index, COLOUR_COUNT)
            }
        };
        RGBColor(colour.r, colour.g, colour.b)
    }

    /// Formats a cell label. A probability strictly between 0 and 1 is never rounded to either.
    pub(crate) fn format_value(self, value: f64) -> String {
        let text = format_for_scale(self.range().high, value);
        match (self, text.as_str()) {
            (Self::Probability, "0.00") if value > 0.0 => "<0.01".to_owned(),
            (Self::Probability, "1.00") if value < 1.0 => ">0.99".to_owned(),
            _ => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diverging_map_centres_zero_and_clamps_extremes() {
        for limit in [2.0, 1e300, 0.0, f64::NAN] {
            let indexes = [f64::MIN, 0.0, f64::INFINITY, f64::NAN]
                .map(|value| ColourMap::Diverging { limit }.colour_index(value));
            assert_eq!(indexes, [Some(0), Some(COLOUR_COUNT / 2), Some(COLOUR_COUNT - 1), None]);
        }
    }

    #[test]
    fn only_exact_probabilities_format_as_zero_or_one() {
        let texts =
            [0.0, 0.001, 0.5, 0.999, 1.0].map(|value| ColourMap::Probability.format_value(value));
        assert_eq!(texts, ["0.00", "<0.01", "0.50", ">0.99", "1.00"]);
    }
}

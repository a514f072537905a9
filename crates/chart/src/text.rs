//! Fonts, and text measurement, wrapping and truncation.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, register_font};

use crate::fonts;
use crate::palette::{FOREGROUND, MUTED_FOREGROUND};

pub const FAMILY: &str = "DejaVu Sans";

/// The font's height from ascent to descent in ems, which plotters treats as the font size.
const EMS_IN_MEASURED_SIZE: f64 = 1.164;
/// plotters returns integer widths, so text is measured at this multiple of its size.
const MEASUREMENT_SCALE: f64 = 100.0;
const LINE_SPACING: f64 = 1.3;

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self::new(15.0, true, FOREGROUND);
    pub const SUBTITLE: Self = Self::new(12.0, false, MUTED_FOREGROUND);
    pub const PANEL_TITLE: Self = Self::new(12.0, true, FOREGROUND);
    pub const LABEL: Self = Self::new(12.0, false, FOREGROUND);
    pub const TICK: Self = Self::new(12.0, false, FOREGROUND);

    pub const fn new(size: f64, bold: bool, colour: RGBColor) -> Self {
        Self { size, bold, colour }
    }

    /// The height of `line_count` lines.
    pub fn height(self, line_count: usize) -> f64 {
        line_count as f64 * self.size * LINE_SPACING
    }

    /// Converts to a plotters font descriptor. `size` is in plotters' units.
    pub fn to_descriptor(self, size: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let regular = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            let bold = register_font(FAMILY, FontStyle::Bold, dejavu::sans::bold());
            assert!(regular.and(bold).is_ok(), "the embedded fonts are valid");
        });
        let style = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::Name(FAMILY), size, style)
    }

    pub fn width(self, text: &str) -> f64 {
        let font = self.to_descriptor(self.size * EMS_IN_MEASURED_SIZE * MEASUREMENT_SCALE);
        let (embedded, others): (String, String) =
            text.chars().partition(|&c| fonts::is_embedded(c));
        let (width, _) = font.box_size(&embedded).expect("the font is registered");
        let other_width: f64 = others.chars().map(fonts::measure_system_character).sum();
        f64::from(width) / MEASUREMENT_SCALE + other_width * self.size
    }

    /// The maximum width of `texts`, or 0 if there are none.
    pub fn max_width(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// Wraps `text` to `width`. If it needs more than `max_lines`, it is truncated with "…".
    pub fn wrap(self, text: &str, width: f64, max_lines: usize) -> Vec<String> {
        let text = sanitise_text(text);
        let mut rest = text.as_str();
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let prefix = self.find_fitting_prefix(rest, width);
            if prefix.len() == rest.len() {
                lines.push(rest.to_owned());
                break;
            }
            if lines.len() + 1 >= max_lines {
                let truncated = self.find_fitting_prefix(rest, width - self.width("…"));
                lines.push(format!("{}…", truncated.trim_end()));
                break;
            }
            let line = match prefix.rsplit_once(' ') {
                Some((words, _)) if !rest[prefix.len()..].starts_with(' ') => words,
                _ => prefix,
            };
            lines.push(line.to_owned());
            rest = rest[line.len()..].trim_start();
        }
        lines
    }

    /// Fits `text` in `width` by replacing its middle with "…", because related category labels
    /// tend to differ at their ends.
    pub fn elide(self, text: &str, width: f64) -> String {
        let text = sanitise_text(text);
        if self.width(&text) <= width {
            return text;
        }
        let half_width = (width - self.width("…")) / 2.0;
        let reversed: String = text.chars().rev().collect();
        let suffix = &text[text.len() - self.find_fitting_prefix(&reversed, half_width).len()..];
        format!(
            "{}…{}",
            self.find_fitting_prefix(&text, half_width).trim_end(),
            suffix.trim_start()
        )
    }

    /// The longest prefix of `text` that fits in `width`, but at least one character.
    fn find_fitting_prefix(self, text: &str, width: f64) -> &str {
        let prefixes = text.char_indices().map(|(i, c)| &text[..i + c.len_utf8()]);
        let prefix = prefixes.enumerate().take_while(|&(i, s)| i == 0 || self.width(s) <= width);
        prefix.last().map_or("", |(_, prefix)| prefix)
    }
}

/// Replaces each run of spaces, control characters and XML-forbidden characters with one space.
fn sanitise_text(text: &str) -> String {
    let is_separator = |c: char| c == ' ' || c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_matches_font_metrics() {
        // A DejaVu Sans digit is 1303/2048 of an em.
        let expected = 10.0 * 12.0 * 1303.0 / 2048.0;
        assert!((Font::LABEL.width("0000000000") - expected).abs() < 0.1);
    }

    #[test]
    fn wrap_prefers_word_boundaries() {
        let width = Font::LABEL.width("000 000");
        let wrap = |text, lines| Font::LABEL.wrap(text, width, lines);
        assert_eq!(wrap("000 000 00\n000", 9), ["000 000", "00 000"]);
        assert_eq!(wrap("00 00000", 9), ["00", "00000"]);
        assert_eq!(wrap("00000000", 9), ["000000", "00"]);
        assert_eq!(wrap("00000000", 1), ["0000…"]);
        assert!(wrap(" ", 9).is_empty());
    }

    #[test]
    fn elide_keeps_prefix_and_suffix() {
        let width = Font::TICK.width("000…000") + 1.0;
        assert_eq!(Font::TICK.elide("1234567890", width), "123…890");
    }
}

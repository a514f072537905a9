//! Draws the legend, in rows that wrap.

use plotters::style::text_anchor::HPos;

use crate::canvas::Canvas;
use crate::description::{LegendEntry, LegendKey};
use crate::geometry::Position;
use crate::marks::{draw_line, draw_marker};
use crate::text::Font;

const POINT_KEY_WIDTH: f64 = 10.0;
const LINE_KEY_WIDTH: f64 = 26.5;
const KEY_GAP: f64 = 6.0;
const ENTRY_GAP: f64 = 16.0;
const ROW_GAP: f64 = 3.0;
const MAX_LABEL_LINES: usize = 3;

/// Draws `entries` wrapped to `width`, and returns their bottom y coordinate.
pub fn draw_legend(
    canvas: &mut Canvas,
    entries: &[LegendEntry],
    (left, top): Position,
    width: f64,
) -> f64 {
    let font = Font::LABEL;
    let (mut x, mut row_top, mut bottom) = (left, top, top);
    for entry in entries {
        let key_width = match entry.key {
            LegendKey::Point | LegendKey::HollowPoint => POINT_KEY_WIDTH,
            LegendKey::Line(_) => LINE_KEY_WIDTH,
        };
        let indent = key_width + KEY_GAP;
        let lines = font.wrap(&entry.label, width - indent, MAX_LABEL_LINES);
        let entry_width = indent + font.max_width(&lines);
        if x > left && x + entry_width > left + width {
            (x, row_top) = (left, bottom + ROW_GAP);
        }
        let y = row_top + font.height(1) / 2.0;
        match entry.key {
            LegendKey::Point => draw_marker(canvas, (x + key_width / 2.0, y), entry.colour, false),
            LegendKey::HollowPoint => {
                draw_marker(canvas, (x + key_width / 2.0, y), entry.colour, true)
            }
            LegendKey::Line(dash) => {
                draw_line(canvas, &[(x, y), (x + key_width, y)], entry.colour, dash)
            }
        }
        canvas.draw_paragraph(&lines, (x + indent, row_top), font, HPos::Left);
        bottom = bottom.max(row_top + font.height(lines.len().max(1)));
        x += entry_width + ENTRY_GAP;
    }
    bottom
}

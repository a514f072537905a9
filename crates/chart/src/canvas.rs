//! Drawing primitives in logical units, on plotters' SVG backend.

use plotters::element::{DashedPathElement, Drawable};
use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontTransform, RGBAColor, RGBColor};

use crate::fonts;
use crate::geometry::{Position, Rect};
use crate::text::Font;

/// plotters' coordinates are integers, so logical lengths are multiplied by this factor.
pub const UNITS_PER_PIXEL: f64 = 8.0;
/// plotters divides a font's size by this when it writes an SVG.
const PLOTTERS_FONT_DIVISOR: f64 = 1.24;
/// The offset from the vertical centre of a digit down to the baseline, in ems.
const BASELINE_OFFSET: f64 = 0.36;
const INFALLIBLE: &str = "drawing to a String cannot fail";

/// How a line of text is written to the SVG.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextMode {
    /// As one element.
    Lines,
    /// As one element for each font, because usvg cannot shape an element that mixes scripts.
    FontRuns,
}

/// Runs `draw`, and returns plotters' SVG and the return value of `draw`.
pub fn render<T>(text_mode: TextMode, draw: impl FnOnce(&mut Canvas) -> T) -> (String, T) {
    let mut svg = String::new();
    // The backend only uses its size in the SVG header, which `minify` replaces.
    let value = draw(&mut Canvas { backend: SVGBackend::with_string(&mut svg, (0, 0)), text_mode });
    (svg, value)
}

/// A drawing surface.
pub struct Canvas<'a> {
    backend: SVGBackend<'a>,
    text_mode: TextMode,
}

impl Canvas<'_> {
    pub fn draw_line(&mut self, points: &[Position], colour: RGBColor, thickness: f64) {
        let mut path: Vec<_> = points.iter().copied().map(to_backend_coordinates).collect();
        path.dedup();
        if let [single_point] = path[..] {
            path.push(single_point);
        }
        let style = colour.stroke_width(to_backend_units(thickness) as u32);
        self.backend.draw_path(path, &style).expect(INFALLIBLE);
    }

    /// Draws a polyline with dashes of length `dash`, separated by `gap`.
    pub fn draw_dashed_line(
        &mut self,
        points: &[Position],
        colour: RGBColor,
        thickness: f64,
        (dash, gap): (f64, f64),
    ) {
        let path = points.iter().copied().map(to_backend_coordinates);
        let style = colour.stroke_width(to_backend_units(thickness) as u32);
        let (dash, gap) = (to_backend_units(dash), to_backend_units(gap));
        let line = DashedPathElement::new(path.clone(), dash, gap, style);
        line.draw(path, &mut self.backend, (0, 0)).expect(INFALLIBLE);
    }

    pub fn draw_outline(&mut self, vertices: &[Position], colour: RGBColor, thickness: f64) {
        self.draw_line(&[vertices, &vertices[..1]].concat(), colour, thickness);
    }

    pub fn fill_polygon(&mut self, vertices: &[Position], colour: RGBColor) {
        let vertices = vertices.iter().copied().map(to_backend_coordinates);
        self.backend.fill_polygon(vertices, &colour.filled()).expect(INFALLIBLE);
    }

    pub fn fill_rectangle(&mut self, rect: Rect, colour: RGBColor) {
        let from = to_backend_coordinates((rect.left, rect.top));
        let to = to_backend_coordinates((rect.right(), rect.bottom()));
        self.backend.draw_rect(from, to, &colour.filled(), true).expect(INFALLIBLE);
    }

    pub fn fill_circle(&mut self, centre: Position, radius: f64, colour: RGBAColor) {
        let (centre, radius) = (to_backend_coordinates(centre), to_backend_units(radius) as u32);
        self.backend.draw_circle(centre, radius, &colour.filled(), true).expect(INFALLIBLE);
    }

    pub fn draw_circle(&mut self, centre: Position, radius: f64, colour: RGBColor, thickness: f64) {
        let (centre, radius) = (to_backend_coordinates(centre), to_backend_units(radius) as u32);
        let style = colour.stroke_width(to_backend_units(thickness) as u32);
        self.backend.draw_circle(centre, radius, &style, false).expect(INFALLIBLE);
    }

    /// Draws one line of text, vertically centred on `y`.
    pub fn draw_text(&mut self, text: &str, (x, y): Position, font: Font, align: HPos) {
        let baseline = (x, y + BASELINE_OFFSET * font.size);
        self.draw_at_baseline(text, baseline, font, align, FontTransform::None);
    }

    /// Draws one line of text, rotated 90° anticlockwise and horizontally centred on `x`.
    pub fn draw_rotated_text(&mut self, text: &str, (x, y): Position, font: Font, align: HPos) {
        let baseline = (x + BASELINE_OFFSET * font.size, y);
        self.draw_at_baseline(text, baseline, font, align, FontTransform::Rotate270);
    }

    /// Draws `lines` downwards from `top`, and returns their bottom y coordinate.
    pub fn draw_paragraph(
        &mut self,
        lines: &[String],
        (x, top): Position,
        font: Font,
        align: HPos,
    ) -> f64 {
        for (i, line) in lines.iter().enumerate() {
            self.draw_text(line, (x, top + font.height(i) + font.height(1) / 2.0), font, align);
        }
        top + font.height(lines.len())
    }

    /// Draws `lines` rotated 90° anticlockwise, centred on `y` and stacked rightwards from `left`.
    pub fn draw_rotated_paragraph(&mut self, lines: &[String], (left, y): Position, font: Font) {
        for (i, line) in lines.iter().enumerate() {
            let x = left + font.height(i) + font.height(1) / 2.0;
            self.draw_rotated_text(line, (x, y), font, HPos::Center);
        }
    }

    fn draw_at_baseline(
        &mut self,
        text: &str,
        position: Position,
        font: Font,
        align: HPos,
        rotation: FontTransform,
    ) {
        if self.text_mode == TextMode::FontRuns
            && let runs = fonts::split_by_font(text)
            && runs.len() > 1
        {
            let mut offset = match align {
                HPos::Left => 0.0,
                HPos::Center => -font.width(text) / 2.0,
                HPos::Right => -font.width(text),
            };
            for run in runs {
                let start = offset + font.width(run) - font.width(run.trim_start());
                let (x, y) = position;
                let position = match rotation {
                    FontTransform::None => (x + start, y),
                    _ => (x, y - start),
                };
                self.draw_at_baseline(run.trim(), position, font, HPos::Left, rotation.clone());
                offset += font.width(run);
            }
            return;
        }
        let style = font
            .to_descriptor(font.size * UNITS_PER_PIXEL * PLOTTERS_FONT_DIVISOR)
            .transform(rotation)
            .color(&font.colour)
            .pos(Pos::new(align, VPos::Bottom));
        self.backend.draw_text(text, &style, to_backend_coordinates(position)).expect(INFALLIBLE);
    }
}

fn to_backend_units(length: f64) -> i32 {
    (length * UNITS_PER_PIXEL).round() as i32
}

fn to_backend_coordinates((x, y): Position) -> (i32, i32) {
    (to_backend_units(x), to_backend_units(y))
}

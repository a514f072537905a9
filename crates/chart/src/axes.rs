//! Lays out and draws axes: their ticks, labels, titles and grid lines.

use plotters::style::text_anchor::HPos;

use crate::canvas::Canvas;
use crate::description::Scale;
use crate::geometry::{Margins, Rect};
use crate::palette::{GRID, MUTED_FOREGROUND};
use crate::range::Range;
use crate::text::Font;
use crate::ticks::{self, Tick};

const THICKNESS: f64 = 0.75;
const TICK_LENGTH: f64 = 4.0;
const MINOR_TICK_LENGTH: f64 = 2.0;
/// The distance from the frame to the tick labels.
const LABEL_OFFSET: f64 = 7.0;
const TITLE_GAP: f64 = 6.0;
const MAX_TITLE_LINES: usize = 3;
/// The minimum horizontal gap between adjacent numeric labels, and between category labels.
const NUMERIC_LABEL_GAP: f64 = 18.0;
const CATEGORY_LABEL_GAP: f64 = 6.0;
/// The minimum spacing of vertical ticks is this fraction of the axis length, clamped to the
/// limits.
const VERTICAL_SPACING_FRACTION: f64 = 0.11;
const VERTICAL_SPACING_LIMITS: (f64, f64) = (18.0, 36.0);
const MAX_CATEGORY_WIDTH: f64 = 110.0;
const MAX_CATEGORY_LINES: usize = 3;
/// Category labels up to this width stay horizontal when only a subset of them fits.
const SHORT_CATEGORY_WIDTH: f64 = 40.0;

pub fn draw_frame(canvas: &mut Canvas, frame: Rect) {
    let (left, top, right, bottom) = (frame.left, frame.top, frame.right(), frame.bottom());
    let vertices = [(left, top), (right, top), (right, bottom), (left, bottom)];
    canvas.draw_outline(&vertices, MUTED_FOREGROUND, THICKNESS);
}

/// A tick for every category, or for a regular subset if categories are closer than `min_spacing`.
fn build_category_ticks(
    range: Range,
    names: &[String],
    length: f64,
    min_spacing: f64,
) -> Vec<Tick> {
    let min_stride = (min_spacing / compute_category_length(range, length)).ceil() as usize;
    let stride = if min_stride <= 2 { min_stride.max(1) } else { min_stride.next_multiple_of(5) };
    let tick = |(i, name): (usize, &String)| Tick {
        fraction: range.fraction(i as f64),
        label: name.clone(),
    };
    names.iter().enumerate().step_by(stride).map(tick).collect()
}

fn compute_category_length(range: Range, length: f64) -> f64 {
    length / (range.high - range.low).abs()
}

fn elide_labels(mut ticks: Vec<Tick>) -> Vec<Tick> {
    for tick in &mut ticks {
        tick.label = Font::TICK.elide(&tick.label, MAX_CATEGORY_WIDTH);
    }
    ticks
}

/// An axis on the left or right edge of a frame.
pub struct VerticalAxis {
    ticks: Vec<Tick>,
    minor_ticks: Vec<f64>,
    title: Vec<String>,
}

impl VerticalAxis {
    pub fn new(title: &str, range: Range, length: f64) -> Self {
        let ticks = match range.scale {
            Scale::Categories(names) => {
                elide_labels(build_category_ticks(range, names, length, Font::TICK.size))
            }
            _ => ticks::select_major(range, length, |_| {
                (VERTICAL_SPACING_FRACTION * length)
                    .clamp(VERTICAL_SPACING_LIMITS.0, VERTICAL_SPACING_LIMITS.1)
            }),
        };
        Self {
            ticks,
            minor_ticks: ticks::compute_minor(range, length),
            title: Font::LABEL.wrap(title, length, MAX_TITLE_LINES),
        }
    }

    /// The total width of the ticks, labels and title.
    pub fn width(&self) -> f64 {
        let label_width = Font::TICK.max_width(self.ticks.iter().map(|tick| &tick.label));
        LABEL_OFFSET + label_width + TITLE_GAP + Font::LABEL.height(self.title.len())
    }

    pub fn draw_grid(&self, canvas: &mut Canvas, frame: Rect) {
        for y in self.ticks.iter().map(|tick| frame.y_at(tick.fraction)) {
            canvas.draw_line(&[(frame.left, y), (frame.right(), y)], GRID, THICKNESS);
        }
    }

    /// Draws the axis left of `frame`, with its title at a distance of `gutter` from the frame.
    pub fn draw_left(&self, canvas: &mut Canvas, frame: Rect, gutter: f64) {
        self.draw_ticks(canvas, frame, |offset| frame.left - offset, HPos::Right);
        let left = frame.left - gutter;
        canvas.draw_rotated_paragraph(&self.title, (left, frame.y_at(0.5)), Font::LABEL);
    }

    pub fn draw_right(&self, canvas: &mut Canvas, frame: Rect) {
        self.draw_ticks(canvas, frame, |offset| frame.right() + offset, HPos::Left);
        let left = frame.right() + self.width() - Font::LABEL.height(self.title.len());
        canvas.draw_rotated_paragraph(&self.title, (left, frame.y_at(0.5)), Font::LABEL);
    }

    fn draw_ticks(
        &self,
        canvas: &mut Canvas,
        frame: Rect,
        offset_to_x: impl Fn(f64) -> f64,
        align: HPos,
    ) {
        for (fraction, length) in list_tick_marks(&self.ticks, &self.minor_ticks) {
            let y = frame.y_at(fraction);
            let line = [(offset_to_x(0.0), y), (offset_to_x(length), y)];
            canvas.draw_line(&line, MUTED_FOREGROUND, THICKNESS);
        }
        for tick in &self.ticks {
            let position = (offset_to_x(LABEL_OFFSET), frame.y_at(tick.fraction));
            canvas.draw_text(&tick.label, position, Font::TICK, align);
        }
    }
}

/// An axis on the bottom edge of a frame.
pub struct HorizontalAxis {
    ticks: Vec<Tick>,
    minor_ticks: Vec<f64>,
    title: Vec<String>,
    layout: LabelLayout,
}

enum LabelLayout {
    /// Horizontal, and wrapped to this width.
    Horizontal(f64),
    /// Rotated 90° anticlockwise.
    Rotated,
}

impl HorizontalAxis {
    pub fn new(title: &str, range: Range, length: f64) -> Self {
        let (ticks, layout) = match range.scale {
            Scale::Categories(names) => Self::layout_categories(range, names, length),
            _ => {
                let ticks = ticks::select_major(range, length, |label| {
                    Font::TICK.width(label) + NUMERIC_LABEL_GAP
                });
                (ticks, LabelLayout::Horizontal(f64::INFINITY))
            }
        };
        Self {
            ticks,
            minor_ticks: ticks::compute_minor(range, length),
            title: Font::LABEL.wrap(title, length, MAX_TITLE_LINES),
            layout,
        }
    }

    /// Wraps `names` if they then fit. Otherwise rotates them or labels only a subset.
    fn layout_categories(range: Range, names: &[String], length: f64) -> (Vec<Tick>, LabelLayout) {
        let font = Font::TICK;
        let category_width = compute_category_length(range, length);
        let width = category_width - CATEGORY_LABEL_GAP;
        let fits_when_wrapped = |name: &String| {
            font.max_width(name.split(' ')) <= width
                && font.wrap(name, width, MAX_CATEGORY_LINES + 1).len() <= MAX_CATEGORY_LINES
        };
        let build_ticks = |min_spacing| build_category_ticks(range, names, length, min_spacing);
        let max_width = font.max_width(names);
        if names.iter().all(fits_when_wrapped) {
            (build_ticks(0.0), LabelLayout::Horizontal(width))
        } else if category_width < font.size && max_width <= SHORT_CATEGORY_WIDTH {
            (build_ticks(max_width + CATEGORY_LABEL_GAP), LabelLayout::Horizontal(f64::INFINITY))
        } else {
            (elide_labels(build_ticks(font.size)), LabelLayout::Rotated)
        }
    }

    /// The distances by which the labels extend past the left and right edges of `frame`.
    pub fn overhang(&self, frame: Rect) -> Margins {
        let overhang = |tick: &Tick| {
            let width = match self.layout {
                LabelLayout::Horizontal(width) => width.min(Font::TICK.width(&tick.label)),
                LabelLayout::Rotated => Font::TICK.size,
            };
            let x = frame.x_at(tick.fraction);
            Margins { left: frame.left - (x - width / 2.0), right: x + width / 2.0 - frame.right() }
        };
        self.ticks.iter().map(overhang).fold(Margins::default(), Margins::union)
    }

    pub fn draw_grid(&self, canvas: &mut Canvas, frame: Rect) {
        for x in self.ticks.iter().map(|tick| frame.x_at(tick.fraction)) {
            canvas.draw_line(&[(x, frame.top), (x, frame.bottom())], GRID, THICKNESS);
        }
    }

    pub fn draw_ticks(&self, canvas: &mut Canvas, frame: Rect) {
        for (fraction, length) in list_tick_marks(&self.ticks, &self.minor_ticks) {
            let (x, y) = (frame.x_at(fraction), frame.bottom());
            canvas.draw_line(&[(x, y), (x, y + length)], MUTED_FOREGROUND, THICKNESS);
        }
    }

    /// Draws the labels and the title, and returns their bottom y coordinate.
    pub fn draw_labels(&self, canvas: &mut Canvas, frame: Rect) -> f64 {
        let top = frame.bottom() + LABEL_OFFSET;
        let mut bottom = top;
        for Tick { fraction, label } in &self.ticks {
            let position = (frame.x_at(*fraction), top);
            bottom = bottom.max(match self.layout {
                LabelLayout::Horizontal(width) => {
                    let lines = Font::TICK.wrap(label, width, MAX_CATEGORY_LINES);
                    canvas.draw_paragraph(&lines, position, Font::TICK, HPos::Center)
                }
                LabelLayout::Rotated => {
                    canvas.draw_rotated_text(label, position, Font::TICK, HPos::Right);
                    top + Font::TICK.width(label)
                }
            });
        }
        let position = (frame.x_at(0.5), bottom + TITLE_GAP);
        canvas.draw_paragraph(&self.title, position, Font::LABEL, HPos::Center)
    }
}

/// The axis fraction and the length of every major and minor tick mark.
fn list_tick_marks(ticks: &[Tick], minor: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    let major = ticks.iter().map(|tick| (tick.fraction, TICK_LENGTH));
    major.chain(minor.iter().map(|&fraction| (fraction, MINOR_TICK_LENGTH)))
}

//! Draws a plot's marks inside its frame.

use plotters::style::{Color, RGBColor};

use crate::canvas::Canvas;
use crate::description::{Colour, DashPattern, Mark, Point};
use crate::geometry::{Position, Rect};
use crate::palette::{BACKGROUND, GREY, Marker};
use crate::range::Range;

const CURVE_THICKNESS: f64 = 1.6;
const ERROR_BAR_THICKNESS: f64 = 1.1;
const REFERENCE_LINE_THICKNESS: f64 = 0.9;
/// A marker is drawn if its centre is at most this far outside the frame, as rounding may put it.
const EDGE_TOLERANCE: f64 = 0.01;
const CAP_HALF_WIDTH: f64 = 2.5;
const ISOLATED_DASH_HALF_WIDTH: f64 = 7.0;
/// A scatter of at most this many points uses larger, more opaque dots, since few overlap.
const MAX_SPARSE_POINTS: usize = 400;
/// The dash and gap lengths. Round caps add the line's thickness to each dash.
const DASHED: (f64, f64) = (5.5, 5.0);
const DOTTED: (f64, f64) = (0.3, 4.0);

/// A frame and its axis ranges, which map data values to canvas coordinates.
#[derive(Clone, Copy)]
pub struct Viewport<'a> {
    pub frame: Rect,
    pub x: Range<'a>,
    pub y: Range<'a>,
}

impl Viewport<'_> {
    pub fn draw(&self, canvas: &mut Canvas, mark: &Mark) {
        match *mark {
            Mark::Points { ref points, colour, is_hollow } => {
                for point in points {
                    self.draw_error_bar(canvas, point, colour);
                }
                let positions = points.iter().filter_map(|point| self.project((point.x, point.y)));
                for position in positions
                    .filter(|&position| self.frame.contains_disc(position, -EDGE_TOLERANCE))
                {
                    draw_marker(canvas, position, colour, is_hollow);
                }
            }
            Mark::Line { ref points, colour, dash } => {
                self.draw_curve(canvas, points, colour, dash)
            }
            Mark::Scatter { ref points, colour } => {
                let positions = points.iter().filter_map(|&point| self.project(point));
                let (radius, opacity) =
                    if points.len() <= MAX_SPARSE_POINTS { (2.5, 0.7) } else { (1.5, 0.35) };
                for position in
                    positions.filter(|&position| self.frame.contains_disc(position, radius))
                {
                    canvas.fill_circle(position, radius, colour.rgb().mix(opacity));
                }
            }
            Mark::HorizontalLine(value) if self.y.scale.is_in_domain(value) => {
                let y = self.frame.y_at(self.y.fraction(value));
                let line = [(self.frame.left, y), (self.frame.right(), y)];
                self.draw_clipped(canvas, &line, GREY, REFERENCE_LINE_THICKNESS);
            }
            Mark::HorizontalLine(_) => {}
            Mark::Diagonal => {
                let ends = [0.0, 1.0].map(|fraction| self.x.value_at(fraction));
                let line: Vec<_> = ends.iter().filter_map(|&x| self.project((x, x))).collect();
                self.draw_clipped(canvas, &line, GREY, REFERENCE_LINE_THICKNESS);
            }
        }
    }

    /// The canvas position of (`x`, `y`), possibly outside the frame. `None` outside a scale's
    /// domain.
    fn project(&self, (x, y): (f64, f64)) -> Option<Position> {
        (self.x.scale.is_in_domain(x) && self.y.scale.is_in_domain(y))
            .then(|| (self.frame.x_at(self.x.fraction(x)), self.frame.y_at(self.y.fraction(y))))
    }

    /// An error bar is clipped to the frame, and a clipped end has no cap.
    fn draw_error_bar(&self, canvas: &mut Canvas, point: &Point, colour: Colour) {
        let Some((low, high)) = point.interval else { return };
        let x = self.frame.x_at(self.x.fraction(point.x));
        if low.is_nan()
            || high.is_nan()
            || !self.frame.contains_disc((x, self.frame.y_at(0.5)), 0.0)
        {
            return;
        }
        let ends = [low, high].map(|end| (x, self.frame.y_at(self.y.fraction(end))));
        self.draw_clipped(canvas, &ends, colour.rgb(), ERROR_BAR_THICKNESS);
        for (x, y) in ends.into_iter().filter(|&end| self.frame.contains_disc(end, 0.0)) {
            let cap = [(x - CAP_HALF_WIDTH, y), (x + CAP_HALF_WIDTH, y)];
            self.draw_clipped(canvas, &cap, colour.rgb(), ERROR_BAR_THICKNESS);
        }
    }

    fn draw_curve(
        &self,
        canvas: &mut Canvas,
        points: &[(f64, f64)],
        colour: Colour,
        dash: DashPattern,
    ) {
        let positions: Vec<_> = points.iter().map(|&point| self.project(point)).collect();
        for valid_run in positions.split(Option::is_none) {
            let mut line: Vec<Position> = valid_run.iter().flatten().copied().collect();
            line.dedup();
            if let [(x, y)] = line[..] {
                line = vec![(x - ISOLATED_DASH_HALF_WIDTH, y), (x + ISOLATED_DASH_HALF_WIDTH, y)];
            }
            for polyline in self.frame.clip(&line) {
                draw_line(canvas, &polyline, colour, dash);
            }
        }
    }

    fn draw_clipped(&self, canvas: &mut Canvas, line: &[Position], rgb: RGBColor, thickness: f64) {
        for polyline in self.frame.clip(line) {
            canvas.draw_line(&polyline, rgb, thickness);
        }
    }
}

pub fn draw_line(canvas: &mut Canvas, line: &[Position], colour: Colour, dash: DashPattern) {
    match dash {
        DashPattern::Solid => canvas.draw_line(line, colour.rgb(), CURVE_THICKNESS),
        DashPattern::Thin => canvas.draw_line(line, colour.rgb(), CURVE_THICKNESS / 2.0),
        DashPattern::Dashed => canvas.draw_dashed_line(line, colour.rgb(), CURVE_THICKNESS, DASHED),
        DashPattern::Dotted => canvas.draw_dashed_line(line, colour.rgb(), CURVE_THICKNESS, DOTTED),
    }
}

pub fn draw_marker(canvas: &mut Canvas, position: Position, colour: Colour, is_hollow: bool) {
    let fill = if is_hollow { BACKGROUND } else { colour.rgb() };
    match colour.marker().vertices(position) {
        Some(vertices) => {
            canvas.fill_polygon(&vertices, fill);
            if is_hollow {
                canvas.draw_outline(&vertices, colour.rgb(), ERROR_BAR_THICKNESS);
            }
        }
        None => {
            let radius = Marker::CIRCLE_RADIUS;
            canvas.fill_circle(position, radius, fill.to_rgba());
            if is_hollow {
                canvas.draw_circle(position, radius, colour.rgb(), ERROR_BAR_THICKNESS);
            }
        }
    }
}

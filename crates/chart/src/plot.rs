//! Lays out and draws a plot and its optional subplot.

use crate::axes::{HorizontalAxis, VerticalAxis, draw_frame};
use crate::canvas::Canvas;
use crate::description::{Mark, Plot};
use crate::geometry::{Margins, Rect};
use crate::marks::Viewport;
use crate::range::Range;

const MAX_SUBPLOT_HEIGHT: f64 = 96.0;
const SUBPLOT_GAP: f64 = 16.0;

/// The computed frames and axes of a plot.
pub struct PlotLayout<'a> {
    x_axis: HorizontalAxis,
    /// The main plot, followed by the subplot if there is one.
    areas: Vec<PlotArea<'a>>,
}

struct PlotArea<'a> {
    viewport: Viewport<'a>,
    y_axis: VerticalAxis,
    marks: &'a [Mark],
}

impl<'a> PlotLayout<'a> {
    /// Fits the main frame in `available_rect`. The axes and the subplot are outside
    /// `available_rect`.
    pub fn new(plot: &'a Plot, available_rect: Rect) -> Self {
        let side = available_rect.width.min(available_rect.height);
        let frame =
            if plot.equal_aspect { available_rect.top_centred(side, side) } else { available_rect };
        let [x_extent, y_extent, subplot_extent] = plot.compute_extents();
        let mut parts = vec![(&plot.y, &plot.marks, y_extent, frame)];
        if let Some(subplot) = plot.subplot.as_ref().filter(|_| subplot_extent.is_some()) {
            let height = (frame.height / 2.0).min(MAX_SUBPLOT_HEIGHT);
            let frame = Rect { top: frame.bottom() + SUBPLOT_GAP, height, ..frame };
            parts.push((&subplot.y, &subplot.marks, subplot_extent, frame));
        }

        let mut x = Range::from_axis(&plot.x, x_extent, frame.width);
        let mut areas = Vec::new();
        for (axis, marks, extent, frame) in parts {
            let mut y = Range::from_axis(axis, extent, frame.height);
            if plot.equal_aspect && areas.is_empty() {
                (x, y) = (x.widen_to_match(y), y.widen_to_match(x));
            }
            let y_axis = VerticalAxis::new(&axis.label, y, frame.height);
            areas.push(PlotArea { viewport: Viewport { frame, x, y }, y_axis, marks });
        }
        let x_axis = HorizontalAxis::new(&plot.x.label, x, frame.width);
        Self { x_axis, areas }
    }

    fn frame(&self) -> Rect {
        self.areas[0].viewport.frame
    }

    pub fn margins(&self) -> Margins {
        let axis_margins = Margins { left: self.gutter_width(), right: 0.0 };
        axis_margins.union(self.x_axis.overhang(self.frame()))
    }

    /// The maximum width of the y axes.
    fn gutter_width(&self) -> f64 {
        self.areas.iter().map(|area| area.y_axis.width()).fold(0.0, f64::max)
    }

    /// Draws the plot, and returns its bottom y coordinate.
    pub fn draw(&self, canvas: &mut Canvas) -> f64 {
        let mut bottom_frame = self.frame();
        for PlotArea { viewport, y_axis, marks } in &self.areas {
            self.x_axis.draw_grid(canvas, viewport.frame);
            y_axis.draw_grid(canvas, viewport.frame);
            // Reference lines are drawn first, so that the data cover them.
            let (reference_lines, data): (Vec<_>, Vec<_>) = marks
                .iter()
                .partition(|mark| matches!(mark, Mark::HorizontalLine(_) | Mark::Diagonal));
            for mark in reference_lines.into_iter().chain(data) {
                viewport.draw(canvas, mark);
            }

            draw_frame(canvas, viewport.frame);
            self.x_axis.draw_ticks(canvas, viewport.frame);
            y_axis.draw_left(canvas, viewport.frame, self.gutter_width());
            bottom_frame = viewport.frame;
        }
        self.x_axis.draw_labels(canvas, bottom_frame)
    }
}

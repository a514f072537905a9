//! The columns and frame sizes of a chart's grid of panels.

use crate::canvas::Canvas;
use crate::description::{Panel, PanelContent};
use crate::geometry::{Margins, Rect};
use crate::heat_map::HeatMapLayout;
use crate::plot::PlotLayout;

const COLUMN_GAP: f64 = 16.0;
/// A grid has fewer columns rather than frames narrower than this.
const MIN_COLUMN_FRAME_WIDTH: f64 = 170.0;
/// If labels would make a frame smaller than this, the chart is enlarged instead.
pub const MIN_FRAME_SIZE: f64 = 60.0;
/// The default ratio of a frame's height to its width is at most this.
const MAX_ASPECT_RATIO: f64 = 0.72;

/// The grid of panels. All have the same margins, so their frames are aligned and equal in size.
#[derive(Clone, Copy)]
pub struct Grid {
    pub column_count: usize,
    pub margins: Margins,
    /// The width reserved right of the last column.
    colour_bar_width: f64,
    requested_width: f64,
    /// `None` if it follows from the frame width.
    requested_frame_height: Option<f64>,
    is_square: bool,
}

impl Grid {
    /// The grid with the default frame height, and as many columns as fit in `width`.
    pub fn with_default_columns(panels: &[Panel], width: f64) -> Self {
        let mut grids = (2..=get_default_column_count(panels))
            .rev()
            .map(|count| Self::new(panels, count, width, None));
        grids
            .find(|grid| grid.frame_width() >= MIN_COLUMN_FRAME_WIDTH)
            .unwrap_or_else(|| Self::new(panels, 1, width, None))
    }

    pub fn new(
        panels: &[Panel],
        column_count: usize,
        width: f64,
        frame_height: Option<f64>,
    ) -> Self {
        let is_square = |panel: &Panel| match &panel.content {
            PanelContent::Plot(plot) => plot.equal_aspect,
            PanelContent::HeatMap(_) => true,
        };
        let mut grid = Self {
            column_count,
            margins: Margins::default(),
            colour_bar_width: 0.0,
            requested_width: width,
            requested_frame_height: frame_height,
            is_square: panels.iter().all(is_square),
        };
        // Fixed-point iteration: wider margins shrink the frames, which can change their labels. It
        // terminates because margins only grow and frames are at least `MIN_FRAME_SIZE` wide.
        loop {
            let previous = grid;
            for panel in panels {
                let layout = PanelLayout::new(panel, previous.available_rect(0, (0.0, 0.0)));
                grid.margins = grid.margins.union(layout.margins());
                if let PanelLayout::HeatMap(map) = layout {
                    grid.colour_bar_width =
                        grid.colour_bar_width.max(map.colour_bar_width().ceil());
                }
            }
            if (grid.margins, grid.colour_bar_width)
                == (previous.margins, previous.colour_bar_width)
            {
                return grid;
            }
        }
    }

    fn frame_gap(&self) -> f64 {
        self.margins.right + COLUMN_GAP + self.margins.left
    }

    pub fn frame_width(&self) -> f64 {
        let pitch =
            (self.requested_width - self.colour_bar_width + COLUMN_GAP) / self.column_count as f64;
        (pitch - self.frame_gap()).floor().max(MIN_FRAME_SIZE)
    }

    pub fn frame_height(&self) -> f64 {
        let max_height = [390.0, 300.0, 250.0][self.column_count.min(3) - 1];
        let aspect_ratio = if self.is_square { 1.0 } else { MAX_ASPECT_RATIO };
        let default = (aspect_ratio * self.frame_width()).min(max_height);
        self.requested_frame_height.unwrap_or(default).floor().max(MIN_FRAME_SIZE)
    }

    /// The total width, which exceeds the requested width if the frames do not fit.
    pub fn width(&self) -> f64 {
        self.column_count as f64 * (self.frame_width() + self.frame_gap()) - COLUMN_GAP
            + self.colour_bar_width
    }

    /// The rectangle available to a frame in `column` of a row whose corner is (`left`, `top`).
    pub fn available_rect(&self, column: usize, (left, top): (f64, f64)) -> Rect {
        let width = self.frame_width();
        let left = left + column as f64 * (width + self.frame_gap()) + self.margins.left;
        Rect { left, top, width, height: self.frame_height() }
    }
}

pub fn get_default_column_count(panels: &[Panel]) -> usize {
    match panels.len() {
        0 | 1 => 1,
        2 | 4 => 2,
        _ => 3,
    }
}

pub enum PanelLayout<'a> {
    Plot(PlotLayout<'a>),
    HeatMap(HeatMapLayout<'a>),
}

impl<'a> PanelLayout<'a> {
    pub fn new(panel: &'a Panel, available_rect: Rect) -> Self {
        match &panel.content {
            PanelContent::Plot(plot) => Self::Plot(PlotLayout::new(plot, available_rect)),
            PanelContent::HeatMap(map) => Self::HeatMap(HeatMapLayout::new(map, available_rect)),
        }
    }

    fn margins(&self) -> Margins {
        match self {
            Self::Plot(plot) => plot.margins(),
            Self::HeatMap(map) => map.margins(),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) -> f64 {
        match self {
            Self::Plot(plot) => plot.draw(canvas),
            Self::HeatMap(map) => map.draw(canvas),
        }
    }
}

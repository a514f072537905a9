//! Lays out and draws a heat map and its colour bar.

use plotters::style::text_anchor::HPos;

use crate::axes::{HorizontalAxis, VerticalAxis, draw_frame};
use crate::canvas::Canvas;
use crate::colour_map::COLOUR_COUNT;
use crate::description::{HeatMap, Scale};
use crate::error::ChartError;
use crate::geometry::{Margins, Rect};
use crate::palette::{FOREGROUND, select_text_colour};
use crate::range::Range;
use crate::text::Font;

const BAR_GAP: f64 = 10.0;
const BAR_WIDTH: f64 = 11.0;
/// A heat map with few rows is shorter, but at least `MIN_HEIGHT` for its colour bar.
const MAX_ROW_HEIGHT: f64 = 64.0;
const MIN_HEIGHT: f64 = 200.0;
/// Cell values use the first of these font sizes that fits every cell, and are omitted if none
/// does.
const VALUE_FONT_SIZES: [f64; 4] = [12.0, 11.0, 10.0, 9.0];
const VALUE_MARGIN: f64 = 4.0;

/// Checks that both axes are categorical and that `map.values` has one entry for each cell.
pub fn check_shape(map: &HeatMap) -> Result<(), ChartError> {
    let (Scale::Categories(rows), Scale::Categories(columns)) = (&map.y.scale, &map.x.scale) else {
        return Err(ChartError::NonCategoricalAxis);
    };
    let (row_count, column_count) = (rows.len(), columns.len());
    if map.values.len() != row_count || map.values.iter().any(|row| row.len() != column_count) {
        return Err(ChartError::HeatMapShape { row_count, column_count });
    }
    Ok(())
}

/// The computed frame and axes of a heat map.
pub struct HeatMapLayout<'a> {
    map: &'a HeatMap,
    frame: Rect,
    cell_size: (f64, f64),
    x_axis: HorizontalAxis,
    y_axis: VerticalAxis,
    bar_axis: VerticalAxis,
}

impl<'a> HeatMapLayout<'a> {
    /// Fits the frame in `available_rect`. The axes and the colour bar are outside
    /// `available_rect`.
    pub fn new(map: &'a HeatMap, available_rect: Rect) -> Self {
        let rows = map.values.len().max(1) as f64;
        let columns = map.values.first().map_or(0, Vec::len).max(1) as f64;
        let height = available_rect.height.min((rows * MAX_ROW_HEIGHT).max(MIN_HEIGHT));
        let side = height.min(available_rect.width);
        let (width, height) =
            if rows == columns { (side, side) } else { (available_rect.width, height) };

        let x = Range::new(&map.x.scale, -0.5, columns - 0.5);
        let y = Range::new(&map.y.scale, rows - 0.5, -0.5);
        Self {
            map,
            frame: available_rect.top_centred(width, height),
            cell_size: (width / columns, height / rows),
            x_axis: HorizontalAxis::new(&map.x.label, x, width),
            y_axis: VerticalAxis::new(&map.y.label, y, height),
            bar_axis: VerticalAxis::new(&map.label, map.colour_map.range(), height),
        }
    }

    pub fn margins(&self) -> Margins {
        Margins { left: self.y_axis.width(), right: 0.0 }.union(self.x_axis.overhang(self.frame))
    }

    /// The width of the colour bar with its axis, which is not part of the margins.
    pub fn colour_bar_width(&self) -> f64 {
        BAR_GAP + BAR_WIDTH + self.bar_axis.width()
    }

    /// Draws the heat map, and returns its bottom y coordinate.
    pub fn draw(&self, canvas: &mut Canvas) -> f64 {
        self.draw_cells(canvas);
        self.draw_values(canvas);
        draw_frame(canvas, self.frame);
        self.x_axis.draw_ticks(canvas, self.frame);
        self.y_axis.draw_left(canvas, self.frame, self.y_axis.width());
        self.x_axis.draw_labels(canvas, self.frame)
    }

    /// The rectangle and value of each cell that is neither `None` nor NaN.
    fn cells(&self) -> impl Iterator<Item = (Rect, f64)> {
        self.map.values.iter().enumerate().flat_map(move |(row, values)| {
            values.iter().enumerate().filter_map(move |(column, value)| {
                Some((self.cell_rect(row, column, 1), value.filter(|value| !value.is_nan())?))
            })
        })
    }

    /// The rectangle of `count` adjacent cells that start at (`row`, `column`).
    fn cell_rect(&self, row: usize, column: usize, count: usize) -> Rect {
        let (width, height) = self.cell_size;
        Rect {
            left: self.frame.left + column as f64 * width,
            top: self.frame.top + row as f64 * height,
            width: count as f64 * width,
            height,
        }
    }

    /// Merges adjacent cells of equal colour and sorts them by colour, to minimise the SVG size.
    fn draw_cells(&self, canvas: &mut Canvas) {
        let colour_map = self.map.colour_map;
        let mut runs = Vec::new();
        for (row, values) in self.map.values.iter().enumerate() {
            let colour_index =
                |value: &Option<f64>| value.and_then(|value| colour_map.colour_index(value));
            let mut column = 0;
            for run in values.chunk_by(|a, b| colour_index(a) == colour_index(b)) {
                runs.push((colour_index(&run[0]), self.cell_rect(row, column, run.len())));
                column += run.len();
            }
        }
        runs.sort_by_key(|&(colour_index, _)| colour_index);
        for (colour_index, rect) in runs {
            canvas.fill_rectangle(rect, colour_map.colour(colour_index));
        }
    }

    fn draw_values(&self, canvas: &mut Canvas) {
        let colour_map = self.map.colour_map;
        let (width, height) = self.cell_size;
        let fits = |font: &Font| {
            font.size + VALUE_MARGIN <= height
                && self.cells().all(|(_, value)| {
                    font.width(&colour_map.format_value(value)) + VALUE_MARGIN <= width
                })
        };
        let fonts = VALUE_FONT_SIZES.map(|size| Font::new(size, false, FOREGROUND));
        let Some(font) = fonts.into_iter().find(fits) else { return };
        for (cell, value) in self.cells() {
            let colour = select_text_colour(colour_map.colour(colour_map.colour_index(value)));
            let text = colour_map.format_value(value);
            canvas.draw_text(&text, cell.centre(), Font { colour, ..font }, HPos::Center);
        }
    }

    pub fn draw_colour_bar(&self, canvas: &mut Canvas) {
        let bar = Rect { left: self.frame.right() + BAR_GAP, width: BAR_WIDTH, ..self.frame };
        let height = bar.height / COLOUR_COUNT as f64;
        for colour_index in 0..COLOUR_COUNT {
            let top = bar.bottom() - (colour_index + 1) as f64 * height;
            let colour = self.map.colour_map.colour(Some(colour_index));
            canvas.fill_rectangle(Rect { top, height, ..bar }, colour);
        }
        draw_frame(canvas, bar);
        self.bar_axis.draw_right(canvas, bar);
    }
}

//! Lays out a chart from top to bottom: title, subtitle, legend, then rows of panels.

use plotters::style::text_anchor::HPos;

use crate::canvas::{self, Canvas, TextMode};
use crate::description::{Chart, Panel, Size};
use crate::grid::{Grid, MIN_FRAME_SIZE, PanelLayout, get_default_column_count};
use crate::text::Font;
use crate::{legend, minify};

const SCREEN_MARGIN: f64 = 16.0;
/// It has room for a marker or half a tick label beyond the frame.
const PRINT_MARGIN: f64 = 7.0;
const ROW_GAP: f64 = 12.0;
const TITLE_GAP: f64 = 4.0;
const LEGEND_GAP: f64 = 8.0;
const PANEL_TITLE_GAP: f64 = 6.0;
const MAX_TITLE_LINES: usize = 4;
const MAX_SUBTITLE_LINES: usize = 20;
/// The default width of a chart of 1, 2 and 3 columns.
const DEFAULT_WIDTHS: [f64; 3] = [720.0, 960.0, 1100.0];
const DEFAULT_FONT_SIZE_PT: f64 = 9.0;
const MM_PER_POINT: f64 = 25.4 / 72.0;

/// Renders the SVG. Also returns a warning if the chart is larger than its requested size.
///
/// The layout is in logical units, in which labels always have the size of `Font::LABEL`. The
/// requested font size sets the physical length of a unit.
pub fn render(chart: &Chart, text_mode: TextMode) -> (String, Option<String>) {
    let Size { width_mm, height_mm, font_size_pt } = chart.size;
    let mm_per_unit =
        font_size_pt.unwrap_or(DEFAULT_FONT_SIZE_PT) * MM_PER_POINT / Font::LABEL.size;
    let is_printed = chart.size != Size::default();
    let default_width = DEFAULT_WIDTHS[get_default_column_count(&chart.panels) - 1];
    let page = Page {
        chart,
        margin: if is_printed { PRINT_MARGIN } else { SCREEN_MARGIN },
        width: width_mm.map_or(default_width, |width| width / mm_per_unit),
    };
    let requested_height = height_mm.map(|height| height / mm_per_unit);
    let grid = page.select_grid(requested_height);
    let width = page.width.max(grid.width() + 2.0 * page.margin);
    let (svg, height) = canvas::render(text_mode, |canvas| page.draw(canvas, &grid));
    let height = height.max(requested_height.unwrap_or(0.0));
    let svg = minify::build_document(&svg, (width, height), is_printed.then_some(mm_per_unit));
    let is_enlarged = (width_mm.is_some() && width > page.width)
        || requested_height.is_some_and(|requested| height > requested);
    let warning = is_enlarged.then(|| {
        format!(
            "it does not fit its size, and is drawn at {:.0} × {:.0} mm; \
            use a larger size, a smaller font or fewer panels",
            width * mm_per_unit,
            height * mm_per_unit
        )
    });
    (svg, warning)
}

struct Page<'a> {
    chart: &'a Chart,
    margin: f64,
    width: f64,
}

impl Page<'_> {
    fn content_width(&self) -> f64 {
        (self.width - 2.0 * self.margin).max(MIN_FRAME_SIZE)
    }

    /// Selects the grid that fits `height`, if it is set, with the frames that are closest to square.
    fn select_grid(&self, height: Option<f64>) -> Grid {
        let (panels, width) = (&self.chart.panels, self.content_width());
        let default = Grid::with_default_columns(panels, width);
        let Some(height) = height else { return default };
        let shortest_side = |grid: &Grid| grid.frame_height().min(grid.frame_width());
        (1..=panels.len().min(4))
            .filter_map(|column_count| self.fit_height(column_count, height))
            .filter(|grid| grid.width() <= width)
            .max_by(|a, b| shortest_side(a).total_cmp(&shortest_side(b)))
            .unwrap_or(default)
    }

    /// Shrinks the frames until the chart is at most `height` tall, if that is possible.
    fn fit_height(&self, column_count: usize, height: f64) -> Option<Grid> {
        let panels = &self.chart.panels;
        let row_count = panels.len().div_ceil(column_count) as f64;
        let mut frame_height = height / row_count;
        while frame_height >= MIN_FRAME_SIZE {
            let grid = Grid::new(panels, column_count, self.content_width(), Some(frame_height));
            let (_, drawn_height) =
                canvas::render(TextMode::Lines, |canvas| self.draw(canvas, &grid));
            let excess = drawn_height - height;
            if excess <= 0.0 {
                return Some(grid);
            }
            // A row with a subplot shrinks by up to 1.5 times as much as its frames.
            frame_height = grid.frame_height() - (excess / row_count / 1.5).max(1.0);
        }
        None
    }

    /// Draws the chart, and returns its height.
    fn draw(&self, canvas: &mut Canvas, grid: &Grid) -> f64 {
        let mut bottom = self.draw_header(canvas);
        for row in self.chart.panels.chunks(grid.column_count) {
            bottom = Some(draw_row(canvas, row, grid, self.position_below(bottom, ROW_GAP)));
        }
        (bottom.unwrap_or(self.margin) + self.margin).ceil()
    }

    /// The top left corner of an element that is `gap` below `bottom`, or else is the first.
    fn position_below(&self, bottom: Option<f64>, gap: f64) -> (f64, f64) {
        (self.margin, bottom.map_or(self.margin, |bottom| bottom + gap))
    }

    /// Draws the title, subtitle and legend, and returns their bottom y coordinate if there is any.
    fn draw_header(&self, canvas: &mut Canvas) -> Option<f64> {
        let (chart, width, mut bottom) = (self.chart, self.content_width(), None);
        for (text, font, max_lines) in [
            (&chart.title, Font::TITLE, MAX_TITLE_LINES),
            (&chart.subtitle, Font::SUBTITLE, MAX_SUBTITLE_LINES),
        ] {
            let lines = font.wrap(text, width, max_lines);
            if !lines.is_empty() {
                let position = self.position_below(bottom, TITLE_GAP);
                bottom = Some(canvas.draw_paragraph(&lines, position, font, HPos::Left));
            }
        }
        if !chart.legend.is_empty() {
            let position = self.position_below(bottom, LEGEND_GAP);
            bottom = Some(legend::draw_legend(canvas, &chart.legend, position, width));
        }
        bottom
    }
}

/// Draws panels with top-aligned frames, and returns the row's bottom y coordinate.
fn draw_row(canvas: &mut Canvas, row: &[Panel], grid: &Grid, (left, top): (f64, f64)) -> f64 {
    let font = Font::PANEL_TITLE;
    // A title is centred on its frame, and may extend equally far into both margins.
    let width = grid.frame_width() + 2.0 * grid.margins.left.min(grid.margins.right);
    let wrap = |panel: &Panel| font.wrap(&panel.title, width, MAX_TITLE_LINES);
    let titles: Vec<Vec<String>> = row.iter().map(wrap).collect();
    let title_bottom = top + font.height(titles.iter().map(Vec::len).max().unwrap_or(0));
    let frame_top = if title_bottom > top { title_bottom + PANEL_TITLE_GAP } else { top };
    let mut bottom = top;
    for (column, (panel, title)) in row.iter().zip(&titles).enumerate() {
        let available_rect = grid.available_rect(column, (left, frame_top.round()));
        let title_top = title_bottom - font.height(title.len());
        canvas.draw_paragraph(title, (available_rect.x_at(0.5), title_top), font, HPos::Center);
        let layout = PanelLayout::new(panel, available_rect);
        bottom = bottom.max(layout.draw(canvas));
        if let PanelLayout::HeatMap(map) = layout
            && column + 1 == row.len()
        {
            map.draw_colour_bar(canvas);
        }
    }
    bottom
}

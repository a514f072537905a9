//! Paginates charts, and renders them as SVG, PNG and PDF files.

use std::collections::HashSet;
use std::iter;

use intident_chart::{
    Chart, Colour, Images, LegendEntry, LegendKey, Panel, PanelContent, Plot, Size,
};
use intident_sim::experiment::PlotOptions;
use intident_sim::{CellResult, Results};
use maud::{PreEscaped, html};
use rayon::prelude::*;

use crate::{File, ReportError, sweep};

/// The formats in which each plot is written.
pub const EXTENSIONS: [&str; 3] = ["svg", "png", "pdf"];

const PANELS_PER_FILE: usize = 12;
const MAX_PANELS: usize = 6 * PANELS_PER_FILE;

/// The width of the version of a chart that a page shows on a narrow screen: 376 pixels.
const NARROW_WIDTH_MM: f64 = 99.5;

/// A named chart before pagination and rendering.
pub struct ChartSpec {
    name: String,
    pub(super) chart: Chart,
    /// Explanations that the page shows under the chart.
    notes: Vec<String>,
    pub(super) warnings: Vec<String>,
    /// Whether the title and the caption are drawn in the image.
    has_heading: bool,
}

impl ChartSpec {
    /// Builds a chart with a panel for each of the first `MAX_PANELS` of `items` that has data.
    pub(super) fn new<T>(
        title: &str,
        subtitle: String,
        items: &[T],
        build_panel: impl Fn(&T) -> Panel,
    ) -> Self {
        let (mut panels, mut empty_panel_titles, mut warnings) =
            (Vec::new(), Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            if let Some(Panel { title, .. }) = panels.get(MAX_PANELS - 1) {
                warnings.push(format!(
                    "the limit of {MAX_PANELS} panels omits {} after “{title}”; the CSV file has every value",
                    items.len() - index
                ));
                break;
            }
            match build_panel(item) {
                panel if panel.content.has_data() => panels.push(panel),
                panel => empty_panel_titles.push(panel.title),
            }
        }
        let mut notes = Vec::new();
        if !panels.is_empty() && !empty_panel_titles.is_empty() {
            let titles = sweep::format_list(&empty_panel_titles, "; ", 6);
            notes.push(format!("Omitted for lack of values: {titles}."));
        }
        let chart = Chart { title: title.into(), subtitle, panels, ..Chart::default() };
        Self { name: String::new(), chart, notes, warnings, has_heading: true }
    }

    /// Builds a chart with a plot for each cell, whose title is the cell's swept levels.
    pub(super) fn from_cells(
        title: &str,
        subtitle: String,
        results: &Results,
        build_plot: impl Fn(&CellResult) -> Plot,
    ) -> Self {
        let factors = sweep::list_swept_factors(results);
        Self::new(title, subtitle, &results.cells, |result| Panel {
            title: sweep::format_levels(results, &result.cell, &factors),
            content: PanelContent::Plot(build_plot(result)),
        })
    }

    pub(super) fn add_legend_entry(&mut self, label: &str, colour: Colour, key: LegendKey) {
        self.chart.legend.push(LegendEntry { label: label.into(), colour, key });
    }

    pub(super) fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn with_notes(mut self, notes: Vec<String>) -> Self {
        self.notes.splice(..0, notes);
        self
    }

    /// Applies the size and the title in `options`.
    pub(super) fn with_options(mut self, options: &PlotOptions) -> Self {
        let &PlotOptions { width_mm, height_mm, font_size_pt, .. } = options;
        self.chart.size = Size { width_mm, height_mm, font_size_pt };
        match options.title.as_deref() {
            Some("") => self.has_heading = false,
            Some(title) => self.chart.title = title.into(),
            None => {}
        }
        self
    }

    /// Splits the panels into the charts `NAME`, `NAME-2` and so on. A chart without panels states
    /// the cause, so that its files still exist.
    fn paginate(&self) -> Vec<(String, Chart)> {
        if self.chart.panels.is_empty() {
            let notes = self.notes.join(" ");
            let subtitle = format!("There are no values to plot. {notes} {}", self.chart.subtitle);
            let chart = Chart { subtitle, legend: Vec::new(), ..self.chart.clone() };
            return vec![(self.name.clone(), chart)];
        }
        let pages = self.chart.panels.chunks(PANELS_PER_FILE);
        let page_count = pages.len();
        let build_page = |(panels, page): (&[Panel], usize)| {
            let mut chart = Chart { panels: panels.to_vec(), ..self.chart.clone() };
            if page_count > 1 {
                chart.title += &format!(" ({page} of {page_count})");
            }
            let suffix = if page > 1 { format!("-{page}") } else { String::new() };
            (format!("{}{suffix}", self.name), chart)
        };
        pages.zip(1..).map(build_page).collect()
    }

    fn render_page(
        &self,
        name: String,
        chart: Chart,
    ) -> Result<(RenderedChart, Images), ReportError> {
        let error = |source| ReportError::Chart { name: name.clone(), source };
        let has_panels = !chart.panels.is_empty();
        let mut image = chart.clone();
        if !self.has_heading && has_panels {
            (image.title, image.subtitle) = Default::default();
        }
        let images = image.render().map_err(error)?;
        image.size = Size { width_mm: Some(NARROW_WIDTH_MM), ..Size::default() };
        let narrow_svg = image.render_svg().map_err(error)?;
        let markup = html! {
            .wide { (PreEscaped(&images.svg)) }
            .narrow { (PreEscaped(narrow_svg)) }
            @if has_panels {
                p.note {
                    @if !self.has_heading { b { (chart.title) "." } " " (chart.subtitle) " " }
                    (self.notes.join(" "))
                }
            }
        };
        Ok((RenderedChart { name, title: chart.title, svg: markup.into_string() }, images))
    }
}

/// One rendered page of a chart.
#[derive(Debug, Clone)]
pub struct RenderedChart {
    /// The stem of its files.
    pub name: String,
    pub title: String,
    /// HTML with its SVG for wide and for narrow screens, and its notes.
    pub svg: String,
}

/// The rendered charts of one report.
#[derive(Debug, Clone)]
pub struct RenderedCharts {
    pub pages: Vec<RenderedChart>,
    pub warnings: Vec<String>,
}

impl RenderedCharts {
    /// Renders `specs` in parallel, and also returns their SVG, PNG and PDF files.
    pub fn render(specs: Vec<ChartSpec>) -> Result<(Self, Vec<File>), ReportError> {
        let (mut names, mut unrendered_pages) = (HashSet::new(), Vec::new());
        for spec in &specs {
            for (stem, chart) in spec.paginate() {
                // Unnamed plots of one measure are numbered. Some file systems ignore case.
                let mut candidates =
                    iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
                let name = candidates.find(|name| names.insert(name.to_lowercase()));
                unrendered_pages.extend(name.map(|name| (spec, name, chart)));
            }
        }
        let rendered_pages: Vec<_> = (unrendered_pages.into_par_iter())
            .map(|(spec, name, chart)| spec.render_page(name, chart))
            .collect::<Result<_, _>>()?;

        let mut warnings: Vec<_> =
            specs.iter().flat_map(|spec| format_warnings(&spec.name, &spec.warnings)).collect();
        let (mut pages, mut files) = (Vec::new(), Vec::new());
        for (page, images) in rendered_pages {
            warnings.extend(format_warnings(&page.name, &images.warnings));
            let contents = [images.svg.into(), images.png, images.pdf];
            for (extension, bytes) in EXTENSIONS.iter().zip(contents) {
                files.push(File::new(format!("{}.{extension}", page.name), bytes));
            }
            pages.push(page);
        }
        Ok((Self { pages, warnings }, files))
    }
}

fn format_warnings(name: &str, warnings: &[String]) -> impl Iterator<Item = String> {
    warnings.iter().map(move |warning| format!("plot `{name}`: {warning}"))
}

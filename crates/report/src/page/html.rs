//! The document template, and HTML fragments that several pages use.

use intident_sim::format::format_significant;
use intident_sim::{Results, VERSION};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::File;
use crate::plot::{EXTENSIONS, RenderedCharts};

/// An experiment's results and charts. Its files are in the subdirectory `name`.
pub struct ExperimentReport<'a> {
    pub name: &'a str,
    pub results: &'a Results,
    pub charts: &'a RenderedCharts,
}

impl ExperimentReport<'_> {
    /// The experiment's title, or `name` if it has none.
    pub fn title(&self) -> &str {
        self.results.experiment.title.as_deref().unwrap_or(self.name)
    }

    /// The relative URL of the experiment's subdirectory, with a trailing slash.
    pub fn directory_url(&self) -> String {
        const ENCODED_CHARACTERS: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');
        format!("./{}/", utf8_percent_encode(self.name, ENCODED_CHARACTERS))
    }
}

/// Wraps `body` in a complete HTML document named `report.html`.
pub fn render_document(title: &str, body: Markup) -> File {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                footer { "Made by intident " (VERSION) "." }
            }
        }
    };
    File::new("report.html", page.into_string() + "\n")
}

/// Renders every chart inline, with links to its files under `directory_url`, and their warnings.
pub fn render_charts(charts: &RenderedCharts, directory_url: &str) -> Markup {
    html! {
        @for page in &charts.pages {
            figure aria-label=(page.title) {
                (PreEscaped(&page.svg))
                figcaption {
                    @for (index, extension) in EXTENSIONS.iter().enumerate() {
                        @if index > 0 { " · " }
                        a href={ (directory_url) (page.name) "." (extension) } { (page.name) "." (extension) }
                    }
                }
            }
        }
        (render_warnings(&charts.warnings))
    }
}

pub fn render_warnings(warnings: &[String]) -> Markup {
    html! { @for warning in warnings { p.warning { "Warning: " (warning) "." } } }
}

/// Renders a table cell with `value`, which is empty for `None`.
pub fn render_number_cell(value: Option<f64>) -> Markup {
    html! { td.number { @if let Some(value) = value { (format_number(value, 5)) } } }
}

/// Renders a table cell with `value` ± `mcse`, rounded to the second significant digit of `mcse`.
pub fn render_estimate_cell(value: Option<f64>, mcse: Option<f64>) -> Markup {
    let Some((value, mcse)) = value.zip(mcse).filter(|(_, mcse)| *mcse > 0.0) else {
        return render_number_cell(value);
    };
    let magnitude = |value: f64| value.abs().log10().floor();
    let digit_count = (magnitude(value) - magnitude(mcse) + 2.0).clamp(1.0, 7.0) as usize;
    html! { td.number { (format_number(value, digit_count)) " ± " (format_number(mcse, 2)) } }
}

/// Formats `value` to `digit_count` significant digits with a Unicode minus. Integers are exact.
pub fn format_number(value: f64, digit_count: usize) -> String {
    let is_integer = value.fract() == 0.0 && value != 0.0 && value.abs() < 1e7;
    if is_integer { value.to_string() } else { format_significant(value, digit_count) }
        .replace('-', "−")
}

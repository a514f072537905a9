//! Renders a chart in each file format.

use resvg::usvg::{Options, Resolvers, Tree};

use crate::canvas::TextMode;
use crate::description::{Chart, PanelContent, Size};
use crate::error::ChartError;
use crate::{fonts, heat_map, layout, pdf, raster};

const SCREEN_DPI: f32 = 192.0;
const PRINT_DPI: f32 = 600.0;
const MAX_LISTED_CHARACTERS: usize = 12;

/// A chart in each file format.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Images {
    /// An SVG document, in which text is text.
    pub svg: String,
    /// A bitmap at 192 dpi, or 600 dpi if a size is set, of at most 6 million pixels.
    pub png: Vec<u8>,
    /// A vector PDF, in which text is outlines.
    pub pdf: Vec<u8>,
    /// A message for each way in which the images differ from the description.
    pub warnings: Vec<String>,
}

impl Chart {
    /// Renders the chart as an SVG document, for use as a file or inline in HTML.
    ///
    /// # Errors
    ///
    /// Fails if a heat map's values do not match its axes, or if heat maps differ in `colour_map`.
    /// Non-finite and out-of-range data values are not errors.
    pub fn render_svg(&self) -> Result<String, ChartError> {
        self.check_heat_maps()?;
        Ok(layout::render(self, TextMode::Lines).0)
    }

    /// Renders the chart as SVG, PNG and PDF.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::render_svg`] does, or if the PNG cannot be encoded.
    pub fn render(&self) -> Result<Images, ChartError> {
        self.check_heat_maps()?;
        let (svg, size_warning) = layout::render(self, TextMode::Lines);
        let mut warnings = Vec::from_iter(size_warning);
        if self.size != Size::default() && svg.contains('…') {
            warnings.push("a label is shortened; enlarge the plot or shorten the label".into());
        }
        let missing = fonts::find_missing_characters(&svg);
        if !missing.is_empty() {
            warnings.push(format!(
                "no installed font has the characters {}, so the PNG and the PDF show boxes; \
                install a font for that script, such as Noto Sans",
                String::from_iter(missing.into_iter().take(MAX_LISTED_CHARACTERS))
            ));
        }
        let tree = if svg.chars().all(fonts::is_embedded) {
            parse_svg(&svg)?
        } else {
            parse_svg(&layout::render(self, TextMode::FontRuns).0)?
        };
        let dpi = if self.size == Size::default() { SCREEN_DPI } else { PRINT_DPI };
        let png = raster::render_png(&tree, dpi)?;
        Ok(Images { svg, png, pdf: pdf::render_pdf(&tree), warnings })
    }

    fn check_heat_maps(&self) -> Result<(), ChartError> {
        let mut colour_map = None;
        for panel in &self.panels {
            if let PanelContent::HeatMap(map) = &panel.content {
                heat_map::check_shape(map)?;
                if *colour_map.get_or_insert(map.colour_map) != map.colour_map {
                    return Err(ChartError::ColourMapMismatch);
                }
            }
        }
        Ok(())
    }
}

pub fn parse_svg(svg: &str) -> Result<Tree, ChartError> {
    let resolvers = Resolvers { font: &fonts::Resolver, ..Resolvers::default() };
    Tree::from_str(svg, &Options::default(), &resolvers)
        .map_err(|error| ChartError::Svg(error.to_string()))
}

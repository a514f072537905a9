//! Renders a declarative [`Chart`] as SVG, PNG and PDF.
//!
//! The crate contains no statistics. Lengths are in logical units (CSS pixels), and y increases
//! downwards. Output is deterministic, and a system font is used only for characters that the
//! embedded font lacks.

mod axes;
mod canvas;
mod colour_map;
mod description;
mod error;
mod extent;
mod fonts;
mod geometry;
mod grid;
mod heat_map;
mod layout;
mod legend;
mod marks;
mod minify;
mod number;
mod palette;
mod pdf;
mod plot;
mod range;
mod raster;
mod render;
#[cfg(test)]
mod tests;
mod text;
mod ticks;

pub use description::{
    Axis, Chart, Colour, ColourMap, DashPattern, HeatMap, LegendEntry, LegendKey, Limits, Mark,
    Panel, PanelContent, Plot, Point, Scale, Size, Subplot,
};
pub use error::ChartError;
pub use render::Images;

//! Minifies plotters' SVG output.
//!
//! plotters repeats every style attribute on every element. Consecutive elements with the same
//! style are merged into one path or group. Text content keeps plotters' XML escaping.

use crate::canvas::UNITS_PER_PIXEL;
use crate::text::FAMILY;

/// Verdana has nearly the same glyph widths as DejaVu Sans, and the others are narrower.
const FALLBACK_FAMILIES: &str = "Verdana, Helvetica, Arial, sans-serif";

/// Builds the minified document, with a white background of `width` × `height` logical units.
/// Its size is in millimetres if `mm_per_pixel` is set, and otherwise in pixels.
pub fn build_document(
    plotters_svg: &str,
    (width, height): (f64, f64),
    mm_per_pixel: Option<f64>,
) -> String {
    let (view_width, view_height) = (width * UNITS_PER_PIXEL, height * UNITS_PER_PIXEL);
    let [width, height] = [width, height].map(|length| match mm_per_pixel {
        Some(scale) => format!("{}mm", (length * scale * 1e3).round() / 1e3),
        None => length.to_string(),
    });
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {view_width} {view_height}\" font-family=\"'{FAMILY}', {FALLBACK_FAMILIES}\" \
         stroke-linecap=\"round\" stroke-linejoin=\"round\">\n\
         <rect width=\"{view_width}\" height=\"{view_height}\" fill=\"#FFFFFF\"/>\n"
    );
    let shapes: Vec<Shape> = plotters_svg.split('<').filter_map(Shape::parse).collect();
    for run in shapes.chunk_by(|a, b| a.is_path == b.is_path && a.style == b.style) {
        let style = &run[0].style;
        let bodies: String = run.iter().map(|shape| shape.body.as_str()).collect();
        svg += &if run[0].is_path {
            format!("<path{style} d=\"{bodies}\"/>\n")
        } else {
            format!("<g{style}>{bodies}</g>\n")
        };
    }
    svg + "</svg>\n"
}

struct Shape {
    /// The attributes that consecutive shapes can share.
    style: String,
    /// Path data if `is_path`, and otherwise a complete element.
    body: String,
    is_path: bool,
}

impl Shape {
    /// Parses the text between two `<` characters. Returns `None` unless it is a canvas shape.
    fn parse(element: &str) -> Option<Self> {
        let (tag, content) = element.split_once('>')?;
        let (name, _) = tag.split_once(' ')?;
        let find_attribute = |key: &str| {
            let (_, rest) = tag.split_once(&format!(" {key}=\""))?;
            Some(rest.split_once('"')?.0.trim_end())
        };
        let copy_attributes = |keys: &[&str]| -> String {
            let format_attribute =
                |key: &&str| Some(format!(" {key}=\"{}\"", find_attribute(key)?));
            keys.iter().filter_map(format_attribute).collect()
        };

        let mut style = match find_attribute("fill")? {
            "none" => copy_attributes(&["fill", "stroke", "stroke-width"]),
            _ => copy_attributes(&["fill"]),
        };
        // Unlike `opacity`, `fill-opacity` applies to each child of a group, so overlaps darken.
        if let Some(opacity) = find_attribute("opacity").filter(|&opacity| opacity != "1") {
            style += &format!(" fill-opacity=\"{opacity}\"");
        }
        let body = match name {
            "polyline" => format!("M{}", find_attribute("points")?),
            "polygon" => format!("M{}z", find_attribute("points")?),
            "rect" => {
                // Anti-aliasing would leave light gaps between the cells of a heat map.
                style += " shape-rendering=\"crispEdges\"";
                let (x, y) = (find_attribute("x")?, find_attribute("y")?);
                let (width, height) = (find_attribute("width")?, find_attribute("height")?);
                format!("M{x},{y}h{width}v{height}h-{width}z")
            }
            "circle" => format!("<circle{}/>", copy_attributes(&["cx", "cy", "r"])),
            "text" => {
                let size: f64 = find_attribute("font-size")?.parse().ok()?;
                style += &format!(" font-size=\"{size:.0}\"");
                style += &copy_attributes(&["font-weight", "text-anchor"]);
                let attributes = copy_attributes(&["x", "y", "transform"]);
                format!("<text{attributes}>{}</text>", content.trim())
            }
            _ => return None,
        };
        let is_path = !matches!(name, "circle" | "text");
        Some(Self { style, body, is_path })
    }
}

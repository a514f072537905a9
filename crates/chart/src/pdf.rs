//! Converts a chart's SVG to a vector PDF. Text becomes outlines, so no font is embedded.

use std::collections::BTreeSet;

use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use resvg::tiny_skia::{PathSegment, Point};
use resvg::usvg::{Group, Node, Paint, Path, ShapeRendering, Tree};

const POINTS_PER_CSS_PIXEL: f32 = 0.75;
const COMPRESSION_LEVEL: u8 = 3;
/// The outline that closes the anti-aliasing gaps between the cells of a heat map, in SVG units.
const CELL_OUTLINE_WIDTH: f32 = 4.0;

/// Renders `tree` as one page of the same size. It supports what the canvas draws: paths and text
/// in solid colours, with round caps and joins.
pub fn render_pdf(tree: &Tree) -> Vec<u8> {
    let scale = POINTS_PER_CSS_PIXEL;
    let (width, height) = (tree.size().width() * scale, tree.size().height() * scale);
    let mut painter = Painter { content: Content::new(), opacities: BTreeSet::new() };
    // In a PDF, y increases upwards.
    painter.content.transform([scale, 0.0, 0.0, -scale, 0.0, height]);
    painter.content.set_line_cap(LineCapStyle::RoundCap).set_line_join(LineJoinStyle::RoundJoin);
    painter.draw_group(tree.root());

    let [catalog_id, pages_id, page_id, content_id] = [1, 2, 3, 4].map(Ref::new);
    let mut pdf = Pdf::new();
    pdf.catalog(catalog_id).pages(pages_id);
    pdf.pages(pages_id).kids([page_id]).count(1);
    let mut page = pdf.page(page_id);
    page.parent(pages_id).media_box(Rect::new(0.0, 0.0, width, height)).contents(content_id);
    let mut resources = page.resources();
    let mut states = resources.ext_g_states();
    for opacity in painter.opacities {
        let state = states.insert(Name(format_state_name(opacity).as_bytes()));
        state.dict().pair(Name(b"ca"), f32::from(opacity) / 255.0);
    }
    states.finish();
    resources.finish();
    page.finish();
    let stream =
        miniz_oxide::deflate::compress_to_vec_zlib(&painter.content.finish(), COMPRESSION_LEVEL);
    pdf.stream(content_id, &stream).filter(Filter::FlateDecode);
    pdf.finish()
}

fn format_state_name(opacity: u8) -> String {
    format!("Opacity{opacity}")
}

fn to_rgb(paint: &Paint) -> Option<[f32; 3]> {
    let Paint::Color(colour) = paint else { return None };
    Some([colour.red, colour.green, colour.blue].map(|channel| f32::from(channel) / 255.0))
}

struct Painter {
    content: Content,
    /// The fill opacities below 255 that `content` refers to.
    opacities: BTreeSet<u8>,
}

impl Painter {
    fn draw_group(&mut self, group: &Group) {
        let matrix = group.transform();
        self.content.save_state();
        if !matrix.is_identity() {
            self.content
                .transform([matrix.sx, matrix.ky, matrix.kx, matrix.sy, matrix.tx, matrix.ty]);
        }
        for node in group.children() {
            match node {
                Node::Group(group) => self.draw_group(group),
                Node::Text(text) => self.draw_group(text.flattened()),
                Node::Path(path) => self.draw_path(path),
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
    }

    fn draw_path(&mut self, path: &Path) {
        let fill =
            path.fill().and_then(|fill| Some((to_rgb(fill.paint())?, fill.opacity().to_u8())));
        let stroke = match path.stroke() {
            Some(stroke) => to_rgb(stroke.paint()).zip(Some(stroke.width().get())),
            None => fill
                .filter(|_| path.rendering_mode() == ShapeRendering::CrispEdges)
                .map(|(colour, _)| (colour, CELL_OUTLINE_WIDTH)),
        };
        self.content.save_state();
        if let Some(([red, green, blue], opacity)) = fill {
            self.content.set_fill_rgb(red, green, blue);
            if opacity < u8::MAX {
                self.opacities.insert(opacity);
                self.content.set_parameters(Name(format_state_name(opacity).as_bytes()));
            }
        }
        if let Some(([red, green, blue], width)) = stroke {
            self.content.set_stroke_rgb(red, green, blue).set_line_width(width);
        }
        self.add_segments(path);
        match (fill, stroke) {
            (Some(_), Some(_)) => self.content.fill_nonzero_and_stroke(),
            (Some(_), None) => self.content.fill_nonzero(),
            (None, Some(_)) => self.content.stroke(),
            (None, None) => self.content.end_path(),
        };
        self.content.restore_state();
    }

    fn add_segments(&mut self, path: &Path) {
        // An eighth of an SVG unit is below 1/700 of the font size, and keeps the numbers short.
        let round = |point: Point| [point.x, point.y].map(|value| (value * 8.0).round() / 8.0);
        let mut position = Point::zero();
        for segment in path.data().segments() {
            let (operator, points): (_, &[Point]) = match segment {
                PathSegment::MoveTo(end) => ("m", &[end]),
                PathSegment::LineTo(end) => ("l", &[end]),
                PathSegment::CubicTo(first, second, end) => ("c", &[first, second, end]),
                PathSegment::QuadTo(control, end) => {
                    // The control points of the equal cubic curve.
                    let elevate = |point: Point| {
                        Point::from_xy(
                            (point.x + 2.0 * control.x) / 3.0,
                            (point.y + 2.0 * control.y) / 3.0,
                        )
                    };
                    ("c", &[elevate(position), elevate(end), end])
                }
                PathSegment::Close => ("h", &[]),
            };
            self.content.op(operator).operands(points.iter().copied().flat_map(round));
            position = points.last().copied().unwrap_or(position);
        }
    }
}

//! Rasterises a chart's SVG to PNG.

use std::io::Write;

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::Tree;

use crate::error::ChartError;

const CSS_PIXELS_PER_INCH: f32 = 96.0;
const METRES_PER_INCH: f32 = 0.0254;
/// Limits the bitmap to 24 MB, at 4 bytes per pixel.
const MAX_PIXELS: f32 = 6e6;

/// Renders `tree` at `dpi`, or at the highest resolution that gives at most `MAX_PIXELS`.
pub fn render_png(tree: &Tree, dpi: f32) -> Result<Vec<u8>, ChartError> {
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = (dpi / CSS_PIXELS_PER_INCH).min((MAX_PIXELS / (width * height)).sqrt());
    let mut bitmap = Pixmap::new((width * scale) as u32, (height * scale) as u32)
        .ok_or_else(|| ChartError::Png("the bitmap's width or height is 0".into()))?;
    bitmap.fill(Color::WHITE);
    resvg::render(tree, Transform::from_scale(scale, scale), &mut bitmap.as_mut());
    encode_png(bitmap, scale * CSS_PIXELS_PER_INCH)
        .map_err(|error| ChartError::Png(error.to_string()))
}

fn encode_png(bitmap: Pixmap, dpi: f32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, bitmap.width(), bitmap.height());
    encoder.set_color(png::ColorType::Rgb);
    let density = (dpi / METRES_PER_INCH).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: density,
        yppu: density,
        unit: png::Unit::Meter,
    }));
    // Images with large uniform areas compress best without a filter.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 20)?;
    let mut rgb_row = vec![[0; 3]; bitmap.width() as usize];
    for row in bitmap.data().as_chunks::<4>().0.chunks(rgb_row.len()) {
        for (rgb, &[red, green, blue, _]) in rgb_row.iter_mut().zip(row) {
            *rgb = [red, green, blue];
        }
        stream.write_all(rgb_row.as_flattened())?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}

//! A figure as PNG. A large image is painted and compressed in horizontal bands.

use std::io::{self, Write};
use std::ops::Range;

use resvg::tiny_skia::{Color, Pixmap, Transform};

use super::SVG_DPI;
use super::text::parse;
use crate::plot::drawing::Drawing;

/// The pixels in an inch of a PNG for print.
const PRINT_DPI: f32 = 300.0;
const METRES_PER_INCH: f32 = 0.0254;
/// A band takes this share of the memory budget, which is within what the program keeps for itself.
const BAND_SHARE: f64 = 1.0 / 16.0;
/// The bytes of a band at least and at most. A figure of the usual size fits in the largest.
const BAND_BYTES: [f64; 2] = [(2 << 20) as f64, (24 << 20) as f64];
/// The rows beyond its outline that antialiasing may colour.
const FRINGE: f32 = 2.0;

pub fn write(
    mut drawing: Drawing,
    is_in_pixels: bool,
    memory_budget: u64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let dpi = if is_in_pixels { SVG_DPI } else { PRINT_DPI };
    let size = parse(&drawing.blank()).map_err(io::Error::other)?.size();
    let width = (size.width() * dpi / SVG_DPI).round() as u32;
    let height = (size.height() * dpi / SVG_DPI).round() as u32;
    let scale = Transform::from_scale(width as f32 / size.width(), height as f32 / size.height());
    let mut band = Pixmap::new(width, band_height(width, memory_budget).min(height))
        .ok_or_else(|| io::Error::other("the figure is too large"))?;

    let mut writer = encoder(out, width, height, dpi).write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    let mut layers = Layers { rows: vec![0.0..f32::INFINITY; drawing.layers()], scale };
    let mut opaque_row = Vec::new();
    for top in (0..height).step_by(band.height() as usize) {
        layers.paint(&mut drawing, top as f32, &mut band)?;
        for row in band.data().chunks_exact(4 * width as usize).take((height - top) as usize) {
            opaque_row.clear();
            for rgba in row.chunks_exact(4) {
                opaque_row.extend_from_slice(&rgba[..3]);
            }
            stream.write_all(&opaque_row)?;
        }
    }
    stream.finish()?;
    Ok(writer.finish()?)
}

fn band_height(width: u32, memory_budget: u64) -> u32 {
    let bytes = (BAND_SHARE * memory_budget as f64).clamp(BAND_BYTES[0], BAND_BYTES[1]);
    (bytes / (4.0 * f64::from(width))).ceil() as u32
}

fn encoder(
    out: &mut dyn Write,
    width: u32,
    height: u32,
    dpi: f32,
) -> png::Encoder<'static, &mut dyn Write> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let per_metre = (dpi / METRES_PER_INCH).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder
}

/// Where the layers of a drawing lie in the image.
struct Layers {
    /// The rows that each may colour. They are all of them until it has been parsed once.
    rows: Vec<Range<f32>>,
    scale: Transform,
}

impl Layers {
    /// Paints the rows from `top` on. Only one layer at a time is in memory.
    fn paint(&mut self, drawing: &mut Drawing, top: f32, band: &mut Pixmap) -> io::Result<()> {
        let bottom = top + band.height() as f32;
        band.fill(Color::WHITE);
        for (index, rows) in self.rows.iter_mut().enumerate() {
            if rows.end < top || rows.start > bottom {
                continue;
            }
            let tree = parse(&drawing.layer(index)?).map_err(io::Error::other)?;
            let outline = tree.root().stroke_bounding_box();
            rows.start = outline.top() * self.scale.sy - FRINGE;
            rows.end = outline.bottom() * self.scale.sy + FRINGE;
            resvg::render(&tree, self.scale.post_translate(0.0, -top), &mut band.as_mut());
        }
        Ok(())
    }
}

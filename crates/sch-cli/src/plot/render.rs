//! From SVG to PNG and to PDF.

use std::io::{self, Write};
use std::sync::Arc;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Language, Source};
use resvg::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

/// The pixels of SVG in an inch, and those of a PNG for print.
const SVG_DPI: f32 = 96.0;
const PRINT_DPI: f32 = 300.0;
/// The font that is built in, for a machine that has neither Helvetica nor Arial.
const OWN_FAMILY: &str = "DejaVu Sans Condensed";

pub fn png(svg: &str, is_in_pixels: bool, out: &mut dyn Write) -> io::Result<()> {
    let (tree, dpi) = (parse(svg)?, if is_in_pixels { SVG_DPI } else { PRINT_DPI });
    let size = tree.size();
    let [width, height] = [size.width(), size.height()].map(|side| (side * dpi / SVG_DPI).round());
    let mut pixels = Pixmap::new(width as u32, height as u32)
        .ok_or_else(|| io::Error::other("the figure is too large"))?;
    pixels.fill(resvg::tiny_skia::Color::WHITE);
    resvg::render(
        &tree,
        Transform::from_scale(width / size.width(), height / size.height()),
        &mut pixels.as_mut(),
    );

    let (mut encoder, per_metre) =
        (png::Encoder::new(out, pixels.width(), pixels.height()), (dpi / 0.0254).round() as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    let mut opaque = Vec::with_capacity(pixels.data().len());
    pixels.data().chunks_exact(4).for_each(|pixel| opaque.extend_from_slice(&pixel[..3]));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&opaque)?;
    Ok(writer.finish()?)
}

/// The text stays text, and its font is embedded.
pub fn pdf(svg: &str, out: &mut dyn Write) -> io::Result<()> {
    let pdf =
        svg2pdf::to_pdf(&parse(svg)?, ConversionOptions::default(), PageOptions { dpi: SVG_DPI });
    out.write_all(&pdf.map_err(|cause| io::Error::other(cause.to_string()))?)
}

fn parse(svg: &str) -> io::Result<Tree> {
    let (mut own, mut options) = (Database::new(), Options::default());
    for font in [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold()] {
        own.load_font_source(Source::Binary(Arc::new(font)));
    }
    let fonts = options.fontdb_mut();
    for mut face in own.faces().cloned() {
        // It calls itself DejaVu Sans, as a wider font that many machines have does.
        face.families = vec![(OWN_FAMILY.to_owned(), Language::English_UnitedStates)];
        fonts.push_face_info(face);
    }
    fonts.load_system_fonts();
    fonts.set_sans_serif_family(OWN_FAMILY);
    Tree::from_str(svg, &options).map_err(io::Error::other)
}

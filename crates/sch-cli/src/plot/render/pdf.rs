//! A figure as PDF. Its text stays text, and its fonts are embedded.

use std::collections::HashMap;
use std::io::{self, Write};

use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref};
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result};
use svg2pdf::ConversionOptions;

use super::SVG_DPI;
use super::fonts::FONTS;
use super::text::parse;
use crate::plot::drawing::Drawing;

const POINTS_PER_INCH: f32 = 72.0;

/// Each layer is converted and compressed by itself, and becomes a form that covers the page.
pub fn write(mut drawing: Drawing, out: &mut dyn Write) -> io::Result<()> {
    let mut pdf = Pdf::new();
    let mut next_id = Ref::new(1);
    let mut forms = Vec::new();
    for index in 0..drawing.layers() {
        let tree = parse(&drawing.layer(index)?).map_err(io::Error::other)?;
        let (chunk, form) = svg2pdf::to_chunk(&tree, ConversionOptions::default())
            .map_err(|cause| io::Error::other(cause.to_string()))?;
        let mut new_ids = HashMap::new();
        chunk.renumber_into(&mut pdf, |old| *new_ids.entry(old).or_insert_with(|| next_id.bump()));
        forms.push((format!("Layer{index}"), new_ids[&form]));
    }

    let size = parse(&drawing.blank()).map_err(io::Error::other)?.size();
    let width = size.width() * (POINTS_PER_INCH / SVG_DPI);
    let height = size.height() * (POINTS_PER_INCH / SVG_DPI);
    add_page(&mut pdf, next_id, Rect::new(0.0, 0.0, width, height), &forms);
    out.write_all(&pdf.finish())
}

/// Adds the only page, which shows these named forms in order.
fn add_page(pdf: &mut Pdf, mut next_id: Ref, area: Rect, forms: &[(String, Ref)]) {
    let [catalog_id, pages_id, page_id, content_id] = std::array::from_fn(|_| next_id.bump());
    pdf.catalog(catalog_id).pages(pages_id);
    pdf.pages(pages_id).count(1).kids([page_id]);

    let forms = forms.iter().map(|(name, id)| (Name(name.as_bytes()), *id));
    let mut page = pdf.page(page_id);
    page.parent(pages_id).media_box(area).contents(content_id);
    page.resources().x_objects().pairs(forms.clone());
    page.finish();

    // A form is one point wide and high.
    let mut content = Content::new();
    content.transform([area.x2, 0.0, 0.0, area.y2, 0.0, 0.0]);
    for (name, _) in forms {
        content.x_object(name);
    }
    pdf.stream(content_id, &content.finish());
}

/// Checks that the machine's fonts that the texts have needed so far can be embedded within the budget.
/// To embed a font, its whole file is mapped into memory and then copied.
pub fn reserve_fonts(cx: &Context) -> Result<()> {
    let bytes = 2 * FONTS.bytes_of_fallbacks();
    reserve(cx, bytes as f64 / 8.0, "embedding the fonts", "write a .png or an .svg").map(drop)
}

//! A figure as PDF. Its text stays text, and its fonts are embedded.

use std::collections::HashMap;
use std::io::{self, Write};

use pdf_writer::writers::Catalog;
use pdf_writer::{Chunk, Content, Finish, Name, Rect, Ref};
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result};
use svg2pdf::ConversionOptions;

use super::SVG_DPI;
use super::fonts::FONTS;
use super::pdf_file::PdfFile;
use super::text::parse;
use crate::plot::drawing::Drawing;

const POINTS_PER_INCH: f32 = 72.0;

/// Each layer is converted and written by itself, and becomes a form that covers the page.
pub fn write(mut drawing: Drawing, out: &mut dyn Write) -> io::Result<()> {
    let mut file = PdfFile::start(out)?;
    let mut next_id = Ref::new(1);
    let mut forms = Vec::new();
    for index in 0..drawing.layers() {
        let tree = parse(&drawing.layer(index)?).map_err(io::Error::other)?;
        let (chunk, form) = svg2pdf::to_chunk(&tree, ConversionOptions::default())
            .map_err(|cause| io::Error::other(cause.to_string()))?;
        let mut new_ids = HashMap::new();
        file.append(&chunk.renumber(|old| *new_ids.entry(old).or_insert_with(|| next_id.bump())))?;
        forms.push((format!("Layer{index}"), new_ids[&form]));
    }

    let size = parse(&drawing.blank()).map_err(io::Error::other)?.size();
    let width = size.width() * (POINTS_PER_INCH / SVG_DPI);
    let height = size.height() * (POINTS_PER_INCH / SVG_DPI);
    let catalog_id = next_id.bump();
    file.append(&page_tree(catalog_id, Rect::new(0.0, 0.0, width, height), &forms))?;
    file.finish(catalog_id)
}

/// The catalog and the only page, which shows these named forms in order. Their ids are the last.
fn page_tree(catalog_id: Ref, area: Rect, forms: &[(String, Ref)]) -> Chunk {
    let pages_id = catalog_id.next();
    let page_id = pages_id.next();
    let content_id = page_id.next();
    let mut chunk = Chunk::new();
    chunk.indirect(catalog_id).start::<Catalog<'_>>().pages(pages_id);
    chunk.pages(pages_id).count(1).kids([page_id]);

    let forms = forms.iter().map(|(name, id)| (Name(name.as_bytes()), *id));
    let mut page = chunk.page(page_id);
    page.parent(pages_id).media_box(area).contents(content_id);
    page.resources().x_objects().pairs(forms.clone());
    page.finish();

    // A form is one point wide and high.
    let mut content = Content::new();
    content.transform([area.x2, 0.0, 0.0, area.y2, 0.0, 0.0]);
    for (name, _) in forms {
        content.x_object(name);
    }
    chunk.stream(content_id, &content.finish());
    chunk
}

/// Checks that the machine's fonts that the texts have needed so far can be embedded within the budget.
/// To embed a font, its whole file is mapped into memory and then copied.
pub fn reserve_fonts(cx: &Context) -> Result<()> {
    let bytes = 2 * FONTS.bytes_of_fallbacks();
    reserve(cx, bytes as f64 / 8.0, "embedding the fonts", "write a .png or an .svg").map(drop)
}

//! Writing a figure as SVG, PNG or PDF.

use std::path::Path;

use sch_base::{Context, Result};
use sch_io::write::PendingFile;

use super::figure::Figure;
#[cfg(feature = "render")]
use super::render;

/// The extensions of the formats that this build writes.
pub const FORMATS: &[&str] =
    if cfg!(feature = "render") { &["svg", "png", "pdf"] } else { &["svg"] };

/// Writes the figure in the format of the path's extension.
#[cfg_attr(not(feature = "render"), expect(unused_variables))]
pub fn save(figure: Figure, path: &Path, cx: &Context) -> Result<PendingFile> {
    let is_in_pixels = figure.size.is_some_and(|size| size.is_in_pixels);
    PendingFile::write(path, |out| {
        let drawing = figure.finish()?;
        match extension(path).as_str() {
            #[cfg(feature = "render")]
            "png" => render::png::write(drawing, is_in_pixels, cx.memory(), out),
            #[cfg(feature = "render")]
            "pdf" => render::pdf::write(drawing, out),
            _ => drawing.write_svg(out),
        }
    })
}

/// Checks, before any long work, that a figure with these texts could be written. An SVG always can,
/// since its fonts are those of whoever opens it.
#[cfg_attr(not(feature = "render"), expect(unused_variables))]
pub fn require_fonts(
    path: &Path,
    texts: impl IntoIterator<Item: AsRef<str>>,
    cx: &Context,
) -> Result<()> {
    let checked: Result<()> = match extension(path).as_str() {
        #[cfg(feature = "render")]
        "png" => render::text::require_glyphs(texts),
        #[cfg(feature = "render")]
        "pdf" => render::text::require_glyphs(texts).and_then(|()| render::pdf::reserve_fonts(cx)),
        _ => Ok(()),
    };
    checked.map_err(|error| error.within(format!("cannot write {}", path.display())))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

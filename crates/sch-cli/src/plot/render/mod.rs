//! From SVG to PNG and to PDF.

mod fonts;
mod layout;
pub mod pdf;
mod pdf_file;
pub mod png;
mod scripts;
pub mod text;

/// The pixels of SVG in an inch.
const SVG_DPI: f32 = 96.0;

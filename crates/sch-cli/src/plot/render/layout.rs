//! Laying out SVG with usvg, in the fonts at hand.

use std::sync::Arc;

use resvg::usvg::{FontResolver, Options, Tree};
use sch_base::{Error, Result, invalid_data};

use super::fonts::FONTS;
use crate::plot::text::FONT_FAMILY;

pub fn lay_out(svg: &str) -> Result<Tree> {
    let font_resolver = FontResolver {
        select_font: FontResolver::default_font_selector(),
        select_fallback: Box::new(|character, tried, _| {
            FONTS.fallback(character, *tried.first()?).filter(|font| !tried.contains(font))
        }),
    };
    let fontdb = Arc::clone(&FONTS.database);
    Tree::from_str(svg, &Options { fontdb, font_resolver, ..Options::default() }).map_err(malformed)
}

/// A document of one element, in the font of the figures.
pub fn document(element: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" font-family="{FONT_FAMILY}">{element}</svg>"#
    )
}

pub fn malformed(cause: impl std::fmt::Display) -> Error {
    invalid_data!("the figure is no valid SVG ({cause})")
}

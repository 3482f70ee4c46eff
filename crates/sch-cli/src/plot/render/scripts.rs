//! Rewriting texts in other scripts, which usvg 0.45 would draw wrongly in two ways.
//!
//! - Within a chunk of text it mixes fonts only if they shape it into equally many glyphs, so a ligature
//!   in either leaves boxes. Each run of one font therefore becomes a chunk of its own.
//! - It makes a cluster of glyphs only as wide as its widest, so the syllables of Indic scripts overlap.
//!   The missing widths are therefore added as shifts.

use resvg::usvg::fontdb::ID;
use resvg::usvg::{Node, Text, roxmltree};
use sch_base::Result;

use super::fonts::FONTS;
use super::layout::{document, lay_out, malformed};

/// The same document, with each text rewritten that needs more than the built-in font.
pub fn rewritten(svg: &str) -> Result<String> {
    let parsed = roxmltree::Document::parse(svg).map_err(malformed)?;
    let mut result = String::new();
    let mut copied = 0;
    for element in parsed.descendants().filter(|node| node.has_tag_name("text")) {
        let Some(content) = element.first_child() else { continue };
        let markup = svg[content.range()].trim_ascii();
        if !markup.chars().all(|character| FONTS.is_built_in(character)) {
            result += &svg[copied..content.range().start];
            result += &placed(&runs(markup), element)?;
            copied = content.range().end;
        }
    }
    Ok(result + &svg[copied..])
}

/// Cuts markup into runs, each as long as one font draws it. ASCII letters are left to the main font.
fn runs(markup: &str) -> Vec<&str> {
    let mut starts = vec![0];
    let mut current: Option<ID> = None;
    let mut is_in_escape = false;
    for (position, character) in markup.char_indices() {
        if is_in_escape {
            is_in_escape = character != ';';
            continue;
        }
        is_in_escape = character == '&';
        let may_continue = !is_in_escape && !character.is_ascii_alphabetic();
        if may_continue && current.is_some_and(|font| FONTS.draws(font, character)) {
            continue;
        }
        // A character that no font has may be an invisible one, which belongs to the run before it.
        let Some(font) = FONTS.font_for(character) else { continue };
        if current.replace(font).is_some_and(|earlier| earlier != font) {
            starts.push(position);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([markup.len()]);
    starts.iter().zip(ends).map(|(start, end)| &markup[*start..end]).collect()
}

/// The new content of a text element. An anchor would act on each chunk by itself, so the first chunk
/// is shifted to where the whole text would start.
fn placed(runs: &[&str], element: roxmltree::Node<'_, '_>) -> Result<String> {
    let inherited = |name: &str| element.ancestors().find_map(|node| node.attribute(name));
    let trial = lay_out(&document(&format!(
        r#"<text font-size="{}" font-weight="{}">{}</text>"#,
        inherited("font-size").unwrap_or("medium"),
        inherited("font-weight").unwrap_or("normal"),
        chunks(runs, "0")
    )))?;
    let mut shifts = match trial.root().children() {
        [Node::Text(text)] => missing_widths(text),
        _ => vec![0.0],
    };
    let width = trial.root().bounding_box().width() + shifts.iter().sum::<f32>();
    shifts[0] -= match inherited("text-anchor") {
        Some("middle") => width / 2.0,
        Some("end") => width,
        _ => 0.0,
    };
    let shifts = Vec::from_iter(shifts.iter().map(f32::to_string)).join(" ");
    let chunks = chunks(runs, element.attribute("y").unwrap_or("0"));
    Ok(format!(r#"<tspan text-anchor="start" dx="{shifts}">{chunks}</tspan>"#))
}

/// A span with a `y` starts a new chunk, which goes on where the one before it ends.
fn chunks(runs: &[&str], y: &str) -> String {
    runs.iter().map(|run| format!(r#"<tspan y="{y}">{run}</tspan>"#)).collect()
}

/// The width that is missing before each character, and at the end.
fn missing_widths(text: &Text) -> Vec<f32> {
    let glyphs = Vec::from_iter(text.layouted().iter().flat_map(|span| &span.positioned_glyphs));
    let mut characters = text.chunks().iter().flat_map(|chunk| chunk.text().chars());
    let mut widths = vec![0.0];
    // The last glyph of a cluster has all its characters.
    for cluster in glyphs.split_inclusive(|glyph| !glyph.text.is_empty()) {
        let advances = cluster
            .iter()
            .map(|glyph| FONTS.advance(glyph.font, glyph.id.0) * glyph.transform().sx);
        let missing = advances.clone().sum::<f32>() - advances.fold(0.0, f32::max);
        let drawn = Vec::from_iter(cluster.iter().flat_map(|glyph| glyph.text.chars()));
        // From right to left the glyphs come in another order, and only marks share a cluster.
        let is_in_order = Vec::from_iter(characters.by_ref().take(drawn.len())) == drawn;
        widths.extend(drawn.iter().skip(1).map(|_| 0.0));
        widths.push(if is_in_order { missing } else { 0.0 });
    }
    widths
}

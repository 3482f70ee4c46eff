//! Parsing SVG so that each character is drawn in a font that has it, or else refused.

use std::collections::HashSet;

use resvg::usvg::{Group, Node, Tree};
use sch_base::{Error, Result, invalid_data};
use unicode_script::{Script, UnicodeScript};

use super::fonts::FONTS;
use super::layout::{document, lay_out};
use super::scripts;
use crate::plot::text::text;
use crate::wording::printable;

/// The characters of a text that a message shows.
const MOST_QUOTED: usize = 60;

/// Parses a document, and lays out its texts.
pub fn parse(svg: &str) -> Result<Tree> {
    let tree = if svg.is_ascii() { lay_out(svg)? } else { lay_out(&scripts::rewritten(svg)?)? };
    require_drawn(tree.root())?;
    Ok(tree)
}

/// Checks that these texts can be drawn. Only those that bring a new character are laid out.
pub fn require_glyphs(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
    let mut seen = HashSet::new();
    for content in texts {
        let content = content.as_ref();
        let seen_before = seen.len();
        seen.extend(content.chars().filter(|character| !character.is_ascii()));
        if seen.len() > seen_before {
            let element = text(content, (0.0, 0.0), "start");
            parse(&document(&element.to_string()))?;
        }
    }
    Ok(())
}

/// Refuses a text in which a character got glyph 0, which is a font's box for what it lacks.
fn require_drawn(group: &Group) -> Result<()> {
    for node in group.children() {
        match node {
            Node::Group(inner) => require_drawn(inner)?,
            Node::Text(text) => {
                let glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
                let boxes = glyphs.filter(|glyph| glyph.id.0 == 0);
                let boxed = String::from_iter(boxes.map(|glyph| glyph.text.as_str()));
                if !boxed.is_empty() {
                    let content = String::from_iter(text.chunks().iter().map(|chunk| chunk.text()));
                    return Err(no_font(&content, &boxed));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// `boxed` has the clusters of the content that would be boxes, and is not empty.
fn no_font(content: &str, boxed: &str) -> Error {
    let lacking = boxed.chars().find(|character| FONTS.font_for(*character).is_none());
    let character = lacking.or(boxed.chars().next()).unwrap_or(char::REPLACEMENT_CHARACTER);
    let code = format!("U+{:04X}", u32::from(character));
    let (kind, font) = match character.script() {
        Script::Common | Script::Inherited | Script::Unknown => {
            (code, "Noto Emoji or Symbola".to_owned())
        }
        script => (format!("{code}, of the {} script", script_name(script)), noto_font(script)),
    };
    let content = printable(content, MOST_QUOTED);
    invalid_data!("no font on this machine has the {character} ({kind}) in the text \"{content}\"")
        .or(format!("install one that has it (such as {font})"))
        .or("write the figure as .svg")
}

fn script_name(script: Script) -> String {
    script.full_name().replace('_', " ")
}

/// The Noto project has a free font for nearly every script, and names it after the script.
fn noto_font(script: Script) -> String {
    match script {
        Script::Han | Script::Hiragana | Script::Katakana | Script::Hangul | Script::Bopomofo => {
            "Noto Sans CJK".to_owned()
        }
        Script::Latin | Script::Greek | Script::Cyrillic => "Noto Sans".to_owned(),
        _ => format!("Noto Sans {}", script_name(script)),
    }
}

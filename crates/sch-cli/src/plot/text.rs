//! Texts as SVG elements, and the room that they take.

use std::borrow::Cow;

use svg::node::element::Text;

use super::page::FONT_SIZE;

pub const FONT_FAMILY: &str = "Helvetica, Arial, sans-serif";
/// No page has room for more characters on a line, and their outlines would take memory without bound.
const LONGEST_TEXT: usize = 250;
/// The first character of the CJK blocks, whose glyphs are square.
const FIRST_SQUARE: char = '\u{2e80}';

/// A text on the baseline `y`. The `anchor` tells whether its `start`, `middle` or `end` is at `x`.
pub fn text(content: &str, (x, y): (f64, f64), anchor: &str) -> Text {
    // XML cannot hold control characters, even escaped.
    let content = shortened(content)
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    Text::new(content)
        .set("x", format!("{x:.1}"))
        .set("y", format!("{y:.1}"))
        .set("text-anchor", anchor)
}

pub fn bold(content: &str, at: (f64, f64), anchor: &str) -> Text {
    text(content, at, anchor).set("font-weight", "bold")
}

/// The text, turned anticlockwise about a point.
pub fn turned(text: Text, degrees: u32, (x, y): (f64, f64)) -> Text {
    text.set("transform", format!("rotate(-{degrees} {x:.1} {y:.1})"))
}

/// A number's text, with true minus signs for its hyphens.
pub fn with_minus_signs(number: &str) -> String {
    number.replace('-', "−")
}

/// The width at the usual size. It is a generous guess, as the reader's font is unknown. That font is
/// proportional, so a count of terminal cells would not do.
pub fn text_width(content: &str) -> f64 {
    let ems = |character: char| match character {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | ':' | ' ' => 0.33,
        'A'..='Z' | 'm' | 'w' | '%' => 0.78,
        FIRST_SQUARE.. => 1.0,
        _ => 0.58,
    };
    FONT_SIZE * shortened(content).chars().map(ems).sum::<f64>()
}

/// The words, in lines of about this width at the usual size.
pub fn wrapped(words: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words.split_whitespace() {
        match lines.last_mut().filter(|line| text_width(line) + text_width(word) < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

pub fn shortened(content: &str) -> Cow<'_, str> {
    match content.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => Cow::Owned(format!("{}…", &content[..end])),
        None => Cow::Borrowed(content),
    }
}

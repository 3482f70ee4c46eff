//! Splitting a file into its trees. The library parses each of them.

use sch_base::Result;

use super::records::Records;

/// A tree in brackets ends with its line. A Newick tree ends at its semicolon or, in a file that has
/// none, with its line. Comments between the trees are skipped, but for `[&R]` and `[&U]`, which say
/// whether the next tree is rooted.
pub(super) fn read(text: &str) -> Result<Records<String>> {
    let mut records = Records::new("one tree a line");
    let tree_end = if text.contains(';') { ';' } else { '\n' };
    let mut rest = text;
    let mut line = 1;
    let mut rooting = "";
    while let Some(first) = rest.chars().next() {
        let length = match first {
            _ if first.is_whitespace() => first.len_utf8(),
            '[' => newick_length(rest, ']'),
            '#' | '{' => rest.find('\n').unwrap_or(rest.len()),
            _ => newick_length(rest, tree_end),
        };
        let (part, after) = rest.split_at(length);
        let is_comment = first == '#' || (first == '[' && part.ends_with(']'));
        if ["[&R]", "[&U]"].iter().any(|comment| comment.eq_ignore_ascii_case(part)) {
            rooting = part;
        } else if !first.is_whitespace() && !is_comment {
            let lines = part.lines().map(str::trim).filter(|text| !text.starts_with('#'));
            let mut tree = std::mem::take(&mut rooting).to_owned();
            tree.extend(lines);
            records.push(line, tree);
        }
        line += part.matches('\n').count() as u64;
        rest = after;
    }
    records.finish()
}

/// The bytes up to and with the first `end` that is in no quoted label and no comment.
fn newick_length(text: &str, end: char) -> usize {
    let mut comment_depth = 0usize;
    let mut is_quoted = false;
    let mut previous = '(';
    for (position, character) in text.char_indices() {
        match character {
            // An apostrophe within a label, as in Darwin's_finch, opens nothing.
            '\'' if comment_depth == 0 => is_quoted = !is_quoted && "(,)']".contains(previous),
            '[' if !is_quoted => comment_depth += 1,
            ']' if !is_quoted => comment_depth = comment_depth.saturating_sub(1),
            _ => {}
        }
        if character == end && comment_depth == 0 && !is_quoted {
            return position + 1;
        }
        if !character.is_whitespace() {
            previous = character;
        }
    }
    text.len()
}

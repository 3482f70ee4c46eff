//! Reading and writing Newick, as in `((a:1,b:2)name:3,c:4);`.
//!
//! A node is its children in parentheses, if it has any, then its label, and then a colon and the
//! length of the branch above it. Comments are in square brackets, and a label may be in single quotes.

use std::collections::HashSet;

use sch_base::text::{Exact, composed};
use sch_base::{Error, Result, invalid_data};

use super::supports::{is_plain_support, without_support};

/// A Newick tree, and the state of reading it.
#[derive(Default)]
pub(crate) struct Newick {
    /// The finished nodes, in postorder.
    pub nodes: Vec<(String, usize)>,
    /// The length of the branch above each, or NaN if it has none.
    pub lengths: Vec<f64>,
    /// Those whose label is a support value if the tree has branch lengths.
    supported: Vec<usize>,
    has_lengths: bool,
    /// The label of the current node. The fields below are about that node too.
    label: String,
    is_quoted: bool,
    children: usize,
    in_length: bool,
    /// The position of the colon in front of the length.
    colon: usize,
    length: String,
}

impl Newick {
    /// Takes comments as nested or, if that fails, as ending at the first `]`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, true).or_else(|error| Self::read(text, false).map_err(|_| error))
    }

    /// Follows Gary Olsen's "Newick's 8:45" standard, which leaves open whether comments nest.
    fn read(text: &str, comments_nest: bool) -> Result<Self> {
        let mut newick = Newick::default();
        // For each parenthesis that is open, the children that it has so far.
        let mut open = Vec::<usize>::new();
        let mut ended = false;
        let mut characters = (1..).zip(text.chars()).peekable();
        while let Some((position, character)) = characters.next() {
            let is_fresh = newick.label.is_empty() && !newick.is_quoted && !newick.in_length;
            match character {
                '[' => {
                    let mut depth = 1usize;
                    while depth > 0 {
                        match characters.next().ok_or_else(|| unclosed(']'))?.1 {
                            '[' if comments_nest => depth += 1,
                            ']' => depth -= 1,
                            _ => {}
                        }
                    }
                }
                _ if character.is_whitespace() && (is_fresh || ended) => {}
                _ if ended => return Err(unexpected(character, position)),
                '\n' | '\r' => {
                    // Some writers wrap their lines at any character.
                    let word = newick.word();
                    word.truncate(word.trim_end().len());
                    while characters.next_if(|(_, next)| next.is_whitespace()).is_some() {}
                }
                '(' if is_fresh && newick.children == 0 => open.push(0),
                ',' | ')' if !open.is_empty() => {
                    newick.end_node()?;
                    let children = open.pop().unwrap_or(0) + 1;
                    if character == ',' {
                        open.push(children);
                        newick.children = 0;
                    } else {
                        newick.children = children;
                    }
                }
                '(' | ',' | ')' | ']' => return Err(unexpected(character, position)),
                ';' => ended = true,
                ':' if !newick.in_length => {
                    newick.in_length = true;
                    newick.colon = position;
                }
                '\'' if is_fresh => loop {
                    newick.is_quoted = true;
                    match characters.next().ok_or_else(|| unclosed('\''))?.1 {
                        '\'' if characters.next_if(|(_, next)| *next == '\'').is_none() => break,
                        '\n' | '\r' => {}
                        quoted => newick.label.push(quoted),
                    }
                },
                _ => newick.word().push(character),
            }
        }
        if !open.is_empty() {
            return Err(unclosed(')'));
        }
        if !ended && newick.nodes.is_empty() {
            return Err(invalid_data!("this is no tree; write one as {{a{{b}}{{c}}}} or (b,c)a;"));
        }
        newick.end_node()?;
        if newick.has_lengths {
            for &node in &newick.supported {
                newick.nodes[node].0 = String::new();
            }
        }
        Ok(newick)
    }

    /// Whether it has branch lengths, or else names just its tips, each differently. It takes three
    /// tips to have a topology, and numbers on all nodes are more likely the keys of a search tree.
    pub fn is_phylogeny(&self) -> bool {
        if self.has_lengths {
            return true;
        }
        let mut tips = HashSet::new();
        let mut has_supports = false;
        for (label, children) in &self.nodes {
            let fits = match children {
                0 => !label.is_empty() && tips.insert(label.as_str()),
                _ => without_support(label).is_empty() && !is_operator(label),
            };
            if !fits {
                return false;
            }
            has_supports |= *children > 0 && !label.is_empty();
        }
        let has_only_numbers = has_supports && tips.iter().all(|tip| is_plain_support(tip));
        tips.len() >= 3 && !has_only_numbers
    }

    /// The text that the next character belongs to.
    fn word(&mut self) -> &mut String {
        if self.in_length { &mut self.length } else { &mut self.label }
    }

    fn end_node(&mut self) -> Result<()> {
        // Extended Newick puts a support value and a probability after further colons.
        for field in self.length.split(':').map(str::trim).filter(|field| !field.is_empty()) {
            if !is_length(field) {
                return Err(invalid_data!(
                    "the tree's branch length {:?}, after character {}, is no number; \
                     correct it, or put a label with a colon in single quotes",
                    self.length.trim().chars().take(40).collect::<String>(),
                    self.colon
                ));
            }
            self.has_lengths = true;
        }
        let label = self.label.trim();
        if self.children > 0 && !self.is_quoted && is_plain_support(label) {
            self.supported.push(self.nodes.len());
        }
        self.nodes.push((composed(label).into_owned(), self.children));
        let length = self.length.split(':').next().unwrap_or_default().trim();
        let length = length.parse().or_else(|_| length.replace(['d', 'D'], "e").parse());
        self.lengths.push(length.unwrap_or(f64::NAN));
        self.label.clear();
        self.length.clear();
        self.is_quoted = false;
        self.in_length = false;
        Ok(())
    }
}

/// Whether it is a number or a missing one, as C, Fortran, R, Python or Java print them.
fn is_length(text: &str) -> bool {
    text.parse::<f64>().is_ok()
        || text.replace(['d', 'D'], "e").parse::<f64>().is_ok()
        || text.trim_start_matches('-').starts_with("1.#")
        || ["NA", "None", "null"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether it is a label without a digit, such as the `+` of an expression, which no support value is.
fn is_operator(label: &str) -> bool {
    !label.is_empty() && !label.contains(|c: char| c.is_ascii_digit())
}

/// What a comment `[&R]` or `[&U]` in front of the tree says.
pub(crate) fn declared_rooted(text: &str) -> Option<bool> {
    match text.trim_start().get(..4)? {
        "[&R]" | "[&r]" => Some(true),
        "[&U]" | "[&u]" => Some(false),
        _ => None,
    }
}

/// Writes nodes that are in postorder, each with its number of children. A length of NaN is left out.
pub(crate) fn write(nodes: &[(&str, usize)], lengths: &[f64]) -> String {
    // How many parentheses open in front of each tip.
    let mut opening = vec![0; nodes.len()];
    let mut first_tips = Vec::new();
    for (node, &(_, children)) in nodes.iter().enumerate() {
        let first_tip = first_tips.drain(first_tips.len() - children..).next().unwrap_or(node);
        opening[first_tip] += usize::from(children > 0);
        first_tips.push(first_tip);
    }
    let mut text = String::new();
    for (node, &(label, children)) in nodes.iter().enumerate() {
        if children > 0 {
            text.push(')');
        } else if node > 0 {
            text.push(',');
        }
        text += &"(".repeat(opening[node]);
        let is_plain = label.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        if is_plain && !(children > 0 && is_plain_support(label)) {
            text += label;
        } else {
            text += &format!("'{}'", label.replace('\'', "''"));
        }
        if !lengths[node].is_nan() {
            text += &format!(":{}", Exact(lengths[node]));
        }
    }
    text + ";"
}

pub(super) fn unexpected(character: char, position: usize) -> Error {
    invalid_data!("the tree has {character:?} out of place, at character {position}")
}

pub(super) fn unclosed(closing: char) -> Error {
    invalid_data!("the tree lacks a closing {closing:?}")
}

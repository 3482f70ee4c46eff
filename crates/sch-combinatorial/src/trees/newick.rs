//! Reading Newick.

use sch_base::{Error, Result, invalid_data};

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
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, true).or_else(|error| Self::read(text, false).map_err(|_| error))
    }

    /// Follows Gary Olsen's "Newick's 8:45" standard, which leaves open whether comments nest.
    fn read(text: &str, comments_nest: bool) -> Result<Self> {
        let (mut newick, mut open, mut ended) = (Newick::default(), Vec::<usize>::new(), false);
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
                    open.extend((character == ',').then_some(children));
                    newick.children = if character == ')' { children } else { 0 };
                }
                '(' | ',' | ')' | ']' => return Err(unexpected(character, position)),
                ';' => ended = true,
                ':' if !newick.in_length => (newick.in_length, newick.colon) = (true, position),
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
            newick.supported.iter().for_each(|&node| newick.nodes[node].0 = String::new());
        }
        Ok(newick)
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
        if self.children > 0 && !self.is_quoted && is_support(label) {
            self.supported.push(self.nodes.len());
        }
        self.nodes.push((label.to_owned(), self.children));
        let length = self.length.split(':').next().unwrap_or_default().trim();
        let length = length.parse().or_else(|_| length.replace(['d', 'D'], "e").parse());
        self.lengths.push(length.unwrap_or(f64::NAN));
        self.label.clear();
        self.length.clear();
        (self.is_quoted, self.in_length) = (false, false);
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

/// Whether it is a finite number, or several joined by `/`, of which some may be left out.
pub(super) fn is_support(label: &str) -> bool {
    let mut parts = label.split('/').filter(|part| !part.is_empty()).peekable();
    parts.peek().is_some() && parts.all(|part| part.parse().is_ok_and(f64::is_finite))
}

pub(super) fn unexpected(character: char, position: usize) -> Error {
    invalid_data!("the tree has {character:?} out of place, at character {position}")
}

pub(super) fn unclosed(closing: char) -> Error {
    invalid_data!("the tree lacks a closing {closing:?}")
}

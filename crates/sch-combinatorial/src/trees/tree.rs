//! Ordered, labelled trees, stored flat so that nothing recurses on their depth.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use sch_base::text::composed;
use sch_base::{Error, Result, invalid_data};

use super::newick::{self, Newick, unclosed, unexpected};

/// The most nodes for which room is made in advance. An iterator's hint can be absurd if it is endless.
const MOST_EXPECTED_NODES: usize = 1 << 20;

/// An ordered tree with a label on each node. It parses from brackets, `{a{b}{c}}`, or from Newick,
/// `(b,c)a;`. It prints as brackets, in which a backslash escapes a brace or itself.
///
/// Newick's branch lengths, comments and line breaks are ignored, and so are blanks at the ends of a
/// label. In a tree with branch lengths, an inner node's unquoted label is a support value if it is
/// a number, or numbers joined by `/`, and is ignored too. An underscore is kept, and not turned into
/// a blank, so that `a_b` is the same label unquoted, quoted and in brackets. Labels are put in Unicode's
/// composed form, so those that print alike are equal.
///
/// ```
/// use sch_combinatorial::Tree;
///
/// let tree: Tree = "(b:0.1,'c d':2)a;".parse()?;
/// assert_eq!((tree.to_string().as_str(), tree.labels()[2].as_str()), ("{a{b}{c d}}", "a"));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, Eq)]
pub struct Tree {
    labels: Vec<String>,
    /// For each node, the first node of its subtree.
    pub(super) firsts: Vec<usize>,
    /// Whether it was written like a phylogeny, which only decides the default [`TreeKind`](crate::TreeKind).
    pub(super) is_phylogeny: bool,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.labels == other.labels && self.firsts == other.firsts
    }
}

impl Tree {
    /// Builds a tree from its nodes in postorder, each with its label and its number of children.
    ///
    /// # Errors
    /// If the nodes do not make exactly one tree.
    pub fn from_postorder(nodes: impl IntoIterator<Item = (String, usize)>) -> Result<Self> {
        let nodes = nodes.into_iter();
        let mut roots = Vec::new();
        let expected = nodes.size_hint().0.min(MOST_EXPECTED_NODES);
        let mut labels = Vec::with_capacity(expected);
        let mut firsts = Vec::with_capacity(expected);
        for (node, (label, children)) in nodes.enumerate() {
            let kept = roots.len().checked_sub(children);
            let kept = kept.ok_or_else(|| {
                invalid_data!("node {node} has more children than there are subtrees before it")
            })?;
            let first = roots.drain(kept..).next().unwrap_or(node);
            roots.push(first);
            firsts.push(first);
            labels.push(match composed(&label) {
                Cow::Borrowed(_) => label,
                Cow::Owned(recomposed) => recomposed,
            });
        }
        match roots.len() {
            1 => Ok(Self { labels, firsts, is_phylogeny: false }),
            count => Err(invalid_data!(
                "there are {count} trees where one should be; put each on a line of its own"
            )),
        }
    }

    /// The labels in postorder.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The nodes as [`Tree::from_postorder`] takes them.
    pub fn postorder(&self) -> impl Iterator<Item = (&str, usize)> {
        let nodes = self.labels.iter().enumerate();
        nodes.map(|(node, label)| (label.as_str(), self.child_count(node)))
    }

    /// The labels in postorder, to be changed. They are compared as they are left, so a new one should
    /// be in Unicode's composed form.
    pub fn labels_mut(&mut self) -> &mut [String] {
        &mut self.labels
    }

    /// A text that parses as this tree, with the same [`TreeKind::of`](crate::TreeKind::of). That is
    /// Newick with a length of 0 on the root for a phylogeny, and else brackets.
    pub fn to_text(&self) -> String {
        if !self.is_phylogeny {
            return self.to_string();
        }
        let mut lengths = vec![f64::NAN; self.labels.len() - 1];
        lengths.push(0.0);
        newick::write(&Vec::from_iter(self.postorder()), &lengths)
    }

    pub(super) fn child_count(&self, node: usize) -> usize {
        let child_before =
            |end: usize| end.checked_sub(1).filter(|child| *child >= self.firsts[node]);
        std::iter::successors(child_before(node), |&child| child_before(self.firsts[child])).count()
    }

    /// The nodes in preorder.
    pub(super) fn preorder(&self) -> Vec<usize> {
        let mut nodes: Vec<usize> = (0..self.labels.len()).collect();
        nodes.sort_unstable_by_key(|&node| (self.firsts[node], std::cmp::Reverse(node)));
        nodes
    }

    fn from_brackets(text: &str) -> Result<Self> {
        let mut nodes = Vec::new();
        let mut open = Vec::<(String, usize)>::new();
        let mut characters = (1..).zip(text.chars()).peekable();
        while let Some((position, character)) = characters.next() {
            match (character, open.last_mut()) {
                ('{', parent) => {
                    if let Some((_, children)) = parent {
                        *children += 1;
                    }
                    open.push((String::new(), 0));
                }
                ('}', Some(&mut (ref label, children))) => {
                    nodes.push((label.trim().to_owned(), children));
                    open.pop();
                }
                (_, Some((label, 0))) => {
                    let escaped =
                        characters.next_if(|(_, next)| character == '\\' && "{}\\".contains(*next));
                    label.push(escaped.map_or(character, |(_, next)| next));
                }
                _ if character.is_whitespace() => {}
                _ => return Err(unexpected(character, position)),
            }
        }
        if open.is_empty() { Self::from_postorder(nodes) } else { Err(unclosed('}')) }
    }
}

impl FromStr for Tree {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim_start().starts_with('{') {
            Self::from_brackets(text)
        } else {
            let newick = Newick::parse(text)?;
            let is_phylogeny = newick.is_phylogeny();
            Ok(Self { is_phylogeny, ..Self::from_postorder(newick.nodes)? })
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open = Vec::new();
        for node in self.preorder() {
            while open.pop_if(|ancestor| *ancestor < node).is_some() {
                f.write_str("}")?;
            }
            let escaped =
                self.labels[node].replace('\\', "\\\\").replace('{', "\\{").replace('}', "\\}");
            write!(f, "{{{escaped}")?;
            open.push(node);
        }
        f.write_str(&"}".repeat(open.len()))
    }
}

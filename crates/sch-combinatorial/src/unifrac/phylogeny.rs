//! A tree with branch lengths.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use sch_base::{Error, Result, invalid_data};

use crate::trees::newick::{self, Newick};

/// The parent of the root.
pub(super) const NONE: u32 = u32::MAX;

/// Sums and squares of lengths up to this cannot overflow.
const LONGEST_BRANCH: f64 = 1e100;
/// A negative length within this share of the mean length is the rounding of a 0.
const ROUNDING: f64 = 1e-4;

/// A tree of taxa with the lengths of its branches. It parses from, and prints as, Newick. Only the
/// tips keep their names. A length on the root itself is no branch of the tree, and UniFrac leaves it
/// out, as in QIIME 2.
///
/// ```
/// use sch_combinatorial::Phylogeny;
///
/// let tree: Phylogeny = "((oak:1,'field maple':2)0.95:0.5,pine:4);".parse()?;
/// assert_eq!(tree.to_string(), "((oak:1,'field maple':2):0.5,pine:4);");
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Phylogeny {
    /// In postorder, each with its name and its number of children.
    pub(super) nodes: Vec<(String, usize)>,
    pub(super) parents: Vec<u32>,
    /// NaN where none is written.
    pub(super) lengths: Vec<f64>,
    /// Whether the outermost node is a root, if the file or the caller has said so.
    pub(super) declared_rooted: Option<bool>,
}

impl Phylogeny {
    pub(super) fn new(
        mut nodes: Vec<(String, usize)>,
        lengths: Vec<f64>,
        declared_rooted: Option<bool>,
    ) -> Self {
        let mut parents = vec![NONE; nodes.len()];
        let mut subtrees: Vec<usize> = Vec::new();
        for (node, (name, children)) in (0..NONE).zip(&mut nodes) {
            for child in subtrees.drain(subtrees.len() - *children..) {
                parents[child] = node;
            }
            subtrees.push(node as usize);
            if *children > 0 {
                *name = String::new();
            }
        }
        Self { nodes, parents, lengths, declared_rooted }
    }

    /// The same tree with 0 for each missing or negative length. Neighbour joining leaves negative ones.
    #[must_use]
    pub fn with_lengths_clipped(&self) -> Self {
        let lengths = self.lengths.iter().map(|length| length.max(0.0)).collect();
        Self { lengths, ..self.clone() }
    }

    /// The name and the node of each tip.
    pub(super) fn tips(&self) -> impl Iterator<Item = (&str, usize)> + Clone {
        let tips = self.nodes.iter().enumerate().filter(|(_, (_, children))| *children == 0);
        tips.map(|(node, (name, _))| (name.as_str(), node))
    }

    /// The lengths that a branch of this tree may be written with.
    pub(super) fn usable_lengths(&self) -> RangeInclusive<f64> {
        let branches = self.nodes.len() - 1;
        let total: f64 = (0..branches).map(|node| self.usable_length(node)).sum();
        -ROUNDING * total / branches as f64..=LONGEST_BRANCH
    }

    /// The length above a node, or 0 if it is missing or out of range.
    pub(super) fn usable_length(&self, node: usize) -> f64 {
        let length = self.lengths[node];
        if (0.0..=LONGEST_BRANCH).contains(&length) { length } else { 0.0 }
    }
}

impl FromStr for Phylogeny {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Newick { nodes, lengths, .. } = Newick::parse(text)?;
        if lengths.iter().all(|length| length.is_nan()) {
            let error = invalid_data!("the tree has no branch lengths, which UniFrac adds up");
            return Err(error.or("give a tree that has them"));
        }
        Ok(Self::new(nodes, lengths, newick::declared_rooted(text)))
    }
}

impl fmt::Display for Phylogeny {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(is_rooted) = self.declared_rooted {
            f.write_str(if is_rooted { "[&R]" } else { "[&U]" })?;
        }
        let nodes = self.nodes.iter().map(|(name, children)| (name.as_str(), *children));
        f.write_str(&newick::write(&Vec::from_iter(nodes), &self.lengths))
    }
}

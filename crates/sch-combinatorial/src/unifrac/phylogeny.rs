//! A tree with branch lengths, and the part of it that leads to some taxa.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::str::FromStr;

use sch_base::text::{Exact, counted};
use sch_base::{Error, Result, invalid_data};

use crate::trees::newick::Newick;

/// The parent of the root.
pub(super) const NONE: u32 = u32::MAX;

/// A tree of taxa with the lengths of its branches, rooted where it is written. It parses from, and
/// prints as, Newick. Only the tips keep their names. A length on the root itself is no branch of the
/// tree, and UniFrac leaves it out, as in QIIME 2.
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
    nodes: Vec<(String, usize)>,
    parents: Vec<u32>,
    /// NaN where none is written.
    lengths: Vec<f64>,
}

/// The branches that lead to the features of a table, in postorder. A run without forks is one branch.
#[derive(Clone, Debug)]
pub(super) struct Branches {
    pub parents: Vec<u32>,
    pub lengths: Vec<f64>,
    /// The branch of each feature.
    pub tips: Vec<u32>,
}

impl Phylogeny {
    pub(super) fn leading_to(&self, features: &[&str]) -> Result<Branches> {
        let (tips, root) = (self.tips_of(features)?, self.nodes.len() - 1);
        // For each node, a feature below it, and the number of its children that have one.
        let (mut below, mut forks) = (vec![None; root + 1], vec![0u32; root + 1]);
        for (k, &tip) in tips.iter().enumerate() {
            if let Some(other) = below[tip].replace(k) {
                let error = invalid_data!("it names the same tip as {:?}", features[other]);
                return Err(error.or("merge or rename the two").at_feature(k));
            }
        }
        for node in 0..root {
            let Some(k) = below[node] else { continue };
            let length = self.lengths[node];
            if length.is_nan() {
                let error = invalid_data!("a branch above the tip {:?} has no length", features[k]);
                return Err(error.or("give a tree with all its branch lengths"));
            }
            if !(0.0..=1e100).contains(&length) {
                let (name, length) = (features[k], Exact(length));
                let error =
                    invalid_data!("a branch above the tip {name:?} has the length {length}");
                return Err(error.or("correct it, or set negative lengths to 0"));
            }
            let parent = self.parents[node] as usize;
            below[parent] = Some(k);
            forks[parent] += 1;
        }
        let (mut lengths, mut branch_of) = (Vec::<f64>::new(), vec![NONE; root + 1]);
        let mut tops = Vec::new();
        for node in (0..=root).filter(|&node| below[node].is_some()) {
            // In postorder, the only child of a node is the latest branch.
            if forks[node] != 1 {
                lengths.push(0.0);
                tops.push(NONE);
            }
            let branch = lengths.len() - 1;
            if node < root {
                lengths[branch] += self.lengths[node];
            }
            (branch_of[node], tops[branch]) = (branch as u32, self.parents[node]);
        }
        if lengths.iter().all(|length| *length == 0.0) {
            let error =
                invalid_data!("all the branches that lead to the features have the length 0");
            return Err(error.or("give a tree with branch lengths"));
        }
        let parent = |top: &u32| branch_of.get(*top as usize).copied().unwrap_or(NONE);
        let tips = tips.iter().map(|&tip| branch_of[tip]).collect();
        Ok(Branches { parents: tops.iter().map(parent).collect(), lengths, tips })
    }

    /// The tip of each feature: that of its own name, or else the one that differs only in `_` for blanks.
    fn tips_of(&self, features: &[&str]) -> Result<Vec<usize>> {
        fn by_name<K: Eq + std::hash::Hash>(
            tips: impl Iterator<Item = (K, usize)>,
        ) -> HashMap<K, Option<usize>> {
            let mut places = HashMap::with_capacity(tips.size_hint().1.unwrap_or(0) / 2);
            for (name, tip) in tips {
                places.entry(name).and_modify(|own| *own = None).or_insert(Some(tip));
            }
            places
        }
        let nodes = self.nodes.iter().zip(0..).filter(|((_, children), _)| *children == 0);
        let tips = nodes.map(|((name, _), tip)| (name.as_str(), tip));
        let (exact, mut blanked) = (by_name(tips.clone()), None);
        let found: Vec<Option<Option<usize>>> = (features.iter())
            .map(|name| {
                exact.get(name).copied().or_else(|| {
                    let all =
                        || by_name(tips.clone().map(|(own, tip)| (own.replace('_', " "), tip)));
                    blanked.get_or_insert_with(all).get(&name.replace('_', " ")).copied()
                })
            })
            .collect();
        let missing = found.iter().filter(|own| own.is_none()).count();
        let tip = |(k, found): (usize, &Option<Option<usize>>)| match found {
            Some(Some(tip)) => Ok(*tip),
            Some(None) => Err(invalid_data!("several tips of the tree have its name")
                .or("rename them")
                .at_feature(k)),
            None if missing == features.len() => {
                let example = tips.clone().next().map_or("", |(name, _)| name);
                let error = invalid_data!(
                    "no feature, such as {:?}, is a tip, such as {example:?}",
                    features[k]
                );
                Err(error.or("give the tree of this table, whose columns must be the taxa"))
            }
            None => {
                let count = counted(missing, "feature has", "features have");
                let error = invalid_data!("the tree has no tip of this name ({count} none)");
                Err(error.or("give a tree that has them all").at_feature(k))
            }
        };
        found.iter().enumerate().map(tip).collect()
    }
}

impl FromStr for Phylogeny {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Newick { mut nodes, lengths, .. } = Newick::parse(text)?;
        if lengths.iter().all(|length| length.is_nan()) {
            let error = invalid_data!("the tree has no branch lengths, which UniFrac adds up");
            return Err(error.or("give a tree that has them"));
        }
        let (mut parents, mut roots) = (vec![NONE; nodes.len()], Vec::new());
        for (node, (name, children)) in
            nodes.iter_mut().enumerate().filter(|(node, _)| *node < NONE as usize)
        {
            roots
                .drain(roots.len() - *children..)
                .for_each(|child: usize| parents[child] = node as u32);
            roots.push(node);
            if *children > 0 {
                *name = String::new();
            }
        }
        Ok(Self { nodes, parents, lengths })
    }
}

impl fmt::Display for Phylogeny {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The first tip of each node, and how many nodes open in front of each tip.
        let (mut firsts, mut opening) =
            (Vec::from_iter(0..self.nodes.len()), vec![0; self.nodes.len()]);
        for (node, &parent) in self.parents.iter().enumerate() {
            opening[firsts[node]] += usize::from(firsts[node] != node);
            if parent != NONE {
                firsts[parent as usize] = firsts[parent as usize].min(firsts[node]);
            }
        }
        for (node, (name, children)) in self.nodes.iter().enumerate() {
            match children {
                0 => write!(f, "{}{}", if node > 0 { "," } else { "" }, "(".repeat(opening[node]))?,
                _ => f.write_char(')')?,
            }
            match name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
                true => f.write_str(name)?,
                false => write!(f, "'{}'", name.replace('\'', "''"))?,
            }
            if !self.lengths[node].is_nan() {
                write!(f, ":{}", Exact(self.lengths[node]))?;
            }
        }
        f.write_char(';')
    }
}

#[cfg(feature = "serde")]
sch_base::serde_through!(Phylogeny, String, |tree| tree.to_string(), |text| text.parse::<Self>());

//! The part of a phylogeny that leads to the taxa of a table.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::hash::Hash;

use sch_base::text::{Exact, composed, counted};
use sch_base::{Error, Result, invalid_data};

use super::phylogeny::{NONE, Phylogeny};

/// The branches that lead to the features of a table, in postorder. A run without forks is one branch.
#[derive(Clone, Debug)]
pub(super) struct Branches {
    pub parents: Vec<u32>,
    pub lengths: Vec<f64>,
    /// The branch of each feature, or [`NONE`] if it is left out.
    pub tips: Vec<u32>,
}

/// What becomes of a feature that is no tip of the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unmatched {
    Refused,
    Dropped,
}

impl Phylogeny {
    pub(super) fn leading_to(&self, features: &[&str], unmatched: Unmatched) -> Result<Branches> {
        let tips = self.tips_of(features)?;
        if unmatched == Unmatched::Refused
            && let Some(k) = tips.iter().position(Option::is_none)
        {
            let missing = tips.iter().filter(|tip| tip.is_none()).count();
            let count = counted(missing, "feature has", "features have");
            let error = invalid_data!("the tree has no tip of this name ({count} none)");
            return Err(error.or("use a tree that has them all").at_feature(k));
        }
        let feature_below = self.feature_below(&tips, features)?;
        if let Some((node, k)) = self.unusable_branch(&feature_below) {
            return Err(unusable_length(self.lengths[node], features[k]));
        }

        let root = self.nodes.len() - 1;
        let used_nodes = (0..=root).filter(|&node| feature_below[node].is_some());
        let mut used_children = vec![0u32; root + 1];
        for node in used_nodes.clone().filter(|&node| node < root) {
            used_children[self.parents[node] as usize] += 1;
        }
        let mut lengths = Vec::new();
        let mut upper_nodes = Vec::new();
        let mut branch_of = vec![NONE; root + 1];
        for node in used_nodes {
            // In postorder, the only child of a node is the latest branch.
            if used_children[node] != 1 {
                lengths.push(0.0);
                upper_nodes.push(NONE);
            }
            let branch = lengths.len() - 1;
            if node < root {
                lengths[branch] += self.usable_length(node);
            }
            branch_of[node] = branch as u32;
            upper_nodes[branch] = self.parents[node];
        }
        if lengths.iter().all(|length| *length == 0.0) {
            let error =
                invalid_data!("all the branches that lead to the features have the length 0");
            return Err(error.or("give a tree with branch lengths"));
        }
        let parent = |node: &u32| branch_of.get(*node as usize).copied().unwrap_or(NONE);
        Ok(Branches {
            parents: upper_nodes.iter().map(parent).collect(),
            lengths,
            tips: tips.iter().map(|tip| tip.map_or(NONE, |tip| branch_of[tip])).collect(),
        })
    }

    /// Whether a branch that leads to one of the taxa has no length, or a negative one. UniFrac refuses
    /// such a tree until [`Phylogeny::with_lengths_clipped`] has repaired it.
    ///
    /// # Errors
    /// If no taxon is a tip, one is the name of several tips, or two name the same tip.
    pub fn lacks_lengths(&self, taxa: &[&str]) -> Result<bool> {
        let feature_below = self.feature_below(&self.tips_of(taxa)?, taxa)?;
        Ok(self.unusable_branch(&feature_below).is_some())
    }

    /// The number of the taxa that are no tips, which
    /// [`UniFracSpace::of_matched_taxa`](crate::UniFracSpace::of_matched_taxa) leaves out.
    ///
    /// # Errors
    /// If no taxon is a tip, or one is the name of several tips.
    pub fn count_unmatched(&self, taxa: &[&str]) -> Result<usize> {
        Ok(self.tips_of(taxa)?.iter().filter(|tip| tip.is_none()).count())
    }

    /// For each node, one of the features at its tips.
    fn feature_below(
        &self,
        tips: &[Option<usize>],
        features: &[&str],
    ) -> Result<Vec<Option<usize>>> {
        let mut below = vec![None; self.nodes.len()];
        for (k, tip) in tips.iter().enumerate() {
            if let Some(other) = tip.and_then(|tip| below[tip].replace(k)) {
                let error = invalid_data!("it names the same tip as {:?}", features[other]);
                return Err(error.or("merge or rename the two").at_feature(k));
            }
        }
        for node in 0..self.nodes.len() - 1 {
            if below[node].is_some() {
                below[self.parents[node] as usize] = below[node];
            }
        }
        Ok(below)
    }

    /// The first node above a feature whose length cannot be used, with that feature.
    fn unusable_branch(&self, feature_below: &[Option<usize>]) -> Option<(usize, usize)> {
        let usable = self.usable_lengths();
        let mut unusable =
            (0..self.nodes.len() - 1).filter(|&node| !usable.contains(&self.lengths[node]));
        unusable.find_map(|node| Some((node, feature_below[node]?)))
    }

    /// The tip of each feature: that of its own name, or else the one that differs only in `_` for blanks.
    fn tips_of(&self, features: &[&str]) -> Result<Vec<Option<usize>>> {
        let by_exact_name = index(self.tips());
        let by_blanked_name =
            LazyCell::new(|| index(self.tips().map(|(name, tip)| (name.replace('_', " "), tip))));
        let tip_of = |(k, feature): (usize, &&str)| {
            let name = composed(feature);
            let exact = by_exact_name.get(&*name).copied();
            match exact.or_else(|| by_blanked_name.get(&name.replace('_', " ")).copied()) {
                Some(None) => Err(invalid_data!("several tips of the tree have its name")
                    .or("rename them")
                    .at_feature(k)),
                found => Ok(found.flatten()),
            }
        };
        let tips: Vec<Option<usize>> =
            features.iter().enumerate().map(tip_of).collect::<Result<_>>()?;
        if let Some(feature) = features.first()
            && tips.iter().all(Option::is_none)
        {
            let example = self.tips().next().map_or("", |(name, _)| name);
            let error =
                invalid_data!("no feature, such as {feature:?}, is a tip, such as {example:?}");
            return Err(error.or("give the tree of this table, whose columns must be the taxa"));
        }
        Ok(tips)
    }
}

/// The tip of each name, or `None` if several have it.
fn index<K: Eq + Hash>(tips: impl Iterator<Item = (K, usize)>) -> HashMap<K, Option<usize>> {
    let mut by_name = HashMap::with_capacity(tips.size_hint().1.unwrap_or(0) / 2);
    for (name, tip) in tips {
        by_name.entry(name).and_modify(|earlier| *earlier = None).or_insert(Some(tip));
    }
    by_name
}

fn unusable_length(length: f64, tip: &str) -> Error {
    let fault = if length.is_nan() {
        "no length".to_owned()
    } else {
        format!("the length {}", Exact(length))
    };
    invalid_data!("a branch above the tip {tip:?} has {fault}").or("correct the tree")
}

//! Whether a phylogeny has a root, and giving it one.

use super::phylogeny::{NONE, Phylogeny};
use crate::trees::shape::Shape;

/// Tips whose depths agree to this share are equally deep, as lengths are printed with few digits.
const DEPTH_TOLERANCE: f64 = 1e-3;

/// A tip, and its distance from some node above it.
#[derive(Clone, Copy)]
struct Descent {
    tip: usize,
    length: f64,
}

impl Phylogeny {
    /// Whether the outermost node is a root. Newick says so with `[&R]` or `[&U]`. Otherwise three or more
    /// children mark an unrooted tree, unless all tips are equally far from that node.
    pub fn is_rooted(&self) -> bool {
        let (_, children) = self.nodes[self.nodes.len() - 1];
        self.declared_rooted.unwrap_or_else(|| children < 3 || self.is_ultrametric())
    }

    /// The same tree, with its outermost node as its root.
    #[must_use]
    pub fn rooted_as_written(&self) -> Self {
        Self { declared_rooted: Some(true), ..self.clone() }
    }

    /// The tree with its root halfway between the two tips that are farthest apart (Farris 1972).
    #[must_use]
    pub fn rooted_at_midpoint(&self) -> Self {
        let mut shape = Shape::from_postorder(self.nodes.iter().map(|(_, children)| *children));
        let Some((below, offset)) = self.midpoint(&shape) else { return self.rooted_as_written() };

        let root = self.nodes.len();
        shape.children.push(vec![below]);
        shape.replace_child(self.parents[below] as usize, below, root);
        let mut lengths = self.lengths.clone();
        lengths.push(lengths[below] - offset);
        lengths[below] = offset;

        // Each branch on the way to the old root now lies above its other end.
        let path = shape.path_to_root(root);
        shape.reverse(&path);
        for link in path.windows(2).rev() {
            lengths[link[1]] = lengths[link[0]];
        }
        lengths[root] = f64::NAN;

        let order = shape.postorder();
        let name = |node: usize| self.nodes.get(node).map(|(name, _)| name.clone());
        let nodes =
            order.iter().map(|&node| (name(node).unwrap_or_default(), shape.children[node].len()));
        Self::new(nodes.collect(), order.iter().map(|&node| lengths[node]).collect(), Some(true))
    }

    /// The node whose branch holds the midpoint, and how far above the node that is.
    fn midpoint(&self, shape: &Shape) -> Option<(usize, f64)> {
        let (mut node, mut remaining) = self.longest_path(shape)?;
        remaining /= 2.0;
        while remaining > self.usable_length(node) && self.parents[node] as usize != shape.root {
            remaining -= self.usable_length(node);
            node = self.parents[node] as usize;
        }
        Some((node, remaining.min(self.usable_length(node))))
    }

    /// The deeper end of the longest path between two tips, and the path's length if that is above 0.
    fn longest_path(&self, shape: &Shape) -> Option<(usize, f64)> {
        let mut deepest: Vec<Descent> = Vec::with_capacity(self.nodes.len());
        let mut longest = (0, 0.0);
        for (node, children) in shape.children.iter().enumerate() {
            let mut descents: Vec<Descent> = children
                .iter()
                .map(|&child| Descent {
                    tip: deepest[child].tip,
                    length: deepest[child].length + self.usable_length(child),
                })
                .collect();
            descents.sort_by(|a, b| b.length.total_cmp(&a.length));
            if let [first, second, ..] = descents[..]
                && first.length + second.length > longest.1
            {
                longest = (first.tip, first.length + second.length);
            }
            deepest.push(descents.first().copied().unwrap_or(Descent { tip: node, length: 0.0 }));
        }
        (longest.1 > 0.0).then_some(longest)
    }

    fn is_ultrametric(&self) -> bool {
        let mut depths = vec![0.0; self.nodes.len()];
        for node in (0..self.nodes.len()).rev().filter(|&node| self.parents[node] != NONE) {
            depths[node] = depths[self.parents[node] as usize] + self.usable_length(node);
        }
        let mut tip_depths = self.tips().map(|(_, tip)| depths[tip]);
        let greatest = tip_depths.clone().fold(0.0, f64::max);
        tip_depths.all(|depth| greatest - depth <= DEPTH_TOLERANCE * greatest)
    }
}

//! Trees as the arrays that Zhang and Shasha's recursion reads.

use super::tree::Tree;

/// A tree as it is, and mirrored.
#[derive(Debug, PartialEq)]
pub struct Layouts {
    pub(super) labels: Vec<String>,
    pub(super) sides: [Layout; 2],
}

/// Nodes in postorder.
#[derive(Debug, PartialEq)]
pub(super) struct Layout {
    /// Each one's number in the original tree.
    pub(super) nodes: Vec<usize>,
    /// The leftmost leaf below each.
    pub(super) firsts: Vec<usize>,
    /// The cost of inserting or deleting each.
    pub(super) indels: Vec<f64>,
    /// The highest node above each leftmost leaf.
    pub(super) keyroots: Vec<usize>,
    /// The total size of their subtrees.
    pub(super) span: f64,
}

/// The side on which two trees take fewer cells, and that number. Mirroring both trees changes no
/// cost, and makes right-heavy ones left-heavy.
pub(super) fn cheaper_side(x: &Layouts, y: &Layouts) -> (usize, f64) {
    let [plain, mirrored] = [0, 1].map(|side| x.sides[side].span * y.sides[side].span);
    if mirrored < plain { (1, mirrored) } else { (0, plain) }
}

impl Layouts {
    pub(super) fn labels_of(&self, side: usize) -> impl Iterator<Item = &str> {
        self.sides[side].nodes.iter().map(|&node| self.labels[node].as_str())
    }
}

impl Layout {
    pub(super) fn new(tree: &Tree, nodes: Vec<usize>, indels: &[f64]) -> Self {
        let firsts: Vec<usize> =
            nodes.iter().enumerate().map(|(k, &node)| k - (node - tree.firsts[node])).collect();
        let mut highest = vec![0; nodes.len()];
        for (k, &first) in firsts.iter().enumerate() {
            highest[first] = k;
        }
        let keyroots: Vec<usize> = (0..nodes.len()).filter(|&k| highest[firsts[k]] == k).collect();
        let span = keyroots.iter().map(|&k| (k - firsts[k] + 1) as f64).sum();
        Self {
            indels: nodes.iter().map(|&node| indels[node]).collect(),
            nodes,
            firsts,
            keyroots,
            span,
        }
    }
}

//! One way of writing each phylogeny, so that an edit distance of ordered trees can compare them.

use sch_base::Result;

use super::shape::Shape;
use super::supports::without_support;
use super::tree::Tree;

/// What counts in the way that a tree is written.
///
/// The distance of two phylogenies is that of their canonical forms. It is 0 exactly if they are the
/// same, and is an upper bound on the edit distance of unordered trees, which is NP-hard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum TreeKind {
    /// The root, the order of the children, and every label.
    #[default]
    Ordered,
    /// A rooted phylogeny. Children are sorted by their alphabetically first tip, and support values
    /// are left out.
    Rooted,
    /// The same, after the root has been moved to the parent of the first tip.
    Unrooted,
}

impl TreeKind {
    /// The kind that most of these trees were written as.
    ///
    /// A tree is a phylogeny if it was parsed from Newick, and has branch lengths or else names just its
    /// tips, each differently. Phylogenies are unrooted if none has a root with fewer than three children.
    pub fn of(trees: &[Tree]) -> Self {
        let phylogenies = trees.iter().filter(|tree| tree.is_phylogeny).count();
        if 2 * phylogenies <= trees.len() {
            Self::Ordered
        } else if trees.iter().all(|tree| tree.child_count(tree.labels().len() - 1) > 2) {
            Self::Unrooted
        } else {
            Self::Rooted
        }
    }
}

/// A phylogeny in its canonical form.
pub(super) struct Canonical {
    pub tree: Tree,
    /// The position of each node in the tree as it was written.
    pub written_nodes: Vec<usize>,
}

impl Canonical {
    pub fn of(tree: &Tree, kind: TreeKind) -> Result<Self> {
        let mut shape = Shape::from_postorder(tree.postorder().map(|(_, children)| children));
        let names: Vec<&str> = tree
            .postorder()
            .map(|(label, children)| if children == 0 { label } else { without_support(label) })
            .collect();
        // Among tips of one name, the sorted order decides which is the first.
        sort_children(&mut shape, &names);
        if kind == TreeKind::Unrooted {
            root_beside_first_tip(&mut shape, &names);
            sort_children(&mut shape, &names);
        }
        let written_nodes = shape.postorder();
        let nodes =
            written_nodes.iter().map(|&node| (names[node].to_owned(), shape.children[node].len()));
        Ok(Self { tree: Tree::from_postorder(nodes)?, written_nodes })
    }
}

/// Sorts by the first name of a tip. Subtrees that tie are told apart by a hash of all their nodes.
fn sort_children(shape: &mut Shape, names: &[&str]) {
    let mut keys = vec![("", 0); names.len()];
    for node in shape.postorder() {
        let children = &mut shape.children[node];
        children.sort_by_key(|&child| keys[child]);
        let first_tip = children.first().map_or(names[node], |&child| keys[child].0);
        let hashes_below = children.iter().flat_map(|&child| u64::to_le_bytes(keys[child].1));
        keys[node] = (first_tip, fnv_hash(names[node].bytes().chain(hashes_below)));
    }
}

/// FNV-1a. Saved models rely on the order that it gives, and the standard library's hash may change.
fn fnv_hash(bytes: impl Iterator<Item = u8>) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    bytes.fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}

/// A nameless root between two children is no node of an unrooted tree, and is taken out first.
fn root_beside_first_tip(shape: &mut Shape, names: &[&str]) {
    let first_tip = shape.postorder()[0];
    if let [left, right] = shape.children[shape.root][..]
        && names[shape.root].is_empty()
    {
        let is_tip = |node: usize| shape.children[node].is_empty();
        let (upper, lower) = match (is_tip(left), is_tip(right)) {
            (true, true) => return,
            (true, false) => (right, left),
            (false, _) => (left, right),
        };
        shape.children[shape.root].clear();
        shape.children[upper].push(lower);
        shape.root = upper;
    }
    let path = shape.path_to_root(first_tip);
    if path.len() > 1 {
        shape.reverse(&path[1..]);
    }
}

#[cfg(test)]
mod tests {
    use sch_base::{Context, Cost};

    use super::*;
    use crate::TreeEdit;

    fn parsed(texts: &[&str]) -> Vec<Tree> {
        texts.iter().map(|text| text.parse().unwrap()).collect()
    }

    fn distance(kind: TreeKind, x: &str, y: &str) -> f64 {
        let trees = parsed(&[x, y]);
        TreeEdit::new().with_trees(kind).between(&trees[0], &trees[1], &Context::new()).unwrap()
    }

    #[test]
    fn the_kind_follows_from_the_way_of_writing() {
        for (texts, kind) in [
            (["((a:1,b:1)x:1,c:1);", "(c:1,(a:1,b:1):1);"], TreeKind::Rooted),
            (["((a,b)95,c);", "(c,(a,b));"], TreeKind::Rooted),
            (["((a,b),c,d);", "(a:1,b:1,(c:1,d:1):1);"], TreeKind::Unrooted),
            (["((a,b)f,c)g;", "(c,(a,b)f)g;"], TreeKind::Ordered),
            (["((a,a),b);", "(b,(a,a));"], TreeKind::Ordered),
            (["((1,3)2,5)4;", "(1,(3,5)4)2;"], TreeKind::Ordered),
            (["{{{a}{b}}{c}}", "{{c}{{a}{b}}}"], TreeKind::Ordered),
        ] {
            assert_eq!(TreeKind::of(&parsed(&texts)), kind, "{texts:?}");
        }
    }

    #[test]
    fn only_the_topology_and_the_names_count() {
        use TreeKind::{Ordered, Rooted, Unrooted};
        for (kind, x, y, expected) in [
            (Rooted, "((a,b)'[pp=1]',(c,d)80);", "((d,c)95,(b,a));", 0.0),
            (Rooted, "((a,(a,b)),(a,b,a));", "((a,a,b),((b,a),a));", 0.0),
            (Rooted, "((a,b),(c,d));", "(a,(b,(c,d)));", 2.0),
            (Rooted, "((a,b)Aves,c);", "(c,(b,a)Pisces);", 1.0),
            (Unrooted, "(a,b,(c,(d,e)));", "(e,d,((b,a),c));", 0.0),
            (Unrooted, "(a,b,(c,(d,e)));", "((d,e),(c,(b,a)));", 0.0),
            (Unrooted, "(a,b,(c,d));", "(a,(b,(d,c)));", 0.0),
            (Unrooted, "(a,b,(c,d));", "((a,b,c),d);", 1.0),
            (Unrooted, "a;", "(a,b);", 2.0),
            (Ordered, "(a,b);", "(b,a);", 2.0),
        ] {
            assert_eq!(distance(kind, x, y), expected, "{x} {y}");
        }
    }

    #[test]
    fn a_mapping_numbers_the_nodes_as_they_were_written() -> Result<()> {
        let trees = parsed(&["((b,a),c);", "(c,(a,b));"]);
        let edits = TreeEdit::new().with_trees(TreeKind::Rooted);
        let mapping = edits.mapping(&trees[0], &trees[1], &Context::new())?;
        assert_eq!(mapping.pairs(), [(0, 2), (1, 1), (2, 3), (3, 0), (4, 4)]);
        Ok(())
    }
}

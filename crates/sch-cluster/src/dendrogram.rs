//! The tree of a hierarchical clustering.

use sch_base::resources::budget::{afford, reserve};
use sch_base::text::Exact;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{Context, Pairwise, Result, invalid_data, invalid_parameter};

use crate::agreement::by_first_member;
use crate::linkage::Linkage;

/// The union of two clusters: a row of SciPy's linkage matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    pub(crate) parts: [usize; 2],
    pub(crate) height: f64,
    pub(crate) size: usize,
}

impl Merge {
    /// The two nodes, the lower number first. The `n` objects are the nodes below `n`, and the `k`-th
    /// merge makes the node `n + k`.
    pub fn parts(&self) -> [usize; 2] {
        self.parts
    }

    /// Their distance, which is not squared.
    pub fn height(&self) -> f64 {
        self.height
    }

    /// The number of objects in the union.
    pub fn size(&self) -> usize {
        self.size
    }
}

/// The merges that join single objects into one cluster, the lowest first.
///
/// ```
/// use sch_cluster::{Context, Dendrogram, Linkage, Matrix, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [2.0], [7.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let tree = Dendrogram::new(&line, Linkage::Average, &cx)?;
/// assert_eq!(tree.cut(2)?, [0, 0, 1]);
/// assert_eq!(tree.to_newick(&["a", "b", "c"])?, "(c:3,(a:1,b:1):2);");
/// # Ok::<(), sch_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dendrogram(pub(crate) Vec<Merge>);

impl Dendrogram {
    /// It takes time `n²`, and holds the matrix.
    ///
    /// # Errors
    /// If the source is empty or fails, or the work is beyond a budget.
    pub fn new(source: &dyn Pairwise, linkage: Linkage, cx: &Context) -> Result<Self> {
        let n = square_size(source)?;
        if n == 0 {
            return Err(invalid_data!("there are no objects to cluster"));
        }
        let (what, cells) = (format!("a tree of {n} objects"), (n as f64).powi(2));
        reserve(cx, cells + 20.0 * n as f64, &what, "take kmeans or medoids")?;
        afford(cx, 20.0 * cells, &what, "take kmeans")?;
        let joins = linkage.joins(symmetric(source, cx)?, cx)?;
        // A part is always merged before its union is, so each number stands for its latest node.
        let (mut nodes, mut merges) = (Vec::from_iter((0..n).map(|i| (i, 1))), Vec::new());
        for join in &joins {
            let [(a, first), (b, second)] = join.parts.map(|part| nodes[part]);
            nodes[join.parts[1]] = (n + merges.len(), first + second);
            merges.push(Merge {
                parts: [a.min(b), a.max(b)],
                height: join.height,
                size: first + second,
            });
        }
        Ok(Self(merges))
    }

    /// The `n − 1` merges.
    pub fn merges(&self) -> &[Merge] {
        &self.0
    }

    /// Each object's cluster, once so many are left.
    ///
    /// # Errors
    /// If that is 0, or more than the objects.
    pub fn cut(&self, clusters: usize) -> Result<Vec<usize>> {
        let n = self.0.len() + 1;
        if !(1..=n).contains(&clusters) {
            return Err(invalid_parameter!(
                "a tree of {n} objects has from 1 to {n} clusters, not {clusters}"
            ));
        }
        let mut tops = Vec::from_iter(0..2 * n - 1);
        for (k, merge) in self.0[..n - clusters].iter().enumerate().rev() {
            merge.parts.iter().for_each(|&part| tops[part] = tops[n + k]);
        }
        Ok(by_first_member(&tops[..n]).0)
    }

    /// The tree in Newick, with these names for the objects. A node lies at half its height, so that the
    /// path between two leaves is as long as the distance at which they were merged.
    ///
    /// # Errors
    /// If there is not one name for each object.
    pub fn to_newick(&self, names: &[impl AsRef<str>]) -> Result<String> {
        enum Step {
            Node(usize),
            Text(String),
        }
        let n = self.0.len() + 1;
        if names.len() != n {
            return Err(invalid_data!("there are {} names for {n} objects", names.len()));
        }
        let height = |node: usize| node.checked_sub(n).map_or(0.0, |k| self.0[k].height);
        let (mut text, mut steps) = (String::new(), vec![Step::Node(2 * n - 2)]);
        while let Some(step) = steps.pop() {
            match step {
                Step::Text(own) => text += &own,
                Step::Node(leaf) if leaf < n => text += &quoted(names[leaf].as_ref()),
                Step::Node(node) => {
                    text.push('(');
                    for (part, end) in self.0[node - n].parts.into_iter().zip([',', ')']).rev() {
                        let length = Exact(0.5 * (height(node) - height(part)));
                        steps.extend([Step::Text(format!(":{length}{end}")), Step::Node(part)]);
                    }
                }
            }
        }
        Ok(text + ";")
    }
}

/// Outside quotes, Newick reads an underscore as a space.
fn quoted(name: &str) -> String {
    match name.contains(|letter: char| letter.is_whitespace() || "()[]':;,_\"".contains(letter)) {
        true => format!("'{}'", name.replace('\'', "''")),
        false => name.to_owned(),
    }
}

//! The tree of a hierarchical clustering.

use sch_base::resources::budget::afford;
use sch_base::text::Exact;
use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Pairwise, Result, invalid_data, invalid_parameter};

use crate::labels::by_first_member;
use crate::linkage::Linkage;

/// The operations for an entry of the matrix, beyond computing it.
const MERGING_WORK: f64 = 20.0;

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
pub struct Dendrogram {
    pub(crate) merges: Vec<Merge>,
}

impl Dendrogram {
    /// Builds the tree of a source's objects. It takes time `n²`, and holds half of the matrix at most, or the
    /// whole of up to 400 objects. Ward's linkage of points and the single linkage usually take only linear memory.
    ///
    /// # Errors
    /// If the source is empty or fails, or the work is beyond a budget.
    pub fn new(source: &dyn Pairwise, linkage: Linkage, cx: &Context) -> Result<Self> {
        let n = square_size(source)?;
        if n == 0 {
            return Err(invalid_data!("there are no objects to cluster"));
        }
        let work = (n as f64).powi(2) * (source.work_per_entry() + MERGING_WORK);
        afford(cx, work, format_args!("a tree of {n} objects"), "take kmeans")?;
        let joins = linkage.joins(source, cx)?;
        // A join names each cluster by one member. These give that cluster's latest node, and its size.
        let mut nodes = Vec::from_iter(0..n);
        let mut sizes = vec![1; n];
        let mut merges = Vec::new();
        for join in &joins {
            let [absorbed, kept] = join.parts;
            let mut parts = [nodes[absorbed], nodes[kept]];
            parts.sort_unstable();
            nodes[kept] = n + merges.len();
            sizes[kept] += sizes[absorbed];
            merges.push(Merge { parts, height: join.height, size: sizes[kept] });
        }
        Ok(Self { merges })
    }

    /// The `n − 1` merges.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// Each object's cluster, once so many are left.
    ///
    /// # Errors
    /// If that is 0, or more than the objects.
    pub fn cut(&self, clusters: usize) -> Result<Vec<usize>> {
        let n = self.merges.len() + 1;
        if !(1..=n).contains(&clusters) {
            return Err(invalid_parameter!(
                "a tree of {n} objects has from 1 to {n} clusters, not {clusters}"
            ));
        }
        // Going down from the last merge that is kept, each node passes its root on to its parts.
        let mut roots = Vec::from_iter(0..2 * n - 1);
        for (k, merge) in self.merges[..n - clusters].iter().enumerate().rev() {
            for part in merge.parts {
                roots[part] = roots[n + k];
            }
        }
        let (numbered, _) = by_first_member(&roots[..n]);
        Ok(numbered)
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
        let n = self.merges.len() + 1;
        if names.len() != n {
            return Err(invalid_data!("there are {} names for {n} objects", names.len()));
        }
        let height = |node: usize| node.checked_sub(n).map_or(0.0, |k| self.merges[k].height);
        // A stack stands in for recursion, because a tree can be as deep as it has objects.
        let mut steps = vec![Step::Node(2 * n - 2)];
        let mut text = String::new();
        while let Some(step) = steps.pop() {
            match step {
                Step::Text(piece) => text += &piece,
                Step::Node(leaf) if leaf < n => text += &quoted(names[leaf].as_ref()),
                Step::Node(node) => {
                    text.push('(');
                    for (part, end) in self.merges[node - n].parts.into_iter().zip([',', ')']).rev()
                    {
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
    let is_reserved = |letter: char| letter.is_whitespace() || "()[]':;,_\"".contains(letter);
    if name.contains(is_reserved) {
        format!("'{}'", name.replace('\'', "''"))
    } else {
        name.to_owned()
    }
}

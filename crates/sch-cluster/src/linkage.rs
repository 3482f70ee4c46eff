//! Agglomerative clustering by the nearest-neighbour chain algorithm (Müllner 2011).
//!
//! The chain goes from a cluster to its nearest neighbour, and on to that one's, until two clusters are each other's
//! nearest. Those are merged, and Lance and Williams' formula gives the union's dissimilarity to every other cluster.
//! A dissimilarity is a distance for the average linkage, and a squared distance for the others. Of the clusters
//! that tie as the nearest, the chain takes the one that it came from, and else the first.
//!
//! A merge changes one entry of every row. Writing that column would miss the cache at each step, so a
//! row is brought up to date only when it is next read, from its own entries.

use sch_base::resources::task::Task;
use sch_base::{Context, Error, Matrix, Result, invalid_data};

use crate::ties::TIE;

/// The distance between two clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// The root of twice what merging them adds to the squared distances to centroids. It is SciPy's
    /// `ward` and R's `ward.D2`.
    Ward,
    /// The mean distance between their members (UPGMA).
    Average,
    /// The greatest distance between their members.
    Complete,
    /// The least distance between their members.
    Single,
}

/// Two clusters, each under the number of one member. The union keeps the second number.
pub(crate) struct Join {
    pub parts: [usize; 2],
    sizes: [f64; 2],
    dissimilarity: f64,
    /// Their distance, which is no less than that at which either part was made.
    pub height: f64,
}

impl Linkage {
    /// Lance and Williams' update: the dissimilarity of a third cluster of this `size` to a union, from `a` and `b`,
    /// those to its parts. Rounding may not bring it closer than both parts were, or the chain could run in a circle.
    #[inline]
    fn to_union(self, join: &Join, [a, b]: [f64; 2], size: f64) -> f64 {
        let [m, n] = join.sizes;
        let nearer = if a < b { a } else { b };
        let farther = if a < b { b } else { a };
        let value = match self {
            Self::Ward => {
                ((m + size) * a + (n + size) * b - size * join.dissimilarity) / (m + n + size)
            }
            Self::Average => (m * a + n * b) / (m + n),
            Self::Complete => farther,
            Self::Single => nearer,
        };
        if value > nearer { value } else { nearer }
    }

    fn height(self, dissimilarity: f64) -> f64 {
        if self == Self::Average { dissimilarity } else { dissimilarity.sqrt() }
    }

    /// All the merges of a matrix of squared distances, the lowest first. Those that tie get one height, and
    /// stay in the order in which they were found, so a part is always made before it is merged.
    pub(crate) fn joins(self, squared: Matrix, cx: &Context) -> Result<Vec<Join>> {
        let joins = Agglomeration::new(self, squared).run(cx)?;
        Ok(sorted_by_height(joins))
    }
}

fn sorted_by_height(joins: Vec<Join>) -> Vec<Join> {
    let mut numbered = Vec::from_iter(joins.into_iter().enumerate());
    numbered.sort_by(|(_, a), (_, b)| a.height.total_cmp(&b.height));
    let mut rest = &mut numbered[..];
    while let Some((_, lowest)) = rest.first() {
        let height = lowest.height;
        let count = rest.partition_point(|(_, join)| join.height <= height * (1.0 + TIE));
        let (tied, higher) = rest.split_at_mut(count);
        tied.sort_by_key(|(number, _)| *number);
        for (_, join) in tied {
            join.height = height;
        }
        rest = higher;
    }
    numbered.into_iter().map(|(_, join)| join).collect()
}

/// The clusters while they are being merged. Each goes by the number of one member.
struct Agglomeration {
    linkage: Linkage,
    /// A row is valid only after `update_row`. Its own entry, and those of absorbed clusters, are infinite.
    dissimilarities: Matrix,
    /// 0 for a cluster that has been absorbed.
    sizes: Vec<f64>,
    /// The height at which each cluster was made.
    heights: Vec<f64>,
    /// For each row, how many of the joins it reflects, or nothing if it has never been read.
    joins_applied: Vec<Option<usize>>,
    joins: Vec<Join>,
}

impl Agglomeration {
    fn new(linkage: Linkage, squared: Matrix) -> Self {
        let n = squared.rows();
        Self {
            linkage,
            dissimilarities: squared,
            sizes: vec![1.0; n],
            heights: vec![0.0; n],
            joins_applied: vec![None; n],
            joins: Vec::new(),
        }
    }

    /// The joins, in the order in which the chain finds them.
    fn run(mut self, cx: &Context) -> Result<Vec<Join>> {
        let n = self.sizes.len();
        let task = Task::start(cx, "merging", n as u64)?;
        let mut chain = Vec::new();
        while self.joins.len() + 1 < n {
            if chain.is_empty() {
                chain.extend(self.sizes.iter().position(|size| *size > 0.0));
            }
            let tip = chain[chain.len() - 1];
            let previous = chain.iter().nth_back(1).copied();
            self.update_row(tip);
            let nearest = self.nearest_to(tip, previous, &chain)?;
            if Some(nearest) == previous {
                self.merge(tip, nearest);
                chain.truncate(chain.len() - 2);
                task.advance(1)?;
            } else {
                chain.push(nearest);
            }
        }
        Ok(self.joins)
    }

    /// The nearest cluster to the `tip` of the chain, which came to it from `previous`.
    fn nearest_to(&self, tip: usize, previous: Option<usize>, chain: &[usize]) -> Result<usize> {
        let row = self.dissimilarities.row(tip);
        let least = minimum(row);
        // Ward's update multiplies by sizes of up to n, and adds the products.
        if least > f64::MAX / (4.0 * row.len() as f64) {
            return Err(too_large_to_sum());
        }
        let is_nearest = |entry: &f64| *entry <= least * (1.0 + TIE);
        if let Some(previous) = previous
            && is_nearest(&row[previous])
        {
            return Ok(previous);
        }
        let first = row.iter().position(is_nearest).expect("the least entry is in the row");
        match previous {
            // Near ties can lead back into the chain, whose links then all but tie.
            Some(previous) if chain.contains(&first) => Ok(previous),
            _ => Ok(first),
        }
    }

    /// Merges two clusters. The row of `tip` is up to date.
    fn merge(&mut self, tip: usize, partner: usize) {
        let dissimilarity = self.dissimilarities[(tip, partner)];
        self.update_row(partner);
        let absorbed = tip.min(partner);
        let kept = tip.max(partner);
        let linkage = self.linkage;
        let height =
            linkage.height(dissimilarity).max(self.heights[absorbed]).max(self.heights[kept]);
        let sizes = [self.sizes[absorbed], self.sizes[kept]];
        let join = Join { parts: [absorbed, kept], sizes, dissimilarity, height };

        let n = self.sizes.len();
        let (before, from_kept) = self.dissimilarities.as_mut_slice().split_at_mut(kept * n);
        let entries = from_kept[..n].iter_mut().zip(&before[absorbed * n..]);
        for ((to_kept, to_absorbed), size) in entries.zip(&self.sizes) {
            *to_kept = linkage.to_union(&join, [*to_absorbed, *to_kept], *size);
        }
        self.heights[kept] = height;
        self.sizes[kept] += self.sizes[absorbed];
        self.sizes[absorbed] = 0.0;
        self.joins.push(join);
        self.update_row(kept);
    }

    /// Applies the joins that a cluster's row does not reflect yet.
    fn update_row(&mut self, cluster: usize) {
        let linkage = self.linkage;
        let size = self.sizes[cluster];
        let row = self.dissimilarities.row_mut(cluster);
        let applied = self.joins_applied[cluster].replace(self.joins.len());
        if applied.is_none() && linkage == Linkage::Average {
            for entry in row.iter_mut() {
                *entry = entry.sqrt();
            }
        }
        for join in &self.joins[applied.unwrap_or(0)..] {
            let [absorbed, kept] = join.parts;
            row[kept] = linkage.to_union(join, [row[absorbed], row[kept]], size);
            row[absorbed] = f64::INFINITY;
        }
        row[cluster] = f64::INFINITY;
    }
}

pub(crate) fn too_large_to_sum() -> Error {
    invalid_data!("the distances are too large to be summed").or("change the unit")
}

/// The least value. Sixteen running minima let the compiler use vector instructions.
fn minimum(values: &[f64]) -> f64 {
    let (chunks, remainder) = values.as_chunks::<16>();
    let mut minima = [f64::INFINITY; 16];
    minima[..remainder.len()].copy_from_slice(remainder);
    for chunk in chunks {
        for (least, &value) in minima.iter_mut().zip(chunk) {
            *least = if value < *least { value } else { *least };
        }
    }
    minima.into_iter().fold(f64::INFINITY, f64::min)
}

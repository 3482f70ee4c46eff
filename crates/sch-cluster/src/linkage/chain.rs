//! The nearest-neighbour chain algorithm (Müllner 2011).
//!
//! The chain goes from a cluster to its nearest neighbour, and on to that one's, until two clusters are each other's
//! nearest. Those are merged, and it goes on from the cluster before them. Of the clusters that tie as the nearest, it
//! takes the one that it came from, and else the first. A cluster goes by the number of its last member.

use sch_base::resources::task::Task;
use sch_base::{Context, Error, Result, invalid_data};

/// Two clusters that merge. The union keeps the second number, which is the higher.
pub(crate) struct Join {
    pub parts: [usize; 2],
    pub sizes: [f64; 2],
    pub dissimilarity: f64,
    /// Their dissimilarity, but no less than that at which either part was made.
    pub height: f64,
}

/// The clusters while they are being merged.
pub(super) struct Forest {
    /// 0 for a cluster that has been absorbed.
    pub sizes: Vec<f64>,
    pub joins: Vec<Join>,
    /// The first cluster that has not been absorbed.
    pub first: usize,
    /// The height at which each cluster was made.
    heights: Vec<f64>,
}

/// A cluster, and its dissimilarity to another.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbour {
    pub cluster: usize,
    pub dissimilarity: f64,
}

/// What knows the dissimilarities between the clusters.
pub(super) trait Dissimilarities {
    /// The first of the clusters that tie as the nearest to the `tip` of the chain. There is none if the `link` by
    /// which the chain came to it ties with them. That is infinite at the start of the chain.
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>>;

    /// Makes a union. The `forest` is still as it was before.
    fn merge(&mut self, join: &Join, forest: &Forest) -> Result<()>;
}

/// The memory that the chain and the tree take for each object, in numbers.
pub(super) const SIZE_PER_OBJECT: f64 = 20.0;

/// The joins of `n` objects, in the order in which the chain finds them.
pub(super) fn run(n: usize, known: &mut dyn Dissimilarities, cx: &Context) -> Result<Vec<Join>> {
    let joins = Vec::with_capacity(n);
    let mut forest = Forest { sizes: vec![1.0; n], joins, first: 0, heights: vec![0.0; n] };
    let task = Task::start(cx, "merging", n as u64)?;
    // Each cluster is there with its dissimilarity to the one before it.
    let mut chain: Vec<Neighbour> = Vec::new();
    let mut is_in_chain = vec![false; n];
    while forest.joins.len() + 1 < n {
        if chain.is_empty() {
            chain.push(Neighbour { cluster: forest.first, dissimilarity: f64::INFINITY });
        }
        let Neighbour { cluster: tip, dissimilarity: link } = chain[chain.len() - 1];
        is_in_chain[tip] = true;
        // Near ties can lead back into the chain, whose links then all but tie.
        let nearer = known.nearer(tip, link, &forest)?.filter(|next| !is_in_chain[next.cluster]);
        if let Some(next) = nearer {
            chain.push(next);
            continue;
        }
        // Ward's linkage multiplies by sizes of up to n, and adds the products.
        if link > f64::MAX / (4.0 * n as f64) {
            return Err(too_large_to_sum());
        }
        let previous = chain[chain.len() - 2].cluster;
        chain.truncate(chain.len() - 2);
        is_in_chain[tip] = false;
        is_in_chain[previous] = false;
        let join = forest.join_of([tip.min(previous), tip.max(previous)], link);
        known.merge(&join, &forest)?;
        forest.record(join);
        task.advance(1)?;
    }
    Ok(forest.joins)
}

impl Forest {
    fn join_of(&self, parts: [usize; 2], dissimilarity: f64) -> Join {
        let height = dissimilarity.max(self.heights[parts[0]]).max(self.heights[parts[1]]);
        Join { parts, sizes: parts.map(|part| self.sizes[part]), dissimilarity, height }
    }

    fn record(&mut self, join: Join) {
        let [absorbed, kept] = join.parts;
        self.heights[kept] = join.height;
        self.sizes[kept] += self.sizes[absorbed];
        self.sizes[absorbed] = 0.0;
        self.joins.push(join);
        while self.sizes[self.first] == 0.0 {
            self.first += 1;
        }
    }
}

pub(crate) fn too_large_to_sum() -> Error {
    invalid_data!("the distances are too large to be summed").or("change the unit")
}

//! The clusters while they are being merged. A cluster goes by the number of its last member.

use sch_base::{Error, Result, invalid_data};

/// The memory that merging and the tree take for each object, in numbers.
pub(super) const SIZE_PER_OBJECT: f64 = 20.0;

/// Two clusters that merge. The union keeps the second number, which is the higher.
pub(crate) struct Join {
    pub parts: [usize; 2],
    pub sizes: [f64; 2],
    /// That of the union.
    pub inverse_size: f64,
    pub dissimilarity: f64,
    /// Their dissimilarity, but no less than that at which either part was made.
    pub height: f64,
}

/// A cluster, and its dissimilarity to another.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbour {
    pub cluster: usize,
    pub dissimilarity: f64,
}

pub(super) struct Forest {
    /// 0 for a cluster that has been absorbed.
    pub sizes: Vec<f64>,
    pub joins: Vec<Join>,
    /// The first cluster that has not been absorbed.
    pub first: usize,
    /// The number of clusters that have several members.
    pub unions: usize,
    /// The height at which each cluster was made.
    heights: Vec<f64>,
}

impl Forest {
    /// So many objects, each on its own.
    pub fn new(n: usize) -> Self {
        let joins = Vec::with_capacity(n);
        Self { sizes: vec![1.0; n], joins, first: 0, unions: 0, heights: vec![0.0; n] }
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.sizes.len() - self.joins.len()
    }

    /// The join of a cluster with its neighbour, which is not made yet.
    pub fn join_of(&self, cluster: usize, neighbour: Neighbour) -> Result<Join> {
        let Neighbour { cluster: other, dissimilarity } = neighbour;
        // Ward's linkage multiplies by sizes of up to n, and adds the products.
        if dissimilarity > f64::MAX / (4.0 * self.sizes.len() as f64) {
            return Err(too_large_to_sum());
        }
        let parts = [cluster.min(other), cluster.max(other)];
        let height = dissimilarity.max(self.heights[cluster]).max(self.heights[other]);
        let sizes = parts.map(|part| self.sizes[part]);
        let inverse_size = (sizes[0] + sizes[1]).recip();
        Ok(Join { parts, sizes, inverse_size, dissimilarity, height })
    }

    pub fn record(&mut self, join: Join) {
        let [absorbed, kept] = join.parts;
        self.unions = self.unions + 1 - join.sizes.iter().filter(|size| **size > 1.0).count();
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

//! Which cluster each object is in, while clusters merge: a disjoint-set forest with path halving.

/// For each object, one that its cluster went by at some time. A cluster's root is its own parent.
pub(super) struct Roots(Vec<usize>);

impl Roots {
    /// So many objects, each on its own.
    pub fn new(objects: usize) -> Self {
        Self(Vec::from_iter(0..objects))
    }

    /// The root of an object's cluster.
    #[inline]
    pub fn of(&mut self, mut object: usize) -> usize {
        let parents = &mut self.0;
        while parents[object] != object {
            parents[object] = parents[parents[object]];
            object = parents[object];
        }
        object
    }

    /// The same without shortening the path to it, so that threads can ask together.
    #[inline]
    pub fn shared_of(&self, mut object: usize) -> usize {
        while self.0[object] != object {
            object = self.0[object];
        }
        object
    }

    /// Merges the clusters of two roots, under the second.
    pub fn merge(&mut self, [absorbed, kept]: [usize; 2]) {
        self.0[absorbed] = kept;
    }
}

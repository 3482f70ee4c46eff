//! Nearest neighbours in a space.

use sch_core::Matrix;

use super::distances::Space;
use crate::dataset::Dataset;
use crate::error::{Notice, Result};

/// The nearest neighbours of some queries in a [`Space`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Nearest {
    /// Each query's id.
    pub ids: Vec<String>,
    /// Each query's neighbours, the nearest first, as positions in [`Space::ids`].
    pub neighbours: Vec<Vec<usize>>,
    /// A row for each query, with the distances to its neighbours.
    pub distances: Matrix,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Space {
    /// The `count` nearest other objects of each object in the reference set.
    ///
    /// # Errors
    /// If there are not so many others, or the work is beyond a budget.
    pub fn nearest(&self, count: usize) -> Result<Nearest> {
        self.nearest_of(None, count)
    }

    /// The `count` nearest objects of the reference set to each query.
    ///
    /// # Errors
    /// If there are not so many, or as for [`Space::distances_from`].
    pub fn nearest_to(&self, queries: &Dataset, count: usize) -> Result<Nearest> {
        self.nearest_of(Some(queries), count)
    }

    fn nearest_of(&self, queries: Option<&Dataset>, count: usize) -> Result<Nearest> {
        let subject = queries.unwrap_or(&self.reference);
        let outcome = self
            .fitted
            .nearest(count, self.copy_of_queries(queries)?, &self.cx)
            .map_err(|error| subject.error(error))?;
        let ids = outcome.queries.ids.to_vec();
        Ok(Nearest {
            neighbours: (0..ids.len()).map(|query| outcome.neighbours.of(query).to_vec()).collect(),
            ids,
            distances: outcome.distances,
            notices: Notice::all(&outcome.provenance.notices, subject.origin),
        })
    }
}

//! Objects that a measure has turned into vectors.

use std::sync::Arc;

use sch_base::{Context, Cross, Matrix, Result};
use sch_combinatorial::EmbeddedSpace;

use crate::dataset::Objects;

/// Clones share the vectors, so a model can keep them for its predictions.
#[derive(Clone, Debug)]
pub(crate) struct Embedded {
    pub space: Arc<EmbeddedSpace>,
    /// Takes the measure's own type of object out of what was read.
    pub extract: fn(Objects) -> Result<Vec<Matrix>>,
}

impl Embedded {
    pub fn query(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.space.query(&(self.extract)(queries)?, cx)?))
    }
}

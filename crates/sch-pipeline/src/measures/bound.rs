//! What fitting a measure gives: the objects, bound to the way to compare them.

use std::sync::Arc;

use sch_base::{Matrix, Result};
use sch_combinatorial::EmbeddedSpace;
use sch_core::Gram;
use sch_core::internal::Stored;

use super::costs::Costs;
use super::embedded::Embedded;
use super::rows::Rows;
use crate::dataset::Objects;

/// Objects together with the way to compare them.
pub(crate) enum Bound {
    /// Rows under a formula that gives distances directly.
    Rows(Box<dyn Rows>),
    /// Objects under a cost, which a geometry turns into distances.
    Costs(Box<dyn Costs>),
    /// Objects that have been turned into vectors.
    Embedded(Embedded),
    /// Distances that were given as a matrix.
    Distances(Stored),
    /// A kernel that was given as a matrix.
    Kernel(Gram),
}

impl Bound {
    pub fn embedded(space: EmbeddedSpace, extract: fn(Objects) -> Result<Vec<Matrix>>) -> Self {
        Self::Embedded(Embedded { space: Arc::new(space), extract })
    }
}

//! The parts whose shares are learned.

use sch_base::{Matrix, Pairwise};

/// One view of the objects.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A row for each object. Each feature gets a share.
    Features(&'a Matrix),
    /// Distances that get one share.
    Source(&'a dyn Pairwise),
}

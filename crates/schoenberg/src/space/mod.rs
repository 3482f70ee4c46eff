//! Objects with their distances, and the analyses that need no model.

mod check;
mod distances;
mod nearest;
mod permanova;
mod relate;

pub use check::{Check, RepairEffect};
pub use distances::{Distances, Space};
pub use nearest::Nearest;
pub use permanova::{Permanova, TermRow};
pub use relate::Related;

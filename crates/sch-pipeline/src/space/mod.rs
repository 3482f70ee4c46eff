//! From objects to their final squared distances, which every analysis starts from.

mod base;
mod distances;
mod recipe;
mod verdicts;

pub(crate) use base::saturated;
pub use distances::Provenance;
pub(crate) use distances::Space;
pub use recipe::Recipe;
pub use verdicts::KernelVerdicts;
pub(crate) use verdicts::{check_kernel, rounding};

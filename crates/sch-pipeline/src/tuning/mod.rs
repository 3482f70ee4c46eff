//! Choosing the numbers that a classifier's specs leave open, by leave-one-out.

mod auto;
mod candidates;
mod plan;
mod ranges;
mod refit;
mod search;
mod sweeps;

pub(crate) use auto::suited_plan;
pub(crate) use plan::Plan;
pub use sweeps::{Sweep, SweepPoint};
pub(crate) use sweeps::{Tuned, tune};

//! Choosing the numbers that the specs of a classifier or a regression leave open, by leave-one-out.

mod auto;
mod candidates;
mod copies;
mod lesson;
mod plan;
mod ranges;
mod refit;
mod search;
mod solver;
mod supervised;
mod sweeps;

pub(crate) use lesson::{Fitted, Goal};
pub(crate) use supervised::{Supervised, add_fresh};
pub use sweeps::{Sweep, SweepPoint};

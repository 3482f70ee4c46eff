//! Choosing the numbers that the specs of a classifier or a regression leave open, by leave-one-out.

mod auto;
mod candidates;
mod lesson;
mod plan;
mod ranges;
mod refit;
mod search;
mod sweeps;

pub(crate) use auto::suited_plan;
pub use lesson::Weighted;
pub(crate) use lesson::{Fitted, Goal, Lesson, landmarks_of, without_weightless};
pub(crate) use plan::Plan;
pub use sweeps::{Sweep, SweepPoint};
pub(crate) use sweeps::{Tuned, tune};

//! Training a classifier or a regression, with its open numbers chosen by leave-one-out cross-validation.
//!
//! A number in a spec that is `auto` or a range is a *slot*. A `plan` lists the slots, `ranges` gives each a
//! grid of values, and `search` picks a value from each grid by coordinate descent, while `candidates` has `fitter`
//! score every choice. For the default bandwidth of ridge on many objects, `descent` takes the place of `search`.
//! [`Training`] does that for each measure that `auto` proposes, and keeps the best. Before that,
//! `weighting` learns any weights of features and views.

mod auto;
mod candidates;
mod copies;
mod descent;
mod evidence;
mod fitter;
mod plan;
mod ranges;
mod refit;
mod search;
mod solver;
mod supervision;
mod sweeps;
mod training;
mod weighting;

pub(crate) use supervision::{Fitted, Targets};
pub use sweeps::{Sweep, SweepPoint};
pub use training::Training;
pub(crate) use training::{Trained, Wishes};

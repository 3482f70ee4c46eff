//! Squared distances that are held in memory.

mod graph;
mod stored;

pub use stored::{CrossDistances, SquaredDistances};

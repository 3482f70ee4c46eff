//! Sliced transport between bags of points.
//!
//! On a line, optimal transport matches quantiles, so its cost is a squared Euclidean distance between
//! them. Each bag is projected on many directions, and its quantiles along all of them are its vector.

mod collection;
mod directions;
mod embedding;
mod network;
mod sliced;
mod space;
#[cfg(test)]
mod tests;
mod windows;

pub use sliced::Sliced;
pub use space::{EmbeddedQuery, EmbeddedSpace};
pub use windows::{WindowScales, Windows};

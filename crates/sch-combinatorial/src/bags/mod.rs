//! Sliced transport between bags of points (Rabin and others 2011).
//!
//! On a line, optimal transport matches quantiles, so its cost is a squared Euclidean distance between
//! them. Each bag is projected on many directions, and its quantiles along all of them are its vector.
//!
//! An [`embedding`] makes the vectors, a [`collection`] holds them within the memory budget, and a
//! [`space`] is the source of their distances.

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

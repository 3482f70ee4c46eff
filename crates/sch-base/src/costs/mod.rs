//! Costs between objects of any kind, and the kernels and distances that come from them.

mod cost;
mod geometry;
mod pairs;
mod space;
mod table;

pub use cost::Cost;
pub use geometry::Geometry;
pub use space::{KernelQuery, KernelSpace, Tally};
pub use table::{Quantity, tabulate};

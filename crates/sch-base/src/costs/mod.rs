//! Costs between objects of any kind, and the kernels and distances that come from them.

mod collection;
mod conversion;
mod cost;
mod geometry;
mod pairs;
mod query;
mod space;
mod table;
mod tally;

pub use cost::Cost;
pub use geometry::Geometry;
pub use query::KernelQuery;
pub use space::KernelSpace;
pub use table::{Quantity, tabulate};
pub use tally::Tally;

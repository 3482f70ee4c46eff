//! Kernels: stored ones, and costs between objects of any kind.

mod cost;
mod covariance;
mod geometry;
mod gram;
mod space;
mod table;
mod tools;

pub use cost::Cost;
pub use covariance::{GeneralisedVariance, Stein};
pub use geometry::Geometry;
pub use gram::Gram;
pub use space::{KernelQuery, KernelSpace, Tally};
pub use table::{Quantity, tabulate};
pub use tools::scan_rates;

//! Stored kernels, and kernels on covariance matrices and on sets of points.

mod covariance;
mod gram;
mod tools;

pub use covariance::{GeneralisedVariance, Stein};
pub use gram::{Gram, scalar_products};
pub(crate) use tools::require_positive;

//! Squared distances and kernels: the common ground of the Schoenberg crates.
//!
//! Everything is a *source* of squared distances. A [`Cross`] source makes them on demand, a
//! [`Tile`] at a time, and a [`Pairwise`] one is also square and symmetric. A stored matrix
//! ([`SquaredDistances`]) and points under a measure ([`PointSpace`]) are both `Pairwise`, so an
//! analysis works on either and never needs the whole matrix.
//!
//! A [`Diagnosis`] tells whether distances are Euclidean, with a witness if not, and repairs them.
//! A [`KernelSpace`] is the source for objects of any kind under a [`Cost`].
//!
//! Throughout, `d` is a distance and `D = d²` its square.
//!
//! ```
//! use sch_core::{Context, Distribution, Matrix, PointSpace, VectorMeasure, dispersion};
//!
//! let corners = Matrix::from_rows(&[[0.0, 0.0], [4.0, 0.0], [0.0, 3.0], [4.0, 3.0]])?;
//! let cx = Context::new();
//! let space = PointSpace::new(corners, &VectorMeasure::Euclidean, &cx)?;
//! assert_eq!(dispersion(&space, &Distribution::uniform(4)?, &cx)?, 6.25);
//! # Ok::<(), sch_core::Error>(())
//! ```

mod centring;
mod cones;
mod context;
mod distances;
mod distribution;
mod error;
mod graph;
mod huygens;
#[doc(hidden)]
pub mod internal;
mod kernels;
mod matrix;
mod points;
mod repair;
mod source;
mod symmetry;
#[doc(hidden)]
pub mod way_out;
#[cfg(feature = "serde")]
mod wire;

pub use centring::{scalar_products, zero_diagonal_form};
pub use cones::{
    MetricVerdict, Rounding, Triangle, Verdict, check_conditionally_negative_definite,
    check_infinitely_divisible, check_metric, check_positive_definite,
};
pub use context::{Context, Progress};
pub use distances::{CrossDistances, SquaredDistances};
pub use distribution::{Distribution, Weights};
pub use error::{Error, ErrorKind, Result};
pub use huygens::{between_barycentres, dispersion, to_barycentre};
pub use kernels::{
    Cost, GeneralisedVariance, Geometry, Gram, KernelQuery, KernelSpace, Quantity, Stein, Tally,
    scan_rates, tabulate,
};
pub use matrix::Matrix;
pub use points::{PointQuery, PointSpace, VectorMeasure};
pub use repair::{Diagnosis, Repair, Repaired};
pub use source::{Cross, Guarantee, Pairwise, Tile};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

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
mod distribution;
mod huygens;
#[doc(hidden)]
pub mod internal;
mod kernels;
mod neighbours;
mod points;
mod preparation;
mod repair;
#[cfg(feature = "serde")]
mod wire;

pub use centring::zero_diagonal_form;
pub use cones::{
    MetricVerdict, Rounding, Triangle, Verdict, check_conditionally_negative_definite,
    check_infinitely_divisible, check_metric, check_positive_definite,
};
pub use distribution::{Distribution, Weights};
pub use huygens::{between_barycentres, dispersion, to_barycentre};
pub use kernels::{GeneralisedVariance, Gram, Stein, scalar_products, scan_rates};
pub use neighbours::Neighbours;
pub use points::{GowerQuery, GowerSpace, PointQuery, PointSpace, VectorMeasure};
pub use preparation::{Preparation, Prepared};
pub use repair::{Diagnosis, Repair, Repaired};
#[doc(inline)]
pub use sch_base::{
    Context, Cost, Cross, CrossDistances, Error, ErrorKind, Geometry, Guarantee, KernelQuery,
    KernelSpace, Matrix, Pairwise, Progress, Quantity, Result, SparseMatrix, SquaredDistances,
    Tally, Tile, tabulate,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

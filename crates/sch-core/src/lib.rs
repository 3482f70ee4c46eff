//! Squared distances and kernels: the common ground of the Schoenberg crates.
//!
//! ```
//! use sch_core::{Context, Diagnosis, Matrix, Neighbours, PointSpace, Repair, Rounding};
//! use sch_core::{SquaredDistances, VectorMeasure};
//!
//! fn main() -> sch_core::Result<()> {
//!     // The counts of three species at four sites, under the Bray-Curtis distance.
//!     let counts = Matrix::from_number_rows(&[[9, 0, 0], [5, 5, 0], [0, 8, 1], [0, 1, 7]])?;
//!     let cx = Context::new();
//!     let sites = PointSpace::new(counts, &VectorMeasure::BrayCurtis, &cx)?;
//!     assert_eq!(Neighbours::among(&sites, 1, &cx)?.of(0), [1]);
//!
//!     // No points in space have these distances, but adding a constant mends that.
//!     let distances = SquaredDistances::from_source(&sites, &cx)?;
//!     let diagnosis = Diagnosis::new(&distances, &cx)?;
//!     assert!(!diagnosis.euclidean(Rounding::EXACT).holds());
//!     let repaired = diagnosis.repair(Repair::Cailliez, &cx)?;
//!     println!("the constant is {:?}", repaired.parameter());
//!     Ok(())
//! }
//! ```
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
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `ndarray`, `faer` | conversions from and to their arrays, which [`MatrixView`] lists |
//! | `serde` | saving and loading of matrices, weights, measures and repairs |

mod algebra;
mod centring;
mod cones;
mod distribution;
mod diversity;
mod huygens;
#[doc(hidden)]
pub mod internal;
mod kernels;
mod neighbours;
mod points;
mod preparation;
mod repair;
mod rows;
mod sorting;
mod stored;
mod sum;
mod taxonomy;
#[cfg(feature = "serde")]
mod wire;

pub use centring::zero_diagonal_form;
pub use cones::{
    MetricVerdict, Rounding, Triangle, Verdict, check_conditionally_negative_definite,
    check_infinitely_divisible, check_metric, check_positive_definite, scan_rates,
};
pub use distribution::{Distribution, Weights};
pub use diversity::Diversity;
pub use huygens::{between_barycentres, dispersion, to_barycentre};
pub use kernels::{GeneralisedVariance, Gram, Stein, scalar_products};
pub use neighbours::Neighbours;
pub use points::{
    GowerQuery, GowerSpace, Overlap, OverlapQuery, OverlapSpace, PointQuery, PointSpace,
    VectorMeasure,
};
pub use preparation::{Preparation, Prepared};
pub use repair::{Diagnosis, Repair, Repaired};
#[doc(inline)]
pub use sch_base::{
    Context, Cost, Cross, CrossDistances, Error, ErrorKind, Geometry, Guarantee, KernelQuery,
    KernelSpace, Matrix, MatrixView, Pairwise, Progress, Quantity, Result, SparseMatrix,
    SquaredDistances, Tally, Tile, tabulate,
};
pub use sum::Sum;
pub use taxonomy::{Lineage, Rank, Taxa};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

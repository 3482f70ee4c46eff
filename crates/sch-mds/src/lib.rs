//! Weighted multidimensional scaling (principal coordinates) of transformed distances.
//!
//! ```
//! use sch_mds::{Context, Matrix, Mds, PointSpace, Result, Transform, VectorMeasure};
//!
//! fn main() -> Result<()> {
//!     // 500 points on a line, which the square root of their distances bends into a curve.
//!     let cx = Context::new();
//!     let rod = Matrix::from_fn(500, 1, |i, _| i as f64);
//!     let space = PointSpace::new(rod, &VectorMeasure::Euclidean, &cx)?;
//!     let map = Mds::new(2).transform(Transform::power(0.5)?).fit(&space, &cx)?;
//!     assert_eq!(map.coordinates().shape(), (500, 2));
//!     assert!((map.explained()[0] - 0.608).abs() < 1e-3);
//!
//!     // A new point in the middle of the line lands in the middle of the first axis.
//!     let middle = space.query(Matrix::from_rows(&[[249.5]])?, &cx)?;
//!     assert!(map.project(&middle, &cx)?[(0, 0)].abs() < 1e-6);
//!     Ok(())
//! }
//! ```
//!
//! [`Mds`] makes the classical map, and with [`Mds::constrain`] db-RDA. [`Stress`] gives metric and
//! non-metric MDS, and an [`Arrow`] relates a variable to any map.
//!
//! # Method and notation
//!
//! | Symbol | Meaning |
//! |---|---|
//! | `D` | the `n × n` squared distances, after the transformation |
//! | `f` | the objects' weights, which sum to 1 |
//! | `a` | the distribution whose barycentre is the origin, by default `f` |
//! | `H(a)` | the centring matrix `I − 1a′` |
//! | `B(a)` | the scalar products about the origin, `−½ H(a) D H(a)′` |
//! | `K` | the weighted scalar products, `K_ij = √(f_i f_j)·B_ij(a)` |
//!
//! The axes are the eigenpairs `(λ, u)` of `K`, and the coordinates are `x_i = u_i·√(λ/f_i)`. This is
//! Theorem 3 of Bavaud, "On the Schoenberg transformations in data analysis" (2011). The eigenvalues
//! are variances: `1/n` of those of R's `cmdscale` and of scikit-bio.

mod arrows;
mod builder;
mod centre;
mod chunk;
mod constrained;
mod covariance;
mod dense;
mod diagnostics;
mod exact;
mod iterative;
mod landmark;
mod map;
mod orientation;
mod placement;
mod problem;
mod projection;
mod shares;
mod solver;
mod sparse;
mod stress;
#[cfg(feature = "serde")]
mod wire;

pub use arrows::Arrow;
pub use builder::Mds;
pub use diagnostics::Diagnostics;
pub use map::Map;
pub use solver::Solver;
pub use stress::{Stress, StressMap};

// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_bernstein::Transform;
#[doc(inline)]
pub use sch_core::{
    Context, Cross, CrossDistances, Distribution, Error, ErrorKind, Guarantee, Matrix, Pairwise,
    PointQuery, PointSpace, Progress, Result, SparseMatrix, SquaredDistances, Tile, VectorMeasure,
    Weights,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

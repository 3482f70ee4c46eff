//! Weighted multidimensional scaling (principal coordinates) of transformed distances.
//!
//! With weights `f` and an origin `a`, the axes are the eigenpairs `(λ, u)` of
//! `K_ij = √(f_i f_j)·B_ij(a)`, and the coordinates are `x_i = u_i·√(λ/f_i)` (Bavaud's Theorem 3).
//! The eigenvalues are variances: `1/n` of those of R's `cmdscale` and of scikit-bio.
//! [`Mds::constrain`] makes it db-RDA, [`Stress`] gives non-metric MDS, and an [`Arrow`] relates a
//! variable to any map.
//!
//! ```
//! use sch_mds::{Context, Matrix, Mds, PointSpace, Transform, VectorMeasure};
//!
//! let cx = Context::new();
//! let rod = Matrix::from_fn(500, 1, |i, _| i as f64);
//! let space = PointSpace::new(rod, &VectorMeasure::Euclidean, &cx)?;
//! let map = Mds::new(2).transform(Transform::power(0.5)?).fit(&space, &cx)?;
//! assert!((map.explained()[0] - 0.608).abs() < 1e-3);
//!
//! let placed = map.project(&space.query(Matrix::from_rows(&[[249.5]])?, &cx)?, &cx)?;
//! assert!(placed[(0, 0)].abs() < 1e-6);
//! # Ok::<(), sch_mds::Error>(())
//! ```

mod arrows;
mod builder;
mod constrained;
mod dense;
mod diagnostics;
mod exact;
mod iterative;
mod landmark;
mod map;
mod orientation;
mod problem;
mod projection;
mod solver;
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

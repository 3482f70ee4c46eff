//! Finding clusters from distances alone.
//!
//! A [`Method`] fits a [`Clustering`] to any source of squared distances. Clusters are numbered from 0,
//! in the order of their first members. A [`Dendrogram`] is the whole tree of a [`Linkage`]. Unless
//! the number of clusters is given, there is only one if a [`ValleyTest`] finds nothing to divide them.
//!
//! ```
//! use sch_cluster::{Context, Matrix, Method, PointSpace, VectorMeasure};
//!
//! let cx = Context::new();
//! let line = Matrix::from_rows(&[[0.0], [1.0], [2.0], [9.0], [10.0]])?;
//! let space = PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?;
//! let found = Method::k_means().clusters(2..=2).fit(&space, &cx)?;
//! assert_eq!((found.clusters(), found.objective()), (&[0, 0, 0, 1, 1][..], 2.5));
//!
//! let new = space.query(Matrix::from_rows(&[[7.0]])?, &cx)?;
//! assert_eq!(found.predict(&new, &cx)?, [1]);
//! # Ok::<(), sch_cluster::Error>(())
//! ```

mod agreement;
mod choice;
mod clustering;
mod dendrogram;
mod linkage;
mod means;
mod medoids;
mod method;
mod presence;
mod sample;
mod silhouettes;
mod ties;
#[cfg(feature = "serde")]
mod wire;

pub use agreement::adjusted_rand;
pub use clustering::Clustering;
pub use dendrogram::{Dendrogram, Merge};
pub use linkage::Linkage;
pub use method::Method;
pub use presence::ValleyTest;
#[doc(hidden)]
pub use presence::origin::{Origin, Table};
// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_bernstein::Transform;
#[doc(inline)]
pub use sch_core::{
    Context, Cross, CrossDistances, Error, ErrorKind, Guarantee, Matrix, Pairwise, PointQuery,
    PointSpace, Progress, Result, SquaredDistances, Tile, VectorMeasure,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

//! Finding clusters from distances alone.
//!
//! ```
//! use sch_cluster::{Context, Matrix, Method, PointSpace, Result, VectorMeasure};
//!
//! fn main() -> Result<()> {
//!     let cx = Context::new();
//!     let points = Matrix::from_rows(&[[0.0], [1.0], [2.0], [9.0], [10.0]])?;
//!     let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
//!
//!     let clustering = Method::k_means().clusters(2..=2).fit(&space, &cx)?;
//!     assert_eq!(clustering.clusters(), [0, 0, 0, 1, 1]);
//!     assert_eq!(clustering.objective(), 2.5);
//!
//!     let query = space.query(Matrix::from_rows(&[[7.0]])?, &cx)?;
//!     assert_eq!(clustering.predict(&query, &cx)?, [1]);
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | cluster any source of squared distances by k-means, k-medoids or a [`Linkage`] | [`Method`], which fits a [`Clustering`] |
//! | get the whole tree of a linkage | [`Dendrogram`] |
//! | compare two partitions | [`adjusted_rand`] |
//!
//! Clusters are numbered from 0, in the order of their first members. Unless their number is given, there is only
//! one if a [`ValleyTest`] finds nothing to divide the objects.

mod agreement;
mod choice;
mod clustering;
mod dendrogram;
mod half;
mod labels;
mod linkage;
mod loops;
mod means;
mod medoids;
mod method;
mod panels;
mod rows;
mod sample;
mod search;
mod seeds;
mod silhouettes;
mod threads;
mod ties;
mod valley_test;
#[cfg(feature = "serde")]
mod wire;

pub use agreement::adjusted_rand;
pub use clustering::Clustering;
pub use dendrogram::{Dendrogram, Merge};
pub use linkage::Linkage;
pub use method::Method;
pub use valley_test::ValleyTest;
pub use valley_test::origin::{Origin, Query, Table};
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

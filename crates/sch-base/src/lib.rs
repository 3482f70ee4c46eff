//! The foundations that the Schoenberg crates share.
//!
//! **This crate is not public API**, and any release may change it. The types at its root are
//! stable only through the libraries that re-export them, such as `sch-core`.
//!
//! It holds what needs no matrix product or decomposition, so that a crate which depends on it
//! alone does not build `faer`.

mod context;
mod costs;
mod distances;
mod error;
mod graph;
mod matrix;
pub mod minimise;
pub mod notice;
pub mod number;
pub mod random;
pub mod resources;
pub mod simd;
mod source;
mod sparse;
pub mod spec;
pub mod storage;
pub mod symmetry;
pub mod text;
pub mod tiles;
pub mod vectors;
#[doc(hidden)]
pub mod way_out;
#[cfg(feature = "serde")]
mod wire;

pub use context::{Context, Progress};
pub use costs::{Cost, Geometry, KernelQuery, KernelSpace, Quantity, Tally, tabulate};
pub use distances::{CrossDistances, SquaredDistances};
pub use error::{Error, ErrorKind, Result};
pub use matrix::Matrix;
pub use source::{Bounded, Cross, Guarantee, Pairwise, Tile, Tiling};
pub use sparse::SparseMatrix;

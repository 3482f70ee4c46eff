//! The foundations that the Schoenberg crates share.
//!
//! **This crate is not public API**, and any release may change it. The types at its root are
//! stable only through the libraries that re-export them, such as `sch-core`.
//!
//! It holds what needs no matrix product or decomposition, so that a crate which depends on it
//! alone does not build `faer`. Its features `faer` and `ndarray` only add conversions of matrices.

pub mod buffers;
mod costs;
mod distances;
mod matrices;
mod messages;
mod numerics;
pub mod resources;
pub mod simd;
mod source;
mod syntax;
pub mod tiles;
#[cfg(feature = "serde")]
mod wire;

pub use costs::{Cost, Geometry, KernelQuery, KernelSpace, Quantity, Tally, tabulate};
pub use distances::{CrossDistances, SquaredDistances};
pub use matrices::{Matrix, MatrixView, NarrowLender, Numbers, SparseMatrix};
pub use messages::error::{Error, ErrorKind, Result};
pub use messages::{notice, settings, suggestions, text};
pub use numerics::{minimise, random, symmetry, vectors};
pub use resources::context::{Context, Progress};
pub use source::{Bounded, Cross, Guarantee, Pairwise, Tile, Tiling, search};
pub use syntax::{number, spec};

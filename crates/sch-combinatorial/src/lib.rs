//! Five families of combinatorial distances, each with one dial from distance to kernel.
//!
//! A family has a set of mappings between two objects, each with a cost. At temperature 0 the cost
//! of the pair is the least one: the classical distance. At `T > 0` it is the [`soft_min`]
//! `−T ln Σ exp(−cost/T)`, and the sum is a kernel (Cuturi).
//!
//! | Objects | Mappings | Types |
//! |---|---|---|
//! | time series | warping paths | [`Dtw`], [`Gak`] |
//! | strings | alignments | [`Alignment`] |
//! | ordered trees | Tai mappings | [`TreeEdit`] |
//! | sets | matchings, or transport plans | [`Assignment`], [`CloudTransport`] |
//! | histograms | transport tables | [`Transport`], [`Northwest`], [`Sinkhorn`] |
//!
//! Each is a [`Cost`], which a [`KernelSpace`] makes a source of. [`Mappings`] gives the mapping itself,
//! [`Gradients`] the derivatives by the points, and [`Barycentres`] the mean of several objects.
//!
//! ```
//! use sch_combinatorial::{Alignment, Context, Cost, Geometry, KernelSpace, Pairwise};
//!
//! let (words, cx) = (["kitten", "sitting", "mitten"].map(String::from), Context::new());
//! assert_eq!(Alignment::levenshtein().between(&words[0], &words[1], &cx)?, 3.0);
//!
//! let kernel = Alignment::levenshtein().with_temperature(0.5)?;
//! assert!(KernelSpace::new(kernel, &words, Geometry::Normalised, &cx)?.guarantee().is_euclidean());
//! # Ok::<(), sch_combinatorial::Error>(())
//! ```
//!
//! Two more measures turn each object into a vector once, and so are Euclidean by construction:
//! [`Sliced`] transport between sets, and [`Windows`], which treats a series as a set of windows.
//! A [`UniFracSpace`] compares samples of taxa along their [`Phylogeny`].

mod bags;
mod barycentre;
mod checks;
mod fast;
mod flow;
mod gradient;
mod ground;
mod histograms;
mod mapping;
mod semiring;
mod series;
mod sets;
mod strings;
mod ties;
mod trees;
mod unifrac;

#[doc(hidden)]
pub use bags::WindowScales;
pub use bags::{EmbeddedQuery, EmbeddedSpace, Sliced, Windows};
pub use barycentre::{Barycentres, Centred};
pub use gradient::{Gradient, Gradients, Loss};
pub use ground::Ground;
pub use histograms::{Cloud, CloudTransport, Northwest, Sinkhorn, Transport};
pub use mapping::{ExpectedMapping, Mapping, Mappings};
pub use semiring::soft_min;
pub use series::{Dtw, Gak, Match};
pub use sets::Assignment;
pub use strings::{Alignment, Scoring};
pub use trees::{Tree, TreeEdit, TreeKind};
pub use unifrac::{Phylogeny, UniFrac, UniFracQuery, UniFracSpace};

// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_base::{
    Context, Cost, Cross, CrossDistances, Error, ErrorKind, Geometry, Guarantee, KernelQuery,
    KernelSpace, Matrix, Pairwise, Progress, Quantity, Result, SparseMatrix, SquaredDistances,
    Tally, Tile, tabulate,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

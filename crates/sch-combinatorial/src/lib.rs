//! Distances and kernels for time series, strings, trees, sets and histograms.
//!
//! ```
//! use sch_combinatorial::{Context, Dtw, Gak, Matrix, Quantity, Result, tabulate};
//!
//! fn main() -> Result<()> {
//!     // A series has a row for each time, and a column for each channel.
//!     let series = [
//!         Matrix::from_vec(4, 1, vec![0.0, 4.0, 0.0, 0.0])?,
//!         Matrix::from_vec(5, 1, vec![0.0, 0.0, 0.0, 5.0, 0.0])?,
//!         Matrix::from_vec(4, 1, vec![3.0, 3.0, 3.0, 3.0])?,
//!     ];
//!     let cx = Context::new();
//!
//!     // Dynamic time warping pairs the two peaks, at the cost (5 − 4)².
//!     let path = Dtw::new().mapping(&series[0], &series[1], &cx)?;
//!     assert_eq!(path.cost(), 1.0);
//!     assert!(path.pairs().contains(&(1, 3)));
//!
//!     // The global alignment kernel sums over all paths, and is positive definite.
//!     let gak = Gak::new(2.0)?;
//!     let kernel = tabulate(&gak, Quantity::NormalisedKernel, &series, &series, &cx)?;
//!     assert!(kernel[(0, 1)] > kernel[(0, 2)]);
//!     Ok(())
//! }
//! ```
//!
//! # The five families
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
//! # Other measures
//!
//! [`Msm`] and [`Twe`] are elastic metrics between series, and have no temperature.
//! Two more measures turn each object into a vector once, and so are Euclidean by construction:
//! [`Sliced`] transport between sets, and [`Windows`], which treats a series as a set of windows.
//! A [`UniFracSpace`] compares samples of taxa along their [`Phylogeny`].
//!
//! # Saving
//!
//! With the feature `serde`, every cost and measure implements `Serialize` and `Deserialize`. What is
//! loaded is checked as the constructors check it. A cost that holds a closure, from [`Ground::custom`]
//! or [`TreeEdit::with_custom_costs`], cannot be serialised and gives an error that says so.

mod bags;
mod barycentre;
mod checks;
mod definiteness;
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
#[cfg(feature = "serde")]
mod wire;

pub use bags::{EmbeddedQuery, EmbeddedSpace, Sliced, WindowScales, Windows};
pub use barycentre::{Barycentres, Centred};
pub use gradient::{Gradient, Gradients, Loss};
pub use ground::Ground;
pub use histograms::{Cloud, CloudTransport, Northwest, Sinkhorn, Transport};
pub use mapping::{ExpectedMapping, Mapping, Mappings};
pub use semiring::soft_min;
pub use series::{Dtw, Gak, Match, Msm, Twe};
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

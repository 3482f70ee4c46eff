//! Learning from distances: classify, regress, map, cluster and test tables, time series, sequences, sets and
//! trees.
//!
//! ```
//! use schoenberg::prelude::*;
//!
//! fn main() -> schoenberg::Result<()> {
//!     // A path such as "train.ts" works in the same way as this built-in example.
//!     let train = Dataset::read("example:series")?;
//!     let classifier = Classifier::params().measure("dtw").method("knn").fit(&train)?;
//!
//!     let path = std::env::temp_dir().join("shapes.sch");
//!     classifier.save(&path)?;
//!     let classifier = Classifier::load(&path)?;
//!
//!     let new = Dataset::from_series([[0.0, 0.0, 6.0, 6.0, 6.0, 6.0, 0.0, 0.0]])?;
//!     assert_eq!(classifier.predict(&new)?.labels, ["cylinder"]);
//!     Ok(())
//! }
//! ```
//!
//! # The parts
//!
//! | | |
//! |---|---|
//! | [`Dataset`] | Objects with their ids and labels, from memory or, through a [`Reader`], from a file |
//! | [`Params`] | The settings of a fit. They are the strings that the `sch` command takes, with the same defaults. |
//! | [`Classifier`], [`Regressor`], [`Map`], [`Clusters`] | The models. Each comes from [`Fit`], and has [`Predict`] and [`Model`], which saves and loads it. |
//! | [`Space`] | The distances themselves, with nearest neighbours, PERMANOVA, Mantel's test and checks |
//!
//! A model or a space owns its measure and its reference set, so it needs only the new objects. Model files are
//! the same as those of the command and of the Python package.
//!
//! Nothing here prints. What the command would print as a warning is a [`Notice`] on the result.
//!
//! # The libraries
//!
//! The mathematics is in six libraries, which are re-exported as [`core`], [`bernstein`], [`combinatorial`],
//! [`mds`], [`classify`] and [`cluster`]. Use them for a measure of your own, or for a setting that this crate
//! does not have. [`Space::to_source`] hands distances to them, and [`Dataset::from_source`] takes them back.

mod choice;
mod dataset;
mod error;
mod models;
mod params;
mod reader;
mod resources;
mod space;
mod wording;

pub use dataset::Dataset;
pub use error::{Error, Notice, Result};
pub use models::{
    AnyModel, ClassPrediction, Classifier, ClusterPrediction, Clusters, Map, MapPrediction, Model,
    NumberPrediction, Predict, Regressor,
};
pub use params::{Fit, Params};
pub use reader::Reader;
pub use space::{Check, Distances, Nearest, Permanova, Related, RepairEffect, Space, TermRow};

#[doc(no_inline)]
pub use sch_classify::{Accuracy, Errors, Estimate};
#[doc(no_inline)]
pub use sch_core::{Context, ErrorKind, Matrix, MatrixView, SparseMatrix};

pub use sch_bernstein as bernstein;
pub use sch_classify as classify;
pub use sch_cluster as cluster;
pub use sch_combinatorial as combinatorial;
pub use sch_core as core;
pub use sch_mds as mds;

/// The traits, and the types that most programs name.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Classifier, Clusters, Dataset, Fit, Map, Model, Predict, Reader, Regressor, Space,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

//! Classifying objects, predicting numbers and comparing groups, from distances alone.
//!
//! Groups are numbered from 0. A [`Method`] fits a [`Classifier`] or a [`Regressor`] to any source of
//! squared distances, and assesses it by leave-one-out at no further cost. An [`Estimate`] gives its score on
//! new objects, allowing for any tuning.
//! [`Permanova`] tests whether the groups differ, or
//! the terms of any [`Design`]. [`Relate`] tests whether two sets of distances go together.
//!
//! ```
//! use sch_classify::{Context, Matrix, Method, PointSpace, Transform, VectorMeasure};
//!
//! // One group lies on both sides of the other, so their centroids coincide.
//! let cx = Context::new();
//! let line = Matrix::from_rows(&[[-5.0], [-4.0], [-0.5], [0.0], [0.5], [4.0], [5.0]])?;
//! let (space, groups) = (PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?, [0, 0, 1, 1, 1, 0, 0]);
//! let classifier = Method::centroid().transform(Transform::gaussian(0.3)?).fit(&space, &groups, &cx)?;
//! assert_eq!(classifier.leave_one_out(), groups);
//!
//! let new = space.query(Matrix::from_rows(&[[4.4], [0.2]])?, &cx)?;
//! assert_eq!(classifier.predict(&new, &cx)?, [0, 1]);
//! # Ok::<(), sch_classify::Error>(())
//! ```

mod accuracy;
mod calibration;
mod centroid;
mod classifier;
mod decision;
mod design;
mod errors;
mod estimate;
mod f_test;
mod fit;
mod groups;
mod method;
mod neighbours;
mod one_against_rest;
mod permanova;
mod regressor;
mod relate;
mod resemblance;
mod ridge;
mod sampling;
mod terms;
mod training;
#[cfg(feature = "serde")]
mod wire;

pub use accuracy::Accuracy;
pub use centroid::to_groups;
pub use classifier::Classifier;
pub use design::{Design, Formula, Variable};
pub use errors::Errors;
pub use estimate::{Estimate, Validation};
pub use f_test::FTest;
pub use fit::Trial;
pub use method::Method;
pub use permanova::{Comparison, PairTest, Permanova};
#[doc(hidden)]
pub use regressor::check_targets;
pub use regressor::{RegressionTrial, Regressor};
pub use relate::{Relate, Relation};
pub use resemblance::Resemblance;
pub use sampling::{Sampling, Significance};
pub use terms::{Anova, Order, TermTest};

// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_bernstein::Transform;
#[doc(inline)]
pub use sch_core::{
    Context, Cross, CrossDistances, Distribution, Error, ErrorKind, Guarantee, Matrix, Pairwise,
    PointQuery, PointSpace, Progress, Result, SquaredDistances, Tile, VectorMeasure, Weights,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

//! Classifying objects, predicting numbers and comparing groups, from distances alone.
//!
//! ```
//! use sch_classify::{Context, Matrix, Method, PointSpace, Result, Transform, VectorMeasure};
//!
//! fn main() -> Result<()> {
//!     let cx = Context::new();
//!     let points = Matrix::from_rows(&[[-5.0], [-4.0], [-0.5], [0.0], [0.5], [4.0], [5.0]])?;
//!     let groups = [0, 0, 1, 1, 1, 0, 0];
//!     let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
//!
//!     // One group lies on both sides of the other, so their centroids coincide
//!     // until the distances are transformed.
//!     let method = Method::centroid().transform(Transform::gaussian(0.3)?);
//!     let classifier = method.fit(&space, &groups, &cx)?;
//!     assert_eq!(classifier.leave_one_out(), groups);
//!
//!     let query = space.query(Matrix::from_rows(&[[4.4], [0.2]])?, &cx)?;
//!     assert_eq!(classifier.predict(&query, &cx)?, [0, 1]);
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | predict a group or a number, with leave-one-out at no further cost | [`Method`], which fits a [`Classifier`] or a [`Regressor`] |
//! | learn how much each feature, or each view, should count | [`Relevance`] |
//! | estimate the score on new objects, allowing for any tuning | [`Estimate`] |
//! | test whether groups differ, or the terms of a [`Design`] | [`Permanova`] |
//! | find the features that go with those terms | [`Drivers`] |
//! | test whether two sets of distances go together | [`Relate`] |
//! | allow for repeated samples and strata in all of those | [`Sampling`] |
//!
//! All but [`Drivers`], which needs features, take any source of squared distances. Groups are numbered from 0.

mod accuracy;
mod by_points;
mod calibration;
mod cells;
mod centroid;
mod classifier;
mod decision;
mod design;
mod estimate;
mod f_test;
mod groups;
mod method;
mod neighbours;
mod one_against_rest;
mod permanova;
mod regression_errors;
mod regressor;
mod relate;
mod relevance;
mod resemblance;
mod residuals;
mod ridge;
mod rule;
mod sampling;
mod strips;
mod terms;
mod training;
#[cfg(feature = "serde")]
mod wire;

pub use accuracy::Accuracy;
pub use centroid::to_groups;
pub use classifier::Classifier;
pub use design::{Contrast, Design, Formula, Variable};
pub use estimate::{Estimate, Validation};
pub use f_test::FTest;
pub use method::Method;
pub use permanova::{Comparison, PairTest, Partition, Permanova};
pub use regression_errors::Errors;
pub use regressor::{RegressionTrial, Regressor, check_targets};
pub use relate::{Relate, Relation};
pub use relevance::{Fold, Part, Relevance, Relevances};
pub use resemblance::Resemblance;
pub use rule::Trial;
pub use sampling::{Sampling, Significance};
pub use terms::{Anova, Drivers, Effect, Effects, Order, TermTest};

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

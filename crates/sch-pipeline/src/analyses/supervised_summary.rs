//! The results of a classifier or a regression, by name.

use sch_classify::{Accuracy, Errors, Estimate};
use serde::Serialize;

use crate::measures::Shares;

/// The summary of a [`SupervisedOutcome`](super::supervised::SupervisedOutcome).
#[derive(Debug, Serialize)]
pub struct SupervisedSummary<'a> {
    #[serde(flatten)]
    pub(super) subject: Subject<'a>,
    #[serde(flatten)]
    pub(super) specs: Specs<'a>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub(super) compared: &'a [String],
    #[serde(skip_serializing_if = "Shares::is_empty")]
    pub(super) importances: Shares,
    #[serde(skip_serializing_if = "Shares::is_empty")]
    pub(super) views: Shares,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) folds: Option<usize>,
    pub(super) estimate: Option<Estimated>,
    pub(super) resubstitution: Score,
    pub(super) leave_one_out: Assessment<'a>,
    pub(super) test: Option<Assessment<'a>>,
    pub(super) sweep: Vec<Tried<'a>>,
    pub(super) guaranteed: bool,
}

/// What is predicted.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject<'a> {
    /// One of these classes.
    Classes(&'a [String]),
    /// The number of this name.
    Target(&'a str),
}

/// The specs that were used.
#[derive(Debug, Serialize)]
pub struct Specs<'a> {
    /// The measure, unless the distances were given.
    pub measure: Option<String>,
    /// The geometry, unless it is the usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub geometry: Option<String>,
    /// The transformations.
    pub transforms: &'a [String],
    /// The method.
    pub method: String,
    /// The solver of ridge, unless that was exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver: Option<String>,
}

/// The score on new objects, with its 95% interval.
#[derive(Debug, Serialize)]
pub struct Estimated {
    value: f64,
    interval: (f64, f64),
}

impl From<Estimate> for Estimated {
    fn from(estimate: Estimate) -> Self {
        Self { value: estimate.value(), interval: estimate.interval() }
    }
}

/// How well predictions agree with the true targets.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Score {
    /// For classes.
    Accuracy {
        /// The objects that are right.
        correct: usize,
        /// The objects that have a label.
        total: usize,
    },
    /// For numbers.
    Errors {
        /// The root of the mean squared error.
        rmse: Option<f64>,
        /// The share of the variance that is explained.
        r2: Option<f64>,
    },
}

impl From<Accuracy> for Score {
    fn from(accuracy: Accuracy) -> Self {
        Self::Accuracy { correct: accuracy.correct(), total: accuracy.total() }
    }
}

impl From<Errors> for Score {
    fn from(errors: Errors) -> Self {
        Self::Errors { rmse: errors.rmse(), r2: errors.r2() }
    }
}

/// The predictions for some objects, and their score.
#[derive(Debug, Serialize)]
pub struct Assessment<'a> {
    #[serde(flatten)]
    pub(super) score: Score,
    /// The 95% interval of an accuracy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) interval: Option<(f64, f64)>,
    /// The share of each class that is right.
    #[serde(skip_serializing_if = "Shares::is_empty")]
    pub(super) recall: Shares,
    pub(super) ids: &'a [String],
    pub(super) predictions: Column<'a>,
}

/// A prediction for each object.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Column<'a> {
    Classes(&'a [String]),
    Numbers(&'a [f64]),
}

/// One value of a sweep.
#[derive(Debug, Serialize)]
pub struct Tried<'a> {
    pub(super) spec: &'a str,
    #[serde(flatten)]
    pub(super) scores: TrialScores,
}

/// The score by leave-one-out, and then that by resubstitution.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum TrialScores {
    Accuracy { correct: usize, resubstitution: usize },
    Errors { rmse: f64, resubstitution: f64 },
}

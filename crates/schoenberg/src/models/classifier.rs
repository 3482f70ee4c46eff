//! Predicting classes.

use sch_classify::{Accuracy, Estimate};
use sch_core::Matrix;
use sch_pipeline::analyses::classify::Classes;
use sch_pipeline::model::Learned;

use super::shared::{Applied, Fitted, Model, Predict, Wrapper};
use super::supervised::{Supervised, SupervisedOptions};
use super::training::train;
use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::params::{Fit, HasOptions, Params};

/// Predicts the labels of new objects, by kernel ridge, nearest neighbours or the nearest centroid.
///
/// It is fitted on the objects that have a label.
///
/// ```
/// use schoenberg::prelude::*;
///
/// let words = Dataset::from_strings(["walked", "talked", "walking", "talking"])?
///     .with_labels(["past", "past", "present", "present"])?;
/// let classifier = Classifier::params().measure("levenshtein").method("knn").fit(&words)?;
/// assert_eq!(classifier.predict(&Dataset::from_strings(["balking"])?)?.labels, ["present"]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier {
    fitted: Fitted,
    estimate: Option<Estimate>,
}

/// What a [`Classifier`] says of new objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassPrediction {
    /// Each object's id.
    pub ids: Vec<String>,
    /// Each object's predicted class.
    pub labels: Vec<String>,
    /// A row for each object and a column for each of [`Classifier::classes`]. The highest score wins.
    pub scores: Matrix,
    /// The same for the probabilities, if the classifier was fitted with [`Params::probabilities`].
    pub probabilities: Option<Matrix>,
    /// How many are right, among the new objects that have a label.
    pub accuracy: Option<Accuracy>,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Classifier {
    /// The default settings, which are those of `sch classify`.
    pub fn params() -> Params<Self> {
        Params::default()
    }

    /// The classes, in the order of the columns of the scores.
    pub fn classes(&self) -> &[String] {
        let Learned::Classifier(_, classes) = self.fitted.learned() else {
            unreachable!("it wraps a classifier")
        };
        classes
    }

    /// The accuracy to expect on new objects, allowing for the tuning. A loaded model has none, and nor has
    /// one in which each class has a single object.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    /// The accuracy by leave-one-out. Tuning flatters it, so prefer [`Classifier::estimate`].
    pub fn leave_one_out(&self) -> Accuracy {
        self.fitted.learned().leave_one_out_accuracy().expect("it wraps a classifier")
    }
}

impl HasOptions for Classifier {
    type Options = SupervisedOptions;
}

impl Supervised for Classifier {}

/// # For a classifier
impl Params<Classifier> {
    /// Calibrates the scores, so that predictions have the probability of each class.
    pub fn probabilities(mut self) -> Self {
        self.options.is_calibrated = true;
        self
    }

    /// Weighs each class alike, however few its objects. The estimate is then the mean of their recalls.
    pub fn balance(mut self) -> Self {
        self.options.is_balanced = true;
        self
    }
}

impl Fit for Params<Classifier> {
    type Fitted = Classifier;

    fn fit(&self, dataset: &Dataset) -> Result<Classifier> {
        let target = Classes {
            is_calibrated: self.options.is_calibrated,
            is_balanced: self.options.is_balanced,
        };
        let (fitted, estimate) = train(self, target, dataset)?;
        Ok(Classifier { fitted, estimate })
    }
}

impl Predict for Classifier {
    type Prediction = ClassPrediction;

    fn predict(&self, new: &Dataset) -> Result<ClassPrediction> {
        let Applied { ids, prediction, probabilities, notices } = self.fitted.apply(new)?;
        Ok(ClassPrediction {
            ids,
            accuracy: prediction.accuracy(self.classes()),
            labels: prediction.classes.unwrap_or_default(),
            scores: prediction.values,
            probabilities,
            notices,
        })
    }
}

impl Model for Classifier {}

impl Wrapper for Classifier {
    fn wrap(fitted: Fitted) -> Result<Self> {
        match fitted.learned() {
            Learned::Classifier(..) => Ok(Self { fitted, estimate: None }),
            _ => Err(fitted.is_not_a("classifier")),
        }
    }

    fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    fn fitted_mut(&mut self) -> &mut Fitted {
        &mut self.fitted
    }
}

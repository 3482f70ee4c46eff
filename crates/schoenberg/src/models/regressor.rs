//! Predicting numbers.

use sch_classify::{Errors, Estimate};
use sch_pipeline::analyses::regress::Numbers;
use sch_pipeline::model::Learned;

use super::shared::{Applied, Fitted, Model, Predict, Wrapper};
use super::supervised::{Supervised, SupervisedOptions};
use super::training::train;
use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::params::{Fit, HasOptions, Params};

/// Predicts a number for each new object, by kernel ridge or nearest neighbours.
///
/// The targets come from [`Dataset::with_targets`], from [`Reader::target`](crate::Reader::target), or from a
/// `.ts` file that declares them.
///
/// ```
/// use schoenberg::prelude::*;
///
/// let train = Dataset::from_rows(&[[0.0], [1.0], [4.0], [9.0]])?.with_targets([0.0, 10.0, 20.0, 30.0])?;
/// let regressor = Regressor::params().method("knn:2").fit(&train)?;
/// assert_eq!(regressor.predict(&Dataset::from_rows(&[[0.4]])?)?.values, [5.0]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regressor {
    fitted: Fitted,
    estimate: Option<Estimate>,
}

/// What a [`Regressor`] says of new objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NumberPrediction {
    /// Each object's id.
    pub ids: Vec<String>,
    /// Each object's predicted number.
    pub values: Vec<f64>,
    /// How far off they are, among the new objects that have a target.
    pub errors: Option<Errors>,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Regressor {
    /// The default settings, which are those of `sch regress`.
    pub fn params() -> Params<Self> {
        Params::default()
    }

    /// The R² to expect on new objects, allowing for the tuning. A loaded model has none, and nor has one in
    /// which all the weight is on one value.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    /// The errors by leave-one-out. Tuning flatters them, so prefer [`Regressor::estimate`].
    pub fn leave_one_out(&self) -> Errors {
        self.fitted.learned().leave_one_out_errors().expect("it wraps a regression")
    }

    /// The interval about each prediction that holds this share of new targets, such as 0.9. It comes from the errors
    /// of leave-one-out, and is infinite if those are too few for the level.
    ///
    /// # Errors
    /// If the level is not between 0 and 1.
    pub fn intervals(&self, prediction: &NumberPrediction, level: f64) -> Result<Vec<[f64; 2]>> {
        Ok(self
            .fitted
            .learned()
            .intervals(&prediction.values, level)?
            .expect("it wraps a regression"))
    }
}

impl HasOptions for Regressor {
    type Options = SupervisedOptions;
}

impl Supervised for Regressor {}

impl Fit for Params<Regressor> {
    type Fitted = Regressor;

    fn fit(&self, dataset: &Dataset) -> Result<Regressor> {
        let target = Numbers { column: dataset.roles.target.clone() };
        let (fitted, estimate) = train(self, target, dataset)?;
        Ok(Regressor { fitted, estimate })
    }
}

impl Predict for Regressor {
    type Prediction = NumberPrediction;

    fn predict(&self, new: &Dataset) -> Result<NumberPrediction> {
        let Applied { ids, prediction, notices, .. } = self.fitted.apply(new)?;
        let errors = prediction.errors(new.roles.target.as_deref());
        Ok(NumberPrediction { ids, values: prediction.values.into_vec(), errors, notices })
    }
}

impl Model for Regressor {}

impl Wrapper for Regressor {
    fn wrap(fitted: Fitted) -> Result<Self> {
        match fitted.learned() {
            Learned::Regressor(..) => Ok(Self { fitted, estimate: None }),
            _ => Err(fitted.is_not_a("regression")),
        }
    }

    fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    fn fitted_mut(&mut self) -> &mut Fitted {
        &mut self.fitted
    }
}

//! Training for a model alone, as an estimator does. The scores on the fitted objects can then wait until they are
//! asked for, unless the predictions depend on them.

use std::sync::Arc;

use sch_base::{Context, Result};
use sch_classify::Estimate;

use super::supervised::{SupervisedRequest, Target, Truths};
use crate::dataset::{Dataset, Description, Objects};
use crate::model::Model;
use crate::space::Provenance;
use crate::tuning::{Training, Wishes};

/// What [`SupervisedRequest::train_model`] gives.
pub struct TrainedModel {
    /// The model. While anything is `postponed`, it predicts, but has no scores and cannot be saved.
    pub model: Model,
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The accuracy or R² on new objects, if there is one yet.
    pub estimate: Option<Estimate>,
    /// The work that has been put off.
    pub postponed: Option<Postponed>,
}

type Retraining = dyn Fn(Dataset, &Context) -> Result<TrainedModel> + Send + Sync;

/// All that training needs besides the objects, which the model keeps.
#[derive(Clone)]
pub struct Postponed {
    description: Description,
    train: Arc<Retraining>,
}

impl Postponed {
    /// Trains the model that came with this again, with its scores.
    ///
    /// # Errors
    /// If the work is beyond a budget.
    pub fn finish(&self, model: &Model, cx: &Context) -> Result<TrainedModel> {
        let objects = model.objects().expect("nothing is put off for a matrix").clone();
        let mut trained =
            (self.train)(Dataset { description: self.description.clone(), objects }, cx)?;
        trained.model.class_type = model.class_type;
        Ok(trained)
    }
}

impl<T: Target + 'static> SupervisedRequest<T> {
    /// Fits the objects that have a target.
    ///
    /// # Errors
    /// As for [`SupervisedRequest::run`].
    pub fn train_model(&self, dataset: Dataset, cx: &Context) -> Result<TrainedModel> {
        let training = Training { wants_model: true, ..self.training.clone() };
        let (truths, dataset) = self.target.truths(training.usable(dataset, cx)?, &training, cx)?;
        let is_calibrated = self.target.is_calibrated();
        let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
        let description = dataset.description.clone();
        let wishes = Wishes { is_calibrated, is_assessed: is_matrix };
        let (mut trained, is_assessed) = train::<T>(&training, &truths, dataset, wishes, cx)?;
        if !is_assessed {
            let wishes = Wishes { is_calibrated, is_assessed: true };
            let train = move |dataset: Dataset, cx: &Context| {
                Ok(train::<T>(&training, &truths, dataset, wishes, cx)?.0)
            };
            trained.postponed = Some(Postponed { description, train: Arc::new(train) });
        }
        Ok(trained)
    }
}

/// Also tells whether the model has its scores.
fn train<T: Target>(
    training: &Training,
    truths: &Truths<T::Values>,
    dataset: Dataset,
    wishes: Wishes,
    cx: &Context,
) -> Result<(TrainedModel, bool)> {
    let learned = |fitted: &_| T::learned(truths, fitted);
    let trained =
        training.train(dataset, &truths.column, T::targets(truths), wishes, learned, cx)?;
    let mut provenance = trained.provenance;
    provenance.notices.extend(T::warning(truths));
    let model = trained.model.expect("it was asked for");
    let outcome = TrainedModel { model, provenance, estimate: trained.estimate, postponed: None };
    Ok((outcome, trained.fitted.is_assessed()))
}

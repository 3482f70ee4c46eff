//! Training for a model alone, as an estimator does. The estimate then waits until it is asked for, and so does
//! leave-one-out, unless the predictions depend on it.

use std::sync::Arc;

use sch_base::{Context, Result};
use sch_classify::Estimate;

use super::supervised::{SupervisedRequest, Target, Truths};
use crate::dataset::{Dataset, Objects};
use crate::model::Model;
use crate::space::Provenance;
use crate::tuning::{Trained, Training, Wishes};

/// What [`SupervisedRequest::train_model`] gives.
pub struct TrainedModel {
    /// The model. It predicts, but may lack the scores of leave-one-out, and then cannot be saved.
    pub model: Model,
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The work that gives the scores.
    pub postponed: Postponed,
}

/// What [`Postponed::finish`] gives.
pub struct Finished {
    /// The model with the scores of leave-one-out, if it lacked them.
    pub model: Option<Model>,
    /// The accuracy or R² on new objects, if there is one.
    pub estimate: Option<Estimate>,
}

type Finishing = dyn Fn(&Model, &Context) -> Result<Finished> + Send + Sync;

/// Work that has been put off. The model keeps the objects for it, so it holds only a kernel that was given.
#[derive(Clone)]
pub struct Postponed(Arc<Finishing>);

impl Postponed {
    /// Does it for the model that it came with.
    ///
    /// # Errors
    /// If the work is beyond a budget.
    pub fn finish(&self, model: &Model, cx: &Context) -> Result<Finished> {
        (self.0)(model, cx)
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
        // A model keeps no matrix to fit again. A kernel can be kept beside it without a copy.
        let is_matrix = matches!(dataset.objects, Objects::Distances(_));
        let kernel = matches!(dataset.objects, Objects::Kernel(_)).then(|| dataset.objects.clone());
        let description = dataset.description.clone();
        let wishes = Wishes {
            is_calibrated: self.target.is_calibrated(),
            is_balanced: self.target.is_balanced(),
            is_assessed: is_matrix,
        };
        let Trained { model, mut provenance, fitted, evidence, .. } =
            train::<T>(&training, &truths, dataset, wishes, cx)?;
        provenance.notices.extend(T::warning(&truths));

        let finishing: Arc<Finishing> = if fitted.is_assessed() {
            Arc::new(move |_, cx| Ok(Finished { model: None, estimate: evidence.estimate(cx)? }))
        } else {
            Arc::new(move |model, cx| {
                let objects = model.objects().or(kernel.as_ref()).expect("one was kept").clone();
                let dataset = Dataset { description: description.clone(), objects };
                let wishes = Wishes { is_assessed: true, ..wishes };
                let mut again = train::<T>(&training, &truths, dataset, wishes, cx)?;
                if let Some(assessed) = &mut again.model {
                    assessed.class_type = model.class_type;
                }
                Ok(Finished { model: again.model, estimate: again.evidence.estimate(cx)? })
            })
        };
        let model = model.expect("it was asked for");
        Ok(TrainedModel { model, provenance, postponed: Postponed(finishing) })
    }
}

fn train<T: Target>(
    training: &Training,
    truths: &Truths<T::Values>,
    dataset: Dataset,
    wishes: Wishes,
    cx: &Context,
) -> Result<Trained> {
    let learned = |fitted: &_| T::learned(truths, fitted);
    training.train(dataset, &truths.column, T::targets(truths), wishes, learned, cx)
}

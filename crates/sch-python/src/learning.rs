//! Fitting a classifier or a regression.

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_pipeline::analyses::classify::Classes;
use sch_pipeline::analyses::regress::Numbers;
use sch_pipeline::analyses::supervised::{SupervisedRequest, Target};
use sch_pipeline::analyses::supervised_model::{self, TrainedModel};
use sch_pipeline::analyses::supervised_summary::Estimated;
use sch_pipeline::dataset::Dataset;
use sch_pipeline::model::ClassType;
use sch_pipeline::tuning::Training;

use crate::arrays::Lent;
use crate::designs::Sampling;
use crate::errors::warnings_of_fit;
use crate::model::{CLASS_TYPES, Model};
use crate::objects::Given;
use crate::run::{Budget, Warned, run_fit};
use crate::steps::Steps;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TrainingOptions {
    method: Option<String>,
    auto: bool,
    solver: String,
    weights: Option<Lent>,
    sampling: Sampling,
}

/// The model, whether the distances are Euclidean by construction, and the work that gives its scores.
type Trained = (Model, bool, Postponed);

/// Work that a fit has put off.
#[pyclass(frozen, module = "schoenberg._native")]
pub struct Postponed(supervised_model::Postponed);

#[pymethods]
impl Postponed {
    /// The model with the scores of leave-one-out if it lacked them, and any estimate of its score.
    fn finish<'py>(
        &self,
        py: Python<'py>,
        model: &Model,
        budget: Budget,
    ) -> PyResult<(Option<Model>, Bound<'py, PyAny>)> {
        let (postponed, model) = (self.0.clone(), model.shared());
        let finished = run_fit(py, &budget, move |cx| postponed.finish(&model, cx))?;
        let estimate = pythonize(py, &finished.estimate.map(Estimated::from))?;
        Ok((finished.model.map(Model::fitted), estimate))
    }
}

#[pyfunction]
pub fn fit_classifier(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: TrainingOptions,
    is_calibrated_and_balanced: (bool, bool),
    class_type: &str,
    budget: Budget,
) -> Warned<Trained> {
    let (is_calibrated, is_balanced) = is_calibrated_and_balanced;
    let class_type =
        CLASS_TYPES.iter().find(|(name, _)| *name == class_type).map(|(_, kind)| *kind);
    train(
        py,
        objects,
        move |_| Classes { is_calibrated, is_balanced },
        class_type,
        steps,
        options,
        budget,
    )
}

#[pyfunction]
pub fn fit_regressor(
    py: Python<'_>,
    objects: Given,
    targets: Lent,
    steps: Steps,
    options: TrainingOptions,
    budget: Budget,
) -> Warned<Trained> {
    let target =
        move |dataset: &mut Dataset| Numbers { column: Some(targets.add_as_column("y", dataset)) };
    train(py, objects, target, None, steps, options, budget)
}

/// `target` says what to predict, and adds it to the dataset if that lacks it.
fn train<T: Target + 'static>(
    py: Python<'_>,
    objects: Given,
    target: impl FnOnce(&mut Dataset) -> T + Send + 'static,
    class_type: Option<ClassType>,
    steps: Steps,
    options: TrainingOptions,
    budget: Budget,
) -> Warned<Trained> {
    let trained = run_fit(py, &budget, move |cx| {
        let recipe = steps.recipe(cx)?;
        let mut dataset = objects.into_dataset(cx)?;
        let target = target(&mut dataset);
        let training = Training {
            recipe,
            method: options.method.as_deref().map(str::parse).transpose()?,
            auto: options.auto,
            solver: options.solver.parse()?,
            weights: options
                .weights
                .map(|weights| weights.add_as_column("sample_weight", &mut dataset)),
            sampling: options.sampling.into(),
            wants_model: true,
        };
        let request = SupervisedRequest { target, training };
        request.check()?;
        let mut trained = request.train_model(dataset, cx)?;
        trained.model.class_type = class_type;
        Ok(trained)
    })?;
    let TrainedModel { model, provenance, postponed } = trained;
    let parts = (Model::fitted(model), provenance.guaranteed, Postponed(postponed));
    Ok((parts, warnings_of_fit(&provenance.notices)))
}

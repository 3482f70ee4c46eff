//! Fitting a classifier or a regression.

use pyo3::prelude::*;
use sch_classify::Estimate;
use sch_pipeline::analyses::classify::ClassifyRequest;
use sch_pipeline::analyses::regress::RegressRequest;
use sch_pipeline::dataset::Dataset;

use crate::arrays::Lent;
use crate::designs::Sampling;
use crate::errors::warnings_of_fit;
use crate::model::{CLASS_TYPES, Model};
use crate::objects::Given;
use crate::run::{Budget, Warned, run_fit};
use crate::steps::Steps;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Learning {
    method: Option<String>,
    auto: bool,
    solver: String,
    weights: Option<Lent>,
    sampling: Sampling,
    probabilities: bool,
}

/// What a fit knows, and its model does not. The fields are those of `_Assessment` in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct Assessment {
    guaranteed: bool,
    /// The value and its interval.
    estimate: Option<(f64, (f64, f64))>,
}

impl Assessment {
    fn new(guaranteed: bool, estimate: Option<Estimate>) -> Self {
        Self { guaranteed, estimate: estimate.map(|found| (found.value(), found.interval())) }
    }
}

/// Adds a column of numbers, and returns its name.
fn add_column(dataset: &mut Dataset, name: &str, values: &Lent) -> String {
    dataset.description.numbers.push((name.to_owned(), values.numbers.as_ref().to_vec()));
    name.to_owned()
}

impl Learning {
    fn weights(&self, dataset: &mut Dataset) -> Option<String> {
        self.weights.as_ref().map(|weights| add_column(dataset, "sample_weight", weights))
    }
}

#[pyfunction]
pub fn fit_classifier(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: Learning,
    class_type: &str,
    budget: Budget,
) -> Warned<(Model, Assessment)> {
    let class_type = CLASS_TYPES.iter().find(|(name, _)| *name == class_type).map(|(_, own)| *own);
    run_fit(py, &budget, move |cx| {
        let (recipe, mut dataset) = (steps.recipe(cx)?, objects.into_dataset(cx)?);
        let request = ClassifyRequest {
            recipe,
            method: options.method.as_deref().map(str::parse).transpose()?,
            auto: options.auto,
            solver: options.solver.parse()?,
            weights: options.weights(&mut dataset),
            sampling: options.sampling.into(),
            is_calibrated: options.probabilities,
            wants_model: true,
        };
        request.check()?;
        let outcome = request.run(dataset, None, cx)?;
        let assessment = Assessment::new(outcome.provenance.guaranteed, outcome.estimate);
        let mut model = outcome.model.expect("it was asked for");
        model.class_type = class_type;
        Ok(((Model::fitted(model), assessment), warnings_of_fit(&outcome.provenance.notices)))
    })
}

#[pyfunction]
pub fn fit_regressor(
    py: Python<'_>,
    objects: Given,
    targets: Lent,
    steps: Steps,
    options: Learning,
    budget: Budget,
) -> Warned<(Model, Assessment)> {
    run_fit(py, &budget, move |cx| {
        let (recipe, mut dataset) = (steps.recipe(cx)?, objects.into_dataset(cx)?);
        let request = RegressRequest {
            recipe,
            target: Some(add_column(&mut dataset, "y", &targets)),
            method: options.method.as_deref().map(str::parse).transpose()?,
            auto: options.auto,
            solver: options.solver.parse()?,
            weights: options.weights(&mut dataset),
            sampling: options.sampling.into(),
            wants_model: true,
        };
        request.check()?;
        let outcome = request.run(dataset, None, cx)?;
        let assessment = Assessment::new(outcome.provenance.guaranteed, outcome.estimate);
        let model = Model::fitted(outcome.model.expect("it was asked for"));
        Ok(((model, assessment), warnings_of_fit(&outcome.provenance.notices)))
    })
}

//! Fitting a classifier or a regression.

use pyo3::prelude::*;
use sch_pipeline::analyses::classify::ClassifyRequest;
use sch_pipeline::analyses::regress::RegressRequest;
use sch_pipeline::dataset::Dataset;
use sch_pipeline::tuning::Weighted;

use crate::arrays::Lent;
use crate::errors::warnings;
use crate::model::{CLASS_TYPES, Model};
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Learning {
    method: Option<String>,
    auto: bool,
    solver: String,
    weights: Option<Lent>,
}

/// Adds a column of numbers, and returns its name.
fn add_column(dataset: &mut Dataset, name: &str, values: &Lent) -> String {
    dataset.description.numbers.push((name.to_owned(), values.numbers.as_ref().to_vec()));
    name.to_owned()
}

impl Learning {
    fn weighted(&self, dataset: &mut Dataset) -> Option<Weighted> {
        self.weights
            .as_ref()
            .map(|own| Weighted::Samples(add_column(dataset, "sample_weight", own)))
    }
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_classifier(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: Learning,
    class_type: &str,
    budget: Budget,
) -> Warned<(Model, bool)> {
    let class_type = CLASS_TYPES.iter().find(|(name, _)| *name == class_type).map(|(_, own)| *own);
    run(py, &budget, move |cx| {
        let (recipe, mut dataset) = (steps.recipe(cx)?, objects.into_dataset(cx)?);
        let request = ClassifyRequest {
            recipe,
            method: options.method.as_deref().map(str::parse).transpose()?,
            auto: options.auto,
            solver: options.solver.parse()?,
            weights: options.weighted(&mut dataset),
            is_calibrated: true,
            wants_model: true,
        };
        request.check()?;
        let outcome = request.run(dataset, None, cx)?;
        let mut model = outcome.model.expect("it was asked for");
        model.class_type = class_type;
        Ok((
            (Model::fitted(model), outcome.provenance.guaranteed),
            warnings(&outcome.provenance.notices),
        ))
    })
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_regressor(
    py: Python<'_>,
    objects: Given,
    targets: Lent,
    steps: Steps,
    options: Learning,
    budget: Budget,
) -> Warned<(Model, bool)> {
    run(py, &budget, move |cx| {
        let (recipe, mut dataset) = (steps.recipe(cx)?, objects.into_dataset(cx)?);
        let request = RegressRequest {
            recipe,
            target: Some(add_column(&mut dataset, "y", &targets)),
            method: options.method.as_deref().map(str::parse).transpose()?,
            auto: options.auto,
            solver: options.solver.parse()?,
            weights: options.weighted(&mut dataset),
            wants_model: true,
        };
        request.check()?;
        let outcome = request.run(dataset, None, cx)?;
        let model = Model::fitted(outcome.model.expect("it was asked for"));
        Ok(((model, outcome.provenance.guaranteed), warnings(&outcome.provenance.notices)))
    })
}

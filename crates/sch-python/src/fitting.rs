//! Fitting a map or a classifier.

use pyo3::prelude::*;
use sch_pipeline::analyses::classify::ClassifyRequest;
use sch_pipeline::analyses::map::{MapOutcome, MapRequest};
use sch_pipeline::model::Wanted;

use crate::arrays::Lent;
use crate::errors::{spell, warnings};
use crate::model::{Axes, CLASS_TYPES, Model};
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct MapOptions {
    axes: Option<usize>,
    solver: String,
    tolerance: Option<f64>,
    weights: Option<Lent>,
    origin: Option<Lent>,
}

/// A model, or else why the map cannot take new objects, and the measure as it was used.
#[derive(IntoPyObject)]
pub enum Reach {
    Model(Model),
    Refusal(String, Option<String>),
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_map(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: MapOptions,
    budget: Budget,
) -> Warned<(Reach, Axes, bool)> {
    run(py, &budget, move |cx| {
        let (MapOptions { axes, solver, tolerance, weights, origin }, recipe) =
            (options, steps.recipe(cx)?);
        let mut dataset = objects.into_dataset(cx)?;
        let [weights, origin] =
            [("sample_weight", weights), ("origin", origin)].map(|(name, masses)| {
                dataset
                    .description
                    .numbers
                    .push((name.to_owned(), masses?.numbers.as_ref().to_vec()));
                Some(name.to_owned())
            });
        let request = MapRequest {
            recipe,
            axes,
            solver: solver.parse()?,
            tolerance,
            weights,
            origin,
            scree: None,
            model: Wanted::IfPossible,
        };
        let MapOutcome { provenance, map, model } = request.run(dataset, cx)?;
        let reach = match model.expect("it was asked for") {
            Ok(model) => Reach::Model(Model::fitted(model)),
            Err(refusal) => Reach::Refusal(
                refusal.worded(&spell),
                provenance.measure.as_ref().map(ToString::to_string),
            ),
        };
        Ok(((reach, Axes::of(&map), provenance.guaranteed), warnings(&provenance.notices)))
    })
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_classifier(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    method: Option<String>,
    auto: bool,
    class_type: &str,
    budget: Budget,
) -> Warned<(Model, bool)> {
    let class_type = CLASS_TYPES.iter().find(|(name, _)| *name == class_type).map(|(_, own)| *own);
    run(py, &budget, move |cx| {
        let request = ClassifyRequest {
            recipe: steps.recipe(cx)?,
            method: method.as_deref().map(str::parse).transpose()?,
            auto,
            weights: None,
            wants_model: true,
        };
        request.check()?;
        let outcome = request.run(objects.into_dataset(cx)?, None, cx)?;
        let mut model = outcome.model.expect("it was asked for");
        model.class_type = class_type;
        Ok((
            (Model::fitted(model), outcome.provenance.guaranteed),
            warnings(&outcome.provenance.notices),
        ))
    })
}

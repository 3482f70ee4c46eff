//! Fitting a map or clusters, for which there may be no model of new objects.

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_pipeline::analyses::arrows::{Arrows, ArrowsOf};
use sch_pipeline::analyses::cluster::{ClusterOutcome, ClusterRequest};
use sch_pipeline::analyses::map::MapRequest;
use sch_pipeline::analyses::ordination::StressKind;
use sch_pipeline::dataset::{Dataset, InputKind, TOTALS};
use sch_pipeline::model::{self, Learned, Wanted};
use sch_pipeline::space::{Provenance, Recipe};
use sch_pipeline::spec::ClusterMethod;

use crate::arrays::{Lent, Returned};
use crate::clusters::Clusters;
use crate::designs::Sampling;
use crate::errors::{spell, warnings};
use crate::kept::Asked;
use crate::model::Model;
use crate::objects::Given;
use crate::reading::Contents;
use crate::run::{Budget, Warned, run, run_fit};
use crate::steps::{Steps, chosen};

/// The axes of a map that get the command's titles.
const MOST_TITLED: usize = 10;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct MapOptions {
    axes: Option<usize>,
    solver: String,
    tolerance: Option<f64>,
    weights: Option<Lent>,
    weighs_by_totals: bool,
    origin: Option<Lent>,
    constrain: Option<String>,
    condition: Option<String>,
    permutations: usize,
    sampling: Sampling,
    stress: Option<String>,
    arrows: Option<Variables>,
}

#[derive(FromPyObject)]
enum Variables {
    Features(usize),
    Columns(Vec<String>),
}

impl MapOptions {
    /// The weights and the origin become columns of the dataset.
    fn into_request(self, recipe: Recipe, dataset: &mut Dataset) -> sch_base::Result<MapRequest> {
        let weights = match &self.weights {
            Some(weights) => Some(weights.add_as_column("sample_weight", dataset)),
            None if self.weighs_by_totals => Some(TOTALS.to_owned()),
            None => None,
        };
        let variables = self.arrows.map(|variables| match variables {
            Variables::Features(count) => ArrowsOf::Features(count),
            Variables::Columns(names) => ArrowsOf::Columns(names),
        });
        Ok(MapRequest {
            recipe,
            axes: self.axes,
            solver: self.solver.parse()?,
            tolerance: self.tolerance,
            weights,
            origin: self.origin.map(|masses| masses.add_as_column("origin", dataset)),
            // A map of one constrained axis is drawn with a second one.
            scree: self.constrain.as_ref().map(|_| 1),
            constrain: self.constrain.as_deref().map(str::parse).transpose()?,
            condition: self.condition.as_deref().map(str::parse).transpose()?,
            permutations: self.permutations,
            sampling: self.sampling.into(),
            stress: self
                .stress
                .map(|name| chosen("stress", &name, StressKind::NAMED))
                .transpose()?,
            arrows: variables.map(|of| Arrows { of, axes: [0, 1] }),
            drawn_axes: [0, 1],
            model: Wanted::IfPossible,
        })
    }
}

/// A model, or else why there is none for new objects, and the measure as it was used.
#[derive(IntoPyObject)]
pub enum ModelOrRefusal {
    Model(Model),
    Refusal(String, Option<String>),
}

impl ModelOrRefusal {
    fn of(model: Option<sch_base::Result<model::Model>>, provenance: &Provenance) -> Self {
        match model.expect("it was asked for") {
            Ok(model) => Self::Model(Model::fitted(model)),
            Err(refusal) => Self::Refusal(
                refusal.worded(&spell),
                provenance.measure.as_ref().map(ToString::to_string),
            ),
        }
    }
}

/// Also returns the coordinates, unless the model has them all, and the summary of the fit.
#[pyfunction]
pub fn fit_map(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: MapOptions,
    budget: Budget,
) -> Warned<(ModelOrRefusal, Option<Returned>, Bound<'_, PyAny>)> {
    let (coordinates, residual, mut outcome) = run_fit(py, &budget, move |cx| {
        let recipe = steps.recipe(cx)?;
        let mut dataset = objects.into_dataset(cx)?;
        let request = options.into_request(recipe, &mut dataset)?;
        let asked = Asked::of(&dataset);
        let given = dataset.objects.count();
        let outcome = request.run(dataset, cx)?;
        let (coordinates, kept) = (outcome.map.coordinates(), &outcome.provenance.description.ids);
        let model_has_them = matches!(outcome.model, Some(Ok(_))) && kept.len() == given;
        let coordinates = (!model_has_them).then(|| asked.rows(coordinates.clone(), kept).into());
        let residual = outcome
            .residual_axis
            .as_ref()
            .map(|axis| Returned::from(asked.rows(axis.coordinates().clone(), kept)));
        Ok((coordinates, residual, outcome))
    })?;
    let model = ModelOrRefusal::of(outcome.model.take(), &outcome.provenance);
    let summary = pythonize(py, &outcome.fit_summary())?;
    // Python has the eigenvalue only if the rounding of the input does not explain it.
    summary.set_item("negative_eigenvalue", outcome.negative_axes.map(|axes| axes.least))?;
    let titled = outcome.map.coordinates().columns().clamp(2, MOST_TITLED);
    summary.set_item("titles", Vec::from_iter((0..titled).map(|axis| outcome.axis_title(axis))))?;
    summary.set_item("drawn_arrows", pythonize(py, &outcome.drawn_arrows())?)?;
    summary.set_item("residual_axis", residual)?;
    Ok(((model, coordinates, summary), warnings(&outcome.provenance.notices)))
}

/// A copy of the coordinates of a map's fitted objects.
#[pyfunction]
pub fn coordinates_of(py: Python<'_>, model: &Model, budget: Budget) -> PyResult<Option<Returned>> {
    /// Fewer are copied before the threads would have started.
    const FEWEST_SHARED: usize = 1 << 18;
    let model = model.shared();
    let Learned::Map(map) = &model.learned else { return Ok(None) };
    if map.coordinates().as_slice().len() < FEWEST_SHARED {
        return Ok(Some(map.coordinates().clone().into()));
    }
    let map = map.clone();
    run(py, &budget, move |cx| Ok(Some(map.coordinates().copied(cx)?.into())))
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_clusters(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    method: String,
    counts: Option<(usize, usize)>,
    budget: Budget,
) -> Warned<(ModelOrRefusal, Clusters, bool)> {
    run(py, &budget, move |cx| {
        let request = ClusterRequest {
            recipe: steps.recipe(cx)?,
            method: chosen("method", &method, ClusterMethod::NAMED)?,
            counts: counts.map(|(low, high)| low..=high),
            wants_map: false,
            model: Wanted::IfPossible,
            postpones_silhouettes: true,
        };
        let dataset = objects.into_dataset(cx)?;
        let asked = Asked::of(&dataset);
        let given = dataset.objects.count();
        let ClusterOutcome { provenance, clustering, centres, model, .. } =
            request.run(dataset, cx)?;
        let mut clusters =
            Clusters::of(&clustering, &asked.positions(&provenance.description.ids), given);
        if let Some(objects) = centres.and_then(|centres| centres.objects) {
            clusters.centres = Some(Contents::of(objects, InputKind::Points, cx)?);
        }
        let model = ModelOrRefusal::of(model, &provenance);
        Ok(((model, clusters, provenance.guaranteed), warnings(&provenance.notices)))
    })
}

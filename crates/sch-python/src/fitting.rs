//! Fitting a map.

use pyo3::prelude::*;
use sch_pipeline::analyses::arrows::{Arrows, ArrowsOf, NamedArrow};
use sch_pipeline::analyses::map::{MapOutcome, MapRequest};
use sch_pipeline::analyses::ordination::StressKind;
use sch_pipeline::analyses::permanova::TermRow;
use sch_pipeline::dataset::TOTALS;
use sch_pipeline::model::{self, Wanted};
use sch_pipeline::space::Provenance;

use crate::arrays::Lent;
use crate::designs::Sampling;
use crate::errors::{spell, warnings};
use crate::kept::Asked;
use crate::model::{Axes, Model};
use crate::objects::Given;
use crate::run::{Budget, Warned, run_fit};
use crate::steps::{Steps, chosen};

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
    taxonomy: Option<String>,
}

#[derive(FromPyObject)]
enum Variables {
    Features(usize),
    Columns(Vec<String>),
}

/// What a map has besides its axes. The fields are those of `_Findings` in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct Findings {
    guaranteed: bool,
    stress: Option<f64>,
    negative_eigenvalue: Option<f64>,
    constrained: Option<Constrained>,
    arrows: Vec<Arrow>,
}

#[derive(IntoPyObject)]
struct Constrained {
    r2: f64,
    adjusted_r2: f64,
    f: Option<f64>,
    residual_df: usize,
    p: Option<f64>,
    classical_p: Option<f64>,
    exact_shuffles: Option<usize>,
}

#[derive(IntoPyObject)]
struct Arrow {
    name: String,
    feature: Option<String>,
    direction: Vec<f64>,
    r2: f64,
    position: Option<Vec<f64>>,
}

/// A model, or else why there is none for new objects, and the measure as it was used.
#[derive(IntoPyObject)]
pub enum Reach {
    Model(Model),
    Refusal(String, Option<String>),
}

impl Reach {
    pub fn of(model: sch_base::Result<model::Model>, provenance: &Provenance) -> Self {
        match model {
            Ok(model) => Self::Model(Model::fitted(model)),
            Err(refusal) => Self::Refusal(
                refusal.worded(&spell),
                provenance.measure.as_ref().map(ToString::to_string),
            ),
        }
    }
}

#[pyfunction]
pub fn fit_map(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: MapOptions,
    budget: Budget,
) -> Warned<(Reach, Axes, Findings)> {
    run_fit(py, &budget, move |cx| {
        let recipe = steps.recipe(cx)?;
        let mut dataset = objects.into_dataset(cx)?;
        let [weights, origin] = [("sample_weight", options.weights), ("origin", options.origin)]
            .map(|(name, masses)| {
                dataset
                    .description
                    .numbers
                    .push((name.to_owned(), masses?.numbers.as_ref().to_vec()));
                Some(name.to_owned())
            });
        let arrows = options.arrows.map(|own| match own {
            Variables::Features(count) => ArrowsOf::Features(count),
            Variables::Columns(names) => ArrowsOf::Columns(names),
        });
        let request = MapRequest {
            recipe,
            axes: options.axes,
            solver: options.solver.parse()?,
            tolerance: options.tolerance,
            weights: weights.or(options.weighs_by_totals.then(|| TOTALS.to_owned())),
            origin,
            scree: None,
            constrain: options.constrain.as_deref().map(str::parse).transpose()?,
            condition: options.condition.as_deref().map(str::parse).transpose()?,
            permutations: options.permutations,
            sampling: options.sampling.into(),
            stress: options
                .stress
                .map(|name| chosen("stress", &name, StressKind::NAMED))
                .transpose()?,
            arrows: arrows.map(|of| Arrows { of, axes: [0, 1], taxonomy: options.taxonomy }),
            model: Wanted::IfPossible,
        };
        let asked = Asked::of(&dataset);
        let MapOutcome { provenance, map, constrained, negative_axes, arrows, model, .. } =
            request.run(dataset, cx)?;
        let reach = Reach::of(model.expect("it was asked for"), &provenance);
        let arrow = |NamedArrow { name, feature, direction, r2, position }| Arrow {
            name,
            feature,
            direction,
            r2,
            position,
        };
        let findings = Findings {
            guaranteed: provenance.guaranteed,
            stress: map.stress(),
            negative_eigenvalue: negative_axes.map(|negative| negative.least),
            constrained: constrained.map(|anova| {
                let TermRow { r2, f, residual_df, p, classical_p, exact_shuffles, .. } =
                    TermRow::of(anova.model());
                Constrained {
                    r2,
                    adjusted_r2: anova.adjusted(),
                    f,
                    residual_df,
                    p,
                    classical_p,
                    exact_shuffles,
                }
            }),
            arrows: arrows.into_iter().map(arrow).collect(),
        };
        let axes =
            Axes::of(&map, asked.rows(map.coordinates().clone(), &provenance.description.ids));
        Ok(((reach, axes, findings), warnings(&provenance.notices)))
    })
}

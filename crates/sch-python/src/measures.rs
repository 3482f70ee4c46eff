//! Fitted measures, as Python takes them back.

use pyo3::prelude::*;
use sch_pipeline::dataset::{Description, InputKind, Objects};
use sch_pipeline::measures::Measure;
use sch_pipeline::space::Recipe;

use crate::arrays::Returned;
use crate::function::function_of;
use crate::steps::kind;

/// The measure of one view. It has the fields of its namesake in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct FittedMeasure {
    view: String,
    weight: f64,
    kind: &'static str,
    features: Option<Vec<String>>,
    spec: Option<String>,
    function: Option<Py<PyAny>>,
    ground: Option<Returned>,
    scoring: Option<String>,
    gaps: Option<Vec<f64>>,
    weights: Option<(Vec<f64>, Vec<String>)>,
}

/// One for each view. A matrix has no `objects`.
pub fn fitted_measures(
    py: Python<'_>,
    recipe: &Recipe,
    about: &Description,
    objects: Option<&Objects>,
) -> Vec<FittedMeasure> {
    let views = match objects {
        Some(Objects::Views(views)) => {
            views.iter().map(|view| (&view.description, Some(&view.objects))).collect()
        }
        _ => vec![(about, objects)],
    };
    let mut shares = recipe.views.shares().0.into_iter();
    let measures = [&recipe.measure].into_iter().chain(&recipe.views.measures).map(Option::as_ref);
    let of_view =
        |((about, objects), measure): ((&Description, Option<&Objects>), Option<&Measure>)| {
            let (view, weight) = shares.next().unwrap_or((String::new(), 1.0));
            let weights = measure.and_then(Measure::feature_weights).cloned();
            FittedMeasure {
                view,
                weight,
                kind: kind(InputKind::Points, objects.map(Objects::expected).unwrap_or_default()),
                features: about.features.clone(),
                spec: measure.map(ToString::to_string),
                function: if let Some(Objects::Foreign(foreign)) = objects {
                    Some(function_of(py, foreign))
                } else {
                    None
                },
                ground: measure.and_then(Measure::ground).cloned().map(Returned::from),
                scoring: measure.and_then(Measure::scoring).map(str::to_owned),
                gaps: measure.and_then(Measure::gap_costs).map(<[f64]>::to_vec),
                weights: weights.map(|weights| (weights.shares, weights.names)),
            }
        };
    views.into_iter().zip(measures).map(of_view).collect()
}

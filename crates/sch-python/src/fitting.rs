//! Fitting a map or a classifier.

use pyo3::prelude::*;
use sch_base::text::counted;
use sch_core::{Distribution, Result, Weights};
use sch_mds::{Map, Mds};
use sch_pipeline::{Analysis, Measure, Reference, Space, Training, not_euclidean};

use crate::Warned;
use crate::arrays::Lent;
use crate::model::{Axes, CLASS_TYPES, Model};
use crate::objects::Objects;
use crate::run::{Budget, run};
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

impl MapOptions {
    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| weights.numbers.as_ref())
    }

    fn mds(&self) -> Result<Mds> {
        let mut mds = self.axes.map_or_else(Mds::all_axes, Mds::new).solver(self.solver.parse()?);
        if let Some(weights) = self.weights() {
            let weights = Weights::new(weights.to_vec());
            mds = mds.weights(weights.map_err(|error| error.within("sample_weight"))?);
        }
        if let Some(masses) = &self.origin {
            let origin = Distribution::new(masses.numbers.as_ref().to_vec());
            mds = mds.origin(origin.map_err(|error| error.within("origin"))?);
        }
        Ok(self.tolerance.into_iter().fold(mds, Mds::tolerance))
    }

    fn remarks(&self, map: &Map) -> impl Iterator<Item = String> {
        let axes = map.eigenvalues().len();
        let fewer = self.axes.filter(|asked| axes < *asked).map(|asked| {
            let positive = counted(axes, "eigenvalue is", "eigenvalues are");
            let has = counted(axes, "axis", "axes");
            format!("only {positive} positive, so the map has {has} and not {asked}")
        });
        let tie = map.diagnostics().tied_at_last_axis().then(|| {
            format!("axis {axes} ties with the next, so another map would be as good; raise n_components")
        });
        fewer.into_iter().chain(tie)
    }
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
    objects: Objects,
    steps: Steps,
    options: MapOptions,
    budget: Budget,
) -> Warned<(Reach, Axes, bool)> {
    run(py, &budget, move |cx| {
        let recipe = steps.recipe(cx)?;
        let mds = options.mds()?.transform(recipe.transform.clone()).seed(recipe.seed);
        let dataset = objects.into_dataset(cx)?;
        let reference = Reference::new(&dataset, &recipe);
        let space = Space::new(dataset, &recipe, cx)?;
        let map = mds.fit(space.untransformed(), space.context());
        let map = map.map_err(|error| space.description().explain(error))?;

        let mut warnings = space.warnings();
        warnings.extend(options.remarks(&map));
        let fault = not_euclidean(&map, &space, options.weights())?;
        warnings.extend(fault.map(|fault| fault + "; schoenberg.check compares the repairs"));
        let (axes, guaranteed) = (Axes::of(&map), space.guarantee().is_euclidean());
        let model = match reference {
            Ok(own) => Reach::Model(Model::fitted(sch_pipeline::Model::new(
                own,
                &space,
                Analysis::Map(map),
            ))),
            Err(refusal) => Reach::Refusal(refusal.to_string(), space.measure().map(Measure::spec)),
        };
        Ok(((model, axes, guaranteed), warnings))
    })
}

/// Also returns whether the distances are Euclidean by construction.
#[pyfunction]
pub fn fit_classifier(
    py: Python<'_>,
    objects: Objects,
    steps: Steps,
    method: String,
    class_type: &str,
    budget: Budget,
) -> Warned<(Model, bool)> {
    let class_type = CLASS_TYPES.iter().find(|(name, _)| *name == class_type).map(|(_, own)| *own);
    run(py, &budget, move |cx| {
        let recipe = steps.untransformed_recipe()?;
        let transforms = steps.transformations;
        let training = Training { recipe, transforms, method, weights: None, wants_model: true };
        training.check(cx)?;
        let trained = training.fit(objects.into_dataset(cx)?, cx)?;
        let mut model = trained.model.expect("it was asked for");
        model.class_type = class_type;
        Ok(((Model::fitted(model), trained.guaranteed), trained.warnings))
    })
}

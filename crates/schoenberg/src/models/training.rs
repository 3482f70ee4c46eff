//! Fitting a classifier or a regression through the pipeline.

use sch_classify::Estimate;
use sch_mds::Solver;
use sch_pipeline::analyses::classify::ClassifyRequest;
use sch_pipeline::analyses::regress::RegressRequest;
use sch_pipeline::dataset::{self as pipeline, SamplingColumns};
use sch_pipeline::model::Model;
use sch_pipeline::space::{Provenance, Recipe};
use sch_pipeline::spec::MethodSpec;

use super::shared::Fitted;
use super::supervised::Supervised;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::params::Params;

/// What is to be predicted.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Classes,
    Numbers,
}

/// The model, and its expected score on new objects.
pub(super) fn train<M: Supervised>(
    params: &Params<M>,
    target: Target,
    dataset: &Dataset,
) -> Result<(Fitted, Option<Estimate>)> {
    let recipe = params.tunable_recipe()?;
    let objects = dataset.copy_for(&recipe)?;
    let (model, provenance, estimate) =
        run(params, target, recipe, dataset, objects).map_err(|error| dataset.error(error))?;
    let model = model.expect("a model was asked for");
    Ok((Fitted::new(model, &provenance, dataset, &params.cx), estimate))
}

fn run<M: Supervised>(
    params: &Params<M>,
    target: Target,
    recipe: Recipe,
    dataset: &Dataset,
    objects: pipeline::Dataset,
) -> sch_core::Result<(Option<Model>, Provenance, Option<Estimate>)> {
    let options = &params.options;
    let method: Option<MethodSpec> = options.method.as_deref().map(str::parse).transpose()?;
    let solver = options.solver.as_deref().map_or(Ok(Solver::Auto), str::parse)?;
    let weights = dataset.roles.weights.clone();
    // Strata limit the shuffles of a test, and cross-validation makes none.
    let sampling = SamplingColumns { strata: None, ..dataset.roles.sampling.clone() };
    match target {
        Target::Classes => {
            let request = ClassifyRequest {
                recipe,
                method,
                auto: options.auto,
                solver,
                weights,
                sampling,
                is_calibrated: options.is_calibrated,
                wants_model: true,
            };
            request.check()?;
            let outcome = request.run(objects, None, &params.cx)?;
            Ok((outcome.model, outcome.provenance, outcome.estimate))
        }
        Target::Numbers => {
            let request = RegressRequest {
                recipe,
                target: dataset.roles.target.clone(),
                method,
                auto: options.auto,
                solver,
                weights,
                sampling,
                wants_model: true,
            };
            request.check()?;
            let outcome = request.run(objects, None, &params.cx)?;
            Ok((outcome.model, outcome.provenance, outcome.estimate))
        }
    }
}

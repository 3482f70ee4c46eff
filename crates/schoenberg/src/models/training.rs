//! Fitting a classifier or a regression through the pipeline.

use sch_classify::Estimate;
use sch_mds::Solver;
use sch_pipeline::analyses::supervised::{SupervisedRequest, Target};
use sch_pipeline::dataset::SamplingColumns;
use sch_pipeline::tuning::Training;

use super::shared::Fitted;
use super::supervised::Supervised;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::params::Params;

/// The model, and its expected score on new objects.
pub(super) fn train<M: Supervised>(
    params: &Params<M>,
    target: impl Target,
    dataset: &Dataset,
) -> Result<(Fitted, Option<Estimate>)> {
    let options = &params.options;
    let training = Training {
        recipe: params.tunable_recipe()?,
        method: options.method.as_deref().map(str::parse).transpose()?,
        auto: options.auto,
        solver: options.solver.as_deref().map_or(Ok(Solver::Auto), str::parse)?,
        weights: dataset.roles.weights.clone(),
        // Strata limit the shuffles of a test, and cross-validation makes none.
        sampling: SamplingColumns { strata: None, ..dataset.roles.sampling.clone() },
        wants_model: true,
    };
    let request = SupervisedRequest { target, training };
    request.check()?;
    let objects = dataset.copy_for(&request.training.recipe)?;
    let outcome = request.run(objects, None, &params.cx).map_err(|error| dataset.error(error))?;
    let model = outcome.model.expect("a model was asked for");
    Ok((Fitted::new(model, &outcome.provenance, dataset, &params.cx), outcome.estimate))
}

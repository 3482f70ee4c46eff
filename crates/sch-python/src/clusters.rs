//! Fitting clusters.

use pyo3::prelude::*;
use sch_base::Matrix;
use sch_cluster::Clustering;
use sch_pipeline::analyses::cluster::{ClusterOutcome, ClusterRequest};
use sch_pipeline::dataset::InputKind;
use sch_pipeline::model::Wanted;
use sch_pipeline::spec::ClusterMethod;

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::fitting::Reach;
use crate::kept::Asked;
use crate::objects::Given;
use crate::reading::Contents;
use crate::run::{Budget, Warned, run};
use crate::steps::{Steps, chosen};

/// Its fields are those of its namesake in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct Clusters {
    labels: Vec<i64>,
    count: usize,
    objective: f64,
    silhouette: f64,
    valley_p: Option<f64>,
    medoids: Option<Vec<usize>>,
    merges: Option<Returned>,
    pub centres: Option<Contents>,
}

impl Clusters {
    /// The clustered objects have these `positions` among so many that were given.
    pub fn of(clustering: &Clustering, positions: &[usize], given: usize) -> Self {
        let mut labels = vec![-1; given];
        positions
            .iter()
            .zip(clustering.clusters())
            .for_each(|(&i, &cluster)| labels[i] = cluster as i64);
        let merges = clustering.tree().map(|(_, tree)| {
            Matrix::from_fn(tree.merges().len(), 4, |k, column| {
                let merge = tree.merges()[k];
                [
                    merge.parts()[0] as f64,
                    merge.parts()[1] as f64,
                    merge.height(),
                    merge.size() as f64,
                ][column]
            })
        });
        Self {
            labels,
            count: clustering.count(),
            objective: clustering.objective(),
            silhouette: clustering.silhouette(),
            valley_p: clustering.valley_test().map(|test| test.p()),
            medoids: clustering.medoids().map(|all| all.iter().map(|&i| positions[i]).collect()),
            merges: merges.map(Returned::from),
            centres: None,
        }
    }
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
) -> Warned<(Reach, Clusters, bool)> {
    run(py, &budget, move |cx| {
        let request = ClusterRequest {
            recipe: steps.recipe(cx)?,
            method: chosen("method", &method, ClusterMethod::NAMED)?,
            counts: counts.map(|(low, high)| low..=high),
            wants_map: false,
            model: Wanted::IfPossible,
        };
        let dataset = objects.into_dataset(cx)?;
        let (asked, count) = (Asked::of(&dataset), dataset.objects.count());
        let ClusterOutcome { provenance, clustering, centres, model, .. } =
            request.run(dataset, cx)?;
        let mut clusters =
            Clusters::of(&clustering, &asked.positions(&provenance.description.ids), count);
        clusters.centres = centres
            .and_then(|own| own.objects)
            .map(|own| Contents::of(own, InputKind::Points, cx))
            .transpose()?;
        let reach = Reach::of(model.expect("it was asked for"), &provenance);
        Ok(((reach, clusters, provenance.guaranteed), warnings(&provenance.notices)))
    })
}

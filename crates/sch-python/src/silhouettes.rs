//! The silhouettes that a fit of clusters has postponed.

use pyo3::prelude::*;
use sch_cluster::Clustering;
use sch_pipeline::analyses::cluster;

use crate::model::Model;
use crate::run::{Budget, run};

/// The model with its silhouettes, and their mean.
#[pyfunction]
pub fn with_silhouettes(py: Python<'_>, model: &Model, budget: Budget) -> PyResult<(Model, f64)> {
    let model = model.shared();
    run(py, &budget, move |cx| {
        let completed = cluster::with_silhouettes(&model, cx)?;
        let mean = completed.learned.clustering().map_or(0.0, Clustering::silhouette);
        Ok((Model::fitted(completed), mean))
    })
}

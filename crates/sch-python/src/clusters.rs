//! Clusters as Python has them, whether they were just fitted or come from a model.

use pyo3::prelude::*;
use sch_cluster::{Clustering, Dendrogram};

use crate::arrays::Returned;
use crate::reading::Contents;

/// The label of an object that was left out, as in scikit-learn.
const NO_CLUSTER: f64 = -1.0;

/// Its fields are those of its namesake in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct Clusters {
    /// As an array, which Python takes far sooner than a list.
    labels: Returned,
    count: usize,
    objective: f64,
    /// None while it is postponed.
    silhouette: Option<f64>,
    valley_p: Option<f64>,
    medoids: Option<Vec<usize>>,
    merges: Option<Returned>,
    pub centres: Option<Contents>,
}

impl Clusters {
    /// The clustered objects have these `positions` among so many that were given.
    pub fn of(clustering: &Clustering, positions: &[usize], given: usize) -> Self {
        let mut labels = vec![NO_CLUSTER; given];
        for (&position, &cluster) in positions.iter().zip(clustering.clusters()) {
            labels[position] = cluster as f64;
        }
        Self {
            labels: Returned { numbers: labels, shape: vec![given] },
            count: clustering.count(),
            objective: clustering.objective(),
            silhouette: (!clustering.lacks_silhouettes()).then(|| clustering.silhouette()),
            valley_p: clustering.valley_test().map(|test| test.p()),
            medoids: clustering.medoids().map(|all| all.iter().map(|&i| positions[i]).collect()),
            merges: clustering.tree().map(|(_, tree)| linkage_matrix(tree)),
            centres: None,
        }
    }
}

/// A row for each merge, as in SciPy: its two parts, its height and its size.
fn linkage_matrix(tree: &Dendrogram) -> Returned {
    let mut numbers = Vec::new();
    for merge in tree.merges() {
        let [first, second] = merge.parts();
        numbers.extend([first as f64, second as f64, merge.height(), merge.size() as f64]);
    }
    Returned { numbers, shape: vec![tree.merges().len(), 4] }
}

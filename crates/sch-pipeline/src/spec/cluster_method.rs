//! The names of the ways to cluster.

use sch_cluster::{Clustering, Linkage};

/// A way to cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterMethod {
    /// About centroids.
    KMeans,
    /// About members.
    Medoids,
    /// About objects that are averages of the members.
    Barycentres,
    /// By cutting a tree.
    Tree(Linkage),
}

impl ClusterMethod {
    /// Each method, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("kmeans", Self::KMeans),
        ("medoids", Self::Medoids),
        ("barycentres", Self::Barycentres),
        ("ward", Self::Tree(Linkage::Ward)),
        ("average", Self::Tree(Linkage::Average)),
        ("complete", Self::Tree(Linkage::Complete)),
        ("single", Self::Tree(Linkage::Single)),
    ];

    /// The name by which a user gives it.
    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, method)| *method == self).map_or("", |(name, _)| name)
    }

    /// The method that found some clusters.
    pub fn of(clustering: &Clustering) -> Self {
        match (clustering.tree(), clustering.medoids()) {
            (Some((linkage, _)), _) => Self::Tree(linkage),
            (_, Some(_)) => Self::Medoids,
            _ => Self::KMeans,
        }
    }
}

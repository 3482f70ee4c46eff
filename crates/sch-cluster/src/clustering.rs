//! The result of a fit.

use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_bernstein::Transform;
use sch_core::Neighbours;

use crate::agreement::by_first_member;
use crate::dendrogram::Dendrogram;
use crate::linkage::Linkage;
use crate::means::Centroids;
use crate::presence::ValleyTest;
use crate::silhouettes::{self, Members};
use crate::ties::first_least_within;

/// What a new object's cluster goes by.
#[derive(Clone, Debug)]
pub(crate) enum Rule {
    /// Each cluster's mean squared distance to its centroid.
    Centroids(Vec<f64>),
    Medoids(Vec<usize>),
    Tree(Linkage, Dendrogram),
}

/// The clusters of some objects, and how good they are.
#[derive(Clone, Debug)]
pub struct Clustering {
    pub(crate) transform: Transform,
    pub(crate) clusters: Vec<usize>,
    pub(crate) rule: Rule,
    pub(crate) objective: f64,
    pub(crate) silhouettes: Vec<(usize, f64)>,
    pub(crate) trials: Vec<(usize, f64)>,
    pub(crate) test: Option<ValleyTest>,
    /// The share within which a new object's distances to two centres tie.
    pub(crate) tie: f64,
}

impl Clustering {
    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// Each object's cluster.
    pub fn clusters(&self) -> &[usize] {
        &self.clusters
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.clusters.iter().max().map_or(0, |last| last + 1)
    }

    /// For medoids, the sum of the distances to them. Otherwise that of the squared distances to the
    /// centroids.
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// Each object with its silhouette, from −1 to 1. Of more than 50,000 objects, only 5,000 random
    /// ones are listed.
    pub fn silhouettes(&self) -> &[(usize, f64)] {
        &self.silhouettes
    }

    /// The mean of the [silhouettes](Clustering::silhouettes).
    pub fn silhouette(&self) -> f64 {
        self.silhouettes.iter().map(|(_, own)| own).sum::<f64>() / self.silhouettes.len() as f64
    }

    /// If there was a choice, each number of clusters that it was among, with the mean silhouette that it had.
    pub fn trials(&self) -> &[(usize, f64)] {
        &self.trials
    }

    /// The test of one cluster against several, if both were allowed and the objects do not all coincide.
    pub fn valley_test(&self) -> Option<ValleyTest> {
        self.test
    }

    /// The medoid of each cluster, if that is its method.
    pub fn medoids(&self) -> Option<&[usize]> {
        if let Rule::Medoids(objects) = &self.rule { Some(objects) } else { None }
    }

    /// The linkage and its whole tree, if that is its method.
    pub fn tree(&self) -> Option<(Linkage, &Dendrogram)> {
        if let Rule::Tree(linkage, tree) = &self.rule { Some((*linkage, tree)) } else { None }
    }

    /// The same objects in the clusters that another method has found, with its objective. Also returns
    /// that method's number for each cluster.
    #[doc(hidden)]
    pub fn regrouped(
        self,
        clusters: &[usize],
        objective: f64,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<(Self, Vec<usize>)> {
        let (source, (clusters, earlier)) = (self.transform.of(source), by_first_member(clusters));
        let rule =
            Rule::Centroids(Centroids::of_all(&source, &clusters, cx)?.dispersions(&clusters).0);
        let judged = Vec::from_iter(self.silhouettes.iter().map(|own| own.0));
        let silhouettes = silhouettes::of(&source, &judged, &clusters, cx)?;
        Ok((Self { clusters, rule, objective, silhouettes, ..self }, earlier))
    }

    /// The clusters of new objects (columns), from their losses to a centre of each cluster (rows).
    #[doc(hidden)]
    pub fn nearest_centres(&self, losses: &Matrix) -> Vec<usize> {
        let nearest = |of_object: &[f64]| {
            let least = of_object.iter().copied().fold(f64::INFINITY, f64::min);
            first_least_within(of_object, self.tie * least.abs())
        };
        losses.transposed().iter_rows().map(nearest).collect()
    }

    /// The clusters of new objects, from their untransformed squared distances (rows) to the fitted
    /// objects (columns): that of the nearest centroid, of the nearest medoid or, for a tree, of the
    /// nearest object. A tie goes to the first.
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn predict(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<usize>> {
        let ((rows, columns), fitted) = (new.shape(), self.clusters.len());
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the clusters have {fitted}"
            ));
        }
        let clusters_of =
            |objects: Vec<usize>| objects.into_iter().map(|j| self.clusters[j]).collect();
        match &self.rule {
            Rule::Medoids(medoids) => nearest_medoids(new, medoids, cx).map(clusters_of),
            Rule::Tree(..) => nearest(new, cx).map(clusters_of),
            Rule::Centroids(dispersions) => {
                let (members, all) = (Members::new(&self.clusters), Vec::from_iter(0..rows));
                let found = reduce_rows(&self.transform.of(new), &all, 1, cx, |_, strip, out| {
                    for (row, out) in strip.iter_rows().zip(out) {
                        *out = self.nearest_centroid(row, &members, dispersions) as f64;
                    }
                    Ok(())
                })?;
                Ok(found.as_slice().iter().map(|&cluster| cluster as usize).collect())
            }
        }
    }

    /// By Huygens' theorem, the squared distance to a centroid is the mean of those to the members, less
    /// their dispersion.
    fn nearest_centroid(&self, squared: &[f64], members: &Members, dispersions: &[f64]) -> usize {
        let sums = members.sums(squared).zip(&members.0);
        let means = Vec::from_iter(sums.map(|(sum, cluster)| sum / cluster.len() as f64));
        let distances = means.iter().zip(dispersions).map(|(mean, dispersion)| mean - dispersion);
        let least_mean = means.iter().copied().fold(f64::INFINITY, f64::min);
        first_least_within(&Vec::from_iter(distances), self.tie * least_mean)
    }
}

fn nearest(source: &dyn Cross, cx: &Context) -> Result<Vec<usize>> {
    let found = Neighbours::new(source, 1, cx)?;
    Ok((0..source.shape().0).map(|i| found.of(i)[0]).collect())
}

/// Each row's nearest medoid, as an object. A tie goes to the earlier object.
pub(crate) fn nearest_medoids(
    source: &dyn Cross,
    medoids: &[usize],
    cx: &Context,
) -> Result<Vec<usize>> {
    let mut columns = medoids.to_vec();
    columns.sort_unstable();
    Ok(nearest(&SomeColumns { source, columns: &columns }, cx)?
        .into_iter()
        .map(|k| columns[k])
        .collect())
}

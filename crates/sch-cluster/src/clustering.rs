//! A fitted clustering, which also assigns new objects to its clusters.

use std::sync::OnceLock;

use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{reduce_rows, square_size};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_bernstein::Transform;
use sch_core::{Neighbours, PointSpace};

use crate::dendrogram::Dendrogram;
use crate::labels::{Members, by_first_member, cluster_count, cluster_sizes};
use crate::linkage::Linkage;
use crate::means::{Centres, PointCentroids};
use crate::silhouettes;
use crate::ties::first_least_within;
use crate::valley_test::ValleyTest;

/// How a new object is assigned to a cluster.
#[derive(Clone, Debug)]
pub(crate) enum Rule {
    /// To the nearest centroid. It holds each cluster's dispersion: the mean squared distance to its centroid.
    Centroids(Vec<f64>),
    /// To the nearest of these objects.
    Medoids(Vec<usize>),
    /// To the cluster of the nearest object.
    Tree(Linkage, Dendrogram),
}

/// The clusters of some objects, and how good they are.
#[derive(Clone, Debug)]
pub struct Clustering {
    pub(crate) transform: Transform,
    pub(crate) clusters: Vec<usize>,
    pub(crate) rule: Rule,
    pub(crate) objective: f64,
    /// Empty while they are postponed.
    pub(crate) silhouettes: Vec<(usize, f64)>,
    pub(crate) trials: Vec<(usize, f64)>,
    pub(crate) test: Option<ValleyTest>,
    /// The relative tolerance within which a new object's distances to two centres tie.
    pub(crate) tie: f64,
    /// The centroids of points, from the first call of [`Clustering::predict_points`].
    pub(crate) centres: OnceLock<Centres>,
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
        cluster_count(&self.clusters)
    }

    /// For medoids, the sum of the distances to them. Otherwise that of the squared distances to the
    /// centroids.
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// Each object with its silhouette, from −1 to 1. For k-means of more than 4,000 points, only a sample
    /// is listed.
    pub fn silhouettes(&self) -> &[(usize, f64)] {
        &self.silhouettes
    }

    /// The mean of the [silhouettes](Clustering::silhouettes).
    pub fn silhouette(&self) -> f64 {
        let sum: f64 = self.silhouettes.iter().map(|(_, silhouette)| silhouette).sum();
        sum / self.silhouettes.len() as f64
    }

    /// Whether its silhouettes are still [postponed](crate::Method::postpone_silhouettes).
    #[doc(hidden)]
    pub fn lacks_silhouettes(&self) -> bool {
        self.silhouettes.is_empty()
    }

    /// Computes any silhouettes that are postponed, given the `source` and the `seed` of the fit.
    #[doc(hidden)]
    pub fn complete(&mut self, source: &dyn Pairwise, seed: u64, cx: &Context) -> Result<()> {
        self.require_fitted(square_size(source)?)?;
        if self.lacks_silhouettes() {
            self.silhouettes = self.silhouettes_in(&self.transform.of(source), seed, cx)?;
        }
        Ok(())
    }

    /// `source` is already transformed.
    pub(crate) fn silhouettes_in(
        &self,
        source: &dyn Pairwise,
        seed: u64,
        cx: &Context,
    ) -> Result<Vec<(usize, f64)>> {
        match &self.rule {
            Rule::Centroids(dispersions) => {
                silhouettes::of_means(source, &self.clusters, dispersions, seed, cx)
            }
            Rule::Medoids(_) | Rule::Tree(..) => silhouettes::of_all(source, &self.clusters, cx),
        }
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

    /// The same objects in other `clusters`, such as those that k-means about barycentres has refined from these.
    ///
    /// `source` is the one that was fitted, and `objective` is that of the other method. The silhouettes are
    /// computed again, and new objects go to the nearest centroid. The clusters are renumbered by their first
    /// members, so it also returns the number that each was given under.
    ///
    /// # Errors
    /// If the clusters or the source do not match the fitted objects, the source fails, or the work is beyond a
    /// budget.
    pub fn regrouped(
        self,
        clusters: &[usize],
        objective: f64,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<(Self, Vec<usize>)> {
        let fitted = self.clusters.len();
        let objects = square_size(source)?;
        if clusters.len() != fitted || objects != fitted {
            return Err(invalid_data!(
                "{fitted} objects were clustered, but there are {} cluster numbers and distances of {objects}",
                clusters.len()
            ));
        }
        let source = self.transform.of(source);
        let (clusters, old_numbers) = by_first_member(clusters);
        let assessment = silhouettes::assess(&source, &[&clusters], cx)?.remove(0);
        let rule = Rule::Centroids(dispersions(&assessment.sums_of_squares, &clusters));
        let silhouettes = assessment.silhouettes.into_iter().enumerate().collect();
        let centres = OnceLock::new();
        Ok((Self { clusters, rule, objective, silhouettes, centres, ..self }, old_numbers))
    }

    /// The clusters of new objects (columns), from their losses to a centre of each cluster (rows), such as its
    /// barycentre. The least loss wins, and a tie goes to the first, as in [`Clustering::predict`].
    pub fn nearest_centres(&self, losses: &Matrix) -> Vec<usize> {
        let mut clusters = Vec::with_capacity(losses.columns());
        for object in 0..losses.columns() {
            let to_centres = Vec::from_iter(losses.iter_rows().map(|row| row[object]));
            let least = to_centres.iter().copied().fold(f64::INFINITY, f64::min);
            clusters.push(first_least_within(&to_centres, self.tie * least.abs()));
        }
        clusters
    }

    /// The clusters of new objects, from their untransformed squared distances (rows) to the fitted
    /// objects (columns): that of the nearest centroid, of the nearest medoid or, for a tree, of the
    /// nearest object. A tie goes to the first.
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn predict(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<usize>> {
        self.require_fitted(new.shape().1)?;
        let clusters_of =
            |objects: Vec<usize>| objects.into_iter().map(|j| self.clusters[j]).collect();
        match &self.rule {
            Rule::Medoids(medoids) => nearest_medoids(new, medoids, cx).map(clusters_of),
            Rule::Tree(..) => nearest(new, cx).map(clusters_of),
            Rule::Centroids(dispersions) => self.nearest_centroids(new, dispersions, cx),
        }
    }

    fn require_fitted(&self, columns: usize) -> Result<()> {
        let fitted = self.clusters.len();
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the clusters have {fitted}"
            ));
        }
        Ok(())
    }

    /// Whether new points can be assigned by their coordinates.
    #[doc(hidden)]
    pub fn takes_points(&self) -> bool {
        // Without a tolerance, as in the first format, only the same sums would settle a tie in the same way.
        matches!(self.rule, Rule::Centroids(_))
            && self.transform == Transform::identity()
            && self.tie > 0.0
    }

    /// Like [`Clustering::predict`], if it [takes points](Clustering::takes_points). Only the first call asks for the
    /// `fitted` ones, so all calls must be in the same coordinates.
    #[doc(hidden)]
    pub fn predict_points(
        &self,
        points: &Matrix,
        fitted: &dyn Fn() -> Result<PointSpace>,
        cx: &Context,
    ) -> Result<Vec<usize>> {
        let needs_distances = || invalid_data!("these clusters need the distances of new objects");
        let dispersions = match &self.rule {
            Rule::Centroids(dispersions) if self.takes_points() => dispersions,
            _ => return Err(needs_distances()),
        };
        let centres = match self.centres.get() {
            Some(centres) => centres,
            None => {
                let space = fitted()?;
                self.require_fitted(space.objects())?;
                let fitted = space.coordinates().ok_or_else(needs_distances)?;
                let centres = PointCentroids::of_all(fitted, &self.clusters, cx)?.into_centres();
                self.centres.get_or_init(|| centres)
            }
        };
        centres.among(points, cx)?.nearest(points, dispersions, self.tie, cx)
    }

    fn nearest_centroids(
        &self,
        new: &dyn Cross,
        dispersions: &[f64],
        cx: &Context,
    ) -> Result<Vec<usize>> {
        if let Some((new, fitted)) = new.points().filter(|_| self.takes_points()) {
            let centroids = PointCentroids::of_all(fitted, &self.clusters, cx)?;
            return centroids.nearest(new, dispersions, self.tie, cx);
        }
        let members = Members::new(&self.clusters);
        let rows = Vec::from_iter(0..new.shape().0);
        let clusters = reduce_rows(&self.transform.of(new), &rows, 1, cx, |_, strip, out| {
            for (row, cluster) in strip.iter_rows().zip(out) {
                *cluster = self.nearest_centroid(row, &members, dispersions) as f64;
            }
            Ok(())
        })?;
        Ok(clusters.as_slice().iter().map(|&cluster| cluster as usize).collect())
    }

    /// By Huygens' theorem, the squared distance to a centroid is the mean of those to the members, less
    /// their dispersion.
    fn nearest_centroid(&self, squared: &[f64], members: &Members, dispersions: &[f64]) -> usize {
        let means = Vec::from_iter(members.sums(squared).map(|(sum, size)| sum / size as f64));
        let distances = means.iter().zip(dispersions).map(|(mean, dispersion)| mean - dispersion);
        let least_mean = means.iter().copied().fold(f64::INFINITY, f64::min);
        first_least_within(&Vec::from_iter(distances), self.tie * least_mean)
    }
}

/// Each cluster's mean squared distance to its centroid, from the sums of those.
pub(crate) fn dispersions(sums_of_squares: &[f64], clusters: &[usize]) -> Vec<f64> {
    let sizes = cluster_sizes(clusters, sums_of_squares.len());
    sums_of_squares.iter().zip(sizes).map(|(sum, size)| sum / size as f64).collect()
}

/// Each row's nearest column.
fn nearest(source: &dyn Cross, cx: &Context) -> Result<Vec<usize>> {
    let neighbours = Neighbours::new(source, 1, cx)?;
    Ok((0..source.shape().0).map(|row| neighbours.of(row)[0]).collect())
}

/// Each row's nearest medoid, as an object. A tie goes to the earlier object.
pub(crate) fn nearest_medoids(
    source: &dyn Cross,
    medoids: &[usize],
    cx: &Context,
) -> Result<Vec<usize>> {
    let mut columns = medoids.to_vec();
    columns.sort_unstable();
    let positions = nearest(&SomeColumns { source, columns: &columns }, cx)?;
    Ok(positions.into_iter().map(|position| columns[position]).collect())
}

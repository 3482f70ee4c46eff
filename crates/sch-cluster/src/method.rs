//! The parameters of a clustering, and the order of its work.
//!
//! 1. If both one cluster and several are allowed, a [`ValleyTest`] decides between them.
//! 2. A [`Search`] on a sample chooses the number of clusters, and the best restart.
//! 3. That clustering is extended to all the objects and improved, or the tree is cut.
//! 4. The silhouettes are computed.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, room};
use sch_base::text::counted;
use sch_base::tiles::evaluate::square_size;
use sch_base::{
    Context, Error, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};
use sch_bernstein::Transform;

use crate::choice::Choice;
use crate::clustering::{Clustering, Rule, dispersions, nearest_medoids};
use crate::dendrogram::Dendrogram;
use crate::half::Half;
use crate::labels::by_first_member;
use crate::linkage::{Linkage, too_large_to_sum};
use crate::means::{KernelCentroids, Run, extend_to_all, sums_of_squares};
use crate::medoids::{Distances, Medoids};
use crate::search::{Algorithm, Found, Search, WORK_PER_COORDINATE};
use crate::seeds::far_apart;
use crate::silhouettes;
use crate::threads::in_short_jobs;
use crate::ties::TIE;
use crate::valley_test::ValleyTest;
use crate::valley_test::origin::Origin;

/// The numbers of clusters that are tried first, unless others are given.
const DEFAULT_COUNTS: RangeInclusive<usize> = 1..=10;
/// Distances that take more operations than this are stored, if there is room.
const WORTH_STORING: f64 = 100.0;
/// The room that this takes, in matrices: the stored one, that of the sample, and a margin.
const MATRICES_IF_STORED: f64 = 2.2;
/// A tree reads each distance only a few times, so it stores only those that take more operations than this.
const WORTH_STORING_FOR_TREE: f64 = 250.0;
/// Of more objects than this, it stores only the lower half.
const MOST_STORED_WHOLE_FOR_TREE: usize = 2048;
/// The room that this takes, in matrices: the stored half, the half that the tree is built in, and a margin.
const MATRICES_IF_HALF_STORED: f64 = 1.1;

/// A way to cluster. [`Method::fit`] makes a [`Clustering`].
///
/// k-means and medoids keep the best of 10 to 100 seeded starts. Beyond 4,000 objects, the starts and
/// the numbers of clusters are tried on a sample of that size, and the best is then improved on all the
/// objects, without holding their matrix. k-means of points also relocates whole centroids where that gains.
#[derive(Clone, Debug)]
#[must_use]
pub struct Method {
    kind: Kind,
    counts: Option<RangeInclusive<usize>>,
    transform: Transform,
    seed: u64,
    postpones_silhouettes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Means,
    Medoids,
    Tree(Linkage),
}

/// The final clusters of all the objects.
struct Solution {
    clusters: Vec<usize>,
    rule: Rule,
    objective: f64,
    /// Empty, unless they were found on the way.
    silhouettes: Vec<(usize, f64)>,
}

impl Method {
    /// The least sum of squared distances to centroids. It needs no coordinates: a cluster adds the sum of
    /// its pairs' squared distances over its size, which any distances have.
    pub fn k_means() -> Self {
        Self::new(Kind::Means)
    }

    /// The least sum of plain distances to a member of each cluster. It suits any distances.
    pub fn medoids() -> Self {
        Self::new(Kind::Medoids)
    }

    /// A cut of the [`Dendrogram`].
    pub fn linkage(linkage: Linkage) -> Self {
        Self::new(Kind::Tree(linkage))
    }

    fn new(kind: Kind) -> Self {
        let transform = Transform::identity();
        Self { kind, counts: None, transform, seed: 0, postpones_silhouettes: false }
    }

    /// The numbers of clusters among which the mean silhouette chooses. Those that the objects are too few
    /// for are passed over. The default is 1 to 10, and its top is doubled, up to 80, while the best number is
    /// in the last quarter and the silhouettes still rise.
    ///
    /// One cluster has no silhouette. If the range holds 1 and more, there is one cluster unless a
    /// [`ValleyTest`] finds several. That test is of the untransformed distances, as a transformation keeps
    /// their order and so opens no valley. If the valley is between clusters, a number that only cuts off
    /// outliers is passed over.
    pub fn clusters(self, counts: RangeInclusive<usize>) -> Self {
        Self { counts: Some(counts), ..self }
    }

    /// Transforms the squared distances, in fitting and in [`Clustering::predict`] alike.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets the seed of the starts, the sample and the test, 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Leaves the silhouettes of points to [`Clustering::complete`]. They can take longer than the clusters, and are
    /// no harder to compute later.
    #[doc(hidden)]
    pub fn postpone_silhouettes(self, postpones_silhouettes: bool) -> Self {
        Self { postpones_silhouettes, ..self }
    }

    /// Clusters the objects of a source.
    ///
    /// # Errors
    /// If there are fewer distinct objects than clusters, the source fails, or the work is beyond a
    /// budget.
    pub fn fit(&self, source: &dyn Pairwise, cx: &Context) -> Result<Clustering> {
        self.fit_knowing(source, Origin::Unknown, cx)
    }

    /// Like [`Method::fit`], with what is known about how the distances were made. That keeps the [`ValleyTest`] from
    /// taking the steps of counts, or the bend of a kernel, for gaps between clusters.
    ///
    /// # Errors
    /// As for [`Method::fit`], and if a [`Table`](crate::Table) does not match the source.
    pub fn fit_knowing(
        &self,
        source: &dyn Pairwise,
        origin: Origin<'_>,
        cx: &Context,
    ) -> Result<Clustering> {
        let n = square_size(source)?;
        let (low, high) = self.first_counts().into_inner();
        if low == 0 || low > high {
            return Err(invalid_parameter!(
                "the numbers of clusters must rise from 1 or more, not from {low} to {high}"
            ));
        }
        if low > n {
            return Err(too_many(low, n, ""));
        }
        let matrices = room(cx) / (n as f64).powi(2);
        let work = if source.stored().is_some() { 0.0 } else { source.work_per_entry() };
        let is_tree = matches!(self.kind, Kind::Tree(_));
        let is_costly = match is_tree {
            true => work > WORTH_STORING_FOR_TREE,
            false => work > WORTH_STORING && source.coordinates().is_none(),
        };
        let takes_half =
            is_tree && (n > MOST_STORED_WHOLE_FOR_TREE || matrices <= MATRICES_IF_STORED);
        if is_costly && takes_half && matrices > MATRICES_IF_HALF_STORED {
            let half = Half::of(source, cx)?;
            return self.fit_transformed(&self.transform.of(&half), &half, origin, cx);
        }
        let transformed = self.transform.of(source);
        if is_costly && matrices > MATRICES_IF_STORED {
            let stored = SquaredDistances::from_source(&transformed, cx)?;
            let untransformed =
                if self.transform == Transform::identity() { &stored } else { source };
            return self.fit_transformed(
                &stored,
                untransformed,
                origin,
                &cx.beside(stored.squared()),
            );
        }
        self.fit_transformed(&transformed, source, origin, cx)
    }

    fn first_counts(&self) -> RangeInclusive<usize> {
        self.counts.clone().unwrap_or(DEFAULT_COUNTS)
    }

    /// Clusters a `source` that is already transformed. The test takes the `untransformed` one.
    fn fit_transformed(
        &self,
        source: &dyn Pairwise,
        untransformed: &dyn Pairwise,
        origin: Origin<'_>,
        cx: &Context,
    ) -> Result<Clustering> {
        let n = source.objects();
        let (low, high) = self.first_counts().into_inner();
        if self.kind != Kind::Means || source.coordinates().is_none() {
            let work = 3.0 * (n as f64).powi(2) * (source.work_per_entry() + 5.0);
            afford(cx, work, format_args!("clustering {n} objects"), "take a sample")?;
        }
        let distinct = far_apart(source, low.max((n - 1).min(high)), cx)?;
        if distinct.len() < low {
            return Err(too_many(low, distinct.len(), "distinct "));
        }
        let tree = match self.kind {
            Kind::Tree(linkage) => Some((linkage, Dendrogram::new(source, linkage, cx)?)),
            Kind::Means | Kind::Medoids => None,
        };

        let mut counts = low..=distinct.len();
        let mut test = None;
        let mut least_size = 1;
        if low == 1 && distinct.len() > 1 {
            let verdict = ValleyTest::of(untransformed, origin, self.seed, cx)?;
            counts = if verdict.test.finds_clusters() { 2..=distinct.len() } else { 1..=1 };
            test = Some(verdict.test);
            least_size = verdict.least_size;
        }

        let search = |algorithm: Algorithm<'_>| {
            let search = Search { source, algorithm, least_size, seed: self.seed };
            self.run_search(&search, counts.clone(), &distinct, cx)
        };
        let (solution, trials) = match tree {
            Some((linkage, tree)) if counts.start() == counts.end() => {
                (cut_tree(source, linkage, tree, *counts.start(), cx)?, Vec::new())
            }
            Some((linkage, tree)) => {
                let choice = search(Algorithm::Cut(&tree))?.choice;
                (cut_tree(source, linkage, tree, choice.count, cx)?, choice.trials)
            }
            None if self.kind == Kind::Means => {
                let Found { choice, sampled } = search(Algorithm::Means)?;
                let trials = choice.trials.clone();
                (means_of_all(source, &sampled, choice, self.seed, cx)?, trials)
            }
            None => {
                let found = search(Algorithm::Medoids)?;
                (medoids_of_all(source, &found, cx)?, found.choice.trials)
            }
        };
        let Solution { clusters, rule, objective, silhouettes } = solution;
        if !objective.is_finite() {
            return Err(too_large_to_sum());
        }
        let mut clustering = Clustering {
            transform: self.transform.clone(),
            clusters,
            rule,
            objective,
            silhouettes,
            trials,
            test,
            tie: TIE,
            centres: OnceLock::new(),
        };
        let is_postponed = self.postpones_silhouettes && source.coordinates().is_some();
        if clustering.lacks_silhouettes() && !is_postponed {
            clustering.silhouettes = clustering.silhouettes_in(source, self.seed, cx)?;
        }
        Ok(clustering)
    }

    /// Searches these numbers of clusters and, if they are the default, as many more as are needed.
    fn run_search(
        &self,
        search: &Search<'_>,
        counts: RangeInclusive<usize>,
        distinct: &[usize],
        cx: &Context,
    ) -> Result<Found> {
        let found = search.among(counts.clone(), distinct, cx)?;
        let may_widen = self.counts.is_none() && counts.end() == DEFAULT_COUNTS.end();
        if may_widen { search.widen(found, counts, cx) } else { Ok(found) }
    }
}

fn too_many(clusters: usize, objects: usize, adjective: &str) -> Error {
    let objects = counted(objects, &format!("{adjective}object"), &format!("{adjective}objects"));
    invalid_data!("{clusters} clusters cannot be made of {objects}").or("ask for fewer")
}

fn cut_tree(
    source: &dyn Pairwise,
    linkage: Linkage,
    tree: Dendrogram,
    count: usize,
    cx: &Context,
) -> Result<Solution> {
    let clusters = tree.cut(count)?;
    let (sums, silhouettes) = match source.coordinates() {
        Some(points) => (sums_of_squares(points, &clusters), Vec::new()),
        None => {
            let assessment = silhouettes::assess(source, &[&clusters], cx)?.remove(0);
            (assessment.sums_of_squares, assessment.silhouettes.into_iter().enumerate().collect())
        }
    };
    let objective = sums.iter().sum();
    Ok(Solution { clusters, rule: Rule::Tree(linkage, tree), objective, silhouettes })
}

/// Goes on with k-means on all the objects, from the `choice` that was made on the `sampled` ones.
fn means_of_all(
    source: &dyn Pairwise,
    sampled: &[usize],
    choice: Choice,
    seed: u64,
    cx: &Context,
) -> Result<Solution> {
    let is_chosen = !choice.trials.is_empty();
    let mut runs = choice.runs;
    let Run { clusters, sums_of_squares } = match source.coordinates() {
        // The clusters that the silhouettes chose stay as they were.
        Some(points) if is_chosen && sampled.len() == points.rows() => {
            Run::improved(points, runs.swap_remove(0).clusters, cx)?
        }
        Some(points) => {
            let work = WORK_PER_COORDINATE * points.as_slice().len() as f64;
            in_short_jobs(work, cx, |cx| extend_to_all(points, sampled, runs, seed, cx))?
        }
        None => kernel_means_of_all(source, sampled, &runs[0].clusters, cx)?,
    };
    let (clusters, old_numbers) = by_first_member(&clusters);
    let sums_of_squares = Vec::from_iter(old_numbers.iter().map(|&old| sums_of_squares[old]));
    let objective = sums_of_squares.iter().sum();
    let rule = Rule::Centroids(dispersions(&sums_of_squares, &clusters));
    Ok(Solution { clusters, rule, objective, silhouettes: Vec::new() })
}

/// Assigns the other objects to the sample's centroids, and improves the clusters.
fn kernel_means_of_all(
    source: &dyn Pairwise,
    sampled: &[usize],
    of_sample: &[usize],
    cx: &Context,
) -> Result<Run> {
    let mut clusters = of_sample.to_vec();
    if sampled.len() < source.objects() {
        clusters = KernelCentroids::new(source, sampled, of_sample, cx)?.nearest();
        for (&object, &cluster) in sampled.iter().zip(of_sample) {
            clusters[object] = cluster;
        }
    }
    let mut centroids = KernelCentroids::of_all(source, &clusters, cx)?;
    centroids.improve(&mut clusters, cx)?;
    let sums_of_squares = centroids.sums_of_squares(&clusters);
    Ok(Run { clusters, sums_of_squares })
}

/// Goes on from the sample's medoids with swaps among all the objects.
fn medoids_of_all(source: &dyn Pairwise, found: &Found, cx: &Context) -> Result<Solution> {
    let best = &found.choice.runs[0];
    let mut medoids = Vec::from_iter(best.medoids.iter().map(|&position| found.sampled[position]));
    let mut objective = best.objective;
    if found.sampled.len() < source.objects() {
        let work = (source.objects() as f64).powi(2) * source.work_per_entry();
        Medoids { objects: medoids, objective, .. } = in_short_jobs(work, cx, |cx| {
            Medoids::improved(medoids, Distances::RootsOf(source), cx)
        })?;
    }
    // Ties are settled as they will be for new objects.
    let mut nearest = nearest_medoids(source, &medoids, cx)?;
    for &medoid in &medoids {
        nearest[medoid] = medoid;
    }
    let (clusters, medoids) = by_first_member(&nearest);
    Ok(Solution { clusters, rule: Rule::Medoids(medoids), objective, silhouettes: Vec::new() })
}

//! The parameters of a clustering, and the order of its work.

use std::ops::RangeInclusive;

use sch_base::random::Random;
use sch_base::resources::budget::{afford, holding, room};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::text::counted;
use sch_base::tiles::evaluate::square_size;
use sch_base::{
    Context, ErrorKind, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};
use sch_bernstein::Transform;

use crate::agreement::by_first_member;
use crate::choice::{Choice, Start};
use crate::clustering::{Clustering, Rule, nearest_medoids};
use crate::dendrogram::Dendrogram;
use crate::linkage::Linkage;
use crate::means::Centroids;
use crate::medoids::Medoids;
use crate::presence::ValleyTest;
use crate::presence::origin::Origin;
use crate::sample::{Sample, far_apart, for_rows};
use crate::silhouettes::{self, Members, take_roots};
use crate::ties::{TIE, first_least};

/// The numbers of clusters that are tried first, unless others are given.
const DEFAULT_COUNTS: RangeInclusive<usize> = 1..=10;
/// The top of that range is doubled as far as this.
const MOST_BY_DEFAULT: usize = 80;
/// Distances that take more operations than this are stored, if they fit twice over.
const WORTH_STORING: f64 = 100.0;
/// Of more objects than the first number, only the second number get a silhouette.
const SILHOUETTES: (usize, usize) = (50_000, 5000);

/// A way to cluster. [`Method::fit`] makes a [`Clustering`].
///
/// k-means and medoids keep the best of 10 to 100 seeded starts. Beyond 4,000 objects, the starts and
/// the numbers of clusters are tried on a sample of that size, and the best is then improved on all the
/// objects, without holding their matrix.
#[derive(Clone, Debug)]
#[must_use]
pub struct Method {
    kind: Kind,
    counts: Option<RangeInclusive<usize>>,
    transform: Transform,
    seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Means,
    Medoids,
    Tree(Linkage),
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
        Self { kind, counts: None, transform: Transform::identity(), seed: 0 }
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

    /// Clusters the objects of a source.
    ///
    /// # Errors
    /// If there are fewer distinct objects than clusters, the source fails, or the work is beyond a
    /// budget.
    pub fn fit(&self, source: &dyn Pairwise, cx: &Context) -> Result<Clustering> {
        self.fit_knowing(source, Origin::Unknown, cx)
    }

    /// The same, with what is known about the making of the distances.
    #[doc(hidden)]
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
        let (transformed, cells) = (self.transform.of(source), (n as f64).powi(2));
        let is_costly = source.stored().is_none()
            && source.coordinates().is_none()
            && source.work_per_entry() > WORTH_STORING;
        if is_costly && 2.2 * cells < room(cx) {
            let stored = SquaredDistances::from_source(&transformed, cx)?;
            let untransformed =
                if self.transform == Transform::identity() { &stored } else { source };
            return self.fit_final(&stored, untransformed, origin, &holding(cx, cells));
        }
        self.fit_final(&transformed, source, origin, cx)
    }

    fn first_counts(&self) -> RangeInclusive<usize> {
        self.counts.clone().unwrap_or(DEFAULT_COUNTS)
    }

    fn fit_final(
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
        let tree = if let Kind::Tree(linkage) = self.kind {
            Some((linkage, Dendrogram::new(source, linkage, cx)?))
        } else {
            None
        };
        let is_tested = low == 1 && distinct.len() > 1;
        let tested = is_tested.then(|| ValleyTest::of(untransformed, origin, self.seed, cx));
        let (test, least_size) = tested.transpose()?.unzip();
        let counts = match test {
            Some(test) if test.finds_clusters() => 2..=distinct.len(),
            Some(_) => 1..=1,
            None => low..=distinct.len(),
        };
        let whole_tree = tree.as_ref().map(|(_, tree)| tree);
        let (choice, sampled) = match whole_tree {
            Some(_) if counts.start() == counts.end() => {
                (Choice::only(*counts.start(), Start::default()), Vec::new())
            }
            _ => self.search(source, &distinct, counts, whole_tree, least_size.unwrap_or(1), cx)?,
        };
        let Choice { count, start: (clusters, medoids), trials, .. } = choice;
        let (clusters, rule, objective) = match tree {
            Some((linkage, tree)) => {
                let clusters = tree.cut(count)?;
                let objective = Centroids::of_all(source, &clusters, cx)?.dispersions(&clusters).1;
                (clusters, Rule::Tree(linkage, tree), objective)
            }
            None if self.kind == Kind::Means => means_of_all(source, &sampled, clusters, cx)?,
            None => medoids_of_all(source, medoids.iter().map(|&k| sampled[k]).collect(), cx)?,
        };
        let judged =
            Random::new(self.seed).sample(n, if n > SILHOUETTES.0 { SILHOUETTES.1 } else { n });
        let silhouettes = silhouettes::of(source, &judged, &clusters, cx)?;
        if !objective.is_finite() {
            return Err(
                invalid_data!("the distances are too large to be summed").or("change the unit")
            );
        }
        Ok(Clustering {
            transform: self.transform.clone(),
            clusters,
            rule,
            objective,
            silhouettes,
            trials,
            test,
            tie: TIE,
        })
    }

    /// Chooses among these numbers and, if they are the default, among as many more as are needed and fit the
    /// budgets. Also returns the objects of the sample.
    fn search(
        &self,
        source: &dyn Pairwise,
        distinct: &[usize],
        counts: RangeInclusive<usize>,
        tree: Option<&Dendrogram>,
        least_size: usize,
        cx: &Context,
    ) -> Result<(Choice, Vec<usize>)> {
        let (low, mut top) = counts.into_inner();
        let choose_up_to = |top: usize, distinct: &[usize]| -> Result<(Choice, Vec<usize>)> {
            let sample = Sample::new(source, distinct, self.seed, cx)?;
            let cx = holding(cx, sample.size());
            Ok((self.choose(&sample, low..=top, tree, least_size, &cx)?, sample.objects))
        };
        let mut found = choose_up_to(top, distinct)?;
        let may_widen = self.counts.is_none() && top == *DEFAULT_COUNTS.end();
        // With fewer than two objects to a cluster, there is nothing to find.
        let most = MOST_BY_DEFAULT.min(source.objects() / 2);
        while may_widen && found.0.may_lie_beyond(top) {
            let distinct = far_apart(source, most.min(2 * top), cx)?;
            if distinct.len() <= top {
                break;
            }
            top = distinct.len();
            match choose_up_to(top, &distinct) {
                Ok(wider) => found = wider,
                Err(error) if error.kind() == ErrorKind::OverBudget => break,
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    /// The number of clusters with the best mean silhouette in the sample.
    fn choose(
        &self,
        sample: &Sample,
        counts: RangeInclusive<usize>,
        tree: Option<&Dendrogram>,
        least_size: usize,
        cx: &Context,
    ) -> Result<Choice> {
        let (m, counts) = (sample.objects.len(), Vec::from_iter(counts));
        let has_one_optimum = tree.is_some() || counts == [1];
        let starts = if has_one_optimum { 1 } else { (10_000_000 / (m * m)).clamp(10, 100) };
        let work =
            counts.iter().map(|&count| 10.0 * (starts * m) as f64 * (m + 10 * count) as f64).sum();
        afford(cx, work, "trying the numbers of clusters", "try fewer")?;
        let task = Task::start(cx, "starts", (counts.len() * starts) as u64)?;
        let mut choice = Choice::default();
        for &count in &counts {
            let mut found = parallel::map(cx, 0..starts, |start| {
                task.advance(1)?;
                match tree {
                    Some(tree) => tree.cut(count).map(|all| {
                        (0.0, (sample.objects.iter().map(|&i| all[i]).collect(), Vec::new()))
                    }),
                    None => self.descend(
                        sample,
                        count,
                        &mut Random::stream(self.seed, (count * starts + start) as u64),
                        cx,
                    ),
                }
            })?;
            let objectives = Vec::from_iter(found.iter().map(|(objective, _)| *objective));
            let start = found.swap_remove(first_least(&objectives)).1;
            if counts.len() == 1 {
                return Ok(Choice::only(count, start));
            }
            let (members, rows) = (Members::new(&start.0), sample.distances.iter_rows());
            let mean = start
                .0
                .iter()
                .zip(rows)
                .map(|(&own, row)| members.silhouette(own, row))
                .sum::<f64>()
                / m as f64;
            choice.offer(count, start, mean, least_size);
        }
        Ok(choice)
    }

    /// One start, with its objective.
    fn descend(
        &self,
        sample: &Sample,
        count: usize,
        random: &mut Random,
        cx: &Context,
    ) -> Result<(f64, Start)> {
        let (seeds, mut clusters) = sample.seeds(count, random);
        if self.kind == Kind::Means {
            let mut centroids = Centroids::of_all(sample, &clusters, cx)?;
            centroids.improve(&mut clusters, cx)?;
            return Ok((centroids.dispersions(&clusters).1, (clusters, Vec::new())));
        }
        let rows = |objects: &[usize], visit: &mut dyn FnMut(usize, &[f64])| {
            objects.iter().enumerate().for_each(|(k, &i)| visit(k, sample.distances.row(i)));
            Ok(())
        };
        let found = Medoids::improved(seeds, clusters.len(), &rows, cx)?;
        Ok((found.objective, (found.clusters, found.objects)))
    }
}

fn too_many(clusters: usize, objects: usize, kind: &str) -> sch_base::Error {
    let objects = counted(objects, &format!("{kind}object"), &format!("{kind}objects"));
    invalid_data!("{clusters} clusters cannot be made of {objects}").or("ask for fewer")
}

fn means_of_all(
    source: &dyn Pairwise,
    sampled: &[usize],
    mut clusters: Vec<usize>,
    cx: &Context,
) -> Result<(Vec<usize>, Rule, f64)> {
    if sampled.len() < source.objects() {
        let centroids = Centroids::new(source, sampled, &clusters, cx)?;
        let mut all = Vec::from_iter((0..source.objects()).map(|i| centroids.nearest(i)));
        sampled.iter().zip(&clusters).for_each(|(&i, &own)| all[i] = own);
        clusters = all;
    }
    let mut centroids = Centroids::of_all(source, &clusters, cx)?;
    centroids.improve(&mut clusters, cx)?;
    let ((dispersions, objective), (clusters, earlier)) =
        (centroids.dispersions(&clusters), by_first_member(&clusters));
    Ok((clusters, Rule::Centroids(earlier.iter().map(|&k| dispersions[k]).collect()), objective))
}

fn medoids_of_all(
    source: &dyn Pairwise,
    medoids: Vec<usize>,
    cx: &Context,
) -> Result<(Vec<usize>, Rule, f64)> {
    let rows = |objects: &[usize], visit: &mut dyn FnMut(usize, &[f64])| {
        let mut distances = Vec::new();
        for_rows(source, objects, cx, &mut |k, row| {
            take_roots(row, &mut distances);
            visit(k, &distances);
        })
    };
    let found = Medoids::improved(medoids, source.objects(), &rows, cx)?;
    // Ties are settled as they will be for new objects.
    let mut nearest = nearest_medoids(source, &found.objects, cx)?;
    found.objects.iter().for_each(|&medoid| nearest[medoid] = medoid);
    let (clusters, medoids) = by_first_member(&nearest);
    Ok((clusters, Rule::Medoids(medoids), found.objective))
}

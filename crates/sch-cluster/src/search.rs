//! The search for the number of clusters, and for the best restart with that number, on a sample of the objects.

use std::ops::RangeInclusive;

use sch_base::buffers::Buffers;
use sch_base::random::Random;
use sch_base::resources::budget::afford;
use sch_base::resources::parallel;
use sch_base::resources::task::{Task, silent};
use sch_base::{Context, ErrorKind, Matrix, Pairwise, Result};

use crate::choice::{Candidate, Choice};
use crate::dendrogram::Dendrogram;
use crate::means::{KernelCentroids, Run};
use crate::medoids::{Distances, Medoids};
use crate::sample::{self, Form, Sample};
use crate::seeds::{far_apart, seeds};
use crate::silhouettes::assess;
use crate::ties::first_least;

/// A range that may be widened has its top doubled as far as this.
const MOST_CLUSTERS: usize = 80;
/// A sample of `m` objects gets this over `m²` restarts, so that small ones, where they are cheap, get the most.
const RESTART_BUDGET: usize = 10_000_000;
const FEWEST_RESTARTS: usize = 10;
const MOST_RESTARTS: usize = 100;
/// k-means of many points gets a restart for so many, as the sample is then a small part of its work.
const POINTS_PER_RESTART: usize = 2000;
/// The numbers of clusters that are tried together. They share one pass over the distances for their silhouettes.
const COUNTS_AT_A_TIME: usize = 10;
/// A restart of k-means takes about as long as this many operations for each entry of a stored matrix.
const WORK_PER_STORED_ENTRY: f64 = 40.0;
/// With coordinates, it takes about as long as this many for each of them, and [`WORK_PER_CENTROID`] for each cluster.
pub(crate) const WORK_PER_COORDINATE: f64 = 150.0;
const WORK_PER_CENTROID: f64 = 16.0;

/// How the sample is divided into a given number of clusters.
#[derive(Clone, Copy)]
pub(crate) enum Algorithm<'a> {
    Means,
    Medoids,
    /// A cut of the tree of all the objects.
    Cut(&'a Dendrogram),
}

/// What stays the same for every number of clusters that is tried.
pub(crate) struct Search<'a> {
    pub source: &'a dyn Pairwise,
    pub algorithm: Algorithm<'a>,
    /// Fewer objects than this are outliers, and no cluster.
    pub least_size: usize,
    pub seed: u64,
}

/// The outcome of a search.
pub(crate) struct Found {
    pub choice: Choice,
    /// The objects of the sample that the choice has clustered.
    pub sampled: Vec<usize>,
}

impl Search<'_> {
    /// Chooses among these numbers of clusters, on a sample that includes the `distinct` objects.
    pub fn among(
        &self,
        counts: RangeInclusive<usize>,
        distinct: &[usize],
        cx: &Context,
    ) -> Result<Found> {
        let n = self.source.objects();
        let mut sampled = sample::draw(n, distinct, self.seed, cx);
        let counts = Vec::from_iter(counts);
        let mut restarts = self.restarts(sampled.len(), &counts);
        let form = self.form(sampled.len(), &counts, restarts);
        let is_linear =
            matches!(self.algorithm, Algorithm::Means) && form == Form::Any && counts.len() == 1;
        if is_linear && n <= 2 * sampled.len() {
            // Going on from so large a sample would take longer than starting with all.
            sampled = Vec::from_iter(0..n);
        }
        if is_linear && restarts > 1 {
            restarts = restarts.max((n / POINTS_PER_RESTART).min(MOST_RESTARTS / 2));
        }
        self.afford(sampled.len(), &counts, restarts, form, cx)?;
        let sample = cx.count(Sample::new(self.source, &sampled, form, cx)?);
        let choice = self.choose(&sample, &sampled, &counts, restarts, cx)?;
        Ok(Found { choice, sampled })
    }

    /// Doubles the top of the `counts` that were tried, while a higher number may be better and the budgets allow.
    pub fn widen(
        &self,
        mut found: Found,
        counts: RangeInclusive<usize>,
        cx: &Context,
    ) -> Result<Found> {
        let (low, mut top) = counts.into_inner();
        // With fewer than two objects to a cluster, there is nothing to find.
        let most = MOST_CLUSTERS.min(self.source.objects() / 2);
        while found.choice.may_lie_beyond(top) {
            let distinct = far_apart(self.source, most.min(2 * top), cx)?;
            if distinct.len() <= top {
                break;
            }
            top = distinct.len();
            match self.among(low..=top, &distinct, cx) {
                Ok(wider) => found = wider,
                Err(error) if error.kind() == ErrorKind::OverBudget => break,
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    /// The restarts for each number of clusters, on a sample of `m` objects.
    fn restarts(&self, m: usize, counts: &[usize]) -> usize {
        let has_one_optimum = matches!(self.algorithm, Algorithm::Cut(_)) || counts == [1];
        if has_one_optimum {
            1
        } else {
            (RESTART_BUDGET / (m * m)).clamp(FEWEST_RESTARTS, MOST_RESTARTS)
        }
    }

    /// The form of the sample. k-means takes the matrix even of points, if their features are very many.
    fn form(&self, m: usize, counts: &[usize], restarts: usize) -> Form {
        match (self.algorithm, self.source.coordinates()) {
            (Algorithm::Cut(_), _) => Form::Any,
            (Algorithm::Medoids, _) => Form::Roots,
            (Algorithm::Means, None) => Form::Squared,
            (Algorithm::Means, Some(points)) => {
                let features = points.columns() as f64;
                let of_count =
                    |&count: &usize| WORK_PER_COORDINATE + WORK_PER_CENTROID * count as f64;
                let by_coordinates =
                    restarts as f64 * features * counts.iter().map(of_count).sum::<f64>();
                let runs = (restarts * counts.len()) as f64;
                let by_matrix = m as f64 * (0.5 * features + runs * WORK_PER_STORED_ENTRY);
                if by_matrix < by_coordinates { Form::Squared } else { Form::Any }
            }
        }
    }

    /// Checks the work of all the restarts, each of which takes about ten sweeps.
    fn afford(
        &self,
        m: usize,
        counts: &[usize],
        restarts: usize,
        form: Form,
        cx: &Context,
    ) -> Result<()> {
        let features = self.source.coordinates().filter(|_| form == Form::Any).map(Matrix::columns);
        let of_object =
            |count: usize| features.map_or(m, |features| m.min(features * count)) + 10 * count;
        let work_of = |&count: &usize| 10.0 * (restarts * m) as f64 * of_object(count) as f64;
        afford(cx, counts.iter().map(work_of).sum(), "trying the numbers of clusters", "try fewer")
    }

    /// The number of clusters with the best mean silhouette in the sample.
    fn choose(
        &self,
        sample: &Sample<'_>,
        sampled: &[usize],
        counts: &[usize],
        restarts: usize,
        cx: &Context,
    ) -> Result<Choice> {
        let task = Task::start(cx, "starts", (counts.len() * restarts) as u64)?;
        let mut choice = Choice::default();
        for some in counts.chunks(COUNTS_AT_A_TIME) {
            let starts = Vec::from_iter(
                some.iter().flat_map(|&count| (0..restarts).map(move |restart| (count, restart))),
            );
            let mut candidates = parallel::map(cx, starts, |(count, restart)| {
                task.advance(1)?;
                let mut random = Random::stream(self.seed, (count * restarts + restart) as u64);
                self.cluster(sample, sampled, count, &mut random, cx)
            })?
            .into_iter();
            let of_counts = Vec::from_iter(
                some.iter().map(|_| Vec::from_iter(candidates.by_ref().take(restarts))),
            );
            let mut of_counts =
                parallel::map(cx, of_counts, |runs| self.with_best_first(runs, sample, cx))?;
            if let [count] = counts {
                return Ok(Choice::only(*count, of_counts.remove(0)));
            }
            let partitions =
                Vec::from_iter(of_counts.iter().map(|runs| runs[0].clusters.as_slice()));
            let assessments = assess(sample, &partitions, &silent(cx))?;
            for ((&count, runs), assessment) in some.iter().zip(of_counts).zip(assessments) {
                let silhouette = assessment.silhouettes.iter().sum::<f64>() / sampled.len() as f64;
                choice.offer(count, runs, silhouette, self.least_size);
            }
        }
        Ok(choice)
    }

    /// One restart.
    fn cluster(
        &self,
        sample: &Sample<'_>,
        sampled: &[usize],
        count: usize,
        random: &mut Random,
        cx: &Context,
    ) -> Result<Candidate> {
        if let Algorithm::Cut(tree) = self.algorithm {
            let of_all = tree.cut(count)?;
            let clusters = sampled.iter().map(|&object| of_all[object]).collect();
            return Ok(Candidate { clusters, ..Candidate::default() });
        }
        let (seeds, mut clusters) = seeds(sample, count, random, cx)?;
        if let Sample::Roots(distances) = sample {
            let Medoids { objects, clusters, objective, .. } =
                Medoids::improved(seeds, Distances::Stored(distances), cx)?;
            return Ok(Candidate { clusters, medoids: objects, objective });
        }
        if let Some(points) = sample.coordinates() {
            return Run::improved(points, clusters, cx).map(Candidate::from);
        }
        let mut centroids = KernelCentroids::of_all(sample, &clusters, cx)?;
        centroids.improve(&mut clusters, cx)?;
        let sums_of_squares = centroids.sums_of_squares(&clusters);
        Ok(Candidate::of_means(clusters, &sums_of_squares))
    }

    /// Puts the best restart first. For k-means of points, it also relocates its centroids.
    fn with_best_first(
        &self,
        mut runs: Vec<Candidate>,
        sample: &Sample<'_>,
        cx: &Context,
    ) -> Result<Vec<Candidate>> {
        let objectives = Vec::from_iter(runs.iter().map(|run| run.objective));
        let mut best = runs.remove(first_least(&objectives));
        if let (Algorithm::Means, Some(points)) = (self.algorithm, sample.coordinates()) {
            best = Run::improved(points, best.clusters, cx)?.relocated(points, cx)?.into();
        }
        runs.insert(0, best);
        Ok(runs)
    }
}

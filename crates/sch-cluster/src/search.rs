//! The search for the number of clusters, and for the best restart with that number, on a sample of the objects.

use std::ops::RangeInclusive;

use sch_base::random::Random;
use sch_base::resources::budget::{afford, holding};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::{Context, ErrorKind, Pairwise, Result};

use crate::choice::{Candidate, Choice};
use crate::dendrogram::Dendrogram;
use crate::labels::Members;
use crate::means::Centroids;
use crate::medoids::{Distances, Medoids};
use crate::sample::{Sample, far_apart};
use crate::silhouettes;
use crate::ties::first_least;

/// A range that may be widened has its top doubled as far as this.
const MOST_CLUSTERS: usize = 80;
/// A sample of `m` objects gets this over `m²` restarts, so that small ones, where they are cheap, get the most.
const RESTART_BUDGET: usize = 10_000_000;
const FEWEST_RESTARTS: usize = 10;
const MOST_RESTARTS: usize = 100;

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
        let sample = Sample::new(self.source, distinct, self.seed, cx)?;
        let choice = self.choose(&sample, counts, &holding(cx, sample.size()))?;
        Ok(Found { choice, sampled: sample.objects })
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

    /// The number of clusters with the best mean silhouette in the sample.
    fn choose(
        &self,
        sample: &Sample,
        counts: RangeInclusive<usize>,
        cx: &Context,
    ) -> Result<Choice> {
        let m = sample.objects.len();
        let counts = Vec::from_iter(counts);
        let has_one_optimum = matches!(self.algorithm, Algorithm::Cut(_)) || counts == [1];
        let restarts = if has_one_optimum {
            1
        } else {
            (RESTART_BUDGET / (m * m)).clamp(FEWEST_RESTARTS, MOST_RESTARTS)
        };
        let work_of = |&count: &usize| 10.0 * (restarts * m) as f64 * (m + 10 * count) as f64;
        afford(
            cx,
            counts.iter().map(work_of).sum(),
            "trying the numbers of clusters",
            "try fewer",
        )?;

        let task = Task::start(cx, "starts", (counts.len() * restarts) as u64)?;
        let mut choice = Choice::default();
        for &count in &counts {
            let mut candidates = parallel::map(cx, 0..restarts, |restart| {
                task.advance(1)?;
                let mut random = Random::stream(self.seed, (count * restarts + restart) as u64);
                self.cluster(sample, count, &mut random, cx)
            })?;
            let objectives = Vec::from_iter(candidates.iter().map(|candidate| candidate.objective));
            let best = candidates.swap_remove(first_least(&objectives));
            if counts.len() == 1 {
                return Ok(Choice::only(count, best));
            }
            let silhouette = mean_silhouette(sample, &best.clusters);
            choice.offer(count, best, silhouette, self.least_size);
        }
        Ok(choice)
    }

    /// One restart.
    fn cluster(
        &self,
        sample: &Sample,
        count: usize,
        random: &mut Random,
        cx: &Context,
    ) -> Result<Candidate> {
        match self.algorithm {
            Algorithm::Means => {
                let (_, mut clusters) = sample.seeds(count, random);
                let mut centroids = Centroids::of_all(sample, &clusters, cx)?;
                centroids.improve(&mut clusters, cx)?;
                let objective = centroids.objective(&clusters);
                Ok(Candidate { clusters, medoids: Vec::new(), objective })
            }
            Algorithm::Medoids => {
                let (seeds, _) = sample.seeds(count, random);
                let Medoids { objects, clusters, objective, .. } =
                    Medoids::improved(seeds, Distances::Stored(&sample.distances), cx)?;
                Ok(Candidate { clusters, medoids: objects, objective })
            }
            Algorithm::Cut(tree) => {
                let of_all = tree.cut(count)?;
                let clusters = sample.objects.iter().map(|&object| of_all[object]).collect();
                Ok(Candidate { clusters, ..Candidate::default() })
            }
        }
    }
}

fn mean_silhouette(sample: &Sample, clusters: &[usize]) -> f64 {
    let members = Members::new(clusters);
    let objects = clusters.iter().zip(sample.distances.iter_rows());
    let sum: f64 =
        objects.map(|(&cluster, row)| silhouettes::of_object(&members, cluster, row)).sum();
    sum / clusters.len() as f64
}

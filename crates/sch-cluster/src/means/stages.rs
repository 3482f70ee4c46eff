//! Carrying k-means from a sample of the points to all of them.
//!
//! The start that is best on a small sample need not be best on all the points. So the sample grows in stages, and
//! each stage goes on with those runs that the last could not tell from the best, but with half as many at most.
//!
//! Where a few far points make up much of the objective, no sample tells which run is best, and all go on.

use sch_base::buffers::Buffers;
use sch_base::random::Random;
use sch_base::resources::budget::{reserve, room, sharing};
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result};

use super::points::PointCentroids;
use super::relocation::Run;
use crate::choice::Candidate;
use crate::labels::cluster_count;
use crate::sample::rows_among;
use crate::ties::{TIE, first_least, is_clearly_less};

/// Each stage has this many times the points of the last, unless that is over half of all.
const GROWTH: usize = 4;
/// The runs of the first stage after the sample.
const MOST_RUNS: usize = 10;
/// The runs that any later stage may still have.
const FEWEST_RUNS: usize = 2;
/// On `m` points, chance may put a run behind the best by this over `√m`, as a share of the objective.
const CHANCE: f64 = 2.0;
/// Far points dominate if the points' costs have this variance, relative to their mean. A Gaussian cloud has 2 at most.
const VARIANCE_OF_HEAVY_TAILS: f64 = 4.0;
/// Up to this many points, a stage can afford to try exchanges that may not gain.
const MOST_EXPLORED: usize = 40_000;
/// The memory of a run for each point, in numbers: its cluster, when it is due, and its place among the members.
const SIZE_OF_A_RUN: f64 = 4.0;
/// The stages take the random streams from this one on, far from those of the starts and of the test.
const FIRST_STREAM: u64 = 1 << 50;

/// The clusters of all the points. The `runs` have clustered the `sampled` ones.
pub(crate) fn extend_to_all(
    points: &Matrix,
    sampled: &[usize],
    mut runs: Vec<Candidate>,
    seed: u64,
    cx: &Context,
) -> Result<Run> {
    let (n, features) = points.shape();
    reserve(cx, SIZE_OF_A_RUN * n as f64, format_args!("k-means of {n} points"), "take a sample")?;
    let mut objects = sampled.to_vec();
    let mut most_runs = if sampled.len() == n { 1 } else { MOST_RUNS };
    let has_heavy_tails = has_heavy_tails(points, sampled, &runs[0].clusters, cx)?;
    loop {
        let wanted = GROWTH * objects.len();
        let has_room = (wanted * features) as f64 + SIZE_OF_A_RUN * (n as f64) < 0.5 * room(cx);
        let is_last = 2 * wanted > n || !has_room;
        let mut of_stage = None;
        let mut positions = objects.clone();
        if !is_last {
            objects.extend(Random::stream(seed, FIRST_STREAM + wanted as u64).sample(n, wanted));
            objects.sort();
            objects.dedup();
            for position in &mut positions {
                *position = objects.partition_point(|object| object < position);
            }
            of_stage = Some(cx.count(rows_among(points, &objects)));
        }
        let stage = of_stage.as_deref().unwrap_or(points);

        let run_size = SIZE_OF_A_RUN * stage.rows() as f64;
        let fitting = (0.5 * room(cx) / run_size) as usize;
        let margin =
            if has_heavy_tails { f64::INFINITY } else { CHANCE / (positions.len() as f64).sqrt() };
        let rivals = rivals(runs, most_runs.min(fitting).max(1), margin);
        let mut found = parallel::map(&sharing(cx, 0.0, run_size), rivals, |run| {
            let run = extended(stage, &positions, run.clusters, cx)?;
            if has_heavy_tails { run.relocated(stage, cx) } else { Ok(run) }
        })?;
        let objectives = Vec::from_iter(found.iter().map(Run::objective));
        let mut best = found.remove(first_least(&objectives)).relocated(stage, cx)?;
        let may_explore = if has_heavy_tails { is_last } else { stage.rows() <= MOST_EXPLORED };
        if may_explore && fitting >= MOST_RUNS {
            best = best.explored(stage, cx)?;
        }
        if is_last {
            return Ok(best);
        }
        runs = [best].into_iter().chain(found).map(Candidate::from).collect();
        if !has_heavy_tails {
            most_runs = most_runs.div_ceil(2).max(FEWEST_RUNS);
        }
    }
}

/// Whether a few far points make up much of the objective. The sample shows that, as it includes the farthest.
fn has_heavy_tails(
    points: &Matrix,
    sampled: &[usize],
    clusters: &[usize],
    cx: &Context,
) -> Result<bool> {
    if sampled.len() == points.rows() {
        return Ok(false);
    }
    let sample = cx.count(rows_among(points, sampled));
    let variance = PointCentroids::of_all(&sample, clusters, cx)?.relative_variance(clusters);
    Ok(variance > VARIANCE_OF_HEAVY_TAILS)
}

impl From<Run> for Candidate {
    fn from(run: Run) -> Self {
        Self::of_means(run.clusters, &run.sums_of_squares)
    }
}

/// The best runs, without any that ties with a better one or is behind the best by more than the share `margin`.
fn rivals(mut runs: Vec<Candidate>, most: usize, margin: f64) -> Vec<Candidate> {
    let mut rivals: Vec<Candidate> = Vec::new();
    while rivals.len() < most && !runs.is_empty() {
        let objectives = Vec::from_iter(runs.iter().map(|run| run.objective));
        let run = runs.remove(first_least(&objectives));
        if rivals.first().is_some_and(|best| run.objective > best.objective * (1.0 + margin)) {
            break;
        }
        if rivals.last().is_none_or(|last| is_clearly_less(last.objective, run.objective)) {
            rivals.push(run);
        }
    }
    rivals
}

/// Assigns the other points to the centroids of those at some `positions`, and goes on with k-means on all of them.
fn extended(
    points: &Matrix,
    positions: &[usize],
    of_sample: Vec<usize>,
    cx: &Context,
) -> Result<Run> {
    if positions.len() == points.rows() {
        return Run::improved(points, of_sample, cx);
    }
    let centroids = PointCentroids::new(points, |k| positions[k], &of_sample, cx)?;
    let mut clusters = centroids.nearest(points, &vec![0.0; cluster_count(&of_sample)], TIE, cx)?;
    for (&position, cluster) in positions.iter().zip(of_sample) {
        clusters[position] = cluster;
    }
    Run::improved(points, clusters, cx)
}

//! Carrying k-means from a sample of the points to all of them.
//!
//! The start that is best on a small sample need not be best on all the points. So the sample grows in stages, and
//! each stage goes on with those runs that the last could not tell from the best, but with half as many at most.

use sch_base::random::Random;
use sch_base::resources::budget::{reserve, room, sharing};
use sch_base::resources::buffers::Buffers;
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result};

use super::points::PointCentroids;
use super::relocation::relocate;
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
/// The memory of a run for each point, in numbers: its cluster, its bounds, and its place among the members.
const SIZE_OF_A_RUN: f64 = 4.0;
/// The stages take the random streams from this one on, far from those of the starts and of the test.
const FIRST_STREAM: u64 = 1 << 50;

/// The clusters of all the points, and each one's sum of squares. The `runs` have clustered the `sampled` points.
pub(crate) fn extend_to_all(
    points: &Matrix,
    sampled: &[usize],
    mut runs: Vec<Candidate>,
    seed: u64,
    cx: &Context,
) -> Result<(Vec<usize>, Vec<f64>)> {
    let (n, features) = points.shape();
    reserve(cx, SIZE_OF_A_RUN * n as f64, format_args!("k-means of {n} points"), "take a sample")?;
    let mut objects = sampled.to_vec();
    let mut most_runs = if sampled.len() == n { 1 } else { MOST_RUNS };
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
        let rivals = rivals(runs, most_runs.min(fitting).max(1));
        let mut found = parallel::map(&sharing(cx, 0.0, run_size), rivals, |run| {
            extended(stage, &positions, &run.clusters, cx)
        })?;
        let objectives = Vec::from_iter(found.iter().map(|(_, sums)| sums.iter().sum::<f64>()));
        let (mut clusters, sums) = found.remove(first_least(&objectives));
        let sums = relocate(stage, &mut clusters, sums, cx)?;
        if is_last {
            return Ok((clusters, sums));
        }
        found.insert(0, (clusters, sums));
        runs = found
            .into_iter()
            .map(|(clusters, sums)| Candidate::of_means(clusters, &sums))
            .collect();
        most_runs = most_runs.div_ceil(2).max(FEWEST_RUNS);
    }
}

/// The best runs, without any that ties with a better one or is behind the best by more than chance.
fn rivals(mut runs: Vec<Candidate>, most: usize) -> Vec<Candidate> {
    let margin = CHANCE / (runs[0].clusters.len() as f64).sqrt();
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
    of_sample: &[usize],
    cx: &Context,
) -> Result<(Vec<usize>, Vec<f64>)> {
    let mut clusters = of_sample.to_vec();
    if positions.len() < points.rows() {
        let centroids = PointCentroids::new(points, |k| positions[k], of_sample, cx)?;
        clusters = centroids.nearest(points, &vec![0.0; cluster_count(of_sample)], TIE, cx)?;
        for (&position, &cluster) in positions.iter().zip(of_sample) {
            clusters[position] = cluster;
        }
    }
    let sums = PointCentroids::of_all(points, &clusters, cx)?.improve(&mut clusters, cx)?;
    Ok((clusters, sums))
}

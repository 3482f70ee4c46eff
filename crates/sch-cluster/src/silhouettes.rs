//! Silhouettes (Rousseeuw 1987): how well each object lies in its cluster.
//!
//! An object's silhouette is `(b − a)/max(a, b)`, where `a` is its mean distance to the rest of its cluster, and `b`
//! that to the nearest other cluster. An object that is alone has 0, and so has every object of a single cluster.
//!
//! The objects are the columns, and the rows of a cluster's members are added up. So the sums fill vector lanes, and
//! the threads share nothing.

use std::ops::Range;

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::{TILE_COLUMNS, TILE_ROWS};
use sch_base::{Context, Cross, Matrix, Pairwise, Result};
use sch_core::{PointSpace, VectorMeasure};

use crate::labels::{Members, by_first_member, cluster_count, cluster_sizes};
use crate::loops::{add_scaled, lesser, vectorised};
use crate::means::PointCentroids;
use crate::rows::{WIDEST_TILE, block_width, for_rows_within, tiles_of};
use crate::sample::rows_among;

/// The sums of a job take no more numbers than this, unless the clusters are very many.
const MOST_SUMS: usize = 1 << 17;
/// Up to this many points of k-means each get a silhouette. Of more, as many do as take the same number of distances.
const MOST_POINTS_IN_FULL: usize = 4000;
/// But no fewer than these do, which give the mean to about 0.002.
const FEWEST_LISTED: usize = 500;
/// Nor fewer than these for each cluster, on average.
const LISTED_PER_CLUSTER: usize = 10;
/// Each of those is picked from this many points.
const POOL_PER_LISTED: usize = 64;
/// The members whose distances to the listed points a job adds up.
const MEMBERS_PER_JOB: usize = 1024;

/// What a pass over all the distances tells of a partition.
pub(crate) struct Assessment {
    /// Each object's.
    pub silhouettes: Vec<f64>,
    /// For each cluster, the sum of the squared distances of its pairs over its size.
    pub sums_of_squares: Vec<f64>,
}

/// Assesses some partitions of all the objects, in one pass.
pub(crate) fn assess(
    source: &dyn Pairwise,
    partitions: &[&[usize]],
    cx: &Context,
) -> Result<Vec<Assessment>> {
    let n = source.objects();
    let pass = Pass::new(source, partitions);
    let sums_per_column: usize = pass.sizes.iter().map(Vec::len).sum();
    let widest =
        (MOST_SUMS / sums_per_column).clamp(TILE_ROWS, WIDEST_TILE) / TILE_ROWS * TILE_ROWS;
    let width = block_width(source, n, cx).min(widest);

    let what = format!("the silhouettes of {n} objects");
    let size = (3 * partitions.len() * n) as f64;
    let of_job = ((sums_per_column + TILE_ROWS) * width.min(n)) as f64;
    reserve(cx, size + of_job, &what, "take fewer clusters")?;
    afford(cx, (n as f64).powi(2) * source.work_per_entry(), &what, "take a sample")?;
    let cx = &sharing(cx, size, of_job);
    let task = Task::start(cx, "silhouettes", n as u64)?;
    let of_jobs = parallel::map(cx, blocks(n, width), |columns| {
        let scores = pass.scores(columns.clone(), cx)?;
        task.advance(columns.len() as u64).map(|()| scores)
    })?;

    let assessment = |(number, clusters): (usize, &&[usize])| {
        let sizes = &pass.sizes[number];
        let scores = of_jobs.iter().flat_map(|of_job| &of_job[number]);
        let mut sums_of_squares = vec![0.0; sizes.len()];
        for (score, &cluster) in scores.clone().zip(*clusters) {
            sums_of_squares[cluster] += score.squares_within / (2 * sizes[cluster]) as f64;
        }
        Assessment { silhouettes: scores.map(|score| score.silhouette).collect(), sums_of_squares }
    };
    Ok(partitions.iter().enumerate().map(assessment).collect())
}

/// What is found of an object in a partition.
#[derive(Clone, Copy, Default)]
struct Score {
    silhouette: f64,
    /// The sum of its squared distances to its own cluster.
    squares_within: f64,
}

/// The order in which the rows are added up.
struct Pass<'a> {
    source: &'a dyn Pairwise,
    partitions: &'a [&'a [usize]],
    /// The sizes of each partition's clusters.
    sizes: Vec<Vec<usize>>,
    /// The objects by *cells*: those that are together in every partition. A cell's sum serves all the partitions.
    rows: Vec<usize>,
    cells: Vec<usize>,
}

impl<'a> Pass<'a> {
    fn new(source: &'a dyn Pairwise, partitions: &'a [&'a [usize]]) -> Self {
        let mut cells = vec![0; source.objects()];
        let mut sizes = Vec::new();
        for clusters in partitions {
            let count = cluster_count(clusters);
            let pairs = cells.iter().zip(*clusters).map(|(cell, cluster)| cell * count + cluster);
            (cells, _) = by_first_member(&Vec::from_iter(pairs));
            sizes.push(cluster_sizes(clusters, count));
        }
        let rows = Members::new(&cells).iter().flatten().copied().collect();
        Self { source, partitions, sizes, rows, cells }
    }

    /// For each partition, the scores of some objects.
    fn scores(&self, columns: Range<usize>, cx: &Context) -> Result<Vec<Vec<Score>>> {
        let width = columns.len();
        let zeros = |sizes: &Vec<usize>| Matrix::zeros(sizes.len(), width);
        let mut sums = self.sizes.iter().map(zeros).collect::<Result<Vec<_>>>()?;
        let mut scores = vec![vec![Score::default(); width]; self.partitions.len()];
        let mut roots = vec![0.0; width];
        let mut squares = vec![0.0; width];
        for_rows_within(self.source, &self.rows, columns.clone(), cx, |position, squared| {
            add_roots(&mut roots, squared);
            add_scaled(&mut squares, 1.0, squared);
            let object = self.rows[position];
            if self
                .rows
                .get(position + 1)
                .is_some_and(|&next| self.cells[next] == self.cells[object])
            {
                return;
            }
            for ((clusters, sums), scores) in self.partitions.iter().zip(&mut sums).zip(&mut scores)
            {
                let cluster = clusters[object];
                add_scaled(sums.row_mut(cluster), 1.0, &roots);
                for ((score, &home), &sum) in
                    scores.iter_mut().zip(&clusters[columns.clone()]).zip(&squares)
                {
                    score.squares_within += if home == cluster { sum } else { 0.0 };
                }
            }
            roots.fill(0.0);
            squares.fill(0.0);
        })?;
        for (number, scores) in scores.iter_mut().enumerate() {
            let homes = &self.partitions[number][columns.clone()];
            for (score, silhouette) in
                scores.iter_mut().zip(from_sums(&sums[number], &self.sizes[number], homes))
            {
                score.silhouette = silhouette;
            }
        }
        Ok(scores)
    }
}

fn add_roots(sums: &mut [f64], squared: &[f64]) {
    vectorised(
        #[inline(always)]
        move || {
            for (sum, squared) in sums.iter_mut().zip(squared) {
                *sum += squared.sqrt();
            }
        },
    );
}

/// The silhouettes of objects of the clusters `homes`. `sums` has a row for each cluster, with each object's sum of
/// distances to its members.
fn from_sums(sums: &Matrix, sizes: &[usize], homes: &[usize]) -> Vec<f64> {
    let mut between = vec![f64::INFINITY; homes.len()];
    for (cluster, (sums, &size)) in
        sums.iter_rows().zip(sizes).enumerate().filter(|(_, (_, size))| **size > 0)
    {
        for ((least, sum), &home) in between.iter_mut().zip(sums).zip(homes) {
            *least = if home == cluster { *least } else { lesser(*least, sum / size as f64) };
        }
    }
    let of_object = |(column, (&home, between)): (usize, (&usize, f64))| {
        silhouette(sums[(home, column)] / (sizes[home] - 1) as f64, between)
    };
    homes.iter().zip(between).enumerate().map(of_object).collect()
}

fn silhouette(within: f64, between: f64) -> f64 {
    let silhouette = (between - within) / within.max(between);
    if silhouette.is_finite() { silhouette } else { 0.0 }
}

/// Some or all of the objects of k-means, each with its silhouette among all the objects. `dispersions` are the
/// clusters' mean squared distances to their centroids.
///
/// Only points are sampled. Their k-means takes linear time, and all their silhouettes would take far longer.
pub(crate) fn of_means(
    source: &dyn Pairwise,
    clusters: &[usize],
    dispersions: &[f64],
    seed: u64,
    cx: &Context,
) -> Result<Vec<(usize, f64)>> {
    let n = clusters.len();
    let fewest = FEWEST_LISTED.max(LISTED_PER_CLUSTER * dispersions.len()).min(MOST_POINTS_IN_FULL);
    let wanted = (MOST_POINTS_IN_FULL.pow(2) / n).max(fewest);
    match source.coordinates() {
        Some(points) if wanted < n && dispersions.len() > 1 => {
            let listed = representatives(points, clusters, dispersions, wanted, seed, cx)?;
            let silhouettes = of_some_points(points, &listed, clusters, cx)?;
            Ok(listed.into_iter().zip(silhouettes).collect())
        }
        _ => of_all(source, clusters, cx),
    }
}

/// Each object with its silhouette.
pub(crate) fn of_all(
    source: &dyn Pairwise,
    clusters: &[usize],
    cx: &Context,
) -> Result<Vec<(usize, f64)>> {
    if cluster_count(clusters) == 1 {
        return Ok((0..clusters.len()).map(|object| (object, 0.0)).collect());
    }
    let assessment = assess(source, &[clusters], cx)?.remove(0);
    Ok(assessment.silhouettes.into_iter().enumerate().collect())
}

/// A systematic sample: the points are sorted by cluster and by a guess at their silhouette, and taken at even steps.
/// Its mean is several times as exact as that of a random one.
///
/// The guess has root mean squares for mean distances. By Huygens' theorem, those follow from the centroids.
fn representatives(
    points: &Matrix,
    clusters: &[usize],
    dispersions: &[f64],
    wanted: usize,
    seed: u64,
    cx: &Context,
) -> Result<Vec<usize>> {
    let centroids = PointCentroids::of_all(points, clusters, cx)?;
    let pool = Random::new(seed).sample(points.rows(), POOL_PER_LISTED * wanted);
    let ranks = parallel::map(cx, pool.chunks(MEMBERS_PER_JOB), |objects| {
        let mut ranks = Vec::with_capacity(objects.len());
        vectorised(
            #[inline(always)]
            || {
                for &object in objects {
                    let home = clusters[object];
                    let mut within = 0.0;
                    let mut between = f64::INFINITY;
                    for (cluster, dispersion) in dispersions.iter().enumerate() {
                        let mean_square =
                            centroids.distance(points.row(object), cluster) + dispersion;
                        within = if cluster == home { mean_square } else { within };
                        between =
                            if cluster == home { between } else { lesser(between, mean_square) };
                    }
                    // Single precision keeps rounding from deciding the order. The guess is shifted above 0,
                    // where numbers are in the order of their bits.
                    let guess = 2.0 + silhouette(within.sqrt(), between.sqrt());
                    ranks.push(((home as u64) << 32 | u64::from((guess as f32).to_bits()), object));
                }
            },
        );
        Ok(ranks)
    })?;
    let mut ranks = ranks.concat();
    ranks.sort_unstable();
    let middle_of_step = |step: usize| ranks[(2 * step + 1) * ranks.len() / (2 * wanted)].1;
    let mut listed = Vec::from_iter((0..wanted).map(middle_of_step));
    listed.sort_unstable();
    Ok(listed)
}

/// The silhouettes of the `listed` points.
fn of_some_points(
    points: &Matrix,
    listed: &[usize],
    clusters: &[usize],
    cx: &Context,
) -> Result<Vec<f64>> {
    let (n, features) = points.shape();
    let count = cluster_count(clusters);
    let space = PointSpace::new(rows_among(points, listed), &VectorMeasure::Euclidean, cx)?;
    let members = Members::new(clusters);
    let mut jobs = Vec::new();
    for (cluster, members) in members.iter().enumerate() {
        jobs.extend(members.chunks(MEMBERS_PER_JOB).map(|some| (cluster, some)));
    }

    let what = format!("the silhouettes of {n} objects");
    let size = (listed.len() * (2 * features + count + jobs.len()) + n) as f64;
    reserve(cx, size, &what, "take fewer clusters")?;
    afford(cx, (listed.len() * n) as f64 * space.work_per_entry(), &what, "take a sample")?;
    let cx = &sharing(cx, size, (2 * TILE_COLUMNS * features + TILE_ROWS * WIDEST_TILE) as f64);
    let task = Task::start(cx, "silhouettes", n as u64)?;
    let of_jobs = parallel::map(cx, &jobs, |(_, objects)| {
        let mut sums = vec![0.0; listed.len()];
        for some in objects.chunks(TILE_COLUMNS) {
            let query = space.query(rows_among(points, some), cx)?;
            let rows = Vec::from_iter(0..some.len());
            for tile in tiles_of(0..listed.len()) {
                let sums = &mut sums[tile.clone()];
                for_rows_within(&query, &rows, tile, cx, |_, squared| add_roots(sums, squared))?;
            }
        }
        task.advance(objects.len() as u64).map(|()| sums)
    })?;

    let mut sums = Matrix::zeros(count, listed.len())?;
    for ((cluster, _), of_job) in jobs.iter().zip(&of_jobs) {
        add_scaled(sums.row_mut(*cluster), 1.0, of_job);
    }
    let homes = Vec::from_iter(listed.iter().map(|&object| clusters[object]));
    Ok(from_sums(&sums, &cluster_sizes(clusters, count), &homes))
}

//! The silhouettes of a sample of many points, each among all the points.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::{TILE_COLUMNS, TILE_ROWS};
use sch_base::{Context, Cross, Matrix, Result};
use sch_core::{PointSpace, VectorMeasure};

use super::sums::{add_roots, from_sums, silhouette};
use crate::labels::{Members, cluster_count, cluster_sizes};
use crate::loops::{add_scaled, lesser, vectorised};
use crate::means::PointCentroids;
use crate::rows::{WIDEST_TILE, for_rows_within, tiles_of};
use crate::sample::rows_among;

/// Each point of the sample is picked from this many.
const POOL_PER_LISTED: usize = 64;
/// The members whose distances to the listed points a job adds up.
const MEMBERS_PER_JOB: usize = 1024;

/// A systematic sample: the points are sorted by cluster and by a guess at their silhouette, and taken at even steps.
/// Its mean is several times as exact as that of a random one.
///
/// The guess has root mean squares for mean distances. By Huygens' theorem, those follow from the centroids.
pub(super) fn representatives(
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
pub(super) fn of_some_points(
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

//! Silhouettes (Rousseeuw 1987): how well each object lies in its cluster.
//!
//! An object's silhouette is `(b − a)/max(a, b)`, where `a` is its mean distance to the rest of its cluster, and `b`
//! that to the nearest other cluster. An object that is alone has 0, and so has every object of a single cluster.

mod columns;
mod pairs;
mod sampled;
mod sums;

use sch_base::resources::budget::afford;
use sch_base::{Context, Pairwise, Result};

use crate::labels::cluster_count;
use crate::threads::in_short_jobs;
use sums::Assessment;

/// Up to this many points of k-means each get a silhouette. Of more, as many do as take the same number of distances.
const MOST_POINTS_IN_FULL: usize = 4000;
/// But no fewer than these do.
const FEWEST_LISTED: usize = 500;
/// Nor fewer than these for each cluster, on average.
const LISTED_PER_CLUSTER: usize = 10;
/// The operations for a distance beyond its square: its root, and adding that to a sum.
const WORK_OF_A_ROOT: f64 = 16.0;

/// Assesses some partitions of all the objects, in one pass over their distances.
pub(crate) fn assess(
    source: &dyn Pairwise,
    partitions: &[&[usize]],
    cx: &Context,
) -> Result<Vec<Assessment>> {
    let work = afford_all(source, cx)?;
    in_short_jobs(work, cx, |cx| columns::assess(source, partitions, cx))
}

/// Checks the work of a pass over all the distances, and returns it.
fn afford_all(source: &dyn Pairwise, cx: &Context) -> Result<f64> {
    let n = source.objects();
    let work = (n as f64).powi(2) * source.work_per_entry();
    afford(cx, work, format_args!("the silhouettes of {n} objects"), "take a sample")?;
    Ok(work + (n as f64).powi(2) * WORK_OF_A_ROOT)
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
    let wanted = (MOST_POINTS_IN_FULL.pow(2) / (2 * n)).max(fewest);
    // In full, each pair serves twice.
    match source.coordinates() {
        Some(points) if 2 * wanted < n && dispersions.len() > 1 => {
            let listed = sampled::representatives(points, clusters, dispersions, wanted, seed, cx)?;
            let silhouettes = sampled::of_some_points(points, &listed, clusters, cx)?;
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
    let by_pairs = |points| {
        in_short_jobs(afford_all(source, cx)?, cx, |cx| pairs::of_all(points, clusters, cx))
    };
    let silhouettes = match source.coordinates().map(by_pairs).transpose()?.flatten() {
        Some(silhouettes) => silhouettes,
        None => assess(source, &[clusters], cx)?.remove(0).silhouettes,
    };
    Ok(silhouettes.into_iter().enumerate().collect())
}

//! Silhouettes (Rousseeuw 1987): how well each object lies in its cluster.
//!
//! An object's silhouette is `(b − a)/max(a, b)`, where `a` is its mean distance to the rest of its cluster, and `b`
//! that to the nearest other cluster. An object that is alone has 0, and so has every object of a single cluster.

use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Pairwise, Result};

use crate::labels::{Members, cluster_count};
use crate::rows::take_roots;

/// The silhouette of an object of the cluster `home`, from its plain distances to all the objects.
pub(crate) fn of_object(members: &Members, home: usize, distances: &[f64]) -> f64 {
    let mut within = 0.0;
    let mut between = f64::INFINITY;
    for (cluster, (sum, size)) in members.sums(distances).enumerate() {
        if cluster == home {
            within = sum / (size - 1) as f64;
        } else if size > 0 {
            between = between.min(sum / size as f64);
        }
    }
    let silhouette = (between - within) / within.max(between);
    if silhouette.is_finite() { silhouette } else { 0.0 }
}

/// Each of some objects with its silhouette among all the objects.
pub(crate) fn of(
    source: &dyn Pairwise,
    objects: &[usize],
    clusters: &[usize],
    cx: &Context,
) -> Result<Vec<(usize, f64)>> {
    if cluster_count(clusters) == 1 {
        return Ok(objects.iter().map(|&object| (object, 0.0)).collect());
    }
    let members = Members::new(clusters);
    let values = reduce_rows(source, objects, 1, cx, |rows, strip, out| {
        let mut distances = Vec::new();
        for ((&object, squared), silhouette) in rows.iter().zip(strip.iter_rows()).zip(out) {
            take_roots(squared, &mut distances);
            *silhouette = of_object(&members, clusters[object], &distances);
        }
        Ok(())
    })?;
    Ok(objects.iter().copied().zip(values.into_vec()).collect())
}

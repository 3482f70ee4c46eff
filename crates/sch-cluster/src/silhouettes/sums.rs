//! From sums of distances to silhouettes.

use sch_base::Matrix;

use crate::loops::{lesser, vectorised};

/// What a pass over all the distances tells of a partition.
pub(crate) struct Assessment {
    /// Each object's.
    pub silhouettes: Vec<f64>,
    /// For each cluster, the sum of the squared distances of its pairs over its size.
    pub sums_of_squares: Vec<f64>,
}

/// Adds the plain distances of a row to some sums.
pub(super) fn add_roots(sums: &mut [f64], squared: &[f64]) {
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
pub(super) fn from_sums(sums: &Matrix, sizes: &[usize], homes: &[usize]) -> Vec<f64> {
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

/// From the mean distances to its own cluster and to the nearest other.
pub(super) fn silhouette(within: f64, between: f64) -> f64 {
    let silhouette = (between - within) / within.max(between);
    if silhouette.is_finite() { silhouette } else { 0.0 }
}

//! Typical sizes of the objects, to which `auto` scales its ranges.

use sch_base::vectors::squared_distance;
use sch_base::{Matrix, Result};

use crate::dataset::Objects;

/// At most `most` evenly spaced positions below `count`.
pub(crate) fn evenly(count: usize, most: usize) -> Vec<usize> {
    (0..count.min(most)).map(|k| k * count / count.min(most)).collect()
}

/// The median of the values above 0, or else 1.
pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.retain(|value| *value > 0.0 && value.is_finite());
    let middle = values.len() / 2;
    if values.is_empty() { 1.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// The length of the longest series, and at least 2.
pub(super) fn longest(objects: &Objects) -> Result<f64> {
    Ok(objects.as_matrices()?.iter().map(Matrix::rows).fold(2, usize::max) as f64)
}

/// The points of all the series or sets together, and the most coordinates that one has.
pub(super) fn extent(objects: &Objects) -> (f64, f64) {
    let all = objects.as_matrices().unwrap_or_default();
    let points: usize = all.iter().map(Matrix::rows).sum();
    (points as f64, all.iter().map(Matrix::columns).fold(0, usize::max) as f64)
}

/// The median squared distance between the points of the sets.
pub(super) fn squared_gap(objects: &Objects) -> Result<f64> {
    let all: Vec<&[f64]> = objects.as_matrices()?.iter().flat_map(Matrix::iter_rows).collect();
    let some: Vec<&[f64]> = evenly(all.len(), 300).into_iter().map(|i| all[i]).collect();
    Ok(median(some.iter().flat_map(|x| some.iter().map(|y| squared_distance(x, y))).collect()))
}

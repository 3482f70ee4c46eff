//! Typical sizes of the objects, to which `auto` scales its ranges.

use sch_base::vectors::squared_distance;
use sch_base::{Matrix, Result};

use crate::dataset::evenly;
use crate::dataset::{Objects, select};
use crate::spec::ScaleAndMultiples;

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

/// The number of points in all the series or sets together.
pub(super) fn total_points(objects: &Objects) -> f64 {
    objects.as_matrices().unwrap_or_default().iter().map(Matrix::rows).sum::<usize>() as f64
}

/// The most coordinates that a point of the series or sets has.
pub(super) fn dimensions(objects: &Objects) -> f64 {
    objects.as_matrices().unwrap_or_default().iter().map(Matrix::columns).fold(0, usize::max) as f64
}

/// The median squared distance between the points of the sets.
pub(super) fn squared_gap(objects: &Objects) -> Result<f64> {
    /// Their 90,000 pairs are enough for a scale.
    const SAMPLE_SIZE: usize = 300;
    let points: Vec<&[f64]> = objects.as_matrices()?.iter().flat_map(Matrix::iter_rows).collect();
    let sample = select(&points, &evenly(points.len(), SAMPLE_SIZE));
    Ok(median(sample.iter().flat_map(|x| sample.iter().map(|y| squared_distance(x, y))).collect()))
}

/// A range of multiples of the median distance between the points of the series.
pub(super) fn in_typical_gaps(series: &Objects, low: f64, high: f64) -> Result<ScaleAndMultiples> {
    Ok((squared_gap(series)?.sqrt(), low, high))
}

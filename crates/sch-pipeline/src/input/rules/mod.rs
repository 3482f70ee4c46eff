//! The rules that refuse a table of numbers which is not what it would be taken for.

use sch_base::Result;

use super::{lookalikes, totals};
use crate::dataset::{Dataset, Objects};

/// Checks that a table has a row for each object, and that each of its columns is a feature.
///
/// # Errors
/// If its numbers show otherwise.
pub fn judge(dataset: &Dataset) -> Result<()> {
    let Objects::Points(points) = &dataset.objects else { return Ok(()) };
    totals::check(points.shape(), &|i, k| points[(i, k)], &dataset.description, &mut Vec::new())?;
    lookalikes::about_square(points).map(drop)
}

//! Passes over the rows of a matrix, which the threads share if it is large.

use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Matrix, Result};

/// A thread takes about so many values at a time. Fewer would be over before it had started.
const STRIP_VALUES: usize = 1 << 17;

/// The rows that a thread takes at a time, if they are this wide.
pub fn strip_height(width: usize) -> usize {
    STRIP_VALUES.div_ceil(width.max(1))
}

/// Calls `change` with the number and the entries of each row.
pub fn change_rows(
    matrix: &mut Matrix,
    cx: &Context,
    change: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<()> {
    change_and_map_rows(matrix, cx, change).map(drop)
}

/// The same, with a result for each row.
pub fn change_and_map_rows<T: Send>(
    matrix: &mut Matrix,
    cx: &Context,
    change: impl Fn(usize, &mut [f64]) -> T + Sync,
) -> Result<Vec<T>> {
    let width = matrix.columns().max(1);
    let height = strip_height(width);
    let strips = matrix.as_mut_slice().chunks_mut(height * width).enumerate();
    let results = parallel::map(cx, strips, |(number, strip)| {
        let rows = (number * height..).zip(strip.chunks_mut(width));
        Ok(Vec::from_iter(rows.map(|(i, row)| change(i, row))))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// A result for each row, from its number and its entries.
pub fn map_rows<T: Send>(
    matrix: &Matrix,
    cx: &Context,
    result: impl Fn(usize, &[f64]) -> T + Sync,
) -> Result<Vec<T>> {
    let strips = blocks(matrix.rows(), strip_height(matrix.columns()));
    let results = parallel::map(cx, strips, |rows| {
        Ok(Vec::from_iter(rows.map(|i| result(i, matrix.row(i)))))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// A copy, which the threads share in making.
pub fn copy_of(matrix: &Matrix, cx: &Context) -> Result<Matrix> {
    matrix.copied(cx)
}

//! Walking both halves of a square matrix at once.

use crate::internal::linalg::largest_magnitude;
use crate::internal::parallel;
use crate::internal::text::Exact;
use crate::{Context, Error, Matrix, Result, invalid_data};

/// Asymmetry within this fraction of the largest entry is rounding, even in single precision.
const ROUNDING: f64 = 1e-6;
/// The side of the blocks that are transposed in the cache.
const BLOCK: usize = 64;

/// Refuses a matrix that is empty or not square.
pub(crate) fn require_square(matrix: &Matrix, what: &str) -> Result<usize> {
    match matrix.shape() {
        (0, _) => Err(invalid_data!("the matrix of {what} is empty")),
        (rows, columns) if rows == columns => Ok(rows),
        (rows, columns) => {
            Err(invalid_data!("a matrix of {what} must be square, but this is {rows} × {columns}"))
        }
    }
}

/// Refuses NaN and infinities, and returns the largest magnitude.
pub(crate) fn require_finite(matrix: &Matrix, what: &str) -> Result<f64> {
    match matrix.as_slice().iter().position(|x| !x.is_finite()) {
        Some(k) => Err(invalid_data!("the {what} is {}, but must be finite", matrix.as_slice()[k])
            .at_pair(k / matrix.columns(), k % matrix.columns())),
        None => Ok(largest_magnitude(matrix.as_slice())),
    }
}

/// The largest difference that counts as rounding, among entries up to `largest`.
pub(crate) fn rounding(largest: f64) -> f64 {
    ROUNDING * largest
}

/// Replaces each pair of mirror entries by `finish` of their mean, if they are within `allowed`.
pub(crate) fn average_halves(
    matrix: &mut Matrix,
    allowed: f64,
    finish: impl Fn(f64) -> f64 + Sync,
    cx: &Context,
) -> Result<()> {
    for_each_pair(matrix, cx, |i, j, lower, upper| {
        if (*lower - *upper).abs() > allowed {
            return Err(asymmetric(*upper, *lower).at_pair(j, i));
        }
        *lower = finish(0.5 * *lower + 0.5 * *upper);
        *upper = *lower;
        Ok(())
    })
}

#[cold]
fn asymmetric(forth: f64, back: f64) -> Error {
    let (forth, back) = (Exact(forth), Exact(back));
    invalid_data!(
        "the matrix is not symmetric: {forth} one way and {back} the other; \
         correct the entry, or average the two halves"
    )
}

/// Copies the lower half over the upper.
pub(crate) fn mirror_lower(matrix: &mut Matrix, cx: &Context) -> Result<()> {
    for_each_pair(matrix, cx, |_, _, lower, upper| {
        *upper = *lower;
        Ok(())
    })
}

/// Visits `(i, j, m[i][j], m[j][i])` for every `i > j`.
fn for_each_pair(
    matrix: &mut Matrix,
    cx: &Context,
    visit: impl Fn(usize, usize, &mut f64, &mut f64) -> Result<()> + Sync,
) -> Result<()> {
    let n = matrix.rows();
    // Each job takes the next few rows, and the same few columns of all the rows below.
    let mut unclaimed: Vec<&mut [f64]> = matrix.as_mut_slice().chunks_mut(n.max(1)).collect();
    let jobs = parallel::blocks(n, BLOCK).map(|block| {
        let rows: Vec<&mut [f64]> = unclaimed.drain(..block.len()).collect();
        let below = unclaimed.iter_mut().filter_map(|row| row.split_off_mut(..block.len()));
        let below: Vec<&mut [f64]> = below.collect();
        (block, rows, below)
    });
    parallel::for_each(cx, jobs, |(block, mut rows, mut below)| {
        for i in 1..rows.len() {
            let (above, rest) = rows.split_at_mut(i);
            for (j, row) in above.iter_mut().enumerate() {
                visit(block.start + i, block.start + j, &mut rest[0][j], &mut row[i])?;
            }
        }
        for (group, first) in below.chunks_mut(8).zip((block.end..).step_by(8)) {
            for (j, row) in rows.iter_mut().enumerate() {
                let mirrors = group.iter_mut().zip(&mut row[first - block.start..]);
                for (i, (lower, upper)) in (first..).zip(mirrors) {
                    visit(i, block.start + j, &mut lower[j], upper)?;
                }
            }
        }
        Ok(())
    })
}

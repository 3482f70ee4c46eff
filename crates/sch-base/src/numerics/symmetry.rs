//! Checking and making the symmetry of square matrices.
//!
//! Reading down a column misses the cache at every entry. So the two halves are walked in blocks that
//! stay in the cache.

use super::vectors::largest_magnitude;
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::{Error, Result};
use crate::messages::text::Exact;
use crate::resources::context::Context;
use crate::resources::parallel;
use crate::simd::{Block, Isa, Simd, Transposing};

/// Asymmetry within this fraction of the largest entry is rounding, even in single precision.
const ROUNDING: f64 = 1e-6;
/// The side of the blocks that are transposed in the cache.
const BLOCK: usize = 128;

/// One cache line more in each row of a transposed block. Without it, the entries of a column would
/// compete for a few cache sets.
const PADDING: usize = 8;

/// Refuses a matrix that is empty or not square, and returns its number of rows.
pub fn require_square(matrix: &Matrix, what: &str) -> Result<usize> {
    match matrix.shape() {
        (0, _) => Err(invalid_data!("the matrix of {what} is empty")),
        (rows, columns) if rows == columns => Ok(rows),
        (rows, columns) => {
            Err(invalid_data!("a matrix of {what} must be square, but this is {rows} × {columns}"))
        }
    }
}

/// Refuses NaN and infinities, and returns the largest magnitude.
pub fn require_finite(matrix: &Matrix, what: &str) -> Result<f64> {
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
    for_each_run(matrix, cx, |row, first, upper, lower| {
        let differ = |(upper, lower): (&f64, &f64)| (upper - lower).abs() > allowed;
        // Counting, unlike searching, compiles to vectors.
        if upper.iter().zip(&*lower).filter(|pair| differ(*pair)).count() > 0 {
            let k = upper.iter().zip(&*lower).take_while(|pair| !differ(*pair)).count();
            return Err(asymmetric(upper[k], lower[k]).at_pair(row, first + k));
        }
        for (upper, lower) in upper.iter_mut().zip(lower) {
            *upper = finish(0.5 * *lower + 0.5 * *upper);
            *lower = *upper;
        }
        Ok(())
    })
}

#[cold]
fn asymmetric(upper: f64, lower: f64) -> Error {
    let upper = Exact(upper);
    let lower = Exact(lower);
    invalid_data!(
        "the matrix is not symmetric: {upper} one way and {lower} the other; \
         correct the entry, or average the two halves"
    )
}

/// Checks that a matrix is square, finite and symmetric to rounding, and makes it exactly symmetric.
/// Messages call an entry `what`.
pub fn symmetrise(matrix: &mut Matrix, what: &str, cx: &Context) -> Result<()> {
    require_square(matrix, &format!("{what}s"))?;
    let allowed = rounding(require_finite(matrix, what)?);
    average_halves(matrix, allowed, |value| value, cx)
}

/// Copies the lower half over the upper.
pub fn mirror_lower(matrix: &mut Matrix, cx: &Context) -> Result<()> {
    let n = matrix.rows();
    // Each row is cut after the diagonal. All jobs read the lower parts, and each writes a few upper ones.
    let rows = matrix.as_mut_slice().chunks_mut(n.max(1)).enumerate();
    let (lower, mut upper): (Vec<_>, Vec<_>) = rows.map(|(i, row)| row.split_at_mut(i + 1)).unzip();
    let jobs = parallel::blocks(n, BLOCK).zip(upper.chunks_mut(BLOCK));
    parallel::for_each(cx, jobs, |(block, upper)| {
        for (i, row) in block.clone().zip(upper.iter_mut()) {
            row.iter_mut().zip(&lower[i + 1..block.end]).for_each(|(entry, from)| *entry = from[i]);
        }
        for first in (block.end..n).step_by(BLOCK) {
            let lower = &lower[first..];
            Isa::detect().run(Transposing(Mirrored { lower, upper, corner: (first, block.start) }));
        }
        Ok(())
    })
}

/// A block below the diagonal, and its mirror image. The next block down is fetched meanwhile, with its image,
/// since their runs are too short for the processor to foresee.
struct Mirrored<'a, 'm> {
    /// The rows from the block's first on.
    lower: &'a [&'m mut [f64]],
    /// The rows of the image, each from behind the diagonal on.
    upper: &'a mut [&'m mut [f64]],
    /// The block's first row and column.
    corner: (usize, usize),
}

impl Block for Mirrored<'_, '_> {
    #[inline(always)]
    fn shape(&self) -> (usize, usize) {
        (BLOCK.min(self.lower.len()), self.upper.len())
    }

    #[inline(always)]
    fn source(&self, simd: impl Simd, row: usize, column: usize) -> &[f64] {
        let column = self.corner.1 + column;
        if let Some(ahead) = self.lower.get(row + BLOCK) {
            simd.prefetch(ahead.as_ptr().wrapping_add(column));
        }
        &self.lower[row][column..]
    }

    #[inline(always)]
    fn target(&mut self, simd: impl Simd, row: usize, column: usize) -> &mut [f64] {
        let (top, left) = self.corner;
        let target = &mut self.upper[column][top + row - (left + column + 1)..];
        simd.prefetch(target.as_ptr().wrapping_add(BLOCK));
        target
    }
}

/// Calls `visit(i, j, upper, lower)` on pieces of the rows above the diagonal. `upper` is a piece of
/// row `i` from column `j` on, and `lower` holds the mirror entries, from column `i`. Changes to
/// either are written back.
fn for_each_run(
    matrix: &mut Matrix,
    cx: &Context,
    visit: impl Fn(usize, usize, &mut [f64], &mut [f64]) -> Result<()> + Sync,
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
        // The square on the diagonal, entry by entry.
        for j in 1..rows.len() {
            let (above, rest) = rows.split_at_mut(j);
            for (i, row) in above.iter_mut().enumerate() {
                visit(block.start + i, block.start + j, &mut row[j..=j], &mut rest[0][i..=i])?;
            }
        }
        if below.is_empty() {
            return Ok(());
        }

        let mut transposed = vec![[0.0; BLOCK + PADDING]; BLOCK];
        for (group, first) in below.chunks_mut(BLOCK).zip((block.end..).step_by(BLOCK)) {
            for (k, lower) in group.iter().enumerate() {
                transposed.iter_mut().zip(lower.iter()).for_each(|(run, value)| run[k] = *value);
            }
            for ((i, row), run) in block.clone().zip(&mut rows).zip(&mut transposed) {
                visit(
                    i,
                    first,
                    &mut row[first - block.start..][..group.len()],
                    &mut run[..group.len()],
                )?;
            }
            for (k, lower) in group.iter_mut().enumerate() {
                transposed.iter().zip(lower.iter_mut()).for_each(|(run, value)| *value = run[k]);
            }
        }
        Ok(())
    })
}

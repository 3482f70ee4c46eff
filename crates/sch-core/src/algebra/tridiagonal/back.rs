//! Applying the reflectors to the eigenvectors, a block at a time, in the WY form of Bischof and Van Loan (1987).
//!
//! The rows of `V` are a block of reflectors, and `L` has the entries `vᵢ′vⱼ` below a diagonal of ones. One
//! after another, the reflectors turn a row `z` into `z − (zY)V`, where `Y = V′L⁻ᵀ`.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};

/// The reflectors of a block. The most are a multiple of the widths at which `faer` multiplies fastest. For a few
/// vectors, so large a block would take longer to prepare than to apply.
const SMALLEST_BLOCK: usize = 16;
const LARGEST_BLOCK: usize = 96;
/// A thread takes a strip of eigenvectors through all the blocks. A lower strip would read them too often,
/// and a higher one would leave the cache.
const LOWEST_STRIP: usize = 24;
const HIGHEST_STRIP: usize = 192;

pub(super) fn reflect(reflectors: &Matrix, vectors: &mut Matrix, cx: &Context) -> Result<()> {
    let (count, n) = vectors.shape();
    if count == 0 {
        return Ok(());
    }
    let size = (count / 4).next_multiple_of(SMALLEST_BLOCK).clamp(SMALLEST_BLOCK, LARGEST_BLOCK);
    let all = parallel::map(cx, blocks(n, size), |rows| Block::new(reflectors, rows))?;
    // Each thread gets as many strips.
    let strips = count.div_ceil(HIGHEST_STRIP).next_multiple_of(cx.threads());
    let height = count.div_ceil(strips).max(LOWEST_STRIP);
    parallel::for_each(cx, vectors.as_mut_slice().chunks_mut(height * n), |values| {
        let height = values.len() / n;
        let mut strip = MatMut::from_row_major_slice_mut(values, height, n);
        for block in &all {
            block.apply(strip.as_mut())?;
        }
        Ok(())
    })
}

struct Block<'a> {
    /// `V`, without the columns in which it is 0.
    reflectors: MatRef<'a, f64>,
    /// `Y`.
    images: Matrix,
}

impl<'a> Block<'a> {
    fn new(all: &'a Matrix, rows: Range<usize>) -> Result<Self> {
        let size = rows.len();
        let reflectors = view(all).submatrix(rows.start, 0, size, rows.end);
        let overlaps = product(reflectors, reflectors.transpose())?;
        let mut inverse = Matrix::zeros(size, size)?;
        for i in 0..size {
            let (earlier, rest) = inverse.as_mut_slice().split_at_mut(i * size);
            rest[i] = 1.0;
            for (j, row) in earlier.chunks(size).enumerate() {
                add_scaled(&mut rest[..=j], -overlaps[(i, j)], row);
            }
        }
        let images = product(reflectors.transpose(), view(&inverse).transpose())?;
        Ok(Self { reflectors, images })
    }

    fn apply(&self, strip: MatMut<'_, f64>) -> Result<()> {
        let reached = strip.subcols_mut(0, self.reflectors.ncols());
        let components = product(reached.as_ref(), view(&self.images))?;
        matmul(reached, Accum::Add, view(&components), self.reflectors, -1.0, Par::Seq);
        Ok(())
    }
}

fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(matrix.as_slice(), matrix.rows(), matrix.columns())
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Result<Matrix> {
    let mut result = Matrix::zeros(left.nrows(), right.ncols())?;
    let target =
        MatMut::from_row_major_slice_mut(result.as_mut_slice(), left.nrows(), right.ncols());
    matmul(target, Accum::Replace, left, right, 1.0, Par::Seq);
    Ok(result)
}

//! Exchanging the rows and the columns of a block, a square of registers at a time.

use super::backend::Simd;
use super::isa::{Isa, Routine};
use super::lanes::MOST_LANES;
use crate::unrolled;

/// Copies rows of `width` values to the first columns of `to`, whose rows start `stride` apart.
pub fn transpose(isa: Isa, from: &[f64], width: usize, to: &mut [f64], stride: usize) {
    isa.run(Transposing(Strided { from, width, to, stride }));
}

/// A block, and the place for its transpose. Mark the methods `#[inline(always)]`.
pub(crate) trait Block {
    /// Its rows and columns.
    fn shape(&self) -> (usize, usize);

    /// A row from a column on.
    fn source(&self, simd: impl Simd, row: usize, column: usize) -> &[f64];

    /// The place for a column from a row on.
    fn target(&mut self, simd: impl Simd, row: usize, column: usize) -> &mut [f64];
}

pub(crate) struct Transposing<B>(pub B);

impl<B: Block> Routine for Transposing<B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut block = self.0;
        let (height, width) = block.shape();
        let rows_of_squares = height - height % S::LANES;
        let columns_of_squares = width - width % S::LANES;
        // A single row of squares would spend its time on setting up the inner loop.
        if rows_of_squares == S::LANES {
            for j in (0..columns_of_squares).step_by(S::LANES) {
                transpose_square(simd, &mut block, 0, j);
            }
        } else {
            for j in (0..columns_of_squares).step_by(S::LANES) {
                for i in (0..rows_of_squares).step_by(S::LANES) {
                    transpose_square(simd, &mut block, i, j);
                }
            }
        }
        let first = if rows_of_squares == height { columns_of_squares } else { 0 };
        for j in first..width {
            for i in if j < columns_of_squares { rows_of_squares } else { 0 }..height {
                block.target(simd, i, j)[0] = block.source(simd, i, j)[0];
            }
        }
    }
}

#[inline(always)]
fn transpose_square<S: Simd>(simd: S, block: &mut impl Block, row: usize, column: usize) {
    let mut square = [simd.splat(0.0); MOST_LANES];
    unrolled!(k in 0..S::LANES => square[k] = simd.load(block.source(simd, row + k, column)));
    let square = simd.transposed(square);
    unrolled!(k in 0..S::LANES => square[k].store(block.target(simd, row, column + k)));
}

struct Strided<'a> {
    from: &'a [f64],
    width: usize,
    to: &'a mut [f64],
    stride: usize,
}

impl Block for Strided<'_> {
    #[inline(always)]
    fn shape(&self) -> (usize, usize) {
        (self.from.len() / self.width, self.width)
    }

    #[inline(always)]
    fn source(&self, _: impl Simd, row: usize, column: usize) -> &[f64] {
        &self.from[row * self.width + column..]
    }

    #[inline(always)]
    fn target(&mut self, _: impl Simd, row: usize, column: usize) -> &mut [f64] {
        &mut self.to[column * self.stride + row..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ragged_blocks_are_transposed_on_every_instruction_set() {
        for (height, width) in [(1, 1), (8, 8), (3, 21), (24, 5), (19, 27), (16, 33)] {
            let from = Vec::from_iter((0..height * width).map(|k| k as f64));
            let stride = height + 2;
            let entry = |k: usize| from.get(k % stride * width + k / stride).copied();
            let want = Vec::from_iter((0..width * stride).map(|k| entry(k).unwrap_or(-1.0)));
            for isa in Isa::all() {
                let mut to = vec![-1.0; width * stride];
                transpose(isa, &from, width, &mut to, stride);
                assert_eq!(to, want, "{height} × {width} on {isa:?}");
            }
        }
    }
}

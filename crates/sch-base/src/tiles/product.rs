//! One tile's part in the product of a symmetric matrix with a block of vectors.

use std::ops::Range;

use super::evaluate::TILE_COLUMNS;
use crate::simd::{Aligned, Routine, Simd};

/// One object's entries in four of the vectors, which fill one SIMD register.
pub(super) type Group = Aligned;

/// Rows handled at once. Their operands and sums take twelve of the sixteen registers.
const BAND: usize = 6;

/// `y[rows] += T·x[columns]` and, off the diagonal, `y[columns] += T′·x[rows]`.
pub(super) struct TileProduct<'a> {
    /// The tile `T`, whose rows start `stride` apart.
    pub values: &'a [f64],
    pub stride: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// The number of objects. `x` and `y` hold a run of this many groups for every four vectors.
    pub size: usize,
    pub x: &'a [Group],
    pub y: &'a mut [Group],
}

impl Routine for TileProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        // With a constant stride, one register addresses all the rows, which is a quarter faster.
        if (self.stride, self.columns.len()) == (TILE_COLUMNS, TILE_COLUMNS) {
            self.bands(simd, (TILE_COLUMNS, TILE_COLUMNS));
        } else {
            self.bands(simd, (self.stride, self.columns.len()));
        }
    }
}

impl TileProduct<'_> {
    #[inline(always)]
    fn bands<S: Simd>(&mut self, simd: S, layout: (usize, usize)) {
        let banded = self.rows.len() / BAND * BAND;
        for run in (0..self.x.len()).step_by(self.size) {
            for first in (0..banded).step_by(BAND) {
                if run == 0 {
                    self.band::<S, BAND, true>(simd, layout, run, first);
                } else {
                    self.band::<S, BAND, false>(simd, layout, run, first);
                }
            }
            for first in banded..self.rows.len() {
                self.band::<S, 1, false>(simd, layout, run, first);
            }
        }
    }

    /// Makes both updates in one pass over `HEIGHT` rows. With `FETCH`, it prefetches the next rows.
    #[inline(always)]
    fn band<S: Simd, const HEIGHT: usize, const FETCH: bool>(
        &mut self,
        simd: S,
        (stride, width): (usize, usize),
        run: usize,
        first: usize,
    ) {
        let (top, left) = (run + self.rows.start + first, run + self.columns.start);
        let mut band = [&self.values[..width]; HEIGHT];
        let (mut row_x, mut row_y) = ([simd.splat(0.0); HEIGHT], [simd.splat(0.0); HEIGHT]);
        for r in 0..HEIGHT {
            band[r] = &self.values[(first + r) * stride..][..width];
            if self.rows != self.columns {
                row_x[r] = simd.load(&self.x[top + r].0);
            }
        }
        let (x, y) = (&self.x[left..][..width], &mut self.y[left..][..width]);
        // A contiguous tile is prefetched in order. Inside a wider matrix, every eight steps
        // prefetch one cache line from each of the next rows.
        let (down, along) = if stride == width { (0, HEIGHT) } else { (stride, 1) };
        let mut next = self.values.as_ptr().wrapping_add((first + HEIGHT) * stride);
        for j in 0..width {
            if FETCH {
                simd.prefetch(next.wrapping_add(j % 8 * down));
                next = next.wrapping_add(along);
            }
            let (column_x, mut column_y) = (simd.load(&x[j].0), simd.load(&y[j].0));
            for r in 0..HEIGHT {
                let entry = simd.splat(band[r][j]);
                row_y[r] = entry.mul_add(column_x, row_y[r]);
                column_y = entry.mul_add(row_x[r], column_y);
            }
            y[j].0 = column_y.to_array();
        }
        for (y, sum) in self.y[top..].iter_mut().zip(row_y) {
            y.0 = (simd.load(&y.0) + sum).to_array();
        }
    }
}

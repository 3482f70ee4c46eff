//! One tile's part in the product of a symmetric matrix with a block of vectors.

use std::ops::Range;

use super::shape::TILE_COLUMNS;
use crate::simd::{Routine, Simd};

/// Rows that are summed in one chain. Their operands and sums take twelve registers.
const GROUP: usize = 6;

/// The values in a cache line.
const CACHE_LINE: usize = 8;

/// `y[rows] += T·x[columns]` and, off the diagonal, `y[columns] += T′·x[rows]`.
pub(super) struct TileProduct<'a> {
    /// The tile `T`, whose rows start `stride` apart.
    pub values: &'a [f64],
    pub stride: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// The number of objects. `x` and `y` hold a run for each register of vectors, with each
    /// object's entries side by side.
    pub size: usize,
    pub x: &'a [f64],
    pub y: &'a mut [f64],
}

impl Routine for TileProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        // A band of two groups fits 32 registers, and halves the traffic of `x` and `y`.
        if const { S::WIDE } {
            self.in_bands_of::<S, { 2 * GROUP }>(simd);
        } else {
            self.in_bands_of::<S, GROUP>(simd);
        }
    }
}

impl TileProduct<'_> {
    #[inline(always)]
    fn in_bands_of<S: Simd, const BAND: usize>(&mut self, simd: S) {
        // With a constant stride, one register addresses all the rows, which is a quarter faster.
        if (self.stride, self.columns.len()) == (TILE_COLUMNS, TILE_COLUMNS) {
            self.bands::<S, BAND>(simd, (TILE_COLUMNS, TILE_COLUMNS));
        } else {
            self.bands::<S, BAND>(simd, (self.stride, self.columns.len()));
        }
    }

    #[inline(always)]
    fn bands<S: Simd, const BAND: usize>(&mut self, simd: S, layout: (usize, usize)) {
        let banded = self.rows.len() / BAND * BAND;
        for run in (0..self.x.len() / S::LANES).step_by(self.size) {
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
        let top = run + self.rows.start + first;
        let left = run + self.columns.start;
        let mut band = [&self.values[..width]; HEIGHT];
        let mut row_x = [simd.splat(0.0); HEIGHT];
        let mut row_y = [simd.splat(0.0); HEIGHT];
        for r in 0..HEIGHT {
            band[r] = &self.values[(first + r) * stride..][..width];
            if self.rows != self.columns {
                row_x[r] = simd.load(&self.x[(top + r) * S::LANES..]);
            }
        }
        let columns = left * S::LANES..(left + width) * S::LANES;
        let x = self.x[columns.clone()].chunks_exact(S::LANES);
        let y = self.y[columns].chunks_exact_mut(S::LANES);
        // A contiguous tile is prefetched in order. Inside a wider matrix, every eight steps
        // prefetch one cache line from each of the next rows.
        let (down, along) = if stride == width { (0, GROUP) } else { (stride, 1) };
        let mut next = self.values.as_ptr().wrapping_add((first + HEIGHT) * stride);
        for (j, (x, y)) in (0..width).zip(x.zip(y)) {
            if FETCH {
                for group in 0..HEIGHT / GROUP {
                    simd.prefetch(
                        next.wrapping_add(j % CACHE_LINE * down + group * GROUP * stride),
                    );
                }
                next = next.wrapping_add(along);
            }
            let column_x = simd.load(x);
            let mut column_y = [simd.load(y), simd.splat(0.0)];
            for r in 0..HEIGHT {
                let entry = simd.splat(band[r][j]);
                row_y[r] = entry.mul_add(column_x, row_y[r]);
                column_y[r / GROUP] = entry.mul_add(row_x[r], column_y[r / GROUP]);
            }
            if HEIGHT > GROUP { column_y[0] + column_y[1] } else { column_y[0] }.store(y);
        }
        for (y, sum) in self.y[top * S::LANES..].chunks_exact_mut(S::LANES).zip(row_y) {
            (simd.load(y) + sum).store(y);
        }
    }
}

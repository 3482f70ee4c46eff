//! One tile's part in the product of a symmetric matrix with a block of vectors.

use std::ops::Range;

use super::simd::{Aligned, Routine, Simd};

/// One object's entries in four vectors.
pub(super) type Group = Aligned;

/// Rows or columns handled at once. Their sums take twelve of the sixteen registers.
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
        let (height, width) = (self.rows.len(), self.columns.len());
        let regular = height % BAND == 0 && width % BAND == 0;
        let paired = if regular { self.x.len() / (2 * self.size) * 2 * self.size } else { 0 };
        for run in (paired..self.x.len()).step_by(self.size) {
            let banded = height / BAND * BAND;
            for first in (0..banded).step_by(BAND) {
                self.both_ways::<S, BAND>(simd, run, first);
            }
            for first in banded..height {
                self.both_ways::<S, 1>(simd, run, first);
            }
        }
        for run in (0..paired).step_by(2 * self.size) {
            self.each_way(simd, run);
        }
    }
}

impl<'a> TileProduct<'a> {
    #[inline(always)]
    fn band<const HEIGHT: usize>(&self, first: usize) -> [&'a [f64]; HEIGHT] {
        let mut band = [&self.values[..self.columns.len()]; HEIGHT];
        for (r, row) in band.iter_mut().enumerate() {
            *row = &self.values[(first + r) * self.stride..][..self.columns.len()];
        }
        band
    }

    /// Both updates from one reading of a band. With four vectors, memory is what limits speed.
    #[inline(always)]
    fn both_ways<S: Simd, const HEIGHT: usize>(&mut self, simd: S, run: usize, first: usize) {
        let (band, width) = (self.band::<HEIGHT>(first), self.columns.len());
        let (top, left) = (run + self.rows.start + first, run + self.columns.start);
        let (mut row_x, mut row_y) = ([simd.splat(0.0); HEIGHT], [simd.splat(0.0); HEIGHT]);
        if self.rows != self.columns {
            for (r, x) in row_x.iter_mut().enumerate() {
                *x = simd.load(&self.x[top + r].0);
            }
        }
        let (x, y) = (&self.x[left..][..width], &mut self.y[left..][..width]);
        let next_band = self.values.as_ptr().wrapping_add((first + HEIGHT) * self.stride);
        for start in (0..width).step_by(8) {
            for r in 0..HEIGHT {
                simd.prefetch(next_band.wrapping_add(r * self.stride + start));
            }
            for j in start..width.min(start + 8) {
                let (column_x, mut column_y) = (simd.load(&x[j].0), simd.load(&y[j].0));
                for r in 0..HEIGHT {
                    let entry = simd.splat(band[r][j]);
                    row_y[r] = entry.mul_add(column_x, row_y[r]);
                    column_y = entry.mul_add(row_x[r], column_y);
                }
                y[j].0 = column_y.to_array();
            }
        }
        for (y, sum) in self.y[top..].iter_mut().zip(row_y) {
            y.0 = (simd.load(&y.0) + sum).to_array();
        }
    }

    /// The two updates in turn, for eight vectors. Arithmetic limits speed here, and this way
    /// stores nothing in the inner loop.
    #[inline(always)]
    fn each_way<S: Simd>(&mut self, simd: S, run: usize) {
        let (values, stride) = (self.values, self.stride);
        let (top, left) = (run + self.rows.start, run + self.columns.start);
        let (height, width) = (self.rows.len(), self.columns.len());
        for first in (0..height).step_by(BAND) {
            let band = self.band::<BAND>(first);
            self.add_band(simd, left, width, top + first, |j| std::array::from_fn(|r| band[r][j]));
        }
        if self.rows != self.columns {
            for first in (0..width).step_by(BAND) {
                let entries = |i: usize| values[i * stride + first..][..BAND].as_chunks().0[0];
                self.add_band(simd, top, height, left + first, entries);
            }
        }
    }

    /// `y[target + r] += Σ_k entries(k)[r]·x[source + k]`, in two runs of groups.
    #[inline(always)]
    fn add_band<S: Simd>(
        &mut self,
        simd: S,
        source: usize,
        len: usize,
        target: usize,
        entries: impl Fn(usize) -> [f64; BAND],
    ) {
        let runs = [&self.x[source..][..len], &self.x[source + self.size..][..len]];
        let mut sums = [[simd.splat(0.0); 2]; BAND];
        for (k, (low, high)) in runs[0].iter().zip(runs[1]).enumerate() {
            let (low, high, entries) = (simd.load(&low.0), simd.load(&high.0), entries(k));
            for r in 0..BAND {
                let entry = simd.splat(entries[r]);
                sums[r] = [entry.mul_add(low, sums[r][0]), entry.mul_add(high, sums[r][1])];
            }
        }
        for half in 0..2 {
            let y = &mut self.y[target + half * self.size..][..BAND];
            for (y, sums) in y.iter_mut().zip(&sums) {
                y.0 = (simd.load(&y.0) + sums[half]).to_array();
            }
        }
    }
}

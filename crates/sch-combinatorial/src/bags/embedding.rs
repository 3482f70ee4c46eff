//! What turns objects into vectors, and the loop that compares many vectors with many.

use std::ops::Range;

use sch_base::simd::{Lanes, Simd};
use sch_base::{Context, Matrix, Result, unrolled};

/// Three rows and three columns are compared at once. With their sums, they fill 16 registers.
const SIDE: usize = 3;

/// What embedding an object takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    pub operations: f64,
    /// Its working memory, in units of 8 bytes.
    pub scratch: f64,
}

/// A map from objects to vectors of one size, each of which fills whole cache lines.
pub(super) trait Embedding: Send + Sync {
    /// The memory of a vector, in units of 8 bytes.
    fn size(&self) -> usize;

    /// Checks an object.
    fn admit(&self, object: &Matrix) -> Result<Effort>;

    /// Overwrites the vector with that of an object that was admitted.
    fn embed(&self, object: &Matrix, vector: &mut [f64], cx: &Context) -> Result<()>;

    fn add_distances(&self, table: Table<'_>);
}

/// The vectors of some rows and columns, and the place for their squared distances.
pub(super) struct Table<'a> {
    pub rows: &'a [&'a [f64]],
    pub columns: &'a [&'a [f64]],
    pub entries: &'a mut [f64],
    pub stride: usize,
}

impl Table<'_> {
    /// Adds what a segment of the vectors contributes, which should be short enough for the cache.
    /// `step` adds a register of each of two vectors to their sums, and `total` gets those sums and the
    /// whole vectors. Mark both `#[inline(always)]`.
    #[inline(always)]
    pub fn add_segment<S: Simd>(
        &mut self,
        simd: S,
        segment: Range<usize>,
        step: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>,
        total: impl Fn(Lanes<S>, &[f64], &[f64]) -> f64,
    ) {
        for (left, columns) in (0..).step_by(SIDE).zip(self.columns.chunks(SIDE)) {
            for (top, rows) in (0..).step_by(SIDE).zip(self.rows.chunks(SIDE)) {
                // The last vector stands in for those that are lacking.
                let [x, y] = [rows, columns].map(|side| {
                    [0, 1, 2].map(|k| {
                        side[k.min(side.len() - 1)][segment.clone()].chunks_exact(S::LANES)
                    })
                });
                let [x0, x1, x2] = x;
                let [y0, y1, y2] = y;
                let mut sums = [[simd.splat(0.0); SIDE]; SIDE];
                for (((x0, x1), x2), ((y0, y1), y2)) in x0.zip(x1).zip(x2).zip(y0.zip(y1).zip(y2)) {
                    let (x, y) = ([x0, x1, x2], [simd.load(y0), simd.load(y1), simd.load(y2)]);
                    unrolled!(i in 0..SIDE => {
                        let x = simd.load(x[i]);
                        unrolled!(j in 0..SIDE => sums[i][j] = step(x, y[j], sums[i][j]));
                    });
                }
                let sums = sums;
                for (i, row) in rows.iter().enumerate() {
                    let entries = &mut self.entries[(top + i) * self.stride + left..];
                    for ((entry, column), sums) in entries.iter_mut().zip(columns).zip(sums[i]) {
                        *entry += total(sums, row, column);
                    }
                }
            }
        }
    }
}

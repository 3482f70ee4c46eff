//! The vector routines of one step of the reduction.

use sch_base::Matrix;
use sch_base::simd::{MOST_LANES, Routine, Simd};

use crate::algebra::lanes::{dot, total};

/// The pairs that are still to be subtracted from the matrix.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    /// A `v` and its `w` in each two rows.
    pub pairs: &'a Matrix,
    pub count: usize,
}

impl<'a> Panel<'a> {
    /// The first `length` entries of a `v` and of its `w`.
    #[inline(always)]
    fn pair(self, number: usize, length: usize) -> [&'a [f64]; 2] {
        [&self.pairs.row(2 * number)[..length], &self.pairs.row(2 * number + 1)[..length]]
    }
}

/// Subtracts the panel from one row, which ends on the diagonal.
pub(super) struct Update<'a> {
    pub panel: Panel<'a>,
    pub row: &'a mut [f64],
}

impl Routine for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let last = self.row.len() - 1;
        for number in 0..self.panel.count {
            let [v, w] = self.panel.pair(number, self.row.len());
            subtract_two(self.row, (w[last], v), (v[last], w));
        }
    }
}

/// One of several `parts` of `y = Av`, where `A` is a lower half less the panel.
pub(super) struct Product<'a> {
    /// The rows of the lower half, which start `stride` apart.
    pub rows: &'a [f64],
    pub stride: usize,
    pub panel: Panel<'a>,
    pub part: usize,
    pub parts: usize,
    pub v: &'a [f64],
    pub y: &'a mut [f64],
}

impl Routine for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        self.y.fill(0.0);
        // Each row of a band takes two registers.
        if const { S::WIDE } {
            self.add_rows::<S, 8>(simd);
        } else {
            self.add_rows::<S, 4>(simd);
        }
        for number in (self.part..self.panel.count).step_by(self.parts) {
            let [v, w] = self.panel.pair(number, self.v.len());
            subtract_two(self.y, (dot(simd, w, self.v), v), (dot(simd, v, self.v), w));
        }
    }
}

impl Product<'_> {
    /// The first row of a part. All parts have about as many entries.
    #[inline(always)]
    fn start_of(&self, part: usize) -> usize {
        let size = self.v.len();
        let row = size as f64 * (part as f64 / self.parts as f64).sqrt();
        (row as usize).next_multiple_of(MOST_LANES).min(size)
    }

    #[inline(always)]
    fn add_rows<S: Simd, const HEIGHT: usize>(&mut self, simd: S) {
        let start = self.start_of(self.part);
        let end = self.start_of(self.part + 1);
        let bands = (end - start) / HEIGHT;
        // The steps run down and up in turn, so that each starts with what is still in the cache.
        let runs_up = self.v.len().is_multiple_of(2);
        for turn in 0..bands {
            let band = if runs_up { bands - 1 - turn } else { turn };
            self.add_band::<S, HEIGHT>(simd, start + band * HEIGHT);
        }
        for row in start + bands * HEIGHT..end {
            self.add_band::<S, 1>(simd, row);
        }
    }

    /// An entry below the diagonal adds to `y` at its row and at its column.
    #[inline(always)]
    fn add_band<S: Simd, const HEIGHT: usize>(&mut self, simd: S, first: usize) {
        let whole = first / S::LANES * S::LANES;
        let mut band = [&self.rows[..0]; HEIGHT];
        let mut row_v = [simd.splat(0.0); HEIGHT];
        let mut row_y = [simd.splat(0.0); HEIGHT];
        for r in 0..HEIGHT {
            band[r] = &self.rows[(first + r) * self.stride..][..whole];
            row_v[r] = simd.splat(self.v[first + r]);
        }
        let v = self.v[..whole].chunks_exact(S::LANES);
        let y = self.y[..whole].chunks_exact_mut(S::LANES);
        for (group, (v, y)) in v.zip(y).enumerate() {
            let column_v = simd.load(v);
            let mut column_y = simd.load(y);
            for r in 0..HEIGHT {
                let entries = simd.load(&band[r][group * S::LANES..]);
                row_y[r] = entries.mul_add(column_v, row_y[r]);
                column_y = entries.mul_add(row_v[r], column_y);
            }
            column_y.store(y);
        }
        for (i, sums) in (first..).zip(row_y) {
            let row = &self.rows[i * self.stride..][..=i];
            let mut sum = total(sums) + row[i] * self.v[i];
            for (j, entry) in (whole..i).zip(&row[whole..]) {
                sum += entry * self.v[j];
                self.y[j] += entry * self.v[i];
            }
            self.y[i] += sum;
        }
    }
}

/// `target −= a·x + b·y`.
#[inline(always)]
fn subtract_two(target: &mut [f64], (a, x): (f64, &[f64]), (b, y): (f64, &[f64])) {
    for (target, (x, y)) in target.iter_mut().zip(x.iter().zip(y)) {
        *target -= a * x + b * y;
    }
}

//! The filled cells of a table, row by row.

use sch_base::Matrix;

/// Splits a number into a coarse part on a fixed grid, and the fine remainder. Sums of coarse
/// parts are exact up to several times the largest row total, so subtracting them loses nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// Adding this rounds a number to the grid.
    shift: f64,
}

impl Grid {
    /// The coarse and the fine part of a number that is not negative.
    #[inline]
    pub fn split(self, value: f64) -> [f64; 2] {
        let coarse = (value + self.shift) - self.shift;
        [coarse, value - coarse]
    }
}

/// `Σ|x|` of a row, in the two parts of a [`Grid`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Total {
    pub coarse: f64,
    pub fine: f64,
    /// The sum of the fine parts' magnitudes, which is 0 for counts. Only this much is ever rounded.
    pub inexact: f64,
}

/// Each row's magnitudes, in the order of their keys.
///
/// Feature `k` has the key `2k` where it is positive, and `2k + 1` where it is negative. Values of
/// opposite signs then count as different features, which leaves `Σ|x − y|` as it is.
#[derive(Clone, Debug)]
pub(super) struct SparseRows {
    starts: Vec<usize>,
    keys: Vec<u32>,
    magnitudes: Vec<f64>,
    pub totals: Vec<Total>,
    pub grid: Grid,
}

impl SparseRows {
    /// The memory that a table takes, in `f64` values.
    pub fn size(rows: usize, filled: f64) -> f64 {
        1.5 * filled + 4.0 * rows as f64
    }

    /// Takes the `filled` cells of a table. Rows to be compared with others need the `grid` of those.
    pub fn new(table: &Matrix, filled: usize, grid: Option<Grid>) -> Self {
        let mut starts = vec![0; table.rows() + 1];
        let (mut keys, mut magnitudes) = (vec![0; filled + 1], Vec::with_capacity(filled));
        let mut largest_total = 0.0f64;
        for (i, row) in table.iter_rows().enumerate() {
            // Every feature is written, and the next overwrites it if it is 0. That needs no branch.
            let mut end = starts[i];
            for (k, value) in row.iter().enumerate() {
                keys[end] = k as u32;
                end += usize::from(value.to_bits() << 1 != 0);
            }
            for key in &mut keys[starts[i]..end] {
                let value = row[*key as usize];
                *key = 2 * *key + u32::from(value < 0.0);
                magnitudes.push(value.abs());
            }
            largest_total = largest_total.max(magnitudes[starts[i]..].iter().sum());
            starts[i + 1] = end;
        }
        // A new row whose total is beyond this is far from all these rows, so nothing cancels.
        let grid = grid.unwrap_or(Grid { shift: 8.0 * largest_total });
        let mut totals = vec![Total::default(); table.rows()];
        for (total, ends) in totals.iter_mut().zip(starts.windows(2)) {
            for magnitude in &magnitudes[ends[0]..ends[1]] {
                let [coarse, fine] = grid.split(*magnitude);
                total.coarse += coarse;
                total.fine += fine;
                total.inexact += fine.abs();
            }
        }
        Self { starts, keys, magnitudes, totals, grid }
    }

    pub fn len(&self) -> usize {
        self.totals.len()
    }

    /// The keys and the magnitudes of a row.
    #[inline]
    pub fn row(&self, index: usize) -> (&[u32], &[f64]) {
        let cells = self.starts[index]..self.starts[index + 1];
        (&self.keys[cells.clone()], &self.magnitudes[cells])
    }

    /// `Σ|x − y|` of row `i` and row `j` of `others`, term by term.
    pub fn manhattan(&self, i: usize, others: &Self, j: usize) -> f64 {
        let ((x_keys, x), (y_keys, y)) = (self.row(i), others.row(j));
        let (mut a, mut b, mut sum) = (0, 0, 0.0);
        while a < x.len() && b < y.len() {
            let (in_x, in_y) = (x_keys[a] <= y_keys[b], y_keys[b] <= x_keys[a]);
            sum += (if in_x { x[a] } else { 0.0 } - if in_y { y[b] } else { 0.0 }).abs();
            (a, b) = (a + usize::from(in_x), b + usize::from(in_y));
        }
        x[a..].iter().chain(&y[b..]).fold(sum, |sum, magnitude| sum + magnitude)
    }
}

//! The filled cells of a table, row by row.

use sch_base::{Matrix, Result, SparseMatrix};

use super::formula::Formula;

/// The coarse parts of a [`Grid`] sum exactly up to this many times the largest row total. A new row
/// whose total is beyond that is far from all the rows, so nothing cancels.
const GRID_RANGE: f64 = 8.0;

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

/// A row's sum against a row of zeros, such as `Σ|x|`, in the two parts of a [`Grid`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Total {
    pub coarse: f64,
    pub fine: f64,
    /// The sum of the fine parts' magnitudes, which is 0 for counts. Only this much is ever rounded.
    pub inexact: f64,
}

/// Each row's magnitudes, in the order of their keys.
///
/// Feature `k` has the key `2k`. Under a formula of minima it has `2k + 1` where it is negative: values
/// of opposite signs then count as different features, which leaves `Σ|x − y|` as it is. Under any other
/// formula, the magnitudes keep their signs.
#[derive(Clone, Debug)]
pub(super) struct SparseRows {
    starts: Vec<usize>,
    keys: Vec<u32>,
    magnitudes: Vec<f64>,
    pub totals: Vec<Total>,
    /// Both parts of each total together.
    pub sums: Vec<f64>,
    pub grid: Grid,
}

impl SparseRows {
    /// The memory that a table takes, in `f64` values.
    pub fn size(rows: usize, filled: f64) -> f64 {
        // A key and a magnitude for each cell, and a start, a total and a sum for each row.
        1.5 * filled + 5.0 * rows as f64
    }

    /// Takes the `filled` cells of a table. Rows to be compared with others need the `grid` of those.
    pub fn new(table: &Matrix, filled: usize, formula: Formula, grid: Option<Grid>) -> Self {
        let mut starts = vec![0; table.rows() + 1];
        let mut keys = vec![0; filled + 1];
        let mut values = Vec::with_capacity(filled);
        for (i, row) in table.iter_rows().enumerate() {
            // Every feature is written, and the next overwrites it if it is 0. That needs no branch.
            let mut end = starts[i];
            for (k, value) in row.iter().enumerate() {
                keys[end] = k as u32;
                end += usize::from(value.to_bits() << 1 != 0);
            }
            values.extend(keys[starts[i]..end].iter().map(|&k| row[k as usize]));
            starts[i + 1] = end;
        }
        Self::of_cells(starts, keys, values, formula, grid)
    }

    pub fn of_sparse(table: &SparseMatrix, formula: Formula, grid: Option<Grid>) -> Self {
        let mut starts = vec![0];
        let mut keys = Vec::with_capacity(table.values().len());
        for i in 0..table.shape().0 {
            keys.extend_from_slice(table.row(i).0);
            starts.push(keys.len());
        }
        Self::of_cells(starts, keys, table.values().to_vec(), formula, grid)
    }

    /// From the feature and the value of each cell.
    fn of_cells(
        starts: Vec<usize>,
        mut keys: Vec<u32>,
        mut magnitudes: Vec<f64>,
        formula: Formula,
        grid: Option<Grid>,
    ) -> Self {
        for (key, value) in keys.iter_mut().zip(&mut magnitudes) {
            let is_negated = formula.is_of_minima() && *value < 0.0;
            *key = 2 * *key + u32::from(is_negated);
            *value = if is_negated { -*value } else { *value };
        }
        let terms =
            |ends: &[usize]| magnitudes[ends[0]..ends[1]].iter().map(|x| formula.term(*x, 0.0));
        let largest_total = starts.windows(2).map(|ends| terms(ends).sum()).fold(0.0, f64::max);
        let grid = grid.unwrap_or(Grid { shift: GRID_RANGE * largest_total });
        let mut totals = vec![Total::default(); starts.len() - 1];
        for (total, ends) in totals.iter_mut().zip(starts.windows(2)) {
            for term in terms(ends) {
                let [coarse, fine] = grid.split(term);
                total.coarse += coarse;
                total.fine += fine;
                total.inexact += fine.abs();
            }
        }
        let sums = totals.iter().map(|total| total.coarse + total.fine).collect();
        Self { starts, keys, magnitudes, totals, sums, grid }
    }

    pub fn len(&self) -> usize {
        self.totals.len()
    }

    /// The table, unless the formula is one of minima.
    pub fn to_table(&self, features: usize) -> Result<SparseMatrix> {
        let mut table = SparseMatrix::without_rows(features)?;
        for (keys, values) in (0..self.len()).map(|i| self.row(i)) {
            table.push_row(keys.iter().map(|key| key / 2).zip(values.iter().copied()))?;
        }
        Ok(table)
    }

    /// The keys and the magnitudes of a row.
    #[inline]
    pub fn row(&self, index: usize) -> (&[u32], &[f64]) {
        let cells = self.starts[index]..self.starts[index + 1];
        (&self.keys[cells.clone()], &self.magnitudes[cells])
    }

    /// The formula's sum for row `i` and row `j` of `others`, term by term.
    pub fn sum(&self, formula: Formula, i: usize, others: &Self, j: usize) -> f64 {
        let (x_keys, x) = self.row(i);
        let (y_keys, y) = others.row(j);
        let mut a = 0;
        let mut b = 0;
        let mut sum = 0.0;
        while a < x.len() && b < y.len() {
            let in_x = x_keys[a] <= y_keys[b];
            let in_y = y_keys[b] <= x_keys[a];
            sum += formula.term(if in_x { x[a] } else { 0.0 }, if in_y { y[b] } else { 0.0 });
            a += usize::from(in_x);
            b += usize::from(in_y);
        }
        x[a..].iter().chain(&y[b..]).fold(sum, |sum, alone| sum + formula.term(*alone, 0.0))
    }
}

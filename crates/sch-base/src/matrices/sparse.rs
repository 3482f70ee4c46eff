//! A table of which only the cells other than 0 are kept.

use super::dense::Matrix;
use super::view::MatrixView;
use crate::invalid_data;
use crate::messages::error::Result;
use crate::resources::budget::reserve;
use crate::resources::context::Context;

/// Twice a column's index must fit in 32 bits, for the keys of an inverted index.
const MOST_COLUMNS: usize = (1 << 31) - 1;

/// A table of finite numbers that are mostly 0, stored as compressed rows.
///
/// ```
/// use sch_core::SparseMatrix;
///
/// let counts = SparseMatrix::from_entries(2, 1000, &[(1, 7, 3.0), (0, 999, 1.0), (1, 2, 5.0)])?;
/// assert_eq!(counts.row(1), (&[2, 7][..], &[5.0, 3.0][..]));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    columns: usize,
    /// Where each row starts among the cells, and where the last one ends.
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

/// A function that is given the columns of a row's cells, and may change their values.
type RowChange<'a> = dyn FnMut(&[u32], &mut [f64]) -> Result<()> + 'a;

impl SparseMatrix {
    /// A table from the row, the column and the value of its cells, in any order.
    ///
    /// # Errors
    /// If a cell is outside the table, is given twice, or is not finite.
    pub fn from_entries(
        rows: usize,
        columns: usize,
        entries: &[(usize, usize, f64)],
    ) -> Result<Self> {
        Self::gathered(rows, columns, entries.iter().copied())
    }

    /// The cells of a matrix that are not 0.
    ///
    /// # Errors
    /// If one is not finite.
    pub fn from_dense<'a>(matrix: impl Into<MatrixView<'a>>) -> Result<Self> {
        let matrix: MatrixView<'_> = matrix.into();
        let mut table = Self::without_rows(matrix.columns())?;
        for i in 0..matrix.rows() {
            table.push_row((0..).zip(matrix.iter_row(i)))?;
        }
        Ok(table)
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.starts.len() - 1, self.columns)
    }

    /// The columns of a row's cells in increasing order, and their values.
    #[inline]
    pub fn row(&self, index: usize) -> (&[u32], &[f64]) {
        let cells = self.starts[index]..self.starts[index + 1];
        (&self.indices[cells.clone()], &self.values[cells])
    }

    /// The table with all its zeros.
    ///
    /// # Errors
    /// If that is beyond the memory budget.
    pub fn to_dense(&self, cx: &Context) -> Result<Matrix> {
        let (n, p) = self.shape();
        let what = format_args!("a table of {n} objects with all {p} features");
        reserve(cx, n as f64 * p as f64, what, "drop the rare features")?;
        let mut matrix = Matrix::zeros(n, p)?;
        for (i, k, value) in self.entries() {
            matrix[(i, k)] = value;
        }
        Ok(matrix)
    }
    /// A table with no rows yet, to which [`SparseMatrix::push_row`] adds them.
    ///
    /// # Errors
    /// If there are 2³¹ columns or more.
    pub fn without_rows(columns: usize) -> Result<Self> {
        if columns > MOST_COLUMNS {
            return Err(invalid_data!("{columns} features are more than a table can have"));
        }
        Ok(Self { columns, starts: vec![0], indices: Vec::new(), values: Vec::new() })
    }

    /// Appends a row, whose columns must increase. Zeros are left out.
    ///
    /// # Errors
    /// If a column is out of order or outside the table, or a value is not finite. The table then stays
    /// as it was.
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = (u32, f64)>) -> Result<()> {
        let row = self.shape().0;
        let mut least = 0;
        for (column, value) in cells {
            let is_in_place = column >= least && (column as usize) < self.columns;
            if !is_in_place || !value.is_finite() {
                self.indices.truncate(self.starts[row]);
                self.values.truncate(self.starts[row]);
                let error = if !value.is_finite() {
                    invalid_data!("the value is {value}")
                } else if column < least {
                    invalid_data!("the cell is given twice")
                } else {
                    invalid_data!("the table has only {} features", self.columns)
                };
                return Err(error.or("correct it").at_object(row).at_feature(column as usize));
            }
            least = column + 1;
            if value != 0.0 {
                self.indices.push(column);
                self.values.push(value);
            }
        }
        self.starts.push(self.values.len());
        Ok(())
    }

    /// Like [`SparseMatrix::from_entries`], for entries that are in no list. It goes through them twice.
    ///
    /// # Errors
    /// As for [`SparseMatrix::from_entries`].
    pub fn gathered(
        rows: usize,
        columns: usize,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
    ) -> Result<Self> {
        let mut table = Self::without_rows(columns)?;
        // A counting sort by row. `ends[i]` is first where row `i` starts, and moves on as it is filled.
        let mut ends = vec![0; rows + 1];
        for (i, k, _) in entries.clone() {
            if i >= rows || k >= columns {
                return Err(invalid_data!("a table of {rows} × {columns} has no cell ({i}, {k})"));
            }
            ends[i + 1] += 1;
        }
        for i in 0..rows {
            ends[i + 1] += ends[i];
        }
        let mut cells = vec![(0, 0.0); ends[rows]];
        for (i, k, value) in entries {
            cells[ends[i]] = (k as u32, value);
            ends[i] += 1;
        }
        table.indices.reserve_exact(cells.len());
        table.values.reserve_exact(cells.len());
        for i in 0..rows {
            let start = if i == 0 { 0 } else { ends[i - 1] };
            let row = &mut cells[start..ends[i]];
            row.sort_unstable_by_key(|(column, _)| *column);
            table.push_row(row.iter().copied())?;
        }
        Ok(table)
    }

    /// The row, the column and the value of each cell, row by row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.shape().0).flat_map(move |i| self.cells(i).map(move |(k, x)| (i, k as usize, x)))
    }

    /// The column and the value of each cell of a row.
    pub fn cells(&self, row: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        let (indices, values) = self.row(row);
        indices.iter().copied().zip(values.iter().copied())
    }

    /// The value of any cell, which is 0 if it is not stored. Panics if there is no such row.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (indices, values) = self.row(row);
        indices.binary_search(&(column as u32)).map_or(0.0, |place| values[place])
    }

    /// The values of all the cells, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The sum of each row.
    pub fn totals(&self) -> Vec<f64> {
        // The sum of no values is −0, and adding 0 makes it 0.
        (0..self.shape().0).map(|i| self.row(i).1.iter().sum::<f64>() + 0.0).collect()
    }

    /// The memory that it takes, in `f64` values.
    pub fn size(&self) -> f64 {
        1.5 * self.values.len() as f64 + self.starts.len() as f64
    }

    /// The table after `change` has been given the columns and the values of each row.
    ///
    /// # Errors
    /// If `change` fails, or leaves a value that is not finite.
    pub fn map_rows(&self, change: &mut RowChange<'_>) -> Result<Self> {
        let mut table = Self::without_rows(self.columns)?;
        let mut row = Vec::new();
        for i in 0..self.shape().0 {
            let (indices, values) = self.row(i);
            values.clone_into(&mut row);
            change(indices, &mut row).map_err(|error| error.at_object(i))?;
            table.push_row(indices.iter().copied().zip(row.iter().copied()))?;
        }
        Ok(table)
    }

    /// Some of the rows, in the order given. Panics if there is no such row.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let mut table = Self::without_rows(self.columns)?;
        for &i in rows {
            table.push_row(self.cells(i))?;
        }
        Ok(table)
    }

    /// A table of `width` columns, with each column at its place, if it has one. Panics if `places` is
    /// too short.
    ///
    /// # Errors
    /// If a cell moves outside the table, or onto another.
    pub fn with_columns_at(&self, places: &[Option<usize>], width: usize) -> Result<Self> {
        let moved = self.entries().filter_map(|(i, k, value)| Some((i, places[k]?, value)));
        Self::gathered(self.shape().0, width, moved)
    }

    /// A copy with rows and columns exchanged.
    ///
    /// # Errors
    /// If there are 2³¹ rows or more.
    pub fn transposed(&self) -> Result<Self> {
        Self::gathered(self.columns, self.shape().0, self.entries().map(|(i, k, x)| (k, i, x)))
    }
}

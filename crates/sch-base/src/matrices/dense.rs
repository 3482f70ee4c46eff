//! A dense matrix, stored by rows.

use std::ops::{Index, IndexMut};

use num_traits::AsPrimitive;

use super::numbers::Numbers;
use super::storage::{Loan, NarrowLender, Storage, Widening};
use crate::invalid_data;
use crate::messages::error::Result;
use crate::resources::memory::zeroed;

/// A dense matrix of `f64`, stored by rows. Index it with `(row, column)`.
///
/// It owns its numbers, where a [`MatrixView`](crate::MatrixView) borrows them. That page also lists
/// the conversions from and to `ndarray` and `faer`.
///
/// ```
/// use sch_core::Matrix;
///
/// let matrix = Matrix::from_rows(&[[1.0, 2.0], [3.0, 4.0]])?;
/// assert_eq!((matrix[(1, 0)], matrix.row(0)), (3.0, &[1.0, 2.0][..]));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Storage,
}

impl Matrix {
    /// Takes over `values`, which lists one row after another.
    ///
    /// # Errors
    /// If there are not `rows × columns` values.
    pub fn from_vec(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self> {
        Self::shaped(rows, columns, Storage::owning(values))
    }

    /// Copies numbers of any primitive type, listed one row after another. An integer beyond 2⁵³ is
    /// rounded to the nearest `f64`.
    ///
    /// ```
    /// use sch_core::Matrix;
    ///
    /// let pixels: Vec<u8> = vec![0, 255, 128, 64];
    /// assert_eq!(Matrix::from_numbers(2, 2, &pixels)?.row(1), [128.0, 64.0]);
    /// # Ok::<(), sch_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are not `rows × columns` values.
    pub fn from_numbers<T: AsPrimitive<f64>>(
        rows: usize,
        columns: usize,
        values: &[T],
    ) -> Result<Self> {
        Self::from_vec(rows, columns, values.iter().map(|value| value.as_()).collect())
    }

    /// Reads in place numbers that a front end lends, such as those of a NumPy array.
    #[doc(hidden)]
    pub fn from_loan(rows: usize, columns: usize, values: Loan) -> Result<Self> {
        Self::shaped(rows, columns, Storage::borrowing(values))
    }

    /// The same for numbers of a narrower type. Only [`Matrix::numbers`] and [`Matrix::numbers_of_row`]
    /// read them in place. Any other access first widens them all.
    #[doc(hidden)]
    pub fn from_narrow_loan(
        rows: usize,
        columns: usize,
        values: impl NarrowLender + 'static,
    ) -> Result<Self> {
        Self::from_loan(rows, columns, Box::new(Widening::new(values)))
    }

    /// All entries, in the type that they were given in.
    #[doc(hidden)]
    #[inline]
    pub fn numbers(&self) -> Numbers<'_> {
        self.values.numbers()
    }

    /// The same for one row.
    #[doc(hidden)]
    #[inline]
    pub fn numbers_of_row(&self, index: usize) -> Numbers<'_> {
        self.numbers().part(index * self.columns..(index + 1) * self.columns)
    }

    /// Whether the numbers are still those of a loan.
    #[doc(hidden)]
    pub fn is_lent(&self) -> bool {
        self.values.is_lent()
    }

    /// Lets its clones share its loan, which nothing may change from now on.
    #[doc(hidden)]
    #[must_use]
    pub fn into_shared(self) -> Self {
        Self { values: self.values.into_shared(), ..self }
    }

    pub(super) fn is_shared(&self) -> bool {
        self.values.is_shared()
    }

    fn shaped(rows: usize, columns: usize, values: Storage) -> Result<Self> {
        require_shape(rows, columns, values.numbers().count())?;
        Ok(Self { rows, columns, values })
    }

    /// Copies a list of rows.
    ///
    /// # Errors
    /// If the rows differ in length.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        Self::from_number_rows::<f64>(rows)
    }

    /// Copies a list of rows of any primitive type, as [`Matrix::from_numbers`] does.
    ///
    /// ```
    /// use sch_core::Matrix;
    ///
    /// let counts = Matrix::from_number_rows(&[[12, 0, 3], [7, 1, 0]])?;
    /// assert_eq!(counts.row(0), [12.0, 0.0, 3.0]);
    /// # Ok::<(), sch_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rows differ in length.
    pub fn from_number_rows<T: AsPrimitive<f64>>(rows: &[impl AsRef<[T]>]) -> Result<Self> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::new();
        for (i, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            if row.len() != columns {
                let error = invalid_data!("has {} values, but the first has {columns}", row.len());
                return Err(error.at_object(i));
            }
            values.extend(row.iter().map(|value| value.as_()));
        }
        Self::from_vec(rows.len(), columns, values)
    }

    /// Computes each entry from its row and column.
    pub fn from_fn(rows: usize, columns: usize, mut at: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for i in 0..rows {
            values.extend((0..columns).map(|j| at(i, j)));
        }
        Self { rows, columns, values: Storage::owning(values) }
    }

    /// A matrix of zeros.
    ///
    /// # Errors
    /// If the system refuses the memory.
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        Ok(Self { rows, columns, values: Storage::owning(zeroed(rows.saturating_mul(columns))?) })
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The numbers of rows and columns.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// One row. Panics if there is no such row.
    #[inline]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// One row, to change. Panics if there is no such row.
    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.columns..][..self.columns]
    }

    /// The rows in order.
    #[inline]
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|i| self.row(i))
    }

    /// All entries, one row after another.
    #[inline]
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }

    /// All entries, to change.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Gives up the entries without copying them.
    pub fn into_vec(self) -> Vec<f64> {
        self.values.into_vec()
    }

    /// A copy with rows and columns exchanged.
    #[must_use]
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)])
    }
}

/// Checks that `count` values fill a matrix of this shape.
pub(super) fn require_shape(rows: usize, columns: usize, count: usize) -> Result<()> {
    if rows.checked_mul(columns) != Some(count) {
        return Err(invalid_data!("{count} values do not make a {rows} × {columns} matrix"));
    }
    Ok(())
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.row(row)[column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(row)[column]
    }
}

//! A borrowed matrix, in whatever layout its owner keeps it.

use std::borrow::Borrow;
use std::ops::Index;

use super::dense::{Matrix, require_shape};
use crate::messages::error::Result;

/// A borrowed matrix of `f64`. Index it with `(row, column)`.
///
/// Making a view never copies. A function that only reads a matrix takes `impl Into<MatrixView>`, and so
/// accepts a `&Matrix`, a view of a slice, or an array of another crate.
///
/// ```
/// use sch_core::{Context, GowerSpace, MatrixView, Pairwise};
///
/// let depth_and_soil = [2.0, 0.0, 4.0, 1.0, 6.0, 1.0];
/// let sites = MatrixView::from_slice(3, 2, &depth_and_soil)?;
/// assert_eq!(sites[(1, 0)], 4.0);
/// assert_eq!(GowerSpace::new(sites, &[false, true], &Context::new())?.objects(), 3);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Arrays of other crates
///
/// The features `ndarray` and `faer` add these conversions, each by `From` and `Into`.
///
/// | From | To | Copies |
/// |---|---|---|
/// | `&Array2`, `ArrayView2`, `&Mat`, `MatRef` | `MatrixView` | never, whatever the strides |
/// | `&Matrix` | `ArrayView2`, `MatRef` | never |
/// | `Matrix` | `Array2` | never |
/// | `Array2` | `Matrix` | only if it is not in standard layout, one row after another |
/// | `MatrixView`, `ArrayView2`, `MatRef` | `Matrix` | always, as the result owns its numbers |
/// | `Mat` | `Matrix`, and back | always, as a `Mat` keeps padded columns in an allocation of its own kind |
///
/// Entry `(i, j)` stays entry `(i, j)`: no conversion transposes. A symmetric `Array2` that is stored by
/// columns needs no copy after `reversed_axes()`.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<'a> {
    rows: usize,
    columns: usize,
    layout: Layout<'a>,
}

/// Where the entries are. A strided array has no slice that covers it, so the view of its own crate is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Layout<'a> {
    /// One row after another, without gaps.
    Rows(&'a [f64]),
    #[cfg(feature = "ndarray")]
    Ndarray(ndarray::ArrayView2<'a, f64>),
    #[cfg(feature = "faer")]
    Faer(faer::MatRef<'a, f64>),
}

impl<'a> MatrixView<'a> {
    pub(super) fn new((rows, columns): (usize, usize), layout: Layout<'a>) -> Self {
        Self { rows, columns, layout }
    }

    /// Borrows `values`, which lists one row after another.
    ///
    /// # Errors
    /// If there are not `rows × columns` values.
    pub fn from_slice(rows: usize, columns: usize, values: &'a [f64]) -> Result<Self> {
        require_shape(rows, columns, values.len())?;
        Ok(Self::new((rows, columns), Layout::Rows(values)))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// All entries, if they lie one row after another without gaps. A view from `faer` has none, as
    /// that crate gives no slice of a whole matrix.
    pub fn as_slice(&self) -> Option<&'a [f64]> {
        match self.layout {
            Layout::Rows(values) => Some(values),
            #[cfg(any(feature = "ndarray", feature = "faer"))]
            _ => None,
        }
    }

    /// The entries of one row. Reading them panics if there is no such row.
    #[inline]
    pub fn iter_row(self, row: usize) -> impl ExactSizeIterator<Item = f64> + Clone + use<'a> {
        (0..self.columns).map(move |column| self[(row, column)])
    }

    /// A copy that owns its numbers.
    pub fn to_matrix(self) -> Matrix {
        Matrix::from_fn(self.rows, self.columns, |i, j| self[(i, j)])
    }
}

impl Index<(usize, usize)> for MatrixView<'_> {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        match &self.layout {
            Layout::Rows(values) => &values[row * self.columns..][..self.columns][column],
            #[cfg(feature = "ndarray")]
            Layout::Ndarray(array) => &array[(row, column)],
            #[cfg(feature = "faer")]
            Layout::Faer(matrix) => &matrix[(row, column)],
        }
    }
}

impl Matrix {
    /// Borrows the whole matrix.
    pub fn view(&self) -> MatrixView<'_> {
        MatrixView::new(self.shape(), Layout::Rows(self.as_slice()))
    }
}

/// From a reference to a [`Matrix`], or to a `Box`, an `Arc` or a `Cow` of one.
impl<'a, M: Borrow<Matrix>> From<&'a M> for MatrixView<'a> {
    fn from(matrix: &'a M) -> Self {
        matrix.borrow().view()
    }
}

impl From<MatrixView<'_>> for Matrix {
    fn from(view: MatrixView<'_>) -> Self {
        view.to_matrix()
    }
}

//! Conversions from and to `ndarray`. [`MatrixView`] says which of them copy.

use ndarray::{Array2, ArrayBase, ArrayView2, Data, Ix2};

use super::dense::Matrix;
use super::view::{Layout, MatrixView};

const SAME_SIZE: &str = "a matrix has one value for each entry";

impl<'a> From<ArrayView2<'a, f64>> for MatrixView<'a> {
    fn from(array: ArrayView2<'a, f64>) -> Self {
        Self::new(array.dim(), array.to_slice().map_or(Layout::Ndarray(array), Layout::Rows))
    }
}

impl<'a, S: Data<Elem = f64>> From<&'a ArrayBase<S, Ix2, f64>> for MatrixView<'a> {
    fn from(array: &'a ArrayBase<S, Ix2, f64>) -> Self {
        array.view().into()
    }
}

impl From<ArrayView2<'_, f64>> for Matrix {
    fn from(array: ArrayView2<'_, f64>) -> Self {
        MatrixView::from(array).to_matrix()
    }
}

impl From<Array2<f64>> for Matrix {
    fn from(array: Array2<f64>) -> Self {
        if !array.is_standard_layout() {
            return array.view().into();
        }
        let (rows, columns) = array.dim();
        // An array that was sliced in place still owns the rows that were cut off.
        let (mut values, offset) = array.into_raw_vec_and_offset();
        let start = offset.unwrap_or(0);
        values.truncate(start + rows * columns);
        values.drain(..start);
        Self::from_vec(rows, columns, values).expect(SAME_SIZE)
    }
}

impl<'a> From<&'a Matrix> for ArrayView2<'a, f64> {
    fn from(matrix: &'a Matrix) -> Self {
        Self::from_shape(matrix.shape(), matrix.as_slice()).expect(SAME_SIZE)
    }
}

impl From<Matrix> for Array2<f64> {
    fn from(matrix: Matrix) -> Self {
        Self::from_shape_vec(matrix.shape(), matrix.into_vec()).expect(SAME_SIZE)
    }
}

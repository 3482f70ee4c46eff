//! Conversions from and to `faer`. [`MatrixView`] says which of them copy.

use faer::{Mat, MatRef};

use super::dense::Matrix;
use super::view::{Layout, MatrixView};

impl<'a> From<MatRef<'a, f64>> for MatrixView<'a> {
    fn from(matrix: MatRef<'a, f64>) -> Self {
        Self::new(matrix.shape(), Layout::Faer(matrix))
    }
}

impl<'a> From<&'a Mat<f64>> for MatrixView<'a> {
    fn from(matrix: &'a Mat<f64>) -> Self {
        matrix.as_ref().into()
    }
}

impl From<MatRef<'_, f64>> for Matrix {
    fn from(matrix: MatRef<'_, f64>) -> Self {
        MatrixView::from(matrix).to_matrix()
    }
}

impl From<Mat<f64>> for Matrix {
    fn from(matrix: Mat<f64>) -> Self {
        matrix.as_ref().into()
    }
}

impl<'a> From<&'a Matrix> for MatRef<'a, f64> {
    fn from(matrix: &'a Matrix) -> Self {
        Self::from_row_major_slice(matrix.as_slice(), matrix.rows(), matrix.columns())
    }
}

impl From<Matrix> for Mat<f64> {
    fn from(matrix: Matrix) -> Self {
        Self::from_fn(matrix.rows(), matrix.columns(), |i, j| matrix[(i, j)])
    }
}

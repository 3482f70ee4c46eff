//! Views, numbers of other types, and the arrays of other crates.

use std::borrow::Cow;
use std::sync::Arc;

use sch_core::{
    Context, CrossDistances, ErrorKind, GowerSpace, Matrix, MatrixView, Result, SparseMatrix,
};

/// Each entry tells its row and its column.
fn entry(i: usize, j: usize) -> f64 {
    (10 * i + j) as f64
}

/// Checks that the view reads each entry at the address where its owner has it.
fn assert_in_place(view: MatrixView<'_>, address: impl Fn(usize, usize) -> *const f64) {
    for i in 0..view.rows() {
        for j in 0..view.columns() {
            assert!(std::ptr::eq(&view[(i, j)], address(i, j)), "({i}, {j}) was copied");
        }
    }
}

/// Checks that each function that borrows its points treats the view as it treats the matrix.
fn assert_same_sources(view: MatrixView<'_>, matrix: &Matrix) -> Result<()> {
    assert_eq!(&view.to_matrix(), matrix);
    assert_eq!(SparseMatrix::from_dense(view)?, SparseMatrix::from_dense(matrix)?);

    let cx = Context::new();
    let is_category = vec![false; matrix.columns()];
    let of_matrix = GowerSpace::new(matrix, &is_category, &cx)?;
    let expected = CrossDistances::from_source(&of_matrix, &cx)?;
    let of_view = GowerSpace::new(view, &is_category, &cx)?;
    assert_eq!(CrossDistances::from_source(&of_view, &cx)?, expected);
    assert_eq!(CrossDistances::from_source(&of_matrix.query(view, &cx)?, &cx)?, expected);
    Ok(())
}

#[test]
fn a_view_reads_a_slice_or_a_matrix_in_place() -> Result<()> {
    let matrix = Matrix::from_fn(3, 2, entry);
    for view in [MatrixView::from_slice(3, 2, matrix.as_slice())?, matrix.view(), (&matrix).into()]
    {
        assert_eq!(view.shape(), (3, 2));
        assert_eq!(view.as_slice(), Some(matrix.as_slice()));
        assert_in_place(view, |i, j| &matrix[(i, j)]);
        assert_same_sources(view, &matrix)?;
    }
    Ok(())
}

#[test]
fn a_pointer_to_a_matrix_serves_as_a_view() -> Result<()> {
    let matrix = Matrix::from_fn(3, 2, entry);
    let expected = SparseMatrix::from_dense(&matrix)?;
    assert_eq!(SparseMatrix::from_dense(&Cow::Borrowed(&matrix))?, expected);
    assert_eq!(SparseMatrix::from_dense(&Arc::new(matrix))?, expected);
    Ok(())
}

#[test]
#[should_panic(expected = "out of bounds")]
fn a_column_past_the_end_does_not_reach_into_the_next_row() {
    let _ = Matrix::from_fn(3, 2, entry).view()[(0, 2)];
}

#[test]
fn numbers_of_any_type_make_the_same_matrix() -> Result<()> {
    let expected = Matrix::from_rows(&[[1.0, 2.0], [3.0, 4.0]])?;
    assert_eq!(Matrix::from_numbers(2, 2, &[1.0f32, 2.0, 3.0, 4.0])?, expected);
    assert_eq!(Matrix::from_numbers(2, 2, &[1u8, 2, 3, 4])?, expected);
    assert_eq!(Matrix::from_numbers(2, 2, &[1usize, 2, 3, 4])?, expected);
    assert_eq!(Matrix::from_number_rows(&[vec![1i64, 2], vec![3, 4]])?, expected);
    assert_eq!(Matrix::from_number_rows(&[[1, 2], [3, 4]])?, expected);

    // A literal is an `f64`, and an `f32` keeps its value exactly.
    assert_eq!(Matrix::from_number_rows(&[[0.1]])?[(0, 0)], 0.1);
    assert_eq!(Matrix::from_numbers(1, 1, &[0.1f32])?[(0, 0)], f64::from(0.1f32));
    Ok(())
}

#[test]
fn values_that_do_not_fill_the_shape_are_refused() {
    let errors = [
        MatrixView::from_slice(2, 2, &[0.0; 3]).unwrap_err(),
        MatrixView::from_slice(usize::MAX, 2, &[]).unwrap_err(),
        Matrix::from_numbers(2, 2, &[0u8; 5]).unwrap_err(),
        Matrix::from_number_rows(&[vec![1, 2], vec![3]]).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
    }
}

#[test]
fn a_refused_row_leaves_a_sparse_table_as_it_was() -> Result<()> {
    let mut table = SparseMatrix::without_rows(3)?;
    assert!(table.push_row([(0, 1.0), (3, 2.0)]).is_err());
    table.push_row([(1, 5.0)])?;
    assert_eq!(table, SparseMatrix::from_entries(1, 3, &[(0, 1, 5.0)])?);
    Ok(())
}

#[cfg(feature = "ndarray")]
mod with_ndarray {
    use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
    use sch_core::{Pairwise, PointSpace, VectorMeasure};

    use super::*;

    fn by_rows() -> Array2<f64> {
        Array2::from_shape_fn((5, 3), |(i, j)| entry(i, j))
    }

    fn by_columns() -> Array2<f64> {
        Array2::from_shape_fn((5, 3).f(), |(i, j)| entry(i, j))
    }

    fn copy_of(array: ArrayView2<'_, f64>) -> Matrix {
        Matrix::from_fn(array.nrows(), array.ncols(), |i, j| array[(i, j)])
    }

    #[test]
    fn an_array_of_any_strides_is_viewed_in_place() -> Result<()> {
        for array in [by_rows(), by_columns()] {
            assert_in_place((&array).into(), |i, j| &array[(i, j)]);
            for part in
                [array.view(), array.t(), array.slice(s![..;2, 1..]), array.slice(s![..;-1, ..])]
            {
                let view = MatrixView::from(part);
                assert_in_place(view, |i, j| &part[(i, j)]);
                assert_eq!(view.as_slice().is_some(), part.is_standard_layout());
                assert_same_sources(view, &copy_of(part))?;
                assert_eq!(Matrix::from(part), copy_of(part));
            }
        }
        Ok(())
    }

    #[test]
    fn an_array_in_standard_layout_moves_in_and_out_without_a_copy() {
        let array = by_rows();
        let address = array.as_ptr();
        let matrix = Matrix::from(array);
        assert_eq!(matrix, Matrix::from_fn(5, 3, entry));
        assert_eq!(matrix.as_slice().as_ptr(), address);

        assert_eq!(ArrayView2::from(&matrix), by_rows());
        assert_eq!(ArrayView2::from(&matrix).as_ptr(), address);
        let back = Array2::from(matrix);
        assert_eq!(back, by_rows());
        assert_eq!(back.as_ptr(), address);
    }

    #[test]
    fn a_space_keeps_the_allocation_of_its_array() -> Result<()> {
        let array = by_rows();
        let address = array.as_ptr();
        let space = PointSpace::new(array.into(), &VectorMeasure::Euclidean, &Context::new())?;
        assert_eq!(space.coordinates().map(|points| points.as_slice().as_ptr()), Some(address));
        Ok(())
    }

    #[test]
    fn any_other_owned_array_keeps_its_entries() {
        let arrays = [
            by_columns(),
            by_rows().slice_move(s![1..4, ..]),
            by_rows().slice_move(s![.., 1..]),
            by_rows().slice_move(s![2..3, 1..]),
            by_rows().slice_move(s![..;-1, ..]),
            by_rows().slice_move(s![2..2, ..]),
            Array2::zeros((4, 0)),
        ];
        for array in arrays {
            let matrix = Matrix::from(array.clone());
            assert_eq!(matrix, copy_of(array.view()));
            assert_eq!(Array2::from(matrix), array);
        }
    }
}

#[cfg(feature = "faer")]
mod with_faer {
    use faer::{Mat, MatRef};

    use super::*;

    #[test]
    fn a_mat_of_any_strides_is_viewed_in_place() -> Result<()> {
        let mat = Mat::from_fn(5, 3, entry);
        assert_in_place((&mat).into(), |i, j| &mat[(i, j)]);
        for part in [mat.as_ref(), mat.transpose(), mat.submatrix(1, 1, 3, 2), mat.reverse_rows()] {
            let view = MatrixView::from(part);
            assert_in_place(view, |i, j| &part[(i, j)]);
            let expected = Matrix::from_fn(part.nrows(), part.ncols(), |i, j| part[(i, j)]);
            assert_same_sources(view, &expected)?;
            assert_eq!(Matrix::from(part), expected);
        }
        Ok(())
    }

    #[test]
    fn a_matrix_is_lent_to_faer_in_place() {
        let matrix = Matrix::from_fn(5, 3, entry);
        let lent = MatRef::from(&matrix);
        assert_eq!(lent.shape(), (5, 3));
        assert_in_place(matrix.view(), |i, j| &lent[(i, j)]);
    }

    #[test]
    fn owned_matrices_convert_both_ways() {
        for (rows, columns) in [(5, 3), (1, 9), (0, 2)] {
            let matrix = Matrix::from_fn(rows, columns, entry);
            let mat = Mat::from(matrix.clone());
            assert_eq!(mat, Mat::from_fn(rows, columns, entry));
            assert_eq!(Matrix::from(mat), matrix);
        }
    }
}

//! Dense linear algebra. This is the only module that names `faer`, and nothing in it is generic,
//! so that `faer` is compiled once.

use std::ops::Range;

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, MatMut, MatRef, Par};

use super::parallel::install;
use crate::{Context, Error, ErrorKind, Matrix, Result, invalid_data, not_converged};

/// How many `n × n` matrices [`symmetric_eigen`] holds at its peak, its argument included.
pub const EIGEN_COPIES: f64 = 5.5;
/// The operations of [`symmetric_eigen`], as a multiple of `n³`.
pub const EIGEN_WORK: f64 = 5.0;

/// A borrowed matrix, or a part or the transpose of one.
#[derive(Clone, Copy, Debug)]
pub struct View<'a>(MatRef<'a, f64>);

impl<'a> View<'a> {
    /// Views values that are stored by rows.
    pub fn new(values: &'a [f64], rows: usize, columns: usize) -> Self {
        Self(MatRef::from_row_major_slice(values, rows, columns))
    }

    /// Views a whole matrix.
    pub fn of(matrix: &'a Matrix) -> Self {
        Self::new(matrix.as_slice(), matrix.rows(), matrix.columns())
    }

    /// Some of the rows.
    #[must_use]
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self(self.0.subrows(rows.start, rows.len()))
    }

    /// Some of the columns.
    #[must_use]
    pub fn columns(self, columns: Range<usize>) -> Self {
        Self(self.0.subcols(columns.start, columns.len()))
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self(self.0.transpose())
    }
}

fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_row_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

/// Runs on the context's threads if there is one and the work is worth it.
fn run(
    cx: Option<&Context>,
    operations: f64,
    work: &mut (dyn FnMut(Par) -> Result<()> + Send),
) -> Result<()> {
    match cx.filter(|cx| cx.threads() > 1 && operations > 2e7) {
        Some(cx) => install(cx, || work(Par::rayon(cx.threads()))),
        None => work(Par::Seq),
    }
}

fn scratch(request: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(request).map_err(|_| {
        let message = "the system refused memory for a decomposition; set a lower memory budget";
        Error::new(ErrorKind::OverBudget, message)
    })
}

/// `target += factor·left·right`.
pub fn add_product(
    target: &mut Matrix,
    factor: f64,
    left: View<'_>,
    right: View<'_>,
    cx: Option<&Context>,
) -> Result<()> {
    run(cx, target.as_slice().len() as f64 * left.0.ncols() as f64, &mut |par| {
        matmul(view_mut(target), Accum::Add, left.0, right.0, factor, par);
        Ok(())
    })
}

/// `left·right`.
pub fn product(left: View<'_>, right: View<'_>, cx: Option<&Context>) -> Result<Matrix> {
    let mut result = Matrix::zeros(left.0.nrows(), right.0.ncols())?;
    add_product(&mut result, 1.0, left, right, cx)?;
    Ok(result)
}

/// Eigenvalues in decreasing order, with a unit eigenvector in each row.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// The eigenvectors.
    pub vectors: Matrix,
}

impl Eigen {
    /// The spectral norm.
    pub fn norm(&self) -> f64 {
        largest_magnitude(&self.values)
    }

    /// The exactly symmetric matrix of the positive eigenvalues alone.
    pub fn positive_part(&self, cx: &Context) -> Result<Matrix> {
        let positive = self.values.partition_point(|value| *value > 0.0);
        let points = Matrix::from_fn(positive, self.vectors.columns(), |k, i| {
            self.values[k].sqrt() * self.vectors[(k, i)]
        });
        let mut matrix = product(View::of(&points).t(), View::of(&points), Some(cx))?;
        crate::symmetry::mirror_lower(&mut matrix, cx)?;
        Ok(matrix)
    }
}

/// The factor `L` of `LL′`, held transposed in the upper half of a matrix.
#[derive(Debug)]
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factors a symmetric matrix, if it is strictly positive definite.
    pub fn new(mut matrix: Matrix, cx: Option<&Context>) -> Result<Option<Self>> {
        let (n, mut definite) = (matrix.rows(), false);
        run(cx, (n as f64).powi(3) / 3.0, &mut |par| {
            let mut buffer = scratch(cholesky_in_place_scratch::<f64>(n, par, Default::default()))?;
            let (lower, stack) =
                (view_mut(&mut matrix).transpose_mut(), MemStack::new(&mut buffer));
            definite = cholesky_in_place(lower, Default::default(), par, stack, Default::default())
                .is_ok();
            Ok(())
        })?;
        Ok(definite.then_some(Self(matrix)))
    }

    /// Replaces each row `v` by `L⁻¹v`.
    pub fn solve(&self, vectors: &mut Matrix) {
        solve_lower_triangular_in_place(
            View::of(&self.0).t().0,
            view_mut(vectors).transpose_mut(),
            Par::Seq,
        );
    }

    /// Replaces each row `v` by `L⁻ᵀv`.
    pub fn solve_transposed(&self, vectors: &mut Matrix) {
        solve_upper_triangular_in_place(
            View::of(&self.0).0,
            view_mut(vectors).transpose_mut(),
            Par::Seq,
        );
    }

    /// `ln det LL′`.
    pub fn ln_determinant(&self) -> f64 {
        (0..self.0.rows()).map(|i| 2.0 * self.0[(i, i)].ln()).sum()
    }
}

/// Decomposes a symmetric matrix, of which the lower half is read.
pub fn symmetric_eigen(mut matrix: Matrix, cx: Option<&Context>) -> Result<Eigen> {
    let n = matrix.rows();
    if matrix.as_slice().iter().any(|x| !x.is_finite()) {
        return Err(invalid_data!("the scalar products overflow; rescale the data"));
    }
    // faer is silently inaccurate far from scale 1. The sign turns its increasing order around.
    let scale = -unit_scale(largest_magnitude(matrix.as_slice()));
    matrix.as_mut_slice().iter_mut().for_each(|x| *x *= scale);

    let (mut values, mut vectors) = (vec![0.0; n], Matrix::zeros(n, n)?);
    if n > 0 {
        run(cx, (n as f64).powi(3) / 4.0, &mut |par| {
            let params = Default::default();
            let request = self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, par, params);
            self_adjoint_evd(
                View::of(&matrix).0,
                DiagMut::from_slice_mut(&mut values),
                Some(view_mut(&mut vectors).transpose_mut()),
                par,
                MemStack::new(&mut scratch(request)?),
                params,
            )
            .map_err(|_| not_converged!("the {n} × {n} eigendecomposition did not converge"))
        })?;
    }
    values.iter_mut().for_each(|value| *value = *value / scale + 0.0);
    Ok(Eigen { values, vectors })
}

/// The power of two that brings `magnitude` near 1. Multiplying by it is exact.
pub fn unit_scale(magnitude: f64) -> f64 {
    if magnitude > 0.0 { (-magnitude.log2().round()).clamp(-1000.0, 1000.0).exp2() } else { 1.0 }
}

/// The largest absolute value, or 0.
pub fn largest_magnitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, x| if x.abs() > largest { x.abs() } else { largest })
}

/// The scalar product.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |x, y| x * y)
}

/// The squared Euclidean distance.
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |x, y| (x - y) * (x - y))
}

/// Sums in eight chains, which the compiler turns into vectors.
#[inline(always)]
fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|k| sums[k] += term(a[k], b[k]));
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&x, &y)| term(x, y));
    sums.into_iter().chain(rest).sum()
}

/// The Euclidean length, at any scale.
pub fn length(values: &[f64]) -> f64 {
    let scale = unit_scale(largest_magnitude(values));
    sum_of(values, values, |x, _| (x * scale) * (x * scale)).sqrt() / scale
}

/// `target += factor·values`.
pub fn add_scaled(target: &mut [f64], factor: f64, values: &[f64]) {
    target.iter_mut().zip(values).for_each(|(target, value)| *target += factor * value);
}

/// `values *= factor`.
pub fn scale(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// The mean of the rows, with weights that sum to 1.
pub fn mean_row(matrix: &Matrix, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut mean = vec![0.0; matrix.columns()];
    matrix.iter_rows().enumerate().for_each(|(i, row)| add_scaled(&mut mean, weight(i), row));
    mean
}

//! Dense linear algebra. This is the only module that computes with `faer`, and nothing in it is
//! generic, so that `faer` is compiled once.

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
use sch_base::resources::parallel::install;
use sch_base::suggestions::Cause;
use sch_base::symmetry::mirror_lower;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::{largest_magnitude, unit_scale};
use sch_base::{Context, Cross, Error, ErrorKind, Matrix, Result, invalid_data, not_converged};

/// An eigenvalue within this fraction of the matrix's norm counts as zero.
pub const ZERO_EIGENVALUE: f64 = 1e-10;
/// How many `n × n` matrices [`symmetric_eigen`] holds at its peak, its argument included.
pub const EIGEN_COPIES: f64 = 5.5;
/// The operations of [`symmetric_eigen`], as a multiple of `n³`.
pub const EIGEN_WORK: f64 = 5.0;
/// The multiplications that a thread does between two chances to cancel, in a few tenths of a second.
const LONGEST_PRODUCT: f64 = 4e9;

/// Fewer multiplications than this are over before other threads would have started.
const LEAST_PARALLEL_WORK: f64 = 2e7;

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
    match cx.filter(|cx| cx.threads() > 1 && operations > LEAST_PARALLEL_WORK) {
        Some(cx) => install(cx, &mut || work(Par::rayon(cx.threads()))),
        None => work(Par::Seq),
    }
}

fn scratch(request: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(request).map_err(|_| {
        let message = "the system refused memory for a decomposition; set a lower memory budget";
        Error::new(ErrorKind::OverBudget, message).because(Cause::Memory)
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
    add_product_in_parts(view_mut(target), factor, left.0, right.0, cx)
}

/// Halves the longest of the three dimensions until a part is short enough to wait for, since `faer`
/// cannot be cancelled within one.
fn add_product_in_parts(
    mut target: MatMut<'_, f64>,
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    cx: Option<&Context>,
) -> Result<()> {
    let (rows, columns) = target.shape();
    let depth = left.ncols();
    let operations = rows as f64 * columns as f64 * depth as f64;
    let is_long = |cx: &&Context| operations > LONGEST_PRODUCT * cx.threads() as f64;
    let Some(context) = cx.filter(is_long) else {
        return run(cx, operations, &mut |par| {
            matmul(target.as_mut(), Accum::Add, left, right, factor, par);
            Ok(())
        });
    };
    let add = |target: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>| {
        context.checkpoint()?;
        add_product_in_parts(target, factor, left, right, cx)
    };
    if depth > rows.max(columns) {
        let (left_start, left_end) = left.split_at_col(depth / 2);
        let (right_start, right_end) = right.split_at_row(depth / 2);
        add(target.as_mut(), left_start, right_start)?;
        add(target, left_end, right_end)
    } else if rows >= columns {
        let (upper, lower) = target.split_at_row_mut(rows / 2);
        let (left_upper, left_lower) = left.split_at_row(rows / 2);
        add(upper, left_upper, right)?;
        add(lower, left_lower, right)
    } else {
        let (start, end) = target.split_at_col_mut(columns / 2);
        let (right_start, right_end) = right.split_at_col(columns / 2);
        add(start, left, right_start)?;
        add(end, left, right_end)
    }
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
        mirror_lower(&mut matrix, cx)?;
        Ok(matrix)
    }
}

/// The factor `L` of `LL′`, held transposed in the upper half of a matrix.
#[derive(Debug)]
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factors a symmetric matrix, if it is strictly positive definite.
    pub fn new(mut matrix: Matrix, cx: Option<&Context>) -> Result<Option<Self>> {
        let n = matrix.rows();
        let mut definite = false;
        run(cx, (n as f64).powi(3) / 3.0, &mut |par| {
            let mut buffer = scratch(cholesky_in_place_scratch::<f64>(n, par, Default::default()))?;
            let lower = view_mut(&mut matrix).transpose_mut();
            let stack = MemStack::new(&mut buffer);
            let factored =
                cholesky_in_place(lower, Default::default(), par, stack, Default::default());
            definite = factored.is_ok();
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
    for x in matrix.as_mut_slice() {
        *x *= scale;
    }

    let mut values = vec![0.0; n];
    let mut vectors = Matrix::zeros(n, n)?;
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
    // Adding 0 turns −0 into 0.
    for value in &mut values {
        *value = *value / scale + 0.0;
    }
    Ok(Eigen { values, vectors })
}

/// For each of `rows`, its squared distances times each row of `vectors`: `D[rows]·vectors′`.
pub fn row_products(
    source: &dyn Cross,
    rows: &[usize],
    vectors: &Matrix,
    cx: &Context,
) -> Result<Matrix> {
    reduce_rows(source, rows, vectors.rows(), cx, |_, strip, sums| {
        sums.copy_from_slice(product(View::of(strip), View::of(vectors).t(), None)?.as_slice());
        Ok(())
    })
}

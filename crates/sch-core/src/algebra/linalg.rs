//! Dense linear algebra. Nothing in it is generic, so that `faer` is compiled once.

use std::ops::Range;

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
use sch_base::resources::parallel::{blocks, for_each, install};
use sch_base::simd::Isa;
use sch_base::suggestions::Cause;
use sch_base::symmetry::mirror_lower;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::{largest_magnitude, unit_scale};
use sch_base::{Context, Cross, Error, ErrorKind, Matrix, Result, invalid_data, not_converged};

pub use super::definite::Cholesky;
use super::divide::Part;
use super::tridiagonal::Tridiagonal;
use crate::rows::{change_rows, map_rows};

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
/// Up to this size, `faer` decomposes a matrix as fast as a blocked reduction with divide and conquer.
const LARGEST_UNBLOCKED: usize = 48;
/// The rows of a symmetric product that a thread takes at a time.
const STRIP: usize = 96;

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

/// Writes `left·right` to `target`, one row after another, on the calling thread.
pub fn write_product(target: &mut [f64], left: View<'_>, right: View<'_>) {
    let target = MatMut::from_row_major_slice_mut(target, left.0.nrows(), right.0.ncols());
    matmul(target, Accum::Replace, left.0, right.0, 1.0, Par::Seq);
}

/// Adds `factor·rows′·rows` to the lower half of `target`, on the calling thread.
pub fn add_moments(target: &mut [f64], factor: f64, rows: View<'_>) {
    let target = MatMut::from_row_major_slice_mut(target, rows.0.ncols(), rows.0.ncols());
    let whole = BlockStructure::Rectangular;
    let lower = BlockStructure::TriangularLower;
    triangular::matmul(
        target,
        lower,
        Accum::Add,
        rows.t().0,
        whole,
        rows.0,
        whole,
        factor,
        Par::Seq,
    );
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

    /// Drops all but the first `count` vectors. The values all stay.
    pub fn keep_vectors(&mut self, count: usize) -> Result<()> {
        let n = self.vectors.columns();
        let mut values = std::mem::take(&mut self.vectors).into_vec();
        values.truncate(count * n);
        values.shrink_to_fit();
        self.vectors = Matrix::from_vec(count, n, values)?;
        Ok(())
    }

    /// The exactly symmetric matrix of the positive eigenvalues alone.
    pub fn positive_part(&self, cx: &Context) -> Result<Matrix> {
        let positive = self.values.partition_point(|value| *value > 0.0);
        let n = self.vectors.columns();
        let vectors = View::of(&self.vectors).rows(0..positive);
        let mut matrix = Matrix::zeros(n, n)?;
        let strips = matrix.as_mut_slice().chunks_mut((STRIP * n).max(1)).zip(blocks(n, STRIP));
        // The longest strips of the lower half go first, so that the threads finish together.
        for_each(cx, strips.rev(), |(values, rows)| {
            let scaled = |k: usize, i: usize| self.values[k] * self.vectors[(k, rows.start + i)];
            let scaled = Matrix::from_fn(positive, rows.len(), scaled);
            let lower =
                MatMut::from_row_major_slice_mut(values, rows.len(), n).subcols_mut(0, rows.end);
            matmul(
                lower,
                Accum::Replace,
                View::of(&scaled).t().0,
                vectors.columns(0..rows.end).0,
                1.0,
                Par::Seq,
            );
            Ok(())
        })?;
        mirror_lower(&mut matrix, cx)?;
        Ok(matrix)
    }
}

/// Decomposes a symmetric matrix, of which the lower half is read.
pub fn symmetric_eigen(matrix: Matrix, cx: Option<&Context>) -> Result<Eigen> {
    leading_eigen(matrix, &<[f64]>::len, cx)
}

/// Like [`symmetric_eigen`], with only the first vectors. `count` tells their number from all the values.
pub fn leading_eigen(
    mut matrix: Matrix,
    count: &(dyn Fn(&[f64]) -> usize + Sync),
    cx: Option<&Context>,
) -> Result<Eigen> {
    let n = matrix.rows();
    let operations = (n as f64).powi(3);
    let cx = &match cx {
        Some(cx) if operations > LEAST_PARALLEL_WORK => cx.clone(),
        _ => Context::new().with_threads(1),
    };
    // faer is silently inaccurate far from scale 1. The sign turns its increasing order around.
    let factor = -unit_scale(largest_finite_entry(&matrix, cx)?);
    change_rows(&mut matrix, cx, |_, row| row.iter_mut().for_each(|x| *x *= factor))?;

    // Adding 0 turns −0 into 0.
    let unscaled = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value / factor + 0.0));
    if n <= LARGEST_UNBLOCKED {
        let mut eigen = decompose_small(&matrix)?;
        eigen.values = unscaled(&eigen.values);
        eigen.keep_vectors(count(&eigen.values))?;
        return Ok(eigen);
    }
    let mut eigen = Eigen { values: Vec::new(), vectors: Matrix::default() };
    // Within the pool, the threads stay awake between the steps.
    run(Some(cx), operations, &mut |_| {
        let isa = Isa::detect();
        let reduced = Tridiagonal::of(std::mem::take(&mut matrix), isa, cx)?;
        let divided = Part::whole(&reduced.diagonal, &reduced.subdiagonal, isa, cx)?;
        eigen.values = unscaled(divided.values());
        eigen.vectors = divided.vectors(count(&eigen.values), cx)?;
        reduced.transform_back(&mut eigen.vectors, cx)
    })?;
    Ok(eigen)
}

fn largest_finite_entry(matrix: &Matrix, cx: &Context) -> Result<f64> {
    // Magnitudes are in the order of their bits, with NaN above all others.
    let largest_bits = |_, row: &[f64]| row.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0);
    let largest =
        f64::from_bits(map_rows(matrix, cx, largest_bits)?.into_iter().max().unwrap_or(0));
    if !largest.is_finite() {
        return Err(invalid_data!("the scalar products overflow; rescale the data"));
    }
    Ok(largest)
}

/// The eigenpairs in increasing order.
fn decompose_small(matrix: &Matrix) -> Result<Eigen> {
    let n = matrix.rows();
    let mut eigen = Eigen { values: vec![0.0; n], vectors: Matrix::zeros(n, n)? };
    if n > 0 {
        let params = Default::default();
        let request =
            self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, Par::Seq, params);
        self_adjoint_evd(
            View::of(matrix).0,
            DiagMut::from_slice_mut(&mut eigen.values),
            Some(view_mut(&mut eigen.vectors).transpose_mut()),
            Par::Seq,
            MemStack::new(&mut scratch(request)?),
            params,
        )
        .map_err(|_| not_converged!("the {n} × {n} eigendecomposition did not converge"))?;
    }
    Ok(eigen)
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

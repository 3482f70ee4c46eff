//! The whole spectrum of a matrix of objects, within the budgets of a context.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::vectors::scale;
use sch_base::{Context, ErrorKind, Matrix, Result};

use super::krylov::{Found, Operator, Search};
use super::linalg::{
    EIGEN_COPIES, EIGEN_WORK, Eigen, View, ZERO_EIGENVALUE, leading_eigen, product, symmetric_eigen,
};
use crate::centring::into_weighted_products;
use crate::rows::{change_rows, copy_of, strip_height};

/// For a smaller matrix, all the eigenvalues take no longer than the least.
const LEAST_FOR_LANCZOS: usize = 500;
/// The search for the least gives up after a pass for so many rows, when it has taken about as long as all.
const ROWS_PER_PASS: usize = 25;
/// The search may miss an eigenvalue that is nearer to 0 than this share of the largest.
const PLAINLY_NEGATIVE: f64 = 1e-6;

/// Checks that the spectrum of so many objects is within the budgets.
pub fn admit_spectrum(n: usize, cx: &Context) -> Result<()> {
    let what = format!("the spectrum of {n} objects");
    let size = n as f64;
    reserve(cx, (EIGEN_COPIES + 1.0) * size * size, &what, "take a sample of the objects")?;
    afford(cx, EIGEN_WORK * size.powi(3), &what, "take a sample of the objects")
}

/// The spectrum of a symmetric matrix.
pub(crate) fn decompose(matrix: &Matrix, cx: &Context) -> Result<Eigen> {
    admit_spectrum(matrix.rows(), cx)?;
    Task::start(cx, "eigenvalues", 0)?;
    symmetric_eigen(copy_of(matrix, cx)?, Some(cx))
}

/// The spectrum of the scalar products about the mean, `B = −½ HCH`.
pub(crate) fn decompose_centred(costs: &Matrix, cx: &Context) -> Result<Eigen> {
    symmetric_eigen(scalar_products(costs, cx)?, Some(cx))
}

/// The same with only the eigenvectors of the positive eigenvalues.
pub(crate) fn decompose_positive(costs: &Matrix, cx: &Context) -> Result<Eigen> {
    let positive = |values: &[f64]| values.partition_point(|value| *value > 0.0);
    leading_eigen(scalar_products(costs, cx)?, &positive, Some(cx))
}

/// The least eigenvalue of `B` and its eigenvector, if it is negative.
pub(crate) fn least_negative(costs: &Matrix, cx: &Context) -> Result<Option<(f64, Vec<f64>)>> {
    let n = costs.rows();
    let mut negated = scalar_products(costs, cx)?;
    change_rows(&mut negated, cx, |_, row| scale(row, -1.0))?;
    if n >= LEAST_FOR_LANCZOS {
        let search = Search {
            pairs: 1,
            values: 0,
            tolerance: 1e-12,
            block: 4,
            capacity: 100,
            pass_work: 8.0 * (n * n) as f64,
            passes: n / ROWS_PER_PASS,
            best_effort: false,
            seed: 0,
        };
        match search.run(&mut Dense { matrix: &negated, cx }, cx) {
            Ok(Found { leading, least, .. })
                if leading.values[0] > PLAINLY_NEGATIVE * least.abs() =>
            {
                return Ok(Some((-leading.values[0], leading.vectors.into_vec())));
            }
            Err(error) if error.kind() != ErrorKind::NotConverged => return Err(error),
            _ => {}
        }
    }
    let eigen = leading_eigen(negated, &|_| 1, Some(cx))?;
    let is_negative = eigen.values[0] > ZERO_EIGENVALUE * eigen.norm();
    Ok(is_negative.then(|| (-eigen.values[0], eigen.vectors.into_vec())))
}

/// A symmetric matrix in memory.
pub(crate) struct Dense<'a> {
    pub matrix: &'a Matrix,
    pub cx: &'a Context,
}

impl Operator for Dense<'_> {
    fn dimension(&self) -> usize {
        self.matrix.rows()
    }

    fn apply(&mut self, block: &Matrix, _: usize) -> Result<Matrix> {
        let strips = parallel::map(
            self.cx,
            blocks(self.dimension(), strip_height(self.dimension())),
            |rows| {
                product(View::of(self.matrix).rows(rows), View::of(block).t(), None)
                    .map(Matrix::into_vec)
            },
        )?;
        Ok(Matrix::from_vec(self.dimension(), block.rows(), strips.concat())?.transposed())
    }
}

/// `B`, if its spectrum is within the budgets.
fn scalar_products(costs: &Matrix, cx: &Context) -> Result<Matrix> {
    let n = costs.rows();
    admit_spectrum(n, cx)?;
    Task::start(cx, "eigenvalues", 0)?;
    let mut products = copy_of(costs, cx)?;
    into_weighted_products(&mut products, &vec![1.0 / n as f64; n], &vec![1.0; n], cx)?;
    Ok(products)
}

//! The whole spectrum of a matrix of objects, within the budgets of a context.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::{Context, Matrix, Result};

use super::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, symmetric_eigen};
use crate::centring::about_the_mean;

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
    symmetric_eigen(matrix.clone(), Some(cx))
}

/// The spectrum of the scalar products about the mean, `B = −½ HCH`.
pub(crate) fn decompose_centred(costs: &Matrix, cx: &Context) -> Result<Eigen> {
    admit_spectrum(costs.rows(), cx)?;
    Task::start(cx, "eigenvalues", 0)?;
    symmetric_eigen(about_the_mean(costs.clone()), Some(cx))
}

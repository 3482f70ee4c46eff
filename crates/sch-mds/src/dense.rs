//! The dense solver: it stores `K`, and finds its whole spectrum by a symmetric eigendecomposition.
//! The notation is on the crate's front page.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate;
use sch_base::vectors::length;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{
    EIGEN_COPIES, EIGEN_WORK, Eigen, View, add_product, leading_eigen, product,
};
use sch_core::internal::{copy_of, into_weighted_products};

use crate::diagnostics::Diagnostics;
use crate::orientation::{keep_axes, vectors_needed};
use crate::problem::{Decomposition, Problem};
use crate::solver::Solver;

/// The chance that so many probes all fall short of the largest residual is below 10⁻⁹.
const PROBES: usize = 32;

pub(crate) fn check_budgets(problem: &Problem<'_>, cx: &Context) -> Result<()> {
    let n = problem.objects() as f64;
    let what = format!("the dense solver on {n} objects");
    let suggestion = "ask the iterative solver for a few axes";
    reserve(cx, (EIGEN_COPIES + 1.0) * n * n, &what, suggestion)?;
    afford(cx, n * n * (EIGEN_WORK * n + problem.source.work_per_entry() / 2.0), &what, suggestion)
}

pub(crate) fn decompose(problem: &Problem<'_>, cx: &Context) -> Result<Decomposition> {
    check_budgets(problem, cx)?;
    let mut kernel = evaluate::symmetric(problem.source, cx)?;
    let cx = &sharing(cx, (EIGEN_COPIES + 1.0) * kernel.as_slice().len() as f64, 0.0);
    Task::start(cx, "eigenvalues", 0)?;
    let origin_means =
        into_weighted_products(&mut kernel, problem.origin, &problem.root_weights(), cx)?;
    let needed = |values: &[f64]| vectors_needed(values, problem.axes_among(values));
    let mut eigen = leading_eigen(copy_of(&kernel, cx)?, &needed, Some(cx))?;
    let axes = problem.axes_among(&eigen.values);
    let least = eigen.values[problem.objects() - 1];
    keep_axes(&mut eigen, axes)?;
    let diagnostics = Diagnostics {
        residual: Some(largest_residual(&eigen, &kernel, cx)?),
        ..Diagnostics::new(Solver::Dense, &eigen.values, axes, least)
    };
    Ok(Decomposition { eigen, origin_means, diagnostics })
}

/// The largest `‖Ku − λu‖/λ₁` or, for more axes than there are [`PROBES`], a bound on it.
///
/// A probe is the sum of all the axes' residuals, each with a random sign. At least half of all such sums are as
/// long as the longest residual.
pub(crate) fn largest_residual(eigen: &Eigen, kernel: &Matrix, cx: &Context) -> Result<f64> {
    let axes = eigen.vectors.rows();
    let mut random = Random::new(0);
    let probes = if axes <= PROBES {
        Matrix::from_fn(axes, axes, |probe, axis| f64::from(probe == axis))
    } else {
        Matrix::from_fn(PROBES, axes, |_, _| (random.uniform() - 0.5).signum())
    };
    let scaled = Matrix::from_fn(probes.rows(), axes, |probe, axis| {
        probes[(probe, axis)] * eigen.values[axis]
    });
    let vectors = product(View::of(&probes), View::of(&eigen.vectors), Some(cx))?;
    let mut residuals = product(View::of(&vectors), View::of(kernel), Some(cx))?;
    add_product(&mut residuals, -1.0, View::of(&scaled), View::of(&eigen.vectors), Some(cx))?;
    Ok(residuals.iter_rows().map(|residual| length(residual) / eigen.values[0]).fold(0.0, f64::max))
}

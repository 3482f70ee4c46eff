//! The dense solver: it stores `K`, and finds its whole spectrum by a symmetric eigendecomposition.
//! The notation is on the crate's front page.

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate;
use sch_base::vectors::{add_scaled, dot, length};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::centre;
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, View, product, symmetric_eigen};

use crate::diagnostics::Diagnostics;
use crate::orientation::keep_axes;
use crate::problem::{Decomposition, Problem};
use crate::solver::Solver;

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
    let origin_means = kernel.iter_rows().map(|row| dot(row, problem.origin)).collect();
    centre(&mut kernel, problem.origin, -0.5);
    let roots = problem.root_weights();
    for (i, row_root) in roots.iter().enumerate() {
        for (entry, column_root) in kernel.row_mut(i).iter_mut().zip(&roots) {
            *entry *= row_root * column_root;
        }
    }

    let cx = &sharing(cx, (EIGEN_COPIES + 1.0) * kernel.as_slice().len() as f64, 0.0);
    Task::start(cx, "eigenvalues", 0)?;
    let mut eigen = symmetric_eigen(kernel.clone(), Some(cx))?;
    let axes = problem.axes_among(&eigen.values);
    let least = eigen.values[problem.objects() - 1];
    keep_axes(&mut eigen, axes)?;
    let diagnostics = Diagnostics {
        residual: Some(largest_residual(&eigen, &kernel, cx)?),
        ..Diagnostics::new(Solver::Dense, &eigen.values, axes, least)
    };
    Ok(Decomposition { eigen, origin_means, diagnostics })
}

/// The largest `‖Ku − λu‖/λ₁`.
fn largest_residual(eigen: &Eigen, kernel: &Matrix, cx: &Context) -> Result<f64> {
    let mut residuals = product(View::of(&eigen.vectors), View::of(kernel), Some(cx))?;
    let mut largest = 0.0f64;
    for axis in 0..eigen.vectors.rows() {
        add_scaled(residuals.row_mut(axis), -eigen.values[axis], eigen.vectors.row(axis));
        largest = largest.max(length(residuals.row(axis)) / eigen.values[0]);
    }
    Ok(largest)
}

//! The whole spectrum of `K`.

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate;
use sch_base::vectors::{add_scaled, dot, length};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::centre;
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, View, product, symmetric_eigen};

use crate::diagnostics::Diagnostics;
use crate::orientation::turn_tied_axes;
use crate::problem::{Decomposition, Problem};
use crate::solver::Solver;

pub(crate) fn admit(problem: &Problem<'_>, cx: &Context) -> Result<()> {
    let n = problem.objects() as f64;
    let what = format!("the dense solver on {n} objects");
    let way_out = "ask the iterative solver for a few axes";
    reserve(cx, (EIGEN_COPIES + 1.0) * n * n, &what, way_out)?;
    afford(cx, n * n * (EIGEN_WORK * n + problem.source.work_per_entry() / 2.0), &what, way_out)
}

pub(crate) fn decompose(problem: &Problem<'_>, cx: &Context) -> Result<Decomposition> {
    admit(problem, cx)?;
    let mut kernel = evaluate::symmetric(problem.source, cx)?;
    let origin_means = kernel.iter_rows().map(|row| dot(row, problem.origin)).collect();
    centre(&mut kernel, problem.origin, -0.5);
    let roots = problem.root_weights();
    for (i, own) in roots.iter().enumerate() {
        kernel.row_mut(i).iter_mut().zip(&roots).for_each(|(entry, other)| *entry *= own * other);
    }

    let cx = &sharing(cx, (EIGEN_COPIES + 1.0) * kernel.as_slice().len() as f64, 0.0);
    Task::start(cx, "eigenvalues", 0)?;
    let mut eigen = symmetric_eigen(kernel.clone(), Some(cx))?;
    let (n, axes) = (roots.len(), problem.axes_among(&eigen.values));
    turn_tied_axes(&mut eigen, axes);
    eigen.vectors = Matrix::from_vec(axes, n, eigen.vectors.as_slice()[..axes * n].to_vec())?;

    let mut images = product(View::of(&eigen.vectors), View::of(&kernel), Some(cx))?;
    let residuals = (0..axes).map(|axis| {
        add_scaled(images.row_mut(axis), -eigen.values[axis], eigen.vectors.row(axis));
        length(images.row(axis)) / eigen.values[0]
    });
    let diagnostics = Diagnostics {
        residual: Some(residuals.fold(0.0, f64::max)),
        ..Diagnostics::new(Solver::Dense, &eigen.values, axes, eigen.values[n - 1])
    };
    Ok(Decomposition { eigen, origin_means, diagnostics })
}

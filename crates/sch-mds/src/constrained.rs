//! The axes of `HKH`, where `H` projects on some columns, after those of a condition.

use sch_base::resources::budget::{afford, holding, reserve};
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{dot, scale};
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::linalg::{
    EIGEN_COPIES, EIGEN_WORK, Eigen, View, product, row_products, symmetric_eigen,
};
use sch_core::internal::{Basis, centre};

use crate::diagnostics::Diagnostics;
use crate::exact;
use crate::orientation::turn_tied_axes;
use crate::problem::{Decomposition, Fit, Problem};
use crate::solver::Solver;

pub(crate) fn fit(
    problem: &Problem<'_>,
    constraints: Option<&Matrix>,
    condition: Option<&Matrix>,
    cx: &Context,
) -> Result<Fit> {
    let (n, roots) = (problem.objects(), problem.root_weights());
    let width: usize = constraints.into_iter().chain(condition).map(Matrix::columns).sum();
    let (size, what) =
        (5.0 * (n * (width.min(n) + 1)) as f64, format_args!("a design of {width} columns"));
    reserve(cx, size, what, "take fewer terms")?;
    let (cx, mut given) = (&holding(cx, size), Basis::default());
    given.add(roots.clone());
    if let Some(columns) = condition {
        if let Some(i) = roots.iter().position(|root| *root == 0.0) {
            let error = invalid_data!("its weight is 0, so no condition can be taken out of it");
            return Err(error.or("remove it").at_object(i));
        }
        extend(&mut given, columns, &roots, cx)?;
    }
    let (mut eigen, origin_means) = match constraints {
        Some(columns) => {
            let mut whole = given.clone();
            extend(&mut whole, columns, &roots, cx)?;
            within(problem, &whole.rows_since(given.rank(), n)?, cx)?
        }
        None => outside(problem, &given, cx)?,
    };
    // Eigenvalues are 0 beside the inertia, and not beside each other: a design may explain nothing.
    let inertia = 0.5 * dot(&origin_means, problem.weights);
    eigen
        .values
        .iter_mut()
        .filter(|value| value.abs() <= 1e-13 * inertia)
        .for_each(|value| *value = 0.0);
    let (axes, least) =
        (problem.axes_among(&eigen.values), eigen.values.last().copied().unwrap_or(0.0));
    turn_tied_axes(&mut eigen, axes);
    eigen.vectors = Matrix::from_vec(axes, n, eigen.vectors.as_slice()[..axes * n].to_vec())?;
    let diagnostics = Diagnostics::new(Solver::Dense, &eigen.values, axes, least);
    let mut fit = exact::finish(problem, Decomposition { eigen, origin_means, diagnostics }, cx)?;
    if axes == 0 {
        return Ok(fit);
    }
    // The eigenvectors hold what the design predicts for each object, and not where that object lies.
    fit.coordinates = fit.projection.place(problem.source, &Vec::from_iter(0..n), cx)?;
    for axis in (0..axes).filter(|_| condition.is_some()) {
        let mut vector = Vec::from_iter((0..n).map(|i| roots[i] * fit.coordinates[(i, axis)]));
        given.project_out(&mut vector);
        (0..n).for_each(|i| fit.coordinates[(i, axis)] = vector[i] / roots[i]);
    }
    Ok(fit)
}

fn extend(basis: &mut Basis, columns: &Matrix, roots: &[f64], cx: &Context) -> Result<()> {
    if columns.rows() != roots.len() || columns.as_slice().iter().any(|x| !x.is_finite()) {
        return Err(invalid_data!(
            "a design needs a row of finite numbers for each of the {} objects",
            roots.len()
        ));
    }
    for k in 0..columns.columns() {
        basis.add(Vec::from_iter(
            roots.iter().enumerate().map(|(i, root)| root * (columns[(i, k)] - columns[(0, k)])),
        ));
        cx.checkpoint()?;
    }
    Ok(())
}

/// The eigenpairs of `K` within the span of orthonormal rows, and `Df`. The matrix is never stored.
fn within(problem: &Problem<'_>, basis: &Matrix, cx: &Context) -> Result<(Eigen, Vec<f64>)> {
    let ((rank, n), roots) = (basis.shape(), problem.root_weights());
    if rank == 0 {
        let error = invalid_data!("the constraints do not vary, or add nothing to the condition");
        return Err(error.or("choose others"));
    }
    // For a row q, the masses v = √f·q sum to 0, so that q′Kq = −½ v′Dv.
    let masses = Matrix::from_fn(rank + 1, n, |k, i| {
        roots[i] * if k < rank { basis[(k, i)] } else { roots[i] }
    });
    let images = row_products(problem.source, &Vec::from_iter(0..n), &masses, cx)?;
    let mut small =
        product(View::of(&masses).rows(0..rank), View::of(&images).columns(0..rank), Some(cx))?;
    scale(small.as_mut_slice(), -0.5);
    let Eigen { values, vectors } = symmetric_eigen(small, Some(cx))?;
    let vectors = product(View::of(&vectors), View::of(basis), Some(cx))?;
    Ok((Eigen { values, vectors }, images.iter_rows().map(|row| row[rank]).collect()))
}

/// The eigenpairs of `K` with a basis projected out, and `Df`.
fn outside(problem: &Problem<'_>, basis: &Basis, cx: &Context) -> Result<(Eigen, Vec<f64>)> {
    let (n, roots) = (problem.objects() as f64, problem.root_weights());
    let what = format_args!("a map of what a condition leaves of {n} objects");
    reserve(cx, (EIGEN_COPIES + 1.0) * n * n, what, "take a sample")?;
    afford(cx, EIGEN_WORK * n.powi(3), what, "take a sample")?;
    let mut kernel = symmetric(problem.source, cx)?;
    let origin_means = kernel.iter_rows().map(|row| dot(row, problem.weights)).collect();
    centre(&mut kernel, problem.weights, -0.5);
    for _side in 0..2 {
        for row in kernel.as_mut_slice().chunks_mut(roots.len()) {
            row.iter_mut().zip(&roots).for_each(|(entry, root)| *entry *= root);
            basis.project_out(row);
        }
        kernel = kernel.transposed();
    }
    Ok((symmetric_eigen(kernel, Some(cx))?, origin_means))
}

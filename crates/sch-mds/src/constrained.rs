//! Constrained and conditioned maps: distance-based redundancy analysis (db-RDA; Legendre and
//! Anderson, 1999, in the form of McArdle and Anderson, 2001).
//!
//! The axes are the eigenpairs of `PKP`, where `P` is an orthogonal projector. Each column of a design
//! is first multiplied by `√f`. `P` removes the constant and the columns of the condition. If there are
//! constraints, it keeps only what they add to those.

use sch_base::resources::budget::{afford, holding, reserve};
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{dot, scale};
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::linalg::{
    EIGEN_COPIES, EIGEN_WORK, Eigen, View, add_product, leading_eigen, product, row_products,
    symmetric_eigen,
};
use sch_core::internal::{Basis, into_weighted_products};

use crate::diagnostics::Diagnostics;
use crate::exact;
use crate::orientation::{keep_axes, vectors_needed};
use crate::problem::{Decomposition, Fit, Problem};
use crate::solver::Solver;

/// An eigenvalue below this share of the inertia is 0. The largest eigenvalue would be no yardstick,
/// because a design may explain nothing.
const UNEXPLAINED: f64 = 1e-13;
/// How many copies of the design's basis are in memory at once.
const BASIS_COPIES: f64 = 5.0;

pub(crate) fn fit(
    problem: &Problem<'_>,
    constraints: Option<&Matrix>,
    condition: Option<&Matrix>,
    cx: &Context,
) -> Result<Fit> {
    let n = problem.objects();
    let roots = problem.root_weights();
    let width: usize = constraints.into_iter().chain(condition).map(Matrix::columns).sum();
    let size = BASIS_COPIES * (n * (width.min(n) + 1)) as f64;
    reserve(cx, size, format_args!("a design of {width} columns"), "take fewer terms")?;
    let cx = &holding(cx, size);

    let removed = removed_basis(condition, &roots, cx)?;
    let (eigen, origin_means) = match constraints {
        Some(columns) => {
            let mut whole = removed.clone();
            add_columns(&mut whole, columns, &roots, cx)?;
            eigen_within(problem, &whole.rows_since(removed.rank(), n)?, cx)?
        }
        None => eigen_outside(problem, &removed, cx)?,
    };
    let mut fit = exact::finish(problem, choose_axes(problem, eigen, origin_means)?, cx)?;
    if fit.coordinates.columns() == 0 {
        return Ok(fit.into());
    }
    // The eigenvectors hold what the design predicts for each object, and not where that object lies.
    fit.coordinates = fit.placement.place(problem.source, &Vec::from_iter(0..n), cx)?;
    if condition.is_some() {
        take_residuals(&mut fit.coordinates, &removed, &roots);
    }
    Ok(fit.into())
}

/// An orthonormal basis of the constant and of the condition.
fn removed_basis(condition: Option<&Matrix>, roots: &[f64], cx: &Context) -> Result<Basis> {
    let mut basis = Basis::default();
    basis.add(roots.to_vec());
    if let Some(columns) = condition {
        if let Some(i) = roots.iter().position(|root| *root == 0.0) {
            let error = invalid_data!("its weight is 0, so no condition can be taken out of it");
            return Err(error.or("remove it").at_object(i));
        }
        add_columns(&mut basis, columns, roots, cx)?;
    }
    Ok(basis)
}

/// Keeps the eigenvectors of the wanted axes that explain something.
fn choose_axes(
    problem: &Problem<'_>,
    mut eigen: Eigen,
    origin_means: Vec<f64>,
) -> Result<Decomposition> {
    let inertia = 0.5 * dot(&origin_means, problem.weights);
    for value in &mut eigen.values {
        if value.abs() <= UNEXPLAINED * inertia {
            *value = 0.0;
        }
    }
    let axes = problem.axes_among(&eigen.values);
    let least = eigen.values.last().copied().unwrap_or(0.0);
    keep_axes(&mut eigen, axes)?;
    let diagnostics = Diagnostics::new(Solver::Dense, &eigen.values, axes, least);
    Ok(Decomposition { eigen, origin_means, diagnostics })
}

/// Replaces each axis by the residuals of its weighted regression on the basis.
fn take_residuals(coordinates: &mut Matrix, basis: &Basis, roots: &[f64]) {
    let (n, axes) = coordinates.shape();
    for axis in 0..axes {
        let mut weighted: Vec<f64> = (0..n).map(|i| roots[i] * coordinates[(i, axis)]).collect();
        basis.project_out(&mut weighted);
        for i in 0..n {
            coordinates[(i, axis)] = weighted[i] / roots[i];
        }
    }
}

/// Extends a basis that holds the constant. Each column is counted from its first value, which keeps the
/// digits of values that are far from 0.
fn add_columns(basis: &mut Basis, columns: &Matrix, roots: &[f64], cx: &Context) -> Result<()> {
    if columns.rows() != roots.len() || columns.as_slice().iter().any(|x| !x.is_finite()) {
        return Err(invalid_data!(
            "a design needs a row of finite numbers for each of the {} objects",
            roots.len()
        ));
    }
    let weighted = |k: usize| {
        roots
            .iter()
            .enumerate()
            .map(|(i, root)| root * (columns[(i, k)] - columns[(0, k)]))
            .collect()
    };
    basis.add_all((0..columns.columns()).map(weighted), cx)
}

/// The eigenpairs of `K` within the span of orthonormal rows, and `Df`. The matrix is never stored.
fn eigen_within(problem: &Problem<'_>, basis: &Matrix, cx: &Context) -> Result<(Eigen, Vec<f64>)> {
    let (rank, n) = basis.shape();
    let roots = problem.root_weights();
    if rank == 0 {
        let error = invalid_data!("the constraints do not vary, or add nothing to the condition");
        return Err(error.or("choose others"));
    }
    // For a row q, the masses v = √f·q sum to 0, so that q′Kq = −½ v′Dv. The last row is f.
    let masses = Matrix::from_fn(rank + 1, n, |k, i| {
        roots[i] * if k < rank { basis[(k, i)] } else { roots[i] }
    });
    let images = row_products(problem.source, &Vec::from_iter(0..n), &masses, cx)?;
    let mut in_basis =
        product(View::of(&masses).rows(0..rank), View::of(&images).columns(0..rank), Some(cx))?;
    scale(in_basis.as_mut_slice(), -0.5);
    let Eigen { values, vectors } = symmetric_eigen(in_basis, Some(cx))?;
    let vectors = product(View::of(&vectors), View::of(basis), Some(cx))?;
    let origin_means = images.iter_rows().map(|row| row[rank]).collect();
    Ok((Eigen { values, vectors }, origin_means))
}

/// The eigenpairs of `K` with a basis projected out, and `Df`.
fn eigen_outside(problem: &Problem<'_>, basis: &Basis, cx: &Context) -> Result<(Eigen, Vec<f64>)> {
    let n = problem.objects() as f64;
    let roots = problem.root_weights();
    let what = format_args!("a map of what a condition leaves of {n} objects");
    reserve(cx, (EIGEN_COPIES + 1.0) * n * n, what, "take a sample")?;
    afford(cx, EIGEN_WORK * n.powi(3), what, "take a sample")?;
    let mut kernel = symmetric(problem.source, cx)?;
    let origin_means = into_weighted_products(&mut kernel, problem.weights, &roots, cx)?;
    // Projects the rows, and then the columns.
    let removed = basis.rows_since(0, roots.len())?;
    let removed = View::of(&removed);
    let components = product(View::of(&kernel), removed.t(), Some(cx))?;
    add_product(&mut kernel, -1.0, View::of(&components), removed, Some(cx))?;
    let components = product(removed, View::of(&kernel), Some(cx))?;
    add_product(&mut kernel, -1.0, removed.t(), View::of(&components), Some(cx))?;
    let needed = |values: &[f64]| {
        vectors_needed(values, problem.axes.unwrap_or(usize::MAX).min(values.len()))
    };
    Ok((leading_eigen(kernel, &needed, Some(cx))?, origin_means))
}

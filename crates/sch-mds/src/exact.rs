//! Choosing an exact solver, and turning its eigenvectors into a map.
//!
//! An eigenpair `(λ, u)` of `K` gives the coordinates `x_j = u_j·√(λ/f_j)`. By Huygens' identity, the squared
//! distance from object `j` to the origin is `D_ja = (Da)_j − Δ_a`, where `Δ_a = ½ a′Da`.

use sch_base::vectors::{dot, largest_magnitude};
use sch_base::{Context, ErrorKind, Matrix, Result, invalid_data, invalid_parameter};
use sch_core::internal::change_rows;

use crate::problem::{Decomposition, Fit, Problem};
use crate::projection::Projection;
use crate::solver::Solver;
use crate::{covariance, dense, iterative, sparse};

/// Below this share of the largest weight, dividing an eigenvector by `√f` would magnify its
/// error, so the object is placed from its distances.
const NEGLIGIBLE_WEIGHT: f64 = 1e-4;
/// The dense solver is the faster one for up to so many objects, and wherever there are fewer than so
/// many objects for each wanted eigenvalue.
const FEW_OBJECTS: usize = 300;
const FEW_OBJECTS_PER_EIGENVALUE: usize = 15;

pub(crate) fn fit(problem: &Problem<'_>, solver: Solver, cx: &Context) -> Result<Fit> {
    if problem.objects() > FEW_OBJECTS
        && let Some(table) = problem.source.sparse_coordinates()
    {
        match sparse::fit(problem, table, solver, cx) {
            Ok(Some(fit)) => return Ok(fit),
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            // The distances may take less memory, and have the dense solver to fall back on.
            _ => {}
        }
    }
    let Some(points) = problem.low_rank_points().filter(|_| solver != Solver::Iterative) else {
        return by_distances(problem, solver, cx).map(Fit::from);
    };
    let fits = covariance::admit(problem, points, cx).is_ok();
    let must_be_dense = solver == Solver::Dense || problem.axes.is_none();
    if must_be_dense || (fits && covariance::is_faster(problem, points)) {
        return covariance::fit(problem, points, cx);
    }
    match by_distances(problem, Solver::Iterative, cx) {
        Err(error) if fits && error.kind() == ErrorKind::NotConverged => {
            covariance::fit(problem, points, cx)
        }
        result => result.map(Fit::from),
    }
}

/// A map from the eigenvectors of `K` itself.
pub(crate) fn by_distances(
    problem: &Problem<'_>,
    solver: Solver,
    cx: &Context,
) -> Result<Fit<Projection>> {
    finish(problem, decompose(problem, solver, cx)?, cx)
}

/// Turns eigenvectors into coordinates, and into the projection that places more objects.
pub(crate) fn finish(
    problem: &Problem<'_>,
    found: Decomposition,
    cx: &Context,
) -> Result<Fit<Projection>> {
    let Decomposition { mut eigen, origin_means, diagnostics } = found;
    let Problem { weights, origin, .. } = *problem;
    let axes = eigen.vectors.rows();

    let dispersion = 0.5 * dot(origin, &origin_means);
    let to_origin: Vec<f64> = origin_means.iter().map(|mean| mean - dispersion).collect();
    let inertia = dot(weights, &to_origin);
    if axes > 0 && inertia <= 0.0 {
        return Err(invalid_data!(
            "the inertia about this origin is not positive, because the distances are far from \
             Euclidean; repair them, or keep the default origin"
        ));
    }

    let roots = problem.root_weights();
    let mut coordinates = Matrix::zeros(problem.objects(), axes)?;
    let spreads = Vec::from_iter(eigen.values[..axes].iter().map(|value| value.sqrt()));
    change_rows(&mut coordinates, cx, |i, position| {
        for ((x, vector), spread) in
            position.iter_mut().zip(eigen.vectors.iter_rows()).zip(&spreads)
        {
            *x = vector[i] * spread / roots[i];
        }
    })?;
    // In place, each eigenvector becomes the `w` of Gower's formula.
    change_rows(&mut eigen.vectors, cx, |axis, vector| {
        for (entry, root) in vector.iter_mut().zip(&roots) {
            *entry *= -0.5 * root / spreads[axis];
        }
    })?;
    let projection = Projection::by_gower(eigen.vectors, origin, &to_origin, dispersion);
    place_light_objects(problem, &projection, &mut coordinates, cx)?;
    Ok(Fit { coordinates, spectrum: eigen.values, inertia, placement: projection, diagnostics })
}

/// Replaces the coordinates of the objects of [`NEGLIGIBLE_WEIGHT`], which include the supplementary ones.
fn place_light_objects(
    problem: &Problem<'_>,
    projection: &Projection,
    coordinates: &mut Matrix,
    cx: &Context,
) -> Result<()> {
    let negligible = NEGLIGIBLE_WEIGHT * largest_magnitude(problem.weights);
    let light: Vec<usize> =
        (0..problem.objects()).filter(|&i| problem.weights[i] < negligible).collect();
    if light.is_empty() {
        return Ok(());
    }
    let placed = projection.place(problem.source, &light, cx)?;
    for (&i, position) in light.iter().zip(placed.iter_rows()) {
        coordinates.row_mut(i).copy_from_slice(position);
    }
    Ok(())
}

fn decompose(problem: &Problem<'_>, solver: Solver, cx: &Context) -> Result<Decomposition> {
    let n = problem.objects();
    let Some(axes) = problem.axes else {
        return match solver {
            Solver::Iterative => Err(invalid_parameter!(
                "the iterative solver cannot find all axes; ask for a number, or use the dense solver"
            )),
            _ => dense::decompose(problem, cx),
        };
    };
    let dense_fits = dense::check_budgets(problem, cx).is_ok();
    let may_choose_dense = solver == Solver::Auto && dense_fits;
    let dense_is_faster =
        n <= FEW_OBJECTS || n < FEW_OBJECTS_PER_EIGENVALUE * axes.max(problem.scree);
    if solver == Solver::Dense || (may_choose_dense && dense_is_faster) {
        return dense::decompose(problem, cx);
    }
    match iterative::decompose(problem, axes, cx) {
        Err(error) if may_choose_dense && error.kind() == ErrorKind::NotConverged => {
            dense::decompose(problem, cx)
        }
        result => result,
    }
}

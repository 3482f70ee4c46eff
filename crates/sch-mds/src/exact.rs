//! Choosing an exact solver, and turning its eigenvectors into a map.
//!
//! An eigenpair `(λ, u)` of `K` gives the coordinates `x_j = u_j·√(λ/f_j)`. An object with the squared
//! distances `e` to the fitted ones is placed by Gower's (1968) formula, here with weights:
//!
//! `x = Σ_j w_j·(e_j − D_ja − a′e + Δ_a)`, where `w_j = −½ f_j x_j/λ`.
//!
//! `Δ_a = ½ a′Da` is the dispersion of the origin's distribution. By Huygens' identity, the squared
//! distance from object `j` to the origin is `D_ja = (Da)_j − Δ_a`.

use sch_base::vectors::{add_scaled, dot, largest_magnitude};
use sch_base::{Context, ErrorKind, Matrix, Result, invalid_data, invalid_parameter};

use crate::problem::{Decomposition, Fit, Problem};
use crate::projection::Projection;
use crate::solver::Solver;
use crate::{dense, iterative};

/// Below this share of the largest weight, dividing an eigenvector by `√f` would magnify its
/// error, so the object is placed from its distances.
const NEGLIGIBLE_WEIGHT: f64 = 1e-4;
/// The dense solver is the faster one for up to so many objects, and wherever there are fewer than so
/// many objects for each wanted eigenvalue.
const FEW_OBJECTS: usize = 300;
const FEW_OBJECTS_PER_EIGENVALUE: usize = 15;

pub(crate) fn fit(problem: &Problem<'_>, solver: Solver, cx: &Context) -> Result<Fit> {
    finish(problem, decompose(problem, solver, cx)?, cx)
}

/// Turns eigenvectors into coordinates, and into the projection that places more objects.
pub(crate) fn finish(problem: &Problem<'_>, found: Decomposition, cx: &Context) -> Result<Fit> {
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
    let mut offsets = Vec::new();
    for axis in 0..axes {
        let spread = eigen.values[axis].sqrt();
        // In place, the eigenvector u becomes w, and then the factors of e.
        let loadings = eigen.vectors.row_mut(axis);
        for (i, (entry, root)) in loadings.iter_mut().zip(&roots).enumerate() {
            coordinates[(i, axis)] = *entry * spread / root;
            *entry *= -0.5 * root / spread;
        }
        // x = (w − Σw·a)′e + Σw·Δ_a − Σ w_j D_ja.
        let total: f64 = loadings.iter().sum();
        offsets.push(total * dispersion - dot(loadings, &to_origin));
        add_scaled(loadings, -total, origin);
    }
    let projection = Projection { loadings: eigen.vectors, offsets, landmarks: None };
    place_light_objects(problem, &projection, &mut coordinates, cx)?;
    Ok(Fit { coordinates, spectrum: eigen.values, inertia, projection, diagnostics })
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

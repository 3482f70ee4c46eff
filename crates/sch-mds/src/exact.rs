//! Choosing an exact solver, and turning its eigenvectors into a map.

use sch_base::vectors::{add_scaled, dot, largest_magnitude};
use sch_base::{Context, ErrorKind, Matrix, Result, invalid_data, invalid_parameter};

use crate::problem::{Decomposition, Fit, Problem};
use crate::projection::Projection;
use crate::solver::Solver;
use crate::{dense, iterative};

/// Below this share of the largest weight, dividing an eigenvector by `√f` would magnify its
/// error, so the object is placed from its distances.
const NEGLIGIBLE_WEIGHT: f64 = 1e-4;

pub(crate) fn fit(problem: &Problem<'_>, solver: Solver, cx: &Context) -> Result<Fit> {
    finish(problem, decompose(problem, solver, cx)?, cx)
}

pub(crate) fn finish(problem: &Problem<'_>, found: Decomposition, cx: &Context) -> Result<Fit> {
    let Decomposition { mut eigen, origin_means, diagnostics } = found;
    let (Problem { weights, origin, .. }, axes) = (*problem, eigen.vectors.rows());

    // Huygens: D_ia = (Da)_i − Δ_a.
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
        let (spread, vector) = (eigen.values[axis].sqrt(), eigen.vectors.row_mut(axis));
        for (i, (entry, root)) in vector.iter_mut().zip(&roots).enumerate() {
            coordinates[(i, axis)] = *entry * spread / root;
            *entry *= -0.5 * root / spread;
        }
        // x = Σ_j w_j·(e_j − D_ja − a′e + Δ_a), with w_j = −½ f_j x_j/λ, gathered in e.
        let total: f64 = vector.iter().sum();
        offsets.push(total * dispersion - dot(vector, &to_origin));
        add_scaled(vector, -total, origin);
    }
    let projection = Projection { loadings: eigen.vectors, offsets, landmarks: None };

    let negligible = NEGLIGIBLE_WEIGHT * largest_magnitude(weights);
    let light: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] < negligible).collect();
    if !light.is_empty() {
        let placed = projection.place(problem.source, &light, cx)?;
        light
            .iter()
            .zip(placed.iter_rows())
            .for_each(|(&i, x)| coordinates.row_mut(i).copy_from_slice(x));
    }
    Ok(Fit { coordinates, spectrum: eigen.values, inertia, projection, diagnostics })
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
    let dense_fits = dense::admit(problem, cx).is_ok();
    let dense_is_faster = n <= 300 || 15 * axes.max(problem.scree) > n;
    match solver {
        Solver::Dense => dense::decompose(problem, cx),
        Solver::Auto if dense_fits && dense_is_faster => dense::decompose(problem, cx),
        _ => iterative::decompose(problem, axes, cx).or_else(|error| {
            let retry = solver == Solver::Auto && error.kind() == ErrorKind::NotConverged;
            if retry && dense_fits { dense::decompose(problem, cx) } else { Err(error) }
        }),
    }
}

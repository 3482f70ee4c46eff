//! The dense solver for points with fewer features than objects: principal component analysis.
//!
//! With `X` the points less the origin and `F = diag(f)`, `K = √F·XX′·√F` has the eigenvalues of the covariance
//! `C = X′FX`, and else zeros. An eigenpair `(λ, v)` of `C` gives the coordinates `Xv`, and the eigenvector
//! `u = √F·Xv/√λ` of `K`. So the time is linear in `n`, and no distance is computed.

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::memory::zeroed;
use sch_base::resources::task::Task;
use sch_base::symmetry::mirror_lower;
use sch_base::vectors::{dot, length, mean_row, scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::change_rows;
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, leading_eigen};

use crate::centre::Centre;
use crate::dense::largest_residual;
use crate::diagnostics::Diagnostics;
use crate::orientation::{pivoted_basis, tied_runs, vectors_needed};
use crate::placement::{Affine, Masses, Placement};
use crate::problem::{Fit, Problem};
use crate::solver::Solver;

/// The numbers that each object takes besides its coordinates: its weight, its eigenvalue and its distance to
/// the origin.
const PER_OBJECT: f64 = 3.0;
/// Moments that are this many times the covariance leave it a digit less.
const MOST_CANCELLATION: f64 = 16.0;
/// Decomposing `C` takes as long as so many times `p³` multiplications of a matrix product.
const EIGEN_TIME: f64 = 1.5;
/// A pass of the iterative solver takes as long as so many of them for each value of the points.
const PASS_TIME: f64 = 60.0;
/// Its passes for a spectrum that falls at a usual rate, and those that each axis adds.
const USUAL_PASSES: f64 = 12.0;
const PASSES_PER_AXIS: f64 = 2.0;

/// Whether it is expected to be faster than the iterative solver.
pub(crate) fn is_faster(problem: &Problem<'_>, points: &Matrix) -> bool {
    let Some(axes) = problem.axes else { return true };
    let [n, p] = [points.rows() as f64, points.columns() as f64];
    let passes = USUAL_PASSES + PASSES_PER_AXIS * axes.max(problem.scree) as f64;
    0.5 * n * p * p + EIGEN_TIME * p.powi(3) <= passes * PASS_TIME * n * p
}

/// Checks the budgets, and returns the context with the threads that there is room for.
pub(crate) fn admit(problem: &Problem<'_>, points: &Matrix, cx: &Context) -> Result<Context> {
    let [n, p] = [points.rows() as f64, points.columns() as f64];
    let what = format_args!("the dense solver on {n} objects with {p} features");
    let suggestion = "ask the iterative solver for a few axes";
    let axes = problem.axes.map_or(p, |axes| p.min(axes as f64));
    let shared = n * (axes + PER_OBJECT) + EIGEN_COPIES * p * p;
    let of_thread = p * p + Centre::chunk_size(points.shape()) as f64;
    reserve(cx, shared + of_thread, what, suggestion)?;
    afford(cx, n * p * (p + 2.0 * axes) + EIGEN_WORK * p.powi(3), what, suggestion)?;
    Ok(sharing(cx, shared, of_thread))
}

pub(crate) fn fit(problem: &Problem<'_>, points: &Matrix, cx: &Context) -> Result<Fit> {
    let cx = &admit(problem, points, cx)?;
    let n = problem.objects();
    Task::start(cx, "eigenvalues", 0)?;
    let (centre, covariance) = origin_and_covariance(problem, points, cx)?;
    let inertia = trace(&covariance);

    let project = |directions: &Matrix| centre.project(points, directions, &mut [], cx);
    let (eigen, spectrum, diagnostics) = dense_axes(problem, &covariance, &project, cx)?;
    let mut to_origin = zeroed(n)?;
    let coordinates = centre.project(points, &eigen.vectors, &mut to_origin, cx)?;
    let masses = Masses::new(problem.weights, problem.origin, to_origin);
    let placement = Placement::ByFeatures(Affine::along(eigen.vectors, centre), masses);
    Ok(Fit { coordinates, spectrum, inertia, placement, diagnostics })
}

/// The coordinates of the objects along some directions, one in each row.
pub(crate) type Projector<'a> = &'a dyn Fn(&Matrix) -> Result<Matrix>;

/// The axes of a covariance with fewer features than there are objects, the spectrum of `K`, and the diagnostics.
pub(crate) fn dense_axes(
    problem: &Problem<'_>,
    covariance: &Matrix,
    project: Projector<'_>,
    cx: &Context,
) -> Result<(Eigen, Vec<f64>, Diagnostics)> {
    let needed = |values: &[f64]| vectors_needed(values, problem.axes_among(values));
    let mut eigen = leading_eigen(covariance.clone(), &needed, Some(cx))?;
    let axes = settle_axes(problem, &mut eigen, project, cx)?;
    let residual = Some(largest_residual(&eigen, covariance, cx)?);
    let mut spectrum = zeroed(problem.objects())?;
    for (value, found) in spectrum.iter_mut().zip(&eigen.values) {
        // Only rounding can make an eigenvalue of a covariance negative.
        *value = found.max(0.0);
    }
    let known = &spectrum[..=covariance.rows()];
    let diagnostics = Diagnostics { residual, ..Diagnostics::new(Solver::Dense, known, axes, 0.0) };
    Ok((eigen, spectrum, diagnostics))
}

/// One pass gives the moments about some point, and the way from there to the origin. That point is one of the
/// objects, and only if it lies so far out that correcting for it would cost digits is there a second pass.
pub(crate) fn origin_and_covariance(
    problem: &Problem<'_>,
    points: &Matrix,
    cx: &Context,
) -> Result<(Centre, Matrix)> {
    let p = points.columns();
    let mut centre = Centre::heaviest(points, problem.origin);
    let mut may_repeat = true;
    loop {
        let sums = moments(problem, points, &centre, cx)?;
        let [to_mean, to_origin] = [sums.row(p), sums.row(p + 1)];
        let mut covariance = Matrix::zeros(p, p)?;
        change_rows(&mut covariance, cx, |a, row| {
            for (b, entry) in row[..=a].iter_mut().enumerate() {
                let mixed = to_mean[a] * to_origin[b] + to_origin[a] * to_mean[b];
                *entry = sums[(a, b)] - (mixed - to_origin[a] * to_origin[b]);
            }
        })?;
        centre.shift(to_origin);
        if !may_repeat || trace(&sums) <= MOST_CANCELLATION * trace(&covariance) {
            mirror_lower(&mut covariance, cx)?;
            return Ok((centre, covariance));
        }
        may_repeat = false;
    }
}

/// For the points `x` less a centre, the lower half of `Σ f·xx′`, and then the rows `Σ f·x` and `Σ a·x`.
fn moments(
    problem: &Problem<'_>,
    points: &Matrix,
    centre: &Centre,
    cx: &Context,
) -> Result<Matrix> {
    let p = points.columns();
    let has_own_origin = !std::ptr::eq(problem.weights, problem.origin);
    let mut sums = centre.sum_over(points, (p + 2, p), cx, &|chunk, sums| {
        let (second, first) = sums.as_mut_slice().split_at_mut(p * p);
        chunk.add_weighted(&mut first[..p], problem.weights);
        if has_own_origin {
            chunk.add_weighted(&mut first[p..], problem.origin);
        }
        chunk.add_moments(second, problem.weights);
        Ok(())
    })?;
    if !has_own_origin {
        sums.as_mut_slice().copy_within(p * p..p * p + p, p * p + p);
    }
    Ok(sums)
}

pub(crate) fn trace(matrix: &Matrix) -> f64 {
    (0..matrix.columns()).map(|k| matrix[(k, k)]).sum()
}

/// Keeps the eigenvectors of `C` that give axes, and returns their number. Tied axes pass through the outermost
/// objects, so they are turned as eigenvectors of `K`.
pub(crate) fn settle_axes(
    problem: &Problem<'_>,
    eigen: &mut Eigen,
    project: Projector<'_>,
    cx: &Context,
) -> Result<usize> {
    let n = problem.objects();
    let axes = problem.axes_among(&eigen.values);
    for (run, turned) in tied_runs(eigen, axes) {
        let what = format_args!("turning {} tied axes of {n} objects", run.len());
        reserve(cx, ((2 * run.len() + turned) * n) as f64, what, "take a sample")?;
        let directions =
            Matrix::from_rows(&Vec::from_iter(run.clone().map(|k| eigen.vectors.row(k))))?;
        let coordinates = project(&directions)?;
        let factor = |i: usize| (problem.weights[i] / eigen.values[run.start]).sqrt();
        let space = Matrix::from_fn(run.len(), n, |k, i| coordinates[(i, k)] * factor(i));
        for (axis, vector) in run.zip(pivoted_basis(&space, turned)) {
            let mut direction = mean_row(&directions, |k| dot(space.row(k), &vector));
            let size = length(&direction);
            scale(&mut direction, size.recip());
            eigen.vectors.row_mut(axis).copy_from_slice(&direction);
        }
    }
    eigen.keep_vectors(axes)?;
    Ok(axes)
}

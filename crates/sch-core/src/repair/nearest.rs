//! The nearest squared Euclidean matrix, by the semismooth Newton method of Qi (2013).
//!
//! Projecting `D + diag(y)` on the conditionally negative definite cone subtracts twice the negative
//! part of its scalar products. The `y` for which the projection has a zero diagonal gives the
//! answer, and minimises the convex `θ(y) = ½‖projection‖²`, whose gradient is that diagonal.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::vectors::{add_scaled, dot, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, not_converged};

use crate::algebra::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, View, product, symmetric_eigen};
use crate::centring::{about_the_mean, centre_vector, map_with_diagonal};

/// The diagonal that may remain, relative to `‖D‖`.
const TOLERANCE: f64 = 1e-12;
const MOST_STEPS: usize = 100;
const WAY_OUT: &str = "use the repair clip";
/// The steps that the work budget must allow for at the start.
const USUAL_STEPS: f64 = 8.0;
/// The factor by which a step usually shrinks the gradient, for the estimate of progress.
const USUAL_GAIN: f64 = 30.0;
/// Armijo's condition: a step must gain this share of what its slope promises.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// After this many halvings, a step is taken whatever it gains.
const MOST_HALVINGS: i32 = 20;
const MOST_CONJUGATE_STEPS: usize = 100;
/// Conjugate gradients shrink the squared residual by the length of the gradient, which keeps Newton's
/// method superlinear, but by a factor between these two.
const TIGHTEST_SOLVE: f64 = 1e-8;
const LOOSEST_SOLVE: f64 = 1e-3;
/// The least curvature that a direction is taken to have, as the Hessian may be singular.
const LEAST_CURVATURE: f64 = 1e-12;
/// A squared distance within this share of the two squared lengths is what cancellation left of a 0.
const CANCELLATION: f64 = 1e-14;

/// What a refusal calls this repair.
fn name(n: usize) -> String {
    format!("the nearest Euclidean matrix of {n} objects")
}

fn step_work(n: usize) -> f64 {
    4.0 * EIGEN_WORK * (n as f64).powi(3)
}

/// Checks the budgets for the usual number of steps.
pub(super) fn admit(n: usize, cx: &Context) -> Result<()> {
    reserve(cx, (EIGEN_COPIES + 3.0) * (n as f64).powi(2), name(n), WAY_OUT)?;
    afford(cx, USUAL_STEPS * step_work(n), name(n), WAY_OUT)
}

/// The nearest squared Euclidean matrix. `start` is the spectrum of the scalar products of `squared`.
pub(super) fn euclidean(squared: &Matrix, start: &Eigen, cx: &Context) -> Result<Matrix> {
    let n = squared.rows();
    admit(n, cx)?;
    let what = name(n);
    let task = Task::start(cx, "repairing", 0)?;

    let unit = unit_scale(length(squared.as_slice()));
    let mut eigen = start.clone();
    scale(&mut eigen.values, unit);
    let mut point = Point::new(vec![0.0; n], eigen);
    for step in 1..=MOST_STEPS {
        let slope = length(&point.gradient);
        if slope <= TOLERANCE {
            scale(&mut point.eigen.values, unit.recip());
            return clipped(&point.eigen, cx);
        }
        afford(cx, step as f64 * step_work(n), &what, WAY_OUT)?;
        task.expect_more((slope / TOLERANCE).log(USUAL_GAIN).ceil() as u64);
        let direction = point.newton_direction(&task)?;
        point = point.line_search(&direction, squared, unit, cx)?;
        task.advance(1)?;
    }
    Err(not_converged!("{what} did not converge in {MOST_STEPS} steps; {WAY_OUT}"))
}

/// A trial `y`, and what follows from it.
struct Point {
    diagonal: Vec<f64>,
    /// The spectrum of the scalar products of `D + diag(y)`.
    eigen: Eigen,
    /// The position of the first negative eigenvalue.
    first_negative: usize,
    /// `θ`, less a constant.
    objective: f64,
    gradient: Vec<f64>,
}

impl Point {
    fn new(diagonal: Vec<f64>, mut eigen: Eigen) -> Self {
        // The constant vector mixes freely with other null vectors, and must drop out.
        for vector in eigen.vectors.as_mut_slice().chunks_mut(diagonal.len()) {
            centre_vector(vector);
        }
        let first_negative = eigen.values.partition_point(|value| *value >= 0.0);
        let mut gradient = diagonal.clone();
        let negative = &eigen.values[first_negative..];
        for (value, vector) in negative.iter().zip(eigen.vectors.iter_rows().skip(first_negative)) {
            for (entry, u) in gradient.iter_mut().zip(vector) {
                *entry += 2.0 * value * u * u;
            }
        }
        let objective = 0.5 * dot(&diagonal, &diagonal) - 2.0 * dot(negative, negative);
        Self { diagonal, eigen, first_negative, objective, gradient }
    }

    /// Halves the step along `direction` until it gains enough. `D` is `squared` times `unit`.
    fn line_search(
        &self,
        direction: &[f64],
        squared: &Matrix,
        unit: f64,
        cx: &Context,
    ) -> Result<Self> {
        let n = squared.rows();
        let descent = dot(direction, &self.gradient);
        let mut halvings = 0;
        loop {
            let stride = 0.5f64.powi(halvings);
            let mut diagonal = self.diagonal.clone();
            add_scaled(&mut diagonal, stride, direction);
            let entry =
                |i: usize, j: usize| if i == j { diagonal[i] } else { unit * squared[(i, j)] };
            let eigen = symmetric_eigen(about_the_mean(Matrix::from_fn(n, n, entry)), Some(cx))?;
            let next = Self::new(diagonal, eigen);

            let lowers_objective =
                next.objective <= self.objective + SUFFICIENT_DECREASE * stride * descent;
            // Near the end θ is flat to rounding, but the gradient still tells.
            let halves_gradient = length(&next.gradient) <= 0.5 * length(&self.gradient);
            if lowers_objective || halves_gradient || halvings == MOST_HALVINGS {
                return Ok(next);
            }
            halvings += 1;
        }
    }

    /// Solves `Hessian·direction = −gradient` roughly, by conjugate gradients.
    fn newton_direction(&self, task: &Task<'_>) -> Result<Vec<f64>> {
        let mut residual: Vec<f64> = self.gradient.iter().map(|entry| -entry).collect();
        let mut direction = vec![0.0; residual.len()];
        let mut search = residual.clone();
        let mut size = dot(&residual, &residual);
        let enough = size * size.sqrt().clamp(TIGHTEST_SOLVE, LOOSEST_SOLVE);
        for _ in 0..MOST_CONJUGATE_STEPS {
            let image = self.hessian_times(&search, task.context())?;
            let stride = size / dot(&search, &image).max(LEAST_CURVATURE * dot(&search, &search));
            add_scaled(&mut direction, stride, &search);
            add_scaled(&mut residual, -stride, &image);
            let previous = std::mem::replace(&mut size, dot(&residual, &residual));
            if size <= enough {
                break;
            }
            for (entry, r) in search.iter_mut().zip(&residual) {
                *entry = r + size / previous * *entry;
            }
            task.advance(0)?;
        }
        Ok(direction)
    }

    /// `h − diag(U′(Ω ∘ U diag(h) U′)U)`, where `Ω` holds the divided differences of `min(λ, 0)`.
    fn hessian_times(&self, h: &[f64], cx: &Context) -> Result<Vec<f64>> {
        let Eigen { values, vectors } = &self.eigen;
        let first = self.first_negative;
        let n = h.len();
        let weighted = Matrix::from_fn(n - first, n, |k, i| vectors[(first + k, i)] * h[i]);
        let mut mixed = product(View::of(&weighted), View::of(vectors).t(), Some(cx))?;
        for (row, negative) in mixed.as_mut_slice().chunks_mut(n).zip(&values[first..]) {
            // The block of negative by positive stands for its transpose too.
            for (entry, positive) in row.iter_mut().zip(&values[..first]) {
                *entry *= 2.0 * negative / (negative - positive);
            }
        }
        let back = product(View::of(&mixed), View::of(vectors), Some(cx))?;
        let mut image = h.to_vec();
        for (row, vector) in back.iter_rows().zip(vectors.iter_rows().skip(first)) {
            for (entry, (a, b)) in image.iter_mut().zip(row.iter().zip(vector)) {
                *entry -= a * b;
            }
        }
        Ok(image)
    }
}

/// The squared distances of the positive part of some scalar products.
pub(super) fn clipped(eigen: &Eigen, cx: &Context) -> Result<Matrix> {
    let mut matrix = eigen.positive_part(cx)?;
    // Duplicates must stay at exactly 0, since a transformation would magnify what cancellation leaves.
    map_with_diagonal(&mut matrix, |b_ij, b_ii, b_jj| {
        let squared = (b_ii - b_ij) + (b_jj - b_ij);
        if squared > CANCELLATION * (b_ii + b_jj) { squared } else { 0.0 }
    });
    Ok(matrix)
}

//! The nearest squared Euclidean matrix, by Qi's semismooth Newton method.
//!
//! Projecting `D + diag(y)` on the conditionally negative definite cone subtracts twice the negative
//! part of its scalar products. The `y` for which the projection has a zero diagonal gives the
//! answer, and minimises the convex `θ(y) = ½‖projection‖²`, whose gradient is that diagonal.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::vectors::{add_scaled, dot, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, not_converged};

use crate::centring::map_with_diagonal;
use crate::cones::spectral::about_the_mean;
use crate::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, View, product, symmetric_eigen};

/// The diagonal that may remain, relative to `‖D‖`.
const TOLERANCE: f64 = 1e-12;
const MOST_STEPS: usize = 100;
const WAY_OUT: &str = "use the repair clip";

fn name(n: usize) -> String {
    format!("the nearest Euclidean matrix of {n} objects")
}

fn step_work(n: usize) -> f64 {
    4.0 * EIGEN_WORK * (n as f64).powi(3)
}

/// Checks the budgets for the usual number of steps.
pub(super) fn admit(n: usize, cx: &Context) -> Result<()> {
    reserve(cx, (EIGEN_COPIES + 3.0) * (n as f64).powi(2), name(n), WAY_OUT)?;
    afford(cx, 8.0 * step_work(n), name(n), WAY_OUT)
}

/// `start` is the spectrum of the scalar products of `squared`.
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
        task.expect_more((slope / TOLERANCE).log(30.0).ceil() as u64);
        let direction = point.newton_direction(&task)?;
        let descent = dot(&direction, &point.gradient);
        for halvings in 0..=20 {
            let (mut diagonal, stride) = (point.diagonal.clone(), 0.5f64.powi(halvings));
            add_scaled(&mut diagonal, stride, &direction);
            let shifted =
                Matrix::from_fn(
                    n,
                    n,
                    |i, j| if i == j { diagonal[i] } else { unit * squared[(i, j)] },
                );
            let next = Point::new(diagonal, symmetric_eigen(about_the_mean(shifted), Some(cx))?);
            // Near the end θ is flat to rounding, but the gradient still tells.
            if next.objective <= point.objective + 1e-4 * stride * descent
                || length(&next.gradient) <= 0.5 * slope
                || halvings == 20
            {
                point = next;
                break;
            }
        }
        task.advance(1)?;
    }
    Err(not_converged!("{what} did not converge in {MOST_STEPS} steps; {WAY_OUT}"))
}

struct Point {
    diagonal: Vec<f64>,
    eigen: Eigen,
    /// The first negative eigenvalue.
    first_negative: usize,
    /// `θ`, less a constant.
    objective: f64,
    gradient: Vec<f64>,
}

impl Point {
    fn new(diagonal: Vec<f64>, mut eigen: Eigen) -> Self {
        // The constant vector mixes freely with other null vectors, and must drop out.
        for vector in eigen.vectors.as_mut_slice().chunks_mut(diagonal.len()) {
            let mean = vector.iter().sum::<f64>() / vector.len() as f64;
            vector.iter_mut().for_each(|entry| *entry -= mean);
        }
        let first_negative = eigen.values.partition_point(|value| *value >= 0.0);
        let (mut gradient, negative) = (diagonal.clone(), &eigen.values[first_negative..]);
        for (value, vector) in negative.iter().zip(eigen.vectors.iter_rows().skip(first_negative)) {
            gradient.iter_mut().zip(vector).for_each(|(entry, u)| *entry += 2.0 * value * u * u);
        }
        let objective = 0.5 * dot(&diagonal, &diagonal) - 2.0 * dot(negative, negative);
        Self { diagonal, eigen, first_negative, objective, gradient }
    }

    /// Solves `Hessian·direction = −gradient` roughly, by conjugate gradients.
    fn newton_direction(&self, task: &Task<'_>) -> Result<Vec<f64>> {
        let mut residual: Vec<f64> = self.gradient.iter().map(|entry| -entry).collect();
        let (mut direction, mut search) = (vec![0.0; residual.len()], residual.clone());
        let mut size = dot(&residual, &residual);
        let enough = size * size.sqrt().clamp(1e-8, 1e-3);
        for _ in 0..100 {
            let image = self.hessian_times(&search, task.context())?;
            let stride = size / dot(&search, &image).max(1e-12 * dot(&search, &search));
            add_scaled(&mut direction, stride, &search);
            add_scaled(&mut residual, -stride, &image);
            let previous = std::mem::replace(&mut size, dot(&residual, &residual));
            if size <= enough {
                break;
            }
            search
                .iter_mut()
                .zip(&residual)
                .for_each(|(entry, r)| *entry = r + size / previous * *entry);
            task.advance(0)?;
        }
        Ok(direction)
    }

    /// `h − diag(U′(Ω ∘ U diag(h) U′)U)`, where `Ω` holds the divided differences of `min(λ, 0)`.
    fn hessian_times(&self, h: &[f64], cx: &Context) -> Result<Vec<f64>> {
        let (Eigen { values, vectors }, first, n) = (&self.eigen, self.first_negative, h.len());
        let weighted = Matrix::from_fn(n - first, n, |k, i| vectors[(first + k, i)] * h[i]);
        let mut mixed = product(View::of(&weighted), View::of(vectors).t(), Some(cx))?;
        for (row, own) in mixed.as_mut_slice().chunks_mut(n).zip(&values[first..]) {
            // The block of negative by positive stands for its transpose too.
            row.iter_mut()
                .zip(&values[..first])
                .for_each(|(entry, other)| *entry *= 2.0 * own / (own - other));
        }
        let (back, mut image) =
            (product(View::of(&mixed), View::of(vectors), Some(cx))?, h.to_vec());
        for (row, vector) in back.iter_rows().zip(vectors.iter_rows().skip(first)) {
            image
                .iter_mut()
                .zip(row.iter().zip(vector))
                .for_each(|(entry, (a, b))| *entry -= a * b);
        }
        Ok(image)
    }
}

/// The squared distances of the positive part of some scalar products.
pub(super) fn clipped(eigen: &Eigen, cx: &Context) -> Result<Matrix> {
    let mut matrix = eigen.positive_part(cx)?;
    // Twins must stay at exactly 0, since a transformation would magnify what cancellation leaves.
    map_with_diagonal(&mut matrix, |value, own, other| {
        Some((own - value) + (other - value))
            .filter(|squared| *squared > 1e-14 * (own + other))
            .unwrap_or(0.0)
    });
    Ok(matrix)
}

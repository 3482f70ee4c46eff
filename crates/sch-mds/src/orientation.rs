//! Fixing what the eigenproblem leaves free: signs, and rotations among tied axes.

use sch_base::Matrix;
use sch_base::vectors::{add_scaled, dot, largest_magnitude, mean_row, scale};
use sch_core::internal::linalg::Eigen;

/// Turning more tied axes than this would cost more than finding them.
const MOST_AXES_TURNED: usize = 64;

pub(crate) fn tied(larger: f64, smaller: f64, norm: f64) -> bool {
    larger - smaller <= 1e-9 * larger + 1e-14 * norm
}

/// The first position whose magnitude is the largest, within `slack`.
fn first_largest(values: &[f64], slack: f64) -> usize {
    let threshold = largest_magnitude(values) * (1.0 - slack);
    values.iter().position(|value| value.abs() >= threshold).unwrap_or(0)
}

/// The axes whose largest coordinate in absolute value is negative. Coordinates tie within 10⁻⁹, or
/// within the error that the solver's residual leaves, so that all solvers sign alike.
pub(crate) fn negative_axes(coordinates: &Matrix, residual: f64) -> Vec<usize> {
    let mut largest = vec![0.0f64; coordinates.columns()];
    for row in coordinates.iter_rows() {
        largest.iter_mut().zip(row).for_each(|(largest, x)| *largest = largest.max(x.abs()));
    }
    let slack = (1000.0 * residual).clamp(1e-9, 1e-4);
    let is_negative = |&axis: &usize| {
        let mut column = coordinates.iter_rows().map(|row| row[axis]);
        column.find(|x| x.abs() >= largest[axis] * (1.0 - slack)).is_some_and(|x| x < 0.0)
    };
    (0..coordinates.columns()).filter(is_negative).collect()
}

/// Turns the first `axes` vectors within each eigenspace, so that each passes through the object
/// that lies farthest out. Without this, rounding would decide how a symmetric cloud is turned.
pub(crate) fn turn_tied_axes(eigen: &mut Eigen, axes: usize) {
    let (norm, mut first) = (eigen.norm(), 0);
    while first < axes {
        let copies = (first..eigen.vectors.rows())
            .take_while(|&k| tied(eigen.values[first], eigen.values[k], norm))
            .count();
        let turned = copies.min(axes - first);
        if copies > 1 && turned <= MOST_AXES_TURNED {
            let n = eigen.vectors.columns();
            let space = Matrix::from_fn(copies, n, |k, i| eigen.vectors[(first + k, i)]);
            for (k, vector) in pivoted_basis(&space, turned).iter().enumerate() {
                eigen.vectors.row_mut(first + k).copy_from_slice(vector);
            }
        }
        first += copies.max(1);
    }
}

/// The pivoted Cholesky factor of the projector on the rows of `space`, which no rotation changes.
fn pivoted_basis(space: &Matrix, count: usize) -> Vec<Vec<f64>> {
    let mut reach = vec![0.0; space.columns()];
    for row in space.iter_rows() {
        reach.iter_mut().zip(row).for_each(|(reach, x)| *reach += x * x);
    }
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for _ in 0..count {
        let pivot = first_largest(&reach, 1e-6);
        let mut vector = mean_row(space, |k| space[(k, pivot)]);
        basis.iter().for_each(|earlier| add_scaled(&mut vector, -earlier[pivot], earlier));
        let length = dot(&vector, &vector).sqrt();
        scale(&mut vector, length.recip());
        reach.iter_mut().zip(&vector).for_each(|(reach, x)| *reach -= x * x);
        basis.push(vector);
    }
    basis
}

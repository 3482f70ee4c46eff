//! Fixing what the eigenproblem leaves free: the sign of each axis, and rotations among tied axes.
//!
//! Both are settled by the objects that lie farthest out, so that every solver and every processor
//! draws the same map.

use sch_base::vectors::{add_scaled, dot, largest_magnitude, mean_row, scale};
use sch_base::{Matrix, Result};
use sch_core::internal::linalg::Eigen;

/// Turning more tied axes than this would cost more than finding them.
const MOST_AXES_TURNED: usize = 64;
/// Two eigenvalues tie within this share of the larger, plus this share of the matrix's norm.
const TIED_EIGENVALUES: f64 = 1e-9;
const EIGENVALUE_ROUNDING: f64 = 1e-14;
/// Coordinates tie within this multiple of the solver's residual, but between these relative bounds.
const ERROR_PER_RESIDUAL: f64 = 1000.0;
const NARROWEST_TIE: f64 = 1e-9;
const WIDEST_TIE: f64 = 1e-4;
/// Objects whose squared lengths within an eigenspace differ by less than this share tie as pivots.
const TIED_PIVOTS: f64 = 1e-6;

pub(crate) fn tied(larger: f64, smaller: f64, norm: f64) -> bool {
    larger - smaller <= TIED_EIGENVALUES * larger + EIGENVALUE_ROUNDING * norm
}

/// Reverses each axis whose largest coordinate in absolute value is negative, and returns those axes.
/// The first object wins a tie, which is as wide as the error that the solver's residual leaves.
pub(crate) fn fix_signs(coordinates: &mut Matrix, residual: f64) -> Vec<usize> {
    let axes = negative_axes(coordinates, residual);
    for &axis in &axes {
        for i in 0..coordinates.rows() {
            // Unlike negation, subtraction makes no −0.
            coordinates[(i, axis)] = 0.0 - coordinates[(i, axis)];
        }
    }
    axes
}

fn negative_axes(coordinates: &Matrix, residual: f64) -> Vec<usize> {
    let mut largest = vec![0.0f64; coordinates.columns()];
    for row in coordinates.iter_rows() {
        for (largest, x) in largest.iter_mut().zip(row) {
            *largest = largest.max(x.abs());
        }
    }
    let slack = (ERROR_PER_RESIDUAL * residual).clamp(NARROWEST_TIE, WIDEST_TIE);
    let is_negative = |&axis: &usize| {
        let mut column = coordinates.iter_rows().map(|row| row[axis]);
        column.find(|x| x.abs() >= largest[axis] * (1.0 - slack)).is_some_and(|x| x < 0.0)
    };
    (0..coordinates.columns()).filter(is_negative).collect()
}

/// Drops all but the first `axes` eigenvectors, once those that tie are turned. The values all stay.
pub(crate) fn keep_axes(eigen: &mut Eigen, axes: usize) -> Result<()> {
    turn_tied_axes(eigen, axes);
    let n = eigen.vectors.columns();
    eigen.vectors = Matrix::from_vec(axes, n, eigen.vectors.as_slice()[..axes * n].to_vec())?;
    Ok(())
}

/// Turns the first `axes` vectors within each eigenspace, so that each passes through the object
/// that lies farthest out. Without this, rounding would decide how a symmetric cloud is turned.
fn turn_tied_axes(eigen: &mut Eigen, axes: usize) {
    let norm = eigen.norm();
    let mut first = 0;
    while first < axes {
        let multiplicity = (first..eigen.vectors.rows())
            .take_while(|&k| tied(eigen.values[first], eigen.values[k], norm))
            .count();
        let turned = multiplicity.min(axes - first);
        if multiplicity > 1 && turned <= MOST_AXES_TURNED {
            let n = eigen.vectors.columns();
            let space = Matrix::from_fn(multiplicity, n, |k, i| eigen.vectors[(first + k, i)]);
            for (k, vector) in pivoted_basis(&space, turned).iter().enumerate() {
                eigen.vectors.row_mut(first + k).copy_from_slice(vector);
            }
        }
        first += multiplicity.max(1);
    }
}

/// The pivoted Cholesky factor of the projector on the rows of `space`, which no rotation changes.
fn pivoted_basis(space: &Matrix, count: usize) -> Vec<Vec<f64>> {
    // The projector's diagonal, less what the basis so far accounts for.
    let mut diagonal = vec![0.0; space.columns()];
    for row in space.iter_rows() {
        for (entry, x) in diagonal.iter_mut().zip(row) {
            *entry += x * x;
        }
    }
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for _ in 0..count {
        let threshold = largest_magnitude(&diagonal) * (1.0 - TIED_PIVOTS);
        let pivot = diagonal.iter().position(|entry| entry.abs() >= threshold).unwrap_or(0);
        // The projector's column at the pivot.
        let mut vector = mean_row(space, |k| space[(k, pivot)]);
        for earlier in &basis {
            add_scaled(&mut vector, -earlier[pivot], earlier);
        }
        let length = dot(&vector, &vector).sqrt();
        scale(&mut vector, length.recip());
        for (entry, x) in diagonal.iter_mut().zip(&vector) {
            *entry -= x * x;
        }
        basis.push(vector);
    }
    basis
}

//! Fixing what the eigenproblem leaves free: the sign of each axis, and rotations among tied axes.
//!
//! Both are settled by the objects that lie farthest out, so that every solver and every processor
//! draws the same map.

use std::ops::Range;

use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{add_scaled, dot, largest_magnitude, mean_row, scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::Eigen;
use sch_core::internal::strip_height;

use crate::chunk::rows_of_a_loop;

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
pub(crate) fn fix_signs(
    coordinates: &mut Matrix,
    residual: f64,
    cx: &Context,
) -> Result<Vec<usize>> {
    let axes = negative_axes(coordinates, residual, cx)?;
    if axes.is_empty() {
        return Ok(axes);
    }
    let width = coordinates.columns();
    let mut signs = vec![1.0; width];
    axes.iter().for_each(|&axis| signs[axis] = -1.0);
    let signs = signs.repeat(rows_of_a_loop(width));
    parallel::for_each(
        cx,
        coordinates.as_mut_slice().chunks_mut(strip_height(width) * width),
        |strip| {
            for rows in strip.chunks_mut(signs.len()) {
                // Adding 0 turns −0 into 0.
                rows.iter_mut().zip(&signs).for_each(|(x, sign)| *x = *x * sign + 0.0);
            }
            Ok(())
        },
    )?;
    Ok(axes)
}

fn negative_axes(coordinates: &Matrix, residual: f64, cx: &Context) -> Result<Vec<usize>> {
    let (n, axes) = coordinates.shape();
    let strips = parallel::map(cx, blocks(n, strip_height(axes)), |rows| {
        let mut chains = vec![0.0f64; rows_of_a_loop(axes) * axes];
        for group in
            coordinates.as_slice()[rows.start * axes..rows.end * axes].chunks(chains.len().max(1))
        {
            for (largest, x) in chains.iter_mut().zip(group) {
                *largest = if x.abs() > *largest { x.abs() } else { *largest };
            }
        }
        let of_axis =
            |axis: usize| chains.iter().skip(axis).step_by(axes).copied().fold(0.0, f64::max);
        let largest = Vec::from_iter((0..axes).map(of_axis));
        Ok((rows, largest))
    })?;
    let slack = (ERROR_PER_RESIDUAL * residual).clamp(NARROWEST_TIE, WIDEST_TIE);
    let is_negative = |&axis: &usize| {
        let least =
            (1.0 - slack) * strips.iter().map(|(_, largest)| largest[axis]).fold(0.0, f64::max);
        let reaching = strips.iter().filter(|(_, largest)| largest[axis] >= least);
        let mut column =
            reaching.flat_map(|(rows, _)| rows.clone()).map(|i| coordinates[(i, axis)]);
        column.find(|x| x.abs() >= least).is_some_and(|x| x < 0.0)
    };
    Ok((0..axes).filter(is_negative).collect())
}

/// The eigenvectors that the first `axes` need: their own, and those that may tie with the last.
pub(crate) fn vectors_needed(values: &[f64], axes: usize) -> usize {
    let Some(last) = axes.checked_sub(1) else { return 0 };
    let norm = largest_magnitude(values);
    axes + values[axes..].iter().take_while(|value| tied(values[last], **value, norm)).count()
}

/// Drops all but the first `axes` eigenvectors. The values all stay.
///
/// Those that tie are first turned within their eigenspace, so that each passes through the object that lies
/// farthest out. Without this, rounding would decide how a symmetric cloud is turned.
pub(crate) fn keep_axes(eigen: &mut Eigen, axes: usize) -> Result<()> {
    for (run, turned) in tied_runs(eigen, axes) {
        let space = Matrix::from_rows(&Vec::from_iter(run.clone().map(|k| eigen.vectors.row(k))))?;
        for (axis, vector) in run.zip(pivoted_basis(&space, turned)) {
            eigen.vectors.row_mut(axis).copy_from_slice(&vector);
        }
    }
    eigen.keep_vectors(axes)
}

/// The eigenspaces that are to be turned, each with the number of the first `axes` that lie in it.
pub(crate) fn tied_runs(eigen: &Eigen, axes: usize) -> Vec<(Range<usize>, usize)> {
    let norm = eigen.norm();
    let mut runs = Vec::new();
    let mut first = 0;
    while first < axes {
        let multiplicity = (first..eigen.vectors.rows())
            .take_while(|&k| tied(eigen.values[first], eigen.values[k], norm))
            .count();
        let turned = multiplicity.min(axes - first);
        if multiplicity > 1 && turned <= MOST_AXES_TURNED {
            runs.push((first..first + multiplicity, turned));
        }
        first += multiplicity.max(1);
    }
    runs
}

/// The pivoted Cholesky factor of the projector on the rows of `space`, which no rotation changes.
pub(crate) fn pivoted_basis(space: &Matrix, count: usize) -> Vec<Vec<f64>> {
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

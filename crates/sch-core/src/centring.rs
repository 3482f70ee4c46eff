//! Double centring, and the zero-diagonal form of a matrix.
//!
//! For masses `a` that sum to 1, the centring matrix is `H(a) = I − 1a′`. Squared distances `D` give
//! the scalar products about the barycentre of `a` as `B = −½ H(a) D H(a)′`.

use sch_base::symmetry::{require_finite, require_square};
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result};

use crate::rows::{change_rows, map_rows};

/// `ĉ_ij = c_ij − ½c_ii − ½c_jj`, which has the same scalar products as `C`.
///
/// ```
/// use sch_core::{Matrix, zero_diagonal_form};
///
/// let costs = Matrix::from_rows(&[[2.0, 7.0], [7.0, 4.0]])?;
/// assert_eq!(zero_diagonal_form(costs)?.row(0), [0.0, 4.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If the matrix is empty, not square or not finite.
pub fn zero_diagonal_form(mut costs: Matrix) -> Result<Matrix> {
    require_square(&costs, "costs")?;
    require_finite(&costs, "cost")?;
    map_with_diagonal(&mut costs, |c_ij, c_ii, c_jj| c_ij - (0.5 * c_ii + 0.5 * c_jj));
    require_finite(&costs, "cost less its diagonal")?;
    Ok(costs)
}

/// Replaces a symmetric `M` by `factor·H(a) M H(a)′`.
pub fn centre(matrix: &mut Matrix, origin: &[f64], factor: f64) {
    let offsets = offsets(&Vec::from_iter(matrix.iter_rows().map(|row| dot(row, origin))), origin);
    for (i, row_offset) in offsets.iter().enumerate() {
        for (entry, column_offset) in matrix.row_mut(i).iter_mut().zip(&offsets) {
            *entry = factor * (*entry - (row_offset + column_offset));
        }
    }
}

/// Replaces squared distances `D` by `√(f_i f_j)·B_ij`, given the `roots` of the weights `f`. Returns `Da`.
pub fn into_weighted_products(
    matrix: &mut Matrix,
    origin: &[f64],
    roots: &[f64],
    cx: &Context,
) -> Result<Vec<f64>> {
    let means = map_rows(matrix, cx, |_, row| dot(row, origin))?;
    let offsets = offsets(&means, origin);
    change_rows(matrix, cx, |i, row| {
        for ((entry, offset), root) in row.iter_mut().zip(&offsets).zip(roots) {
            *entry = -0.5 * (*entry - (offsets[i] + offset)) * (roots[i] * root);
        }
    })?;
    Ok(means)
}

/// What centring takes from each row and from each column, given the `means` `Ma`.
fn offsets(means: &[f64], origin: &[f64]) -> Vec<f64> {
    let half_mean = 0.5 * dot(means, origin);
    means.iter().map(|mean| mean - half_mean).collect()
}

/// The scalar products about the mean, `B = −½ HCH`, of squared distances or costs `C`.
pub(crate) fn about_the_mean(mut costs: Matrix) -> Matrix {
    let n = costs.rows();
    centre(&mut costs, &vec![1.0 / n as f64; n], -0.5);
    costs
}

/// Replaces `z` by `Hz`, which sums to 0.
pub(crate) fn centre_vector(vector: &mut [f64]) {
    let mean = vector.iter().sum::<f64>() / vector.len() as f64;
    for entry in vector {
        *entry -= mean;
    }
}

/// Replaces each `m_ij` by `function(m_ij, m_ii, m_jj)`.
pub(crate) fn map_with_diagonal(
    matrix: &mut Matrix,
    mut function: impl FnMut(f64, f64, f64) -> f64,
) {
    let diagonal: Vec<f64> = (0..matrix.rows()).map(|i| matrix[(i, i)]).collect();
    for (i, &m_ii) in diagonal.iter().enumerate() {
        for (entry, &m_jj) in matrix.row_mut(i).iter_mut().zip(&diagonal) {
            *entry = function(*entry, m_ii, m_jj);
        }
    }
}

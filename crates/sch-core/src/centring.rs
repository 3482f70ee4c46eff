//! Double centring, and the zero-diagonal form of a matrix.

use sch_base::symmetry::{require_finite, require_square};
use sch_base::vectors::dot;
use sch_base::{Matrix, Result};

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
    map_with_diagonal(&mut costs, |cost, own, other| cost - (0.5 * own + 0.5 * other));
    require_finite(&costs, "cost less its diagonal")?;
    Ok(costs)
}

/// Replaces a symmetric `M` by `factor·H(a) M H(a)′`.
pub fn centre(matrix: &mut Matrix, origin: &[f64], factor: f64) {
    let mut offsets: Vec<f64> = matrix.iter_rows().map(|row| dot(row, origin)).collect();
    let half_mean = 0.5 * dot(&offsets, origin);
    offsets.iter_mut().for_each(|offset| *offset -= half_mean);
    for (i, own) in offsets.iter().enumerate() {
        for (entry, other) in matrix.row_mut(i).iter_mut().zip(&offsets) {
            *entry = factor * (*entry - (own + other));
        }
    }
}

/// Replaces each `m_ij` by `function(m_ij, m_ii, m_jj)`.
pub(crate) fn map_with_diagonal(
    matrix: &mut Matrix,
    mut function: impl FnMut(f64, f64, f64) -> f64,
) {
    let diagonal: Vec<f64> = (0..matrix.rows()).map(|i| matrix[(i, i)]).collect();
    for (i, &own) in diagonal.iter().enumerate() {
        for (entry, &other) in matrix.row_mut(i).iter_mut().zip(&diagonal) {
            *entry = function(*entry, own, other);
        }
    }
}

//! From distances to scalar products, and back.

use crate::internal::evaluate;
use crate::internal::linalg::dot;
use crate::symmetry::{require_finite, require_square};
use crate::{Context, Distribution, Gram, Matrix, Pairwise, Result};

/// `B(a) = −½ H(a) D H(a)′`, with `H(a) = I − 1a′`: the scalar products about the barycentre of
/// `origin`. They are positive definite exactly when the distances are Euclidean.
///
/// ```
/// use sch_core::{Context, Distribution, Matrix, SquaredDistances, scalar_products};
///
/// let cx = Context::new();
/// let d = SquaredDistances::from_distances(Matrix::from_rows(&[[0.0, 2.0], [2.0, 0.0]])?, &cx)?;
/// let about_the_middle = scalar_products(&d, &Distribution::uniform(2)?, &cx)?;
/// assert_eq!(about_the_middle.values().row(0), [1.0, -1.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If the origin does not have one mass for each object, or the matrix is beyond a budget.
pub fn scalar_products(source: &dyn Pairwise, origin: &Distribution, cx: &Context) -> Result<Gram> {
    let origin = origin.over(source.objects())?;
    let mut matrix = evaluate::symmetric(source, cx)?;
    centre(&mut matrix, origin, -0.5);
    Gram::computed(matrix, source.guarantee().is_euclidean())
}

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

/// Replaces a kernel by its squared distances, and counts the pairs that were clearly negative.
pub(crate) fn kernel_to_squared(kernel: &mut Matrix) -> usize {
    let mut negative = 0;
    map_with_diagonal(kernel, |value, own, other| {
        let squared = (own - value) + (other - value);
        negative += usize::from(
            squared
                < -1e-12 * Some(own.abs() + other.abs()).filter(|size| *size > 0.0).unwrap_or(1.0),
        );
        if squared < 0.0 { 0.0 } else { squared }
    });
    negative / 2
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

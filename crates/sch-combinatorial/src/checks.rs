//! Checks that the families share.

use sch_base::resources::budget::reserve;
use sch_base::text::Exact;
use sch_base::vectors::{LEAST_TO_SQUARE, dot, largest_difference, length, require_spread};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};

/// Beyond this many distinct items, the ground kernel is not tested and nothing is promised.
const MOST_TESTED_ITEMS: usize = 2000;

pub(crate) fn non_negative(what: &str, value: f64) -> Result<f64> {
    if (0.0..=1e150).contains(&value) {
        return Ok(value.abs());
    }
    Err(invalid_parameter!("{what} must be from 0 to 1e150, not {}", Exact(value)))
}

pub(crate) fn positive(what: &str, value: f64) -> Result<f64> {
    if (1e-150..=1e150).contains(&value) {
        return Ok(value);
    }
    Err(invalid_parameter!("{what} must be from 1e-150 to 1e150, not {}", Exact(value)))
}

/// A checked copy of the points of a series or a set.
pub(crate) fn points(points: &Matrix) -> Result<Matrix> {
    require_values(points).map(|()| points.clone())
}

/// Sums of the squares of larger values could overflow.
pub(crate) const LARGEST_VALUE: f64 = 1e135;

/// Refuses values that are missing, or too large to square and sum.
pub(crate) fn require_values(points: &Matrix) -> Result<()> {
    match points.as_slice().iter().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE) {
        None => Ok(()),
        Some(k) => {
            let (point, value) = (k / points.columns() + 1, Exact(points.as_slice()[k]));
            Err(invalid_data!(
                "its point number {point} has the value {value}; fill it in, or change the unit"
            ))
        }
    }
}

/// Refuses series or sets that differ, but by too little to square. Also refuses them if all their
/// points lie within `resolution`, below which a kernel cannot tell points apart.
pub(crate) fn scale(objects: &[&Matrix], resolution: f64, parameter: &str) -> Result<()> {
    let Some(first) = objects.iter().find(|object| object.rows() > 0) else { return Ok(()) };
    let extent = |object: &Matrix| {
        object.iter_rows().map(|point| largest_difference(point, first.row(0))).fold(0.0, f64::max)
    };
    let (mut spread, own_extent) = (0.0f64, extent(first));
    for object in objects {
        spread = spread.max(if object.shape() == first.shape() {
            largest_difference(object.as_slice(), first.as_slice())
        } else {
            extent(object).max(own_extent)
        });
        if spread >= LEAST_TO_SQUARE.max(2.0 * resolution) {
            return Ok(());
        }
    }
    require_spread(spread, LEAST_TO_SQUARE)?;
    let extent = objects.iter().map(|object| extent(object)).fold(0.0, f64::max);
    if spread == 0.0 || extent >= resolution {
        return Ok(());
    }
    Err(invalid_data!(
        "the points differ by at most {extent:.1e}, which is lost in rounding at this {parameter}"
    )
    .or("change the unit")
    .or(format!("lower the {parameter}")))
}

/// Checks that the row of a table fits in the memory budget. Short ones are not worth the time.
#[inline]
pub(crate) fn row_fits(values: f64, cx: &Context) -> Result<()> {
    if values > 1e5 {
        reserve(cx, values, "a row of their table", "take shorter ones")?;
    }
    Ok(())
}

pub(crate) fn same_dimension(x: &Matrix, y: &Matrix) -> Result<()> {
    if x.columns() == y.columns() || x.rows().min(y.rows()) == 0 {
        return Ok(());
    }
    Err(invalid_data!(
        "their points have {} and {} dimensions, but must have the same",
        x.columns(),
        y.columns()
    ))
}

/// Whether `exp(−cost/T)` is positive definite on `count` items, to rounding.
pub(crate) fn ground_is_definite(
    count: usize,
    temperature: f64,
    cost: impl Fn(usize, usize) -> f64,
) -> bool {
    if temperature == 0.0 || count > MOST_TESTED_ITEMS {
        return false;
    }
    let symmetric = (0..count).all(|i| (0..i).all(|j| cost(i, j) == cost(j, i)));
    let normalised =
        |i, j| ((0.5 * cost(i, i) + 0.5 * cost(j, j) - cost(i, j)) / temperature).exp();
    symmetric && is_semidefinite(Matrix::from_fn(count, count, normalised))
}

/// Whether a symmetric matrix with a unit diagonal and no negative entry has no eigenvalue below
/// −10⁻¹⁴ times its largest. That holds exactly when the matrix has a Cholesky factor after this
/// tolerance is added to its diagonal.
fn is_semidefinite(mut matrix: Matrix) -> bool {
    // An entry well above the diagonal rules it out at once, and could overflow below.
    if !matrix.as_slice().iter().all(|entry| *entry <= 2.0) {
        return false;
    }
    let (n, tolerance) = (matrix.rows(), 1e-14 * largest_eigenvalue(&matrix));
    for i in 0..n {
        let (above, rest) = matrix.as_mut_slice().split_at_mut(i * n);
        let row = &mut rest[..=i];
        for (j, earlier) in above.chunks(n).enumerate() {
            row[j] = (row[j] - dot(&row[..j], &earlier[..j])) / earlier[j];
        }
        let pivot = row[i] + tolerance - dot(&row[..i], &row[..i]);
        if pivot.is_nan() || pivot <= 0.0 {
            return false;
        }
        row[i] = pivot.sqrt();
    }
    true
}

/// An estimate by power iteration. The leading eigenvector of a matrix with no negative entry has
/// none either, so a constant vector is a good start.
fn largest_eigenvalue(matrix: &Matrix) -> f64 {
    let mut vector = vec![1.0; matrix.rows()];
    for _ in 0..12 {
        let length = length(&vector);
        vector = matrix.iter_rows().map(|row| dot(row, &vector) / length).collect();
    }
    length(&vector)
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;
    use sch_core::internal::linalg::symmetric_eigen;

    use super::*;

    /// Kernels `exp(−|x − y|^p/T)` are definite for `p ≤ 2`, and nearly singular at a high `T`.
    #[test]
    fn the_verdict_is_that_of_the_eigenvalues() {
        let (mut random, mut verdicts) = (Random::new(0), [0, 0]);
        for n in [1, 2, 3, 5, 20, 64, 200] {
            for power in [0.5, 1.0, 2.0, 2.001, 2.5, 4.0] {
                for temperature in [1e-3, 0.1, 1.0, 30.0, 1e4, 1e9, 1e20] {
                    // Some points coincide, which makes the matrix exactly singular.
                    let x: Vec<f64> = (0..n).map(|_| random.index(2 * n) as f64 / 8.0).collect();
                    let cost = |i: usize, j: usize| (x[i] - x[j]).abs().powf(power);
                    let kernel = Matrix::from_fn(n, n, |i, j| (-cost(i, j) / temperature).exp());
                    let values = symmetric_eigen(kernel, None).unwrap().values;
                    let (least, verdict) =
                        (values[n - 1] / values[0], ground_is_definite(n, temperature, cost));
                    // Right at the tolerance, rounding decides in either method.
                    if !(-1.2e-14..-0.8e-14).contains(&least) {
                        assert_eq!(
                            verdict,
                            least >= -1e-14,
                            "{n}, {power}, {temperature}: {least}"
                        );
                        verdicts[usize::from(verdict)] += 1;
                    }
                }
            }
        }
        assert!(verdicts[0] > 50 && verdicts[1] > 50);
    }

    #[test]
    fn a_kernel_that_overflows_or_is_not_symmetric_is_not_definite() {
        assert!(!ground_is_definite(3, 1e-3, |i, j| if i == j { 0.0 } else { -9.0 }));
        assert!(!ground_is_definite(3, 1.0, |i, j| if i < j { 9.0 } else { 0.0 }));
        assert!(!ground_is_definite(3, 1.0, |_, _| f64::INFINITY));
        assert!(ground_is_definite(0, 1.0, |_, _| 0.0));
    }
}

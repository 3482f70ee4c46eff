//! Checks that the families share.

use sch_core::internal::linalg::symmetric_eigen;
use sch_core::internal::text::Exact;
use sch_core::{Matrix, Result, invalid_data, invalid_parameter};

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

/// Checks the points of a series or a set.
pub(crate) fn points(points: &Matrix) -> Result<Matrix> {
    match points.as_slice().iter().position(|value| value.is_nan() || value.abs() > 1e135) {
        None => Ok(points.clone()),
        Some(k) => {
            let (point, value) = (k / points.columns() + 1, Exact(points.as_slice()[k]));
            Err(invalid_data!(
                "its point number {point} has the value {value}; fill it in, or change the unit"
            ))
        }
    }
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
    let eigen = symmetric_eigen(Matrix::from_fn(count, count, normalised), None);
    symmetric
        && eigen
            .is_ok_and(|eigen| eigen.values.iter().all(|value| *value >= -1e-14 * eigen.values[0]))
}

//! The checks of parameters and of points that the families share.

use sch_base::resources::budget::reserve;
use sch_base::text::Exact;
use sch_base::vectors::{LEAST_TO_SQUARE, largest_difference, require_spread};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};

/// The range of a parameter, within which its square and its inverse are finite.
pub(crate) const LEAST_PARAMETER: f64 = 1e-150;
pub(crate) const LARGEST_PARAMETER: f64 = 1e150;
/// A shorter row of a table is not worth checking against the memory budget.
const LEAST_CHECKED_ROW: f64 = 1e5;

pub(crate) fn non_negative(what: &str, value: f64) -> Result<f64> {
    if (0.0..=LARGEST_PARAMETER).contains(&value) {
        return Ok(value.abs());
    }
    Err(invalid_parameter!("{what} must be from 0 to 1e150, not {}", Exact(value)))
}

pub(crate) fn positive(what: &str, value: f64) -> Result<f64> {
    if (LEAST_PARAMETER..=LARGEST_PARAMETER).contains(&value) {
        return Ok(value);
    }
    Err(invalid_parameter!("{what} must be from 1e-150 to 1e150, not {}", Exact(value)))
}

/// A checked copy of the points of a series or a set.
pub(crate) fn points(points: &Matrix) -> Result<Matrix> {
    require_values(points).map(|()| points.clone())
}

/// Refuses a series that is empty, or has a value that cannot be used.
pub(crate) fn require_series(series: &Matrix) -> Result<()> {
    if series.as_slice().is_empty() {
        return Err(invalid_data!("the series is empty").or("remove it"));
    }
    require_values(series)
}

/// Sums of the squares of larger values could overflow.
pub(crate) const LARGEST_VALUE: f64 = 1e135;

/// Refuses values that are missing, or too large to square and sum.
pub(crate) fn require_values(points: &Matrix) -> Result<()> {
    match points.as_slice().iter().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE) {
        None => Ok(()),
        Some(k) => {
            let point = k / points.columns() + 1;
            let value = Exact(points.as_slice()[k]);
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
    let enough = LEAST_TO_SQUARE.max(2.0 * resolution);
    // The distance of the farthest point from the first of all, or of any that is far enough.
    let extent = |object: &Matrix| {
        let distances = object.iter_rows().map(|point| largest_difference(point, first.row(0)));
        let far_enough = distances.clone().find(|distance| *distance >= enough);
        far_enough.unwrap_or_else(|| distances.fold(0.0, f64::max))
    };
    let mut spread = 0.0f64;
    let first_extent = extent(first);
    for object in objects {
        spread = spread.max(if object.shape() == first.shape() {
            largest_difference(object.as_slice(), first.as_slice())
        } else {
            extent(object).max(first_extent)
        });
        if spread >= enough {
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

/// Checks that a table's row of so many values fits in the memory budget.
#[inline]
pub(crate) fn row_fits(values: f64, cx: &Context) -> Result<()> {
    if values > LEAST_CHECKED_ROW {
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

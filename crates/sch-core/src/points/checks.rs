//! What a table must be for its distances to be computed.

use std::ops::Range;

use sch_base::resources::budget::reserve;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::Isa;
use sch_base::vectors::{largest_difference, largest_magnitude, require_spread};
use sch_base::{Context, Matrix, Numbers, Result, SparseMatrix, invalid_data};

use super::formula::Formula;
use super::passes::rows_of_a_job;

/// Beyond this, sums of squared distances could overflow.
pub(super) const LARGEST_VALUE: f64 = 1e135;

/// Refuses a table that is empty, or has a value that is not finite or is too large to square.
pub(crate) fn validate(points: &Matrix) -> Result<()> {
    validate_rows(points, 0..points.rows())
}

/// The same on the context's threads.
fn validate_in_parallel(points: &Matrix, cx: &Context) -> Result<()> {
    let jobs = blocks(points.rows(), rows_of_a_job(points.shape(), cx));
    if jobs.len() <= 1 || matches!(points.numbers(), Numbers::Bytes([_, ..])) {
        return validate(points);
    }
    parallel::for_each(cx, jobs, |rows| validate_rows(points, rows))
}

fn validate_rows(points: &Matrix, rows: Range<usize>) -> Result<()> {
    let (n, p) = points.shape();
    if n == 0 || p == 0 {
        return Err(invalid_data!("the table is empty: {n} objects with {p} features"));
    }
    let numbers = points.numbers().part(rows.start * p..rows.end * p);
    if let Numbers::Bytes(_) = numbers {
        return Ok(());
    }
    let at_fault = Isa::detect().apart(
        #[inline(always)]
        || match numbers {
            // No finite `f32` is too large.
            Numbers::Singles(_) => numbers.find(|x| !(x as f32).is_finite()),
            _ => numbers.find(|x| x.is_nan() | (x.abs() > LARGEST_VALUE)),
        },
    );
    let Some(k) = at_fault else { return Ok(()) };
    let value = numbers.get(k);
    let error = if value.is_finite() {
        invalid_data!("{value:e} is too large to square safely; change the unit")
    } else {
        invalid_data!("the value is {value}").or("fill it in").or("remove the object")
    };
    Err(error.at_object(rows.start + k / p).at_feature(k % p))
}

/// Whether its values can be squared. Any other table is checked, and refused, as a dense one.
pub(super) fn is_of_usual_size(table: &SparseMatrix) -> bool {
    (LARGEST_VALUE.recip()..=LARGEST_VALUE).contains(&largest_magnitude(table.values()))
}

/// Checks the points, and that there is room for a working copy of them.
pub(super) fn admit(points: &Matrix, cx: &Context) -> Result<()> {
    let (n, p) = points.shape();
    let what = format_args!("a working copy of {n} objects with {p} features");
    reserve(cx, n as f64 * (p as f64 + 1.0), what, "take a sample")?;
    validate_in_parallel(points, cx)
}

/// Whether all the rows equal `first`. If not, one must differ by enough to square.
pub(super) fn all_equal(features: &Matrix, first: &[f64], formula: Formula) -> Result<bool> {
    // Bray-Curtis divides by the totals before it squares.
    let unit = if formula == Formula::BrayCurtis { first.iter().sum() } else { 1.0 };
    let least = unit / LARGEST_VALUE;
    let mut spread = 0.0f64;
    let mut buffer = Vec::new();
    for i in 0..features.rows() {
        spread =
            spread.max(largest_difference(features.numbers_of_row(i).read(&mut buffer), first));
        if spread > least {
            break;
        }
    }
    require_spread(spread, least)?;
    Ok(spread == 0.0)
}

//! The ranges that the locations and values of a spectral measure must lie in.

use std::ops::RangeInclusive;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

/// The range of a scale, within which its square neither overflows nor vanishes.
pub(crate) const SCALES: RangeInclusive<f64> = 1e-150..=1e150;

pub(crate) fn require_location(rate: f64) -> Result<()> {
    if rate == 0.0 || SCALES.contains(&rate) {
        return Ok(());
    }
    Err(invalid_data!("λ = {} is out of range; it must be 0, or from 1e-150 to 1e150", Exact(rate)))
}

/// Returns the value that a measure has at `rate`, if that is finite and not negative.
pub(crate) fn require_non_negative(rate: f64, value: f64) -> Result<f64> {
    if (0.0..f64::INFINITY).contains(&value) {
        return Ok(value);
    }
    let at = Exact(rate);
    let shown = Exact(value);
    if value < 0.0 {
        return Err(invalid_data!(
            "the measure is negative ({shown}) at λ = {at}; only a non-negative one keeps \
             distances Euclidean"
        ));
    }
    Err(invalid_data!(
        "the measure is {shown} at λ = {at}; avoid the overflow, or end the support there"
    ))
}

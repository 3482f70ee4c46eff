//! The ranges that the locations and values of a spectral measure must lie in.

use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

pub(crate) fn require_location(rate: f64) -> Result<()> {
    if rate == 0.0 || (1e-150..=1e150).contains(&rate) {
        return Ok(());
    }
    Err(invalid_data!("λ = {} is out of range; it must be 0, or from 1e-150 to 1e150", Exact(rate)))
}

pub(crate) fn require_non_negative(rate: f64, value: f64) -> Result<f64> {
    let (at, shown) = (Exact(rate), Exact(value));
    match value {
        _ if (0.0..f64::INFINITY).contains(&value) => Ok(value),
        ..0.0 => Err(invalid_data!(
            "the measure is negative ({shown}) at λ = {at}; only a non-negative one keeps distances Euclidean"
        )),
        _ => Err(invalid_data!(
            "the measure is {shown} at λ = {at}; avoid the overflow, or end the support there"
        )),
    }
}

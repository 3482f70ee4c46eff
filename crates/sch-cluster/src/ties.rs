//! Choices that rounding does not decide.
//!
//! Values that are equal on paper come out a few digits apart, in a way that depends on the instruction set
//! and on the unit. So values within [`TIE`] of each other count as equal, and the first of them wins.

use crate::loops::{first_at_most, minimum};

/// Far more than computing a distance loses, even of values such as 2001.1 and 2001.2.
pub(crate) const TIE: f64 = 1e-11;

/// Whether `value` is less than `bound`, which is not negative, by more than a tie.
#[inline]
pub(crate) fn is_clearly_less(value: f64, bound: f64) -> bool {
    value < bound * (1.0 - TIE)
}

/// The greatest value that ties with `value`, which is not negative.
#[inline]
pub(crate) fn with_ties(value: f64) -> f64 {
    value * (1.0 + TIE)
}

/// The position of the first value that ties with the least.
pub(crate) fn first_least(values: &[f64]) -> usize {
    let least = minimum(values);
    first_at_most(values, least + TIE * least.abs()).unwrap_or(0)
}

/// The same for values that are differences, whose errors go with the size of their terms: those within
/// `slack` of the least tie with it.
pub(crate) fn first_least_within(values: &[f64], slack: f64) -> usize {
    first_at_most(values, minimum(values) + slack).unwrap_or(0)
}

//! Choices that rounding does not decide.
//!
//! Values that are equal on paper come out a few digits apart, in a way that depends on the instruction set
//! and on the unit. So values within [`TIE`] of each other count as equal, and the first of them wins.

/// Far more than computing a distance loses, even of values such as 2001.1 and 2001.2.
pub(crate) const TIE: f64 = 1e-11;

/// Whether `value` is less than `bound`, which is not negative, by more than a tie.
#[inline]
pub(crate) fn is_clearly_less(value: f64, bound: f64) -> bool {
    value < bound * (1.0 - TIE)
}

/// The position of the first value that ties with the least.
pub(crate) fn first_least(values: &[f64]) -> usize {
    let least = minimum(values);
    first_within(values, least + TIE * least.abs())
}

/// The same for values that are differences, whose errors go with the size of their terms: those within
/// `slack` of the least tie with it.
pub(crate) fn first_least_within(values: &[f64], slack: f64) -> usize {
    first_within(values, minimum(values) + slack)
}

fn first_within(values: &[f64], bound: f64) -> usize {
    values.iter().position(|value| *value <= bound).unwrap_or(0)
}

fn minimum(values: &[f64]) -> f64 {
    values.iter().fold(f64::INFINITY, |least, &value| if value < least { value } else { least })
}

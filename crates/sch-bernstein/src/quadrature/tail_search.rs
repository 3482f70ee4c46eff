//! Finding the power law in which a density ends.
//!
//! The density is sampled at rates in a geometric progression, as far toward 0 or infinity as an `f64`
//! goes. A power law is a straight line of `ln g` against `ln λ`, whose slope is its exponent. The tail
//! starts at the first sample from which that slope stays the same. A density that falls to 0 faster
//! than any power has no tail.

use std::ops::Range;

use sch_base::Result;

use crate::ranges::require_non_negative;
use crate::tail::{End, Tail};

/// The ratio between the rates of two samples.
const STRIDE: f64 = 256.0;
/// The rates, and the values of the density, that are safely within the range of an `f64`.
const RATES: Range<f64> = 1e-295..1e295;
const SMALLEST_VALUE: f64 = 1e-280;
const LARGEST_VALUE: f64 = 1e290;

// These three count the decades between a rate and 1.
/// From here on, a formula may overflow although the density does not.
const OVERFLOW_DECADES: f64 = 30.0;
/// A rough power law that lasts this far is a tail, even if its formula then gives 0.
const FAR_DECADES: f64 = 60.0;
/// This is beyond any scale that a measure may have, so a law that holds here will go on holding.
const LAST_DECADES: f64 = 170.0;

/// Three values are in geometric progression if their two ratios agree within this.
const SAME_RATIO: f64 = 1e-14;
/// Two slopes that agree within this differ only by rounding.
const SAME_SLOPE: f64 = 1e-13;
/// The change between the last two slopes that a law may show if it underflows, and if it is far out.
const UNDERFLOW_DRIFT: f64 = 1e-6;
const FAR_DRIFT: f64 = 0.01;
/// An exponent with a larger error than this is not rounded to a whole number.
const WHOLE_EXPONENT_ERROR: f64 = 1e-11;

/// Follows a density from `start` to an end. Returns the rate as far as which numerical integration must
/// go, and the law that holds from there on, unless the density dies out.
pub(super) fn find_tail(
    density: impl Fn(f64) -> f64,
    start: f64,
    end: End,
) -> Result<(f64, Option<Tail>)> {
    let samples = Samples::new(density, start, end)?;
    let Some((first, last)) = samples.last_positive_run() else { return Ok((start, None)) };
    let is_cut_short = samples.overflowed && last + 1 == samples.values.len();
    let has_two_slopes = last >= first + 2;
    if !has_two_slopes && is_cut_short {
        return Err(end.may_diverge());
    }
    if !has_two_slopes || samples.dies_out_after(last) {
        return Ok((samples.rates[last] * samples.stride, None));
    }
    let tail = samples.fit(first, last, end).validate()?;
    Ok((tail.cut, Some(tail)))
}

/// A density's values, from the inside outward.
struct Samples {
    rates: Vec<f64>,
    values: Vec<f64>,
    /// The ratio of each rate to the one before.
    stride: f64,
    /// Whether the samples end because the formula overflowed.
    overflowed: bool,
}

impl Samples {
    fn new(density: impl Fn(f64) -> f64, start: f64, end: End) -> Result<Self> {
        let stride = if end == End::Zero { STRIDE.recip() } else { STRIDE };
        let mut samples = Self { rates: Vec::new(), values: Vec::new(), stride, overflowed: false };
        let mut rate = start;
        while RATES.contains(&rate) {
            let value = density(rate);
            let has_died = samples.values.last() == Some(&0.0);
            let may_overflow = has_died || decades(rate) > OVERFLOW_DECADES;
            let overflows = value.is_nan() || value > LARGEST_VALUE;
            if may_overflow && overflows {
                samples.overflowed = true;
                break;
            }
            samples.values.push(require_non_negative(rate, value)?);
            samples.rates.push(rate);
            if decades(rate) > LAST_DECADES && samples.end_in_a_power_law() {
                break;
            }
            rate *= stride;
        }
        Ok(samples)
    }

    fn end_in_a_power_law(&self) -> bool {
        let [.., a, b, c] = self.values[..] else { return false };
        (a / b * (c / b) - 1.0).abs() < SAME_RATIO
    }

    /// The first and the last index of the outermost run of values that have not underflowed.
    fn last_positive_run(&self) -> Option<(usize, usize)> {
        let last = self.values.iter().rposition(|value| *value > SMALLEST_VALUE)?;
        let gap = self.values[..last].iter().rposition(|value| *value <= SMALLEST_VALUE);
        Some((gap.map_or(0, |gap| gap + 1), last))
    }

    /// The slope of `ln g` against `ln λ` between two samples.
    fn slope(&self, inner: usize, outer: usize) -> f64 {
        let ratio = self.values[outer] / self.values[inner];
        let rise = if ratio.is_normal() {
            ratio.ln()
        } else {
            self.values[outer].ln() - self.values[inner].ln()
        };
        rise / ((outer - inner) as f64 * self.stride.ln())
    }

    /// Whether the density truly ends after the last positive sample. A power law that only underflows
    /// there does not.
    fn dies_out_after(&self, last: usize) -> bool {
        let slope = self.slope(last - 1, last);
        let drift = (self.slope(last - 2, last - 1) - slope).abs();
        let predicted_next = self.values[last] * self.stride.powf(slope);
        let law_underflows = predicted_next <= SMALLEST_VALUE && drift < UNDERFLOW_DRIFT;
        let law_is_far_out = decades(self.rates[last]) > FAR_DECADES && drift < FAR_DRIFT;
        let zeros_follow = last + 1 < self.values.len();
        zeros_follow && !law_underflows && !law_is_far_out
    }

    /// The power law at the end of a run of three or more positive samples.
    fn fit(&self, first: usize, last: usize, end: End) -> Tail {
        let last_slope = self.slope(last - 1, last);
        let slack = SAME_SLOPE * (1.0 + last_slope.abs());
        let mut cut = last;
        while cut > first && (self.slope(cut - 1, cut) - last_slope).abs() <= slack {
            cut -= 1;
        }
        let mut exponent;
        let mut exponent_error;
        if cut + 2 <= last {
            exponent = self.slope(cut, last);
            exponent_error = 4.0 * (self.slope(cut, cut + 1) - exponent).abs();
        } else {
            // The slope still drifts. Its change over the outer half of the run tells how much.
            let halfway = (first + last) / 2;
            cut = last;
            exponent = last_slope;
            exponent_error = 2.0 * (self.slope(halfway - 1, halfway) - last_slope).abs();
        }
        // Whether an integral is finite can turn on the exponent being exactly whole.
        let is_nearly_whole = (exponent - exponent.round()).abs() <= SAME_SLOPE;
        if is_nearly_whole && exponent_error <= WHOLE_EXPONENT_ERROR {
            exponent = exponent.round();
            exponent_error = 0.0;
        }
        Tail { end, cut: self.rates[cut], value: self.values[cut], exponent, exponent_error }
    }
}

fn decades(rate: f64) -> f64 {
    rate.log10().abs()
}

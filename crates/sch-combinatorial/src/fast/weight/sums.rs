//! Weights above temperature 0, which are sums of `exp(−cost/T)`.

use std::f64::consts::{LN_2, LOG2_E};

use sch_base::simd::math::split;
use sch_base::simd::{Arithmetic, Lanes};

use super::{Packed, Registers, Sum, Weight, in_one_register, lanes_of};

/// The precision of an `f64`, in bits. An error so far below a sum is lost in rounding.
pub(crate) const PRECISION: f64 = f64::MANTISSA_DIGITS as f64;
/// A term that is more powers of two below another is lost in their sum, whatever the mantissas.
pub(crate) const NEGLIGIBLE_EXPONENT: f64 = -640.0;

in_one_register!(Linear);

/// The sum of `exp(−cost/T)` itself. It may overflow, which shows, or underflow, which does not.
#[derive(Clone, Copy)]
pub(crate) struct Linear<A: Arithmetic>(pub Lanes<A>);

impl<A: Arithmetic> Packed<A> for Linear<A> {
    lanes_of!(f64, look_up_reals);
    const NONE: f64 = 0.0;

    fn of_cost(cost: f64, temperature: f64) -> f64 {
        (-cost / temperature).exp()
    }
}

impl<A: Arithmetic> Weight<A> for Linear<A> {
    const FREE: f64 = 1.0;

    /// Each underflow loses at most `2^LEAST_EXPONENT`, and all of them must be lost in rounding.
    fn to_cost(weight: f64, temperature: f64, gain: f64) -> Option<f64> {
        let logarithm = weight.ln();
        let trusted =
            weight.is_finite() && logarithm * LOG2_E > Self::LEAST_EXPONENT + gain + PRECISION;
        trusted.then_some(0.0 - temperature * logarithm)
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    #[inline(always)]
    fn both_or(self, other: Self, alternative: Self) -> Self {
        Self(self.0.mul_add(other.0, alternative.0))
    }
}

impl<A: Arithmetic> Sum<A> for Linear<A> {
    const LEAST_EXPONENT: f64 = -960.0;

    #[inline(always)]
    fn of_parts(mantissa: Lanes<A>, exponent: Lanes<A>) -> Self {
        Self(mantissa.scale(exponent))
    }
}

/// The same sum, with a power of two of its own in each lane, so that nothing is out of range. The
/// mantissa is positive, and [`Registers::tidy`] keeps it within `2^±260`.
#[derive(Clone, Copy)]
pub(crate) struct Wide<A: Arithmetic> {
    pub mantissa: Lanes<A>,
    pub exponent: Lanes<A>,
}

impl<A: Arithmetic> Registers<A> for Wide<A> {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) -> Self {
        Self {
            mantissa: combine(self.mantissa, other.mantissa),
            exponent: combine(self.exponent, other.exponent),
        }
    }

    #[inline(always)]
    fn tidy(self) -> Self {
        let (mantissa, exponent) = split(self.mantissa);
        Self { mantissa, exponent: self.exponent + exponent }
    }
}

impl<A: Arithmetic> Packed<A> for Wide<A> {
    type Scalar = (f64, f64);
    const NONE: (f64, f64) = (1.0, f64::NEG_INFINITY);

    fn of_cost(cost: f64, temperature: f64) -> (f64, f64) {
        let power = -cost / temperature * LOG2_E;
        if power.is_finite() {
            ((power - power.round()).exp2(), power.round())
        } else {
            (1.0, power)
        }
    }

    #[inline(always)]
    fn splat(simd: A, (mantissa, exponent): (f64, f64)) -> Self {
        Self { mantissa: simd.splat(mantissa), exponent: simd.splat(exponent) }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> (f64, f64) {
        (self.mantissa.view()[lane], self.exponent.view()[lane])
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, weight: (f64, f64)) {
        (self.mantissa.view_mut()[lane], self.exponent.view_mut()[lane]) = weight;
    }
}

impl<A: Arithmetic> Weight<A> for Wide<A> {
    const FREE: (f64, f64) = (1.0, 0.0);

    fn to_cost((mantissa, exponent): (f64, f64), temperature: f64, _: f64) -> Option<f64> {
        // With the mantissa near 1, the two terms cannot cancel.
        let shift = mantissa.log2().round();
        let logarithm = (mantissa * (-shift).exp2()).ln() + (exponent + shift) * LN_2;
        (exponent.abs() < -0.5 * Self::LEAST_EXPONENT).then_some(0.0 - temperature * logarithm)
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        // The sign of the difference picks the term to scale down. Two NONEs differ by NaN.
        let difference = self.exponent - other.exponent;
        let down = (difference | -0.0).max(difference.constant(NEGLIGIBLE_EXPONENT));
        let larger = difference.select_by_sign(other.mantissa, self.mantissa);
        let smaller = difference.select_by_sign(self.mantissa, other.mantissa);
        Self { mantissa: larger + smaller.scale(down), exponent: self.exponent.max(other.exponent) }
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl<A: Arithmetic> Sum<A> for Wide<A> {
    const LEAST_EXPONENT: f64 = -((1u64 << 50) as f64);

    #[inline(always)]
    fn of_parts(mantissa: Lanes<A>, exponent: Lanes<A>) -> Self {
        Self { mantissa, exponent }
    }
}

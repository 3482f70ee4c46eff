//! Exponentials, logarithms and powers on lanes, to a few units in the last place.
//!
//! Each reduces its argument to a short range by way of the binary exponent, and evaluates a polynomial
//! there. For an exponential, `x = k ln 2 + r` with a whole `k`, so `e^x = 2^k·e^r`. For a logarithm,
//! `x = 2^e·m`, and `ln m = 2 atanh s` with `s = (m − 1)/(m + 1)`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::lanes::{Arithmetic, Lanes, WHOLE};

/// With an integer in its low bits, this number is 2⁵² plus that integer.
const TWO_TO_52: f64 = (1u64 << 52) as f64;
/// What the bits of an `f64` add to its exponent.
const BIAS: f64 = 1023.0;
/// The bits of an `f64` that hold its mantissa.
const MANTISSA_BITS: f64 = f64::from_bits((1 << 52) - 1);
/// Below this, `1 − e^x` rounds to 1.
const LEAST_EXPONENT: f64 = -40.0;
/// Between these, a number and its powers are normal. [`power`] leaves the others to scalar code.
const LEAST_ORDINARY: f64 = 1e-300;
const LARGEST_ORDINARY: f64 = 1e300;

/// Adding this rounds to an integer, and leaves that plus the exponent bias in the low bits.
const ROUNDER: f64 = WHOLE + BIAS;

/// `e^r − 1` for `|r| ≤ ½ ln 2`, from a Chebyshev fit of `(e^r − 1 − r)/r²`.
#[inline(always)]
fn exp_m1_reduced<S: Arithmetic>(r: Lanes<S>) -> Lanes<S> {
    const FIT: [f64; 10] = [
        0.5000000000000001,
        0.16666666666666669,
        0.04166666666662413,
        0.008333333333330062,
        0.0013888888917213717,
        0.00019841269863053618,
        2.4801521295954376e-5,
        2.7557268459997064e-6,
        2.7620088445409746e-7,
        2.510038549551032e-8,
    ];
    (r * r).mul_add(r.polynomial(&FIT), r)
}

/// `1 − e^x` for `x ≤ 0`, accurate near 0.
#[inline(always)]
pub fn one_minus_exp<S: Arithmetic>(x: Lanes<S>) -> Lanes<S> {
    // x = k ln 2 + r. The rounding error of k ln 2 is scaled down by 2^k.
    let x = x.constant(LEAST_EXPONENT).max(x);
    let rounded = x.mul_add(x.constant(LOG2_E), x.constant(ROUNDER));
    let r = (rounded - ROUNDER).mul_add(x.constant(-LN_2), x);
    let scale = rounded.bits_to_exponent();
    (x.constant(1.0) - scale) - scale * exp_m1_reduced(r)
}

/// `(a, b)` with `2^−x = (a − bx)/(a + bx)` for `|x| ≤ ½`: Padé's approximant of degree 5.
#[inline(always)]
pub fn pade<S: Arithmetic>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    const SQUARE: f64 = LN_2 * LN_2;
    let q = x * x;
    let even = q
        .mul_add(x.constant(30.0 / LN_2), x.constant(3360.0 / (SQUARE * LN_2)))
        .mul_add(q, x.constant(30240.0 / (SQUARE * SQUARE * LN_2)));
    (even, (q + 420.0 / SQUARE).mul_add(q, x.constant(15120.0 / (SQUARE * SQUARE))))
}

/// A power of two, as `2^exponent` times a mantissa from `√½` to `√2`, which is right to 10⁻¹⁵.
#[derive(Clone, Copy)]
pub struct PowerOfTwo<S: Arithmetic> {
    /// A whole number.
    pub exponent: Lanes<S>,
    /// The exponent again, in the low bits.
    rounded: Lanes<S>,
    /// The mantissa is `2^−excess`.
    excess: Lanes<S>,
}

impl<S: Arithmetic> PowerOfTwo<S> {
    /// `2^(x·factor)`, for a product within ±2⁵⁰.
    #[inline(always)]
    pub fn of(x: Lanes<S>, factor: f64) -> Self {
        let rounded = x.mul_add(x.constant(factor), x.constant(WHOLE));
        let exponent = rounded - WHOLE;
        Self { exponent, rounded, excess: x.mul_add(x.constant(-factor), exponent) }
    }

    /// The mantissa times a constant, from a Chebyshev fit.
    #[inline(always)]
    pub fn mantissa(&self, times: f64) -> Lanes<S> {
        const FIT: [f64; 11] = [
            1.0,
            -0.6931471805599462,
            0.24022650695910075,
            -0.05550410866465167,
            0.009618129107618665,
            -0.0013333558200794592,
            0.00015403530424776529,
            -1.5252672924850737e-5,
            1.3215451633221434e-6,
            -1.0205905413765595e-7,
            7.070977866508138e-9,
        ];
        self.excess.horner(&FIT.map(|coefficient| coefficient * times))
    }

    /// The mantissa as a numerator and a denominator, for a caller who has a division to share.
    #[inline(always)]
    pub fn ratio(&self) -> (Lanes<S>, Lanes<S>) {
        let x = self.excess;
        let (even, odd) = pade(x);
        if const { S::WIDE } {
            (odd.mul_add(x ^ -0.0, even), odd.mul_add(x, even))
        } else {
            // AMD's processors with AVX2 add on other ports than they multiply.
            (even - odd * x, even + odd * x)
        }
    }

    /// `value·2^exponent`, which must be a normal number.
    #[inline(always)]
    pub fn scale(&self, value: Lanes<S>) -> Lanes<S> {
        if const { S::WIDE } {
            value.scale(self.exponent)
        } else {
            value.add_bits(self.rounded.bits_to_exponent())
        }
    }
}

/// `(m, e)` with `x = 2^e·m` and `1 ≤ m < 2`, for a positive normal `x`.
#[inline(always)]
pub fn split<S: Arithmetic>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let exponent = (x.exponent_to_bits() | TWO_TO_52) - (TWO_TO_52 + BIAS);
    ((x & MANTISSA_BITS) | 1.0, exponent)
}

/// `(e, ln m)` with `x = 2^e·m` and `√½ ≤ m < √2`, for a positive normal `x`.
#[inline(always)]
fn ln_parts<S: Arithmetic>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // A Chebyshev fit of (2 atanh s − 2s)/s³, in s².
    const FIT: [f64; 7] = [
        0.666666666666667,
        0.39999999999899444,
        0.2857142862600327,
        0.22222211130259878,
        0.18182889455674947,
        0.15331710618210773,
        0.14616585424888623,
    ];
    // Adding this to the bits carries into the exponent where the mantissa is √2 or more.
    let carry = f64::from_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let shifted = x.add_bits(x.constant(carry));
    let exponent = (shifted.exponent_to_bits() | TWO_TO_52) - (TWO_TO_52 + BIAS);
    let mantissa = (shifted & MANTISSA_BITS).add_bits(x.constant(FRAC_1_SQRT_2));
    let f = mantissa - 1.0;
    let s = f / (f + 2.0);
    let square = s * s;
    (exponent, s.mul_add(square * square.polynomial(&FIT) - f, f))
}

/// `ln(1 + x)` for a finite `x ≥ 0`, accurate near 0.
#[inline(always)]
pub fn ln_1p<S: Arithmetic>(x: Lanes<S>) -> Lanes<S> {
    let sum = x + 1.0;
    let (exponent, fraction) = ln_parts(sum);
    let lost_in_sum = (x - (sum - 1.0)) / sum;
    exponent.mul_add(x.constant(LN_2), fraction + lost_in_sum)
}

/// `x^a` for `x ≥ 0` and `0 < a ≤ 1`, or for a larger `a` if `x^a` is from 2⁻⁹⁰⁰ to 1.
#[inline(always)]
pub fn power<S: Arithmetic>(x: Lanes<S>, a: f64) -> Lanes<S> {
    // a·e is split exactly, so that the error does not grow with the size of x.
    let a_high = f64::from_bits(a.to_bits() & !0xffff);
    let (exponent, fraction) = ln_parts(x);
    let whole = exponent * a_high;
    let rest = fraction.mul_add(x.constant(a), exponent * ((a - a_high) * LN_2));
    let rounded = rest.mul_add(x.constant(LOG2_E), whole) + ROUNDER;
    let r = (whole - (rounded - ROUNDER)).mul_add(x.constant(LN_2), rest);
    let scale = rounded.bits_to_exponent();
    let result = scale.mul_add(exp_m1_reduced(r), scale);

    let ordinary = x.constant(LEAST_ORDINARY).lt(x) & x.lt(x.constant(LARGEST_ORDINARY));
    if ordinary.all() {
        return result;
    }
    ordinary.select(result, x.map(|x| if x == 0.0 { 0.0 } else { x.powf(a) }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::Random;
    use crate::simd::{Elementwise, Isa, map_in_place};

    #[derive(Clone, Copy, Debug)]
    enum Function {
        Saturation,
        Logarithm,
        Power(f64),
    }

    impl Elementwise for Function {
        #[inline(always)]
        fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
            match self {
                Self::Saturation => one_minus_exp(x * -1.0),
                Self::Logarithm => ln_1p(x),
                Self::Power(a) => power(x, a),
            }
        }
    }

    #[test]
    fn every_instruction_set_agrees_with_the_standard_library() {
        let mut random = Random::new(1);
        let mut inputs = vec![0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.0, 2.0, f64::MAX];
        for span in [2.0, 40.0, 1400.0] {
            inputs.extend((0..5000).map(|_| ((random.uniform() - 0.5) * span).exp()));
        }
        let powers = [1e-3, 0.4, 0.95, 1.0].map(Function::Power);
        for function in [Function::Saturation, Function::Logarithm].into_iter().chain(powers) {
            for isa in Isa::all() {
                let mut values = inputs.clone();
                map_in_place(isa, &mut values, function);
                for (x, got) in inputs.iter().zip(values) {
                    let want = match function {
                        Function::Saturation => -(-x).exp_m1(),
                        Function::Logarithm => x.ln_1p(),
                        Function::Power(a) => x.powf(a),
                    };
                    let close = (got - want).abs() <= 3.0 * f64::EPSILON * want;
                    assert!(close, "{function:?} of {x:e} on {isa:?}: {got:e}, not {want:e}");
                }
            }
        }
    }
}

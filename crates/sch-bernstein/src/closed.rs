//! The transformations with a closed form, evaluated on SIMD lanes.
//!
//! `D` is the squared distance and `a` the family's parameter. The families are those that Bavaud
//! (2011) tabulates, and [`Closed::measure`] gives the spectral measure of each.

use std::f64::consts::FRAC_PI_2;

use sch_base::simd::math::{ln_1p, one_minus_exp, power};
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::text::Exact;
use sch_base::{Result, invalid_parameter};

use crate::ranges::SCALES;

/// `sine` is 1 to the last digit long before this `D`. Capping `D` here keeps its square finite.
const SINE_CAP: f64 = 1e100;

/// A family, with its parameter `a`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Closed {
    /// `D`.
    Identity,
    /// `(1 − e^(−aD))/a`.
    Gaussian(f64),
    /// `D(D + e^(−πD/2))/(1 + D²)`.
    Sine,
    /// `ln(1 + D/a)`.
    Log(f64),
    /// `D/(a(a + D))`.
    Rational(f64),
    /// `D^a`, for `a ≤ 1`.
    Power(f64),
    /// `D^a/(1 + D^a)`, for `a ≤ 1`.
    Dagum(f64),
    /// `D^a`, for any `a > 0`.
    UncheckedPower(f64),
}

impl Closed {
    /// The family's name in a spec.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Gaussian(_) => "gaussian",
            Self::Sine => "sine",
            Self::Log(_) => "log",
            Self::Rational(_) => "rational",
            Self::Power(_) => "power",
            Self::Dagum(_) => "dagum",
            Self::UncheckedPower(_) => "unchecked-power",
        }
    }

    pub fn parameter(mut self) -> Option<f64> {
        self.parameter_mut().copied()
    }

    /// The same family with another parameter, if it has one.
    pub fn with_parameter(mut self, a: f64) -> Self {
        if let Some(parameter) = self.parameter_mut() {
            *parameter = a;
        }
        self
    }

    fn parameter_mut(&mut self) -> Option<&mut f64> {
        match self {
            Self::Identity | Self::Sine => None,
            Self::Gaussian(a)
            | Self::Log(a)
            | Self::Rational(a)
            | Self::Power(a)
            | Self::Dagum(a)
            | Self::UncheckedPower(a) => Some(a),
        }
    }

    /// Every family, with this parameter where it has one.
    pub fn families(a: f64) -> [Self; 8] {
        use Closed::*;
        [Identity, Gaussian(a), Sine, Log(a), Rational(a), Power(a), Dagum(a), UncheckedPower(a)]
    }

    pub fn validate(self) -> Result<Self> {
        let Some(a) = self.parameter() else { return Ok(self) };
        let rule = match self {
            Self::Power(_) if a > 1.0 => {
                "at most 1 to keep distances Euclidean; unchecked-power gives that guarantee up"
            }
            Self::Dagum(_) if a > 1.0 => "at most 1 to keep distances Euclidean",
            _ if SCALES.contains(&a) => return Ok(self),
            _ if a > 0.0 && a.is_finite() => "between 1e-150 and 1e150",
            _ => "a finite number above 0",
        };
        Err(invalid_parameter!("{}:{}: the parameter must be {rule}", self.name(), Exact(a)))
    }

    /// The same function under its simplest name.
    pub fn reduced(self) -> Self {
        match self {
            Self::Power(1.0) | Self::UncheckedPower(1.0) => Self::Identity,
            Self::UncheckedPower(a) if a < 1.0 => Self::Power(a),
            Self::Dagum(1.0) => Self::Rational(1.0),
            other => other,
        }
    }

    /// Replaces each `D` by `φ(D)`.
    pub fn apply(self, isa: Isa, values: &mut [f64]) {
        match self.reduced() {
            Self::Identity => {}
            Self::Gaussian(a) => map_in_place(isa, values, Gaussian { a, inverse: 1.0 / a }),
            Self::Sine => map_in_place(isa, values, Sine {}),
            Self::Log(a) => map_in_place(isa, values, Log { a }),
            Self::Rational(a) => map_in_place(isa, values, Rational { a, inverse: 1.0 / a }),
            Self::Power(0.5) => map_in_place(isa, values, Root {}),
            Self::Power(a) => map_in_place(isa, values, Power { a }),
            Self::Dagum(a) => {
                Self::Power(a).apply(isa, values);
                Self::Rational(1.0).apply(isa, values);
            }
            Self::UncheckedPower(a) => {
                for value in values {
                    *value = value.powf(a);
                }
            }
        }
    }
}

/// For each `Name { parameters } |squared| formula;`, declares an [`Elementwise`] struct. A closure
/// would not do, as the formula must be generic over the instruction set.
macro_rules! on_lanes {
    ($($name:ident { $($parameter:ident),* } |$squared:ident| $body:expr;)*) => {$(
        #[derive(Clone, Copy)]
        struct $name { $($parameter: f64),* }

        impl Elementwise for $name {
            #[inline(always)]
            fn at<S: Arithmetic>(self, $squared: Lanes<S>) -> Lanes<S> {
                let Self { $($parameter),* } = self;
                $body
            }
        }
    )*};
}

on_lanes! {
    Gaussian { a, inverse } |squared| one_minus_exp(squared * -a) * inverse;
    Rational { a, inverse } |squared| squared / (squared + a) * inverse;
    Root {} |squared| squared.sqrt();
    Power { a } |squared| power(squared, a);
    Sine {} |squared| {
        let capped = squared.min(squared.constant(SINE_CAP));
        let decay = squared.constant(1.0) - one_minus_exp(capped * -FRAC_PI_2);
        capped * (capped + decay) / (capped * capped + 1.0)
    };
    Log { a } |squared| {
        let ratio = squared * (1.0 / a);
        // Where D/a overflows, ln(1 + D/a) is ln D − ln a to the last digit.
        let overflowed = squared.constant(f64::MAX).lt(ratio);
        if overflowed.any() {
            overflowed.select(ln_1p(squared) - a.ln(), ln_1p(ratio))
        } else {
            ln_1p(ratio)
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_code_agrees_with_the_fast_code() {
        let inputs: Vec<f64> = (-3001..3000).map(|k| 10f64.powf(f64::from(k) / 10.0)).collect();
        for closed in Closed::families(0.3) {
            let on = |isa: Isa| {
                let mut values = inputs.clone();
                closed.apply(isa, &mut values);
                values
            };
            let portable = on(Isa::Portable);
            for isa in Isa::all() {
                let close = portable.iter().zip(on(isa)).all(|(a, b)| (a - b).abs() <= 1e-15 * b);
                assert!(close, "{closed:?} on {isa:?}");
            }
        }
    }
}

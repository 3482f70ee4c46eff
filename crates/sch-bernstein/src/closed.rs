//! The transformations with a closed form.

use std::f64::consts::FRAC_PI_2;

use sch_base::simd::math::{ln_1p, one_minus_exp, power};
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::text::Exact;
use sch_base::{Result, invalid_parameter};

/// The range of a scale parameter, within which its square neither overflows nor vanishes.
const SCALES: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Closed {
    Identity,
    Gaussian(f64),
    Sine,
    Log(f64),
    Rational(f64),
    Power(f64),
    Dagum(f64),
    UncheckedPower(f64),
}

impl Closed {
    /// The name in a spec, and the parameter.
    pub fn parts(self) -> (&'static str, Option<f64>) {
        match self {
            Self::Identity => ("identity", None),
            Self::Gaussian(a) => ("gaussian", Some(a)),
            Self::Sine => ("sine", None),
            Self::Log(a) => ("log", Some(a)),
            Self::Rational(a) => ("rational", Some(a)),
            Self::Power(a) => ("power", Some(a)),
            Self::Dagum(a) => ("dagum", Some(a)),
            Self::UncheckedPower(a) => ("unchecked-power", Some(a)),
        }
    }

    /// Every family, with this parameter where it has one.
    pub fn families(a: f64) -> [Self; 8] {
        use Closed::*;
        [Identity, Gaussian(a), Sine, Log(a), Rational(a), Power(a), Dagum(a), UncheckedPower(a)]
    }

    pub fn validate(self) -> Result<Self> {
        let (name, Some(a)) = self.parts() else { return Ok(self) };
        let rule = match self {
            Self::Power(_) if a > 1.0 => {
                "at most 1 to keep distances Euclidean; unchecked-power gives that guarantee up"
            }
            Self::Dagum(_) if a > 1.0 => "at most 1 to keep distances Euclidean",
            _ if SCALES.contains(&a) => return Ok(self),
            _ if a > 0.0 && a.is_finite() => "between 1e-150 and 1e150",
            _ => "a finite number above 0",
        };
        Err(invalid_parameter!("{name}:{}: the parameter must be {rule}", Exact(a)))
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
            Self::UncheckedPower(a) => values.iter_mut().for_each(|value| *value = value.powf(a)),
        }
    }
}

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
        let capped = squared.min(squared.constant(1e100));
        let decay = squared.constant(1.0) - one_minus_exp(capped * -FRAC_PI_2);
        capped * (capped + decay) / (capped * capped + 1.0)
    };
    Log { a } |squared| {
        let ratio = squared * (1.0 / a);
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

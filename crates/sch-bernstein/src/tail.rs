//! The end of a density, near 0 or toward infinity, as a power law.

use std::ops::Range;

use sch_base::text::{Exact, Rounded};
use sch_base::{Error, Result, invalid_data};

use crate::ranges::require_non_negative;

/// A steeper law would leave the range of an `f64` within a few octaves.
const STEEPEST_EXPONENT: f64 = 200.0;

/// `g(λ) = value·(λ/cut)^exponent`, from `cut` to one end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tail {
    pub end: End,
    pub cut: f64,
    pub value: f64,
    pub exponent: f64,
    /// How far the exponent may be off.
    pub exponent_error: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Zero,
    Infinity,
}

impl Tail {
    pub fn support(&self) -> Range<f64> {
        match self.end {
            End::Zero => 0.0..self.cut,
            End::Infinity => self.cut..f64::INFINITY,
        }
    }

    pub fn at(&self, rate: f64) -> f64 {
        if self.support().contains(&rate) {
            self.value * (rate / self.cut).powf(self.exponent)
        } else {
            0.0
        }
    }

    /// Checks that `φ` is finite: `g` must have an integral near 0, and `g/λ` one toward infinity.
    pub fn validate(self) -> Result<Self> {
        require_non_negative(self.cut, self.value)?;
        let exponent = Rounded(self.exponent);
        let is_in_range =
            self.cut.is_normal() && self.cut > 0.0 && self.exponent.abs() < STEEPEST_EXPONENT;
        if !is_in_range {
            return Err(invalid_data!(
                "a tail from λ = {} with exponent {exponent} is out of range",
                Exact(self.cut)
            ));
        }
        // How far the exponent is on the integrable side.
        let margin = match self.end {
            End::Zero => self.exponent + 1.0,
            End::Infinity => -self.exponent,
        };
        if margin <= -self.exponent_error {
            let fault = match self.end {
                End::Zero => "near 0, but must grow more slowly than 1/λ",
                End::Infinity => "for large λ, but must fall for g/λ to have an integral",
            };
            return Err(invalid_data!(
                "the measure is not integrable: g behaves like λ^{exponent} {fault}"
            ));
        }
        if margin <= self.exponent_error { Err(self.end.may_diverge()) } else { Ok(self) }
    }
}

impl End {
    /// The error for a density whose samples cannot tell whether it is integrable at this end.
    pub fn may_diverge(self) -> Error {
        let (place, integrand) = match self {
            Self::Zero => ("near 0", "g"),
            Self::Infinity => ("for large λ", "g/λ"),
        };
        invalid_data!(
            "the measure may not be integrable: {place}, g does not settle on a power of λ that gives \
             {integrand} an integral; end the support sooner"
        )
    }
}

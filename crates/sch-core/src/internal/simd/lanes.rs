//! Arithmetic on lanes, with ordinary operators.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use super::Simd;

/// How many numbers are worked on at once.
pub const LANES: usize = 4;

/// [`LANES`] numbers, or the mask that a comparison gives.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    raw: S::Raw,
}

macro_rules! methods {
    ($($name:ident($($operand:ident),*);)*) => {$(
        #[doc = concat!("See [`Simd::", stringify!($name), "`].")]
        #[inline(always)]
        #[must_use]
        pub fn $name(self, $($operand: Self),*) -> Self {
            Self::new(self.simd, self.simd.$name(self.raw, $($operand.raw),*))
        }
    )*};
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, raw: S::Raw) -> Self {
        Self { simd, raw }
    }

    methods! {
        min(other); max(other); lt(other); le(other); sqrt(); mul_add(factor, term);
        select(yes, no); add_bits(other); bits_to_exponent(); exponent_to_bits();
    }

    /// The instruction set.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.simd
    }

    /// `value` in every lane, for the same instruction set.
    #[inline(always)]
    #[must_use]
    pub fn constant(self, value: f64) -> Self {
        self.simd.splat(value)
    }

    /// The absolute values.
    #[inline(always)]
    #[must_use]
    pub fn abs(self) -> Self {
        self & self.constant(f64::from_bits(u64::MAX >> 1))
    }

    /// The polynomial with these coefficients, lowest degree first.
    #[inline(always)]
    #[must_use]
    pub fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        // Even and odd terms form two chains, which halves the latency of Horner's rule.
        let square = self * self;
        let mut chains = [self.constant(coefficients[N - 1]), self.constant(coefficients[N - 2])];
        for step in 2..N {
            let coefficient = self.constant(coefficients[N - 1 - step]);
            chains[step % 2] = chains[step % 2].mul_add(square, coefficient);
        }
        chains[N % 2].mul_add(self, chains[(N - 1) % 2])
    }

    /// Whether a mask is set in any lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.simd.signs(self.raw) != 0
    }

    /// Whether a mask is set in every lane.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.simd.signs(self.raw) == (1 << LANES) - 1
    }

    /// The numbers in the lanes.
    #[inline(always)]
    pub fn to_array(self) -> [f64; LANES] {
        bytemuck::cast(self.raw)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $operation:ident;)*) => {$(
        impl<S: Simd> $operator for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.simd, self.simd.$operation(self.raw, other.raw))
            }
        }

        impl<S: Simd> $operator<f64> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}

operators! { Add add add; Sub sub sub; Mul mul mul; Div div div; BitAnd bitand and; BitOr bitor or; }

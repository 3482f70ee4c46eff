//! Arithmetic on lanes, with ordinary operators.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use bytemuck::Pod;

use super::{Arithmetic, Simd};

/// How many numbers are worked on at once.
pub const LANES: usize = 4;

/// [`LANES`] numbers in memory that never straddle two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Aligned(pub [f64; LANES]);

/// A register of numbers, or the mask that a comparison gives.
#[derive(Clone, Copy)]
pub struct Lanes<S: Arithmetic> {
    simd: S,
    pub(super) raw: S::Raw,
}

macro_rules! methods {
    ($($name:ident($($operand:ident),*);)*) => {$(
        #[doc = concat!("See [`Arithmetic::", stringify!($name), "`].")]
        #[inline(always)]
        #[must_use]
        pub fn $name(self, $($operand: Self),*) -> Self {
            Self::new(self.simd, self.simd.$name(self.raw, $($operand.raw),*))
        }
    )*};
}

impl<S: Arithmetic> Lanes<S> {
    /// How many lanes there are.
    pub const COUNT: usize = size_of::<S::Raw>() / size_of::<f64>();

    #[inline(always)]
    pub(super) fn new(simd: S, raw: S::Raw) -> Self {
        Self { simd, raw }
    }

    methods! {
        min(other); max(other); lt(other); le(other); sqrt(); mul_add(factor, term);
        select(yes, no); add_bits(other); bits_to_exponent(); exponent_to_bits(); top_bit();
        add_shorts(other); min_shorts(other); add_bytes(other); min_bytes(other); equals(other);
    }

    /// The instruction set.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.simd
    }

    /// The register as numbers of any type.
    #[inline(always)]
    pub fn view<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(std::slice::from_ref(&self.raw))
    }

    /// Like [`Lanes::view`], for writing.
    #[inline(always)]
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.raw))
    }

    /// Applies a scalar function to each lane. This is slow, and meant for rare cases.
    #[inline(always)]
    #[must_use]
    pub fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        self.view_mut().iter_mut().for_each(|lane| *lane = function(*lane));
        self
    }

    /// `value` in every lane, for the same instruction set.
    #[inline(always)]
    #[must_use]
    pub fn constant(self, value: f64) -> Self {
        Self::new(self.simd, self.simd.broadcast(value))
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
        self.simd.any(self.raw)
    }

    /// Whether a mask is set in every lane.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.simd.all(self.raw)
    }
}

impl<S: Simd> Lanes<S> {
    /// The numbers in the lanes.
    #[inline(always)]
    pub fn to_array(self) -> [f64; LANES] {
        bytemuck::cast(self.raw)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $operation:ident;)*) => {$(
        impl<S: Arithmetic> $operator for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.simd, self.simd.$operation(self.raw, other.raw))
            }
        }

        impl<S: Arithmetic> $operator<f64> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}

operators! {
    Add add add; Sub sub sub; Mul mul mul; Div div div; BitAnd bitand and; BitOr bitor or;
    BitXor bitxor xor;
}

impl<S: Arithmetic> Not for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ f64::from_bits(u64::MAX)
    }
}

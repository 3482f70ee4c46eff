//! SIMD registers with ordinary operators.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use bytemuck::Pod;

use super::backend::Arithmetic;
use super::mask::Mask;

/// A register of numbers.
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

macro_rules! comparisons {
    ($($name:ident)*) => {$(
        #[doc = concat!("See [`Arithmetic::", stringify!($name), "`].")]
        #[inline(always)]
        pub fn $name(self, other: Self) -> Mask<S> {
            Mask::new(self.simd, self.simd.$name(self.raw, other.raw))
        }
    )*};
}

impl<S: Arithmetic> Lanes<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, raw: S::Raw) -> Self {
        Self { simd, raw }
    }

    methods! {
        min(other); max(other); sqrt(); mul_add(factor, term); scale(exponent);
        select_by_sign(negative, positive); add_bits(other); bits_to_exponent(); exponent_to_bits();
        top_bit(); add_shorts(other); min_shorts(other); add_bytes(other); min_bytes(other);
        max_shorts(other); dot_shorts(other, sums); interleave_shorts(odd); min_ints(other);
        max_ints(other); mul_add_singles(factor, term); round_singles();
    }

    comparisons!(lt le equals);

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

    /// Writes the lanes to the first of the values.
    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        values[..S::LANES].copy_from_slice(self.view());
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

    /// Like [`Lanes::polynomial`] with an operation less, for several registers whose chains overlap.
    #[inline(always)]
    #[must_use]
    pub fn horner(self, coefficients: &[f64]) -> Self {
        let mut coefficients = coefficients.iter().rev();
        let mut value = self.constant(coefficients.next().copied().unwrap_or(0.0));
        for coefficient in coefficients {
            value = value.mul_add(self, self.constant(*coefficient));
        }
        value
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

/// A loop over at most 8 indices, written out. Thousands of these are inlined into the vector
/// routines, and leaving them for the optimiser to unroll takes a large part of the build.
#[doc(hidden)]
#[macro_export]
macro_rules! unrolled {
    ($k:ident in 0..$count:expr => $step:expr) => {
        $crate::unrolled!($k, $count, $step, 0 1 2 3 4 5 6 7)
    };
    ($k:ident in 1..$count:expr => $step:expr) => {
        $crate::unrolled!($k, $count, $step, 1 2 3 4 5 6 7)
    };
    ($k:ident, $count:expr, $step:expr, $($index:literal)*) => {{
        const { assert!($count <= 8) };
        // The steps past the count are never run, but the lint would look at their indices.
        #[allow(unconditional_panic)]
        let () = {
            $(if const { $index < $count } {
                let $k = $index;
                $step;
            })*
        };
    }};
}

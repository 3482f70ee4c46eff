//! Registers with ordinary operators: [`Lanes`] of numbers, and the [`Mask`] that comparing them gives.
//!
//! Both are made by, and carry, an implementation of [`Arithmetic`], so the three are defined together.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use bytemuck::{Pod, Zeroable, cast_slice};

/// The most lanes of any instruction set.
pub const MOST_LANES: usize = 8;

/// Adding this rounds to an integer, and leaves it in the low bits.
pub(super) const WHOLE: f64 = (3u64 << 51) as f64;

/// Proof that an instruction set is available, and its operations on raw registers.
///
/// `min` and `max` return their second operand if the first is NaN.
#[allow(missing_docs)]
pub trait Arithmetic: Copy + Send + Sync {
    type Raw: Pod;
    /// What a comparison gives.
    type Flags: Copy;
    /// How many `f64` are worked on at once.
    const LANES: usize = size_of::<Self::Raw>() / size_of::<f64>();
    /// Whether routines should take their shape for AVX-512. It holds 32 [`Lanes`] in registers where
    /// the others hold 16, and it divides no faster than AVX2.
    const WIDE: bool = Self::LANES == MOST_LANES;

    fn broadcast(self, value: f64) -> Self::Raw;
    fn broadcast_single(self, value: f32) -> Self::Raw;
    fn add(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sub(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn mul(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn div(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn min(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn max(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sqrt(self, a: Self::Raw) -> Self::Raw;
    /// `a·b + c`, fused or not.
    fn mul_add(self, a: Self::Raw, b: Self::Raw, c: Self::Raw) -> Self::Raw;

    /// `a·2^exponent` for a whole exponent. The product must be a normal number.
    #[inline(always)]
    fn scale(self, a: Self::Raw, exponent: Self::Raw) -> Self::Raw {
        self.add_bits(a, self.bits_to_exponent(self.add(exponent, self.broadcast(WHOLE))))
    }

    fn and(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn or(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn xor(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The wrapping sum, with each lane read as a `u64`.
    fn add_bits(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Shifts the bits left by 52.
    fn bits_to_exponent(self, a: Self::Raw) -> Self::Raw;
    /// Shifts the bits right by 52.
    fn exponent_to_bits(self, a: Self::Raw) -> Self::Raw;
    /// Shifts the bits right by 63.
    fn top_bit(self, a: Self::Raw) -> Self::Raw;
    /// The saturating sum, with each lane read as four `i16`.
    fn add_shorts(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The minimum, with each lane read as four `i16`.
    fn min_shorts(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The maximum, likewise.
    fn max_shorts(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Adds the products of two neighbouring `i16` of `a` and `b` to each `i32` of `sums`, wrapping.
    fn dot_shorts(self, a: Self::Raw, b: Self::Raw, sums: Self::Raw) -> Self::Raw;
    /// The low halves of the `i32` of `even` and of `odd`, in turn.
    fn interleave_shorts(self, even: Self::Raw, odd: Self::Raw) -> Self::Raw;
    /// The wrapping sum, with each lane read as two `i32`.
    fn add_ints(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The minimum, with each lane read as two `i32`.
    fn min_ints(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The maximum, likewise.
    fn max_ints(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// `a·b + c`, fused or not, with each lane read as two `f32`.
    fn mul_add_singles(self, a: Self::Raw, b: Self::Raw, c: Self::Raw) -> Self::Raw;
    /// The nearest `i32` to each `f32`, which must be in its range.
    fn round_singles(self, a: Self::Raw) -> Self::Raw;
    /// The wrapping sum, with each lane read as eight `i8`.
    fn add_bytes(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The minimum, with each lane read as eight `i8`.
    fn min_bytes(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;

    fn lt(self, a: Self::Raw, b: Self::Raw) -> Self::Flags;
    fn le(self, a: Self::Raw, b: Self::Raw) -> Self::Flags;
    fn equals(self, a: Self::Raw, b: Self::Raw) -> Self::Flags;
    fn both(self, a: Self::Flags, b: Self::Flags) -> Self::Flags;
    fn either(self, a: Self::Flags, b: Self::Flags) -> Self::Flags;
    fn select(self, flags: Self::Flags, yes: Self::Raw, no: Self::Raw) -> Self::Raw;
    /// `a` in the flagged lanes, and 0 in the others.
    fn keep(self, flags: Self::Flags, a: Self::Raw) -> Self::Raw;
    /// `negative` where the sign bit of `a` is set, and `positive` elsewhere.
    fn select_by_sign(self, a: Self::Raw, negative: Self::Raw, positive: Self::Raw) -> Self::Raw;
    /// Bit `k` is the flag of lane `k`.
    fn flags_to_bits(self, flags: Self::Flags) -> u64;
    /// The inverse. Bits beyond the lanes are ignored.
    fn bits_to_flags(self, bits: u64) -> Self::Flags;

    #[inline(always)]
    fn splat(self, value: f64) -> Lanes<Self> {
        Lanes::new(self, self.broadcast(value))
    }

    #[inline(always)]
    fn splat_single(self, value: f32) -> Lanes<Self> {
        Lanes::new(self, self.broadcast_single(value))
    }

    /// The first values, as many as there are lanes.
    #[inline(always)]
    fn load(self, values: &[f64]) -> Lanes<Self> {
        Lanes::new(self, bytemuck::pod_read_unaligned(cast_slice(&values[..Self::LANES])))
    }

    /// The first values, and `padding` in the lanes for which there are none.
    #[inline(always)]
    fn load_partial(self, values: &[f64], padding: f64) -> Lanes<Self> {
        self.gather(|lane| values.get(lane).copied().unwrap_or(padding))
    }

    /// Lanes from a function of their number.
    #[inline]
    fn gather(self, value: impl Fn(usize) -> f64) -> Lanes<Self> {
        let mut lanes = Lanes::new(self, Zeroable::zeroed());
        for (k, lane) in lanes.view_mut().iter_mut().enumerate() {
            *lane = value(k);
        }
        lanes
    }

    /// The mask that has lane `k` if bit `k` is set.
    #[inline(always)]
    fn mask(self, bits: u64) -> Mask<Self> {
        Mask::new(self, self.bits_to_flags(bits))
    }
}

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
        add_ints(other);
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
        cast_slice(std::slice::from_ref(&self.raw))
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

    /// The same as [`Lanes::polynomial`] by Horner's rule. It takes one operation less, but is a single
    /// chain, so it suits several registers side by side.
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

/// Some of the lanes, such as those in which a comparison holds.
#[derive(Clone, Copy)]
pub struct Mask<S: Arithmetic> {
    simd: S,
    flags: S::Flags,
}

impl<S: Arithmetic> Mask<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, flags: S::Flags) -> Self {
        Self { simd, flags }
    }

    /// `yes` in these lanes, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: Lanes<S>, no: Lanes<S>) -> Lanes<S> {
        Lanes::new(self.simd, self.simd.select(self.flags, yes.raw, no.raw))
    }

    /// `values` in these lanes, and 0 in the others.
    #[inline(always)]
    pub fn keep(self, values: Lanes<S>) -> Lanes<S> {
        Lanes::new(self.simd, self.simd.keep(self.flags, values.raw))
    }

    /// Bit `k` tells whether it has lane `k`.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.simd.flags_to_bits(self.flags)
    }

    /// Whether it has any lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }

    /// Whether it has every lane.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.bits() == u64::MAX >> (64 - S::LANES)
    }
}

impl<S: Arithmetic> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.both(self.flags, other.flags))
    }
}

impl<S: Arithmetic> BitOr for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.either(self.flags, other.flags))
    }
}

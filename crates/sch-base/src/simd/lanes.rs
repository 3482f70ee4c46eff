//! SIMD registers with ordinary operators, and the traits that an instruction set implements.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use bytemuck::{Pod, Zeroable, cast};

/// How many numbers are worked on at once.
pub const LANES: usize = 4;

/// [`LANES`] numbers in memory that never straddle two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Aligned(pub [f64; LANES]);

/// Proof that an instruction set is available, and its operations on raw registers.
///
/// Comparisons give a mask of all ones or all zeros in each lane. `min` and `max` return their
/// second operand if either is NaN.
#[allow(missing_docs)]
pub trait Arithmetic: Copy + Send + Sync {
    type Raw: Pod;

    fn broadcast(self, value: f64) -> Self::Raw;
    fn add(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sub(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn mul(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn div(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn min(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn max(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn and(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn or(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn xor(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn lt(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn le(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn equals(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sqrt(self, a: Self::Raw) -> Self::Raw;
    /// `a·b + c`, fused or not.
    fn mul_add(self, a: Self::Raw, b: Self::Raw, c: Self::Raw) -> Self::Raw;
    fn select(self, mask: Self::Raw, yes: Self::Raw, no: Self::Raw) -> Self::Raw;
    fn any(self, mask: Self::Raw) -> bool;
    fn all(self, mask: Self::Raw) -> bool;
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
    /// The saturating sum, with each lane read as eight `i8`.
    fn add_bytes(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// The minimum, with each lane read as eight `i8`.
    fn min_bytes(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;

    #[inline(always)]
    fn splat(self, value: f64) -> Lanes<Self> {
        Lanes::new(self, self.broadcast(value))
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

    /// The mask of the lanes whose numbers pass a test.
    #[inline(always)]
    fn mask(self, test: impl Fn(usize) -> bool) -> Lanes<Self> {
        self.gather(|k| f64::from_bits(u64::from(test(k)).wrapping_neg()))
    }
}

/// An instruction set whose registers hold exactly [`LANES`] numbers.
#[allow(missing_docs)]
pub trait Simd: Arithmetic {
    /// Runs code in a function that is never inlined, so that its loops do not compete with the
    /// caller for registers. Mark the closure `#[inline(always)]`.
    fn apart<T>(self, code: impl FnOnce() -> T) -> T;

    /// The table's byte for each of the places, which are below 32.
    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; 32], places: &[u8; 8 * LANES]) -> Lanes<Self> {
        Lanes::new(self, cast(places.map(|place| table[usize::from(place % 32)])))
    }

    /// The same for half as many `i16`.
    #[inline(always)]
    fn look_up_shorts(self, table: &[i16; 32], places: &[u8; 4 * LANES]) -> Lanes<Self> {
        Lanes::new(self, cast(places.map(|place| table[usize::from(place % 32)])))
    }

    /// Hints that this address will be read soon. Any address is allowed.
    #[inline(always)]
    fn prefetch(self, _address: *const f64) {}

    #[inline(always)]
    fn load(self, values: &[f64; LANES]) -> Lanes<Self> {
        Lanes::new(self, cast(*values))
    }

    /// Loads up to [`LANES`] values, and fills the other lanes with `padding`.
    #[inline(always)]
    fn load_partial(self, values: &[f64], padding: f64) -> Lanes<Self> {
        self.load(&std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(padding)))
    }
}

/// Defines methods of [`Arithmetic`] from raw registers to a raw register, each with the attribute.
macro_rules! operations {
    (#[$inline:meta] $simd:ident: $($name:ident($($operand:ident),*) => $body:expr;)*) => {$(
        #[$inline]
        fn $name(self, $($operand: Self::Raw),*) -> Self::Raw {
            let $simd = self;
            $body
        }
    )*};
}
pub(super) use operations;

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
        cast(self.raw)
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
    ($k:ident in 0..$count:ident => $step:expr) => {
        const { assert!($count <= 8) };
        $crate::unrolled!($k, $count, $step, 0 1 2 3 4 5 6 7)
    };
    ($k:ident, $count:ident, $step:expr, $($index:literal)*) => {$(
        if const { $index < $count } {
            let $k = $index;
            $step;
        }
    )*};
}

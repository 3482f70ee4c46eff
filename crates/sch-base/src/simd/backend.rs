//! The instruction sets, and the choice between them at run time.

use bytemuck::{Pod, cast};

use super::{LANES, Lanes, Plain};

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
    #[inline(always)]
    fn gather(self, value: impl Fn(usize) -> f64) -> Lanes<Self> {
        let mut lanes = self.splat(0.0);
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
    /// Runs code as a function of its own, where its loops have all the registers to themselves. Mark
    /// the closure `#[inline(always)]`.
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

/// Code that is compiled once for each instruction set.
pub trait Routine {
    /// What it returns.
    type Output;
    /// The code. Mark it `#[inline(always)]`.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// Plain arrays.
    Portable,
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Isa {
    /// The best one.
    #[inline]
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return Self::Avx2(simd);
        }
        Self::Portable
    }

    /// The fallback and the best one, for tests to compare.
    pub fn all() -> [Self; 2] {
        [Self::Portable, Self::detect()]
    }

    /// Runs the routine with these instructions.
    #[inline]
    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        match self {
            Self::Portable => routine.run(Plain::<LANES>),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.vectorize(
                #[inline(always)]
                || routine.run(simd),
            ),
        }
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

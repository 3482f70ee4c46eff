//! The traits that an instruction set implements.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::isa::MOST_LANES;
use super::lanes::Lanes;
use super::mask::Mask;

/// The entries of a table that lanes look up.
pub const TABLE_WIDTH: usize = 32;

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

/// An instruction set that routines are compiled for. It has 2, 4 or 8 lanes.
pub trait Simd: Arithmetic {
    /// Runs code in a function that is never inlined, so that its loops do not compete with the
    /// caller for registers. Mark the closure `#[inline(always)]`.
    fn apart<T>(self, code: impl FnOnce() -> T) -> T;

    /// The table's entry for each `u8` of `places`, which are all within it.
    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        look_up::<_, _, u8>(table, places)
    }

    /// The same for each `u16`.
    #[inline(always)]
    fn look_up_shorts(self, table: &[i16; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        look_up::<_, _, u16>(table, places)
    }

    /// The same for each `u64`.
    #[inline(always)]
    fn look_up_reals(self, table: &[f64; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        look_up::<_, _, u64>(table, places)
    }

    /// Hints that this address will be read soon. Any address is allowed.
    #[inline(always)]
    fn prefetch(self, _address: *const f64) {}
}

#[inline]
fn look_up<S: Simd, T: Pod, Place: Pod + Into<u64>>(
    table: &[T; TABLE_WIDTH],
    places: Lanes<S>,
) -> Lanes<S> {
    let mut entries = places;
    for (entry, place) in entries.view_mut().iter_mut().zip(places.view::<Place>()) {
        *entry = table[(*place).into() as usize % TABLE_WIDTH];
    }
    entries
}

/// Defines methods of [`Arithmetic`] from their bodies, each with the attribute. Operands and results
/// are raw registers, unless they are marked as `Flags`.
macro_rules! operations {
    (#[$inline:meta] $simd:ident: $(
        $name:ident($($operand:ident $(: $kind:ident)?),*) $(-> $result:ident)? => $body:expr;
    )*) => {$(
        #[$inline]
        fn $name(self, $($operand: operations!(@$($kind)?)),*) -> operations!(@$($result)?) {
            let $simd = self;
            $body
        }
    )*};
    (@) => { Self::Raw };
    (@$kind:ident) => { Self::$kind };
}
pub(super) use operations;

//! What an instruction set implements beyond [`Arithmetic`], and a macro for writing its operations.

use bytemuck::Pod;

use super::lanes::{Arithmetic, Lanes, MOST_LANES};
use super::sums::{Products, Summing, Term};

/// The entries of a table that lanes look up.
pub const TABLE_WIDTH: usize = 32;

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

    /// Moves each `u16` up by `places`, a power of two that is at most half of them. The first places get
    /// the last of `below`.
    #[inline(always)]
    fn shift_shorts(self, lanes: Lanes<Self>, below: Lanes<Self>, places: usize) -> Lanes<Self> {
        let kept = 4 * Self::LANES - places;
        let mut shifted = lanes;
        shifted.view_mut::<u16>()[..places].copy_from_slice(&below.view()[kept..]);
        shifted.view_mut::<u16>()[places..].copy_from_slice(&lanes.view()[..kept]);
        shifted
    }

    /// Hints that this address will be read soon. Any address is allowed.
    #[inline(always)]
    fn prefetch(self, _address: *const f64) {}

    /// Exchanges the rows and the columns of the square that the first registers form.
    #[inline(always)]
    fn transposed(self, rows: [Lanes<Self>; MOST_LANES]) -> [Lanes<Self>; MOST_LANES] {
        let mut columns = rows;
        for (j, column) in columns.iter_mut().enumerate().take(Self::LANES) {
            *column = self.gather(|i| rows[i].view()[j]);
        }
        columns
    }

    /// The nearest `f32` to each `i32`.
    #[inline(always)]
    fn singles_of_ints(self, ints: Lanes<Self>) -> Lanes<Self> {
        let mut singles = ints;
        for (single, int) in singles.view_mut::<f32>().iter_mut().zip(ints.view::<i32>()) {
            *single = *int as f32;
        }
        singles
    }

    /// Bit `k` is the sign bit of the `k`-th `f32`.
    #[inline(always)]
    fn signs_of_singles(self, singles: Lanes<Self>) -> u64 {
        singles.view::<u32>().iter().rev().fold(0, |signs, bits| signs << 1 | u64::from(bits >> 31))
    }

    /// Adds the number of bits that are set in each `u32` of `words` to that of `sums`.
    #[inline(always)]
    fn count_bits(self, words: Lanes<Self>, mut sums: Lanes<Self>) -> Lanes<Self> {
        for (sum, word) in sums.view_mut::<u32>().iter_mut().zip(words.view::<u32>()) {
            *sum = sum.wrapping_add(word.count_ones());
        }
        sums
    }

    /// Runs a routine whose term is the scalar product of two pairs of `i16`.
    #[inline(always)]
    fn sum_products<R: Summing<Self>>(self, routine: R) -> R::Output {
        run_apart(self, routine, Products)
    }

    /// Runs a routine whose term is the number of bits that are set in both words.
    #[inline(always)]
    fn sum_shared_bits<R: Summing<Self>>(self, routine: R) -> R::Output {
        run_apart(self, routine, SharedBits)
    }
}

#[inline(always)]
pub(super) fn run_apart<S: Simd, R: Summing<S>>(
    simd: S,
    routine: R,
    term: impl Term<S>,
) -> R::Output {
    simd.apart(
        #[inline(always)]
        move || routine.run(simd, term),
    )
}

/// The number of bits that are set in both words.
#[derive(Clone, Copy)]
pub(super) struct SharedBits;

impl<S: Simd> Term<S> for SharedBits {
    #[inline(always)]
    fn add(self, a: Lanes<S>, b: Lanes<S>, sums: Lanes<S>) -> Lanes<S> {
        a.simd().count_bits(a & b, sums)
    }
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

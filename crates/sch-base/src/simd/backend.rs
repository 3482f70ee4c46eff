//! What an instruction set implements beyond [`Arithmetic`], and a macro for writing its operations.

use bytemuck::Pod;

use super::lanes::{Arithmetic, Lanes};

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

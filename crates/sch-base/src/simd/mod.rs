//! Lanes of `f64`: eight on AVX-512, four on AVX2 and NEON, and two in portable code.
//!
//! Write a [`Routine`] once, generic over [`Simd`], and run it with [`Isa::run`]. Everything that
//! it calls on lanes must be `#[inline(always)]`, or it is compiled without those instructions.
//!
//! That has a price in build time: such a function is copied into each caller before it is
//! optimised. So give helpers that use no SIMD instruction a plain `#[inline]`, and keep large
//! routines in functions of their own with [`Simd::apart`].

mod aligned;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod isa;
mod lanes;
pub mod math;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;
mod several;
mod slices;
mod sums;
#[cfg(test)]
mod tests;
mod transpose;
mod unrolled;

pub use aligned::{Aligned, CACHE_LINE};
pub use backend::{Simd, TABLE_WIDTH};
use bytemuck::{Pod, cast};
pub use isa::{Isa, Routine};
pub use lanes::{Arithmetic, Lanes, MOST_LANES, Mask};
pub use plain::Plain;
pub use several::Several;
pub use slices::{Elementwise, largest_if_non_negative, map_in_place};
pub use sums::{Summing, Term};
pub use transpose::transpose;
pub(crate) use transpose::{Block, Transposing};

/// The `f64` whose bits are these narrower numbers, which must take eight bytes in all.
#[inline]
pub fn packed<T: Pod, const N: usize>(parts: [T; N]) -> f64 {
    cast(parts)
}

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
mod mask;
pub mod math;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;
mod several;
#[cfg(test)]
mod tests;

pub use aligned::Aligned;
pub use backend::{Arithmetic, Simd, TABLE_WIDTH};
use bytemuck::{Pod, cast};
pub use isa::{Isa, MOST_LANES, Routine};
pub use lanes::Lanes;
pub use mask::Mask;
pub use plain::Plain;
pub use several::Several;

/// The `f64` whose bits are these narrower numbers, which must take eight bytes in all.
#[inline]
pub fn packed<T: Pod, const N: usize>(parts: [T; N]) -> f64 {
    cast(parts)
}

/// A function of each lane alone.
pub trait Elementwise: Copy {
    /// Its value in each lane.
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S>;
}

/// Applies `function` to every value in place.
pub fn map_in_place(isa: Isa, values: &mut [f64], function: impl Elementwise) {
    struct Map<'a, F>(&'a mut [f64], F);

    impl<F: Elementwise> Routine for Map<'_, F> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let mut blocks = self.0.chunks_exact_mut(4 * S::LANES);
            for block in &mut blocks {
                self.1.at(Several::<S, 4>(simd).load(block)).store(block);
            }
            for group in blocks.into_remainder().chunks_mut(S::LANES) {
                let results = self.1.at(simd.load_partial(group, 0.0));
                group.iter_mut().zip(results.view()).for_each(|(value, result)| *value = *result);
            }
        }
    }

    isa.run(Map(values, function));
}

/// The largest value (or 0), if every value is finite and not negative.
pub fn largest_if_non_negative(values: &[f64]) -> Option<f64> {
    struct Scan<'a>(&'a [f64]);

    impl Routine for Scan<'_> {
        type Output = Option<f64>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Option<f64> {
            let groups = self.0.chunks_exact(S::LANES);
            let (zero, mut largest) = (simd.splat(0.0), simd.load_partial(groups.remainder(), 0.0));
            let mut valid = zero.le(largest);
            for group in groups {
                let x = simd.load(group);
                (valid, largest) = (valid & zero.le(x), largest.max(x));
            }
            let largest = largest.view().iter().copied().fold(0.0, f64::max);
            (valid.all() && largest.is_finite()).then_some(largest)
        }
    }

    Isa::detect().run(Scan(values))
}

//! Four `f64` lanes, on AVX2 where the processor has it and in portable code elsewhere.
//!
//! Write a [`Routine`] once, generic over [`Simd`], and run it with [`Isa::run`]. Everything that
//! it calls on lanes must be `#[inline(always)]`, or it is compiled without AVX2.
//!
//! That has a price in build time: such a function is copied into each caller before it is
//! optimised. So give helpers that use no SIMD instruction a plain `#[inline]`, and keep large
//! routines in functions of their own with [`Simd::apart`].

#[cfg(target_arch = "x86_64")]
mod avx2;
mod isa;
mod lanes;
pub mod math;
mod plain;
mod several;

use bytemuck::{Pod, cast};
pub use isa::{Isa, Routine};
pub use lanes::{Aligned, Arithmetic, LANES, Lanes, Simd};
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
            let (blocks, rest) = self.0.as_chunks_mut::<{ 4 * LANES }>();
            for block in blocks {
                *block = cast(self.1.at(Lanes::new(Several::<S, 4>(simd), cast(*block))).raw);
            }
            let (groups, rest) = rest.as_chunks_mut::<LANES>();
            for group in groups {
                *group = self.1.at(simd.load(group)).to_array();
            }
            if !rest.is_empty() {
                let result = self.1.at(simd.load_partial(rest, 0.0)).to_array();
                rest.copy_from_slice(&result[..rest.len()]);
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
            let (groups, rest) = self.0.as_chunks::<LANES>();
            let (zero, mut largest) = (simd.splat(0.0), simd.load_partial(rest, 0.0));
            let mut valid = zero.le(largest);
            for group in groups {
                let x = simd.load(group);
                (valid, largest) = (valid & zero.le(x), largest.max(x));
            }
            let largest = largest.to_array().into_iter().fold(0.0, f64::max);
            (valid.all() && largest.is_finite()).then_some(largest)
        }
    }

    Isa::detect().run(Scan(values))
}

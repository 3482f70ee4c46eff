//! Vector routines over whole slices.

use super::backend::Simd;
use super::isa::{Isa, Routine};
use super::lanes::{Arithmetic, Lanes};
use super::several::Several;

/// The registers that are mapped side by side, to hide the latency of the function.
const CHAINS: usize = 4;

/// A function of each lane alone.
pub trait Elementwise: Copy {
    /// Its value in each lane.
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S>;
}

/// Applies `function` to every value in place.
pub fn map_in_place(isa: Isa, values: &mut [f64], function: impl Elementwise) {
    struct Map<'a, F> {
        values: &'a mut [f64],
        function: F,
    }

    impl<F: Elementwise> Routine for Map<'_, F> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let mut blocks = self.values.chunks_exact_mut(CHAINS * S::LANES);
            for block in &mut blocks {
                self.function.at(Several::<S, CHAINS>(simd).load(block)).store(block);
            }
            for group in blocks.into_remainder().chunks_mut(S::LANES) {
                let results = self.function.at(simd.load_partial(group, 0.0));
                group.iter_mut().zip(results.view()).for_each(|(value, result)| *value = *result);
            }
        }
    }

    isa.run(Map { values, function });
}

/// The largest value (or 0), if every value is finite and not negative.
pub fn largest_if_non_negative(values: &[f64]) -> Option<f64> {
    struct Scan<'a>(&'a [f64]);

    impl Routine for Scan<'_> {
        type Output = Option<f64>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Option<f64> {
            let groups = self.0.chunks_exact(S::LANES);
            let zero = simd.splat(0.0);
            let mut largest = simd.load_partial(groups.remainder(), 0.0);
            let mut valid = zero.le(largest);
            for group in groups {
                let x = simd.load(group);
                valid = valid & zero.le(x);
                largest = largest.max(x);
            }
            let largest = largest.view().iter().copied().fold(0.0, f64::max);
            (valid.all() && largest.is_finite()).then_some(largest)
        }
    }

    Isa::detect().run(Scan(values))
}

//! Plain loops over slices, which the compiler turns into the vector instructions of this processor.

use sch_base::simd::{Isa, Routine, Simd};

/// The running sums or minima of a loop. They keep each step from waiting for the one before it.
const CHAINS: usize = 16;

/// Runs code that is compiled for each instruction set. Mark the closure `#[inline(always)]`.
pub(crate) fn vectorised<T>(code: impl FnOnce() -> T) -> T {
    struct Code<F>(F);

    impl<T, F: FnOnce() -> T> Routine for Code<F> {
        type Output = T;

        #[inline(always)]
        fn run<S: Simd>(self, _: S) -> T {
            self.0()
        }
    }

    Isa::detect().run(Code(code))
}

/// The lesser of two numbers, by one instruction. [`f64::min`] takes more, to allow for NaN.
#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The greater of two numbers, likewise.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The sum of a `term` of the entries that some rows of one length have at each position.
#[inline(always)]
pub(crate) fn sum_of<const N: usize>(rows: [&[f64]; N], term: impl Fn([f64; N]) -> f64) -> f64 {
    let length = rows[0].len();
    let chained = length / CHAINS * CHAINS;
    let mut total = 0.0;
    if chained > 0 {
        let mut sums = [0.0; CHAINS];
        for start in (0..chained).step_by(CHAINS) {
            let mut entries = [[0.0; N]; CHAINS];
            for (r, row) in rows.iter().enumerate() {
                for (entries, entry) in entries.iter_mut().zip(&row[start..start + CHAINS]) {
                    entries[r] = *entry;
                }
            }
            for (sum, entries) in sums.iter_mut().zip(entries) {
                *sum += term(entries);
            }
        }
        for half in [CHAINS / 2, CHAINS / 4, CHAINS / 8, 1] {
            for k in 0..half {
                sums[k] += sums[k + half];
            }
        }
        total = sums[0];
    }
    for position in chained..length {
        let mut entries = [0.0; N];
        for (entry, row) in entries.iter_mut().zip(rows) {
            *entry = row[position];
        }
        total += term(entries);
    }
    total
}

/// The least value, or infinity.
pub(crate) fn minimum(values: &[f64]) -> f64 {
    struct Minimum<'a>(&'a [f64]);

    impl Routine for Minimum<'_> {
        type Output = f64;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> f64 {
            let chunks = self.0.chunks_exact(4 * S::LANES);
            // The last register may overlap the one before it.
            let mut least = simd.load(&self.0[self.0.len() - S::LANES..]);
            for rest in chunks.remainder().chunks_exact(S::LANES) {
                least = least.min(simd.load(rest));
            }
            for chunk in chunks {
                let first = simd.load(chunk).min(simd.load(&chunk[S::LANES..]));
                let second =
                    simd.load(&chunk[2 * S::LANES..]).min(simd.load(&chunk[3 * S::LANES..]));
                least = least.min(first.min(second));
            }
            least.view().iter().copied().fold(f64::INFINITY, lesser)
        }
    }

    if values.len() < CHAINS {
        return values.iter().copied().fold(f64::INFINITY, lesser);
    }
    Isa::detect().run(Minimum(values))
}

/// The position of the first value that is at most `bound`.
pub(crate) fn first_at_most(values: &[f64], bound: f64) -> Option<usize> {
    struct Passed<'a>(&'a [f64], f64);

    impl Routine for Passed<'_> {
        /// The number of values before the first register that has such a one.
        type Output = usize;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> usize {
            let mut passed = 0;
            for chunk in self.0.chunks_exact(S::LANES) {
                if simd.load(chunk).le(simd.splat(self.1)).any() {
                    break;
                }
                passed += S::LANES;
            }
            passed
        }
    }

    let passed = if values.len() < CHAINS { 0 } else { Isa::detect().run(Passed(values, bound)) };
    values[passed..].iter().position(|value| *value <= bound).map(|position| passed + position)
}

/// The positions of all the values that are at most `bound`.
pub(crate) fn positions_at_most(values: &[f64], bound: f64) -> Vec<usize> {
    struct Positions<'a>(&'a [f64], f64);

    impl Routine for Positions<'_> {
        type Output = Vec<usize>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Vec<usize> {
            let Self(values, bound) = self;
            let (words, rest) = values.as_chunks::<{ u64::BITS as usize }>();
            let mut positions = Vec::new();
            for (number, word) in words.iter().enumerate() {
                let mut bits = 0;
                for first in (0..word.len()).step_by(S::LANES) {
                    bits |= simd.load(&word[first..]).le(simd.splat(bound)).bits() << first;
                }
                while bits != 0 {
                    positions.push(number * word.len() + bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
            positions
                .extend((values.len() - rest.len()..values.len()).filter(|&i| values[i] <= bound));
            positions
        }
    }

    Isa::detect().run(Positions(values, bound))
}

/// `target += factor·values`.
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, values: &[f64]) {
    vectorised(
        #[inline(always)]
        move || {
            for (target, value) in target.iter_mut().zip(values) {
                *target += factor * value;
            }
        },
    );
}

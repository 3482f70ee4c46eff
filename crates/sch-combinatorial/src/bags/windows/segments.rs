//! Features as 16-bit integers, whose scalar products are exact.
//!
//! A segment is some features of one block, scaled to a length just below 2¹⁵ and rounded. By the
//! Cauchy-Schwarz inequality the product of two segments fits in 32 bits. So `D` is exactly the squared
//! distance of the rounded vectors, where sums in `f32` would leave negative eigenvalues of 10⁻⁷.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use sch_base::simd::{MOST_LANES, Simd};

use crate::bags::embedding::Table;

/// With more features, each would keep too few digits. The default directions give this many.
const MOST_FEATURES: usize = 1088;
/// The length to which a segment is scaled. It leaves room below 2¹⁵ for rounding.
const LENGTH: f64 = 32_700.0;
/// A segment whose unit is below this counts as all zeros.
const LEAST_UNIT: f64 = 1e-100;
/// Adding this rounds to an integer, and leaves it in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Where a segment is in a vector. Its integers are followed by a cache line that starts with the
/// value that 1 stands for, their squared length in those units, and the step of the projections.
#[derive(Clone)]
pub(super) struct Segment {
    pub block: usize,
    /// Its features, among those of the block.
    pub features: Range<usize>,
    integers: Range<usize>,
}

impl Segment {
    /// The segments of so many blocks, in order.
    pub fn all(blocks: usize, features: usize) -> Vec<Self> {
        let mut segments = Vec::new();
        let mut start = 0;
        for block in 0..blocks {
            for first in (0..features).step_by(MOST_FEATURES) {
                let features = first..features.min(first + MOST_FEATURES);
                let end = start + features.len().div_ceil(4).next_multiple_of(MOST_LANES);
                segments.push(Self { block, features, integers: start..end });
                start = end + MOST_LANES;
            }
        }
        segments
    }

    pub fn end(&self) -> usize {
        self.integers.end + MOST_LANES
    }

    /// Rounds its share of a block's features into a vector.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, features: &[f64], step: f64, vector: &mut [f64]) {
        let features = &features[self.features.clone()];
        let chunks = features.chunks_exact(4 * S::LANES);
        let mut squared: f64 = chunks.remainder().iter().map(|value| value * value).sum();
        let mut sums = [simd.splat(0.0); 4];
        for chunk in chunks {
            sch_base::unrolled!(k in 0..4 => {
                let values = simd.load(&chunk[k * S::LANES..]);
                sums[k] = values.mul_add(values, sums[k]);
            });
        }
        squared += (sums[0] + sums[1] + sums[2] + sums[3]).view::<f64>().iter().sum::<f64>();

        let (integers, tail) = vector[self.integers.start..].split_at_mut(self.integers.len());
        let unit = squared.sqrt() / LENGTH;
        let factor = if unit > LEAST_UNIT { unit.recip() } else { 0.0 };
        let (rounded, padding) = cast_slice_mut::<f64, i16>(integers).split_at_mut(features.len());
        for (integer, value) in rounded.iter_mut().zip(features) {
            *integer = (value * factor + ROUNDER).to_bits() as i16;
        }
        padding.fill(0);
        let mut sums = simd.splat(0.0);
        for register in integers.chunks_exact(S::LANES) {
            sums = simd.load(register).dot_shorts(simd.load(register), sums);
        }
        tail[..3].copy_from_slice(&[unit, unit * unit * total(sums.view()), step]);
    }

    pub fn squared_length(&self, vector: &[f64]) -> f64 {
        vector[self.integers.end + 1]
    }

    pub fn step(&self, vector: &[f64]) -> f64 {
        vector[self.integers.end + 2]
    }

    pub fn add_to(&self, sums: &mut [f64], vector: &[f64]) {
        let unit = vector[self.integers.end];
        let integers = &vector[self.integers.clone()];
        for (sum, integer) in sums.iter_mut().zip(cast_slice::<f64, i16>(integers)) {
            *sum += unit * f64::from(*integer);
        }
    }

    /// Adds a multiple of the squared distances. Those of equal vectors are exactly 0.
    #[inline(always)]
    pub fn add_distances<S: Simd>(&self, simd: S, weight: f64, table: &mut Table<'_>) {
        let tail = self.integers.end;
        table.add_segment(
            simd,
            self.integers.clone(),
            #[inline(always)]
            |x, y, sums| x.dot_shorts(y, sums),
            #[inline(always)]
            |sums, x, y| {
                let product = x[tail] * y[tail] * total(sums.view());
                weight * (x[tail + 1] + y[tail + 1] - 2.0 * product).abs()
            },
        );
    }
}

#[inline(always)]
fn total(sums: &[i32]) -> f64 {
    f64::from(sums.iter().fold(0, |total: i32, sum| total.wrapping_add(*sum)))
}

//! A Gibbs kernel `exp(−x)`, and its products with vectors.

use std::f64::consts::LOG2_E;

use sch_base::Result;
use sch_base::resources::memory::zeroed;
use sch_base::resources::parallel::blocks;
use sch_base::simd::math::PowerOfTwo;
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, Routine, Several, Simd, map_in_place};

use crate::fast::Pace;

/// Entries are at least `exp(−LARGEST_EXPONENT)`, so no product of two is subnormal, and no sum is 0.
pub(in crate::histograms) const LARGEST_EXPONENT: f64 = 300.0;
/// The rows that are written together. They stay in the cache, and the user may cancel after them.
const STRIP: usize = 64;
/// A kernel of more entries has left the second-level cache, and is read a band of rows at a time. The
/// processor can fetch ahead along so many rows.
const CACHED_ENTRIES: usize = 1 << 17;
const BAND: usize = 8;

/// `exp(−x)` for an `x` from 0, which is cut off at [`LARGEST_EXPONENT`].
#[derive(Clone, Copy)]
struct Decay;

impl Elementwise for Decay {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        let power = PowerOfTwo::of(x.min(x.constant(LARGEST_EXPONENT)), -LOG2_E);
        power.scale(power.mantissa(1.0))
    }
}

pub(in crate::histograms) fn decay(isa: Isa, values: &mut [f64]) {
    map_in_place(isa, values, Decay);
}

/// A matrix, with its rows padded to whole registers.
pub(in crate::histograms) struct Kernel {
    isa: Isa,
    values: Vec<f64>,
    width: usize,
}

impl Kernel {
    /// `exp(−x)`, where `fill` writes the `x` of a row.
    pub fn new(
        isa: Isa,
        (n, m): (usize, usize),
        pace: &mut Pace<'_>,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Result<Self> {
        let width = m.next_multiple_of(isa.lanes());
        let mut values = zeroed(n * width)?;
        for (rows, strip) in blocks(n, STRIP).zip(values.chunks_mut(STRIP * width)) {
            for (i, row) in rows.zip(strip.chunks_exact_mut(width)) {
                fill(i, &mut row[..m]);
            }
            decay(isa, strip);
            pace.spend(strip.len())?;
        }
        Ok(Self { isa, values, width })
    }

    /// The transpose. `columns` is this kernel's width without its padding.
    pub fn transposed(&self, columns: usize, pace: &mut Pace<'_>) -> Result<Self> {
        let width = (self.values.len() / self.width).next_multiple_of(self.isa.lanes());
        let mut values = zeroed(columns * width)?;
        for (block, strip) in blocks(columns, STRIP).zip(values.chunks_mut(STRIP * width)) {
            for (i, row) in self.values.chunks_exact(self.width).enumerate() {
                let entries = strip.chunks_exact_mut(width).zip(&row[block.clone()]);
                for (out, entry) in entries {
                    out[i] = *entry;
                }
            }
            pace.spend(strip.len())?;
        }
        Ok(Self { isa: self.isa, values, width })
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// The sum of the rows, each times its factor.
    pub fn combine(&self, factors: &[f64], out: &mut Vec<f64>) {
        let length = out.len();
        out.resize(self.width, 0.0);
        if self.values.len() <= CACHED_ENTRIES {
            self.isa.run(Combination { rows: &self.values, factors, out, adds: false });
        } else {
            let bands = self.values.chunks(BAND * self.width).zip(factors.chunks(BAND));
            for (band, (rows, factors)) in bands.enumerate() {
                self.isa.run(Combination { rows, factors, out, adds: band > 0 });
            }
        }
        out.truncate(length);
    }
}

/// The sum of rows as wide as `out`, each times its factor.
struct Combination<'a> {
    rows: &'a [f64],
    factors: &'a [f64],
    out: &'a mut [f64],
    /// Whether the sum starts from what `out` holds.
    adds: bool,
}

impl Combination<'_> {
    /// Does the columns from `start` in blocks as wide as `A`, and returns where it ended.
    #[inline(always)]
    fn blocks<A: Arithmetic>(&mut self, lanes: A, mut start: usize) -> usize {
        while start + A::LANES <= self.out.len() {
            let mut sum = if self.adds { lanes.load(&self.out[start..]) } else { lanes.splat(0.0) };
            for (row, factor) in self.rows.chunks_exact(self.out.len()).zip(self.factors) {
                sum = lanes.load(&row[start..]).mul_add(lanes.splat(*factor), sum);
            }
            sum.store(&mut self.out[start..]);
            start += A::LANES;
        }
        start
    }
}

impl Routine for Combination<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let start = self.blocks(Several::<S, 8>(simd), 0);
        let start = self.blocks(Several::<S, 4>(simd), start);
        let start = self.blocks(Several::<S, 2>(simd), start);
        self.blocks(simd, start);
    }
}

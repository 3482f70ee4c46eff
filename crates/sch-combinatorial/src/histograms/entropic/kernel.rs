//! A Gibbs kernel `exp(−x)`, and its products with vectors.

use std::f64::consts::LOG2_E;

use sch_base::resources::parallel::blocks;
use sch_base::simd::math::PowerOfTwo;
use sch_base::simd::{
    Aligned, Arithmetic, Elementwise, Isa, Lanes, Routine, Several, Simd, map_in_place,
};
use sch_base::{Result, unrolled};

use crate::fast::Pace;

/// Entries are at least `exp(−LARGEST_EXPONENT)`, so no product of two is subnormal, and no sum is 0.
pub(in crate::histograms) const LARGEST_EXPONENT: f64 = 300.0;
/// The rows that are written together. They stay in the cache, and the user may cancel after them.
const STRIP: usize = 64;
/// A kernel of more entries has left the second-level cache, and is read a band of rows at a time. The
/// processor can fetch ahead along so many rows.
const CACHED_ENTRIES: usize = 1 << 17;
const BAND: usize = 8;
/// From so many columns on, adding up the lanes of a row's scalar product costs less than reading a transpose.
const LEAST_WIDTH_IN_ONE_PASS: usize = 128;
/// The vectors that share one pass over the kernel, or the rows that share one over a vector.
pub(in crate::histograms) const ABREAST: usize = 4;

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
    values: Aligned,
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
        let mut values = Aligned::try_zeros(n * width)?;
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
    fn transposed(&self, columns: usize, pace: &mut Pace<'_>) -> Result<Self> {
        let width = (self.values.len() / self.width).next_multiple_of(self.isa.lanes());
        let mut values = Aligned::try_zeros(columns * width)?;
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
    fn combine(&self, factors: &[f64], out: &mut Vec<f64>) {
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

    /// The same for several lists of factors, which takes little longer than for one.
    pub fn combine_each(&self, factors: [&[f64]; ABREAST]) -> [Vec<f64>; ABREAST] {
        let mut sums = factors.map(|_| vec![0.0; self.width]);
        let height = factors[0].len();
        let band = if self.values.len() <= CACHED_ENTRIES { height } else { 2 * BAND };
        for rows in blocks(height, band) {
            let factors = factors.map(|factors| &factors[rows.clone()]);
            let rows = &self.values[rows.start * self.width..rows.end * self.width];
            self.isa.run(Combinations { rows, factors, sums: &mut sums });
        }
        sums
    }
}

/// A kernel `K` that is multiplied from both sides in turn.
pub(super) struct TwoSided {
    pub kernel: Kernel,
    /// Only a narrow kernel keeps its transpose.
    transposed: Option<Kernel>,
}

impl TwoSided {
    /// `columns` is the kernel's width without its padding.
    pub fn new(kernel: Kernel, columns: usize, pace: &mut Pace<'_>) -> Result<Self> {
        let is_narrow = columns < LEAST_WIDTH_IN_ONE_PASS;
        let transposed = is_narrow.then(|| kernel.transposed(columns, pace)).transpose()?;
        Ok(Self { kernel, transposed })
    }

    /// Replaces `v` by `K′u`, where `u_i = factor_of(i, (Kv)_i)`. `u` must have a place for each row.
    #[inline]
    pub fn there_and_back(
        &self,
        v: &mut Vec<f64>,
        u: &mut Vec<f64>,
        mut factor_of: impl FnMut(usize, f64) -> f64,
    ) {
        if let Some(transposed) = &self.transposed {
            transposed.combine(v, u);
            for (i, factor) in u.iter_mut().enumerate() {
                *factor = factor_of(i, *factor);
            }
            return self.kernel.combine(u, v);
        }
        let Kernel { isa, ref values, .. } = self.kernel;
        isa.run(OnePass { values, v, u, factor_of });
    }
}

/// [`TwoSided::there_and_back`], which uses each few rows again while they are in the nearest cache.
struct OnePass<'a, F> {
    values: &'a [f64],
    v: &'a mut [f64],
    u: &'a mut [f64],
    factor_of: F,
}

impl<F: FnMut(usize, f64) -> f64> Routine for OnePass<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { values, v, u, mut factor_of } = self;
        let zero = simd.splat(0.0);
        let registers = v.len().div_ceil(S::LANES);
        let mut weights = vec![zero; registers];
        for (weights, v) in weights.iter_mut().zip(v.chunks(S::LANES)) {
            *weights = if v.len() == S::LANES { simd.load(v) } else { simd.load_partial(v, 0.0) };
        }
        let mut sums = vec![zero; registers];
        let width = registers * S::LANES;
        for band in blocks(u.len(), ABREAST) {
            // A band that is not full repeats its last row, with a factor of 0.
            let row = |k: usize| {
                values[(band.start + k).min(band.end - 1) * width..][..width].chunks_exact(S::LANES)
            };
            let columns = row(0).zip(row(1)).zip(row(2)).zip(row(3));
            let columns = columns.map(|(((a, b), c), d)| [a, b, c, d]);
            let mut products = [zero; ABREAST];
            for (rows, &weights) in columns.clone().zip(&weights) {
                unrolled!(k in 0..ABREAST => products[k] = simd.load(rows[k]).mul_add(weights, products[k]));
            }
            let mut factors = [zero; ABREAST];
            for ((i, product), factor) in band.clone().zip(products).zip(&mut factors) {
                u[i] = factor_of(i, product.view::<f64>().iter().sum());
                *factor = simd.splat(u[i]);
            }
            for (rows, kept) in columns.zip(&mut sums) {
                let mut sum = *kept;
                unrolled!(k in 0..ABREAST => sum = simd.load(rows[k]).mul_add(factors[k], sum));
                *kept = sum;
            }
        }
        for (v, sums) in v.chunks_mut(S::LANES).zip(&sums) {
            v.copy_from_slice(&sums.view()[..v.len()]);
        }
    }
}

/// Adds rows to each of several sums, each row times its factor for that sum.
struct Combinations<'a> {
    rows: &'a [f64],
    factors: [&'a [f64]; ABREAST],
    sums: &'a mut [Vec<f64>; ABREAST],
}

impl Combinations<'_> {
    /// As [`Combination::blocks`].
    #[inline(always)]
    fn blocks<A: Arithmetic>(&mut self, lanes: A, mut start: usize) -> usize {
        let width = self.sums[0].len();
        while start + A::LANES <= width {
            let mut sums = [lanes.splat(0.0); ABREAST];
            unrolled!(k in 0..ABREAST => sums[k] = lanes.load(&self.sums[k][start..]));
            let [a, b, c, d] = self.factors;
            let factors = a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [a, b, c, d]);
            for (row, factors) in self.rows.chunks_exact(width).zip(factors) {
                let row = lanes.load(&row[start..]);
                unrolled!(k in 0..ABREAST => sums[k] = row.mul_add(lanes.splat(*factors[k]), sums[k]));
            }
            unrolled!(k in 0..ABREAST => sums[k].store(&mut self.sums[k][start..]));
            start += A::LANES;
        }
        start
    }
}

impl Routine for Combinations<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let start = if const { S::WIDE } { self.blocks(Several::<S, 4>(simd), 0) } else { 0 };
        let start = self.blocks(Several::<S, 2>(simd), start);
        self.blocks(simd, start);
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

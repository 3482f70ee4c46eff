//! Rows of 32-bit words, in panels, and the sums of a term over the words of two rows.
//!
//! A word holds 32 features that are bits, or two that are 16-bit integers. The sums are formed as in
//! [`panels`](super::panels), and are exact.

use bytemuck::{cast_slice, cast_slice_mut};
use sch_base::buffers::Footprint;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Aligned, Isa, Lanes, Simd, Term, transpose};
use sch_base::{Context, Result, unrolled};

use super::packed::panel_width;

/// The words in the place of an `f64`.
pub(super) const WORDS_PER_LANE: usize = 2;
/// A job of packing writes about so many words, which are a huge page, unless that leaves too few jobs.
const WORDS_OF_A_JOB: usize = 1 << 19;
const JOBS_PER_THREAD: usize = 8;
/// Fewer words than this are packed sooner than another thread wakes.
const FEWEST_WORDS_OF_A_JOB: usize = 1 << 12;

#[derive(Clone, Debug)]
pub(super) struct Words {
    /// The instruction set whose registers the panels fit.
    pub isa: Isa,
    /// The words of an object.
    pub depth: usize,
    packed: Aligned,
}

impl Words {
    /// The objects of a panel.
    pub fn width(isa: Isa) -> usize {
        WORDS_PER_LANE * panel_width(isa.lanes())
    }

    /// The memory that so many objects take, in `f64` values.
    pub fn size(objects: usize, depth: usize, isa: Isa) -> f64 {
        objects.next_multiple_of(Self::width(isa)) as f64 * depth as f64 / WORDS_PER_LANE as f64
    }

    /// `write` gets an object, its words as zeros, and a buffer. What it returns for each is gathered.
    pub fn new<T: Copy + Default + Send>(
        (objects, depth): (usize, usize),
        isa: Isa,
        cx: &Context,
        write: impl Fn(usize, &mut [u32], &mut Vec<f64>) -> Result<T> + Sync,
    ) -> Result<(Self, Vec<T>)> {
        let width = Self::width(isa);
        let mut packed = Aligned::try_zeros(Self::size(objects, depth, isa) as usize)?;
        let mut results = vec![T::default(); objects];
        let even_share = objects * depth / (JOBS_PER_THREAD * cx.threads());
        let words = even_share.clamp(FEWEST_WORDS_OF_A_JOB, WORDS_OF_A_JOB);
        let step = words.div_ceil(depth).next_multiple_of(width);
        let parts = packed.chunks_mut(step / WORDS_PER_LANE * depth);
        let jobs = blocks(objects, step).zip(parts.zip(results.chunks_mut(step)));
        parallel::for_each(cx, jobs, |(objects, (part, results))| {
            // The objects that share a register, and then their words with two objects to a lane.
            let group = WORDS_PER_LANE * isa.lanes();
            let mut rows = vec![0; group * depth];
            let mut lanes = vec![0.0; isa.lanes() * depth];
            let mut buffer = Vec::new();
            for (first, results) in (0..).step_by(group).zip(results.chunks_mut(group)) {
                rows.fill(0);
                let rows_and_results = rows.chunks_mut(depth).zip(results);
                for (i, (row, result)) in (first..).zip(rows_and_results) {
                    // Each object fetches its share of the next panel.
                    let share = (i + width) * depth / WORDS_PER_LANE;
                    let share = share..share + depth.div_ceil(WORDS_PER_LANE);
                    isa.prefetch(part.get(share).unwrap_or_default());
                    let i = objects.start + i;
                    *result = write(i, row, &mut buffer).map_err(|error| error.at_object(i))?;
                }
                isa.apart(
                    #[inline(always)]
                    || interleave_pairs(&rows, depth, cast_slice_mut(&mut lanes)),
                );
                let place = (first / width * width * depth + first % width) / WORDS_PER_LANE;
                transpose(isa, &lanes, depth, &mut part[place..], width / WORDS_PER_LANE);
            }
            Ok(())
        })?;
        Ok((Self { isa, depth, packed }, results))
    }

    #[inline(always)]
    pub fn panel(&self, index: usize, width: usize) -> &[f64] {
        let size = width / WORDS_PER_LANE * self.depth;
        &self.packed[index * size..][..size]
    }

    /// Puts the words of some rows side by side, with the bits of an `f32` each. A short band repeats its
    /// last row.
    #[inline(never)]
    pub fn copy_band<const BAND: usize>(&self, rows: &[usize], band: &mut [[f32; BAND]]) {
        let width = Self::width(self.isa);
        for r in 0..BAND {
            let i = rows[r.min(rows.len() - 1)];
            let runs = cast_slice::<f64, f32>(self.panel(i / width, width)).chunks_exact(width);
            band.iter_mut().zip(runs).for_each(|(xs, run)| xs[r] = run[i % width]);
        }
    }
}

/// Puts the words of each two rows side by side.
#[inline(always)]
fn interleave_pairs(rows: &[u32], depth: usize, pairs: &mut [[u32; WORDS_PER_LANE]]) {
    for (both, pairs) in rows.chunks_exact(2 * depth).zip(pairs.chunks_exact_mut(depth)) {
        let (even, odd) = both.split_at(depth);
        for ((pair, even), odd) in pairs.iter_mut().zip(even).zip(odd) {
            *pair = [*even, *odd];
        }
    }
}

impl Footprint for Words {
    fn footprint(&self) -> f64 {
        self.packed.len() as f64
    }
}

/// The sums for each row of a band and each object of a panel of `N` registers.
#[inline(always)]
pub(super) fn sums<S: Simd, const N: usize, const BAND: usize>(
    simd: S,
    term: impl Term<S>,
    band: &[[f32; BAND]],
    panel: &[f64],
) -> [[Lanes<S>; N]; BAND] {
    let mut sums = [[simd.splat(0.0); N]; BAND];
    for (xs, run) in band.iter().zip(panel.chunks_exact(N * S::LANES)) {
        let mut ys = [simd.splat(0.0); N];
        unrolled!(k in 0..N => ys[k] = simd.load(&run[k * S::LANES..]));
        unrolled!(r in 0..BAND => {
            let x = simd.splat_single(xs[r]);
            unrolled!(k in 0..N => sums[r][k] = term.add(x, ys[k], sums[r][k]));
        });
    }
    sums
}

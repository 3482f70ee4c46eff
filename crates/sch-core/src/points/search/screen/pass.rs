//! The scalar products of some rounded rows with all the members of a cell, and a *first test* of each in `f32`.
//!
//! A pair passes that test, and is a *hit*, unless its `d̂²` is clearly above the row's cutoff.

use bytemuck::{cast_slice, cast_slice_mut};
use sch_base::buffers::Footprint;
use sch_base::simd::{CACHE_LINE, Isa, Lanes, MOST_LANES, Routine, Simd, Summing, Term};
use sch_base::vectors::unit_scale;
use sch_base::{Context, Matrix, Result, unrolled};

use super::cells::Cell;
use super::rounding::{Scale, round};
use crate::points::packed::panel_width;
use crate::points::passes::{ROWS_AHEAD, fetch_row};
use crate::points::words::{WORDS_PER_LANE, Words, sums};

/// For the first test, the radius of a cell is scaled to about this. It leaves the most room for short points
/// beside a far outlier.
const RADIUS: f64 = (1u64 << 50) as f64;
/// A row may be so many radii from the centre. Any farther, rounding it would hide how the members differ.
const FARTHEST: f64 = 256.0;
/// This is above any squared distance in the first test.
const BEYOND_ALL: f64 = (1u128 << 120) as f64;
/// That test errs by less than this share of its terms,
const SINGLE_ROUNDING: f64 = 32.0 * f32::EPSILON as f64;
/// and by less than this where they underflow.
const SINGLE_UNDERFLOW: f64 = 1e-20;

/// The members of the widest panel.
pub(super) const MOST_HITS: usize = WORDS_PER_LANE * panel_width(MOST_LANES);
/// The operations between two chances to cancel.
const WORK_OF_A_RUN: f64 = 1e8;

/// A cell with its members rounded.
pub(super) struct RoundedCell {
    pub cell: Cell,
    pub scales: Vec<Scale>,
    /// The distance from the centre to the farthest member.
    pub radius: f64,
    words: Words,
    /// The power of two by which lengths are multiplied for the first test.
    unit: f64,
    /// The members' steps and squared lengths for that test, two to a value. The lengths are lowered by its
    /// error, and are beyond all after the last member.
    steps: Vec<f64>,
    squares: Vec<f64>,
}

impl Footprint for RoundedCell {
    fn footprint(&self) -> f64 {
        Self::size((self.scales.len(), self.cell.centre.len()), self.words.isa)
    }
}

impl RoundedCell {
    /// The memory of a cell with so many members and features, in `f64` values.
    pub fn size((n, p): (usize, usize), isa: Isa) -> f64 {
        Words::size(n, p.div_ceil(2), isa) + (4 * n + p) as f64
    }

    /// Nothing if some member has no ordinary length.
    pub fn new(cell: Cell, points: &Matrix, isa: Isa, cx: &Context) -> Result<Option<Self>> {
        let write = |place: usize, words: &mut [u32], buffer: &mut Vec<f64>| {
            fetch_row(points, cell.members.get(place + ROWS_AHEAD).copied(), isa);
            Ok(isa.apart(
                #[inline(always)]
                || round(points.numbers_of_row(cell.members[place]), &cell.centre, words, buffer),
            ))
        };
        let shape = (cell.members.len(), points.columns().div_ceil(2));
        let (words, scales) = Words::new(shape, isa, cx, write)?;
        if scales.iter().any(|scale| scale.step.is_nan()) {
            return Ok(None);
        }
        let radius = scales.iter().map(|scale| scale.length()).fold(0.0, f64::max);
        let unit = RADIUS * unit_scale(radius);
        let places = scales.len().next_multiple_of(Words::width(isa));
        let steps = as_singles(scales.iter().map(|scale| scale.step * unit), places, 0.0);
        let lowered = |scale: &Scale| scale.squared * unit * unit * (1.0 - SINGLE_ROUNDING);
        let squares = as_singles(scales.iter().map(lowered), places, 2.0 * BEYOND_ALL);
        Ok(Some(Self { cell, scales, radius, words, unit, steps, squares }))
    }

    /// Whether a row of this scale can be screened against it.
    pub fn admits(&self, row: Scale) -> bool {
        row.length() < FARTHEST * self.radius
    }

    /// The threshold of the first test for a row. Nothing passes if the row has no cutoff.
    fn threshold(&self, row: &impl Screened) -> f32 {
        let Some(cutoff) = row.cutoff() else { return -BEYOND_ALL as f32 };
        let left = cutoff * (1.0 + SINGLE_ROUNDING) - row.scale().squared * (1.0 - SINGLE_ROUNDING);
        (left * self.unit * self.unit + SINGLE_UNDERFLOW).min(BEYOND_ALL) as f32
    }
}

/// The values in so many places for an `f32`, two to an `f64`.
fn as_singles(values: impl Iterator<Item = f64>, places: usize, padding: f64) -> Vec<f64> {
    let mut pairs = vec![0.0; places / WORDS_PER_LANE];
    let padded = values.chain(std::iter::repeat(padding));
    cast_slice_mut(&mut pairs).iter_mut().zip(padded).for_each(|(single, x)| *single = x as f32);
    pairs
}

/// A row during a pass.
pub(super) trait Screened {
    /// Its `q`.
    fn words(&self) -> &[u32];

    fn scale(&self) -> Scale;

    /// No `d̂²` above this is wanted. There is none once the row is given up.
    fn cutoff(&self) -> Option<f64>;

    /// Takes a bit for each hit among the members from the place `first` on, and their scalar products.
    fn take(&mut self, first: usize, hits: u64, products: &[i32]);
}

/// The screening of some rows against a cell.
pub(super) struct Pass<'a, R> {
    pub cell: &'a RoundedCell,
    pub rows: &'a mut [R],
    pub cx: &'a Context,
}

impl<R: Screened> Routine for Pass<'_, R> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        simd.sum_products(self)
    }
}

impl<S: Simd, R: Screened> Summing<S> for Pass<'_, R> {
    type Output = Result<()>;

    #[inline(always)]
    fn run(self, simd: S, term: impl Term<S>) -> Result<()> {
        // The sums of a band of rows with a panel take 24 of 32 registers, or 12 of 16.
        if const { S::WIDE } {
            self.in_shape::<S, 3, 8>(simd, term)
        } else {
            self.in_shape::<S, 2, 6>(simd, term)
        }
    }
}

impl<R: Screened> Pass<'_, R> {
    /// With panels of `N` registers, and bands of `BAND` rows.
    #[inline(always)]
    fn in_shape<S: Simd, const N: usize, const BAND: usize>(
        self,
        simd: S,
        term: impl Term<S>,
    ) -> Result<()> {
        let Self { cell, rows, cx } = self;
        let words = &cell.words;
        let width = WORDS_PER_LANE * N * S::LANES;
        let band_count = rows.len().div_ceil(BAND);
        let mut bands = vec![[0.0; BAND]; band_count * words.depth];
        // The first test is `|v̂|² + factor·(s of v)·(q·q′) < threshold`. A row that fills a band fails it.
        let mut factors = vec![[0.0; BAND]; band_count];
        let mut thresholds = vec![[-BEYOND_ALL as f32; BAND]; band_count];
        for (place, row) in rows.iter().enumerate() {
            let (b, r) = (place / BAND, place % BAND);
            for (xs, word) in bands[b * words.depth..].iter_mut().zip(row.words()) {
                xs[r] = f32::from_bits(*word);
            }
            factors[b][r] = (-2.0 * row.scale().step * cell.unit) as f32;
            thresholds[b][r] = cell.threshold(row);
        }

        let panels = cell.scales.len().div_ceil(width);
        let work_of_panel = (rows.len() * width * words.depth) as f64;
        let panels_of_a_run = (WORK_OF_A_RUN / work_of_panel).max(1.0) as usize;
        let stride = scattering_stride(panels);
        let mut index = 0;
        for done in 1..=panels {
            let panel = words.panel(index, width);
            let next = (index + stride) % panels;
            let ahead = words.panel(next, width);
            let mut ahead = ahead.chunks(ahead.len().div_ceil(band_count));
            let steps = &cell.steps[index * N * S::LANES..][..N * S::LANES];
            let squares = &cell.squares[index * N * S::LANES..][..N * S::LANES];
            for (b, band) in bands.chunks_exact(words.depth).enumerate() {
                for line in ahead.next().unwrap_or_default().chunks(CACHE_LINE) {
                    simd.prefetch(line.as_ptr());
                }
                let products = sums::<S, N, BAND>(simd, term, band, panel);
                let mut hits = [0; BAND];
                unrolled!(r in 0..BAND => {
                    hits[r] = first_test(simd, products[r], steps, squares, factors[b][r], thresholds[b][r]);
                });
                if hits.into_iter().fold(0, |any, hits| any | hits) != 0 {
                    let mut spilled = [[[0.0; 8]; N]; BAND];
                    unrolled!(r in 0..BAND => unrolled!(k in 0..N => {
                        products[r][k].store(&mut spilled[r].as_flattened_mut()[k * S::LANES..]);
                    }));
                    let mut rows_hit =
                        (0..BAND).fold(0u32, |all, r| all | u32::from(hits[r] != 0) << r);
                    while rows_hit != 0 {
                        let r = rows_hit.trailing_zeros() as usize;
                        rows_hit &= rows_hit - 1;
                        let row = &mut rows[b * BAND + r];
                        row.take(index * width, hits[r], cast_slice(spilled[r].as_flattened()));
                        thresholds[b][r] = cell.threshold(row);
                    }
                }
            }
            index = next;
            if done % panels_of_a_run == 0 {
                cx.checkpoint()?;
                if rows.iter().all(|row| row.cutoff().is_none()) {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A bit for each column of a panel that passes the first test for a row.
#[inline(always)]
fn first_test<S: Simd, const N: usize>(
    simd: S,
    products: [Lanes<S>; N],
    steps: &[f64],
    squares: &[f64],
    factor: f32,
    threshold: f32,
) -> u64 {
    let mut hits = 0;
    unrolled!(k in 0..N => {
        let scaled = simd.singles_of_ints(products[k]).mul_add_singles(simd.load(&steps[k * S::LANES..]), simd.splat(0.0));
        let left = scaled.mul_add_singles(simd.splat_single(factor), simd.load(&squares[k * S::LANES..]));
        let excess = simd.splat_single(threshold).mul_add_singles(simd.splat_single(-1.0), left);
        hits |= simd.signs_of_singles(excess) << (k * WORDS_PER_LANE * S::LANES);
    });
    hits
}

/// A step that goes through all of `count` places, and spreads the first ones evenly. In their own order,
/// sorted points would each be the nearest so far.
fn scattering_stride(count: usize) -> usize {
    const GOLDEN_SECTION: f64 = 0.618;
    let are_coprime = |mut a: usize, mut b: usize| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let first = (GOLDEN_SECTION * count as f64) as usize;
    (first..count).find(|&stride| are_coprime(stride, count)).unwrap_or(1)
}

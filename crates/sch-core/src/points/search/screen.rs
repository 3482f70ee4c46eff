//! Euclidean neighbours by screening all pairs in 16-bit integers, and computing only the few that remain.
//!
//! Each point, less a common centre, is a vector `u`. It is rounded to `û = s·q`, where `q` is whole and
//! the step is `s = |u|/L`. Then `|û − u| ≤ ε|u|`, with `ε = √p/2L` for `p` features. The scalar products of the
//! `q` are exact, and give the distances `d̂` between the rounded points. By the triangle inequality,
//!
//! ```text
//! |d̂ − d| ≤ ε(|u| + |v|) ≤ ε(2|u| + d).
//! ```
//!
//! So a column whose `d̂` is clearly above the last wanted one's is no neighbour. The others are compared by
//! subtraction, and the result is exact. A row is given up if too many remain, as in a tight cluster far from
//! the centre.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::search::{Effort, Found, Margin, Search, Shortlist, Wanted};
use sch_base::simd::{Isa, Lanes, Routine, Simd, Summing, Term};
use sch_base::vectors::{dot, unit_scale};
use sch_base::{Context, Matrix, Result, unrolled};

use super::Problem;
use super::subtraction::find_among;
use crate::points::words::{WORDS_PER_LANE, Words, sums};

/// `L`. Each value fits in 16 bits, and each scalar product in 32.
const LENGTH: f64 = 32_000.0;
/// With more features, `ε` is above 1%, and screens little.
const MOST_FEATURES: usize = 400_000;
/// What is added to `ε` for the rounding of `d̂²` in `f64`.
const DOUBLE_ROUNDING: f64 = 1e-7;
/// A first test is made in `f32`, on lengths of at most √2. It errs by less than this share of its terms,
const SINGLE_ROUNDING: f64 = 32.0 * f32::EPSILON as f64;
/// and by less than this where they underflow.
const SINGLE_UNDERFLOW: f64 = 1e-25;
/// This is above any squared distance in that test.
const BEYOND_ALL: f64 = 16.0;
/// Between these, the squared length of a point has neither underflowed nor overflowed.
const ORDINARY_SQUARES: Range<f64> = 1e-280..1e280;

/// The points whose medians are the centre.
const SAMPLE: usize = 15;
/// A row is given up if it holds so many columns beyond twice the wanted ones,
const MOST_DOUBTFUL: usize = 1024;
/// or if one column in so many passes the first test, beyond those that are expected to.
const COLUMNS_PER_HIT: usize = 16;
/// The rows of a job, which are a multiple of each band.
const ROWS: Range<usize> = 24..240;
/// Their words take about so many bytes, and stay in the second-level cache.
const BYTES_OF_ROWS: usize = 400 << 10;
/// The operations between two chances to cancel.
const WORK_OF_A_RUN: f64 = 1e8;
/// The `f64` in a cache line.
const CACHE_LINE: usize = 8;

/// What goes with the `q` of a point.
#[derive(Clone, Copy, Default)]
struct Scale {
    /// `s`.
    step: f64,
    /// `|û|²`.
    squared: f64,
}

/// Points after rounding.
struct Rounded {
    words: Words,
    scales: Vec<Scale>,
}

impl Footprint for Rounded {
    fn footprint(&self) -> f64 {
        self.words.footprint() + self.scales.footprint()
    }
}

impl Rounded {
    fn new(points: &Matrix, centre: &[f64], isa: Isa, cx: &Context) -> Result<Self> {
        let (n, p) = points.shape();
        let write = |i: usize, words: &mut [u32], buffer: &mut Vec<f64>| {
            buffer.resize(p, 0.0);
            Ok(isa.apart(
                #[inline(always)]
                || {
                    points.numbers_of_row(i).copy_to(buffer);
                    round(buffer, centre, &mut cast_slice_mut(words)[..p])
                },
            ))
        };
        let (words, scales) = Words::new((n, p.div_ceil(2)), isa, cx, write)?;
        Ok(Self { words, scales })
    }
}

/// Writes the `q` of a point. Its step is NaN if it has no ordinary length.
#[inline(always)]
fn round(point: &mut [f64], centre: &[f64], whole: &mut [i16]) -> Scale {
    /// Adding this rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    for (x, centre) in point.iter_mut().zip(centre) {
        *x -= centre;
    }
    let squared = dot(point, point);
    if !ORDINARY_SQUARES.contains(&squared) {
        let is_centre = point.iter().all(|x| *x == 0.0);
        return Scale { step: if is_centre { 0.0 } else { f64::NAN }, squared: 0.0 };
    }
    let step = squared.sqrt() / LENGTH;
    let inverse = step.recip();
    let mut sum = 0;
    for (whole, x) in whole.iter_mut().zip(&*point) {
        *whole = (x * inverse + ROUNDER).to_bits() as i16;
        sum += i32::from(*whole) * i32::from(*whole);
    }
    Scale { step, squared: step * step * f64::from(sum) }
}

/// The median of each feature among a few points. Unlike the mean, no outlier can move it far.
fn centre_of(points: &Matrix) -> Vec<f64> {
    let (n, p) = points.shape();
    let numbers = points.numbers();
    let median = |k: usize| {
        let mut sample: [f64; SAMPLE] =
            std::array::from_fn(|i| numbers.get(i * n / SAMPLE * p + k));
        *sample.select_nth_unstable_by(SAMPLE / 2, f64::total_cmp).1
    };
    (0..p).map(median).collect()
}

pub(super) struct Screen<'a> {
    problem: Problem<'a>,
    columns: Counted<Rounded>,
    /// Unless they are the columns.
    rows: Option<Counted<Rounded>>,
    /// The power of two by which lengths are multiplied for the first test.
    unit: f64,
    /// The columns' steps and squared lengths for that test, two to a value. The lengths are lowered by its
    /// error, and are beyond all after the last column.
    steps: Counted<Vec<f64>>,
    squares: Counted<Vec<f64>>,
}

impl<'a> Screen<'a> {
    pub fn suits(problem: &Problem<'_>) -> bool {
        problem.formula.is_euclidean() && problem.columns.columns() <= MOST_FEATURES
    }

    pub fn work_per_entry(features: usize) -> f64 {
        features as f64 / 3.0 + 3.0
    }

    /// The memory that building and running it takes, in `f64` values.
    pub fn size(problem: &Problem<'_>) -> f64 {
        let (n, p) = problem.columns.shape();
        let points = if problem.is_square() { n } else { n + problem.rows.rows() };
        Words::size(points, p.div_ceil(2), problem.isa)
            + 3.0 * points as f64
            + Self::effort_for(problem).workspace
    }

    fn most_held(problem: &Problem<'_>) -> usize {
        (2 * problem.wanted.count + MOST_DOUBTFUL).min(problem.columns.rows())
    }

    fn effort_for(problem: &Problem<'_>) -> Effort {
        let (n, p) = problem.columns.shape();
        let fitting = BYTES_OF_ROWS / (size_of::<i16>() * p) / ROWS.start * ROWS.start;
        let rows = fitting.clamp(ROWS.start, ROWS.end);
        let each_row = p as f64 / 4.0 + Shortlist::size(Self::most_held(problem)) / 2.0;
        Effort {
            rows,
            band: if problem.rows.rows() < ROWS.end { 8 } else { ROWS.start },
            work_per_row: n as f64 * Self::work_per_entry(p),
            workspace: rows.min(problem.rows.rows()) as f64 * each_row + 24.0 * p as f64,
        }
    }

    /// The search, unless some point has no ordinary length.
    pub fn new(problem: Problem<'a>, cx: &Context) -> Result<Option<Self>> {
        let centre = centre_of(problem.columns);
        let rounded =
            |points| Rounded::new(points, &centre, problem.isa, cx).map(|all| cx.count(all));
        let columns = rounded(problem.columns)?;
        let rows = (!problem.is_square()).then(|| rounded(problem.rows)).transpose()?;
        let scales = || rows.iter().chain([&columns]).flat_map(|side| &side.scales);
        if scales().any(|scale| scale.step.is_nan()) {
            return Ok(None);
        }
        let unit = unit_scale(scales().map(|scale| scale.squared).fold(0.0, f64::max).sqrt());

        let places = columns.scales.len().next_multiple_of(Words::width(problem.isa));
        let singles = |padding: f64, of_scale: &dyn Fn(&Scale) -> f64| {
            let mut values = vec![0.0; places / WORDS_PER_LANE];
            let all = columns.scales.iter().map(of_scale).chain(std::iter::repeat(padding));
            cast_slice_mut(&mut values)
                .iter_mut()
                .zip(all)
                .for_each(|(single, x)| *single = x as f32);
            cx.count(values)
        };
        let steps = singles(0.0, &|scale| scale.step * unit);
        let lowered = unit * unit * (1.0 - SINGLE_ROUNDING);
        let squares = singles(2.0 * BEYOND_ALL, &|scale| scale.squared * lowered);
        Ok(Some(Self { problem, columns, rows, unit, steps, squares }))
    }

    fn rounded_rows(&self) -> &Rounded {
        self.rows.as_ref().unwrap_or(&self.columns)
    }

    /// The start of the search for a row.
    fn begin(&self, row: usize) -> Query {
        let (n, p) = self.problem.columns.shape();
        let scale = self.rounded_rows().scales[row];
        let error = (p as f64).sqrt() / (2.0 * LENGTH) + DOUBLE_ROUNDING;
        let doubt = 2.0 * error * scale.step * LENGTH;
        // From the last d̂ to a bound on the last d, from there to the cutoff, and back to a bound on d̂.
        let exact = self.problem.margin();
        let factor = exact.factor * (1.0 + error) / (1.0 - error);
        let margin =
            Margin { factor, offset: (factor + 1.0) * doubt + (1.0 + error) * exact.offset };
        let count = self.problem.wanted.count;
        let expected_hits = count * (1 + n.ilog2() as usize) + Words::width(self.problem.isa);
        Query {
            scale,
            shortlist: Shortlist::new(Wanted { count, has_all_ties: true }, margin),
            hits_left: Some(2 * expected_hits + n / COLUMNS_PER_HIT),
        }
    }

    /// Offers a query those columns of a panel that have passed the first test, given their scalar products
    /// with it. Returns its new threshold.
    #[inline(never)]
    fn offer(
        &self,
        query: &mut Query,
        first_column: usize,
        mut hits: u64,
        products: &[i32],
    ) -> f32 {
        let Query { scale, shortlist, hits_left } = query;
        *hits_left = hits_left.and_then(|left| left.checked_sub(hits.count_ones() as usize));
        while hits != 0 {
            let lane = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            let other = self.columns.scales[first_column + lane];
            let product = scale.step * other.step * f64::from(products[lane]);
            let squared = scale.squared + other.squared - 2.0 * product;
            shortlist.offer(first_column + lane, if squared > 0.0 { squared } else { 0.0 });
        }
        let cutoff = shortlist.tighten();
        if hits_left.is_none() || shortlist.held() > Self::most_held(&self.problem) {
            *hits_left = None;
            return -BEYOND_ALL as f32;
        }
        let left = cutoff * (1.0 + SINGLE_ROUNDING) - scale.squared * (1.0 - SINGLE_ROUNDING);
        (left * self.unit * self.unit + SINGLE_UNDERFLOW).min(BEYOND_ALL) as f32
    }
}

/// One row during the screening.
struct Query {
    scale: Scale,
    /// It holds `d̂²`.
    shortlist: Shortlist,
    /// Nothing once the row is given up.
    hits_left: Option<usize>,
}

impl Search for Screen<'_> {
    fn effort(&self) -> Effort {
        Self::effort_for(&self.problem)
    }

    fn find(&self, rows: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let rows = Vec::from_iter(rows);
        let mut queries = Vec::from_iter(rows.iter().map(|&row| self.begin(row)));
        self.problem.isa.run(Pass { screen: self, rows: &rows, queries: &mut queries, cx })?;
        for (row, mut query) in rows.into_iter().zip(queries) {
            if query.hits_left.is_none() {
                found(row, None)?;
                continue;
            }
            let remaining = query.shortlist.finish().iter().map(|near| near.column);
            find_among(&self.problem, row, remaining, found)?;
        }
        Ok(())
    }
}

/// The screening of some rows against all the columns.
struct Pass<'a> {
    screen: &'a Screen<'a>,
    rows: &'a [usize],
    queries: &'a mut [Query],
    cx: &'a Context,
}

impl Routine for Pass<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        simd.sum_products(self)
    }
}

impl<S: Simd> Summing<S> for Pass<'_> {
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

impl Pass<'_> {
    /// With panels of `N` registers, and bands of `BAND` rows.
    #[inline(always)]
    fn in_shape<S: Simd, const N: usize, const BAND: usize>(
        self,
        simd: S,
        term: impl Term<S>,
    ) -> Result<()> {
        let Self { screen, rows, queries, cx } = self;
        let words = &screen.columns.words;
        let width = WORDS_PER_LANE * N * S::LANES;
        let band_count = rows.len().div_ceil(BAND);
        let mut bands = vec![[0.0; BAND]; band_count * words.depth];
        for (rows, band) in rows.chunks(BAND).zip(bands.chunks_mut(words.depth)) {
            screen.rounded_rows().words.copy_band(rows, band);
        }
        // The first test is `|v̂|² + factor·(s of v)·(q·q′) < threshold`. A row that fills a band fails it.
        let mut factors = vec![[0.0; BAND]; band_count];
        let mut thresholds = vec![[-BEYOND_ALL as f32; BAND]; band_count];
        for (place, query) in queries.iter().enumerate() {
            factors[place / BAND][place % BAND] = (-2.0 * query.scale.step * screen.unit) as f32;
            thresholds[place / BAND][place % BAND] = BEYOND_ALL as f32;
        }

        let panels = screen.columns.scales.len().div_ceil(width);
        let work_of_panel = (rows.len() * width * words.depth) as f64;
        let panels_of_a_run = (WORK_OF_A_RUN / work_of_panel).max(1.0) as usize;
        let stride = scattering_stride(panels);
        let mut index = 0;
        for done in 1..=panels {
            let panel = words.panel(index, width);
            let next = (index + stride) % panels;
            let ahead = words.panel(next, width);
            let mut ahead = ahead.chunks(ahead.len().div_ceil(band_count));
            let steps = &screen.steps[index * N * S::LANES..][..N * S::LANES];
            let squares = &screen.squares[index * N * S::LANES..][..N * S::LANES];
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
                        let products = cast_slice(spilled[r].as_flattened());
                        let query = &mut queries[b * BAND + r];
                        thresholds[b][r] = screen.offer(query, index * width, hits[r], products);
                    }
                }
            }
            index = next;
            if done % panels_of_a_run == 0 {
                cx.checkpoint()?;
                if queries.iter().all(|query| query.hits_left.is_none()) {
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

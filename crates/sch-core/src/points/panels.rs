//! Tiles of distances between vectors, computed like a matrix product.
//!
//! The columns' objects are packed in *panels*, with one object in each lane of a few registers. A *band*
//! of a few rows meets a panel feature by feature, and all their sums stay in registers. With many
//! features, Euclidean distances come from `|x|² + |y|² − 2x·y` of the centred points, and an entry that
//! loses digits in that difference is computed again by subtraction.

use std::ops::Range;

use sch_base::resources::parallel::blocks;
use sch_base::simd::math::{ln_1p, power};
use sch_base::simd::{Arithmetic, CACHE_LINE, Lanes, MOST_LANES, Routine, Several, Simd};
use sch_base::vectors::squared_distance;
use sch_base::{Tile, unrolled};

use super::formula::{Formula, NEGLIGIBLE_SHARE};
use super::packed::{Panel, Panels, panel_width};

/// `|x|² + |y|² − 2x·y` has lost two digits when it falls below this share of `|x|² + |y|²`.
const CANCELLATION: f64 = 1.0 / 128.0;

/// A term below 2 to this power adds nothing to Minkowski's sum, and computing it could underflow.
const LEAST_LOG2_TERM: f64 = -200.0;
/// Up to this, a whole exponent is faster by repeated squaring than by logarithms.
const LARGEST_WHOLE_EXPONENT: f64 = 32.0;

/// The most features of one pass over a tile. Then a band stays in the first-level cache, and the tile's
/// panels in the second.
const MOST_FEATURES_OF_A_PASS: usize = 192;

/// Fills a tile with the squared distances from `rows` to `columns`.
pub(super) struct Fill<'a, 'tile> {
    pub formula: Formula,
    pub rows: &'a Panels,
    pub columns: &'a Panels,
    pub tile: &'a mut Tile<'tile>,
}

impl Routine for Fill<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        // The sums of a band of rows with a panel take 24 of 32 registers, or 12 of 16.
        if const { S::WIDE } {
            self.in_shape::<S, 3, 8>(simd);
        } else {
            self.in_shape::<S, 2, 6>(simd);
        }
    }
}

impl Fill<'_, '_> {
    /// With panels of `N` registers, and bands of `BAND` rows.
    #[inline(always)]
    fn in_shape<S: Simd, const N: usize, const BAND: usize>(mut self, simd: S) {
        // A constant formula in each arm gives each its own inner loop.
        match self.formula {
            Formula::Differences => self.bands::<S, N, BAND>(simd, Formula::Differences),
            Formula::Products => self.bands::<S, N, BAND>(simd, Formula::Products),
            Formula::Manhattan => self.bands::<S, N, BAND>(simd, Formula::Manhattan),
            Formula::BrayCurtis => self.bands::<S, N, BAND>(simd, Formula::BrayCurtis),
            Formula::Jaccard => self.bands::<S, N, BAND>(simd, Formula::Jaccard),
            Formula::Chebyshev => self.bands::<S, N, BAND>(simd, Formula::Chebyshev),
            Formula::Minkowski(p) => self.bands::<S, N, BAND>(simd, Formula::Minkowski(p)),
            Formula::Canberra => self.bands::<S, N, BAND>(simd, Formula::Canberra),
            Formula::Hamming(p) => self.bands::<S, N, BAND>(simd, Formula::Hamming(p)),
            Formula::JensenShannon => self.bands::<S, N, BAND>(simd, Formula::JensenShannon),
        }
    }

    #[inline(always)]
    fn bands<S: Simd, const N: usize, const BAND: usize>(&mut self, simd: S, formula: Formula) {
        let columns = self.tile.columns();
        let wide = Several::<S, N>(simd);
        let width = N * S::LANES;
        let panels = columns.start / width..columns.end.div_ceil(width);
        let (source_rows, p) = self.rows.features.shape();
        let run = self.columns.run(panels.clone(), source_rows);
        // Logarithms take so long that the cache does not matter.
        let is_slow = matches!(formula, Formula::Minkowski(_) | Formula::JensenShannon);
        let depth = if is_slow { p } else { p.div_ceil(p.div_ceil(MOST_FEATURES_OF_A_PASS)) };
        let mut band = vec![[0.0; BAND]; depth];
        // The sums of each band with each panel, between two passes.
        let kept_rows = if depth < p { self.tile.rows().len().next_multiple_of(BAND) } else { 0 };
        let mut kept = vec![0.0; kept_rows * panels.len() * width];
        let band_count = self.tile.rows().len().div_ceil(BAND);
        let bands = (0..).step_by(BAND).zip(self.tile.rows().chunks(BAND));
        for (features, (first, rows)) in blocks(p, depth)
            .flat_map(|features| bands.clone().map(move |band| (features.clone(), band)))
        {
            let band = &mut band[..features.len()];
            let row_sizes = self.rows.copy_band(rows, features.clone(), width, band);
            let band = &*band;
            for index in panels.clone() {
                let Panel { values: panel, sizes: column_sizes } = run.panel(index, width);
                let panel = &panel[features.start * width..];
                let left = index * width;
                let place = (first * panels.len() + (index - panels.start) * BAND) * width;
                let mut values = [wide.splat(0.0); BAND];
                if features.start > 0 {
                    unrolled!(r in 0..BAND => values[r] = wide.load(&kept[place + r * width..]));
                }
                values = match formula {
                    Formula::JensenShannon => simd.apart(
                        #[inline(always)]
                        move || jensen_shannon(wide, band, panel),
                    ),
                    _ if depth == p => sums(wide, formula, values, band, panel),
                    _ => {
                        // Each band fetches its share of the panel's next pass.
                        let share = (depth * width).div_ceil(band_count);
                        let start = features.len() * width + first / BAND * share;
                        let ahead = panel.get(start..).unwrap_or_default();
                        let ahead = &ahead[..share.min(ahead.len())];
                        sums_and_fetches(wide, formula, values, band, panel, ahead)
                    }
                };
                if features.end < p {
                    unrolled!(r in 0..BAND => values[r].store(&mut kept[place + r * width..]));
                    continue;
                }
                if let Formula::Minkowski(exponent) = formula {
                    values = simd.apart(
                        #[inline(always)]
                        move || minkowski(wide, exponent, values, band, panel),
                    );
                }
                let sizes = wide.load(column_sizes);
                let mut cancelled = simd.mask(0);
                for (value, size) in values.iter_mut().zip(row_sizes) {
                    *value = finish(formula, *value, sizes + size);
                    let mut least = value.part(0);
                    unrolled!(k in 1..N => least = least.min(value.part(k)));
                    // Points that cancel are of about one length, so three times the row's squared
                    // length is above the sum of the two.
                    cancelled = cancelled | least.lt(simd.splat(3.0 * CANCELLATION * size));
                }
                if rows.len() == BAND && columns.start <= left && left + width <= columns.end {
                    let (out, stride) = self.tile.rows_from(first);
                    let out = &mut out[left - columns.start..];
                    unrolled!(r in 0..BAND => values[r].store(&mut out[r * stride..]));
                } else {
                    let mut spilled = [[0.0; panel_width(MOST_LANES)]; BAND];
                    unrolled!(r in 0..BAND => values[r].store(&mut spilled[r]));
                    self.write_part(first, left..left + width, &spilled[..rows.len()]);
                }
                if formula == Formula::Products && cancelled.any() {
                    self.redo_cancelled(
                        first,
                        left..left + width,
                        rows,
                        [&row_sizes, column_sizes],
                    );
                }
            }
        }
    }

    /// Writes those of a band's values with a `panel` of objects that lie within the tile.
    #[inline(never)]
    fn write_part(
        &mut self,
        first: usize,
        panel: Range<usize>,
        values: &[[f64; panel_width(MOST_LANES)]],
    ) {
        let columns = self.tile.columns();
        let start = panel.start.max(columns.start);
        let end = panel.end.min(columns.end);
        let (out, stride) = self.tile.rows_from(first);
        for (r, values) in values.iter().enumerate() {
            out[r * stride + start - columns.start..][..end - start]
                .copy_from_slice(&values[start - panel.start..end - panel.start]);
        }
    }

    /// Redoes the entries that cancelled by subtraction, on the uncentred points.
    #[inline(never)]
    fn redo_cancelled(
        &mut self,
        first: usize,
        panel: Range<usize>,
        rows: &[usize],
        [row_sizes, column_sizes]: [&[f64]; 2],
    ) {
        let columns = self.tile.columns();
        let within = panel.start.max(columns.start)..panel.end.min(columns.end);
        let (mut of_row, mut of_column) = (Vec::new(), Vec::new());
        let (out, stride) = self.tile.rows_from(first);
        self.columns.isa.apart(
            #[inline(always)]
            || {
                for (r, &i) in rows.iter().enumerate() {
                    let entries =
                        &mut out[r * stride + within.start - columns.start..][..within.len()];
                    let sizes = &column_sizes[within.start - panel.start..][..within.len()];
                    let mut cancelled = 0u32;
                    for k in 0..within.len() {
                        cancelled |=
                            u32::from(entries[k] < (row_sizes[r] + sizes[k]) * CANCELLATION) << k;
                    }
                    if cancelled == 0 {
                        continue;
                    }
                    let x = self.rows.features.numbers_of_row(i).read(&mut of_row);
                    while cancelled != 0 {
                        let k = cancelled.trailing_zeros() as usize;
                        cancelled &= cancelled - 1;
                        let y = self.columns.features.numbers_of_row(within.start + k);
                        entries[k] = squared_distance(x, y.read(&mut of_column));
                    }
                }
            },
        );
    }
}

/// Adds the terms of some features to the sums of each row of a band with each object of a panel.
#[inline(always)]
pub(super) fn sums<A: Arithmetic, const BAND: usize>(
    wide: A,
    formula: Formula,
    mut sums: [Lanes<A>; BAND],
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [Lanes<A>; BAND] {
    for (xs, ys) in band.iter().zip(panel.chunks_exact(A::LANES)) {
        let y = wide.load(ys);
        for (sum, x) in sums.iter_mut().zip(xs) {
            let x = wide.splat(*x);
            *sum = match formula {
                Formula::Products | Formula::Jaccard => x.mul_add(y, *sum),
                Formula::Differences => (x - y).mul_add(x - y, *sum),
                Formula::Manhattan | Formula::BrayCurtis => *sum + (x - y).abs(),
                Formula::Chebyshev | Formula::Minkowski(_) => sum.max((x - y).abs()),
                Formula::Canberra => {
                    *sum + x.equals(y).select(wide.splat(0.0), (x - y).abs() / (x.abs() + y.abs()))
                }
                Formula::Hamming(_) => x.equals(y).select(*sum, *sum + 1.0),
                Formula::JensenShannon => *sum,
            };
        }
    }
    sums
}

/// The same, while the values `ahead` are brought into the cache, a few at a time.
#[inline(always)]
fn sums_and_fetches<S: Simd, const N: usize, const BAND: usize>(
    wide: Several<S, N>,
    formula: Formula,
    mut values: [Lanes<Several<S, N>>; BAND],
    band: &[[f64; BAND]],
    panel: &[f64],
    ahead: &[f64],
) -> [Lanes<Several<S, N>>; BAND] {
    let mut lines = ahead.iter().step_by(CACHE_LINE);
    for (xs, ys) in band.iter().zip(panel.chunks_exact(N * S::LANES)) {
        if let Some(line) = lines.next() {
            wide.0.prefetch(line);
        }
        values = sums(wide, formula, values, std::slice::from_ref(xs), ys);
    }
    values
}

/// The divergences, by the formula of [`Formula::term`].
#[inline(always)]
fn jensen_shannon<A: Arithmetic, const BAND: usize>(
    wide: A,
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [Lanes<A>; BAND] {
    let mut sums = [wide.splat(0.0); BAND];
    for (r, sum) in sums.iter_mut().enumerate() {
        for (xs, ys) in band.iter().zip(panel.chunks_exact(A::LANES)) {
            let x = wide.splat(xs[r]);
            let y = wide.load(ys);
            let low = x.min(y);
            let high = x.max(y);
            let gap = high - low;
            let matters = (high * NEGLIGIBLE_SHARE).lt(low);
            let mut term = high * (2.0 * std::f64::consts::LN_2);
            if matters.any() {
                let ratio = matters.keep(gap / low);
                let share = matters.keep(gap / high);
                let both = gap * ln_1p(ratio) - (low + high) * ln_1p(ratio * share * 0.25);
                term = matters.select(both, term);
            }
            *sum = *sum + term * 0.25;
        }
    }
    sums
}

/// Minkowski's distances, given each pair's `largest` difference. The differences are divided by
/// it, so that no power overflows and the sum is at least 1 whatever the exponent.
#[inline(always)]
pub(super) fn minkowski<A: Arithmetic, const BAND: usize>(
    wide: A,
    exponent: f64,
    mut largest: [Lanes<A>; BAND],
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [Lanes<A>; BAND] {
    let zero = wide.splat(0.0);
    let one = wide.splat(1.0);
    let least_ratio = one.constant((LEAST_LOG2_TERM / exponent).exp2().max(f64::from_bits(1)));
    let small_whole =
        (exponent.fract() == 0.0 && exponent <= LARGEST_WHOLE_EXPONENT).then_some(exponent as u32);
    for (r, scale) in largest.iter_mut().enumerate() {
        let mut sum = zero;
        for (xs, ys) in band.iter().zip(panel.chunks_exact(A::LANES)) {
            let ratio = (wide.load(ys) - xs[r]).abs() / *scale;
            // This also leaves out the 0/0 of two equal rows.
            let matters = least_ratio.le(ratio);
            let ratio = matters.select(ratio, one);
            let term = match small_whole {
                Some(exponent) => whole_power(ratio, exponent),
                None => power(ratio, exponent),
            };
            sum = sum + matters.keep(term);
        }
        let sum = sum.max(one);
        let inverse = exponent.recip();
        let root = if inverse <= 1.0 { power(sum, inverse) } else { sum.map(|x| x.powf(inverse)) };
        *scale = *scale * root;
    }
    largest
}

/// `x^exponent` by repeated squaring, for an exponent of at least 1.
#[inline(always)]
fn whole_power<A: Arithmetic>(x: Lanes<A>, exponent: u32) -> Lanes<A> {
    let mut result = x;
    for bit in (0..exponent.ilog2()).rev() {
        result = result * result;
        if exponent >> bit & 1 == 1 {
            result = result * x;
        }
    }
    result
}

/// The squared distance, from the sum over features and the sum of the two objects' sizes.
#[inline(always)]
pub(super) fn finish<A: Arithmetic>(formula: Formula, sum: Lanes<A>, sizes: Lanes<A>) -> Lanes<A> {
    let distance = match formula {
        Formula::Differences | Formula::JensenShannon => return sum,
        Formula::Products => return sum.mul_add(sum.constant(-2.0), sizes),
        Formula::Manhattan | Formula::Chebyshev | Formula::Minkowski(_) | Formula::Canberra => sum,
        Formula::Hamming(count) => sum / sum.constant(count),
        Formula::BrayCurtis => sum / sizes,
        Formula::Jaccard => (sizes - sum - sum) / (sizes - sum),
    };
    distance * distance
}

#[cfg(test)]
mod tests {
    use sch_base::Matrix;
    use sch_base::random::Random;
    use sch_base::simd::Isa;

    use super::*;

    #[test]
    fn ragged_tiles_equal_the_plain_formula_even_where_products_cancel() {
        use Formula::*;
        let mut random = Random::new(0);
        let plain_ones = [Differences, Products, Manhattan, BrayCurtis, Jaccard, Chebyshev];
        let plain_ones = plain_ones.into_iter().chain([Canberra, Hamming(13.0), JensenShannon]);
        for formula in plain_ones.chain([0.3, 1.5, 3.0, 7.5, 22.0].map(Minkowski)) {
            let features = Matrix::from_fn(53, 13, |i, k| match formula {
                Jaccard => f64::from(k == 0 || random.uniform() < 0.5),
                Canberra | Hamming(_) => random.index(4) as f64 - 1.0,
                JensenShannon if random.uniform() < 0.3 => 0.0,
                _ => 10f64.powi(i as i32 % 30 / 3) + random.uniform(),
            });
            let rows = [28, 3, 3, 0, 17, 9, 27, 26, 52, 40];
            for (isa, columns) in
                Isa::all().into_iter().flat_map(|i| [(i, 0..53), (i, 5..27), (i, 3..3)])
            {
                let panels = Panels::new(features.clone(), formula, &[1e4; 13], isa);
                let mut values = vec![f64::NAN; rows.len() * columns.len()];
                let mut tile = Tile::new(&rows, columns.clone(), &mut values).unwrap();
                isa.run(Fill { formula, rows: &panels, columns: &panels, tile: &mut tile });
                for (i, entries) in tile.rows_mut() {
                    for (j, got) in columns.clone().zip(entries) {
                        let want = formula.plain(features.row(i), features.row(j));
                        assert!((*got - want).abs() <= 1e-13 * want, "{formula:?} at {i}, {j}");
                    }
                }
            }
        }
    }
}

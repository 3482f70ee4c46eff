//! Tiles of distances between vectors, computed like a matrix product.
//!
//! The columns' objects are packed in *panels*, with one object in each lane of a few registers. A *band*
//! of a few rows meets a panel feature by feature, and all their sums stay in registers. With many
//! features, Euclidean distances come from `|x|² + |y|² − 2x·y` of the centred points, and an entry that
//! loses digits in that difference is computed again by subtraction.

use std::ops::Range;

use sch_base::simd::math::{ln_1p, power};
use sch_base::simd::{Aligned, Arithmetic, Isa, Lanes, MOST_LANES, Routine, Several, Simd};
use sch_base::vectors::{dot, squared_distance};
use sch_base::{Matrix, Tile, unrolled};

use super::formula::{Formula, NEGLIGIBLE_SHARE};

/// `|x|² + |y|² − 2x·y` has lost two digits when it falls below this share of `|x|² + |y|²`.
const CANCELLATION: f64 = 1.0 / 128.0;

/// A term below 2 to this power adds nothing to Minkowski's sum, and computing it could underflow.
const LEAST_LOG2_TERM: f64 = -200.0;
/// Up to this, a whole exponent is faster by repeated squaring than by logarithms.
const LARGEST_WHOLE_EXPONENT: f64 = 32.0;

/// The objects of a panel, which are compared with a row at once. They divide a tile's columns.
const fn panel_width(lanes: usize) -> usize {
    if lanes == MOST_LANES { 3 * lanes } else { 2 * lanes }
}

/// Features by rows, and again in panels: a few registers of objects, one feature after the other.
#[derive(Clone, Debug)]
pub(super) struct Panels {
    pub features: Matrix,
    /// The instruction set whose registers the panels fit.
    pub isa: Isa,
    packed: Aligned,
    /// Each object's squared length for [`Formula::Products`], and otherwise its total.
    sizes: Vec<f64>,
}

impl Panels {
    /// `centre` is subtracted for [`Formula::Products`] alone.
    pub fn new(features: Matrix, formula: Formula, centre: &[f64], isa: Isa) -> Self {
        let (n, p) = features.shape();
        let width = panel_width(isa.lanes());
        let mut packed = Aligned::zeros(n.next_multiple_of(width) * p);
        let mut sizes = vec![0.0; n.next_multiple_of(width)];
        let mut row = vec![0.0; p];
        for (i, size) in sizes[..n].iter_mut().enumerate() {
            row.copy_from_slice(features.row(i));
            *size = if formula == Formula::Products {
                row.iter_mut().zip(centre).for_each(|(x, centre)| *x -= centre);
                dot(&row, &row)
            } else {
                row.iter().sum()
            };
            let places = packed[i / width * width * p..].iter_mut().skip(i % width).step_by(width);
            places.zip(&row).for_each(|(place, x)| *place = *x);
        }
        Self { features, isa, packed, sizes }
    }

    #[inline(always)]
    fn panel(&self, index: usize, width: usize) -> &[f64] {
        let size = width * self.features.columns();
        &self.packed[index * size..][..size]
    }

    /// Puts some rows side by side, feature by feature, and returns their sizes. A short band
    /// repeats its last row.
    #[inline(never)]
    fn copy_band<const BAND: usize>(
        &self,
        rows: &[usize],
        band: &mut [[f64; BAND]],
    ) -> [f64; BAND] {
        let width = panel_width(self.isa.lanes());
        std::array::from_fn(|r| {
            let i = rows[r.min(rows.len() - 1)];
            let features = self.panel(i / width, width)[i % width..].iter().step_by(width);
            band.iter_mut().zip(features).for_each(|(xs, x)| xs[r] = *x);
            self.sizes[i]
        })
    }
}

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
        let mut band = vec![[0.0; BAND]; self.rows.features.columns()];
        for (first, rows) in (0..).step_by(BAND).zip(self.tile.rows().chunks(BAND)) {
            let row_sizes = self.rows.copy_band(rows, &mut band);
            for index in columns.start / width..columns.end.div_ceil(width) {
                let panel = self.columns.panel(index, width);
                let left = index * width;
                let band = band.as_slice();
                let mut values = match formula {
                    Formula::JensenShannon => simd.apart(
                        #[inline(always)]
                        move || jensen_shannon(wide, band, panel),
                    ),
                    _ => sums(wide, formula, band, panel),
                };
                if let Formula::Minkowski(exponent) = formula {
                    values = simd.apart(
                        #[inline(always)]
                        move || minkowski(wide, exponent, values, band, panel),
                    );
                }
                let sizes = wide.load(&self.columns.sizes[left..]);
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
                    self.redo_cancelled(first, left..left + width, rows);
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
    fn redo_cancelled(&mut self, first: usize, panel: Range<usize>, rows: &[usize]) {
        let columns = self.tile.columns();
        let (out, stride) = self.tile.rows_from(first);
        for (r, &i) in rows.iter().enumerate() {
            for j in panel.start.max(columns.start)..panel.end.min(columns.end) {
                let entry = &mut out[r * stride + j - columns.start];
                if *entry < (self.rows.sizes[i] + self.columns.sizes[j]) * CANCELLATION {
                    *entry =
                        squared_distance(self.rows.features.row(i), self.columns.features.row(j));
                }
            }
        }
    }
}

/// The sum over the features, for each row of a band and each object of a panel.
#[inline(always)]
fn sums<A: Arithmetic, const BAND: usize>(
    wide: A,
    formula: Formula,
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [Lanes<A>; BAND] {
    let mut sums = [wide.splat(0.0); BAND];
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
fn minkowski<A: Arithmetic, const BAND: usize>(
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
fn finish<A: Arithmetic>(formula: Formula, sum: Lanes<A>, sizes: Lanes<A>) -> Lanes<A> {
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
    use sch_base::random::Random;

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

//! Tiles of distances between vectors, computed like a matrix product.

use sch_base::simd::math::power;
use sch_base::simd::{Aligned, Arithmetic, Isa, Lanes, MOST_LANES, Routine, Several, Simd};
use sch_base::vectors::{dot, squared_distance};
use sch_base::{Guarantee, Matrix, Tile};

/// Rows compared with a panel at once. Their sums take twelve of the sixteen registers.
const BAND: usize = 6;
/// `|x|² + |y|² − 2x·y` has lost two digits when it falls below this share of `|x|² + |y|²`.
const CANCELLATION: f64 = 1.0 / 128.0;

/// How features become a squared distance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Formula {
    /// `Σ(x − y)²`.
    Differences,
    /// The same from scalar products of centred points, with half the operations.
    Products,
    Manhattan,
    BrayCurtis,
    /// On zeros and ones.
    Jaccard,
    Chebyshev,
    /// With a finite exponent above 0.
    Minkowski(f64),
}

impl Formula {
    /// The formula for this exponent. Three exponents have a faster one of their own.
    pub fn minkowski(exponent: f64) -> Self {
        match exponent {
            1.0 => Self::Manhattan,
            2.0 => Self::Differences,
            f64::INFINITY => Self::Chebyshev,
            _ => Self::Minkowski(exponent),
        }
    }

    pub fn guarantee(self) -> Guarantee {
        Guarantee::euclidean_if(matches!(self, Self::Differences | Self::Products))
    }

    /// The fastest formula for the same distances. Scalar products pay only with many features:
    /// with few, subtracting is as fast, and so many pairs are close that products often cancel.
    pub fn fastest_for(self, features: usize) -> Self {
        if self == Self::Differences && features > 12 { Self::Products } else { self }
    }

    /// Roughly the arithmetic operations for one feature of one pair.
    pub fn work_per_feature(self) -> f64 {
        match self {
            Self::Products => 1.0,
            Self::Minkowski(_) => 40.0,
            _ => 2.0,
        }
    }
}

/// Features by rows, and again in panels: two registers of objects, one feature after the other.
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
        let ((n, p), width) = (features.shape(), 2 * isa.lanes());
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
    fn run<S: Simd>(mut self, simd: S) {
        // A constant formula in each arm gives each its own inner loop.
        match self.formula {
            Formula::Differences => self.bands(simd, Formula::Differences),
            Formula::Products => self.bands(simd, Formula::Products),
            Formula::Manhattan => self.bands(simd, Formula::Manhattan),
            Formula::BrayCurtis => self.bands(simd, Formula::BrayCurtis),
            Formula::Jaccard => self.bands(simd, Formula::Jaccard),
            Formula::Chebyshev => self.bands(simd, Formula::Chebyshev),
            Formula::Minkowski(p) => self.bands(simd, Formula::Minkowski(p)),
        }
    }
}

impl Fill<'_, '_> {
    #[inline(always)]
    fn bands<S: Simd>(&mut self, simd: S, formula: Formula) {
        let (columns, p) = (self.tile.columns(), self.rows.features.columns());
        let (width, mut band) = (2 * S::LANES, vec![[0.0; BAND]; p]);
        for (first, rows) in (0..).step_by(BAND).zip(self.tile.rows().chunks(BAND)) {
            // A short last band repeats its last row.
            let rows: [usize; BAND] = std::array::from_fn(|r| rows[r.min(rows.len() - 1)]);
            let own_sizes = rows.map(|i| self.rows.sizes[i]);
            // Points that cancel are of about one length, so the row's own is enough to find them.
            let suspect = own_sizes.map(|size| 3.0 * CANCELLATION * size);
            for (r, i) in rows.into_iter().enumerate() {
                let panel = self.rows.panel(i / width, width);
                for (x, feature) in band.iter_mut().zip(panel.chunks_exact(width)) {
                    x[r] = feature[i % width];
                }
            }
            let height = BAND.min(self.tile.rows().len() - first);
            let (out, stride) = self.tile.rows_from(first);
            for panel in columns.start / width..columns.end.div_ceil(width) {
                let (sums, left) =
                    (sums(simd, formula, &band, self.columns.panel(panel, width)), panel * width);
                let sizes = &self.columns.sizes[left..][..width];
                let mut values = [[0.0; 2 * MOST_LANES]; BAND];
                let mut cancelled = simd.mask(0);
                for r in 0..BAND {
                    let low = finish(formula, sums[r][0], simd.load(sizes) + own_sizes[r]);
                    let high =
                        finish(formula, sums[r][1], simd.load(&sizes[S::LANES..]) + own_sizes[r]);
                    cancelled = cancelled | low.min(high).lt(simd.splat(suspect[r]));
                    joined(low, high).store(&mut values[r]);
                }
                let cancelled = formula == Formula::Products && cancelled.any();
                if !cancelled
                    && height == BAND
                    && columns.start <= left
                    && left + width <= columns.end
                {
                    for (r, values) in values.iter().enumerate() {
                        out[r * stride + left - columns.start..][..width]
                            .copy_from_slice(&values[..width]);
                    }
                    continue;
                }
                let wanted = left.max(columns.start)..columns.end.min(left + width);
                for (r, values) in values.into_iter().enumerate().take(height) {
                    for j in wanted.clone() {
                        let (i, value) = (rows[r], values[j - left]);
                        // What cancelled is redone by subtraction, on the uncentred points.
                        out[r * stride + j - columns.start] = if cancelled
                            && value < (own_sizes[r] + self.columns.sizes[j]) * CANCELLATION
                        {
                            squared_distance(
                                self.rows.features.row(i),
                                self.columns.features.row(j),
                            )
                        } else {
                            value
                        };
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn sums<S: Simd>(
    simd: S,
    formula: Formula,
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [[Lanes<S>; 2]; BAND] {
    let mut sums = [[simd.splat(0.0); 2]; BAND];
    for (xs, ys) in band.iter().zip(panel.chunks_exact(2 * S::LANES)) {
        let ys = [simd.load(ys), simd.load(&ys[S::LANES..])];
        for r in 0..BAND {
            let x = simd.splat(xs[r]);
            for half in 0..2 {
                let (y, sum) = (ys[half], sums[r][half]);
                sums[r][half] = match formula {
                    Formula::Products | Formula::Jaccard => x.mul_add(y, sum),
                    Formula::Differences => (x - y).mul_add(x - y, sum),
                    Formula::Manhattan | Formula::BrayCurtis => sum + (x - y).abs(),
                    Formula::Chebyshev | Formula::Minkowski(_) => sum.max((x - y).abs()),
                };
            }
        }
    }
    if let Formula::Minkowski(exponent) = formula {
        return simd.apart(
            #[inline(always)]
            move || minkowski(simd, exponent, sums, band, panel),
        );
    }
    sums
}

/// Minkowski's distances, given each pair's `largest` difference. The differences are divided by
/// it, so that no power overflows and the sum is at least 1 whatever the exponent.
#[inline(always)]
fn minkowski<S: Simd>(
    simd: S,
    exponent: f64,
    mut largest: [[Lanes<S>; 2]; BAND],
    band: &[[f64; BAND]],
    panel: &[f64],
) -> [[Lanes<S>; 2]; BAND] {
    let (zero, one) = (Several::<S, 2>(simd).splat(0.0), Several::<S, 2>(simd).splat(1.0));
    // A smaller ratio adds less than 2⁻²⁰⁰ to the sum, and its power could underflow.
    let least_ratio = one.constant((-200.0 / exponent).exp2().max(f64::from_bits(1)));
    let small_whole = (exponent.fract() == 0.0 && exponent <= 32.0).then_some(exponent as u32);
    for (r, halves) in largest.iter_mut().enumerate() {
        let (scale, mut sum) = (joined(halves[0], halves[1]), zero);
        for (xs, ys) in band.iter().zip(panel.chunks_exact(2 * S::LANES)) {
            let ratio = (Several::<S, 2>(simd).load(ys) - xs[r]).abs() / scale;
            // This also leaves out the 0/0 of two equal rows.
            let counts = least_ratio.le(ratio);
            let ratio = counts.select(ratio, one);
            let term = match small_whole {
                Some(exponent) => whole_power(ratio, exponent),
                None => power(ratio, exponent),
            };
            sum = sum + counts.keep(term);
        }
        let (sum, inverse) = (sum.max(one), exponent.recip());
        let root = if inverse <= 1.0 { power(sum, inverse) } else { sum.map(|x| x.powf(inverse)) };
        let distances = scale * root;
        *halves = [distances.part(0), distances.part(1)];
    }
    largest
}

#[inline(always)]
fn joined<S: Simd>(low: Lanes<S>, high: Lanes<S>) -> Lanes<Several<S, 2>> {
    let mut both = Lanes::repeat(low);
    both.set_part(1, high);
    both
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
fn finish<S: Simd>(formula: Formula, sum: Lanes<S>, sizes: Lanes<S>) -> Lanes<S> {
    let distance = match formula {
        Formula::Differences => return sum,
        Formula::Products => return sum.mul_add(sum.constant(-2.0), sizes),
        Formula::Manhattan | Formula::Chebyshev | Formula::Minkowski(_) => sum,
        Formula::BrayCurtis => sum / sizes,
        Formula::Jaccard => (sizes - sum - sum) / (sizes - sum),
    };
    distance * distance
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    fn plain(formula: Formula, x: &[f64], y: &[f64]) -> f64 {
        let sum =
            |term: fn(f64, f64) -> f64| x.iter().zip(y).map(|(x, y)| term(*x, *y)).sum::<f64>();
        let gaps = x.iter().zip(y).map(|(x, y)| (x - y).abs());
        let manhattan = sum(|x, y| (x - y).abs());
        match formula {
            Formula::Differences | Formula::Products => sum(|x, y| (x - y).powi(2)),
            Formula::Manhattan => manhattan.powi(2),
            Formula::BrayCurtis => (manhattan / sum(|x, y| x + y)).powi(2),
            Formula::Jaccard => (manhattan / sum(f64::max)).powi(2),
            Formula::Chebyshev => gaps.fold(0.0, f64::max).powi(2),
            Formula::Minkowski(p) => gaps.map(|gap| gap.powf(p)).sum::<f64>().powf(2.0 / p),
        }
    }

    #[test]
    fn ragged_tiles_equal_the_plain_formula_even_where_products_cancel() {
        use Formula::*;
        let mut random = Random::new(0);
        let plain_ones = [Differences, Products, Manhattan, BrayCurtis, Jaccard, Chebyshev];
        for formula in plain_ones.into_iter().chain([0.3, 1.5, 3.0, 7.5, 22.0].map(Minkowski)) {
            let features = Matrix::from_fn(29, 13, |i, k| match formula {
                Jaccard => f64::from(k == 0 || random.uniform() < 0.5),
                _ => 10f64.powi(i as i32 / 3) + random.uniform(),
            });
            let rows = [28, 3, 3, 0, 17, 9, 27, 26];
            for (isa, columns) in Isa::all().into_iter().flat_map(|i| [(i, 0..29), (i, 5..27)]) {
                let panels = Panels::new(features.clone(), formula, &[1e4; 13], isa);
                let mut values = vec![f64::NAN; rows.len() * columns.len()];
                let mut tile = Tile::new(&rows, columns.clone(), &mut values).unwrap();
                isa.run(Fill { formula, rows: &panels, columns: &panels, tile: &mut tile });
                for (i, entries) in tile.rows_mut() {
                    for (j, got) in columns.clone().zip(entries) {
                        let want = plain(formula, features.row(i), features.row(j));
                        assert!((*got - want).abs() <= 1e-13 * want, "{formula:?} at {i}, {j}");
                    }
                }
            }
        }
    }
}

//! Distances in a table that is mostly zeros.
//!
//! `Σ|x − y| = Σx + Σy − 2Σmin(x, y)`, and the last sum has a term only where both rows are filled.
//! An inverted index lists the objects that have each feature, so only those terms are visited.
//! Any other sum over the features splits in the same way, as `Σ(x − y)² = Σx² + Σy² − 2Σxy` does.

use std::ops::Range;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::{reserve, room};
use sch_base::resources::parallel::blocks;
use sch_base::tiles::evaluate::TILE_COLUMNS;
use sch_base::vectors::{dot, total};
use sch_base::{Context, Matrix, Result, SparseMatrix, Tile};

use super::bits::Bits;
use super::formula::Formula;
use super::sparse_rows::SparseRows;

/// Objects that are indexed together. Most tiles need one such block.
const BLOCK: usize = TILE_COLUMNS;

// Measured times, in the unit of `Formula::work_per_entry`.
/// For a feature that both rows of a pair have.
const TERM_WORK: f64 = 20.0;
/// For finding the objects of a block that have a feature.
const LOOK_UP_WORK: f64 = 300.0;
/// For turning a pair's sums into its distance.
const PAIR_WORK: f64 = 60.0;

/// How many times slower a term of the Jensen-Shannon divergence is, for its logarithms.
const LOGARITHM_SLOWDOWN: f64 = 20.0;

/// A difference below this share of its first term has lost more than a digit, and is summed anew.
const CANCELLATION: f64 = 1.0 / 16.0;
/// A dense table is avoided unless this many copies of it fit in the memory that is left.
const DENSE_COPIES: f64 = 4.0;

/// The objects of a block that have each key, in their order.
#[derive(Clone, Debug)]
struct Block {
    /// Where the list of each key starts, and where the last one ends.
    starts: Vec<usize>,
    /// Positions within the block.
    objects: Vec<u16>,
    magnitudes: Vec<f64>,
}

impl Block {
    fn new(rows: &SparseRows, objects: Range<usize>, features: usize) -> Self {
        let mut starts = vec![0; 2 * features + 1];
        for i in objects.clone() {
            for &key in rows.row(i).0 {
                starts[key as usize] += 1;
            }
        }
        // Each start begins at the end of its list, which is filled backwards.
        let mut filled = 0;
        for start in &mut starts {
            filled += *start;
            *start = filled;
        }
        let mut block = Self { starts, objects: vec![0; filled], magnitudes: vec![0.0; filled] };
        for (place, i) in objects.enumerate().rev() {
            let (keys, magnitudes) = rows.row(i);
            for (&key, &magnitude) in keys.iter().zip(magnitudes) {
                let start = &mut block.starts[key as usize];
                *start -= 1;
                block.objects[*start] = place as u16;
                block.magnitudes[*start] = magnitude;
            }
        }
        block
    }

    /// The coarse and fine parts of `Σmin(x, y)`, for row `i` and the first objects of the block.
    fn sum_minima(&self, rows: &SparseRows, i: usize, sums: &mut [[f64; 2]]) {
        sums.fill([0.0; 2]);
        let (keys, magnitudes) = rows.row(i);
        for (&key, &x) in keys.iter().zip(magnitudes) {
            let cells = self.starts[key as usize]..self.starts[key as usize + 1];
            for (&j, &y) in self.objects[cells.clone()].iter().zip(&self.magnitudes[cells]) {
                let Some(sum) = sums.get_mut(usize::from(j)) else { break };
                let [coarse, fine] = rows.grid.split(if x < y { x } else { y });
                *sum = [sum[0] + coarse, sum[1] + fine];
            }
        }
    }

    /// The sum of `overlap` over the features that row `i` shares with each of the first objects.
    #[inline(always)]
    fn sum_overlaps(
        &self,
        rows: &SparseRows,
        i: usize,
        sums: &mut [[f64; 2]],
        overlap: impl Fn(f64, f64) -> f64,
    ) {
        sums.fill([0.0; 2]);
        let (keys, values) = rows.row(i);
        for (&key, &x) in keys.iter().zip(values) {
            let cells = self.starts[key as usize]..self.starts[key as usize + 1];
            for (&j, &y) in self.objects[cells.clone()].iter().zip(&self.magnitudes[cells]) {
                let Some(sum) = sums.get_mut(usize::from(j)) else { break };
                sum[0] += overlap(x, y);
            }
        }
    }
}

/// A table by rows, and again by features.
#[derive(Clone, Debug)]
pub(super) struct InvertedIndex {
    pub rows: SparseRows,
    formula: Formula,
    blocks: Vec<Block>,
    /// The number of objects that have each feature.
    counts: Vec<f64>,
    /// The mean work for a pair of the table's own rows.
    pub work_per_entry: f64,
}

impl InvertedIndex {
    /// The index, if the formula has one, and it is both faster and smaller than dense panels. Points
    /// that are given in full stay so, as they are coordinates.
    pub fn if_better(table: &Matrix, formula: Formula) -> Option<Self> {
        if formula.is_euclidean() || !has_index(formula) {
            return None;
        }
        if formula.work_per_entry(table.columns()) <= PAIR_WORK {
            return None;
        }
        let counts = filled_by_feature(table);
        let keys_fit = u32::try_from(2 * counts.len()).is_ok();
        let is_smaller = size(table.rows(), &counts) <= table.footprint();
        let is_faster =
            is_faster(table.rows(), &counts, formula, formula.work_per_entry(counts.len()));
        (keys_fit && is_smaller && is_faster).then(|| Self::new(table, formula, counts))
    }

    /// The same for a sparse table, which also gets an index if its other layout would be large. That one
    /// takes the memory of `dense` values, and `dense_work` for a pair.
    pub fn of_sparse(
        table: &SparseMatrix,
        formula: Formula,
        (dense, dense_work): (f64, f64),
        cx: &Context,
    ) -> Result<Option<Self>> {
        let n = table.shape().0;
        let counts = filled_in_sparse(table);
        let size = size(n, &counts);
        let is_short_of_memory = DENSE_COPIES * dense > room(cx);
        let is_smaller = size <= dense;
        let is_faster = is_faster(n, &counts, formula, dense_work) && size <= room(cx);
        let is_better = (is_smaller && is_short_of_memory)
            || (is_faster && size <= n as f64 * counts.len() as f64);
        if !has_index(formula) || !is_better {
            return Ok(None);
        }
        reserve(cx, size, format_args!("an index of {n} objects"), "take a sample")?;
        Ok(Some(Self::of_rows(SparseRows::of_sparse(table, formula, None), formula, counts)))
    }

    /// The same for zeros and ones in so many features.
    pub fn of_bits(
        bits: &Bits,
        features: usize,
        formula: Formula,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let n = bits.len();
        let bits_work = Bits::work_per_entry(features);
        if bits_work <= PAIR_WORK {
            return Ok(None);
        }
        // The index is at its best if all features are equally common. The table is made only if it then wins.
        let even = vec![bits.filled() / features as f64; features];
        if !is_faster(n, &even, formula, bits_work) || 2.0 * size(n, &even) > room(cx) {
            return Ok(None);
        }
        Self::of_sparse(&bits.to_sparse(features)?, formula, (0.0, bits_work), cx)
    }

    fn new(table: &Matrix, formula: Formula, counts: Vec<f64>) -> Self {
        let filled = total(&counts) as usize;
        Self::of_rows(SparseRows::new(table, filled, formula, None), formula, counts)
    }

    fn of_rows(rows: SparseRows, formula: Formula, counts: Vec<f64>) -> Self {
        let blocks = blocks(rows.len(), BLOCK).map(|block| Block::new(&rows, block, counts.len()));
        let side = (rows.len(), counts.as_slice());
        Self {
            blocks: blocks.collect(),
            work_per_entry: work_per_entry(side, side),
            rows,
            formula,
            counts,
        }
    }

    /// Other rows, ready to be compared with these, and the mean work for a pair.
    pub fn query(&self, table: &Matrix, cx: &Context) -> Result<(SparseRows, f64)> {
        let counts = filled_by_feature(table);
        let work = self.admit(table.rows(), &counts, cx)?;
        let filled = total(&counts);
        Ok((SparseRows::new(table, filled as usize, self.formula, Some(self.rows.grid)), work))
    }

    pub fn query_sparse(&self, table: &SparseMatrix, cx: &Context) -> Result<(SparseRows, f64)> {
        let work = self.admit(table.shape().0, &filled_in_sparse(table), cx)?;
        Ok((SparseRows::of_sparse(table, self.formula, Some(self.rows.grid)), work))
    }

    /// Checks that there is room for `m` other rows, and returns the mean work for a pair.
    fn admit(&self, m: usize, counts: &[f64], cx: &Context) -> Result<f64> {
        let filled = total(counts);
        let what = format_args!("a working copy of {m} objects with {filled} filled cells");
        reserve(cx, SparseRows::size(m, filled), what, "take a sample")?;
        Ok(work_per_entry((m, counts), (self.rows.len(), &self.counts)))
    }

    /// Fills a tile with the squared distances from `rows` to the table's own.
    pub fn fill(&self, rows: &SparseRows, tile: &mut Tile<'_>) {
        let columns = tile.columns();
        let mut sums = [[0.0; 2]; BLOCK];
        for block in columns.start / BLOCK..columns.end.div_ceil(BLOCK) {
            let left = block * BLOCK;
            let wanted = left.max(columns.start)..columns.end.min(left + BLOCK);
            for (i, entries) in tile.rows_mut() {
                let block = &self.blocks[block];
                let sums = &mut sums[..wanted.end - left];
                let entries = &mut entries[wanted.start - columns.start..][..wanted.len()];
                if self.formula.is_of_minima() {
                    block.sum_minima(rows, i, sums);
                    entries.iter_mut().zip(wanted.clone()).for_each(|(entry, j)| {
                        *entry = self.distance(rows, i, j, sums[j - left]).powi(2);
                    });
                    continue;
                }
                match self.formula {
                    Formula::Differences | Formula::Products => {
                        block.sum_overlaps(rows, i, sums, |x, y| 2.0 * x * y);
                    }
                    formula => block.sum_overlaps(rows, i, sums, |x, y| {
                        formula.term(x, 0.0) + formula.term(y, 0.0) - formula.term(x, y)
                    }),
                }
                self.write_squared(rows, i, wanted.clone(), &sums[wanted.start - left..], entries);
            }
        }
    }

    /// The distance under a formula of minima, from the two parts of `Σmin(x, y)`.
    #[inline]
    fn distance(&self, rows: &SparseRows, i: usize, j: usize, minima: [f64; 2]) -> f64 {
        let x = rows.totals[i];
        let y = self.rows.totals[j];
        let coarse = x.coarse + y.coarse;
        let fine = x.fine + y.fine;
        let mut manhattan = (coarse - 2.0 * minima[0]) + (fine - 2.0 * minima[1]);
        // Only the fine parts were rounded. Unless they exceed the result, it is as accurate as a
        // plain sum.
        if manhattan < x.inexact + y.inexact {
            manhattan = rows.sum(Formula::Manhattan, i, &self.rows, j);
        }
        match self.formula {
            Formula::BrayCurtis => manhattan / (coarse + fine),
            Formula::Jaccard => manhattan / (manhattan + minima[0]),
            _ => manhattan,
        }
    }

    /// The squared distances under any other formula, from what the shared features take off the totals.
    fn write_squared(
        &self,
        rows: &SparseRows,
        i: usize,
        columns: Range<usize>,
        overlaps: &[[f64; 2]],
        entries: &mut [f64],
    ) {
        let of_row = rows.sums[i];
        let of_columns = &self.rows.sums[columns.clone()];
        let has_cancelled = |sum: f64, of_column: f64| sum < (of_row + of_column) * CANCELLATION;
        // A loop without branches compiles to vectors.
        let mut cancelled = 0;
        for ((entry, of_column), [overlap, _]) in entries.iter_mut().zip(of_columns).zip(overlaps) {
            *entry = (of_row + of_column) - overlap;
            cancelled |= u64::from(has_cancelled(*entry, *of_column));
        }
        if cancelled != 0 {
            for ((entry, of_column), j) in entries.iter_mut().zip(of_columns).zip(columns) {
                if has_cancelled(*entry, *of_column) {
                    *entry = rows.sum(self.formula, i, &self.rows, j);
                }
            }
        }
        match self.formula {
            Formula::Canberra => entries.iter_mut().for_each(|sum| *sum *= *sum),
            Formula::Hamming(count) => {
                entries.iter_mut().for_each(|sum| *sum = (*sum / count).powi(2))
            }
            _ => {}
        }
    }
}

fn has_index(formula: Formula) -> bool {
    !matches!(formula, Formula::Chebyshev | Formula::Minkowski(_))
}

/// The memory of an index of `n` objects, in `f64` values.
fn size(n: usize, counts: &[f64]) -> f64 {
    let filled = total(counts);
    let p = counts.len();
    // A block takes a `u16` and an `f64` for each cell, and a start for each key.
    SparseRows::size(n, filled) + 1.25 * filled + ((2 * p + 1) * n.div_ceil(BLOCK) + p) as f64
}

fn is_faster(n: usize, counts: &[f64], formula: Formula, dense_work: f64) -> bool {
    let slowness = if formula == Formula::JensenShannon { LOGARITHM_SLOWDOWN } else { 1.0 };
    slowness * work_per_entry((n, counts), (n, counts)) < dense_work
}

/// Like [`filled_by_feature`], for a sparse table.
pub(crate) fn filled_in_sparse(table: &SparseMatrix) -> Vec<f64> {
    let mut counts = vec![0.0; table.shape().1];
    for (_, k, _) in table.entries() {
        counts[k] += 1.0;
    }
    counts
}

/// The number of objects that have each feature.
fn filled_by_feature(table: &Matrix) -> Vec<f64> {
    let mut counts = vec![0.0; table.columns()];
    let mut buffer = Vec::new();
    for i in 0..table.rows() {
        let row = table.numbers_of_row(i).read(&mut buffer);
        counts.iter_mut().zip(row).for_each(|(count, x)| *count += f64::from(*x != 0.0));
    }
    counts
}

/// The mean work for a pair, from each side's number of objects and [`filled_by_feature`]. A feature
/// that most objects have costs far more than its share of the filled cells.
fn work_per_entry((m, rows): (usize, &[f64]), (n, columns): (usize, &[f64])) -> f64 {
    let look_ups = total(rows) * n.div_ceil(BLOCK) as f64;
    (TERM_WORK * dot(rows, columns) + LOOK_UP_WORK * look_ups) / (m as f64 * n as f64) + PAIR_WORK
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use sch_base::random::Random;
    use sch_base::simd::Isa;

    use super::super::packed::Panels;
    use super::super::panels::Fill;
    use super::*;

    const INDEXED: [Formula; 7] = [
        Formula::Manhattan,
        Formula::BrayCurtis,
        Formula::Jaccard,
        Formula::Differences,
        Formula::Canberra,
        Formula::Hamming(60.0),
        Formula::JensenShannon,
    ];

    /// Rows of many scales. Most are a copy of an earlier one, changed by anything from 0 to 100%.
    fn table(formula: Formula, (n, p): (usize, usize), share: f64, random: &mut Random) -> Matrix {
        let are_counts = random.uniform() < 0.3;
        let decades = [0, 3, 40][random.index(3)];
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for i in 0..n {
            let unit = 10f64.powi(random.index(decades + 1) as i32);
            let mut row = vec![0.0; p];
            row[random.index(p)] = unit;
            row.iter_mut()
                .for_each(|x| *x += f64::from(random.uniform() < share) * random.normal() * unit);
            if i > 0 && random.uniform() < 0.7 {
                let change = 0.1f64.powi(random.index(20) as i32);
                row.clone_from(&rows[random.index(i)]);
                row.iter_mut().for_each(|x| *x *= 1.0 + change * random.uniform());
                row[random.index(p)] += change * f64::from(random.uniform() < 0.3);
            }
            rows.push(row);
        }
        Matrix::from_fn(n, p, |i, k| match (formula, rows[i][k]) {
            (Formula::Jaccard, x) => f64::from(x != 0.0),
            (Formula::BrayCurtis, x) if are_counts => x.abs().ceil(),
            (Formula::BrayCurtis | Formula::JensenShannon, x) => x.abs(),
            (_, x) if are_counts => x.round(),
            (_, x) => x,
        })
    }

    fn filled(
        rows: &[usize],
        columns: &Range<usize>,
        fill: impl FnOnce(&mut Tile<'_>),
    ) -> Vec<f64> {
        let mut values = vec![f64::NAN; rows.len() * columns.len()];
        fill(&mut Tile::new(rows, columns.clone(), &mut values).unwrap());
        values
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 250,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn tiles_equal_the_plain_formula_and_the_dense_ones(
            formula in prop::sample::select(&INDEXED[..]),
            (n, p) in (1..3 * BLOCK, 1..60usize),
            share in 0.0..1.0f64,
            seed: u64,
        ) {
            let random = &mut Random::new(seed);
            // The index has the first n rows, and the query has them and ten more.
            let all = table(formula, (n + 10, p), share * share, random);
            let indexed = Matrix::from_fn(n, p, |i, k| all[(i, k)]);
            let index = InvertedIndex::new(&indexed, formula, filled_by_feature(&indexed));
            let (query, _) = index.query(&all, &Context::new()).unwrap();
            let rows = Vec::from_iter((0..10).map(|_| random.index(n)).chain(n..n + 10));
            let start = random.index(n);
            for columns in [0..n, start..start + random.index(n - start + 1)] {
                let got = filled(&rows, &columns, |tile| index.fill(&query, tile));
                let square = filled(&rows[..10], &columns, |tile| index.fill(&index.rows, tile));
                prop_assert_eq!(&got[..square.len()], square);
                let plain = filled(&rows, &columns, |tile| {
                    tile.fill_with(|i, j| formula.plain(all.row(i), all.row(j)));
                });
                let dense = Isa::all().into_iter().map(|isa| {
                    let panels = &Panels::new(all.clone(), formula, &[], isa);
                    filled(&rows, &columns, |tile| {
                        isa.run(Fill { formula, rows: panels, columns: panels, tile });
                    })
                });
                // The other sums are rounded before they are subtracted, or take logarithms.
                let digits = if formula.is_of_minima() { 1e-14 } else { 1e-13 };
                for wanted in dense.chain([plain]) {
                    for (got, want) in got.iter().zip(wanted) {
                        prop_assert!((got - want).abs() <= digits * want, "{got} is not {want}");
                    }
                }
            }
            let row = filled(&rows[..1], &(0..n), |tile| index.fill(&index.rows, tile));
            let column = filled(&Vec::from_iter(0..n), &(rows[0]..rows[0] + 1), |tile| {
                index.fill(&index.rows, tile);
            });
            prop_assert_eq!(row, column);
        }
    }

    #[test]
    fn it_is_chosen_only_where_it_saves_time_and_memory() {
        let is_chosen = |n: usize, formula: Formula, is_filled: fn(usize, usize) -> bool| {
            let table = Matrix::from_fn(n, 2000, |i, k| f64::from(is_filled(i, k)));
            InvertedIndex::if_better(&table, formula).is_some()
        };
        for formula in [Formula::Manhattan, Formula::BrayCurtis, Formula::Jaccard] {
            assert!(is_chosen(300, formula, |i, k| (i + k) % 20 == 0));
            assert!(!is_chosen(300, formula, |i, k| (i + k) % 2 == 0));
            // A fifth is filled, but every pair shares all of it.
            assert!(!is_chosen(300, formula, |_, k| k % 5 == 0));
            assert!(!is_chosen(2, formula, |i, k| i == k));
        }
        assert!(!is_chosen(300, Formula::Chebyshev, |i, k| i == k));
    }
}

//! Distances between rows of zeros and ones, by counting bits.
//!
//! Two rows with `a` and `b` ones, of which `s` are shared, differ in `a + b − 2s` features. Each formula
//! that [counts bits](Formula::counts_bits) follows from these three numbers.

use std::iter::successors;

use bytemuck::cast_slice;
use sch_base::simd::{Isa, Routine, Simd, Summing, Term};
use sch_base::vectors::total;
use sch_base::{Context, Matrix, Numbers, Result, SparseMatrix, Tile, unrolled};

use super::features::require_abundances;
use super::formula::Formula;
use super::passes::{ROWS_AHEAD, fetch_row};
use super::words::{WORDS_PER_LANE, Words, sums};

/// The features in a word.
const BITS: usize = u32::BITS as usize;
/// Measured times, in the unit of [`Formula::work_per_entry`]: for a word, and for the rest of a pair.
const WORD_WORK: f64 = 1.0;
const PAIR_WORK: f64 = 16.0;

/// A bit for each value that is not 0.
#[derive(Clone, Debug)]
pub(super) struct Bits {
    words: Words,
    /// The ones of each row.
    totals: Vec<f64>,
}

impl Bits {
    /// The memory of a table, in `f64` values.
    pub fn size((n, p): (usize, usize)) -> f64 {
        Words::size(n, p.div_ceil(BITS), Isa::detect()) + n as f64
    }

    pub fn work_per_entry(features: usize) -> f64 {
        WORD_WORK * features.div_ceil(BITS) as f64 + PAIR_WORK
    }

    /// If the rows `are_abundances`, a negative value or an empty row is refused.
    pub fn new(table: &Matrix, are_abundances: bool, isa: Isa, cx: &Context) -> Result<Self> {
        Self::of_rows(table.shape(), isa, cx, |i, words, buffer| {
            fetch_row(table, Some(i + ROWS_AHEAD), isa);
            let row = table.numbers_of_row(i);
            let (total, has_negative) = isa.apart(
                #[inline(always)]
                || (set_bits(row, words), are_abundances && row.find(|x| x < 0.0).is_some()),
            );
            if has_negative || (are_abundances && total == 0) {
                require_abundances(row.read(buffer))?;
            }
            Ok(total.into())
        })
    }

    /// From the cells of a sparse table, whatever their values.
    pub fn of_sparse(table: &SparseMatrix, isa: Isa, cx: &Context) -> Result<Self> {
        Self::of_rows(table.shape(), isa, cx, |i, words, _| {
            let features = table.row(i).0;
            features.iter().for_each(|&k| words[k as usize / BITS] |= 1 << (k as usize % BITS));
            Ok(features.len() as f64)
        })
    }

    fn of_rows(
        (n, p): (usize, usize),
        isa: Isa,
        cx: &Context,
        write: impl Fn(usize, &mut [u32], &mut Vec<f64>) -> Result<f64> + Sync,
    ) -> Result<Self> {
        let (words, totals) = Words::new((n, p.div_ceil(BITS)), isa, cx, write)?;
        Ok(Self { words, totals })
    }

    pub fn len(&self) -> usize {
        self.totals.len()
    }

    /// The ones of all the rows.
    pub fn filled(&self) -> f64 {
        total(&self.totals)
    }

    /// The ones, as the cells of a table of so many features.
    pub fn to_sparse(&self, features: usize) -> Result<SparseMatrix> {
        let mut table = SparseMatrix::without_rows(features)?;
        let mut words = vec![[0f32]; self.words.depth];
        for i in 0..self.len() {
            self.words.copy_band(&[i], &mut words);
            let ones = (0..).step_by(BITS).zip(&words).flat_map(|(first, [word])| {
                let without_lowest = |bits: &u32| Some(bits & bits.wrapping_sub(1));
                let left = successors(Some(word.to_bits()), without_lowest);
                left.take_while(|bits| *bits != 0)
                    .map(move |bits| (first + bits.trailing_zeros(), 1.0))
            });
            table.push_row(ones)?;
        }
        Ok(table)
    }

    pub fn isa(&self) -> Isa {
        self.words.isa
    }

    /// Fills a tile with the squared distances from `rows` to these.
    pub fn fill(&self, formula: Formula, rows: &Self, tile: &mut Tile<'_>) {
        self.isa().run(Fill { formula, rows, columns: self, tile });
    }
}

/// Sets the bit of each value that is not 0, and returns their number.
#[inline(always)]
fn set_bits(row: Numbers<'_>, words: &mut [u32]) -> u32 {
    match row {
        Numbers::Doubles(row) => set_bits_of(row, words),
        Numbers::Singles(row) => set_bits_of(row, words),
        Numbers::Bytes(row) => {
            let (groups, rest) = row.as_chunks::<BITS>();
            for (word, group) in words.iter_mut().zip(groups) {
                *word = u32::from_le_bytes(
                    bytemuck::cast::<_, [[u8; 8]; 4]>(*group).map(bits_of_bytes),
                );
            }
            set_bits_of(rest, &mut words[groups.len()..]);
        }
    }
    let mut total = 0;
    for word in words {
        total += word.count_ones();
    }
    total
}

#[inline(always)]
fn set_bits_of<T: Copy + Default + PartialEq>(row: &[T], words: &mut [u32]) {
    for (word, group) in words.iter_mut().zip(row.chunks(BITS)) {
        let mut bits = 0;
        for (k, value) in (0..BITS as u32).zip(group) {
            bits |= u32::from(*value != T::default()) << k;
        }
        *word = bits;
    }
}

/// Bit `k` tells whether byte `k` is not 0.
#[inline(always)]
fn bits_of_bytes(bytes: [u8; 8]) -> u8 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    /// Multiplying by this moves the top bit of byte `k` to bit `56 + k`.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let bytes = u64::from_le_bytes(bytes);
    let top_bits = (bytes | ((bytes & LOW_BITS) + LOW_BITS)) & !LOW_BITS;
    (top_bits.wrapping_mul(GATHER) >> 56) as u8
}

struct Fill<'a, 'tile> {
    formula: Formula,
    rows: &'a Bits,
    columns: &'a Bits,
    tile: &'a mut Tile<'tile>,
}

impl Routine for Fill<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        simd.sum_shared_bits(self);
    }
}

impl<S: Simd> Summing<S> for Fill<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run(self, simd: S, term: impl Term<S>) {
        // The bands leave some registers for counting.
        if const { S::WIDE } {
            self.in_shape::<S, 3, 4>(simd, term);
        } else {
            self.in_shape::<S, 2, 3>(simd, term);
        }
    }
}

impl Fill<'_, '_> {
    /// With panels of `N` registers, and bands of `BAND` rows.
    #[inline(always)]
    fn in_shape<S: Simd, const N: usize, const BAND: usize>(self, simd: S, term: impl Term<S>) {
        let columns = self.tile.columns();
        if columns.is_empty() {
            return;
        }
        let width = WORDS_PER_LANE * N * S::LANES;
        let panels = columns.start / width..columns.end.div_ceil(width);
        let mut band = vec![[0.0; BAND]; self.rows.words.depth];
        // The shared ones of a band with all the panels.
        let stride = panels.len() * N * S::LANES;
        let mut shared = vec![0.0; BAND * stride];
        for (first, rows) in (0..).step_by(BAND).zip(self.tile.rows().chunks(BAND)) {
            self.rows.words.copy_band(rows, &mut band);
            for (place, index) in (0..).step_by(N * S::LANES).zip(panels.clone()) {
                let sums =
                    sums::<S, N, BAND>(simd, term, &band, self.columns.words.panel(index, width));
                unrolled!(r in 0..BAND => unrolled!(k in 0..N => {
                    sums[r][k].store(&mut shared[r * stride + place + k * S::LANES..]);
                }));
            }
            for (r, &i) in rows.iter().enumerate() {
                let counts = Counts {
                    shared: &cast_slice(&shared[r * stride..])[columns.start % width..],
                    of_row: self.rows.totals[i],
                    of_columns: &self.columns.totals[columns.clone()],
                };
                counts.write(self.formula, self.tile.rows_from(first + r).0);
            }
        }
    }
}

/// The ones of a row, of some columns, and of both.
struct Counts<'a> {
    shared: &'a [i32],
    of_row: f64,
    of_columns: &'a [f64],
}

impl Counts<'_> {
    #[inline(always)]
    fn write(&self, formula: Formula, entries: &mut [f64]) {
        match formula {
            Formula::Jaccard => {
                self.each(entries, |apart, shared| (apart / (apart + shared)).powi(2))
            }
            Formula::BrayCurtis => {
                self.each(entries, |apart, shared| (apart / (apart + 2.0 * shared)).powi(2));
            }
            Formula::Hamming(count) => self.each(entries, |apart, _| (apart / count).powi(2)),
            Formula::Differences | Formula::Products => self.each(entries, |apart, _| apart),
            _ => self.each(entries, |apart, _| apart * apart),
        }
    }

    /// Each entry from the features in which its rows differ, and the ones that they share.
    #[inline(always)]
    fn each(&self, entries: &mut [f64], squared: impl Fn(f64, f64) -> f64) {
        let count = self.of_columns.len();
        let (entries, shared) = (&mut entries[..count], &self.shared[..count]);
        for j in 0..count {
            let shared = f64::from(shared[j]);
            entries[j] = squared(self.of_row + self.of_columns[j] - 2.0 * shared, shared);
        }
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn ragged_tiles_equal_the_plain_formula_on_every_instruction_set() {
        use Formula::*;
        let mut random = Random::new(0);
        let cx = Context::new();
        for (p, isa) in
            [1, 32, 77].into_iter().flat_map(|p| Isa::all().into_iter().map(move |isa| (p, isa)))
        {
            let table = Matrix::from_fn(101, p, |_, k| f64::from(k == 0 || random.uniform() < 0.4));
            let bits = Bits::new(&table, true, isa, &cx).unwrap();
            let rows = [28, 3, 3, 0, 100, 9, 47];
            for formula in [Products, Manhattan, BrayCurtis, Jaccard, Canberra, Hamming(p as f64)] {
                for columns in [0..101, 50..97, 3..3] {
                    let mut values = vec![f64::NAN; rows.len() * columns.len()];
                    let mut tile = Tile::new(&rows, columns.clone(), &mut values).unwrap();
                    bits.fill(formula, &bits, &mut tile);
                    for (i, entries) in tile.rows_mut() {
                        for (j, got) in columns.clone().zip(entries) {
                            assert_eq!(*got, formula.plain(table.row(i), table.row(j)));
                        }
                    }
                }
            }
        }
    }
}

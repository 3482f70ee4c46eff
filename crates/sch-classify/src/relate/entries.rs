//! One side's distances, in the form in which each coefficient is a sum of the two sides' products.
//!
//! | Symbol | Meaning |
//! |---|---|
//! | `m` | the mean of the distances `d` |
//! | `e_ij` | the deviation `d_ij − m` |
//! | `U_ij` | the excess `d_ij² − m² = e_ij·(e_ij + 2m)` |
//! | `Q_ij` | −2 times the scalar product, which off the diagonal is `U_ij − g_i − g_j` |
//!
//! So a pair needs only its deviation and its rank, given the offset `g` of each object.

use std::ops::Range;

use sch_base::buffers::Footprint;
use sch_base::resources::memory::zeroed;
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{dot, largest_magnitude, unit_scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::{map_rows, sort_by_key, strip_height};

/// Squared distances that differ by at most this share have the same rank. It is far above their rounding, which
/// depends on the unit of the data and on the processor.
const SAME_RANK: f64 = 1e-10;

/// A pair's deviation, and twice its rank less the mean of that.
pub(super) type Entry = [f64; 2];

/// How squared distances become scalar products.
#[derive(Clone, Copy)]
pub(super) enum Centring {
    Ordinary,
    /// Ordinary centring would give a small unit a long vector on both sides, since its mean is noisy. So the
    /// scalar products of units leave out the diagonal, by the U-centring of Székely and Rizzo (2014).
    WithoutDiagonal,
}

/// The entries below the diagonal of a matrix, row by row.
pub(super) struct Entries {
    lower: Vec<f64>,
    /// `m`.
    pub mean: f64,
    /// `Σ_j U_ij` over `j ≠ i`.
    pub row_sums: Vec<f64>,
    /// `g`.
    pub offsets: Vec<f64>,
    /// `Q_ii`.
    pub diagonal: Vec<f64>,
    /// The lengths of the deviations and of the ranks below the diagonal, and of all of `Q`.
    pub lengths: [f64; 3],
    /// The length of `U` below the diagonal.
    pub length_of_excess: f64,
}

impl Footprint for Entries {
    fn footprint(&self) -> f64 {
        [&self.lower, &self.row_sums, &self.offsets, &self.diagonal]
            .map(Vec::footprint)
            .iter()
            .sum()
    }
}

impl Entries {
    /// From squared distances, unless all are equal.
    pub fn new(squared: &Matrix, centring: Centring, cx: &Context) -> Result<Option<Self>> {
        let n = squared.rows();
        // At this scale no square overflows.
        let largest = map_rows(squared, cx, |i, row| largest_magnitude(&row[..i]))?;
        let factor = unit_scale(largest_magnitude(&largest));
        let Some((mut lower, mean)) = ranks_and_mean(squared, factor, cx)? else { return Ok(None) };

        let row_sums = map_rows(squared, cx, |i, row| {
            let others = row[..i].iter().chain(&row[i + 1..]);
            others.map(|squared| squared * factor - mean * mean).sum::<f64>()
        })?;
        let (offsets, diagonal) = centring.offsets_and_diagonal(&row_sums, mean);
        let squares = sum_over_rows(&mut lower, n, cx, |i, entries| {
            let mut squares = [0.0; 4];
            for (([deviation, rank], squared), offset) in
                entries.iter_mut().zip(squared.row(i)).zip(&offsets)
            {
                *deviation = (squared * factor).sqrt() - mean;
                let excess = excess(*deviation, mean);
                let parts = [*deviation, *rank, excess - offsets[i] - offset, excess];
                for (sum, part) in squares.iter_mut().zip(parts) {
                    *sum += part * part;
                }
            }
            squares
        })?;
        let [of_deviations, of_ranks, of_products, of_excess] = squares;
        let of_products = 2.0 * of_products + dot(&diagonal, &diagonal);
        let lengths = [of_deviations, of_ranks, of_products].map(f64::sqrt);
        let length_of_excess = of_excess.sqrt();
        Ok(Some(Self { lower, mean, row_sums, offsets, diagonal, lengths, length_of_excess }))
    }

    pub fn size(&self) -> usize {
        self.offsets.len()
    }

    /// The entries left of the diagonal.
    #[inline]
    pub fn row(&self, i: usize) -> &[Entry] {
        &self.lower.as_chunks().0[pairs_above(i)..][..i]
    }

    /// Some whole rows, one after another. `form` makes an item from its row, its column and its entry. The
    /// diagonal has the default.
    pub fn whole_rows<T: Copy + Default>(
        &self,
        rows: Range<usize>,
        form: impl Fn(usize, usize, Entry) -> T,
    ) -> Vec<T> {
        let n = self.size();
        let mut strip = vec![T::default(); rows.len() * n];
        for (i, items) in rows.clone().zip(strip.chunks_mut(n)) {
            for (j, (item, entry)) in items.iter_mut().zip(self.row(i)).enumerate() {
                *item = form(i, j, *entry);
            }
        }
        for j in rows.start..n {
            let mirrored = &self.row(j)[rows.start..];
            for ((i, items), entry) in rows.clone().zip(strip.chunks_mut(n)).zip(mirrored) {
                items[j] = form(i, j, *entry);
            }
        }
        strip
    }

    /// A pair's deviation, its rank and `Q_ij`.
    #[inline(always)]
    pub fn parts(&self, i: usize, j: usize, [deviation, rank]: Entry) -> [f64; 3] {
        [deviation, rank, excess(deviation, self.mean) - self.offsets[i] - self.offsets[j]]
    }

    /// What turns each sum of products with another side into its coefficient.
    pub fn factors_with(&self, other: &Self) -> [f64; 3] {
        [0, 1, 2].map(|k| (self.lengths[k] * other.lengths[k]).max(f64::MIN_POSITIVE).recip())
    }
}

impl Centring {
    /// `g` and `Q_ii`, from the sums of the rows of `U`.
    fn offsets_and_diagonal(self, row_sums: &[f64], mean: f64) -> (Vec<f64>, Vec<f64>) {
        let n = row_sums.len() as f64;
        let total: f64 = row_sums.iter().sum();
        match self {
            Self::Ordinary => {
                let shared = 0.5 * (total / n + mean * mean);
                let offsets = Vec::from_iter(row_sums.iter().map(|sum| (sum - shared) / n));
                let diagonal = offsets.iter().map(|offset| -2.0 * offset - mean * mean).collect();
                (offsets, diagonal)
            }
            Self::WithoutDiagonal => {
                let shared = 0.5 * total / (n - 1.0);
                let offsets = row_sums.iter().map(|sum| (sum - shared) / (n - 2.0)).collect();
                (offsets, vec![0.0; row_sums.len()])
            }
        }
    }
}

#[inline(always)]
fn excess(deviation: f64, mean: f64) -> f64 {
    deviation * (deviation + 2.0 * mean)
}

/// Entries that have their ranks, and the mean distance. Nothing if all the pairs tie.
fn ranks_and_mean(squared: &Matrix, factor: f64, cx: &Context) -> Result<Option<(Vec<f64>, f64)>> {
    let n = squared.rows();
    let count = pairs_above(n);
    // Each squared distance with its place, which an `f64` holds exactly.
    let mut pairs = zeroed(2 * count)?;
    let [total] = sum_over_rows(&mut pairs, n, cx, |i, pairs| {
        let mut sum = 0.0;
        for ((pair, squared), place) in pairs.iter_mut().zip(squared.row(i)).zip(pairs_above(i)..) {
            *pair = [squared.abs() * factor, place as f64];
            sum += pair[0].sqrt();
        }
        [sum]
    })?;
    let (pairs, _) = pairs.as_chunks_mut::<2>();
    // Numbers that are not negative are in the order of their bits.
    sort_by_key(pairs, |[squared, _]| squared.to_bits(), cx)?;

    let mut lower = zeroed(2 * count)?;
    let (entries, _) = lower.as_chunks_mut::<2>();
    let mut below = 0;
    for ties in pairs.chunk_by(|[less, _], [more, _]| more - less <= SAME_RANK * more) {
        if ties.len() == count {
            return Ok(None);
        }
        let rank = (2 * below + ties.len()) as f64 - count as f64;
        for &[_, place] in ties {
            entries[place as usize][1] = rank;
        }
        below += ties.len();
    }
    Ok(Some((lower, total / count as f64)))
}

/// Lets `visit` change each row of a lower half of pairs of numbers, and adds up what it returns.
fn sum_over_rows<const N: usize>(
    lower: &mut [f64],
    size: usize,
    cx: &Context,
    visit: impl Fn(usize, &mut [[f64; 2]]) -> [f64; N] + Sync,
) -> Result<[f64; N]> {
    let (mut rest, _) = lower.as_chunks_mut::<2>();
    let strips = blocks(size, strip_height(size)).rev().map(|rows| {
        let entries = rest.split_off_mut(pairs_above(rows.start)..).unwrap_or_default();
        (rows, entries)
    });
    let sums = parallel::map(cx, strips, |(rows, mut entries)| {
        Ok(Vec::from_iter(rows.map(|i| visit(i, entries.split_off_mut(..i).unwrap_or_default()))))
    })?;
    Ok(std::array::from_fn(|k| sums.iter().flatten().map(|of_row| of_row[k]).sum()))
}

/// The pairs in the rows above this one.
fn pairs_above(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

//! One side's distances, in the form in which each coefficient is a sum of the two sides' products.

use std::f64::consts::SQRT_2;

use sch_base::vectors::{largest_magnitude, scale, unit_scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::{centre, sort_by_number};

/// Squared distances that differ by at most this share have the same rank. It is far above their rounding, which
/// depends on the unit of the data and on the processor.
const SAME_RANK: f64 = 1e-10;

/// A pair's distance, its rank and its scalar product. Each is centred, and has length 1 over all the pairs.
pub(super) type Entry = [f64; 3];

/// The position of the scalar product in an [`Entry`].
const PRODUCT: usize = 2;

/// The entries of the lower half of a matrix, with its diagonal, row by row.
pub(super) struct Entries {
    size: usize,
    lower: Vec<Entry>,
}

/// Each squared distance with its cell, the least first. It rescales the matrix, so that no square
/// overflows.
fn sorted_pairs(squared: &mut Matrix, cx: &Context) -> Result<Vec<(f64, usize)>> {
    let factor = unit_scale(largest_magnitude(squared.as_slice()));
    scale(squared.as_mut_slice(), factor);
    let mut pairs = Vec::new();
    for i in 0..squared.rows() {
        pairs.extend((0..i).map(|j| (squared[(i, j)], cell(i, j))));
    }
    sort_by_number(&mut pairs, cx)?;
    Ok(pairs)
}

impl Entries {
    /// From the squared distances of the objects, unless all are equal.
    pub fn of_objects(mut squared: Matrix, cx: &Context) -> Result<Option<Self>> {
        let n = squared.rows();
        let Some(entries) = Self::ranked(sorted_pairs(&mut squared, cx)?, n) else {
            return Ok(None);
        };
        centre(&mut squared, &vec![1.0 / n as f64; n], -0.5);
        Ok(Some(entries.with_products(&squared)))
    }

    /// From the mean squared distances between units, unless all are equal.
    ///
    /// Ordinary centring would give a small unit a long vector on both sides, since its mean is noisy. So the
    /// scalar products leave out the diagonal, by the U-centring of Székely and Rizzo (2014).
    pub fn of_units(mut squared: Matrix, cx: &Context) -> Result<Option<Self>> {
        let n = squared.rows();
        let Some(entries) = Self::ranked(sorted_pairs(&mut squared, cx)?, n) else {
            return Ok(None);
        };
        let means =
            Vec::from_iter(squared.iter_rows().map(|row| row.iter().sum::<f64>() / (n - 2) as f64));
        let overall = means.iter().sum::<f64>() / (n - 1) as f64;
        let product = |i: usize, j: usize| -0.5 * (squared[(i, j)] - means[i] - means[j] + overall);
        let products = Matrix::from_fn(n, n, |i, j| if i == j { 0.0 } else { product(i, j) });
        Ok(Some(entries.with_products(&products)))
    }

    /// The distances and their ranks, from the [`sorted_pairs`] of so many objects. Nothing if all of them tie.
    fn ranked(pairs: Vec<(f64, usize)>, size: usize) -> Option<Self> {
        let count = pairs.len() as f64;
        let mean = pairs.iter().map(|(value, _)| value.sqrt()).sum::<f64>() / count;
        let mut lower = vec![Entry::default(); cell(size, 0)];
        let mut below = 0;
        for ties in pairs.chunk_by(|(less, _), (more, _)| more - less <= SAME_RANK * more) {
            if ties.len() == pairs.len() {
                return None;
            }
            // Twice the mean rank, less its own mean.
            let rank = (2 * below + ties.len()) as f64 - count;
            for &(squared, cell) in ties {
                lower[cell] = [squared.sqrt() - mean, rank, 0.0];
            }
            below += ties.len();
        }
        Some(Self { size, lower })
    }

    /// Adds the scalar products, and scales each of the three parts to length 1.
    fn with_products(mut self, products: &Matrix) -> Self {
        for i in 0..self.size {
            // An entry below the diagonal stands for two.
            for j in 0..i {
                self.lower[cell(i, j)][PRODUCT] = SQRT_2 * products[(i, j)];
            }
            self.lower[cell(i, i)][PRODUCT] = products[(i, i)];
        }
        for k in 0..3 {
            let length = self.lower.iter().map(|entry| entry[k].powi(2)).sum::<f64>().sqrt();
            for entry in &mut self.lower {
                entry[k] /= length.max(f64::MIN_POSITIVE);
            }
        }
        self
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Pearson's, Spearman's and RV with another side.
    pub fn coefficients(&self, other: &Self) -> Entry {
        [0, 1, 2].map(|k| self.lower.iter().zip(&other.lower).map(|(a, b)| a[k] * b[k]).sum())
    }

    /// The whole matrix, row by row.
    pub fn into_square(self) -> Vec<Entry> {
        let n = self.size;
        let row = |i: usize| (0..n).map(move |j| cell(i.max(j), i.min(j)));
        let mut square = Vec::with_capacity(n * n);
        square.extend((0..n).flat_map(row).map(|cell| self.lower[cell]));
        square
    }

    /// The coefficients with the square matrix of another side, whose objects are in each of these orders.
    pub fn shuffled_coefficients(&self, moved: &[Entry], orders: &[Vec<usize>]) -> Vec<Entry> {
        let n = self.size;
        let mut sums = vec![Entry::default(); orders.len()];
        for i in 0..n {
            let fixed_row = &self.lower[cell(i, 0)..=cell(i, i)];
            for (sum, order) in sums.iter_mut().zip(orders) {
                let moved_row = &moved[order[i] * n..][..n];
                let mut of_row = Entry::default();
                for (entry, &j) in fixed_row.iter().zip(order) {
                    for k in 0..3 {
                        of_row[k] += entry[k] * moved_row[j][k];
                    }
                }
                for k in 0..3 {
                    sum[k] += of_row[k];
                }
            }
        }
        sums
    }
}

/// The position of row `i` and column `j ≤ i` in a lower half.
fn cell(i: usize, j: usize) -> usize {
    i * (i + 1) / 2 + j
}

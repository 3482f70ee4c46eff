//! Sums, lengths and scaling of slices of numbers.

use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::Result;

/// The power of two that brings `magnitude` near 1. Multiplying by it is exact.
pub fn unit_scale(magnitude: f64) -> f64 {
    /// This keeps the scale and its inverse normal numbers.
    const LARGEST_EXPONENT: f64 = 1000.0;
    if magnitude > 0.0 {
        (-magnitude.log2().round()).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT).exp2()
    } else {
        1.0
    }
}

/// The largest absolute value, or 0.
#[inline]
pub fn largest_magnitude(values: &[f64]) -> f64 {
    let larger = |largest: f64, x: &f64| if x.abs() > largest { x.abs() } else { largest };
    // Eight chains, which the compiler turns into vectors.
    let (groups, rest) = values.as_chunks::<8>();
    let mut largest = [0.0; 8];
    for group in groups {
        for k in 0..8 {
            largest[k] = larger(largest[k], &group[k]);
        }
    }
    largest.iter().chain(rest).fold(0.0, larger)
}

/// The scalar product.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |x, y| x * y)
}

/// The sum, in an order of its own.
#[inline(always)]
pub fn total(values: &[f64]) -> f64 {
    sum_of(values, values, |x, _| x)
}

/// The squared Euclidean distance.
#[inline(always)]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |x, y| (x - y) * (x - y))
}

/// Sums in eight chains, which the compiler turns into vectors.
#[inline(always)]
fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    let (a, a_rest) = a.as_chunks::<8>();
    let (b, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for k in 0..8 {
            sums[k] += term(a[k], b[k]);
        }
    }
    let mut sum = sums[0];
    for part in &sums[1..] {
        sum += part;
    }
    for (x, y) in a_rest.iter().zip(b_rest) {
        sum += term(*x, *y);
    }
    sum
}

/// The Euclidean length, at any scale.
#[inline(always)]
pub fn length(values: &[f64]) -> f64 {
    /// Between these, no square that matters has underflowed, and none has overflowed.
    const ORDINARY_SQUARES: std::ops::Range<f64> = 1e-200..1e200;
    let squared = dot(values, values);
    if ORDINARY_SQUARES.contains(&squared) {
        return squared.sqrt();
    }
    rescaled_length(values)
}

#[cold]
fn rescaled_length(values: &[f64]) -> f64 {
    let scale = unit_scale(largest_magnitude(values));
    sum_of(values, values, |x, _| (x * scale) * (x * scale)).sqrt() / scale
}

/// `target += factor·values`.
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, values: &[f64]) {
    for (target, value) in target.iter_mut().zip(values) {
        *target += factor * value;
    }
}

/// `values *= factor`.
pub fn scale(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
    }
}

/// The mean of the rows, with weights that sum to 1.
pub fn mean_row(matrix: &Matrix, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut mean = vec![0.0; matrix.columns()];
    for (i, row) in matrix.iter_rows().enumerate() {
        add_scaled(&mut mean, weight(i), row);
    }
    mean
}

/// Like [`mean_row`], but counted from the heaviest row. A column that is constant among the rows
/// with weight then has exactly that mean.
pub fn barycentre(matrix: &Matrix, weights: &[f64]) -> Vec<f64> {
    let heaviest = (0..weights.len()).max_by(|&i, &j| weights[i].total_cmp(&weights[j]));
    let anchor = matrix.row(heaviest.unwrap_or(0));
    let mut mean = vec![0.0; matrix.columns()];
    for (row, weight) in matrix.iter_rows().zip(weights) {
        for ((mean, x), anchor) in mean.iter_mut().zip(row).zip(anchor) {
            *mean += weight * (x - anchor);
        }
    }
    add_scaled(&mut mean, 1.0, anchor);
    mean
}

/// The least difference or distance whose square is still exact beside much smaller ones.
pub const LEAST_TO_SQUARE: f64 = 1e-145;

/// The largest absolute difference between two slices, or 0.
pub fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |largest, (x, y)| (x - y).abs().max(largest))
}

/// Refuses points that differ, but by a `spread` of less than `least`.
pub fn require_spread(spread: f64, least: f64) -> Result<()> {
    if spread == 0.0 || spread >= least {
        return Ok(());
    }
    Err(invalid_data!("the points differ by at most {spread:.1e}, too little to square")
        .or("change the unit"))
}

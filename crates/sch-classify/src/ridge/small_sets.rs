//! Small positive definite systems, side by side: one for each penalty in the lanes of a vector.
//!
//! They are solved by the factorisation `LDL′`. The lanes are plain arrays, which the compiler turns into vectors of
//! whatever instruction set the caller is compiled for.

use sch_core::internal::triangle::one_array_at_a_time;

/// The most rows of a system.
pub(super) const LARGEST: usize = 24;

/// The entries in the lower half of a matrix with so many rows. Row `i` starts after those of `i` rows.
pub(super) const fn half(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// Multiplies `values`, which has `size` rows, by the inverse of a matrix. Its lower half is given row by row, and is
/// overwritten. If a lane is not positive definite, the values stay as they are and the result is false.
#[inline(always)]
pub(super) fn solve<const W: usize>(
    matrix: &mut [[f64; W]],
    size: usize,
    values: &mut [[f64; W]],
) -> bool {
    if size == 1 {
        divide(values, &matrix[0]);
        return true;
    }
    if !factor(matrix, size) {
        return false;
    }
    let columns = values.len() / size;
    for column in 0..columns {
        let at = |row: usize| row * columns + column;
        for i in 1..size {
            let mut value = values[at(i)];
            for (j, entry) in matrix[half(i)..][..i].iter().enumerate() {
                value = less_product(value, *entry, values[at(j)]);
            }
            values[at(i)] = value;
        }
        for i in (0..size).rev() {
            let mut value = times(values[at(i)], matrix[half(i) + i]);
            for j in i + 1..size {
                value = less_product(value, matrix[half(j) + i], values[at(j)]);
            }
            values[at(i)] = value;
        }
    }
    true
}

#[inline(always)]
pub(super) fn divide<const W: usize>(values: &mut [[f64; W]], divisor: &[f64; W]) {
    for value in values {
        *value = lanes(|lane| value[lane] / divisor[lane]);
    }
}

/// Replaces the matrix by `L`, with `1/D` on the diagonal, and tells whether all of `D` is positive.
#[inline(always)]
fn factor<const W: usize>(matrix: &mut [[f64; W]], size: usize) -> bool {
    let mut is_definite = true;
    for i in 0..size {
        let (above, rest) = matrix.split_at_mut(half(i));
        let (row, diagonal) = rest.split_at_mut(i);
        // The row first becomes that of `LD`.
        for j in 1..i {
            let mut entry = row[j];
            for (earlier, of_factor) in row[..j].iter().zip(&above[half(j)..]) {
                entry = less_product(entry, *earlier, *of_factor);
            }
            row[j] = entry;
        }
        let mut pivot = diagonal[0];
        for (j, entry) in row.iter_mut().enumerate() {
            let of_factor = times(*entry, above[half(j) + j]);
            pivot = less_product(pivot, *entry, of_factor);
            *entry = of_factor;
        }
        is_definite &= pivot.iter().fold(true, |all, lane| all & (*lane >= f64::MIN_POSITIVE));
        diagonal[0] = lanes(|lane| pivot[lane].recip());
    }
    is_definite
}

/// The value of each lane. Unlike `array::from_fn` it is always inlined, and so gets the caller's instructions.
#[inline(always)]
pub(super) fn lanes<const W: usize>(value: impl Fn(usize) -> f64) -> [f64; W] {
    if W > 1 {
        one_array_at_a_time();
    }
    let mut all = [0.0; W];
    for (lane, place) in all.iter_mut().enumerate() {
        *place = value(lane);
    }
    all
}

#[inline(always)]
fn times<const W: usize>(a: [f64; W], b: [f64; W]) -> [f64; W] {
    lanes(|lane| a[lane] * b[lane])
}

/// `from − a·b`.
#[inline(always)]
fn less_product<const W: usize>(from: [f64; W], a: [f64; W], b: [f64; W]) -> [f64; W] {
    lanes(|lane| from[lane] - a[lane] * b[lane])
}

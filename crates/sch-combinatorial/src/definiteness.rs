//! The test of whether a ground kernel `exp(−cost/T)` is positive definite on the items in use.
//!
//! The kernel is normalised to a unit diagonal, and passes if it has a Cholesky factor once a
//! tolerance for rounding is added to that diagonal.

use sch_base::Matrix;
use sch_base::vectors::{dot, length};

/// Beyond this many distinct items, the ground kernel is not tested and nothing is promised.
const MOST_TESTED_ITEMS: usize = 2000;
/// An eigenvalue above minus this share of the largest is the rounding of a 0.
const EIGENVALUE_TOLERANCE: f64 = 1e-14;
/// The largest eigenvalue only scales that tolerance, so a rough estimate serves.
const POWER_ITERATIONS: usize = 12;

/// Whether `exp(−cost/T)` is positive definite on `count` items, to rounding.
pub(crate) fn ground_is_definite(
    count: usize,
    temperature: f64,
    cost: impl Fn(usize, usize) -> f64,
) -> bool {
    if temperature == 0.0 || count > MOST_TESTED_ITEMS {
        return false;
    }
    let symmetric = (0..count).all(|i| (0..i).all(|j| cost(i, j) == cost(j, i)));
    let normalised =
        |i, j| ((0.5 * cost(i, i) + 0.5 * cost(j, j) - cost(i, j)) / temperature).exp();
    symmetric && is_semidefinite(Matrix::from_fn(count, count, normalised))
}

/// Whether a symmetric matrix with a unit diagonal and no negative entry has no eigenvalue below
/// −10⁻¹⁴ times its largest. That holds exactly when the matrix has a Cholesky factor after this
/// tolerance is added to its diagonal.
fn is_semidefinite(mut matrix: Matrix) -> bool {
    // An entry well above the diagonal rules it out at once, and could overflow below.
    if !matrix.as_slice().iter().all(|entry| *entry <= 2.0) {
        return false;
    }
    let n = matrix.rows();
    let tolerance = EIGENVALUE_TOLERANCE * largest_eigenvalue(&matrix);
    for i in 0..n {
        let (above, rest) = matrix.as_mut_slice().split_at_mut(i * n);
        let row = &mut rest[..=i];
        for (j, earlier) in above.chunks(n).enumerate() {
            row[j] = (row[j] - dot(&row[..j], &earlier[..j])) / earlier[j];
        }
        let pivot = row[i] + tolerance - dot(&row[..i], &row[..i]);
        if pivot.is_nan() || pivot <= 0.0 {
            return false;
        }
        row[i] = pivot.sqrt();
    }
    true
}

/// An estimate by power iteration. The leading eigenvector of a matrix with no negative entry has
/// none either, so a constant vector is a good start.
fn largest_eigenvalue(matrix: &Matrix) -> f64 {
    let mut vector = vec![1.0; matrix.rows()];
    for _ in 0..POWER_ITERATIONS {
        let length = length(&vector);
        vector = matrix.iter_rows().map(|row| dot(row, &vector) / length).collect();
    }
    length(&vector)
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;
    use sch_core::internal::linalg::symmetric_eigen;

    use super::*;

    /// Kernels `exp(−|x − y|^p/T)` are definite for `p ≤ 2`, and nearly singular at a high `T`.
    #[test]
    fn the_verdict_is_that_of_the_eigenvalues() {
        let mut random = Random::new(0);
        let mut verdicts = [0, 0];
        for n in [1, 2, 3, 5, 20, 64, 200] {
            for power in [0.5, 1.0, 2.0, 2.001, 2.5, 4.0] {
                for temperature in [1e-3, 0.1, 1.0, 30.0, 1e4, 1e9, 1e20] {
                    // Some points coincide, which makes the matrix exactly singular.
                    let x: Vec<f64> = (0..n).map(|_| random.index(2 * n) as f64 / 8.0).collect();
                    let cost = |i: usize, j: usize| (x[i] - x[j]).abs().powf(power);
                    let kernel = Matrix::from_fn(n, n, |i, j| (-cost(i, j) / temperature).exp());
                    let values = symmetric_eigen(kernel, None).unwrap().values;
                    let least = values[n - 1] / values[0];
                    let verdict = ground_is_definite(n, temperature, cost);
                    // Right at the tolerance, rounding decides in either method.
                    if !(-1.2e-14..-0.8e-14).contains(&least) {
                        assert_eq!(
                            verdict,
                            least >= -1e-14,
                            "{n}, {power}, {temperature}: {least}"
                        );
                        verdicts[usize::from(verdict)] += 1;
                    }
                }
            }
        }
        assert!(verdicts[0] > 50 && verdicts[1] > 50);
    }

    #[test]
    fn a_kernel_that_overflows_or_is_not_symmetric_is_not_definite() {
        assert!(!ground_is_definite(3, 1e-3, |i, j| if i == j { 0.0 } else { -9.0 }));
        assert!(!ground_is_definite(3, 1.0, |i, j| if i < j { 9.0 } else { 0.0 }));
        assert!(!ground_is_definite(3, 1.0, |_, _| f64::INFINITY));
        assert!(ground_is_definite(0, 1.0, |_, _| 0.0));
    }
}

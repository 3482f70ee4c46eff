//! The Cholesky factor and its inverse against their definitions, at sizes around those of a panel and a block.

use sch_base::random::Random;
use sch_base::vectors::{dot, largest_difference};
use sch_core::internal::linalg::{Cholesky, View, product};
use sch_core::internal::triangle::Triangle;
use sch_core::*;

const SIZES: [usize; 12] = [1, 2, 7, 23, 24, 25, 49, 191, 192, 193, 410, 601];

/// A factor with a positive diagonal, and `LL′`.
fn drawn(n: usize, unit: f64) -> Result<(Matrix, Matrix)> {
    let mut random = Random::new(n as u64);
    let factor = Matrix::from_fn(n, n, |i, j| match j.cmp(&i) {
        std::cmp::Ordering::Less => unit * random.normal() / (n as f64).sqrt(),
        std::cmp::Ordering::Equal => unit * (1.0 + random.uniform()),
        std::cmp::Ordering::Greater => 0.0,
    });
    let matrix = product(View::of(&factor), View::of(&factor).t(), None)?;
    Ok((factor, matrix))
}

#[track_caller]
fn assert_identity(matrix: &Matrix) {
    let identity = Matrix::from_fn(matrix.rows(), matrix.rows(), |i, j| f64::from(i == j));
    assert!(matrix.as_slice().iter().all(|entry| entry.is_finite()));
    assert!(largest_difference(matrix.as_slice(), identity.as_slice()) < 1e-12);
}

#[test]
fn the_factor_is_found_and_inverted_at_any_scale() -> Result<()> {
    let cx = Context::new().with_threads(3);
    for (n, unit) in SIZES.into_iter().zip([1.0, 1e-100, 1e100].into_iter().cycle()) {
        let (factor, matrix) = drawn(n, unit)?;
        let found = Cholesky::new(matrix, Some(&cx))?.unwrap();
        let mut columns = factor.transposed();
        found.solve(&mut columns);
        assert_identity(&columns);
        let mut rows = factor.clone();
        found.solve_transposed(&mut rows);
        assert_identity(&rows);

        let mut inverse = Matrix::zeros(n, n + 1)?;
        found.invert_into(&mut inverse, &cx)?;
        assert_identity(&product(View::of(&factor).t(), View::of(&inverse).columns(0..n), None)?);
        let expected: f64 = (0..n).map(|i| 2.0 * factor[(i, i)].ln()).sum();
        assert!((found.ln_determinant() - expected).abs() < 1e-12 * (n as f64 + expected.abs()));
    }
    Ok(())
}

#[test]
fn a_matrix_that_is_not_definite_has_none() -> Result<()> {
    for n in SIZES {
        let (factor, matrix) = drawn(n, 1.0)?;
        for i in [0, n / 2, n - 1] {
            for change in [-1.001 * factor[(i, i)].powi(2), f64::NAN, f64::INFINITY] {
                let mut matrix = matrix.clone();
                matrix[(i, i)] += change;
                assert!(Cholesky::new(matrix, None)?.is_none());
            }
        }
    }
    Ok(())
}

#[test]
fn a_triangle_holds_the_distances_of_its_source() -> Result<()> {
    let cx = Context::new().with_threads(3);
    let mut random = Random::new(0);
    for n in SIZES {
        let points = Matrix::from_fn(n, 3, |_, _| random.index(9) as f64);
        let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
        let whole = SquaredDistances::from_source(&space, &cx)?;
        let triangle = Triangle::of_source(&space, &cx)?;
        assert_eq!(&triangle.copy(&cx)?.to_matrix(&cx)?, whole.squared());
        // Whole numbers have exact sums.
        let vector = Vec::from_iter((0..n).map(|_| random.index(9) as f64));
        let expected = Vec::from_iter(whole.squared().iter_rows().map(|row| dot(row, &vector)));
        assert_eq!(triangle.times(&vector, &cx)?, expected);
    }
    Ok(())
}

//! Eigendecompositions against their definition, on the spectra that trouble divide and conquer.

use sch_base::random::Random;
use sch_base::vectors::{dot, largest_magnitude};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, leading_eigen, product, symmetric_eigen};
use sch_core::*;

/// `Au = λu` for orthonormal vectors leaves no eigenvalue out, so the definition is the whole test.
#[track_caller]
fn assert_decomposes(name: &str, matrix: &Matrix) -> Result<()> {
    let n = matrix.rows();
    let cx = Context::new().with_threads(3);
    let eigen = symmetric_eigen(matrix.clone(), Some(&cx))?;
    assert!(eigen.values.is_sorted_by(|a, b| a >= b), "{name}");
    let vectors = View::of(&eigen.vectors);
    let images = product(vectors, View::of(matrix), None)?;
    let overlaps = product(vectors, vectors.t(), None)?;
    let error = |entry: &dyn Fn(usize, usize) -> f64| {
        largest_magnitude(Matrix::from_fn(n, n, entry).as_slice())
    };
    let residual = error(&|k, i| images[(k, i)] - eigen.values[k] * eigen.vectors[(k, i)]);
    let skew = error(&|k, l| overlaps[(k, l)] - f64::from(k == l));
    assert!(eigen.vectors.as_slice().iter().all(|x| x.is_finite()), "{name} of {n}");
    assert!(
        residual <= 2e-14 * eigen.norm() && skew <= 2e-14,
        "{name} of {n}: {residual:e}, {skew:e}"
    );
    for count in [0, 1, 7, n / 3] {
        let leading = leading_eigen(matrix.clone(), &|_| count, Some(&cx))?;
        assert_eq!((&leading.values, leading.vectors.rows()), (&eigen.values, count), "{name}");
        for (got, want) in leading.vectors.iter_rows().zip(eigen.vectors.iter_rows()) {
            assert!((dot(got, want) - 1.0).abs() < 1e-13, "{name} of {n}, {count} vectors");
        }
    }
    Ok(())
}

fn tridiagonal(n: usize, diagonal: impl Fn(usize) -> f64, below: impl Fn(usize) -> f64) -> Matrix {
    Matrix::from_fn(n, n, |i, j| match i.abs_diff(j) {
        0 => diagonal(i),
        1 => below(i.min(j)),
        _ => 0.0,
    })
}

#[test]
fn structured_matrices() -> Result<()> {
    for n in [49, 64, 131, 290] {
        let wilkinson = |i: usize| ((i % 21) as f64 - 10.0).abs();
        let power = |i: usize| 0.5f64.powi(i as i32);
        let cases = [
            ("zeros", Matrix::zeros(n, n)?),
            ("ones", Matrix::from_fn(n, n, |_, _| 1.0)),
            ("diagonal", tridiagonal(n, |i| (i % 5) as f64, |_| 0.0)),
            ("second differences", tridiagonal(n, |_| 2.0, |_| -1.0)),
            ("Wilkinson", tridiagonal(n, |i| (i as f64 - (n / 2) as f64).abs(), |_| 1.0)),
            ("glued", tridiagonal(n, wilkinson, |i| if i % 21 == 20 { 1e-8 } else { 1.0 })),
            ("barely coupled", tridiagonal(n, |_| 1.0, |i| 1e-15 * (i % 7) as f64)),
            ("graded", tridiagonal(n, power, power)),
            ("Clement", tridiagonal(n, |_| 0.0, |i| (((i + 1) * (n - i - 1)) as f64).sqrt())),
            ("Hilbert", Matrix::from_fn(n, n, |i, j| 1.0 / (i + j + 1) as f64)),
            ("ring", Matrix::from_fn(n, n, |i, j| i.abs_diff(j).min(n - i.abs_diff(j)) as f64)),
            ("cube", Matrix::from_fn(n, n, |i, j| 1e-200 * power((i ^ j).count_ones() as usize))),
        ];
        for (name, matrix) in cases {
            assert_decomposes(name, &matrix)?;
        }
    }
    Ok(())
}

#[test]
fn random_matrices_with_clusters_at_any_scale() -> Result<()> {
    let mut random = Random::new(0);
    for round in 0..40 {
        let n = if round == 0 { 500 } else { 49 + random.index(100) };
        let mut basis = Basis::default();
        basis
            .add_all((0..n).map(|_| (0..n).map(|_| random.normal()).collect()), &Context::new())?;
        let vectors = basis.rows_since(0, n)?;
        let unit = [1.0, 1e-150, 1e150][round % 3];
        let spread = 0.1f64.powi(round as i32 / 2);
        let value = |_| unit * (random.index(4) as f64 - 1.0 + spread * random.normal());
        let values = Vec::from_iter((0..n).map(value));
        let scaled = Matrix::from_fn(n, n, |k, i| values[k] * vectors[(k, i)]);
        let whole = product(View::of(&vectors).t(), View::of(&scaled), None)?;
        assert_decomposes("clusters", &Matrix::from_fn(n, n, |i, j| whole[(i.max(j), i.min(j))]))?;
    }
    Ok(())
}

#[test]
fn glued_blocks_with_entries_of_any_size() -> Result<()> {
    let mut random = Random::new(0);
    for round in 0..150 {
        let n = 49 + random.index(60);
        // Short periods repeat eigenvalues, and the couplings lie on both sides of what deflates.
        let period = 1 + random.index(n / (1 + round % 9));
        let digits = [1, 9, 18, 60, 320][round % 5];
        let mut entry =
            |_| (random.index(7) as f64 - 3.0) * 0.1f64.powi(random.index(digits) as i32);
        let [diagonal, below] = [(); 2].map(|()| Vec::from_iter((0..period).map(&mut entry)));
        let shift = [0.0, 1.0, -1e8][round % 3];
        let glue = 0.1f64.powi(random.index(20) as i32);
        let coupling = |i: usize| if i.is_multiple_of(period) { glue } else { below[i % period] };
        assert_decomposes("glued", &tridiagonal(n, |i| shift + diagonal[i % period], coupling))?;
    }
    Ok(())
}

#[test]
fn a_basis_grows_by_blocks_as_by_single_vectors() -> Result<()> {
    let n = 240;
    // The indicators of two crossed factors have several dependences.
    let indicator =
        |k: usize| Vec::from_iter((0..n).map(|i| f64::from(i / 3 == k || 80 + i % 40 == k)));
    let mut single = Basis::default();
    (0..120).for_each(|k| single.add(indicator(k)));
    let mut blocked = Basis::default();
    blocked.add_all((0..120).map(indicator), &Context::new())?;
    assert_eq!((blocked.rank(), single.rank()), (119, 119));
    for (got, want) in blocked.since(0).zip(single.since(0)) {
        assert!((dot(got, want) - 1.0).abs() < 1e-13);
    }
    Ok(())
}

#[test]
fn a_repair_finds_the_least_eigenvalue_without_the_others() -> Result<()> {
    let cx = &Context::new();
    let mut random = Random::new(0);
    let points = Matrix::from_fn(520, 4, |_, _| random.index(9) as f64);
    for measure in [VectorMeasure::Manhattan, VectorMeasure::Euclidean] {
        let distances =
            SquaredDistances::from_source(&PointSpace::new(points.clone(), &measure, cx)?, cx)?;
        let got = Repair::Lingoes.apply(&distances, cx)?.parameter().unwrap();
        let want =
            Diagnosis::new(&distances, cx)?.repair(Repair::Lingoes, cx)?.parameter().unwrap();
        assert!((got - want).abs() <= 1e-12 * want, "{measure}: {got} is not {want}");
    }
    Ok(())
}

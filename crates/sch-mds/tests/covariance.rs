//! Maps of points from their covariance, against those of the same distances in a matrix.

use sch_base::random::Random;
use sch_base::vectors::{largest_difference, largest_magnitude};
use sch_core::*;
use sch_mds::{Mds, Solver};

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    assert!(got.iter().all(|x| x.is_finite()));
    let gap = largest_difference(got, want);
    assert!(gap <= tolerance * largest_magnitude(want), "they differ by {gap:e}");
}

/// Also places the `new` points, by their features and by their distances.
#[track_caller]
fn assert_same_map(mds: &Mds, points: &Matrix, new: &Matrix) -> Result<()> {
    let cx = &Context::new().with_threads(3);
    let space = PointSpace::new(points.clone(), &VectorMeasure::Euclidean, cx)?;
    let got = mds.fit(&space, cx)?;
    let want =
        mds.clone().solver(Solver::Dense).fit(&SquaredDistances::from_source(&space, cx)?, cx)?;
    assert_close(got.spectrum(), want.spectrum(), 1e-12);
    assert_close(&[got.inertia()], &[want.inertia()], 1e-12);
    assert_close(got.coordinates().as_slice(), want.coordinates().as_slice(), 1e-9);
    assert_eq!(got.diagnostics().tied_at_last_axis(), want.diagnostics().tied_at_last_axis());
    assert!(got.diagnostics().residual().unwrap() < 1e-13);

    let query = space.query(new.clone(), cx)?;
    let placed = want.project(&query, cx)?;
    assert_close(got.project(&query, cx)?.as_slice(), placed.as_slice(), 1e-9);
    for map in [&got, &want] {
        let by_features = map.project_points(new, &|| Ok(points.clone()), cx)?;
        assert_close(by_features.as_slice(), placed.as_slice(), 1e-9);
    }
    Ok(())
}

#[test]
fn any_weights_origin_unit_and_offset() -> Result<()> {
    let mut random = Random::new(0);
    for round in 0..48 {
        let features = [1, 3, 14, 55][round % 4];
        let n = features + 2 + random.index(150);
        let (unit, offset) = [(1.0, 0.0), (1.0, 1e9), (1e-100, -7.0), (1e100, 1e6)][round / 4 % 4];
        // Whole numbers make ties and duplicates, and the first point lies far out.
        let mut value = |i: usize, k: usize| {
            let spread = if i == 0 && round % 5 == 0 { 90.0 } else { 3.0 + k as f64 };
            unit * (offset + (spread * random.normal()).round())
        };
        let [points, new] = [n, 5].map(|count| Matrix::from_fn(count, features, &mut value));
        let mut mds = Mds::new(3);
        if round % 3 > 0 {
            mds = mds.weights(Weights::new((0..n).map(|i| ((i + 1) % 4) as f64).collect())?);
        }
        if round % 3 > 1 {
            mds = mds.origin(Distribution::new((0..n).map(|i| (i % 5) as f64 - 0.25).collect())?);
        }
        assert_same_map(&mds, &points, &new)?;
    }
    Ok(())
}

#[test]
fn many_chunks_features_and_axes() -> Result<()> {
    let mut random = Random::new(0);
    for (n, features, axes) in [(700, 13, 5), (300, 33, 8), (300, 40, 9), (450, 410, 3)] {
        let mut value = |_, k: usize| 50.0 + random.normal() / (1 + k) as f64;
        let [points, new] = [n, 131].map(|count| Matrix::from_fn(count, features, &mut value));
        assert_same_map(&Mds::new(axes).solver(Solver::Dense), &points, &new)?;
    }
    Ok(())
}

#[test]
fn tied_and_missing_axes() -> Result<()> {
    let cube = Matrix::from_fn(64, 6, |i, k| (i >> k & 1) as f64 * if k < 2 { 3.0 } else { 1.0 });
    let flat = Matrix::from_fn(64, 6, |i, k| [i % 7, i / 9, i % 7 + i / 9, 5][k.min(3)] as f64);
    for mds in [Mds::new(1), Mds::new(2), Mds::new(4), Mds::all_axes()] {
        assert_same_map(&mds, &cube, &flat)?;
        assert_same_map(&mds, &flat, &cube)?;
    }
    Ok(())
}

#[test]
fn a_tall_table_needs_little_memory_and_no_distance() -> Result<()> {
    let n = 60_000;
    let points = Matrix::from_fn(n, 5, |i, k| 1e12 + ((k + 1) * (i >> k & 1)) as f64);
    let space = PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new())?;
    let cx = &Context::new().with_threads(3).with_memory(5 << 20).with_work(1e7);
    let map = Mds::all_axes().fit(&space, cx)?;
    assert_close(map.eigenvalues(), &[6.25, 4.0, 2.25, 1.0, 0.25], 1e-13);
    let placed = map.project_points(&points, &|| unreachable!("the map has its axes"), cx)?;
    assert_close(placed.as_slice(), map.coordinates().as_slice(), 1e-14);
    Ok(())
}

#[test]
fn a_sparse_table_gives_the_map_of_its_distances() -> Result<()> {
    let cx = &Context::new().with_threads(3);
    let mut random = Random::new(0);
    for (features, axes, offset) in
        [(200, Some(3), 0.0), (200, Some(2), 1e9), (900, Some(4), 5.0), (150, None, 1e9)]
    {
        let n = 320;
        // The first feature is full, and far from 0.
        let mut value = |_, k: usize| match k {
            0 => offset + random.index(3) as f64,
            _ if random.index(100) == 0 => (1 + random.index(4 + 99 / k)) as f64,
            _ => 0.0,
        };
        let [points, new] = [n, 4].map(|count| Matrix::from_fn(count, features, &mut value));
        let space = PointSpace::from_sparse(
            &SparseMatrix::from_dense(&points)?,
            &VectorMeasure::Euclidean,
            cx,
        )?;
        assert!(space.sparse_coordinates().is_some());
        let weights = Weights::new((0..n).map(|i| (i % 4) as f64).collect())?;
        let origin = Distribution::new((0..n).map(|i| (i % 5) as f64 - 0.25).collect())?;
        let mds = axes
            .map_or_else(Mds::all_axes, Mds::new)
            .weights(weights)
            .origin(origin)
            .tolerance(1e-11);
        let got = mds.fit(&space, cx)?;
        let want =
            mds.solver(Solver::Dense).fit(&SquaredDistances::from_source(&space, cx)?, cx)?;
        assert_close(got.eigenvalues(), want.eigenvalues(), 1e-12);
        assert_close(&[got.inertia()], &[want.inertia()], 1e-12);
        assert_close(got.coordinates().as_slice(), want.coordinates().as_slice(), 1e-8);

        let query = space.query(new.clone(), cx)?;
        let placed = want.project(&query, cx)?;
        assert_close(got.project(&query, cx)?.as_slice(), placed.as_slice(), 1e-8);
        let by_features = got.project_points(&new, &|| unreachable!("the map has its axes"), cx)?;
        assert_close(by_features.as_slice(), placed.as_slice(), 1e-8);
    }
    Ok(())
}

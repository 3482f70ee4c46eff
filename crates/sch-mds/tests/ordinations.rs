//! Constrained maps, maps of least stress and arrows, against closed forms.

use sch_base::random::Random;
use sch_mds::*;

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert!(
        got.len() == want.len() && got.iter().zip(want).all(|(a, b)| (a - b).abs() <= tolerance),
        "{got:?} is not {want:?}"
    );
}

#[test]
fn two_groups_give_the_axis_through_their_centroids() -> Result<()> {
    // The weighted centroids are (0, 1) and (3, 5), which hold ¼ and ¾ of the weight.
    let points = Matrix::from_rows(&[[-4.0, 1.0], [4.0, 1.0], [3.0, 0.0], [3.0, 6.0]])?;
    let cx = Context::new();
    let mds = Mds::new(2).weights(Weights::new(vec![1.0, 1.0, 1.0, 5.0])?);
    let map = mds
        .constrain(Matrix::from_rows(&[[0.0], [0.0], [1.0], [1.0]])?)
        .fit(&space(&points), &cx)?;
    let along = |x: f64, y: f64| -0.6 * (x - 2.25) - 0.8 * (y - 4.0);
    assert_close(map.eigenvalues(), &[25.0 * 0.25 * 0.75], 1e-12);
    assert_close(
        map.coordinates().as_slice(),
        &Vec::from_iter(points.iter_rows().map(|at| along(at[0], at[1]))),
        1e-12,
    );
    let placed =
        map.project(&space(&points).query(Matrix::from_rows(&[[7.0, -2.0]])?, &cx)?, &cx)?;
    assert_close(placed.as_slice(), &[along(7.0, -2.0)], 1e-12);
    Ok(())
}

#[test]
fn a_condition_leaves_the_map_of_the_residuals() -> Result<()> {
    let random = &mut Random::new(2);
    let cx = Context::new();
    let points = Matrix::from_fn(20, 4, |i, k| random.normal() + (i % 2 * k) as f64 * 5.0);
    let mean =
        |half: usize, k: usize| (0..10).map(|i| points[(2 * i + half, k)]).sum::<f64>() / 10.0;
    let left = Matrix::from_fn(20, 4, |i, k| points[(i, k)] - mean(i % 2, k));
    let halves = Matrix::from_fn(20, 1, |i, _| (i % 2) as f64);
    // These columns are orthogonal to the halves.
    let trend = Matrix::from_fn(20, 2, |i, k| ((i / 2) as f64).powi(k as i32 + 1));
    for mds in [Mds::new(2), Mds::new(2).constrain(trend)] {
        let got = mds.clone().condition(halves.clone()).fit(&space(&points), &cx)?;
        let want = mds.fit(&space(&left), &cx)?;
        assert_close(got.eigenvalues(), want.eigenvalues(), 1e-12);
        assert_close(got.coordinates().as_slice(), want.coordinates().as_slice(), 1e-10);
    }
    Ok(())
}

#[test]
fn a_regular_tetrahedron_is_flattened_to_a_square() -> Result<()> {
    let corners = space(&Matrix::from_fn(4, 4, |i, k| f64::from(i == k)));
    let cx = Context::new();
    // Four sides of 1 and two diagonals of √2, against their mean.
    let least = (1.0 - (4.0 + 8f64.sqrt()).powi(2) / 48.0).sqrt();
    assert_close(&[Stress::metric(2).fit(&corners, &cx)?.stress()], &[least], 1e-7);
    // All the distances tie, so any map keeps their order.
    assert_close(&[Stress::ordinal(2).fit(&corners, &cx)?.stress()], &[0.0], 1e-12);
    Ok(())
}

#[test]
fn the_stress_is_that_of_the_map_on_its_principal_axes() -> Result<()> {
    let random = &mut Random::new(4);
    let cloud = space(&Matrix::from_fn(25, 5, |_, _| random.normal()));
    let [map, again] = [1, 3].map(|threads| {
        Stress::ordinal(2).starts(6).fit(&cloud, &Context::new().with_threads(threads)).unwrap()
    });
    assert_eq!(map.coordinates(), again.coordinates());
    let both = [&cloud, &space(map.coordinates())].map(|source| {
        SquaredDistances::from_source(source, &Context::new()).unwrap().into_distances()
    });
    let mut pairs = Vec::from_iter(
        (0..25).flat_map(|i| (0..i).map(move |j| (i, j))).map(|at| (both[0][at], both[1][at])),
    );
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The monotone regression at k is the largest, over starts up to k, of the least mean up to an end from k on.
    let mut sums = vec![0.0];
    for (k, (_, on_map)) in pairs.iter().enumerate() {
        sums.push(sums[k] + on_map);
    }
    let least = |start: usize, k: usize| {
        (k + 1..=300)
            .map(|end| (sums[end] - sums[start]) / (end - start) as f64)
            .fold(f64::MAX, f64::min)
    };
    let gaps = (0..300)
        .map(|k| (pairs[k].1 - (0..=k).map(|start| least(start, k)).fold(0.0, f64::max)).powi(2));
    let stress = (gaps.sum::<f64>() / pairs.iter().map(|pair| pair.1 * pair.1).sum::<f64>()).sqrt();
    let moment =
        |a: usize, b: usize| map.coordinates().iter_rows().map(|row| row[a] * row[b]).sum::<f64>();
    assert_close(&[map.stress(), moment(0, 1)], &[stress, 0.0], 1e-10);
    assert!(moment(0, 0) > moment(1, 1) && stress < 0.25);
    Ok(())
}

#[test]
fn an_arrow_is_the_regression_on_axes_that_may_be_correlated() -> Result<()> {
    let plane = Matrix::from_rows(&[[0.0, 0.0], [1.0, 1.0], [2.0, 1.0], [1.0, 0.0]])?;
    // The values are 3x − 4y + 1e9, and residuals of ±1 that neither axis explains.
    let arrow = Arrow::fit(&plane, None, &[1.0, -2.0, 3.0, 2.0].map(|x| x + 1e9))?.unwrap();
    assert_close(
        &[arrow.direction(), &[arrow.explained()]].concat(),
        &[0.6, -0.8, 10.0 / 14.0],
        1e-12,
    );
    assert_eq!(Arrow::fit(&plane, None, &[0.1; 4])?, None);

    let table = SparseMatrix::from_entries(4, 2, &[(1, 0, 1.0), (2, 0, 3.0)])?;
    let arrows =
        Arrow::of_features(&plane, Some(&Weights::new(vec![1.0, 1.0, 1.0, 0.0])?), &table)?;
    let feature = arrows[0].as_ref().unwrap();
    assert_close(
        &[feature.weighted_average().unwrap(), &[feature.explained()]].concat(),
        &[1.75, 1.0, 1.0],
        1e-12,
    );
    assert_eq!(arrows[1], None);
    Ok(())
}

#[test]
fn a_metric_map_ends_its_starts_alike_on_any_threads() -> Result<()> {
    let mut random = Random::new(0);
    let points = Matrix::from_fn(30, 4, |_, k| random.normal() / (1 + k * k) as f64);
    let space = PointSpace::new(points, &VectorMeasure::Manhattan, &Context::new())?;
    let on = |threads: usize| Stress::metric(2).fit(&space, &Context::new().with_threads(threads));
    let [alone, shared] = [on(1)?, on(5)?];
    assert_eq!((alone.starts(), alone.coordinates()), (shared.starts(), shared.coordinates()));
    let of_all = Stress::metric(2).starts(100).fit(&space, &Context::new())?;
    assert!(alone.starts().1 < 100 && of_all.starts().1 == 100);
    assert_eq!(alone.stress(), of_all.stress());
    Ok(())
}

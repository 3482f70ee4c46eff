//! How often one cloud is split, and how often real clusters are found, by seeded simulation.

use sch_base::random::Random;
use sch_cluster::*;

const RUNS: u64 = 40;
/// At a rate of 5%, more than this many of the runs have a chance of 1.4%.
const MOST_WRONG: usize = 5;

type Draw = fn(&mut Random, usize, usize) -> f64;

fn space(points: Matrix, measure: &VectorMeasure) -> PointSpace {
    PointSpace::new(points, measure, &Context::new()).unwrap()
}

/// The runs in which the number of clusters is not the wanted one.
fn wrong_runs(shape: (usize, usize), draw: Draw, measure: &VectorMeasure, wanted: usize) -> usize {
    let cx = Context::new().with_threads(1);
    let count = |seed: u64| {
        let random = &mut Random::new(seed);
        let source = space(Matrix::from_fn(shape.0, shape.1, |i, k| draw(random, i, k)), measure);
        Method::linkage(Linkage::Ward).fit(&source, &cx).unwrap().count()
    };
    (0..RUNS).filter(|&seed| count(seed) != wanted).count()
}

#[test]
fn one_cloud_of_any_shape_is_one_cluster() {
    let clouds: [(&str, usize, Draw); 8] = [
        ("Gaussian", 5, |random, _, _| random.normal()),
        ("long", 2, |random, _, k| random.normal() * [5.0, 1.0][k]),
        ("uniform", 2, |random, _, _| random.uniform()),
        ("uniform on a line", 1, |random, _, _| random.uniform()),
        ("exponential", 2, |random, _, _| -random.uniform().ln()),
        ("log-normal", 5, |random, _, _| random.normal().exp()),
        ("Cauchy", 3, |random, _, _| random.normal() / random.normal()),
        ("scores", 2, |random, _, _| random.index(5) as f64),
    ];
    for (name, features, draw) in clouds {
        for objects in [30, 120] {
            let wrong = wrong_runs((objects, features), draw, &VectorMeasure::Euclidean, 1);
            assert!(wrong <= MOST_WRONG, "{objects} {name} points were split {wrong} times");
        }
    }
}

#[test]
fn distances_need_not_be_euclidean() {
    let community: Draw = |random, _, k| (random.normal() + 0.1 * k as f64).exp();
    assert!(wrong_runs((50, 20), community, &VectorMeasure::BrayCurtis, 1) <= MOST_WRONG);
    let two: Draw = |random, i, k| (0.5 * random.normal() + ((i + k) % 2) as f64).exp();
    assert!(wrong_runs((50, 20), two, &VectorMeasure::BrayCurtis, 2) <= 1);
}

#[test]
fn real_clusters_are_found() {
    let cases: [(&str, (usize, usize), Draw, usize); 4] = [
        ("two", (60, 5), |random, i, _| random.normal() + 3.0 * (i % 2) as f64, 2),
        ("a tenth", (100, 4), |random, i, _| random.normal() + 4.0 * f64::from(i < 10), 2),
        ("five", (75, 5), |random, i, k| random.normal() + 6.0 * f64::from(i % 5 == k), 5),
        ("in 100 features", (40, 100), |random, i, _| random.normal() + (i % 2) as f64, 2),
    ];
    for (name, shape, draw, count) in cases {
        let wrong = wrong_runs(shape, draw, &VectorMeasure::Euclidean, count);
        assert!(wrong <= 2, "{name}: missed {wrong} times");
    }
}

#[test]
fn an_outlier_neither_is_a_cluster_nor_hides_any() -> Result<()> {
    for (shift, is_divided) in [(0.0, false), (5.0, true)] {
        let random = &mut Random::new(1);
        let centre = |i: usize| if i == 0 { 200.0 } else { shift * (i % 2) as f64 };
        let points = Matrix::from_fn(61, 3, |i, _| centre(i) + random.normal());
        let found =
            Method::k_means().fit(&space(points, &VectorMeasure::Euclidean), &Context::new())?;
        assert_eq!(found.count() > 1, is_divided);
    }
    Ok(())
}

/// Blobs of so many objects, each of which lies 10 deviations out on an axis of its own.
fn blobs(count: usize, size: usize, random: &mut Random) -> Matrix {
    Matrix::from_fn(count * size, count, |i, k| random.normal() + 10.0 * f64::from(i % count == k))
}

#[test]
fn a_number_that_only_cuts_off_an_outlier_is_passed_over() -> Result<()> {
    let cx = Context::new();
    let mut points = blobs(3, 20, &mut Random::new(4));
    points[(0, 0)] = 100.0;
    let source = space(points, &VectorMeasure::Euclidean);
    let linkages = [Linkage::Ward, Linkage::Average, Linkage::Complete, Linkage::Single];
    let others = [Method::k_means(), Method::medoids()];
    for method in linkages.map(Method::linkage).into_iter().chain(others) {
        let found = method.fit(&source, &cx)?;
        assert_eq!(found.count(), 4, "{method:?}");
        assert!(found.trials().iter().all(|(_, tried)| *tried <= found.silhouette() + 1e-9));
    }
    // Without the test, the silhouette alone decides.
    assert_eq!(Method::k_means().clusters(2..=10).fit(&source, &cx)?.count(), 2);
    Ok(())
}

#[test]
fn a_few_objects_beside_one_cloud_do_not_split_it() -> Result<()> {
    for seed in 0..5 {
        let random = &mut Random::new(seed);
        let points = Matrix::from_fn(204, 3, |i, _| random.normal() + 15.0 * f64::from(i < 4));
        let source = space(points, &VectorMeasure::Euclidean);
        assert!(Method::linkage(Linkage::Ward).fit(&source, &Context::new())?.count() <= 2);
    }
    Ok(())
}

#[test]
fn only_the_default_range_widens() -> Result<()> {
    let cx = Context::new();
    for count in [15, 25] {
        let source = space(blobs(count, 8, &mut Random::new(5)), &VectorMeasure::Euclidean);
        for method in [Method::k_means(), Method::linkage(Linkage::Average)] {
            assert_eq!(method.fit(&source, &cx)?.count(), count);
            assert_eq!(method.clusters(1..=10).fit(&source, &cx)?.count(), 10);
        }
    }
    Ok(())
}

#[test]
fn every_method_makes_one_cluster_unless_it_is_told_otherwise() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(2);
    let source = space(Matrix::from_fn(50, 3, |_, _| random.normal()), &VectorMeasure::Euclidean);
    for method in [Method::k_means(), Method::medoids(), Method::linkage(Linkage::Single)] {
        let found = method.clone().transform(Transform::gaussian(0.5)?).fit(&source, &cx)?;
        assert_eq!((found.count(), found.silhouette()), (1, 0.0));
        assert!(found.valley_test().is_some_and(|test| test.p() > 0.05 && test.objects() == 50));
        assert_eq!(found.predict(&source, &cx)?, [0; 50]);

        let forced = method.clusters(2..=10).fit(&source, &cx)?;
        assert!(forced.count() > 1 && forced.valley_test().is_none());
    }
    Ok(())
}

#[test]
fn a_large_source_is_tested_on_a_sample_within_the_budget() -> Result<()> {
    let cx = Context::new().with_memory(16 << 20);
    for (shift, count) in [(0.0, 1), (8.0, 2)] {
        let random = &mut Random::new(3);
        let points =
            Matrix::from_fn(3000, 2, |i, _| random.normal() + shift * f64::from(i % 20 == 0));
        let found = Method::k_means().fit(&space(points, &VectorMeasure::Euclidean), &cx)?;
        assert_eq!(found.count(), count);
        assert!(found.valley_test().is_some_and(|test| test.objects() < 1000));
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn the_test_is_kept_with_the_clusters() -> Result<()> {
    let line = Matrix::from_fn(20, 1, |i, _| (i as f64).sqrt());
    let found = Method::medoids().fit(&space(line, &VectorMeasure::Euclidean), &Context::new())?;
    let stored: Clustering = serde_json::from_str(&serde_json::to_string(&found).unwrap()).unwrap();
    assert_eq!((stored.count(), stored.valley_test()), (1, found.valley_test()));
    Ok(())
}

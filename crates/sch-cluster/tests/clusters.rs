//! Every method against its definition, by enumeration or by the slow way.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::squared_distance;
use sch_cluster::*;

const LINKAGES: [Linkage; 4] =
    [Linkage::Ward, Linkage::Average, Linkage::Complete, Linkage::Single];

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn cloud(seed: u64, n: usize) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(n, 2, |_, _| random.normal())
}

fn blobs(n: usize, count: usize) -> Matrix {
    let mut random = Random::new(1);
    Matrix::from_fn(n, 2, |i, k| random.normal() + 30.0 * ((i % count) as f64).powi(k as i32 + 1))
}

fn distance(points: &Matrix, i: usize, j: usize) -> f64 {
    squared_distance(points.row(i), points.row(j)).sqrt()
}

/// The sum of the squared distances to the mean.
fn scatter(points: &Matrix, members: &[usize]) -> f64 {
    let mean =
        [0, 1].map(|k| members.iter().map(|&i| points[(i, k)]).sum::<f64>() / members.len() as f64);
    members.iter().map(|&i| squared_distance(points.row(i), &mean)).sum()
}

fn members(clusters: &[usize], cluster: usize) -> Vec<usize> {
    (0..clusters.len()).filter(|&i| clusters[i] == cluster).collect()
}

/// The distance between two clusters, by the definition of the linkage.
fn between(points: &Matrix, linkage: Linkage, first: &[usize], second: &[usize]) -> f64 {
    let distances = first.iter().flat_map(|&i| second.iter().map(move |&j| distance(points, i, j)));
    match linkage {
        Linkage::Average => distances.sum::<f64>() / (first.len() * second.len()) as f64,
        Linkage::Complete => distances.fold(0.0, f64::max),
        Linkage::Single => distances.fold(f64::INFINITY, f64::min),
        _ => {
            let of_union = scatter(points, &[first, second].concat());
            (2.0 * (of_union - scatter(points, first) - scatter(points, second))).sqrt()
        }
    }
}

/// Merges the closest two clusters again and again. Returns the two nodes and the height of each merge.
fn slow_merges(points: &Matrix, linkage: Linkage) -> Vec<([usize; 2], f64)> {
    let mut nodes = Vec::from_iter(0..points.rows());
    let mut clusters = Vec::from_iter(nodes.iter().map(|&object| vec![object]));
    let mut merges = Vec::new();
    while nodes.len() > 1 {
        let pairs = (0..nodes.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let heights =
            pairs.map(|(a, b)| (between(points, linkage, &clusters[a], &clusters[b]), a, b));
        let (height, a, b) = heights.min_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
        nodes.push(points.rows() + merges.len());
        clusters.push([&clusters[a][..], &clusters[b]].concat());
        merges.push(([nodes[a], nodes[b]], height));
        for position in [b, a] {
            nodes.remove(position);
            clusters.remove(position);
        }
    }
    merges
}

/// The least sum of squares of any three clusters, by enumeration.
fn best_three_means(points: &Matrix) -> f64 {
    let n = points.rows() as u32;
    let partition = |code: usize| Vec::from_iter((0..n).map(|i| code / 3usize.pow(i) % 3));
    let total =
        |clusters: Vec<usize>| (0..3).map(|k| scatter(points, &members(&clusters, k))).sum();
    (0..3usize.pow(n)).map(partition).map(total).fold(f64::INFINITY, f64::min)
}

/// The least sum of distances to any three medoids, by enumeration.
fn best_three_medoids(points: &Matrix) -> f64 {
    let n = points.rows();
    let to_nearest = |i: usize, medoids: [usize; 3]| {
        medoids.into_iter().map(|medoid| distance(points, i, medoid)).fold(f64::INFINITY, f64::min)
    };
    let triples = (0..n * n * n).map(|code| [code % n, code / n % n, code / n / n]);
    let totals = triples.map(|medoids| (0..n).map(|i| to_nearest(i, medoids)).sum());
    totals.fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn trees_merge_the_closest_clusters(seed: u64, n in 2..25usize) {
        let points = cloud(seed, n);
        for linkage in LINKAGES {
            let tree = Dendrogram::new(&space(&points), linkage, &Context::new())?;
            prop_assert_eq!(tree.merges().len(), n - 1);
            for (merge, (parts, height)) in tree.merges().iter().zip(slow_merges(&points, linkage)) {
                prop_assert_eq!(merge.parts(), parts);
                prop_assert!((merge.height() - height).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn small_problems_reach_the_optimum(seed: u64, n in 4..9usize) {
        let points = cloud(seed, n);
        let cx = Context::new();
        let least = best_three_means(&points);
        let stored = SquaredDistances::from_source(&space(&points), &cx)?;
        for source in [&space(&points) as &dyn Pairwise, &stored] {
            let found = Method::k_means().clusters(3..=3).fit(source, &cx)?;
            prop_assert!((found.objective() - least).abs() < 1e-9);
            prop_assert_eq!(found.predict(source, &cx)?, found.clusters());
        }

        let found = Method::medoids().clusters(3..=3).fit(&stored, &cx)?;
        prop_assert!((found.objective() - best_three_medoids(&points)).abs() < 1e-9);
        prop_assert_eq!(found.predict(&stored, &cx)?, found.clusters());
    }

    #[test]
    fn silhouettes_follow_their_definition(seed: u64, n in 5..40usize) {
        let points = cloud(seed, n);
        let found = Method::linkage(Linkage::Average).clusters(4..=4).fit(&space(&points), &Context::new())?;
        for &(i, silhouette) in found.silhouettes() {
            let mean = |k: usize| {
                let others = Vec::from_iter(members(found.clusters(), k).into_iter().filter(|&j| j != i));
                others.iter().map(|&j| distance(&points, i, j)).sum::<f64>() / others.len() as f64
            };
            let home = found.clusters()[i];
            let within = mean(home);
            let next = (0..4).filter(|&k| k != home).map(mean).fold(f64::INFINITY, f64::min);
            let wanted = if within.is_nan() { 0.0 } else { (next - within) / next.max(within) };
            prop_assert!((silhouette - wanted).abs() < 1e-9);
        }
    }
}

#[test]
fn the_silhouette_picks_the_number_and_clusters_count_by_first_member() -> Result<()> {
    let source = space(&blobs(60, 3));
    let wanted = Vec::from_iter((0..60).map(|i| i % 3));
    for method in
        [Method::k_means(), Method::medoids()].into_iter().chain(LINKAGES.map(Method::linkage))
    {
        let found = method.fit(&source, &Context::new())?;
        assert_eq!((found.clusters(), found.trials().len()), (&wanted[..], 9));
    }
    Ok(())
}

#[test]
fn what_a_sample_finds_is_extended_to_all_without_their_matrix() -> Result<()> {
    let points = blobs(4200, 3);
    let cx = Context::new().with_memory(40 << 20);
    for method in [Method::k_means(), Method::medoids()] {
        let found =
            method.clusters(3..=3).transform(Transform::power(0.5)?).fit(&space(&points), &cx)?;
        assert!(found.clusters().iter().enumerate().all(|(i, &cluster)| cluster == i % 3));
    }
    Ok(())
}

#[test]
fn adjusted_rand_counts_pairs() -> Result<()> {
    // Of 15 pairs, 6 are together in the first, 3 in the second and 2 in both.
    let wanted = (2.0 - 6.0 * 3.0 / 15.0) / (4.5 - 6.0 * 3.0 / 15.0);
    assert!((adjusted_rand(&[0, 0, 0, 1, 1, 1], &[0, 0, 1, 1, 2, 2])? - wanted).abs() < 1e-15);
    assert_eq!(adjusted_rand(&[0, 0, 1], &[1, 1, 0])?, 1.0);
    Ok(())
}

#[test]
fn copies_stay_together_and_do_not_count_as_objects() -> Result<()> {
    let source = space(&Matrix::from_fn(10, 2, |i, _| (i / 5) as f64));
    let cx = Context::new();
    for method in [Method::k_means(), Method::medoids(), Method::linkage(Linkage::Ward)] {
        assert_eq!(method.fit(&source, &cx)?.clusters(), [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]);
        let error = method.clusters(3..=3).fit(&source, &cx).unwrap_err().to_string();
        assert!(error.contains("3 clusters cannot be made of 2 distinct objects"), "{error}");
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn stored_clusters_predict_alike() -> Result<()> {
    let fitted = space(&cloud(1, 30));
    let cx = Context::new();
    let new = fitted.query(cloud(2, 20), &cx)?;
    for method in [Method::k_means(), Method::medoids(), Method::linkage(Linkage::Complete)] {
        let found = method.transform(Transform::power(0.5)?).fit(&fitted, &cx)?;
        let stored: Clustering =
            serde_json::from_value(serde_json::to_value(&found).unwrap()).unwrap();
        assert_eq!(stored.predict(&new, &cx)?, found.predict(&new, &cx)?);
    }
    Ok(())
}

#[test]
fn regrouped_clusters_are_renumbered_and_must_match_the_objects() -> Result<()> {
    let cx = Context::new();
    let source = space(&Matrix::from_rows(&[[0.0], [1.0], [5.0], [9.0]])?);
    let found = Method::k_means().clusters(2..=2).fit(&source, &cx)?;
    let (regrouped, old_numbers) = found.clone().regrouped(&[7, 7, 7, 3], 1.5, &source, &cx)?;
    assert_eq!(regrouped.clusters(), [0, 0, 0, 1]);
    assert_eq!(old_numbers, [7, 3]);
    // The centroids are at 2 and 9.
    let query = source.query(Matrix::from_rows(&[[5.4], [5.6]])?, &cx)?;
    assert_eq!(regrouped.predict(&query, &cx)?, [0, 1]);
    let losses = Matrix::from_rows(&[[1.0, 3.0, 2.0], [2.0, 1.0, 2.0]])?;
    assert_eq!(regrouped.nearest_centres(&losses), [0, 1, 0]);

    let error = found.regrouped(&[0, 1], 1.5, &source, &cx).unwrap_err().to_string();
    assert!(error.contains("4 objects were clustered"), "{error}");
    Ok(())
}

#[test]
fn a_table_that_does_not_match_the_source_is_refused() {
    let cx = Context::new();
    let grid = Matrix::from_fn(24, 2, |i, axis| [i % 4, i / 4][axis] as f64);
    let source = space(&grid);
    let elsewhere = space(&cloud(0, 5));
    let cases = [
        (Vec::from_iter(1..25), "two or more of the 24 objects"),
        (Vec::from_iter(0..20), "24 rows for 20 objects"),
        (Vec::from_iter(0..24), "has the shape (24, 5)"),
    ];
    let query = |rows| -> Result<Box<dyn Cross + '_>> { Ok(Box::new(elsewhere.query(rows, &cx)?)) };
    for (objects, words) in &cases {
        let table = Table { objects, values: &grid, query: &query };
        let error = Method::k_means().fit_knowing(&source, Origin::Table(table), &cx).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

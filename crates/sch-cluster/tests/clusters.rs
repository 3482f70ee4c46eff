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

/// Merges the closest two clusters again and again, by the definition of the linkage.
fn slow_merges(points: &Matrix, linkage: Linkage) -> Vec<([usize; 2], f64)> {
    let between = |a: &[usize], b: &[usize]| {
        let all = a.iter().flat_map(|&i| b.iter().map(move |&j| distance(points, i, j)));
        match linkage {
            Linkage::Average => all.sum::<f64>() / (a.len() * b.len()) as f64,
            Linkage::Complete => all.fold(0.0, f64::max),
            Linkage::Single => all.fold(f64::INFINITY, f64::min),
            _ => (2.0
                * (scatter(points, &[a, b].concat()) - scatter(points, a) - scatter(points, b)))
            .sqrt(),
        }
    };
    let (mut open, mut merges) =
        (Vec::from_iter((0..points.rows()).map(|i| (i, vec![i]))), Vec::new());
    while open.len() > 1 {
        let pairs = (0..open.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let heights = pairs.map(|(a, b)| (between(&open[a].1, &open[b].1), a, b));
        let (height, a, b) = heights.min_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
        let (second, first) = (open.remove(b), open.remove(a));
        open.push((points.rows() + merges.len(), [first.1, second.1].concat()));
        merges.push(([first.0, second.0], height));
    }
    merges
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
        let (points, cx) = (cloud(seed, n), Context::new());
        let partitions = (0..3usize.pow(n as u32)).map(|code| Vec::from_iter((0..n).map(|i| code / 3usize.pow(i as u32) % 3)));
        let total = |clusters: Vec<usize>| (0..3).map(|k| scatter(&points, &members(&clusters, k))).sum::<f64>();
        let least = partitions.map(total).fold(f64::INFINITY, f64::min);
        let stored = SquaredDistances::from_source(&space(&points), &cx)?;
        for source in [&space(&points) as &dyn Pairwise, &stored] {
            let found = Method::k_means().clusters(3..=3).fit(source, &cx)?;
            prop_assert!((found.objective() - least).abs() < 1e-9);
            prop_assert_eq!(found.predict(source, &cx)?, found.clusters());
        }

        let triples = (0..n * n * n).map(|code| [code % n, code / n % n, code / n / n]);
        let total = |medoids: [usize; 3]| (0..n).map(|i| medoids.map(|k| distance(&points, i, k)).into_iter().fold(f64::INFINITY, f64::min)).sum();
        let found = Method::medoids().clusters(3..=3).fit(&stored, &cx)?;
        prop_assert!((found.objective() - triples.map(total).fold(f64::INFINITY, f64::min)).abs() < 1e-9);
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
            let own = found.clusters()[i];
            let (within, next) = (mean(own), (0..4).filter(|&k| k != own).map(mean).fold(f64::INFINITY, f64::min));
            let wanted = if within.is_nan() { 0.0 } else { (next - within) / next.max(within) };
            prop_assert!((silhouette - wanted).abs() < 1e-9);
        }
    }
}

#[test]
fn the_silhouette_picks_the_number_and_clusters_count_by_first_member() -> Result<()> {
    let (source, wanted) = (space(&blobs(60, 3)), Vec::from_iter((0..60).map(|i| i % 3)));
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
    let (points, cx) = (blobs(4200, 3), Context::new().with_memory(40 << 20));
    for method in [Method::k_means(), Method::medoids()] {
        let found =
            method.clusters(3..=3).transform(Transform::power(0.5)?).fit(&space(&points), &cx)?;
        assert!(found.clusters().iter().enumerate().all(|(i, &own)| own == i % 3));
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
    let (source, cx) = (space(&Matrix::from_fn(10, 2, |i, _| (i / 5) as f64)), Context::new());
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
    let (fitted, cx) = (space(&cloud(1, 30)), Context::new());
    let new = fitted.query(cloud(2, 20), &cx)?;
    for method in [Method::k_means(), Method::medoids(), Method::linkage(Linkage::Complete)] {
        let found = method.transform(Transform::power(0.5)?).fit(&fitted, &cx)?;
        let stored: Clustering =
            serde_json::from_value(serde_json::to_value(&found).unwrap()).unwrap();
        assert_eq!(stored.predict(&new, &cx)?, found.predict(&new, &cx)?);
    }
    Ok(())
}

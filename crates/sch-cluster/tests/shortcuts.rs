//! Each shortcut against the plain way, on points with ties, with copies, in order and at bad scales.

use std::ops::ControlFlow;

use sch_base::random::Random;
use sch_base::vectors::squared_distance;
use sch_cluster::*;

const LINKAGES: [Linkage; 4] =
    [Linkage::Ward, Linkage::Average, Linkage::Complete, Linkage::Single];
/// Values that agree to this share tie.
const TIE: f64 = 1e-11;

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn matrix_of(points: &Matrix) -> Matrix {
    let n = points.rows();
    Matrix::from_fn(n, n, |i, j| squared_distance(points.row(i), points.row(j)))
}

/// Gaussian clouds, which the points are taken from in turn.
fn clouds(n: usize, features: usize, count: usize, spread: f64, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    let centres = Matrix::from_fn(count, features, |_, _| spread * random.normal());
    Matrix::from_fn(n, features, |i, k| centres[(i % count, k)] + random.normal())
}

fn awkward_points(n: usize, seed: u64) -> Vec<(&'static str, Matrix)> {
    let mut random = Random::new(seed);
    let mut grid = |features, levels| {
        Matrix::from_fn(n, features, |_, _| 20.3 + 0.1 * random.index(levels) as f64)
    };
    let few = clouds(7, 3, 1, 0.0, seed);
    let near = clouds(n, 14, 1, 0.0, seed);
    vec![
        ("a lattice", grid(2, 25)),
        ("a lattice with copies", grid(3, 4)),
        ("bits", grid(17, 2)),
        ("a plane", clouds(n, 2, 1, 0.0, seed)),
        ("clouds", clouds(n, 40, 5, 2.0, seed)),
        ("copies of a few", Matrix::from_fn(n, 3, |i, k| few[(i * i % 7, k)])),
        ("ever closer", Matrix::from_fn(n, 1, |i, _| (i as f64).sqrt())),
        ("evenly spaced", Matrix::from_fn(n, 1, |i, _| 0.7 * i as f64)),
        ("far apart", Matrix::from_fn(n, 14, |i, k| near[(i, k)] + 1e9 * (i % 3) as f64)),
        ("tiny", Matrix::from_fn(n, 5, |i, k| 1e-100 * near[(i, k)])),
    ]
}

/// The nearest-neighbour chain on the whole matrix. For each merge in order, the last objects of its parts and its
/// height.
fn plain_tree(mut matrix: Matrix, linkage: Linkage) -> Vec<([usize; 2], f64)> {
    let n = matrix.rows();
    if linkage == Linkage::Average {
        matrix.as_mut_slice().iter_mut().for_each(|entry| *entry = entry.sqrt());
    }
    let mut sizes = vec![1.0; n];
    let mut clusters = Vec::from_iter(0..n);
    let mut chain = Vec::new();
    let mut merges = Vec::new();
    while clusters.len() > 1 {
        if chain.is_empty() {
            chain.push(clusters[0]);
        }
        let tip = chain[chain.len() - 1];
        let previous = chain.iter().nth_back(1).copied();
        let others = clusters.iter().copied().filter(|&other| other != tip);
        let least = others.clone().map(|other| matrix[(tip, other)]).fold(f64::INFINITY, f64::min);
        let is_nearest = |&other: &usize| matrix[(tip, other)] <= least * (1.0 + TIE);
        let nearest = previous.into_iter().chain(others).find(is_nearest).unwrap();
        if Some(nearest) != previous {
            chain.push(nearest);
            continue;
        }
        chain.truncate(chain.len() - 2);
        let [a, b] = [tip.min(nearest), tip.max(nearest)];
        clusters.retain(|&cluster| cluster != a);
        for &c in clusters.iter().filter(|&&c| c != b) {
            let [to_a, to_b] = [matrix[(c, a)], matrix[(c, b)]];
            let [m, n, size] = [sizes[a], sizes[b], sizes[c]];
            matrix[(c, b)] = match linkage {
                Linkage::Average => (m * to_a + n * to_b) / (m + n),
                Linkage::Complete => to_a.max(to_b),
                Linkage::Single => to_a.min(to_b),
                _ => ((m + size) * to_a + (n + size) * to_b - size * least) / (m + n + size),
            };
            matrix[(b, c)] = matrix[(c, b)];
        }
        sizes[b] += sizes[a];
        merges.push(([a, b], if linkage == Linkage::Average { least } else { least.sqrt() }));
    }
    // The lowest goes first, and of those that tie the one that was found first.
    let mut sorted = Vec::new();
    while !merges.is_empty() {
        let lowest = merges.iter().map(|merge| merge.1).fold(f64::INFINITY, f64::min);
        sorted.extend(merges.extract_if(.., |merge| merge.1 <= lowest * (1.0 + TIE)));
    }
    sorted
}

#[track_caller]
fn assert_same_tree(tree: &Dendrogram, wanted: &[([usize; 2], f64)], about: &str) {
    let mut last_objects = Vec::from_iter(0..=wanted.len());
    assert_eq!(tree.merges().len(), wanted.len(), "{about}");
    for (merge, (parts, height)) in tree.merges().iter().zip(wanted) {
        let [a, b] = merge.parts().map(|node| last_objects[node]);
        assert_eq!([a.min(b), a.max(b)], *parts, "{about}");
        assert!((merge.height() - height).abs() <= 2.0 * TIE * height, "{about}");
        last_objects.push(a.max(b));
    }
}

#[test]
fn every_way_to_a_tree_settles_ties_as_the_plain_chain_does() -> Result<()> {
    for (seed, n) in [1, 2, 3, 13, 131, 401, 530].into_iter().enumerate() {
        let cx = Context::new().with_threads(1 + seed % 3);
        for (name, points) in awkward_points(n, seed as u64) {
            let stored = SquaredDistances::from_squared(matrix_of(&points), &cx)?;
            for linkage in LINKAGES {
                let wanted = plain_tree(matrix_of(&points), linkage);
                for source in [&space(&points) as &dyn Pairwise, &stored] {
                    let about = format!("{linkage:?} of {n}: {name}");
                    assert_same_tree(&Dendrogram::new(source, linkage, &cx)?, &wanted, &about);
                }
            }
        }
    }
    Ok(())
}

/// Enough points for rounds. The first sets have no ties, and the others only a few, which the rounds meet late.
fn points_for_rounds() -> Vec<(&'static str, Matrix)> {
    let n = 820;
    let near = clouds(n, 30, 1, 0.0, 12);
    let shifted = |i: usize, k: usize| near[(i % 812, k)] + if i < 812 { 0.0 } else { 64.0 };
    let far_copy = |i: usize, k: usize| shifted(i, k) + if i < 8 { 32.0 } else { 0.0 };
    vec![
        ("a plane", clouds(n, 2, 3, 4.0, 13)),
        ("one wide cloud", near.clone()),
        ("close pairs", Matrix::from_fn(n, 2, |i, k| near[(i % 410, k)] + 1e-4 * near[(i, k + 2)])),
        ("ever closer", Matrix::from_fn(n, 1, |i, _| (i as f64).sqrt())),
        ("rays", Matrix::from_fn(n, 30, |i, k| near[(i, k)] * 1.02_f64.powi(i as i32))),
        ("three copies", Matrix::from_fn(n, 3, |i, k| near[(if i < 817 { i } else { i - 9 }, k)])),
        ("a far copy of a few", Matrix::from_fn(n, 3, far_copy)),
    ]
}

#[test]
fn rounds_build_the_tree_of_the_plain_chain() -> Result<()> {
    for (threads, (name, points)) in [1, 3].into_iter().cycle().zip(points_for_rounds()) {
        let cx = Context::new().with_threads(threads);
        let stored = SquaredDistances::from_squared(matrix_of(&points), &cx)?;
        for linkage in [Linkage::Ward, Linkage::Average, Linkage::Complete] {
            let wanted = plain_tree(matrix_of(&points), linkage);
            for source in [&space(&points) as &dyn Pairwise, &stored] {
                let about = format!("{linkage:?}: {name}");
                assert_same_tree(&Dendrogram::new(source, linkage, &cx)?, &wanted, &about);
            }
        }
    }
    Ok(())
}

#[test]
fn threads_that_share_the_centroids_find_the_tree_of_the_matrix() -> Result<()> {
    let points = clouds(2500, 100, 4, 0.5, 1);
    let cx = Context::new().with_threads(3);
    let stored = SquaredDistances::from_source(&space(&points), &cx)?;
    let parts = |source: &dyn Pairwise| {
        let tree = Dendrogram::new(source, Linkage::Ward, &cx).unwrap();
        Vec::from_iter(tree.merges().iter().map(Merge::parts))
    };
    assert_eq!(parts(&space(&points)), parts(&stored));
    Ok(())
}

#[test]
fn proportional_rows_are_copies_in_wards_linkage_of_profiles() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(16);
    let counts = Matrix::from_fn(450, 3, |i, _| 1.1 * ((1 + i % 7) * (1 + random.index(3))) as f64);
    let source = PointSpace::new(counts, &VectorMeasure::Hellinger, &cx)?;
    let matrix = SquaredDistances::from_source(&source, &cx)?.into_squared();
    let tree = Dendrogram::new(&source, Linkage::Ward, &cx)?;
    assert_same_tree(&tree, &plain_tree(matrix, Linkage::Ward), "profiles");
    Ok(())
}

/// Points without their coordinates, whose distances are said to take this much work.
struct Hidden(PointSpace, f64);

impl Cross for Hidden {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.0.fill(tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.1
    }
}

impl Pairwise for Hidden {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Euclidean
    }
}

#[test]
fn a_tree_is_built_and_cut_within_half_of_the_matrix() -> Result<()> {
    let n = 1500;
    let points = clouds(n, 3, 4, 9.0, 2);
    let within = |share: f64| Context::new().with_memory((share * (8 * n * n) as f64) as u64);
    for linkage in LINKAGES {
        let method = Method::linkage(linkage).clusters(4..=4);
        let wanted = method.fit(&space(&points), &Context::new())?;
        // The last has room to keep half of the distances too.
        for (work, share) in [(1.0, 0.52), (1e4, 0.52), (1e4, 1.2)] {
            let found = method.fit(&Hidden(space(&points), work), &within(share))?;
            assert_eq!(found.clusters(), wanted.clusters());
            assert!((found.objective() / wanted.objective() - 1.0).abs() < 1e-12);
            assert!((found.silhouette() - wanted.silhouette()).abs() < 1e-12);
        }
        let needs_half = matches!(linkage, Linkage::Average | Linkage::Complete);
        let refusal = method.fit(&space(&points), &within(0.1)).err();
        assert_eq!(refusal.map(|error| error.kind()), needs_half.then_some(ErrorKind::OverBudget));
    }
    Ok(())
}

/// Each cluster's size, and its centroid less the first point.
fn centroids(points: &Matrix, clusters: &[usize], count: usize) -> Vec<(f64, Vec<f64>)> {
    let of_cluster = |cluster: usize| {
        let members = Vec::from_iter((0..clusters.len()).filter(|&i| clusters[i] == cluster));
        let sum = |k: usize| members.iter().map(|&i| points[(i, k)] - points[(0, k)]).sum::<f64>();
        let size = members.len() as f64;
        (size, (0..points.columns()).map(|k| sum(k) / size).collect())
    };
    (0..count).map(of_cluster).collect()
}

#[track_caller]
fn assert_no_move_gains(points: &Matrix, found: &Clustering, about: &str) {
    let centroids = centroids(points, found.clusters(), found.count());
    let mut objective = 0.0;
    let slack = 1e-9 * found.objective() / points.rows() as f64;
    for (point, &home) in points.iter_rows().zip(found.clusters()) {
        let offset = Vec::from_iter(point.iter().zip(points.row(0)).map(|(x, first)| x - first));
        let (size, centroid) = &centroids[home];
        let at_home = squared_distance(&offset, centroid);
        objective += at_home;
        let saved = if *size > 1.0 { at_home * size / (size - 1.0) } else { 0.0 };
        for (_, (size, centroid)) in centroids.iter().enumerate().filter(|(k, _)| *k != home) {
            let added = squared_distance(&offset, centroid) * size / (size + 1.0);
            assert!(added >= saved * (1.0 - 1e-9) - slack, "{about}");
        }
    }
    assert!((found.objective() - objective).abs() <= 1e-9 * objective, "{about}");
}

#[test]
fn k_means_ends_where_no_single_move_gains() -> Result<()> {
    let cx = Context::new();
    for (n, count) in [(37, 4), (700, 3), (1000, 19)] {
        for (name, points) in awkward_points(n, 3) {
            let count = if name == "copies of a few" { 3 } else { count };
            let method = Method::k_means().clusters(count..=count);
            // Centroids are exact only to a share of the distance between the clouds.
            if name != "far apart" || count == 3 {
                assert_no_move_gains(&points, &method.fit(&space(&points), &cx)?, name);
            }
            let hidden = method.fit(&Hidden(space(&points), 1.0), &cx)?;
            if name != "far apart" {
                assert_no_move_gains(&points, &hidden, name);
            }
        }
    }
    Ok(())
}

#[test]
fn k_means_of_many_points_is_the_same_on_any_threads() -> Result<()> {
    let points = clouds(40_000, 3, 6, 1.5, 4);
    let fit = |threads| {
        Method::k_means()
            .clusters(5..=5)
            .fit(&space(&points), &Context::new().with_threads(threads))
    };
    let [alone, shared] = [fit(1)?, fit(3)?];
    assert_no_move_gains(&points, &alone, "overlapping clouds");
    assert_eq!(alone.clusters(), shared.clusters());
    assert_eq!(alone.objective(), shared.objective());
    assert_eq!(alone.silhouettes(), shared.silhouettes());
    Ok(())
}

#[test]
fn a_small_far_cloud_in_heavy_tails_gets_a_centroid() -> Result<()> {
    let near = clouds(20_000, 2, 1, 0.0, 11);
    let is_far = |i: usize| i % 2000 == 1;
    let points =
        Matrix::from_fn(20_000, 2, |i, k| near[(i, k)].powi(3) + if is_far(i) { 1e3 } else { 0.0 });
    let found = Method::k_means().clusters(4..=4).fit(&space(&points), &Context::new())?;
    assert_no_move_gains(&points, &found, "heavy tails");
    assert!(found.clusters().iter().enumerate().all(|(i, &cluster)| (cluster == 1) == is_far(i)));
    Ok(())
}

#[test]
fn a_huge_value_in_the_first_row_leaves_the_others_their_clusters() -> Result<()> {
    for (n, features) in [(600, 2), (600, 20), (12_000, 2)] {
        let mut points = clouds(n, features, 3, 100.0, 15);
        points.row_mut(0).fill(1e20);
        let source = space(&points);
        let cx = Context::new();
        let wanted = Vec::from_iter((0..n).map(|i| if i == 0 { 0 } else { 1 + (i - 1) % 3 }));
        let by_ward = Method::linkage(Linkage::Ward).clusters(4..=4).fit(&source, &cx)?;
        let found = Method::k_means().clusters(4..=4).fit(&source, &cx)?;
        assert!(by_ward.clusters() == wanted && found.clusters() == wanted, "{n} × {features}");
        assert!((found.objective() / by_ward.objective() - 1.0).abs() < 1e-12);
        assert!(found.predict(&source.query(points.clone(), &cx)?, &cx)? == wanted);
    }
    Ok(())
}

#[test]
fn each_of_many_clouds_gets_a_centroid_of_its_own() -> Result<()> {
    let count = 60;
    let points = clouds(1800, 30, count, 2.0, 5);
    let found = Method::k_means().clusters(count..=count).fit(&space(&points), &Context::new())?;
    assert!(found.clusters().iter().enumerate().all(|(i, &cluster)| cluster == i % count));
    Ok(())
}

#[test]
fn a_sample_of_silhouettes_is_exact_and_has_the_mean_of_all() -> Result<()> {
    let points = clouds(9000, 4, 5, 2.0, 6);
    let source = space(&points);
    let cx = Context::new();
    let found = Method::k_means().clusters(5..=5).fit(&source, &cx)?;
    let (in_full, _) = found.clone().regrouped(found.clusters(), 0.0, &source, &cx)?;
    assert_eq!((found.silhouettes().len(), in_full.silhouettes().len()), (888, 9000));
    for &(object, silhouette) in found.silhouettes() {
        assert!((silhouette - in_full.silhouettes()[object].1).abs() < 1e-12);
    }
    assert!((found.silhouette() - in_full.silhouette()).abs() < 1e-3);
    Ok(())
}

#[test]
fn postponed_silhouettes_are_the_same_and_the_objective_needs_no_distances() -> Result<()> {
    let cx = Context::new();
    for (name, points) in awkward_points(200, 14) {
        let source = space(&points);
        for method in [Method::k_means(), Method::medoids(), Method::linkage(Linkage::Ward)] {
            let method = method.clusters(3..=3).seed(5);
            let mut later = method.clone().postpone_silhouettes(true).fit(&source, &cx)?;
            assert!(later.lacks_silhouettes());
            later.complete(&source, 5, &cx)?;
            assert_eq!(later.silhouettes(), method.fit(&source, &cx)?.silhouettes(), "{name}");
        }
        let method = Method::linkage(Linkage::Average).clusters(3..=3);
        let wanted = method.fit(&Hidden(space(&points), 1.0), &cx)?.objective();
        assert!((method.fit(&source, &cx)?.objective() / wanted - 1.0).abs() < 1e-12, "{name}");
    }
    Ok(())
}

#[test]
fn medoids_end_where_no_swap_gains_on_any_threads() -> Result<()> {
    // So little memory leaves the starts a sample of 200.
    let on = |threads| Context::new().with_threads(threads).with_memory(1_200_000);
    for (count, (name, points)) in [3, 7, 11].into_iter().cycle().zip(awkward_points(301, 7)) {
        let count = if name == "copies of a few" { 3 } else { count };
        let method = Method::medoids().clusters(count..=count);
        let found = method.fit(&space(&points), &on(1))?;
        assert_eq!(found.medoids(), method.fit(&space(&points), &on(3))?.medoids(), "{name}");

        let squared = matrix_of(&points);
        let total = |medoids: &[usize]| -> f64 {
            let least = |row: &[f64]| medoids.iter().map(|&j| row[j]).fold(f64::INFINITY, f64::min);
            squared.iter_rows().map(|row| least(row).sqrt()).sum()
        };
        let medoids = found.medoids().unwrap();
        assert!((total(medoids) - found.objective()).abs() <= 1e-12 * found.objective(), "{name}");
        for (place, object) in (0..count).flat_map(|place| (0..301).map(move |i| (place, i))) {
            let mut swapped = medoids.to_vec();
            swapped[place] = object;
            assert!(total(&swapped) >= found.objective() * (1.0 - 2.0 * TIE), "{name}");
        }
    }
    Ok(())
}

#[test]
fn every_stage_can_be_cancelled() {
    let source = space(&clouds(600, 3, 4, 5.0, 8));
    let trees = LINKAGES.map(|linkage| (Method::linkage(linkage), "merging"));
    for (method, own_stage) in
        [(Method::k_means(), "starts"), (Method::medoids(), "starts")].into_iter().chain(trees)
    {
        for stage in [own_stage, "silhouettes"] {
            let cx = Context::new().with_progress(move |progress| {
                let is_due = progress.stage() == stage && progress.done() > 0;
                if is_due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            let error = method.clone().clusters(4..=4).fit(&source, &cx).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Cancelled);
        }
    }
}

#[test]
fn new_points_join_the_centroid_that_their_distances_give() -> Result<()> {
    let cx = Context::new();
    for ((name, points), (_, new)) in awkward_points(90, 9).into_iter().zip(awkward_points(203, 10))
    {
        let source = space(&points);
        let found = Method::k_means().clusters(3..=3).fit(&source, &cx)?;
        let query = source.query(new.clone(), &cx)?;
        let stored = CrossDistances::from_source(&query, &cx)?;
        let wanted = found.predict(&stored, &cx)?;
        assert_eq!(found.predict(&query, &cx)?, wanted, "{name}");
        assert_eq!(found.predict_points(&new, &|| Ok(space(&points)), &cx)?, wanted, "{name}");
        assert_eq!(found.predict_points(&new, &|| unreachable!(), &cx)?, wanted, "{name}");
    }
    Ok(())
}

//! Snapshots of the main results. They only detect change: the other tests check that the numbers are right.

use std::fmt::Write;

use insta::assert_snapshot;
use sch_base::random::Random;
use sch_cluster::{
    Clustering, Context, Cross, Dendrogram, Linkage, Matrix, Method, Origin, PointSpace, Result,
    Table, Transform, ValleyTest, VectorMeasure, adjusted_rand,
};

const LINKAGES: [Linkage; 4] =
    [Linkage::Ward, Linkage::Average, Linkage::Complete, Linkage::Single];

/// Nine significant digits, which are the same on every processor.
fn rounded(value: f64) -> String {
    format!("{value:.8e}")
}

/// Points of the plane, which are taken in turn from three Gaussian clouds that lie `gap` apart.
fn clouds(count: usize, gap: f64, seed: u64) -> Matrix {
    let centres = [[0.0, 0.0], [gap, 0.0], [0.0, gap]];
    let mut random = Random::new(seed);
    Matrix::from_fn(count, 2, |i, axis| centres[i % 3][axis] + random.normal())
}

fn space(points: Matrix, measure: &VectorMeasure) -> PointSpace {
    PointSpace::new(points, measure, &Context::new()).unwrap()
}

fn describe(clustering: &Clustering) -> String {
    let mut text = format!("clusters: {:?}\n", clustering.clusters());
    writeln!(text, "objective: {}", rounded(clustering.objective())).unwrap();
    writeln!(text, "silhouette: {}", rounded(clustering.silhouette())).unwrap();
    if let Some(medoids) = clustering.medoids() {
        writeln!(text, "medoids: {medoids:?}").unwrap();
    }
    if let Some(test) = clustering.valley_test() {
        writeln!(text, "valley: p {} from {} clouds", rounded(test.p()), test.clouds()).unwrap();
    }
    for &(count, silhouette) in clustering.trials() {
        writeln!(text, "silhouette of {count} clusters: {}", rounded(silhouette)).unwrap();
    }
    text
}

#[test]
fn each_method_fits_and_predicts() {
    let cx = Context::new();
    let space = space(clouds(36, 9.0, 1), &VectorMeasure::Euclidean);
    let queries = space.query(clouds(9, 6.0, 2), &cx).unwrap();
    let methods = [
        ("k_means", Method::k_means()),
        ("transformed_k_means", Method::k_means().transform(Transform::power(0.5).unwrap())),
        ("medoids", Method::medoids()),
        ("ward", Method::linkage(Linkage::Ward)),
    ];
    for (name, method) in methods {
        let clustering = method.fit(&space, &cx).unwrap();
        let predicted = clustering.predict(&queries, &cx).unwrap();
        assert_snapshot!(name, format!("{}predicted: {predicted:?}", describe(&clustering)));
    }
}

#[test]
fn valley_test() {
    let cx = Context::new();
    let mut text = String::new();
    for gap in [0.0, 4.0, 5.0, 6.0] {
        let points = clouds(90, gap, 3);
        let on_lattice = Matrix::from_fn(90, 2, |i, axis| points[(i, axis)].round());
        for (name, points) in [("continuous", points), ("on a lattice", on_lattice)] {
            let space = space(points, &VectorMeasure::Manhattan);
            let clustering = Method::medoids().fit(&space, &cx).unwrap();
            let test = clustering.valley_test().unwrap();
            let p = rounded(test.p());
            let count = clustering.count();
            writeln!(text, "gap {gap}, {name}: p {p}, {} clouds, {count} found", test.clouds())
                .unwrap();
        }
    }
    assert_snapshot!(text);
}

#[test]
fn valley_test_on_known_counts() {
    let cx = Context::new();
    let mut text = String::new();
    for gap in [0.0, 4.5, 5.0, 5.5, 6.0] {
        let points = clouds(120, gap, 5);
        let counts = Matrix::from_fn(120, 2, |i, axis| points[(i, axis)].round());
        let space = space(counts.clone(), &VectorMeasure::Euclidean);
        let query = |rows| -> Result<Box<dyn Cross + '_>> { Ok(Box::new(space.query(rows, &cx)?)) };
        let objects = ValleyTest::sample(120, 0, &cx);
        let origin = Origin::Table(Table { objects: &objects, values: &counts, query: &query });
        let clustering = Method::k_means().fit_knowing(&space, origin, &cx).unwrap();
        let test = clustering.valley_test().unwrap();
        writeln!(text, "gap {gap}: p {}, {} clouds", rounded(test.p()), test.clouds()).unwrap();
    }
    assert_snapshot!(text);
}

#[test]
fn dendrograms() {
    let space = space(clouds(9, 3.0, 4), &VectorMeasure::Euclidean);
    let truth = Vec::from_iter((0..9).map(|i| i % 3));
    let mut text = String::new();
    for linkage in LINKAGES {
        let tree = Dendrogram::new(&space, linkage, &Context::new()).unwrap();
        let agreement = adjusted_rand(&tree.cut(3).unwrap(), &truth).unwrap();
        writeln!(text, "{linkage:?}: adjusted Rand index {}", rounded(agreement)).unwrap();
        for merge in tree.merges() {
            let height = rounded(merge.height());
            writeln!(text, "  {:?} at {height}, size {}", merge.parts(), merge.size()).unwrap();
        }
    }
    assert_snapshot!(text);
}

//! Objects from memory and from files.

mod common;

use common::{assert_close, assert_refused, file};
use schoenberg::prelude::*;
use schoenberg::{Matrix, Result, SparseMatrix};

/// The distance between the first two objects.
fn distance(objects: &Dataset, measure: Option<&str>) -> Result<f64> {
    let params = match measure {
        Some(spec) => Space::params().measure(spec),
        None => Space::params(),
    };
    Ok(params.fit(objects)?.distances()?.values[(0, 1)])
}

#[test]
fn each_kind_of_object_comes_from_memory() -> Result<()> {
    let pair = |diagonal, other| Matrix::from_rows(&[[diagonal, other], [other, diagonal]]);
    let sparse = SparseMatrix::from_entries(2, 3, &[(0, 0, 3.0), (1, 2, 4.0)])?;
    let sets = [Matrix::from_rows(&[[0.0, 0.0]])?, Matrix::from_rows(&[[3.0, 4.0]])?];
    for (objects, measure, wanted) in [
        (Dataset::from_rows(&[vec![0.0, 0.0], vec![3.0, 4.0]])?, None, 5.0),
        (Dataset::from_sparse(sparse)?, Some("euclidean"), 5.0),
        (Dataset::from_series([&[0.0, 1.0][..], &[0.0, 0.0, 3.0]])?, Some("dtw"), 2.0),
        (Dataset::from_rows(&[[0.0, 1.0, 1.0], [0.0, 0.0, 1.0]])?, Some("dtw"), 0.0),
        (Dataset::from_multivariate_series(sets.clone())?, Some("dtw"), 5.0),
        (Dataset::from_sets(sets)?, Some("assignment"), 5.0),
        (Dataset::from_strings(["kitten", "sitting"])?, Some("levenshtein"), 3.0),
        (Dataset::from_trees(["{a{b}{c}}", "{a{b}}"])?, Some("tree-edit"), 1.0),
        (Dataset::from_distances(pair(0.0, 9.0)?)?, None, 9.0),
        (Dataset::from_squared(pair(0.0, 9.0)?)?, None, 3.0),
        (Dataset::from_kernel(pair(3.0, 1.0)?)?, None, 2.0),
    ] {
        assert_close(&[distance(&objects, measure)?], &[wanted], 1e-12);
    }
    Ok(())
}

#[test]
fn faulty_objects_are_refused() -> Result<()> {
    assert_refused(Dataset::from_strings([""; 0]), "no objects");
    assert_refused(Dataset::from_rows(&[[0.0; 0]]), "no features");
    assert!(Dataset::from_rows(&[vec![1.0], vec![1.0, 2.0]]).is_err());
    assert_refused(Dataset::from_series([vec![1.0], vec![]]), "object 1: it has no values");
    assert_refused(Dataset::from_series([[1.0, f64::NAN]]), "point 1 is not finite");
    assert_refused(Dataset::from_sets([Matrix::zeros(1, 2)?, Matrix::zeros(1, 3)?]), "3 columns");
    assert_refused(Dataset::from_trees(["{a}", "{a{b}"]), "object 1");
    assert!(Dataset::from_distances(Matrix::from_rows(&[[0.0, 1.0], [2.0, 0.0]])?).is_err());
    assert!(Dataset::from_distances(Matrix::zeros(2, 3)?).is_err());
    Ok(())
}

#[test]
fn descriptions_must_fit_the_objects() -> Result<()> {
    let pair = Dataset::from_rows(&[[0.0, 1.0], [2.0, 3.0]])?;
    assert_eq!(pair.ids(), ["0", "1"]);
    assert_refused(pair.clone().with_labels(["a"; 3]), "2 objects, but 3 labels");
    assert_refused(pair.clone().with_targets([1.0; 3]), "2 objects, but 3 targets");
    assert_refused(pair.clone().with_ids(["a", "a"]), "two objects have the id \"a\"");
    assert_refused(pair.clone().with_feature_names(["x"; 3]), "2 features, but 3 names");
    assert_refused(pair.with_feature_names(["x", "x"]), "two features are called \"x\"");
    Ok(())
}

#[test]
fn a_reader_has_the_options_of_the_command() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let gaps = file(&folder, "gaps.csv", "id,x,y\na,0,\nb,3,4\nc,1,7\n");
    assert_refused(Dataset::read(&gaps), "Reader::missing(\"zero\")");
    assert_eq!(distance(&Reader::new().missing("zero").read(&gaps)?, None)?, 5.0);
    assert_eq!(Reader::new().missing("drop").read(&gaps)?.ids(), ["b", "c"]);
    assert_eq!(distance(&Reader::new().features(["x"]).read(&gaps)?, None)?, 3.0);

    let columns = file(&folder, "columns.csv", "taxon,s1,s2\noak,0,3\nelm,1,5\nash,2,2\n");
    let samples = Reader::new().transpose().read(columns)?;
    assert_eq!(samples.ids(), ["s1", "s2"]);
    assert_eq!(distance(&samples, None)?, 5.0);

    let ragged = file(&folder, "ragged.csv", "0,1\n0,0,3\n");
    assert_eq!(distance(&Reader::new().for_measure("dtw").read(ragged)?, Some("dtw"))?, 2.0);
    Ok(())
}

#[test]
fn a_mixed_table_must_be_read_for_its_measure() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let mixed = file(&folder, "mixed.csv", "id,depth,soil\na,1,clay\nb,1,sand\nc,3,clay\n");
    assert_refused(distance(&Dataset::read(&mixed)?, Some("gower")), "for_measure(\"gower\")");
    // The first two agree in one feature of two.
    let sites = Reader::new().for_measure("gower").read(mixed)?;
    assert_close(&[distance(&sites, Some("gower"))?], &[0.5], 1e-12);
    Ok(())
}

#[test]
fn wrong_options_are_refused() {
    let read = |reader: Reader| reader.read("example:iris");
    assert_refused(read(Reader::new().missing("zeros")), "did you mean \"zero\"?");
    assert_refused(read(Reader::new().drop(["petal_widht"])), "did you mean \"petal_width\"?");
    assert_refused(read(Reader::new().sheet("2")), "Reader::sheet");
    assert_refused(read(Reader::new().join("position")), "need Reader::metadata");
    assert_refused(
        read(Reader::new().target("petal_width").features(["petal_width"])),
        "predicted from itself",
    );
}

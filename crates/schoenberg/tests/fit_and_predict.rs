//! The four models, against the libraries, closed forms and stored model files.

mod common;

use std::path::{Path, PathBuf};

use common::{assert_close, assert_refused, file};
use schoenberg::core::{PointSpace, VectorMeasure};
use schoenberg::prelude::*;
use schoenberg::{AnyModel, Context, ErrorKind, Matrix, Result};
use serde_json::Value;

const ROWS: [[f64; 2]; 6] =
    [[0.0, 0.0], [1.0, 0.5], [0.5, 2.0], [8.0, 7.0], [9.0, 9.5], [7.5, 8.0]];
const NEW_ROWS: [[f64; 2]; 2] = [[1.0, 1.0], [8.0, 8.0]];

fn labelled() -> Result<Dataset> {
    Dataset::from_rows(&ROWS)?.with_labels(["low", "low", "low", "high", "high", "high"])
}

fn stored_models() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../sch-cli/tests/models")
}

#[test]
fn a_centroid_scores_minus_its_squared_distance() -> Result<()> {
    let train = Dataset::from_rows(&[[0.0], [2.0], [10.0], [14.0]])?.with_labels([1, 1, 2, 2])?;
    let classifier = Classifier::params().method("centroid").fit(&train)?;
    let new = Dataset::from_rows(&[[3.0], [9.0], [8.0]])?.with_labels(["1.0", "1", "NA"])?;
    let prediction = classifier.predict(&new)?;
    assert_eq!(classifier.classes(), ["1", "2"]);
    assert_eq!(prediction.labels, ["1", "2", "2"]);
    assert_close(prediction.scores.as_slice(), &[-4.0, -81.0, -64.0, -9.0, -49.0, -16.0], 1e-12);
    let accuracy = prediction.accuracy.unwrap();
    assert_eq!((accuracy.correct(), accuracy.total()), (1, 2));
    assert_eq!(classifier.leave_one_out().correct(), 4);
    Ok(())
}

#[test]
fn weights_move_a_centroid() -> Result<()> {
    let train = Dataset::from_rows(&[[0.0], [4.0], [10.0], [14.0]])?
        .with_labels(["a", "a", "b", "b"])?
        .with_weights([3.0, 1.0, 1.0, 1.0])?;
    let classifier = Classifier::params().method("centroid").fit(&train)?;
    let scores = classifier.predict(&Dataset::from_rows(&[[0.0]])?)?.scores;
    assert_close(scores.as_slice(), &[-1.0, -144.0], 1e-12);
    assert_refused(Clusters::params().fit(&train), "takes no weights");
    Ok(())
}

#[test]
fn probabilities_sum_to_one_and_come_only_when_asked_for() -> Result<()> {
    let iris = Dataset::read("example:iris")?;
    let params = Classifier::params().method("ridge");
    assert!(params.fit(&iris)?.predict(&iris)?.probabilities.is_none());
    let classifier = params.probabilities().fit(&iris)?;
    let probabilities = classifier.predict(&iris)?.probabilities.unwrap();
    let sums: Vec<f64> = probabilities.iter_rows().map(|row| row.iter().sum()).collect();
    assert_close(&sums, &[1.0; 150], 1e-12);
    Ok(())
}

#[test]
fn the_default_classifier_tunes_a_transformation() -> Result<()> {
    let classifier = Classifier::params().fit(&Dataset::read("example:circles")?)?;
    assert!(classifier.method().starts_with("ridge:"));
    assert!(classifier.transform()?.to_string().starts_with("gaussian:"));
    assert!(classifier.estimate().unwrap().value() > 0.95);
    Ok(())
}

#[test]
fn a_regression_by_neighbours_is_their_mean() -> Result<()> {
    let train =
        Dataset::from_rows(&[[0.0], [1.0], [4.0], [9.0]])?.with_targets([0.0, 10.0, 20.0, 50.0])?;
    let regressor = Regressor::params().method("knn:2").fit(&train)?;
    let new = Dataset::from_rows(&[[0.4], [8.0]])?.with_targets([8.0, 31.0])?;
    let prediction = regressor.predict(&new)?;
    assert_close(&prediction.values, &[5.0, 35.0], 1e-12);
    assert_close(&[prediction.errors.unwrap().rmse().unwrap()], &[12.5f64.sqrt()], 1e-12);
    assert!(regressor.predict(&Dataset::from_rows(&[[0.4]])?)?.errors.is_none());
    Ok(())
}

#[test]
fn a_map_equals_that_of_the_library() -> Result<()> {
    let cx = Context::new();
    let points = PointSpace::new(Matrix::from_rows(&ROWS)?, &VectorMeasure::Manhattan, &cx)?;
    let root = schoenberg::bernstein::Transform::power(0.5)?;
    let wanted = schoenberg::mds::Mds::new(3).transform(root).fit(&points, &cx)?;
    let projected = wanted.project(&points.query(Matrix::from_rows(&NEW_ROWS)?, &cx)?, &cx)?;

    let map = Map::params().measure("manhattan").transform("power:0.5").axes(3).fit(&labelled()?)?;
    assert_close(map.coordinates().as_slice(), wanted.coordinates().as_slice(), 1e-12);
    let prediction = map.predict(&Dataset::from_rows(&NEW_ROWS)?)?;
    assert_close(prediction.coordinates.as_slice(), projected.as_slice(), 1e-12);
    Ok(())
}

#[test]
fn a_model_of_a_matrix_matches_columns_by_id() -> Result<()> {
    let distances = Matrix::from_rows(&[[0.0, 3.0, 4.0], [3.0, 0.0, 5.0], [4.0, 5.0, 0.0]])?;
    let map = Map::params().fit(&Dataset::from_distances(distances)?.with_ids(["a", "b", "c"])?)?;
    let like_b = Dataset::from_rows(&[[5.0, 3.0, 0.0]])?.with_feature_names(["c", "a", "b"])?;
    assert_close(map.predict(&like_b)?.coordinates.row(0), map.coordinates().row(1), 1e-12);
    assert_eq!(map.measure(), None);
    Ok(())
}

#[test]
fn new_objects_join_the_nearest_cluster() -> Result<()> {
    for method in ["kmeans", "medoids", "ward"] {
        let clusters = Clusters::params().method(method).count(2).fit(&labelled()?)?;
        assert_eq!(clusters.clusters(), [0, 0, 0, 1, 1, 1]);
        assert_eq!(clusters.predict(&Dataset::from_rows(&NEW_ROWS)?)?.clusters, [0, 1]);
        assert_eq!(clusters.method(), method);
    }
    Ok(())
}

#[test]
fn a_saved_model_predicts_the_same() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.sch");
    let series = Dataset::read("example:series")?;
    let fitted = Classifier::params().measure("gak").method("ridge:0.1").fit(&series)?;
    fitted.save(&path)?;
    let wanted = fitted.predict(&series)?.scores;
    for loaded in [Classifier::load(&path)?, Classifier::from_bytes(&fitted.to_bytes()?)?] {
        assert_eq!(loaded.predict(&series)?.scores, wanted);
        assert_eq!(loaded.measure(), fitted.measure());
    }
    assert_refused(Map::load(&path), "it is a classifier, and not a map");
    assert_refused(Map::load(file(&folder, "table.csv", "x,y\n")), "make one with Model::save");
    Ok(())
}

#[test]
fn a_model_reads_new_files_as_it_read_its_own() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let train = "name;size;price\na;1,5;10\nb;2,5;20\nc;7,5;70\nd;9,5;90\n";
    let train = Reader::new().ids("name").decimal("comma").target("price").read(file(
        &folder,
        "train.csv",
        train,
    ))?;
    let regressor = Regressor::params().method("knn").fit(&train)?;

    let priced = regressor.read(file(&folder, "priced.csv", "name;price;size\nx;23;2,400\n"))?;
    let prediction = regressor.predict(&priced)?;
    assert_eq!(prediction.ids, ["x"]);
    assert_eq!(prediction.values, [20.0]);
    assert_eq!(prediction.errors.unwrap().rmse(), Some(3.0));

    let unpriced = regressor.read(file(&folder, "unpriced.csv", "name;size\ny;9,100\n"))?;
    let prediction = regressor.predict(&unpriced)?;
    assert_eq!(prediction.values, [90.0]);
    assert!(prediction.errors.is_none());
    Ok(())
}

#[test]
fn every_stored_model_predicts_what_its_release_did() -> Result<()> {
    let inside =
        |folder: PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for folder in inside(stored_models()).flat_map(inside) {
        let wanted: Value =
            serde_json::from_slice(&std::fs::read(folder.join("predicted.json")).unwrap()).unwrap();
        let model = AnyModel::load(folder.join("model.sch"))?;
        let mut new = model.read(folder.join("new.txt"))?;
        let second_view = folder.join("also.txt");
        if second_view.exists() {
            new = new.with_view("also", Dataset::read(second_view)?)?;
        }
        let (key, found) = match model {
            AnyModel::Classifier(model) => ("scores", model.predict(&new)?.scores.into_vec()),
            AnyModel::Regressor(model) => ("predictions", model.predict(&new)?.values),
            AnyModel::Map(model) => ("coordinates", model.predict(&new)?.coordinates.into_vec()),
            AnyModel::Clusters(model) => {
                let clusters = model.predict(&new)?.clusters;
                ("predictions", clusters.iter().map(|cluster| *cluster as f64 + 1.0).collect())
            }
        };
        // The features of `windows` are rounded to 16 bits, and not alike on every processor.
        let tolerance = if folder.to_string_lossy().ends_with("-windows") { 1e-4 } else { 1e-9 };
        assert_close(&found, &numbers(&wanted[key]), tolerance);
        count += 1;
    }
    assert!(count >= 54);
    Ok(())
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

#[test]
fn warnings_are_data() -> Result<()> {
    let train = Dataset::from_rows(&ROWS)?.with_labels(["a", "a", "a", "b", "b", "lone"])?;
    let classifier = Classifier::params().method("knn").fit(&train)?;
    let [notice] = classifier.notices() else { panic!("{:?}", classifier.notices()) };
    assert!(notice.is_warning());
    assert!(notice.to_string().contains("only one member"));
    Ok(())
}

#[test]
fn mistakes_are_refused_in_the_words_of_this_crate() -> Result<()> {
    let rows = Dataset::from_rows(&ROWS)?;
    assert_refused(Classifier::params().fit(&rows), "Dataset::with_labels");
    assert_refused(Regressor::params().fit(&rows), "Dataset::with_targets");
    assert_refused(Regressor::params().fit(&Dataset::read("example:iris")?), "Reader::target");
    assert_refused(Map::params().measure("manhatan").fit(&rows), "manhattan");
    assert_refused(Map::params().axes(0).fit(&rows), "at least one axis");
    assert_refused(Map::params().repair("clip").fit(&rows), "cannot extend to new objects");
    assert_refused(Clusters::params().method("kmean").fit(&rows), "did you mean \"kmeans\"?");
    assert!(Clusters::params().count(0).fit(&rows).is_err());
    assert_refused(
        Map::params().context(Context::new().with_memory(8)).fit(&rows),
        "Context::with_memory",
    );

    let map = Map::params().fit(&rows)?;
    assert!(map.predict(&Dataset::from_rows(&[[1.0, 2.0, 3.0]])?).is_err());
    assert!(map.predict(&Dataset::from_rows(&[[1.0, f64::NAN]])?).is_err());
    assert_refused(map.predict(&Dataset::from_strings(["ACGT"])?), "it holds strings");
    let starved = map.with_context(Context::new().with_memory(8));
    assert_eq!(starved.predict(&rows).unwrap_err().kind(), ErrorKind::OverBudget);
    Ok(())
}

#[test]
fn threads_share_a_model_and_a_space() -> Result<()> {
    let classifier = Classifier::params().method("knn").fit(&labelled()?)?;
    let space = Space::params().fit(&labelled()?)?;
    let new = Dataset::from_rows(&NEW_ROWS)?;
    let (prediction, nearest) = std::thread::scope(|scope| {
        let prediction = scope.spawn(|| classifier.predict(&new));
        let nearest = scope.spawn(|| space.nearest_to(&new, 1));
        (prediction.join().unwrap(), nearest.join().unwrap())
    });
    assert_eq!(prediction?.labels, ["low", "high"]);
    assert_eq!(nearest?.neighbours, [[1], [5]]);
    Ok(())
}

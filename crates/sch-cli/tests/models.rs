//! `--save` and `sch predict`.

mod common;

use std::path::Path;

use common::{Folder, RECTANGLE, assert_close, numbers};
use sch_io::source::Origin;
use sch_pipeline::model::Model;
use serde_json::{Value, json};

/// Each folder holds a model as a release wrote it, new objects, and what that release said of them.
/// They are never written again. A model that is loaded and saved must say the same.
#[test]
fn models_of_every_format_version_still_open() {
    let mut count = 0;
    let inside =
        |folder: &Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let versions = inside(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models"));
    for stored in versions.flat_map(|version| inside(&version)) {
        let folder = Folder::with(&[]);
        ["model.sch", "new.txt"]
            .iter()
            .for_each(|name| folder.write(name, std::fs::read(stored.join(name)).unwrap()));
        let wanted: Value =
            serde_json::from_slice(&std::fs::read(stored.join("predicted.json")).unwrap()).unwrap();
        let origin = Origin::Bytes(folder.bytes("model.sch"));
        let model = Model::read(&origin, "model.sch", &sch_core::Context::new()).unwrap();
        let saved_again = model.into_bytes(&sch_core::Context::new()).unwrap();
        assert_eq!(contents(saved_again.clone())["version"], 3);
        folder.write("again.sch", saved_again);
        // The features of `windows` are rounded to 16 bits, and not alike on every processor.
        let tolerance = if stored.to_string_lossy().ends_with("-windows") { 1e-4 } else { 1e-9 };
        let view =
            std::fs::read(stored.join("also.txt")).map(|view| folder.write("also.txt", view));
        let also = if view.is_ok() { " --also also.txt" } else { "" };
        for name in ["model.sch", "again.sch"] {
            let got = folder.json(&format!("predict {name} new.txt{also}"));
            for key in ["ids", "predictions", "coordinates", "scores", "probabilities"] {
                match numbers(&wanted[key]) {
                    _ if wanted[key].is_null() => {}
                    texts if texts[0].is_nan() => assert_eq!(got[key], wanted[key], "{stored:?}"),
                    values => assert_close(&got[key], &values, tolerance),
                }
            }
        }
        count += 1;
    }
    assert!(count >= 54);
}

fn contents(model: Vec<u8>) -> Value {
    let text = sch_io::source::read_text(&Origin::Bytes(model), &sch_core::Context::new());
    serde_json::from_str(&text.unwrap()).unwrap()
}

#[test]
fn fitted_objects_land_on_themselves_without_the_files_of_their_specs() {
    for (input, options) in [
        ("example:iris", "--measure mahalanobis:within --transform density:g.csv"),
        ("example:iris", "--measure manhattan --repair power --drop sepal_width"),
        ("example:iris", "--transform log:1 --solver landmark:20"),
        ("example:series", ""),
        ("example:series", "--measure soft-dtw"),
        ("example:strings", ""),
        ("words.txt", "--measure alignment"),
        ("example:trees", "--measure tree-edit:temperature=1 --geometry feature"),
        ("example:sets", ""),
        ("example:histograms", "--measure northwest:orders=3 --seed 4"),
        ("words.txt", "--measure alignment:matrix=scores.txt,open=2,temperature=1"),
        ("bins.csv", "--measure transport:ground.csv"),
    ] {
        let data = [
            ("words.txt", "AGGA\nGAG\nAAAG\nGG\n"),
            ("bins.csv", "p,q,r\n1,0,2\n0,3,0\n1,1,1\n2,0,1\n"),
        ];
        let named = [
            ("g.csv", "0,1\n2,0\n"),
            ("scores.txt", "A G\nA 2 -1\nG -1 3\n"),
            ("ground.csv", ",r,q,p\nr,0,1,3\nq,1,0,2\np,3,2,0\n"),
        ];
        let (folder, elsewhere) =
            (Folder::with(&[&data[..], &named].concat()), Folder::with(&data));
        let fitted = folder.json(&format!("mds {input} {options} --save map.sch"));
        elsewhere.write("map.sch", folder.bytes("map.sch"));
        let seed = if options.contains("--seed") { "--seed 4" } else { "" };
        assert_close(
            &elsewhere.json(&format!("predict map.sch {input} {seed}"))["coordinates"],
            &numbers(&fitted["coordinates"]),
            1e-7,
        );
    }
}

#[test]
fn features_are_matched_by_name() {
    let folder = Folder::with(&[
        ("corners.csv", RECTANGLE),
        ("swapped.csv", "id,y,x\nd,3,4\n"),
        ("short.csv", "id,x\nd,3\n"),
        ("long.csv", "id,x,y,z\nd,4,3,1\n"),
        ("bare.csv", "1,2,3\n"),
    ]);
    let corner = numbers(&folder.json("mds corners.csv --save map.sch")["coordinates"][3]);
    assert_close(&folder.json("predict map.sch swapped.csv")["coordinates"], &corner, 1e-12);
    assert_close(&folder.json("predict map.sch long.csv --drop z")["coordinates"], &corner, 1e-12);
    folder.refuses("predict map.sch short.csv", 1, "lacks the feature \"y\"");
    folder.refuses("predict map.sch long.csv", 1, "--drop");
    folder.refuses("predict map.sch bare.csv", 1, "have 3 features");
}

#[test]
fn a_model_of_a_matrix_takes_columns_by_id() {
    let folder = Folder::with(&[
        ("line.csv", ",a,b,c\na,0,1,4\nb,1,0,3\nc,4,3,0\n"),
        ("new.csv", ",c,spare,a,b\nn,2,9,2,1\n"),
        ("short.csv", ",c,a\nn,2,2\n"),
        ("kernel.csv", ",a,b\na,2,1\nb,1,2\n"),
        ("uneven.csv", ",a,b\na,2,1\nb,1,3\n"),
    ]);
    folder.json("mds line.csv --dims 1 --save map.sch");
    assert_close(&folder.json("predict map.sch new.csv")["coordinates"], &[1.0 / 3.0], 1e-12);
    folder.refuses("predict map.sch short.csv", 1, "no column \"b\"");
    for geometry in ["feature", "normalised", "divergence"] {
        let fitted = folder
            .json(&format!("mds kernel.csv --input kernel --geometry {geometry} --save map.sch"));
        assert_close(
            &folder.json("predict map.sch kernel.csv")["coordinates"],
            &numbers(&fitted["coordinates"]),
            1e-12,
        );
    }
    folder.refuses("mds uneven.csv --input kernel --save map.sch", 2, "normalise the kernel");
    folder.refuses("mds line.csv --repair clip --save map.sch", 2, "cannot extend");
}

#[test]
fn a_saved_classifier_agrees_with_its_test() {
    let folder = Folder::with(&[]);
    for method in ["centroid", "ridge", "knn:3"] {
        let fitted = folder.json(&format!("classify example:iris --method {method} --transform gaussian:auto --test example:iris --save iris.sch"));
        assert_eq!(
            folder.json("predict iris.sch example:iris -o out.csv")["predictions"],
            fitted["test"]["predictions"]
        );
        assert_eq!(fitted["test"]["correct"], fitted["resubstitution"]["correct"]);
    }
    assert!(folder.read("out.csv").starts_with("id,prediction,typicality\n1,setosa,"));
}

#[test]
fn damaged_newer_and_foreign_files_are_refused() {
    let folder = Folder::with(&[("corners.csv", RECTANGLE)]);
    folder.json("mds corners.csv --save map.sch");
    let whole = folder.bytes("map.sch");
    for (k, length) in [
        (0, whole.len() / 2),
        (0, whole.len() - 1),
        (whole.len() / 2, whole.len()),
        (whole.len() - 6, whole.len()),
    ] {
        let mut broken = whole[..length].to_vec();
        broken[k] ^= u8::from(k > 0);
        folder.write("broken.sch", broken);
        folder.refuses("predict broken.sch corners.csv", 1, "broken.sch: the model is damaged");
    }
    let model = contents(whole);
    for (pointer, value, words) in [
        ("/version", json!(99), "upgrade"),
        ("/ids", json!(["a", "b"]), "damaged"),
        ("/measure", json!("transport:corners.csv"), "its files"),
        ("/analysis/map/v1/offsets", json!([]), "damaged"),
        ("/repair", json!(["power", -1.0]), "no repair"),
    ] {
        let mut edited = model.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        folder.write("edited.sch", edited.to_string());
        folder.refuses("predict edited.sch corners.csv", 1, words);
    }
    folder.refuses("predict corners.csv corners.csv", 1, "no model");
    folder.refuses("predict missing.sch corners.csv", 1, "cannot read");
}

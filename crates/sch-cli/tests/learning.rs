//! `sch cluster`, `nearest`, `search` and `regress`.

mod common;

use common::{Folder, RECTANGLE, assert_close, numbers};
use serde_json::json;

const KINDS: [&str; 6] = ["iris", "series", "strings", "trees", "sets", "histograms"];

#[test]
fn k_means_finds_the_known_optimum_of_iris() {
    let folder = Folder::with(&[]);
    let found =
        folder.json("cluster example:iris --clusters 3 -o clusters.csv --plot clusters.svg");
    // The figures of scikit-learn.
    let figures = json!([found["objective"], found["silhouette"], found["adjusted_rand"]]);
    assert_close(&figures, &[78.851441426146, 0.552819012356, 0.730238272283], 1e-10);
    assert!(folder.read("clusters.csv").starts_with("id,cluster\n1,1\n"));
    assert!(folder.read("clusters.svg").contains("ilhouette"));
}

#[test]
fn a_tree_is_written_as_newick() {
    let folder = Folder::with(&[("corners.csv", RECTANGLE)]);
    let found = folder
        .json("cluster corners.csv --method complete --clusters 2 -o tree.nwk --plot tree.svg");
    assert_eq!(found["merges"], json!([[0, 2, 3.0, 2], [1, 3, 3.0, 2], [4, 5, 5.0, 4]]));
    assert_eq!(found["clusters"], json!([1, 2, 1, 2]));
    assert_eq!(folder.read("tree.nwk").trim(), found["newick"]);
    folder.refuses("cluster corners.csv -o tree.nwk", 2, "makes no tree");
    folder.refuses("cluster corners.csv --clusters 5", 1, "5 clusters cannot be made of 4 objects");
}

#[test]
fn saved_clusters_of_any_objects_keep_their_members() {
    let folder = Folder::with(&[]);
    for (kind, method) in
        KINDS.into_iter().flat_map(|kind| ["medoids", "average"].map(|method| (kind, method)))
    {
        let options = format!("--method {method} --clusters 3 --transform power:0.5 --save m.sch");
        let fitted = folder.json(&format!("cluster example:{kind} {options}"));
        assert_eq!(
            folder.json(&format!("predict m.sch example:{kind}"))["clusters"],
            fitted["clusters"],
            "{kind}"
        );
    }
}

#[test]
fn neighbours_of_any_objects_are_the_least_of_their_rows() {
    let folder = Folder::with(&[("words.txt", "AAAA\nAAAA\nAACC\nCCCCC\n")]);
    for kind in KINDS {
        let options = format!("example:{kind} --transform log:1");
        let matrix = folder.json(&format!("matrix {options}"));
        let least = matrix["values"].as_array().unwrap().iter().flat_map(|row| {
            let mut row = numbers(row);
            row.sort_by(f64::total_cmp);
            row.into_iter().skip(1).take(3)
        });
        assert_close(
            &folder.json(&format!("nearest {options} --count 3"))["distances"],
            &Vec::from_iter(least),
            1e-9,
        );
    }
    assert_eq!(folder.json("nearest words.txt")["neighbours"], json!([["2"], ["1"], ["1"], ["3"]]));
    folder.refuses("nearest words.txt --count 4", 2, "ask for 1 to 3");
}

#[test]
fn a_pattern_is_found_however_the_series_are_laid_out() {
    let folder = Folder::with(&[
        ("column.csv", "mv\n0\n1\n0\n"),
        ("row.csv", "0,1,0\n"),
        ("long.csv", "mv\n5\n5\n0\n1\n1\n0\n5\n0\n1.5\n0\n"),
        ("wide.csv", "5,5,0,1,1,0,5,0,1.5,0\n"),
        ("two.csv", "a,b\n0,0\n1,1\n0,0\n"),
    ]);
    for (pattern, recording) in
        [("column", "long"), ("row", "long"), ("column", "wide"), ("row", "wide")]
    {
        let found = folder.json(&format!(
            "search {pattern}.csv --against {recording}.csv --count 2 --plot m.svg"
        ));
        let figures = [0, 1]
            .map(|k| ["start", "end", "distance"].map(|key| found["matches"][k][key].clone()));
        assert_close(&json!(figures), &[2.0, 6.0, 0.0, 7.0, 10.0, 0.5], 1e-12);
    }
    folder.refuses("search two.csv --against long.csv", 1, "1 channel, but the pattern has 2");
    folder.refuses("search row.csv --against two.csv", 1, "--drop");
    // Across the gap, the first three values would match exactly.
    folder.write("gap.csv", "mv\n0\n1\n\n0\n5\n0\n1.5\n0\n");
    let found = folder.json("search row.csv --against gap.csv --plot m.svg");
    assert_eq!(
        found["matches"][0],
        json!({"id": "gap.csv", "start": 5, "end": 8, "distance": 0.5})
    );
    assert!(!folder.read("m.svg").contains("NaN"));
    folder.json("search row.csv --against gap.csv --prepare z");
    folder.refuses("search gap.csv --against long.csv", 1, "the pattern: its point number 3");
    folder.json("matrix example:series --measure soft-dtw --values cost -o square.npy");
    assert!(
        folder.printed("search row.csv --against square.npy").contains("36 series of 36 points")
    );
    let picked =
        folder.json("search example:series --pattern 2 --against example:series --where id!=1");
    assert_eq!(
        (&picked["matches"][0]["id"], &picked["matches"][0]["distance"]),
        (&json!("2"), &json!(0.0))
    );
    folder.refuses("search example:series --against long.csv", 1, "--pattern 1");
    folder.refuses("search row.csv --against long.csv --measure gak", 2, "a search is by dtw");
}

#[test]
fn a_regression_recovers_a_plane_and_can_be_saved() {
    let folder = Folder::with(&[
        ("plane.csv", "id,a,b,y\np,0,0,5\nq,1,0,7\nr,0,1,4\ns,2,2,7\nt,3,1,10\n"),
        ("new.csv", "id,b,a\nu,3,1\n"),
    ]);
    for solver in ["auto", "landmark:4"] {
        let options = format!(
            "--target y --method ridge:1e-9 --solver {solver} --test new.csv --save m.sch --plot fit.svg"
        );
        let fitted = folder.json(&format!("regress plane.csv {options}"));
        assert_close(&fitted["leave_one_out"]["predictions"], &[5.0, 7.0, 4.0, 7.0, 10.0], 1e-6);
        assert_close(&fitted["test"]["predictions"], &[4.0], 1e-6);
        assert_close(&folder.json("predict m.sch new.csv")["predictions"], &[4.0], 1e-6);
    }
}

#[test]
fn series_bring_their_own_targets() {
    let series =
        "@problemName p\n@targetlabel true\n@data\n0,0,1:1.5\n0,1,1:2.5\n5,5,6:10\n5,6,6:12\n";
    let found = Folder::with(&[("s.ts", series)]).json("regress s.ts --measure dtw --method knn");
    assert_close(&found["leave_one_out"]["predictions"], &[2.5, 1.5, 12.0, 10.0], 1e-12);
}

#[test]
fn a_target_must_be_there_and_vary() {
    let folder = Folder::with(&[("t.csv", "id,x,flat,gap\na,0,1,2\nb,1,1,\nc,3,1,5\nd,4,1,6\n")]);
    folder.refuses("regress t.csv --features x --target flat", 1, "is 1 for every object");
    folder.refuses("regress t.csv --features x --target gap", 1, "\"b\"");
    folder.refuses("regress t.csv --features x", 2, "--target");
    folder.refuses("regress t.csv --features x --target x", 2, "from itself");
}

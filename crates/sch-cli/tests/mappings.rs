//! `sch mapping`, `sch barycentre`, k-means about barycentres, `sinkhorn` and the relative geometry.

mod common;

use common::{Folder, RECTANGLE, assert_close, numbers};
use serde_json::json;

const SPIKES: &str =
    "id,t1,t2,t3,t4,label\na,0,4,0,0,up\nb,0,0,6,0,up\nc,0,-1,0,0,down\nd,0,0,-3,0,down\n";

#[test]
fn an_alignment_is_shown_as_text() {
    let folder = Folder::with(&[("words.txt", "kitten\nsitting\n")]);
    let report = folder.printed("mapping words.txt -o pairs.csv --plot words.svg");
    assert!(report.contains("1 1 kitten- 6\n    .|||.|\n2 1 sitting 7"), "{report}");
    assert!(folder.read("pairs.csv").starts_with("first,second,weight\n0,0,1\n1,1,1\n"));
    assert_eq!(folder.json("mapping words.txt --pair 2,1")["cost"], 3.0);
}

#[test]
fn a_mapping_of_any_family_has_the_cost_of_the_matrix() {
    let folder = Folder::with(&[]);
    for (kind, measure) in [
        ("series", "dtw:band=4"),
        ("series", "soft-dtw:0.1"),
        ("series", "gak"),
        ("strings", "alignment"),
        ("strings", "alignment:temperature=2"),
        ("trees", "tree-edit"),
        ("trees", "tree-edit:temperature=1"),
        ("sets", "assignment:temperature=1"),
        ("sets", "transport:squared"),
        ("sets", "sinkhorn:0.1"),
        ("histograms", "transport"),
        ("histograms", "sinkhorn:0.5"),
        ("histograms", "northwest"),
    ] {
        let options = format!("example:{kind} --measure {measure}");
        let costs = folder.json(&format!("matrix {options} --values cost"));
        let found = folder.json(&format!("mapping {options} --plot heat.svg -o weights.npy"));
        assert_close(&found["cost"], &numbers(&costs["values"][0][1]), 1e-9);
    }
}

#[test]
fn a_best_path_needs_no_table_and_an_expected_one_is_refused_beyond_the_budget() {
    let row = |phase: f64| {
        Vec::from_iter((0..6000).map(|k| format!("{:.3}", (f64::from(k) / 50.0 + phase).sin())))
            .join(",")
    };
    let folder = Folder::with(&[("long.csv", &format!("{}\n{}\n", row(0.0), row(1.0)))]);
    let found = folder.json("mapping long.csv --measure dtw:band=100 --memory 32M");
    assert!(found["weights"].is_null());
    assert_eq!(found["pairs"].as_array().unwrap().last(), Some(&json!([5999, 5999, 1.0])));
    let banded = folder.json("mapping long.csv --measure soft-dtw:gamma=1,band=5 --memory 32M");
    assert_close(&banded["pairs"][0], &[0.0, 0.0, 1.0], 1e-9);
    folder.refuses("mapping long.csv --measure soft-dtw --memory 32M", 1, "--memory");
}

#[test]
fn what_has_no_mapping_is_refused() {
    let folder = Folder::with(&[("corners.csv", RECTANGLE), ("shares.csv", "0.5,0.5\n0.2,0.8\n")]);
    folder.refuses("mapping corners.csv", 2, "--measure dtw");
    folder.refuses("mapping corners.csv --measure dtw --pair a", 2, "not two ids");
    folder.refuses("mapping corners.csv --measure dtw --transform log:1", 2, "leave that out");
    folder.refuses("mapping shares.csv --measure transport:temperature=1", 1, "sinkhorn");
}

#[test]
fn barycentres_are_means_averages_or_medoids() {
    let folder = Folder::with(&[("spikes.csv", SPIKES), ("words.txt", "cat\ncart\ncarts\n")]);
    let means = folder.json("barycentre spikes.csv");
    assert_eq!(means["groups"], json!(["down", "up"]));
    assert_close(&means["barycentres"][1], &[0.0, 2.0, 3.0, 0.0], 1e-12);
    let averages = folder.json("barycentre spikes.csv --measure dtw");
    assert_close(&averages["barycentres"][1], &[0.0, 5.0, 0.0, 0.0], 1e-12);
    assert_close(&averages["objectives"], &[1.0, 1.0], 1e-12);
    let medoid = folder.json("barycentre words.txt");
    assert_eq!(medoid["barycentres"], json!(["cart"]));
    assert_close(&medoid["objectives"], &[2.0 / 3.0], 1e-12);
}

#[test]
fn written_centres_read_back_as_the_same_objects() {
    let folder = Folder::with(&[]);
    for (kind, measure, files) in [
        ("iris", "euclidean", &["csv", "tsv", "npy"][..]),
        ("series", "dtw", &["ts", "npy", "csv --long id,time,x1"]),
        ("strings", "levenshtein", &["fasta", "txt"]),
        ("trees", "tree-edit", &["txt"]),
        ("sets", "assignment", &["npy", "csv --group id"]),
        ("histograms", "sinkhorn", &["csv"]),
    ] {
        for file in files {
            let name = format!("centres.{}", file.split(' ').next().unwrap());
            let found = folder.json(&format!(
                "barycentre example:{kind} --measure {measure} -o {name} --plot centres.svg"
            ));
            let back = folder.json(&format!("matrix centres.{file} --measure {measure}"));
            assert_eq!(
                back["rows"].as_array().unwrap().len(),
                numbers(&found["objectives"]).len(),
                "{kind} in {file}"
            );
        }
    }
    let first = folder.json("barycentre example:series --measure soft-dtw -o centres.ts");
    assert_eq!(
        folder.json("barycentre centres.ts --measure windows")["barycentres"],
        first["barycentres"]
    );
    folder.refuses("barycentre example:trees -o centres.npy", 2, "write a .txt");
}

#[test]
fn k_means_about_barycentres_is_saved_with_its_centres() {
    let folder =
        Folder::with(&[("spikes.csv", SPIKES), ("new.csv", "t1,t2,t3,t4\n0,0,-2,0\n0,3,3,0\n")]);
    let found = folder.json("cluster spikes.csv --method barycentres --measure dtw --clusters 2 --save m.sch --plot c.svg");
    assert_eq!((&found["clusters"], &found["objective"]), (&json!([1, 1, 2, 2]), &json!(4.0)));
    assert_eq!(folder.json("predict m.sch new.csv")["clusters"], json!([2, 1]));
    for kind in ["iris", "series", "strings", "trees", "sets", "histograms --measure sinkhorn"] {
        let fitted = folder.json(&format!(
            "cluster example:{kind} --method barycentres --clusters 3 --save m.sch"
        ));
        let input = kind.split(' ').next().unwrap();
        assert_eq!(
            folder.json(&format!("predict m.sch example:{input}"))["clusters"],
            fitted["clusters"],
            "{kind}"
        );
    }
}

#[test]
fn sets_of_any_sizes_are_transported() {
    let folder = Folder::with(&[("bags.csv", "bag,x,y\na,0,0\nb,3,4\nb,0,1\n")]);
    for (measure, cost) in
        [("transport", 3.0), ("transport:squared", 13.0), ("sinkhorn:0.001", 3.0)]
    {
        let found =
            folder.json(&format!("matrix bags.csv --group bag --measure {measure} --values cost"));
        assert_close(&found["values"][0][1], &[cost], 1e-9);
    }
}

#[test]
fn the_relative_geometry_divides_by_the_own_scores() {
    let folder = Folder::with(&[("words.txt", "ACDE\nACDEFGHIKLMNPQRS\nWWWWWWWW\n")]);
    let options = "words.txt --measure alignment:match=1,mismatch=-1";
    let found = folder.json(&format!("matrix {options} --geometry relative --values squared"));
    assert_close(&found["values"][0], &[0.0, 2.0 - 2.0 * 4.0 / 8.0, 2.0], 1e-12);
    assert!(folder.printed(&format!("mds {options}")).contains(", relative"));
    folder.refuses("matrix words.txt --geometry relative", 2, "local alignment");
}

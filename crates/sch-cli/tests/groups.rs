//! `sch classify` and `sch permanova`.

mod common;

use common::{Folder, assert_close};
use serde_json::{Value, json};

const LINE: &str =
    "id,x,kind,w\na,0,low,1\nb,1,low,1\nc,2,low,9\nd,7,high,1\ne,8,high,1\nf,4.2,high,1\n";

fn correct(report: &Value, key: &str) -> u64 {
    report[key]["correct"].as_u64().unwrap()
}

#[test]
fn iris_has_the_known_counts() {
    for (measure, counts) in [
        ("euclidean", [139, 138]),
        ("standardised", [128, 128]),
        ("mahalanobis:within", [147, 147]),
    ] {
        let report = Folder::with(&[])
            .json(&format!("classify example:iris --measure {measure} --method centroid"));
        assert_eq!(["resubstitution", "leave_one_out"].map(|key| correct(&report, key)), counts);
    }
}

#[test]
fn a_measure_of_the_labels_does_not_learn_noise() {
    let mut random = sch_base::random::Random::new(0);
    let mut row = |k: usize| {
        (0..30).map(|_| format!("{},", random.normal())).collect::<String>() + ["a\n", "b\n"][k % 2]
    };
    let folder = Folder::with(&[("noise.csv", &(0..40).map(&mut row).collect::<String>())]);
    for method in ["centroid", "ridge", "knn"] {
        let report = folder
            .json(&format!("classify noise.csv --measure mahalanobis:within --method {method}"));
        assert!(
            correct(&report, "resubstitution") >= 32 && correct(&report, "leave_one_out") <= 29,
            "{method}"
        );
    }
    folder.refuses("permanova noise.csv --measure mahalanobis:within", 2, "pure noise");
}

#[test]
fn auto_needs_no_scale_on_any_kind_of_object() {
    for options in [
        "circles --transform gaussian:auto --method centroid",
        "circles --transform 1e-12*identity --transform gaussian:auto --method ridge",
        "circles --method knn:auto",
        "series --measure gak:auto --method ridge",
        "series --measure dtw:auto --transform log:auto --method centroid",
        "strings --measure alignment:temperature=auto --method centroid",
        "sets --measure generalised-variance:t=auto,eta=auto --method ridge",
        "histograms --measure transport:temperature=auto --method ridge",
    ] {
        let report = Folder::with(&[]).json(&format!("classify example:{options}"));
        assert!(
            10 * correct(&report, "leave_one_out")
                >= 9 * report["leave_one_out"]["total"].as_u64().unwrap(),
            "{options}"
        );
    }
}

#[test]
fn tuned_trees_come_within_two_of_their_nearest_neighbours() {
    let left_out = |options: &str| {
        correct(
            &Folder::with(&[]).json(&format!("classify example:trees {options}")),
            "leave_one_out",
        )
    };
    assert!(
        left_out("--measure tree-edit:temperature=auto --method ridge") + 2
            >= left_out("--method knn")
    );
}

#[test]
fn the_reported_specs_give_the_reported_result() {
    let folder = Folder::with(&[]);
    let tuned = folder.json("classify example:series --measure gak:auto --transform power:0.1..1 --method ridge --plot sweep.svg");
    let [measure, transform, method] =
        [&tuned["measure"], &tuned["transforms"][0], &tuned["method"]]
            .map(|spec| spec.as_str().unwrap());
    let fixed = folder.json(&format!("classify example:series --measure {measure} --transform {transform} --method {method} --plot fixed.svg"));
    assert_eq!((&fixed["leave_one_out"], &fixed["sweep"]), (&tuned["leave_one_out"], &json!([])));
    assert!(tuned["sweep"].as_array().unwrap().iter().any(|point| point["spec"] == "power:0.1"));
    for (file, words) in [("sweep.svg", "sigma of gak"), ("fixed.svg", "True class")] {
        assert!(
            roxmltree::Document::parse(&folder.read(file)).is_ok()
                && folder.read(file).contains(words)
        );
    }
}

#[test]
fn weights_move_the_centroids() {
    let folder = Folder::with(&[("line.csv", LINE), ("new.csv", "id,x\nn,3.9\n")]);
    let predicted = |options: &str| {
        folder.json(&format!("classify line.csv --method centroid --test new.csv {options}"))["test"].clone()
    };
    // The centroids are 1 and 6.4, or 19/11 and 6.4.
    assert_eq!(predicted("--drop w")["predictions"], json!(["high"]));
    assert_eq!(
        (&predicted("--weights w")["predictions"], &predicted("--weights w")["total"]),
        (&json!(["low"]), &json!(0))
    );
}

#[test]
fn odd_labels_get_a_result_or_a_reason() {
    let folder = Folder::with(&[
        ("odd.csv", "id,x,label\na,0,p\nb,1,p\nc,5,q\nd,6,q\ne,30,r\nf,3,\n"),
        ("test.csv", "id,x,label\nu,0.5,p\nv,5.5,z\nw,29,\n"),
        ("one.csv", "x,label\n1,p\n2,p\n"),
        ("none.csv", "x,y\n1,2\n2,4\n"),
    ]);
    let report = folder.json("classify odd.csv --method centroid --test test.csv");
    assert_eq!(
        (correct(&report, "leave_one_out"), &report["leave_one_out"]["total"]),
        (4, &json!(5))
    );
    assert_eq!(
        (correct(&report, "test"), &report["test"]["total"], &report["test"]["predictions"]),
        (1, &json!(2), &json!(["p", "q", "r"]))
    );
    let printed = folder.printed("classify odd.csv --method centroid --test test.csv");
    assert!(
        ["want of a label", "only one member", "never seen"]
            .iter()
            .all(|words| printed.contains(words)),
        "{printed}"
    );
    for command in ["classify", "permanova"] {
        folder.refuses(&format!("{command} one.csv"), 1, "only the group \"p\"");
        folder.refuses(&format!("{command} none.csv"), 2, "--labels");
    }
}

#[test]
fn wrong_specs_are_refused_before_the_file_is_read() {
    for (options, words) in [
        ("--method rigde", "did you mean \"ridge\""),
        ("--method knn:1.5", "whole number"),
        ("--transform power:0.5..2", "unchecked-power"),
        ("--transform log:0..1", "no range"),
        ("--measure alignment:auto", "temperature=auto"),
    ] {
        Folder::with(&[]).refuses(&format!("classify missing.csv {options}"), 2, words);
    }
    Folder::with(&[]).refuses("mds example:series --measure gak:auto", 2, "only classify tunes");
}

#[test]
fn permanova_splits_the_inertia() {
    let folder = Folder::with(&[
        ("line.csv", "id,x\na,1\nb,2\nc,6\nd,4\ne,9\nf,11\ng,50\n"),
        ("groups.csv", "id,side\nf,r\ne,r\nd,r\nc,l\nb,l\na,l\ng,\n"),
    ]);
    let report =
        folder.json("permanova line.csv --metadata groups.csv --labels side --permutations 9999");
    // Between the groups there is 37.5, and within them 14 + 26. Four of the twenty splits do as well.
    assert_close(&json!([report["f"], report["r2"]]), &[3.75, 37.5 / 77.5], 1e-12);
    assert_close(&report["p"], &[0.2], 1e-15);
    assert_close(&report["dispersion"]["radii"], &[2.0, 8.0 / 3.0], 1e-12);
}

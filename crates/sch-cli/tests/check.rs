//! `sch check`, `--repair`, graphs, sets and kernels, as a user runs them.

mod common;

use common::{Folder, RECTANGLE, assert_close};

const BROKEN: &str = ",a,b,c\na,0,1,3\nb,1,0,1\nc,3,1,0\n";

/// The distances of points on a spiral, each written by `print`.
fn spiral(print: fn(f64) -> String) -> String {
    let point = |i: u32| (f64::from(i) * f64::from(i).cos(), f64::from(i) * f64::from(i).sin());
    let distance = |i, j| print((point(i).0 - point(j).0).hypot(point(i).1 - point(j).1));
    (0..25).map(|i| (0..25).map(|j| distance(i, j)).collect::<Vec<_>>().join(",") + "\n").collect()
}

#[test]
fn a_broken_triangle_is_explained_and_priced() {
    let folder = Folder::with(&[("d.csv", BROKEN)]);
    let json = folder.json("check d.csv --plot spectrum.svg");
    assert_eq!(json["worst_triangle"].to_string(), r#"["a","c","b"]"#);
    for (key, want) in
        [("lingoes", 5.0 / 6.0), ("cailliez", 1.0), ("largest_power", 2f64.ln() / 3f64.ln())]
    {
        assert_close(&json[key], &[want], 1e-9);
    }
    let report = folder.printed("check d.csv");
    assert!(
        report.contains("\"a\" to \"c\" is 3, but only 2 by way of \"b\"")
            && report.contains("--repair nearest"),
        "{report}"
    );
    assert!(folder.read("spectrum.svg").contains("1 negative"));
    assert!(folder.printed("mds d.csv").contains("Negative   1 eigenvalue"));
    for repair in ["lingoes", "cailliez", "power", "clip", "nearest"] {
        let json = folder.json(&format!("check d.csv --repair {repair} --transform log:1"));
        assert!(json["euclidean"] == true && json["guaranteed"] == true, "{repair}");
    }
    assert_eq!(folder.json("mds d.csv --repair metric")["guaranteed"], false);
}

#[test]
fn printed_precision_is_detected_and_carried_through_a_transformation() {
    type Print = fn(f64) -> String;
    let cases: [(Print, f64); 4] = [
        (|d| (d as f32).to_string(), 1e-5),
        (|d| format!("{d:.3}"), 1e-3),
        (|d| format!("{d:.4e}"), 1e-3),
        (|d| format!("{d:.0}"), 0.0),
    ];
    for (print, step) in cases {
        let folder = Folder::with(&[("d.csv", &spiral(print))]);
        let json = folder.json("check d.csv --input distances");
        assert_eq!(
            (json["precision"].as_f64(), json["euclidean"].as_bool()),
            (Some(step), Some(step > 0.0))
        );
        assert_eq!(
            folder.json("check d.csv --input distances --transform log:1e4")["euclidean"],
            step > 0.0
        );
        assert_eq!(folder.printed("mds d.csv --input distances").contains("Negative"), step == 0.0);
        assert_eq!(folder.json("check d.csv --input distances --precision 0")["euclidean"], false);
        assert_eq!(folder.json("check d.csv --input distances --precision 1")["rank"], 2);
    }
}

#[test]
fn an_exponent_does_not_hide_the_rounding() {
    let folder = Folder::with(&[("d.csv", &spiral(|d| format!("{:.3e}", d * 1e6)))]);
    assert_eq!(folder.json("check d.csv --input distances")["rank"], 2);
}

#[test]
fn an_edge_list_keeps_its_first_edge_unless_that_is_a_header() {
    for (text, far) in [
        ("a,b\nb,c\n", 2.0),
        ("from,to\na,b\nb,c\n", 2.0),
        ("1 2\n2 3\n", 2.0),
        ("from,to,length\na,b,1\nb,to,2\n", 3.0),
        ("a;b;1,5\nb;c;2\n", 3.5),
        ("\"\",\"from\",\"to\",\"km\"\n\"1\",\"a\",\"b\",1.5\n\"2\",\"b\",\"c\",2\n", 3.5),
    ] {
        let json = Folder::with(&[("g.txt", text)]).json("matrix g.txt --input graph");
        assert_close(&json["values"][0][2], &[far], 1e-15);
    }
    let apart = Folder::with(&[("g.csv", "from,to\na,b\nc,d\n")]);
    apart.refuses("check g.csv --input graph", 1, "objects \"a\" and \"c\": no path");
}

#[test]
fn kernels_get_their_own_verdicts() {
    let folder = Folder::with(&[
        ("k.csv", ",a,b,c\na,10,7,1\nb,7,10,7\nc,1,7,10\n"),
        ("sets.csv", "bag,x,kind\np,0,u\nq,5,v\np,2,u\n"),
        ("mixed.csv", "bag,x,kind\np,0,u\nq,5,v\np,2,v\n"),
    ]);
    let json = folder.json("check k.csv --input kernel");
    assert!(json["positive_definite"] == true && json["infinitely_divisible"] == false);
    assert_close(
        &folder.json("matrix k.csv --input kernel --geometry normalised --values squared")["values"]
            [0],
        &[0.0, 0.6, 1.8],
        1e-15,
    );

    let sets = "--group bag --measure generalised-variance:t=2,eta=0.5";
    assert_close(
        &folder.json(&format!("matrix sets.csv {sets} --values kernel"))["values"][0],
        &[1.0, 0.03],
        1e-14,
    );
    assert_eq!(folder.json(&format!("check sets.csv {sets}"))["infinitely_divisible"], true);
    folder.refuses(
        &format!("matrix sets.csv {sets} --values cost --transform log:1"),
        2,
        "before any",
    );
    folder.refuses(&format!("mds mixed.csv {sets} --labels kind"), 1, "line 2 and line 4");
}

#[test]
fn only_a_formula_extends_to_other_objects() {
    let folder = Folder::with(&[("p.csv", RECTANGLE)]);
    let line = "matrix p.csv --against p.csv --measure manhattan --values squared --repair";
    // The least eigenvalue of B is −12, and the constant goes on zeros too.
    assert_close(
        &folder.json(&format!("{line} lingoes"))["values"][0],
        &[24.0, 40.0, 33.0, 73.0],
        1e-12,
    );
    folder.refuses(&format!("{line} clip"), 2, "cannot extend");
}

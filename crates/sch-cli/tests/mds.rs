//! `sch mds`, `sch matrix` and `sch example`, as a user runs them.

mod common;

use common::{Folder, RECTANGLE, assert_close, numbers};

const DISTANCES: &str = ",a,b,c,d\na,0,4,3,5\nb,4,0,5,3\nc,3,5,0,4\nd,5,3,4,0\n";

#[test]
fn iris_has_its_published_principal_components() {
    let json = Folder::with(&[]).json("mds example:iris --dims 4");
    assert_close(&json["explained"], &[0.924619, 0.053066, 0.017103, 0.005212], 1e-6);
    assert_eq!((&json["guaranteed"], &json["ids"][149]), (&true.into(), &"150".into()));
}

#[test]
fn every_kind_of_input_gives_the_same_map() {
    let folder = Folder::with(&[
        ("points.csv", RECTANGLE),
        ("distances.csv", DISTANCES),
        ("ids_last.csv", "a,b,c,d,\n0,4,3,5,a\n4,0,5,3,b\n3,5,0,4,c\n5,3,4,0,d\n"),
        ("kernel.csv", "0,0,0,0\n0,16,0,16\n0,0,9,9\n0,16,9,25\n"),
    ]);
    folder.json("matrix points.csv --values squared -o squared.npy");
    folder.json("mds points.csv -o map.tsv");
    for input in [
        "points.csv",
        "distances.csv",
        "ids_last.csv",
        "kernel.csv --input kernel",
        "squared.npy --input squared",
        "map.tsv",
    ] {
        assert_close(&folder.json(&format!("mds {input}"))["eigenvalues"], &[4.0, 2.25], 1e-12);
    }
    folder.refuses("mds squared.npy", 1, "--input");
}

#[test]
fn metadata_is_joined_by_id() {
    let folder = Folder::with(&[
        ("points.csv", "id,x\na,0\nb,4\nc,10\n"),
        ("more.csv", "site,mass,pole\nc,0,1\nspare,NA,NA\nb,1,0\na,3,0\n"),
        ("short.csv", "id,mass\na,1\nc,1\n"),
    ]);
    let with =
        |options: &str| folder.json(&format!("mds points.csv --metadata more.csv {options}"));
    assert_close(&with("--weights mass")["coordinates"], &[-1.0, 3.0, 9.0], 1e-12);
    assert_close(&with("--weights mass --origin pole")["coordinates"], &[10.0, 6.0, 0.0], 1e-12);
    folder.refuses("mds points.csv --metadata short.csv", 1, "no row with the id \"b\"");
    folder.refuses("mds points.csv --metadata more.csv --weights mas", 2, "did you mean \"mass\"");
}

#[test]
fn a_block_against_other_objects_matches_features_by_name() {
    let folder = Folder::with(&[("known.csv", RECTANGLE), ("new.csv", "id,y,x\np,9,9\nq,3,0\n")]);
    let json = folder.json("matrix new.csv --against known.csv --rows 1..2");
    assert_close(&json["values"], &[3.0, 5.0, 0.0, 4.0], 1e-15);
    assert_eq!((&json["rows"][0], &json["columns"][3]), (&"q".into(), &"d".into()));
    let laplace = folder.json("matrix known.csv --values kernel --transform 2*power:0.5");
    assert_close(&laplace["values"][0][2], &[(-6f64).exp()], 1e-15);
}

#[test]
fn bad_input_is_named_and_harms_no_file() {
    let folder = Folder::with(&[
        ("nan.csv", &RECTANGLE.replace("b,4", "b,NaN")),
        ("skew.csv", &DISTANCES.replace("b,4,0,5", "b,4,0,50")),
        ("negative.csv", &DISTANCES.replace('5', "-5")),
        ("weights.csv", "id,x,w\na,0,1\nb,1,-2\n"),
        ("totals.csv", &format!("{DISTANCES}Total,12,12,12,12\n")),
        ("nameless.csv", "x,,y\n1,1,2\n3,2,4\n"),
        ("empty.csv", ""),
        ("one.csv", "x,y\n1,2\n"),
        ("out.csv", "kept"),
    ]);
    for (input, status, words) in [
        ("nan.csv", 1, "nan.csv: line 3, column \"x\""),
        ("skew.csv", 1, "objects \"b\" and \"c\": the matrix is not symmetric"),
        ("negative.csv", 1, "objects \"a\" and \"d\": the distance is -5"),
        ("weights.csv --weights w", 1, "column \"w\": object \"b\""),
        ("empty.csv", 1, "empty.csv: the file is empty"),
        ("totals.csv", 1, "looks like a matrix, but \"Total\""),
        ("nameless.csv", 1, "column 2 has numbers but no name"),
        ("one.csv", 1, "at least two objects"),
        ("absent.csv", 1, "absent.csv: cannot read"),
        ("example:rod --transform sine --solver dense --memory 1M", 1, "--memory"),
        ("example:rod --transform sine --work 1000", 1, "--work"),
        ("example:iris --plot absent/map.svg", 1, "folder does not exist"),
        ("example:iris --transform power:2", 2, "unchecked-power"),
        ("example:irs", 2, "did you mean \"iris\""),
    ] {
        folder.refuses(&format!("mds {input} -o out.csv"), status, words);
    }
    assert_eq!(folder.read("out.csv"), "kept");
}

#[test]
fn ties_negative_eigenvalues_and_missing_axes_are_mentioned() {
    // The first two lie 10 apart, but both lie near the other two.
    let broken = ",a,b,c,d\na,0,10,1,1\nb,10,0,1,1\nc,1,1,0,2\nd,1,1,2,0\n";
    let folder = Folder::with(&[("points.csv", RECTANGLE), ("broken.csv", broken)]);
    for (line, words) in [
        ("mds example:grid --dims 1", "axis 1 ties with the next"),
        ("mds points.csv --measure manhattan", "Negative   1 eigenvalue, down to -3"),
        (
            "mds example:iris --measure manhattan --solver iterative",
            "Negative   an eigenvalue of about",
        ),
        ("mds broken.csv", "a negative eigenvalue of -6.25 outweighs axis 2"),
        ("mds points.csv --dims 3", "2 axes and not 3"),
    ] {
        assert!(folder.printed(line).contains(words), "{line}");
    }
}

#[test]
fn the_plot_has_equal_scales_a_legend_and_escaped_text() {
    let table = "id,x,y,kind\na,0,0,<b>&\nb,4,0,<b>&\nc,0,3,elm\nd,4,3,elm\n";
    let folder = Folder::with(&[("points.csv", table)]);
    folder.json("mds points.csv --plot map.svg");
    let svg = folder.read("map.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = || document.descendants().filter(|node| node.has_tag_name("text"));
    for wanted in ["<b>&", "elm", "Axis 1 (64.0%)", "Share of inertia (%)"] {
        assert!(texts().any(|node| node.text().unwrap().trim() == wanted), "{wanted}");
    }
    let tick = |label: &str, anchor: &str, coordinate: &str| -> f64 {
        let mut ticks = texts().filter(|node| node.attribute("text-anchor") == Some(anchor));
        let tick = ticks.find(|node| node.text().unwrap().trim() == label).unwrap();
        tick.attribute(coordinate).unwrap().parse().unwrap()
    };
    let across = tick("1", "middle", "x") - tick("0", "middle", "x");
    assert!((across - (tick("0", "end", "y") - tick("1", "end", "y"))).abs() < 0.2);
}

#[test]
fn a_printed_example_is_the_example() {
    let scratch = Folder::with(&[]);
    let folder = Folder::with(&[("circles.csv", &scratch.printed("example circles --seed 7"))]);
    let eigenvalues = |input: &str| numbers(&folder.json(&format!("mds {input}"))["eigenvalues"]);
    assert_eq!(eigenvalues("circles.csv"), eigenvalues("example:circles --seed 7"));
    assert_ne!(eigenvalues("circles.csv"), eigenvalues("example:circles"));
}

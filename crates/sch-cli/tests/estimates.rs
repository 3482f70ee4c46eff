//! What `sch classify` and `sch regress` do by default: their estimates, units, row order and labels.

mod common;

use common::{Folder, assert_close, numbers};
use sch_base::random::Random;
use serde_json::{Value, json};

fn estimate(report: &Value) -> f64 {
    report["estimate"]["value"].as_f64().unwrap()
}

/// Sixteen subjects with numbers for names, and three samples of each.
fn subjects(random: &mut Random, effect: f64) -> String {
    let mut table = "subject,dose,x,y,z\n".to_owned();
    for subject in 0..16 {
        let dose = subject % 2;
        let centre = [0; 3].map(|_| 3.0 * random.normal() + effect * f64::from(dose));
        for _ in 0..3 {
            let [x, y, z] = centre.map(|value| value + 0.3 * random.normal());
            table += &format!("{subject},{dose},{x},{y},{z}\n");
        }
    }
    table
}

#[test]
fn whole_units_are_held_out() {
    let folder = Folder::with(&[]);
    let mut random = Random::new(0);
    let mut average = |line: &str, effect: f64| {
        let run = |_| {
            folder.write("s.csv", subjects(&mut random, effect));
            estimate(&folder.json(line))
        };
        (0..12).map(run).sum::<f64>() / 12.0
    };
    let classify = "classify s.csv --labels dose --units subject";
    assert!((average(classify, 0.0) - 0.5).abs() < 0.12);
    assert!(average(classify, 12.0) > 0.9);
    assert!(average("classify s.csv --labels dose --drop subject --units none", 0.0) > 0.85);
    let regress = "regress s.csv --target dose --units subject";
    assert!(average(regress, 0.0) < 0.05);
    assert!(average(regress, 12.0) > 0.7);

    folder.write("new.csv", "x,y,z\n12,12,12\n");
    for test in ["s.csv", "new.csv"] {
        let printed = folder.printed(&format!("{classify} --test {test}"));
        assert!(printed.contains("on new units") && printed.contains("3 features"), "{printed}");
    }
    folder.refuses(
        "classify s.csv --labels dose --drop subject --units dose",
        1,
        "within one unit",
    );
}

#[test]
fn no_prediction_depends_on_the_order_of_the_rows() {
    let mut random = Random::new(1);
    let mut row = |_| {
        let [a, b, c] = [0; 3].map(|_| random.index(4));
        format!("{a},{b},{c},{},{}\n", (a + b + random.index(3)) / 3, 1 + random.index(3))
    };
    let mut rows: Vec<String> = (0..70).map(&mut row).collect();
    let new: String = (0..30).map(&mut row).collect();
    let folder = Folder::with(&[("new.csv", &format!("a,b,c,y,w\n{new}"))]);
    folder.write("one.csv", format!("a,b,c,y,w\n{}", rows.concat()));
    rows.reverse();
    folder.write("other.csv", format!("a,b,c,y,w\n{}", rows.concat()));
    for options in ["", "--method knn:4", "--method knn:auto", "--solver landmark:12"] {
        let run = |command: &str, file: &str| {
            folder.json(&format!("{command} y {file} --weights w --test new.csv {options}"))
        };
        let [one, other] = ["one.csv", "other.csv"].map(|file| run("classify --labels", file));
        assert_eq!(one["test"], other["test"], "{options}");
        assert_close(&json!([estimate(&one)]), &[estimate(&other)], 1e-9);
        let [one, other] = ["one.csv", "other.csv"].map(|file| run("regress --target", file));
        assert_close(&one["test"]["predictions"], &numbers(&other["test"]["predictions"]), 1e-7);
    }
}

#[test]
fn na_is_missing_and_equal_numbers_are_one_class() {
    let folder = Folder::with(&[
        ("train.csv", "x,label\n0,1.0\n1,1\n2,1\n8,2\n9,2.0\n5,NA\n"),
        ("test.csv", "x,label\n0,1.00\n9,2e0\n4,NA\n"),
    ]);
    let report = folder.json("classify train.csv --test test.csv");
    assert_eq!(report["classes"], json!(["1", "2"]));
    assert_eq!(report["leave_one_out"]["total"], 5);
    assert_eq!([&report["test"]["correct"], &report["test"]["total"]], [2, 2]);
    // The means are 1 and 8.5: 67.5 lies between the groups, and 2.5 within them.
    assert_close(&json!([folder.json("permanova train.csv")["f"]]), &[81.0], 1e-12);
}

#[test]
fn a_measure_of_the_labels_is_not_sure_of_noise() {
    let mut random = Random::new(2);
    let mut table = |count: usize| -> String {
        let row = |k: usize| {
            let features: String = (0..25).map(|_| format!("{},", random.normal())).collect();
            features + ["a\n", "b\n"][k % 2]
        };
        (0..count).map(row).collect()
    };
    let folder = Folder::with(&[("noise.csv", &table(40)), ("new.csv", &table(50))]);
    let line = "classify noise.csv --measure mahalanobis:within --probabilities --save m.sch";
    assert!(estimate(&folder.json(line)) < 0.72);
    let chances = numbers(&folder.json("predict m.sch new.csv")["probabilities"]);
    let sureness = chances.iter().map(|chance| (chance - 0.5).abs()).sum::<f64>() / 100.0;
    assert!(sureness < 0.2, "{sureness}");
}

//! Learned weights, several views, and how far a prediction can be trusted.

mod common;

use common::{Folder, assert_close, numbers};
use sch_base::random::Random;

const LINE: &str = "id,x\na,0\nb,1\nc,5\n";
/// In another order, with one object more.
const WORDS: &str = ">c\nAAAA\n>z\nG\n>a\nAA\n>b\nAAA\n";

/// Rows of normal numbers, and a last column `name`.
fn table(
    seed: u64,
    objects: usize,
    features: usize,
    name: &str,
    last: impl Fn(&[f64], &mut Random) -> String,
) -> String {
    let random = &mut Random::new(seed);
    let mut text =
        format!("id,{}{name}\n", String::from_iter((0..features).map(|k| format!("x{k},"))));
    for object in 0..objects {
        let row = Vec::from_iter((0..features).map(|_| random.normal()));
        let cells = String::from_iter(row.iter().map(|value| format!("{value:.5},")));
        text += &format!("o{object},{cells}{}\n", last(&row, random));
    }
    text
}

fn crossed(seed: u64, objects: usize) -> String {
    table(seed, objects, 12, "label", |row, _| {
        ["a", "b"][usize::from(row[0] * row[1] > 0.0)].to_owned()
    })
}

#[test]
fn views_are_joined_by_id_and_added_at_equal_inertia() {
    let folder = Folder::with(&[
        ("line.csv", LINE),
        ("words.fa", WORDS),
        ("new.csv", "id,x\nn,2\n"),
        ("new.fa", ">n\nA\n"),
    ]);
    // The inertias are 42/9 and 6/9.
    let sum = |of_line: f64, of_words: f64| 0.5 * 9.0 * (of_line / 42.0 + of_words / 6.0);
    let got = folder.json("matrix line.csv --also words.fa:levenshtein --values squared");
    assert_close(&got["values"][0], &[0.0, sum(1.0, 1.0), sum(25.0, 4.0)], 1e-12);
    assert_eq!(got["guaranteed"], false);
    let got = folder.json(
        "matrix new.csv --also new.fa --against line.csv --against-also words.fa --values squared",
    );
    assert_close(&got["values"], &[sum(4.0, 1.0), sum(1.0, 4.0), sum(9.0, 9.0)], 1e-12);
}

#[test]
fn every_analysis_takes_views() {
    let folder = Folder::with(&[]);
    let input = "example:pulses --also example:clinic:standardised --labels outcome";
    folder.printed(&format!("matrix {input} -o sum.csv"));
    let of_matrix = "sum.csv --metadata example:clinic --labels outcome";
    for (command, key) in
        [("mds", "eigenvalues"), ("nearest", "distances"), ("permanova --units patient", "f")]
    {
        let wanted = numbers(&folder.json(&format!("{command} {of_matrix}"))[key]);
        assert_close(&folder.json(&format!("{command} {input}"))[key], &wanted, 1e-8);
    }
    for command in ["cluster --clusters 2", "check", "barycentre"] {
        folder.printed(&format!("{command} {input}"));
    }
    folder.refuses(&format!("permanova {input}"), 1, "--units patient");
}

#[test]
fn views_that_cannot_be_joined_are_refused() {
    let folder = Folder::with(&[
        ("line.csv", LINE),
        ("short.csv", "id,y\na,0\nb,1\n"),
        ("bare.csv", "y\n0.5\n1.5\n4.5\n"),
        ("flat.csv", "id,y\na,2\nb,2\nc,2\n"),
    ]);
    folder.refuses(
        "mds line.csv --also short.csv",
        1,
        "lacks 1 object of line.csv, starting with \"c\"",
    );
    folder.refuses("mds line.csv --also bare.csv", 1, "--join position");
    folder.printed("mds line.csv --also bare.csv --join position");
    folder.refuses("mds line.csv --also flat.csv", 1, "all its objects are alike");
    folder.refuses("mds line.csv --also line.csv:manhatan", 2, "manhattan");
    folder.refuses("matrix line.csv --also line.csv --against line.csv", 2, "--against-also");
}

#[test]
fn a_label_in_a_view_is_no_feature() {
    let noise = table(1, 60, 3, "y", |_, random| format!("{:.4}", random.normal()));
    let folder = Folder::with(&[("one.csv", &noise), ("two.csv", &noise)]);
    let got = folder.json("regress one.csv --also two.csv --target y");
    assert!(got["estimate"]["value"].as_f64().unwrap() < 0.1);
}

#[test]
fn a_model_of_views_predicts_as_its_test_did() {
    let folder = Folder::with(&[]);
    let got = folder.json(
        "classify example:pulses --measure windows --also example:clinic:learned --labels outcome --units patient \
         --test example:pulses --test-also example:clinic --save m.sch",
    );
    assert!(got["estimate"]["value"].as_f64().unwrap() > 0.8);
    let importances = got["importances"].as_object().unwrap();
    assert!(importances.values().all(|share| share.as_f64() <= importances["glucose"].as_f64()));
    let predicted = folder.json("predict m.sch example:pulses --also example:clinic");
    assert_eq!(predicted["predictions"], got["test"]["predictions"]);
    folder.refuses("predict m.sch example:pulses", 2, "a view like example:clinic");
}

#[test]
fn learned_weights_are_estimated_honestly_and_serve_any_analysis() {
    let folder = Folder::with(&[("old.csv", &crossed(1, 250)), ("new.csv", &crossed(2, 1000))]);
    let got = folder.json("classify old.csv --measure learned --test new.csv --importances w.csv");
    let tested = got["test"]["correct"].as_f64().unwrap() / 1000.0;
    assert!(
        tested > 0.9 && (got["estimate"]["value"].as_f64().unwrap() - tested).abs() < 0.05,
        "{got}"
    );
    assert_eq!(folder.json("classify old.csv --auto")["measure"], "learned");

    folder.write("two.csv", "id,x1,x0\na,0,0\nb,1,4\nc,2,8\n");
    folder.write("given.csv", "id,importance\nx0,3\nx1,1\n");
    // Each feature rises by one deviation, and the shares of 2 features sum to 2.
    let got = folder.json("matrix two.csv --measure learned:weights=given.csv --values squared");
    assert_close(&got["values"][0], &[0.0, 2.0, 8.0], 1e-12);
    folder.printed("permanova new.csv --measure learned:weights=w.csv --permutations 9");
    folder.refuses("permanova old.csv --measure learned", 2, "even in pure noise");
    folder.refuses("mds two.csv --measure learned", 2, "needs labels");
}

#[test]
fn a_map_of_noise_gets_equal_weights() {
    let folder = Folder::with(&[(
        "noise.csv",
        &table(3, 60, 40, "label", |_, random| ["a", "b"][random.index(2)].to_owned()),
    )]);
    let wanted = numbers(&folder.json("mds noise.csv --measure standardised")["eigenvalues"]);
    assert_close(&folder.json("mds noise.csv --measure learned")["eigenvalues"], &wanted, 1e-9);
}

#[test]
fn typicality_counts_the_fitted_objects_that_lie_as_far_out() {
    // The nearest neighbours are at 1, 1, 2 and 4.
    let folder = Folder::with(&[
        ("old.csv", "id,x,site,label\na,0,s,u\nb,1,s,v\nc,3,t,u\nd,7,t,v\n"),
        ("new.csv", "id,x\nnear,0.5\ntied,9\nfar,20\n"),
    ]);
    for fit in [
        "mds old.csv --features x --dims 1",
        "cluster old.csv --features x --clusters 2",
        "classify old.csv --features x --method knn --units none",
    ] {
        folder.printed(&format!("{fit} --save m.sch"));
        assert_close(&folder.json("predict m.sch new.csv")["typicality"], &[1.0, 0.6, 0.2], 1e-15);
    }
    // Those of another site are at 3, 2, 2 and 6.
    folder.printed("classify old.csv --features x --method knn --units site --save m.sch");
    assert_close(&folder.json("predict m.sch new.csv")["typicality"], &[1.0, 1.0, 0.2], 1e-15);
}

#[test]
fn intervals_hold_their_share_of_new_targets() {
    let sample = |seed, objects| {
        table(seed, objects, 2, "y", |row, random| {
            format!("{:.5}", row[0].abs() + 0.3 * random.normal())
        })
    };
    let new = sample(2, 2000);
    let folder = Folder::with(&[("old.csv", &sample(1, 3500)), ("new.csv", &new)]);
    let targets = Vec::from_iter(
        new.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()),
    );
    for method in ["--method knn:9", "--solver landmark:100"] {
        folder.printed(&format!("regress old.csv --target y {method} --save m.sch"));
        let got = folder.json("predict m.sch new.csv --level 0.8");
        let intervals = numbers(&got["intervals"]);
        let held = intervals
            .chunks(2)
            .zip(&targets)
            .filter(|(ends, y)| (ends[0]..=ends[1]).contains(y))
            .count();
        assert!((1540..1660).contains(&held), "{method}: {held}");
        let unusual = numbers(&got["typicality"]).iter().filter(|p| **p <= 0.2).count();
        assert!((250..550).contains(&unusual), "{method}: {unusual}");
    }
    folder.refuses("predict m.sch new.csv --level 90", 2, "between 0 and 1");
}

#[test]
fn balanced_classes_weigh_as_the_inverse_of_their_sizes() {
    let rare = |row: &[f64], random: &mut Random| row[0] + random.normal() > 1.8;
    let plain = table(1, 200, 2, "label", |row, random| {
        ["common", "rare"][usize::from(rare(row, random))].to_owned()
    });
    let count = plain.matches("rare").count() as f64;
    let weighted = plain
        .replacen("label", "label,w", 1)
        .replace("rare", &format!("rare,{}", 100.0 / count))
        .replace("common", &format!("common,{}", 100.0 / (200.0 - count)));
    let folder = Folder::with(&[("plain.csv", &plain), ("weighted.csv", &weighted)]);
    let balanced = folder.json("classify plain.csv --balance");
    assert_eq!(
        balanced["leave_one_out"],
        folder.json("classify weighted.csv --weights w")["leave_one_out"]
    );
    let recall = |got: &serde_json::Value| got["leave_one_out"]["recall"]["rare"].as_f64().unwrap();
    assert!(recall(&balanced) > recall(&folder.json("classify plain.csv")) + 0.25);
}

/// What a measure took from all the objects must outlive those that are no landmarks.
#[test]
fn a_model_keeps_its_landmarks_alone_under_every_kind_of_measure() {
    let folder = Folder::with(&[]);
    let rows = [
        "standardised",
        "mahalanobis",
        "learned",
        "gower",
        "chi-square",
        "cosine",
        "euclidean --prepare log1p",
    ];
    let mut cases = Vec::from_iter(rows.map(|measure| ("example:iris --labels species", measure)));
    cases.extend(["windows", "gak", "msm"].map(|measure| ("example:series", measure)));
    cases.extend([("example:strings", "alignment"), ("example:trees", "tree-edit")]);
    cases.extend(
        ["sliced", "transport", "generalised-variance"].map(|measure| ("example:sets", measure)),
    );
    cases.extend(
        ["transport", "sinkhorn", "northwest"].map(|measure| ("example:histograms", measure)),
    );
    for (input, measure) in cases {
        let file = input.split(' ').next().unwrap();
        let options = "--method ridge:0.1 --solver landmark:8 --save m.sch";
        let fitted = folder.json(&format!("classify {input} --measure {measure} {options}"));
        let model = sch_pipeline::model::Model::read(
            &sch_io::source::Origin::Bytes(folder.bytes("m.sch")),
            "m",
            &sch_core::Context::new(),
        )
        .unwrap();
        assert_eq!(model.description.ids.len(), 8, "{measure}");
        assert_eq!(model.fitted_objects() as u64, fitted["resubstitution"]["total"], "{measure}");

        // With a free intercept, the scores of the fitted objects average to their classes' shares.
        let scores = numbers(&folder.json(&format!("predict m.sch {file}"))["scores"]);
        let mean = scores.iter().step_by(3).sum::<f64>() / (scores.len() / 3) as f64;
        assert!((mean - 1.0 / 3.0).abs() < 1e-6, "{measure}: {mean}");
    }
}

#[test]
fn the_petals_tell_the_irises_though_a_few_overlap() {
    let got = Folder::with(&[]).json("classify example:iris --labels species --measure learned");
    let share = |feature: &str| got["importances"][feature].as_f64().unwrap();
    assert!(share("petal_length") + share("petal_width") > 0.8, "{}", got["importances"]);
}

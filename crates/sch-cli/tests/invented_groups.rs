//! A measure that is fitted to the labels must not make groups out of noise, nor `cluster` out of one cloud.

mod common;

use common::{Folder, numbers};
use sch_base::random::Random;
use serde_json::json;

const WITHIN: &str = "x.csv --measure mahalanobis:within";

/// Normal groups of these sizes. The first is shifted in its first feature.
fn folder(sizes: &[usize], features: usize, shift: f64, seed: u64) -> Folder {
    let random = &mut Random::new(seed);
    let mut text = String::from_iter((0..features).map(|k| format!("x{k},"))) + "label\n";
    for (group, &size) in sizes.iter().enumerate() {
        for _ in 0..size {
            for k in 0..features {
                let centre = if group == 0 && k == 0 { shift } else { 0.0 };
                text += &format!("{},", centre + random.normal());
            }
            text += &format!("g{group}\n");
        }
    }
    Folder::with(&[("x.csv", &text)])
}

#[test]
fn noise_in_many_features_is_refused() {
    let designs: [(&[usize], usize); 5] =
        [(&[20, 20], 30), (&[20, 20], 38), (&[30, 30], 15), (&[5; 8], 6), (&[3, 200], 25)];
    for (sizes, features) in designs {
        for seed in 0..5 {
            let noise = folder(sizes, features, 0.0, seed);
            for command in ["mds", "cluster"] {
                noise.refuses(&format!("{command} {WITHIN}"), 1, "would invent groups");
            }
        }
    }
}

#[test]
fn noise_that_is_accepted_leaves_the_groups_overlapping() {
    // Forty objects in two groups may have four features, and no more.
    folder(&[20, 20], 5, 0.0, 0).refuses(&format!("mds {WITHIN}"), 1, "would invent groups");
    let separation = |seed: u64| {
        let map = folder(&[20, 20], 4, 0.0, seed).json(&format!("mds {WITHIN} --dims 1"));
        let axis = numbers(&map["coordinates"]);
        (axis[..20].iter().sum::<f64>() - axis[20..].iter().sum::<f64>()).abs() / 20.0
    };
    // The unit is the deviation within a group, and two groups have one mode until they are 2 apart.
    let widest = (0..30).map(separation).fold(0.0, f64::max);
    assert!(widest < 1.5, "{widest}");
}

#[test]
fn groups_far_beyond_chance_are_mapped_but_no_axis_of_noise_beside_them() {
    for seed in 0..5 {
        let found = folder(&[30, 30], 15, 8.0, seed).json(&format!("cluster {WITHIN}"));
        assert_eq!(found["adjusted_rand"], 1.0);
        folder(&[20, 20, 20], 25, 8.0, seed).refuses(&format!("mds {WITHIN}"), 1, "would invent");
    }
}

#[test]
fn tests_refuse_the_measure_at_any_size() {
    let plenty = folder(&[50, 50], 2, 0.0, 0);
    plenty.refuses(&format!("mds {WITHIN} --constrain label"), 2, "pure noise");
    plenty.refuses("relate x.csv x.csv --measure mahalanobis:within", 2, "pure noise");
}

#[test]
fn one_cluster_is_reported_drawn_and_saved() {
    let cloud = folder(&[40], 3, 0.0, 0);
    for method in ["kmeans", "medoids", "barycentres", "average"] {
        let line = format!("cluster x.csv --method {method} --plot c.svg --save m.sch");
        let report = cloud.printed(&line);
        assert!(
            report.contains("with 1 cluster") && report.contains("no clear valley"),
            "{report}"
        );
        assert!(cloud.read("c.svg").contains("No clear valley"));
        assert_eq!(cloud.json("predict m.sch x.csv")["clusters"], json!(vec![1; 40]));
    }
    let test = &cloud.json("cluster x.csv")["valley_test"];
    assert!(test["p"].as_f64().unwrap() > 0.05 && test["objects"] == 40, "{test}");
    assert!(cloud.json("cluster x.csv --clusters 2..4")["valley_test"].is_null());
}

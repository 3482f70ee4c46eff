//! Repeated samples and uneven depths are refused by every command that tests or scores, until the user has
//! dealt with them.

mod common;

use common::Folder;
use sch_base::random::Random;

const GUT: &str =
    "example:gut --metadata example:gut-metadata --prepare total --measure bray-curtis";

/// So many subjects with four samples each, in a table that also names their subject, arm and age. One age is mistyped.
fn subjects(count: usize) -> String {
    let mut random = Random::new(1);
    let mut table = "id,x,y,z,subject,arm,age\n".to_owned();
    for subject in 0..count {
        let centre = [(); 3].map(|()| 3.0 * random.normal());
        let age = 20 + random.index(40);
        for visit in 0..4 {
            let [x, y, z] = centre.map(|mean| mean + random.normal());
            let arm = ["a", "b"][subject % 2];
            let age = age + usize::from((subject, visit) == (0, 3));
            table += &format!("s{subject}v{visit},{x},{y},{z},s{subject},{arm},{age}\n");
        }
    }
    table
}

/// Two arms of twelve samples from one community, with about so many reads each.
fn reads(depths: [f64; 2]) -> String {
    let mut random = Random::new(2);
    let mut table = "id,t1,t2,t3,t4,t5,arm\n".to_owned();
    for sample in 0..24 {
        let depth = depths[sample / 12] * (0.8 + 0.4 * random.uniform());
        let counts = [0.4, 0.3, 0.15, 0.1, 0.05]
            .map(|share| (share * depth * (0.2 * random.normal()).exp()).round());
        table += &format!(
            "s{sample},{},{}\n",
            counts.map(|count| count.to_string()).join(","),
            ["a", "b"][sample / 12]
        );
    }
    table
}

#[test]
fn forgotten_units_are_refused_and_either_answer_is_taken() {
    let folder = Folder::with(&[("few.csv", &subjects(16)), ("many.csv", &subjects(200))]);
    for line in [
        "permanova few.csv --labels arm --drop age",
        "permanova few.csv --terms age",
        "permanova many.csv --terms arm+age --permutations 19",
        "mds few.csv --constrain arm --drop age",
        "classify few.csv --labels arm --drop age",
        "classify few.csv --labels arm --drop age --measure minkowski:1..3 --method knn",
        "regress few.csv --target age",
        "relate few.csv few.csv --features x,y --other-features z",
    ] {
        folder.refuses(
            line,
            1,
            "give --units subject to keep each unit's samples together, or --units none",
        );
        folder.printed(&format!("{line} --units subject"));
        folder.printed(&format!("{line} --units none"));
    }
    folder.refuses("mds few.csv --units subject", 2, "constrained map");
}

#[test]
fn either_input_of_relate_may_have_the_units() {
    let folder = Folder::with(&[]);
    let line = "relate example:gut example:gut-metadata --prepare total --other-features fibre";
    folder.refuses(line, 1, "give --units subject");
    let of_other = folder.json(&format!("{line} --units subject"));
    let of_own = folder.json(&format!("{line} --units subject --metadata example:gut-metadata"));
    assert_eq!(of_other["among_units"], true);
    assert_eq!(of_other["mantel"], of_own["mantel"]);
    folder.refuses(&format!("{line} --units subjet"), 2, "did you mean");
}

#[test]
fn the_example_shows_the_effects_that_were_put_in_and_no_other() {
    let folder = Folder::with(&[]);
    folder.refuses(&format!("permanova {GUT} --labels sex"), 1, "--units subject");
    let report = folder.json(&format!("permanova {GUT} --terms diet+sex+week --units subject"));
    let is_found = |term: usize| report["terms"][term]["p"].as_f64().unwrap() <= 0.05;
    assert_eq!([0, 1, 2].map(is_found), [true, false, true]);
    assert_eq!([0, 1, 2].map(|term| &report["terms"][term]["residual_df"]), [9, 9, 32]);
    // The intake of fibre varies a little within each subject.
    folder.refuses(&format!("permanova {GUT} --terms fibre"), 1, "--units subject");
    // Neither one sample of each subject nor a change within them needs the units.
    folder.printed(&format!("permanova {GUT} --labels sex --where week=4"));
    folder.printed(&format!("permanova {GUT} --terms week --strata subject"));
}

#[test]
fn cages_are_named_before_the_mice_in_them() {
    let mut random = Random::new(4);
    let mut table = "id,x,arm,cage,mouse\n".to_owned();
    for mouse in 0..32 {
        let (cage, centre) = (mouse / 4, 3.0 * random.normal());
        for visit in 0..3 {
            let x = centre + random.normal();
            table += &format!("m{mouse}v{visit},{x},a{},c{cage},m{mouse}\n", cage % 2);
        }
    }
    let ways =
        "give --units cage if each \"cage\" was treated or sampled as a whole, --units mouse";
    Folder::with(&[("mice.csv", &table)]).refuses("permanova mice.csv --labels arm", 1, ways);
}

#[test]
fn a_column_that_the_design_explains_is_no_column_of_subjects() {
    let mut random = Random::new(3);
    let mut table = "id,x,a,b,treatment\n".to_owned();
    for i in 0..32 {
        let (a, b) = (i % 2, i / 2 % 2);
        let x = (5 * a + 5 * b + 5 * a * b) as f64 + random.normal();
        table += &format!("o{i},{x},a{a},b{b},t{a}{b}\n");
    }
    let folder = Folder::with(&[("x.csv", &table)]);
    folder.printed("permanova x.csv --terms a*b");
    folder.printed("permanova x.csv --terms a");
    // Nor is a measurement, although flowers with petals of one length are alike.
    folder.printed("permanova example:iris --drop petal_length");
}

#[test]
fn depths_that_go_with_the_groups_are_refused_where_the_distances_see_them() {
    let uneven = reads([3000.0, 9000.0]);
    let arms = String::from_iter((0..24).map(|sample| format!("s{sample},{}\n", sample / 12)));
    let folder = Folder::with(&[
        ("uneven.csv", &uneven),
        ("even.csv", &reads([5000.0, 5000.0])),
        ("plants.csv", &reads([100.0, 300.0])),
        ("dose.csv", &format!("id,dose\n{arms}")),
    ]);
    for command in [
        "permanova FILE",
        "classify FILE",
        "mds FILE --constrain arm",
        "regress FILE --metadata dose.csv --target dose",
        "relate FILE dose.csv",
    ] {
        let on = |file: &str| format!("{} --measure bray-curtis", command.replace("FILE", file));
        folder.refuses(&on("uneven.csv"), 1, "to even them out, or --prepare none");
        folder.refuses(&format!("{} --prepare sqrt", on("uneven.csv")), 1, "--prepare rarefy:");
        for step in ["none", "total", "rarefy:2000"] {
            folder.printed(&format!("{} --prepare {step}", on("uneven.csv")));
        }
        folder.printed(&on("even.csv"));
        folder.printed(&on("plants.csv"));
    }
    let reversed = "relate dose.csv uneven.csv --other-measure bray-curtis";
    folder.refuses(reversed, 1, "or --other-prepare none");
    folder.printed(&format!("{reversed} --other-prepare none"));
    let p = |step: &str| {
        folder.json(&format!("permanova uneven.csv --measure bray-curtis --prepare {step}"))["p"]
            .as_f64()
            .unwrap()
    };
    assert!(p("none") == 0.001 && p("rarefy:2000") > 0.05);
}

#[test]
fn proportions_do_not_hide_the_depth_from_what_stresses_rare_taxa() {
    let rare = |(row, line): (usize, &str)| match row {
        0 => format!("{line},rare\n"),
        _ => format!("{line},{}\n", row / 13),
    };
    let table = String::from_iter(reads([3000.0, 9000.0]).lines().enumerate().map(rare));
    let folder = Folder::with(&[("reads.csv", &table)]);
    for recipe in [
        "canberra",
        "canberra --prepare total",
        "bray-curtis --prepare wisconsin",
        "bray-curtis --prepare total --prepare sqrt",
        "bray-curtis --prepare log1p --prepare total",
    ] {
        folder.refuses(&format!("permanova reads.csv --measure {recipe}"), 1, "--prepare rarefy:");
    }
    folder.printed("permanova reads.csv --measure bray-curtis --prepare total");
}

#[test]
fn in_biom_the_counts_are_reads_under_any_measure() {
    let table = reads([3000.0, 9000.0]);
    let samples = Vec::from_iter(table.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    let columns = samples
        .iter()
        .map(|cells| serde_json::json!({"id": cells[0], "metadata": {"arm": cells[6]}}));
    let counts = |taxon: usize| {
        Vec::from_iter(samples.iter().map(|cells| cells[taxon].parse::<f64>().unwrap()))
    };
    let biom = serde_json::json!({
        "matrix_type": "dense",
        "rows": Vec::from_iter((1..=5).map(|taxon| serde_json::json!({"id": format!("t{taxon}")}))),
        "columns": Vec::from_iter(columns),
        "data": Vec::from_iter((1..=5).map(counts)),
    });
    let folder = Folder::with(&[("reads.biom", &biom.to_string()), ("reads.csv", &table)]);
    for command in ["permanova", "classify"] {
        folder.refuses(&format!("{command} reads.biom --labels arm"), 1, "--prepare rarefy:");
        folder.printed(&format!("{command} reads.biom --labels arm --measure hellinger"));
        folder.printed(&format!("{command} reads.csv"));
    }
}

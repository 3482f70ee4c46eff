//! What `sch classify` picks by default and with `--auto`, and the measures for series and sets.

mod common;

use common::{Folder, assert_close, numbers};
use serde_json::{Value, json};

const ONE_OF_EACH: &str = "@classLabel true flat up wave\n@data\n\
    2,2,2,2,2,2,2,2:flat\n0,1,2,3,4,5,6,7:up\n0,3,0,3,0,3,0,3:wave\n";

fn specs(report: &Value) -> (&str, &str) {
    let name = |key: &str| report[key].as_str().unwrap_or("").split(':').next().unwrap();
    (name("measure"), name("method"))
}

#[test]
fn each_kind_of_object_gets_a_recipe_that_can_be_typed() {
    let folder = Folder::with(&[
        (
            "counts.csv",
            "a,b,c,d,label\n9,1,0,0,x\n5,0,0,0,x\n7,0,1,0,x\n0,0,0,4,y\n0,0,2,8,y\n0,0,0,6,y\n",
        ),
        ("words.csv", "sequence,label\ncat,x\nhat,x\nbat,x\nmoose,y\ngoose,y\nloose,y\n"),
    ]);
    for (input, measure) in [
        ("example:iris", "standardised"),
        ("counts.csv", "hellinger"),
        ("example:series", "windows"),
        ("example:sets", "sliced"),
        ("example:strings", "alignment"),
        ("words.csv", "levenshtein"),
        ("example:trees", "tree-edit"),
    ] {
        let report = folder.json(&format!("classify {input}"));
        let left_out = &report["leave_one_out"];
        assert_eq!(specs(&report), (measure, "ridge"));
        assert!(left_out["correct"].as_f64().unwrap() > 0.8 * left_out["total"].as_f64().unwrap());
        let printed = folder.printed(&format!("classify {input}"));
        let options = printed.lines().find_map(|line| line.strip_prefix("Options")).unwrap();
        assert_eq!(&folder.json(&format!("classify {input} {options}"))["leave_one_out"], left_out);
    }
}

#[test]
fn what_is_named_is_kept() {
    let auto =
        |options: &str| Folder::with(&[]).json(&format!("classify example:series {options}"));
    assert_eq!(auto("")["transforms"], json!(["gaussian:0.25"]));
    assert_eq!(auto("--transform power:0.5")["transforms"], json!(["power:0.5"]));
    assert_eq!(specs(&auto("--measure dtw")), ("dtw", "ridge"));
    assert_eq!(specs(&auto("--auto --measure dtw --method centroid")), ("dtw", "centroid"));
    assert_eq!(auto("--auto --method knn")["transforms"], json!([]));
}

#[test]
fn a_named_method_takes_the_other_settings_as_they_are() {
    let report = Folder::with(&[]).json("classify example:series --method centroid");
    assert_eq!((specs(&report), &report["transforms"]), (("gak", "centroid"), &json!([])));
}

#[test]
fn auto_compares_measures() {
    let mut random = sch_base::random::Random::new(0);
    // Standardising drowns the one feature that matters.
    let row = |k: usize| {
        let faint: String = (0..150).map(|_| format!("{},", 0.01 * random.normal())).collect();
        format!("{faint}{},{}\n", 8.0 * (k % 2) as f64 + random.normal(), ["a", "b"][k % 2])
    };
    let folder = Folder::with(&[("faint.csv", &(0..30).map(row).collect::<String>())]);
    let [plain, compared] =
        ["", "--auto"].map(|flag| folder.json(&format!("classify faint.csv {flag}")));
    assert_eq!((specs(&plain).0, specs(&compared).0), ("standardised", "euclidean"));
    assert_eq!(compared["compared"], json!(["standardised", "euclidean", "manhattan", "learned"]));
    assert!(compared["estimate"]["value"].as_f64().unwrap() > 0.95);
}

#[test]
fn a_constant_feature_and_a_small_budget_are_worked_around() {
    let folder = Folder::with(&[("flat.csv", "x,y,label\n0,1,a\n1,1,a\n8,1,b\n9,1,b\n")]);
    let printed = folder.printed("classify flat.csv");
    assert!(printed.contains("--measure euclidean") && printed.contains("--drop y"), "{printed}");
    for budget in ["--memory 1M", "--work 2e7"] {
        let report = folder.json(&format!("classify example:iris {budget}"));
        assert!(specs(&report).1 == "ridge" && report["solver"].to_string().contains("landmark"));
        assert!(report["estimate"]["value"].as_f64().unwrap() > 0.9);
    }
}

#[test]
fn a_constant_feature_does_not_leave_the_others_to_their_units() {
    let mut random = sch_base::random::Random::new(0);
    let row = |k: usize| {
        let signal = 6.0 * (k % 2) as f64 + random.normal();
        format!("1,{signal},{},{}\n", 1e6 * random.normal(), ["a", "b"][k % 2])
    };
    let table = "flat,x,loud,label\n".to_owned() + &(0..40).map(row).collect::<String>();
    let report = Folder::with(&[("t.csv", &table)]).json("classify t.csv");
    assert!(specs(&report).0 == "gower" && report["estimate"]["value"].as_f64().unwrap() > 0.9);
}

#[test]
fn counts_keep_their_totals_where_those_tell_the_classes_apart() {
    let row = |k: usize| {
        let cells =
            (0..4).map(|column| if column == k / 2 % 4 { 1 + 50 * (k % 2) + k / 8 } else { 0 });
        cells.map(|count| format!("{count},")).collect::<String>() + ["few\n", "many\n"][k % 2]
    };
    let table = "a,b,c,d,label\n".to_owned() + &(0..24).map(row).collect::<String>();
    let report = Folder::with(&[("counts.csv", &table)]).json("classify counts.csv");
    assert_eq!(
        (specs(&report).0, &report["leave_one_out"]["correct"]),
        ("standardised", &json!(24))
    );
}

#[test]
fn the_vectors_leave_room_for_ridge_at_any_budget() {
    let line = |k: usize| format!("{},{},{}:{}\n", k % 7, k % 11, k % 13, k % 2);
    let series =
        "@classLabel true 0 1\n@data\n".to_owned() + &(0..400).map(line).collect::<String>();
    let folder = Folder::with(&[("many.ts", &series)]);
    for mebibytes in [14, 16, 18, 20] {
        let line = format!("classify many.ts --measure windows:20 --memory {mebibytes}M");
        let report = folder.json(&line);
        assert_eq!((specs(&report).1, &report["solver"]), ("ridge", &Value::Null));
    }
}

#[test]
fn what_windows_cannot_see_gets_a_warning() {
    let folder = Folder::with(&[
        ("one.ts", "@data\n1,2,3:4,0,4\n"),
        ("flat.ts", "@data\n1,2,3:0,0,0\n3,1,1:0,0,0\n"),
    ]);
    let printed = folder.printed("matrix one.ts --against flat.ts --measure windows");
    assert!(printed.contains("1 channel is constant in the fitted series, starting with number 2"));
}

#[test]
fn one_example_of_each_class_is_learned_but_not_scored() {
    let new = "@classLabel true flat up wave\n@data\n1,4,1,4,1,4,1:wave\n2.1:flat\n0,1,2,3,5,6,7,8,9:up\n";
    let folder = Folder::with(&[("train.ts", ONE_OF_EACH), ("test.ts", new)]);
    assert_eq!(folder.json("classify train.ts --auto --test test.ts")["test"]["correct"], 3);
    for options in ["--auto", "--method knn", "--measure gak:auto"] {
        let printed = folder.printed(&format!("classify train.ts {options}"));
        assert!(printed.contains("Leave-one-out cannot score") && !printed.contains("0 of 3"));
    }
    folder.refuses("permanova train.ts", 1, "a group of its own");
}

#[test]
fn a_model_keeps_the_scales_of_windows_and_checks_them() {
    let folder = Folder::with(&[("train.ts", ONE_OF_EACH)]);
    let stored = |measure: &str| {
        let fitted =
            folder.json(&format!("mds train.ts --measure {measure} --seed 7 --save map.sch"));
        let placed = folder.json("predict map.sch train.ts");
        assert_close(&placed["coordinates"], &numbers(&fitted["coordinates"]), 1e-9);
        let origin = sch_io::source::Origin::Bytes(folder.bytes("map.sch"));
        let text = sch_io::source::read_text(&origin, &sch_core::Context::new()).unwrap();
        serde_json::from_str::<Value>(&text).unwrap()
    };
    let model = stored("windows:20");
    for (key, value) in [("spreads", json!([0.0])), ("spreads", json!([])), ("length", json!(0))] {
        let mut edited = model.clone();
        edited["windows"][key] = value;
        folder.write("edited.sch", edited.to_string());
        folder.refuses("predict edited.sch train.ts", 1, "damaged");
    }
}

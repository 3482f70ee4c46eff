//! What drives a result: features, diversity, taxa, and the tables and figures of those.

mod common;

use common::{Folder, assert_close, numbers};
use serde_json::json;

const GUT: &str = "example:gut --metadata example:gut-metadata";
const WOODS: &str = "id,oak,beech,pine\nnorth,1,1,0\nsouth,1,0,3\nhill,0,0,2\n";
const TREE: &str = "((oak:1,beech:2):3,pine:4);";

#[test]
fn indices_follow_their_formulas() {
    let between = ",pine,oak,beech,ash\npine,0,4,5,9\noak,4,0,2,9\nbeech,5,2,0,9\nash,9,9,9,0\n";
    let traits = "id,height\nbeech,3\npine,7\noak,1\n";
    let folder = Folder::with(&[
        ("woods.csv", WOODS),
        ("t.nwk", TREE),
        ("d.csv", between),
        ("traits.csv", traits),
    ]);
    let indices =
        |options: &str| folder.json(&format!("diversity woods.csv {options}"))["indices"].clone();
    let all = indices("--tree t.nwk --between d.csv");
    assert_close(&all["richness"], &[2.0, 2.0, 1.0], 0.0);
    assert_close(&all["shannon"], &[2f64.ln(), 4f64.ln() - 0.75 * 3f64.ln(), 0.0], 1e-15);
    assert_close(&all["simpson"], &[0.5, 0.375, 0.0], 1e-15);
    assert_close(&all["faith"], &[6.0, 8.0, 4.0], 0.0);
    assert_close(&all["rao"], &[1.0, 3.0, 0.0], 1e-15);
    assert_close(
        &indices("--between d.csv --transform power:0.5")["rao"],
        &[0.5, 0.75, 0.0],
        1e-15,
    );
    // The variance of the heights under each row's weights.
    assert_close(&indices("--between traits.csv")["rao"], &[1.0, 6.75, 0.0], 1e-14);

    folder.write("short.csv", "id,height\nbeech,3\noak,1\n");
    folder.refuses("diversity woods.csv --between short.csv", 1, "\"pine\"");
    folder.refuses("diversity woods.csv --transform power:0.5", 2, "--between");
    folder.write("star.nwk", "(oak:1,beech:2,pine:4);");
    folder.refuses("diversity woods.csv --tree star.nwk", 1, "--tree tree=star.nwk,root=midpoint");
    assert_close(&indices("--tree tree=star.nwk,root=written")["faith"], &[3.0, 5.0, 4.0], 0.0);
}

#[test]
fn an_index_is_tested_as_a_column_of_numbers_would_be() {
    let folder = Folder::with(&[]);
    let design = "--terms diet+week --units subject";
    let got =
        folder.json(&format!("diversity {GUT} --prepare rarefy:1000 {design} -o indices.csv"));
    let table = folder.read("indices.csv");
    let without_design =
        table.lines().map(|line| line.rsplitn(3, ',').last().unwrap().to_owned() + "\n");
    folder.write("indices.csv", String::from_iter(without_design));
    let wanted = folder.json(&format!(
        "permanova indices.csv --features shannon --metadata example:gut-metadata {design}"
    ));
    let tests = got["tests"].as_array().unwrap().iter().filter(|test| test["index"] == "shannon");
    for (test, term) in tests.zip(wanted["terms"].as_array().unwrap()) {
        assert_close(&test["f"], &numbers(&term["f"]), 1e-9);
        assert_eq!(test["p"], term["p"]);
    }
}

#[test]
fn the_new_measures_follow_their_formulas() {
    let folder = Folder::with(&[("woods.csv", WOODS), ("t.nwk", TREE)]);
    let first_pair = |measure: &str| {
        numbers(&folder.json(&format!("matrix woods.csv --measure {measure}"))["values"])[1]
    };
    // The shares are (1/2, 1/2, 0) and (1/4, 0, 3/4). Each branch has its length, and the shares below it.
    let branches = [(1.0, 0.5, 0.25), (2.0, 0.5, 0.0), (3.0, 1.0, 0.25), (4.0, 0.0, 0.75f64)];
    let generalised = |alpha: f64| {
        let weights = branches.map(|(length, p, q)| length * (p + q).powf(alpha));
        let apart = branches
            .iter()
            .zip(weights)
            .map(|((_, p, q), weight)| weight * (p - q).abs() / (p + q));
        apart.sum::<f64>() / weights.iter().sum::<f64>()
    };
    for (measure, wanted) in [
        ("horn", 1.0 - 0.25 / 1.125),
        ("yue-clayton", 1.0 - 0.125 / 1.0),
        ("robust-aitchison", 3f64.ln() / 2f64.sqrt()),
        ("generalised-unifrac:t.nwk", generalised(0.5)),
        ("generalised-unifrac:tree=t.nwk,alpha=0", generalised(0.0)),
        ("generalised-unifrac:tree=t.nwk,alpha=0.3", generalised(0.3)),
        ("generalised-unifrac:tree=t.nwk,alpha=1", generalised(1.0)),
    ] {
        assert!((first_pair(measure) - wanted).abs() < 1e-14, "{measure}");
    }
    for measure in ["horn", "yue-clayton"] {
        let check =
            folder.json(&format!("check example:gut --measure {measure} --transform power:0.5"));
        assert!(check["euclidean"] == true && check["guaranteed"] == true);
    }
    for measure in ["horn", "robust-aitchison", "generalised-unifrac:example:gut-tree"] {
        let square = folder.json(&format!("matrix example:gut --measure {measure}"));
        let crossed =
            folder.json(&format!("matrix example:gut --against example:gut --measure {measure}"));
        assert_close(&crossed["values"], &numbers(&square["values"]), 1e-12);
    }
}

#[test]
fn gower_takes_orders_dates_and_codes_and_a_model_keeps_them() {
    let plots =
        "id,size,sown,field\na,small,2024-02-28,1\nb,large,2024-03-01,2\nc,medium,2024-03-09,9\n";
    let folder = Folder::with(&[
        ("plots.csv", plots),
        ("odd.csv", "id,size,sown,field\nz,huge,2024-03-02,1\n"),
    ]);
    let kinds = "--measure gower --ordered size=small,medium,large --categories field";
    let values = numbers(&folder.json(&format!("matrix plots.csv {kinds}"))["values"]);
    // 2024 is a leap year.
    assert_close(&json!(values[1..3]), &[(1.0 + 0.2 + 1.0) / 3.0, (0.5 + 1.0 + 1.0) / 3.0], 1e-15);
    let map = folder.json(&format!("mds plots.csv {kinds} --transform power:0.5 --save m.sch"));
    assert_close(
        &folder.json("predict m.sch plots.csv")["coordinates"],
        &numbers(&map["coordinates"]),
        1e-12,
    );
    folder.refuses("predict m.sch odd.csv", 1, "\"huge\" has no place in the order");
    folder.refuses("matrix plots.csv --measure gower --ordered size=small,large", 1, "\"medium\"");
    folder.refuses("matrix example:iris --categories sepal_width", 2, "--measure gower");
}

#[test]
fn features_are_summed_by_rank_and_unnamed_ones_stay_apart() {
    let taxonomy = "Feature ID\tTaxon\tConfidence\nu\tk__B(100); p__F(99); g__X(80)\t0.9\nv\tk__B; p__F; g__\t0.8\n\
                    w\tk__B; p__G; g__uncultured\t0.7\nx\tk__B; p__F; g__X\t1\n";
    let table = "id,u,v,w,x,group\na,1,2,4,8,p\nb,2,2,5,8,p\nc,7,3,4,9,q\nd,9,4,6,9,q\n";
    let folder = Folder::with(&[("x.csv", table), ("taxa.tsv", taxonomy)]);
    let collapsed = "x.csv --taxonomy taxa.tsv --prepare collapse:genus";
    let found = folder.json(&format!("drivers {collapsed}"));
    let effect = |name: &str| {
        found["features"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["effect"].clone()
    };
    assert_close(
        &json!(["X", "Unclassified F", "Unclassified G"].map(effect)),
        &[7.5, 1.5, 0.5],
        1e-12,
    );
    let map = folder.json(&format!("mds {collapsed} --save m.sch"));
    assert_close(
        &folder.json("predict m.sch x.csv")["coordinates"],
        &numbers(&map["coordinates"]),
        1e-12,
    );
    folder.refuses("mds x.csv --prepare collapse:genus", 2, "--taxonomy");
    folder.refuses("mds x.csv --taxonomy taxa.tsv --prepare collapse:species", 1, "higher rank");
}

#[test]
fn drivers_finds_times_and_refuses_what_permanova_does() {
    let series = String::from_iter((0..20).map(|i| {
        let value = |time: usize| {
            ((i * 7 + time * 3) % 5) as f64
                + if (4..7).contains(&time) { 9.0 * (i % 2) as f64 } else { 0.0 }
        };
        format!(
            "{}:{}\n",
            Vec::from_iter((0..10).map(|time| value(time).to_string())).join(","),
            ["a", "b"][i % 2]
        )
    }));
    let folder = Folder::with(&[("x.ts", &format!("@classLabel true a b\n@data\n{series}"))]);
    let found = folder.json("drivers x.ts --plot times.svg");
    let rows = found["features"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["q"].as_f64().unwrap() < 0.05);
    let mut times = Vec::from_iter(rows.map(|row| row["time"].as_u64().unwrap()));
    times.sort_unstable();
    assert_eq!(times, [4, 5, 6]);
    assert!(folder.json("drivers example:series")["features"].as_array().unwrap().len() > 50);
    folder.refuses("drivers example:strings", 1, "no features");
    folder.refuses(&format!("drivers {GUT} --labels sex"), 1, "--units subject");
    folder.refuses(&format!("diversity {GUT} --labels sex --transform log:1"), 2, "--between");

    let row = |i: usize| {
        let counts =
            (0..12).map(|k| (((i * 5 + k * 7) % 11) * (30 + i) * (1 + 9 * (i % 2))).to_string());
        format!("s{i},{},{}\n", Vec::from_iter(counts).join(","), ["a", "b"][i % 2])
    };
    let header = Vec::from_iter((0..12).map(|k| format!("t{k}"))).join(",");
    folder.write("deep.csv", format!("id,{header},arm\n{}", String::from_iter((0..20).map(row))));
    for command in ["drivers", "diversity"] {
        folder.refuses(&format!("{command} deep.csv --labels arm"), 1, "--prepare rarefy:");
    }
}

#[test]
fn a_pair_of_a_factor_is_tested_after_the_other_terms() {
    let folder = Folder::with(&[]);
    let input = "permanova example:iris --terms petal_width+species";
    let pairs = folder.json(&format!("{input} --pairwise --pairs pairs.csv"))["pairs"].clone();
    let alone = folder.json(&format!("{input} --where species!=setosa"));
    assert_eq!(pairs[2]["groups"], json!(["versicolor", "virginica"]));
    assert_close(&pairs[2]["f"], &numbers(&alone["terms"][1]["f"]), 1e-9);
    assert_eq!(folder.read("pairs.csv").lines().count(), 4);
}

#[test]
fn only_an_arrow_that_had_no_part_in_the_map_has_a_p() {
    let folder = Folder::with(&[]);
    let map = format!("mds {GUT} --prepare total --measure hellinger");
    let arrow = |options: &str| folder.json(&format!("{map} {options}"))["arrows"][0]["p"].as_f64();
    assert!(arrow("--arrows fibre --units subject").unwrap() < 0.05);
    assert!(arrow("--arrows week --units none").unwrap() > 0.05);
    assert_eq!(arrow("--arrows 3"), None);
    assert_eq!(arrow("--arrows fibre --constrain fibre --units subject"), None);

    let constrained =
        folder.json(&format!("{map} --constrain diet+fibre --units subject --plot map.svg"));
    let on_first_axis = numbers(&constrained["coordinates"]).into_iter().step_by(2);
    let of_plants =
        on_first_axis.enumerate().filter(|(i, _)| i / 3 % 2 == 1).map(|(_, x)| x / 18.0);
    assert_eq!(constrained["constraints"][1]["name"], "plants");
    assert_close(&constrained["constraints"][1]["position"][0], &[of_plants.sum()], 1e-12);
    assert!(folder.read("map.svg").contains("fibre"));
}

#[test]
fn a_level_keeps_its_colour() {
    let folder = Folder::with(&[]);
    let figure = |options: &str| {
        folder.printed(&format!("mds example:iris --no-scree --plot map.svg {options}"));
        folder.read("map.svg")
    };
    let last_two = figure("--where species!=setosa");
    assert!(
        last_two.contains("#009E73")
            && !last_two.contains("#0072B2")
            && !last_two.contains("setosa")
    );
    assert!(figure("--palette virginica=teal").contains("#008080"));
    assert!(figure("--facet species").contains("species: versicolor"));
    folder.refuses("mds example:iris --plot map.svg --palette virginca=teal", 2, "virginica");
    folder.refuses("mds example:iris --plot map.svg --palette tael", 2, "no colour or scheme");
    folder.refuses(&format!("mds {GUT} --plot map.svg --path week"), 2, "--units");
    folder.printed(&format!("mds {GUT} --plot map.svg --path week --units subject"));
}

#[test]
fn every_analysis_writes_a_table() {
    let folder = Folder::with(&[]);
    for (command, header, rows) in [
        ("permanova example:iris", "term,df,ss,r2,f,p,classical_p", 3),
        (
            "permanova example:iris --partition species --partition sepal_width --plot p.svg",
            "fraction,adjusted_r2",
            4,
        ),
        ("relate example:iris example:iris --permutations 9", "coefficient,value,p", 3),
        ("check example:iris", "rank,eigenvalue,share", 150),
        ("classify example:iris --method knn", "class,objects,recall,as setosa", 3),
        ("regress example:iris --target petal_width --method knn", "set,objects,rmse,r2", 2),
        ("transform log:1 --at 1,2", "squared_distance,value", 2),
        ("drivers example:iris --plot d.svg", "name,term,contrast,effect,low,high,p,q", 8),
        ("diversity example:gut --plot i.svg", "id,richness,shannon,simpson", 36),
    ] {
        folder.printed(&format!("{command} -o table.csv"));
        let table = folder.read("table.csv");
        assert!(
            table.starts_with(header) && table.lines().count() == 1 + rows,
            "{command}: {table}"
        );
    }
}

//! Tables that are refused for their structure, and clean ones that are not.

mod common;

use common::{check, read, refused};
use sch_base::Context;
use sch_base::random::Random;
use sch_pipeline::input::{EXAMPLES, Reading, load};

const ROWS: usize = 12;

/// A table whose columns are given as `name=cell cell …`, followed by six species with counts and zeros.
fn with_counts(columns: &[&str]) -> String {
    let columns = Vec::from_iter(columns.iter().map(|column| column.split_once('=').unwrap()));
    let mut text = String::from_iter(columns.iter().map(|(name, _)| format!("{name},")));
    text += "a,b,c,d,e,f\n";
    let mut random = Random::new(5);
    for row in 0..ROWS {
        text.extend(
            columns
                .iter()
                .map(|(_, cells)| format!("{},", cells.split(' ').cycle().nth(row).unwrap())),
        );
        let count = |k: usize| if (row + k).is_multiple_of(3) { 0 } else { 1 + random.index(30) };
        text += &Vec::from_iter((0..6).map(count).map(|count| count.to_string())).join(",");
        text += "\n";
    }
    text
}

/// Checks that a table is refused with these words, and is read once it is said to hold points.
#[track_caller]
fn is_doubted(text: &str, options: &str, words: &str) {
    refused(read(text, options), words);
    check(read(text, &format!("{options} input:points")), "");
}

#[test]
fn numbers_that_name_the_objects_are_no_feature() {
    for ids in [
        "Trap=1001 1002 1003 1004 1005 1006 1007 1008 1009 1010 1011 1012",
        "Trap=1 2 3 5 6 9 10 11 14 15 17 28",
        "Trap=7 3 12 1 9 5 11 2 8 4 10 6",
        "Trap=28 17 15 14 11 10 9 6 5 3 2 1",
        "Trap=412 357 902 118 655 271 733 540 809 196 488 323",
    ] {
        let text = with_counts(&[ids]);
        is_doubted(&text, "", "\"Trap\" has a different whole number in each row");
        assert_eq!(read(&text, "ids:Trap").unwrap().description.features.unwrap().len(), 6);
    }
    let plink = "4100217 4100217 0.1 -0.2\n1822093 1822093 0.3 0.4\n5370411 5370411 -0.5 0.1\n2954128 2954128 0.2 0.2\n";
    is_doubted(plink, "", "setting drop 1,2");
}

#[test]
fn the_codes_of_a_design_are_no_features() {
    let design = ["Site=1 1 1 1 1 1 2 2 2 2 2 2", "Month=5 5 5 8 8 8", "Year=2021", "Plot=1 2 3"];
    is_doubted(&with_counts(&design), "", "setting drop Site,Month,Year,Plot");
    check(read(with_counts(&design), "drop:Site,Month,Year,Plot"), "1=0,");
    for code in [
        "Block=4 4 4 4 4 9 9 9 2 2 2 2",
        "Block=1 2 3 1 2 1 2 3 4 1 2 3",
        "Block=2 1 3 3 1 2 1 1 3 2 2 3",
    ] {
        is_doubted(&with_counts(&[code]), "", "\"Block\" repeats a few whole numbers");
    }
    let mut random = Random::new(1);
    let trial = String::from_iter(
        (0..24).map(|row| format!("{},{},{}\n", row % 4, random.normal(), random.normal())),
    );
    is_doubted(&format!("block,yield,height\n{trial}"), "", "\"block\" repeats");
}

#[test]
fn covariates_and_classes_are_no_features() {
    is_doubted(
        &with_counts(&["East=4.41 4.13 4.72 4.28 4.55"]),
        "",
        "\"East\" is unlike the counts",
    );
    is_doubted(
        &with_counts(&["Year=2019 2021 2021 2020 2019"]),
        "",
        "\"Year\" is unlike the counts",
    );
    is_doubted(
        &with_counts(&["Elevation_m=1250 830 1710 830 990"]),
        "",
        "\"Elevation_m\" is unlike the counts",
    );
    is_doubted("1,0.5,0.2,0.1\n2,0.1,0.7,0.3\n2,0.3,0.9,0.5\n1,0.4,0.8,0.7\n", "", "as classes do");
}

#[test]
fn what_describes_the_rows_is_no_sample() {
    let genes = "gene=g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 g12";
    for (annotations, words) in [
        (&["Chr=2L", "Length=1200 640 2900 310 1750"][..], "setting drop Length"),
        (
            &["Start=0 5 10 15 20 25 30 35 40 45 50 55", "End=5 10 15 20 25 30 35 40 45 50 55 60"],
            "setting drop Start,End",
        ),
    ] {
        is_doubted(&with_counts(&[&[genes], annotations].concat()), "transpose", words);
    }
    let table = "Entrez,S1,S2\n7157,3,0\n672,0,4\n1956,1,1\n";
    is_doubted(table, "transpose", "\"Entrez\" are unlike the other samples");
    check(read(table, "transpose ids:Entrez"), "S1=3,0,1 S2=0,4,1");
}

#[test]
fn samples_agree_with_each_other_however_deep_they_are() {
    let mut random = Random::new(2);
    let mut gene = |k: usize| {
        let level = (3.0 + 1.5 * random.normal()).exp();
        let counts = [30.0, 1.0, 0.5, 0.2]
            .map(|depth| (level * depth * (0.2 * random.normal()).exp()).floor().to_string());
        format!("g{k},{},{}\n", 200 + random.index(3000), counts.join(","))
    };
    let table = format!("gene,Length,deep,a,b,c\n{}", String::from_iter((0..60).map(&mut gene)));
    is_doubted(&table, "transpose", "setting drop Length,");
    check(read(&table, "transpose drop:Length"), "deep=");
}

#[test]
fn other_layouts_are_no_tables_of_points() {
    for (text, words) in [
        ("a,b,c\n1,0.9,0.1\n0.9,1,0.15\n0.1,0.15,1\n", "similarities"),
        ("a,b,c\n1,0.9,0.1\n0.8,1,0.15\n0.2,0.1,1\n", "similarities"),
        ("0,0,0\n3.5,0,0\n4,5.5,0\n", "zeros on one side"),
        ("A\tA\t0\t0\nB\tA\t0.03\t0\nC\tA\t0.2\t1e-20\nC\tB\t0.19\t1e-24\n", "list of pairs"),
        ("plot,taxon,cover\ns1,a,3\ns1,b,1\ns2,b,4\ns2,c,2\n", "setting long plot,taxon,cover"),
        ("a,b,d,e\np,q,0.1,7\nq,r,0.4,9\ns,t,0.2,3\n", "list of pairs"),
        (",p,q\nOTU_1,1,2\nOTU_2,3,0\nOTU_3,4,4\n", "setting transpose"),
        ("ASV,p,q\nx,1,2\ny,3,0\nz,4,4\n", "setting transpose"),
        ("name,p,q,lineage\nx,1,2,k__A; p__B\ny,3,0,k__A\nz,4,4,k__C\n", "setting transpose"),
    ] {
        is_doubted(text, "", words);
    }
    // The depth is a fact of the pond, and one record is repeated.
    let record = |k: usize| {
        format!("{},{},{},{}\n", 101 + k / 5, 3 * (k / 5) % 7, 11 * (k % 5 + 1), k * k % 13)
    };
    let records =
        format!("pond,depth,taxon,n\n{}", String::from_iter((0..60).chain([7]).map(record)));
    is_doubted(&records, "", "setting long pond,taxon,n");
}

#[test]
fn nothing_is_counted_twice() {
    is_doubted("id,k__A,k__A|p__B,k__C\np,5,3,1\nq,9,9,2\n", "", "\"k__A\" contains \"k__A|p__B\"");
    is_doubted("id,x,y,Gesamt\na,1,2,3\nb,3,5,8\nc,9,4,13\nd,2,2,4\n", "", "\"Gesamt\" is the sum");
}

#[test]
fn a_column_of_text_that_holds_measurements_is_not_lost() {
    for (text, options, words) in [
        ("site,Poa,odd\nA,3,+\nB,2,+\nC,1,2\n", "", "mixes numbers and symbols"),
        ("site,Poa,odd,Briza\nA,3,+,1\nB,2,,0\nC,1,+,4\n", "", "mixes numbers and symbols"),
        ("site,x,odd\nA,3,5 cm\nB,2,9.5 cm\n", "", "numbers with a unit"),
        ("site,x,odd\nA,3,2023-05-01\nB,2,2023-05-39\n", "gower", "holds dates"),
        ("site,x,odd\nA,3,1/5/23\nB,2,9/5/23\n", "gower", "holds dates"),
    ] {
        is_doubted(text, options, words);
        check(read(text, &format!("{options} drop:odd")), "A=3");
    }
    check(read("site,x,time,plot_id\nA,3,24h,7\nB,2,24h,7\nC,1,48h,9\nD,0,48h,9\n", ""), "A/24h=3");
}

#[test]
fn every_example_is_clean() {
    // A taxonomy describes features, and holds no objects.
    for example in EXAMPLES.iter().filter(|example| example.name != "gut-taxonomy") {
        let name = format!("example:{}", example.name);
        check(load(&name, &Reading::default(), &Context::new()), "");
    }
}

#[test]
fn grids_ranks_and_sorted_curves_are_data() {
    check(read("height,weight,age\n172,70,34\n165,58,29\n181,85,45\n158,52,61\n", ""), "1=172");
    check(read("x,y\n1,5\n2,3\n4,8\n7,1\n", ""), "1=1,5");
    let table = |row: fn(usize) -> String| format!("x,y\n{}", String::from_iter((0..16).map(row)));
    check(read(table(|k| format!("{},{}\n", k / 4, k % 4)), ""), "1=0,0");
    check(read(table(|k| format!("{},{}\n", k * 5 % 16, k * 7 % 16)), ""), "1=0,0");
    check(read(table(|k| format!("{},{}.5\n", 10 * k, k * k)), ""), "1=0,0.5");
}

/// Tables of measurements, counts, presences and scores, of many shapes, with no structure to find.
#[test]
fn random_tables_are_hardly_ever_refused() {
    let kinds: [fn(&mut Random, f64) -> f64; 4] = [
        |random, scale| (100.0 * scale * random.normal()).round() / 100.0,
        |random, scale| (5.0 * scale * (1.5 * random.normal()).exp()).floor(),
        |random, _| f64::from(random.uniform() < 0.4),
        |random, _| 1.0 + random.index(5) as f64,
    ];
    let mut random = Random::new(7);
    let mut refusals = Vec::new();
    for trial in 0..2000 {
        let rows = 8 + random.index(40);
        let scales = Vec::from_iter((0..2 + random.index(12)).map(|_| random.normal().exp()));
        let mut text = Vec::from_iter((0..scales.len()).map(|k| format!("v{k}"))).join(",");
        for _ in 0..rows {
            let cells =
                scales.iter().map(|scale| kinds[trial % 4](&mut random, *scale).to_string());
            text += &format!("\n{}", Vec::from_iter(cells).join(","));
        }
        refusals.extend(
            read(&text, "")
                .err()
                .map(|error| format!("kind {} of {rows} rows: {error}", trial % 4)),
        );
    }
    assert!(refusals.len() <= 6, "{refusals:#?}");
}

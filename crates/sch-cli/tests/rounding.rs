//! No discrete result is decided by rounding.
//!
//! Each case is made of small whole numbers, so it has many true ties. In the unit 1 most of its arithmetic is
//! exact. It must give the same result in other units, on every instruction set and on any number of threads.

mod common;

use common::{Folder, numbers};
use sch_base::random::Random;
use sch_base::simd::Isa;
use serde_json::{Value, json};

/// Each unit with an origin, which is used where the result does not depend on one.
const UNITS: [(f64, f64); 4] = [(0.1, 0.0), (0.7, 0.0), (0.1, 20.3), (3e-7, 0.0)];

/// The files and the command line of a case in some unit.
type Case = (Vec<(&'static str, String)>, String);

/// Runs a case in the unit 1, and then in the others on each instruction set in turn.
#[track_caller]
fn assert_settled(case: &dyn Fn(f64, f64) -> Case, result: &dyn Fn(&Value) -> Value) {
    let run = |(unit, origin): (f64, f64), isa: Isa, threads: usize| {
        let (files, line) = case(unit, origin);
        let folder = Folder::with(&[]);
        files.iter().for_each(|(name, text)| folder.write(name, text));
        let mut command = folder.command(&format!("{line} --json --threads {threads}"));
        let output = command.env("SCH_SIMD", isa.name()).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        let found = result(&serde_json::from_slice(&output.stdout).unwrap());
        assert!(!found.is_null(), "{line}");
        (found, format!("{line} on {}, with {files:?}", isa.name()))
    };
    let sets = Isa::all();
    let (wanted, _) = run((1.0, 0.0), sets[0], 1);
    for turn in 0..UNITS.len().max(sets.len()) {
        let (found, about) = run(UNITS[turn % UNITS.len()], sets[turn % sets.len()], 1 + turn % 2);
        assert_eq!(found, wanted, "{about}");
    }
}

fn grid(random: &mut Random, rows: usize, columns: usize, levels: usize) -> Vec<Vec<f64>> {
    let mut row = || Vec::from_iter((0..columns).map(|_| random.index(levels) as f64));
    (0..rows).map(|_| row()).collect()
}

fn joined(values: &[f64], unit: f64, origin: f64) -> String {
    Vec::from_iter(values.iter().map(|value| format!("{:.10e}", origin + unit * value))).join(",")
}

/// A table with ids. Each run of `size` rows has one id.
fn table(rows: &[Vec<f64>], size: usize, unit: f64, origin: f64) -> String {
    let names = String::from_iter((0..rows[0].len()).map(|k| format!(",x{k}")));
    let line =
        |(i, row): (usize, &Vec<f64>)| format!("o{},{}\n", i / size, joined(row, unit, origin));
    format!("id{names}\n{}", String::from_iter(rows.iter().enumerate().map(line)))
}

fn series(rows: &[Vec<f64>], unit: f64, origin: f64) -> String {
    let lines = rows.iter().map(|row| joined(row, unit, origin) + "\n");
    format!("@classLabel false\n@data\n{}", String::from_iter(lines))
}

fn of_table(rows: &[Vec<f64>], line: &str) -> impl Fn(f64, f64) -> Case {
    move |unit, origin| (vec![("x.csv", table(rows, 1, unit, origin))], line.to_owned())
}

fn of_series(rows: &[Vec<f64>], line: &str) -> impl Fn(f64, f64) -> Case {
    move |unit, origin| (vec![("x.ts", series(rows, unit, origin))], line.to_owned())
}

/// The first two entries of each row of a list.
fn ends(list: &Value) -> Value {
    list.as_array().into_iter().flatten().map(|row| json!([row[0], row[1]])).collect()
}

fn clustering(found: &Value) -> Value {
    json!([found["clusters"], found["medoids"], ends(&found["merges"]), found["valley_test"]])
}

fn pairs(found: &Value) -> Value {
    assert!(found["pairs"].is_array());
    ends(&found["pairs"])
}

#[test]
fn clusters_and_trees() {
    let random = &mut Random::new(1);
    for (objects, features, levels) in [(9, 2, 5), (30, 2, 6), (25, 1, 14), (24, 14, 2), (40, 3, 3)]
    {
        let rows = grid(random, objects, features, levels);
        for method in ["kmeans", "medoids", "ward", "average", "complete", "single"] {
            for options in ["--clusters 3", "--clusters 2..5 --measure manhattan"] {
                let line = format!("cluster x.csv --method {method} {options}");
                assert_settled(&of_table(&rows, &line), &clustering);
            }
        }
        assert_settled(&of_table(&rows, "cluster x.csv"), &clustering);
    }
}

#[test]
fn a_tie_between_merges_is_settled_as_scipy_does_in_whole_numbers() {
    let rows = [[2.0, 3.0], [3.0, 6.0], [6.0, 5.0], [3.0, 2.0], [2.0, 6.0]].map(Vec::from);
    // The second and the last together are √17 from the third, and as far from the other two.
    let line = "cluster x.csv --method complete --clusters 2";
    assert_settled(&of_table(&rows, line), &|found| {
        assert_eq!(found["clusters"], json!([1, 2, 2, 1, 2]));
        clustering(found)
    });
}

#[test]
fn a_new_object_halfway_between_centroids_joins_the_first() {
    let folder = Folder::with(&[]);
    for (unit, origin) in UNITS {
        let rows = [0.0, 1.0, 2.0, 10.0, 11.0, 12.0].map(|x| vec![x]);
        folder.write("x.csv", table(&rows, 1, unit, origin));
        folder.write("new.csv", table(&[vec![6.0]], 1, unit, origin));
        for method in ["kmeans", "medoids", "average"] {
            folder.json(&format!("cluster x.csv --method {method} --clusters 2 --save m.sch"));
            assert_eq!(folder.json("predict m.sch new.csv")["clusters"], json!([1]), "{method}");
        }
    }
}

#[test]
fn neighbours_medoids_and_centres() {
    let random = &mut Random::new(2);
    for features in [1, 2, 3, 14, 6, 8] {
        let rows = grid(random, 16, features, 4);
        for measure in ["euclidean", "manhattan"] {
            let line = format!("nearest x.csv --count 5 --measure {measure}");
            assert_settled(&of_table(&rows, &line), &|found| found["neighbours"].clone());
        }
        let line = "barycentre x.csv --measure manhattan";
        assert_settled(&of_table(&rows, line), &|found| found["medoids"].clone());
        let line = "cluster x.ts --measure dtw --method barycentres --clusters 3";
        assert_settled(&of_series(&rows, line), &clustering);
    }
}

#[test]
fn warping_paths_and_matches() {
    let random = &mut Random::new(3);
    for length in [5, 9, 17, 30, 45, 60] {
        let rows = grid(random, 2, length, 4);
        for measure in ["dtw", "dtw:band=3"] {
            assert_settled(&of_series(&rows, &format!("mapping x.ts --measure {measure}")), &pairs);
        }
        let pattern = grid(random, 1, 5, 7);
        let case = |unit, origin| {
            let files = vec![
                ("p.ts", series(&pattern, unit, origin)),
                ("x.ts", series(&rows, unit, origin)),
            ];
            (files, "search p.ts --against x.ts --count 6".to_owned())
        };
        assert_settled(&case, &|found| {
            let matches = found["matches"].as_array().unwrap().iter();
            matches.map(|each| json!([each["id"], each["start"], each["end"]])).collect()
        });
    }
}

fn letter(random: &mut Random) -> char {
    ['A', 'C', 'G'][random.index(3)]
}

fn tree(random: &mut Random, depth: usize) -> String {
    let children = if depth == 0 { 0 } else { 1 + random.index(3) };
    let label = letter(random);
    format!("{{{label}{}}}", String::from_iter((0..children).map(|_| tree(random, depth - 1))))
}

#[test]
fn alignments_and_tree_mappings() {
    let random = &mut Random::new(4);
    for length in [8, 15, 22, 30, 41, 60] {
        let [x, y] =
            [length, length + 3].map(|n| String::from_iter((0..n).map(|_| letter(random))));
        for mode in ["local", "global"] {
            let case = |unit: f64, _| {
                let prices = format!(
                    "match={},mismatch={},open={},extend={unit}",
                    2.0 * unit,
                    -unit,
                    3.0 * unit
                );
                let line = format!("mapping x.fasta --measure alignment:mode={mode},{prices}");
                (vec![("x.fasta", format!(">x\n{x}\n>y\n{y}\n"))], line)
            };
            assert_settled(&case, &pairs);
        }
        let trees = format!("{}\n{}\n", tree(random, 3), tree(random, 3));
        let case = |unit: f64, _| {
            let line = format!(
                "mapping x.txt --measure tree-edit:rename={},indel={}",
                3.0 * unit,
                2.0 * unit
            );
            (vec![("x.txt", trees.clone())], line)
        };
        assert_settled(&case, &pairs);
    }
}

#[test]
fn assignments_and_plans_between_sets() {
    let random = &mut Random::new(5);
    for (size, features) in [(4, 2), (9, 1), (12, 2), (20, 2), (45, 2), (70, 1)] {
        let rows = grid(random, 2 * size, features, 5);
        for measure in
            ["assignment", "assignment:unmatched=UNIT", "transport:euclidean", "transport:squared"]
        {
            let case = |unit: f64, origin| {
                let measure = measure.replace("UNIT", &unit.to_string());
                let line = format!("mapping x.csv --group id --measure {measure}");
                (vec![("x.csv", table(&rows, size, unit, origin))], line)
            };
            assert_settled(&case, &pairs);
        }
    }
}

#[test]
fn plans_between_histograms() {
    let random = &mut Random::new(6);
    let mut cases = vec![(vec![1.0, 2.0, 3.0, 1.0, 2.0, 1.0, 0.0], "line")];
    for bins in [9, 16, 25, 49, 100] {
        cases.extend(
            ["line", "grid", "squared-grid"]
                .map(|ground| (grid(random, 1, bins, 4).remove(0), ground)),
        );
    }
    for (masses, ground) in cases {
        let rows = [masses.clone(), masses.into_iter().rev().collect()];
        let line = format!("mapping x.csv --measure transport:{ground}");
        assert_settled(&|unit, _| of_table(&rows, &line)(unit, 0.0), &pairs);
    }
}

#[test]
fn maps_arrows_and_triangles() {
    let random = &mut Random::new(7);
    let signs = |found: &Value| {
        let coordinates = numbers(&found["coordinates"]);
        let zero = 1e-4 * coordinates.iter().copied().fold(0.0, f64::max);
        coordinates.iter().map(|x| i32::from(*x > zero) - i32::from(*x < -zero)).collect::<Value>()
    };
    for (objects, features) in [(5, 2), (6, 3), (7, 3), (8, 4), (9, 7)] {
        // Each object comes with its mirror image, so both ends of an axis and pairs of features tie.
        let half = grid(random, objects, features, 5);
        let mirrored = half.iter().map(|row| row.iter().rev().copied().collect());
        let rows = Vec::from_iter(half.iter().cloned().chain(mirrored));
        assert_settled(&of_table(&rows, "mds x.csv --arrows 7"), &|found| {
            let names = found["arrows"].as_array().unwrap().iter().map(|arrow| &arrow["name"]);
            json!([signs(found), Vec::from_iter(names)])
        });
        assert_settled(&of_table(&rows, "mds x.csv --stress ordinal --measure manhattan"), &signs);

        let rows = grid(random, 14, 5, 4);
        assert_settled(&of_series(&rows, "check x.ts --measure dtw"), &|found| {
            json!([found["worst_triangle"], found["triangle_violations"]])
        });
    }
}

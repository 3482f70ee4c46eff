//! Plain `sch cluster` finds one cluster in one cloud of series, scores or counts, and still finds real ones.

mod common;

use common::{Folder, numbers};
use sch_base::random::Random;

const RUNS: u64 = 12;
/// At a rate of 5%, more than this many of the runs have a chance of 2%.
const MOST_WRONG: usize = 2;

/// The values of the object with this number.
type Draw = fn(&mut Random, usize) -> Vec<f64>;

/// The runs in which the number of clusters is not the wanted one.
fn wrong_runs(objects: usize, draw: Draw, measure: &str, wanted: usize) -> usize {
    let count = |seed: u64| {
        let random = &mut Random::new(seed);
        let rows = Vec::from_iter((0..objects).map(|i| draw(random, i)));
        let header = Vec::from_iter((0..rows[0].len()).map(|k| format!("x{k}")));
        let mut text = header.join(",") + "\n";
        for row in rows {
            text += &(Vec::from_iter(row.iter().map(f64::to_string)).join(",") + "\n");
        }
        let line = format!("cluster x.csv --method ward --measure {measure}");
        let found = Folder::with(&[("x.csv", &text)]).json(&line);
        numbers(&found["clusters"]).into_iter().fold(0.0, f64::max) as usize
    };
    (0..RUNS).filter(|&seed| count(seed) != wanted).count()
}

/// Poisson counts: the arrivals, at exponential intervals, before each mean.
fn counts(random: &mut Random, means: &[f64]) -> Vec<f64> {
    let count = |mean: &f64| {
        let mut time = 0.0;
        let arrivals = (0..).take_while(|_| {
            time -= random.uniform().ln();
            time < *mean
        });
        arrivals.count() as f64
    };
    means.iter().map(count).collect()
}

fn scores(random: &mut Random, features: usize, levels: usize) -> Vec<f64> {
    (0..features).map(|_| random.index(levels) as f64).collect()
}

fn noisy_level(random: &mut Random, level: f64) -> Vec<f64> {
    (0..20).map(|_| level + 0.5 * random.normal()).collect()
}

#[test]
fn a_kernel_does_not_bend_one_cloud_of_series_into_clusters() {
    let walk: Draw = |random, _| {
        let mut position = 0.0;
        let mut step = || {
            position += random.normal();
            position
        };
        (0..30).map(|_| step()).collect()
    };
    let level: Draw = |random, _| {
        let level = 3.0 * random.normal();
        noisy_level(random, level)
    };
    let two_levels: Draw = |random, i| {
        let level = random.normal() + 8.0 * (i % 2) as f64;
        noisy_level(random, level)
    };
    for (name, draw, wanted) in [("walks", walk, 1), ("levels", level, 1), ("two", two_levels, 2)] {
        let wrong = wrong_runs(60, draw, "gak", wanted);
        assert!(wrong <= MOST_WRONG, "{name}: wrong {wrong} times");
    }
}

#[test]
fn independent_scores_and_counts_are_one_cluster() {
    let species: Draw = |random, _| counts(random, &[20.0, 10.0, 5.0, 1.0, 0.5]);
    let cases: [(&str, Draw); 9] = [
        ("euclidean", |random, _| scores(random, 2, 3)),
        ("euclidean", |random, _| scores(random, 3, 2)),
        ("euclidean", |random, _| counts(random, &[1.0; 2]).into_iter().map(f64::ln_1p).collect()),
        ("gower", |random, _| scores(random, 3, 3)),
        ("jaccard", |random, _| [vec![1.0], scores(random, 6, 2)].concat()),
        ("jaccard", species),
        ("hellinger", species),
        ("hellinger --prepare rarefy:15", species),
        ("aitchison:0.5", species),
    ];
    for (case, (measure, draw)) in cases.into_iter().enumerate() {
        let wrong = wrong_runs(100, draw, measure, 1);
        assert!(wrong <= MOST_WRONG, "case {case}, under {measure}, was split {wrong} times");
    }
}

#[test]
fn a_sample_of_many_scores_is_spread_too() {
    let random = &mut Random::new(0);
    let rows = (0..2500).map(|_| format!("{},{}\n", random.index(3), random.index(2)));
    let folder = Folder::with(&[("x.csv", &format!("a,b\n{}", String::from_iter(rows)))]);
    let test = &folder.json("cluster x.csv --measure standardised")["valley_test"];
    assert!(test["p"].as_f64().unwrap() > 0.05 && test["objects"] == 2000, "{test}");
}

#[test]
fn real_clusters_of_scores_and_counts_are_found() {
    let absent_in_half: Draw = |random, i| counts(random, &[20.0, 10.0, 0.5, [0.0, 12.0][i % 2]]);
    let two_patterns: Draw = |random, i| {
        let share = |k: usize| [0.15, 0.85][(i + k) % 2];
        (0..16).map(|k| f64::from(random.uniform() < share(k))).collect()
    };
    let flag: Draw = |random, i| vec![10.0 * (i % 2) as f64, random.normal(), random.normal()];
    let copies: Draw = |_, i| [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]][i % 3].to_vec();
    let cases = [
        ("hellinger", absent_in_half, 2),
        ("jaccard", two_patterns, 2),
        ("euclidean", flag, 2),
        ("euclidean", copies, 3),
    ];
    for (case, (measure, draw, wanted)) in cases.into_iter().enumerate() {
        assert_eq!(wrong_runs(80, draw, measure, wanted), 0, "case {case}");
    }
}

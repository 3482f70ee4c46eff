//! What the measures take by default, and the distances that they refuse.

mod common;

use common::{Folder, assert_close, numbers};
use sch_base::random::Random;
use serde_json::{Value, json};

const AMINO_ACIDS: &str = "ACDEFGHIKLMNPQRSTVWY";

fn letters(alphabet: &str, length: usize, random: &mut Random) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[random.index(alphabet.len())])).collect()
}

fn joined(values: impl IntoIterator<Item = f64>) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(",")
}

fn first_pair(folder: &Folder, options: &str) -> Value {
    folder.json(&format!("matrix {options}"))["values"][0][1].clone()
}

/// The number of objects whose nearest neighbour is of their own class, for classes that alternate.
fn right_neighbours(folder: &Folder, options: &str) -> usize {
    let found = folder.json(&format!("nearest {options} --count 1"));
    let ids = found["ids"].as_array().unwrap();
    let place = |id: &Value| ids.iter().position(|other| other == id).unwrap();
    (0..ids.len()).filter(|&i| place(&found["neighbours"][i][0]) % 2 == i % 2).count()
}

#[test]
fn proteins_go_by_their_shared_domain_and_not_by_length() {
    let random = &mut Random::new(1);
    let domains = [0, 1].map(|_| letters(AMINO_ACIDS, 30, random));
    let proteins = (0..40).map(|i| {
        let before = letters(AMINO_ACIDS, random.index(200), random);
        let after = letters(AMINO_ACIDS, random.index(200), random);
        format!(">p{i}\n{before}{}{after}\n", domains[i % 2])
    });
    let folder = Folder::with(&[("p.fa", &String::from_iter(proteins))]);
    assert_eq!(right_neighbours(&folder, "p.fa"), 40);
    assert!(right_neighbours(&folder, "p.fa --measure levenshtein") < 40);
    assert!(folder.printed("mds p.fa").contains("alignment (matrix blosum62), relative"));
    assert_eq!(
        folder.json("barycentre example:strings")["medoids"],
        folder.json("barycentre example:strings --measure alignment --geometry relative")["medoids"]
    );
}

#[test]
fn local_scores_are_relative_unless_absolute_is_named() {
    // In BLOSUM62, W scores 11 with itself and H scores 8.
    let folder = Folder::with(&[("p.txt", "WWH\nWW\n")]);
    let squared = "p.txt --measure alignment --values squared";
    assert_close(&first_pair(&folder, squared), &[2.0 - 44.0 / 660f64.sqrt()], 1e-12);
    assert_close(&first_pair(&folder, &format!("{squared} --geometry absolute")), &[16.0], 1e-12);
    folder.refuses("matrix p.txt --geometry absolute", 2, "local alignment");
}

#[test]
fn other_strings_keep_their_edits() {
    let random = &mut Random::new(2);
    let text = "THEQUICKBROWNFOXJUMPSOVERTHELAZYDOGANDRUNSOFF".to_owned();
    let others =
        [letters("ACGT", 80, random), letters("ACGU", 80, random), letters("EFHS", 80, random)];
    for string in others.into_iter().chain([text, "KITTENS".to_owned()]) {
        let folder = Folder::with(&[("s.txt", &format!("{string}\n{}\n", &string[2..]))]);
        assert_eq!(first_pair(&folder, "s.txt"), 2.0, "{string}");
    }
}

#[test]
fn the_default_refuses_no_protein() {
    let random = &mut Random::new(4);
    let proteins = String::from_iter((0..5).map(|_| letters(AMINO_ACIDS, 60, random) + "\n"));
    let last = letters(AMINO_ACIDS, 60, random);
    let with = |line: &str| Folder::with(&[("p.txt", &format!("{proteins}{line}\n"))]);
    assert_eq!(
        with(&format!("UOJ{last}")).json("matrix p.txt")["values"],
        with(&format!("CKL{last}")).json("matrix p.txt --measure alignment")["values"]
    );
    for line in [format!("{last}-"), format!("{last}."), last.to_lowercase(), "XXXX".to_owned()] {
        assert!(with(&line).printed("mds p.txt").contains("levenshtein"), "{line}");
    }

    let folder = with(&last);
    folder.write("new.txt", format!("{last}-\n"));
    folder.json("mds p.txt --save m.sch");
    folder.refuses("predict m.sch new.txt", 1, "fit with --measure levenshtein");
}

#[test]
fn the_picked_matrix_scores_stray_letters_among_nucleotides() {
    for (stray, matrix) in [('X', "matrix dna"), ('I', "matrix dna"), ('E', "matrix blosum62")] {
        let folder = Folder::with(&[("r.txt", &format!("ACGTAC\nACGTTC\nGGGTAC{stray}\n"))]);
        assert!(folder.printed("mds r.txt --measure alignment").contains(matrix), "{stray}");
    }
}

#[test]
fn the_fitted_strings_pick_the_measure_and_the_matrix() {
    let folder = Folder::with(&[
        ("reads.txt", "ACGTAC\nACGTTC\nGGGTAC\n"),
        ("peptides.txt", "WWACGT\nHHKLM\n"),
        ("new.txt", "ACGT\n"),
        ("dna", "This file is no scoring matrix."),
    ]);
    let cost = |reference: &str| {
        let line =
            format!("matrix new.txt --against {reference} --measure alignment --values cost");
        folder.json(&line)["values"][0][0].clone()
    };
    assert_eq!(cost("reads.txt"), -4.0 * 5.0);
    assert_eq!(cost("peptides.txt"), -(4.0 + 9.0 + 6.0 + 5.0));
    assert!(folder.printed("mds reads.txt --measure alignment").contains("matrix dna"));
    assert!(folder.printed("matrix new.txt --against example:strings").contains("relative"));
}

#[test]
fn soft_warping_tells_waves_apart_in_raw_units() {
    let random = &mut Random::new(3);
    let waves = (0..40).map(|i| {
        let period = 2.0 + f64::from(i % 2);
        joined((0..30).map(|t| 100.0 * (f64::from(t) / period).sin() + 10.0 * random.normal()))
            + "\n"
    });
    let folder = Folder::with(&[("w.ts", &format!("@data\n{}", String::from_iter(waves)))]);
    for measure in ["soft-dtw", "dtw:temperature=2"] {
        let options = format!("w.ts --measure {measure}");
        assert_eq!(right_neighbours(&folder, &options), 40);
        let costs = folder.json(&format!("matrix {options} --values cost"))["values"].clone();
        let cost = |i: usize, j: usize| costs[i][j].as_f64().unwrap();
        let divergence = cost(0, 1) - 0.5 * (cost(0, 0) + cost(1, 1));
        assert_close(
            &first_pair(&folder, &format!("{options} --values squared")),
            &[divergence],
            1e-12,
        );
        folder.refuses(&format!("nearest {options} --geometry normalised"), 1, "saturated");
    }
    let centres =
        |options: &str| folder.json(&format!("barycentre w.ts --measure soft-dtw {options}"));
    assert_eq!(centres("--geometry divergence"), centres(""));
}

/// Path distances round a ring of four. The least eigenvalue of exp(−D) is 1 − 2k + k⁴, for k = exp(−step²).
fn ring(step: f64) -> String {
    let row = |i: usize| joined((0..4).map(|j| step * [0.0, 1.0, 2.0, 1.0][(4 + j - i) % 4]));
    format!(",a,b,c,d\na,{}\nb,{}\nc,{}\nd,{}\n", row(0), row(1), row(2), row(3))
}

#[test]
fn a_kernel_is_refused_exactly_where_it_is_indefinite() {
    // That eigenvalue changes its sign at the step 0.78062.
    let folder = Folder::with(&[("below.csv", &ring(0.78)), ("above.csv", &ring(0.79))]);
    for rows in ["", "--rows 1..2"] {
        folder.refuses(&format!("matrix below.csv --values kernel {rows}"), 1, "--repair");
        folder.json(&format!("matrix below.csv --values kernel --repair lingoes {rows}"));
        folder.json(&format!("matrix above.csv --values kernel {rows}"));
    }
    assert_close(
        &first_pair(&folder, "above.csv --values kernel"),
        &[(-0.79f64 * 0.79).exp()],
        1e-12,
    );
    folder.write("k.csv", ",a,b,c\na,10,9,1\nb,9,10,9\nc,1,9,10\n");
    folder.refuses("matrix k.csv --input kernel --values kernel", 1, "no kernel");
}

#[test]
fn a_kernel_may_be_as_indefinite_as_its_rounding_explains() {
    let random = &mut Random::new(4);
    let line = Vec::from_iter((0..40).map(|_| random.normal()));
    let row = |x: &f64| {
        Vec::from_iter(line.iter().map(|y| format!("{:.4}", (x - y).abs()))).join(",") + "\n"
    };
    let folder = Folder::with(&[("d.csv", &String::from_iter(line.iter().map(row)))]);
    folder.json("matrix d.csv --input distances --values kernel");
    folder.json("matrix d.csv --input distances --values kernel --rows 0..1");
}

#[test]
fn a_block_is_refused_with_the_kernel_of_its_columns() {
    let random = &mut Random::new(5);
    let mut table = |rows: usize| {
        String::from_iter(
            (0..rows).map(|_| joined((0..6).map(|_| 1.0 + random.index(9) as f64)) + "\n"),
        )
    };
    let folder = Folder::with(&[("known.csv", &table(600)), ("new.csv", &table(1))]);
    for input in ["known.csv --rows 0..1", "new.csv --against known.csv"] {
        for steps in ["", "--prepare wisconsin", "--prepare rarefy:depth=6,repeats=2"] {
            let line = format!("matrix {input} {steps} --measure bray-curtis --values kernel");
            folder.refuses(&line, 1, "power:0.5");
            folder.json(&format!("{line} --transform power:0.5"));
        }
    }
}

#[test]
fn sliced_sees_one_far_point_in_two_hundred() {
    let sets = format!("set,x\na,0\n{}b,1000\n", "b,0\n".repeat(199));
    let folder = Folder::with(&[("s.csv", &sets)]);
    // The last of 64 bins holds 64/200 of its mass at 1,000.
    let squared = (1000.0f64 * 64.0 / 200.0).powi(2) / 64.0;
    let options = "s.csv --group set --measure sliced --values squared";
    assert_close(&first_pair(&folder, options), &[squared], 1e-12);
}

#[test]
fn unifrac_leaves_out_the_length_of_the_root() {
    let folder = Folder::with(&[
        ("t.nwk", "((a:1,b:2):3,c:4):5;"),
        ("x.csv", "id,a,b,c\np,1,0,0\nq,0,1,1\n"),
        ("part.csv", "id,a,b\np,1,0\nq,1,1\n"),
    ]);
    for (options, distance) in [
        ("x.csv --measure unifrac:t.nwk", 7.0 / 10.0),
        ("x.csv --measure weighted-unifrac:tree=t.nwk,normalised=yes", 5.5 / 8.5),
        ("part.csv --measure unifrac:t.nwk", 2.0 / 6.0),
    ] {
        assert_close(&first_pair(&folder, options), &[distance], 1e-12);
    }
}

#[test]
fn a_saturated_kernel_is_refused_where_it_would_decide_a_result() {
    let folder = Folder::with(&[("far.ts", "@data\n90,95,90\n")]);
    let narrow = "example:series --measure gak:0.05";
    for command in ["mds", "cluster", "classify", "permanova", "nearest"] {
        folder.refuses(&format!("{command} {narrow}"), 1, "saturated");
    }
    folder.refuses(&format!("nearest far.ts --against {narrow}"), 1, "saturated");
    folder.json(&format!("nearest example:series --against {narrow}"));
    folder.json(&format!("mds {narrow} --geometry divergence"));
    folder.json(&format!("check {narrow}"));
    let tuned = folder.json("classify example:series --measure gak:0.01..30 --method knn");
    assert_eq!(tuned["leave_one_out"]["correct"], 36);
}

#[test]
fn saturated_values_get_only_the_advice_that_changes_them() {
    let folder = Folder::with(&[]);
    let printed = |measure: &str| {
        folder
            .printed(&format!("matrix example:series --values kernel -o k.csv --measure {measure}"))
    };
    for measure in ["soft-dtw", "soft-dtw --geometry divergence"] {
        let words = printed(measure);
        assert!(words.contains("saturated") && !words.contains("--geometry"), "{words}");
    }
    assert!(!printed("soft-dtw:gamma=10").contains("saturated"));
}

#[test]
fn a_kernel_that_is_saturated_only_between_groups_stands() {
    // Ten pairs, far from each other, whose members are ten rows apart.
    let series = (0..20).map(|i| format!("{},{}\n", 100 * (i % 10), 100 * (i % 10) + i / 10));
    let folder = Folder::with(&[("s.ts", &format!("@data\n{}", String::from_iter(series)))]);
    assert_eq!(
        folder.json("nearest s.ts --measure gak:1 --count 1")["neighbours"][0],
        json!(["11"])
    );
}

#[test]
fn a_negative_squared_distance_is_refused_unless_it_is_to_be_repaired() {
    let folder = Folder::with(&[
        ("k.csv", ",a,b,c\na,1,2,0\nb,2,1,0\nc,0,0,1\n"),
        // Within a band, the longer series has far more paths to the shorter than either has to itself.
        ("s.ts", "@data\n0,0,0\n0,0,0,0,0,0,0,0,0\n1,0,1,0\n"),
    ]);
    for input in ["k.csv --input kernel", "s.ts --measure soft-dtw:gamma=5,band=0"] {
        for command in ["matrix", "mds"] {
            folder.refuses(&format!("{command} {input}"), 1, "squared distance is negative");
        }
        assert_eq!(folder.json(&format!("check {input}"))["positive_definite"], false);
        let repaired = folder.json(&format!("matrix {input} --repair lingoes"));
        assert!(numbers(&repaired["values"]).iter().all(|distance| *distance >= 0.0));
    }
}

#[test]
fn guesses_and_idle_options_are_refused() {
    let folder = Folder::with(&[
        ("arrays.ts", "@univariate false\n@data\n1,0:0,3\n0,2:1,1\n"),
        ("one.ts", "@data\n1,2,3\n"),
        ("spike.ts", "@data\n1,2,3\n3,1,1\n1,9.97e36,2\n"),
        ("k.csv", ",a,b\na,1,0.5\nb,0.5,1\n"),
        ("new.csv", ",a,b\nu,7,3\n"),
    ]);
    folder.refuses("matrix arrays.ts --measure transport", 2, "ground=euclidean");
    folder.json("matrix arrays.ts --measure transport:line");
    folder.refuses("matrix spike.ts --against one.ts --measure windows", 1, "series that differ");
    folder.refuses("mds spike.ts --measure windows", 1, "object \"3\": it spans");
    folder.json("mds spike.ts --measure windows --prepare z");
    folder.refuses("check example:iris --precision 0.1", 2, "rounded matrix");
    folder.json("mds k.csv --input kernel --save map.sch");
    folder.refuses("predict map.sch new.csv", 1, "normalise it");
}

#[test]
fn the_unit_of_the_masses_does_not_move_a_tuned_epsilon() {
    let tuned = |unit: usize| {
        let mut table = "set,label,x,mass\n".to_owned();
        for set in 0..8 {
            for point in 0..4 {
                let x = set % 2 * 3 + (set * 5 + point * 3) % 7;
                let mass = unit * (1 + (set + point) % 3);
                table += &format!("s{set},g{},{x},{mass}\n", set % 2);
            }
        }
        let folder = Folder::with(&[("sets.csv", &table)]);
        folder.json(
            "classify sets.csv --group set --labels label --measure sinkhorn:auto,masses=last",
        )
    };
    // Rescaling by a power of two is exact.
    assert_eq!(tuned(1), tuned(1024));
}

//! Edit distances and best alignments, against a table that is held whole.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::tiles::evaluate::{Form, rows_as};
use sch_combinatorial::*;

const ALPHABETS: [&str; 4] = ["A", "AC", "ACGT", "ARNDCQEGHILKMFPSTWYV"];

fn word(random: &mut Random, length: usize, letters: &[char]) -> Vec<char> {
    (0..length).map(|_| letters[random.index(letters.len())]).collect()
}

/// A copy with scattered edits at this rate, and now and then a long insertion or deletion.
fn mutated(random: &mut Random, original: &[char], rate: f64, letters: &[char]) -> Vec<char> {
    let mut copy = Vec::new();
    for &letter in original {
        let (dropped, added) =
            if random.uniform() < rate { (random.index(2), random.index(2)) } else { (0, 0) };
        copy.extend([letter].into_iter().skip(dropped).chain(word(random, added, letters)));
    }
    for _ in 0..random.index(3) {
        let start = random.index(copy.len() + 1);
        let length = random.index(original.len() / 5 + 1);
        if random.index(2) == 0 {
            copy.drain(start..copy.len().min(start + length));
        } else {
            copy.splice(start..start, word(random, length, letters));
        }
    }
    copy
}

fn edits(x: &[char], y: &[char]) -> f64 {
    let mut row = Vec::from_iter(0..=y.len());
    for (i, a) in x.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, b) in y.iter().enumerate() {
            let least = (diagonal + usize::from(a != b)).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], least);
        }
    }
    row[y.len()] as f64
}

fn texts(strings: &[Vec<char>]) -> Vec<String> {
    strings.iter().map(String::from_iter).collect()
}

/// Gotoh's recursion with a pointer for each state. Of the options that tie, the first is taken.
fn traceback(
    [x, y]: [&[char]; 2],
    cost: impl Fn(char, char) -> f64,
    (open, extend): (f64, f64),
    local: bool,
) -> (f64, Vec<(usize, usize)>) {
    const START: u8 = 3;
    let first_least = |options: &[(f64, u8)]| {
        options.iter().copied().reduce(|a, b| if a.0 <= b.0 + 1e-10 { a } else { b }).unwrap()
    };
    let any = |[m, x, y]: [f64; 3]| first_least(&[(m, 0), (x, 1), (y, 2)]);
    let mut pointers = vec![vec![[START; 3]; y.len() + 1]; x.len() + 1];
    let mut row = vec![[f64::INFINITY; 3]; y.len() + 1];
    let mut end = (0.0, (0, 0), START);
    for i in 0..=x.len() {
        let above = row.clone();
        for j in 0..=y.len() {
            let mut cell = [(f64::INFINITY, START); 3];
            if i > 0 && j > 0 {
                let fresh = if local { 0.0 } else { f64::INFINITY };
                let (before, state) = first_least(&[(fresh, START), any(above[j - 1])]);
                cell[0] = (before + cost(x[i - 1], y[j - 1]), state);
            } else if i + j == 0 && !local {
                cell[0].0 = 0.0;
            }
            cell[1] = first_least(&[(above[j][0] + open, 0), (above[j][1] + extend, 1)]);
            if j > 0 {
                let [m, x, y] = row[j - 1];
                cell[2] = first_least(&[(m + open, 0), (x + open, 1), (y + extend, 2)]);
            }
            (row[j], pointers[i][j]) = (cell.map(|state| state.0), cell.map(|state| state.1));
            if row[j][0] + 1e-10 < end.0 {
                end = (row[j][0], (i, j), 0);
            }
        }
    }
    let (last, state) = any(row[y.len()]);
    let (least, (mut i, mut j), mut state) =
        if local { end } else { (last, (x.len(), y.len()), state) };
    let mut pairs = Vec::new();
    while state != START && i > 0 && j > 0 {
        let earlier = pointers[i][j][usize::from(state)];
        (i, j) = (i - usize::from(state != 2), j - usize::from(state != 1));
        pairs.extend((state == 0).then_some((i, j)));
        state = earlier;
    }
    pairs.reverse();
    (least, pairs)
}

#[track_caller]
fn check_mapping(
    strings: [&[char]; 2],
    scoring: &Scoring,
    gaps: (f64, f64),
    local: bool,
    cx: &Context,
) {
    let form = if local { Alignment::local } else { Alignment::global };
    let alignment = form(scoring.clone()).with_gaps(gaps.0, gaps.1).unwrap();
    let [x, y] = strings.map(String::from_iter);
    let (least, pairs) = traceback(strings, |a, b| -scoring.score(a, b).unwrap(), gaps, local);
    let best = alignment.mapping(&x, &y, cx).unwrap();
    assert_eq!((best.cost(), best.pairs()), (least, &pairs[..]));
    assert!((alignment.between(&x, &y, cx).unwrap() - least).abs() <= 1e-11 * least.abs().max(1.0));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_table_of_words_has_the_edits_of_each_pair(
        seed: u64, n in 1..70usize, m in prop_oneof![1..300usize, 257..275usize], longest in prop_oneof![0..10usize, 8..30usize, 8..150usize],
        letters in prop_oneof![Just(2), Just(26), Just(2000)],
    ) {
        let mut random = Random::new(seed);
        let letters = Vec::from_iter(('a'..).take(letters));
        let mut words = |count: usize| Vec::from_iter((0..count).map(|_| {
            let longest = if random.index(40) == 0 { 1300 } else { longest };
            let length = random.index(longest + 1);
            word(&mut random, length, &letters)
        }));
        let (rows, columns) = (words(n), words(m));
        let cx = Context::new();
        let wanted = Matrix::from_fn(n, m, |i, j| edits(&rows[i], &columns[j]));
        let table = tabulate(&Alignment::levenshtein(), Quantity::Cost, &texts(&rows), &texts(&columns), &cx)?;
        prop_assert_eq!(&table, &wanted);
        let space = KernelSpace::new(Alignment::levenshtein(), &texts(&rows), Geometry::Normalised, &cx)?;
        let among = SquaredDistances::from_source(&space, &cx)?.into_distances();
        prop_assert_eq!(among, Matrix::from_fn(n, n, |i, j| edits(&rows[i], &rows[j])));
        let query = space.query(&texts(&columns), &cx)?;
        prop_assert_eq!(rows_as(Form::Distance, &query, 0..m, &cx)?, wanted.transposed());
    }

    #[test]
    fn a_band_loses_no_edit_of_long_reads(
        seed: u64, count in prop_oneof![Just(1), 2..11usize], length in 500..3500usize, alphabet in 0..4usize,
    ) {
        let mut random = Random::new(seed);
        let letters = Vec::from_iter(ALPHABETS[alphabet].chars());
        let read = [word(&mut random, length, &letters)];
        let copies = Vec::from_iter((0..count).map(|_| {
            let rate = [0.0, 0.01, 0.03, 0.1, 1.0][random.index(5)];
            mutated(&mut random, &read[0], rate, &letters)
        }));
        let cx = Context::new().with_threads(1);
        let table = tabulate(&Alignment::levenshtein(), Quantity::Cost, &texts(&read), &texts(&copies), &cx)?;
        prop_assert_eq!(table.into_vec(), Vec::from_iter(copies.iter().map(|copy| edits(&read[0], copy))));
    }

    #[test]
    fn the_best_alignment_is_that_of_a_plain_traceback(
        seed: u64, length in prop_oneof![0..12usize, 0..300usize, 300..900usize], alphabet in 0..4usize,
        rate in prop_oneof![Just(0.0), Just(0.05), Just(0.4), Just(1.0)], scoring in 0..5usize,
        gaps in prop_oneof![Just((11.0, 1.0)), Just((0.0, 0.0)), Just((1.0, 2.0)), Just((2.0, 0.0)), Just((0.7, 0.1))],
    ) {
        let mut random = Random::new(seed);
        let letters = Vec::from_iter(ALPHABETS[alphabet].chars());
        let x = word(&mut random, length, &letters);
        let y = mutated(&mut random, &x, rate, &letters);
        let scores = [(2.0, -3.0), (0.3, -0.1), (4e7, -3e7), (-1.0, -2.0)];
        let scoring = match scores.get(scoring) {
            // Beside huge scores, rounding would decide between fractional gaps.
            Some(&(same, different)) if same < 1e7 || gaps.1 != 0.1 => Scoring::equality(same, different)?,
            _ => Scoring::blosum62(),
        };
        let cx = Context::new();
        for local in [true, false] {
            check_mapping([&x, &y], &scoring, gaps, local, &cx);
        }
        check_mapping([&x, &y], &Scoring::equality(0.0, -1.0)?, (1.0, 1.0), false, &cx);
    }
}

#[test]
fn tiles_within_tiles_and_lopsided_tables_give_the_same_alignment() -> Result<()> {
    let mut random = Random::new(1);
    let letters = ['A', 'C', 'G', 'T'];
    let read = word(&mut random, 2600, &letters);
    let genome = word(&mut random, 9000, &letters);
    let near = mutated(&mut random, &read, 0.1, &letters);
    let part = mutated(&mut random, &genome[5000..5200], 0.1, &letters);
    let many_letters = Vec::from_iter(('一'..).take(300));
    let verse = word(&mut random, 600, &many_letters);
    let variant = mutated(&mut random, &verse, 0.2, &many_letters);
    let cx = Context::new().with_threads(3);
    let scoring = Scoring::equality(5.0, -4.0)?;
    for [x, y] in [[&read, &near], [&genome, &part], [&part, &genome], [&verse, &variant]] {
        check_mapping([x, y], &scoring, (11.0, 1.0), true, &cx);
        check_mapping([x, y], &scoring, (11.0, 1.0), false, &cx);
        check_mapping([x, y], &Scoring::equality(0.0, -1.0)?, (1.0, 1.0), false, &cx);
    }

    // A small budget takes fewer, larger tiles.
    let [x, y] = [&genome, &mutated(&mut random, &genome, 0.1, &letters)].map(String::from_iter);
    let global = Alignment::global(scoring);
    assert_eq!(
        global.mapping(&x, &y, &cx.clone().with_memory(6 << 20))?,
        global.mapping(&x, &y, &cx)?
    );
    Ok(())
}

#[test]
fn costs_near_the_ends_of_sixteen_bits_are_exact() -> Result<()> {
    let mut random = Random::new(2);
    let letters = ['A', 'C'];
    let x = word(&mut random, 150, &letters);
    let cx = Context::new();
    for y in [x.clone(), mutated(&mut random, &x, 0.3, &letters), vec!['G'; 170], vec!['G'; 3]] {
        for (same, different, gaps) in [
            (200.0, -300.0, (11.0, 1.0)),
            (213.0, -1.0, (11.0, 1.0)),
            (220.0, -1.0, (11.0, 1.0)),
            (0.0, -9000.0, (5000.0, 25.0)),
            (100.0, -100.0, (2.0, 50.0)),
            (1.0, -250.0, (120.0, 99.0)),
        ] {
            for local in [true, false] {
                check_mapping([&x, &y], &Scoring::equality(same, different)?, gaps, local, &cx);
            }
        }
    }
    Ok(())
}

#[test]
fn a_few_edits_take_the_same_path_as_a_plain_traceback() -> Result<()> {
    let mut random = Random::new(3);
    let unit = Scoring::equality(0.0, -1.0)?;
    for case in 0..600 {
        let letters = Vec::from_iter(ALPHABETS[case % 4].chars());
        let x = word(&mut random, case % 53, &letters);
        let y = mutated(&mut random, &x, 0.3, &letters);
        check_mapping([&x, &y], &unit, (1.0, 1.0), false, &Context::new());
    }
    Ok(())
}

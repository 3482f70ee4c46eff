//! Every tier, on every instruction set, against the plain recursion.

use proptest::prelude::*;
use sch_base::Matrix;
use sch_base::random::Random;

use super::*;
use crate::ground::Ground;
use crate::series::{Dtw, Gak};
use crate::sets::Assignment;
use crate::strings::{Alignment, Scoring};
use crate::trees::{Tree, TreeEdit};

/// Compares the first object with all, in groups and alone: by the tiers in turn, and by each of them
/// on its own. The last tier must give a result for every pair that can share lanes, up to a kernel of e^±10¹⁴.
#[track_caller]
fn check<F: Family>(family: &F, objects: &[F::Object]) {
    let cx = Context::new();
    let prepared: Vec<_> = objects.iter().map(|object| family.prepare(object).unwrap()).collect();
    let x = &prepared[0];
    let others = Vec::from_iter(&prepared);
    let wanted: Vec<f64> = others.iter().map(|y| family.plain(x, y, &cx).unwrap()).collect();
    let tiers = family.tiers();
    for (isa, tiers) in Isa::all()
        .into_iter()
        .flat_map(|isa| tiers.chunks(1).chain([tiers]).map(move |tiers| (isa, tiers)))
    {
        let together = schedule(family, isa, tiers, x, &others, &cx).unwrap();
        let alone =
            others.iter().take(3).map(|y| schedule(family, isa, tiers, x, &[y], &cx).unwrap()[0]);
        for (k, got) in together.into_iter().enumerate().chain(alone.enumerate()) {
            let want = wanted[k];
            let scale = wanted[k].abs().max(family.temperature());
            let close = got == want || (got - want).abs() <= 1e-11 * scale && want.is_finite();
            assert!(close, "object {k} by {tiers:?} on {isa:?}: {got:e}, not {want:e}");
        }
    }
    let y = others[others.len() - 1];
    let in_range = wanted[others.len() - 1].abs() < 1e14 * family.temperature();
    if family.workload(x, y).class.is_some() && (in_range || family.temperature() == 0.0) {
        assert!(gives_result(family, tiers[tiers.len() - 1], x, y));
    }
}

fn gives_result<F: Family>(family: &F, tier: Tier, x: &F::Prepared, y: &F::Prepared) -> bool {
    let group = Group { x, others: &[y, y], cx: &Context::new() };
    Isa::detect()
        .run(Call { family, tier, group, shared: &mut Default::default() })
        .unwrap()
        .get(1)
        .is_some_and(Option::is_some)
}

/// A random walk, with now and then a point far away.
fn walk(random: &mut Random, length: usize, channels: usize, outliers: f64) -> Matrix {
    let mut level = vec![0.0; channels];
    Matrix::from_fn(length, channels, |_, channel| {
        level[channel] += 0.3 * random.normal();
        level[channel] + if random.uniform() < outliers { 1e4 } else { 0.0 }
    })
}

fn word(random: &mut Random, length: usize, letters: &str) -> String {
    let letters: Vec<char> = letters.chars().collect();
    (0..length).map(|_| letters[random.index(letters.len())]).collect()
}

/// From a path, at a `branching` of 0, to a bush.
fn tree(random: &mut Random, size: usize, branching: f64) -> Tree {
    let mut subtrees = 0;
    let nodes = (1..=size).map(|node| {
        let forks = random.uniform() < branching;
        let children = if node == size {
            subtrees
        } else if forks {
            random.index(subtrees.min(3) + 1) * random.index(2)
        } else {
            subtrees.min(1)
        };
        subtrees = subtrees + 1 - children;
        (word(random, 1, "abc"), children)
    });
    Tree::from_postorder(nodes).unwrap()
}

fn temperatures() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), (-5.0..5.0f64).prop_map(|power| 10f64.powf(power)), 0.1..3.0f64]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: proptest::test_runner::RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn series(
        seed: u64,
        temperature in temperatures(),
        count in 1..11usize,
        (shortest, spread) in (1..70usize, prop_oneof![Just(1), 2..60usize]),
        channels in 1..4usize,
        outliers in prop_oneof![Just(0.0), Just(0.02)],
        band in proptest::option::of(0..30usize),
    ) {
        let mut random = Random::new(seed);
        let lengths: Vec<usize> = (0..count).map(|_| shortest + random.index(spread)).collect();
        let series: Vec<Matrix> = lengths.iter().map(|&n| walk(&mut random, n, channels, outliers)).collect();
        for ground in [Ground::squared(), Ground::euclidean()] {
            let dtw = Dtw::new().with_ground(ground).with_band(band.unwrap_or(usize::MAX));
            check(&dtw.with_temperature(temperature).unwrap(), &series);
        }
        let gak = Gak::new(if temperature > 0.0 { temperature } else { 1.0 }).unwrap();
        let order = band.map(|band| band as f64 + [1.0, 0.5, 1e-3][random.index(3)]);
        check(&order.into_iter().try_fold(gak, Gak::with_triangle).unwrap(), &series);
    }

    #[test]
    fn strings(
        seed: u64,
        temperature in prop_oneof![Just(0.0), temperatures()],
        count in 1..40usize,
        longest in 1..60usize,
        gaps in prop_oneof![Just((11.0, 1.0)), Just((0.0, 0.0)), Just((1.5, 1.5)), (2.0..9.0f64, 0.0..2.0f64)],
        scoring in 0..4usize,
    ) {
        let mut random = Random::new(seed);
        let (scoring, letters) = match scoring {
            0 => (Scoring::blosum62(), "ARNDCQEGHILKMFPSTWYV*"),
            1 => (Scoring::equality(2.0, -3.0).unwrap(), "ACé日"),
            2 => (Scoring::equality(3000.0, -2000.0).unwrap(), "AC"),
            _ => (Scoring::equality(-0.1, -0.7).unwrap(), "ACG"),
        };
        let lengths: Vec<usize> = (0..count).map(|_| random.index(longest + 1)).collect();
        let words: Vec<String> = lengths.iter().map(|&n| word(&mut random, n, letters)).collect();
        for alignment in [Alignment::local(scoring.clone()), Alignment::global(scoring)] {
            let alignment = alignment.with_gaps(gaps.0, gaps.1).unwrap();
            check(&alignment.with_temperature(temperature).unwrap(), &words);
        }
    }

    #[test]
    fn edits(seed: u64, count in 1..12usize, longest in prop_oneof![1..140usize, 120..1100usize]) {
        let mut random = Random::new(seed);
        let lengths: Vec<usize> = (0..count).map(|_| random.index(longest + 1)).collect();
        let letters = ["ab", "abcdefé日本"][random.index(2)];
        let (edits, cx) = (Alignment::levenshtein(), Context::new());
        let words = Vec::from_iter(lengths.iter().map(|&n| edits.prepare(&word(&mut random, n, letters)).unwrap()));
        let wanted = Vec::from_iter(words.iter().map(|y| edits.plain(&words[0], y, &cx).unwrap()));
        for isa in Isa::all() {
            prop_assert_eq!(&edits.costs_on(isa, &words[0], &Vec::from_iter(&words), &cx)?, &wanted);
        }
    }

    #[test]
    fn sets(
        seed: u64,
        temperature in temperatures().prop_filter("a sum", |temperature| *temperature > 0.0),
        count in 1..11usize,
        size in 2..8usize,
        unmatched in proptest::option::of(0.0..3.0f64),
        outliers in prop_oneof![Just(0.0), Just(0.05)],
    ) {
        let mut random = Random::new(seed);
        let sizes: Vec<usize> = (0..count).map(|k| size - unmatched.map_or(0, |_| k % 3)).collect();
        let sets: Vec<Matrix> = sizes.iter().map(|&n| walk(&mut random, n, 2, outliers)).collect();
        for ground in [Ground::euclidean(), Ground::squared(), Ground::custom(|x, y| -x[1] * y[1] / 1e4)] {
            let assignment = unmatched.into_iter().try_fold(Assignment::new(ground), Assignment::with_unmatched);
            check(&assignment.unwrap().with_temperature(temperature).unwrap(), &sets);
        }
    }

    #[test]
    fn trees(seed: u64, temperature in temperatures(), count in 1..11usize, largest in 1..60usize, branching in 0.0..1.2f64) {
        let mut random = Random::new(seed);
        let sizes: Vec<usize> = (0..count).map(|_| 1 + random.index(largest)).collect();
        let trees: Vec<Tree> = sizes.iter().map(|&n| tree(&mut random, n, branching)).collect();
        let code = |label: &str| f64::from(label.as_bytes()[0] - b'a');
        let custom = TreeEdit::new().with_custom_costs(move |a, b| (code(a) - code(b)).abs() - 0.4, move |a| 0.3 + code(a));
        for edit in [TreeEdit::new().with_costs(1.3, 0.8).unwrap(), custom] {
            check(&edit.with_temperature(temperature).unwrap(), &trees);
        }
    }
}

#[test]
fn long_pairs_and_large_alphabets_stay_exact() {
    let mut random = Random::new(0);
    let series = [1500, 1423].map(|length| walk(&mut random, length, 1, 0.0));
    for value in [0.05, 40.0] {
        check(&Gak::new(value).unwrap().with_triangle(200.0).unwrap(), &series);
        check(&Dtw::new().with_band(30).with_temperature(value).unwrap(), &series);
    }
    let letters: Vec<char> = ('0'..='z').collect();
    let scores =
        Matrix::from_fn(letters.len(), letters.len(), |i, j| 3.0 - (i.abs_diff(j) % 7) as f64);
    let words = [90, 70, 80, 85].map(|length| word(&mut random, length, "0AZaz"));
    for temperature in [0.0, 1.0] {
        let large = Alignment::local(Scoring::table(&letters, scores.clone()).unwrap());
        check(&large.with_temperature(temperature).unwrap(), &words[..]);
    }
    let proteins = [420, 390].map(|length| word(&mut random, length, "WCHA"));
    for temperature in [0.0, 0.3, 2.0] {
        check(
            &Alignment::local(Scoring::blosum62()).with_temperature(temperature).unwrap(),
            &proteins,
        );
        let edits = Alignment::global(Scoring::equality(0.0, -2.0).unwrap()).with_gaps(1.0, 1.0);
        check(&edits.unwrap().with_temperature(temperature).unwrap(), &proteins);
    }
}

#[test]
fn the_fastest_tier_takes_ordinary_pairs() {
    fn takes<F: Family>(family: F, [x, y]: &[F::Object; 2]) -> bool {
        gives_result(
            &family,
            family.tiers()[0],
            &family.prepare(x).unwrap(),
            &family.prepare(y).unwrap(),
        )
    }
    let mut random = Random::new(0);
    let series = [300, 280].map(|length| walk(&mut random, length, 1, 0.0));
    assert!(takes(Gak::new(20.0).unwrap(), &series) && !takes(Gak::new(1e-3).unwrap(), &series));
    let proteins = [300, 280].map(|length| word(&mut random, length, "ARNDCQEGHILKMFPSTWYV"));
    let local = Alignment::local(Scoring::blosum62());
    assert!(
        takes(local.clone(), &proteins) && takes(local.with_temperature(2.0).unwrap(), &proteins)
    );
    assert!(takes(Alignment::global(Scoring::blosum62()), &proteins));
    assert!(takes(Alignment::levenshtein().with_temperature(1.0).unwrap(), &proteins));
    assert!(takes(
        TreeEdit::new().with_temperature(1.0).unwrap(),
        &[50, 50].map(|n| tree(&mut random, n, 0.7))
    ));
    let permanent = Assignment::new(Ground::euclidean()).with_temperature(1.0).unwrap();
    assert!(takes(permanent, &[8, 8].map(|n| walk(&mut random, n, 2, 0.0))));
}

#[test]
fn a_copy_costs_exactly_what_the_object_itself_does() {
    let mut random = Random::new(0);
    let cx = Context::new();
    let gak = Gak::new(0.05).unwrap();
    let series: Vec<_> =
        (0..9).map(|k| gak.prepare(&walk(&mut random, 200 - k, 1, 0.0)).unwrap()).collect();
    let costs = gak.costs(&series[0], &Vec::from_iter(&series), &cx).unwrap();
    assert_eq!(costs[0], gak.cost(&series[0], &series[0], &cx).unwrap());
}

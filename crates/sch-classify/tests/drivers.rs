//! The tests of single features, nested terms, and partitions of variation.

use sch_base::random::Random;
use sch_classify::*;

fn design(formula: &str, columns: &[(&str, Variable)]) -> Design {
    Design::new(&formula.parse().unwrap(), columns).unwrap()
}

fn factor(objects: usize, level: impl Fn(usize) -> usize) -> Variable {
    Variable::Factor((0..objects).map(level).collect())
}

fn column(values: &[f64]) -> Matrix {
    Matrix::from_vec(values.len(), 1, values.to_vec()).unwrap()
}

fn effects(values: &[f64], design: &Design, sampling: Sampling) -> Vec<Effect> {
    let found =
        Drivers::new().sampling(sampling).of_measurements(&column(values), design, &Context::new());
    found.unwrap().iter().map(|effects| effects.of_features()[0]).collect()
}

#[track_caller]
fn assert_close(got: f64, wanted: f64, tolerance: f64) {
    assert!((got - wanted).abs() <= tolerance, "{got} is not {wanted}");
}

/// Student's data on two drugs in ten patients, as R has them in `sleep`.
const SLEEP: [f64; 20] = [
    0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0, 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6,
    4.6, 3.4,
];

#[test]
fn two_groups_get_students_test_and_pairs_the_paired_one() {
    let drug = design("drug", &[("drug", factor(20, |i| i / 10))]);
    let apart = effects(&SLEEP, &drug, Sampling::new())[0];
    assert_close(apart.size(), 1.58, 1e-12);
    assert_close(apart.p(), 0.07919, 5e-6);
    assert_close(apart.interval().1, 3.363874, 1e-6);

    assert_close(
        effects(&SLEEP.map(|hours| hours * 1e-200), &drug, Sampling::new())[0].p(),
        apart.p(),
        1e-12,
    );

    let patients = Vec::from_iter((0..20).map(|i| i % 10));
    for sampling in [Sampling::new().with_units(&patients), Sampling::new().with_strata(&patients)]
    {
        let paired = effects(&SLEEP, &drug, sampling)[0];
        assert_close(paired.p(), 0.002833, 5e-7);
        assert_close(paired.interval().0, 0.7001142, 1e-6);
    }
}

#[test]
fn a_term_among_units_is_tested_on_their_means() {
    let thrice = Vec::from_iter((0..60).map(|i| SLEEP[i / 3] + [-7.0, 2.0, 5.0][(i + i / 3) % 3]));
    let drug = design("drug", &[("drug", factor(60, |i| i / 30))]);
    let units = Sampling::new().with_units(&Vec::from_iter((0..60).map(|i| i / 3)));
    assert_close(effects(&thrice, &drug, units)[0].p(), 0.07919, 5e-6);
}

#[test]
fn effects_are_in_the_given_order_and_unit() {
    let dose = Vec::from_iter((0..12).map(|i| 2e4 + 500.0 * (i / 3) as f64));
    // The first object has the last level.
    let soil = |i: usize| 2 - i % 3;
    let values = Vec::from_iter(
        (0..12).map(|i| [0.0, 5.0, -3.0][soil(i)] + [0.01, 0.03, 0.02][soil(i)] * (dose[i] - 2e4)),
    );
    let columns = [("soil", factor(12, soil)), ("dose", Variable::Covariate(dose))];
    let sizes = |formula| {
        Vec::from_iter(
            effects(&values, &design(formula, &columns), Sampling::new()).iter().map(Effect::size),
        )
    };
    // At the mean dose of 20,750, the second soil has gained 15 on the first, and the third 7.5.
    for (formula, wanted) in [
        ("soil * dose", [20.0, 4.5, 0.02, 0.02, 0.01]),
        ("soil / dose", [20.0, 4.5, 0.01, 0.03, 0.02]),
    ] {
        let got = sizes(formula);
        assert_eq!(got.len(), wanted.len());
        got.iter().zip(wanted).for_each(|(got, wanted)| assert_close(*got, wanted, 1e-9));
    }
}

#[test]
fn nested_levels_are_compared_within_their_own_level() {
    let nested =
        design("site/plot", &[("site", factor(8, |i| i / 4)), ("plot", factor(8, |i| i / 2))]);
    let values = column(&[0.0, 2.0, 3.0, 5.0, 10.0, 12.0, 17.0, 19.0]);
    let found = Drivers::new().of_measurements(&values, &nested, &Context::new()).unwrap();
    let level = |column: &str, i: usize| {
        format!("{column}{}", if column == "site" { i / 4 } else { i / 2 })
    };
    let words = Vec::from_iter(found.iter().map(|effects| effects.contrast().in_words(level)));
    assert_eq!(words, ["site1 vs site0", "plot1 vs plot0, in site0", "plot3 vs plot2, in site1"]);
    assert_close(found[2].of_features()[0].size(), 7.0, 1e-12);
    let expanded = |text: &str| text.parse::<Formula>().unwrap().to_string();
    assert_eq!(expanded("a/b/c"), "a + a:b + a:b:c");
    assert_eq!(expanded("(a + b)/c"), "a + b + a:b:c");
}

#[test]
fn q_is_benjamini_and_hochbergs_among_the_features_that_vary() {
    let random = &mut Random::new(1);
    let table = Matrix::from_fn(20, 9, |i, k| {
        if k == 0 { 0.1 } else { random.normal() + 0.2 * (k * (i % 2)) as f64 }
    });
    let arm = design("arm", &[("arm", factor(20, |i| i % 2))]);
    let found = Drivers::new().of_measurements(&table, &arm, &Context::new()).unwrap();
    let (constant, others) = found[0].of_features().split_first().unwrap();
    assert_eq!((constant.size(), constant.p(), constant.q()), (0.0, 1.0, 1.0));
    for effect in others {
        let rank = |p: f64| others.iter().filter(|other| other.p() <= p).count() as f64;
        let later = others.iter().map(Effect::p).filter(|p| *p >= effect.p());
        assert_close(effect.q(), later.map(|p| 8.0 * p / rank(p)).fold(1.0, f64::min), 1e-15);
    }
}

/// A made-up study, in which the first fifth of the taxa are four times as abundant in the second arm.
#[derive(Clone, Copy)]
struct Study {
    taxa: usize,
    /// The deviation of the taxa's usual logarithms.
    unevenness: f64,
    /// The subjects of each arm.
    subjects: [usize; 2],
    visits: usize,
    /// The usual reads of a sample of each arm.
    depths: [f64; 2],
    as_shares: bool,
}

const PLAIN: Study = Study {
    taxa: 100,
    unevenness: 1.0,
    subjects: [20, 20],
    visits: 1,
    depths: [1e4; 2],
    as_shares: false,
};

fn poisson(mean: f64, random: &mut Random) -> f64 {
    if mean > 30.0 {
        return (mean + mean.sqrt() * random.normal()).round().max(0.0);
    }
    let arrivals =
        std::iter::successors(Some(0.0), |time| Some(time - (1.0 - random.uniform()).ln()));
    (arrivals.take_while(|time| *time < mean).count() - 1) as f64
}

impl Study {
    /// The share of the discoveries that are false, and the share of the changed taxa that are found.
    fn run(self, random: &mut Random) -> (f64, f64) {
        let changed = self.taxa / 5;
        let usual = Vec::from_iter((0..self.taxa).map(|_| self.unevenness * random.normal()));
        let arm_of = |subject: usize| usize::from(subject >= self.subjects[0]);
        let mut rows = Vec::new();
        for subject in 0..self.subjects[0] + self.subjects[1] {
            let own = Vec::from_iter((0..self.taxa).map(|k| {
                let fold: f64 = if k < changed && arm_of(subject) == 1 { 4.0 } else { 1.0 };
                usual[k] + fold.ln() + 0.7 * random.normal()
            }));
            for _ in 0..self.visits {
                let amounts =
                    Vec::from_iter(own.iter().map(|level| (level + 0.3 * random.normal()).exp()));
                let depth = self.depths[arm_of(subject)] * (0.5 * random.normal()).exp();
                let scale = depth / amounts.iter().sum::<f64>();
                let counts =
                    Vec::from_iter(amounts.iter().map(|amount| poisson(scale * amount, random)));
                let unit = if self.as_shares { counts.iter().sum() } else { 1.0 };
                rows.push(Vec::from_iter(counts.iter().map(|count| count / unit)));
            }
        }
        let table = SparseMatrix::from_dense(&Matrix::from_rows(&rows).unwrap()).unwrap();
        let subjects = Vec::from_iter((0..rows.len()).map(|i| i / self.visits));
        let arm = design("arm", &[("arm", factor(rows.len(), |i| arm_of(subjects[i])))]);
        let sampling =
            if self.visits > 1 { Sampling::new().with_units(&subjects) } else { Sampling::new() };
        let found = Drivers::new()
            .sampling(sampling)
            .of_compositions(&table, &arm, &Context::new())
            .unwrap();
        let count =
            |effects: &[Effect]| effects.iter().filter(|effect| effect.q() <= 0.05).count() as f64;
        let (right, wrong) = found[0].of_features().split_at(changed);
        (count(wrong) / (count(right) + count(wrong)).max(1.0), count(right) / changed as f64)
    }
}

#[test]
fn the_false_discovery_rate_holds() {
    const RUNS: u32 = 60;
    let sparse = Study { taxa: 400, unevenness: 2.5, depths: [2e3; 2], ..PLAIN };
    for (name, study, least_power) in [
        ("a bloom", PLAIN, 0.95),
        ("sparse taxa", sparse, 0.2),
        ("sparse shares", Study { as_shares: true, ..sparse }, 0.2),
        ("one arm twice as deep", Study { depths: [2e3, 4e3], ..sparse }, 0.2),
        ("the other arm twice as deep", Study { depths: [4e3, 2e3], ..sparse }, 0.2),
        ("arms of unequal sizes", Study { subjects: [50, 8], ..sparse }, 0.05),
        ("repeated samples", Study { subjects: [8, 8], visits: 4, ..PLAIN }, 0.5),
    ] {
        let random = &mut Random::new(7);
        let runs = Vec::from_iter((0..RUNS).map(|_| study.run(random)));
        let rate = runs.iter().map(|(rate, _)| rate).sum::<f64>() / f64::from(RUNS);
        let power = runs.iter().map(|(_, power)| power).sum::<f64>() / f64::from(RUNS);
        println!("{name}: {rate:.3} false, {power:.3} found");
        // Two standard errors above 5%.
        assert!(rate <= 0.065 && power >= least_power, "{name}: {rate} false, {power} found");
    }
}

#[test]
fn the_parts_of_a_partition_follow_from_the_fits_of_all_combinations() {
    let cx = &Context::new();
    let random = &mut Random::new(3);
    let columns = ["a", "b", "c"]
        .map(|name| (name, Vec::from_iter((0..30).map(|i| (i / 10) as f64 + random.normal()))));
    let points = Matrix::from_fn(30, 3, |i, k| columns[k].1[i] + random.normal());
    let space = PointSpace::new(points, &VectorMeasure::Euclidean, cx).unwrap();
    let columns = columns.map(|(name, values)| (name, Variable::Covariate(values)));
    let test = Permanova::new().permutations(99);
    let adjusted = |formula: &str| {
        let fit = test.model(&space, &design(formula, &columns), None, None, cx).unwrap();
        1.0 - (1.0 - fit.model().explained()) * 29.0 / (29 - fit.model().freedom()) as f64
    };
    let parts =
        test.partition(&space, &["a", "b", "c"].map(|set| design(set, &columns)), cx).unwrap();
    assert_close(parts.unique()[1], adjusted("a + b + c") - adjusted("a + c"), 1e-12);
    assert_close(parts.residual(), 1.0 - adjusted("a + b + c"), 1e-12);
    for (set, name) in ["a", "b", "c"].into_iter().enumerate() {
        let within = parts.fractions().into_iter().filter(|(sets, _)| sets.contains(&set));
        assert_close(within.map(|(_, size)| size).sum(), adjusted(name), 1e-12);
    }
    let aliased =
        test.partition(&space, &["a", "a + b"].map(|set| design(set, &columns)), cx).unwrap();
    assert!(aliased.tests()[0].is_none() && aliased.tests()[1].is_some());
}

#[test]
fn sides_without_common_taxa_are_compared_by_their_shares() {
    let random = &mut Random::new(5);
    // The first arm has only the first ten taxa, and the second only the other thirty.
    let counts = Matrix::from_fn(20, 40, |i, k| match (i % 2, k < 10) {
        (0, true) => poisson(300.0, random),
        (1, false) => poisson(100.0, random),
        _ => 0.0,
    });
    let arm = design("arm", &[("arm", factor(20, |i| i % 2))]);
    let found = Drivers::new()
        .of_compositions(&SparseMatrix::from_dense(&counts).unwrap(), &arm, &Context::new())
        .unwrap();
    assert!(found[0].is_of_shares());
    assert_close(found[0].of_features()[0].size(), -601f64.log2(), 0.1);
    assert_close(found[0].of_features()[39].size(), 201f64.log2(), 0.1);
}

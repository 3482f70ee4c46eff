//! Designs against least squares and enumeration, and the level of each test under its null hypothesis.

use sch_base::random::Random;
use sch_base::vectors::dot;
use sch_classify::Variable::{Covariate, Factor};
use sch_classify::*;
use sch_core::internal::linalg::Cholesky;

fn space(points: Matrix) -> PointSpace {
    PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn line(values: &[f64]) -> PointSpace {
    space(Matrix::from_fn(values.len(), 1, |i, _| values[i]))
}

fn design(formula: &str, columns: &[(&str, Variable)]) -> Design {
    Design::new(&formula.parse().unwrap(), columns).unwrap()
}

/// The values less their regression on independent columns, from the normal equations.
fn residuals(values: &[f64], columns: &[Vec<f64>]) -> Vec<f64> {
    let gram = Matrix::from_fn(columns.len(), columns.len(), |a, b| dot(&columns[a], &columns[b]));
    let (factor, mut slopes) = (
        Cholesky::new(gram, None).unwrap().unwrap(),
        Matrix::from_fn(1, columns.len(), |_, k| dot(&columns[k], values)),
    );
    factor.solve(&mut slopes);
    factor.solve_transposed(&mut slopes);
    (0..values.len())
        .map(|i| {
            values[i]
                - columns.iter().zip(slopes.row(0)).map(|(own, slope)| slope * own[i]).sum::<f64>()
        })
        .collect()
}

fn left_by(values: &[f64], columns: &[Vec<f64>]) -> f64 {
    residuals(values, columns).iter().map(|x| x * x).sum()
}

fn permutations(items: &[usize]) -> Vec<Vec<usize>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting = |k: usize| {
        permutations(&[&items[..k], &items[k + 1..]].concat())
            .into_iter()
            .map(move |rest| [&[items[k]], &rest[..]].concat())
    };
    (0..items.len()).flat_map(starting).collect()
}

#[test]
fn formulas_expand_as_in_r() {
    for (text, terms) in [
        ("a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("~ b:a + (a + a) + soil type", "a + soil type + b:a"),
        ("(a + b):factor(`x+y`)", "a:factor(`x+y`) + b:factor(`x+y`)"),
    ] {
        assert_eq!(text.parse::<Formula>().unwrap().to_string(), terms);
    }
    for text in [
        "",
        "a +",
        "(a",
        "a)",
        "log(a)",
        "`a",
        "a ** b",
        "a/b",
        &"(".repeat(9999),
        "a*b*c*d*e*f*g*h*i",
    ] {
        assert_eq!(text.parse::<Formula>().unwrap_err().kind(), ErrorKind::InvalidParameter);
    }
}

#[test]
fn sums_of_squares_are_those_of_least_squares() -> Result<()> {
    let (n, random, cx) = (23, &mut Random::new(1), Context::new());
    let (levels, x) = (
        Vec::from_iter((0..n).map(|i| (i * i + i / 7) % 3)),
        Vec::from_iter((0..n).map(|_| random.normal())),
    );
    let y = Vec::from_iter((0..n).map(|i| levels[i] as f64 * x[i] + random.normal()));
    let dummy = |level: usize, times: &[f64]| {
        Vec::from_iter((0..n).map(|i| f64::from(levels[i] == level) * times[i]))
    };
    let one = vec![1.0; n];
    let (of_a, of_x, of_both) =
        (vec![dummy(1, &one), dummy(2, &one)], vec![x.clone()], vec![dummy(1, &x), dummy(2, &x)]);
    let left = |parts: &[&[Vec<f64>]]| left_by(&y, &[&[one.clone()][..], &parts.concat()].concat());
    let (additive, full) = (left(&[&of_a, &of_x]), left(&[&of_a, &of_x, &of_both]));
    // A covariate as far from 0 as a date is gives the same.
    let columns =
        [("a", Factor(levels.clone())), ("x", Covariate(x.iter().map(|x| x + 2e7).collect()))];
    for (order, of_first) in
        [(Order::Sequence, left(&[]) - left(&[&of_a])), (Order::Others, left(&[&of_x]) - additive)]
    {
        let anova = Permanova::new().terms(&line(&y), &design("a * x", &columns), order, &cx)?;
        let wanted =
            [("a", 2, of_first), ("x", 1, left(&[&of_a]) - additive), ("a:x", 2, additive - full)];
        for (term, (name, freedom, squares)) in anova.terms().iter().zip(wanted) {
            assert_eq!((term.name(), term.freedom()), (name, freedom));
            assert!((term.squares() - squares).abs() < 1e-6, "{name}");
            assert!((term.f().unwrap() - squares / freedom as f64 / (full / 17.0)).abs() < 1e-6);
        }
        assert!(
            anova.residual().0 == 17
                && (anova.adjusted() - (1.0 - full / 17.0 / (left(&[]) / 22.0))).abs() < 1e-7
        );
    }
    // Without its margins, a slope for each level goes through the covariate's own origin.
    let slopes = design("a:x", &[("a", Factor(levels.clone())), ("x", Covariate(x.clone()))]);
    let anova = Permanova::new().terms(&line(&y), &slopes, Order::Others, &cx)?;
    assert!((anova.residual().1 - left(&[&of_x, &of_both])).abs() < 1e-10);
    Ok(())
}

/// Each object's leverage under independent columns.
fn leverages(columns: &[Vec<f64>]) -> Vec<f64> {
    let n = columns[0].len();
    let unit = |i: usize| Vec::from_iter((0..n).map(|j| f64::from(i == j)));
    (0..n).map(|i| 1.0 - residuals(&unit(i), columns)[i]).collect()
}

/// The robust and the classical statistic of what the `full` model adds to the `reduced` one.
fn statistics(y: &[f64], reduced: &[Vec<f64>], full: &[Vec<f64>]) -> [f64; 2] {
    let term = left_by(y, reduced) - left_by(y, full);
    let left = residuals(y, full);
    let [before, after] = [reduced, full].map(leverages);
    let noise = (0..y.len()).map(|i| (after[i] - before[i]) * left[i].powi(2) / (1.0 - after[i]));
    [term / noise.sum::<f64>(), term / left_by(y, full)]
}

/// For each statistic, the share of the shuffles that reach the observed one.
fn shares_reaching(observed: [f64; 2], shuffled: &[[f64; 2]]) -> [f64; 2] {
    let hits = |k: usize| shuffled.iter().filter(|one| one[k] >= observed[k] - 1e-9).count();
    [0, 1].map(|k| hits(k) as f64 / shuffled.len() as f64)
}

#[test]
fn p_is_that_of_all_shuffles_of_the_residuals_within_blocks() -> Result<()> {
    let y = [3.1, 0.2, 4.4, 2.0, 11.5, 9.1, 13.0, 12.2];
    let z = vec![1.0, 0.0, 2.0, 2.5, 3.0, 4.0, 6.0, 3.5];
    let x = vec![2.0, 1.0, 2.0, 0.0, 5.0, 1.0, 4.0, 4.5];
    let second_block = Vec::from_iter((0..8).map(|i| f64::from(i >= 4)));
    let full = [vec![1.0; 8], second_block, z.clone(), x.clone()];
    let reduced = &full[..3];
    let left = residuals(&y, reduced);
    let mut shuffled = Vec::new();
    for first in permutations(&[0, 1, 2, 3]) {
        for second in permutations(&[4, 5, 6, 7]) {
            let moved = Vec::from_iter(first.iter().chain(&second).map(|&i| left[i]));
            shuffled.push(statistics(&moved, reduced, &full));
        }
    }

    let test = Permanova::new().strata(&[0, 0, 0, 0, 1, 1, 1, 1]);
    let both = design("z + x", &[("z", Covariate(z)), ("x", Covariate(x))]);
    let anova = test.terms(&line(&y), &both, Order::Others, &Context::new())?;
    let got = anova.terms()[1].significance().unwrap();
    assert_eq!(
        [got.p(), got.classical_p()],
        shares_reaching(statistics(&y, reduced, &full), &shuffled)
    );
    assert!(got.is_exact() && got.distinct_shuffles() == 576.0);
    Ok(())
}

#[test]
fn p_is_that_of_all_shuffles_of_whole_units() -> Result<()> {
    let units = [0, 0, 0, 1, 2, 2, 3, 4, 4, 4, 4, 5, 6];
    let y = [1.0, 2.0, 0.0, 4.0, 2.5, 3.0, 3.5, 5.0, 4.0, 6.0, 3.0, 1.5, 9.0];
    // The noise is the sum over the units of their summed residuals, squared, over 1 − their share of the arm.
    let statistics = |arms: &[usize]| {
        let full = [vec![1.0; 13], units.iter().map(|&unit| arms[unit] as f64).collect()];
        let left = residuals(&y, &full);
        let term = left_by(&y, &full[..1]) - left_by(&y, &full);
        let of_unit = |unit: usize| {
            let samples = || (0..13).filter(|&i| units[i] == unit);
            let in_arm = units.iter().filter(|&&other| arms[other] == arms[unit]).count() as f64;
            let sum: f64 = samples().map(|i| left[i]).sum();
            (1.0 / in_arm - 1.0 / 13.0) * sum * sum / (1.0 - samples().count() as f64 / in_arm)
        };
        [term / (0..7).map(of_unit).sum::<f64>(), term / left_by(&y, &full)]
    };
    let arms = [0, 0, 0, 1, 1, 1, 1];
    let shuffled = Vec::from_iter(permutations(&arms).iter().map(|arms| statistics(arms)));
    let groups = units.map(|unit| arms[unit]);
    let comparison = Permanova::new().units(&units).test(&line(&y), &groups, &Context::new())?;
    let got = comparison.location().significance();
    assert_eq!([got.p(), got.classical_p()], shares_reaching(statistics(&arms), &shuffled));
    Ok(())
}

#[test]
fn a_term_among_units_has_the_f_of_their_means() -> Result<()> {
    let y = normals(36, &mut Random::new(4));
    let means = Vec::from_iter(y.chunks(3).map(|samples| samples.iter().sum::<f64>() / 3.0));
    let ages = normals(12, &mut Random::new(5));
    let columns = |samples: usize| {
        let subjects = || (0..12 * samples).map(move |i| i / samples);
        [
            ("arm", Factor(subjects().map(|subject| usize::from(subject < 5)).collect())),
            ("age", Covariate(subjects().map(|subject| ages[subject]).collect())),
            ("visit", Factor((0..12 * samples).map(|i| i % samples).collect())),
        ]
    };
    let cx = Context::new();
    let of_means = Permanova::new().terms(
        &line(&means),
        &design("arm + age", &columns(1)),
        Order::Others,
        &cx,
    )?;
    let test = Permanova::new().units(&Vec::from_iter((0..36).map(|i| i / 3)));
    let got =
        test.terms(&line(&y), &design("arm + age + visit", &columns(3)), Order::Others, &cx)?;
    for (got, want) in got.terms().iter().zip(of_means.terms()) {
        assert!(
            (got.f().unwrap() - want.f().unwrap()).abs() < 1e-10 && got.residual_freedom() == 9
        );
    }
    assert!(!got.terms()[2].moves_units() && got.terms()[2].residual_freedom() == 31);
    Ok(())
}

#[test]
fn distances_that_differ_only_by_rounding_have_one_rank() -> Result<()> {
    let first = [28.0, 35.0, 43.0, 42.0, 63.0, 49.0, 56.0, 21.0];
    let second = line(&[1.0, 4.0, 2.0, 8.0, 5.0, 7.0, 3.0, 9.0]);
    let in_unit = |unit: f64| {
        Relate::new()
            .test(&line(&first.map(|x| x * unit)), &second, &Context::new())
            .map(|found| found.spearman())
    };
    assert_eq!([in_unit(0.1)?, in_unit(0.254)?], [in_unit(1.0)?; 2]);
    Ok(())
}

/// Simulates a null hypothesis, and requires p to be at most 0.05 and 0.25 as often as it should, to within
/// three and a half standard errors.
#[track_caller]
fn holds_its_level(p: impl Fn(&mut Random, Permanova, &Context) -> Result<Option<f64>>) {
    const TRIALS: u64 = 600;
    let cx = Context::new().with_threads(1);
    let trial = |seed: u64| {
        p(&mut Random::stream(77, seed), Permanova::new().permutations(99).seed(seed), &cx)
            .unwrap()
            .unwrap()
    };
    let all = Vec::from_iter((0..TRIALS).map(trial));
    for level in [0.05, 0.25] {
        let share = all.iter().filter(|p| **p <= level + 1e-9).count() as f64 / TRIALS as f64;
        assert!(
            (share - level).abs() < 3.5 * (level * (1.0 - level) / TRIALS as f64).sqrt(),
            "{share} at the level {level}"
        );
    }
}

/// Objects in three dimensions, about these means.
fn noisy(means: &[f64], random: &mut Random) -> PointSpace {
    space(Matrix::from_fn(means.len(), 3, |i, _| means[i] + random.normal()))
}

fn normals(count: usize, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| random.normal()).collect()
}

#[test]
fn a_confounded_covariate_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let age = normals(24, random);
        let dose = age.iter().map(|own| own + 0.5 * random.normal()).collect();
        let objects = noisy(&Vec::from_iter(age.iter().map(|own| 4.0 * own)), random);
        Ok(test
            .terms(
                &objects,
                &design("dose + age", &[("age", Covariate(age)), ("dose", Covariate(dose))]),
                Order::Others,
                cx,
            )?
            .terms()[0]
            .p())
    });
}

#[test]
fn an_interaction_beside_main_effects_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let (a, b) = (
            Vec::from_iter((0..26).map(|i| i % 3)),
            Vec::from_iter((0..26).map(|i| usize::from(i % 4 == 0))),
        );
        let objects = noisy(&Vec::from_iter((0..26).map(|i| (3 * a[i] + 5 * b[i]) as f64)), random);
        Ok(test
            .terms(
                &objects,
                &design("a * b", &[("a", Factor(a)), ("b", Factor(b))]),
                Order::Sequence,
                cx,
            )?
            .terms()[2]
            .p())
    });
}

#[test]
fn a_paired_design_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let (subjects, levels) = (Vec::from_iter((0..28).map(|i| i / 2)), normals(14, random));
        let objects =
            noisy(&Vec::from_iter(subjects.iter().map(|&own| 10.0 * levels[own])), random);
        Ok(Some(
            test.strata(&subjects)
                .test(&objects, &[0, 1].repeat(14), cx)?
                .location()
                .permutation_p(),
        ))
    });
}

#[test]
fn strata_that_are_confounded_with_both_terms_hold_the_level() {
    holds_its_level(|random, test, cx| {
        let (blocks, levels) = (Vec::from_iter((0..36).map(|i| i / 9)), normals(4, random));
        let z = Vec::from_iter(blocks.iter().map(|&own| levels[own] + random.normal()));
        let x = z.iter().map(|own| own + 0.6 * random.normal()).collect();
        let objects =
            noisy(&Vec::from_iter((0..36).map(|i| 6.0 * levels[blocks[i]] + 2.0 * z[i])), random);
        let both = design("z + x", &[("z", Covariate(z)), ("x", Covariate(x))]);
        Ok(test.strata(&blocks).terms(&objects, &both, Order::Others, cx)?.terms()[1].p())
    });
}

/// Sixteen subjects with two to four visits each, whose age matters, and whose arm goes with their age.
fn trial_of_subjects(
    term: usize,
) -> impl Fn(&mut Random, Permanova, &Context) -> Result<Option<f64>> {
    move |random, test, cx| {
        let visits = Vec::from_iter(
            (0..16).flat_map(|subject| (0..2 + subject % 3).map(move |visit| (subject, visit))),
        );
        let (subjects, visit): (Vec<usize>, Vec<usize>) = visits.into_iter().unzip();
        let (own, ages) = (normals(48, random), normals(16, random));
        let arms = Vec::from_iter(
            (0..16).map(|k| usize::from(k == 0 || k > 1 && ages[k] + random.normal() > 0.0)),
        );
        let mean = |i: usize, k: usize| {
            3.0 * (own[3 * subjects[i] + k] + ages[subjects[i]]) + visit[i] as f64
        };
        let objects =
            space(Matrix::from_fn(subjects.len(), 3, |i, k| mean(i, k) + random.normal()));
        let columns = [
            ("age", Covariate(subjects.iter().map(|&k| ages[k]).collect())),
            ("arm", Factor(subjects.iter().map(|&k| arms[k]).collect())),
            ("visit", Covariate(visit.iter().map(|&k| k as f64).collect())),
        ];
        let anova = test.units(&subjects).strata(&subjects).terms(
            &objects,
            &design("age + arm * visit", &columns),
            Order::Others,
            cx,
        )?;
        Ok(anova.terms()[term].p())
    }
}

#[test]
fn a_term_among_units_of_unequal_sizes_holds_its_level() {
    holds_its_level(trial_of_subjects(1));
}

#[test]
fn its_interaction_within_the_units_holds_its_level() {
    holds_its_level(trial_of_subjects(3));
}

#[test]
fn an_interaction_holds_its_level_though_each_unit_has_a_course_of_its_own() {
    holds_its_level(|random, test, cx| {
        let (subjects, slopes) = (Vec::from_iter((0..48).map(|i| i / 4)), normals(12, random));
        let (arm, time) =
            (Vec::from_iter((0..48).map(|i| i / 24)), Vec::from_iter((0..48).map(|i| i % 4)));
        let objects = noisy(
            &Vec::from_iter(
                (0..48).map(|i| (4 * arm[i]) as f64 + (1.0 + 2.0 * slopes[i / 4]) * time[i] as f64),
            ),
            random,
        );
        let both = design("arm * time", &[("arm", Factor(arm)), ("time", Factor(time))]);
        Ok(test
            .units(&subjects)
            .strata(&subjects)
            .terms(&objects, &both, Order::Others, cx)?
            .terms()[2]
            .p())
    });
}

#[test]
fn many_features_and_small_strata_hold_the_level() {
    holds_its_level(|random, test, cx| {
        let (subjects, own) = (Vec::from_iter((0..32).map(|i| i / 4)), normals(8 * 40, random));
        let objects =
            space(Matrix::from_fn(32, 40, |i, k| 3.0 * own[i / 4 * 40 + k] + random.normal()));
        let both = design(
            "time + x",
            &[
                ("time", Factor((0..32).map(|i| i % 4).collect())),
                ("x", Covariate(normals(32, random))),
            ],
        );
        Ok(test.strata(&subjects).terms(&objects, &both, Order::Others, cx)?.terms()[1].p())
    });
}

#[test]
fn units_within_strata_that_are_confounded_with_both_terms_hold_the_level() {
    holds_its_level(|random, test, cx| {
        let (subjects, sites) =
            (Vec::from_iter((0..48).map(|i| i / 2)), Vec::from_iter((0..48).map(|i| i / 12)));
        let (levels, own) = (normals(4, random), normals(24, random));
        let mut covariate = || {
            let values = normals(24, random);
            Covariate((0..48).map(|i| values[i / 2] + levels[i / 12]).collect())
        };
        let both = design("a + b", &[("a", covariate()), ("b", covariate())]);
        let objects =
            noisy(&Vec::from_iter((0..48).map(|i| 5.0 * levels[i / 12] + own[i / 2])), random);
        Ok(test.units(&subjects).strata(&sites).terms(&objects, &both, Order::Others, cx)?.terms()
            [0]
        .p())
    });
}

#[test]
fn strata_that_cut_across_the_units_are_not_taken_for_a_term() -> Result<()> {
    // Three in four samples of each arm are in a batch of its own.
    let (subjects, arms) =
        (Vec::from_iter((0..48).map(|i| i / 4)), Vec::from_iter((0..48).map(|i| i / 24)));
    let (batches, cx) = (
        Vec::from_iter((0..48).map(|i| arms[i] ^ usize::from(i % 4 == 0))),
        Context::new().with_threads(1),
    );
    let mut rejections = 0;
    for seed in 0..200 {
        let objects = noisy(
            &Vec::from_iter(batches.iter().map(|&batch| 8.0 * batch as f64)),
            &mut Random::new(seed),
        );
        let test = Permanova::new().permutations(99).seed(seed).units(&subjects).strata(&batches);
        rejections +=
            usize::from(test.test(&objects, &arms, &cx)?.location().permutation_p() <= 0.05);
    }
    assert!(rejections <= 20, "{rejections}");
    Ok(())
}

#[test]
fn constraints_on_weighted_objects_hold_their_level() {
    holds_its_level(|random, test, cx| {
        let (z, weights) =
            (normals(30, random), Weights::new((0..30).map(|_| random.normal().exp()).collect())?);
        let x =
            design("x", &[("x", Covariate(z.iter().map(|own| own + random.normal()).collect()))]);
        let objects = noisy(&Vec::from_iter(z.iter().map(|own| 3.0 * own)), random);
        Ok(test
            .model(&objects, &x, Some(&design("z", &[("z", Covariate(z))])), Some(&weights), cx)?
            .model()
            .p())
    });
}

#[test]
fn holm_holds_the_level_of_the_least_of_its_pairs() -> Result<()> {
    let (cx, groups) = (Context::new().with_threads(1), Vec::from_iter((0..32).map(|i| i % 4)));
    let mut rejections = 0;
    for seed in 0..300 {
        let pairs = Permanova::new().permutations(239).seed(seed).pairs(
            &noisy(&[0.0; 32], &mut Random::new(seed)),
            &groups,
            &cx,
        )?;
        let least = |of: fn(&PairTest) -> f64| pairs.iter().map(of).fold(1.0, f64::min);
        let adjusted = least(|pair| pair.adjusted_p().unwrap());
        assert_eq!(adjusted, (6.0 * least(|pair| pair.test().unwrap().permutation_p())).min(1.0));
        rejections += usize::from(adjusted <= 0.05);
    }
    assert!((4..=26).contains(&rejections), "{rejections}");
    Ok(())
}

#[test]
fn both_tests_of_two_sides_hold_their_level() {
    for of in [Relation::pearson_p, Relation::spearman_p, Relation::rv_p] {
        holds_its_level(|random, _, cx| {
            let test = Relate::new().permutations(99).seed(random.index(1 << 30) as u64);
            Ok(Some(of(&test.test(&noisy(&[0.0; 12], random), &noisy(&[0.0; 12], random), cx)?)))
        });
    }
}

#[test]
fn on_two_lines_rv_is_the_squared_correlation() -> Result<()> {
    // The covariance of the values is 1/2, and the distances are 1, 3, 2 and 2, 1, 1.
    let relation =
        Relate::new().test(&line(&[0.0, 1.0, 3.0]), &line(&[0.0, 2.0, 1.0]), &Context::new())?;
    let wanted = [0.25 / (7.0 / 3.0), -(0.75f64.sqrt()), -(0.75f64.sqrt())];
    assert!(
        [relation.rv(), relation.pearson(), relation.spearman()]
            .iter()
            .zip(wanted)
            .all(|(got, want)| (got - want).abs() < 1e-14)
    );
    Ok(())
}

#[test]
fn on_a_line_the_spatial_median_is_the_median() -> Result<()> {
    let (values, groups) = ([0.0, 1.0, 9.0, 2.0, 30.0, 5.0, 6.0, 10.0], [0, 0, 0, 0, 0, 1, 1, 1]);
    let found = Permanova::new().about_medians().test(&line(&values), &groups, &Context::new())?;
    assert!((found.radii()[0] - 7.6).abs() < 1e-6 && (found.radii()[1] - 5.0 / 3.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn designs_that_cannot_be_tested_are_refused() {
    let (objects, subjects) =
        (line(&[1.0, 5.0, 2.0, 8.0, 3.0, 3.0, 9.0, 0.0]), [0, 0, 1, 1, 2, 2, 3, 3]);
    let columns = [
        ("subject", Factor(subjects.to_vec())),
        ("visit", Factor([0, 1].repeat(4))),
        ("arm", Factor([0, 0, 1, 1].repeat(2))),
        ("one", Covariate(vec![2.0; 8])),
    ];
    for (test, formula, cause) in [
        (Permanova::new(), "subject * visit", "no residual degrees of freedom"),
        (Permanova::new(), "one", "the same for all objects"),
        (
            Permanova::new().strata(&subjects),
            "visit + arm",
            "\"arm\" is the same within each stratum",
        ),
        (
            Permanova::new().units(&subjects),
            "subject",
            "no residual degrees of freedom among the units",
        ),
        (Permanova::new().strata(&[0, 1]), "visit", "given for 2 of 8"),
    ] {
        let error = test
            .terms(&objects, &design(formula, &columns), Order::Others, &Context::new())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

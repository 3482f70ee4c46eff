//! Under its null hypothesis and equal spreads, each test rejects as often as it should.

mod common;

use common::{design, noisy, normals, space};
use sch_base::random::Random;
use sch_classify::Variable::{Covariate, Factor};
use sch_classify::*;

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

#[test]
fn a_confounded_covariate_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let age = normals(24, random);
        let dose = age.iter().map(|age| age + 0.5 * random.normal()).collect();
        let objects = noisy(&Vec::from_iter(age.iter().map(|age| 4.0 * age)), random);
        let both = design("dose + age", &[("age", Covariate(age)), ("dose", Covariate(dose))]);
        let anova = test.terms(&objects, &both, Order::Others, cx)?;
        Ok(anova.terms()[0].p())
    });
}

#[test]
fn an_interaction_beside_main_effects_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let a = Vec::from_iter((0..26).map(|i| i % 3));
        let b = Vec::from_iter((0..26).map(|i| usize::from(i % 4 == 0)));
        let objects = noisy(&Vec::from_iter((0..26).map(|i| (3 * a[i] + 5 * b[i]) as f64)), random);
        let crossed = design("a * b", &[("a", Factor(a)), ("b", Factor(b))]);
        let anova = test.terms(&objects, &crossed, Order::Sequence, cx)?;
        Ok(anova.terms()[2].p())
    });
}

#[test]
fn a_paired_design_holds_its_level() {
    holds_its_level(|random, test, cx| {
        let subjects = Vec::from_iter((0..28).map(|i| i / 2));
        let levels = normals(14, random);
        let objects =
            noisy(&Vec::from_iter(subjects.iter().map(|&subject| 10.0 * levels[subject])), random);
        let comparison = test.strata(&subjects).test(&objects, &[0, 1].repeat(14), cx)?;
        Ok(Some(comparison.location().permutation_p()))
    });
}

#[test]
fn strata_that_are_confounded_with_both_terms_hold_the_level() {
    holds_its_level(|random, test, cx| {
        let blocks = Vec::from_iter((0..36).map(|i| i / 9));
        let levels = normals(4, random);
        let z = Vec::from_iter(blocks.iter().map(|&block| levels[block] + random.normal()));
        let x = z.iter().map(|z| z + 0.6 * random.normal()).collect();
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
        let of_subjects = normals(48, random);
        let ages = normals(16, random);
        let arms = Vec::from_iter(
            (0..16).map(|k| usize::from(k == 0 || k > 1 && ages[k] + random.normal() > 0.0)),
        );
        let mean = |i: usize, k: usize| {
            3.0 * (of_subjects[3 * subjects[i] + k] + ages[subjects[i]]) + visit[i] as f64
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
        let subjects = Vec::from_iter((0..48).map(|i| i / 4));
        let slopes = normals(12, random);
        let arm = Vec::from_iter((0..48).map(|i| i / 24));
        let time = Vec::from_iter((0..48).map(|i| i % 4));
        let objects = noisy(
            &Vec::from_iter(
                (0..48).map(|i| (4 * arm[i]) as f64 + (1.0 + 2.0 * slopes[i / 4]) * time[i] as f64),
            ),
            random,
        );
        let both = design("arm * time", &[("arm", Factor(arm)), ("time", Factor(time))]);
        let test = test.units(&subjects).strata(&subjects);
        Ok(test.terms(&objects, &both, Order::Others, cx)?.terms()[2].p())
    });
}

#[test]
fn many_features_and_small_strata_hold_the_level() {
    holds_its_level(|random, test, cx| {
        let subjects = Vec::from_iter((0..32).map(|i| i / 4));
        let of_subjects = normals(8 * 40, random);
        let objects = space(Matrix::from_fn(32, 40, |i, k| {
            3.0 * of_subjects[i / 4 * 40 + k] + random.normal()
        }));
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
        let subjects = Vec::from_iter((0..48).map(|i| i / 2));
        let sites = Vec::from_iter((0..48).map(|i| i / 12));
        let levels = normals(4, random);
        let of_subjects = normals(24, random);
        let mut covariate = || {
            let values = normals(24, random);
            Covariate((0..48).map(|i| values[i / 2] + levels[i / 12]).collect())
        };
        let both = design("a + b", &[("a", covariate()), ("b", covariate())]);
        let objects = noisy(
            &Vec::from_iter((0..48).map(|i| 5.0 * levels[i / 12] + of_subjects[i / 2])),
            random,
        );
        let test = test.units(&subjects).strata(&sites);
        Ok(test.terms(&objects, &both, Order::Others, cx)?.terms()[0].p())
    });
}

#[test]
fn strata_that_cut_across_the_units_are_not_taken_for_a_term() -> Result<()> {
    // Three in four samples of each arm are in a batch of its own.
    let subjects = Vec::from_iter((0..48).map(|i| i / 4));
    let arms = Vec::from_iter((0..48).map(|i| i / 24));
    let batches = Vec::from_iter((0..48).map(|i| arms[i] ^ usize::from(i % 4 == 0)));
    let cx = Context::new().with_threads(1);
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
        let z = normals(30, random);
        let weights = Weights::new((0..30).map(|_| random.normal().exp()).collect())?;
        let x = design("x", &[("x", Covariate(z.iter().map(|z| z + random.normal()).collect()))]);
        let objects = noisy(&Vec::from_iter(z.iter().map(|z| 3.0 * z)), random);
        let condition = design("z", &[("z", Covariate(z))]);
        let anova = test.model(&objects, &x, Some(&condition), Some(&weights), cx)?;
        Ok(anova.model().p())
    });
}

#[test]
fn holm_holds_the_level_of_the_least_of_its_pairs() -> Result<()> {
    let cx = Context::new().with_threads(1);
    let groups = Vec::from_iter((0..32).map(|i| i % 4));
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

//! How often each test rejects at 5%: seldom where there is no effect, and mostly where there is one.

mod common;

use common::{design, normals};
use sch_base::random::Random;
use sch_classify::Variable::{Covariate, Factor};
use sch_classify::*;

const RUNS: u64 = 400;
const RUNS_FOR_POWER: u64 = 60;

/// Draws data with an effect of this size, and gives the `p` of a test.
trait Trial: Fn(f64, &mut Random, Permanova, &Context) -> Result<f64> {}
impl<T: Fn(f64, &mut Random, Permanova, &Context) -> Result<f64>> Trial for T {}

fn rate(trial: &impl Trial, effect: f64, runs: u64) -> f64 {
    let cx = Context::new().with_threads(1);
    let rejects = |&seed: &u64| {
        let test = Permanova::new().permutations(99).seed(seed);
        trial(effect, &mut Random::stream(25, seed), test, &cx).unwrap() <= 0.05
    };
    (0..runs).filter(rejects).count() as f64 / runs as f64
}

/// Requires a rate of at most 8% without an effect, and of at least 80% with this one.
#[track_caller]
fn is_calibrated_and_finds(effect: f64, trial: impl Trial) {
    let level = rate(&trial, 0.0, RUNS);
    let power = rate(&trial, effect, RUNS_FOR_POWER);
    assert!(level <= 0.08 && power >= 0.8, "level {level}, power {power}");
}

fn space(objects: usize, features: usize, at: impl FnMut(usize, usize) -> f64) -> PointSpace {
    let points = Matrix::from_fn(objects, features, at);
    PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new().with_threads(1)).unwrap()
}

/// The group of each object, for groups of these sizes.
fn groups_of(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(group, &size)| vec![group; size]).collect()
}

/// Normal objects, of which those of group 0 have this spread and this shift in each feature.
fn first_group_apart(
    groups: &[usize],
    features: usize,
    spread: f64,
    shift: f64,
    random: &mut Random,
) -> PointSpace {
    space(groups.len(), features, |i, _| match groups[i] {
        0 => shift + spread * random.normal(),
        _ => random.normal(),
    })
}

/// Five features, in which subjects differ twice as much as their samples. `mean` gives each sample's.
fn samples_of(subjects: &[usize], mean: impl Fn(usize) -> f64, random: &mut Random) -> PointSpace {
    let of_subjects = normals(5 * subjects.len(), random);
    space(subjects.len(), 5, |i, k| {
        mean(i) + 2.0 * of_subjects[5 * subjects[i] + k] + random.normal()
    })
}

#[test]
fn a_small_group_of_large_spread() {
    for (sizes, features) in
        [(&[8, 32][..], 5), (&[8, 32], 60), (&[8, 12, 30], 10), (&[12, 12, 12], 20)]
    {
        let groups = groups_of(sizes);
        is_calibrated_and_finds(2.5, |shift, random, test, cx| {
            let objects = first_group_apart(&groups, features, 3.0, shift, random);
            Ok(test.test(&objects, &groups, cx)?.location().permutation_p())
        });
    }
}

#[test]
fn the_classical_test_fails_there() {
    let groups = groups_of(&[8, 32]);
    let trial = |shift: f64, random: &mut Random, test: Permanova, cx: &Context| {
        let objects = first_group_apart(&groups, 5, 3.0, shift, random);
        Ok(test.test(&objects, &groups, cx)?.location().significance().classical_p())
    };
    assert!(rate(&trial, 0.0, RUNS) > 0.4);
}

#[test]
fn such_a_group_in_a_pair_in_a_design_and_under_weights() {
    let groups = groups_of(&[8, 32, 6]);
    is_calibrated_and_finds(2.5, |shift, random, test, cx| {
        let pairs = test.pairs(&first_group_apart(&groups, 5, 3.0, shift, random), &groups, cx)?;
        Ok(pairs[0].test().unwrap().permutation_p())
    });
    let groups = groups_of(&[8, 32]);
    is_calibrated_and_finds(2.5, |shift, random, test, cx| {
        let columns = [("age", Covariate(normals(40, random))), ("group", Factor(groups.clone()))];
        let objects = first_group_apart(&groups, 5, 3.0, shift, random);
        Ok(test.terms(&objects, &design("age + group", &columns), Order::Others, cx)?.terms()[1]
            .p()
            .unwrap())
    });
    is_calibrated_and_finds(2.5, |shift, random, test, cx| {
        let weights = Weights::new((0..40).map(|_| 1.0 + 2.0 * random.uniform()).collect())?;
        let constraints = design("group", &[("group", Factor(groups.clone()))]);
        let objects = first_group_apart(&groups, 5, 3.0, shift, random);
        Ok(test.model(&objects, &constraints, None, Some(&weights), cx)?.model().p().unwrap())
    });
}

#[test]
fn one_sample_of_large_spread_in_each_block() {
    let groups = [0, 1, 1, 1].repeat(10);
    let blocks = groups_of(&[4; 10]);
    is_calibrated_and_finds(1.5, |shift, random, test, cx| {
        let objects = first_group_apart(&groups, 40, 3.0, shift, random);
        Ok(test.strata(&blocks).test(&objects, &groups, cx)?.location().permutation_p())
    });
}

#[test]
fn the_dispersions_of_groups_of_unequal_sizes() {
    for sizes in [&[7, 42][..], &[3, 30], &[4, 3, 1, 20]] {
        let groups = groups_of(sizes);
        for p_of in [FTest::parametric_p, FTest::permutation_p] {
            is_calibrated_and_finds(0.3, |wider, random, test, cx| {
                let objects = first_group_apart(&groups, 80, 1.0 + wider, 0.0, random);
                Ok(p_of(test.test(&objects, &groups, cx)?.dispersion().unwrap()))
            });
        }
    }
}

#[test]
fn the_dispersions_of_repeated_samples() {
    let subjects = groups_of(&[3; 20]);
    let arms = groups_of(&[12, 48]);
    is_calibrated_and_finds(0.4, |wider, random, test, cx| {
        let of_subjects = normals(20 * 60, random);
        let objects = space(60, 60, |i, k| {
            (2.0 * of_subjects[60 * subjects[i] + k] + random.normal())
                * (1.0 + wider * f64::from(arms[i] == 0))
        });
        Ok(test.units(&subjects).test(&objects, &arms, cx)?.dispersion().unwrap().permutation_p())
    });
    let visits = [0, 1, 1].repeat(20);
    is_calibrated_and_finds(0.2, |wider, random, test, cx| {
        let objects = first_group_apart(&visits, 60, 1.0 + wider, 0.0, random);
        Ok(test
            .strata(&subjects)
            .test(&objects, &visits, cx)?
            .dispersion()
            .unwrap()
            .permutation_p())
    });
}

#[test]
fn the_dispersions_of_subjects_with_unequal_numbers_of_samples() {
    let subjects = groups_of(&[[1; 5].as_slice(), &[6; 20]].concat());
    let arms = groups_of(&[5, 120]);
    is_calibrated_and_finds(0.6, |wider, random, test, cx| {
        let of_subjects = normals(25 * 10, random);
        let objects = space(125, 10, |i, k| {
            (0.5 * of_subjects[10 * subjects[i] + k] + random.normal())
                * (1.0 + wider * f64::from(arms[i] == 0))
        });
        Ok(test.units(&subjects).test(&objects, &arms, cx)?.dispersion().unwrap().permutation_p())
    });
}

#[test]
fn subjects_with_slopes_of_their_own() {
    let subjects = groups_of(&[6; 12]);
    let design = design("week", &[("week", Covariate((0..72).map(|i| (i % 6) as f64).collect()))]);
    is_calibrated_and_finds(0.4, |slope, random, test, cx| {
        let slopes = normals(5 * 12, random);
        let objects = space(72, 5, |i, k| {
            (slope + 0.5 * slopes[5 * subjects[i] + k]) * (i % 6) as f64 + random.normal()
        });
        Ok(test.units(&subjects).terms(&objects, &design, Order::Others, cx)?.model().p().unwrap())
    });
}

#[test]
fn visits_of_subjects_who_wander() {
    let subjects = groups_of(&[6; 12]);
    let visits = Vec::from_iter((0..72).map(|i| i % 6));
    is_calibrated_and_finds(0.5, |slope, random, test, cx| {
        let steps = normals(5 * 72, random);
        let objects = space(72, 5, |i, k| {
            (i - visits[i]..=i).map(|visit| slope + steps[5 * visit + k]).sum()
        });
        Ok(test.units(&subjects).test(&objects, &visits, cx)?.location().permutation_p())
    });
}

#[test]
fn a_crossover_with_replicates_to_which_subjects_respond_differently() {
    let subjects = groups_of(&[8; 12]);
    let treatments = groups_of(&[4, 4]).repeat(12);
    is_calibrated_and_finds(1.0, |shift, random, test, cx| {
        let responses = normals(5 * 24, random);
        let objects = space(96, 5, |i, k| {
            shift * treatments[i] as f64 + responses[5 * (i / 4) + k] + random.normal()
        });
        Ok(test.units(&subjects).test(&objects, &treatments, cx)?.location().permutation_p())
    });
}

#[test]
fn a_small_arm_of_subjects_who_differ_much() {
    let subjects = groups_of(&[3; 30]);
    let arms = groups_of(&[24, 66]);
    is_calibrated_and_finds(2.5, |shift, random, test, cx| {
        let of_subjects = normals(150, random);
        let objects = space(90, 5, |i, k| {
            let value = of_subjects[5 * subjects[i] + k] + random.normal();
            if arms[i] == 0 { shift + 2.5 * value } else { value }
        });
        Ok(test.units(&subjects).test(&objects, &arms, cx)?.location().permutation_p())
    });
}

#[test]
fn an_age_that_a_few_birthdays_change_while_all_subjects_drift() {
    let subjects = groups_of(&[4; 20]);
    is_calibrated_and_finds(0.2, |slope, random, test, cx| {
        let ages = Vec::from_iter((0..20).map(|_| (20 + random.index(40)) as f64));
        let age = |i: usize| ages[i / 4] + f64::from(i % 4 == 3 && i < 12);
        let objects = samples_of(&subjects, |i| slope * ages[i / 4] + (i % 4) as f64, random);
        let design = design("age", &[("age", Covariate((0..80).map(age).collect()))]);
        Ok(test.units(&subjects).terms(&objects, &design, Order::Others, cx)?.model().p().unwrap())
    });
}

#[test]
fn constraints_among_and_within_subjects_together() {
    let subjects = groups_of(&[4; 20]);
    let arms = groups_of(&[40, 40]);
    let columns = [("arm", Factor(arms.clone())), ("visit", Factor([0, 1, 2, 3].repeat(20)))];
    is_calibrated_and_finds(2.5, |shift, random, test, cx| {
        let objects = samples_of(&subjects, |i| shift * arms[i] as f64, random);
        let anova = test.units(&subjects).model(
            &objects,
            &design("arm + visit", &columns),
            None,
            None,
            cx,
        )?;
        Ok(anova.model().p().unwrap())
    });
}

#[test]
fn two_sides_of_subjects_with_unequal_numbers_of_samples() {
    let subjects = groups_of(&Vec::from_iter((0..18).map(|subject| 1 + subject % 6)));
    for p_of in [Relation::pearson_p, Relation::spearman_p, Relation::rv_p] {
        is_calibrated_and_finds(4.0, |shift, random, _, cx| {
            let mut side = || samples_of(&subjects, |i| shift * (subjects[i] % 2) as f64, random);
            let first = side();
            let second = side();
            let test = Relate::new().permutations(99).seed(random.index(1 << 30) as u64);
            Ok(p_of(
                &test.sampling(Sampling::new().with_units(&subjects)).test(&first, &second, cx)?,
            ))
        });
    }
}

#[test]
fn two_sides_of_subjects_whose_samples_lie_in_batches() {
    let subjects = groups_of(&[4; 20]);
    // Half of the subjects have one sample in the second batch, and the others three.
    let batches = Vec::from_iter((0..80).map(|i| usize::from(i % 4 < if i < 40 { 1 } else { 3 })));
    is_calibrated_and_finds(4.0, |shift, random, _, cx| {
        let mean = |i: usize| shift * (subjects[i] % 2) as f64 + 8.0 * batches[i] as f64;
        let first = samples_of(&subjects, mean, random);
        let second = samples_of(&subjects, mean, random);
        let test = Relate::new().permutations(99).seed(random.index(1 << 30) as u64);
        let sampling = Sampling::new().with_units(&subjects).with_strata(&batches);
        Ok(test.sampling(sampling).test(&first, &second, cx)?.rv_p())
    });
}

#[test]
fn subjects_are_told_from_batches_that_have_no_effect() {
    let subjects = groups_of(&[4; 12]);
    let arms = groups_of(&[16, 32]);
    let design = design("arm", &[("arm", Factor(arms.clone()))]);
    is_calibrated_and_finds(1.0, |spread, random, _, cx| {
        let of_subjects = normals(60, random);
        let objects = space(48, 5, |i, k| {
            let value = spread * of_subjects[5 * subjects[i] + k] + random.normal();
            if arms[i] == 0 { 3.0 + 3.0 * value } else { value }
        });
        Ok(Resemblance::test(&objects, &subjects, &[&design], &Sampling::new(), 0, cx)?.p())
    });
}

#[test]
fn a_number_that_goes_with_a_term_is_noticed() {
    let arms = groups_of(&[12, 12]);
    is_calibrated_and_finds(1.6, |shift, random, _, cx| {
        let columns = [("arm", Factor(arms.clone())), ("age", Covariate(normals(24, random)))];
        let depths = Vec::from_iter(arms.iter().map(|&arm| shift * arm as f64 + random.normal()));
        Ok(design("arm + age", &columns)
            .closest_term(&depths, None, &Sampling::new(), cx)?
            .unwrap()
            .1)
    });
}

#[test]
fn a_number_of_each_subject_counts_once() {
    let subjects = groups_of(&[5; 12]);
    let arms = groups_of(&[30, 30]);
    let sampling = Sampling::new().with_units(&subjects);
    is_calibrated_and_finds(2.5, |shift, random, _, cx| {
        let of_subjects = normals(12, random);
        let depth = |i: usize| shift * arms[i] as f64 + of_subjects[i / 5] + 0.2 * random.normal();
        let design = design("arm", &[("arm", Factor(arms.clone()))]);
        Ok(design
            .closest_term(&Vec::from_iter((0..60).map(depth)), None, &sampling, cx)?
            .unwrap()
            .1)
    });
}

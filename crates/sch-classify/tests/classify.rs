//! Every shortcut against the long way: refitting, normal equations, sorting and enumeration.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::{dot, squared_distance};
use sch_bernstein::Transform;
use sch_classify::*;
use sch_core::internal::linalg::Cholesky;
use sch_core::*;

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn line(values: &[f64]) -> PointSpace {
    space(&Matrix::from_fn(values.len(), 1, |i, _| values[i]))
}

/// Points in three groups, and the group of each.
fn cloud(random: &mut Random, n: usize, p: usize) -> (Matrix, Vec<usize>) {
    let groups = Vec::from_iter((0..n).map(|i| i % 3));
    let points = Matrix::from_fn(n, p, |i, _| random.normal() + groups[i] as f64);
    (points, groups)
}

fn without<T: Clone>(items: &[T], i: usize) -> Vec<T> {
    [&items[..i], &items[i + 1..]].concat()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn leave_one_out_equals_refitting(seed: u64, n in 9..22usize, p in 1..4usize, is_transformed: bool, penalty in 0.01..10.0f64) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, groups) = cloud(&mut random, n, p);
        let rows = Vec::from_iter(points.iter_rows());
        let weights = Vec::from_iter((0..n).map(|_| random.uniform()));
        let transform = if is_transformed { Transform::power(0.4)? } else { Transform::identity() };
        let methods = |weights: Vec<f64>| {
            let centroid = Method::centroid().weights(Weights::new(weights).unwrap());
            [centroid, Method::ridge_among([penalty]), Method::neighbours(1), Method::neighbours(4)]
                .map(|method| method.transform(transform.clone()))
        };
        for (k, method) in methods(weights.clone()).iter().enumerate() {
            let all = space(&points);
            let mut error = 0.0;
            let whole = method.fit(&all, &groups, &cx)?;
            prop_assert_eq!(whole.predict(&all, &cx)?, whole.resubstitution());
            for i in 0..n {
                let rest = space(&Matrix::from_rows(&without(&rows, i))?);
                let refitted = methods(without(&weights, i))[k].fit(&rest, &without(&groups, i), &cx)?;
                let query = rest.query(Matrix::from_rows(&[rows[i]])?, &cx)?;
                prop_assert_eq!(refitted.predict(&query, &cx)?, [whole.leave_one_out()[i]]);
                let target = [0, 1, 2].map(|group| f64::from(group == groups[i]));
                error += squared_distance(refitted.scores(&query, &cx)?.row(0), &target) / n as f64;
            }
            prop_assert!(whole.chosen_trial().is_none_or(|trial| (trial.error() - error).abs() < 1e-9));
        }
    }

    #[test]
    fn ridge_solves_the_normal_equations(seed: u64, n in 4..30usize, p in 1..8usize, penalty in 1e-3..100.0f64) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, groups) = cloud(&mut random, n, p);
        let (new, _) = cloud(&mut random, 3, p);
        let fitted = space(&points);
        let scores = Method::ridge_among([penalty]).fit(&fitted, &groups, &cx)?.scores(&fitted.query(new.clone(), &cx)?, &cx)?;

        let mean: Vec<f64> = points.transposed().iter_rows().map(|feature| feature.iter().sum::<f64>() / n as f64).collect();
        let features = Matrix::from_fn(p, n, |k, i| points[(i, k)] - mean[k]);
        let normal = Matrix::from_fn(p, p, |k, l| dot(features.row(k), features.row(l)) + penalty * f64::from(k == l));
        let targets = Matrix::from_fn(3, n, |group, i| f64::from(groups[i] == group));
        let factor = Cholesky::new(normal, None)?.unwrap();
        let mut slopes = Matrix::from_fn(3, p, |group, k| dot(targets.row(group), features.row(k)));
        factor.solve(&mut slopes);
        factor.solve_transposed(&mut slopes);
        for (i, group) in (0..9).map(|k| (k / 3, k % 3)) {
            let intercept = targets.row(group).iter().sum::<f64>() / n as f64 - dot(slopes.row(group), &mean);
            prop_assert!((scores[(i, group)] - intercept - dot(slopes.row(group), new.row(i))).abs() < 1e-8);
        }
    }

    #[test]
    fn huygens_finds_the_centroids_of_the_points(seed: u64, n in 3..120usize) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, groups) = cloud(&mut random, n, 3);
        let weights = Weights::new((0..n).map(|_| random.uniform()).collect())?;
        let stored = SquaredDistances::from_source(&space(&points), &cx)?;
        for source in [&stored as &dyn Pairwise, &space(&points)] {
            let table = to_groups(source, &groups, Some(&weights), &cx)?;
            let sum = |term: &dyn Fn(usize) -> f64| (1..n).step_by(3).map(|i| weights.as_slice()[i] * term(i)).sum::<f64>();
            let centre = [0, 1, 2].map(|k| sum(&|i| points[(i, k)]) / sum(&|_| 1.0));
            prop_assert!((0..n).all(|i| (table[(i, 1)] - squared_distance(points.row(i), &centre)).abs() < 1e-11));
        }
    }
}

#[test]
fn ridge_drops_negative_eigenvalues() -> Result<()> {
    let cx = Context::new();
    let (points, groups) = cloud(&mut Random::new(0), 20, 3);
    let raw = SquaredDistances::from_source(
        &PointSpace::new(points, &VectorMeasure::Manhattan, &cx)?,
        &cx,
    )?;
    let clipped = Repair::Clip.apply(&raw, &cx)?.into_distances();
    let scores = |source: &SquaredDistances| {
        Method::ridge_among([0.5]).fit(source, &groups, &cx)?.scores(source, &cx)
    };
    assert!(squared_distance(scores(&raw)?.as_slice(), scores(&clipped)?.as_slice()) < 1e-18);
    Ok(())
}

#[test]
fn the_chosen_penalty_follows_the_unit() -> Result<()> {
    let cx = Context::new();
    let (points, groups) = cloud(&mut Random::new(0), 40, 5);
    let fit = |unit: f64| {
        let scaled = Matrix::from_fn(40, 5, |i, k| unit * points[(i, k)]);
        Method::ridge().fit(&space(&scaled), &groups, &cx)
    };
    let plain = fit(1.0)?;
    let tiny = fit(1e-40)?;
    assert_eq!(plain.leave_one_out(), tiny.leave_one_out());
    let chosen = plain.chosen_trial().unwrap();
    let ratio = tiny.chosen_trial().unwrap().penalty() / chosen.penalty();
    assert!((ratio / 1e-80 - 1.0).abs() < 1e-12);
    assert!(plain.trials().iter().all(|trial| trial.error() >= chosen.error()));
    Ok(())
}

#[test]
fn a_tied_vote_goes_to_the_nearest() -> Result<()> {
    let cx = Context::new();
    let fitted = line(&[0.0, 1.0, 3.0, 4.0, 50.0]);
    let classifier = Method::neighbours(4).fit(&fitted, &[0, 0, 1, 1, 0], &cx)?;
    assert_eq!(
        classifier.predict(&fitted.query(Matrix::from_rows(&[[1.9], [2.1]])?, &cx)?, &cx)?,
        [0, 1]
    );
    Ok(())
}

#[test]
fn an_object_alone_in_its_group_is_wrong_when_left_out() -> Result<()> {
    let cx = Context::new();
    for method in [Method::centroid(), Method::ridge(), Method::neighbours(1)] {
        let outlier = method.fit(&line(&[99.0, 0.0, 1.0, 5.0, 6.0]), &[0, 1, 1, 2, 2], &cx)?;
        assert_ne!(outlier.leave_one_out()[0], 0);
        let pair = method.fit(&line(&[0.0, 1.0]), &[0, 1], &cx)?;
        assert_eq!(pair.leave_one_out(), [1, 0]);
        let copies = method.fit(&line(&[2.0; 4]), &[0, 1, 1, 1], &cx)?;
        assert_eq!(copies.leave_one_out()[0], 1);
    }
    Ok(())
}

#[test]
fn a_refit_of_another_shape_is_refused() {
    let refit = |held_out: &[usize]| Matrix::zeros(held_out.len(), 3);
    let four = line(&[0.0, 1.0, 2.0, 4.0]);
    let outcome = Method::ridge().fit_by_refitting(&four, &[0, 0, 1, 1], &refit, &Context::new());
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains("1 × 3 scores"), "{message}");
}

#[test]
fn intervals_are_those_of_the_binomial_tails() {
    let interval = |correct: usize, total: usize| {
        Accuracy::of((0..total).map(|k| (k < correct, true))).interval()
    };
    assert!((interval(20, 20).0 - 0.025f64.powf(0.05)).abs() < 1e-12 && interval(20, 20).1 == 1.0);
    let tail = |share: f64, counts: std::ops::RangeInclusive<i32>| -> f64 {
        let choose = |k: i32| (0..k).map(|j| f64::from(10 - j) / f64::from(j + 1)).product::<f64>();
        counts.map(|k| choose(k) * share.powi(k) * (1.0 - share).powi(10 - k)).sum()
    };
    let (low, high) = interval(7, 10);
    assert!((tail(low, 7..=10) - 0.025).abs() < 1e-10 && (tail(high, 0..=7) - 0.025).abs() < 1e-10);
    // For many predictions the normal approximation holds.
    assert!((interval(500_000, 1_000_000).0 - (0.5 - 1.96 * 0.0005)).abs() < 1e-5);
}

#[test]
fn what_makes_no_sense_is_refused() -> Result<()> {
    let cx = Context::new();
    let four = line(&[0.0, 1.0, 2.0, 4.0]);
    let fit = |method: Method, groups: &[usize]| method.fit(&four, groups, &cx).map(drop);
    let weights = Weights::new(vec![0.0, 0.0, 1.0, 1.0])?;
    for (outcome, words) in [
        (fit(Method::centroid(), &[0; 4]), "one group"),
        (fit(Method::centroid(), &[0, 1]), "2 group numbers for 4"),
        (fit(Method::centroid(), &[0, 0, 2, usize::MAX]), "group 1 has no member"),
        (fit(Method::centroid().weights(weights.clone()), &[0, 0, 1, 1]), "weight 0"),
        (fit(Method::ridge().weights(weights), &[0, 0, 1, 1]), "only the centroid"),
        (
            fit(
                Method::centroid().weights(Weights::new(vec![1e18, 1.0, 1.0, 1.0])?),
                &[0, 0, 1, 1],
            ),
            "outweighs",
        ),
        (fit(Method::ridge_among([0.0]), &[0, 0, 1, 1]), "positive"),
        (fit(Method::ridge_among([]), &[0, 0, 1, 1]), "needs a penalty"),
        (fit(Method::neighbours(4), &[0, 0, 1, 1]), "from 1 to 3"),
        (Permanova::new().test(&four, &[0, 1, 2, 3], &cx).map(drop), "alone"),
        (Permanova::new().test(&line(&[1.0; 4]), &[0, 0, 1, 1], &cx).map(drop), "coincide"),
        (
            Method::centroid()
                .fit(&four, &[0, 0, 1, 1], &cx)?
                .predict(&line(&[0.0]), &cx)
                .map(drop),
            "has 4",
        ),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(Permanova::new().test(&four, &[0, 0, 1, 1], &cx)?.dispersion().is_none());
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_classifier_scores_alike_and_a_broken_one_is_refused() -> Result<()> {
    let cx = Context::new();
    let (points, groups) = cloud(&mut Random::new(0), 12, 2);
    for method in [Method::centroid(), Method::ridge(), Method::neighbours(3)] {
        let fitted = method.transform(Transform::log(2.0)?).fit(&space(&points), &groups, &cx)?;
        let text = serde_json::to_string(&fitted).unwrap();
        let loaded: Classifier = serde_json::from_str(&text).unwrap();
        assert_eq!(loaded.scores(&space(&points), &cx)?, fitted.scores(&space(&points), &cx)?);
        assert_eq!(loaded.trials(), fitted.trials());
        assert!(
            serde_json::from_str::<Classifier>(&text.replace("\"groups\":[0,", "\"groups\":["))
                .is_err()
        );
    }
    Ok(())
}

/// Sums of zeros and ones are exact, so under `manhattan` the ties among them are too.
#[test]
fn ties_among_neighbours_do_not_depend_on_rounding() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    let groups = Vec::from_iter((0..150).map(|i| i % 4));
    for p in [6, 20] {
        let [old, new] = [0; 2].map(|_| Matrix::from_fn(150, p, |_, _| random.index(2) as f64));
        for voters in [1, 2, 5, 40] {
            let outcome = |measure: VectorMeasure, shift: f64, unit: f64| -> Result<_> {
                let moved = |bits: &Matrix| {
                    Matrix::from_fn(150, p, |i, k| shift * k as f64 + unit * bits[(i, k)])
                };
                let space = PointSpace::new(moved(&old), &measure, &cx)?;
                let fit = Method::neighbours(voters).fit(&space, &groups, &cx)?;
                let scores = fit.scores(&space.query(moved(&new), &cx)?, &cx)?;
                Ok((fit.leave_one_out().to_vec(), fit.resubstitution().to_vec(), scores))
            };
            let exact = outcome(VectorMeasure::Manhattan, 0.0, 1.0)?;
            assert_eq!(outcome(VectorMeasure::Euclidean, 0.0, 1.0)?, exact);
            assert_eq!(outcome(VectorMeasure::Euclidean, 1.3, 0.1)?, exact);
        }
    }
    Ok(())
}

//! Regression, weights, landmarks and probabilities against refitting, repeated objects and closed forms.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_classify::*;

fn space(points: &Matrix, rows: &[usize]) -> PointSpace {
    let picked = Matrix::from_rows(&Vec::from_iter(rows.iter().map(|&i| points.row(i)))).unwrap();
    PointSpace::new(picked, &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn waves(random: &mut Random, n: usize) -> (Matrix, Vec<f64>) {
    let points = Matrix::from_fn(n, 2, |_, _| random.normal());
    let targets = points
        .iter_rows()
        .map(|row| (2.0 * row[0]).sin() + row[1] + 0.1 * random.normal())
        .collect();
    (points, targets)
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&i| values[i]).collect()
}

fn gap(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn leave_one_out_equals_refitting(seed: u64, n in 6..16usize, penalty in 0.01..10.0f64) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, targets) = waves(&mut random, n);
        let all = Vec::from_iter(0..n);
        let weights = Vec::from_iter((0..n).map(|_| [1.0, 0.37][n % 2] * (1 + random.index(4)) as f64));
        for method in [Method::ridge_among([penalty]), Method::neighbours(3)] {
            let fit = |rows: &[usize]| {
                let method = method.clone().transform(Transform::power(0.6)?).sample_weights(pick(&weights, rows));
                method.regress(&space(&points, rows), &pick(&targets, rows), &cx)
            };
            let whole = fit(&all)?;
            for i in 0..n {
                let rest = Vec::from_iter((0..n).filter(|&j| j != i));
                let fitted = space(&points, &rest);
                let predicted = fit(&rest)?.predict(&fitted.query(Matrix::from_rows(&[points.row(i)])?, &cx)?, &cx)?;
                prop_assert!((predicted[0] - whole.leave_one_out()[i]).abs() < 1e-8);
            }
        }
    }

    #[test]
    fn a_weight_fits_as_repeated_objects_do(seed: u64, n in 9..16usize) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, targets) = waves(&mut random, n);
        let (new, _) = waves(&mut random, 5);
        let copies = Vec::from_iter((0..n).map(|i| random.index(3) + usize::from(i < 6)));
        let repeated = Vec::from_iter((0..n).flat_map(|i| vec![i; copies[i]]));
        let once = space(&points, &Vec::from_iter(0..n));
        let often = space(&points, &repeated);
        let to_once = once.query(new.clone(), &cx)?;
        let to_often = often.query(new, &cx)?;
        let groups = Vec::from_iter((0..n).map(|i| i % 3));
        for (k, method) in [Method::centroid(), Method::ridge_among([0.2])].into_iter().enumerate() {
            let plain = method.transform(Transform::power(0.6)?);
            let weighted = plain.clone().sample_weights(copies.iter().map(|&count| count as f64).collect());
            let by_weight = weighted.fit(&once, &groups, &cx)?;
            let by_copies = plain.fit(&often, &pick(&groups, &repeated), &cx)?;
            prop_assert!(gap(by_weight.scores(&to_once, &cx)?.as_slice(), by_copies.scores(&to_often, &cx)?.as_slice()) < 1e-7);
            if k > 0 {
                let by_weight = weighted.regress(&once, &targets, &cx)?;
                let by_copies = plain.regress(&often, &pick(&targets, &repeated), &cx)?;
                prop_assert!(gap(&by_weight.predict(&to_once, &cx)?, &by_copies.predict(&to_often, &cx)?) < 1e-7);
            }
        }
    }

    #[test]
    fn landmarks_that_span_the_objects_are_exact(seed: u64, n in 8..40usize, penalty in 0.01..10.0f64) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (points, targets) = waves(&mut random, n);
        let (new, _) = waves(&mut random, 5);
        let fitted = space(&points, &Vec::from_iter(0..n));
        let new = fitted.query(new, &cx)?;
        for (transform, count) in [(Transform::identity(), 6), (Transform::power(0.5)?, n)] {
            let method = Method::ridge_among([penalty]).transform(transform);
            let exact = method.regress(&fitted, &targets, &cx)?;
            let few = method.landmarks(count, seed).regress(&fitted, &targets, &cx)?;
            prop_assert!(gap(exact.leave_one_out(), few.leave_one_out()) < 1e-6);
            prop_assert!(gap(&exact.predict(&new, &cx)?, &few.predict(&new, &cx)?) < 1e-6);
        }
    }
}

#[test]
fn ridge_on_a_line_shrinks_the_slope() -> Result<()> {
    let points = Matrix::from_vec(3, 1, vec![-1.0, 0.0, 1.0])?;
    let cx = Context::new();
    // The slope is Σxy / (Σx² + penalty) = 4 / 4, about the mean 5.
    let fit =
        Method::ridge_among([2.0]).regress(&space(&points, &[0, 1, 2]), &[3.0, 5.0, 7.0], &cx)?;
    assert!(gap(fit.resubstitution(), &[4.0, 5.0, 6.0]) < 1e-12);
    Ok(())
}

#[test]
fn probabilities_approach_those_of_the_model_that_made_the_data() -> Result<()> {
    let mut random = Random::new(3);
    let cx = Context::new();
    let n = 1500;
    let points = Matrix::from_fn(n, 1, |i, _| random.normal() + [-1.0, 1.0][i % 2]);
    let fitted = space(&points, &Vec::from_iter(0..n));
    let groups = Vec::from_iter((0..n).map(|i| i % 2));
    let places = [-1.5, -0.5, 0.0, 0.5, 1.5];
    let new = fitted.query(Matrix::from_vec(5, 1, places.to_vec())?, &cx)?;
    for method in [Method::centroid(), Method::ridge().landmarks(20, 0)] {
        let classifier = method.calibrated().fit(&fitted, &groups, &cx)?;
        let chances = classifier.probabilities(&classifier.scores(&new, &cx)?).unwrap();
        for (row, x) in chances.iter_rows().zip(places) {
            assert!((row[1] - 1.0 / (1.0 + (-2.0 * x).exp())).abs() < 0.04, "{row:?} at {x}");
        }
    }
    Ok(())
}

#[test]
fn unusable_targets_are_refused() {
    let line = space(&Matrix::from_fn(3, 1, |i, _| i as f64), &[0, 1, 2]);
    for (method, targets, words) in [
        (Method::ridge(), &[2.0, 2.0, 2.0][..], "for every object"),
        (Method::ridge(), &[1.0, f64::NAN, 2.0], "must be a number"),
        (Method::ridge(), &[1.0, 2.0], "2 targets for 3 objects"),
        (Method::centroid(), &[1.0, 2.0, 3.0], "needs groups"),
        (Method::neighbours(1).landmarks(2, 0), &[1.0, 2.0, 3.0], "only ridge"),
    ] {
        let error = method.regress(&line, targets, &Context::new()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

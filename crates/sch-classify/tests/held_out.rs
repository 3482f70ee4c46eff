//! Held-out units against refitting, and estimates, probabilities and ties against simulation and closed forms.

use sch_base::random::Random;
use sch_classify::*;

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&i| values[i]).collect()
}

fn rows_of(points: &Matrix, rows: &[usize]) -> Matrix {
    Matrix::from_fn(rows.len(), points.columns(), |i, k| points[(rows[i], k)])
}

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn noise(random: &mut Random, n: usize, p: usize) -> Matrix {
    Matrix::from_fn(n, p, |_, _| random.normal())
}

fn classes_of(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Units of 1 to 40 objects take each of ridge's ways to solve for a set. The landmarks span the plane, so
/// refitting with others changes nothing.
#[test]
fn leaving_out_a_unit_equals_refitting() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(1);
    let many_small = [[1, 2, 3].repeat(14), vec![30, 40]].concat();
    for sizes in [vec![1, 2, 5, 9, 3, 1], vec![30, 26, 40], many_small] {
        let units = classes_of(&sizes);
        let n = units.len();
        let points = noise(&mut random, n, 2);
        let targets = Vec::from_iter((0..n).map(|i| points[(i, 0)] + random.normal()));
        let groups = Vec::from_iter((0..n).map(|i| i % 3));
        let weights = Vec::from_iter((0..n).map(|_| 1.0 + random.index(3) as f64));
        let power = Transform::power(0.6)?;
        for (method, predicts_numbers) in [
            (Method::centroid(), false),
            (Method::centroid().transform(power.clone()), false),
            (Method::neighbours(3), true),
            (Method::ridge_among([0.3]).transform(power), true),
            (Method::ridge_among([0.3]).landmarks(6, 0), true),
        ] {
            let whole = method.clone().sample_weights(weights.clone());
            let whole = whole.sampling(Sampling::new().with_units(&units));
            let classifier = whole.fit(&space(&points), &groups, &cx)?;
            let regressor = whole.regress(&space(&points), &targets, &cx);
            assert_eq!(regressor.is_ok(), predicts_numbers);
            for unit in 0..sizes.len() {
                let (held, rest): (Vec<usize>, Vec<usize>) =
                    (0..n).partition(|&i| units[i] == unit);
                let others = space(&rows_of(&points, &rest));
                let new = others.query(rows_of(&points, &held), &cx)?;
                let part = method.clone().sample_weights(pick(&weights, &rest));
                let classes = part.fit(&others, &pick(&groups, &rest), &cx)?.predict(&new, &cx)?;
                assert_eq!(classes, pick(classifier.leave_one_out(), &held), "{method:?}");
                let Ok(regressor) = &regressor else { continue };
                let values =
                    part.regress(&others, &pick(&targets, &rest), &cx)?.predict(&new, &cx)?;
                for (value, &i) in values.iter().zip(&held) {
                    assert!((value - regressor.leave_one_out()[i]).abs() < 1e-8, "{method:?}");
                }
            }
        }
    }
    Ok(())
}

/// Two classes of two units make two folds, of which one is certain to hold the heavier unit of each class.
#[test]
fn the_estimate_of_one_fit_is_its_accuracy_on_refitted_folds() -> Result<()> {
    let cx = Context::new();
    let units = classes_of(&[5, 4, 5, 4]);
    let groups = Vec::from_iter(units.iter().map(|unit| unit / 2));
    let folds: (Vec<usize>, Vec<usize>) = (0..18).partition(|&i| units[i].is_multiple_of(2));
    let power = Transform::power(0.6)?;
    for seed in 0..5 {
        let points = noise(&mut Random::new(seed), 18, 3);
        for method in [
            Method::centroid(),
            Method::centroid().transform(power.clone()),
            Method::neighbours(3),
            Method::ridge_among([0.3]).transform(power.clone()),
        ] {
            let mut right = 0;
            for (held, rest) in [(&folds.0, &folds.1), (&folds.1, &folds.0)] {
                let others = space(&rows_of(&points, rest));
                let new = others.query(rows_of(&points, held), &cx)?;
                let found = method.fit(&others, &pick(&groups, rest), &cx)?.predict(&new, &cx)?;
                right += Accuracy::of(pick(&groups, held).into_iter().zip(found)).correct();
            }
            let method = method.sampling(Sampling::new().with_units(&units));
            let classifier = method.fit(&space(&points), &groups, &cx)?;
            let estimate = Estimate::of(classifier.validation(), &cx)?.unwrap();
            assert!((estimate.value() - right as f64 / 18.0).abs() < 1e-12, "{method:?}");
        }
    }
    Ok(())
}

/// The estimate for the best of twelve numbers of neighbours and ridge's penalties, and the best of their
/// accuracies by leave-one-out.
fn tuned(points: &Matrix, groups: &[usize], sampling: &Sampling) -> Result<(Estimate, f64)> {
    let cx = Context::new().with_threads(1);
    let methods = (1..=12).map(Method::neighbours).chain([Method::ridge()]);
    let fit = |method: Method| method.sampling(sampling.clone()).fit(&space(points), groups, &cx);
    let fits: Vec<Classifier> = methods.map(fit).collect::<Result<_>>()?;
    let estimate = Estimate::of(fits.iter().filter_map(Classifier::validation), &cx)?.unwrap();
    let accuracy = |fit: &Classifier| Accuracy::of(groups.iter().zip(fit.leave_one_out())).share();
    Ok((estimate, fits.iter().filter_map(accuracy).fold(0.0, f64::max)))
}

#[test]
fn on_noise_the_estimate_is_chance_however_much_is_tuned() -> Result<()> {
    let mut random = Random::new(2);
    for (sizes, chance) in [(&[15, 15][..], 0.5), (&[10, 11, 10], 1.0 / 3.0), (&[30, 10], 0.75)] {
        let groups = classes_of(sizes);
        let run = |_| tuned(&noise(&mut random, groups.len(), 4), &groups, &Sampling::new());
        let runs: Vec<(Estimate, f64)> = (0..100).map(run).collect::<Result<_>>()?;
        let average = mean(runs.iter().map(|run| run.0.value()));
        assert!((average - chance).abs() < 0.04, "{average} for {sizes:?}");
        assert!(mean(runs.iter().map(|run| run.1)) > average + 0.02);
        let covers =
            |run: &&(Estimate, f64)| (run.0.interval().0..=run.0.interval().1).contains(&chance);
        assert!(runs.iter().filter(covers).count() >= 90);
    }
    Ok(())
}

#[test]
fn subjects_are_not_taken_for_an_effect_and_an_effect_is_found() -> Result<()> {
    let mut random = Random::new(3);
    let units = classes_of(&[4; 20]);
    let groups = Vec::from_iter(units.iter().map(|unit| unit % 2));
    let mut average = |effect: f64, sampling: &Sampling| -> Result<f64> {
        let mut sum = 0.0;
        for _ in 0..30 {
            let centres = noise(&mut random, 20, 5);
            let value = |i: usize, k: usize| {
                2.0 * centres[(units[i], k)] + effect * groups[i] as f64 + random.normal()
            };
            sum += tuned(&Matrix::from_fn(80, 5, value), &groups, sampling)?.0.value();
        }
        Ok(sum / 30.0)
    };
    let by_subject = Sampling::new().with_units(&units);
    assert!((average(0.0, &by_subject)? - 0.5).abs() < 0.07);
    assert!(average(0.0, &Sampling::new())? > 0.8);
    assert!(average(4.0, &by_subject)? > 0.9);
    Ok(())
}

#[test]
fn the_estimate_of_r2_is_that_of_the_model_that_made_the_data() -> Result<()> {
    let cx = Context::new().with_threads(1);
    let mut random = Random::new(4);
    for (n, slope, most_bias) in [(12, 0.0, 0.4), (60, 0.0, 0.05), (60, 2.0, 0.05)] {
        let truth: f64 = slope * slope / (slope * slope + 1.0);
        let mut estimates = Vec::new();
        for _ in 0..100 {
            let points = noise(&mut random, n, 2);
            let targets = Vec::from_iter((0..n).map(|i| slope * points[(i, 0)] + random.normal()));
            let regressor = Method::ridge().regress(&space(&points), &targets, &cx)?;
            estimates.extend(Estimate::of(regressor.validation(), &cx)?);
        }
        let average = mean(estimates.iter().map(Estimate::value));
        assert!((truth - most_bias..=truth).contains(&average), "{average}");
        let covers =
            |estimate: &&Estimate| (estimate.interval().0..=estimate.interval().1).contains(&truth);
        assert!(estimates.iter().filter(covers).count() >= 90);
    }
    Ok(())
}

#[test]
fn a_sample_without_mistakes_has_the_binomial_interval() -> Result<()> {
    let cx = Context::new();
    let groups = classes_of(&[10, 10]);
    let apart = Matrix::from_fn(20, 1, |i, _| (i + 100 * groups[i]) as f64);
    let classifier = Method::centroid().fit(&space(&apart), &groups, &cx)?;
    let estimate = Estimate::of(classifier.validation(), &cx)?.unwrap();
    assert_eq!((estimate.value(), estimate.interval().1), (1.0, 1.0));
    assert!((estimate.interval().0 - 0.025f64.powf(0.05)).abs() < 1e-9);
    Ok(())
}

#[test]
fn on_noise_the_probabilities_are_the_shares_of_the_weight() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(5);
    let groups = classes_of(&[70, 40, 20]);
    let weights = Vec::from_iter(groups.iter().map(|&class| [2.0, 1.0, 1.0][class]));
    let overfitted = Method::ridge_among([1e-3]);
    for method in [Method::centroid(), Method::neighbours(5), Method::ridge(), overfitted] {
        let fitted = space(&noise(&mut random, 130, 60));
        let new = fitted.query(noise(&mut random, 200, 60), &cx)?;
        let method = method.sample_weights(weights.clone()).calibrated();
        let classifier = method.fit(&fitted, &groups, &cx)?;
        let chances = classifier.probabilities(&classifier.scores(&new, &cx)?).unwrap();
        for (class, share) in [0.7, 0.2, 0.1].into_iter().enumerate() {
            let average = mean(chances.iter_rows().map(|row| row[class]));
            assert!((average - share).abs() < 0.04, "{average} by {method:?}");
        }
        for (row, class) in chances.iter_rows().zip(classifier.predict(&new, &cx)?) {
            assert!(row.iter().all(|chance| *chance <= row[class]));
        }
        assert_eq!(classifier.predict(&fitted, &cx)?, classifier.resubstitution());
    }
    Ok(())
}

#[test]
fn probabilities_of_unequal_classes_follow_bayes_rule() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(6);
    let groups = classes_of(&[2400, 600]);
    let fitted = space(&Matrix::from_fn(3000, 1, |i, _| random.normal() + [-1.0, 1.0][groups[i]]));
    let places = [-1.0, 0.0, 0.7, 1.5];
    let new = fitted.query(Matrix::from_vec(4, 1, places.to_vec())?, &cx)?;
    let classifier = Method::centroid().calibrated().fit(&fitted, &groups, &cx)?;
    let chances = classifier.probabilities(&classifier.scores(&new, &cx)?).unwrap();
    for (row, x) in chances.iter_rows().zip(places) {
        assert!((row[1] - 1.0 / (1.0 + 4.0 * (-2.0 * x).exp())).abs() < 0.04, "{row:?} at {x}");
    }
    Ok(())
}

#[test]
fn tied_neighbours_share_the_last_place() -> Result<()> {
    let cx = Context::new();
    let line = space(&Matrix::from_vec(5, 1, vec![0.1, -1.0, 1.0, 1.0, 9.0])?);
    let regressor = Method::neighbours(2).regress(&line, &[6.0, 3.0, 9.0, 18.0, 99.0], &cx)?;
    let found = regressor.predict(&line.query(Matrix::from_rows(&[[0.0]])?, &cx)?, &cx)?;
    assert!((found[0] - (6.0 + 30.0 / 3.0) / 2.0).abs() < 1e-12);
    Ok(())
}

/// By symmetry the middle is as near to one class as to the other.
#[test]
fn a_tie_of_scores_goes_to_the_first_class_in_any_order_and_unit() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(7);
    for _ in 0..20 {
        let mut order = Vec::from_iter(0..6);
        for k in 1..6 {
            order.swap(k, random.index(k + 1));
        }
        let unit = random.uniform();
        let middle = 3.0 * random.uniform();
        let place = |i: usize, _| middle + unit * [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0][order[i]];
        let line = space(&Matrix::from_fn(6, 1, place));
        let new = line.query(Matrix::from_rows(&[[middle]])?, &cx)?;
        let groups = pick(&classes_of(&[3, 3]), &order);
        for method in [Method::centroid(), Method::ridge_among([0.1]), Method::neighbours(3)] {
            assert_eq!(method.fit(&line, &groups, &cx)?.predict(&new, &cx)?, [0]);
        }
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn the_first_stored_form_keeps_its_ties_and_copies_when_saved_again() -> Result<()> {
    let cx = Context::new();
    let text = r#"{"v1": {"transform": "identity", "targets": [1, 10, 100],
        "rule": {"neighbours": {"count": 3, "weights": [2, 2, 2]}},
        "resubstitution": [0, 0, 0], "leave_one_out": [0, 0, 0]}}"#;
    let old: Regressor = serde_json::from_str(text).unwrap();
    let again: Regressor = serde_json::from_str(&serde_json::to_string(&old).unwrap()).unwrap();
    let line = space(&Matrix::from_vec(3, 1, vec![-1.0, 1.0, 5.0])?);
    let new = line.query(Matrix::from_rows(&[[0.0]])?, &cx)?;
    // Two copies of the earlier object, and one of the later.
    assert_eq!([old.predict(&new, &cx)?, again.predict(&new, &cx)?], [[4.0], [4.0]]);
    Ok(())
}

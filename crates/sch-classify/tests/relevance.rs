//! Learned weights, intervals, and fits that keep their landmarks alone.

use sch_base::random::Random;
use sch_classify::*;

fn cloud(random: &mut Random, objects: usize, features: usize) -> Matrix {
    Matrix::from_fn(objects, features, |_, _| random.normal())
}

fn space(points: &Matrix) -> PointSpace {
    PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

#[test]
fn two_features_that_matter_only_together_get_the_weight() -> Result<()> {
    let points = cloud(&mut Random::new(1), 300, 15);
    let groups = Vec::from_iter(points.iter_rows().map(|row| usize::from(row[3] * row[8] > 0.0)));
    let learned =
        Relevance::of_classes(&groups).fit(&[Part::Features(&points)], &Context::new())?;
    let shares = &learned.shares()[0];
    assert!(shares[3] > 0.35 && shares[8] > 0.35, "{shares:?}");
    assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-12);

    let mut held_out = Vec::from_iter(learned.folds().iter().flat_map(|fold| fold.objects.clone()));
    held_out.sort_unstable();
    assert_eq!(held_out, Vec::from_iter(0..300));
    Ok(())
}

#[test]
fn a_fold_has_no_say_in_its_own_weights() -> Result<()> {
    let cx = &Context::new();
    let random = &mut Random::new(2);
    let mut points = cloud(random, 120, 4);
    let groups = Vec::from_iter(points.iter_rows().map(|row| usize::from(row[0] > 0.0)));
    let before =
        Relevance::of_classes(&groups).fit(&[Part::Features(&points)], cx)?.folds()[0].clone();
    // Trading rows within the fold changes which features go with which labels there, and nothing else.
    let (first, last) = (
        before.objects[0],
        *before.objects.iter().find(|&&i| groups[i] != groups[before.objects[0]]).unwrap(),
    );
    let rows = [points.row(first).to_vec(), points.row(last).to_vec()];
    points.row_mut(first).copy_from_slice(&rows[1]);
    points.row_mut(last).copy_from_slice(&rows[0]);
    let after =
        Relevance::of_classes(&groups).fit(&[Part::Features(&points)], cx)?.folds()[0].clone();
    assert_eq!(before.objects, after.objects);
    assert!(before.shares[0].iter().zip(&after.shares[0]).all(|(a, b)| (a - b).abs() < 1e-6));
    Ok(())
}

#[test]
fn noise_keeps_equal_weights_even_with_repeated_samples() -> Result<()> {
    let random = &mut Random::new(3);
    let mut informative = 0;
    for trial in 0..20 {
        let repeats = 1 + 2 * (trial % 2);
        let subjects = cloud(random, 60 / repeats, 30);
        let points =
            Matrix::from_fn(60, 30, |i, k| subjects[(i / repeats, k)] + 0.1 * random.normal());
        let units = Vec::from_iter((0..60).map(|i| i / repeats));
        let groups = Vec::from_iter(units.iter().map(|unit| unit % 2));
        let relevance = Relevance::of_classes(&groups).sampling(Sampling::new().with_units(&units));
        let learned = relevance.fit(&[Part::Features(&points)], &Context::new())?;
        informative += usize::from(learned.is_informative());
        assert!(
            learned.is_informative()
                || learned.shares()[0].iter().all(|share| (share - 1.0 / 30.0).abs() < 1e-15)
        );
    }
    assert!(informative <= 2, "{informative}");
    Ok(())
}

#[test]
fn the_view_that_tells_the_target_gets_the_weight_whatever_its_unit() -> Result<()> {
    let random = &mut Random::new(4);
    let useful = Matrix::from_fn(150, 2, |_, _| 1e-6 * random.normal());
    let idle = cloud(random, 150, 5);
    let targets = Vec::from_iter(useful.iter_rows().map(|row| (1e6 * row[0]).sin() + 1e6 * row[1]));
    let (useful, idle) = (space(&useful), space(&idle));
    let learned = Relevance::of_targets(&targets)
        .fit(&[Part::Source(&idle), Part::Source(&useful)], &Context::new())?;
    assert!(learned.shares()[1][0] > 0.95, "{:?}", learned.shares());
    Ok(())
}

#[test]
fn a_margin_is_the_conformal_rank_of_the_errors() -> Result<()> {
    // The gaps on this line are 1, 2, 3 and so on, so the errors of the nearest neighbour are 1, 1, 2, …, 18.
    let places = Vec::from_iter((0..19).map(|i| f64::from(i * (i + 1) / 2)));
    let line = space(&Matrix::from_vec(19, 1, places.clone())?);
    let regressor = Method::neighbours(1).regress(&line, &places, &Context::new())?;
    assert_eq!(
        [0.5, 0.9, 0.95, 0.96].map(|level| regressor.margin(level).unwrap()),
        [9.0, 17.0, 18.0, f64::INFINITY]
    );
    assert!([0.0, 1.0, 90.0, f64::NAN].iter().all(|level| regressor.margin(*level).is_err()));
    Ok(())
}

#[test]
fn the_landmarks_alone_predict_as_all_the_objects_do() -> Result<()> {
    let cx = &Context::new();
    let random = &mut Random::new(5);
    let (points, new) = (cloud(random, 400, 3), cloud(random, 20, 3));
    let targets = Vec::from_iter(points.iter_rows().map(|row| row[0] * row[1]));
    // The third class is too rare to have a landmark.
    let groups =
        Vec::from_iter((0..400).map(|i| if i == 7 { 2 } else { usize::from(targets[i] > 0.0) }));
    let method = Method::ridge().transform(Transform::gaussian(0.3)?).landmarks(30, 1);
    let whole = space(&points);
    let regressor = method.regress(&whole, &targets, cx)?;
    let classifier = method.fit(&whole, &groups, cx)?;

    let landmarks = space(&Matrix::from_rows(&Vec::from_iter(
        regressor.landmarks().unwrap().iter().map(|&i| points.row(i)),
    ))?);
    let (to_all, to_landmarks) = (whole.query(new.clone(), cx)?, landmarks.query(new, cx)?);
    let are_close = |a: &[f64], b: &[f64]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9)
    };
    let small = regressor.on_landmarks_alone().unwrap();
    assert!(are_close(&small.predict(&to_landmarks, cx)?, &regressor.predict(&to_all, cx)?));
    assert_eq!((small.errors(), small.margin(0.9)?), (regressor.errors(), regressor.margin(0.9)?));
    let small = classifier.on_landmarks_alone().unwrap();
    assert!(are_close(
        small.scores(&to_landmarks, cx)?.as_slice(),
        classifier.scores(&to_all, cx)?.as_slice()
    ));
    assert_eq!((small.accuracy(), small.group_count()), (classifier.accuracy(), 3));
    Ok(())
}

#[test]
fn few_useful_features_among_many_idle_ones_are_not_taken_for_noise() {
    let random = &mut Random::new(11);
    let groups = Vec::from_iter((0..130).map(|i| i % 6));
    for _ in 0..4 {
        // The groups lie on a grid in the first two features.
        let points = Matrix::from_fn(130, 60, |i, k| match k {
            0 => (groups[i] % 2) as f64 + 0.5 * random.normal(),
            1 => (groups[i] / 2) as f64 + 0.5 * random.normal(),
            _ => random.normal(),
        });
        let learned =
            Relevance::of_classes(&groups).fit(&[Part::Features(&points)], &Context::new());
        assert!(learned.unwrap().shares()[0][..2].iter().sum::<f64>() > 0.5);
    }
}

#[test]
fn weights_are_learned_where_each_unit_has_one_class() -> Result<()> {
    let random = &mut Random::new(6);
    let of_units = cloud(random, 60, 6);
    let points = Matrix::from_fn(180, 6, |i, k| of_units[(i / 3, k)] + 0.2 * random.normal());
    let units = Vec::from_iter((0..180).map(|i| i / 3));
    let groups = Vec::from_iter(units.iter().map(|&unit| usize::from(of_units[(unit, 4)] > 0.0)));
    let learned = Relevance::of_classes(&groups)
        .sampling(Sampling::new().with_units(&units))
        .fit(&[Part::Features(&points)], &Context::new())?;
    assert!(learned.shares()[0][4] > 0.6, "{:?}", learned.shares());
    Ok(())
}

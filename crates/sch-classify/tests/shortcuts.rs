//! The primal, the Cholesky factor and predictions from coordinates, each against the eigenvectors of the matrix.

use sch_base::random::Random;
use sch_base::vectors::{largest_difference, largest_magnitude};
use sch_classify::*;

/// The same distances with neither coordinates nor a guarantee.
struct Opaque<'a>(&'a dyn Cross);

impl Cross for Opaque<'_> {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.0.fill(tile, cx)
    }
}

impl Pairwise for Opaque<'_> {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }
}

/// Objects with copies, a constant and a repeated feature, uneven weights and units of several sizes.
struct Case {
    space: PointSpace,
    new: Matrix,
    targets: Vec<f64>,
    groups: Vec<usize>,
    weights: Vec<f64>,
    sampling: Sampling,
    /// The unit of the features.
    unit: f64,
}

impl Case {
    fn drawn(seed: u64, measure: &VectorMeasure) -> Result<Self> {
        let mut random = Random::new(seed);
        let n = [50, 97, 230, 410][seed as usize % 4];
        let unit = [1.0, 1e-40, 1e40][seed as usize % 3];
        let width = 4 + random.index(12);
        let mut draw = |rows: usize| {
            let mut points = Matrix::from_fn(rows, width, |_, k| match k {
                0 => 7.0 * unit,
                1 => (1e3 + random.normal()) * unit,
                _ => random.normal() * unit,
            });
            for i in 0..rows {
                points[(i, 2)] = points[(i, 3)];
            }
            points
        };
        let (mut points, new) = (draw(n), draw(9));
        for copy in 1..6 {
            let original = points.row(copy * 7).to_vec();
            points.row_mut(copy).copy_from_slice(&original);
        }
        let targets = Vec::from_iter((0..n).map(|i| points[(i, 3)] / unit + random.normal()));
        let groups =
            Vec::from_iter(targets.iter().map(|y| usize::from(*y > 0.0) + usize::from(*y > 1.0)));
        let weights = Vec::from_iter((0..n).map(|_| [1.0, 2.5, 0.01][random.index(3)]));
        let size_of_units = [1, 1, 3, 1, 30][seed as usize % 5].min(n / 4);
        let units = Vec::from_iter((0..n).map(|i| i / size_of_units));
        let space = PointSpace::new(points, measure, &Context::new())?;
        Ok(Self {
            space,
            new,
            targets,
            groups,
            weights,
            sampling: Sampling::new().with_units(&units),
            unit,
        })
    }

    fn configured(&self, method: Method) -> Method {
        method.sample_weights(self.weights.clone()).sampling(self.sampling.clone())
    }

    /// `plain` sees only the matrix.
    fn require_agreement(&self, fast: Method, plain: Method) -> Result<()> {
        let cx = Context::new().with_threads(3);
        let (fast, plain) = (self.configured(fast), self.configured(plain));
        let query = self.space.query(self.new.clone(), &cx)?;
        let found = fast.regress(&self.space, &self.targets, &cx)?;
        let expected = plain.regress(&Opaque(&self.space), &self.targets, &cx)?;
        assert_close(found.leave_one_out(), expected.leave_one_out());
        assert_close(found.resubstitution(), expected.resubstitution());
        let predictions = expected.predict(&Opaque(&query), &cx)?;
        assert_close(&found.predict(&query, &cx)?, &predictions);
        assert_close(&found.predict(&Opaque(&query), &cx)?, &predictions);
        let quick = fast.clone().unassessed().regress(&self.space, &self.targets, &cx)?;
        assert_eq!(quick.predict(&query, &cx)?, found.predict(&query, &cx)?);
        let estimate =
            |fit: Option<&Validation>| Ok::<_, Error>(Estimate::of(fit, &cx)?.unwrap().value());
        assert_close(&[estimate(found.validation())?], &[estimate(expected.validation())?]);

        let found = fast.fit(&self.space, &self.groups, &cx)?;
        let expected = plain.fit(&Opaque(&self.space), &self.groups, &cx)?;
        assert_eq!(found.leave_one_out(), expected.leave_one_out());
        let scores = expected.scores(&Opaque(&query), &cx)?;
        assert_close(found.scores(&query, &cx)?.as_slice(), scores.as_slice());
        assert_close(&[estimate(found.validation())?], &[estimate(expected.validation())?]);
        Ok(())
    }
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().all(|value| value.is_finite()));
    let gap = largest_difference(found, expected);
    assert!(gap <= 1e-8 * largest_magnitude(expected).max(1.0), "they differ by {gap}");
}

#[test]
fn the_primal_equals_the_dual() -> Result<()> {
    for seed in 0..12 {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let square = case.unit * case.unit;
        let penalties =
            [0.03, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 1e4].map(|p| p * square);
        case.require_agreement(Method::ridge_among(penalties), Method::ridge_among(penalties))?;
        case.require_agreement(Method::ridge_among([square]), Method::ridge_among([square; 2]))?;
    }
    Ok(())
}

/// A penalty that is listed twice is no lone one, and so takes the eigenvectors.
#[test]
fn a_cholesky_factor_equals_the_eigenvectors() -> Result<()> {
    for seed in 0..12 {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let square = case.unit * case.unit;
        let kernel = Transform::gaussian([0.05, 0.001][seed as usize / 6] / square)?;
        // Under a smaller one, the eigenvalues that the decomposition takes for 0 would show.
        let penalty = [0.5, 40.0][seed as usize % 2] * square;
        let ridge =
            |times: usize| Method::ridge_among(vec![penalty; times]).transform(kernel.clone());
        case.require_agreement(ridge(1), ridge(2))?;
        case.require_agreement(ridge(2), ridge(1))?;
    }
    Ok(())
}

/// The penalty is above every negative eigenvalue, so a factor would exist, and be wrong.
#[test]
fn negative_eigenvalues_are_dropped_under_one_penalty_too() -> Result<()> {
    for seed in [0, 3, 6] {
        let case = Case::drawn(seed, &VectorMeasure::Manhattan)?;
        case.require_agreement(Method::ridge_among([1e5]), Method::ridge_among([1e5; 2]))?;
    }
    Ok(())
}

#[test]
fn each_of_many_penalties_scores_as_it_does_alone() -> Result<()> {
    let cx = Context::new();
    for seed in [0, 9, 12] {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let kernel = Transform::gaussian(0.1)?;
        let fit = |ridge: Method| {
            case.configured(ridge.transform(kernel.clone())).fit(&case.space, &case.groups, &cx)
        };
        for trial in &fit(Method::ridge())?.trials()[12..] {
            let alone = fit(Method::ridge_among([trial.penalty()]))?;
            assert_close(&[trial.error()], &[alone.trials()[0].error()]);
            let right = Accuracy::of(case.groups.iter().zip(alone.leave_one_out()));
            assert_eq!(trial.leave_one_out(), right);
        }
    }
    Ok(())
}

#[test]
fn centroids_and_landmarks_predict_from_coordinates_as_from_distances() -> Result<()> {
    let cx = Context::new();
    for seed in 0..6 {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let square = case.unit * case.unit;
        let query = case.space.query(case.new.clone(), &cx)?;
        let on_landmarks = Method::ridge().landmarks(20, seed);
        let kernel = Transform::gaussian(0.1 / square)?;
        for (method, unit) in [(Method::centroid(), square), (on_landmarks.transform(kernel), 1.0)]
        {
            let classifier = case.configured(method).fit(&case.space, &case.groups, &cx)?;
            let scores = |new: &dyn Cross| {
                let scores = classifier.scores(new, &cx)?;
                Ok::<_, Error>(Vec::from_iter(scores.as_slice().iter().map(|score| score / unit)))
            };
            assert_close(&scores(&query)?, &scores(&Opaque(&query))?);
        }
    }
    Ok(())
}

#[test]
fn many_rows_of_few_features_need_no_matrix() -> Result<()> {
    let cx = Context::new().with_memory(16 << 20);
    let mut random = Random::new(1);
    let points = Matrix::from_fn(20_000, 2, |_, _| random.normal());
    let targets = Vec::from_iter(points.iter_rows().map(|x| 1.0 + 2.0 * x[0] - x[1]));
    let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
    let regressor = Method::ridge_among([1e-9]).regress(&space, &targets, &cx)?;
    assert_close(regressor.leave_one_out(), &targets);
    Ok(())
}

#[test]
fn a_fit_without_scores_chooses_the_same_penalty() -> Result<()> {
    let cx = Context::new().with_threads(3);
    for seed in 0..10 {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let query = case.space.query(case.new.clone(), &cx)?;
        for method in [Method::ridge(), case.configured(Method::ridge().calibrated())] {
            let quick = method.clone().unassessed();
            assert!(!quick.draws());
            let predict = |method: &Method| {
                method.regress(&case.space, &case.targets, &cx)?.predict(&query, &cx)
            };
            assert_eq!(predict(&quick)?, predict(&method)?);
            let scores =
                |method: &Method| method.fit(&case.space, &case.groups, &cx)?.scores(&query, &cx);
            assert_eq!(scores(&quick)?, scores(&method)?);
        }
    }
    Ok(())
}

/// The usual 27 penalties go in one wide group, where the first ten alone go in narrow ones.
#[test]
fn wide_and_narrow_groups_of_penalties_agree() -> Result<()> {
    let cx = Context::new();
    for seed in 0..10 {
        let case = Case::drawn(seed, &VectorMeasure::Euclidean)?;
        let regress = |method| case.configured(method).regress(&case.space, &case.targets, &cx);
        let all = regress(Method::ridge())?;
        let first = &all.trials()[..10];
        let few = regress(Method::ridge_among(first.iter().map(RegressionTrial::penalty)))?;
        for (one, other) in first.iter().zip(few.trials()) {
            assert_close(&[one.leave_one_out()], &[other.leave_one_out()]);
            assert_close(&[one.resubstitution()], &[other.resubstitution()]);
        }
    }
    Ok(())
}

/// A copy of a landmark spans nothing new, but leaves the landmarks no Cholesky factor.
#[test]
fn landmarks_project_alike_by_their_factor_and_by_their_axes() -> Result<()> {
    let cx = Context::new().with_threads(3);
    let mut random = Random::new(5);
    let n = 230;
    let points = Matrix::from_fn(n, 4, |_, _| random.normal());
    let ridge = Method::ridge_among([0.1]).transform(Transform::gaussian(0.7)?);
    let fit = |extra: usize, landmarks: usize| {
        // Objects without weight are no landmarks, and a copy has too little to matter.
        let rows = Matrix::from_fn(n + 1 + extra, 4, |i, k| points[(i % n, k)]);
        let targets = Vec::from_iter(rows.iter_rows().map(|x| x[0] * x[1]));
        let mut weights = vec![1.0; n];
        weights.extend([0.0, 1e-14][..=extra].iter());
        let space = PointSpace::new(rows, &VectorMeasure::Euclidean, &cx)?;
        let method = ridge.clone().sample_weights(weights).landmarks(landmarks, 0);
        let regressor = method.regress(&space, &targets, &cx)?;
        let predictions = regressor.predict(&space.query(points.clone(), &cx)?, &cx)?;
        Ok::<_, Error>([&predictions, &regressor.leave_one_out()[..n]].concat())
    };
    let exact = fit(0, n + 1)?;
    assert_close(&fit(0, n)?, &exact);
    assert_close(&fit(1, n + 1)?, &exact);
    Ok(())
}

#[test]
fn the_primal_equals_the_dual_on_barely_more_objects_than_features() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(2);
    for (n, width) in [(48, 36), (130, 100), (200, 100)] {
        let points = Matrix::from_fn(n, width, |_, k| random.normal() * (1 + k % 7) as f64);
        let targets = Vec::from_iter(points.iter_rows().map(|x| x[0] + 0.01 * random.normal()));
        let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
        let found = Method::ridge().regress(&space, &targets, &cx)?;
        let expected = Method::ridge().regress(&Opaque(&space), &targets, &cx)?;
        assert_close(found.leave_one_out(), expected.leave_one_out());
    }
    Ok(())
}

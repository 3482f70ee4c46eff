//! What holds for every transformation, on random measures, and the geometry.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_bernstein::{Screening, SpectralMeasure, Transform, menger_curvature, screen};
use sch_core::internal::linalg::symmetric_eigen;
use sch_core::*;

/// A measure with some of: a linear term, an atom, a gamma density, a heavy tail and a table.
fn random_transform(random: &mut Random) -> Transform {
    let mut scale = || (2.0 * random.normal()).exp();
    let mut g = SpectralMeasure::new().atom(scale(), scale());
    let linear = scale();
    let shape = scale();
    let decay = scale();
    let tail = scale();
    if linear < 0.3 {
        g = g.atom(0.0, linear);
    }
    if shape < 3.0 {
        g = g.density(
            move |l| l.powf(shape.max(0.05) - 1.0) * (-decay * l).exp(),
            0.0..f64::INFINITY,
        );
    }
    if tail < 1.0 {
        g = g.density(move |l| (1.0 + l).powf(-0.1 - tail), decay..f64::INFINITY);
    }
    let step = scale();
    Transform::from_measure(&g.table((0..4).map(|k| (f64::from(k) * step, scale())))).unwrap()
}

/// The least eigenvalue of the scalar products of a random cloud, relative to the largest.
fn least_eigenvalue(transform: &Transform, random: &mut Random) -> f64 {
    let cx = Context::new();
    let unit = (3.0 * random.normal()).exp();
    let features = 1 + random.index(6);
    let points = Matrix::from_fn(30, features, |_, _| unit * random.normal());
    let space = transform.of(PointSpace::new(points, &VectorMeasure::Euclidean, &cx).unwrap());
    let products = scalar_products(&space, &Distribution::uniform(30).unwrap(), &cx).unwrap();
    let values = symmetric_eigen(products.into_values(), None).unwrap().values;
    values[29] / values[0]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn measures_and_their_compositions_are_euclidean_and_subadditive(seed: u64) {
        let mut random = Random::new(seed);
        let first = random_transform(&mut random);
        let second = random_transform(&mut random);
        let composed = first.then(&second);
        let mixed = Transform::mixture([(0.3, composed.clone()), (2.0, Transform::dagum(0.6)?)])?;
        for transform in [&first, &composed, &mixed] {
            prop_assert!(least_eigenvalue(transform, &mut random) > -1e-11);
            for _ in 0..10 {
                let a = (5.0 * random.normal()).exp();
                let b = (5.0 * random.normal()).exp();
                let whole = transform.value(a + b)?;
                prop_assert!(whole <= (transform.value(a)? + transform.value(b)?) * (1.0 + 1e-11));
                prop_assert!(whole >= transform.value(a)? * (1.0 - 1e-11));
                prop_assert!(transform.right_angle(a, b)?.to_degrees() <= 90.0 + 1e-6);
            }
            let at = (2.0 * random.normal()).exp();
            prop_assert!((transform.value(at)? / transform.derivative(0, at)?.value() - 1.0).abs() < 1e-11);
            for order in 1..=4 {
                prop_assert!(transform.derivative(order, at)?.value() * (-1f64).powi(order as i32) <= 0.0);
            }
        }
        prop_assert_eq!(screen(|d| composed.value(d).unwrap(), 1e-2..=1e2)?, Screening::NoneFound);
    }

    #[test]
    fn specs_round_trip_with_the_same_values_and_geometry(seed: u64) {
        let transform = random_transform(&mut Random::new(seed)).then(&"2*sine+log:1".parse()?);
        let read: Transform = transform.to_string().parse()?;
        prop_assert_eq!(&read, &transform);
        prop_assert_eq!(read.value(0.37)?, transform.value(0.37)?);
        let got = read.bending()?;
        let want = transform.bending()?;
        for (got, want) in [(got.supremum(), want.supremum()), (got.curvature(), want.curvature())] {
            prop_assert!(got == want || (got / want - 1.0).abs() < 1e-10);
        }
        #[cfg(feature = "serde")]
        prop_assert_eq!(serde_json::from_str::<Transform>(&serde_json::to_string(&transform)?)?, transform);
    }
}

#[test]
fn a_power_above_one_is_not_euclidean() {
    assert!(
        least_eigenvalue(&Transform::unchecked_power(1.3).unwrap(), &mut Random::new(0)) < -1e-3
    );
}

#[test]
fn small_triangles_on_a_line_converge_to_the_curvature_and_the_stretch() -> Result<()> {
    for spec in [
        "gaussian:2",
        "sine",
        "log:3",
        "rational:2",
        "2*gaussian:1+3*log:1",
        "log:2 then 3*sine",
        "measure:[atom 0 1, table 1 0 2 5]",
    ] {
        let transform: Transform = spec.parse()?;
        let geometry = transform.bending()?;
        let errors = |step: f64| -> Result<(f64, f64)> {
            let short = transform.value(step * step)?.sqrt();
            let long = transform.value(4.0 * step * step)?.sqrt();
            let curvature = menger_curvature([short, short, long])?;
            Ok((
                (curvature / geometry.curvature() - 1.0).abs(),
                (short / step / geometry.stretch() - 1.0).abs(),
            ))
        };
        let coarse = errors(0.05)?;
        let fine = errors(0.005)?;
        assert!(
            fine.0 < coarse.0 / 50.0 && fine.1 < coarse.1 / 50.0 && fine.0 < 1e-3,
            "{spec}: {coarse:?}, {fine:?}"
        );
    }
    Ok(())
}

#[test]
fn limits_pass_through_compositions() -> Result<()> {
    for (spec, supremum, rectifiable) in [
        ("gaussian:0.25 then power:0.5", 2.0, false),
        ("log:1 then rational:2", 0.5, true),
        ("sine+identity", f64::INFINITY, true),
        ("1e-200*log:1", f64::INFINITY, true),
    ] {
        let geometry = spec.parse::<Transform>()?.bending()?;
        assert_eq!(
            (geometry.supremum(), geometry.is_rectifiable()),
            (supremum, rectifiable),
            "{spec}"
        );
        assert_eq!(geometry.curvature().is_finite(), rectifiable, "{spec}");
    }
    Ok(())
}

#[test]
fn a_right_angle_with_very_unequal_legs_keeps_its_digits() -> Result<()> {
    // For ln(1 + D), the numerator of the cosine is ln(1 + D₁D₂/(1 + D₁ + D₂)).
    for (a, b) in [(1e-20f64, 1e3f64), (1e-5, 1.0), (2.0, 3.0)] {
        let want =
            ((a * b / (1.0 + a + b)).ln_1p() / (2.0 * (a.ln_1p() * b.ln_1p()).sqrt())).acos();
        assert!((Transform::log(1.0)?.right_angle(a, b)? - want).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn triangles_are_checked() -> Result<()> {
    assert_eq!(menger_curvature([0.1, 0.2, 0.1 + 0.2])?, 0.0);
    assert!((menger_curvature([1e-200; 3])? / 1e200 - 3f64.sqrt()).abs() < 1e-15);
    assert!(
        menger_curvature([1.0, 1.0, 3.0]).is_err() && menger_curvature([0.0, 1.0, 1.0]).is_err()
    );
    Ok(())
}

#[test]
fn screening_gives_counter_examples_that_can_be_verified() -> Result<()> {
    type Function = fn(f64) -> f64;
    let cases: [(Function, usize); 7] = [
        (|d| d + 1.0, 0),
        (|d| d * (-d).exp(), 1),
        (|d| d.powf(1.01), 2),
        (|d| d.min(1.0), 3),
        (f64::atan, 3),
        (|d| d.sqrt().sin().abs(), 1),
        // g = δ₁ − 0.1·δ₂ is negative, but only from the fifth derivative on does it show.
        (|d| -(-d).exp_m1() + 0.05 * (-2.0 * d).exp_m1(), 5),
    ];
    for (function, order) in cases {
        let Screening::CounterExample(proof) = screen(function, 1e-6..=1e6)? else {
            panic!("order {order}")
        };
        assert_eq!(proof.order(), order, "{proof}");
        let mut values: Vec<f64> =
            (0..=order).map(|j| function(proof.start() + j as f64 * proof.step())).collect();
        for _ in 0..order {
            values = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        }
        assert_eq!((values[0], values[0] > 0.0), (proof.difference(), order % 2 == 0));
    }
    Ok(())
}

#[test]
fn rounding_noise_is_no_counter_example() -> Result<()> {
    let sloppy: [fn(f64) -> f64; 5] = [
        |d| 1.0 - (-d).exp(),
        |d| (1.0 + d).ln(),
        |d| (1.0 + d).sqrt() - 1.0,
        |d| f64::from((d as f32).sqrt()),
        |d| d,
    ];
    for (k, function) in sloppy.into_iter().enumerate() {
        for range in [1e-8..=1e8, 1e-20..=1e20, 1.0..=1.001] {
            assert_eq!(
                screen(function, range.clone())?,
                Screening::NoneFound,
                "function {k} on {range:?}"
            );
        }
    }
    assert!(screen(|d| (1.0 - d).sqrt() - 1.0, 0.1..=10.0).is_err());
    Ok(())
}

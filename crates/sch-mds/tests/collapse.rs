//! Ordinal maps that collapse are refused, and those of objects that truly lie close together are not.

use sch_base::random::Random;
use sch_mds::{Context, Matrix, PointSpace, Result, Stress, StressMap, VectorMeasure};

/// The map of 24 normal points, of which the first `moved` are shifted in every feature.
fn map(stress: Stress, features: usize, moved: usize, shift: f64, seed: u64) -> Result<StressMap> {
    let cx = Context::new();
    let random = &mut Random::new(seed);
    let points =
        Matrix::from_fn(24, features, |i, _| random.normal() + shift * f64::from(i < moved));
    stress.starts(6).fit(&PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?, &cx)
}

#[test]
fn two_groups_a_small_group_and_an_outlier_collapse_a_map() -> Result<()> {
    for (moved, seed) in [12, 4, 1].into_iter().zip(0..) {
        let error = map(Stress::ordinal(2), 8, moved, 20.0, seed).unwrap_err().to_string();
        assert!(error.contains("collapses") && error.contains("setting stress metric"), "{error}");
        assert!(map(Stress::metric(2), 8, moved, 20.0, seed)?.stress() < 0.1);
    }
    Ok(())
}

#[test]
fn a_map_in_which_only_a_part_collapses_is_refused() -> Result<()> {
    // Twelve objects are too far apart to fit in a plane, so the stress stays high as the others shrink.
    let cx = Context::new();
    let random = &mut Random::new(0);
    let points = Matrix::from_fn(30, 12, |i, k| match i {
        0..12 => 10.0 * f64::from(k == i) + 0.1 * random.normal(),
        _ => 0.5 * random.normal() - 3.0,
    });
    let source = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
    let error = Stress::ordinal(2).starts(6).fit(&source, &cx).unwrap_err();
    assert!(error.to_string().contains("collapses"), "{error}");
    Ok(())
}

#[test]
fn flat_groups_and_plain_clouds_are_mapped() -> Result<()> {
    for seed in 0..5 {
        for shift in [0.0, 30.0, 1e4] {
            assert!(map(Stress::ordinal(2), 2, 12, shift, seed)?.stress() < 1e-6);
        }
        assert!(map(Stress::ordinal(2), 8, 12, 1.0, seed)?.stress() > 0.05);
    }
    Ok(())
}

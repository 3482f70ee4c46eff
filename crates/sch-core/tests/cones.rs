//! Checks and repairs, against theorems, witnesses and known projections.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::{dot, length, squared_distance};
use sch_core::*;

const EXACT: Rounding = Rounding::EXACT;

fn quadratic(z: &[f64], matrix: &Matrix) -> f64 {
    matrix.iter_rows().zip(z).map(|(row, weight)| weight * dot(row, z)).sum()
}

fn distances(d: Matrix) -> SquaredDistances {
    SquaredDistances::from_distances(d, &Context::new()).unwrap()
}

fn is_euclidean(distances: &SquaredDistances) -> bool {
    Diagnosis::new(distances, &Context::new()).unwrap().euclidean(EXACT).holds()
}

/// Distances of points in the plane, each stretched by up to `noise`.
fn noisy(random: &mut Random, n: usize, noise: f64) -> SquaredDistances {
    let points = Matrix::from_fn(n, 2, |_, _| random.normal());
    let factors = Matrix::from_fn(n, n, |_, _| 1.0 + noise * random.uniform());
    distances(Matrix::from_fn(n, n, |i, j| {
        squared_distance(points.row(i), points.row(j)).sqrt() * factors[(i.min(j), i.max(j))]
    }))
}

fn mapped(source: &SquaredDistances, function: impl Fn(f64) -> f64) -> SquaredDistances {
    let d = source.clone().into_distances();
    let n = source.objects();
    distances(Matrix::from_fn(n, n, |i, j| if i == j { 0.0 } else { function(d[(i, j)]) }))
}

fn difference(a: &Matrix, b: &Matrix) -> Vec<f64> {
    a.as_slice().iter().zip(b.as_slice()).map(|(a, b)| a - b).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Theorems 1 and 2: any origin, and any diagonal, give the same verdict.
    #[test]
    fn scalar_products_are_definite_exactly_for_negative_definite_costs(seed: u64, n in 5..25usize, bent: bool) {
let mut random = Random::new(seed);
let cx = Context::new();
        let source = noisy(&mut random, n, f64::from(bent));
        let origin = Distribution::new((0..n).map(|i| if i == 0 { 9.0 } else { random.uniform() - 0.5 }).collect())?;
        let products = scalar_products(&source, &origin, &cx)?;
        let definite = check_positive_definite(&products, EXACT, &cx)?;
        let shifts: Vec<f64> = (0..n).map(|_| random.normal()).collect();
        let costs = Matrix::from_fn(n, n, |i, j| source.squared()[(i, j)] + shifts[i] + shifts[j]);
        let negative = check_conditionally_negative_definite(costs.clone(), EXACT, &cx)?;

        prop_assert_eq!([definite.holds(), negative.holds()], [is_euclidean(&source); 2]);
        prop_assert!(bent || negative.holds() && negative.rank() == 2);
        prop_assert!(length(&difference(&zero_diagonal_form(costs.clone())?, source.squared())) < 1e-12);
        if let (Some(z), Some(y)) = (negative.witness(), definite.witness()) {
            prop_assert!(z.iter().sum::<f64>().abs() < 1e-12 && quadratic(z, &costs) > 0.0);
            prop_assert!(quadratic(y, products.values()) < 0.0);
            prop_assert!((negative.blame().iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }

    /// Theorem 4.
    #[test]
    fn a_kernel_is_infinitely_divisible_exactly_for_negative_definite_costs(seed: u64, n in 5..20usize, bent: bool) {
let source = noisy(&mut Random::new(seed), n, f64::from(bent));
let cx = Context::new();
        let kernel = Gram::gaussian(&source, 0.3, &cx)?;
        let divisible = check_infinitely_divisible(&kernel, EXACT, &cx)?;
        let mut powers = [1e-6, 1e-2, 0.5, 3.7].into_iter().map(|a| kernel.clone().power(a).unwrap());
        let all_definite = powers.all(|power| check_positive_definite(&power, EXACT, &cx).unwrap().holds());
        prop_assert_eq!([divisible.holds(), all_definite], [is_euclidean(&source); 2]);
        prop_assert!(divisible.witness().is_none_or(|z| quadratic(z, source.squared()) > 0.0));
    }

    #[test]
    fn constants_and_powers_stop_at_the_edge_of_the_cone(seed: u64, n in 6..40usize, noise in 0.05..3.0, decades in -30..30) {
let unit = 10f64.powi(decades);
let cx = Context::new();
        let source = mapped(&noisy(&mut Random::new(seed), n, noise), |d| d * unit);
        prop_assume!(!is_euclidean(&source));
        let diagnosis = Diagnosis::new(&source, &cx)?;
        let parameter = |repair| {
            let repaired = diagnosis.repair(repair, &cx).unwrap();
            assert!(is_euclidean(repaired.distances()) && repaired.distances().guarantee().is_euclidean(), "{repair}");
            repaired.parameter().unwrap()
        };
        let [lingoes, cailliez, power] = [Repair::Lingoes, Repair::Cailliez, Repair::Power].map(parameter);
        prop_assert!(!is_euclidean(&mapped(&source, |d| (d * d + 2.0 * lingoes * 0.99999).sqrt())));
        prop_assert!(!is_euclidean(&mapped(&source, |d| d + cailliez * 0.99999)));
        prop_assert!(!is_euclidean(&mapped(&source, |d| d.powf(power * 1.00001))));
    }

    /// The projection `p` of `x` on a convex cone has `(x − p)·p = 0`, and `(x − p)·c ≤ 0` for all `c` in it.
    #[test]
    fn the_nearest_matrices_are_projections(seed: u64, n in 4..25usize) {
let mut random = Random::new(seed);
let cx = Context::new();
        let source = noisy(&mut random, n, 2.0);
let nearest = Repair::Nearest.apply(&source, &cx)?;
let metric = Repair::Metric.apply(&source, &cx)?;
        let clip = Repair::Clip.apply(&source, &cx)?;
        prop_assert!(is_euclidean(nearest.distances()) && is_euclidean(clip.distances()) && nearest.change() <= clip.change());
        prop_assert!(check_metric(metric.distances(), EXACT, &cx)?.holds());

        let roots = |source: &SquaredDistances| source.clone().into_distances();
        let rivals = [clip.into_distances(), noisy(&mut random, n, 0.0), Repair::Lingoes.apply(&source, &cx)?.into_distances()];
        for (original, projection, rivals) in [
            (source.squared().clone(), nearest.distances().squared().clone(), rivals.each_ref().map(|d| d.squared().clone())),
            (roots(&source), roots(metric.distances()), rivals.each_ref().map(roots)),
        ] {
let normal = difference(&original, &projection);
let slack = 1e-9 * length(original.as_slice()).powi(2);
            prop_assert!(dot(&normal, projection.as_slice()).abs() <= slack);
            prop_assert!(rivals.iter().all(|rival| dot(&normal, rival.as_slice()) <= slack));
        }
        if let Some(triangle) = check_metric(&source, EXACT, &cx)?.witness() {
let [i, j, k] = triangle.objects();
let d = roots(&source);
            prop_assert!(d[(i, j)] == triangle.direct() && d[(i, k)] + d[(k, j)] == triangle.detour());
            prop_assert!(triangle.direct() > triangle.detour());
        }
    }
}

#[test]
fn a_broken_triangle_has_its_known_repairs() -> Result<()> {
    let cx = Context::new();
    let broken =
        distances(Matrix::from_rows(&[[0.0, 1.0, 3.0], [1.0, 0.0, 1.0], [3.0, 1.0, 0.0]])?);
    for (repair, short) in [
        (Repair::Lingoes, 8.0 / 3.0),
        (Repair::Cailliez, 4.0),
        (Repair::Power, 1.0),
        (Repair::Clip, 2.25),
        (Repair::Nearest, 19.0 / 9.0),
        (Repair::Metric, 16.0 / 9.0),
    ] {
        // Each puts the three on a line, so the shape changes alike: from (1, 1, 3) to (1, 1, 2).
        let repaired = repair.apply(&broken, &cx)?;
        let row = repaired.distances().squared().row(0);
        assert!(
            (row[1] - short).abs() < 1e-9 && (row[2] - 4.0 * short).abs() < 1e-8,
            "{repair}: {row:?}"
        );
        assert!((repaired.distortion() - (1f64 / 33.0).sqrt()).abs() < 1e-9, "{repair}");
        let change = ((2.0 * (short - 1.0f64).powi(2) + (4.0 * short - 9.0).powi(2)) / 83.0).sqrt();
        assert!((repaired.change() - change).abs() < 1e-9, "{repair}");

        let new = CrossDistances::from_distances(Matrix::from_rows(&[[1.0, 0.0, 1.0]])?, &cx)?;
        assert_eq!(repaired.extend(&new).is_ok(), repair.extends());
        if let Ok(extended) = repaired.extend(&new) {
            let extended = CrossDistances::from_source(&extended, &cx)?.into_squared();
            assert!(
                extended[(0, 0)] == row[1] && (extended[(0, 1)] > 0.0) == (repair != Repair::Power)
            );
        }
    }
    Ok(())
}

#[test]
fn twins_allow_a_power_only_if_they_are_alike() -> Result<()> {
    let cx = Context::new();
    let node = [0usize, 1, 2, 3, 3, 0];
    let ring = Matrix::from_fn(6, 6, |i, j| {
        node[i].abs_diff(node[j]).min(4 - node[i].abs_diff(node[j])) as f64
    });
    assert!((Repair::Power.apply(&distances(ring), &cx)?.parameter().unwrap() - 0.5).abs() < 1e-9);
    let unlike =
        distances(Matrix::from_rows(&[[0.0, 0.0, 2.0], [0.0, 0.0, 3.0], [2.0, 3.0, 0.0]])?);
    assert!(
        Repair::Power.apply(&unlike, &cx).unwrap_err().to_string().starts_with("objects 0 and 1")
    );
    Ok(())
}

#[test]
fn what_is_sound_is_left_alone() -> Result<()> {
    for source in [
        noisy(&mut Random::new(1), 9, 0.0),
        distances(Matrix::zeros(3, 3)?),
        distances(Matrix::zeros(1, 1)?),
    ] {
        for repair in Repair::ALL {
            let repaired = repair.apply(&source, &Context::new())?;
            assert_eq!(
                (repaired.distances().squared(), repaired.change(), repaired.distortion()),
                (source.squared(), 0.0, 0.0)
            );
        }
    }
    Ok(())
}

#[test]
fn rounding_is_forgiven_only_when_declared() -> Result<()> {
    let printed = mapped(&noisy(&mut Random::new(2), 60, 0.0), |d| (d * 1e4).round() / 1e4);
    let diagnosis = Diagnosis::new(&printed, &Context::new())?;
    let verdict = diagnosis.euclidean(Rounding::of_distances(&printed, 1e-4)?);
    assert_eq!(
        (verdict.holds(), verdict.rank(), diagnosis.euclidean(EXACT).holds()),
        (true, 2, false)
    );
    Ok(())
}

#[test]
fn iterative_repairs_heed_the_work_budget_and_cancellation() {
    let source = noisy(&mut Random::new(3), 40, 2.0);
    let cancelling = Context::new().with_progress(|progress| match progress.stage() {
        "repairing" if progress.done() > 0 => std::ops::ControlFlow::Break(()),
        _ => std::ops::ControlFlow::Continue(()),
    });
    for repair in [Repair::Nearest, Repair::Metric] {
        assert_eq!(
            repair.apply(&source, &Context::new().with_work(4e5)).unwrap_err().kind(),
            ErrorKind::OverBudget
        );
        assert_eq!(repair.apply(&source, &cancelling).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn graphs_must_be_connected_and_have_lengths() {
    for (edges, words) in [
        (vec![(0, 1, 1.0)], "objects 0 and 2: no path"),
        (vec![(0, 1, 1.0), (1, 2, -1.0)], "objects 1 and 2: their edge"),
        (vec![(0, 3, 1.0)], "only 3 nodes"),
    ] {
        let error = SquaredDistances::from_graph(3, &edges, &Context::new()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn twins_stay_at_exactly_zero() -> Result<()> {
    let source = noisy(&mut Random::new(8), 20, 1.0).into_distances();
    let doubled = distances(Matrix::from_fn(33, 33, |i, j| source[(i % 20, j % 20)]));
    for repair in [Repair::Clip, Repair::Nearest] {
        let repaired = repair.apply(&doubled, &Context::new())?.into_distances();
        assert!((0..13).all(|i| repaired.squared()[(i, i + 20)] == 0.0), "{repair}");
    }
    Ok(())
}

#[test]
fn a_metric_repair_that_shrinks_one_huge_distance_passes_the_check() -> Result<()> {
    let mut d = noisy(&mut Random::new(9), 60, 1.0).into_distances();
    let cx = Context::new();
    d[(0, 1)] = 1e4;
    d[(1, 0)] = 1e4;
    let repaired = Repair::Metric.apply(&distances(d), &cx)?;
    assert!(check_metric(repaired.distances(), EXACT, &cx)?.holds());
    Ok(())
}

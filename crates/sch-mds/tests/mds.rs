//! Maps against closed forms, the paper's figures and Theorem 3.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::{dot, mean_row, squared_distance};
use sch_bernstein::Transform;
use sch_core::*;
use sch_mds::{Map, Mds, Solver};

const EXACT: [Solver; 2] = [Solver::Dense, Solver::Iterative];

fn space(points: Matrix) -> PointSpace {
    PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

fn cloud(seed: u64, n: usize, p: usize) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(n, p, |_, k| random.normal() / (1.0 + k as f64 / 4.0))
}

fn stored(n: usize, squared: impl FnMut(usize, usize) -> f64) -> SquaredDistances {
    SquaredDistances::from_squared(Matrix::from_fn(n, n, squared), &Context::new()).unwrap()
}

fn bent(axes: usize, spec: &str) -> Mds {
    Mds::new(axes).transform(spec.parse::<Transform>().unwrap())
}

fn fit(mds: Mds, source: &dyn Pairwise) -> Map {
    mds.fit(source, &Context::new()).unwrap()
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    let unit = want.iter().fold(0.0, |unit: f64, x| unit.max(x.abs()));
    for (got, want) in got.iter().zip(want) {
        assert!((got - want).abs() <= tolerance * unit, "{got} is not {want}");
    }
}

#[test]
fn the_grid_has_its_known_shares_and_one_orientation() {
    let grid = space(Matrix::from_fn(100, 2, |i, k| [i / 10, i % 10][k] as f64));
    let [dense, iterative] = EXACT.map(|solver| fit(bent(4, "power:0.4").solver(solver), &grid));
    assert_close(&dense.explained(), &[0.23883, 0.23883, 0.06187, 0.05493], 3e-5);
    assert_close(iterative.eigenvalues(), dense.eigenvalues(), 1e-12);
    assert_close(iterative.coordinates().as_slice(), dense.coordinates().as_slice(), 1e-6);
}

#[test]
fn the_rod_has_the_spectrum_of_brownian_motion_in_any_unit() {
    let n = 130;
    for (unit, solver) in
        [1e-200, 1e-18, 1.0, 1e200].into_iter().flat_map(|u| EXACT.map(|s| (u, s)))
    {
        let map = fit(Mds::new(6).solver(solver), &stored(n, |i, j| unit * i.abs_diff(j) as f64));
        let n = n as f64;
        let want =
            (1..=6).map(|k| unit / (4.0 * n * (f64::from(k) * PI / (2.0 * n)).sin().powi(2)));
        assert_close(map.eigenvalues(), &want.collect::<Vec<_>>(), 1e-12);
        assert_close(&[map.inertia()], &[unit * (n * n - 1.0) / (6.0 * n)], 1e-12);
        assert!(map.diagnostics().residual().unwrap() < 1e-8);
        assert_eq!(map.diagnostics().negative_eigenvalue(), None);
    }
}

#[test]
fn negative_eigenvalues_are_reported_and_give_no_axes() {
    let ring = stored(12, |i, j| i.abs_diff(j).min(12 - i.abs_diff(j)).pow(2) as f64);
    for solver in EXACT {
        let map = fit(Mds::new(9).solver(solver), &ring);
        let outer = 2.0 + 3f64.sqrt();
        let inner = 2.0 - 3f64.sqrt();
        assert_close(map.eigenvalues(), &[outer, outer, 0.5, 0.5, inner, inner], 1e-12);
        assert_close(&[map.diagnostics().negative_eigenvalue().unwrap()], &[-1.0], 1e-9);
    }
}

#[test]
fn every_copy_is_found_and_a_tie_at_the_cut_is_reported() {
    let cube = space(Matrix::from_fn(256, 8, |i, k| (i >> k & 1) as f64));
    let decay = (-0.5f64).exp();
    let want = (1.0 + decay).powi(7) * (1.0 - decay) / 256.0;
    for (axes, solver) in (1..=8).flat_map(|axes| EXACT.map(|solver| (axes, solver))) {
        let map = fit(bent(axes, "gaussian:0.5").solver(solver), &cube);
        assert_close(map.eigenvalues(), &vec![want; axes], 1e-12);
        assert_eq!(map.diagnostics().tied_at_last_axis(), axes < 8, "{axes} axes, {solver}");
    }
}

#[test]
fn the_budget_and_the_threads_change_nothing() {
    let source = space(cloud(3, 900, 15));
    let mds = bent(3, "log:5");
    let want = fit(mds.clone().solver(Solver::Dense), &source);
    for (memory, threads, stored) in [(1 << 30, 1, true), (3 << 20, 3, false), (1 << 20, 2, false)]
    {
        let map =
            mds.fit(&source, &Context::new().with_memory(memory).with_threads(threads)).unwrap();
        assert_eq!(map.diagnostics().stored_share().unwrap() == 1.0, stored);
        assert_close(map.eigenvalues(), want.eigenvalues(), 1e-12);
        assert_close(map.coordinates().as_slice(), want.coordinates().as_slice(), 1e-6);
    }
}

#[test]
fn landmarks_are_exact_on_flat_data_and_close_on_curved_data() {
    let points = cloud(4, 700, 3);
    let cx = Context::new();
    let weights = Weights::new((0..700).map(|i| f64::from(i % 5)).collect()).unwrap();
    let origin = Distribution::new((0..700).map(|i| f64::from(i % 7 - 1)).collect()).unwrap();
    let source = space(points.clone());
    for (spec, count, tolerance) in
        [("identity", 20, 1e-9), ("log:3", 200, 0.02), ("log:3", 999, 1e-3)]
    {
        let mds = bent(2, spec).weights(weights.clone()).origin(origin.clone());
        let exact = fit(mds.clone(), &source);
        let rough = fit(mds.solver(Solver::Landmark(count)), &source);
        assert_close(&rough.explained(), &exact.explained(), tolerance);
        assert_close(
            rough.coordinates().as_slice(),
            exact.coordinates().as_slice(),
            3.0 * tolerance,
        );

        let landmarks: Vec<_> = rough.landmarks().unwrap().iter().map(|&i| points.row(i)).collect();
        let landmarks = space(Matrix::from_rows(&landmarks).unwrap());
        for columns in [&source, &landmarks] {
            let placed = rough.project(&columns.query(points.clone(), &cx).unwrap(), &cx).unwrap();
            assert_close(placed.as_slice(), rough.coordinates().as_slice(), 1e-9);
        }
    }
}

#[test]
fn supplementary_and_feather_light_objects_land_where_they_are() {
    let points = [[0.0, 0.0], [4.0, 0.0], [0.0, 3.0], [4.0, 3.0], [40.0, 30.0]];
    let source = space(Matrix::from_rows(&points).unwrap());
    for (weight, solver) in [0.0, 1e-40].into_iter().flat_map(|w| EXACT.map(|s| (w, s))) {
        let weights = Weights::new(vec![1.0, 1.0, 1.0, 1.0, weight]).unwrap();
        let map = fit(Mds::new(4).weights(weights).solver(solver), &source);
        assert_close(map.eigenvalues(), &[4.0, 2.25], 1e-12);
        assert_close(map.coordinates().row(4), &[38.0, 28.5], 1e-12);
    }
}

#[test]
fn coincident_objects_have_no_axes() {
    for solver in [Solver::Dense, Solver::Iterative, Solver::Landmark(5)] {
        let same = space(Matrix::from_fn(7, 2, |_, k| 0.1 + k as f64));
        let map = fit(Mds::new(2).solver(solver), &same);
        assert_eq!((map.coordinates().shape(), map.inertia()), ((7, 0), 0.0), "{solver}");
    }
}

#[test]
fn bad_requests_are_refused_with_the_cause() {
    let source = space(cloud(5, 400, 2));
    let cx = Context::new();
    let cancelling = cx.clone().with_progress(|progress| match progress.stage() {
        "axes" if progress.done() > 0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    for (mds, cx, words) in [
        (Mds::new(0), cx.clone(), "one axis"),
        (Mds::new(2).tolerance(f64::NAN), cx.clone(), "tolerance"),
        (Mds::new(2).weights(Weights::uniform(3).unwrap()), cx.clone(), "3 weights for 400"),
        (Mds::new(2).solver(Solver::Landmark(2)), cx.clone(), "too few"),
        (Mds::all_axes().solver(Solver::Iterative), cx.clone(), "dense"),
        (
            bent(400, "sine").solver(Solver::Dense),
            cx.clone().with_memory(1 << 20),
            "memory budget is 1 MiB",
        ),
        (Mds::all_axes(), cx.clone().with_memory(1 << 10), "400 objects with 2 features"),
        (bent(2, "sine"), cx.clone().with_memory(1000), "landmark"),
        (bent(2, "sine"), cx.clone().with_work(1e6), "work budget"),
        (bent(2, "sine"), cancelling, "cancelled"),
    ] {
        let error = mds.fit(&source, &cx).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = Mds::new(2).fit(&space(cloud(5, 1, 2)), &cx).unwrap_err();
    assert!(error.to_string().contains("two objects"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn theorem_3_holds_for_any_weights_and_origin(
        seed: u64,
        n in 2..25usize,
        spec in prop::sample::select(vec!["identity", "power:0.4", "log:0.1"]),
        solver in prop::sample::select(EXACT.to_vec()),
    ) {
        let mut random = Random::new(!seed);
        let cx = Context::new();
        let points = cloud(seed, n, 4);
        let weights = Weights::new((0..n).map(|_| 0.1 + random.uniform()).collect())?;
        let signed_mass = |i: usize| if i == 0 { 9.0 } else { random.uniform() - 0.5 };
        let origin = Distribution::new((0..n).map(signed_mass).collect())?;
        let source = space(points.clone());
        let transform = spec.parse::<Transform>()?;
        let mds = bent(n, spec).weights(weights.clone()).origin(origin.clone()).solver(solver);
        let map = mds.fit(&source, &cx)?;

        let x = map.coordinates();
        for (i, j) in (0..n).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let want = transform.value(squared_distance(points.row(i), points.row(j)))?;
            assert_close(&[squared_distance(x.row(i), x.row(j))], &[want], 1e-7);
        }
        prop_assert!(mean_row(x, |i| origin.as_slice()[i]).iter().all(|mean| mean.abs() < 1e-7));
        let lengths: Vec<f64> = x.iter_rows().map(|row| dot(row, row)).collect();
        assert_close(&[map.inertia()], &[dot(weights.as_slice(), &lengths)], 1e-9);
        assert_close(&[map.explained().iter().sum()], &[1.0], 1e-9);
        assert_close(map.project(&source.query(points, &cx)?, &cx)?.as_slice(), x.as_slice(), 1e-7);
        for axis in x.transposed().iter_rows() {
            let least = axis.iter().copied().fold(0.0, f64::min);
            let most = axis.iter().copied().fold(0.0, f64::max);
            prop_assert!(most >= -least * (1.0 - 1e-9));
        }
    }
}

#[test]
fn identical_rows_give_no_axis() -> Result<()> {
    use VectorMeasure::{Mahalanobis, Standardised};
    let cx = Context::new();
    let measures =
        VectorMeasure::ALL.iter().filter(|measure| ![Standardised, Mahalanobis].contains(measure));
    for measure in measures {
        for (n, p, has_stranger) in
            [(7, 3, false), (49, 13, true), (101, 2, true), (101, 20, false)]
        {
            // The stranger is supplementary, so it does not shape the map either.
            let is_stranger = |i: usize| has_stranger && i == 0;
            let points =
                Matrix::from_fn(n, p, |i, k| 0.7 * k as f64 + 0.1 + f64::from(is_stranger(i)));
            let weight = |i: usize| if has_stranger { i as f64 } else { 1.0 };
            let space = PointSpace::new(points, measure, &cx)?;
            let weights = Weights::new((0..n).map(weight).collect())?;
            for solver in [Solver::Dense, Solver::Iterative, Solver::Landmark(5)] {
                for spec in ["identity", "power:0.3"] {
                    let map = fit(bent(2, spec).weights(weights.clone()).solver(solver), &space);
                    assert_eq!(map.eigenvalues(), [0.0; 0], "{measure}, {solver}, {n}");
                }
            }
        }
    }
    Ok(())
}

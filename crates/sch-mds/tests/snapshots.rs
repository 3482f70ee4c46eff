//! The main results, to nine digits where the method gives that many. These only detect change; the
//! other tests check the numbers.

use insta::assert_snapshot;
use sch_base::random::Random;
use sch_mds::{
    Arrow, Context, Map, Matrix, Mds, PointSpace, Result, Solver, Stress, Transform, VectorMeasure,
    Weights,
};

const OBJECTS: usize = 30;
/// The objects whose coordinates are recorded.
const SHOWN: usize = 4;
const DECIMALS: usize = 8;
/// A descent stops before its last digits have settled, and they differ between processors.
const STRESS_DECIMALS: usize = 5;
const STRESS_MAP_DECIMALS: usize = 2;

fn points(count: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(count, 4, |_, feature| 3.0 * random.normal() / (1 + feature) as f64)
}

fn space(cx: &Context) -> Result<PointSpace> {
    PointSpace::new(points(OBJECTS, 1), &VectorMeasure::Manhattan, cx)
}

fn line(name: &str, numbers: &[f64], decimals: usize) -> String {
    let numbers: String = numbers.iter().map(|number| format!(" {number:>13.decimals$}")).collect();
    format!("{name:<12}{numbers}\n")
}

fn first_rows(name: &str, coordinates: &Matrix, decimals: usize) -> String {
    let rows = coordinates.iter_rows().take(SHOWN).enumerate();
    rows.map(|(i, row)| line(&format!("{name} {i}"), row, decimals)).collect()
}

fn summary(map: &Map) -> String {
    [
        line("inertia", &[map.inertia()], DECIMALS),
        line("eigenvalues", map.eigenvalues(), DECIMALS),
        first_rows("object", map.coordinates(), DECIMALS),
    ]
    .concat()
}

#[test]
fn weighted_map_and_new_objects() -> Result<()> {
    let cx = Context::new();
    let space = space(&cx)?;
    let new = space.query(points(2, 2), &cx)?;
    let weights = Weights::new((0..OBJECTS).map(|i| (i % 4) as f64).collect())?;
    let mds = Mds::new(3).transform(Transform::power(0.5)?).weights(weights).tolerance(1e-13);
    let solvers = [
        ("dense", Solver::Dense),
        ("iterative", Solver::Iterative),
        ("landmark", Solver::Landmark(12)),
    ];
    for (name, solver) in solvers {
        let map = mds.clone().solver(solver).fit(&space, &cx)?;
        let placed = first_rows("new", &map.project(&new, &cx)?, DECIMALS);
        assert_snapshot!(name, summary(&map) + &placed);
    }
    Ok(())
}

#[test]
fn constrained_and_conditioned_maps() -> Result<()> {
    let cx = Context::new();
    let space = space(&cx)?;
    let design = points(OBJECTS, 3);
    let halves = Matrix::from_fn(OBJECTS, 1, |i, _| (i % 2) as f64);
    let maps = [
        ("constrained", Mds::new(2).constrain(design.clone())),
        ("conditioned", Mds::new(2).condition(halves.clone())),
        ("partial", Mds::new(2).constrain(design).condition(halves)),
    ];
    for (name, mds) in maps {
        assert_snapshot!(name, summary(&mds.fit(&space, &cx)?));
    }
    Ok(())
}

#[test]
fn maps_of_least_stress() -> Result<()> {
    let cx = Context::new();
    let space = space(&cx)?;
    for (name, stress) in [("metric", Stress::metric(2)), ("ordinal", Stress::ordinal(2))] {
        let map = stress.starts(4).fit(&space, &cx)?;
        let objects = first_rows("object", map.coordinates(), STRESS_MAP_DECIMALS);
        assert_snapshot!(name, line("stress", &[map.stress()], STRESS_DECIMALS) + &objects);
    }
    Ok(())
}

#[test]
fn arrow() -> Result<()> {
    let cx = Context::new();
    let map = Mds::new(2).fit(&space(&cx)?, &cx)?;
    let values: Vec<f64> = points(OBJECTS, 1).iter_rows().map(|row| row[1].exp()).collect();
    let arrow = Arrow::fit(map.coordinates(), None, &values)?.expect("the values vary");
    let lines = [
        line("direction", arrow.direction(), DECIMALS),
        line("explained", &[arrow.explained()], DECIMALS),
        line("average", arrow.weighted_average().expect("the values are positive"), DECIMALS),
    ];
    assert_snapshot!(lines.concat());
    Ok(())
}

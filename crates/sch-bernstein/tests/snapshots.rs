//! The main results, to nine digits. These only detect change; the other tests check the numbers.

use insta::assert_snapshot;
use sch_bernstein::{Result, Screening, SpectralMeasure, Transform, screen};

const SPECS: [&str; 10] = [
    "identity",
    "gaussian:2",
    "sine",
    "log:3",
    "rational:2",
    "power:0.4",
    "dagum:0.3",
    "2*gaussian:1+3*log:1",
    "log:2 then 3*sine",
    "measure:[atom 0 1, table 1 0 2 5]",
];
const SQUARED_DISTANCES: [f64; 4] = [1e-3, 0.7, 11.0, 1e5];

fn line(name: &str, numbers: &[f64]) -> String {
    let numbers: String = numbers.iter().map(|number| format!(" {number:>15.8e}")).collect();
    format!("{name:<34}{numbers}\n")
}

fn values(transform: &Transform) -> Result<[f64; 4]> {
    let mut values = SQUARED_DISTANCES;
    transform.apply(&mut values)?;
    Ok(values)
}

/// A line of numbers for each of the [`SPECS`].
fn table<const N: usize>(numbers: impl Fn(&Transform) -> Result<[f64; N]>) -> Result<String> {
    SPECS.iter().map(|spec| Ok(line(spec, &numbers(&spec.parse()?)?))).collect()
}

#[test]
fn values_from_small_to_large_distances() -> Result<()> {
    assert_snapshot!(table(values)?);
    Ok(())
}

#[test]
fn first_second_and_fifth_derivatives() -> Result<()> {
    let derivatives = table(|transform| {
        let of_order = |order| transform.derivative(order, 0.7).map(|found| found.value());
        Ok([of_order(1)?, of_order(2)?, of_order(5)?])
    })?;
    assert_snapshot!(derivatives);
    Ok(())
}

#[test]
fn supremum_slope_curvature_and_right_angle() -> Result<()> {
    let geometry = table(|transform| {
        let bending = transform.bending()?;
        let angle = transform.right_angle(1.0, 2.0)?.to_degrees();
        Ok([bending.supremum(), bending.slope(), bending.curvature(), angle])
    })?;
    assert_snapshot!(geometry);
    Ok(())
}

#[test]
fn integrals_of_densities() -> Result<()> {
    let empty = SpectralMeasure::new;
    let heavy = empty().density(|rate| (1.0 + rate).powf(-0.3), 0.0..f64::INFINITY);
    let singular = empty().density(|rate| (rate - 1.0).powf(-0.5), 1.0..3.0);
    let triangle = empty().table([(0.0, 0.0), (1.0, 2.0), (4.0, 0.0)]);
    let lines = [
        line("heavy tail", &values(&Transform::from_measure(&heavy)?)?),
        line("singular end", &values(&Transform::from_measure(&singular)?)?),
        line("triangle", &values(&Transform::from_measure(&triangle)?)?),
        line("triangle in Lévy form", &values(&Transform::from_levy_measure(0.5, &triangle)?)?),
    ];
    assert_snapshot!(lines.concat());
    Ok(())
}

#[test]
fn counter_examples() -> Result<()> {
    let describe = |name: &str, function: fn(f64) -> f64| -> Result<String> {
        Ok(match screen(function, 1e-3..=1e3)? {
            Screening::CounterExample(proof) => format!("{name}: {proof}\n"),
            _ => format!("{name}: none found\n"),
        })
    };
    let lines = [
        describe("tanh", f64::tanh)?,
        describe("atan", f64::atan)?,
        describe("cos", f64::cos)?,
        describe("sqrt", f64::sqrt)?,
    ];
    assert_snapshot!(lines.concat());
    Ok(())
}

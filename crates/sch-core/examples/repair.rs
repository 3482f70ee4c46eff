//! The example of the README.

use sch_core::{Context, Diagnosis, Matrix, Repair, Result, Rounding, SquaredDistances};

fn main() -> Result<()> {
    // Three tips, each 1 from a hub and 2 from each other: a metric that no points in space have.
    let star = Matrix::from_fn(4, 4, |i, j| if i == j { 0.0 } else { 1.0 + f64::from(i * j > 0) });
    let cx = Context::new();
    let distances = SquaredDistances::from_distances(star, &cx)?;
    let diagnosis = Diagnosis::new(&distances, &cx)?;
    assert!(!diagnosis.euclidean(Rounding::EXACT).holds());

    let repaired = diagnosis.repair(Repair::Power, &cx)?;
    println!("Euclidean up to the power {:?}", repaired.parameter());
    Ok(())
}

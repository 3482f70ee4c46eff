//! The example of the README.

use sch_bernstein::{Result, SpectralMeasure, Transform};

fn main() -> Result<()> {
    // The density exp(−λ) gives ln(1 + D).
    let measure = SpectralMeasure::new().density(|rate| (-rate).exp(), 0.0..f64::INFINITY);
    let transform = Transform::from_measure(&measure)?;
    assert!((transform.value(3.0)? - 4f64.ln()).abs() < 1e-9);

    let composed: Transform = "power:0.5 then rational:1".parse()?;
    println!("{composed} takes 9 to {}", composed.value(9.0)?);
    Ok(())
}

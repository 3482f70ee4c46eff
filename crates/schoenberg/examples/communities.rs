//! Maps samples of gut microbes, and tests the effects of diet and sex, allowing for repeated samples.

use schoenberg::prelude::*;

fn main() -> schoenberg::Result<()> {
    let samples = Reader::new()
        .metadata("example:gut-metadata")
        .columns(["diet", "sex"])
        .units("subject")
        .read("example:gut")?;

    let params = Map::params().prepare("total").measure("bray-curtis").transform("power:0.5");
    println!("the axes hold {:.2?} of the variance", params.fit(&samples)?.explained());

    let space = Space::params().prepare("total").measure("bray-curtis").fit(&samples)?;
    for row in space.permanova_by("diet + sex", 999)?.terms {
        println!("{}: R² = {:.2}, p = {:.3}", row.term, row.r2, row.p.unwrap_or(f64::NAN));
    }
    Ok(())
}

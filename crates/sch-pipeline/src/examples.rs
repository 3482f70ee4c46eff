//! Data to try the product on.

use std::f64::consts::TAU;

use sch_core::internal::random::Random;
use sch_core::internal::text::suggestion;
use sch_core::{Result, invalid_parameter};

/// A small file that is embedded or generated.
#[derive(Debug)]
pub struct Example {
    /// The `NAME` of `example:NAME`.
    pub name: &'static str,
    /// What it is, and whose.
    pub about: &'static str,
    generate: fn(&mut Random) -> String,
}

/// Every example.
pub const EXAMPLES: &[Example] = &[
    Example {
        name: "iris",
        about: "150 irises of three species (Anderson; Fisher 1936), as shipped by scikit-learn",
        generate: |_| include_str!("../data/iris.csv").to_owned(),
    },
    Example {
        name: "grid",
        about: "a 10 × 10 grid of unit steps (Bavaud's Figure 1)",
        generate: grid,
    },
    Example {
        name: "rod",
        about: "1,000 random points in a thin rod (Bavaud's Figure 2)",
        generate: rod,
    },
    Example {
        name: "circles",
        about: "three noisy concentric circles (Bavaud's Figure 3)",
        generate: circles,
    },
];

impl Example {
    /// The example of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
            let names: Vec<&str> = EXAMPLES.iter().map(|example| example.name).collect();
            invalid_parameter!("there is no example {name:?}; {}", suggestion(name, &names))
        })
    }

    /// The contents of the file. Random numbers are rounded, so it is the same on every machine.
    pub fn text(&self, seed: u64) -> String {
        (self.generate)(&mut Random::new(seed))
    }
}

fn table(header: &str, rows: impl Iterator<Item = String>) -> String {
    std::iter::once(header.to_owned()).chain(rows).map(|row| row + "\n").collect()
}

fn grid(_: &mut Random) -> String {
    table("x,y", (0..100).map(|k| format!("{},{}", k / 10, k % 10)))
}

fn rod(random: &mut Random) -> String {
    table(
        "x,y",
        (0..1000).map(|_| format!("{:.4},{:.4}", 1000.0 * random.uniform(), random.uniform())),
    )
}

fn circles(random: &mut Random) -> String {
    let rings = [("inner", 1.0, 0.1), ("middle", 3.0, 0.3), ("outer", 5.0, 0.2)];
    let places =
        rings.into_iter().flat_map(|ring| (0..50).map(move |k| (ring, f64::from(k) * TAU / 50.0)));
    let rows = places.map(|((name, radius, spread), angle)| {
        let radius = radius + spread * random.normal();
        format!("{:.4},{:.4},{name}", radius * angle.cos(), radius * angle.sin())
    });
    table("x,y,ring", rows)
}

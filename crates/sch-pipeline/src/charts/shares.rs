//! The parts of a partition of variation, as bars.

use sch_base::text::{Rounded, percent};

use super::palette::{BLUE, GREY};
use super::parts::{Chart, Layer, Legend, Look, Scale};
use crate::analyses::partition::Parts;

const HALF_BAR: f64 = 0.35;

/// A bar for each region of the Venn diagram. Unlike an area, a bar can show a negative part.
pub fn chart(parts: &Parts) -> Chart {
    let mut names = Vec::new();
    let mut layers = Vec::new();
    for (row, fraction) in parts.fractions.iter().enumerate() {
        let p = parts.tests.get(row).and_then(|test| test.as_ref()?.p);
        names
            .push(fraction.name() + &p.map_or(String::new(), |p| format!(" (p = {})", Rounded(p))));
        let colour = if fraction.sets.len() == 1 { BLUE } else { GREY };
        let corners =
            [(0.0, row as f64 - HALF_BAR), (100.0 * fraction.adjusted_r2, row as f64 + HALF_BAR)];
        layers.push(Layer::rectangle(corners, colour, 1.0));
    }
    let sizes = parts.fractions.iter().map(|fraction| 100.0 * fraction.adjusted_r2);
    let entries = [(BLUE, "one set"), (GREY, "shared")]
        .map(|(colour, name)| (Look::new(colour, 2), name.to_owned()));
    Chart {
        x: Scale::around("Adjusted R² (%)", sizes.chain([0.0])),
        y: Scale::down(names),
        layers,
        legends: vec![Legend::Levels { title: String::new(), entries: entries.into() }],
        caption: format!("The sets leave {} unexplained.", percent(parts.residual)),
        ..Chart::default()
    }
}

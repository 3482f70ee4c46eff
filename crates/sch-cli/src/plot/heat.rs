//! A table of numbers as shaded cells.

use std::collections::BTreeMap;

use svg::node::element::Path;

use super::figure::Figure;
use super::style::{BLACK, hex_colour, polyline};

/// The shades that are told apart.
pub const SHADES: usize = 32;
/// A little below a half, so that a weight such as ½ does not lie on the edge between two shades.
const ROUNDING_OFFSET: f64 = 0.499;

/// Each step from white to a colour such as `#0072B2`, and then on to half its brightness.
pub fn shade(colour: &str, step: usize) -> String {
    // Black cannot get darker, so it is the last shade itself.
    let last_depth = if colour == BLACK { 1.0 } else { 1.5 };
    // White has the depth 0, the colour 1, and black 2.
    let depth = last_depth * step as f64 / SHADES as f64;
    hex_colour([1, 3, 5].map(|at| {
        let channel = f64::from(u8::from_str_radix(&colour[at..at + 2], 16).unwrap_or(0));
        if depth <= 1.0 { 255.0 + depth * (channel - 255.0) } else { channel * (2.0 - depth) }
    }))
}

/// Draws a table, given row after row, between two corners. Its greatest value has the last shade.
pub fn draw(
    figure: &mut Figure,
    values: &[f64],
    columns: usize,
    colour: &str,
    [(left, top), (right, bottom)]: [(f64, f64); 2],
) {
    let greatest = values.iter().copied().fold(0.0, f64::max);
    let step_of = |value: &f64| (value / greatest * SHADES as f64 + ROUNDING_OFFSET) as usize;
    let width = (right - left) / columns as f64;
    let height = (bottom - top) * columns as f64 / values.len() as f64;
    // Each shade is one path, with a rectangle for each run of its cells in a row. White is left out.
    let mut outlines = BTreeMap::<usize, String>::new();
    for (i, row) in values.chunks(columns).enumerate() {
        let steps = Vec::from_iter(row.iter().map(step_of));
        let y = top + i as f64 * height;
        let mut start = 0;
        for run in steps.chunk_by(|a, b| a == b) {
            if run[0] > 0 {
                let from = left + start as f64 * width;
                let to = left + (start + run.len()) as f64 * width;
                let corners = [(from, y), (to, y), (to, y + height), (from, y + height)];
                *outlines.entry(run[0]).or_default() += &(polyline(corners) + "z");
            }
            start += run.len();
        }
    }
    for (step, outline) in outlines {
        figure.add(
            Path::new()
                .set("d", outline)
                .set("fill", shade(colour, step))
                .set("shape-rendering", "crispEdges"),
        );
    }
}

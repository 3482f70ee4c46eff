//! A table of numbers as shaded cells.

use std::collections::BTreeMap;

use svg::node::element::Path;

use super::figure::Figure;
use super::style::polyline;

/// The shades that are told apart.
pub const SHADES: usize = 32;

/// Each step from white to a colour such as `#0072B2`, and then on to half its brightness.
pub fn shade(colour: &str, step: usize) -> String {
    // Black cannot get darker, so it is the last shade itself.
    let share = if colour == "#000000" { 1.0 } else { 1.5 } * step as f64 / SHADES as f64;
    let channel = |at: usize| {
        let own = f64::from(u8::from_str_radix(&colour[at..at + 2], 16).unwrap_or(0));
        (if share <= 1.0 { 255.0 + share * (own - 255.0) } else { own * (2.0 - share) }).round()
            as u8
    };
    format!("#{:02X}{:02X}{:02X}", channel(1), channel(3), channel(5))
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
    let (width, height) =
        ((right - left) / columns as f64, (bottom - top) * columns as f64 / values.len() as f64);
    let mut outlines = BTreeMap::<usize, String>::new();
    for (i, row) in values.chunks(columns).enumerate() {
        // The offset keeps a weight such as a half from lying on the edge between two shades.
        let (steps, mut start) = (
            Vec::from_iter(row.iter().map(|own| (own / greatest * SHADES as f64 + 0.499) as usize)),
            0,
        );
        for run in steps.chunk_by(|a, b| a == b) {
            let (x, y, end) = (
                left + start as f64 * width,
                top + i as f64 * height,
                left + (start + run.len()) as f64 * width,
            );
            if run[0] > 0 {
                *outlines.entry(run[0]).or_default() +=
                    &(polyline([(x, y), (end, y), (end, y + height), (x, y + height)]) + "z");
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

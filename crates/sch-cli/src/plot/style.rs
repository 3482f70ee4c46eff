//! Colours and marker shapes.

use sch_pipeline::charts::Look;
pub use sch_pipeline::charts::palette::{BLUE, GREY, INK, OKABE_ITO as PALETTE, VERMILION};
use svg::node::element::Path;

pub const BLACK: &str = "#000000";
pub const GRID: &str = "#E6E6E6";

/// Corners of the polygons that follow the circle, each of about its area.
const POLYGONS: [&[(f64, f64)]; 7] = [
    &[(0.0, -1.4), (1.25, 0.8), (-1.25, 0.8)],
    &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3), (-1.2, 0.0)],
    &[(0.0, 1.4), (1.25, -0.8), (-1.25, -0.8)],
    &[(1.4, 0.0), (-0.8, 1.25), (-0.8, -1.25)],
    &[(-1.4, 0.0), (0.8, 1.25), (0.8, -1.25)],
    CROSS,
];
#[rustfmt::skip]
const CROSS: &[(f64, f64)] = &[
    (-0.3, -1.2), (0.3, -1.2), (0.3, -0.3), (1.2, -0.3), (1.2, 0.3), (0.3, 0.3),
    (0.3, 1.2), (-0.3, 1.2), (-0.3, 0.3), (-1.2, 0.3), (-1.2, -0.3), (-0.3, -0.3),
];
/// The shapes that take turns with the colours.
const PLAIN_SHAPES: usize = 5;

/// `#RRGGBB`, from channels between 0 and 255.
pub fn hex_colour(channels: [f64; 3]) -> String {
    let [red, green, blue] = channels.map(|channel| channel.round() as u8);
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// A colour with a shape, so that groups stay apart in grey print too.
#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub colour: &'a str,
    /// A circle has none.
    corners: Option<&'static [(f64, f64)]>,
}

impl<'a> Marker<'a> {
    /// How many different markers there are.
    pub const COUNT: usize = PALETTE.len() * PLAIN_SHAPES;
    pub const NEUTRAL: Self = Self { colour: GREY, corners: None };

    pub fn of(look: &'a Look) -> Self {
        Self::NEUTRAL.coloured(&look.colour).shaped(look.shape)
    }

    pub fn nth(index: usize) -> Self {
        Self::NEUTRAL.coloured(PALETTE[index % PALETTE.len()]).shaped(index % PLAIN_SHAPES)
    }

    /// The marker of a cluster or a group. Those beyond the last marker are all grey.
    pub fn of_group(group: usize) -> Self {
        if group < Self::COUNT { Self::nth(group) } else { Self::NEUTRAL }
    }

    pub fn coloured(self, colour: &'a str) -> Self {
        Self { colour, ..self }
    }

    /// The first shape is the circle, and the last the cross.
    pub fn shaped(self, shape: usize) -> Self {
        Self { corners: shape.checked_sub(1).map(|k| POLYGONS[k]), ..self }
    }

    /// The shape about a pixel, without any colour.
    pub fn outline(self, (x, y): (f64, f64), radius: f64) -> Path {
        if let Some(corners) = self.corners {
            return polygon(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius)));
        }
        // A circle is two half arcs.
        let left = x - radius;
        let diameter = 2.0 * radius;
        let arc = format!("a{radius:.1} {radius:.1} 0 1 0");
        Path::new()
            .set("d", format!("M{left:.1} {y:.1}{arc} {diameter:.1} 0{arc} -{diameter:.1} 0z"))
    }

    /// The same, filled with its colour.
    pub fn filled(self, pixel: (f64, f64), radius: f64) -> Path {
        self.outline(pixel, radius).set("fill", self.colour)
    }
}

/// A closed path through the corners.
pub fn polygon(corners: impl IntoIterator<Item = (f64, f64)>) -> Path {
    Path::new().set("d", polyline(corners) + "z")
}

/// A line along SVG path data, which is not filled.
pub fn stroke(data: String, colour: &str, width: f64) -> Path {
    Path::new().set("d", data).set("fill", "none").set("stroke", colour).set("stroke-width", width)
}

/// SVG path data that joins the points.
pub fn polyline(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let steps = points.into_iter().enumerate();
    steps.map(|(k, (x, y))| format!("{}{x:.1} {y:.1}", if k == 0 { 'M' } else { 'L' })).collect()
}

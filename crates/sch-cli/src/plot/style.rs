//! Colours and marker shapes.

use std::sync::LazyLock;

use svg::node::element::Path;

pub const BLUE: &str = "#0072B2";
pub const VERMILION: &str = "#D55E00";
pub const BLACK: &str = "#000000";

/// Okabe and Ito's palette, which colour-blind readers can tell apart, without its pale yellow.
pub const PALETTE: [&str; 7] = [BLUE, "#E69F00", "#009E73", "#CC79A7", VERMILION, "#56B4E9", BLACK];
/// Where the colour alone tells the groups apart: that palette, and five of Paul Tol's muted colours.
pub const COLOURS: [&str; 12] = {
    let [a, b, c, d, e, f, g] = PALETTE;
    [a, b, c, d, e, f, g, "#882255", "#999933", "#332288", "#DDCC77", "#44AA99"]
};
pub const INK: &str = "#222222";
pub const GREY: &str = "#999999";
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
/// The number of shapes, of which the circle is the first and the cross the last.
pub const SHAPES: usize = POLYGONS.len() + 1;
/// The shapes that take turns with the colours.
const PLAIN_SHAPES: usize = 5;

pub const RAMP_STEPS: usize = 64;

/// Red, green and blue at even steps along van der Walt and Smith's viridis, without its palest end.
const VIRIDIS: [[f64; 3]; 8] = [
    [68.0, 1.0, 84.0],
    [71.0, 45.0, 123.0],
    [59.0, 82.0, 139.0],
    [44.0, 114.0, 142.0],
    [33.0, 145.0, 140.0],
    [40.0, 174.0, 128.0],
    [94.0, 201.0, 98.0],
    [173.0, 220.0, 48.0],
];

/// One of the [`RAMP_STEPS`] colours, by linear interpolation.
fn ramp_step(step: usize) -> String {
    let place = (step * (VIRIDIS.len() - 1)) as f64 / (RAMP_STEPS - 1) as f64;
    let stop = (place as usize).min(VIRIDIS.len() - 2);
    let share = place - stop as f64;
    let from = VIRIDIS[stop];
    let to = VIRIDIS[stop + 1];
    hex_colour([0, 1, 2].map(|k| from[k] + share * (to[k] - from[k])))
}

/// `#RRGGBB`, from channels between 0 and 255.
pub fn hex_colour(channels: [f64; 3]) -> String {
    let [red, green, blue] = channels.map(|channel| channel.round() as u8);
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// The colour of a share from 0 to 1.
pub fn ramp(share: f64) -> &'static str {
    static STEPS: LazyLock<[String; RAMP_STEPS]> = LazyLock::new(|| std::array::from_fn(ramp_step));
    &STEPS[((share * RAMP_STEPS as f64) as usize).min(RAMP_STEPS - 1)]
}

/// A colour with a shape, so that groups stay apart in grey print too.
#[derive(Clone, Copy)]
pub struct Marker {
    pub colour: &'static str,
    /// A circle has none.
    corners: Option<&'static [(f64, f64)]>,
}

impl Marker {
    /// How many different markers there are.
    pub const COUNT: usize = PALETTE.len() * PLAIN_SHAPES;
    pub const NEUTRAL: Self = Self { colour: GREY, corners: None };
    pub const CROSS: Self = Self { colour: GREY, corners: Some(CROSS) };

    pub fn nth(index: usize) -> Self {
        Self::NEUTRAL.coloured(PALETTE[index % PALETTE.len()]).shaped(index % PLAIN_SHAPES)
    }

    /// The marker of a cluster or a group. Those beyond the last marker are all grey.
    pub fn of_group(group: usize) -> Self {
        if group < Self::COUNT { Self::nth(group) } else { Self::NEUTRAL }
    }

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    /// With one of the [`SHAPES`].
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

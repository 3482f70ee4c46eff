//! Colours and marker shapes.

use std::sync::LazyLock;

/// Okabe and Ito's palette, which colour-blind readers can tell apart, without its pale yellow.
pub const PALETTE: [&str; 7] =
    ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000"];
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

/// The colour of a share from 0 to 1, along van der Walt and Smith's viridis without its palest end.
pub fn ramp(share: f64) -> &'static str {
    const STOPS: [[f64; 3]; 8] = [
        [68.0, 1.0, 84.0],
        [71.0, 45.0, 123.0],
        [59.0, 82.0, 139.0],
        [44.0, 114.0, 142.0],
        [33.0, 145.0, 140.0],
        [40.0, 174.0, 128.0],
        [94.0, 201.0, 98.0],
        [173.0, 220.0, 48.0],
    ];
    static STEPS: LazyLock<[String; RAMP_STEPS]> = LazyLock::new(|| {
        std::array::from_fn(|step| {
            let place = (step * (STOPS.len() - 1)) as f64 / (RAMP_STEPS - 1) as f64;
            let stop = (place as usize).min(STOPS.len() - 2);
            let [red, green, blue] = [0, 1, 2].map(|k| {
                (STOPS[stop][k] + (place - stop as f64) * (STOPS[stop + 1][k] - STOPS[stop][k]))
                    .round() as u8
            });
            format!("#{red:02X}{green:02X}{blue:02X}")
        })
    });
    &STEPS[((share * RAMP_STEPS as f64) as usize).min(RAMP_STEPS - 1)]
}

/// A colour with a shape, so that groups stay apart in grey print too.
#[derive(Clone, Copy)]
pub struct Marker {
    pub colour: &'static str,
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

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    /// With one of the [`SHAPES`].
    pub fn shaped(self, shape: usize) -> Self {
        Self { corners: shape.checked_sub(1).map(|k| POLYGONS[k]), ..self }
    }

    /// The outline, as SVG path data.
    pub fn outline(self, (x, y): (f64, f64), radius: f64) -> String {
        match self.corners {
            Some(corners) => {
                polyline(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius))) + "z"
            }
            None => {
                let (left, across) = (x - radius, 2.0 * radius);
                let arc = format!("a{radius:.1} {radius:.1} 0 1 0");
                format!("M{left:.1} {y:.1}{arc} {across:.1} 0{arc} -{across:.1} 0z")
            }
        }
    }
}

/// SVG path data that joins the points.
pub fn polyline(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let steps = points.into_iter().enumerate();
    steps.map(|(k, (x, y))| format!("{}{x:.1} {y:.1}", if k == 0 { 'M' } else { 'L' })).collect()
}

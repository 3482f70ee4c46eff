//! Colours and marker shapes.

/// Okabe and Ito's palette, which colour-blind readers can tell apart, without its pale yellow.
pub const PALETTE: [&str; 7] =
    ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000"];
pub const INK: &str = "#222222";
pub const GREY: &str = "#999999";
pub const GRID: &str = "#E6E6E6";

/// Corners of the polygons that follow the circle, each of about its area.
const POLYGONS: [&[(f64, f64)]; 4] = [
    &[(0.0, -1.4), (1.25, 0.8), (-1.25, 0.8)],
    &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3), (-1.2, 0.0)],
    &[(0.0, 1.4), (1.25, -0.8), (-1.25, -0.8)],
];

/// A colour with a shape, so that groups stay apart in grey print too.
#[derive(Clone, Copy)]
pub struct Marker {
    pub colour: &'static str,
    corners: Option<&'static [(f64, f64)]>,
}

impl Marker {
    /// How many different markers there are.
    pub const COUNT: usize = PALETTE.len() * (POLYGONS.len() + 1);
    pub const NEUTRAL: Self = Self { colour: GREY, corners: None };

    pub fn nth(index: usize) -> Self {
        let shape = index % (POLYGONS.len() + 1);
        Self {
            colour: PALETTE[index % PALETTE.len()],
            corners: shape.checked_sub(1).map(|k| POLYGONS[k]),
        }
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

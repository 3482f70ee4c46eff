//! Putting labels beside points, never on each other.

use super::figure::{Figure, Panel, text, text_width};
use super::page::FONT_SIZE;
use super::style::GREY;

const SIZE: f64 = 11.0;
const HALF_HEIGHT: f64 = 6.0;
/// A label that is further than this from its point is joined to it by a line.
const NEAR: f64 = 6.0;
const DIRECTIONS: u8 = 16;

/// The left, top, right and bottom.
type Rectangle = [f64; 4];
type Pixel = (f64, f64);

/// The room in a panel.
pub struct Labels {
    frame: Rectangle,
    /// What a label must not touch: other labels.
    taken: Vec<Rectangle>,
    /// What it had better not touch: points, and the dots along lines.
    marks: Vec<Rectangle>,
}

fn overlaps(a: &Rectangle, b: &Rectangle) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

fn around((x, y): Pixel, across: f64, up: f64) -> Rectangle {
    [x - across, y - up, x + across, y + up]
}

/// Small squares along a line.
fn dots(from: Pixel, to: Pixel) -> impl Iterator<Item = Rectangle> {
    let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 4.0).ceil().max(1.0);
    let at = move |step: u32| {
        (
            from.0 + (to.0 - from.0) * f64::from(step) / steps,
            from.1 + (to.1 - from.1) * f64::from(step) / steps,
        )
    };
    (0..=steps as u32).map(move |step| around(at(step), 0.5, 0.5))
}

impl Labels {
    pub fn new(panel: &Panel, points: &[Pixel]) -> Self {
        // In a crowd, some of the points tell where it is dense.
        let marks = points
            .iter()
            .step_by(points.len().div_ceil(2000).max(1))
            .map(|at| around(*at, 4.0, 4.0));
        let frame = [panel.x.pixels.0, panel.y.pixels.1, panel.x.pixels.1, panel.y.pixels.0];
        Self { frame, taken: Vec::new(), marks: marks.collect() }
    }

    pub fn avoid_line(&mut self, from: Pixel, to: Pixel) {
        self.marks.extend(dots(from, to));
    }

    /// Draws a label that may be left out: it stays near its point, and covers nothing. Returns whether
    /// there was room.
    pub fn add_if_clear(
        &mut self,
        figure: &mut Figure,
        name: &str,
        at: Pixel,
        colour: &str,
    ) -> bool {
        let best = self.best_place(name, at, &[NEAR, 14.0, 24.0], f64::INFINITY);
        best.inspect(|place| self.draw(figure, name, at, *place, colour)).is_some()
    }

    /// Draws a label wherever there is room. Returns whether there was any.
    pub fn add(&mut self, figure: &mut Figure, name: &str, at: Pixel, colour: &str) -> bool {
        let gaps = Vec::from_iter((0..20).map(|ring| 4.0 + 9.0 * f64::from(ring)));
        let best = self.best_place(name, at, &gaps, 20.0);
        best.inspect(|place| self.draw(figure, name, at, *place, colour)).is_some()
    }

    /// The place of least cost, in which each mark that it covers counts as so many pixels of distance.
    fn best_place(
        &self,
        name: &str,
        (x, y): Pixel,
        gaps: &[f64],
        cost_of_a_mark: f64,
    ) -> Option<Rectangle> {
        let half = text_width(name) * SIZE / FONT_SIZE / 2.0;
        let place = |gap: f64, step: u8| {
            let (up, across) =
                (f64::from(step) * std::f64::consts::TAU / f64::from(DIRECTIONS)).sin_cos();
            // The side of the label that faces the point is `gap` away from it.
            let shift = |along: f64, size: f64| gap * along + size * (2.5 * along).clamp(-1.0, 1.0);
            (gap, around((x + shift(across, half), y - shift(up, HALF_HEIGHT)), half, HALF_HEIGHT))
        };
        let cost = |(gap, own): (f64, Rectangle)| {
            let is_inside = own[0] >= self.frame[0]
                && own[1] >= self.frame[1]
                && own[2] <= self.frame[2]
                && own[3] <= self.frame[3];
            if !is_inside || self.taken.iter().any(|other| overlaps(&own, other)) {
                return None;
            }
            let crosses = |dot: &Rectangle| self.taken.iter().any(|other| overlaps(dot, other));
            let covered = self.marks.iter().filter(|mark| overlaps(&own, mark)).count()
                + dots((x, y), nearest((x, y), &own)).filter(crosses).count();
            let cost =
                if covered == 0 { gap } else { gap + cost_of_a_mark * (covered as f64).sqrt() };
            cost.is_finite().then_some((cost.round() as i64, own))
        };
        let places = gaps.iter().flat_map(|gap| (0..DIRECTIONS).map(move |step| place(*gap, step)));
        places.filter_map(cost).min_by_key(|(cost, _)| *cost).map(|(_, own)| own)
    }

    fn draw(&mut self, figure: &mut Figure, name: &str, at: Pixel, place: Rectangle, colour: &str) {
        let end = nearest(at, &place);
        if (end.0 - at.0).hypot(end.1 - at.1) > NEAR + 3.0 {
            figure.line([at, end], GREY, 0.6);
            self.avoid_line(at, end);
        }
        let middle = ((place[0] + place[2]) / 2.0, place[3] - 2.0);
        figure.add(text(name, middle, "middle").set("font-size", SIZE).set("fill", colour));
        self.taken.push([place[0] - 3.0, place[1], place[2] + 3.0, place[3]]);
    }
}

fn nearest((x, y): Pixel, place: &Rectangle) -> Pixel {
    (x.clamp(place[0], place[2]), y.clamp(place[1], place[3]))
}

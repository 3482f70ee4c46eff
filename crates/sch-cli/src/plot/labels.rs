//! Putting labels beside points, never on each other.
//!
//! The method is greedy. Each label in turn tries rings of places around its point, and takes the
//! cheapest. A place costs its distance from the point, and more for each mark that it covers.

use std::f64::consts::TAU;

use super::figure::{Figure, Panel};
use super::page::FONT_SIZE;
use super::style::GREY;
use super::text::{text, text_width};

const SIZE: f64 = 11.0;
const HALF_HEIGHT: f64 = 6.0;
/// The places on a ring.
const DIRECTIONS: u8 = 16;
/// The rings of a label that may be left out.
const NEAR_GAPS: [f64; 3] = [6.0, 14.0, 24.0];
/// For a label that may not, one covered mark costs as much as so many pixels of distance.
const COST_OF_A_MARK: f64 = 20.0;
/// A label that is further than this from its point is joined to it by a line.
const LONGEST_WITHOUT_LINE: f64 = 9.0;
/// The room that stays free on each side of a label.
const SPACING: f64 = 3.0;
/// In a crowd, so many of the points are enough to tell where it is dense.
const MOST_POINTS: usize = 2000;
/// A line counts as a mark every so many pixels.
const DOT_SPACING: f64 = 4.0;

type Pixel = (f64, f64);

#[derive(Clone, Copy)]
struct Rectangle {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Rectangle {
    fn around((x, y): Pixel, half_width: f64, half_height: f64) -> Self {
        Self {
            left: x - half_width,
            top: y - half_height,
            right: x + half_width,
            bottom: y + half_height,
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let horizontally = self.left < other.right && other.left < self.right;
        let vertically = self.top < other.bottom && other.top < self.bottom;
        horizontally && vertically
    }

    fn contains(&self, inner: &Self) -> bool {
        let horizontally = self.left <= inner.left && inner.right <= self.right;
        let vertically = self.top <= inner.top && inner.bottom <= self.bottom;
        horizontally && vertically
    }

    /// Its pixel that is nearest to this one.
    fn nearest_to(&self, (x, y): Pixel) -> Pixel {
        (x.clamp(self.left, self.right), y.clamp(self.top, self.bottom))
    }
}

/// The room in a panel.
pub struct Labels {
    frame: Rectangle,
    /// What a label must not touch: other labels.
    taken: Vec<Rectangle>,
    /// What it had better not touch: points, and the dots along lines.
    marks: Vec<Rectangle>,
}

impl Labels {
    pub fn new(panel: &Panel, points: &[Pixel]) -> Self {
        let (left, right) = panel.x.pixels;
        let (bottom, top) = panel.y.pixels;
        let sample = points.iter().step_by(points.len().div_ceil(MOST_POINTS).max(1));
        let marks = sample.map(|point| Rectangle::around(*point, 4.0, 4.0)).collect();
        Self { frame: Rectangle { left, top, right, bottom }, taken: Vec::new(), marks }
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
        let Some(place) = self.best_place(name, at, &NEAR_GAPS, f64::INFINITY) else {
            return false;
        };
        self.draw(figure, name, at, place, colour);
        true
    }

    /// Draws a label wherever there is room. Returns whether there was any.
    pub fn add(&mut self, figure: &mut Figure, name: &str, at: Pixel, colour: &str) -> bool {
        let gaps = Vec::from_iter((0..20).map(|ring| 4.0 + 9.0 * f64::from(ring)));
        let Some(place) = self.best_place(name, at, &gaps, COST_OF_A_MARK) else { return false };
        self.draw(figure, name, at, place, colour);
        true
    }

    /// The first place of least cost, in whole pixels, on the rings that are these gaps from the point.
    fn best_place(
        &self,
        name: &str,
        at: Pixel,
        gaps: &[f64],
        cost_of_a_mark: f64,
    ) -> Option<Rectangle> {
        let half_width = text_width(name) * SIZE / FONT_SIZE / 2.0;
        let mut best: Option<(f64, Rectangle)> = None;
        for &gap in gaps {
            for direction in 0..DIRECTIONS {
                let place = place_on_ring(at, gap, direction, half_width);
                if !self.frame.contains(&place) || self.is_taken(&place) {
                    continue;
                }
                let covered = self.covered(at, &place);
                let penalty =
                    if covered == 0 { 0.0 } else { cost_of_a_mark * (covered as f64).sqrt() };
                let cost = (gap + penalty).round();
                if cost < best.map_or(f64::INFINITY, |(least, _)| least) {
                    best = Some((cost, place));
                }
            }
        }
        best.map(|(_, place)| place)
    }

    fn is_taken(&self, place: &Rectangle) -> bool {
        self.taken.iter().any(|label| label.overlaps(place))
    }

    /// The marks under a label, and the dots of the line from its point that lie on other labels.
    fn covered(&self, at: Pixel, place: &Rectangle) -> usize {
        let marks = self.marks.iter().filter(|mark| mark.overlaps(place)).count();
        let crossings = dots(at, place.nearest_to(at)).filter(|dot| self.is_taken(dot)).count();
        marks + crossings
    }

    fn draw(&mut self, figure: &mut Figure, name: &str, at: Pixel, place: Rectangle, colour: &str) {
        let end = place.nearest_to(at);
        if distance(at, end) > LONGEST_WITHOUT_LINE {
            figure.line([at, end], GREY, 0.6);
            self.avoid_line(at, end);
        }
        let middle = ((place.left + place.right) / 2.0, place.bottom - 2.0);
        figure.add(text(name, middle, "middle").set("font-size", SIZE).set("fill", colour));
        self.taken.push(Rectangle {
            left: place.left - SPACING,
            right: place.right + SPACING,
            ..place
        });
    }
}

/// The place in one of the [`DIRECTIONS`] whose side that faces the point is `gap` away from it.
fn place_on_ring((x, y): Pixel, gap: f64, direction: u8, half_width: f64) -> Rectangle {
    let (up, across) = (f64::from(direction) * TAU / f64::from(DIRECTIONS)).sin_cos();
    // The label moves out by its whole half size, unless the direction is nearly square to that axis.
    let shift =
        |along: f64, half_size: f64| gap * along + half_size * (2.5 * along).clamp(-1.0, 1.0);
    let middle = (x + shift(across, half_width), y - shift(up, HALF_HEIGHT));
    Rectangle::around(middle, half_width, HALF_HEIGHT)
}

fn distance(from: Pixel, to: Pixel) -> f64 {
    (to.0 - from.0).hypot(to.1 - from.1)
}

/// Small squares along a line.
fn dots(from: Pixel, to: Pixel) -> impl Iterator<Item = Rectangle> {
    let steps = (distance(from, to) / DOT_SPACING).ceil().max(1.0);
    (0..=steps as u32).map(move |step| {
        let x = from.0 + (to.0 - from.0) * f64::from(step) / steps;
        let y = from.1 + (to.1 - from.1) * f64::from(step) / steps;
        Rectangle::around((x, y), 0.5, 0.5)
    })
}

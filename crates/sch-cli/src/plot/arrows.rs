//! Variables on a map: arrows from the origin, with lengths in proportion to `√R²`, or crosses at
//! positions of their own.

use sch_pipeline::analyses::arrows::{NamedArrow, is_hash};

use super::figure::{Figure, Panel};
use super::labels::Labels;
use super::scatter::Point;
use super::style::{Marker, polygon};

const COLOUR: &str = "#8B1A1A";
/// No arrow goes more than this share of the way to the frame, which leaves room for its name.
const SHARE_OF_ROOM: f64 = 0.72;
/// The pixels for an `R²` of 1, if no arrow comes near the frame.
const LARGEST_SCALE: f64 = 1e4;
const HEAD_LENGTH: f64 = 8.0;
const HEAD_HALF_WIDTH: f64 = 2.8;
/// A name of more characters than the first number is cut to the second.
const LONGEST_NAME: usize = 32;
const CUT_NAME: usize = 30;
/// The characters that are shown of a name that is a hash.
const CUT_HASH: usize = 6;

/// Returns how many found no room for their names.
pub fn draw(
    figure: &mut Figure,
    panel: &Panel,
    arrows: &[NamedArrow],
    labels: &mut Labels,
) -> usize {
    let origin = panel.pixel((0.0, 0.0));
    let scale = common_scale(panel, origin, arrows);
    let mut ends = Vec::new();
    for arrow in arrows {
        if let Some(position) = &arrow.position {
            let (x, y) = panel.pixel((position[0], position[1]));
            figure.mark((x, y), Marker::CROSS.coloured(COLOUR));
            labels.avoid_line((x - 4.0, y), (x + 4.0, y));
            ends.push((x, y));
        } else {
            let (dx, dy) = vector(arrow);
            let tip = (origin.0 + scale * dx, origin.1 + scale * dy);
            draw_arrow(figure, origin, tip, direction(arrow));
            labels.avoid_line(origin, tip);
            ends.push(tip);
        }
    }
    // The names come last, so that they avoid all the arrows.
    let mut unnamed = 0;
    for (arrow, end) in arrows.iter().zip(ends) {
        if !labels.add(figure, &short_name(&arrow.name), end, COLOUR) {
            unnamed += 1;
        }
    }
    unnamed
}

/// The unit vector on the page, where `y` grows downward.
fn direction(arrow: &NamedArrow) -> Point {
    (arrow.direction[0], -arrow.direction[1])
}

/// The same, with the length `√R²`.
fn vector(arrow: &NamedArrow) -> Point {
    let (dx, dy) = direction(arrow);
    let length = arrow.r2.sqrt();
    (dx * length, dy * length)
}

/// The pixels for an `R²` of 1, at which all the arrows fit.
fn common_scale(panel: &Panel, origin: Point, arrows: &[NamedArrow]) -> f64 {
    let to_frame = arrows.iter().map(vector).map(|(dx, dy)| {
        steps_to_edge(origin.0, dx, panel.x.pixels).min(steps_to_edge(origin.1, dy, panel.y.pixels))
    });
    SHARE_OF_ROOM * to_frame.fold(LARGEST_SCALE, f64::min)
}

/// How many times `step` goes from a pixel to the edge that lies ahead.
fn steps_to_edge(from: f64, step: f64, edges: (f64, f64)) -> f64 {
    let room = if step > 0.0 { edges.0.max(edges.1) - from } else { from - edges.0.min(edges.1) };
    room / step.abs()
}

fn draw_arrow(figure: &mut Figure, origin: Point, tip: Point, (dx, dy): Point) {
    let behind_tip = |length: f64| (tip.0 - length * dx, tip.1 - length * dy);
    // The shaft ends inside the head, and so does not blunt its point.
    figure.line([origin, behind_tip(HEAD_LENGTH / 2.0)], COLOUR, 1.0);
    let base = behind_tip(HEAD_LENGTH);
    let corner = |side: f64| (base.0 + side * dy, base.1 - side * dx);
    figure
        .add(polygon([tip, corner(HEAD_HALF_WIDTH), corner(-HEAD_HALF_WIDTH)]).set("fill", COLOUR));
}

fn short_name(name: &str) -> String {
    if is_hash(name) {
        format!("{}…", &name[..CUT_HASH])
    } else if name.chars().count() > LONGEST_NAME {
        name.chars().take(CUT_NAME).chain(['…']).collect()
    } else {
        name.to_owned()
    }
}

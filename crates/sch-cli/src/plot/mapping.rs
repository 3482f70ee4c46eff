//! The figure of `sch mapping`: the weights as a heat map, with the two objects along its sides.

use sch_base::Matrix;
use sch_base::text::Rounded;
use sch_pipeline::analyses::mapping::MappingOutcome;
use sch_pipeline::dataset::Objects;
use svg::node::element::Path;

use super::axis::extent;
use super::figure::{Figure, MARGIN, PADDING, Panel, text, text_width};
use super::heat::{self, SHADES};
use super::style::{GREY, PALETTE, polyline};
use super::traces::{MOST_CHANNELS, time_axis, trace};
use crate::wording::printable;

const SIDE: f64 = 480.0;
/// The breadth of a series or a histogram beside the map.
const STRIP: f64 = 70.0;
/// Along a side, more items than this share cells.
const MOST_CELLS: usize = 320;
/// The map grows to give each name this much of its side, unless its items share cells.
const LEAST_ROOM: f64 = 9.0;
/// The characters of an id that a title shows.
const ID_LENGTH: usize = 24;

/// The pixel of a position along one side of the map, and of a distance out from it.
type Place<'a> = &'a dyn Fn(f64, f64) -> (f64, f64);

/// The ids as the titles show them.
pub fn texts(ids: &[String]) -> impl Iterator<Item = String> {
    ids.iter().take(2).map(|id| printable(id, ID_LENGTH))
}

pub fn draw(outcome: &MappingOutcome) -> Figure {
    let ((n, m), ids) = (outcome.mapping.shape(), &outcome.pair.description.ids);
    let (n, m) = (n.max(1), m.max(1));
    let is_named = matches!(outcome.pair.objects, Objects::Strings(_) | Objects::Trees(_))
        && n.max(m) <= MOST_CELLS;
    let unit = (SIDE / n.max(m) as f64).clamp(if is_named { LEAST_ROOM } else { 0.0 }, 60.0);
    let [height, width] = [n, m].map(|count| (unit * count as f64).max(0.4 * SIDE));
    let names = [0, 1].map(|side| {
        Vec::from_iter(
            outcome.names(side).iter().filter(|_| is_named).map(|name| printable(name, 16)),
        )
    });
    let breadth = |side: usize| match outcome.pair.objects {
        Objects::Strings(_) | Objects::Trees(_) => {
            names[side].iter().map(|name| text_width(name) + 6.0).fold(0.0, f64::max)
        }
        _ => STRIP,
    };
    let (left, top) = (MARGIN.0, PADDING + breadth(1) + 6.0);
    let (right, bottom) = (left + width, top + height);
    let mut figure = Figure::new((right + breadth(0) + 6.0 + PADDING).max(440.0));

    let (rows, columns) = (n.min(MOST_CELLS), m.min(MOST_CELLS));
    let mut cells = vec![0.0f64; rows * columns];
    for (i, j, weight) in outcome.mapping.pairs() {
        let cell = &mut cells[i * rows / n * columns + j * columns / m];
        *cell = cell.max(weight);
    }
    let item = outcome.item();
    let title = |side: usize| {
        format!(
            "{}{} of {}",
            item[..1].to_uppercase(),
            &item[1..],
            printable(&ids[side], ID_LENGTH)
        )
    };
    let panel = Panel {
        x: time_axis(&title(1), m, (left, right)),
        y: time_axis(&title(0), n, (top, bottom)),
    };
    figure.frame(&panel, true);
    heat::draw(&mut figure, &cells, columns, PALETTE[0], [(left, top), (right, bottom)]);
    figure.outline((left, top), (right, bottom));

    let places: [Place<'_>; 2] = [&|at, out| (right + 6.0 + out, panel.y.pixel(at)), &|at, out| {
        (panel.x.pixel(at), top - 6.0 - out)
    }];
    for (side, place) in places.into_iter().enumerate() {
        match &outcome.pair.objects {
            Objects::Series(both) => lines(&mut figure, both, side, place, false),
            Objects::Sets(both) => lines(&mut figure, both, side, place, true),
            Objects::Points(both) => bars(&mut figure, both.row(side), place),
            _ => labels(
                &mut figure,
                &names[side],
                side == 1,
                [height / n as f64, width / m as f64][side],
                place,
            ),
        }
    }
    let shades = Vec::from_iter((1..=SHADES).map(|step| heat::shade(PALETTE[0], step)));
    let greatest = cells.iter().copied().fold(0.0, f64::max);
    figure.ramp(
        "Weight",
        &Vec::from_iter(shades.iter().map(String::as_str)),
        &["0".to_owned(), Rounded(greatest).to_string()],
    );
    let kind = if outcome.is_expected { "expected" } else { "best" };
    let shared =
        if n.max(m) > MOST_CELLS { " A cell of several pairs shows the heaviest." } else { "" };
    let dots = if matches!(outcome.pair.objects, Objects::Sets(_)) {
        " The dots are the coordinates of the points, one colour for each."
    } else {
        ""
    };
    figure.caption(&format!("The {kind} mapping under {}.{shared}{dots}", outcome.steps));
    figure
}

/// The channels of a series, or as dots the coordinates of a set. Both objects have one scale.
fn lines(figure: &mut Figure, both: &[Matrix], side: usize, place: Place<'_>, are_dots: bool) {
    let (own, values) = (
        &both[side],
        both.iter().flat_map(Matrix::iter_rows).flat_map(|row| row.iter().take(MOST_CHANNELS)),
    );
    let (low, high) = extent(values.copied());
    let pixel = |(at, value): (f64, f64)| {
        place(at, if high > low { 2.0 + (STRIP - 4.0) * (value - low) / (high - low) } else { 2.0 })
    };
    for channel in 0..own.columns().min(MOST_CHANNELS) {
        let (points, colour) = (
            trace(own, channel, 0..own.rows(), 600).into_iter().map(pixel),
            PALETTE[(channel + 4) % PALETTE.len()],
        );
        match are_dots {
            true => points.for_each(|point| {
                figure.trace([point], colour, if own.rows() > 60 { 2.0 } else { 5.0 })
            }),
            false => figure.trace(points, colour, 1.3),
        }
    }
}

fn bars(figure: &mut Figure, masses: &[f64], place: Place<'_>) {
    let greatest = masses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let tops = masses.iter().enumerate().flat_map(|(bin, mass)| {
        [-0.5, 0.5].map(|end| place(bin as f64 + end, STRIP * mass / greatest))
    });
    let outline =
        [place(-0.5, 0.0)].into_iter().chain(tops).chain([place(masses.len() as f64 - 0.5, 0.0)]);
    figure.add(Path::new().set("d", polyline(outline) + "z").set("fill", GREY));
}

/// Names above the map stand upright, unless they are single letters.
fn labels(figure: &mut Figure, names: &[String], is_above: bool, room: f64, place: Place<'_>) {
    let (size, are_short) =
        (room.min(13.0).floor(), names.iter().all(|name| name.chars().count() <= 1));
    for (k, name) in names.iter().enumerate() {
        let (x, y) = place(k as f64, 0.0);
        let label = match (is_above, are_short) {
            (false, _) => text(name, (x, y + 0.35 * size), "start"),
            (_, true) => text(name, (x, y), "middle"),
            _ => text(name, (x, y + 0.35 * size), "start")
                .set("transform", format!("rotate(-90 {x:.1} {y:.1})")),
        };
        figure.add(label.set("font-size", size));
    }
}

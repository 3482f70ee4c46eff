//! The figure of `sch classify` when nothing is tuned: the confusion matrix.

use sch_pipeline::analyses::confusion::Confusion;
use sch_pipeline::dataset::Description;
use svg::node::element::Rectangle;

use super::figure::{Figure, PADDING};
use super::page::FONT_SIZE;
use super::style::{BLUE, VERMILION};
use super::text::{bold, text, text_width, turned};

const CELL: f64 = 40.0;
/// Beyond this many classes, the cells have no numbers and the classes no names.
const MOST_NAMED: usize = 40;
/// The share of its length that a name takes in each direction, when it is slanted by 45°.
const SLANT: f64 = 0.71;
/// The width of the title above the cells.
const TITLE_WIDTH: f64 = 170.0;

/// The names of the classes, if the figure shows them.
pub fn texts(about: &Description) -> Vec<&str> {
    let names = about.labels.as_ref().map(|labels| labels.groups().0);
    names.filter(|names| names.len() <= MOST_NAMED).unwrap_or_default()
}

pub fn draw(confusion: &Confusion) -> Figure {
    let names = &confusion.names;
    let count = names.len();
    let cell = CELL * (MOST_NAMED as f64 / count as f64).min(1.0);
    let named = if count <= MOST_NAMED { names.as_slice() } else { &[] };
    let name_width = named.iter().map(|name| text_width(name)).fold(0.0, f64::max);
    let left = PADDING + 2.0 * FONT_SIZE + name_width;
    let top = PADDING + 2.0 * FONT_SIZE + SLANT * name_width;
    let side = cell * count as f64;
    let mut figure = Figure::new(left + side.max(TITLE_WIDTH) + PADDING + SLANT * name_width);
    figure.add(bold("Class by leave-one-out", (left, PADDING + 4.0), "start"));
    let beside_rows = (PADDING + 4.0, top + side / 2.0);
    figure.add(turned(bold("True class", beside_rows, "middle"), 90, beside_rows));
    for (k, name) in named.iter().enumerate() {
        let middle = (k as f64 + 0.5) * cell;
        figure.add(text(name, (left - 6.0, top + middle + 4.5), "end"));
        let above_column = (left + middle, top - 6.0);
        figure.add(turned(text(name, above_column, "start"), 45, above_column));
    }
    for (&(truth, guess), &objects) in &confusion.counts {
        let x = left + guess as f64 * cell;
        let y = top + truth as f64 * cell;
        let share = objects as f64 / confusion.sizes[truth] as f64;
        let square = Rectangle::new()
            .set("x", format!("{x:.1}"))
            .set("y", format!("{y:.1}"))
            .set("width", cell)
            .set("height", cell);
        let colour = if truth == guess { BLUE } else { VERMILION };
        figure.add(
            square.set("fill", colour).set("fill-opacity", format!("{:.2}", 0.1 + 0.5 * share)),
        );
        if !named.is_empty() {
            figure.add(text(
                &objects.to_string(),
                (x + cell / 2.0, y + cell / 2.0 + 4.5),
                "middle",
            ));
        }
    }
    figure.outline((left, top), (left + side, top + side));
    figure
}

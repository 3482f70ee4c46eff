//! The figure of `sch classify` when nothing is tuned: the confusion matrix.

use sch_pipeline::analyses::confusion::Confusion;
use sch_pipeline::dataset::Description;
use svg::node::element::Rectangle;

use super::figure::{Figure, PADDING, text, text_width};
use super::page::FONT_SIZE;
use super::style::PALETTE;

const CELL: f64 = 40.0;
/// Beyond this many classes, the cells have no numbers and the classes no names.
const MOST_NAMED: usize = 40;

/// The names of the classes, if the figure shows them.
pub fn texts(about: &Description) -> Vec<&str> {
    let names = about.labels.as_ref().map(|labels| labels.groups().0);
    names.filter(|names| names.len() <= MOST_NAMED).unwrap_or_default()
}

pub fn draw(confusion: &Confusion) -> Figure {
    let (names, count) = (&confusion.names, confusion.names.len());
    let cell = CELL * (MOST_NAMED as f64 / count as f64).min(1.0);
    let named = if count <= MOST_NAMED { names.as_slice() } else { &[] };
    let room = named.iter().map(|name| text_width(name)).fold(0.0, f64::max);
    let (left, top, side) = (
        PADDING + 2.0 * FONT_SIZE + room,
        PADDING + 2.0 * FONT_SIZE + 0.71 * room,
        cell * count as f64,
    );
    let mut figure = Figure::new(left + side.max(170.0) + PADDING + 0.71 * room);
    figure.add(
        text("Class by leave-one-out", (left, PADDING + 4.0), "start").set("font-weight", "bold"),
    );
    let upright = format!("rotate(-90 {:.1} {:.1})", PADDING + 4.0, top + side / 2.0);
    figure.add(
        text("True class", (PADDING + 4.0, top + side / 2.0), "middle")
            .set("font-weight", "bold")
            .set("transform", upright),
    );
    for (k, name) in named.iter().enumerate() {
        let middle = (k as f64 + 0.5) * cell;
        figure.add(text(name, (left - 6.0, top + middle + 4.5), "end"));
        let slanted = format!("rotate(-45 {:.1} {:.1})", left + middle, top - 6.0);
        figure.add(text(name, (left + middle, top - 6.0), "start").set("transform", slanted));
    }
    for (&(truth, guess), &objects) in &confusion.counts {
        let (x, y) = (left + guess as f64 * cell, top + truth as f64 * cell);
        let share = objects as f64 / confusion.sizes[truth] as f64;
        let square = Rectangle::new()
            .set("x", format!("{x:.1}"))
            .set("y", format!("{y:.1}"))
            .set("width", cell)
            .set("height", cell);
        let colour = PALETTE[if truth == guess { 0 } else { 4 }];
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

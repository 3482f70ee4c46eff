//! The figure of `sch mapping`: the weights as a heat map, with the two objects along its sides.

use sch_base::Matrix;
use sch_base::text::Rounded;
use sch_pipeline::analyses::mapping::MappingOutcome;
use sch_pipeline::dataset::Objects;

use super::axis::extent;
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::heat::{self, SHADES};
use super::page::FONT_SIZE;
use super::style::{BLUE, GREY, PALETTE, polygon};
use super::text::{text, text_width, turned};
use super::traces::{MOST_CHANNELS, time_axis, trace};
use crate::wording::printable;

/// The usual length of the map's longer side, and the least of either.
const SIDE: f64 = 480.0;
const SHORTEST_SIDE: f64 = 0.4 * SIDE;
/// The page is wide enough for the legend.
const NARROWEST_PAGE: f64 = 440.0;
/// The space between the map and what lies along its sides.
const GAP: f64 = 6.0;
/// The breadth of a series or a histogram beside the map.
const STRIP: f64 = 70.0;
/// Along a side, more items than this share cells.
const MOST_CELLS: usize = 320;
/// The map grows to give each name this much of its side, unless its items share cells.
const LEAST_ROOM: f64 = 9.0;
/// The map shrinks to give no item more than this.
const MOST_ROOM: f64 = 60.0;
/// The characters that are shown of an object's id, and of an item's name.
const ID_LENGTH: usize = 24;
const NAME_LENGTH: usize = 16;
/// A longer series is thinned to the extremes of so many parts.
const TRACE_PARTS: usize = 600;
/// A set of more points than this gets small dots.
const MOST_LARGE_DOTS: usize = 60;
/// The channels take their colours from here on in the palette, which leaves blue to the map.
const FIRST_COLOUR: usize = 4;

/// The ids as the titles show them.
pub fn texts(ids: &[String]) -> impl Iterator<Item = String> {
    ids.iter().take(2).map(|id| printable(id, ID_LENGTH))
}

pub fn draw(outcome: &MappingOutcome) -> Figure {
    let (n, m) = outcome.mapping.shape();
    let n = n.max(1);
    let m = m.max(1);
    let longer = n.max(m);
    let has_names = matches!(outcome.pair.objects, Objects::Strings(_) | Objects::Trees(_));
    let shows_names = has_names && longer <= MOST_CELLS;
    let least_room = if shows_names { LEAST_ROOM } else { 0.0 };
    let room = (SIDE / longer as f64).clamp(least_room, MOST_ROOM);
    let [height, width] = [n, m].map(|count| (room * count as f64).max(SHORTEST_SIDE));
    let names = [0, 1].map(|side| if shows_names { item_names(outcome, side) } else { Vec::new() });
    let [right_breadth, top_breadth] =
        names.each_ref().map(|names| if has_names { breadth_of(names) } else { STRIP });

    let left = LEFT_MARGIN;
    let top = PADDING + top_breadth + GAP;
    let right = left + width;
    let bottom = top + height;
    let mut figure = Figure::new((right + right_breadth + GAP + PADDING).max(NARROWEST_PAGE));
    let panel = Panel {
        x: time_axis(&axis_title(outcome, 1), m, (left, right)),
        y: time_axis(&axis_title(outcome, 0), n, (top, bottom)),
    };
    let (cells, columns) = heaviest_in_cells(outcome, n, m);
    figure.frame(&panel, Grid::Full);
    heat::draw(&mut figure, &cells, columns, BLUE, [(left, top), (right, bottom)]);
    figure.outline((left, top), (right, bottom));

    let room_per_item = [height / n as f64, width / m as f64];
    for side in [0, 1] {
        let strip = Strip { panel: &panel, side };
        match &outcome.pair.objects {
            Objects::Series(both) => strip.lines(&mut figure, both),
            Objects::Sets(both) => strip.dots(&mut figure, both),
            Objects::Points(both) => strip.bars(&mut figure, both.row(side)),
            _ => strip.names(&mut figure, &names[side], room_per_item[side]),
        }
    }
    add_legend(&mut figure, cells.iter().copied().fold(0.0, f64::max));
    figure.caption(&caption(outcome, longer > MOST_CELLS));
    figure
}

fn item_names(outcome: &MappingOutcome, side: usize) -> Vec<String> {
    outcome.names(side).iter().map(|name| printable(name, NAME_LENGTH)).collect()
}

fn breadth_of(names: &[String]) -> f64 {
    names.iter().map(|name| text_width(name) + GAP).fold(0.0, f64::max)
}

fn axis_title(outcome: &MappingOutcome, side: usize) -> String {
    let item = outcome.item();
    let id = printable(&outcome.pair.description.ids[side], ID_LENGTH);
    format!("{}{} of {id}", item[..1].to_uppercase(), &item[1..])
}

/// The greatest weight in each cell of the map, row by row, and the number of its columns.
fn heaviest_in_cells(outcome: &MappingOutcome, n: usize, m: usize) -> (Vec<f64>, usize) {
    let rows = n.min(MOST_CELLS);
    let columns = m.min(MOST_CELLS);
    let mut cells = vec![0.0f64; rows * columns];
    for (i, j, weight) in outcome.mapping.pairs() {
        let row = i * rows / n;
        let column = j * columns / m;
        let cell = &mut cells[row * columns + column];
        *cell = cell.max(weight);
    }
    (cells, columns)
}

fn add_legend(figure: &mut Figure, greatest_weight: f64) {
    let shades = Vec::from_iter((1..=SHADES).map(|step| heat::shade(BLUE, step)));
    let ends = ["0".to_owned(), Rounded(greatest_weight).to_string()];
    figure.ramp("Weight", &Vec::from_iter(shades.iter().map(String::as_str)), &ends);
}

fn caption(outcome: &MappingOutcome, shares_cells: bool) -> String {
    let kind = if outcome.is_expected { "expected" } else { "best" };
    let mut caption = format!("The {kind} mapping under {}.", outcome.steps);
    if shares_cells {
        caption += " A cell of several pairs shows the heaviest.";
    }
    if matches!(outcome.pair.objects, Objects::Sets(_)) {
        caption += " The dots are the coordinates of the points, one colour for each.";
    }
    caption
}

/// The strip along the map in which one object is drawn.
struct Strip<'a> {
    panel: &'a Panel,
    /// Object 0 has the rows, and lies on the right. Object 1 has the columns, and lies above.
    side: usize,
}

impl Strip<'_> {
    fn is_above(&self) -> bool {
        self.side == 1
    }

    /// The pixel of a position along the map, and of a distance out from it.
    fn pixel(&self, position: f64, outward: f64) -> (f64, f64) {
        let (_, right) = self.panel.x.pixels;
        let (top, _) = self.panel.y.pixels;
        if self.is_above() {
            (self.panel.x.pixel(position), top - GAP - outward)
        } else {
            (right + GAP + outward, self.panel.y.pixel(position))
        }
    }

    /// The pixels and the colour of each channel or coordinate. Both objects have one scale.
    fn channels(&self, both: &[Matrix]) -> Vec<(Vec<(f64, f64)>, &'static str)> {
        let rows = both.iter().flat_map(Matrix::iter_rows);
        let (low, high) = extent(rows.flat_map(|row| row.iter().take(MOST_CHANNELS)).copied());
        let outward = |value: f64| {
            if high > low { 2.0 + (STRIP - 4.0) * (value - low) / (high - low) } else { 2.0 }
        };
        let object = &both[self.side];
        let mut channels = Vec::new();
        for channel in 0..object.columns().min(MOST_CHANNELS) {
            let points = trace(object, channel, 0..object.rows(), TRACE_PARTS);
            let pixels = points.iter().map(|&(time, value)| self.pixel(time, outward(value)));
            channels.push((pixels.collect(), PALETTE[(channel + FIRST_COLOUR) % PALETTE.len()]));
        }
        channels
    }

    fn lines(&self, figure: &mut Figure, both: &[Matrix]) {
        for (pixels, colour) in self.channels(both) {
            figure.trace(pixels, colour, 1.3);
        }
    }

    fn dots(&self, figure: &mut Figure, both: &[Matrix]) {
        let diameter = if both[self.side].rows() > MOST_LARGE_DOTS { 2.0 } else { 5.0 };
        for (pixels, colour) in self.channels(both) {
            for pixel in pixels {
                figure.trace([pixel], colour, diameter);
            }
        }
    }

    fn bars(&self, figure: &mut Figure, masses: &[f64]) {
        let greatest = masses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut corners = vec![self.pixel(-0.5, 0.0)];
        for (bin, mass) in masses.iter().enumerate() {
            let height = STRIP * mass / greatest;
            corners.push(self.pixel(bin as f64 - 0.5, height));
            corners.push(self.pixel(bin as f64 + 0.5, height));
        }
        corners.push(self.pixel(masses.len() as f64 - 0.5, 0.0));
        figure.add(polygon(corners).set("fill", GREY));
    }

    /// Names above the map read upward, unless they are single letters.
    fn names(&self, figure: &mut Figure, names: &[String], room_per_item: f64) {
        let size = room_per_item.min(FONT_SIZE).floor();
        let are_letters = names.iter().all(|name| name.chars().count() <= 1);
        for (k, name) in names.iter().enumerate() {
            let (x, y) = self.pixel(k as f64, 0.0);
            let level = text(name, (x, y + 0.35 * size), "start");
            let label = if !self.is_above() {
                level
            } else if are_letters {
                text(name, (x, y), "middle")
            } else {
                turned(level, 90, (x, y))
            };
            figure.add(label.set("font-size", size));
        }
    }
}

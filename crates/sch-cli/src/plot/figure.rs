//! A page of panels. It is filled from the top down, and pixels count from its top left corner.

use std::io;

use svg::Node;
use svg::node::element::{Group, Path, Rectangle};

use super::axis::Axis;
use super::drawing::Drawing;
use super::elements::Elements;
use super::page::{FONT_SIZE, Size};
use super::style::{GREY, GRID, INK, Marker, polygon, polyline, stroke};
use super::text::{FONT_FAMILY, bold, text, text_width, turned, wrapped};

/// The room that ticks and a title take to the left of a panel, and below it.
pub const LEFT_MARGIN: f64 = 72.0;
pub const BOTTOM_MARGIN: f64 = 48.0;
pub const PADDING: f64 = 16.0;
/// A group is in memory as a whole, so more marks than this are spread over several.
const MOST_IN_A_GROUP: usize = 1000;
const TITLE_SIZE: f64 = 15.0;
const CAPTION_SIZE: f64 = 11.0;
/// How much wider a title is than the same words in the usual size and weight.
const TITLE_WIDENING: f64 = 1.25;
const LEGEND_LINE: f64 = 20.0;
/// The length of a legend's bar of colours.
const RAMP_LENGTH: f64 = 128.0;

pub struct Figure {
    elements: Elements,
    width: f64,
    /// How far down the page is filled.
    bottom: f64,
    /// The size that the user has asked for.
    pub size: Option<Size>,
}

/// Whether a panel has a grid line at each tick of both axes, or only the horizontal ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    Full,
    Horizontal,
}

pub struct Panel {
    pub x: Axis,
    pub y: Axis,
}

impl Panel {
    pub fn pixel(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x.pixel(x), self.y.pixel(y))
    }
}

impl Figure {
    pub fn new(width: f64) -> Self {
        let paper =
            Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white");
        let mut figure = Self { elements: Elements::new(), width, bottom: 0.0, size: None };
        figure.add(paper);
        figure
    }

    /// How far down the page is filled.
    pub fn bottom(&self) -> f64 {
        self.bottom
    }

    /// Adds a title below everything drawn so far, on as many lines as it needs.
    pub fn title(&mut self, title: &str) {
        for line in wrapped(title, (self.width - LEFT_MARGIN - PADDING) / TITLE_WIDENING) {
            self.bottom += 21.0;
            self.add(
                bold(&line, (LEFT_MARGIN, self.bottom + 2.0), "start").set("font-size", TITLE_SIZE),
            );
        }
    }

    /// Adds a sentence in small print below everything drawn so far.
    pub fn caption(&mut self, words: &str) {
        for line in wrapped(words, (self.width - LEFT_MARGIN - PADDING) * FONT_SIZE / CAPTION_SIZE)
        {
            self.bottom += 18.0;
            self.add(
                text(&line, (LEFT_MARGIN, self.bottom - 2.0), "start")
                    .set("font-size", CAPTION_SIZE),
            );
        }
    }

    pub fn add(&mut self, element: impl Node) {
        self.elements.push(&element);
    }

    /// Adds any number of marks, which take their style from an empty group.
    pub fn add_marks(&mut self, style: &Group, marks: impl Iterator<Item = Path>) {
        let mut marks = marks.peekable();
        while marks.peek().is_some() {
            self.add(marks.by_ref().take(MOST_IN_A_GROUP).fold(style.clone(), Group::add));
        }
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) {
        self.add(stroke(polyline(points), colour, width).set("stroke-linecap", "square"));
    }

    /// A line with many corners, or a dot for a single point.
    pub fn trace(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        width: f64,
    ) {
        // A step of length 0 makes the round cap show.
        let path = stroke(polyline(points) + "h0", colour, width);
        self.add(path.set("stroke-linejoin", "round").set("stroke-linecap", "round"));
    }

    /// A line of reference.
    pub fn dashed(&mut self, ends: [(f64, f64); 2]) {
        self.add(
            Path::new().set("d", polyline(ends)).set("stroke", INK).set("stroke-dasharray", "5 4"),
        );
    }

    /// Marks the page as filled down to here.
    pub fn extend_to(&mut self, bottom: f64) {
        self.bottom = self.bottom.max(bottom);
    }

    /// A curve, cut off where it leaves the top of the panel.
    pub fn curve(&mut self, panel: &Panel, points: &[(f64, f64)], marker: Marker) {
        let top = panel.y.pixels.1;
        let pixels: Vec<(f64, f64)> = points.iter().map(|point| panel.pixel(*point)).collect();
        let mut outline = String::new();
        // A step is drawn if either of its ends is in the panel.
        let runs = pixels.chunk_by(|from, to| from.1 >= top || to.1 >= top);
        for run in runs.filter(|run| run.len() > 1) {
            outline += &polyline(run.iter().map(|&(x, y)| (x, y.max(top))));
        }
        self.add(stroke(outline, marker.colour, 2.0).set("stroke-linejoin", "round"));
    }

    pub fn mark(&mut self, pixel: (f64, f64), marker: Marker) {
        self.add(marker.filled(pixel, 4.5));
    }

    /// A bar from the horizontal axis to `height`.
    pub fn bar(&mut self, panel: &Panel, (x, height): (f64, f64), colour: &str) {
        let left = x - 0.38;
        let right = x + 0.38;
        let corners = [(left, 0.0), (left, height), (right, height), (right, 0.0)];
        self.add(polygon(corners.map(|corner| panel.pixel(corner))).set("fill", colour));
    }

    /// A filled rectangle between two corners, in pixels.
    pub fn rectangle(&mut self, [(left, top), (right, bottom)]: [(f64, f64); 2], colour: &str) {
        self.add(
            polygon([(left, top), (right, top), (right, bottom), (left, bottom)])
                .set("fill", colour),
        );
    }

    /// Draws the grid, the frame, the ticks and the titles.
    pub fn frame(&mut self, panel: &Panel, grid: Grid) {
        let (left, right) = panel.x.pixels;
        // The vertical axis may run either way.
        let (start, end) = panel.y.pixels;
        let bottom = start.max(end);
        let top = start.min(end);
        let grid_style = |label: &str| if label == "0" { (GREY, 0.7) } else { (GRID, 1.0) };
        for (value, label) in &panel.x.ticks {
            let x = panel.x.pixel(*value);
            if grid == Grid::Full {
                let (colour, width) = grid_style(label);
                self.line([(x, top), (x, bottom)], colour, width);
            }
            self.line([(x, bottom), (x, bottom + 4.0)], INK, 1.0);
            self.add(text(label, (x, bottom + 19.0), "middle"));
        }
        for (value, label) in &panel.y.ticks {
            let y = panel.y.pixel(*value);
            let (colour, width) = grid_style(label);
            self.line([(left, y), (right, y)], colour, width);
            self.line([(left - 4.0, y), (left, y)], INK, 1.0);
            self.add(text(label, (left - 7.0, y + 4.5), "end"));
        }
        self.outline((left, top), (right, bottom));
        self.add(text(&panel.x.title, ((left + right) / 2.0, bottom + 40.0), "middle"));
        let widest = panel.y.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
        let beside_ticks = ((left - widest - 16.0).max(FONT_SIZE), (top + bottom) / 2.0);
        self.add(turned(text(&panel.y.title, beside_ticks, "middle"), 90, beside_ticks));
        self.extend_to(bottom + BOTTOM_MARGIN);
    }

    /// A bare frame.
    pub fn outline(&mut self, (left, top): (f64, f64), (right, bottom): (f64, f64)) {
        self.line(
            [(left, top), (left, bottom), (right, bottom), (right, top), (left, top)],
            INK,
            1.0,
        );
        self.extend_to(bottom + PADDING / 2.0);
    }

    /// Writes the title of a legend on the baseline `y`, and returns where its entries start.
    fn legend_title(&mut self, title: &str, y: f64) -> f64 {
        self.add(bold(title, (LEFT_MARGIN, y), "start"));
        let width = 1.1 * text_width(title) + 14.0;
        LEFT_MARGIN + width
    }

    /// Adds a legend below everything drawn so far.
    pub fn legend(&mut self, title: &str, entries: &[(Marker, String)]) {
        let mut y = self.bottom + LEGEND_LINE;
        let mut x = if title.is_empty() { LEFT_MARGIN } else { self.legend_title(title, y) };
        for (marker, name) in entries {
            let overflows = x + text_width(name) + 16.0 > self.width - PADDING;
            if overflows && x > LEFT_MARGIN {
                x = LEFT_MARGIN;
                y += LEGEND_LINE;
            }
            self.mark((x + 5.0, y - 4.5), *marker);
            self.add(text(name, (x + 15.0, y), "start"));
            x += text_width(name) + 32.0;
        }
        self.bottom = y + 4.0;
    }

    /// Adds a bar of these colours, between the labels of its ends, below everything drawn so far.
    pub fn ramp(&mut self, title: &str, colours: &[&str], ends: &[String; 2]) {
        let mut y = self.bottom + LEGEND_LINE;
        let mut x = self.legend_title(title, y);
        if x + text_width(&ends.concat()) + RAMP_LENGTH + 12.0 > self.width - PADDING {
            x = LEFT_MARGIN;
            y += LEGEND_LINE;
        }
        self.add(text(&ends[0], (x, y), "start"));
        x += text_width(&ends[0]) + 6.0;
        let right = x + RAMP_LENGTH;
        // Each colour reaches to the end, under the later ones, so that no seam shows.
        for (step, colour) in colours.iter().enumerate() {
            let left = x + RAMP_LENGTH * step as f64 / colours.len() as f64;
            let corners = [(left, y - 10.0), (right, y - 10.0), (right, y + 1.0), (left, y + 1.0)];
            self.add(polygon(corners).set("fill", *colour));
        }
        self.add(text(&ends[1], (right + 6.0, y), "start"));
        self.bottom = y + 4.0;
    }

    pub fn finish(self) -> io::Result<Drawing> {
        let width = self.width.round();
        let height = (self.bottom + PADDING / 2.0).round();
        let [outer_width, outer_height] = match self.size {
            Some(size) => size.attributes(height / width),
            None => [width.to_string(), height.to_string()],
        };
        let start_tag = format!(
            "<svg fill=\"{INK}\" font-family=\"{FONT_FAMILY}\" font-size=\"{FONT_SIZE}\" \
             height=\"{outer_height}\" viewBox=\"0 0 {width} {height}\" width=\"{outer_width}\" \
             xmlns=\"http://www.w3.org/2000/svg\">"
        );
        Drawing::new(start_tag, self.elements)
    }
}

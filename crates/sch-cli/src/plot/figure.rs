//! A page of panels.

use std::borrow::Cow;
use std::io;

use svg::Node;
use svg::node::element::{Group, Path, Rectangle, Text};

use super::axis::Axis;
use super::drawing::Drawing;
use super::elements::Elements;
use super::page::{FONT_SIZE, Size};
use super::style::{GREY, GRID, INK, Marker, polyline};

pub const FONT_FAMILY: &str = "Helvetica, Arial, sans-serif";
/// The room that ticks and a title take to the left of a panel, and below it.
pub const MARGIN: (f64, f64) = (72.0, 48.0);
pub const PADDING: f64 = 16.0;
/// A group is in memory as a whole, so more marks than this are spread over several.
const MOST_IN_A_GROUP: usize = 1000;
/// No page has room for more characters on a line, and their outlines would take memory without bound.
const LONGEST_TEXT: usize = 250;

pub struct Figure {
    elements: Elements,
    width: f64,
    /// How far down the page is filled.
    bottom: f64,
    /// The size that the user has asked for.
    pub size: Option<Size>,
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
        for line in wrapped(title, (self.width - MARGIN.0 - PADDING) / 1.25) {
            self.bottom += 21.0;
            self.add(
                text(&line, (MARGIN.0, self.bottom + 2.0), "start")
                    .set("font-size", 15)
                    .set("font-weight", "bold"),
            );
        }
    }

    /// Adds a sentence in small print below everything drawn so far.
    pub fn caption(&mut self, words: &str) {
        for line in wrapped(words, (self.width - MARGIN.0 - PADDING) * FONT_SIZE / 11.0) {
            self.bottom += 18.0;
            self.add(text(&line, (MARGIN.0, self.bottom - 2.0), "start").set("font-size", 11));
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
        let path = Path::new().set("d", polyline(points)).set("fill", "none");
        self.add(
            path.set("stroke", colour).set("stroke-width", width).set("stroke-linecap", "square"),
        );
    }

    /// A line with many corners, or a dot for a single point.
    pub fn trace(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        width: f64,
    ) {
        let path =
            Path::new().set("d", polyline(points) + "h0").set("fill", "none").set("stroke", colour);
        self.add(
            path.set("stroke-width", width)
                .set("stroke-linejoin", "round")
                .set("stroke-linecap", "round"),
        );
    }

    /// A line of reference.
    pub fn dashed(&mut self, ends: [(f64, f64); 2]) {
        self.add(
            Path::new().set("d", polyline(ends)).set("stroke", INK).set("stroke-dasharray", "5 4"),
        );
    }

    /// Marks the page as filled down to here.
    pub fn reach(&mut self, bottom: f64) {
        self.bottom = self.bottom.max(bottom);
    }

    /// A curve, cut off where it leaves the top of the panel.
    pub fn curve(&mut self, panel: &Panel, points: &[(f64, f64)], marker: Marker) {
        let top = panel.y.pixels.1;
        let pixels: Vec<(f64, f64)> = points.iter().map(|point| panel.pixel(*point)).collect();
        let mut outline = String::new();
        for run in pixels.chunk_by(|a, b| a.1 >= top || b.1 >= top).filter(|run| run.len() > 1) {
            outline += &polyline(run.iter().map(|&(x, y)| (x, y.max(top))));
        }
        let path = Path::new().set("d", outline).set("fill", "none").set("stroke", marker.colour);
        self.add(path.set("stroke-width", 2).set("stroke-linejoin", "round"));
    }

    pub fn mark(&mut self, pixel: (f64, f64), marker: Marker) {
        self.add(Path::new().set("d", marker.outline(pixel, 4.5)).set("fill", marker.colour));
    }

    /// A bar from the horizontal axis to `height`.
    pub fn bar(&mut self, panel: &Panel, (x, height): (f64, f64), colour: &str) {
        let corners = [(x - 0.38, 0.0), (x - 0.38, height), (x + 0.38, height), (x + 0.38, 0.0)];
        self.add(
            Path::new()
                .set("d", polyline(corners.map(|at| panel.pixel(at))) + "z")
                .set("fill", colour),
        );
    }

    /// Draws the grid, the frame, the ticks and the titles.
    pub fn frame(&mut self, panel: &Panel, upright_grid: bool) {
        let ((left, right), (start, end)) = (panel.x.pixels, panel.y.pixels);
        let (bottom, top) = (start.max(end), start.min(end));
        let rule = |label: &str| if label == "0" { (GREY, 0.7) } else { (GRID, 1.0) };
        for (value, label) in &panel.x.ticks {
            let (x, (colour, width)) = (panel.x.pixel(*value), rule(label));
            if upright_grid {
                self.line([(x, top), (x, bottom)], colour, width);
            }
            self.line([(x, bottom), (x, bottom + 4.0)], INK, 1.0);
            self.add(text(label, (x, bottom + 19.0), "middle"));
        }
        for (value, label) in &panel.y.ticks {
            let (y, (colour, width)) = (panel.y.pixel(*value), rule(label));
            self.line([(left, y), (right, y)], colour, width);
            self.line([(left - 4.0, y), (left, y)], INK, 1.0);
            self.add(text(label, (left - 7.0, y + 4.5), "end"));
        }
        self.outline((left, top), (right, bottom));
        self.add(text(&panel.x.title, ((left + right) / 2.0, bottom + 40.0), "middle"));
        let widest = panel.y.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
        let (x, y) = ((left - widest - 16.0).max(FONT_SIZE), (top + bottom) / 2.0);
        self.add(
            text(&panel.y.title, (x, y), "middle")
                .set("transform", format!("rotate(-90 {x:.1} {y:.1})")),
        );
        self.bottom = self.bottom.max(bottom + MARGIN.1);
    }

    /// A bare frame.
    pub fn outline(&mut self, (left, top): (f64, f64), (right, bottom): (f64, f64)) {
        self.line(
            [(left, top), (left, bottom), (right, bottom), (right, top), (left, top)],
            INK,
            1.0,
        );
        self.bottom = self.bottom.max(bottom + PADDING / 2.0);
    }

    /// Adds a legend below everything drawn so far.
    pub fn legend(&mut self, title: &str, entries: &[(Marker, String)]) {
        let (mut x, mut y) = (MARGIN.0, self.bottom + 20.0);
        if !title.is_empty() {
            self.add(text(title, (x, y), "start").set("font-weight", "bold"));
            x += 1.1 * text_width(title) + 14.0;
        }
        for (marker, name) in entries {
            if x > MARGIN.0 && x + text_width(name) + 16.0 > self.width - PADDING {
                (x, y) = (MARGIN.0, y + 20.0);
            }
            self.mark((x + 5.0, y - 4.5), *marker);
            self.add(text(name, (x + 15.0, y), "start"));
            x += text_width(name) + 32.0;
        }
        self.bottom = y + 4.0;
    }

    /// Adds a bar of these colours, between the labels of its ends, below everything drawn so far.
    pub fn ramp(&mut self, title: &str, colours: &[&str], ends: &[String; 2]) {
        const LENGTH: f64 = 128.0;
        let (mut x, mut y) = (MARGIN.0, self.bottom + 20.0);
        self.add(text(title, (x, y), "start").set("font-weight", "bold"));
        x += 1.1 * text_width(title) + 14.0;
        if x + text_width(&ends.concat()) + LENGTH + 12.0 > self.width - PADDING {
            (x, y) = (MARGIN.0, y + 20.0);
        }
        self.add(text(&ends[0], (x, y), "start"));
        x += text_width(&ends[0]) + 6.0;
        // Each colour reaches to the end, under the later ones, so that no seam shows.
        for (step, colour) in colours.iter().enumerate() {
            let left = x + LENGTH * step as f64 / colours.len() as f64;
            let corners =
                [(left, y - 10.0), (x + LENGTH, y - 10.0), (x + LENGTH, y + 1.0), (left, y + 1.0)];
            self.add(Path::new().set("d", polyline(corners) + "z").set("fill", *colour));
        }
        self.add(text(&ends[1], (x + LENGTH + 6.0, y), "start"));
        self.bottom = y + 4.0;
    }

    pub fn finish(self) -> io::Result<Drawing> {
        let (width, height) = (self.width.round(), (self.bottom + PADDING / 2.0).round());
        let sides = self.size.map_or([width, height].map(|side| side.to_string()), |size| {
            size.attributes(height / width)
        });
        let [outer_width, outer_height] = sides;
        let start_tag = format!(
            "<svg fill=\"{INK}\" font-family=\"{FONT_FAMILY}\" font-size=\"{FONT_SIZE}\" \
             height=\"{outer_height}\" viewBox=\"0 0 {width} {height}\" width=\"{outer_width}\" \
             xmlns=\"http://www.w3.org/2000/svg\">"
        );
        Drawing::new(start_tag, self.elements)
    }
}

/// The words, in lines of about this width at the usual size.
fn wrapped(words: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words.split_whitespace() {
        match lines.last_mut().filter(|line| text_width(line) + text_width(word) < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

fn shortened(content: &str) -> Cow<'_, str> {
    match content.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => Cow::Owned(format!("{}…", &content[..end])),
        None => Cow::Borrowed(content),
    }
}

pub fn text(content: &str, (x, y): (f64, f64), anchor: &str) -> Text {
    // XML cannot hold control characters, even escaped.
    let content = shortened(content)
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    Text::new(content)
        .set("x", format!("{x:.1}"))
        .set("y", format!("{y:.1}"))
        .set("text-anchor", anchor)
}

/// A generous guess, as the reader's font is unknown.
pub fn text_width(content: &str) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | ':' | ' ' => 0.33,
        'A'..='Z' | 'm' | 'w' | '%' => 0.78,
        '\u{2e80}'.. => 1.0,
        _ => 0.58,
    };
    FONT_SIZE * shortened(content).chars().map(em).sum::<f64>()
}

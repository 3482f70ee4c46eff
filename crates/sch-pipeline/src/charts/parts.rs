//! A panel, and the things that it holds.

use std::collections::HashMap;

use serde::Serialize;

use super::palette::INK;

/// Across, and up.
pub type Point = (f64, f64);

/// One panel.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Chart {
    /// What tells it from the other panels. It may be empty.
    pub title: String,
    /// The horizontal axis.
    pub x: Scale,
    /// The vertical axis.
    pub y: Scale,
    /// Whether a unit must be equally long on both.
    pub has_equal_scales: bool,
    /// In the order in which they are drawn.
    pub layers: Vec<Layer>,
    /// What its colours and shapes stand for.
    pub legends: Vec<Legend>,
    /// How to read it. It may be empty.
    pub caption: String,
}

/// An axis.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scale {
    /// Its title, which may be empty.
    pub title: String,
    /// The values at its start and at its end.
    pub range: (f64, f64),
    /// If it is an axis of categories, their names. They lie at 0, 1 and so on.
    pub names: Vec<String>,
}

/// A colour such as `#0072B2`, with the number of a shape. The circle is 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Look {
    /// The colour.
    pub colour: String,
    /// The shape.
    pub shape: usize,
}

/// Some marks of one kind.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Layer {
    /// Markers, each with the position of its look.
    Points { points: Vec<Point>, looks: Vec<Look>, look_of_each: Vec<usize> },
    /// A line through the points, of a width in pixels.
    Line { points: Vec<Point>, colour: String, width: f64 },
    /// A dashed line of reference.
    Guide { ends: [Point; 2] },
    /// A filled polygon, whose outline is opaque.
    Area { outline: Vec<Point>, colour: String, opacity: f64 },
    /// An arrow.
    Arrow { from: Point, to: Point, colour: String },
    /// Texts beside places. Optional ones are left out where they would cover something.
    Names { names: Vec<(Point, String)>, colour: String, are_optional: bool },
}

/// The key to some colours or shapes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Legend {
    /// A look for each name.
    Levels { title: String, entries: Vec<(Look, String)> },
    /// Colours at even steps between two numbers.
    Ramp { title: String, colours: Vec<String>, ends: (f64, f64) },
}

impl Scale {
    /// An axis that holds these values, with a margin. It has a length even if they are all equal.
    pub(super) fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let margin = if high > low { 0.06 * (high - low) } else { 0.5 * high.abs().max(1.0) };
        Self { title: title.to_owned(), range: (low - margin, high + margin), names: Vec::new() }
    }

    /// Categories from left to right.
    pub(super) fn across(title: &str, names: Vec<String>) -> Self {
        Self { title: title.to_owned(), range: (-0.6, names.len() as f64 - 0.4), names }
    }

    /// Categories from the top down.
    pub(super) fn down(names: Vec<String>) -> Self {
        Self { title: String::new(), range: (names.len() as f64 - 0.3, -0.7), names }
    }
}

impl Look {
    pub(super) fn new(colour: &str, shape: usize) -> Self {
        Self { colour: colour.to_owned(), shape }
    }
}

impl Layer {
    pub(super) fn points(marks: impl IntoIterator<Item = (Point, Look)>) -> Self {
        let mut points = Vec::new();
        let mut looks = Vec::new();
        let mut look_of_each = Vec::new();
        let mut positions = HashMap::new();
        for (point, look) in marks {
            points.push(point);
            look_of_each.push(*positions.entry(look).or_insert_with_key(|look| {
                looks.push(look.clone());
                looks.len() - 1
            }));
        }
        Self::Points { points, looks, look_of_each }
    }

    pub(super) fn line(points: impl IntoIterator<Item = Point>, colour: &str, width: f64) -> Self {
        Self::Line { points: points.into_iter().collect(), colour: colour.to_owned(), width }
    }

    /// A rectangle between two corners.
    pub(super) fn rectangle(
        [(left, bottom), (right, top)]: [Point; 2],
        colour: &str,
        opacity: f64,
    ) -> Self {
        let outline = vec![(left, bottom), (left, top), (right, top), (right, bottom)];
        Self::Area { outline, colour: colour.to_owned(), opacity }
    }

    pub(super) fn ids(names: Vec<(Point, String)>) -> Self {
        Self::Names { names, colour: INK.to_owned(), are_optional: true }
    }
}

impl Chart {
    /// Every text of it that may come from the input.
    pub fn texts(&self) -> Vec<&str> {
        let mut texts = vec![&self.title, &self.caption, &self.x.title, &self.y.title];
        texts.extend(self.x.names.iter().chain(&self.y.names));
        for legend in &self.legends {
            match legend {
                Legend::Levels { title, entries } => {
                    texts.extend(entries.iter().map(|(_, name)| name).chain([title]));
                }
                Legend::Ramp { title, .. } => texts.push(title),
            }
        }
        texts.into_iter().map(String::as_str).collect()
    }
}

/// The least and the greatest value, or zeros if there is none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let ends = values.into_iter().map(|value| (value, value));
    ends.reduce(|(low, high), (value, _)| (low.min(value), high.max(value))).unwrap_or_default()
}

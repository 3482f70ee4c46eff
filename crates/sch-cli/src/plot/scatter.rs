//! Points in a plane.

use std::collections::HashSet;

pub use sch_pipeline::charts::Point;
pub use sch_pipeline::charts::map::MOST_NAMED;
use svg::node::element::Group;

use super::axis::{Axis, extent};
use super::figure::{Figure, Panel};
use super::style::Marker;

/// Among more points than this, one that an earlier point all but hides only makes the file larger.
const CROWD: usize = 20_000;
/// The share of a panel's shorter side that stays free around the points.
const FREE_SHARE: f64 = 0.12;
/// A panel that chooses its own height is at least this share as high as it is wide.
const FLATTEST: f64 = 0.52;
/// The length of a pixel, where all the points coincide.
const DEFAULT_UNIT: f64 = 0.01;

/// A panel on which a unit is equally long in both directions. Without a height, it takes what it needs.
pub fn equal_scales(
    points: &[Point],
    [x_title, y_title]: &[String; 2],
    (left, right): (f64, f64),
    top: f64,
    height: Option<f64>,
) -> Panel {
    let x_extent = extent(points.iter().map(|point| point.0));
    let y_extent = extent(points.iter().map(|point| point.1));
    let x_span = x_extent.1 - x_extent.0;
    let y_span = y_extent.1 - y_extent.0;
    let width = right - left;
    let most_height = height.unwrap_or(width);
    let margin = FREE_SHARE * width.min(most_height);
    // The length that one pixel stands for.
    let unit = (x_span / (width - margin)).max(y_span / (most_height - margin));
    let unit = if unit > 0.0 { unit } else { DEFAULT_UNIT };
    let height = height.unwrap_or((y_span / unit + margin).max(FLATTEST * width).round());
    Panel {
        x: centred_axis(x_title, x_extent, (left, right), unit),
        y: centred_axis(y_title, y_extent, (top + height, top), unit),
    }
}

fn centred_axis(title: &str, (low, high): (f64, f64), pixels: (f64, f64), unit: f64) -> Axis {
    let middle = (low + high) / 2.0;
    let half_span = unit * (pixels.1 - pixels.0).abs() / 2.0;
    Axis::linear(title, (middle - half_span, middle + half_span), pixels)
}

/// Draws the marker of each point. The more there are, the smaller and paler they get.
pub fn scatter<'a>(figure: &mut Figure, pixels: &[Point], marker_of: impl Fn(usize) -> Marker<'a>) {
    let (radius, opacity) = match pixels.len() {
        ..=300 => (3.8, 0.85),
        301..=3000 => (2.4, 0.7),
        _ => (1.4, 0.5),
    };
    let is_crowded = pixels.len() > CROWD;
    let mut taken = HashSet::new();
    let marks = pixels.iter().enumerate().filter_map(|(i, &(x, y))| {
        let marker = marker_of(i);
        let cell = ((x / radius) as i16, (y / radius) as i16, marker.colour);
        let is_hidden = is_crowded && !taken.insert(cell);
        (!is_hidden).then(|| marker.filled((x, y), radius))
    });
    figure.add_marks(&Group::new().set("fill-opacity", opacity), marks);
}

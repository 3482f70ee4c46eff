//! One distance against another, for each pair: the figure of `sch relate`, and Shepard's diagram.

use std::collections::HashSet;

use sch_base::Matrix;
use sch_mds::StressMap;
use sch_pipeline::analyses::relate::RelateOutcome;
use sch_pipeline::dataset::Description;
use svg::node::element::Group;

use super::axis::{Axis, extent};
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{BLUE, Marker, VERMILION};
use super::text::text;

const SIDE: f64 = 440.0;
/// Among more points than this, only the first is drawn in each square of [`CELL`] pixels. The others
/// would be all but hidden.
const CROWD: usize = 2000;
const CELL: f64 = 1.5;
/// The corners of a line are at least so many pixels apart.
const SHORTEST_STEP: f64 = 0.7;

/// The left and the right, and the bottom and the top.
type Edges = [(f64, f64); 2];

pub fn draw(outcome: &RelateOutcome) -> Figure {
    let mut figure = Figure::new(LEFT_MARGIN + SIDE + PADDING);
    let [first, second]: [&Matrix; 2] = [0, 1].map(|side| outcome.distances[side].squared());
    let cells = (0..first.rows()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let titles = outcome.provenances.each_ref().map(|side| title(&side.description));
    let edges = [(LEFT_MARGIN, LEFT_MARGIN + SIDE), (PADDING + SIDE, PADDING)];
    cloud(
        &mut figure,
        cells.map(|at| (first[at].sqrt(), second[at].sqrt())),
        [&titles[0], &titles[1]],
        edges,
    );
    let relation = &outcome.relation;
    let r = relation.pearson();
    let p = relation.pearson_p();
    let rv = relation.rv();
    figure.caption(&format!("Each point is a pair. Mantel r = {r:.3}, p = {p:.3}; RV = {rv:.3}"));
    figure
}

/// The title of an input's axis.
pub fn title(about: &Description) -> String {
    format!("Distance in {}", about.name.rsplit(['/', '\\']).next().unwrap_or(&about.name))
}

/// The distances on the map, and their regression on the given ones as a line.
pub fn shepard(figure: &mut Figure, map: &StressMap, edges: Edges) {
    let [(left, _), (_, top)] = edges;
    // Each row has the given distance, that on the map, and the regression's.
    let pairs = map.shepard().iter_rows();
    let points = pairs.clone().map(|pair| (pair[0], pair[1]));
    let panel = cloud(figure, points, ["Given distance", "Distance on the map"], edges);
    let mut line = Vec::from_iter(pairs.map(|pair| panel.pixel((pair[0], pair[2]))));
    line.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < SHORTEST_STEP);
    figure.line(line.into_iter().map(|(x, y)| (x, y.max(top))), VERMILION, 1.6);
    figure.add(text(&format!("Stress {:.3}", map.stress()), (left + 8.0, top + 18.0), "start"));
}

/// Draws a panel with the points, of which there may be too many to store.
fn cloud(
    figure: &mut Figure,
    points: impl Iterator<Item = (f64, f64)> + Clone,
    titles: [&str; 2],
    edges: Edges,
) -> Panel {
    let panel = Panel {
        x: distance_axis(titles[0], points.clone().map(|(x, _)| x), edges[0]),
        y: distance_axis(titles[1], points.clone().map(|(_, y)| y), edges[1]),
    };
    figure.frame(&panel, Grid::Full);
    let is_crowded = points.clone().nth(CROWD).is_some();
    let radius = if is_crowded { 1.3 } else { 2.0 };
    let mut taken = HashSet::new();
    let marks = points
        .map(|point| panel.pixel(point))
        .filter(|(x, y)| !is_crowded || taken.insert(((x / CELL) as i16, (y / CELL) as i16)))
        .map(|pixel| Marker::NEUTRAL.outline(pixel, radius));
    figure.add_marks(&Group::new().set("fill-opacity", 0.4).set("fill", BLUE), marks);
    panel
}

/// An axis that holds these distances. It has a length even if they are all equal, or all 0.
fn distance_axis(title: &str, distances: impl Iterator<Item = f64>, pixels: (f64, f64)) -> Axis {
    let (low, high) = extent(distances);
    let margin = if high > low { 0.04 * (high - low) } else { 0.5 * high.max(1e-100) };
    Axis::linear(title, (low - margin, high + margin), pixels)
}

//! One distance against another, for each pair: the figure of `sch relate`, and Shepard's diagram.

use std::collections::HashSet;

use sch_base::Matrix;
use sch_mds::StressMap;
use sch_pipeline::analyses::relate::RelateOutcome;
use sch_pipeline::dataset::Description;
use svg::node::element::{Group, Path};

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::style::{Marker, PALETTE};

const SIDE: f64 = 440.0;
/// The left and the right, and the bottom and the top.
type Edges = [(f64, f64); 2];

pub fn draw(outcome: &RelateOutcome) -> Figure {
    let mut figure = Figure::new(MARGIN.0 + SIDE + PADDING);
    let [first, second]: [&Matrix; 2] = [0, 1].map(|side| outcome.distances[side].squared());
    let cells = (0..first.rows()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let titles = outcome.provenances.each_ref().map(|side| title(&side.description));
    let edges = [(MARGIN.0, MARGIN.0 + SIDE), (PADDING + SIDE, PADDING)];
    cloud(
        &mut figure,
        cells.map(|at| (first[at].sqrt(), second[at].sqrt())),
        [&titles[0], &titles[1]],
        edges,
    );
    let relation = &outcome.relation;
    let (r, p, rv) = (relation.pearson(), relation.pearson_p(), relation.rv());
    figure.caption(&format!("Each point is a pair. Mantel r = {r:.3}, p = {p:.3}; RV = {rv:.3}"));
    figure
}

/// The title of an input's axis.
pub fn title(about: &Description) -> String {
    format!("Distance in {}", about.name.rsplit(['/', '\\']).next().unwrap_or(&about.name))
}

/// The distances on the map, and their regression on the given ones as a line.
pub fn shepard(figure: &mut Figure, map: &StressMap, edges: Edges) {
    let pairs = map.shepard().iter_rows();
    let panel = cloud(
        figure,
        pairs.clone().map(|pair| (pair[0], pair[1])),
        ["Given distance", "Distance on the map"],
        edges,
    );
    let mut line = Vec::from_iter(pairs.map(|pair| panel.pixel((pair[0], pair[2]))));
    line.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < 0.7);
    figure.line(line.into_iter().map(|(x, y)| (x, y.max(edges[1].1))), PALETTE[4], 1.6);
    figure.add(text(
        &format!("Stress {:.3}", map.stress()),
        (edges[0].0 + 8.0, edges[1].1 + 18.0),
        "start",
    ));
}

fn cloud(
    figure: &mut Figure,
    points: impl Iterator<Item = (f64, f64)> + Clone,
    titles: [&str; 2],
    edges: Edges,
) -> Panel {
    let axis = |k: usize, (low, high): (f64, f64)| {
        let margin = if high > low { 0.04 * (high - low) } else { 0.5 * high.max(1e-100) };
        Axis::linear(titles[k], (low - margin, high + margin), edges[k])
    };
    let panel = Panel {
        x: axis(0, extent(points.clone().map(|at| at.0))),
        y: axis(1, extent(points.clone().map(|at| at.1))),
    };
    figure.frame(&panel, true);
    let is_crowded = points.clone().nth(2000).is_some();
    let radius = if is_crowded { 1.3 } else { 2.0 };
    // In a crowd, a point that is all but hidden by an earlier one only makes the file larger.
    let mut taken = HashSet::new();
    let marks = points
        .map(|at| panel.pixel(at))
        .filter(|(x, y)| !is_crowded || taken.insert(((x / 1.5) as i16, (y / 1.5) as i16)))
        .map(|pixel| Path::new().set("d", Marker::nth(0).outline(pixel, radius)));
    figure.add_marks(&Group::new().set("fill-opacity", 0.4).set("fill", PALETTE[0]), marks);
    panel
}

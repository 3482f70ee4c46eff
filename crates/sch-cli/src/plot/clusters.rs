//! The figure of `sch cluster`: the clusters on their map, beside their silhouettes and above any tree.

use sch_base::resources::parallel::blocks;
use sch_cluster::Clustering;
use sch_mds::Map;
use sch_pipeline::analyses::cluster::ClusterOutcome;
use sch_pipeline::dataset::Description;

use super::axis::Axis;
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::labels::Labels;
use super::page::FONT_SIZE;
use super::scatter::{MOST_NAMED, Point, equal_scales, scatter};
use super::style::{INK, Marker, polygon};
use super::{centres, dendrogram};
use crate::report::percent;

const MAP_WIDTH: f64 = 460.0;
const SIDE_WIDTH: f64 = 230.0;
/// The silhouettes are drawn in at most about so many bars.
const MOST_BARS: usize = 600;

/// The texts from the input that the figure may show.
pub fn texts(about: &Description, has_tree: bool) -> impl Iterator<Item = String> {
    let mut texts = shown_ids(&about.ids).to_vec();
    if has_tree {
        texts.extend(dendrogram::texts(about));
    }
    texts.into_iter()
}

/// The ids that are written beside their points.
fn shown_ids(ids: &[String]) -> &[String] {
    if ids.len() <= MOST_NAMED { ids } else { &[] }
}

pub fn draw(outcome: &ClusterOutcome) -> Figure {
    let clustering = &outcome.clustering;
    let about = &outcome.provenance.description;
    // A single cluster has no silhouettes.
    let is_divided = clustering.count() > 1;
    let side = if is_divided { LEFT_MARGIN + SIDE_WIDTH } else { 0.0 };
    let width = LEFT_MARGIN + MAP_WIDTH + side + PADDING;
    let mut figure = Figure::new(width);
    let panel = add_map(&mut figure, outcome.map.as_ref(), clustering, &about.ids);
    if is_divided {
        let sides = (width - PADDING - SIDE_WIDTH, width - PADDING);
        add_silhouettes(&mut figure, clustering, sides, panel.y.pixels);
    }
    add_legend(&mut figure, clustering.count());
    figure.caption(&caption(clustering));
    if let Some((_, tree)) = clustering.tree().filter(|_| about.ids.len() > 1) {
        let sides = (LEFT_MARGIN, width - PADDING);
        dendrogram::draw(&mut figure, tree, about, clustering.clusters(), sides);
    }
    if let Some(found) = outcome.centres.as_ref().filter(|found| centres::are_drawn(found)) {
        let measure = outcome.provenance.measure.as_ref();
        centres::add(&mut figure, width, found, measure, None, "Cluster ");
    }
    figure
}

/// The objects on the first two axes. They are at 0 on an axis that the map lacks.
fn add_map(
    figure: &mut Figure,
    map: Option<&Map>,
    clustering: &Clustering,
    ids: &[String],
) -> Panel {
    let coordinate = |i: usize, axis: usize| {
        map.and_then(|map| map.coordinates().row(i).get(axis).copied()).unwrap_or(0.0)
    };
    let points = Vec::from_iter((0..ids.len()).map(|i| (coordinate(i, 0), coordinate(i, 1))));
    let explained = map.map(Map::explained).unwrap_or_default();
    let titles = [0, 1].map(|axis| {
        let share = explained.get(axis).map_or("none".to_owned(), |share| percent(*share));
        format!("Axis {} ({share})", axis + 1)
    });
    let panel =
        equal_scales(&points, &titles, (LEFT_MARGIN, LEFT_MARGIN + MAP_WIDTH), PADDING, None);
    figure.frame(&panel, Grid::Full);
    let pixels = Vec::from_iter(points.iter().map(|point| panel.pixel(*point)));
    scatter(figure, &pixels, |i| Marker::of_group(clustering.clusters()[i]));
    for &medoid in clustering.medoids().unwrap_or_default() {
        let ring = Marker::NEUTRAL.outline(pixels[medoid], 8.0);
        figure.add(ring.set("fill", "none").set("stroke", INK).set("stroke-width", 1.5));
    }
    let mut labels = Labels::new(&panel, &pixels);
    for (pixel, id) in pixels.iter().zip(shown_ids(ids)) {
        labels.add_if_clear(figure, id, *pixel, INK);
    }
    panel
}

fn add_legend(figure: &mut Figure, clusters: usize) {
    let named = 0..clusters.min(Marker::COUNT);
    let mut entries =
        Vec::from_iter(named.map(|cluster| (Marker::of_group(cluster), (cluster + 1).to_string())));
    if clusters > Marker::COUNT {
        entries.push((Marker::NEUTRAL, "others".to_owned()));
    }
    figure.legend("Cluster", &entries);
}

fn caption(clustering: &Clustering) -> String {
    let summary = if clustering.count() > 1 {
        format!("The dashed line is the mean silhouette, {:.3}.", clustering.silhouette())
    } else if clustering.valley_test().is_some() {
        "No clear valley in the density divides the objects.".to_owned()
    } else {
        "The objects were not divided.".to_owned()
    };
    let rings = if clustering.medoids().is_some() { " Rings mark the medoids." } else { "" };
    summary + rings
}

/// An object in the plot of silhouettes.
struct Bar {
    cluster: usize,
    silhouette: f64,
}

/// Rousseeuw's plot: a bar for each object, cluster by cluster and the longest first. The vertical axis
/// counts bars from the top.
fn add_silhouettes(
    figure: &mut Figure,
    clustering: &Clustering,
    sides: (f64, f64),
    (bottom, top): (f64, f64),
) {
    let bar =
        |&(i, silhouette): &(usize, f64)| Bar { cluster: clustering.clusters()[i], silhouette };
    let mut bars = Vec::from_iter(clustering.silhouettes().iter().map(bar));
    bars.sort_by(|a, b| a.cluster.cmp(&b.cluster).then(b.silhouette.total_cmp(&a.silhouette)));
    let least = bars.iter().map(|bar| bar.silhouette).fold(0.0, f64::min);
    // A gap between clusters is 2% of all the bars, and together the gaps are at most about 20%.
    let count = bars.len() as f64;
    let gap = count * (0.2 / clustering.count() as f64).min(0.02);
    let length = count + gap * (clustering.count() + 1) as f64;
    let mut panel = Panel {
        x: Axis::linear("Silhouette", (least - 0.05, 1.0), sides),
        y: Axis::linear("Cluster", (0.0, length), (top, bottom)),
    };

    panel.y.ticks.clear();
    let mut shapes = Vec::new();
    let mut start = gap;
    for members in bars.chunk_by(|a, b| a.cluster == b.cluster) {
        let cluster = members[0].cluster;
        let corners = staircase(members, start, bars.len().div_ceil(MOST_BARS));
        let shape = polygon(corners.into_iter().map(|corner| panel.pixel(corner)));
        shapes.push(shape.set("fill", Marker::of_group(cluster).colour));
        let middle = start + 0.5 * members.len() as f64;
        let is_clear_of = |tick: f64| panel.y.pixel(middle) - panel.y.pixel(tick) > FONT_SIZE;
        if panel.y.ticks.last().is_none_or(|(tick, _)| is_clear_of(*tick)) {
            panel.y.ticks.push((middle, (cluster + 1).to_string()));
        }
        start += members.len() as f64 + gap;
    }
    figure.frame(&panel, Grid::Full);
    for shape in shapes {
        figure.add(shape);
    }
    let mean = panel.x.pixel(clustering.silhouette());
    figure.dashed([(mean, top), (mean, bottom)]);
}

/// The outline of one cluster's bars, from `start` on. Each step stands for so many bars, by their median.
fn staircase(bars: &[Bar], start: f64, bars_per_step: usize) -> Vec<Point> {
    let mut corners = vec![(0.0, start)];
    for step in blocks(bars.len(), bars_per_step) {
        let median = bars[(step.start + step.end) / 2].silhouette;
        corners.push((median, start + step.start as f64));
        corners.push((median, start + step.end as f64));
    }
    corners.push((0.0, start + bars.len() as f64));
    corners
}

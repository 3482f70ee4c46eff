//! The figure of `sch cluster`: the clusters on their map, beside their silhouettes and above any tree.

use sch_base::resources::parallel::blocks;
use sch_cluster::Clustering;
use sch_pipeline::analyses::cluster::ClusterOutcome;
use sch_pipeline::dataset::Description;
use svg::node::element::Path;

use super::axis::Axis;
use super::figure::{Figure, MARGIN, PADDING, Panel};
use super::labels::Labels;
use super::map::{MOST_NAMED, equal_scales, scatter};
use super::style::{INK, Marker, polyline};
use super::{centres, dendrogram};
use crate::report::percent;

const MAP_WIDTH: f64 = 460.0;
const SIDE_WIDTH: f64 = 230.0;
/// The silhouettes are drawn in at most about so many bars.
const MOST_BARS: usize = 600;

/// The texts from the input that the figure may show.
pub fn texts(about: &Description, has_tree: bool) -> impl Iterator<Item = String> {
    let on_map = if about.ids.len() <= MOST_NAMED { about.ids.to_vec() } else { Vec::new() };
    on_map.into_iter().chain(has_tree.then(|| dendrogram::texts(about)).into_iter().flatten())
}

pub fn draw(outcome: &ClusterOutcome) -> Figure {
    let (clustering, ids) = (&outcome.clustering, &outcome.provenance.description.ids);
    let clusters = clustering.clusters();
    // A single cluster has no silhouettes.
    let is_divided = clustering.count() > 1;
    let side = if is_divided { MARGIN.0 + SIDE_WIDTH } else { 0.0 };
    let width = MARGIN.0 + MAP_WIDTH + side + PADDING;
    let mut figure = Figure::new(width);
    let place = |i: usize, axis: usize| {
        outcome
            .map
            .as_ref()
            .and_then(|map| map.coordinates().row(i).get(axis).copied())
            .unwrap_or(0.0)
    };
    let points = Vec::from_iter((0..ids.len()).map(|i| (place(i, 0), place(i, 1))));
    let explained = outcome.map.as_ref().map(|map| map.explained()).unwrap_or_default();
    let titles = [0, 1].map(|k| {
        format!(
            "Axis {} ({})",
            k + 1,
            explained.get(k).map_or("none".to_owned(), |own| percent(*own))
        )
    });
    let panel = equal_scales(&points, titles, (MARGIN.0, MARGIN.0 + MAP_WIDTH), PADDING, None);
    figure.frame(&panel, true);
    let pixels = Vec::from_iter(points.iter().map(|point| panel.pixel(*point)));
    scatter(&mut figure, &pixels, &|i| marker(clusters[i]));
    let mut labels = Labels::new(&panel, &pixels);
    for &medoid in clustering.medoids().unwrap_or_default() {
        let ring = Path::new().set("d", Marker::NEUTRAL.outline(pixels[medoid], 8.0));
        figure.add(ring.set("fill", "none").set("stroke", INK).set("stroke-width", 1.5));
    }
    for (at, id) in pixels.iter().zip(&**ids).filter(|_| ids.len() <= MOST_NAMED) {
        labels.add_if_clear(&mut figure, id, *at, INK);
    }
    if is_divided {
        let across = (width - PADDING - SIDE_WIDTH, width - PADDING);
        silhouettes(&mut figure, clustering, across, panel.y.pixels);
    }

    let named = (0..clustering.count().min(Marker::COUNT))
        .map(|cluster| (marker(cluster), (cluster + 1).to_string()));
    let others =
        (clustering.count() > Marker::COUNT).then(|| (Marker::NEUTRAL, "others".to_owned()));
    figure.legend("Cluster", &Vec::from_iter(named.chain(others)));
    let rings = if clustering.medoids().is_some() { " Rings mark the medoids." } else { "" };
    let summary = match is_divided {
        true => format!("The dashed line is the mean silhouette, {:.3}.", clustering.silhouette()),
        false if clustering.valley_test().is_some() => {
            "No clear valley in the density divides the objects.".to_owned()
        }
        false => "The objects were not divided.".to_owned(),
    };
    figure.caption(&format!("{summary}{rings}"));
    if let Some((_, tree)) = clustering.tree().filter(|_| ids.len() > 1) {
        dendrogram::draw(
            &mut figure,
            tree,
            &outcome.provenance.description,
            &|i| (clusters[i], marker(clusters[i]).colour),
            (MARGIN.0, width - PADDING),
        );
    }
    if let Some(own) = outcome.centres.as_ref().filter(|own| centres::are_drawn(own)) {
        centres::add(
            &mut figure,
            width,
            own,
            outcome.provenance.measure.as_ref(),
            None,
            "Cluster ",
        );
    }
    figure
}

pub(super) fn marker(cluster: usize) -> Marker {
    if cluster < Marker::COUNT { Marker::nth(cluster) } else { Marker::NEUTRAL }
}

/// Rousseeuw's plot: a bar for each object, cluster by cluster and the longest first.
fn silhouettes(
    figure: &mut Figure,
    clustering: &Clustering,
    across: (f64, f64),
    (bottom, top): (f64, f64),
) {
    let mut bars = Vec::from_iter(
        clustering.silhouettes().iter().map(|&(i, value)| (clustering.clusters()[i], value)),
    );
    bars.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let (count, least) = (bars.len() as f64, bars.iter().map(|bar| bar.1).fold(0.0, f64::min));
    let gap = count * (0.2 / clustering.count() as f64).min(0.02);
    let mut panel = Panel {
        x: Axis::linear("Silhouette", (least - 0.05, 1.0), across),
        y: Axis::linear(
            "Cluster",
            (0.0, count + gap * (clustering.count() + 1) as f64),
            (top, bottom),
        ),
    };
    let (mut start, mut shapes) = (gap, Vec::new());
    panel.y.ticks.clear();
    for own in bars.chunk_by(|a, b| a.0 == b.0) {
        let steps = blocks(own.len(), bars.len().div_ceil(MOST_BARS)).flat_map(|part| {
            let value = own[(part.start + part.end) / 2].1;
            [(value, start + part.start as f64), (value, start + part.end as f64)]
        });
        let outline =
            [(0.0, start)].into_iter().chain(steps).chain([(0.0, start + own.len() as f64)]);
        shapes.push(
            Path::new()
                .set("d", polyline(outline.map(|at| panel.pixel(at))) + "z")
                .set("fill", marker(own[0].0).colour),
        );
        let middle = start + 0.5 * own.len() as f64;
        if panel
            .y
            .ticks
            .last()
            .is_none_or(|(last, _)| panel.y.pixel(middle) - panel.y.pixel(*last) > 13.0)
        {
            panel.y.ticks.push((middle, (own[0].0 + 1).to_string()));
        }
        start += own.len() as f64 + gap;
    }
    figure.frame(&panel, true);
    shapes.into_iter().for_each(|shape| figure.add(shape));
    let mean = panel.x.pixel(clustering.silhouette());
    figure.dashed([(mean, top), (mean, bottom)]);
}

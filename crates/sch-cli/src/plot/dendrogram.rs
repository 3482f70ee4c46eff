//! A tree of clusters, lying on its side so that each leaf has a line for its name.
//!
//! Nodes `0..n` are the objects, and node `n + k` is merge `k`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sch_cluster::Dendrogram;
use sch_pipeline::dataset::Description;

use super::axis::Axis;
use super::figure::{Figure, PADDING};
use super::page::FONT_SIZE;
use super::style::{GRID, INK, Marker, polyline, stroke};
use super::text::{text, text_width};
use crate::wording::printable;

/// A larger tree shows only its top, with a leaf for each of so many branches.
const MOST_LEAVES: usize = 600;
/// More leaves than this get smaller names, on closer lines.
const MOST_IN_LARGE_PRINT: usize = 60;
/// The characters of an id and of a label that a leaf shows.
const ID_LENGTH: usize = 32;
const LABEL_LENGTH: usize = 20;

/// The ids and the labels that the leaves may show.
pub fn texts(about: &Description) -> impl Iterator<Item = String> {
    let ids = about.ids.iter().map(|id| printable(id, ID_LENGTH));
    let labels = about.labels.iter().flat_map(|labels| labels.values.iter());
    ids.chain(labels.map(|label| printable(label, LABEL_LENGTH)))
}

/// Adds it below everything drawn so far. `clusters` has the cluster of each object.
pub fn draw(
    figure: &mut Figure,
    dendrogram: &Dendrogram,
    about: &Description,
    clusters: &[usize],
    (left, right): (f64, f64),
) {
    let tree = Tree::new(dendrogram, clusters);
    let leaves = tree.leaves();
    let names = Vec::from_iter(leaves.iter().map(|&leaf| tree.name(leaf, about)));
    let (font_size, line_height) =
        if leaves.len() <= MOST_IN_LARGE_PRINT { (FONT_SIZE - 1.0, 16.0) } else { (9.5, 11.0) };
    let widest = names.iter().map(|name| text_width(name)).fold(0.0, f64::max);
    let names_width = widest * font_size / FONT_SIZE;

    let root_height = dendrogram.merges()[tree.objects - 2].height();
    let highest = if root_height > 0.0 { root_height } else { 1.0 };
    let leaves_to_root = (right - names_width - 6.0, left);
    let axis = Axis::linear("Distance at the merge", (0.0, 1.02 * highest), leaves_to_root);
    let top = figure.bottom() + 2.0 * PADDING + 28.0;
    let bottom = top + line_height * leaves.len() as f64;
    add_axis(figure, &axis, top, bottom);

    let mut pixels = vec![(0.0, 0.0); tree.nodes.len()];
    for (line, (&leaf, name)) in leaves.iter().zip(&names).enumerate() {
        let x = axis.pixel(0.0);
        let y = top + line_height * (line as f64 + 0.5);
        pixels[leaf] = (x, y);
        figure
            .add(text(name, (x + 5.0, y + 0.35 * font_size), "start").set("font-size", font_size));
    }
    for (colour, data) in tree.branches(&axis, pixels) {
        figure.add(stroke(data, colour, 1.3).set("stroke-linecap", "square"));
    }
    figure.extend_to(bottom + 22.0);
}

/// A title, and grid lines with labels at both ends.
fn add_axis(figure: &mut Figure, axis: &Axis, top: f64, bottom: f64) {
    let middle = (axis.pixels.0 + axis.pixels.1) / 2.0;
    figure.add(text(&axis.title, (middle, top - 26.0), "middle"));
    for (value, label) in &axis.ticks {
        let x = axis.pixel(*value);
        figure.line([(x, top), (x, bottom)], GRID, 1.0);
        figure.add(text(label, (x, top - 6.0), "middle"));
        figure.add(text(label, (x, bottom + 17.0), "middle"));
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// The cluster, if all its objects share one.
    cluster: Option<usize>,
    first_object: usize,
}

struct Tree<'a> {
    dendrogram: &'a Dendrogram,
    nodes: Vec<Node>,
    objects: usize,
    /// The merges before this one are not drawn.
    first_drawn: usize,
}

impl<'a> Tree<'a> {
    fn new(dendrogram: &'a Dendrogram, clusters: &[usize]) -> Self {
        let objects = clusters.len();
        let of_object = |i: usize| Node { cluster: Some(clusters[i]), first_object: i };
        let mut nodes = Vec::from_iter((0..objects).map(of_object));
        for merge in dendrogram.merges() {
            let [a, b] = merge.parts().map(|part| nodes[part]);
            let cluster = if a.cluster == b.cluster { a.cluster } else { None };
            nodes.push(Node { cluster, first_object: a.first_object.min(b.first_object) });
        }
        Self { dendrogram, nodes, objects, first_drawn: objects.saturating_sub(MOST_LEAVES) }
    }

    /// The nodes that get a line, from the top down. Of two branches, that with the first object is above.
    fn leaves(&self) -> Vec<usize> {
        let mut leaves = Vec::new();
        let mut pending = vec![self.nodes.len() - 1];
        while let Some(node) = pending.pop() {
            if node < self.objects + self.first_drawn {
                leaves.push(node);
            } else {
                let mut parts = self.dendrogram.merges()[node - self.objects].parts();
                parts.sort_by_key(|&part| Reverse(self.nodes[part].first_object));
                pending.extend(parts);
            }
        }
        leaves
    }

    fn name(&self, leaf: usize, about: &Description) -> String {
        let object = self.nodes[leaf].first_object;
        let id = printable(&about.ids[object], ID_LENGTH);
        let label = about.labels.as_ref().map_or("", |labels| &labels.values[object]);
        match leaf.checked_sub(self.objects) {
            Some(merge) => format!("{id} and {} more", self.dendrogram.merges()[merge].size() - 1),
            None if label.is_empty() => id,
            None => format!("{id} ({})", printable(label, LABEL_LENGTH)),
        }
    }

    fn colour(&self, node: usize) -> &'static str {
        self.nodes[node].cluster.map_or(INK, |cluster| Marker::of_group(cluster).colour)
    }

    /// SVG path data for the branches of each colour. `pixels` has a place for each node, of which those
    /// of the leaves are filled in.
    fn branches(&self, axis: &Axis, mut pixels: Vec<(f64, f64)>) -> BTreeMap<&'static str, String> {
        let mut paths = BTreeMap::<&str, String>::new();
        for (k, merge) in self.dendrogram.merges().iter().enumerate().skip(self.first_drawn) {
            let node = self.objects + k;
            let x = axis.pixel(merge.height());
            let [y_a, y_b] = merge.parts().map(|part| pixels[part].1);
            pixels[node] = (x, 0.5 * (y_a + y_b));
            *paths.entry(self.colour(node)).or_default() += &polyline([(x, y_a), (x, y_b)]);
            for part in merge.parts() {
                let branch = polyline([pixels[part], (x, pixels[part].1)]);
                *paths.entry(self.colour(part)).or_default() += &branch;
            }
        }
        paths
    }
}

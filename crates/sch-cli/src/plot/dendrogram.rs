//! A tree of clusters, lying on its side so that each leaf has a line for its name.

use std::collections::BTreeMap;

use sch_cluster::Dendrogram;
use sch_pipeline::dataset::Description;
use svg::node::element::Path;

use super::axis::Axis;
use super::figure::{Figure, PADDING, text, text_width};
use super::page::FONT_SIZE;
use super::style::{GRID, INK, polyline};
use crate::wording::printable;

/// A larger tree shows only its top, with a leaf for each of so many branches.
const MOST_LEAVES: usize = 600;
/// The characters of an id and of a label that a leaf shows.
const ID_LENGTH: usize = 32;
const LABEL_LENGTH: usize = 20;

/// The ids and the labels that the leaves may show.
pub fn texts(about: &Description) -> impl Iterator<Item = String> {
    let ids = about.ids.iter().map(|id| printable(id, ID_LENGTH));
    let labels = about.labels.iter().flat_map(|labels| labels.values.iter());
    ids.chain(labels.map(|label| printable(label, LABEL_LENGTH)))
}

/// Adds it below everything drawn so far. `cluster` gives an object's cluster and its colour.
pub fn draw(
    figure: &mut Figure,
    tree: &Dendrogram,
    about: &Description,
    cluster: &dyn Fn(usize) -> (usize, &'static str),
    (left, right): (f64, f64),
) {
    let (merges, n) = (tree.merges(), about.ids.len());
    // The cluster of each node, if all its objects share one, and its first object.
    let mut nodes = Vec::from_iter((0..n).map(|i| (Some(cluster(i)), i)));
    for merge in merges {
        let [a, b] = merge.parts().map(|part| nodes[part]);
        nodes.push((a.0.filter(|_| a.0 == b.0), a.1.min(b.1)));
    }
    let first_drawn = n.saturating_sub(MOST_LEAVES);
    let (mut leaves, mut pending) = (Vec::new(), vec![2 * n - 2]);
    while let Some(node) = pending.pop() {
        match node.checked_sub(n).filter(|k| *k >= first_drawn) {
            Some(k) => {
                let mut parts = merges[k].parts();
                parts.sort_by_key(|&part| std::cmp::Reverse(nodes[part].1));
                pending.extend(parts);
            }
            None => leaves.push(node),
        }
    }
    let name = |node: usize| {
        let (id, label) = (
            printable(&about.ids[nodes[node].1], ID_LENGTH),
            about.labels.as_ref().map_or("", |own| &own.values[nodes[node].1]),
        );
        match node.checked_sub(n) {
            Some(k) => format!("{id} and {} more", merges[k].size() - 1),
            None if label.is_empty() => id,
            None => format!("{id} ({})", printable(label, LABEL_LENGTH)),
        }
    };
    let (font, pitch) = if leaves.len() <= 60 { (FONT_SIZE - 1.0, 16.0) } else { (9.5, 11.0) };
    let room =
        leaves.iter().map(|&leaf| text_width(&name(leaf))).fold(0.0, f64::max) * font / FONT_SIZE;
    let highest = Some(merges[n - 2].height()).filter(|own| *own > 0.0).unwrap_or(1.0);
    let axis =
        Axis::linear("Distance at the merge", (0.0, 1.02 * highest), (right - room - 6.0, left));
    let top = figure.bottom() + 2.0 * PADDING + 28.0;
    let bottom = top + pitch * leaves.len() as f64;
    figure.add(text(&axis.title, ((axis.pixels.0 + left) / 2.0, top - 26.0), "middle"));
    for (value, label) in &axis.ticks {
        let x = axis.pixel(*value);
        figure.line([(x, top), (x, bottom)], GRID, 1.0);
        [top - 6.0, bottom + 17.0]
            .into_iter()
            .for_each(|y| figure.add(text(label, (x, y), "middle")));
    }

    let colour = |node: usize| nodes[node].0.map_or(INK, |(_, colour)| colour);
    let mut places = vec![(0.0, 0.0); 2 * n - 1];
    for (k, &leaf) in leaves.iter().enumerate() {
        places[leaf] = (axis.pixel(0.0), top + pitch * (k as f64 + 0.5));
        figure.add(
            text(&name(leaf), (places[leaf].0 + 5.0, places[leaf].1 + 0.35 * font), "start")
                .set("font-size", font),
        );
    }
    let mut strokes = BTreeMap::<&str, String>::new();
    for (k, merge) in merges.iter().enumerate().skip(first_drawn) {
        let (x, [a, b]) = (axis.pixel(merge.height()), merge.parts());
        places[n + k] = (x, 0.5 * (places[a].1 + places[b].1));
        *strokes.entry(colour(n + k)).or_default() +=
            &polyline([(x, places[a].1), (x, places[b].1)]);
        for part in [a, b] {
            *strokes.entry(colour(part)).or_default() +=
                &polyline([places[part], (x, places[part].1)]);
        }
    }
    for (colour, outline) in strokes {
        figure.add(
            Path::new()
                .set("d", outline)
                .set("fill", "none")
                .set("stroke", colour)
                .set("stroke-width", 1.3)
                .set("stroke-linecap", "square"),
        );
    }
    figure.reach(bottom + 22.0);
}

//! The figure of `sch mds`: a scatter on equal scales, and a scree panel.

use std::collections::HashSet;

use sch_mds::Map;
use sch_pipeline::dataset::{Description, Labels};
use svg::Node;
use svg::node::element::{Group, Path};

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel, text, text_width};
use super::style::{GREY, Marker, PALETTE};
use crate::report::percent;

const SCATTER_WIDTH: f64 = 500.0;
const SCREE_WIDTH: f64 = 190.0;
/// Up to this many objects are named on the map.
const MOST_NAMED: usize = 50;

pub fn draw(map: &Map, about: &Description, axes: [usize; 2], scree_axes: usize) -> Figure {
    let scree_left = 2.0 * MARGIN.0 + SCATTER_WIDTH;
    let mut figure = Figure::new(scree_left + SCREE_WIDTH + PADDING);
    let on_axis = |row: &[f64], axis: usize| row.get(axis).copied().unwrap_or(0.0);
    let points: Vec<(f64, f64)> = map
        .coordinates()
        .iter_rows()
        .map(|row| (on_axis(row, axes[0]), on_axis(row, axes[1])))
        .collect();

    let panel = equal_scales(&points, axes, &map.explained());
    figure.frame(&panel, true);
    let pixels: Vec<(f64, f64)> = points.iter().map(|point| panel.pixel(*point)).collect();
    let (legend, markers) = match &about.labels {
        Some(labels) => markers(labels),
        None => (Vec::new(), vec![Marker::nth(0); points.len()]),
    };
    scatter(&mut figure, &pixels, &markers);
    if points.len() <= MOST_NAMED {
        name_points(&mut figure, &panel, &pixels, &about.ids);
    }
    scree(&mut figure, map, axes, scree_axes, scree_left, panel.y.pixels);
    if let Some(labels) = &about.labels {
        figure.legend(&labels.column, &legend);
    }
    figure
}

/// A panel on which a unit is equally long in both directions.
fn equal_scales(points: &[(f64, f64)], axes: [usize; 2], explained: &[f64]) -> Panel {
    let (across, up) = (extent(points.iter().map(|p| p.0)), extent(points.iter().map(|p| p.1)));
    let (width, height) = (across.1 - across.0, up.1 - up.0);
    let unit =
        Some(width.max(height) / (SCATTER_WIDTH - 60.0)).filter(|unit| *unit > 0.0).unwrap_or(0.01);
    let pixels_high = (height / unit + 60.0).max(260.0).round();
    let axis = |k: usize, (low, high): (f64, f64), pixels: (f64, f64)| {
        let share = explained.get(k).map_or("none".to_owned(), |share| percent(*share));
        let (middle, reach) = ((low + high) / 2.0, unit * (pixels.1 - pixels.0).abs() / 2.0);
        Axis::linear(&format!("Axis {} ({share})", k + 1), (middle - reach, middle + reach), pixels)
    };
    Panel {
        x: axis(axes[0], across, (MARGIN.0, MARGIN.0 + SCATTER_WIDTH)),
        y: axis(axes[1], up, (PADDING + pixels_high, PADDING)),
    }
}

/// The legend, and each object's marker. When markers run out, the smallest groups share one.
fn markers(labels: &Labels) -> (Vec<(Marker, String)>, Vec<Marker>) {
    let (names, groups) = labels.groups();
    let mut sizes = vec![0usize; names.len()];
    groups.iter().for_each(|&group| sizes[group] += 1);
    let mut shown: Vec<usize> =
        (0..names.len()).filter(|&group| !names[group].is_empty()).collect();
    let named = shown.len();
    shown.sort_by_key(|&group| std::cmp::Reverse(sizes[group]));
    shown.truncate(Marker::COUNT);
    // Sorted names keep their colours when the rows are shuffled.
    let number = |group: usize| names[group].parse().unwrap_or(f64::INFINITY);
    shown.sort_by(|&a, &b| f64::total_cmp(&number(a), &number(b)).then(names[a].cmp(names[b])));

    let (mut legend, mut of_group) = (Vec::new(), vec![Marker::NEUTRAL; names.len()]);
    for (k, &group) in shown.iter().enumerate() {
        of_group[group] = Marker::nth(k);
        legend.push((Marker::nth(k), names[group].to_owned()));
    }
    if shown.len() < names.len() {
        legend.push((
            Marker::NEUTRAL,
            if named > shown.len() { "others" } else { "no label" }.to_owned(),
        ));
    }
    (legend, groups.iter().map(|&group| of_group[group]).collect())
}

fn scatter(figure: &mut Figure, pixels: &[(f64, f64)], markers: &[Marker]) {
    let (radius, opacity) = match pixels.len() {
        ..=300 => (3.8, 0.85),
        301..=3000 => (2.4, 0.7),
        _ => (1.4, 0.5),
    };
    // In a crowd, a point that is all but hidden by an earlier one only makes the file larger.
    let (crowded, mut taken) = (pixels.len() > 20_000, HashSet::new());
    let mut group = Group::new().set("fill-opacity", opacity);
    for (&(x, y), marker) in pixels.iter().zip(markers) {
        if !crowded || taken.insert(((x / radius) as i32, (y / radius) as i32, marker.colour)) {
            group.append(
                Path::new().set("d", marker.outline((x, y), radius)).set("fill", marker.colour),
            );
        }
    }
    figure.add(group);
}

/// Puts each id on the side of its point where it covers least.
fn name_points(figure: &mut Figure, panel: &Panel, pixels: &[(f64, f64)], ids: &[String]) {
    const SIZE: f64 = 11.0;
    type Rectangle = [f64; 4];
    let overlap = |a: &Rectangle, b: &Rectangle| {
        (a[2].min(b[2]) - a[0].max(b[0])).max(0.0) * (a[3].min(b[3]) - a[1].max(b[1])).max(0.0)
    };
    let frame = [panel.x.pixels.0, panel.y.pixels.1, panel.x.pixels.1, panel.y.pixels.0];
    let mut covered: Vec<Rectangle> =
        pixels.iter().map(|(x, y)| [x - 4.0, y - 4.0, x + 4.0, y + 4.0]).collect();
    for (&(x, y), id) in pixels.iter().zip(ids) {
        let half = text_width(id) * SIZE / super::figure::FONT_SIZE / 2.0;
        let (beside, aslant) = (half + 6.0, half + 2.0);
        let offsets = [(beside, 0.0), (-beside, 0.0), (0.0, -11.0), (0.0, 11.0)].into_iter();
        let corners = [(aslant, -10.0), (aslant, 10.0), (-aslant, -10.0), (-aslant, 10.0)];
        let places = offsets
            .chain(corners)
            .map(|(dx, dy)| [x + dx - half, y + dy - 5.5, x + dx + half, y + dy + 5.5]);
        let cost = |place: &Rectangle| {
            let outside = overlap(place, place) - overlap(place, &frame);
            (outside + covered.iter().map(|other| overlap(place, other)).sum::<f64>()).round()
                as i64
        };
        if let Some(place) = places.min_by_key(cost) {
            figure
                .add(text(id, (place[0] + half, place[3] - 1.5), "middle").set("font-size", SIZE));
            covered.push(place);
        }
    }
}

fn scree(
    figure: &mut Figure,
    map: &Map,
    axes: [usize; 2],
    most: usize,
    left: f64,
    pixels: (f64, f64),
) {
    let values = map.spectrum().iter().take(most).filter(|_| map.inertia() > 0.0);
    let shares: Vec<f64> = values.map(|value| 100.0 * value / map.inertia()).collect();
    let (low, high) = extent(shares.iter().copied().chain([0.0, 0.1]));
    let low = if low < -1e-6 * high { low - 0.05 * high } else { 0.0 };
    let panel = Panel {
        x: Axis::counting("Axis", shares.len().max(1), (left, left + SCREE_WIDTH)),
        y: Axis::linear("Share of inertia (%)", (low, 1.08 * high), pixels),
    };
    figure.frame(&panel, false);
    for (k, share) in shares.iter().enumerate() {
        let drawn = k < map.eigenvalues().len() && axes.contains(&k);
        figure.bar(&panel, (k as f64 + 1.0, *share), if drawn { PALETTE[0] } else { GREY });
    }
}

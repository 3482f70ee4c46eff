//! The marks and the legends of a chart, on a panel that is already framed.

use sch_base::text::Rounded;
use sch_pipeline::charts::{Chart, Layer, Legend, Point};

use super::figure::{Figure, Panel};
use super::labels::Labels;
use super::scatter::scatter;
use super::style::{Marker, polygon};
use super::text::with_minus_signs;

const HEAD_LENGTH: f64 = 8.0;
const HEAD_HALF_WIDTH: f64 = 2.8;

/// Returns how many names found no room.
pub fn draw(figure: &mut Figure, chart: &Chart, panel: &Panel) -> usize {
    let pixels_of =
        |points: &[Point]| Vec::from_iter(points.iter().map(|point| panel.pixel(*point)));
    let mut marked = Vec::new();
    let mut arrows = Vec::new();
    for layer in &chart.layers {
        match layer {
            Layer::Points { points, looks, look_of_each } => {
                let pixels = pixels_of(points);
                scatter(figure, &pixels, |i| Marker::of(&looks[look_of_each[i]]));
                marked.extend(pixels);
            }
            Layer::Line { points, colour, width } => {
                figure.trace(pixels_of(points), colour, *width)
            }
            Layer::Guide { ends } => figure.dashed(ends.map(|end| panel.pixel(end))),
            Layer::Area { outline, colour, opacity } => figure.add(
                polygon(pixels_of(outline))
                    .set("fill", colour.as_str())
                    .set("fill-opacity", *opacity)
                    .set("stroke", colour.as_str())
                    .set("stroke-width", 1.2),
            ),
            Layer::Arrow { from, to, colour } => {
                let ends = (panel.pixel(*from), panel.pixel(*to));
                draw_arrow(figure, ends, colour);
                arrows.push(ends);
            }
            Layer::Names { .. } => {}
        }
    }

    // The names come last, so that they avoid all the marks.
    let mut labels = Labels::new(panel, &marked);
    for (from, to) in arrows {
        labels.avoid_line(from, to);
    }
    let mut unnamed = 0;
    for layer in &chart.layers {
        let Layer::Names { names, colour, are_optional } = layer else { continue };
        let add = if *are_optional { Labels::add_if_clear } else { Labels::add };
        for (place, name) in names {
            unnamed += usize::from(!add(&mut labels, figure, name, panel.pixel(*place), colour));
        }
    }
    unnamed
}

fn draw_arrow(figure: &mut Figure, (from, tip): (Point, Point), colour: &str) {
    let length = (tip.0 - from.0).hypot(tip.1 - from.1);
    if length == 0.0 {
        return;
    }
    let (dx, dy) = ((tip.0 - from.0) / length, (tip.1 - from.1) / length);
    let behind_tip = |length: f64| (tip.0 - length * dx, tip.1 - length * dy);
    // The shaft ends inside the head, and so does not blunt its point.
    figure.line([from, behind_tip(length.min(HEAD_LENGTH / 2.0))], colour, 1.0);
    let base = behind_tip(HEAD_LENGTH);
    let corner = |side: f64| (base.0 + side * dy, base.1 - side * dx);
    figure
        .add(polygon([tip, corner(HEAD_HALF_WIDTH), corner(-HEAD_HALF_WIDTH)]).set("fill", colour));
}

/// Adds the legends and the captions of some charts, each entry once, below everything drawn so far.
pub fn add_legends(figure: &mut Figure, charts: &[Chart]) {
    let mut merged: Vec<Legend> = Vec::new();
    for legend in charts.iter().flat_map(|chart| &chart.legends) {
        if merged.contains(legend) {
            continue;
        }
        match (merged.last_mut(), legend) {
            (
                Some(Legend::Levels { title, entries }),
                Legend::Levels { title: own, entries: more },
            ) if title == own => {
                let new =
                    Vec::from_iter(more.iter().filter(|entry| !entries.contains(entry)).cloned());
                entries.extend(new);
            }
            _ => merged.push(legend.clone()),
        }
    }
    for legend in &merged {
        match legend {
            Legend::Levels { title, entries } => {
                let entries = entries.iter().map(|(look, name)| (Marker::of(look), name.clone()));
                figure.legend(title, &Vec::from_iter(entries));
            }
            Legend::Ramp { title, colours, ends } => {
                let ends = [ends.0, ends.1].map(|end| with_minus_signs(&Rounded(end).to_string()));
                figure.ramp(title, &Vec::from_iter(colours.iter().map(String::as_str)), &ends);
            }
        }
    }
    if let Some(longest) =
        charts.iter().map(|chart| &chart.caption).max_by_key(|caption| caption.len())
    {
        figure.caption(longest);
    }
}

/// The height that [`add_legends`] takes on a page of this width.
pub fn height_of_legends(charts: &[Chart], width: f64) -> f64 {
    let mut alone = Figure::new(width);
    add_legends(&mut alone, charts);
    alone.bottom()
}

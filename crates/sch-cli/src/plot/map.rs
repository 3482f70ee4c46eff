//! The figure of `sch mds`: a scatter on equal scales, beside its scree or its Shepard diagram.

use std::collections::HashSet;

use clap::Args;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_parameter};
use sch_pipeline::analyses::arrows::{NamedArrow, is_hash};
use sch_pipeline::analyses::map::MapOutcome;
use sch_pipeline::analyses::ordination::{Ordination, StressKind};
use sch_pipeline::dataset::Description;
use svg::node::element::{Group, Path};

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel};
use super::keys::{Keys, column_named};
use super::labels::Labels;
use super::page::Size;
use super::style::{INK, Marker, polyline};
use super::{ellipse, pairs, scree};
use crate::report::percent;

const SCATTER_WIDTH: f64 = 500.0;
const SIDE_WIDTH: f64 = 190.0;
/// A figure that is narrower than this has its second panel below the first, if it is tall enough.
const NARROW: f64 = 600.0;
const HEIGHT_BELOW: f64 = 130.0;
/// Up to this many objects are named on the map.
pub(super) const MOST_NAMED: usize = 50;
const ARROW: &str = "#8B1A1A";

type Point = (f64, f64);

#[derive(Args)]
#[command(next_help_heading = "The figure")]
pub struct Style {
    /// The column that colours the points: by groups or, for numbers, by a ramp; factor(COL) takes
    /// numbers for groups [default: the labels]
    #[arg(long, alias = "color", value_name = "COL", requires = "plot")]
    colour: Option<String>,
    /// The column that gives the points their shapes
    #[arg(long, value_name = "COL", requires = "plot")]
    shape: Option<String>,
    /// Draw the ellipse that holds 95% of each group, if that is normal
    #[arg(long, requires = "plot")]
    ellipses: bool,
    /// Leave out the ids, which up to 50 objects otherwise get
    #[arg(long, requires = "plot")]
    no_ids: bool,
    /// Leave out the second panel: the scree, or Shepard's diagram
    #[arg(long, requires = "plot")]
    no_scree: bool,
    /// A title above the figure
    #[arg(long, value_name = "TEXT", requires = "plot")]
    title: Option<String>,
    /// The width, or the width and the height, as in 89mm, 7x5in or 1200x800 (pixels)
    #[arg(long, value_name = "SIZE", requires = "plot")]
    size: Option<Size>,
}

impl Style {
    /// The columns that it needs.
    pub fn columns(&self) -> impl Iterator<Item = String> {
        self.colour.iter().chain(&self.shape).map(|text| column_named(text).0.to_owned())
    }

    /// The title, and the words of the legends.
    pub fn texts(&self, about: &Description) -> Result<Vec<String>> {
        Ok(self.title.iter().cloned().chain(self.keys(about)?.texts()).collect())
    }

    /// The ids that are written beside their points.
    pub fn shown_ids<'a>(&self, about: &'a Description) -> &'a [String] {
        if about.ids.len() <= MOST_NAMED && !self.no_ids { &about.ids } else { &[] }
    }

    fn keys(&self, about: &Description) -> Result<Keys> {
        Keys::new(about, self.colour.as_deref(), self.shape.as_deref())
            .map_err(|error| about.explain(error))
    }
}

/// Also returns what had to be left out.
pub fn draw(
    outcome: &MapOutcome,
    axes: [usize; 2],
    style: &Style,
) -> Result<(Figure, Vec<Notice>)> {
    let (about, coordinates, mut notices) =
        (&outcome.provenance.description, outcome.drawn_coordinates(), Vec::new());
    let keys = style.keys(about)?;
    let on_axis = |row: &[f64], k: usize| row.get(axes[k]).copied().unwrap_or(0.0);
    let points =
        Vec::from_iter(coordinates.iter_rows().map(|row| (on_axis(row, 0), on_axis(row, 1))));
    let ellipses =
        if style.ellipses { ellipses(&keys, &points, &mut notices)? } else { Vec::new() };

    let usual_width = MARGIN.0
        + SCATTER_WIDTH
        + PADDING
        + if style.no_scree { 0.0 } else { MARGIN.0 + SIDE_WIDTH };
    let (width, height) = style.size.map_or((usual_width, None), Size::in_units);
    let captions = |figure: &mut Figure| {
        keys.legends(figure);
        (!ellipses.is_empty())
            .then(|| figure.caption("Ellipses hold 95% of each group, if it is normal."));
    };
    let (mut figure, mut trial) = (Figure::new(width), Figure::new(width));
    figure.size = style.size;
    style.title.iter().for_each(|title| figure.title(title));
    captions(&mut trial);

    let is_upright = width < NARROW && height.is_none_or(|height| height > 1.2 * width);
    let (is_beside, is_below) = (!style.no_scree && !is_upright, !style.no_scree && is_upright);
    let side = if is_beside { (width * SIDE_WIDTH / usual_width).round() } else { -MARGIN.0 };
    let (right, top) = (width - PADDING - side - MARGIN.0, figure.bottom() + PADDING);
    let below = MARGIN.1
        + trial.bottom()
        + PADDING / 2.0
        + if is_below { HEIGHT_BELOW + MARGIN.1 + PADDING } else { 0.0 };
    let room = height.map(|height| height - top - below);
    if room.is_some_and(|room| room < 100.0) {
        return Err(invalid_parameter!("the size leaves no room for the map above its legend")
            .or("give a greater height")
            .or("only a width"));
    }
    let places = outcome
        .arrows
        .iter()
        .map(|own| own.position.as_ref().map_or((0.0, 0.0), |at| (at[0], at[1])));
    let shown = Vec::from_iter(
        points
            .iter()
            .chain(ellipses.iter().flat_map(|(outline, _)| outline))
            .copied()
            .chain(places),
    );
    let panel = equal_scales(
        &shown,
        axes.map(|axis| axis_title(outcome, axis)),
        (MARGIN.0, right),
        top,
        room,
    );
    figure.frame(&panel, true);
    for (outline, colour) in &ellipses {
        let path = Path::new().set("d", polyline(outline.iter().map(|at| panel.pixel(*at))) + "z");
        figure.add(
            path.set("fill", *colour)
                .set("fill-opacity", 0.08)
                .set("stroke", *colour)
                .set("stroke-width", 1.2),
        );
    }
    let pixels = Vec::from_iter(points.iter().map(|point| panel.pixel(*point)));
    scatter(&mut figure, &pixels, &|i| keys.marker(i));
    let mut labels = Labels::new(&panel, &pixels);
    let mut unnamed = arrows(&mut figure, &panel, &outcome.arrows, &mut labels);
    unnamed += pixels
        .iter()
        .zip(style.shown_ids(about))
        .filter(|(at, id)| !labels.add_if_clear(&mut figure, id, **at, INK))
        .count();
    notices.extend((unnamed > 0).then(|| {
        Notice::note(format!("the figure has no room for {}", counted(unnamed, "label", "labels")))
    }));

    let edges = match is_beside {
        true => [(right + MARGIN.0, width - PADDING), panel.y.pixels],
        false => [
            (MARGIN.0, right),
            (figure.bottom() + PADDING + HEIGHT_BELOW, figure.bottom() + PADDING),
        ],
    };
    match &outcome.map {
        _ if style.no_scree => {}
        Ordination::Classical(map) => scree::draw(&mut figure, map, axes, edges),
        Ordination::Stress(_, map) => pairs::shepard(&mut figure, map, edges),
    }
    captions(&mut figure);
    Ok((figure, notices))
}

fn axis_title(outcome: &MapOutcome, axis: usize) -> String {
    let share =
        |all: Vec<f64>, k: usize| all.get(k).map_or("none".to_owned(), |share| percent(*share));
    match (&outcome.map, &outcome.residual_axis) {
        (Ordination::Stress(StressKind::Ordinal, _), _) => format!("NMDS {}", axis + 1),
        (Ordination::Stress(..), _) => format!("Axis {}", axis + 1),
        (_, Some(map)) if axis == 1 => format!("Residual axis 1 ({})", share(map.explained(), 0)),
        (map, _) if outcome.constrained.is_some() => {
            format!("Constrained axis {} ({})", axis + 1, share(map.explained(), axis))
        }
        (map, _) => format!("Axis {} ({})", axis + 1, share(map.explained(), axis)),
    }
}

/// A panel on which a unit is equally long in both directions. Without a height, it takes what it needs.
pub(super) fn equal_scales(
    points: &[Point],
    titles: [String; 2],
    sides: (f64, f64),
    top: f64,
    height: Option<f64>,
) -> Panel {
    let (across, up) = (extent(points.iter().map(|p| p.0)), extent(points.iter().map(|p| p.1)));
    let (width, spans) = (sides.1 - sides.0, [across.1 - across.0, up.1 - up.0]);
    let margin = 0.12 * width.min(height.unwrap_or(width));
    let unit = (spans[0] / (width - margin)).max(spans[1] / (height.unwrap_or(width) - margin));
    let unit = Some(unit).filter(|unit| *unit > 0.0).unwrap_or(0.01);
    let height = height.unwrap_or((spans[1] / unit + margin).max(0.52 * width).round());
    let axis = |k: usize, (low, high): (f64, f64), pixels: (f64, f64)| {
        let (middle, reach) = ((low + high) / 2.0, unit * (pixels.1 - pixels.0).abs() / 2.0);
        Axis::linear(&titles[k], (middle - reach, middle + reach), pixels)
    };
    Panel { x: axis(0, across, sides), y: axis(1, up, (top + height, top)) }
}

/// The outline and the colour of each.
fn ellipses(
    keys: &Keys,
    points: &[Point],
    notices: &mut Vec<Notice>,
) -> Result<Vec<(Vec<Point>, &'static str)>> {
    let ungrouped = || {
        invalid_parameter!("ellipses need groups")
            .or(Setting::Colour.after("name a column of them with"))
    };
    let ((levels, colours), mut found) = (keys.groups().ok_or_else(ungrouped)?, Vec::new());
    for (level, (name, colour)) in levels.names.iter().zip(colours).enumerate() {
        let members = points.iter().zip(&levels.of_object).filter(|(_, own)| **own == Some(level));
        match ellipse::outline(&Vec::from_iter(members.map(|(point, _)| *point))) {
            Some(outline) => found.push((outline, colour)),
            None => notices.push(Notice::note(format!(
                "{name:?} has fewer than four objects, and so no ellipse"
            ))),
        }
    }
    Ok(found)
}

pub(super) fn scatter(figure: &mut Figure, pixels: &[Point], marker: &dyn Fn(usize) -> Marker) {
    let (radius, opacity) = match pixels.len() {
        ..=300 => (3.8, 0.85),
        301..=3000 => (2.4, 0.7),
        _ => (1.4, 0.5),
    };
    // In a crowd, a point that is all but hidden by an earlier one only makes the file larger.
    let is_crowded = pixels.len() > 20_000;
    let mut taken = HashSet::new();
    let marks = pixels.iter().enumerate().filter_map(|(i, &(x, y))| {
        let marker = marker(i);
        let cell = ((x / radius) as i16, (y / radius) as i16, marker.colour);
        let is_hidden = is_crowded && !taken.insert(cell);
        (!is_hidden).then(|| {
            Path::new().set("d", marker.outline((x, y), radius)).set("fill", marker.colour)
        })
    });
    figure.add_marks(&Group::new().set("fill-opacity", opacity), marks);
}

/// Draws each from the origin with a length in proportion to `√R²`, or else as a cross at its position.
/// Returns how many found no room for their names.
fn arrows(figure: &mut Figure, panel: &Panel, all: &[NamedArrow], labels: &mut Labels) -> usize {
    let origin = panel.pixel((0.0, 0.0));
    let step = |arrow: &NamedArrow| {
        (arrow.direction[0] * arrow.r2.sqrt(), -arrow.direction[1] * arrow.r2.sqrt())
    };
    let reach = |from: f64, along: f64, (a, b): (f64, f64)| if along > 0.0 { a.max(b) - from } else { from - a.min(b) } / along.abs();
    let fitting = all
        .iter()
        .map(step)
        .map(|(x, y)| reach(origin.0, x, panel.x.pixels).min(reach(origin.1, y, panel.y.pixels)));
    let (scale, mut tips) = (0.72 * fitting.fold(1e4, f64::min), Vec::new());
    for arrow in all {
        if let Some(at) = &arrow.position {
            let at = panel.pixel((at[0], at[1]));
            figure.mark(at, Marker::CROSS.coloured(ARROW));
            labels.avoid_line((at.0 - 4.0, at.1), (at.0 + 4.0, at.1));
            tips.push(at);
            continue;
        }
        let ((x, y), (dx, dy)) = (step(arrow), (arrow.direction[0], -arrow.direction[1]));
        let tip = (origin.0 + scale * x, origin.1 + scale * y);
        let barb = |side: f64| (tip.0 - 8.0 * dx + side * dy, tip.1 - 8.0 * dy - side * dx);
        figure.line([origin, (tip.0 - 4.0 * dx, tip.1 - 4.0 * dy)], ARROW, 1.0);
        figure.add(
            Path::new().set("d", polyline([tip, barb(2.8), barb(-2.8)]) + "z").set("fill", ARROW),
        );
        labels.avoid_line(origin, tip);
        tips.push(tip);
    }
    let name = |arrow: &NamedArrow| match arrow.name.chars().count() {
        _ if is_hash(&arrow.name) => format!("{}…", &arrow.name[..6]),
        ..=32 => arrow.name.clone(),
        _ => arrow.name.chars().take(30).chain(['…']).collect(),
    };
    all.iter()
        .zip(tips)
        .filter(|(arrow, tip)| !labels.add(figure, &name(arrow), *tip, ARROW))
        .count()
}

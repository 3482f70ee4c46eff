//! The figure of `sch mds`: a scatter on equal scales, beside its scree or its Shepard diagram.

use clap::Args;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Result, invalid_parameter};
use sch_pipeline::analyses::map::MapOutcome;
use sch_pipeline::analyses::ordination::{Ordination, StressKind};
use sch_pipeline::dataset::Description;
use sch_pipeline::settings;

use super::figure::{BOTTOM_MARGIN, Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::keys::{Keys, column_named};
use super::labels::Labels;
use super::page::Size;
use super::scatter::{MOST_NAMED, Point, equal_scales, scatter};
use super::style::{INK, polygon};
use super::{arrows, ellipse, pairs, scree};
use crate::report::percent;

const SCATTER_WIDTH: f64 = 500.0;
const SIDE_WIDTH: f64 = 190.0;
/// A figure that is narrower than this has its second panel below the first, unless its height is
/// given and is at most [`TALL`] times its width.
const NARROW: f64 = 600.0;
const TALL: f64 = 1.2;
const HEIGHT_BELOW: f64 = 130.0;
/// A size that leaves the map less height than this is refused.
const LEAST_MAP_HEIGHT: f64 = 100.0;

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

/// Where the scree or Shepard's diagram goes.
#[derive(Clone, Copy)]
enum SecondPanel {
    Absent,
    Beside { width: f64 },
    Below,
}

/// How the page is divided, in the figure's own units.
struct Layout {
    width: f64,
    height: Option<f64>,
    second_panel: SecondPanel,
}

impl Layout {
    fn new(style: &Style) -> Self {
        let usual_side = if style.no_scree { 0.0 } else { LEFT_MARGIN + SIDE_WIDTH };
        let usual_width = LEFT_MARGIN + SCATTER_WIDTH + PADDING + usual_side;
        let (width, height) = style.size.map_or((usual_width, None), Size::in_units);
        let second_panel = if style.no_scree {
            SecondPanel::Absent
        } else if width < NARROW && height.is_none_or(|height| height > TALL * width) {
            SecondPanel::Below
        } else {
            SecondPanel::Beside { width: (width * SIDE_WIDTH / usual_width).round() }
        };
        Self { width, height, second_panel }
    }

    /// The left and the right of the map.
    fn map_sides(&self) -> (f64, f64) {
        let right = self.width - PADDING;
        match self.second_panel {
            SecondPanel::Beside { width } => (LEFT_MARGIN, right - width - LEFT_MARGIN),
            SecondPanel::Absent | SecondPanel::Below => (LEFT_MARGIN, right),
        }
    }

    /// The height that is left for a map from `top` on, if that of the page is given.
    fn map_height(&self, top: f64, legends_height: f64) -> Result<Option<f64>> {
        let Some(height) = self.height else { return Ok(None) };
        let mut below = BOTTOM_MARGIN + legends_height + PADDING / 2.0;
        if matches!(self.second_panel, SecondPanel::Below) {
            below += HEIGHT_BELOW + BOTTOM_MARGIN + PADDING;
        }
        let room = height - top - below;
        if room < LEAST_MAP_HEIGHT {
            return Err(invalid_parameter!("the size leaves no room for the map above its legend")
                .or("give a greater height")
                .or("only a width"));
        }
        Ok(Some(room))
    }

    /// The left and the right, and the bottom and the top, of the second panel.
    fn second_edges(&self, map: &Panel, filled_to: f64) -> Option<[(f64, f64); 2]> {
        let (left, right) = self.map_sides();
        let top = filled_to + PADDING;
        match self.second_panel {
            SecondPanel::Absent => None,
            SecondPanel::Beside { .. } => {
                Some([(right + LEFT_MARGIN, self.width - PADDING), map.y.pixels])
            }
            SecondPanel::Below => Some([(left, right), (top + HEIGHT_BELOW, top)]),
        }
    }
}

/// The ellipse around a group.
struct Ellipse {
    outline: Vec<Point>,
    colour: &'static str,
}

impl Ellipse {
    fn draw(&self, figure: &mut Figure, panel: &Panel) {
        let shape = polygon(self.outline.iter().map(|point| panel.pixel(*point)))
            .set("fill", self.colour)
            .set("fill-opacity", 0.08)
            .set("stroke", self.colour)
            .set("stroke-width", 1.2);
        figure.add(shape);
    }
}

/// Also returns what had to be left out.
pub fn draw(
    outcome: &MapOutcome,
    axes: [usize; 2],
    style: &Style,
) -> Result<(Figure, Vec<Notice>)> {
    let about = &outcome.provenance.description;
    let coordinates = outcome.drawn_coordinates();
    let mut notices = Vec::new();
    let keys = style.keys(about)?;
    let on_axis = |row: &[f64], k: usize| row.get(axes[k]).copied().unwrap_or(0.0);
    let points =
        Vec::from_iter(coordinates.iter_rows().map(|row| (on_axis(row, 0), on_axis(row, 1))));
    let ellipses =
        if style.ellipses { ellipses(&keys, &points, &mut notices)? } else { Vec::new() };

    let layout = Layout::new(style);
    let mut figure = Figure::new(layout.width);
    figure.size = style.size;
    if let Some(title) = &style.title {
        figure.title(title);
    }
    // The legends come last, so their height is measured on a page of their own.
    let mut legends_alone = Figure::new(layout.width);
    add_legends(&mut legends_alone, &keys, &ellipses);
    let top = figure.bottom() + PADDING;
    let height = layout.map_height(top, legends_alone.bottom())?;
    let titles = axes.map(|axis| axis_title(outcome, axis));
    let in_view = points_in_view(outcome, &points, &ellipses);
    let panel = equal_scales(&in_view, &titles, layout.map_sides(), top, height);

    figure.frame(&panel, Grid::Full);
    for ellipse in &ellipses {
        ellipse.draw(&mut figure, &panel);
    }
    let pixels = Vec::from_iter(points.iter().map(|point| panel.pixel(*point)));
    scatter(&mut figure, &pixels, |i| keys.marker(i));
    let mut labels = Labels::new(&panel, &pixels);
    let mut unnamed = arrows::draw(&mut figure, &panel, &outcome.arrows, &mut labels);
    for (pixel, id) in pixels.iter().zip(style.shown_ids(about)) {
        if !labels.add_if_clear(&mut figure, id, *pixel, INK) {
            unnamed += 1;
        }
    }
    if unnamed > 0 {
        let labels = counted(unnamed, "label", "labels");
        notices.push(Notice::note(format!("the figure has no room for {labels}")));
    }

    if let Some(edges) = layout.second_edges(&panel, figure.bottom()) {
        match &outcome.map {
            Ordination::Classical(map) => scree::draw(&mut figure, map, axes, edges),
            Ordination::Stress(_, map) => pairs::shepard(&mut figure, map, edges),
        }
    }
    add_legends(&mut figure, &keys, &ellipses);
    Ok((figure, notices))
}

/// All that the panel must hold: the objects, their ellipses, and the origin or the position of each arrow.
fn points_in_view(outcome: &MapOutcome, objects: &[Point], ellipses: &[Ellipse]) -> Vec<Point> {
    let mut points = objects.to_vec();
    points.extend(ellipses.iter().flat_map(|ellipse| &ellipse.outline));
    for arrow in &outcome.arrows {
        points.push(arrow.position.as_ref().map_or((0.0, 0.0), |at| (at[0], at[1])));
    }
    points
}

fn add_legends(figure: &mut Figure, keys: &Keys, ellipses: &[Ellipse]) {
    keys.legends(figure);
    if !ellipses.is_empty() {
        figure.caption("Ellipses hold 95% of each group, if it is normal.");
    }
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

/// The ellipse of each group. One that is too small gets a notice instead.
fn ellipses(keys: &Keys, points: &[Point], notices: &mut Vec<Notice>) -> Result<Vec<Ellipse>> {
    let Some((levels, colours)) = keys.groups() else {
        return Err(invalid_parameter!("ellipses need groups")
            .or(settings::COLOUR.after("name a column of them with")));
    };
    let mut ellipses = Vec::new();
    for (level, (name, colour)) in levels.names.iter().zip(colours).enumerate() {
        let members = (0..points.len()).filter(|&i| levels.of_object[i] == Some(level));
        match ellipse::outline(&Vec::from_iter(members.map(|i| points[i]))) {
            Some(outline) => ellipses.push(Ellipse { outline, colour }),
            None => notices.push(Notice::note(format!(
                "{name:?} has fewer than four objects, and so no ellipse"
            ))),
        }
    }
    Ok(ellipses)
}

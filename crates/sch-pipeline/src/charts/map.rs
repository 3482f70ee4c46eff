//! A map: the objects on two axes, with any ellipses, paths and arrows.

use sch_base::notice::Notice;
use sch_base::{Result, invalid_parameter};

use super::ellipse;
use super::keys::{CROSS, Keys, Levels, column_named};
use super::palette::{GREY, Palette};
use super::parts::{Chart, Layer, Look, Point, Scale, extent};
use super::paths::paths;
use crate::analyses::arrows::{NamedArrow, short_name};
use crate::analyses::map::MapOutcome;
use crate::dataset::Description;
use crate::settings;

/// Up to this many objects are named on a map.
pub const MOST_NAMED: usize = 50;
const MOST_FACETS: usize = 24;
const COLOUR_OF_ARROWS: &str = "#8B1A1A";
/// The longest arrow is this share of the farthest object's distance from the origin.
const SHARE_OF_REACH: f64 = 0.75;
/// If no variable fits this well, the arrows are shorter, so that a weak one does not look strong.
const LEAST_R2_OF_LONGEST: f64 = 0.5;
/// The view goes this many times as far as an arrow, which leaves room for its name.
const ROOM_FOR_A_NAME: f64 = 1.15;

/// What is on a map.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The place of each object, or NaN if it has none.
    pub points: Vec<Point>,
    /// The titles of the axes.
    pub titles: [String; 2],
    /// The arrows, and the things that have a position.
    pub arrows: Vec<NamedArrow>,
}

impl Scene {
    /// That of two axes, from 0. The objects are at 0 on an axis that the map lacks.
    pub fn of(outcome: &MapOutcome, axes: [usize; 2]) -> Self {
        let on_axis = |row: &[f64], k: usize| row.get(axes[k]).copied().unwrap_or(0.0);
        let coordinates = outcome.drawn_coordinates();
        Self {
            points: coordinates.iter_rows().map(|row| (on_axis(row, 0), on_axis(row, 1))).collect(),
            titles: axes.map(|axis| outcome.axis_title(axis)),
            arrows: outcome.drawn_arrows(),
        }
    }
}

/// How the objects are shown. Each name is that of a column.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// Their colours, if not by their labels. It may be written as `factor(COL)`.
    pub colour: Option<String>,
    /// Their shapes.
    pub shape: Option<String>,
    /// The colours themselves.
    pub palette: Palette,
    /// Their panels.
    pub facet: Option<String>,
    /// The order in which those of a unit are joined.
    pub path: Option<String>,
    /// The units.
    pub units: Option<String>,
    /// Whether each group gets an ellipse.
    pub ellipses: bool,
    /// Whether a few objects get their ids.
    pub ids: bool,
}

impl Style {
    /// The columns that it needs.
    pub fn columns(&self) -> Vec<String> {
        let named = [&self.colour, &self.shape, &self.facet, &self.path, &self.units];
        named.into_iter().flatten().map(|text| column_named(text).0.to_owned()).collect()
    }

    /// The ids that are written beside their points.
    pub fn shown_ids<'a>(&self, about: &'a Description) -> &'a [String] {
        if self.ids && about.ids.len() <= MOST_NAMED { &about.ids } else { &[] }
    }

    /// A chart for each facet, all on the same axes. Also returns what had to be left out.
    ///
    /// # Errors
    /// If a column is unknown, or does not suit its purpose.
    pub fn charts(&self, scene: &Scene, about: &Description) -> Result<(Vec<Chart>, Vec<Notice>)> {
        let keys = Keys::new(about, self.colour.as_deref(), self.shape.as_deref(), &self.palette)?;
        let points = &scene.points;
        let placed = Vec::from_iter((0..points.len()).filter(|&i| !points[i].0.is_nan()));
        let mut in_view = Vec::from_iter(placed.iter().map(|&i| points[i]));
        let arrows = arrows(&scene.arrows, &mut in_view);
        let ids = self.shown_ids(about);

        let mut notices = Vec::new();
        let mut charts = Vec::new();
        for (title, shown) in self.facets(placed, about)? {
            let mut chart = Chart {
                title,
                has_equal_scales: true,
                legends: keys.legends(),
                ..Chart::default()
            };
            if self.ellipses {
                chart.layers = ellipses(&keys, points, &shown, &mut in_view, &mut notices)?;
            }
            if !chart.layers.is_empty() {
                chart.caption = "Ellipses hold 95% of each group, if it is normal. ".to_owned();
            }
            if let Some(order) = &self.path {
                for path in paths(&shown, order, self.units.as_deref(), &keys, about)? {
                    chart.layers.extend(along(&path, points, &keys));
                }
                chart.caption += &format!("Paths follow {order}.");
            }
            chart.layers.push(Layer::points(shown.iter().map(|&i| (points[i], keys.look(i)))));
            chart.layers.extend_from_slice(&arrows);
            let named = shown.iter().filter_map(|&i| Some((points[i], ids.get(i)?.clone())));
            chart.layers.push(Layer::ids(named.collect()));
            charts.push(chart);
        }
        let ranges = [extent(in_view.iter().map(|at| at.0)), extent(in_view.iter().map(|at| at.1))];
        let scale = |k: usize| Scale {
            title: scene.titles[k].clone(),
            range: ranges[k],
            names: Vec::new(),
        };
        for chart in &mut charts {
            chart.x = scale(0);
            chart.y = scale(1);
        }
        Ok((charts, notices))
    }

    /// The title and the objects of each panel.
    fn facets(&self, placed: Vec<usize>, about: &Description) -> Result<Vec<(String, Vec<usize>)>> {
        let Some(name) = &self.facet else { return Ok(vec![(String::new(), placed)]) };
        let column = about.described(column_named(name).0)?;
        let count = column.levels().0.len();
        if count > MOST_FACETS {
            return Err(invalid_parameter!(
                "{name:?} has {count} values, but a figure has room for {MOST_FACETS} panels"
            )
            .or("choose a column of fewer"));
        }
        let levels = Levels::new(&column, about, MOST_FACETS);
        let facet = |level: Option<usize>| {
            let title = level.map_or("missing", |level| &levels.names[level]);
            let shown =
                Vec::from_iter(placed.iter().copied().filter(|&i| levels.of_object[i] == level));
            (!shown.is_empty()).then(|| (format!("{}: {title}", column.name), shown))
        };
        Ok(levels.present().into_iter().map(Some).chain([None]).filter_map(facet).collect())
    }
}

/// The ellipse of each group that has some of the `shown` objects. One that is too small gets a notice instead.
fn ellipses(
    keys: &Keys,
    points: &[Point],
    shown: &[usize],
    in_view: &mut Vec<Point>,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Layer>> {
    let Some((levels, colours)) = keys.groups() else {
        return Err(invalid_parameter!("ellipses need groups")
            .or(settings::COLOUR.after("name a column of them with")));
    };
    let mut layers = Vec::new();
    for (level, (name, colour)) in levels.names.iter().zip(colours).enumerate() {
        let members = shown.iter().filter(|&&i| levels.of_object[i] == Some(level));
        let members = Vec::from_iter(members.map(|&i| points[i]));
        if let Some(outline) = ellipse::outline(&members) {
            in_view.extend(&outline);
            layers.push(Layer::Area { outline, colour, opacity: 0.08 });
        } else if !members.is_empty() {
            notices.push(Notice::note(format!(
                "{name:?} has fewer than four objects, and so no ellipse"
            )));
        }
    }
    Ok(layers)
}

/// A line through the objects, which ends in an arrow. It has their colour if they share one.
fn along(path: &[usize], points: &[Point], keys: &Keys) -> Vec<Layer> {
    let [earlier @ .., last] = path else { return Vec::new() };
    let Some(&before_last) = earlier.last() else { return Vec::new() };
    let colour = keys.look(*last).colour;
    let is_shared = earlier.iter().all(|&i| keys.look(i).colour == colour);
    let colour = if is_shared { colour } else { GREY.to_owned() };
    vec![
        Layer::line(earlier.iter().map(|&i| points[i]), &colour, 1.0),
        Layer::Arrow { from: points[before_last], to: points[*last], colour },
    ]
}

/// Arrows from the origin, with lengths in proportion to `√R²`, or crosses at positions of their own. The points
/// `in_view` are those of the objects, and get those that the arrows need.
fn arrows(arrows: &[NamedArrow], in_view: &mut Vec<Point>) -> Vec<Layer> {
    if arrows.is_empty() {
        return Vec::new();
    }
    let reach = in_view.iter().map(|(x, y)| x.hypot(*y)).fold(0.0, f64::max);
    let from_origin = arrows.iter().filter(|arrow| arrow.position.is_none());
    let best = from_origin.map(|arrow| arrow.r2).fold(LEAST_R2_OF_LONGEST, f64::max);
    let mut layers = Vec::new();
    let mut names = Vec::new();
    for arrow in arrows {
        let end = if let Some(position) = &arrow.position {
            let place = (position[0], position[1]);
            layers.push(Layer::points([(place, Look::new(COLOUR_OF_ARROWS, CROSS))]));
            in_view.push(place);
            place
        } else {
            let length = SHARE_OF_REACH * reach * (arrow.r2 / best).sqrt();
            let to = (length * arrow.direction[0], length * arrow.direction[1]);
            layers.push(Layer::Arrow { from: (0.0, 0.0), to, colour: COLOUR_OF_ARROWS.to_owned() });
            in_view.extend([(0.0, 0.0), (ROOM_FOR_A_NAME * to.0, ROOM_FOR_A_NAME * to.1)]);
            to
        };
        names.push((end, short_name(&arrow.name)));
    }
    layers.push(Layer::Names { names, colour: COLOUR_OF_ARROWS.to_owned(), are_optional: false });
    layers
}

//! The figure of `sch barycentre`: each centre over its members.

use sch_base::Matrix;
use sch_mds::Map;
use sch_pipeline::analyses::barycentre::BarycentreOutcome;
use sch_pipeline::analyses::centres::Centres;
use sch_pipeline::dataset::{Dataset, Objects};
use sch_pipeline::measures::Measure;

use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::heat;
use super::scatter::{Point, equal_scales, scatter};
use super::style::{INK, Marker};
use super::text::bold;
use super::traces::{axis_around, time_axis, trace};
use crate::wording::printable;

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 150.0;
/// The colours of the members, as lines or points and as images.
const MEMBER: &str = "#BBBBBB";
const MEMBER_IMAGE: &str = "#888888";
const MOST_GROUPS: usize = 18;
const MOST_CHANNELS: usize = 3;
/// The members that are drawn as lines or as clouds, and as images.
const MOST_MEMBERS: usize = 40;
const MOST_IMAGES: usize = 10;
/// The characters that are shown of the name of a group and of a feature.
const GROUP_LENGTH: usize = 18;
const FEATURE_LENGTH: usize = 24;
/// A longer series is thinned to the extremes of so many parts.
const TRACE_PARTS: usize = 300;
const OVER_MEMBERS: &str = "Each centre is in colour, over its members in grey.";

/// The texts from the input that the figure shows: the groups, and the features of points in a plane.
pub fn texts(dataset: &Dataset) -> Vec<String> {
    let about = &dataset.description;
    let groups = about.labels.as_ref().map(|labels| labels.groups().0).unwrap_or_default();
    let groups = groups.iter().take(MOST_GROUPS).map(|name| printable(name, GROUP_LENGTH));
    let is_plane = matches!(&dataset.objects, Objects::Points(rows) if rows.columns() == 2);
    let features = about.features.iter().flatten().filter(|_| is_plane);
    groups.chain(features.map(|name| printable(name, FEATURE_LENGTH))).collect()
}

pub fn draw(outcome: &BarycentreOutcome) -> Figure {
    let mut figure = Figure::new(WIDTH);
    add(
        &mut figure,
        WIDTH,
        &outcome.centres,
        outcome.provenance.measure.as_ref(),
        outcome.map.as_ref(),
        "",
    );
    figure
}

/// Whether the objects have a picture of their own. Others are shown on a map.
pub(super) fn are_drawn(centres: &Centres) -> bool {
    matches!(centres.prepared.objects, Objects::Points(_) | Objects::Series(_) | Objects::Sets(_))
}

/// Adds the panels below everything drawn so far. The name of each group follows the `prefix`.
pub(super) fn add(
    figure: &mut Figure,
    width: f64,
    centres: &Centres,
    measure: Option<&Measure>,
    map: Option<&Map>,
    prefix: &str,
) {
    let mut panels = Panels { figure, width, centres, prefix, row_top: 0.0, remarks: Vec::new() };
    let is_on_grid = measure.is_some_and(Measure::is_on_grid);
    match (&centres.objects, &centres.prepared.objects) {
        (Some(found), _) if are_drawn(centres) && is_on_grid => panels.images(found),
        (Some(Objects::Sets(found)), Objects::Sets(all)) => panels.sets(found, all),
        (Some(Objects::Points(found)), Objects::Points(all)) if all.columns() == 2 => {
            panels.points(found, all);
        }
        (Some(found), _) if are_drawn(centres) => panels.profiles(found),
        _ => panels.on_map(map),
    }
    panels.add_caption();
}

/// The panels of the groups, with a method for each way to draw objects.
struct Panels<'a> {
    figure: &'a mut Figure,
    width: f64,
    centres: &'a Centres,
    prefix: &'a str,
    /// The top of the row that is being filled.
    row_top: f64,
    /// The sentences of the caption.
    remarks: Vec<String>,
}

/// A group as points in a plane. Its centre may be a set of points, or be absent.
struct Cloud {
    members: Vec<Point>,
    centre: Vec<Point>,
}

/// A group as series.
struct Profile {
    members: Vec<Matrix>,
    centre: Matrix,
}

/// Where a panel lies on the page.
#[derive(Clone, Copy)]
struct Cell {
    left: f64,
    right: f64,
    top: f64,
}

impl Panels<'_> {
    /// The number of groups that are drawn.
    fn count(&self) -> usize {
        self.centres.names.len().min(MOST_GROUPS)
    }

    fn title(&self, group: usize) -> String {
        let name = printable(&self.centres.names[group], GROUP_LENGTH);
        format!("{}{name} (n = {})", self.prefix, self.centres.members[group].len())
    }

    /// At most so many members of a group, evenly spaced among them.
    fn sample(&self, group: usize, most: usize) -> impl Iterator<Item = usize> {
        let members = &self.centres.members[group];
        let count = most.min(members.len());
        (0..count).map(move |step| members[step * members.len() / count])
    }

    /// The same, as series.
    fn sampled_series(&self, group: usize, most: usize) -> Vec<Matrix> {
        self.sample(group, most).map(|i| as_series(&self.centres.prepared.objects, i)).collect()
    }

    fn remark_on_sampling(&mut self, most: usize) {
        if self.centres.members.iter().take(self.count()).any(|members| members.len() > most) {
            self.remarks.push(format!("At most {most} members are drawn."));
        }
    }

    fn add_caption(mut self) {
        let shown = self.count();
        let groups = self.centres.names.len();
        if groups > shown {
            self.remarks.push(format!("These are the first {shown} of {groups} groups."));
        }
        self.figure.caption(&self.remarks.join(" "));
    }

    /// The cell of the panel of this number. The first of a row starts it below everything drawn so far.
    fn cell(&mut self, number: usize, columns: usize) -> Cell {
        let column = number % columns;
        if column == 0 {
            self.row_top = self.figure.bottom() + PADDING + 14.0;
        }
        let step = (self.width - PADDING) / columns as f64;
        let left = LEFT_MARGIN + step * column as f64;
        Cell { left, right: left + step - LEFT_MARGIN, top: self.row_top }
    }

    fn add_title(&mut self, title: &str, left: f64, top: f64) {
        self.figure.add(bold(title, (left, top - 6.0), "start"));
    }

    /// A row of square images for each group: the centre, and then the members.
    fn images(&mut self, found: &Objects) {
        let step = (self.width - LEFT_MARGIN - PADDING - 12.0) / (MOST_IMAGES + 1) as f64;
        for group in 0..self.count() {
            let top = self.figure.bottom() + 20.0;
            let square = |left: f64| [(left, top), (left + step - 6.0, top + step - 6.0)];
            self.add_title(&self.title(group), LEFT_MARGIN, top);
            let colour = Marker::of_group(group).colour;
            image(self.figure, &as_series(found, group), colour, square(LEFT_MARGIN));
            for (k, member) in self.sampled_series(group, MOST_IMAGES).iter().enumerate() {
                let left = LEFT_MARGIN + 16.0 + step * (k + 1) as f64;
                image(self.figure, member, MEMBER_IMAGE, square(left));
            }
        }
        self.remarks.push("Each centre is in colour, beside its members in grey.".to_owned());
        self.remark_on_sampling(MOST_IMAGES);
    }

    /// Sets of points, by their first two coordinates.
    fn sets(&mut self, found: &[Matrix], all: &[Matrix]) {
        let points = |set: &Matrix| Vec::from_iter(set.iter_rows().map(in_plane));
        let clouds = Vec::from_iter((0..self.count()).map(|group| Cloud {
            members: self.sample(group, MOST_MEMBERS).flat_map(|i| points(&all[i])).collect(),
            centre: points(&found[group]),
        }));
        self.clouds(&clouds, ["Coordinate 1", "Coordinate 2"].map(String::from));
        self.remarks.push(OVER_MEMBERS.to_owned());
        self.remark_on_sampling(MOST_MEMBERS);
    }

    /// Rows of two features.
    fn points(&mut self, found: &Matrix, all: &Matrix) {
        let centres = self.centres;
        let names = centres.prepared.description.features.as_deref().unwrap_or_default();
        let titles = [0, 1].map(|k| match names.get(k) {
            Some(name) => printable(name, FEATURE_LENGTH),
            None => format!("Feature {}", k + 1),
        });
        let clouds = Vec::from_iter((0..self.count()).map(|group| Cloud {
            members: centres.members[group].iter().map(|&i| in_plane(all.row(i))).collect(),
            centre: vec![in_plane(found.row(group))],
        }));
        self.clouds(&clouds, titles);
        self.remarks.push(OVER_MEMBERS.to_owned());
    }

    /// Objects that have no picture of their own.
    fn on_map(&mut self, map: Option<&Map>) {
        let centres = self.centres;
        let place = |i: usize| map.map_or((0.0, 0.0), |map| in_plane(map.coordinates().row(i)));
        let clouds = Vec::from_iter((0..self.count()).map(|group| Cloud {
            members: centres.members[group].iter().map(|&i| place(i)).collect(),
            centre: centres.medoids.iter().map(|medoids| place(medoids[group])).collect(),
        }));
        self.clouds(&clouds, ["Axis 1", "Axis 2"].map(String::from));
        let of_centres = if centres.medoids.is_some() {
            "with the medoids in colour"
        } else {
            "which has no place for the means"
        };
        self.remarks.push(format!("The objects are on their map, {of_centres}."));
    }

    /// A panel for each group, all on one scale.
    fn clouds(&mut self, clouds: &[Cloud], axis_titles: [String; 2]) {
        let all = clouds.iter().flat_map(|cloud| cloud.members.iter().chain(&cloud.centre));
        let all = Vec::from_iter(all.copied());
        let columns = columns_for(clouds.len()).max(2);
        for (group, cloud) in clouds.iter().enumerate() {
            let Cell { left, right, top } = self.cell(group, columns);
            self.add_title(&self.title(group), left, top);
            let height = 0.9 * (right - left);
            let panel = equal_scales(&all, &axis_titles, (left, right), top, Some(height));
            cloud.draw(self.figure, &panel, Marker::of_group(group).colour);
        }
    }

    /// A panel for each channel of each group. A channel has one scale in all the groups.
    fn profiles(&mut self, found: &Objects) {
        let profiles = Vec::from_iter((0..self.count()).map(|group| Profile {
            members: self.sampled_series(group, MOST_MEMBERS),
            centre: as_series(found, group),
        }));
        let all = || profiles.iter().flat_map(|group| group.members.iter().chain([&group.centre]));
        let longest = all().map(Matrix::rows).fold(1, usize::max);
        let all_channels = profiles[0].centre.columns();
        let channels = all_channels.min(MOST_CHANNELS);
        let columns = if channels > 1 { channels } else { columns_for(profiles.len() * channels) };
        let height = if columns == 1 { 2.0 * HEIGHT } else { HEIGHT };
        let are_series = matches!(self.centres.prepared.objects, Objects::Series(_));
        let x_title = if are_series { "Time" } else { "Feature, from 0" };

        for (group, profile) in profiles.iter().enumerate() {
            for channel in 0..channels {
                let Cell { left, right, top } = self.cell(group * channels + channel, columns);
                let title = if channel == 0 { self.title(group) } else { String::new() };
                self.add_title(&title, left, top);
                let y_title = if channels > 1 {
                    format!("Channel {}", channel + 1)
                } else {
                    "Value".to_owned()
                };
                let values = all().flat_map(|series| series.iter_rows().map(|step| step[channel]));
                let panel = Panel {
                    x: time_axis(x_title, longest, (left, right)),
                    y: axis_around(&y_title, values, (top + height, top)),
                };
                profile.draw(self.figure, &panel, channel, Marker::of_group(group).colour);
            }
        }
        self.remarks.push(OVER_MEMBERS.to_owned());
        if all_channels > channels {
            self.remarks
                .push(format!("These are the first {channels} of {all_channels} channels."));
        }
        self.remark_on_sampling(MOST_MEMBERS);
    }
}

impl Cloud {
    fn draw(&self, figure: &mut Figure, panel: &Panel, colour: &'static str) {
        figure.frame(panel, Grid::Full);
        let pixels = Vec::from_iter(self.members.iter().map(|point| panel.pixel(*point)));
        scatter(figure, &pixels, |_| Marker::NEUTRAL.coloured(MEMBER));
        let radius = if self.centre.len() > 1 { 3.0 } else { 6.0 };
        for point in &self.centre {
            let disc = Marker::NEUTRAL.coloured(colour).filled(panel.pixel(*point), radius);
            figure.add(disc.set("stroke", INK).set("stroke-width", 0.6));
        }
    }
}

impl Profile {
    fn draw(&self, figure: &mut Figure, panel: &Panel, channel: usize, colour: &str) {
        let pixels = |series: &Matrix| {
            let points = trace(series, channel, 0..series.rows(), TRACE_PARTS);
            points.into_iter().map(|point| panel.pixel(point))
        };
        figure.frame(panel, Grid::Horizontal);
        for member in &self.members {
            figure.trace(pixels(member), MEMBER, 0.6);
        }
        figure.trace(pixels(&self.centre), colour, 2.2);
    }
}

/// A square image between two corners.
fn image(figure: &mut Figure, masses: &Matrix, colour: &str, corners: [Point; 2]) {
    let masses = masses.as_slice();
    heat::draw(figure, masses, masses.len().isqrt().max(1), colour, corners);
    figure.outline(corners[0], corners[1]);
}

/// Rows hold three panels, except that four make a square.
fn columns_for(panels: usize) -> usize {
    if panels == 4 { 2 } else { panels.min(3) }
}

fn zero_if_missing(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// The first two coordinates, of which an absent one is 0.
fn in_plane(point: &[f64]) -> Point {
    [0, 1].map(|axis| point.get(axis).map_or(0.0, |x| zero_if_missing(*x))).into()
}

/// A series or a set as it is, or a row as a series of one channel.
fn as_series(objects: &Objects, object: usize) -> Matrix {
    match objects {
        Objects::Series(all) | Objects::Sets(all) => all[object].clone(),
        Objects::Points(rows) => Matrix::from_fn(rows.columns(), 1, |feature, _| {
            zero_if_missing(rows[(object, feature)])
        }),
        _ => Matrix::from_fn(1, 1, |_, _| 0.0),
    }
}

//! The figure of `sch barycentre`: each centre over its members.

use sch_base::Matrix;
use sch_mds::Map;
use sch_pipeline::analyses::barycentre::BarycentreOutcome;
use sch_pipeline::analyses::centres::Centres;
use sch_pipeline::dataset::{Dataset, Objects};
use sch_pipeline::measures::Measure;
use svg::node::element::Path;

use super::clusters::marker;
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::heat;
use super::map::{equal_scales, scatter};
use super::style::{INK, Marker};
use super::traces::{axis_around, time_axis, trace};
use crate::wording::printable;

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 150.0;
const MEMBER: &str = "#BBBBBB";
const MOST_GROUPS: usize = 18;
const MOST_CHANNELS: usize = 3;
/// The members that are drawn as lines or as clouds, and as images.
const MOST_MEMBERS: usize = 40;
const MOST_IMAGES: usize = 10;
/// The characters that are shown of the name of a group and of a feature.
const GROUP_LENGTH: usize = 18;
const FEATURE_LENGTH: usize = 24;

/// The left and the right, and the top.
type Cell = ((f64, f64), f64);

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
    let (count, all) = (centres.names.len().min(MOST_GROUPS), &centres.prepared.objects);
    let title = |k: usize| {
        format!(
            "{prefix}{} (n = {})",
            printable(&centres.names[k], GROUP_LENGTH),
            centres.members[k].len()
        )
    };
    let shown = |k: usize, most: usize| {
        let (own, most) = (&centres.members[k], most.min(centres.members[k].len()));
        Vec::from_iter((0..most).map(|step| own[step * own.len() / most]))
    };
    let (mut remarks, mut most) = (Vec::new(), MOST_MEMBERS);
    match (&centres.objects, all) {
        (Some(found), _) if are_drawn(centres) && measure.is_some_and(Measure::is_on_grid) => {
            (0..count).for_each(|k| {
                images(
                    figure,
                    width,
                    &title(k),
                    k,
                    &numbers(found, k),
                    shown(k, MOST_IMAGES).iter().map(|&i| numbers(all, i)),
                )
            });
            remarks.push("Each centre is in colour, beside its members in grey.".to_owned());
            most = MOST_IMAGES;
        }
        (Some(Objects::Sets(found)), Objects::Sets(all)) => {
            let points = |set: &Matrix| Vec::from_iter(set.iter_rows().map(in_plane));
            let members =
                |k: usize| shown(k, MOST_MEMBERS).iter().flat_map(|&i| points(&all[i])).collect();
            clouds(
                figure,
                width,
                count,
                &title,
                &|k| (members(k), points(&found[k])),
                ["Coordinate 1", "Coordinate 2"].map(String::from),
            );
        }
        (Some(Objects::Points(found)), Objects::Points(all)) if all.columns() == 2 => {
            let names = centres.prepared.description.features.as_deref().unwrap_or_default();
            let of_group = |k: usize| {
                (
                    centres.members[k].iter().map(|&i| in_plane(all.row(i))).collect(),
                    vec![in_plane(found.row(k))],
                )
            };
            clouds(
                figure,
                width,
                count,
                &title,
                &of_group,
                [0, 1].map(|k| {
                    names.get(k).map_or(format!("Feature {}", k + 1), |name| {
                        printable(name, FEATURE_LENGTH)
                    })
                }),
            );
            most = usize::MAX;
        }
        (Some(found), _) if are_drawn(centres) => {
            let groups = Vec::from_iter((0..count).map(|k| {
                (
                    numbers(found, k),
                    Vec::from_iter(shown(k, MOST_MEMBERS).iter().map(|&i| numbers(all, i))),
                )
            }));
            let channels = groups[0].0.columns();
            profiles(
                figure,
                width,
                &title,
                &groups,
                if matches!(all, Objects::Series(_)) { "Time" } else { "Feature, from 0" },
            );
            remarks.extend(
                (channels > MOST_CHANNELS).then(|| {
                    format!("These are the first {MOST_CHANNELS} of {channels} channels.")
                }),
            );
        }
        _ => {
            let place = |i: usize| map.map_or((0.0, 0.0), |own| in_plane(own.coordinates().row(i)));
            let medoid = |k: usize| centres.medoids.iter().map(|own| place(own[k])).collect();
            let of_group =
                |k: usize| (centres.members[k].iter().map(|&i| place(i)).collect(), medoid(k));
            clouds(figure, width, count, &title, &of_group, ["Axis 1", "Axis 2"].map(String::from));
            remarks.push(format!(
                "The objects are on their map, {}.",
                if centres.medoids.is_some() {
                    "with the medoids in colour"
                } else {
                    "which has no place for the means"
                }
            ));
            most = usize::MAX;
        }
    }
    if remarks.is_empty() || most == MOST_MEMBERS {
        remarks.insert(0, "Each centre is in colour, over its members in grey.".to_owned());
    }
    remarks.extend(
        centres
            .members
            .iter()
            .take(count)
            .any(|own| own.len() > most)
            .then(|| format!("At most {most} members are drawn.")),
    );
    remarks.extend(
        (centres.names.len() > count)
            .then(|| format!("These are the first {count} of {} groups.", centres.names.len())),
    );
    figure.caption(&remarks.join(" "));
}

fn in_plane(point: &[f64]) -> (f64, f64) {
    [0, 1].map(|axis| point.get(axis).copied().filter(|x| !x.is_nan()).unwrap_or(0.0)).into()
}

/// A series as it is, or a row as a series. A missing value is 0.
fn numbers(objects: &Objects, k: usize) -> Matrix {
    match objects {
        Objects::Series(all) | Objects::Sets(all) => all[k].clone(),
        Objects::Points(rows) => Matrix::from_fn(rows.columns(), 1, |at, _| {
            Some(rows[(k, at)]).filter(|x| !x.is_nan()).unwrap_or(0.0)
        }),
        _ => Matrix::from_fn(1, 1, |_, _| 0.0),
    }
}

/// Calls `draw` for each of so many panels, in rows of `across`, and puts its title above it.
fn grid(
    figure: &mut Figure,
    width: f64,
    (count, across): (usize, usize),
    title: &dyn Fn(usize) -> String,
    draw: &mut dyn FnMut(&mut Figure, usize, Cell),
) {
    let (step, mut top) = ((width - PADDING) / across as f64, 0.0);
    for k in 0..count {
        top = if k % across == 0 { figure.bottom() + PADDING + 14.0 } else { top };
        let left = MARGIN.0 + step * (k % across) as f64;
        figure.add(text(&title(k), (left, top - 6.0), "start").set("font-weight", "bold"));
        draw(figure, k, ((left, left + step - MARGIN.0), top));
    }
}

fn columns_for(count: usize) -> usize {
    if count == 4 { 2 } else { count.min(3) }
}

/// A panel for each channel of each group. A channel has one scale in all the groups.
fn profiles(
    figure: &mut Figure,
    width: f64,
    title: &dyn Fn(usize) -> String,
    groups: &[(Matrix, Vec<Matrix>)],
    along: &str,
) {
    let (channels, all) = (groups[0].0.columns().min(MOST_CHANNELS), || {
        groups.iter().flat_map(|(centre, members)| members.iter().chain([centre]))
    });
    let (count, longest) = (groups.len() * channels, all().map(Matrix::rows).fold(1, usize::max));
    let across = if channels > 1 { channels } else { columns_for(count) };
    let title =
        |k: usize| if k.is_multiple_of(channels) { title(k / channels) } else { String::new() };
    grid(figure, width, (count, across), &title, &mut |figure, k, (sides, top)| {
        let ((centre, members), channel) = (&groups[k / channels], k % channels);
        let name =
            if channels > 1 { format!("Channel {}", channel + 1) } else { "Value".to_owned() };
        let values = all().flat_map(|own| own.iter_rows().map(|row| row[channel]));
        let height = if across == 1 { 2.0 * HEIGHT } else { HEIGHT };
        let panel = Panel {
            x: time_axis(along, longest, sides),
            y: axis_around(&name, values, (top + height, top)),
        };
        figure.frame(&panel, false);
        for (own, colour, breadth) in members.iter().map(|own| (own, MEMBER, 0.6)).chain([(
            centre,
            marker(k / channels).colour,
            2.2,
        )]) {
            figure.trace(
                trace(own, channel, 0..own.rows(), 300).into_iter().map(|at| panel.pixel(at)),
                colour,
                breadth,
            );
        }
    });
}

/// The points of the members, and those of the centre.
type Cloud = (Vec<(f64, f64)>, Vec<(f64, f64)>);

fn clouds(
    figure: &mut Figure,
    width: f64,
    count: usize,
    title: &dyn Fn(usize) -> String,
    of_group: &dyn Fn(usize) -> Cloud,
    axes: [String; 2],
) {
    let groups = Vec::from_iter((0..count).map(of_group));
    let all = Vec::from_iter(
        groups.iter().flat_map(|(members, centre)| members.iter().chain(centre).copied()),
    );
    grid(
        figure,
        width,
        (count, columns_for(count).max(2)),
        title,
        &mut |figure, k, (sides, top)| {
            let panel =
                equal_scales(&all, axes.clone(), sides, top, Some(0.9 * (sides.1 - sides.0)));
            figure.frame(&panel, true);
            let (members, centre) = &groups[k];
            scatter(figure, &Vec::from_iter(members.iter().map(|at| panel.pixel(*at))), &|_| {
                Marker::NEUTRAL.coloured(MEMBER)
            });
            for at in centre {
                let outline = Marker::NEUTRAL
                    .outline(panel.pixel(*at), if centre.len() > 1 { 3.0 } else { 6.0 });
                figure.add(
                    Path::new()
                        .set("d", outline)
                        .set("fill", marker(k).colour)
                        .set("stroke", INK)
                        .set("stroke-width", 0.6),
                );
            }
        },
    );
}

/// A row of square images: the centre, and then the members.
fn images(
    figure: &mut Figure,
    width: f64,
    title: &str,
    group: usize,
    centre: &Matrix,
    members: impl Iterator<Item = Matrix>,
) {
    let (top, step) =
        (figure.bottom() + 20.0, (width - MARGIN.0 - PADDING - 12.0) / (MOST_IMAGES + 1) as f64);
    figure.add(text(title, (MARGIN.0, top - 6.0), "start").set("font-weight", "bold"));
    for (k, image) in [centre.clone()].into_iter().chain(members).enumerate() {
        let (left, colour) = if k == 0 {
            (MARGIN.0, marker(group).colour)
        } else {
            (MARGIN.0 + 16.0 + step * k as f64, "#888888")
        };
        let corners = [(left, top), (left + step - 6.0, top + step - 6.0)];
        heat::draw(
            figure,
            image.as_slice(),
            image.as_slice().len().isqrt().max(1),
            colour,
            corners,
        );
        figure.outline(corners[0], corners[1]);
    }
}

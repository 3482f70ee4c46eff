//! Sliced transport between the windows of time series.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::counted;
use sch_base::{Matrix, Result};
use sch_combinatorial::{WindowScales, Windows};

use crate::dataset::Objects;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Part};
use crate::measures::scales::{extent, median};
use crate::spec::{Auto, Parameter};

pub(super) const DIRECTIONS: Parameter =
    Parameter::whole("directions", Some("64"), Auto::Between(8.0, 128.0));

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "windows",
    compares: Compares::Series,
    summary: "sliced transport between the series' bags of windows, at eight dilations",
    euclidean: "yes",
    parameters: &[DIRECTIONS],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let directions = fitting.arguments.number("directions")? as usize;
    let windows = Windows::new().with_directions(directions)?.with_seed(fitting.seed);
    let (points, channels) = extent(&objects);
    let (series, cx) = (objects.into_series()?, &holding(fitting.cx, points * channels));
    let space = if let Some(Part::Windows(scales)) = fitting.state.get("windows") {
        windows.embed(&series, scales, cx)?
    } else {
        let (space, scales) = windows.fit_with_scales(&series, cx)?;
        fitting.notices.extend(swamping(&series, &fitting.about.ids));
        fitting.state.insert("windows".to_owned(), Part::Windows(Box::new(scales)));
        space
    };
    if let Some(Part::Windows(scales)) = fitting.state.get("windows") {
        fitting.notices.extend(unseen(scales));
    }
    Ok(Bound::embedded(space, Objects::into_series))
}

/// What the fitted series give no scale for, and so cannot set any series apart.
fn unseen(scales: &WindowScales) -> Option<Notice> {
    if scales.sees_nothing() {
        let cause =
            "windows needs fitted series that differ, so every distance is 0, also to new series";
        return Some(Notice::warning(cause).or("fit it to more series").or("use dtw or gak"));
    }
    let ignored = scales.ignored_channels();
    let (first, channels) =
        (ignored.first()? + 1, counted(ignored.len(), "channel is", "channels are"));
    Some(Notice::warning(format!(
        "{channels} constant in the fitted series, starting with number {first}, and so ignored in new series too"
    )))
}

/// A series that inflates a channel's standard deviation until the others count as flat.
fn swamping(series: &[Matrix], ids: &[String]) -> Option<Notice> {
    (0..series.first()?.columns()).find_map(|channel| {
        let range = |own: &Matrix| {
            let values = own.iter_rows().map(|point| point[channel]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let ranges = Vec::from_iter(series.iter().map(range));
        let (widest, id) = ranges.iter().zip(ids).max_by(|a, b| a.0.total_cmp(b.0))?;
        let times = widest / median(ranges.clone());
        (times > 1e6).then(|| {
            let cause = format!("the series {id:?} spans {times:.0e} times the usual range");
            Notice::warning(format!("{cause}, so the others may count as flat beside it"))
                .or("if it has a fill value or a spike, remove that")
        })
    })
}

//! Sliced transport between the windows of time series.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Matrix, Result, invalid_data};
use sch_combinatorial::{WindowScales, Windows};

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::median;
use crate::settings;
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
    has_unit_scale: true,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let directions = fitting.arguments.number("directions")? as usize;
    let windows = Windows::new().with_directions(directions)?.with_seed(fitting.seed);
    let series = objects.into_series()?;
    let cx = &fitting.cx.beside(series.as_slice());
    let (space, scales) = match fitting.state.window_scales.take() {
        Some(scales) => (windows.embed(&series, &scales, cx)?, scales),
        None => {
            let (space, scales) = windows.fit_with_scales(&series, cx)?;
            require_comparable_ranges(&series)?;
            require_differences(&scales)?;
            (space, Box::new(scales))
        }
    };
    fitting.notices.extend(ignored_channels(&scales));
    fitting.state.window_scales = Some(scales);
    Ok(Bound::embedded(space, Objects::into_series))
}

fn require_differences(scales: &WindowScales) -> Result<()> {
    if scales.sees_nothing() {
        let error =
            invalid_data!("windows takes its scales from series that differ, and these do not");
        return Err(error.or("fit it to more series").or(settings::MEASURE.to("dtw")));
    }
    Ok(())
}

/// A warning about the channels that the fitted series give no scale for.
fn ignored_channels(scales: &WindowScales) -> Option<Notice> {
    let ignored = scales.ignored_channels();
    let first = ignored.first()? + 1;
    let channels = counted(ignored.len(), "channel is", "channels are");
    Some(Notice::warning(format!(
        "{channels} constant in the fitted series, starting with number {first}, and so ignored in new series too"
    )))
}

/// Refuses a series that inflates a channel's standard deviation until the others count as flat.
fn require_comparable_ranges(series: &[Matrix]) -> Result<()> {
    /// A window whose energy is below 10⁻¹² of the channel's variance is flat.
    const MOST_TIMES_THE_MEDIAN: f64 = 1e6;
    for channel in 0..series.first().map_or(0, Matrix::columns) {
        let range = |points: &Matrix| {
            let values = points.iter_rows().map(|point| point[channel]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let ranges = Vec::from_iter(series.iter().map(range));
        let usual = median(ranges.clone());
        if let Some(i) = ranges.iter().position(|range| range / usual > MOST_TIMES_THE_MEDIAN) {
            let times = ranges[i] / usual;
            return Err(invalid_data!(
                "it spans {times:.0e} times the usual range, so windows takes the other series for flat"
            )
            .or("remove any fill value or spike")
            .or(settings::PREPARE.to("z").then("to compare shapes alone"))
            .at_object(i));
        }
    }
    Ok(())
}

//! Missing values, which every reader hands on as NaN.

use sch_base::resources::parallel;
use sch_base::{Context, Error, Matrix, Result, invalid_data, invalid_parameter};

use super::reading::Reading;
use crate::dataset::{Dataset, Missing, Objects};
use crate::settings;

/// Enough to be worth a thread, even if they are short rows.
const OBJECTS_PER_JOB: usize = 1 << 12;

/// Does what the user has said about missing values, and refuses any that are left.
pub(super) fn settle(mut dataset: Dataset, reading: &Reading, cx: &Context) -> Result<Dataset> {
    require_a_fitting_choice(&dataset.objects, reading)
        .map_err(|error| error.within(&dataset.description.name))?;
    let levels = &dataset.description.levels;
    let is_category = |column: usize| levels.get(column).is_some_and(Option::is_some);
    let tables = match &mut dataset.objects {
        Objects::Points(points) => std::slice::from_mut(points),
        Objects::Series(all) | Objects::Sets(all) => all,
        _ => &mut [],
    };
    match reading.missing {
        Some(Missing::Zero) => {
            for table in tables {
                fill_with_zeros(table, is_category);
            }
        }
        Some(Missing::Interpolate) => {
            for series in tables {
                interpolate(series);
            }
        }
        Some(Missing::Drop) => return without_incomplete(dataset, cx),
        None => {}
    }
    // A measure for mixed tables skips gaps, and so does a search.
    let allows_gaps = reading.takes_text || reading.rows_are_times;
    if !allows_gaps {
        require_no_gap(&dataset.objects, cx).map_err(|error| dataset.description.explain(error))?;
    }
    Ok(dataset)
}

fn require_no_gap(objects: &Objects, cx: &Context) -> Result<()> {
    parallel::for_each(cx, parallel::blocks(objects.count(), OBJECTS_PER_JOB), |block| {
        if let Objects::Points(points) = objects {
            let width = points.columns();
            let values = points.numbers().part(block.start * width..block.end * width);
            if values.find(f64::is_nan).is_none() {
                return Ok(());
            }
        }
        match block.into_iter().find_map(|i| Some((i, first_gap(objects, i)?))) {
            Some((object, place)) => Err(gap_error(objects, object, place)),
            None => Ok(()),
        }
    })
}

fn gap_error(objects: &Objects, object: usize, place: usize) -> Error {
    let error = match objects {
        Objects::Series(all) | Objects::Sets(all) => {
            invalid_data!("point number {} is missing", place / all[object].columns() + 1)
        }
        _ => invalid_data!("the value is missing").at_feature(place),
    };
    with_suggestions(error.at_object(object).or("fill it in"), objects)
}

/// Refuses a way to handle missing values that makes no sense for these objects.
fn require_a_fitting_choice(objects: &Objects, reading: &Reading) -> Result<()> {
    let Some(choice) = reading.missing else { return Ok(()) };
    let is_a_recording = reading.rows_are_times && matches!(objects, Objects::Points(_));
    let holds_points =
        matches!(objects, Objects::Points(_) | Objects::Sparse(_) | Objects::Sets(_));
    let is_matrix = matches!(objects, Objects::Distances(_));
    let cause = match choice {
        Missing::Drop if is_a_recording => "to leave out a time would shift the later ones",
        Missing::Interpolate if holds_points && !is_a_recording => {
            "only series can be interpolated"
        }
        _ if is_matrix && !reading.fills_identities() => "a matrix may have no missing values",
        _ => return Ok(()),
    };
    Err(invalid_parameter!("{cause}").or(settings::MISSING.after("leave out")))
}

fn with_suggestions(error: Error, objects: &Objects) -> Error {
    let choice = if matches!(objects, Objects::Series(_)) { "interpolate" } else { "zero" };
    error
        .or(settings::MISSING.to("drop").after("leave out such objects with"))
        .or(settings::MISSING.to(choice))
}

/// The position of the first missing value among those of an object.
fn first_gap(objects: &Objects, object: usize) -> Option<usize> {
    let values = match objects {
        Objects::Points(points) => points.row(object),
        Objects::Series(all) | Objects::Sets(all) => all[object].as_slice(),
        _ => &[],
    };
    values.iter().position(|value| value.is_nan())
}

fn fill_with_zeros(table: &mut Matrix, is_category: impl Fn(usize) -> bool) {
    let columns = table.columns();
    for (place, value) in table.as_mut_slice().iter_mut().enumerate() {
        if value.is_nan() && !is_category(place % columns) {
            *value = 0.0;
        }
    }
}

/// Fills each channel linearly in time. Before its first value and after its last, that value is held.
fn interpolate(series: &mut Matrix) {
    for channel in 0..series.columns() {
        let known =
            Vec::from_iter((0..series.rows()).filter(|&time| !series[(time, channel)].is_nan()));
        if known.is_empty() {
            continue;
        }
        for time in (0..series.rows()).filter(|time| known.binary_search(time).is_err()) {
            let next = known.partition_point(|&other| other < time);
            let before = known[next.saturating_sub(1)];
            let after = known[next.min(known.len() - 1)];
            let rise = series[(after, channel)] - series[(before, channel)];
            let slope = rise / (after - before).max(1) as f64;
            series[(time, channel)] =
                series[(before, channel)] + slope * time.saturating_sub(before) as f64;
        }
    }
}

fn without_incomplete(dataset: Dataset, cx: &Context) -> Result<Dataset> {
    let count = dataset.objects.count();
    let complete = Vec::from_iter((0..count).filter(|&i| first_gap(&dataset.objects, i).is_none()));
    if complete.len() == count {
        return Ok(dataset);
    }
    if complete.is_empty() {
        let error =
            invalid_data!("every object has a missing value").or(settings::MISSING.to("zero"));
        return Err(error
            .or(settings::DROP.after("leave out columns with"))
            .within(&dataset.description.name));
    }
    let mut kept = dataset.select(&complete, cx)?;
    kept.description.contents +=
        &format!("; {} with a missing value left out", count - complete.len());
    Ok(kept)
}

//! What every table of features goes through, whatever its objects are.

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::doubts;
use super::loader::Loader;
use super::roles::{Frame, Role};
use crate::dataset::listed;

/// The names of these columns, of which there must be one at least, each with a name.
pub(super) fn require_features(
    frame: &Frame,
    columns: &[usize],
    loader: &Loader<'_>,
) -> Result<Vec<String>> {
    let names = frame.names(columns.iter().copied());
    if names.is_empty() {
        let error = invalid_data!(
            "there is no column of numbers when it is read as {}",
            loader.about.format
        );
        return Err(error
            .or("check the separator")
            .or(Setting::Format.after("name the format with")));
    }
    match names.iter().position(String::is_empty).map(|k| columns[k] + 1) {
        Some(place) => Err(invalid_data!("column {place} has numbers but no name")
            .or("name it")
            .or(Setting::Ids.to(place.to_string()).then("if it holds the ids"))),
        None => Ok(names),
    }
}

/// Checks the decimal marks of the features, and records what became of the other columns.
pub(super) fn settle(frame: &Frame, features: &[usize], loader: &mut Loader<'_>) -> Result<()> {
    loader.log.notices.extend(frame.table.check_marks(features)?);
    loader.about.set_aside.extend(frame.names(frame.with_role(&[Role::PassedOver])));
    let is_described = |&k: &usize| {
        !frame.is_text(k)
            && loader
                .reading
                .described
                .iter()
                .any(|name| name.eq_ignore_ascii_case(frame.table.name(k)))
    };
    let described = frame.names(frame.with_role(&[Role::Named]).into_iter().filter(is_described));
    loader.log.remarks.extend(
        (!described.is_empty()).then(|| format!("not among the features: {}", listed(&described))),
    );
    loader.about.taken_from_features = described;
    let between = features.first().copied().unwrap_or(0)..features.last().copied().unwrap_or(0);
    let gap = frame
        .with_role(&[Role::Empty])
        .into_iter()
        .find(|k| between.contains(k) && !features.contains(k));
    loader.about.gap =
        gap.filter(|_| loader.reading.picked.is_empty()).map(|k| frame.table.name(k).to_owned());
    doubts::about_features(frame, loader);
    doubts::about_unused(frame, loader);
    Ok(())
}

//! Finding the objects of an input in a further view of them.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};

use super::ids::match_ids;
use super::reading::{Join, Reading};
use crate::dataset::{Dataset, Description, Missing};
use crate::settings;

/// The objects with one more view.
///
/// # Errors
/// If the view lacks an object, or cannot be matched with them as the options say.
pub fn join_view(
    mut dataset: Dataset,
    view: Dataset,
    options: &Reading,
    cx: &Context,
) -> Result<Dataset> {
    let of_view = &view.description;
    let mut positions = positions_in(of_view, &dataset.description, options)
        .map_err(|error| error.within(&of_view.name))?;
    let found = Vec::from_iter((0..positions.len()).filter(|&i| positions[i].is_some()));
    if options.missing == Some(Missing::Drop) && (1..positions.len()).contains(&found.len()) {
        let count = counted(positions.len() - found.len(), "object", "objects");
        let warning = Notice::warning(format!(
            "left out for having no complete row in {}: {count}",
            of_view.name
        ));
        dataset = dataset.select(&found, cx)?;
        dataset.description.notices.push(warning);
        positions.retain(Option::is_some);
    }
    // Labels that are named come before those that a format gives.
    let is_named = |about: &Description| {
        options
            .labels
            .as_ref()
            .is_some_and(|name| about.name_of_labels().eq_ignore_ascii_case(name))
    };
    if is_named(of_view) && !is_named(&dataset.description) {
        dataset.description.labels = None;
    }
    dataset.with_view(view, &positions, cx)
}

fn positions_in(
    view: &Description,
    objects: &Description,
    options: &Reading,
) -> Result<Vec<Option<usize>>> {
    let count = objects.ids.len();
    let name = &objects.name;
    if options.join == Join::Id && objects.is_numbered != view.is_numbered {
        let (with, without) =
            if view.is_numbered { (name.as_str(), "it") } else { ("it", name.as_str()) };
        return Err(invalid_data!(
            "{with} has ids but {without} has none, so their objects cannot be matched"
        )
        .or("give both the same ids")
        .or(settings::JOIN.to("position").then("if they are in one order")));
    }
    let may_leave_out = !options.tests.is_empty() || options.missing == Some(Missing::Drop);
    let goes_by_position = options.join == Join::Position || (view.is_numbered && !may_leave_out);
    if !goes_by_position {
        return Ok(match_ids(&objects.ids, &view.ids));
    }
    if view.ids.len() != count {
        let found = counted(view.ids.len(), "object", "objects");
        let error = invalid_data!(
            "it has {found} and {name} has {count}, so they cannot be matched by position"
        );
        return Err(error.or("give both the same ids"));
    }
    Ok((0..count).map(Some).collect())
}

//! The rules that refuse a table which is not what it would be taken for.
//!
//! A rule looks at structure, and either finds enough evidence to refuse or says nothing. Its message names the
//! option that gives the right reading. Saying that the rows are points switches all of them off.

mod annotation;
mod features;
mod long;
mod profile;
mod square;
mod text;
mod totals;
mod view;

use sch_base::Result;
pub(super) use square::{require_no_identities, require_points};
pub(super) use text::{require_no_lost_columns, require_rows_of_objects};
use view::View;

use super::reading::Reading;
use crate::dataset::{Dataset, Objects};

/// Checks that a table has a row for each object, and that each of its columns is a feature.
///
/// # Errors
/// If its numbers show otherwise.
pub fn judge(dataset: &Dataset) -> Result<()> {
    judge_as_read(dataset, &Reading::default())
}

/// The same, without the rules that the user's options have answered.
pub(super) fn judge_as_read(dataset: &Dataset, reading: &Reading) -> Result<()> {
    if !reading.may_refuse_rows() {
        return Ok(());
    }
    let Some(view) = View::of(dataset) else { return Ok(()) };
    let columns_are_chosen = !reading.picked.is_empty() || !reading.long.is_empty();
    match &dataset.objects {
        Objects::Sets(_) if columns_are_chosen => return Ok(()),
        Objects::Sets(_) => return features::require_measurements(&view, reading),
        Objects::Sparse(_) => return totals::require_one_rank(&view),
        Objects::Points(points) => require_points(points)?,
        _ => {}
    }
    totals::require_no_summaries(&view)?;
    totals::require_one_rank(&view)?;
    if view.about.conventions.transposes_tables {
        annotation::require_samples(&view)?;
    }
    if !columns_are_chosen {
        long::require_wide(&view)?;
        features::require_measurements(&view, reading)?;
    }
    Ok(())
}

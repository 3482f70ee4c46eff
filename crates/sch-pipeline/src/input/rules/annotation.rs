//! Columns of a transposed table that describe its rows, and are no samples, such as the lengths of genes.

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::view::{View, as_it_is, rises};
use crate::dataset::{listed, select};

/// A sign counts if a sample would show it by chance less often than this.
const CHANCE: f64 = 0.01;
/// The objects that are looked at, at each end.
const EDGE: usize = 8;

pub(super) fn require_samples(view: &View<'_>) -> Result<()> {
    let from_the_front =
        (0..view.rows).take(EDGE).take_while(|&i| is_unlike(view, i, i + 1..view.rows));
    let mut suspects = Vec::from_iter(from_the_front);
    let last = view.rows - 1;
    suspects.extend(is_unlike(view, last, suspects.len()..last).then_some(last));
    if suspects.is_empty() {
        return Ok(());
    }
    let names = select(&view.about.ids, &suspects);
    let error = invalid_data!(
        "the numbers under {} are unlike the other samples, and seem to describe the rows",
        listed(&names)
    );
    let as_names = Setting::Ids.to(&names[0]).after("").then("if they name them");
    Err(error.or(Setting::Drop.to(names.join(","))).or(as_names).or(as_it_is()))
}

/// Whether an object is unlike the later half of the `others`, which lies beyond any further annotations.
fn is_unlike(view: &View<'_>, object: usize, others: std::ops::Range<usize>) -> bool {
    let samples =
        Vec::from_iter(others.clone().rev().take(others.len().div_ceil(2).clamp(2, EDGE)));
    let length = view.row(object).count();
    if samples.len() < 2 || length < 3 {
        return false;
    }
    let rises_alone =
        length >= 6 && rises(view.row(object)) && !samples.iter().any(|&i| rises(view.row(i)));
    // The sensors of a table of series may differ in any other way.
    if view.are_series {
        return rises_alone;
    }
    let numbers = || samples.iter().flat_map(|&i| view.row(i));
    let share_of_zeros =
        numbers().filter(|number| *number == 0.0).count() as f64 / numbers().count() as f64;
    let lacks_zeros = view.row(object).all(|number| number != 0.0)
        && (1.0 - share_of_zeros).powi(length as i32) < CHANCE;
    let largest = numbers().fold(0.0, f64::max);
    let lies_above = length >= 3 && view.row(object).all(|number| number > 3.0 * largest);
    rises_alone || lacks_zeros || lies_above
}

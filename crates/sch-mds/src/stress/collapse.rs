//! Ordinal maps that have degenerated.
//!
//! If every distance within some group is below every distance out of it, the order alone does not say how
//! large the group is. The stress then falls as the group shrinks, until it is a point.
//! One far outlier does that to all the other objects.
//!
//! Objects that truly lie close together are no such case, and neither is a small group whose order the map
//! keeps.

use sch_base::settings;
use sch_base::text::percent;
use sch_base::{Error, Matrix, invalid_data};

/// A pair that is closer than this share of the map's largest distance is drawn as one point.
const UNRESOLVED: f64 = 0.02;
/// Such a pair has collapsed if its share of the largest given distance is this many times greater.
const SHRINKAGE: f64 = 5.0;
/// A map with this share of its pairs collapsed is refused. Replicates that coincide are usually fewer.
const MOST_COLLAPSED: f64 = 0.1;
/// A stress this low may be owed to the collapse, so a smaller share of collapsed pairs is then refused.
const LOW_STRESS: f64 = 0.01;
const MOST_COLLAPSED_AT_LOW_STRESS: f64 = 0.03;
/// Pairs whose own stress is below this are in the right order, so nothing was gained by shrinking them.
const KEPT_ORDER: f64 = 1e-5;
/// Fewer pairs than a triangle has are no group.
const FEWEST_PAIRS: usize = 3;

// The columns of Shepard's table, which has a row for each pair.
const GIVEN: usize = 0;
const ON_MAP: usize = 1;
const DISPARITY: usize = 2;

/// The error for a map that has collapsed, or else nothing.
pub(super) fn refusal(shepard: &Matrix, stress: f64) -> Option<Error> {
    let largest = |column: usize| shepard.iter_rows().map(|pair| pair[column]).fold(0.0, f64::max);
    let largest_given = largest(GIVEN);
    let largest_on_map = largest(ON_MAP);
    let has_collapsed = |pair: &&[f64]| {
        let share_on_map = pair[ON_MAP] / largest_on_map;
        share_on_map < UNRESOLVED && SHRINKAGE * share_on_map < pair[GIVEN] / largest_given
    };
    let collapsed = shepard.iter_rows().filter(has_collapsed);
    let count = collapsed.clone().count();
    let misfit: f64 = collapsed.clone().map(|pair| (pair[ON_MAP] - pair[DISPARITY]).powi(2)).sum();
    let size: f64 = collapsed.map(|pair| pair[ON_MAP].powi(2)).sum();
    let keeps_order = misfit < KEPT_ORDER.powi(2) * size;

    let share = count as f64 / shepard.rows() as f64;
    let limit = if stress < LOW_STRESS { MOST_COLLAPSED_AT_LOW_STRESS } else { MOST_COLLAPSED };
    let are_few = count < FEWEST_PAIRS || share < limit;
    if are_few || keeps_order {
        return None;
    }
    let error = invalid_data!(
        "the ordinal map collapses: some objects lie so far from the rest that the stress falls as groups \
         shrink to points, and {} of the pairs are drawn on top of each other",
        percent(share)
    );
    Some(error.or(settings::STRESS.to("metric")).or("map each group alone, without any outlier"))
}

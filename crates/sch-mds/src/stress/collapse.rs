//! Ordinal maps that have degenerated.
//!
//! If every distance within some group is below every distance out of it, the order alone does not say how
//! large the group is. The stress then falls as the group shrinks, until it is a point.
//! One far outlier does that to all the other objects.
//!
//! Objects that truly lie close together are no such case, and neither is a small group whose order the map
//! keeps.

use sch_base::text::percent;
use sch_base::way_out::Setting;
use sch_base::{Error, Matrix, invalid_data};

/// A pair that is closer than this share of the map's largest distance is drawn as one point.
const UNRESOLVED: f64 = 0.02;
/// Such a pair has collapsed if its share of the largest given distance is this many times greater.
const SHRINKAGE: f64 = 5.0;
/// A map with this share of its pairs collapsed is refused. Replicates that coincide are usually fewer.
const MOST_COLLAPSED: f64 = 0.1;
/// The share at which it is refused if its stress is below [`FLATTERING_STRESS`], which the collapse has bought.
const MOST_COLLAPSED_IF_FLATTERED: f64 = 0.03;
const FLATTERING_STRESS: f64 = 0.01;
/// Pairs whose own stress is below this are in the right order, so nothing was gained by shrinking them.
const KEPT_ORDER: f64 = 1e-5;
/// Fewer pairs than a triangle has are no group.
const FEWEST_PAIRS: usize = 3;

/// The error for a collapsed map. `shepard` has each pair's given distance, that on the map, and its disparity.
pub(super) fn refusal(shepard: &Matrix, stress: f64) -> Option<Error> {
    let largest = |column: usize| shepard.iter_rows().map(|pair| pair[column]).fold(0.0, f64::max);
    let largest_given = largest(0);
    let largest_on_map = largest(1);
    let has_collapsed = |pair: &&[f64]| {
        let share_on_map = pair[1] / largest_on_map;
        share_on_map < UNRESOLVED && SHRINKAGE * share_on_map < pair[0] / largest_given
    };
    let collapsed = shepard.iter_rows().filter(has_collapsed);
    let count = collapsed.clone().count();
    let misfit: f64 = collapsed.clone().map(|pair| (pair[1] - pair[2]).powi(2)).sum();
    let size: f64 = collapsed.map(|pair| pair[1].powi(2)).sum();
    let keeps_order = misfit < KEPT_ORDER.powi(2) * size;

    let share = count as f64 / shepard.rows() as f64;
    let limit =
        if stress < FLATTERING_STRESS { MOST_COLLAPSED_IF_FLATTERED } else { MOST_COLLAPSED };
    if count < FEWEST_PAIRS || share < limit || keeps_order {
        return None;
    }
    let error = invalid_data!(
        "the ordinal map collapses: some objects lie so far from the rest that the stress falls as groups \
         shrink to points, and {} of the pairs are drawn on top of each other",
        percent(share)
    );
    Some(error.or(Setting::Stress.to("metric")).or("map each group alone, without any outlier"))
}

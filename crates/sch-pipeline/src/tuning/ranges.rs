//! The grid of values that each slot takes.

use std::ops::RangeInclusive;

use sch_base::number::Number;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Pairwise, Quantity, Result, invalid_data};

use super::plan::{Place, Plan, Slot};
use super::supervision::Supervision;
use crate::dataset::Dataset;
use crate::measures::{Bound, median};
use crate::spec::Auto;

/// The number of objects from which a scale is taken.
pub(super) const SAMPLE: usize = 24;
/// The counts that `knn:auto` tries. Odd ones rule out a tie between two classes.
const NEIGHBOUR_COUNTS: [u8; 10] = [1, 3, 5, 7, 9, 13, 17, 23, 31, 45];
/// The scales whose squares, times any factor of a grid, are still finite.
const USABLE_SCALES: RangeInclusive<f64> = 1e-140..=1e140;

/// A slot with its values, which are still to be multiplied by this power of the median squared distance.
pub(super) struct Grid {
    pub slot: Slot,
    pub values: Vec<f64>,
    pub power: i32,
}

/// A grid for each of the plan's slots, in their order.
pub(super) fn grids(
    plan: &Plan,
    dataset: &Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Vec<Grid>> {
    let mut grids: Vec<Grid> =
        plan.slots().into_iter().map(|slot| Grid { slot, values: vec![1.0], power: 0 }).collect();
    // A range that goes by the costs needs the other slots filled, so it comes last.
    let mut order: Vec<usize> = (0..grids.len()).collect();
    order.sort_by_key(|&k| {
        matches!(grids[k].slot.place, Place::Measure(Auto::TimesCost(..) | Auto::OverCost(..)))
    });
    let objects = (0..dataset.objects.count()).filter(|&i| supervision.weight(i) > 0.0).count();
    for k in order {
        let Slot { place, owner, number, is_whole, .. } = grids[k].slot;
        let cost_at = |value: f64| {
            let mut middles = Vec::from_iter(grids.iter().map(Grid::middle));
            middles[k] = value;
            median_cost(&plan.filled(&middles), dataset, supervision, cx)
        };
        grids[k].values = match (number, place) {
            (Number::Range(low, high), Place::Method) => neighbours_between(low, high, objects),
            (Number::Range(low, high), _) => spaced(low, high, is_whole),
            (_, Place::Measure(auto)) => {
                let (scale, low, high) = match (auto, &plan.recipe.measure) {
                    (Auto::TimesCost(low, high), _) => (cost_at(0.0)?, low, high),
                    (Auto::OverCost(low, high), _) => (cost_at(1.0)?.recip(), low, high),
                    (Auto::Between(low, high), _) => (1.0, low, high),
                    (Auto::Scaled(scale), Some(measure)) => {
                        let prepared = plan.recipe.prepared(dataset, cx)?;
                        let objects = prepared.objects.select(supervision.order.get()?, cx)?;
                        let objects = measure.without_masses(objects, &prepared.description)?;
                        scale(&objects, &measure.arguments)?
                    }
                    (Auto::Scaled(_), None) => continue,
                };
                spaced(rounded(usable(scale)? * low), rounded(scale * high), is_whole)
            }
            (_, Place::Method) => usual_neighbours(objects),
            (_, Place::Transform(_)) => {
                let (values, power) = of_transform(owner);
                grids[k].power = power;
                values
            }
        };
    }
    Ok(grids)
}

impl Grid {
    fn middle(&self) -> f64 {
        self.values[self.values.len() / 2]
    }
}

/// The range, cut to the counts that so many objects allow, unless that leaves nothing of it.
fn neighbours_between(low: f64, high: f64, objects: usize) -> Vec<f64> {
    let fewest = low.max(1.0);
    let most = high.min(objects as f64 - 1.0);
    if fewest < most { spaced(fewest, most, true) } else { spaced(low, high, true) }
}

/// One neighbour, and the usual counts below half of the objects.
fn usual_neighbours(objects: usize) -> Vec<f64> {
    let is_allowed = |&count: &u8| count == 1 || 2 * usize::from(count) < objects;
    NEIGHBOUR_COUNTS.into_iter().filter(is_allowed).map(f64::from).collect()
}

/// The values for a transformation's parameter, and the power of a squared distance that is their unit.
fn of_transform(name: &str) -> (Vec<f64>, i32) {
    let tenths =
        |last: u32| [0.05].into_iter().chain((1..=last).map(|k| f64::from(k) / 10.0)).collect();
    match name {
        "gaussian" => (spaced(0.01, 1000.0, false), -1),
        "log" | "rational" => (spaced(1e-4, 100.0, false), 1),
        "power" | "dagum" => (tenths(10), 0),
        "unchecked-power" => (tenths(20), 0),
        _ => (spaced(1e-3, 1e3, false), 0),
    }
}

/// Four values to a decade, and from 9 to 25 in all, with both ends as they are.
pub(super) fn spaced(low: f64, high: f64, is_whole: bool) -> Vec<f64> {
    /// Where the logarithms of a range of whole numbers from 0 start: just short of rounding to 1.
    const ABOVE_ZERO: f64 = 0.4;
    let start = if low == 0.0 { ABOVE_ZERO } else { low }.abs().log10();
    let decades = high.abs().log10() - start;
    let steps = ((4.0 * decades.abs()).round() as usize).clamp(8, 24);
    let inner = (1..steps).map(|step| {
        rounded(low.signum() * 10f64.powf(start + decades * step as f64 / steps as f64))
    });
    let values =
        [low].into_iter().chain(inner.filter(|value| (low..high).contains(value))).chain([high]);
    let mut values: Vec<f64> =
        values.map(|value| if is_whole { value.round() } else { value }).collect();
    values.dedup();
    values
}

/// Three digits, so that the spec that is reported is the one that was used.
pub(super) fn rounded(value: f64) -> f64 {
    // A value such as 1/32 lies halfway, where its last bits must not decide.
    let steadied: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    format!("{steadied:.2e}").parse().unwrap_or(value)
}

/// Refuses a scale that would take the parameters out of their range.
pub(super) fn usable(scale: f64) -> Result<f64> {
    if USABLE_SCALES.contains(&scale) {
        return Ok(scale);
    }
    Err(invalid_data!("the data's scale of {scale:.0e} is beyond the reach of auto")
        .or("change the unit"))
}

/// The median, over the objects of a sample, of their median squared distance to all the objects.
pub(super) fn median_squared_distance(
    source: &dyn Pairwise,
    sample: &[usize],
    cx: &Context,
) -> Result<f64> {
    let medians = reduce_rows(source, sample, 1, cx, |_, strip, medians| {
        for (of_row, row) in medians.iter_mut().zip(strip.iter_rows()) {
            *of_row = if row.iter().any(|value| *value > 0.0) { median(row.to_vec()) } else { 0.0 };
        }
        Ok(())
    })?;
    Ok(median(medians.into_vec()))
}

/// The median of `c(x, y) − (c(x, x) + c(y, y))/2` over the pairs of a sample.
fn median_cost(
    plan: &Plan,
    dataset: &Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<f64> {
    let Dataset { description, objects } = dataset.select(&supervision.sample(SAMPLE)?, cx)?;
    let n = objects.count();
    let named = |error: sch_base::Error| error.with_ids(&description.ids);
    let fit = plan.recipe.fit(objects, &description, cx).map_err(named)?;
    let Bound::Costs(costs) = fit.bound else { return Ok(1.0) };
    let costs = costs.table(Quantity::Cost, None, 0..n, cx).map_err(named)?;
    let pairs = (0..n).flat_map(|i| (0..n).map(move |j| (i, j)));
    Ok(median(pairs.map(|(i, j)| costs[(i, j)] - 0.5 * (costs[(i, i)] + costs[(j, j)])).collect()))
}

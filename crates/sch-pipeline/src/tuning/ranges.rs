//! The values that each slot takes.

use sch_base::number::Number;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Pairwise, Quantity, Result, invalid_data};

use super::lesson::Lesson;
use super::plan::{Place, Plan, Slot};
use crate::dataset::Dataset;
use crate::measures::{Bound, median};
use crate::spec::Auto;

/// The number of objects from which a scale is taken.
pub(super) const SAMPLE: usize = 24;

/// A slot with its values, which are still to be multiplied by this power of the median squared distance.
pub(super) struct Axis {
    pub slot: Slot,
    pub values: Vec<f64>,
    pub power: i32,
}

pub(super) fn axes(
    plan: &Plan,
    dataset: &Dataset,
    lesson: Lesson<'_>,
    cx: &Context,
) -> Result<Vec<Axis>> {
    let mut axes: Vec<Axis> =
        plan.slots().into_iter().map(|slot| Axis { slot, values: vec![1.0], power: 0 }).collect();
    // A range that goes by the costs needs the other slots filled, so it comes last.
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&k| {
        matches!(axes[k].slot.place, Place::Measure(Auto::TimesCost(..) | Auto::OverCost(..)))
    });
    let n = (0..dataset.objects.count()).filter(|&object| lesson.weight(object) > 0.0).count();
    for k in order {
        let Slot { place, owner, number, is_whole, .. } = axes[k].slot;
        let with_value = |value: f64| {
            let middles = axes.iter().enumerate().map(|(own, axis)| {
                if own == k { value } else { axis.values[axis.values.len() / 2] }
            });
            plan.filled(&Vec::from_iter(middles))
        };
        let tenths =
            |last: u32| [0.05].into_iter().chain((1..=last).map(|k| f64::from(k) / 10.0)).collect();
        (axes[k].values, axes[k].power) = match (number, place) {
            (Number::Range(low, high), Place::Method)
                if low.max(1.0) < high.min(n as f64 - 1.0) =>
            {
                (spaced(low.max(1.0), high.min(n as f64 - 1.0), true), 0)
            }
            (Number::Range(low, high), _) => (spaced(low, high, is_whole), 0),
            (_, Place::Measure(auto)) => {
                let (scale, low, high) = match (auto, &plan.recipe.measure) {
                    (Auto::TimesCost(low, high), _) => {
                        (median_cost(&with_value(0.0), dataset, lesson, cx)?, low, high)
                    }
                    (Auto::OverCost(low, high), _) => {
                        (median_cost(&with_value(1.0), dataset, lesson, cx)?.recip(), low, high)
                    }
                    (Auto::Between(low, high), _) => (1.0, low, high),
                    (Auto::Scaled(scale), Some(measure)) => {
                        let prepared = plan.recipe.prepared(dataset, cx)?;
                        let objects = prepared.objects.select(lesson.order, cx)?;
                        let objects = measure.without_masses(objects, &prepared.description)?;
                        scale(&objects, &measure.arguments)?
                    }
                    (Auto::Scaled(_), None) => continue,
                };
                (spaced(rounded(usable(scale)? * low), rounded(scale * high), is_whole), 0)
            }
            // Odd numbers of neighbours rule out a tie between two groups.
            (_, Place::Method) => {
                let usual = [1u8, 3, 5, 7, 9, 13, 17, 23, 31, 45].into_iter();
                (
                    usual
                        .filter(|&count| count == 1 || 2 * usize::from(count) < n)
                        .map(f64::from)
                        .collect(),
                    0,
                )
            }
            (_, Place::Transform(_)) => match owner {
                "gaussian" => (spaced(0.01, 1000.0, false), -1),
                "log" | "rational" => (spaced(1e-4, 100.0, false), 1),
                "power" | "dagum" => (tenths(10), 0),
                "unchecked-power" => (tenths(20), 0),
                _ => (spaced(1e-3, 1e3, false), 0),
            },
        };
    }
    Ok(axes)
}

/// Four values to a decade, and from 9 to 25 in all, with both ends as they are.
pub(super) fn spaced(low: f64, high: f64, is_whole: bool) -> Vec<f64> {
    let start = if low == 0.0 { 0.4 } else { low }.abs().log10();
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
    let fault = || {
        invalid_data!("the data's scale of {scale:.0e} is beyond the reach of auto")
            .or("change the unit")
    };
    Some(scale).filter(|scale| (1e-140..=1e140).contains(scale)).ok_or_else(fault)
}

/// From the objects of a sample to all.
pub(super) fn median_squared_distance(
    source: &dyn Pairwise,
    sample: &[usize],
    cx: &Context,
) -> Result<f64> {
    let medians = reduce_rows(source, sample, 1, cx, |_, strip, medians| {
        for (own, row) in medians.iter_mut().zip(strip.iter_rows()) {
            *own = if row.iter().any(|value| *value > 0.0) { median(row.to_vec()) } else { 0.0 };
        }
        Ok(())
    })?;
    Ok(median(medians.into_vec()))
}

/// The median of the costs less their diagonal.
fn median_cost(plan: &Plan, dataset: &Dataset, lesson: Lesson<'_>, cx: &Context) -> Result<f64> {
    let Dataset { description, objects } = dataset.select(&lesson.sample(SAMPLE), cx)?;
    let (n, named) = (objects.count(), |error: sch_base::Error| error.with_ids(&description.ids));
    let fit = plan.recipe.fit(objects, &description, cx).map_err(named)?;
    let Bound::Costs(costs) = fit.bound else { return Ok(1.0) };
    let costs = costs.table(Quantity::Cost, None, 0..n, cx).map_err(named)?;
    let pairs = (0..n).flat_map(|i| (0..n).map(move |j| (i, j)));
    Ok(median(pairs.map(|(i, j)| costs[(i, j)] - 0.5 * (costs[(i, i)] + costs[(j, j)])).collect()))
}

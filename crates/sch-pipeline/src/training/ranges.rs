//! The values that a slot takes, and the scales of the data that `auto` goes by.

use sch_base::invalid_data;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::squared_distance;
use sch_combinatorial::Gak;
use sch_core::{Context, Pairwise, Quantity, Result};

use super::slots::Slot;
use crate::{Dataset, Measure};

/// The objects from which a scale is taken.
const SAMPLE: usize = 24;

/// Four values to a decade, and from 9 to 25 in all, with both ends as they are.
pub(super) fn spaced((low, high): (f64, f64), whole: bool) -> Vec<f64> {
    let start = if low == 0.0 { 0.4 } else { low };
    let decades = high.abs().log10() - start.abs().log10();
    let steps = ((4.0 * decades.abs()).round() as usize).clamp(8, 24);
    let inner = (1..steps).map(|step| {
        rounded(
            low.signum() * 10f64.powf(start.abs().log10() + decades * step as f64 / steps as f64),
        )
    });
    let values =
        [low].into_iter().chain(inner.filter(|value| (low..high).contains(value))).chain([high]);
    let mut values: Vec<f64> =
        values.map(|value| if whole { value.round() } else { value }).collect();
    values.dedup();
    values
}

/// Three digits, so that the spec that is reported is the one that was used.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// For `auto` in a transformation: the values, and the power of the median squared distance that they
/// are multiplied by.
pub(super) fn of_transformation(slot: &Slot) -> (Vec<f64>, i32) {
    let tenths =
        |last: u32| [0.05].into_iter().chain((1..=last).map(|k| f64::from(k) / 10.0)).collect();
    match slot.name.as_str() {
        "gaussian" => (spaced((0.01, 1000.0), false), -1),
        "log" | "rational" => (spaced((1e-4, 100.0), false), 1),
        "power" | "dagum" => (tenths(10), 0),
        "unchecked-power" => (tenths(20), 0),
        _ => (spaced((1e-3, 1e3), false), 0),
    }
}

/// Whether the range of `auto` goes by the costs themselves, and so needs the other slots filled.
pub(super) fn goes_by_costs(slot: &Slot) -> bool {
    slot.range.is_none() && ["temperature", "gamma", "t"].contains(&slot.key.as_str())
}

/// For `auto` in a measure. `with_value` gives the measure with a value in the slot.
pub(super) fn of_measure(
    slot: &Slot,
    with_value: impl Fn(f64) -> Result<Measure>,
    dataset: &Dataset,
    seed: u64,
    cx: &Context,
) -> Result<Vec<f64>> {
    let longest = || {
        dataset
            .objects
            .as_matrices()
            .map(|all| all.iter().map(|one| one.rows()).max().unwrap_or(0).max(2) as f64)
    };
    let (scale, low, high) = match slot.key.as_str() {
        "sigma" => {
            (Gak::fitted(dataset.objects.as_matrices()?)?.sigma(), 10f64.powf(-1.5), 10f64.sqrt())
        }
        "band" => (1.0, 0.0, (longest()? / 2.0).ceil()),
        "triangle" => (longest()?, 0.02, 2.0),
        "temperature" | "gamma" => (median_cost(with_value(0.0)?, dataset, seed, cx)?, 0.003, 3.0),
        "t" => (median_cost(with_value(1.0)?, dataset, seed, cx)?.recip(), 0.03, 30.0),
        "eta" => (median_gap(dataset)?, 1e-3, 100.0),
        "unmatched" if with_value(1.0)?.to_string().contains("squared") => {
            (median_gap(dataset)?, 0.01, 10.0)
        }
        "unmatched" => (median_gap(dataset)?.sqrt(), 0.03, 3.0),
        "total" => (1.0, 2.0, 32.0),
        "orders" => (1.0, 1.0, 64.0),
        "open" => (1.0, 1.0, 32.0),
        "extend" => (1.0, 0.03, 3.0),
        "mismatch" => (1.0, -10.0, -0.1),
        _ => (1.0, 0.1, 10.0),
    };
    let scale = usable(scale)?;
    Ok(spaced((rounded(scale * low), rounded(scale * high)), slot.is_whole()))
}

/// Refuses a scale that would take the parameters out of their range.
pub(super) fn usable(scale: f64) -> Result<f64> {
    if (1e-140..=1e140).contains(&scale) {
        return Ok(scale);
    }
    Err(invalid_data!(
        "the data's scale of {scale:.0e} is beyond the reach of auto; change the unit"
    ))
}

fn evenly(count: usize, most: usize) -> Vec<usize> {
    (0..count.min(most)).map(|k| k * count / count.min(most)).collect()
}

/// The median of the values above 0, or else 1.
fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> =
        values.into_iter().filter(|value| *value > 0.0 && value.is_finite()).collect();
    let middle = values.len() / 2;
    if values.is_empty() { 1.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

pub(super) fn median_squared_distance(source: &dyn Pairwise, cx: &Context) -> Result<f64> {
    let medians =
        reduce_rows(source, &evenly(source.objects(), SAMPLE), 1, cx, |_, strip, medians| {
            let of_row = |row: &[f64]| {
                if row.iter().any(|value| *value > 0.0) { median(row.iter().copied()) } else { 0.0 }
            };
            medians.iter_mut().zip(strip.iter_rows()).for_each(|(own, row)| *own = of_row(row));
            Ok(())
        })?;
    Ok(median(medians.into_vec()))
}

/// Of the costs less their diagonal.
fn median_cost(measure: Measure, dataset: &Dataset, seed: u64, cx: &Context) -> Result<f64> {
    let Measure::Cost(measure) = measure else { return Ok(1.0) };
    let Dataset { description, objects } =
        dataset.select(&evenly(dataset.objects.len(), SAMPLE), cx)?;
    let n = objects.len();
    let costs = measure
        .fit(objects, &description, seed, cx)
        .and_then(|(comparison, _)| comparison.table(Quantity::Cost, None, 0..n, cx));
    let costs = costs.map_err(|error| error.with_ids(&description.ids))?;
    Ok(median(
        (0..n * n)
            .map(|k| (k / n, k % n))
            .map(|(i, j)| costs[(i, j)] - 0.5 * (costs[(i, i)] + costs[(j, j)])),
    ))
}

/// The median squared distance between the points of the sets.
fn median_gap(dataset: &Dataset) -> Result<f64> {
    let all: Vec<&[f64]> =
        dataset.objects.as_matrices()?.iter().flat_map(|set| set.iter_rows()).collect();
    let some = evenly(all.len(), 300);
    Ok(median(
        some.iter()
            .flat_map(|&i| some.iter().map(move |&j| (i, j)))
            .map(|(i, j)| squared_distance(all[i], all[j])),
    ))
}

//! Tables of raw costs, and what they share with a kernel space.

use super::cost::{Cost, checked, finite};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::matrix::Matrix;
use crate::resources::budget::afford;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::Tile;
use crate::symmetry::mirror_lower;
use crate::tiles::evaluate::store;
use crate::way_out::Cause;
use crate::{invalid_data, invalid_parameter};

/// A number that a [`Cost`] gives for a pair, before any geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// The cost itself.
    Cost,
    /// `ln K = −cost/T`.
    LogKernel,
    /// `k̂ = K_xy/√(K_xx·K_yy)`.
    NormalisedKernel,
}

/// A quantity for each of `rows` with each of `columns`. If both are the same slice, only half of
/// the table is computed.
///
/// # Errors
/// If the cost fails or is NaN, a kernel is asked for at temperature 0, or the work is
/// beyond a budget. An error about a single object of `columns` starts with "columns".
pub fn tabulate<C: Cost>(
    cost: &C,
    quantity: Quantity,
    rows: &[C::Object],
    columns: &[C::Object],
    cx: &Context,
) -> Result<Matrix> {
    let temperature = temperature(cost)?;
    if temperature == 0.0 && quantity != Quantity::Cost {
        return Err(invalid_parameter!(
            "there is no kernel at temperature 0; raise the temperature"
        ));
    }
    let (left, symmetric) = (prepare_all(cost, rows)?, std::ptr::eq(rows, columns));
    let right = (!symmetric).then(|| prepare_all(cost, columns).map_err(in_columns)).transpose()?;
    let right = right.as_ref().unwrap_or(&left);
    let work = admit_all(cost, &left, right, cx)?;
    let reach = |row_end: usize| if symmetric { row_end } else { right.len() };
    let mut table = store(0..left.len(), right.len(), work, &reach, cx, &|tile| {
        fill_costs(cost, &left, right, tile, cx)
    })?;
    if symmetric {
        mirror_lower(&mut table, cx)?;
    }

    let (own, other) = match quantity {
        Quantity::Cost => return Ok(table),
        Quantity::LogKernel => (vec![0.0; left.len()], vec![0.0; right.len()]),
        Quantity::NormalisedKernel => {
            (own_costs(cost, &left, cx)?, own_costs(cost, right, cx).map_err(in_columns)?)
        }
    };
    for (i, own) in own.iter().enumerate() {
        for (j, (entry, other)) in table.row_mut(i).iter_mut().zip(&other).enumerate() {
            let logarithm = (0.5 * own + 0.5 * other - *entry) / temperature;
            *entry = if quantity == Quantity::LogKernel { logarithm } else { logarithm.exp() };
            if *entry == f64::INFINITY {
                return Err(
                    invalid_data!("the kernel overflows; raise the temperature").at_pair(i, j)
                );
            }
        }
    }
    Ok(table)
}

fn in_columns(error: Error) -> Error {
    error.within("columns").because(Cause::InColumns)
}

pub(super) fn temperature(cost: &impl Cost) -> Result<f64> {
    match cost.temperature() {
        temperature if (0.0..f64::INFINITY).contains(&temperature) => Ok(temperature),
        other => {
            Err(invalid_parameter!("a temperature must be finite and not negative, unlike {other}"))
        }
    }
}

pub(super) fn prepare_all<C: Cost>(cost: &C, objects: &[C::Object]) -> Result<Vec<C::Prepared>> {
    if objects.is_empty() {
        return Err(invalid_data!("there are no objects"));
    }
    objects
        .iter()
        .enumerate()
        .map(|(i, object)| cost.prepare(object).map_err(|error| error.at_object(i)))
        .collect()
}

/// Calls [`Cost::admit`] on each row with an evenly spaced sample of the columns, and returns the
/// mean work of a pair. The other pairs are checked when their tile is filled.
pub(super) fn admit_all<C: Cost>(
    cost: &C,
    rows: &[C::Prepared],
    columns: &[C::Prepared],
    cx: &Context,
) -> Result<f64> {
    let step = (rows.len().saturating_mul(columns.len()) / 50_000).clamp(1, columns.len());
    let (mut total, mut count) = (0.0, 0.0);
    for (i, x) in rows.iter().enumerate() {
        for (j, y) in columns.iter().enumerate().step_by(step) {
            total += cost.admit(x, y, cx).map_err(|error| {
                if std::ptr::eq(x, y) { error.at_object(i) } else { error.at_pair(i, j) }
            })?;
            count += 1.0;
        }
    }
    Ok(total / count)
}

pub(super) fn own_costs<C: Cost>(
    cost: &C,
    objects: &[C::Prepared],
    cx: &Context,
) -> Result<Vec<f64>> {
    let admit = |(i, x)| cost.admit(x, x, cx).map_err(|error| error.at_object(i));
    let work: f64 = objects.iter().enumerate().map(admit).sum::<Result<_>>()?;
    afford(cx, work, format_args!("comparing {} objects with themselves", objects.len()), "")?;
    let task = Task::start(cx, "preparing", objects.len() as u64)?;
    let jobs = blocks(objects.len(), objects.len().div_ceil(256));
    let parts = parallel::map(cx, jobs, |some| {
        let own = |i: usize| {
            checked(cost.cost(&objects[i], &objects[i], cx))
                .and_then(finite)
                .map_err(|error| error.at_object(i))
        };
        let costs = some.clone().map(own).collect::<Result<Vec<f64>>>()?;
        task.advance(some.len() as u64).map(|()| costs)
    })?;
    Ok(parts.concat())
}

/// Fills a tile with costs. Each batch of one object against many runs along the tile's longer
/// side, which keeps the most SIMD lanes busy.
pub(super) fn fill_costs<C: Cost>(
    cost: &C,
    rows: &[C::Prepared],
    columns: &[C::Prepared],
    tile: &mut Tile<'_>,
    cx: &Context,
) -> Result<()> {
    let (indices, range) = (tile.rows(), tile.columns());
    for (&i, j) in indices.iter().flat_map(|i| range.clone().map(move |j| (i, j))) {
        cost.admit(&rows[i], &columns[j], cx).map_err(|error| error.at_pair(i, j))?;
    }
    if indices.len() <= range.len() {
        let others: Vec<_> = columns[range.clone()].iter().collect();
        for (i, entries) in tile.rows_mut() {
            entries.copy_from_slice(&batch(cost, &rows[i], &others, |k| (i, range.start + k), cx)?);
        }
        return Ok(());
    }
    let others: Vec<_> = indices.iter().map(|&i| &rows[i]).collect();
    for j in range.clone() {
        let costs = batch(cost, &columns[j], &others, |k| (indices[k], j), cx)?;
        tile.rows_mut().zip(costs).for_each(|((_, entries), cost)| entries[j - range.start] = cost);
    }
    Ok(())
}

fn batch<C: Cost>(
    cost: &C,
    x: &C::Prepared,
    others: &[&C::Prepared],
    pair: impl Fn(usize) -> (usize, usize),
    cx: &Context,
) -> Result<Vec<f64>> {
    let fault = match cost.costs(x, others, cx) {
        Ok(costs) if costs.len() != others.len() => {
            return Err(invalid_data!(
                "a batch of {} objects got {} costs",
                others.len(),
                costs.len()
            ));
        }
        Ok(costs) if costs.iter().all(|cost| *cost > f64::NEG_INFINITY) => return Ok(costs),
        Ok(_) => invalid_data!("a cost is no number; check the data and the ground costs"),
        Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
        Err(error) => error,
    };
    // The batch failed as a whole. Repeat it pair by pair, to name the pair in the error.
    for (k, y) in others.iter().enumerate() {
        checked(cost.cost(x, y, cx)).map_err(|error| error.at_pair(pair(k).0, pair(k).1))?;
    }
    Err(fault)
}

//! Tables of raw costs, and what they share with a kernel space.

use super::cost::{Cost, checked, finite};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::matrix::Matrix;
use crate::resources::budget::{Lease, afford, holding, over_memory, room, sharing};
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::{Tile, Tiling};
use crate::tiles::evaluate::{store, store_symmetric};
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
    let ((left, _lease), symmetric) = (prepare_all(cost, rows, cx)?, std::ptr::eq(rows, columns));
    let right =
        (!symmetric).then(|| prepare_all(cost, columns, cx).map_err(in_columns)).transpose()?;
    let right = right.as_ref().map_or(&left, |(right, _)| right);
    // The rows may be some of the columns.
    let shift = columns.iter().position(|column| std::ptr::eq(column, &rows[0]));
    let pairs = Pairs { cost, rows: &left, columns: right, shift, own_costs: &[] };
    let (work, refusal) = pairs.admit_all(cx)?;
    refusal.map_or(Ok(()), Err)?;
    let _scratch = Lease::new(cx, 0.0, pairs.scratch());
    cost.require_scale(&right.iter().chain(&left).collect::<Vec<_>>(), false)?;
    let fill = &|tile: &mut Tile<'_>, cx: &Context| pairs.fill(tile, cx);
    let mut table = match symmetric {
        true => store_symmetric(left.len(), work, Tiling::Batches, cx, fill)?,
        false => {
            store(0..left.len(), right.len(), work, Tiling::Batches, &|_| right.len(), cx, fill)?
        }
    };
    let cx = &holding(cx, table.as_slice().len() as f64);

    let (own, other) = match quantity {
        Quantity::Cost => return Ok(table),
        Quantity::LogKernel => (vec![0.0; left.len()], vec![0.0; right.len()]),
        Quantity::NormalisedKernel if symmetric => {
            let own = (0..left.len()).map(|i| finite(table[(i, i)]).map_err(|e| e.at_object(i)));
            let own = own.collect::<Result<Vec<f64>>>()?;
            (own.clone(), own)
        }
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

/// The prepared objects, which count against the memory budget for as long as the lease is kept.
pub(super) fn prepare_all<C: Cost>(
    cost: &C,
    objects: &[C::Object],
    cx: &Context,
) -> Result<(Vec<C::Prepared>, Lease)> {
    if objects.is_empty() {
        return Err(invalid_data!("there are no objects"));
    }
    let (n, room) = (objects.len(), room(cx));
    // Each also has its own cost, and its place in a list of references.
    let mut values = n as f64 * (size_of::<C::Prepared>() as f64 / 8.0 + 2.0);
    let mut prepared = Vec::with_capacity(if values <= room { n } else { 0 });
    for (i, object) in objects.iter().enumerate() {
        let object = cost.prepare(object).map_err(|error| error.at_object(i))?;
        values += cost.footprint(&object) as f64 / 8.0;
        // Those that do not fit are only measured, so that the refusal can tell what all need.
        if values <= room {
            prepared.push(object);
        }
    }
    if prepared.len() < n {
        return Err(over_memory(cx, values, format_args!("preparing {n} objects"), "take fewer"));
    }
    Ok((prepared, Lease::new(cx, values, 0.0)))
}

pub(super) fn own_costs<C: Cost>(
    cost: &C,
    objects: &[C::Prepared],
    cx: &Context,
) -> Result<Vec<f64>> {
    let admit = |(i, x)| match cost.own_cost(x) {
        Some(_) => Ok(0.0),
        None => cost.admit(x, x, cx).map_err(|error| error.at_object(i)),
    };
    let work: f64 = objects.iter().enumerate().map(admit).sum::<Result<_>>()?;
    afford(cx, work, format_args!("comparing {} objects with themselves", objects.len()), "")?;
    let task = Task::start(cx, "preparing", objects.len() as u64)?;
    let jobs = blocks(objects.len(), objects.len().div_ceil(256));
    let unknown = objects.iter().filter(|x| cost.own_cost(x).is_none());
    let cx = &sharing(cx, 0.0, unknown.map(|x| cost.scratch(x, x)).fold(0.0, f64::max));
    let parts = parallel::map(cx, jobs, |some| {
        let own = |i: usize| {
            let x = &objects[i];
            checked(cost.own_cost(x).map_or_else(|| cost.cost(x, x, cx), Ok))
                .and_then(finite)
                .map_err(|error| error.at_object(i))
        };
        let costs = some.clone().map(own).collect::<Result<Vec<f64>>>()?;
        task.advance(some.len() as u64).map(|()| costs)
    })?;
    Ok(parts.concat())
}

/// The pairs of a table.
pub(super) struct Pairs<'a, C: Cost> {
    pub cost: &'a C,
    pub rows: &'a [C::Prepared],
    pub columns: &'a [C::Prepared],
    /// If the rows are among the columns, the column of the first.
    pub shift: Option<usize>,
    /// The cost of each row with itself, or nothing if these have not been computed.
    pub own_costs: &'a [f64],
}

impl<C: Cost> Pairs<'_, C> {
    /// The cost of a pair that need not be compared, because it is one object twice.
    fn known(&self, i: usize, j: usize) -> Option<f64> {
        self.shift.filter(|shift| i + shift == j)?;
        self.own_costs.get(i).copied().or_else(|| self.cost.own_cost(&self.rows[i]))
    }

    /// The work of a pair.
    fn admit(&self, i: usize, j: usize, cx: &Context) -> Result<f64> {
        if self.known(i, j).is_some() {
            return Ok(1.0);
        }
        let (x, y) = (&self.rows[i], &self.columns[j]);
        self.cost.admit(x, y, cx).map_err(|error| {
            if std::ptr::eq(x, y) { error.at_object(i) } else { error.at_pair(i, j) }
        })
    }

    /// Calls [`Cost::admit`] on each row with an evenly spaced sample of the columns. Returns the mean
    /// work of a pair, and the first refusal for a budget. The other pairs are checked when their tile
    /// is filled.
    pub fn admit_all(&self, cx: &Context) -> Result<(f64, Option<Error>)> {
        let (height, width) = (self.rows.len(), self.columns.len());
        let step = (height.saturating_mul(width) / 50_000).clamp(1, width);
        let (mut total, mut count, mut refusal) = (0.0, 0.0f64, None);
        for i in 0..height {
            // All rows meet the first column, which shows whether they match. For the work they
            // start at different columns, or one large object would stand for many.
            let start = i.wrapping_mul(7919).wrapping_add(i / step) % step;
            for j in (0..start.min(1)).chain((start..width).step_by(step)) {
                match self.admit(i, j, cx) {
                    Ok(work) if j >= start => (total, count) = (total + work, count + 1.0),
                    Ok(_) => {}
                    Err(error) if error.kind() == ErrorKind::OverBudget => {
                        refusal.get_or_insert(error);
                        break;
                    }
                    Err(error) => return Err(refusal.unwrap_or(error)),
                }
            }
        }
        Ok((total / count.max(1.0), refusal))
    }

    /// The numbers that a thread holds for the largest pair that is compared. They count twice,
    /// because its allocator often keeps the tables of the pair before.
    pub fn scratch(&self) -> f64 {
        let largest = |objects: &[C::Prepared], but: Option<usize>| {
            let sizes = objects.iter().map(|x| self.cost.scratch(x, x)).enumerate();
            sizes
                .filter(|(k, _)| Some(*k) != but)
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(k, _)| k)
        };
        let i = largest(self.rows, None).unwrap_or(0);
        let own = self.shift.map(|shift| i + shift).filter(|&j| self.known(i, j).is_some());
        match largest(self.columns, own) {
            Some(j) => 2.0 * self.cost.scratch(&self.rows[i], &self.columns[j]),
            None => 0.0,
        }
    }

    /// Fills a tile with costs. Each batch of one object against many runs along the tile's longer
    /// side, which keeps the most SIMD lanes busy.
    pub fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let (indices, range) = (tile.rows(), tile.columns());
        // Most tiles are off the diagonal, and need not look for it at each pair.
        if self.shift.is_some_and(|shift| !indices.iter().any(|i| range.contains(&(i + shift)))) {
            return Self { shift: None, ..*self }.fill(tile, cx);
        }
        for (&i, j) in indices.iter().flat_map(|i| range.clone().map(move |j| (i, j))) {
            self.admit(i, j, cx)?;
        }
        if indices.len() <= range.len() {
            let others: Vec<_> = self.columns[range.clone()].iter().collect();
            for (i, entries) in tile.rows_mut() {
                entries.copy_from_slice(&self.line(
                    &self.rows[i],
                    &others,
                    &|k| (i, range.start + k),
                    cx,
                )?);
            }
            return Ok(());
        }
        let others: Vec<_> = indices.iter().map(|&i| &self.rows[i]).collect();
        for j in range.clone() {
            let costs = self.line(&self.columns[j], &others, &|k| (indices[k], j), cx)?;
            tile.rows_mut()
                .zip(costs)
                .for_each(|((_, entries), cost)| entries[j - range.start] = cost);
        }
        Ok(())
    }

    /// The costs of one row or column of a tile. `pair` gives the place of each in the table.
    fn line(
        &self,
        x: &C::Prepared,
        others: &[&C::Prepared],
        pair: &dyn Fn(usize) -> (usize, usize),
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let known = |k: usize| {
            let (i, j) = pair(k);
            Some((k, self.known(i, j)?))
        };
        let Some((place, cost)) = self.shift.and_then(|_| (0..others.len()).find_map(known)) else {
            return batch(self.cost, x, others, pair, cx);
        };
        let rest = [&others[..place], &others[place + 1..]].concat();
        let mut costs = match rest.is_empty() {
            true => Vec::new(),
            false => batch(self.cost, x, &rest, &|k| pair(k + usize::from(k >= place)), cx)?,
        };
        costs.insert(place, cost);
        Ok(costs)
    }
}

fn batch<C: Cost>(
    cost: &C,
    x: &C::Prepared,
    others: &[&C::Prepared],
    pair: &dyn Fn(usize) -> (usize, usize),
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

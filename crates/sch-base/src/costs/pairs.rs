//! Preparing objects, and computing the costs of their pairs a tile at a time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::cost::{Cost, checked, finite};
use crate::messages::error::{Error, ErrorKind, Result};
use crate::resources::budget::{Lease, VALUE_BYTES, afford, over_memory, room, sharing};
use crate::resources::context::Context;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::{Tile, Tiling};
use crate::tiles::evaluate::TILE_ROWS;
use crate::{invalid_data, invalid_parameter};

/// About this many pairs are admitted before any is compared, to estimate the work of all.
const SAMPLED_PAIRS: usize = 50_000;
/// A prime, which spreads the first sampled columns of successive rows.
const SCATTER: usize = 7919;
/// With more rows, runs of them sample neighbouring columns, which spares the cache.
const MOST_SCATTERED: usize = 2048;
/// Preparing the objects, and comparing them with themselves, is shared out in at most this many jobs.
const MOST_JOBS: usize = 256;
/// Objects of fewer bytes are prepared sooner than they are gathered from other threads.
const LEAST_SHARED_OBJECT: usize = 512;
/// Fewer bytes in all are prepared sooner than threads start.
const LEAST_SHARED_TOTAL: usize = 1 << 19;
/// Pairs of fewer operations are best computed in whole tiles, as any other cheap entries are.
const LEAST_WORK_IN_BATCHES: f64 = 1000.0;
/// Pairs of more operations gain nothing from sharing a tile, and batches keep more threads busy.
const MOST_WORK_IN_BLOCKS: f64 = 1e5;
/// Up to so many operations for a pair, a tile of the usual size spends much of its time on getting ready.
const MOST_WORK_IN_LARGE_BLOCKS: f64 = 70.0;
/// With fewer rows of costly pairs, blocks would be too few for the threads.
const FEWEST_ROWS_IN_BLOCKS: usize = 16;
/// A table of fewer operations is not worth cutting into low blocks for the sake of the threads.
const LEAST_TABLE_IN_BLOCKS: f64 = 3e6;

/// The temperature of a cost, after checking it.
pub(super) fn temperature(cost: &impl Cost) -> Result<f64> {
    let temperature = cost.temperature();
    if (0.0..f64::INFINITY).contains(&temperature) {
        return Ok(temperature);
    }
    Err(invalid_parameter!("a temperature must be finite and not negative, unlike {temperature}"))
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
    let n = objects.len();
    // Each object also takes one value for its cost with itself, and one for a reference to it.
    let bytes = AtomicUsize::new(n * (size_of::<C::Prepared>() + 2 * VALUE_BYTES as usize));
    let room = room(cx) * VALUE_BYTES;
    let prepare_some = |prepare: &dyn Fn(usize) -> Result<C::Prepared>,
                        positions: Range<usize>,
                        prepared: &mut Vec<C::Prepared>| {
        let before = bytes.load(Relaxed);
        let mut taken = 0;
        prepared.reserve_exact(if before as f64 <= room { positions.len() } else { 0 });
        for i in positions {
            let object = prepare(i).map_err(|error| error.at_object(i))?;
            taken += cost.footprint(&object);
            // Those that do not fit are only measured, so that the refusal can tell what all need.
            if (before + taken) as f64 <= room {
                prepared.push(object);
            }
        }
        bytes.fetch_add(taken, Relaxed);
        Ok(taken)
    };

    let mut prepared = Vec::new();
    let on_this_thread = |i: usize| cost.prepare(&objects[i]);
    let first_size = prepare_some(&on_this_thread, 0..1, &mut prepared)?;
    let is_worth_sharing = first_size >= LEAST_SHARED_OBJECT
        && (LEAST_SHARED_TOTAL as f64..=0.5 * room).contains(&(n as f64 * first_size as f64));
    if let Some(prepare) = cost.preparer(objects).filter(|_| is_worth_sharing) {
        let cx = &sharing(cx, n as f64 * first_size as f64 / VALUE_BYTES, 0.0);
        let parts = parallel::map(cx, blocks(n - 1, n.div_ceil(MOST_JOBS)), |others| {
            let mut part = Vec::new();
            prepare_some(&*prepare, others.start + 1..others.end + 1, &mut part)?;
            Ok(part)
        })?;
        prepared.reserve_exact(parts.iter().map(Vec::len).sum());
        prepared.extend(parts.into_iter().flatten());
    } else {
        prepare_some(&on_this_thread, 1..n, &mut prepared)?;
    }

    let values = bytes.into_inner() as f64 / VALUE_BYTES;
    if values * VALUE_BYTES > room {
        return Err(over_memory(cx, values, format_args!("preparing {n} objects"), "take fewer"));
    }
    Ok((prepared, Lease::new(cx, values, 0.0)))
}

/// The cost of each object with itself.
pub(super) fn self_costs<C: Cost>(
    cost: &C,
    objects: &[C::Prepared],
    cx: &Context,
) -> Result<Vec<f64>> {
    // Costs that are all known need no threads.
    if let Some(known) = objects.iter().map(|x| cost.own_cost(x)).collect::<Option<Vec<f64>>>()
        && known.iter().all(|cost| cost.is_finite())
    {
        Task::start(cx, "preparing", known.len() as u64)?.advance(known.len() as u64)?;
        return Ok(known);
    }
    let admit = |(i, x)| match cost.own_cost(x) {
        Some(_) => Ok(0.0),
        None => cost.admit(x, x, cx).map_err(|error| error.at_object(i)),
    };
    let work: f64 = objects.iter().enumerate().map(admit).sum::<Result<_>>()?;
    afford(cx, work, format_args!("comparing {} objects with themselves", objects.len()), "")?;
    let task = Task::start(cx, "preparing", objects.len() as u64)?;
    let jobs = blocks(objects.len(), objects.len().div_ceil(MOST_JOBS));
    let unknown = objects.iter().filter(|x| cost.own_cost(x).is_none());
    let cx = &sharing(cx, 0.0, unknown.map(|x| cost.scratch(x, x)).fold(0.0, f64::max));
    let parts = parallel::map(cx, jobs, |chunk| {
        let cost_of =
            |i: usize| own_cost(cost, &objects[i], cx).map_err(|error| error.at_object(i));
        let costs = chunk.clone().map(cost_of).collect::<Result<Vec<f64>>>()?;
        task.advance(chunk.len() as u64)?;
        Ok(costs)
    })?;
    Ok(parts.concat())
}

fn own_cost<C: Cost>(cost: &C, object: &C::Prepared, cx: &Context) -> Result<f64> {
    match cost.own_cost(object) {
        Some(known) => finite(known),
        None => finite(cost.cost(object, object, cx)?),
    }
}

/// The pairs of a table.
pub(super) struct Pairs<'a, C: Cost> {
    pub cost: &'a C,
    pub rows: &'a [C::Prepared],
    pub columns: &'a [C::Prepared],
    /// If the rows are among the columns, the column of the first.
    pub shift: Option<usize>,
    /// The cost of each row with itself, or nothing if these have not been computed.
    pub self_costs: &'a [f64],
}

impl<C: Cost> Pairs<'_, C> {
    /// The cost of a pair that need not be compared, because it is one object twice.
    fn known(&self, i: usize, j: usize) -> Option<f64> {
        self.shift.filter(|shift| i + shift == j)?;
        self.self_costs.get(i).copied().or_else(|| self.cost.own_cost(&self.rows[i]))
    }

    /// The work of a pair.
    fn admit(&self, i: usize, j: usize, cx: &Context) -> Result<f64> {
        if self.known(i, j).is_some() {
            return Ok(1.0);
        }
        let x = &self.rows[i];
        let y = &self.columns[j];
        self.cost.admit(x, y, cx).map_err(|error| {
            if std::ptr::eq(x, y) { error.at_object(i) } else { error.at_pair(i, j) }
        })
    }

    /// Calls [`Cost::admit`] on each row with an evenly spaced sample of the columns. Returns the mean
    /// work of a pair, and the first refusal for a budget. The other pairs are checked when their tile
    /// is filled.
    pub fn admit_all(&self, cx: &Context) -> Result<(f64, Option<Error>)> {
        let height = self.rows.len();
        let width = self.columns.len();
        if let Some(work) = self.cost.admit_lists(self.rows, self.columns, cx) {
            // An object with itself takes no work.
            let known = if self.known(0, self.shift.unwrap_or(0)).is_some() { 1.0 } else { 0.0 };
            return Ok(((work * (1.0 - known / width as f64)).max(1.0), None));
        }
        let step = (height.saturating_mul(width) / SAMPLED_PAIRS).clamp(1, width);
        let run = height.div_ceil(MOST_SCATTERED);
        let mut total = 0.0;
        let mut count = 0.0f64;
        let mut refusal = None;
        for i in 0..height {
            // All rows meet the first column, which shows whether they match. For the work they
            // start at different columns, or one large object would stand for many.
            let start = (i / run).wrapping_mul(SCATTER).wrapping_add(i % run + i / step) % step;
            for j in (0..start.min(1)).chain((start..width).step_by(step)) {
                match self.admit(i, j, cx) {
                    Ok(work) if j >= start => {
                        total += work;
                        count += 1.0;
                    }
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

    /// The tiles that suit pairs of this mean work.
    pub fn tiling(&self, work: f64) -> Tiling {
        let height = self.rows.len();
        let is_cheap = work < LEAST_WORK_IN_BATCHES;
        let is_small = height as f64 * self.columns.len() as f64 * work < LEAST_TABLE_IN_BLOCKS;
        let row_by_row = if is_cheap { Tiling::Any } else { Tiling::Batches };
        let fewest_rows = if is_cheap { 2 } else { FEWEST_ROWS_IN_BLOCKS };
        let can_share = height >= fewest_rows && work <= MOST_WORK_IN_BLOCKS;
        if !can_share || !self.cost.fills_tiles(self.columns) {
            return row_by_row;
        }
        if is_cheap && is_small && height >= TILE_ROWS {
            // Cheap batches go in tiles of full height, whereas blocks would be cut low for the threads.
            Tiling::Batches
        } else if work <= MOST_WORK_IN_LARGE_BLOCKS {
            Tiling::LargeBlocks
        } else {
            Tiling::Blocks
        }
    }

    /// The numbers that a thread holds for the largest pair that is compared. They count twice,
    /// because its allocator often keeps the tables of the pair before.
    pub fn scratch(&self) -> f64 {
        let i = self.largest(self.rows, None).unwrap_or(0);
        let itself = self.shift.map(|shift| i + shift).filter(|&j| self.known(i, j).is_some());
        match self.largest(self.columns, itself) {
            Some(j) => 2.0 * self.cost.scratch(&self.rows[i], &self.columns[j]),
            None => 0.0,
        }
    }

    /// The object that needs the most scratch memory, leaving one out if `except` names it.
    fn largest(&self, objects: &[C::Prepared], except: Option<usize>) -> Option<usize> {
        let sizes = objects.iter().map(|x| self.cost.scratch(x, x)).enumerate();
        let candidates = sizes.filter(|(k, _)| Some(*k) != except);
        candidates.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(k, _)| k)
    }

    /// Fills a tile with costs. Each batch of one object against many runs along the tile's longer
    /// side, which keeps the most SIMD lanes busy.
    pub fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if self.cost.fill_tile(self.rows, self.columns, tile, cx)? {
            return Ok(());
        }
        let indices = tile.rows();
        let range = tile.columns();
        // Most tiles are off the diagonal, and need not look for it at each pair.
        let meets_diagonal = |shift: usize| indices.iter().any(|i| range.contains(&(i + shift)));
        if self.shift.is_some_and(|shift| !meets_diagonal(shift)) {
            return Self { shift: None, ..*self }.fill(tile, cx);
        }
        for &i in indices {
            for j in range.clone() {
                self.admit(i, j, cx)?;
            }
        }
        if indices.len() <= range.len() {
            let others: Vec<_> = self.columns[range.clone()].iter().collect();
            for (i, entries) in tile.rows_mut() {
                let costs = self.line(&self.rows[i], &others, &|k| (i, range.start + k), cx)?;
                entries.copy_from_slice(&costs);
            }
            return Ok(());
        }
        let others: Vec<_> = indices.iter().map(|&i| &self.rows[i]).collect();
        for j in range.clone() {
            let costs = self.line(&self.columns[j], &others, &|k| (indices[k], j), cx)?;
            for ((_, entries), cost) in tile.rows_mut().zip(costs) {
                entries[j - range.start] = cost;
            }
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
        let mut costs = if rest.is_empty() {
            Vec::new()
        } else {
            batch(self.cost, x, &rest, &|k| pair(k + usize::from(k >= place)), cx)?
        };
        costs.insert(place, cost);
        Ok(costs)
    }
}

/// Calls [`Cost::costs`], and checks what it returns. `pair` gives the place of each cost in the table.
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
        let (i, j) = pair(k);
        checked(cost.cost(x, y, cx)).map_err(|error| error.at_pair(i, j))?;
    }
    Err(fault)
}

//! Sums over the pairs of objects, of a fixed symmetric matrix against one whose objects are shuffled.
//!
//! For an order `π`, each is a sum of `f(fixed_ij, moved_πi,πj)` over `j ≤ i`. The moved matrix is read at random
//! within a row. So one of its rows stays in the cache while all the orders pass by, each with the fixed row that
//! meets it, and only half of the fixed matrix comes from memory. The moved matrix is made a strip at a time.

use std::ops::Range;

use sch_base::resources::budget::{room, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::{Isa, MOST_LANES, Routine, Simd};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Result};

use super::shuffles::Shuffles;

/// The rows of the moved matrix that a thread takes at a time.
const STRIP: usize = 16;
/// The orders that pass by a row together, and stay in the second-level cache.
const BATCH: usize = 32;
/// The most orders that share one making of the moved matrix.
const LONGEST_ROUND: usize = 1024;
/// With fewer strips than this for each thread, the threads share out the orders too.
const FEWEST_STRIPS_PER_THREAD: usize = 8;
/// The most numbers that a strip holds for each entry.
const ENTRY_SIZE: usize = 4;

/// How many numbers ahead a fixed row is fetched from memory.
const AHEAD: usize = 256;

/// Asks for what follows these numbers of a fixed row. The random reads keep the processor from doing so in time.
#[inline(always)]
pub(crate) fn fetch_ahead(simd: impl Simd, numbers: &[f64]) {
    simd.prefetch(numbers.as_ptr().wrapping_add(AHEAD));
}

/// Three sums that are taken together.
pub(crate) type Sums = [f64; 3];

/// What the pairs add to the sums.
pub(crate) trait Summands: Sync {
    /// Some rows of the moved matrix.
    type Strip;

    fn strip(&self, rows: Range<usize>) -> Result<Self::Strip>;

    /// The sums of the fixed row `i` with the strip's row at this `position`. The order is padded with zeros to
    /// whole registers.
    fn row_sums<S: Simd>(
        &self,
        simd: S,
        strip: &Self::Strip,
        position: usize,
        i: usize,
        order: &[u32],
    ) -> Sums;
}

/// An order of the objects, and its inverse.
#[derive(Clone)]
pub(crate) struct Moves {
    order: Vec<u32>,
    inverse: Vec<u32>,
}

impl Moves {
    pub fn new(order: &[usize]) -> Self {
        let mut padded = vec![0; order.len().next_multiple_of(MOST_LANES)];
        let mut inverse = vec![0; order.len()];
        for (i, &moved) in order.iter().enumerate() {
            padded[i] = moved as u32;
            inverse[moved] = i as u32;
        }
        Self { order: padded, inverse }
    }

    /// The objects' own order.
    pub fn none(objects: usize) -> Self {
        Self::new(&Vec::from_iter(0..objects))
    }

    /// The moved object that each fixed one meets.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.order[..self.inverse.len()].iter().map(|&moved| moved as usize)
    }
}

/// Hands all the shuffles of so many objects to `visit`, as many at a time as there is room for.
pub(crate) fn in_rounds(
    shuffles: &Shuffles,
    objects: usize,
    cx: &Context,
    visit: &mut dyn FnMut(&[Moves], &Task<'_>) -> Result<()>,
) -> Result<()> {
    // An order may be copied once, and has its sums in each strip. The other half of the room is for the threads.
    let each = (3 * (objects + MOST_LANES)) as f64;
    let round = ((0.5 * room(cx) / each) as usize).clamp(1, LONGEST_ROUND);
    let cx = &sharing(cx, round as f64 * each, (STRIP * ENTRY_SIZE * objects) as f64);
    let task = Task::start(cx, "permutations", shuffles.len() as u64)?;
    for numbers in blocks(shuffles.len(), round) {
        let batches = parallel::map(cx, blocks(numbers.len(), BATCH), |batch| {
            Ok(Vec::from_iter(batch.map(|k| Moves::new(&shuffles.order(numbers.start + k)))))
        })?;
        visit(&Vec::from_iter(batches.into_iter().flatten()), &task)?;
    }
    Ok(())
}

/// The sums under each order. They do not depend on the threads. `advance` is told how many orders' worth
/// of work has been done.
pub(crate) fn moved_sums<T: Summands>(
    summands: &T,
    orders: &[Moves],
    isa: Isa,
    cx: &Context,
    advance: &(dyn Fn(u64) -> Result<()> + Sync),
) -> Result<Vec<Sums>> {
    let Some(n) = orders.first().map(|moves| moves.inverse.len()) else { return Ok(Vec::new()) };
    let groups = (FEWEST_STRIPS_PER_THREAD * cx.threads()).div_ceil(n.div_ceil(STRIP));
    let group = orders.len().div_ceil(groups).next_multiple_of(BATCH);
    let of_strip = |rows: Range<usize>| {
        blocks(orders.len(), group).map(move |numbers| (rows.clone(), numbers))
    };
    let jobs = Vec::from_iter(blocks(n, STRIP).flat_map(of_strip));
    let parts = parallel::map(cx, jobs.iter().cloned(), |(rows, numbers)| {
        let strip = &summands.strip(rows.clone())?;
        let done_above = |row: usize| (numbers.len() * row / n) as u64;
        let orders = &orders[numbers.clone()];
        let sums = isa.run(StripSums { summands, strip, rows: rows.clone(), orders });
        advance(done_above(rows.end) - done_above(rows.start))?;
        Ok(sums)
    })?;
    let mut totals = vec![Sums::default(); orders.len()];
    for ((_, numbers), part) in jobs.into_iter().zip(parts) {
        add_scaled(totals[numbers].as_flattened_mut(), 1.0, part.as_flattened());
    }
    Ok(totals)
}

/// The sums under the objects' own order.
pub(crate) fn unmoved_sums<T: Summands>(
    summands: &T,
    objects: usize,
    cx: &Context,
) -> Result<Sums> {
    let cx = &sharing(cx, 0.0, (STRIP * ENTRY_SIZE * objects) as f64);
    Ok(moved_sums(summands, &[Moves::none(objects)], Isa::detect(), cx, &|_| Ok(()))?[0])
}

struct StripSums<'a, T: Summands> {
    summands: &'a T,
    strip: &'a T::Strip,
    rows: Range<usize>,
    orders: &'a [Moves],
}

impl<T: Summands> Routine for StripSums<'_, T> {
    type Output = Vec<Sums>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<Sums> {
        let mut totals = vec![Sums::default(); self.orders.len()];
        for (orders, totals) in self.orders.chunks(BATCH).zip(totals.chunks_mut(BATCH)) {
            for (position, row) in self.rows.clone().enumerate() {
                for (moves, total) in orders.iter().zip(&mut *totals) {
                    let i = moves.inverse[row] as usize;
                    let sums = self.summands.row_sums(simd, self.strip, position, i, &moves.order);
                    add_scaled(total, 1.0, &sums);
                }
            }
        }
        totals
    }
}

//! The sweep over the table of a dynamic program on two sequences.
//!
//! A strip of a few rows stays in registers while it moves along the columns, and hands one row on to
//! the next strip. The columns are the items of `x`. The rows are, in each lane, those of another
//! object. Or else the lanes are *stacked*: they hold consecutive strips of one pair, each a few
//! columns behind the one above it.

use std::cell::Cell;
use std::ops::Range;

use sch_base::simd::{Lanes, MOST_LANES, Simd};
use sch_base::{Context, Result, unrolled};

use super::Pace;
use super::corridor::Corridor;
use super::weight::Registers;

/// The columns by which a stacked lane trails, so that it need not wait for the lane above.
pub(crate) const LAG: usize = 4;
/// The steps after which the running weights are brought back into range by [`Registers::tidy`].
const TIDY_INTERVAL: usize = 32;

/// Where the rows of a strip are.
#[derive(Clone, Copy)]
pub(crate) struct Strip<const ROWS: usize> {
    first: usize,
    stacked: bool,
    /// The lanes that are not spare.
    lanes: usize,
}

impl<const ROWS: usize> Strip<ROWS> {
    /// The object in a lane, and the first of its rows there, which may be past its end. Spare
    /// lanes repeat the last object.
    #[inline(always)]
    pub fn place(self, lane: usize) -> (usize, usize) {
        if self.stacked {
            (0, self.first + lane * ROWS)
        } else {
            (lane.min(self.lanes - 1), self.first)
        }
    }

    /// The lanes that are not spare.
    #[inline(always)]
    pub fn lanes(self) -> Range<usize> {
        0..self.lanes
    }

    /// How far a lane trails the first.
    #[inline(always)]
    pub fn lag(self, lane: usize) -> usize {
        if self.stacked { lane * LAG } else { 0 }
    }
}

/// The columns that the lanes are at.
#[derive(Clone, Copy)]
pub(crate) enum Columns {
    Same(usize),
    Stacked([usize; MOST_LANES]),
}

/// A dynamic program, in which each cell takes from the one above and the one to its left. Mark the
/// methods `#[inline(always)]`.
pub(crate) trait Recursion<S: Simd, const ROWS: usize>: Sized {
    /// Whether a single pair gets stacked lanes.
    const STACKS: bool = true;
    /// What the two items of a cell contribute.
    type Entry: Registers<S>;
    /// What a cell hands down.
    type Down: Registers<S>;
    /// What a cell hands to the right. That includes what the cell above it hands on diagonally.
    type Across: Registers<S>;

    /// What all the cells of a strip add up.
    type Total: Registers<S>;

    /// The total before the first cell of a strip.
    fn no_total(&self) -> Self::Total;
    /// What the first row gets from above.
    fn top(&self) -> Self::Down;
    /// What the first row gets from the left, and what the others get.
    fn left(&self) -> [Self::Across; 2];
    /// The entry of a cell outside the corridor.
    fn blocked(&self) -> Self::Entry;

    /// Loads what the entries of a strip are made from.
    fn begin(&mut self, strip: Strip<ROWS>);
    /// The entries of the strip, when its first lane is at column `step`.
    fn entries(&self, step: usize, columns: Columns) -> [Self::Entry; ROWS];
    /// Computes a cell. It updates what goes to the right, and returns what goes down.
    fn cell(
        &self,
        entry: Self::Entry,
        above: Self::Down,
        left: &mut Self::Across,
        total: &mut Self::Total,
    ) -> Self::Down;
    /// Receives what the last column hands on.
    fn end(&mut self, strip: Strip<ROWS>, last: &Front<S, Self, ROWS>);
}

/// What the cells of a strip hand on, in one column.
pub(crate) struct Front<S: Simd, R: Recursion<S, ROWS>, const ROWS: usize> {
    pub down: [R::Down; ROWS],
    pub across: [R::Across; ROWS],
    pub total: R::Total,
}

/// Runs a recursion over the tables of a group, which have the same columns, and at least one.
#[inline(always)]
pub(crate) fn sweep<S: Simd, R: Recursion<S, ROWS>, const ROWS: usize>(
    simd: S,
    recursion: R,
    corridors: &[Corridor],
    cx: &Context,
) -> Result<R> {
    if const { R::STACKS } && corridors.len() == 1 {
        simd.apart(
            #[inline(always)]
            || sweep_strips::<S, R, ROWS, true>(simd, recursion, corridors, cx),
        )
    } else {
        simd.apart(
            #[inline(always)]
            || sweep_strips::<S, R, ROWS, false>(simd, recursion, corridors, cx),
        )
    }
}

#[inline(always)]
fn sweep_strips<S: Simd, R: Recursion<S, ROWS>, const ROWS: usize, const STACKED: bool>(
    simd: S,
    mut recursion: R,
    corridors: &[Corridor],
    cx: &Context,
) -> Result<R> {
    let height = corridors.iter().map(|corridor| corridor.lengths.0).max().unwrap_or(0);
    let (rows, lag) = if STACKED { (S::LANES * ROWS, LAG) } else { (ROWS, 0) };
    let lanes = if STACKED { S::LANES } else { corridors.len() };
    let first_strip = Strip::<ROWS> { first: 0, stacked: STACKED, lanes };
    let bounds = Bounds::new(simd, first_strip, corridors);
    let mut pace = Pace::new(cx);

    // The row between two strips, from `LANES·lag` places before the earlier one's first step on.
    let top = recursion.top();
    let [corner, edge] = recursion.left();
    let mut row = Vec::new();
    let mut earlier_start = 0;
    for first in (0..height).step_by(rows) {
        let strip = Strip { first, stacked: STACKED, lanes };
        let (Range { start, end }, inner) = bounds.steps(first..first + rows, (S::LANES - 1) * lag);
        let ahead = start - std::mem::replace(&mut earlier_start, start) + S::LANES * lag;
        row.resize(row.len().max(ahead + end - start), top);
        recursion.begin(strip);
        let mut front = Front::<S, R, ROWS> {
            down: [top; ROWS],
            across: [edge; ROWS],
            total: recursion.no_total(),
        };
        if first == 0 {
            front.across[0] = if STACKED { corner.or_else(simd.mask(1), edge) } else { corner };
        }
        let row = Cell::from_mut(row.as_mut_slice()).as_slice_of_cells();
        let stretch = |steps: Range<usize>| Steps {
            simd,
            row: &row[steps.start - start..],
            steps,
            ahead,
            first,
        };
        // The steps before the inner ones and after them need masks, and the inner ones do not.
        for (inner, edge) in [(start..start, start..inner.start), (inner.clone(), inner.end..end)] {
            if !inner.is_empty() {
                // Owning the recursion tells the compiler that writing the row does not change it.
                let inner = stretch(inner);
                let front = &mut front;
                recursion = simd.apart(
                    #[inline(always)]
                    move || {
                        inner.run::<R, ROWS, STACKED>(&recursion, None, front);
                        recursion
                    },
                );
            }
            stretch(edge).run::<R, ROWS, STACKED>(&recursion, Some(&bounds), &mut front);
        }
        recursion.end(strip, &front);
        pace.spend(ROWS * (end - start))?;
    }
    Ok(recursion)
}

/// For each stacked lane, what the lane above it holds. Above the first is the last of the earlier strip.
#[inline(always)]
pub(crate) fn lane_above<S: Simd>(earlier_strip: Lanes<S>, this_strip: Lanes<S>) -> Lanes<S> {
    this_strip.simd().gather(|lane| match lane {
        0 => earlier_strip.view()[S::LANES - 1],
        _ => this_strip.view()[lane - 1],
    })
}

/// The corridors of the lanes.
struct Bounds<S: Simd> {
    /// The cells that some lane has, and those that all have.
    union: Corridor,
    common: Corridor,
    /// The least and the greatest `step − row` in each lane, for a row of the first lane.
    least: Lanes<S>,
    greatest: Lanes<S>,
}

impl<S: Simd> Bounds<S> {
    #[inline(always)]
    fn new<const ROWS: usize>(simd: S, strip: Strip<ROWS>, corridors: &[Corridor]) -> Self {
        let [mut least, mut greatest] = [[0.0; MOST_LANES]; 2];
        for lane in 0..S::LANES {
            let (object, first) = strip.place(lane);
            let corridor = corridors[object];
            let behind = (first + strip.lag(lane)) as f64;
            least[lane] = behind - corridor.below as f64;
            greatest[lane] = behind + corridor.above as f64;
        }
        Self {
            union: Corridor::merged(corridors, usize::max),
            common: Corridor::merged(corridors, usize::min),
            least: simd.load(&least),
            greatest: simd.load(&greatest),
        }
    }

    /// The steps of some rows, of which the last trails by `lag`. Also the steps at which all their
    /// cells are in the corridors, and none is in the last column.
    #[inline(always)]
    fn steps(&self, rows: Range<usize>, lag: usize) -> (Range<usize>, Range<usize>) {
        let Self { union, common, .. } = self;
        // The cell before the corridor's first still hands on what the one above it holds.
        let steps = union.columns(rows.start).start.saturating_sub(1)
            ..union.columns(rows.end - 1).end + lag;
        let start = common.columns(rows.end - 1).start + lag;
        let end = common.columns(rows.start).end.min(common.lengths.1 - 1);
        let start = start.min(steps.end - 1);
        (steps, start..end.max(start))
    }
}

/// Some steps of the strip from row `first`. Each reads `row` from `ahead` places on, and writes
/// behind that.
struct Steps<'a, S, Down> {
    simd: S,
    steps: Range<usize>,
    row: &'a [Cell<Down>],
    ahead: usize,
    first: usize,
}

impl<S: Simd, Down: Registers<S>> Steps<'_, S, Down> {
    /// Without bounds, all cells are in the corridor, and the front's `down` is not kept up.
    #[inline(always)]
    fn run<R: Recursion<S, ROWS, Down = Down>, const ROWS: usize, const STACKED: bool>(
        self,
        recursion: &R,
        bounds: Option<&Bounds<S>>,
        front: &mut Front<S, R, ROWS>,
    ) {
        let Self { simd, steps, row, ahead, first } = self;
        let reading = &row[ahead..];
        let writing = &row[if STACKED { LAG } else { 0 }..];
        let mut across = front.across;
        let mut total = front.total;
        let lags = simd.gather(|lane| (lane * LAG) as f64);
        for (((step, read), written), trailing) in steps.zip(reading).zip(writing).zip(row) {
            let mut down = read.get();
            let mut columns = Columns::Same(step);
            if STACKED {
                down = down.zip(
                    trailing.get(),
                    #[inline(always)]
                    |earlier_strip: Lanes<S>, this_strip| lane_above(earlier_strip, this_strip),
                );
                let last = bounds.map_or(usize::MAX, |bounds| bounds.union.lengths.1 - 1);
                let mut places = [0; MOST_LANES];
                unrolled!(lane in 0..S::LANES => places[lane] = step.wrapping_sub(lane * LAG).min(last));
                columns = Columns::Stacked(places);
            }
            let entries = recursion.entries(step, columns);
            let offset = simd.splat((step as i64 - first as i64) as f64);
            for r in 0..ROWS {
                let Some(bounds) = bounds else {
                    down = recursion.cell(entries[r], down, &mut across[r], &mut total);
                    continue;
                };
                let offset = offset - r as f64;
                let before = across[r];
                let mut inside = bounds.least.le(offset) & offset.le(bounds.greatest);
                // A stacked lane stands still before its first column and after its last.
                let now = simd.splat(step as i64 as f64);
                let moving = lags.le(now) & now.lt(lags + bounds.union.lengths.1 as i64 as f64);
                if STACKED {
                    inside = inside & moving;
                }
                down = recursion.cell(
                    entries[r].or_else(inside, recursion.blocked()),
                    down,
                    &mut across[r],
                    &mut total,
                );
                if STACKED {
                    across[r] = across[r].or_else(moving, before);
                    front.down[r] = down.or_else(moving, front.down[r]);
                } else {
                    front.down[r] = down;
                }
            }
            written.set(down.tidy());
            if step % TIDY_INTERVAL == 0 {
                across = across.tidy();
                total = total.tidy();
            }
        }
        front.across = across;
        front.total = total;
    }
}

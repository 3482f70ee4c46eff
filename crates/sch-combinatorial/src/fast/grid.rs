//! The sweep over the table of a dynamic program on two sequences.
//!
//! A strip of a few rows stays in registers while it moves along the columns, and hands one row on to
//! the next strip. The columns are the items of `x`. The rows are, in each lane, those of another
//! object. Or else the lanes are *stacked*: they hold consecutive strips of one pair, each a few
//! columns behind the one above it.

use std::cell::Cell;
use std::ops::Range;

use sch_base::simd::{LANES, Lanes, Simd};
use sch_base::{Context, Result, unrolled};

use super::Pace;
use super::weight::Registers;

/// The columns by which a stacked lane trails, so that it need not wait for the lane above.
const LAG: usize = 4;

/// The cells `(i, j)` of a table with `−below ≤ j − i ≤ above`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corridor {
    pub lengths: (usize, usize),
    pub below: usize,
    pub above: usize,
}

impl Corridor {
    pub fn whole(rows: usize, columns: usize) -> Self {
        Self { lengths: (rows, columns), below: usize::MAX, above: usize::MAX }
    }

    pub fn cells(self) -> f64 {
        self.lengths.0 as f64
            * (self.below as f64 + self.above as f64 + 1.0).min(self.lengths.1 as f64)
    }

    pub fn holds_last_cell(self) -> bool {
        let (n, m) = self.lengths;
        n <= m.saturating_add(self.below) && m <= n.saturating_add(self.above)
    }

    #[inline(always)]
    pub fn columns(self, row: usize) -> Range<usize> {
        let m = self.lengths.1;
        m.min(row.saturating_sub(self.below))..m.min((row + 1).saturating_add(self.above))
    }
}

/// Where the rows of a strip are.
#[derive(Clone, Copy)]
pub(crate) struct Strip<const ROWS: usize> {
    first: usize,
    stacked: bool,
    objects: usize,
}

impl<const ROWS: usize> Strip<ROWS> {
    /// The object in a lane, and the first of its rows there, which may be past its end. Spare
    /// lanes repeat the last object.
    #[inline(always)]
    pub fn place(self, lane: usize) -> (usize, usize) {
        if self.stacked {
            (0, self.first + lane * ROWS)
        } else {
            (lane.min(self.objects - 1), self.first)
        }
    }

    /// The lanes that are not spare.
    #[inline(always)]
    pub fn lanes(self) -> Range<usize> {
        0..if self.stacked { LANES } else { self.objects }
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
    Stacked([usize; LANES]),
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

    fn no_total(&self) -> Self::Total;
    /// What the first row gets from above.
    fn top(&self) -> Self::Down;
    /// What the first row gets from the left, and what the others get.
    fn left(&self) -> [Self::Across; 2];
    /// The entry of a cell outside the corridor.
    fn blocked(&self) -> Self::Entry;

    fn begin(&mut self, strip: Strip<ROWS>);
    /// The entries of the strip, when its first lane is at column `step`.
    fn entries(&self, step: usize, columns: Columns) -> [Self::Entry; ROWS];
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
    let (width, mut pace) = (corridors[0].lengths.1, Pace::new(cx));
    let height = corridors.iter().map(|corridor| corridor.lengths.0).max().unwrap_or(0);
    let (rows, lag) = if STACKED { (LANES * ROWS, LAG) } else { (ROWS, 0) };

    // The row between two strips, from `LANES·lag` places before the earlier one's first step on.
    let (top, [corner, edge]) = (recursion.top(), recursion.left());
    let (mut row, mut earlier_start) = (Vec::new(), 0);
    for first in (0..height).step_by(rows) {
        let strip = Strip { first, stacked: STACKED, objects: corridors.len() };
        let bounds = Bounds::new(simd, strip, corridors);
        let (Range { start, end }, inner) = (bounds.steps.clone(), bounds.inner.clone());
        let ahead = start - std::mem::replace(&mut earlier_start, start) + LANES * lag;
        row.resize(row.len().max(ahead + end - start), top);
        recursion.begin(strip);
        let mut front = Front::<S, R, ROWS> {
            down: [top; ROWS],
            across: [edge; ROWS],
            total: recursion.no_total(),
        };
        if first == 0 {
            front.across[0] =
                if STACKED { corner.or_else(simd.mask(|lane| lane == 0), edge) } else { corner };
        }
        let row = Cell::from_mut(row.as_mut_slice()).as_slice_of_cells();
        let stretch = |steps: Range<usize>| Steps {
            simd,
            row: &row[steps.start - start..],
            steps,
            ahead,
            width,
        };
        for (inner, edge) in [(start..start, start..inner.start), (inner.clone(), inner.end..end)] {
            if !inner.is_empty() {
                // Owning the recursion tells the compiler that writing the row does not change it.
                let (inner, front) = (stretch(inner), &mut front);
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

/// The steps of a strip, and those at which each of its cells is in the corridor.
struct Bounds<S: Simd, const ROWS: usize> {
    steps: Range<usize>,
    /// Those at which all are, and no lane is at its last column.
    inner: Range<usize>,
    starts: [Lanes<S>; ROWS],
    ends: [Lanes<S>; ROWS],
}

impl<S: Simd, const ROWS: usize> Bounds<S, ROWS> {
    #[inline(always)]
    fn new(simd: S, strip: Strip<ROWS>, corridors: &[Corridor]) -> Self {
        let width = corridors[0].lengths.1;
        let Extent { steps, inner, lags, starts, ends } = Extent::new(strip, corridors);
        let (lags, zero, width) = (simd.load(&lags), simd.splat(0.0), simd.splat(width as f64));
        let mut bounds = Self { steps, inner, starts: [zero; ROWS], ends: [zero; ROWS] };
        unrolled!(r in 0..ROWS => {
            bounds.starts[r] = (simd.load(&starts) + r as f64).max(zero) + lags;
            bounds.ends[r] = (simd.load(&ends) + r as f64).min(width) + lags;
        });
        bounds
    }
}

/// The part of [`Bounds`] that needs no SIMD. `starts` and `ends` are those of each lane's first row.
struct Extent {
    steps: Range<usize>,
    inner: Range<usize>,
    lags: [f64; LANES],
    starts: [f64; LANES],
    ends: [f64; LANES],
}

impl Extent {
    #[inline]
    fn new<const ROWS: usize>(strip: Strip<ROWS>, corridors: &[Corridor]) -> Self {
        let width = corridors[0].lengths.1;
        let (mut steps, mut inner) = ((usize::MAX, 0), (0, usize::MAX));
        let [mut lags, mut starts, mut ends] = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let ((object, first), lag) = (strip.place(lane), strip.lag(lane));
            let corridor = corridors[object];
            let (top, bottom) = (corridor.columns(first), corridor.columns(first + ROWS - 1));
            // The cell before the corridor's first still hands on what the one above it holds.
            steps = (steps.0.min(top.start.saturating_sub(1) + lag), steps.1.max(bottom.end + lag));
            inner = (inner.0.max(bottom.start + lag), inner.1.min(top.end.min(width - 1) + lag));
            lags[lane] = lag as f64;
            starts[lane] = first as f64 - corridor.below as f64;
            ends[lane] = (first + 1) as f64 + corridor.above as f64;
        }
        let inner = inner.0.min(steps.1 - 1)..inner.1.max(inner.0).min(steps.1 - 1);
        Self { steps: steps.0..steps.1, inner, lags, starts, ends }
    }
}

/// Some steps of a strip. Each reads `row` from `ahead` places on, and writes behind that.
struct Steps<'a, S, Down> {
    simd: S,
    steps: Range<usize>,
    row: &'a [Cell<Down>],
    ahead: usize,
    width: usize,
}

impl<S: Simd, Down: Registers<S>> Steps<'_, S, Down> {
    /// Without bounds, all cells are in the corridor, and the front's `down` is not kept up.
    #[inline(always)]
    fn run<R: Recursion<S, ROWS, Down = Down>, const ROWS: usize, const STACKED: bool>(
        self,
        recursion: &R,
        bounds: Option<&Bounds<S, ROWS>>,
        front: &mut Front<S, R, ROWS>,
    ) {
        let Self { simd, steps, row, ahead, width } = self;
        let (reading, writing) = (&row[ahead..], &row[if STACKED { LAG } else { 0 }..]);
        let (mut across, mut total) = (front.across, front.total);
        let lags = simd.gather(|lane| (lane * LAG) as f64);
        for (((step, read), written), trailing) in steps.zip(reading).zip(writing).zip(row) {
            let (mut down, mut columns) = (read.get(), Columns::Same(step));
            if STACKED {
                down = down.zip(
                    trailing.get(),
                    #[inline(always)]
                    |earlier_strip: Lanes<S>, this_strip: Lanes<S>| {
                        let ([.., last], [a, b, c, _]) =
                            (earlier_strip.to_array(), this_strip.to_array());
                        simd.load(&[last, a, b, c])
                    },
                );
                let at = |lane: usize| match bounds {
                    Some(_) => step.wrapping_sub(lane * LAG).min(width - 1),
                    None => step - lane * LAG,
                };
                columns = Columns::Stacked([at(0), at(1), at(2), at(3)]);
            }
            let (entries, now) = (recursion.entries(step, columns), simd.splat(step as i64 as f64));
            for r in 0..ROWS {
                let Some(bounds) = bounds else {
                    down = recursion.cell(entries[r], down, &mut across[r], &mut total);
                    continue;
                };
                let (inside, before) =
                    (bounds.starts[r].le(now) & now.lt(bounds.ends[r]), across[r]);
                down = recursion.cell(
                    entries[r].or_else(inside, recursion.blocked()),
                    down,
                    &mut across[r],
                    &mut total,
                );
                if STACKED {
                    // A lane stands still before its first column and after its last.
                    let moving = lags.le(now) & now.lt(lags + width as f64);
                    across[r] = across[r].or_else(moving, before);
                    front.down[r] = down.or_else(moving, front.down[r]);
                } else {
                    front.down[r] = down;
                }
            }
            written.set(down.tidy());
            if step % 32 == 0 {
                (across, total) = (across.tidy(), total.tidy());
            }
        }
        (front.across, front.total) = (across, total);
    }
}

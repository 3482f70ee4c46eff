//! The elastic recursion on SIMD lanes, swept in strips by [`grid`](crate::fast::grid).
//!
//! A metric prepares each series as a table with a row for each time. The row holds all that the steps need of
//! that time: three numbers, and any further ones in pairs.

use sch_base::simd::{Arithmetic, Lanes, MOST_LANES, Several, Simd};
use sch_base::{Result, unrolled};

use super::Steps;
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};
use crate::fast::{Corridor, Group};
use crate::series::Series;
use crate::series::lanes::copy_channel;
use crate::series::paths::Block;

/// The rows of a strip. Each keeps two running costs in registers.
pub(super) const ROWS: usize = 4;
/// The numbers that every time has.
const USUAL: usize = 3;

/// The numbers of the times that the cells of a strip compare, in one column.
pub(super) struct Times<'a, S: Simd> {
    simd: S,
    /// The usual numbers of each row.
    pub rows: &'a [Block<S, ROWS>; USUAL],
    /// Their further ones.
    pub more_of_rows: &'a [Block<S, ROWS>],
    /// Each cell's row less its column.
    pub lags: Block<S, ROWS>,
    table: &'a [f64],
    width: usize,
    columns: Columns,
}

impl<S: Simd> Times<'_, S> {
    /// One number of the column's time.
    #[inline(always)]
    pub fn of_column(&self, number: usize) -> Block<S, ROWS> {
        let at = |column: usize| self.table[column * self.width + number];
        Lanes::repeat(match self.columns {
            Columns::Same(column) => self.simd.splat(at(column)),
            Columns::Stacked(columns) => self.simd.gather(|lane| at(columns[lane])),
        })
    }
}

/// What a metric charges for the steps into the cells of a strip.
pub(super) trait Charges: Copy {
    /// Whether a time has further numbers.
    const HAS_MORE: bool;

    /// Mark it `#[inline(always)]`.
    fn steps<S: Simd>(self, times: &Times<'_, S>) -> Steps<Block<S, ROWS>>;
}

/// The least cost of each pair of a group. The other series lie along the rows.
#[inline(always)]
pub(super) fn least_costs<S: Simd, C: Charges>(
    simd: S,
    charges: C,
    group: Group<'_, Series>,
    corridors: &[Corridor],
) -> Result<[f64; MOST_LANES]> {
    let zero = Several(simd).splat(0.0);
    let editing = Editing {
        simd,
        charges,
        x: group.x.points.as_slice(),
        others: group.others,
        rows: [zero; USUAL],
        more_of_rows: vec![zero; group.x.points.columns() - USUAL],
        diagonal: zero,
        costs: [f64::INFINITY; MOST_LANES],
    };
    Ok(sweep(simd, editing, corridors, group.cx)?.costs)
}

struct Editing<'a, S: Simd, C> {
    simd: S,
    charges: C,
    x: &'a [f64],
    others: &'a [&'a Series],
    rows: [Block<S, ROWS>; USUAL],
    more_of_rows: Vec<Block<S, ROWS>>,
    /// The step at which each row meets the diagonal.
    diagonal: Block<S, ROWS>,
    costs: [f64; MOST_LANES],
}

impl<S: Simd, C: Charges> Recursion<S, ROWS> for Editing<'_, S, C> {
    /// The costs of the steps from the diagonal, from above and from the left.
    type Entry = [Lanes<S>; 3];
    /// The least cost of the cell.
    type Down = Lanes<S>;
    /// That of the cell, and that of the one above it.
    type Across = [Lanes<S>; 2];
    type Total = ();

    fn no_total(&self) {}

    #[inline(always)]
    fn top(&self) -> Lanes<S> {
        self.simd.splat(f64::INFINITY)
    }

    #[inline(always)]
    fn left(&self) -> [Self::Across; 2] {
        let none = self.top();
        [[none, self.simd.splat(0.0)], [none, none]]
    }

    #[inline(always)]
    fn blocked(&self) -> Self::Entry {
        [self.top(); 3]
    }

    #[inline(always)]
    fn begin(&mut self, strip: Strip<ROWS>) {
        for (number, block) in self.rows.iter_mut().chain(&mut self.more_of_rows).enumerate() {
            copy_channel(self.others, strip, number, block.view_mut());
        }
        let first = self.simd.gather(|lane| (strip.place(lane).1 + strip.lag(lane)) as f64);
        unrolled!(r in 0..ROWS => self.diagonal.set_part(r, first + r as f64));
    }

    #[inline(always)]
    fn entries(&self, step: usize, columns: Columns) -> [Self::Entry; ROWS] {
        let more_of_rows = if C::HAS_MORE { &self.more_of_rows[..] } else { &[] };
        let Steps { both, first, second } = self.charges.steps(&Times {
            simd: self.simd,
            rows: &self.rows,
            more_of_rows,
            lags: self.diagonal - step as i64 as f64,
            table: self.x,
            width: USUAL + more_of_rows.len(),
            columns,
        });
        let mut entries = [self.blocked(); ROWS];
        unrolled!(r in 0..ROWS => entries[r] = [both.part(r), first.part(r), second.part(r)]);
        entries
    }

    #[inline(always)]
    fn cell(
        &self,
        [both, first, second]: Self::Entry,
        above: Lanes<S>,
        across: &mut Self::Across,
        (): &mut (),
    ) -> Lanes<S> {
        let [left, diagonal] = *across;
        // The cell above is the last to be known, so it comes last.
        let here = (diagonal + both).min(left + second).min(above + first);
        *across = [here, above];
        here
    }

    #[inline(always)]
    fn end(&mut self, strip: Strip<ROWS>, last: &Front<S, Self, ROWS>) {
        for lane in strip.lanes() {
            let (object, first) = strip.place(lane);
            let last_row = (self.others[object].len() - 1).wrapping_sub(first);
            if let Some(costs) = last.down.get(last_row) {
                self.costs[object] = costs.view()[lane];
            }
        }
    }
}

//! Smith-Waterman in 8 bits.
//!
//! The sums wrap, because Intel's processors add twice as fast that way. So costs count down from a
//! zero that leaves room for a step above it, and a result is trusted only if there is room below it.

use sch_base::Result;
use sch_base::simd::{Lanes, Simd};

use super::codes::Codes;
use super::lanes::Costs;
use super::profile::Profiler;
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};
use crate::fast::weight::{Byte, Packed};
use crate::fast::{Group, Outcome, apart};

/// The least local costs of a group. Each step must cost a whole number, less than 64 in size.
#[inline(always)]
pub(super) fn align<S: Simd, const ROWS: usize>(
    simd: S,
    &Costs { scoring, open, extend, .. }: &Costs<'_>,
    group: Group<'_, Codes>,
    table: &mut Vec<i8>,
) -> Result<Outcome> {
    let zero = f64::from(i8::MAX) - scoring.largest().max(open + extend);
    let search = Search::<S, ROWS> {
        profiler: Profiler::new(simd, scoring, 0.0, &group, table),
        open: Byte::splat(simd, open as i8).0,
        extend: Byte::splat(simd, extend as i8).0,
        zero: Byte::splat(simd, zero as i8).0,
        best: Byte::splat(simd, zero as i8).0,
    };
    let corridors = search.profiler.corridors();
    let best = sweep(simd, search, &corridors, group.cx)?.best;
    let least = f64::from(i8::MIN) + scoring.highest();
    let cost = |best: &i8| (f64::from(*best) >= least).then_some(f64::from(*best) - zero);
    Ok(best.view()[..group.others.len()].iter().map(cost).collect())
}

struct Search<'a, S: Simd, const ROWS: usize> {
    profiler: Profiler<'a, S, Byte<S>, ROWS>,
    open: Lanes<S>,
    extend: Lanes<S>,
    zero: Lanes<S>,
    best: Lanes<S>,
}

impl<S: Simd, const ROWS: usize> Recursion<S, ROWS> for Search<'_, S, ROWS> {
    const STACKS: bool = false;
    type Entry = Byte<S>;
    /// The best alignment that skips the next row, and the best that ends here.
    type Down = [Lanes<S>; 2];
    /// The best that skips the next column, and the best that ends above.
    type Across = [Lanes<S>; 2];
    type Total = Lanes<S>;

    #[inline(always)]
    fn no_total(&self) -> Lanes<S> {
        self.best
    }

    #[inline(always)]
    fn top(&self) -> Self::Down {
        [self.zero; 2]
    }

    #[inline(always)]
    fn left(&self) -> [Self::Across; 2] {
        [self.top(); 2]
    }

    #[inline(always)]
    fn blocked(&self) -> Byte<S> {
        Byte::splat(self.profiler.simd, Byte::<S>::NONE)
    }

    #[inline(always)]
    fn begin(&mut self, strip: Strip<ROWS>) {
        let profiler = &mut self.profiler;
        apart!(profiler.simd, profiler.prepare(strip));
    }

    #[inline(always)]
    fn entries(&self, _: usize, columns: Columns) -> [Byte<S>; ROWS] {
        self.profiler.entries(columns)
    }

    #[inline(always)]
    fn cell(
        &self,
        Byte(entry): Byte<S>,
        [skip_row, above]: Self::Down,
        left: &mut Self::Across,
        best: &mut Lanes<S>,
    ) -> Self::Down {
        let [skip_column, diagonal] = *left;
        let matched = entry.add_bytes(diagonal).min_bytes(self.zero);
        *best = best.min_bytes(matched);
        let any = matched.min_bytes(skip_column).min_bytes(skip_row);
        let opened = any.add_bytes(self.open);
        *left = [skip_column.add_bytes(self.extend).min_bytes(opened), above];
        [skip_row.add_bytes(self.extend).min_bytes(opened), any]
    }

    #[inline(always)]
    fn end(&mut self, _: Strip<ROWS>, last: &Front<S, Self, ROWS>) {
        self.best = last.total;
    }
}

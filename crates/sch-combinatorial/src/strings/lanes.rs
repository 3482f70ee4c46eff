//! Alignment on SIMD lanes: Gotoh's recursion, swept in strips by [`grid`](crate::fast::grid), for
//! any [`Weight`].

use std::f64::consts::LOG2_E;

use sch_base::Result;
use sch_base::simd::Simd;

use super::codes::Codes;
use super::profile::Profiler;
use super::scoring::Scoring;
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};
use crate::fast::weight::Weight;
use crate::fast::{Group, Outcome, Tier, apart};

/// The parameters of an alignment.
pub(super) struct Costs<'a> {
    pub scoring: &'a Scoring,
    pub local: bool,
    pub open: f64,
    pub extend: f64,
    pub temperature: f64,
}

/// [`align`] with as many rows as the registers hold.
#[inline(always)]
pub(super) fn align_in_one_register<S: Simd, W: Weight<S>>(
    simd: S,
    tier: Tier,
    alignment: &Costs<'_>,
    group: Group<'_, Codes>,
    table: &mut Vec<W::Scalar>,
) -> Result<Outcome> {
    if const { S::WIDE } {
        align::<S, W, 6>(simd, tier, alignment, group, table)
    } else {
        align::<S, W, 3>(simd, tier, alignment, group, table)
    }
}

/// The costs of a group. Opening a gap must cost at least as much as extending one.
#[inline(always)]
pub(super) fn align<S: Simd, W: Weight<S>, const ROWS: usize>(
    simd: S,
    tier: Tier,
    alignment: &Costs<'_>,
    group: Group<'_, Codes>,
    table: &mut Vec<W::Scalar>,
) -> Result<Outcome> {
    let x = group.x;
    let scoring = alignment.scoring;
    let temperature = alignment.temperature;
    let weigh = |cost: f64| W::of_cost(cost, temperature);
    let profiler = Profiler::<S, W, ROWS>::new(simd, scoring, temperature, &group, table);
    let corridors = profiler.corridors();
    let none = W::splat(simd, W::NONE);
    let open = W::splat(simd, weigh(alignment.open));
    let extend = W::splat(simd, weigh(alignment.extend));
    let sums = if alignment.local {
        let aligner = Aligner::<S, W, ROWS, true> { profiler, open, extend, sums: none };
        sweep(simd, aligner, &corridors, group.cx)?.sums
    } else {
        let aligner = Aligner::<S, W, ROWS, false> { profiler, open, extend, sums: none };
        sweep(simd, aligner, &corridors, group.cx)?.sums
    };

    let mut outcome = Outcome::default();
    for (lane, y) in group.others.iter().enumerate() {
        let (n, m) = (x.len() as f64, y.len() as f64);
        let mut sum = W::splat(simd, if alignment.local { W::FREE } else { W::NONE });
        for part in if group.others.len() == 1 { 0..S::LANES } else { lane..lane + 1 } {
            sum = sum.either(W::splat(simd, sums.lane(part)));
        }
        // A local alignment can start anew at any match, so whatever follows one is in the sum too.
        let best = n.min(m) * scoring.highest().max(0.0);
        let gain = match (tier, alignment.local) {
            (Tier::Short, true) => 0.0,
            (Tier::Short, false) => best,
            (_, true) => {
                let largest_cost = alignment.open.max(scoring.largest());
                3.0 * (n + m + 2.0).log2() + 2.0 * largest_cost * LOG2_E / temperature
            }
            (_, false) => 2.0 * (n + m + 2.0).log2() + n + m + best * LOG2_E / temperature,
        };
        outcome.push(W::to_cost(sum.lane(0), temperature, gain));
    }
    Ok(outcome)
}

/// Both strings start with a mark that matches only itself, so that the gaps along the two edges of
/// the table are ordinary cells.
struct Aligner<'a, S: Simd, W: Weight<S>, const ROWS: usize, const LOCAL: bool> {
    profiler: Profiler<'a, S, W, ROWS>,
    open: W,
    extend: W,
    /// The alignments that have ended in each lane.
    sums: W,
}

impl<S: Simd, W: Weight<S>, const ROWS: usize, const LOCAL: bool> Recursion<S, ROWS>
    for Aligner<'_, S, W, ROWS, LOCAL>
{
    const STACKS: bool = W::LANES == S::LANES;
    type Entry = W;
    /// The alignments that skip the next row, with the opening unpaid, and all that end here.
    type Down = [W; 2];
    /// Those that skip the next column, and all that end above.
    type Across = [W; 2];
    /// The local alignments, by their last match. Two sums take turns, so that no cell waits for one.
    type Total = [W; 2];

    #[inline(always)]
    fn no_total(&self) -> [W; 2] {
        [self.blocked(); 2]
    }

    #[inline(always)]
    fn top(&self) -> [W; 2] {
        [self.blocked(); 2]
    }

    #[inline(always)]
    fn left(&self) -> [[W; 2]; 2] {
        [[self.blocked(), W::splat(self.profiler.simd, W::FREE)], [self.blocked(); 2]]
    }

    #[inline(always)]
    fn blocked(&self) -> W {
        W::splat(self.profiler.simd, W::NONE)
    }

    #[inline(always)]
    fn begin(&mut self, strip: Strip<ROWS>) {
        let profiler = &mut self.profiler;
        apart!(profiler.simd, profiler.prepare(strip));
        if !LOCAL {
            // Only the first cell of all has a diagonal to start from, so the mark may match any row.
            let mark = self.profiler.profile.len() - 1;
            self.profiler.profile[mark][0] = W::splat(self.profiler.simd, W::FREE);
        }
    }

    #[inline(always)]
    fn entries(&self, _: usize, columns: Columns) -> [W; ROWS] {
        self.profiler.entries(columns)
    }

    #[inline(always)]
    fn cell(
        &self,
        entry: W,
        [skip_row, above]: [W; 2],
        left: &mut [W; 2],
        ended: &mut [W; 2],
    ) -> [W; 2] {
        let [skip_column, diagonal] = *left;
        let matched = if LOCAL { entry.both_or(diagonal, entry) } else { entry.both(diagonal) };
        if LOCAL {
            *ended = [ended[1], ended[0].either(matched)];
        }
        let through_row = self.open.both_or(skip_row, matched);
        let any = self.open.both_or(skip_column, through_row);
        *left = [self.extend.both_or(skip_column, through_row), above];
        [self.extend.both_or(skip_row, matched), any]
    }

    #[inline(always)]
    fn end(&mut self, strip: Strip<ROWS>, last: &Front<S, Self, ROWS>) {
        if LOCAL {
            self.sums = self.sums.either(last.total[0].either(last.total[1])).tidy();
            return;
        }
        for lane in strip.lanes() {
            let (object, first) = strip.place(lane);
            if let Some([_, any]) =
                last.down.get(self.profiler.others[object].len().wrapping_sub(first))
            {
                self.sums.set_lane(lane, any.lane(lane));
            }
        }
    }
}

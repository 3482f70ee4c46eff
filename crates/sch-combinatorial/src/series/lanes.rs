//! Warping on lanes.

use sch_base::Result;
use sch_base::simd::{Arithmetic, Lanes, MOST_LANES, Several, Simd};

use super::paths::{Block, Cell, Extended, Hard, Near, Paths, Squares, Tilted};
use super::{Series, has_choice};
use crate::fast::Corridor;
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};
use crate::fast::weight::{Packed, Weight};
use crate::fast::{Group, Outcome, Tier};

/// The costs of a group.
#[inline(always)]
pub(super) fn warp<S: Simd>(
    simd: S,
    tier: Tier,
    cell: Cell,
    group: Group<'_, Series>,
    corridor: impl Fn(&Series, &Series) -> Corridor,
) -> Result<Outcome> {
    let corridors: Vec<Corridor> = group.others.iter().map(|y| corridor(y, group.x)).collect();
    if !has_choice(corridors[0]) {
        return Ok(Outcome::default());
    }
    let (job, univariate) =
        (Job { simd, cell, group: &group, corridors: &corridors }, group.x.bounds.len() == 1);
    let near = || {
        cell.triangle().is_none()
            && group.others.iter().all(|y| cell.least_exponent(group.x, y) >= -0.5)
    };
    match (tier, cell) {
        (Tier::Least, Cell::Ground { root: false, .. }) if univariate => {
            job.run::<Squares, 6, true>()
        }
        (Tier::Least, _) => job.run::<Hard, 4, false>(),
        (Tier::Linear, Cell::Gak { .. }) if near() => job.run_soft::<Near>(),
        (Tier::Linear, Cell::Gak { .. }) => job.run_soft::<Tilted<true>>(),
        (Tier::Linear, Cell::Ground { .. }) => job.run_soft::<Tilted<false>>(),
        (_, Cell::Gak { .. }) => job.run_soft::<Extended<true>>(),
        (_, Cell::Ground { .. }) => job.run_soft::<Extended<false>>(),
    }
}

struct Job<'a, S> {
    simd: S,
    cell: Cell,
    group: &'a Group<'a, Series>,
    corridors: &'a [Corridor],
}

impl<S: Simd> Job<'_, S> {
    #[inline(always)]
    fn run_soft<P: Paths<S>>(self) -> Result<Outcome> {
        let plain = self.group.x.bounds.len() == 1
            && !self.cell.takes_root()
            && self.cell.triangle().is_none();
        if plain { self.run::<P, 4, true>() } else { self.run::<P, 4, false>() }
    }

    /// `PLAIN` series have one channel, the squared ground cost and no triangle.
    #[inline(always)]
    fn run<P: Paths<S>, const ROWS: usize, const PLAIN: bool>(self) -> Result<Outcome> {
        let Self { simd, cell, group, corridors } = self;
        let (x, zero) = (&group.x.points, Several(simd).splat(0.0));
        let warping = Warping::<S, P, ROWS, PLAIN> {
            simd,
            x: x.as_slice(),
            others: group.others,
            root: cell.takes_root(),
            rate: cell.rate(),
            triangle: cell.triangle(),
            first_channel: zero,
            more_channels: vec![zero; x.columns() - 1],
            diagonal: zero,
            sums: [P::Weight::NONE; MOST_LANES],
        };
        let sums = sweep(simd, warping, corridors, group.cx)?.sums;
        Ok(group.others.iter().zip(sums).map(|(y, sum)| P::cost(sum, cell, group.x, y)).collect())
    }
}

struct Warping<'a, S: Simd, P: Paths<S>, const ROWS: usize, const PLAIN: bool> {
    simd: S,
    x: &'a [f64],
    others: &'a [&'a Series],
    root: bool,
    rate: f64,
    triangle: Option<f64>,
    /// The points of the strip.
    first_channel: Block<S, ROWS>,
    more_channels: Vec<Block<S, ROWS>>,
    /// The step at which each row meets the diagonal.
    diagonal: Block<S, ROWS>,
    sums: [<P::Weight as Packed<S>>::One; MOST_LANES],
}

impl<S: Simd, P: Paths<S>, const ROWS: usize, const PLAIN: bool> Warping<'_, S, P, ROWS, PLAIN> {
    #[inline(always)]
    fn x_at(&self, columns: Columns, channel: usize) -> Block<S, ROWS> {
        let channels = if PLAIN { 1 } else { self.more_channels.len() + 1 };
        let at = |column: usize| self.x[column * channels + channel];
        Lanes::repeat(match columns {
            Columns::Same(column) => self.simd.splat(at(column)),
            Columns::Stacked(columns) => self.simd.gather(|lane| at(columns[lane])),
        })
    }
}

impl<S: Simd, P: Paths<S>, const ROWS: usize, const PLAIN: bool> Recursion<S, ROWS>
    for Warping<'_, S, P, ROWS, PLAIN>
{
    type Entry = P::Weight;
    /// The paths that end in the cell.
    type Down = P::Weight;
    /// Those that end in it or above it.
    type Across = P::Weight;
    type Total = ();

    fn no_total(&self) {}

    #[inline(always)]
    fn top(&self) -> P::Weight {
        self.blocked()
    }

    #[inline(always)]
    fn left(&self) -> [P::Weight; 2] {
        [Packed::splat(self.simd, P::START), self.blocked()]
    }

    #[inline(always)]
    fn blocked(&self) -> P::Weight {
        Packed::splat(self.simd, P::Weight::NONE)
    }

    #[inline(always)]
    fn begin(&mut self, strip: Strip<ROWS>) {
        let channels = if PLAIN { 1 } else { self.more_channels.len() + 1 };
        let (mut points, mut firsts, mut diagonal) =
            ([self.x; MOST_LANES], [0; MOST_LANES], [0.0; MOST_LANES]);
        for lane in 0..S::LANES {
            let (object, first) = strip.place(lane);
            (points[lane], firsts[lane]) = (self.others[object].points.as_slice(), first);
            diagonal[lane] = (first + strip.lag(lane)) as i64 as f64;
        }
        for r in 0..ROWS {
            let at = |lane: usize, channel: usize| {
                points[lane]
                    .get((firsts[lane] + r) * channels + channel)
                    .map_or(0.0, |value| *value)
            };
            self.first_channel.set_part(r, self.simd.gather(|lane| at(lane, 0)));
            for (channel, block) in (1..channels).zip(&mut self.more_channels) {
                block.set_part(r, self.simd.gather(|lane| at(lane, channel)));
            }
            self.diagonal.set_part(r, self.simd.load(&diagonal) + r as f64);
        }
    }

    #[inline(always)]
    fn entries(&self, step: usize, columns: Columns) -> [P::Weight; ROWS] {
        let gaps = self.x_at(columns, 0) - self.first_channel;
        let mut costs = if P::SQUARES_LATER { gaps } else { gaps * gaps };
        if !PLAIN {
            for (channel, points) in (1..).zip(&self.more_channels) {
                let gaps = self.x_at(columns, channel) - *points;
                costs = gaps.mul_add(gaps, costs);
            }
            if self.root {
                costs = costs.sqrt();
            }
        }
        let mut triangular = None;
        if let Some(order) = self.triangle.filter(|_| !PLAIN) {
            let lags = (self.diagonal - step as i64 as f64).abs();
            triangular = Some((lags.constant(order) - lags) * order.recip());
        }
        P::entries(costs, self.rate, triangular)
    }

    #[inline(always)]
    fn cell(
        &self,
        entry: P::Weight,
        above: P::Weight,
        left: &mut P::Weight,
        (): &mut (),
    ) -> P::Weight {
        let own = P::enter(entry, above.either(*left));
        *left = P::onwards(own, above);
        own
    }

    #[inline(always)]
    fn end(&mut self, strip: Strip<ROWS>, last: &Front<S, Self, ROWS>) {
        for lane in strip.lanes() {
            let (object, first) = strip.place(lane);
            if let Some(sum) = last.down.get((self.others[object].len() - 1).wrapping_sub(first)) {
                self.sums[object] = sum.lane(lane);
            }
        }
    }
}

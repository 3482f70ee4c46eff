//! Warping on SIMD lanes: the recursion of [`warp`](super::warp), swept in strips by
//! [`grid`](crate::fast::grid), in the arithmetic of one of the [`Paths`].

use sch_base::simd::{Arithmetic, Lanes, MOST_LANES, Several, Simd};
use sch_base::{Result, unrolled};

use super::paths::{Block, Cell, Extended, Hard, Near, Paths, Squares, Tilted};
use super::{Series, has_choice};
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};
use crate::fast::weight::{Packed, Weight};
use crate::fast::{Corridor, Group, Outcome, Tier};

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
    let job = Job { simd, cell, group: &group, corridors: &corridors };
    let univariate = group.x.bounds.len() == 1;
    let rate = cell.rate();
    // The numbers are the rows of a strip, which are as many as stay in the registers.
    match (tier, cell) {
        (Tier::Least, Cell::Ground { root: false, .. }) if univariate => {
            job.run_by_width::<_, 6, 8, true>(Squares)
        }
        (Tier::Least, _) => job.run_by_width::<_, 4, 6, false>(Hard),
        (Tier::Linear, Cell::Gak { .. }) => match Near::new(cell, group.x, group.others) {
            Some(near) => job.run_soft::<_, 8>(near),
            None => job.run_soft::<_, 6>(Tilted::<true> { rate }),
        },
        (Tier::Linear, Cell::Ground { .. }) => job.run_soft::<_, 6>(Tilted::<false> { rate }),
        (_, Cell::Gak { .. }) => job.run_soft::<_, 4>(Extended::<true> { rate }),
        (_, Cell::Ground { .. }) => job.run_soft::<_, 4>(Extended::<false> { rate }),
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
    fn run_soft<P: Paths<S>, const WIDE_ROWS: usize>(self, paths: P) -> Result<Outcome> {
        let plain = self.group.x.bounds.len() == 1
            && !self.cell.takes_root()
            && self.cell.triangle().is_none();
        if plain {
            self.run_by_width::<P, 4, WIDE_ROWS, true>(paths)
        } else {
            self.run::<P, 4, false>(paths)
        }
    }

    #[inline(always)]
    fn run_by_width<P: Paths<S>, const ROWS: usize, const WIDE_ROWS: usize, const PLAIN: bool>(
        self,
        paths: P,
    ) -> Result<Outcome> {
        if const { S::WIDE } {
            self.run::<P, WIDE_ROWS, PLAIN>(paths)
        } else {
            self.run::<P, ROWS, PLAIN>(paths)
        }
    }

    /// `PLAIN` series have one channel, the squared ground cost and no triangle.
    #[inline(always)]
    fn run<P: Paths<S>, const ROWS: usize, const PLAIN: bool>(self, paths: P) -> Result<Outcome> {
        let Self { simd, cell, group, corridors } = self;
        let x = &group.x.points;
        let zero = Several(simd).splat(0.0);
        let warping = Warping::<S, P, ROWS, PLAIN> {
            simd,
            x: x.as_slice(),
            others: group.others,
            root: cell.takes_root(),
            paths,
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

/// Writes a channel of the strip's points, row after row. Rows past a series repeat its last point.
#[inline(never)]
pub(super) fn copy_channel<const ROWS: usize>(
    others: &[&Series],
    strip: Strip<ROWS>,
    channel: usize,
    block: &mut [f64],
) {
    let lanes = block.len() / ROWS;
    for lane in 0..lanes {
        let (object, first) = strip.place(lane);
        let points = &others[object].points;
        let places = &mut block[lane..];
        match points.as_slice().get(first..first + ROWS) {
            Some(run) if points.columns() == 1 => {
                unrolled!(r in 0..ROWS => places[r * lanes] = run[r]);
            }
            _ => {
                for r in 0..ROWS {
                    places[r * lanes] = points[((first + r).min(points.rows() - 1), channel)];
                }
            }
        }
    }
}

struct Warping<'a, S: Simd, P: Paths<S>, const ROWS: usize, const PLAIN: bool> {
    simd: S,
    x: &'a [f64],
    others: &'a [&'a Series],
    root: bool,
    paths: P,
    triangle: Option<f64>,
    /// The points of the strip.
    first_channel: Block<S, ROWS>,
    more_channels: Vec<Block<S, ROWS>>,
    /// The step at which each row meets the diagonal.
    diagonal: Block<S, ROWS>,
    sums: [<P::Weight as Packed<S>>::Scalar; MOST_LANES],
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
        copy_channel(self.others, strip, 0, self.first_channel.view_mut());
        if !PLAIN {
            for (channel, block) in (1..).zip(&mut self.more_channels) {
                copy_channel(self.others, strip, channel, block.view_mut());
            }
            let first = self.simd.gather(|lane| (strip.place(lane).1 + strip.lag(lane)) as f64);
            unrolled!(r in 0..ROWS => self.diagonal.set_part(r, first + r as f64));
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
        self.paths.entries(costs, triangular)
    }

    #[inline(always)]
    fn cell(
        &self,
        entry: P::Weight,
        above: P::Weight,
        left: &mut P::Weight,
        (): &mut (),
    ) -> P::Weight {
        let here = P::enter(entry, above.either(*left));
        *left = P::onwards(here, above);
        here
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

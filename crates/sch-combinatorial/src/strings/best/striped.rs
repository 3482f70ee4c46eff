//! Gotoh's recursion for one pair, a row at a time, in the striped layout of Farrar (2007).
//!
//! Each lane holds a run of consecutive columns, so the cells of a register do not depend on each other.
//! Only a gap that skips letters of `y` passes from one run to the next. A row is first computed without
//! such gaps. A scan across the lanes then finds the gap that *enters* each run, and the next row takes it
//! into account as it reads this one.

use sch_base::simd::{Plain, Routine, Simd};
use sch_base::{Context, Result, unrolled};

use super::tiles::{End, Tile};
use crate::fast::weight::{Int, Least, Short, Weight};
use crate::fast::{Pace, apart};
use crate::strings::Alignment;
use crate::strings::alphabet::Alphabet;

/// The most letters whose costs with the columns are kept. Others take their places as they come.
pub(super) const PROFILE_ROWS: usize = 64;

/// The most cells of a register, to a multiple of which a row is padded.
pub(super) const REGISTER: usize = 32;

/// The numbers in which the costs of a table are added.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    Short,
    Int,
    Real,
}

impl Numbers {
    /// The narrowest that are exact for these strings.
    pub fn of(alignment: &Alignment, x: &[u32], y: &[u32]) -> Self {
        let Alignment { ref scoring, open, extend, .. } = *alignment;
        let letters = (x.len() + y.len()) as f64;
        let largest = alignment.largest_cost();
        let steps = letters + REGISTER as f64;
        if !alignment.is_whole() || largest * steps > Int::<Plain<1>>::RANGE {
            return Self::Real;
        }
        // Two gaps reach any cell. A sum that has saturated must stay above that, whatever it gains later.
        let dearest_cell = 3.0 * open + letters * extend + largest;
        let most_gain = f64::from(i16::MAX) - dearest_cell;
        let shorter = if x.len() <= y.len() { x } else { y };
        let fits_shorts = shorter.len() as f64 * scoring.highest().max(0.0) < most_gain
            || scoring.highest_total(shorter) < most_gain;
        if fits_shorts { Self::Short } else { Self::Int }
    }
}

/// The least costs that enter a column from above, or a row from the left.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    /// Of the alignments that end just before the column in the row above, or just before the row's first cell.
    pub any: f64,
    /// Of those that reach the first cell by a gap.
    pub gap: f64,
}

/// What a cell hands on: the least cost that ends in it, and that of skipping the next row.
pub(super) type Recorded<'a> = &'a dyn Fn(usize, usize) -> Edge;

/// Is given the best local end, and each cell by its row and its column in the tile.
pub(super) type Reader<'a> = &'a mut dyn FnMut(Option<End>, Recorded<'_>);

/// The sweep of a tile whose row fits in the nearest cache. It gives the best local end or, for a global
/// alignment, the last cell. The right edge is that of the tile only if its columns fill whole registers.
pub(super) struct Panel<'a> {
    pub alignment: &'a Alignment,
    pub strings: [&'a [u32]; 2],
    pub numbers: Numbers,
    pub slack: f64,
    pub tile: Tile,
    pub top: &'a mut [Edge],
    pub left: &'a mut [Edge],
    pub reader: Option<Reader<'a>>,
    pub cx: &'a Context,
}

impl Routine for Panel<'_> {
    type Output = Result<Option<End>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        match (self.numbers, self.alignment.local) {
            (Numbers::Short, true) => apart!(simd, self.sweep::<S, Short<S>, true>(simd)),
            (Numbers::Short, false) => apart!(simd, self.sweep::<S, Short<S>, false>(simd)),
            (Numbers::Int, true) => apart!(simd, self.sweep::<S, Int<S>, true>(simd)),
            (Numbers::Int, false) => apart!(simd, self.sweep::<S, Int<S>, false>(simd)),
            (Numbers::Real, true) => apart!(simd, self.sweep::<S, Least<S>, true>(simd)),
            (Numbers::Real, false) => apart!(simd, self.sweep::<S, Least<S>, false>(simd)),
        }
    }
}

#[inline(always)]
fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// Moves the weights up by some lanes. The first lanes get the last of `below`.
#[inline(always)]
fn shifted<S: Simd, W: Weight<S>>(weights: W, below: W, lanes: usize) -> W {
    weights.zip(
        below,
        #[inline(always)]
        move |upper, below| upper.simd().shift_shorts(upper, below, lanes * W::BYTES / 2),
    )
}

impl Panel<'_> {
    #[inline(always)]
    fn sweep<S: Simd, W, const LOCAL: bool>(self, simd: S) -> Result<Option<End>>
    where
        W: Weight<S, Scalar: PartialOrd + Into<f64>>,
    {
        let Self { alignment, strings: [x, y], slack, tile, top, left, reader, cx, .. } = self;
        let (x, y) = (&x[tile.rows.clone()], &y[tile.columns.clone()]);
        let weigh = |cost: f64| W::of_cost(cost, 0.0);
        let run = y.len().div_ceil(W::LANES);
        let (none, free) = (W::splat(simd, W::NONE), W::splat(simd, W::FREE));
        let open = W::splat(simd, weigh(alignment.open));
        let extend = W::splat(simd, weigh(alignment.extend));
        // What a gap pays to cross 1, 2, 4, … runs.
        let mut across = [none; REGISTER.ilog2() as usize];
        for (doublings, across) in across.iter_mut().enumerate() {
            *across = W::splat(simd, weigh((run << doublings) as f64 * alignment.extend));
        }
        let to_its_last = W::splat(simd, weigh((run - 1) as f64 * alignment.extend));
        // The lane and the register of each column.
        let mut places = Vec::with_capacity(run * W::LANES);
        for lane in 0..W::LANES {
            places.extend((0..run).map(|k| (lane, k)));
        }
        places.truncate(y.len());
        let ending_in = |row: &[[W; 2]], entering: &W, column: usize| {
            let (lane, k) = places[column];
            let any = entering.lane(lane).into() + k as f64 * alignment.extend;
            Edge { any: lesser(row[k][0].lane(lane).into(), any), gap: row[k][1].lane(lane).into() }
        };

        // The letters of the columns, register after register. Those of the padding match nothing.
        let alphabet = Alphabet::of([y]);
        let mut letters = vec![alphabet.len() as u32; run * W::LANES];
        for (&(lane, k), letter) in places.iter().zip(alphabet.places(y)) {
            letters[k * W::LANES + lane] = letter;
        }
        let mut weights = vec![W::NONE; alphabet.len() + 1];

        // For each column, what ends in it but for an entering gap, and what skips the next row.
        let mut row = vec![[free, none]; run];
        for (column, &(lane, k)) in places.iter().enumerate() {
            row[k][0].set_lane(lane, top.get(column + 1).map_or(W::FREE, |next| weigh(next.any)));
            row[k][1].set_lane(lane, weigh(top[column].gap));
        }
        let mut entering = none;
        let mut last = row[run - 1][0];
        let mut corner = top[0].any;
        let mut profile: [(Option<u32>, Vec<W>); PROFILE_ROWS] =
            std::array::from_fn(|_| (None, Vec::new()));
        let mut matches = vec![none; run];
        let mut best_matches = vec![none; run];
        let mut best = (0.0, None);
        let recorded_rows = if reader.is_some() { x.len() } else { 0 };
        let mut rows = Vec::with_capacity(recorded_rows * run);
        let mut entered = Vec::with_capacity(recorded_rows);
        let mut pace = Pace::new(cx);

        for (i, (&letter, left)) in x.iter().zip(left).enumerate() {
            let (known, costs) = &mut profile[letter as usize % PROFILE_ROWS];
            if known.replace(letter) != Some(letter) {
                for (weight, &other) in weights.iter_mut().zip(alphabet.iter()) {
                    *weight = weigh(-alignment.scoring.of_codes(letter, other));
                }
                costs.resize(run, none);
                for (costs, letters) in costs.iter_mut().zip(letters.chunks_exact(W::LANES)) {
                    for (lane, &letter) in letters.iter().enumerate() {
                        costs.set_lane(lane, weights[letter as usize]);
                    }
                }
            }
            let mut diagonal = shifted(last, W::splat(simd, weigh(corner)), 1);
            let mut skip_y = none;
            let mut least = none;
            for ((cell, cost), kept) in row.iter_mut().zip(&*costs).zip(&mut matches) {
                let [above, skip_x] = *cell;
                let matched = cost.both(if LOCAL { diagonal.either(free) } else { diagonal });
                if LOCAL {
                    least = least.either(matched);
                    *kept = matched;
                }
                diagonal = above.either(entering);
                entering = entering.both(extend);
                let through = matched.either(skip_x);
                *cell = [through.either(skip_y), open.both_or(matched, skip_x.both(extend))];
                skip_y = open.both_or(through, skip_y.both(extend));
            }

            entering = shifted(skip_y, W::splat(simd, weigh(left.gap)), 1);
            unrolled!(doublings in 0..REGISTER.ilog2() as usize => if 1 << doublings < W::LANES {
                let from_afar = shifted(entering, none, 1 << doublings);
                entering = across[doublings].both_or(from_afar, entering);
            });
            let gap = across[0].both_or(entering, skip_y).lane(W::LANES - 1);
            last = to_its_last.both_or(entering, row[run - 1][0]);
            corner = left.any;
            *left = Edge { any: last.lane(W::LANES - 1).into(), gap: gap.into() };

            if LOCAL {
                let least: f64 =
                    (0..W::LANES).map(|lane| least.lane(lane)).fold(W::NONE, lesser).into();
                if least + slack < best.0 {
                    best = (least, Some(i));
                    std::mem::swap(&mut matches, &mut best_matches);
                }
            }
            if reader.is_some() {
                rows.extend_from_slice(&row);
                entered.push(entering);
            }
            pace.spend(run)?;
        }

        for (column, top) in top.iter_mut().enumerate() {
            let ending = ending_in(&row, &entering, column);
            *top = Edge { any: std::mem::replace(&mut corner, ending.any), gap: ending.gap };
        }
        let end = if LOCAL {
            let (cost, i) = best;
            let is_best =
                |&(lane, k): &(usize, usize)| best_matches[k].lane(lane).into() <= cost + slack;
            let cell = i.and_then(|i| Some((i, places.iter().position(is_best)?)));
            cell.map(|(i, j)| End { cost, cell: (tile.rows.start + i, tile.columns.start + j) })
        } else {
            Some(End { cost: corner, cell: (tile.rows.end - 1, tile.columns.end - 1) })
        };
        if let Some(reader) = reader {
            reader(end, &|i, column| ending_in(&rows[i * run..], &entered[i], column));
        }
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use sch_base::simd::Isa;

    use super::*;
    use crate::fast::weight::Packed;

    struct Shifts;

    impl Routine for Shifts {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let lanes = <Short<S> as Packed<S>>::LANES;
            let from = |first: usize| Short::gather(simd, |lane| (first + lane) as i16);
            for by in (0..lanes.ilog2()).map(|doublings| 1 << doublings) {
                let moved = shifted::<S, Short<S>>(from(lanes), from(0), by);
                assert!((0..lanes).all(|lane| moved.lane(lane) == (lanes + lane - by) as i16));
            }
        }
    }

    #[test]
    fn every_instruction_set_shifts_lanes_alike() {
        Isa::all().into_iter().for_each(|isa| isa.run(Shifts));
    }
}

//! Alignment on lanes.

use std::f64::consts::LOG2_E;

use sch_base::Result;
use sch_base::simd::{LANES, Simd};

use super::codes::Codes;
use super::scoring::Scoring;
use crate::fast::grid::{Columns, Corridor, Front, Recursion, Strip, sweep};
use crate::fast::weight::{Registers, TABLE_WIDTH, Weight};
use crate::fast::{Group, MOST_LANES, Outcome, Tier, apart};

/// The parameters of an alignment.
pub(super) struct Costs<'a> {
    pub scoring: &'a Scoring,
    pub local: bool,
    pub open: f64,
    pub extend: f64,
    pub temperature: f64,
}

/// The costs of a group. Opening a gap must cost at least as much as extending one.
#[inline(always)]
pub(super) fn align<S: Simd, W: Weight<S>, const ROWS: usize>(
    simd: S,
    tier: Tier,
    alignment: &Costs<'_>,
    group: Group<'_, Codes>,
    table: &mut Vec<W::One>,
) -> Result<Outcome> {
    let (x, scoring, temperature) = (group.x, alignment.scoring, alignment.temperature);
    let weigh = |cost: f64| W::of_cost(cost, temperature);
    let width = scoring.letters().map(|letters| TABLE_WIDTH.max(letters + 1));
    if table.is_empty() {
        *table = weight_table(x, scoring, width.unwrap_or(0), W::NONE, &weigh);
    }
    let profiler = Profiler::<S, W, ROWS> {
        simd,
        x,
        letters: &x.marked_letters,
        others: group.others,
        table: width.map(|width| table.chunks_exact(width).collect()),
        equality: [(0, 0), (0, 1)]
            .map(|(a, b)| if width.is_some() { W::NONE } else { weigh(-scoring.of_codes(a, b)) }),
        profile: vec![[W::splat(simd, W::NONE); ROWS]; x.alphabet.len() + 1],
    };
    let corridors: Vec<Corridor> =
        group.others.iter().map(|y| Corridor::whole(y.len() + 1, x.len() + 1)).collect();
    let excess = (alignment.extend - alignment.open) / temperature;
    let further = alignment.extend
        - if temperature > 0.0 { temperature * (-excess.exp_m1()).ln() } else { 0.0 };
    let (open, further) = (W::splat(simd, weigh(alignment.open)), W::splat(simd, weigh(further)));
    let (extend, none) = (W::splat(simd, weigh(alignment.extend)), W::splat(simd, W::NONE));
    let sums = if const { W::LANES == MOST_LANES } || alignment.local {
        let aligner = Aligner::<S, W, ROWS, true> { profiler, open, extend, further, sums: none };
        sweep(simd, aligner, &corridors, group.cx)?.sums
    } else {
        let aligner = Aligner::<S, W, ROWS, false> { profiler, open, extend, further, sums: none };
        sweep(simd, aligner, &corridors, group.cx)?.sums
    };

    let mut outcome = Outcome::default();
    for (lane, y) in group.others.iter().enumerate() {
        let (n, m) = (x.len() as f64, y.len() as f64);
        let mut sum = W::splat(simd, if alignment.local { W::FREE } else { W::NONE });
        for part in if group.others.len() == 1 { 0..LANES } else { lane..lane + 1 } {
            sum = sum.either(W::splat(simd, sums.lane(part)));
        }
        // A local alignment can start anew at any match, so whatever follows one is in the sum too.
        let best = n.min(m) * scoring.highest().max(0.0);
        let gain = match (tier, alignment.local) {
            (Tier::Byte | Tier::Short, true) => 0.0,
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

/// A row of `width` weights for each letter of `x`: one for each code, and then `none`.
#[inline(never)]
fn weight_table<T: Copy>(
    x: &Codes,
    scoring: &Scoring,
    width: usize,
    none: T,
    weigh: &dyn Fn(f64) -> T,
) -> Vec<T> {
    let mut table = vec![none; x.alphabet.len() * width];
    for (row, &own) in table.chunks_mut(width.max(1)).zip(&x.alphabet) {
        for (code, weight) in (0..).zip(&mut row[..scoring.letters().unwrap_or(0)]) {
            *weight = weigh(-scoring.of_codes(own, code));
        }
    }
    table
}

/// The weights of matching each letter of `x` with the rows of a strip.
struct Profiler<'a, S: Simd, W: Weight<S>, const ROWS: usize> {
    simd: S,
    x: &'a Codes,
    letters: &'a [u32],
    others: &'a [&'a Codes],
    /// For each letter of `x`, its weight with each code, and none in the last place.
    table: Option<Vec<&'a [W::One]>>,
    /// Without a table, the weights of equal and of different letters.
    equality: [W::One; 2],
    /// The last is for the mark that starts `x`.
    profile: Vec<[W; ROWS]>,
}

impl<S: Simd, W: Weight<S>, const ROWS: usize> Profiler<'_, S, W, ROWS> {
    /// Row 0 is the mark, and neither it nor a row past the end matches a letter.
    #[inline(always)]
    fn prepare(&mut self, strip: Strip<ROWS>) {
        let (simd, (profile, _)) = (self.simd, self.profile.split_at_mut(self.x.alphabet.len()));
        let codes = |lane: usize| {
            let (object, first) = strip.place(lane);
            let codes = &self.others[object].codes;
            move |r: usize| codes.get((first + r).wrapping_sub(1))
        };
        let Some(table) = &self.table else {
            let mut different = [W::splat(simd, self.equality[1]); ROWS];
            for (lane, r) in strip.lanes().flat_map(|lane| (0..ROWS).map(move |r| (lane, r))) {
                if codes(lane)(r).is_none() {
                    different[r].set_lane(lane, W::NONE);
                }
            }
            profile.fill(different);
            for (lane, r) in strip.lanes().flat_map(|lane| (0..ROWS).map(move |r| (lane, r))) {
                if let Some(letter) = codes(lane)(r).and_then(|code| self.x.place(*code)) {
                    profile[letter][r].set_lane(lane, self.equality[0]);
                }
            }
            return;
        };
        let none = table.first().map_or(0, |weights| weights.len() - 1);
        if none >= TABLE_WIDTH {
            for (entries, weights) in profile.iter_mut().zip(table) {
                for (r, entry) in entries.iter_mut().enumerate() {
                    *entry = W::gather(simd, |lane| {
                        weights[codes(lane)(r).map_or(none, |code| *code as usize)]
                    });
                }
            }
            return;
        }
        let mut places = [[none as u8; MOST_LANES]; ROWS];
        for lane in strip.lanes().take(W::LANES) {
            let code = codes(lane);
            for (r, places) in places.iter_mut().enumerate() {
                places[lane] = code(r).map_or(none as u8, |code| *code as u8);
            }
        }
        for (entries, weights) in profile.iter_mut().zip(table) {
            let weights = &weights.as_chunks().0[0];
            for (entry, places) in entries.iter_mut().zip(&places) {
                *entry = W::look_up(simd, weights, places);
            }
        }
    }
}

/// Both strings start with a mark that matches only itself, so that the gaps along the two edges of
/// the table are ordinary cells.
struct Aligner<'a, S: Simd, W: Weight<S>, const ROWS: usize, const LOCAL: bool> {
    profiler: Profiler<'a, S, W, ROWS>,
    open: W,
    extend: W,
    /// The weight of extending a gap, less that of opening one, which saves a register.
    further: W,
    /// The alignments that have ended in each lane.
    sums: W,
}

impl<S: Simd, W: Weight<S>, const ROWS: usize, const LOCAL: bool> Recursion<S, ROWS>
    for Aligner<'_, S, W, ROWS, LOCAL>
{
    const STACKS: bool = W::LANES == LANES;
    type Entry = W;
    /// The alignments that skip the next row, with the opening unpaid, and all that end here.
    type Down = [W; 2];
    /// Those that skip the next column, and all that end above.
    type Across = [W; 2];
    /// The local alignments, by their last match.
    type Total = W;

    #[inline(always)]
    fn no_total(&self) -> W {
        self.blocked()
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
        let Profiler { simd, letters, profile, .. } = &self.profiler;
        look_up(*simd, columns, |column| &profile[letters[column] as usize])
    }

    #[inline(always)]
    fn cell(
        &self,
        entry: W,
        [skip_row, above]: [W; 2],
        left: &mut [W; 2],
        ended: &mut W,
    ) -> [W; 2] {
        let [skip_column, diagonal] = *left;
        let matched = if LOCAL { entry.after_or_first(diagonal) } else { entry.both(diagonal) };
        if LOCAL {
            *ended = ended.either(matched);
        }
        let through_row = self.open.both_or(skip_row, matched);
        let any = self.open.both_or(skip_column, through_row);
        *left = [self.further.both_or(skip_column, any), above];
        [self.extend.both_or(skip_row, matched), any]
    }

    #[inline(always)]
    fn end(&mut self, strip: Strip<ROWS>, last: &Front<S, Self, ROWS>) {
        if LOCAL {
            self.sums = self.sums.either(last.total).tidy();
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

/// Each lane from the entries of its own column.
#[inline(always)]
pub(super) fn look_up<'a, S: Simd, T: Registers<S> + 'a>(
    simd: S,
    columns: Columns,
    entries: impl Fn(usize) -> &'a T,
) -> T {
    match columns {
        Columns::Same(column) => *entries(column),
        Columns::Stacked(columns) => {
            let mut merged = *entries(columns[0]);
            for (lane, &column) in columns.iter().enumerate().skip(1) {
                merged = entries(column).or_else(simd.mask(|k| k == lane), merged);
            }
            merged
        }
    }
}

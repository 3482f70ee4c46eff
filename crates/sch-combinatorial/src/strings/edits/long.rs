//! Levenshtein's distance of long strings, within a band that widens (Ukkonen 1985).
//!
//! Let the lengths differ by Δ. A path that strays more than a *margin* beyond the diagonals through the
//! two corners takes at least `Δ + 2·(margin + 1)` edits. So the least number within that band is an upper
//! bound, and is exact if it is no larger. If it is larger, it tells which margin is sure to suffice.
//!
//! The band is swept in strips of a few words. To its left each row rises, and to its right each column.
//! The lanes hold different patterns. Or else they are *stacked*: they hold consecutive strips of one
//! pattern, each a few columns behind the one above it.

use std::cell::Cell;
use std::ops::Range;

use sch_base::simd::{Isa, Lanes, MOST_LANES, Routine, Simd};
use sch_base::{Context, Result, unrolled};

use super::bits::advance;
use crate::fast::grid::{Columns, LAG, lane_above};
use crate::fast::weight::Registers;
use crate::fast::{Corridor, Pace, apart};
use crate::strings::codes::{BITS, Codes};
use crate::strings::profile::look_up;

/// The words of a strip, which are as many as stay in the registers.
const WORDS: usize = 3;
/// The first margin that is tried. Scattered edits seldom take a path further from the diagonals.
const FIRST_MARGIN: usize = 64;
/// The factor from one margin to the next.
const GROWTH: usize = 4;
/// A band is tried only if the one that is sure to suffice would take this many times as long.
const LEAST_SAVING: usize = 5;
/// How many times as long a step takes on stacked lanes, which each look up a letter of their own.
const STACKED_SLOWDOWN: usize = 2;

/// The cells that stray at most `margin` from the diagonals through the corners.
pub(in crate::strings) fn band((n, m): (usize, usize), margin: usize) -> Corridor {
    Corridor {
        lengths: (n, m),
        below: n.saturating_sub(m) + margin,
        above: m.saturating_sub(n) + margin,
    }
}

/// The columns that some rows have in a band.
#[inline]
pub(in crate::strings) fn columns_of(band: Corridor, rows: Range<usize>) -> Range<usize> {
    band.columns(rows.start).start..band.columns(rows.end - 1).end
}

/// The margin within which lie all the paths of at most so many edits.
pub(in crate::strings) fn sure_margin((n, m): (usize, usize), edits: usize) -> usize {
    (edits - n.abs_diff(m)) / 2
}

/// The numbers of edits from a long text to long patterns.
pub(in crate::strings) fn count_edits(
    isa: Isa,
    text: &Codes,
    patterns: &[&Codes],
    cx: &Context,
) -> Result<Vec<usize>> {
    let letters = &Vec::from_iter(text.alphabet.places(&text.codes));
    let lengths = |k: usize| (patterns[k].len(), text.len());
    let first_bound = |y: &&Codes| if y.codes == text.codes { 0 } else { y.len().max(text.len()) };
    let mut bounds = Vec::from_iter(patterns.iter().map(first_bound));
    let mut pending = Vec::from_iter((0..patterns.len()).filter(|&k| bounds[k] > 0));
    let mut next_margin = FIRST_MARGIN;
    while !pending.is_empty() {
        let next_band = |k: usize| {
            let sure = band(lengths(k), sure_margin(lengths(k), bounds[k]));
            let tried = band(lengths(k), next_margin);
            let saves = steps(sure, WORDS * BITS) > LEAST_SAVING * steps(tried, WORDS * BITS);
            (k, if saves { tried } else { sure })
        };
        let mut round = Vec::from_iter(pending.drain(..).map(next_band));
        // A group takes as long as its widest band and its longest pattern, so like goes with like.
        round.sort_by_key(|(_, band)| (steps(*band, WORDS * BITS).ilog2(), band.lengths.0));
        for group in round.rchunks(isa.lanes()) {
            for (group, band) in side_by_side_or_alone(group, isa.lanes()) {
                let patterns = &Vec::from_iter(group.iter().map(|&(k, _)| patterns[k]));
                let counts = isa.run(Sweep { text, letters, patterns, band, cx })?;
                for (&(k, own), edits) in group.iter().zip(counts) {
                    bounds[k] = bounds[k].min(edits);
                    if sure_margin(own.lengths, bounds[k]) > own.below.min(own.above) {
                        pending.push(k);
                    }
                }
            }
        }
        next_margin *= GROWTH;
    }
    Ok(bounds)
}

/// The most columns of a strip of so many rows.
fn steps(band: Corridor, rows: usize) -> usize {
    (band.below + band.above + rows).min(band.lengths.1)
}

/// The words in each stacked lane. High strips waste much of a narrow band.
fn stacked_words(band: Corridor, lanes: usize) -> usize {
    if band.width() < lanes * WORDS * BITS { 1 } else { WORDS }
}

/// The whole group with the band that covers all its pairs or, if that is slower, each pair with its own.
fn side_by_side_or_alone(
    group: &[(usize, Corridor)],
    lanes: usize,
) -> Vec<(&[(usize, Corridor)], Corridor)> {
    let bands = Vec::from_iter(group.iter().map(|(_, band)| *band));
    let mut all = Corridor::merged(&bands, usize::max);
    all.lengths.0 = bands.iter().map(|band| band.lengths.0).fold(0, usize::max);
    let stacked_time = |&band: &Corridor| {
        let rows = lanes * stacked_words(band, lanes) * BITS;
        STACKED_SLOWDOWN * band.lengths.0.next_multiple_of(rows) * steps(band, rows) / lanes
    };
    let together = all.lengths.0 * steps(all, WORDS * BITS);
    if group.len() > 1 && together <= bands.iter().map(stacked_time).sum() {
        return vec![(group, all)];
    }
    group.chunks(1).zip(bands).collect()
}

/// The least numbers of edits within a band.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    text: &'a Codes,
    /// The place of each of its letters in its alphabet.
    letters: &'a [u32],
    patterns: &'a [&'a Codes],
    band: Corridor,
    cx: &'a Context,
}

impl Routine for Sweep<'_> {
    type Output = Result<Vec<usize>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        if self.patterns.len() > 1 {
            apart!(simd, self.strips::<S, WORDS, false>(simd))
        } else if stacked_words(self.band, S::LANES) == 1 {
            apart!(simd, self.strips::<S, 1, true>(simd))
        } else {
            apart!(simd, self.strips::<S, WORDS, true>(simd))
        }
    }
}

impl Sweep<'_> {
    /// The last cell is the text's length, plus the rises and less the falls down the band's right side.
    #[inline(always)]
    fn strips<S: Simd, const N: usize, const STACKED: bool>(self, simd: S) -> Result<Vec<usize>> {
        let Self { text, letters, patterns, band, cx } = self;
        let none = simd.splat(0.0);
        let (lanes, lag) = if STACKED { (S::LANES, LAG) } else { (patterns.len(), 0) };
        let words = if STACKED { S::LANES * N } else { N };
        let trail = (S::LANES - 1) * lag;
        // What a lane computes before its first column and after its last is not used.
        let blanks = std::iter::repeat_n(0, trail);
        let mut profile = vec![[none; N]; text.alphabet.len()];
        let mut window = Vec::new();
        // After `lag` places of zeros, what each step hands down. Zeros stand for a row that rises.
        let mut edges = Vec::new();
        let mut earlier_start = 0;
        let mut edits = vec![text.len(); patterns.len()];
        let mut pace = Pace::new(cx);

        for first in (0..band.lengths.0.div_ceil(BITS)).step_by(words) {
            // The pattern in a lane, and the first of its words there.
            let place = |lane: usize| if STACKED { (0, first + lane * N) } else { (lane, first) };
            profile.fill([none; N]);
            for lane in 0..lanes {
                let (k, first) = place(lane);
                for (word, present) in patterns[k].words.iter().skip(first).take(N).enumerate() {
                    for &(code, rows) in present {
                        if let Some(letter) = text.alphabet.place(code) {
                            profile[letter][word].view_mut::<u64>()[lane] = rows;
                        }
                    }
                }
            }
            // Every lane must have started before the first one ends.
            let mut columns = columns_of(band, first * BITS..(first + words) * BITS);
            columns.start = columns.start.min(columns.end - trail);
            window.clear();
            window.extend(blanks.clone());
            window.extend_from_slice(&letters[columns.clone()]);
            window.extend(blanks.clone());
            let ahead =
                columns.start - std::mem::replace(&mut earlier_start, columns.start) + trail;
            let handed_down = lag + columns.len() + trail;
            edges.resize(ahead + handed_down, [none; 2]);

            let strip = Strip { simd, profile: &profile, window: &window, ahead };
            let fresh = [[!none, none]; N];
            let mut column = fresh;
            let mut done = 0;
            let starts = (1..if STACKED { lanes } else { 1 }).map(|lane| (lane, 0));
            let ends = (0..lanes).map(|lane| (lane, columns.len()));
            for (lane, reached) in starts.chain(ends) {
                let step = reached + lane * lag;
                column = strip.run::<STACKED>(done..step, column, &mut edges);
                done = step;
                if reached == 0 {
                    column = fresh.or_else(simd.mask(1 << lane), column);
                    continue;
                }
                let (k, first) = place(lane);
                for (word, [rises, falls]) in (first..).zip(column) {
                    let rows = patterns[k].len().saturating_sub(word * BITS).min(BITS);
                    let count = |bits: Lanes<S>| {
                        bits.view::<u64>()[lane].unbounded_shl((BITS - rows) as u32).count_ones()
                    };
                    edits[k] = edits[k] + count(rises) as usize - count(falls) as usize;
                }
            }
            edges.truncate(handed_down);
            pace.spend(N * columns.len())?;
        }
        Ok(edits)
    }
}

struct Strip<'a, S: Simd, const N: usize> {
    simd: S,
    /// For each letter of the text, the rows that equal it.
    profile: &'a [[Lanes<S>; N]],
    /// The letters of its columns, between blanks for the lanes that trail.
    window: &'a [u32],
    /// How far a step reads the edges of the strip above, ahead of where it writes its own.
    ahead: usize,
}

impl<S: Simd, const N: usize> Strip<'_, S, N> {
    /// The rises and falls after some more steps.
    #[inline(always)]
    fn run<const STACKED: bool>(
        &self,
        steps: Range<usize>,
        mut column: [[Lanes<S>; 2]; N],
        edges: &mut [[Lanes<S>; 2]],
    ) -> [[Lanes<S>; 2]; N] {
        let Self { simd, profile, window, ahead } = *self;
        let lag = if STACKED { LAG } else { 0 };
        let trail = (S::LANES - 1) * lag;
        let edges = Cell::from_mut(&mut edges[steps.start..]).as_slice_of_cells();
        let edges = edges[lag + ahead..].iter().zip(&edges[lag..]).zip(edges);
        let letters = window[steps.start..steps.end + trail].windows(trail + 1);
        for (letters, ((above, written), trailing)) in letters.zip(edges) {
            let mut edge = above.get();
            let mut columns = Columns::Same(0);
            if STACKED {
                edge = edge.zip(
                    trailing.get(),
                    #[inline(always)]
                    |earlier_strip: Lanes<S>, this_strip| lane_above(earlier_strip, this_strip),
                );
                let mut places = [0; MOST_LANES];
                unrolled!(lane in 0..S::LANES => places[lane] = trail - lane * lag);
                columns = Columns::Stacked(places);
            }
            let equal = look_up(simd, columns, |place| &profile[letters[place] as usize]);
            unrolled!(word in 0..N => advance(&mut column[word], equal[word], &mut edge));
            written.set(edge);
        }
        column
    }
}

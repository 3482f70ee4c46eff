//! Levenshtein's distance of long strings, within a band that widens (Ukkonen 1985).
//!
//! Let the lengths differ by Δ. A path that strays more than a *margin* beyond the diagonals through the
//! two corners takes at least `Δ + 2·(margin + 1)` edits. So the least number within that band is an upper
//! bound, and is exact if it is no larger. If it is larger, it tells which margin is sure to suffice.
//!
//! Strings that are nearly equal are left to [`few`].
//!
//! The band is swept in strips of a few words. To its left each row rises, and to its right each column.
//! The lanes hold different patterns. Or else they are *stacked*: they hold consecutive strips of one
//! pattern, each a few columns behind the one above it.

use std::cell::{Cell, LazyCell};
use std::ops::Range;

use sch_base::simd::{Isa, Lanes, MOST_LANES, Routine, Simd};
use sch_base::{Context, Result, unrolled};

use super::bits::advance;
use super::few;
use crate::fast::grid::{Columns, LAG, lane_above};
use crate::fast::weight::Registers;
use crate::fast::{Corridor, Pace, apart};
use crate::strings::alphabet::Alphabet;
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

/// The numbers of edits from a text to long patterns.
pub(super) fn count_edits(
    isa: Isa,
    text: &Codes,
    patterns: &[&Codes],
    cx: &Context,
) -> Result<Vec<usize>> {
    widen(isa, text, patterns, true, cx)
}

/// A bound on the number of edits. Its band costs a few times that of the number itself at most.
pub(in crate::strings) fn bound_edits(
    isa: Isa,
    text: &Codes,
    pattern: &Codes,
    cx: &Context,
) -> Result<usize> {
    Ok(widen(isa, text, &[pattern], false, cx)?[0])
}

/// Tries wider and wider bands. The one that is sure to suffice is swept only if the result must be exact.
fn widen(
    isa: Isa,
    text: &Codes,
    patterns: &[&Codes],
    is_exact: bool,
    cx: &Context,
) -> Result<Vec<usize>> {
    let lengths = |k: usize| (patterns[k].len(), text.len());
    let mut bounds = Vec::with_capacity(patterns.len());
    let mut pending = Vec::new();
    let most_few = few_edits(text.len(), patterns.len(), isa.lanes());
    for (k, pattern) in patterns.iter().enumerate() {
        let edits = few::count_edits(&pattern.codes, &text.codes, most_few, cx)?;
        bounds.push(edits.unwrap_or(pattern.len().max(text.len())));
        pending.extend(edits.is_none().then_some(k));
    }
    let spelling = LazyCell::new(|| {
        let alphabet = Alphabet::of([&text.codes[..]]);
        let letters = Vec::from_iter(alphabet.places(&text.codes));
        (alphabet, letters)
    });

    let mut next_margin = FIRST_MARGIN;
    while !pending.is_empty() {
        let next_band = |k: usize| {
            let sure = band(lengths(k), sure_margin(lengths(k), bounds[k]));
            let tried = band(lengths(k), next_margin);
            let saves = steps(sure, WORDS * BITS) > LEAST_SAVING * steps(tried, WORDS * BITS);
            if saves { Some((k, tried)) } else { is_exact.then_some((k, sure)) }
        };
        let mut round = Vec::from_iter(pending.drain(..).filter_map(next_band));
        // A group takes as long as its widest band and its longest pattern, so like goes with like.
        round.sort_by_key(|(_, band)| (steps(*band, WORDS * BITS).checked_ilog2(), band.lengths.0));
        for group in round.rchunks(isa.lanes()) {
            let (alphabet, letters) = &*spelling;
            for (group, band) in side_by_side_or_alone(group, isa.lanes()) {
                let patterns = &Vec::from_iter(group.iter().map(|&(k, _)| patterns[k]));
                let counts = isa.run(Sweep { alphabet, letters, patterns, band, cx })?;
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

/// The number of edits `d` up to which [`few`] is faster. Its `d²` steps stand against the steps of two
/// bands, which are `d` and a few strips wide.
fn few_edits(length: usize, patterns: usize, lanes: usize) -> usize {
    let (sharing, rows) = match patterns.min(lanes) {
        1 => (lanes / STACKED_SLOWDOWN, lanes * BITS),
        pairs => (pairs, WORDS * BITS),
    };
    let rate = length as f64 / (BITS * sharing) as f64;
    let strips = 2.0 * (rows + FIRST_MARGIN) as f64;
    (0.5 * rate + (0.25 * rate * rate + rate * strips).sqrt()) as usize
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
    /// That of the text, and the place of each of its letters in it.
    alphabet: &'a Alphabet,
    letters: &'a [u32],
    patterns: &'a [&'a Codes],
    band: Corridor,
    cx: &'a Context,
}

impl Routine for Sweep<'_> {
    type Output = Result<Vec<usize>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        if self.patterns.len() > 1 || self.letters.len() < S::LANES * LAG {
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
        let Self { alphabet, letters, patterns, band, cx } = self;
        let none = simd.splat(0.0);
        let (lanes, lag) = if STACKED { (S::LANES, LAG) } else { (patterns.len(), 0) };
        let words = if STACKED { S::LANES * N } else { N };
        let trail = (S::LANES - 1) * lag;
        // What a lane computes before its first column and after its last is not used.
        let blanks = std::iter::repeat_n(0, trail);
        let mut profile = vec![[none; N]; alphabet.len()];
        let mut window = Vec::new();
        // After `lag` places of zeros, what each step hands down. Zeros stand for a row that rises.
        let mut edges = Vec::new();
        let mut earlier_start = 0;
        let mut edits = vec![letters.len(); patterns.len()];
        let mut pace = Pace::new(cx);

        for first in (0..band.lengths.0.div_ceil(BITS)).step_by(words) {
            // The pattern in a lane, and the first of its words there.
            let place = |lane: usize| if STACKED { (0, first + lane * N) } else { (lane, first) };
            profile.fill([none; N]);
            for lane in 0..lanes {
                let (k, first) = place(lane);
                for (word, present) in
                    patterns[k].index().words.iter().skip(first).take(N).enumerate()
                {
                    for &(code, rows) in present {
                        if let Some(letter) = alphabet.place(code) {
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
            let starts = (1..if STACKED { lanes } else { 1 }).map(|lane| (lane, true));
            for (lane, is_start) in starts.chain((0..lanes).map(|lane| (lane, false))) {
                let step = lane * lag + if is_start { 0 } else { columns.len() };
                column = strip.run::<STACKED>(done..step, column, &mut edges);
                done = step;
                if is_start {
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

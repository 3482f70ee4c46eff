//! Levenshtein's distance, 64 cells to a word (Myers 1999, in Hyyrö's form of 2003).
//!
//! Neighbouring cells of the table differ by −1, 0 or 1. A column is held as two bit vectors: the rows
//! that *rise* from the row above, and those that *fall*. They are Hyyrö's `VP` and `VN`, and
//! `as_diagonal` is his `D0`.

use sch_base::simd::{Arithmetic, Lanes, MOST_LANES, Simd};
use sch_base::{Context, Result};

use super::codes::Codes;
use super::profile::look_up;
use crate::fast::Corridor;
use crate::fast::grid::{Columns, Front, Recursion, Strip, sweep};

const BITS: usize = u64::BITS as usize;

/// The words of a strip.
const WORDS: usize = 3;

/// The rows that rise and those that fall in a new column, from the rows that keep the value of their
/// diagonal neighbour, and from how the row above each has moved.
#[inline(always)]
pub(super) fn next_column<A: Arithmetic>(
    as_diagonal: Lanes<A>,
    (no_rise_above, fall_above): (Lanes<A>, Lanes<A>),
) -> (Lanes<A>, Lanes<A>) {
    (fall_above | (!as_diagonal & no_rise_above), !no_rise_above & as_diagonal)
}

/// The numbers of edits from `x` to as many strings as there are lanes, or fewer.
#[inline(always)]
pub(super) fn count_edits<S: Simd>(
    simd: S,
    x: &Codes,
    others: &[&Codes],
    cx: &Context,
) -> Result<Vec<usize>> {
    let profile = vec![[simd.splat(0.0); WORDS]; x.alphabet.len()];
    let mut differences = Differences {
        simd,
        x,
        letters: &x.marked_letters[1..],
        others,
        profile,
        edits: [x.len() as i64; MOST_LANES],
    };
    if x.codes.is_empty() {
        for (edits, y) in differences.edits.iter_mut().zip(others) {
            *edits = y.len() as i64;
        }
    } else {
        let corridors: Vec<Corridor> =
            others.iter().map(|y| Corridor::whole(y.len().div_ceil(BITS), x.len())).collect();
        differences = sweep(simd, differences, &corridors, cx)?;
    }
    Ok(differences.edits[..others.len()].iter().map(|edits| *edits as usize).collect())
}

/// The recursion on the differences between neighbouring cells.
struct Differences<'a, S: Simd> {
    simd: S,
    x: &'a Codes,
    letters: &'a [u32],
    others: &'a [&'a Codes],
    /// For each letter of `x`, the rows of the strip that equal it.
    profile: Vec<[Lanes<S>; WORDS]>,
    /// The last column's value, at the foot of the strips so far.
    edits: [i64; MOST_LANES],
}

impl<S: Simd> Recursion<S, WORDS> for Differences<'_, S> {
    type Entry = Lanes<S>;
    /// Whether the word's last row does not rise, and whether it falls, from the column before.
    type Down = [Lanes<S>; 2];
    /// The rows that rise, and those that fall, from the row above.
    type Across = [Lanes<S>; 2];
    type Total = ();

    fn no_total(&self) {}

    #[inline(always)]
    fn top(&self) -> Self::Down {
        [self.blocked(); 2]
    }

    #[inline(always)]
    fn left(&self) -> [Self::Across; 2] {
        [[!self.blocked(), self.blocked()]; 2]
    }

    #[inline(always)]
    fn blocked(&self) -> Lanes<S> {
        self.simd.splat(0.0)
    }

    #[inline(always)]
    fn begin(&mut self, strip: Strip<WORDS>) {
        self.profile.fill([self.simd.splat(0.0); WORDS]);
        for lane in strip.lanes() {
            let (object, first) = strip.place(lane);
            for (word, letters) in
                self.others[object].words.iter().skip(first).take(WORDS).enumerate()
            {
                for &(code, bits) in letters {
                    if let Some(letter) = self.x.place(code) {
                        self.profile[letter][word].view_mut::<u64>()[lane] = bits;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn entries(&self, _: usize, columns: Columns) -> [Lanes<S>; WORDS] {
        look_up(self.simd, columns, |column| &self.profile[self.letters[column] as usize])
    }

    #[inline(always)]
    fn cell(
        &self,
        equal: Lanes<S>,
        above: Self::Down,
        left: &mut Self::Across,
        (): &mut (),
    ) -> Self::Down {
        let [rises, falls] = *left;
        let equal = equal | above[1];
        let as_diagonal = ((equal & rises).add_bits(rises) ^ rises) | (equal | falls);
        let no_rise = !falls & (as_diagonal | rises);
        let fall = as_diagonal & rises;
        let shifted = (no_rise.add_bits(no_rise) | above[0], fall.add_bits(fall) | above[1]);
        *left = next_column(as_diagonal, shifted).into();
        [no_rise.top_bit(), fall.top_bit()]
    }

    #[inline(always)]
    fn end(&mut self, strip: Strip<WORDS>, last: &Front<S, Self, WORDS>) {
        for lane in strip.lanes() {
            let (object, first) = strip.place(lane);
            for (word, differences) in (first..).zip(&last.across) {
                let rows = self.others[object].len().saturating_sub(word * BITS).min(BITS);
                let count = |bits: &Lanes<S>| {
                    bits.view::<u64>()[lane].unbounded_shl((BITS - rows) as u32).count_ones()
                };
                self.edits[object] +=
                    i64::from(count(&differences[0])) - i64::from(count(&differences[1]));
            }
        }
    }
}

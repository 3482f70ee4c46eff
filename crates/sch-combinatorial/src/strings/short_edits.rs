//! Levenshtein's distance to strings whose whole column fits in registers.
//!
//! The differences are those of [`bits`](super::bits), but row `i` is in word `i mod WORDS`. So the row
//! above is simply in the word before, and a column takes one shift and one addition in all.

use sch_base::simd::{Arithmetic, Lanes, Several, Simd};

use super::bits::next_column;
use super::codes::{Codes, MOST_WORDS};

/// Two registers of strings, because one alone would wait on its own carries.
pub(super) const REGISTERS: usize = 2;

/// The numbers of edits from `x` to strings of equally many words.
#[inline(always)]
pub(super) fn count_edits<S: Simd>(simd: S, x: &Codes, others: &[&Codes]) -> Vec<usize> {
    macro_rules! by_words {
        ($($words:literal)*) => {
            match others[0].word_count() {
                $($words => simd.apart(#[inline(always)] || count::<_, $words>(Several::<S, REGISTERS>(simd), x, others)),)*
                words => unreachable!("a short string has at most {MOST_WORDS} words, not {words}"),
            }
        };
    }
    by_words!(1 2 3 4 5 6 7 8)
}

#[inline(always)]
fn count<A: Arithmetic, const WORDS: usize>(simd: A, x: &Codes, others: &[&Codes]) -> Vec<usize> {
    let none = simd.splat(0.0);
    let mut profile = vec![[none; WORDS]; x.alphabet.len()];
    for (lane, y) in others.iter().enumerate().take(A::LANES) {
        let masks = y.interleaved.as_chunks::<WORDS>().0;
        for (equal, code) in profile.iter_mut().zip(&x.alphabet) {
            if let Some(place) = y.place(*code) {
                (0..WORDS).for_each(|word| equal[word].view_mut()[lane] = masks[place][word]);
            }
        }
    }

    let mut rises = [!none; WORDS];
    let mut falls = [none; WORDS];
    for &letter in &x.marked_letters[1..] {
        let equal = &profile[letter as usize];
        // A fall along a row starts at an equal letter, and runs down while the column rises.
        let mut starts = rises[0] & equal[0];
        let mut passes = rises[0];
        for word in 1..WORDS {
            starts = rises[word] & (equal[word] | starts);
            passes = passes & rises[word];
        }
        let mut fall: Lanes<A> = (starts | passes).add_bits(starts) ^ (passes & !starts);

        let first_fall = fall;
        let mut no_rise = none;
        for word in 0..WORDS {
            let above = (no_rise, fall);
            let level = equal[word] | fall;
            no_rise = !falls[word] & (level | rises[word]);
            fall = rises[word] & level;
            if word > 0 {
                (rises[word], falls[word]) = next_column(equal[word] | falls[word], above);
            }
        }
        (rises[0], falls[0]) =
            next_column(equal[0] | falls[0], (no_rise.add_bits(no_rise), first_fall));
    }

    let edits = |(lane, y): (usize, &&Codes)| {
        let count = |bits: &[Lanes<A>; WORDS]| {
            let rows = |word: usize| y.len().saturating_sub(word).div_ceil(WORDS) as u32;
            (0..WORDS)
                .map(|word| {
                    bits[word].view::<u64>()[lane].unbounded_shl(64 - rows(word)).count_ones()
                        as usize
                })
                .sum::<usize>()
        };
        x.len() + count(&rises) - count(&falls)
    };
    others.iter().enumerate().map(edits).collect()
}

//! Levenshtein's distance to short patterns, a whole column at a time.
//!
//! The differences are those of [`bits`](super::bits), but row `i` is in word `i mod WORDS`. So the row
//! above is simply in the word before, and a column takes one shift and one addition in all.
//!
//! A pattern of up to 64 letters has words of a single byte, so that a register holds eight times as many.
//! The *profile* of a group of patterns has the rows that equal each letter. All the texts share it.

use bytemuck::Pod;
use sch_base::simd::{Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::{Context, Result};

use super::Placed;
use super::bits::next_column;
use crate::fast::{Pace, apart};
use crate::strings::alphabet::Alphabet;
use crate::strings::codes::{BITS, MOST_WORDS};

/// Two registers run side by side, because one alone would wait on its own carries.
const REGISTERS: usize = 2;
/// Texts share a profile only up to so many distinct letters, with which it stays in the cache.
const MOST_DISTINCT_LETTERS: usize = 512;
/// Nor beyond so many letters in all, which have long paid for it.
const MOST_LETTERS: usize = 1 << 15;
/// Patterns of up to so many letters keep their order. Scattering their costs would take longer than
/// grouping them by length saves.
const LONGEST_UNSORTED: usize = 32;
/// A last group of patterns changes places with the texts, if those are this many times as many.
const LEAST_GAIN_OF_SWAPPING: usize = 3;
const COSTS_OF_A_CACHE_LINE: usize = 8;

/// Writes `unit` times the number of edits of each text with each pattern.
pub(super) fn fill(
    isa: Isa,
    texts: &[Placed<'_>],
    mut patterns: Vec<Placed<'_>>,
    unit: f64,
    costs: &mut [f64],
    cx: &Context,
) -> Result<()> {
    let longest_of = |strings: &[Placed<'_>]| strings.iter().map(|one| one.letters.len()).max();
    let Some(longest) = longest_of(&patterns) else { return Ok(()) };
    if longest > LONGEST_UNSORTED {
        patterns.sort_unstable_by_key(|one| (one.letters.len().max(LONGEST_UNSORTED), one.offset));
    }
    let (in_bytes, in_words) =
        patterns.split_at(patterns.partition_point(|pattern| pattern.letters.len() <= BITS));

    let bytes_to_a_lane = REGISTERS * size_of::<f64>();
    let left_over = in_bytes.len() % (bytes_to_a_lane * isa.lanes());
    let should_swap = (1..in_bytes.len()).contains(&left_over)
        && LEAST_GAIN_OF_SWAPPING * left_over <= texts.len()
        && longest_of(texts) <= Some(BITS);
    let (in_bytes, swapped) =
        in_bytes.split_at(in_bytes.len() - if should_swap { left_over } else { 0 });
    if should_swap {
        fill(isa, swapped, texts.to_vec(), unit, costs, cx)?;
    }

    let mut pending = vec![texts];
    while let Some(texts) = pending.pop() {
        let strings = texts.iter().map(|text| text.letters);
        let length: usize = strings.clone().map(<[u32]>::len).sum();
        let alphabet = Alphabet::of(strings.clone());
        if texts.len() > 1 && (length > MOST_LETTERS || alphabet.len() > MOST_DISTINCT_LETTERS) {
            pending.extend(<[_; 2]>::from(texts.split_at(texts.len() / 2)));
            continue;
        }
        let mut letters = Vec::with_capacity(length);
        for string in strings {
            letters.extend(alphabet.places(string));
        }
        let texts = &Texts { placed: texts, alphabet, letters };
        for (alike, to_a_lane) in [(in_bytes, bytes_to_a_lane), (in_words, REGISTERS)] {
            // The group that is not full gets the shortest patterns.
            for patterns in alike.rchunks(to_a_lane * isa.lanes()) {
                isa.run(Group { texts, patterns, unit, costs, cx })?;
            }
        }
    }
    Ok(())
}

/// Texts, with their letters one after another, as places in their alphabet.
struct Texts<'a> {
    placed: &'a [Placed<'a>],
    alphabet: Alphabet,
    letters: Vec<u32>,
}

/// The part of a register that holds one word of one pattern.
trait Word: Pod {
    /// The wrapping sum of each two words.
    fn plus<A: Arithmetic>(a: Lanes<A>, b: Lanes<A>) -> Lanes<A>;
    /// Adds the number of rises, and takes off that of falls.
    fn count(self, rises: Self, falls: Self) -> Self;
    /// What has been counted.
    fn total(self) -> i32;
    /// The same with one more bit set.
    fn with_bit(self, bit: usize) -> Self;
}

macro_rules! words {
    ($($word:ty: $plus:ident, $signed:ty;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn plus<A: Arithmetic>(a: Lanes<A>, b: Lanes<A>) -> Lanes<A> {
                a.$plus(b)
            }

            #[inline(always)]
            fn count(self, rises: Self, falls: Self) -> Self {
                self.wrapping_add(rises.count_ones() as Self).wrapping_sub(falls.count_ones() as Self)
            }

            #[inline(always)]
            fn total(self) -> i32 {
                (self as $signed).into()
            }

            #[inline(always)]
            fn with_bit(self, bit: usize) -> Self {
                self | 1 << bit
            }
        }
    )*};
}

words! {
    u8: add_bytes, i8;
    u64: add_bits, i32;
}

/// Patterns that fill the lanes once. Either all fit in 64 bits, or none does.
struct Group<'a> {
    texts: &'a Texts<'a>,
    patterns: &'a [Placed<'a>],
    unit: f64,
    costs: &'a mut [f64],
    cx: &'a Context,
}

impl Routine for Group<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let longest = self.patterns.iter().map(|pattern| pattern.letters.len()).fold(1, usize::max);
        // Each group takes the first of these numbers of words that is enough.
        macro_rules! by_words {
            ($word:ty, $($words:literal)*) => {
                $(if longest <= $words * <$word>::BITS as usize {
                    let fits_one_register = self.patterns.len() * size_of::<$word>() <= size_of::<Lanes<S>>();
                    if const { S::WIDE } {
                        if fits_one_register {
                            return apart!(simd, self.compare::<_, $word, $words>(simd, simd));
                        }
                    }
                    return apart!(simd, self.compare::<_, $word, $words>(Several::<S, REGISTERS>(simd), simd));
                })*
            };
        }
        by_words!(u8, 1 2 3 4 6 8);
        by_words!(u64, 2 3 4 5 6 8 10 12 14 16);
        unreachable!("a short string has at most {MOST_WORDS} words")
    }
}

impl Group<'_> {
    #[inline(always)]
    fn compare<A: Arithmetic, W: Word, const WORDS: usize>(
        self,
        simd: A,
        isa: impl Simd,
    ) -> Result<()> {
        let Self { texts, patterns, unit, costs, cx } = self;
        let none = simd.splat(0.0);
        // The last entry takes the letters of no text.
        let mut profile = vec![[none; WORDS]; texts.alphabet.len() + 1];
        let place_of = texts.alphabet.finder();
        for (lane, pattern) in patterns.iter().enumerate() {
            for (row, &code) in pattern.letters.iter().enumerate() {
                let word = &mut profile[place_of(code)][row % WORDS].view_mut::<W>()[lane];
                *word = word.with_bit(row / WORDS);
            }
        }
        let mut rows = [none; WORDS];
        for equal in &profile {
            for (rows, &equal) in rows.iter_mut().zip(equal) {
                *rows = *rows | equal;
            }
        }
        let first = patterns[0].offset;
        let are_side_by_side = (first..).zip(patterns).all(|(next, one)| one.offset == next);

        let mut pace = Pace::new(cx);
        let mut later_letters = &texts.letters[..];
        for (k, text) in texts.placed.iter().enumerate() {
            // The rows of a table are too far apart for the processor to fetch the next one by itself.
            if let Some(next) = texts.placed.get(k + 1).filter(|_| are_side_by_side) {
                for entry in (0..patterns.len()).step_by(COSTS_OF_A_CACHE_LINE) {
                    isa.prefetch(costs.as_ptr().wrapping_add(next.offset + first + entry));
                }
            }
            let (letters, rest) = later_letters.split_at(text.letters.len());
            later_letters = rest;
            let column = last_column::<A, W, WORDS>(simd, &profile, letters);
            let mut counts = none;
            for ([rises, falls], rows) in column.into_iter().zip(rows) {
                let (rises, falls) = (rises & rows, falls & rows);
                let both = rises.view::<W>().iter().zip(falls.view::<W>());
                for (count, (&rises, &falls)) in counts.view_mut::<W>().iter_mut().zip(both) {
                    *count = count.count(rises, falls);
                }
            }
            let cost = |count: &W| unit * (letters.len() as f64 + f64::from(count.total()));
            let costs = &mut costs[text.offset..];
            if are_side_by_side {
                for (entry, count) in costs[first..][..patterns.len()].iter_mut().zip(counts.view())
                {
                    *entry = cost(count);
                }
            } else {
                for (pattern, count) in patterns.iter().zip(counts.view()) {
                    costs[pattern.offset] = cost(count);
                }
            }
            pace.spend(WORDS * letters.len())?;
        }
        Ok(())
    }
}

/// The rises and the falls in each word, after the last letter of a text.
#[inline(always)]
fn last_column<A: Arithmetic, W: Word, const WORDS: usize>(
    simd: A,
    profile: &[[Lanes<A>; WORDS]],
    letters: &[u32],
) -> [[Lanes<A>; 2]; WORDS] {
    let none = simd.splat(0.0);
    let mut column = [[!none, none]; WORDS];
    for &letter in letters {
        let equal = &profile[letter as usize];
        // A fall along a row starts at an equal letter, and runs down while the column rises.
        let [mut passes, first_falls] = column[0];
        let mut starts = passes & equal[0];
        for word in 1..WORDS {
            let [rises, _] = column[word];
            starts = rises & (equal[word] | starts);
            passes = passes & rises;
        }
        let first_fall = W::plus(starts | passes, starts) ^ (passes & !starts);

        let mut fall = first_fall;
        let mut no_rise = none;
        for word in 0..WORDS {
            let [rises, falls] = column[word];
            if word > 0 {
                column[word] = next_column(equal[word] | falls, [no_rise, fall]);
            }
            no_rise = !falls & ((equal[word] | rises) | fall);
            fall = rises & (equal[word] | fall);
        }
        column[0] = next_column(equal[0] | first_falls, [W::plus(no_rise, no_rise), first_fall]);
    }
    column
}

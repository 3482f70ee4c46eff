//! Levenshtein's distance to patterns whose whole column fits in registers.
//!
//! The differences are those of [`bits`](super::bits), but row `i` is in word `i mod WORDS`. So the row
//! above is simply in the word before, and a column takes one shift and one addition in all.
//!
//! A pattern of up to 64 letters has words of a single byte, so that a register holds eight times as many.
//! The *profile* of a group of patterns has the rows that equal each letter. All the texts share it.

use bytemuck::Pod;
use sch_base::simd::{Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::{Context, Result, unrolled};

use super::Placed;
use super::bits::next_column;
use crate::fast::{Pace, apart};
use crate::strings::alphabet::Alphabet;
use crate::strings::codes::{Codes, MOST_WORDS};

/// Two registers of 64-bit words, because one alone would wait on its own carries.
const REGISTERS: usize = 2;
/// Texts share a profile only up to so many distinct letters, with which it stays in the cache.
const MOST_DISTINCT_LETTERS: usize = 512;
/// Nor beyond so many letters in all, which have long paid for it.
const MOST_LETTERS: usize = 1 << 15;

/// Writes `unit` times the number of edits of each text with each pattern.
pub(super) fn fill(
    isa: Isa,
    texts: &[Placed<'_>],
    mut patterns: Vec<Placed<'_>>,
    unit: f64,
    costs: &mut [f64],
    cx: &Context,
) -> Result<()> {
    if patterns.is_empty() {
        return Ok(());
    }
    patterns.sort_by_key(|pattern| pattern.string.word_count());
    let mut pending = vec![texts];
    while let Some(texts) = pending.pop() {
        let strings = texts.iter().map(|text| &text.string.codes[..]);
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
        for alike in patterns.chunk_by(|a, b| a.string.word_count() == b.string.word_count()) {
            let to_a_lane =
                if alike[0].string.word_count() == 1 { size_of::<f64>() } else { REGISTERS };
            for patterns in alike.chunks(to_a_lane * isa.lanes()) {
                let isa = isa.narrowed_to(patterns.len().div_ceil(to_a_lane));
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
    /// Sets a pattern's rows in its lane of the profile. The last entry takes the letters of no text.
    fn mark<A: Arithmetic, const WORDS: usize>(
        profile: &mut [[Lanes<A>; WORDS]],
        lane: usize,
        pattern: &Codes,
        place_of: impl Fn(u32) -> usize,
    );
}

impl Word for u8 {
    #[inline(always)]
    fn plus<A: Arithmetic>(a: Lanes<A>, b: Lanes<A>) -> Lanes<A> {
        a.add_bytes(b)
    }

    #[inline(always)]
    fn count(self, rises: Self, falls: Self) -> Self {
        self.wrapping_add(rises.count_ones() as u8).wrapping_sub(falls.count_ones() as u8)
    }

    #[inline(always)]
    fn total(self) -> i32 {
        (self as i8).into()
    }

    #[inline(always)]
    fn mark<A: Arithmetic, const WORDS: usize>(
        profile: &mut [[Lanes<A>; WORDS]],
        lane: usize,
        pattern: &Codes,
        place_of: impl Fn(u32) -> usize,
    ) {
        for (row, &code) in pattern.codes.iter().enumerate() {
            let word = &mut profile[place_of(code)][row % WORDS];
            word.view_mut::<u8>()[lane] |= 1 << (row / WORDS);
        }
    }
}

impl Word for u64 {
    #[inline(always)]
    fn plus<A: Arithmetic>(a: Lanes<A>, b: Lanes<A>) -> Lanes<A> {
        a.add_bits(b)
    }

    #[inline(always)]
    fn count(self, rises: Self, falls: Self) -> Self {
        self.wrapping_add(rises.count_ones().into()).wrapping_sub(falls.count_ones().into())
    }

    #[inline(always)]
    fn total(self) -> i32 {
        self as i32
    }

    #[inline(always)]
    fn mark<A: Arithmetic, const WORDS: usize>(
        profile: &mut [[Lanes<A>; WORDS]],
        lane: usize,
        pattern: &Codes,
        place_of: impl Fn(u32) -> usize,
    ) {
        for (&code, rows) in pattern.alphabet.iter().zip(pattern.interleaved.as_chunks::<WORDS>().0)
        {
            for (word, rows) in profile[place_of(code)].iter_mut().zip(rows) {
                word.view_mut::<u64>()[lane] |= rows;
            }
        }
    }
}

/// Patterns of equally many 64-bit words, which fill the lanes once.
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
        macro_rules! by_words {
            ($count:expr, $word:ty, $lanes:expr, $($words:literal)*) => {
                match $count {
                    $($words => apart!(simd, self.compare::<_, $word, $words>($lanes)),)*
                    words => unreachable!("a short string has at most {MOST_WORDS} words, not {words}"),
                }
            };
        }
        match self.patterns[0].string.word_count() {
            1 => {
                let longest =
                    self.patterns.iter().map(|pattern| pattern.string.len()).fold(1, usize::max);
                by_words!(longest.div_ceil(u8::BITS as usize), u8, simd, 1 2 3 4 5 6 7 8)
            }
            words => by_words!(words, u64, Several::<S, REGISTERS>(simd), 2 3 4 5 6 7 8),
        }
    }
}

impl Group<'_> {
    #[inline(always)]
    fn compare<A: Arithmetic, W: Word, const WORDS: usize>(self, simd: A) -> Result<()> {
        let Self { texts, patterns, unit, costs, cx } = self;
        let none = simd.splat(0.0);
        let mut profile = vec![[none; WORDS]; texts.alphabet.len() + 1];
        let place_of = texts.alphabet.finder();
        for (lane, pattern) in patterns.iter().enumerate() {
            W::mark(&mut profile, lane, pattern.string, place_of);
        }
        let mut rows = [none; WORDS];
        for equal in &profile {
            unrolled!(word in 0..WORDS => rows[word] = rows[word] | equal[word]);
        }
        let first = patterns[0].offset;
        let are_side_by_side = patterns[patterns.len() - 1].offset == first + patterns.len() - 1;

        let mut pace = Pace::new(cx);
        let mut later_letters = &texts.letters[..];
        for text in texts.placed {
            let (letters, rest) = later_letters.split_at(text.string.len());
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
            let level = equal[word] | fall;
            no_rise = !falls & (level | rises);
            fall = rises & level;
        }
        column[0] = next_column(equal[0] | first_falls, [W::plus(no_rise, no_rise), first_fall]);
    }
    column
}

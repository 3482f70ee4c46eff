//! Strings, ready to be aligned.

use sch_base::resources::budget::{allocation, heap};
use sch_base::settings;
use sch_base::{Error, Result, invalid_data};
use smallvec::SmallVec;

use super::alphabet::Alphabet;
use super::scoring::Scoring;

/// The bits of a word.
pub(super) const BITS: usize = u64::BITS as usize;
/// The most words of a column of edits that is computed whole. A longer string is worth a band.
pub(super) const MOST_WORDS: usize = 16;
/// The letters that need no allocation. They are enough for most words of a language.
const INLINE_LETTERS: usize = 13;

/// A string as numbers.
#[derive(Debug, PartialEq)]
pub struct Codes {
    /// The scoring's code of each letter.
    pub(super) codes: SmallVec<[u32; INLINE_LETTERS]>,
    /// Counting the edits of a short string needs none.
    index: Option<Box<Index>>,
}

/// What is looked up of a string. Each method fills in only the parts that it needs.
#[derive(Debug, PartialEq)]
pub(super) struct Index {
    pub alphabet: Alphabet,
    /// A mark, which is one past the alphabet, and then each letter's place in that.
    pub marked_letters: Vec<u32>,
    /// Its cost with itself, if that is known without comparing.
    pub own_cost: Option<f64>,
    /// In each 64 letters, each code among them with the bits of its positions.
    pub words: Vec<Vec<(u32, u64)>>,
}

impl Index {
    const EMPTY: Self = Self {
        alphabet: Alphabet::EMPTY,
        marked_letters: Vec::new(),
        own_cost: None,
        words: Vec::new(),
    };
}

impl Codes {
    #[inline]
    pub(super) fn new(text: &str, scoring: &Scoring) -> Result<Self> {
        if scoring.letters().is_none() && text.is_ascii() {
            return Ok(Self { codes: widened(text.as_bytes()), index: None });
        }
        let mut codes = Vec::with_capacity(text.chars().count());
        for letter in text.chars() {
            codes.push(scoring.code(letter).ok_or_else(|| unknown(letter, codes.len() + 1))?);
        }
        Ok(Self { codes: codes.into(), index: None })
    }

    #[inline(always)]
    pub(super) fn index(&self) -> &Index {
        static NONE: Index = Index::EMPTY;
        self.index.as_deref().unwrap_or(&NONE)
    }

    /// Adds the alphabet and the marked letters, for alignment on lanes. `own_cost` gets the alphabet
    /// and the codes.
    pub(super) fn with_places(self, own_cost: impl Fn(&[u32], &[u32]) -> Option<f64>) -> Self {
        let alphabet = Alphabet::of([&self.codes[..]]);
        let mark = [alphabet.len() as u32];
        let marked_letters = mark.into_iter().chain(alphabet.places(&self.codes)).collect();
        let own_cost = own_cost(&alphabet, &self.codes);
        let index = Index { alphabet, marked_letters, own_cost, ..Index::EMPTY };
        Self { index: Some(Box::new(index)), ..self }
    }

    /// Adds the bits of the letters' positions, for counting edits within a band.
    pub(super) fn with_bits(self) -> Self {
        let alphabet = Alphabet::of([&self.codes[..]]);
        let mut bits = vec![0; alphabet.len()];
        let mut present = Vec::new();
        let word = |codes: &[u32]| {
            for (bit, place) in alphabet.places(codes).enumerate() {
                bits[place as usize] |= 1 << bit;
            }
            // Whichever is shorter is gone through: the alphabet, or these letters.
            let candidates = if alphabet.len() < codes.len() { &alphabet[..] } else { codes };
            let take = |&code: &u32| (code, std::mem::take(&mut bits[alphabet.finder()(code)]));
            present.clear();
            present.extend(candidates.iter().map(take).filter(|(_, bits)| *bits != 0));
            present.clone()
        };
        let words = self.codes.chunks(BITS).map(word).collect();
        Self { index: Some(Box::new(Index { words, ..Index::EMPTY })), ..self }
    }

    /// The bytes that it has allocated.
    #[inline]
    pub(super) fn footprint(&self) -> usize {
        let codes = if self.codes.spilled() { allocation::<u32>(self.codes.capacity()) } else { 0 };
        let Some(index) = &self.index else { return codes };
        let letters = index.alphabet.footprint() + heap(&index.marked_letters);
        let words = heap(&index.words) + index.words.iter().map(heap).sum::<usize>();
        codes + allocation::<Index>(1) + letters + words
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether its edits are counted within a band.
    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        self.len() > MOST_WORDS * BITS
    }
}

#[inline]
fn widened(bytes: &[u8]) -> SmallVec<[u32; INLINE_LETTERS]> {
    let Some(last) = bytes.len().checked_sub(1).filter(|last| *last < INLINE_LETTERS) else {
        return Vec::from_iter(bytes.iter().map(|&byte| u32::from(byte))).into();
    };
    // Repeating the last letter is faster than a loop whose end cannot be predicted.
    SmallVec::from_buf_and_len(std::array::from_fn(|k| bytes[k.min(last)].into()), bytes.len())
}

#[cold]
fn unknown(letter: char, position: usize) -> Error {
    invalid_data!("its letter {letter:?}, at position {position}, is not in the scoring matrix")
        .or(if letter.is_lowercase() { "write it in upper case" } else { "remove it" })
        .or("score by match and mismatch")
        .or(settings::MEASURE.to("levenshtein").after("fit with"))
}

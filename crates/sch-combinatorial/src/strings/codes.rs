//! Strings, ready to be aligned.

use sch_base::resources::budget::heap;
use sch_base::settings;
use sch_base::{Error, Result, invalid_data};

use super::alphabet::Alphabet;
use super::scoring::Scoring;

/// The bits of a word.
pub(super) const BITS: usize = u64::BITS as usize;
/// The most words of a column of edits that fits in registers.
pub(super) const MOST_WORDS: usize = 8;

/// A string as numbers. All but the codes stays empty until a method that needs it adds it.
#[derive(Debug, Default, PartialEq)]
pub struct Codes {
    /// The scoring's code of each letter.
    pub(super) codes: Vec<u32>,
    pub(super) alphabet: Alphabet,
    /// A mark, which is one past the alphabet, and then each letter's place in that.
    pub(super) marked_letters: Vec<u32>,
    /// Each letter of the alphabet with the bits of its positions, dealt out among the words.
    pub(super) interleaved: Vec<u64>,
    /// For a long string, in each 64 letters, each code among them with the bits of its positions.
    pub(super) words: Vec<Vec<(u32, u64)>>,
    /// Its cost with itself, if that is known without comparing.
    pub(super) own_cost: Option<f64>,
}

impl Codes {
    pub(super) fn new(text: &str, scoring: &Scoring) -> Result<Self> {
        if scoring.letters().is_none() && text.is_ascii() {
            return Ok(Self { codes: text.bytes().map(u32::from).collect(), ..Self::default() });
        }
        let mut codes = Vec::with_capacity(text.chars().count());
        for letter in text.chars() {
            codes.push(scoring.code(letter).ok_or_else(|| unknown(letter, codes.len() + 1))?);
        }
        Ok(Self { codes, ..Self::default() })
    }

    /// Adds the alphabet and the marked letters, for alignment on lanes.
    pub(super) fn with_places(self) -> Self {
        let alphabet = Alphabet::of([&self.codes[..]]);
        let mark = [alphabet.len() as u32];
        let marked_letters = mark.into_iter().chain(alphabet.places(&self.codes)).collect();
        Self { alphabet, marked_letters, ..self }
    }

    /// Adds the alphabet and the bits, for counting edits. Those of a single word are made sooner than
    /// they are looked up, so such a string gets none.
    pub(super) fn with_bits(self) -> Self {
        let count = self.word_count();
        if count == 1 {
            return self;
        }
        let alphabet = Alphabet::of([&self.codes[..]]);
        if !self.is_long() {
            let mut interleaved = vec![0; alphabet.len() * count];
            for (bit, codes) in self.codes.chunks(count).enumerate() {
                for (word, place) in alphabet.places(codes).enumerate() {
                    interleaved[place as usize * count + word] |= 1 << bit;
                }
            }
            return Self { alphabet, interleaved, ..self };
        }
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
        Self { alphabet, words, ..self }
    }

    /// The bytes that it has allocated.
    pub(super) fn footprint(&self) -> usize {
        let letters = heap(&self.codes) + self.alphabet.footprint() + heap(&self.marked_letters);
        let words = heap(&self.words) + self.words.iter().map(heap).sum::<usize>();
        letters + heap(&self.interleaved) + words
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.codes.len()
    }

    #[inline(always)]
    pub(super) fn word_count(&self) -> usize {
        self.len().div_ceil(BITS).max(1)
    }

    /// Whether its column of edits is too long for the registers.
    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        self.len() > MOST_WORDS * BITS
    }
}

#[cold]
fn unknown(letter: char, position: usize) -> Error {
    invalid_data!("its letter {letter:?}, at position {position}, is not in the scoring matrix")
        .or(if letter.is_lowercase() { "write it in upper case" } else { "remove it" })
        .or("score by match and mismatch")
        .or(settings::MEASURE.to("levenshtein").after("fit with"))
}

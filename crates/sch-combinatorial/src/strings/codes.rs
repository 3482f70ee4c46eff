//! Strings, ready to be aligned.

use sch_base::resources::budget::heap;
use sch_base::suggestions::Setting;
use sch_base::{Result, invalid_data};

use super::scoring::Scoring;

/// The most 64-bit words of a short string, whose whole column of edits fits in registers.
pub(super) const MOST_WORDS: usize = 8;

/// A string as numbers.
#[derive(Debug, PartialEq)]
pub struct Codes {
    /// The scoring's code of each letter.
    pub(super) codes: Vec<u32>,
    /// Those that occur, in increasing order.
    pub(super) alphabet: Vec<u32>,
    /// A mark, which is one past the alphabet, and then each letter's place in that.
    pub(super) marked_letters: Vec<u32>,
    /// For a short string, each letter of the alphabet with the bits of its positions, dealt out
    /// among the words.
    pub(super) interleaved: Vec<u64>,
    /// For a long one, in each 64 letters, each code among them with the bits of its positions.
    pub(super) words: Vec<Vec<(u32, u64)>>,
    /// The place of each code below 128, or else 255. Such codes come first, so a byte holds it.
    small_places: [u8; 128],
}

impl Codes {
    pub(super) fn new(text: &str, scoring: &Scoring) -> Result<Self> {
        let code = |(position, letter): (usize, char)| {
            scoring.code(letter).ok_or_else(|| {
                invalid_data!(
                    "its letter {letter:?}, at position {position}, is not in the scoring matrix"
                )
                .or(if letter.is_lowercase() { "write it in upper case" } else { "remove it" })
                .or("score by match and mismatch")
                .or(Setting::Measure.to("levenshtein").after("fit with"))
            })
        };
        let mut codes = Vec::with_capacity(text.chars().count());
        for letter in (1..).zip(text.chars()) {
            codes.push(code(letter)?);
        }
        let alphabet = distinct(&codes);
        let places = codes.iter().map(|code| alphabet.partition_point(|known| known < code));
        let marked_letters =
            std::iter::once(alphabet.len()).chain(places).map(|place| place as u32).collect();
        let mut small_places = [u8::MAX; 128];
        for (place, code) in (0..128).zip(&alphabet).filter(|(_, code)| **code < 128) {
            small_places[*code as usize] = place;
        }
        Ok(Self {
            codes,
            alphabet,
            marked_letters,
            interleaved: Vec::new(),
            words: Vec::new(),
            small_places,
        })
    }

    /// The bytes that it has allocated.
    pub(super) fn footprint(&self) -> usize {
        let letters = heap(&self.codes) + heap(&self.alphabet) + heap(&self.marked_letters);
        letters
            + heap(&self.interleaved)
            + heap(&self.words)
            + self.words.iter().map(heap).sum::<usize>()
    }

    pub(super) fn word_count(&self) -> usize {
        self.len().div_ceil(64).max(1)
    }

    /// Adds the bits for counting edits.
    pub(super) fn with_words(self) -> Self {
        let count = self.word_count();
        if count <= MOST_WORDS {
            let mut interleaved = vec![0; self.alphabet.len() * count];
            for (i, letter) in self.marked_letters[1..].iter().enumerate() {
                interleaved[*letter as usize * count + i % count] |= 1 << (i / count);
            }
            return Self { interleaved, ..self };
        }
        let word = |codes: &[u32]| {
            let bits = |wanted: u32| {
                codes.iter().rev().fold(0, |bits, code| bits << 1 | u64::from(*code == wanted))
            };
            distinct(codes).into_iter().map(|code| (code, bits(code))).collect()
        };
        Self { words: self.codes.chunks(64).map(word).collect(), ..self }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.codes.len()
    }

    /// The place of a code in the alphabet.
    #[inline(always)]
    pub(super) fn place(&self, code: u32) -> Option<usize> {
        match self.small_places.get(code as usize) {
            Some(&u8::MAX) => None,
            Some(&place) => Some(place.into()),
            None => self.alphabet.binary_search(&code).ok(),
        }
    }
}

fn distinct(codes: &[u32]) -> Vec<u32> {
    let mut distinct = codes.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    distinct.shrink_to_fit();
    distinct
}

//! The letters that occur in some strings.

use std::ops::Deref;

use sch_base::resources::budget::heap;

/// The codes below this are found in a table, and the others by bisection. They cover the Latin, Greek,
/// Cyrillic, Hebrew and Arabic scripts.
const SMALL_CODES: usize = 2048;
/// Few alphabets have more letters.
const USUAL_LETTERS: usize = 32;

/// Distinct codes, in increasing order.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Alphabet {
    codes: Vec<u32>,
    /// The place of each code, at least up to the last small one that occurs.
    small_places: Vec<u32>,
}

impl Alphabet {
    pub const EMPTY: Self = Self { codes: Vec::new(), small_places: Vec::new() };

    pub fn of<'a>(strings: impl IntoIterator<Item = &'a [u32]>) -> Self {
        let mut occurs = [false; SMALL_CODES];
        let mut large = Vec::new();
        let mut all_bits = 0;
        for string in strings {
            for &code in string {
                match occurs.get_mut(code as usize) {
                    Some(occurs) => {
                        *occurs = true;
                        all_bits |= code;
                    }
                    None => large.push(code),
                }
            }
        }
        large.sort_unstable();
        large.dedup();

        // No small code is above the union of their bits.
        let occurs = &occurs[..=all_bits as usize];
        let mut codes = Vec::with_capacity(USUAL_LETTERS + large.len());
        codes.extend((0..).zip(occurs).filter(|(_, occurs)| **occurs).map(|(code, _)| code));
        let mut small_places = vec![(codes.len() + large.len()) as u32; occurs.len()];
        for (place, &code) in (0..).zip(&codes) {
            small_places[code as usize] = place;
        }
        codes.extend(large);
        Self { codes, small_places }
    }

    /// The place of a code.
    #[inline(always)]
    pub fn place(&self, code: u32) -> Option<usize> {
        Some(self.finder()(code)).filter(|&place| place < self.codes.len())
    }

    /// Gives the place of a code or, if it does not occur, the place after the last.
    #[inline(always)]
    pub fn finder(&self) -> impl Fn(u32) -> usize + Copy {
        let (small_places, codes) = (&self.small_places[..], &self.codes[..]);
        #[inline(always)]
        move |code| match small_places.get(code as usize) {
            Some(&place) => place as usize,
            None => codes.binary_search(&code).unwrap_or(codes.len()),
        }
    }

    /// What [`Alphabet::finder`] gives for each letter of a string.
    #[inline]
    pub fn places(&self, string: &[u32]) -> impl Iterator<Item = u32> {
        let place_of = self.finder();
        string.iter().map(move |&code| place_of(code) as u32)
    }

    /// The bytes that it has allocated.
    pub fn footprint(&self) -> usize {
        heap(&self.codes) + heap(&self.small_places)
    }
}

impl Deref for Alphabet {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.codes
    }
}

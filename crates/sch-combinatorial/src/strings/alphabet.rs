//! The letters that occur in some strings.

use std::hint::select_unpredictable;
use std::ops::Deref;

use sch_base::resources::budget::heap;

/// The codes below this are found in a table, and the others by bisection.
const SMALL_CODES: usize = 128;
/// Stands in that table for a code that does not occur.
const ABSENT: u8 = u8::MAX;

/// Distinct codes, in increasing order.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Alphabet {
    codes: Vec<u32>,
    /// The place of each small code. Such codes come first, so a byte holds it.
    small_places: Vec<u8>,
}

impl Alphabet {
    pub fn of<'a>(strings: impl IntoIterator<Item = &'a [u32]>) -> Self {
        let mut small_places = vec![ABSENT; SMALL_CODES];
        let mut large = Vec::new();
        for string in strings {
            for &code in string {
                match small_places.get_mut(code as usize) {
                    Some(place) => *place = 0,
                    None => large.push(code),
                }
            }
        }
        large.sort_unstable();
        large.dedup();

        let small = small_places.iter().filter(|place| **place != ABSENT).count();
        let mut codes = Vec::with_capacity(small + large.len());
        for (code, place) in (0..).zip(&mut small_places).filter(|(_, place)| **place != ABSENT) {
            *place = codes.len() as u8;
            codes.push(code);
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
            Some(&place) => select_unpredictable(place == ABSENT, codes.len(), place.into()),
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

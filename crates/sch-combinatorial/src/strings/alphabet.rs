//! The letters that occur in some strings.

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
        match self.small_places.get(code as usize) {
            Some(&place) => (place != ABSENT).then_some(place.into()),
            None => self.codes.binary_search(&code).ok(),
        }
    }

    /// The place of a code or, if it does not occur, the place after the last.
    #[inline(always)]
    pub fn place_or_end(&self, code: u32) -> usize {
        self.place(code).unwrap_or(self.codes.len())
    }

    /// [`Alphabet::place_or_end`] of each letter of a string.
    pub fn places<'a>(&'a self, string: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
        string.iter().map(|&code| self.place_or_end(code) as u32)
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

//! The step of Levenshtein's distance, with a cell in each bit (Myers 1999, in Hyyrö's form of 2003).
//!
//! Neighbouring cells of the table differ by −1, 0 or 1. A column is held as two bit vectors: the rows
//! that *rise* from the row above, and those that *fall*. They are Hyyrö's `VP` and `VN`, and
//! `as_diagonal` is his `D0`.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use sch_base::simd::{Arithmetic, Lanes};

/// A word of 64 rows, or a register of such words.
pub(in crate::strings) trait Bits:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// The wrapping sum.
    fn plus(self, other: Self) -> Self;
    /// The bit of the last row, in the place of the first.
    fn last_row(self) -> Self;
}

impl Bits for u64 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn last_row(self) -> Self {
        self >> 63
    }
}

impl<A: Arithmetic> Bits for Lanes<A> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.add_bits(other)
    }

    #[inline(always)]
    fn last_row(self) -> Self {
        self.top_bit()
    }
}

/// The rows that rise and those that fall in a new column, from the rows that keep the value of their
/// diagonal neighbour, and from how the row above each has moved.
#[inline(always)]
pub(super) fn next_column<B: Bits>(as_diagonal: B, [no_rise_above, fall_above]: [B; 2]) -> [B; 2] {
    [fall_above | (!as_diagonal & no_rise_above), !no_rise_above & as_diagonal]
}

/// Moves a word of rises and falls on to the next column, whose letter is that of the `equal` rows.
/// Returns the rows that keep the value of their diagonal neighbour.
///
/// `edge` tells whether the row above the word does not rise, and whether it falls, from the column
/// before. It then tells the same of the word's last row.
#[inline(always)]
pub(in crate::strings) fn advance<B: Bits>(column: &mut [B; 2], equal: B, edge: &mut [B; 2]) -> B {
    let [rises, falls] = *column;
    let equal = equal | edge[1];
    let as_diagonal = ((equal & rises).plus(rises) ^ rises) | (equal | falls);
    let no_rise = !falls & (as_diagonal | rises);
    let fall = as_diagonal & rises;
    *column =
        next_column(as_diagonal, [no_rise.plus(no_rise) | edge[0], fall.plus(fall) | edge[1]]);
    *edge = [no_rise.last_row(), fall.last_row()];
    as_diagonal
}

//! Levenshtein's distances between two lists of strings.
//!
//! One string of each pair is the *pattern*, whose letters are the rows of the table and lie in bits.
//! The other is the *text*, which is read a letter at a time. The lanes hold different patterns.
//! [`short`] computes whole columns, and [`long`] a band.

pub(super) mod bits;
pub(super) mod few;
pub(super) mod long;
mod short;

use sch_base::simd::Isa;
use sch_base::{Context, Result};

use super::codes::Codes;

/// Roughly the operations that any pair takes, and those of a cell.
const WORK_OF_A_PAIR: f64 = 20.0;
const WORK_OF_A_CELL: f64 = 0.1;

/// Roughly the operations for strings of these lengths, if they have little in common.
pub(super) fn work(n: f64, m: f64) -> f64 {
    WORK_OF_A_PAIR + WORK_OF_A_CELL * (n + 1.0) * (m + 1.0)
}

/// A string of one of the lists. The place of a pair's cost is the sum of the two offsets.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    string: &'a Codes,
    /// Its codes.
    letters: &'a [u32],
    offset: usize,
}

/// A list of strings whose costs are `step` apart.
pub(super) fn placed<'a>(
    strings: impl IntoIterator<Item = &'a Codes>,
    step: usize,
) -> Vec<Placed<'a>> {
    let place = |(k, string): (usize, &'a Codes)| Placed {
        string,
        letters: &string.codes,
        offset: k * step,
    };
    strings.into_iter().enumerate().map(place).collect()
}

/// Writes `unit` times the number of edits of each pair to `costs`.
pub(super) fn fill(
    isa: Isa,
    [rows, columns]: [Vec<Placed<'_>>; 2],
    unit: f64,
    costs: &mut [f64],
    cx: &Context,
) -> Result<()> {
    // The longer list fills the lanes better.
    let (mut texts, mut patterns) =
        if rows.len() <= columns.len() { (rows, columns) } else { (columns, rows) };
    // A batch of one string's partners may be followed by that string, which then takes no lane.
    if let [text] = texts[..]
        && let Some(itself) = patterns.pop_if(|last| std::ptr::eq(last.string, text.string))
    {
        costs[text.offset + itself.offset] = 0.0;
    }

    let long_patterns = Vec::from_iter(patterns.extract_if(.., |pattern| pattern.string.is_long()));
    short::fill(isa, &texts, patterns, unit, costs, cx)?;
    if long_patterns.is_empty() {
        return Ok(());
    }
    let is_short = |text: &Placed<'_>| !text.string.is_long();
    if texts.iter().filter(|text| is_short(text)).count() >= long_patterns.len() {
        let short_texts = Vec::from_iter(texts.extract_if(.., |text| is_short(text)));
        short::fill(isa, &long_patterns, short_texts, unit, costs, cx)?;
    }
    let others = Vec::from_iter(long_patterns.iter().map(|pattern| pattern.string));
    for text in texts {
        let counts = long::count_edits(isa, text.string, &others, cx)?;
        for (pattern, edits) in long_patterns.iter().zip(counts) {
            costs[text.offset + pattern.offset] = unit * edits as f64;
        }
    }
    Ok(())
}

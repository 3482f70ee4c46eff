//! The best alignment: the one that a traceback through the whole table of the reference recursion finds.
//!
//! Of the steps that tie, it takes a match, and then a gap that skips a letter of `x`. It opens a gap
//! rather than extending one. A local alignment ends at the first best cell, and starts as late as it can.
//!
//! [`tiles`] follows the path in linear memory, through a table of [`affine`] gaps or of [`unit`] costs.
//! Strings that differ by [`few`] edits need no table.

mod affine;
mod striped;
mod tiles;
mod unit;

use affine::Affine;
use sch_base::resources::budget::{afford, room};
use sch_base::simd::Isa;
use sch_base::{Context, Result};
use unit::UnitCosts;

use super::codes::Codes;
use super::edits::few;
use super::{Alignment, edits};
use crate::mapping::Mapping;

/// Roughly the operations for a cell with affine gaps.
const WORK_OF_A_CELL: f64 = 3.0;
/// What a pair alone spends besides its cells, in cells of a table with a pair in each lane.
const STEPS_OF_A_PAIR: f64 = 1000.0;
const STEPS_OF_A_LETTER: f64 = 12.0;
/// How many times as long tracing the edits takes as counting them.
const TRACING_SLOWDOWN: f64 = 4.0;
/// How many cells of a band are traced in the time of one reach of a diagonal.
const CELLS_OF_A_BAND_TO_A_REACH: f64 = 32.0;
/// The reaches of more edits than this would leave the cache.
const MOST_FEW_EDITS: f64 = 1000.0;

pub(super) fn mapping(
    isa: Isa,
    alignment: &Alignment,
    mut x: Codes,
    y: Codes,
    cx: &Context,
) -> Result<Mapping> {
    let lengths @ (n, m) = (x.len(), y.len());
    let admit = |work: f64| afford(cx, work, "the alignment", "compare shorter strings");
    let mut pairs = if alignment.counts_edits() {
        admit(TRACING_SLOWDOWN * edits::work(n as f64, m as f64))?;
        match few::trace(&x.codes, &y.codes, few_edits(n.max(m), cx), cx)? {
            Some(pairs) => pairs,
            None => {
                x = x.with_bits();
                tiles::trace(&UnitCosts::new(isa, &x, &y, cx)?, lengths, cx)?
            }
        }
    } else {
        admit(WORK_OF_A_CELL * n as f64 * m as f64)?;
        tiles::trace(&Affine::new(isa, alignment, &x.codes, &y.codes), lengths, cx)?
    };
    pairs.reverse();
    Mapping::new(cost_of(alignment, &x.codes, &y.codes, &pairs), pairs)
}

/// The number of edits `d` up to which [`few`] traces faster. Its `d²` steps stand against those of a
/// band, which is `d` and a strip wide. A list that grows may take twice its length, and the pairs four
/// numbers for each letter.
fn few_edits(length: usize, cx: &Context) -> usize {
    let rate = length as f64 / CELLS_OF_A_BAND_TO_A_REACH;
    let break_even = 0.5 * rate + (0.25 * rate * rate + rate * tiles::GRAIN as f64).sqrt();
    let fitting = (0.25 * (room(cx) - 4.0 * length as f64)).max(0.0).sqrt();
    break_even.min(fitting).min(MOST_FEW_EDITS) as usize
}

/// The time of [`least_cost`], in cells of a table with a pair in each lane.
pub(super) fn steps_alone(n: usize, m: usize) -> f64 {
    let cells_to_a_step = 2.5 * Isa::detect().lanes() as f64;
    STEPS_OF_A_PAIR + STEPS_OF_A_LETTER * (n + m) as f64 + n as f64 * m as f64 / cells_to_a_step
}

/// The least cost of one pair, which has all the lanes to itself.
pub(super) fn least_cost(
    isa: Isa,
    alignment: &Alignment,
    x: &Codes,
    y: &Codes,
    cx: &Context,
) -> Result<f64> {
    let (x, y) = if x.len() <= y.len() { (x, y) } else { (y, x) };
    if x.len() == 0 {
        return Ok(cost_of(alignment, &x.codes, &y.codes, &[]));
    }
    Affine::new(isa, alignment, &x.codes, &y.codes).least_cost(cx)
}

/// The cost of an alignment, added up in the order of the reference recursion.
fn cost_of(alignment: &Alignment, x: &[u32], y: &[u32], pairs: &[(usize, usize)]) -> f64 {
    let skip = |cost: f64, letters: usize| {
        (0..letters)
            .fold(cost, |cost, k| cost + if k == 0 { alignment.open } else { alignment.extend })
    };
    let mut next = pairs.first().copied().filter(|_| alignment.local).unwrap_or((0, 0));
    let mut cost = 0.0;
    for &(i, j) in pairs {
        cost = skip(skip(cost, i - next.0), j - next.1) - alignment.scoring.of_codes(x[i], y[j]);
        next = (i + 1, j + 1);
    }
    if alignment.local { cost } else { skip(skip(cost, x.len() - next.0), y.len() - next.1) }
}

//! The warping paths of one pair, by a forward and a backward pass over the antidiagonals of its table.
//! The cells of an antidiagonal do not depend on each other, so they fill the SIMD lanes.
//!
//! The table is never held. The forward pass keeps a few checkpoints. The backward pass computes one block
//! of antidiagonals after another again, and only as far as the paths that it follows can reach.

mod hard;
mod linear;
mod pair;
mod soft;
mod sums;
#[cfg(test)]
mod tests;
mod wide;

use std::ops::Range;

pub(super) use hard::best_path;
pub(super) use pair::{Pair, Step};
use sch_base::resources::parallel::blocks;
use sch_base::{Context, Result};
pub(super) use soft::{expected_path, soft_gradient};

use crate::fast::Corridor;

/// The most blocks into which a range of antidiagonals is cut at once.
const MOST_CHECKPOINTS: usize = 24;
/// A block may always have this many antidiagonals.
const LEAST_BLOCK: usize = 16;

/// A table of so few cells is recorded whole, since leaving the nearest cache costs less than a second pass.
const ONE_BLOCK: f64 = (1 << 17) as f64;

/// The last two antidiagonals, in some parts. Row `i` is at the place `i + 1`.
type Checkpoint = Vec<(usize, Vec<f64>)>;

/// A forward recursion, with the backward pass that reads what it records.
trait Pass {
    /// The cells of a block, for which what the backward pass needs is recorded.
    const BLOCK: f64;

    /// The cells that still matter. It shrinks as the backward pass goes.
    fn corridor(&self) -> Corridor;
    /// The arrays that hold the last two antidiagonals.
    fn state(&mut self) -> Vec<&mut Vec<f64>>;
    /// Computes some antidiagonals and, if it `records`, what the backward pass needs of them.
    fn forward(&mut self, diagonals: Range<usize>, records: bool) -> Result<()>;
    /// Goes back over the antidiagonals that were just recorded.
    fn backward(&mut self, diagonals: Range<usize>);
}

/// The rows of the cells on an antidiagonal.
#[inline(always)]
fn rows_on(Corridor { lengths: (n, m), below, above }: Corridor, diagonal: usize) -> Range<usize> {
    let start = (diagonal + 1).saturating_sub(m).max(diagonal.saturating_sub(above).div_ceil(2));
    start..(n.min(diagonal + 1).min(diagonal.saturating_add(below) / 2 + 1)).max(start)
}

/// The most cells on an antidiagonal.
fn widest(Corridor { lengths: (n, m), below, above }: Corridor) -> usize {
    n.min(m).min(below.saturating_add(above) / 2 + 1)
}

/// The numbers that the checkpoints take at most, for a state of so many arrays.
fn checkpoint_size(corridor: Corridor, arrays: usize) -> f64 {
    (MOST_CHECKPOINTS * arrays) as f64 * (widest(corridor) + 4) as f64
}

/// Goes forward over the antidiagonals from the state before them, and then back.
fn forward_and_backward<P: Pass>(
    pass: &mut P,
    diagonals: Range<usize>,
    cx: &Context,
) -> Result<()> {
    let corridor = pass.corridor();
    let cells =
        diagonals.clone().map(|diagonal| rows_on(corridor, diagonal).len() as f64).sum::<f64>();
    let is_small_table = diagonals.start == 0 && cells <= ONE_BLOCK;
    let is_one_block = cells <= P::BLOCK || is_small_table || diagonals.len() <= LEAST_BLOCK;
    if is_one_block {
        pass.forward(diagonals.clone(), true)?;
        pass.backward(diagonals);
        return cx.checkpoint();
    }
    let count = ((1.5 * cells / P::BLOCK).ceil() as usize).min(MOST_CHECKPOINTS);
    let mut checkpoints: Vec<(Range<usize>, Checkpoint)> = Vec::new();
    for part in blocks(diagonals.len(), diagonals.len().div_ceil(count)) {
        if let Some((earlier, _)) = checkpoints.last() {
            pass.forward(earlier.clone(), false)?;
        }
        let part = diagonals.start + part.start..diagonals.start + part.end;
        let rows = rows_on(corridor, part.start);
        let places = rows.start.saturating_sub(1)..rows.end + 2;
        let saved =
            pass.state().into_iter().map(|array| (places.start, array[places.clone()].to_vec()));
        checkpoints.push((part, saved.collect()));
    }
    for (part, checkpoint) in checkpoints.into_iter().rev() {
        for (array, (start, values)) in pass.state().into_iter().zip(checkpoint) {
            array[start..][..values.len()].copy_from_slice(&values);
        }
        forward_and_backward(pass, part, cx)?;
    }
    Ok(())
}

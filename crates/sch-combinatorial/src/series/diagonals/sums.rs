//! What a forward pass over the weights of the paths works on.

use sch_base::Context;
use sch_base::simd::{Arithmetic, Lanes};

use super::pair::{PADDING, Pair};
use crate::fast::Corridor;

pub(super) struct Sums<'a> {
    pub pair: &'a Pair<'a>,
    pub cx: &'a Context,
    pub corridor: Corridor,
    /// The sums on the last but one antidiagonal, on the last, and room for the next.
    pub mantissas: [Vec<f64>; 3],
    pub exponents: [Vec<f64>; 3],
    /// The mantissas and exponents of the weights of one antidiagonal's cells.
    pub cells: [Vec<f64>; 2],
    /// For each register of the block: the shares from the corner, from above and from the left.
    /// It is sized before a pass, since a call to grow it would spill the loop's registers. A pass that
    /// finds it empty records nothing.
    pub shares: Vec<f64>,
}

impl<'a> Sums<'a> {
    /// The paths start before the first cell, with the sum `start`. All other mantissas are `empty`.
    pub fn new(pair: &'a Pair<'a>, start: f64, empty: f64, cx: &'a Context) -> Self {
        let filled = |value: f64| vec![value; pair.x.rows() + PADDING];
        let mut mantissas = [empty; 3].map(filled);
        let mut exponents = [f64::NEG_INFINITY; 3].map(filled);
        mantissas[0][0] = start;
        exponents[0][0] = 0.0;
        let cells = [0.0; 2].map(filled);
        Self { pair, cx, corridor: pair.corridor, mantissas, exponents, cells, shares: Vec::new() }
    }
}

/// Writes the shares that the three parts have in their sum.
#[inline(always)]
pub(super) fn record<S: Arithmetic>(
    shares: &mut [f64],
    [corner, up, left]: [Lanes<S>; 3],
    sum: Lanes<S>,
) {
    let inverse = sum.constant(1.0) / sum;
    (corner * inverse).store(shares);
    (up * inverse).store(&mut shares[S::LANES..]);
    (left * inverse).store(&mut shares[2 * S::LANES..]);
}

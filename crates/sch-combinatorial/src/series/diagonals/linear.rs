//! The forward pass with plain numbers, which is faster but has a limited range.
//!
//! With `λ = √2 − 1`, the tilted sum `λw·(up + left + λ·corner)` never exceeds its start. So the error
//! that a floor puts into one cell cannot grow on its way to the last.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};
use std::ops::Range;

use sch_base::Result;
use sch_base::simd::math::PowerOfTwo;
use sch_base::simd::{Arithmetic, Routine, Several, Simd};

use super::pair::{ABREAST, LEAST_TRIANGULAR_WEIGHT, Pair, Step};
use super::rows_on;
use super::sums::{Sums, record};
use crate::fast::Pace;

/// `λ`.
const TILT: f64 = SQRT_2 - 1.0;
/// The sums start near the top of the range, since they can only fall.
const START_EXPONENT: i64 = 1000;
pub(super) const START: f64 = two_to(START_EXPONENT);
/// Added to every sum, so that none is subnormal.
pub(super) const FLOOR: f64 = two_to(-1000);
/// A cell weighs at least `2^−LARGEST_EXPONENT`.
const LARGEST_EXPONENT: i64 = 900;
/// The last sum must be this many times what the floors can have added to one cell.
const MARGIN: f64 = two_to(100);
/// The tilt alone takes most longer pairs out of range.
const MOST_DIAGONALS: usize = 5000;

const fn two_to(power: i64) -> f64 {
    f64::from_bits(((1023 + power) as u64) << 52)
}

/// The least last sum that can be trusted, if the pair is worth trying.
pub(super) fn least_result(pair: &Pair<'_>) -> Option<f64> {
    let is_floored = pair.cost_bound()? * LOG2_E > LARGEST_EXPONENT as f64 * pair.unit();
    let added = if is_floored { START * two_to(-LARGEST_EXPONENT) } else { FLOOR };
    (pair.diagonals().len() <= MOST_DIAGONALS).then_some(MARGIN * added)
}

/// The logarithm of the sum over the paths, from the last tilted sum.
pub(super) fn logarithm(pair: &Pair<'_>, last: f64) -> f64 {
    last.ln() - START_EXPONENT as f64 * LN_2 - (pair.diagonals().len() + 1) as f64 * TILT.ln()
}

pub(super) struct Linear<'a, 'b> {
    pub sums: &'a mut Sums<'b>,
    pub diagonals: Range<usize>,
}

impl Routine for Linear<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        self.sweep(Several::<S, ABREAST>(simd))
    }
}

impl Linear<'_, '_> {
    #[inline(always)]
    fn sweep<S: Arithmetic>(self, simd: S) -> Result<()> {
        let Sums { pair, cx, corridor, mantissas: sums, cells: [weights, _], shares, .. } =
            self.sums;
        let mut unwritten = shares.chunks_exact_mut(3 * S::LANES);
        let mut pace = Pace::new(cx);
        for diagonal in self.diagonals {
            let rows = rows_on(*corridor, diagonal);
            let weights = &mut weights[..rows.len().next_multiple_of(S::LANES)];
            weigh(simd, pair, diagonal, rows.clone(), weights);
            let [before, last, next] = &mut *sums;
            let earlier = before[rows.start..].chunks_exact(S::LANES);
            let earlier = earlier.zip(last[rows.start..].chunks_exact(S::LANES));
            let earlier = earlier.zip(last[rows.start + 1..].chunks_exact(S::LANES));
            let cells = weights
                .chunks_exact(S::LANES)
                .zip(next[rows.start + 1..].chunks_exact_mut(S::LANES));
            for ((weight, out), ((corner, up), left)) in cells.zip(earlier) {
                let (corner, up, left) = (simd.load(corner) * TILT, simd.load(up), simd.load(left));
                let sum = corner + (up + left);
                sum.mul_add(simd.load(weight), simd.splat(FLOOR)).store(out);
                if let Some(place) = unwritten.next() {
                    record(place, [corner, up, left], sum);
                }
            }
            next[rows.start] = FLOOR;
            next[rows.end + 1] = FLOOR;
            sums.swap(0, 1);
            sums.swap(1, 2);
            pace.spend(rows.len())?;
        }
        Ok(())
    }
}

/// Writes `λw` for each cell of an antidiagonal.
#[inline(always)]
fn weigh<S: Arithmetic>(
    simd: S,
    pair: &Pair<'_>,
    diagonal: usize,
    rows: Range<usize>,
    out: &mut [f64],
) {
    pair.costs(simd, diagonal, rows.clone(), out);
    let factor = -LOG2_E / pair.unit();
    let largest_cost = LARGEST_EXPONENT as f64 * LN_2 * pair.unit();
    for register in out.chunks_exact_mut(S::LANES) {
        let power = PowerOfTwo::of(simd.load(register).min(simd.splat(largest_cost)), factor);
        power.scale(power.mantissa(TILT)).store(register);
    }
    if let Step::Gak { triangle, .. } = pair.step {
        // wg/(2 − wg), where w falls with the lag i − j.
        let mut lag = simd.gather(|lane| 2.0 * (rows.start + lane) as f64 - diagonal as f64);
        for register in out.chunks_exact_mut(S::LANES) {
            let w = (simd.splat(1.0) - lag.abs() * triangle.recip())
                .max(simd.splat(LEAST_TRIANGULAR_WEIGHT));
            let tilted = simd.load(register) * w;
            (tilted / (simd.splat(2.0) - tilted * TILT.recip())).store(register);
            lag = lag + 2.0 * S::LANES as f64;
        }
    }
}

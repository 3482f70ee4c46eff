//! The forward pass with a mantissa and an exponent for each sum, so that nothing is out of range.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use sch_base::Result;
use sch_base::simd::math::{PowerOfTwo, split};
use sch_base::simd::{Arithmetic, Routine, Several, Simd};

use super::pair::{ABREAST, LEAST_TRIANGULAR_WEIGHT, Pair, Step};
use super::rows_on;
use super::sums::{Sums, record};
use crate::fast::Pace;

/// A sum that is so many powers of two below another is lost in it.
pub(super) const NEGLIGIBLE_POWER: f64 = -600.0;
/// Beyond this, an exponent has no fraction that would matter.
const LARGEST_POWER: f64 = (1u64 << 49) as f64;

/// Writes the weights `exp(−cost/T)` of an antidiagonal's cells, and returns the places that they take.
#[inline(always)]
pub(super) fn weigh<S: Arithmetic>(
    simd: S,
    pair: &Pair<'_>,
    diagonal: usize,
    rows: Range<usize>,
    cells: &mut [Vec<f64>; 2],
) -> usize {
    let [mantissas, exponents] = cells;
    let size = rows.len().next_multiple_of(S::LANES);
    let mantissas = &mut mantissas[..size];
    let exponents = &mut exponents[..size];
    pair.costs(simd, diagonal, rows.clone(), mantissas);
    let factor = -LOG2_E / pair.unit();
    let largest = simd.splat(-LARGEST_POWER / factor);
    for (mantissa, exponent) in
        mantissas.chunks_exact_mut(S::LANES).zip(exponents.chunks_exact_mut(S::LANES))
    {
        let cost = simd.load(mantissa);
        let is_huge = largest.lt(cost.abs());
        let power = PowerOfTwo::of(is_huge.select(simd.splat(0.0), cost), factor);
        power.mantissa(1.0).store(mantissa);
        is_huge.select(cost * factor, power.exponent).store(exponent);
    }
    if let Step::Gak { triangle, .. } = pair.step {
        // wg/(2 − wg), where w falls with the lag i − j. Lanes beyond the last cell keep a w above 0.
        let mut lag = simd.gather(|lane| 2.0 * (rows.start + lane) as f64 - diagonal as f64);
        for (mantissa, exponent) in
            mantissas.chunks_exact_mut(S::LANES).zip(exponents.chunks_exact(S::LANES))
        {
            let w = (simd.splat(1.0) - lag.abs() * triangle.recip())
                .max(simd.splat(LEAST_TRIANGULAR_WEIGHT));
            let weight = simd.load(mantissa) * w;
            (weight
                / (simd.splat(2.0)
                    - weight.scale(simd.load(exponent).max(simd.splat(NEGLIGIBLE_POWER)))))
            .store(mantissa);
            lag = lag + 2.0 * S::LANES as f64;
        }
    }
    size
}

pub(super) struct Wide<'a, 'b> {
    pub sums: &'a mut Sums<'b>,
    pub diagonals: Range<usize>,
}

impl Routine for Wide<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        self.sweep(Several::<S, ABREAST>(simd))
    }
}

impl Wide<'_, '_> {
    #[inline(always)]
    fn sweep<S: Arithmetic>(self, simd: S) -> Result<()> {
        let Sums { pair, cx, corridor, mantissas, exponents, cells, shares } = self.sums;
        let mut unwritten = shares.chunks_exact_mut(3 * S::LANES);
        let mut pace = Pace::new(cx);
        for diagonal in self.diagonals {
            let rows = rows_on(*corridor, diagonal);
            let size = weigh(simd, pair, diagonal, rows.clone(), cells);
            pair.require_numbers(&cells[0][..rows.len()])?;
            let above = rows.start..rows.start + size;
            let level = rows.start + 1..rows.start + 1 + size;
            let [before, last, next] = &mut *mantissas;
            let [before_power, last_power, next_power] = &mut *exponents;
            let sums = [
                &before[above.clone()],
                &last[above.clone()],
                &last[level.clone()],
                &cells[0][..size],
            ];
            let powers = [
                &before_power[above.clone()],
                &last_power[above],
                &last_power[level.clone()],
                &cells[1][..size],
            ];
            let out = &mut next[level.clone()];
            let out_power = &mut next_power[level];
            for k in (0..size / S::LANES).map(|k| k * S::LANES) {
                macro_rules! at {
                    ($values:expr) => {
                        simd.load(&$values[k..k + S::LANES])
                    };
                }
                // Lanes beyond the last cell may have no path, and must not make NaN.
                let top = at!(powers[0])
                    .max(at!(powers[1]))
                    .max(at!(powers[2]))
                    .max(simd.splat(f64::MIN));
                macro_rules! part {
                    ($side:literal) => {
                        at!(sums[$side])
                            .scale((at!(powers[$side]) - top).max(simd.splat(NEGLIGIBLE_POWER)))
                    };
                }
                let (corner, up, left) = (part!(0), part!(1), part!(2));
                let sum = corner + (up + left);
                let (mantissa, carry) = split(sum * at!(sums[3]));
                mantissa.store(&mut out[k..k + S::LANES]);
                (top + at!(powers[3]) + carry).store(&mut out_power[k..k + S::LANES]);
                if let Some(place) = unwritten.next() {
                    record(place, [corner, up, left], sum);
                }
            }
            for edge in [rows.start, rows.end + 1] {
                next[edge] = 1.0;
                next_power[edge] = f64::NEG_INFINITY;
            }
            for arrays in [&mut *mantissas, &mut *exponents] {
                arrays.swap(0, 1);
                arrays.swap(1, 2);
            }
            pace.spend(rows.len())?;
        }
        Ok(())
    }
}

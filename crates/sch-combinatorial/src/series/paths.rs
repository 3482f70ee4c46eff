//! The arithmetic of each tier of warping.
//!
//! [`Hard`] and [`Squares`] find the least cost. [`Tilted`] and [`Near`] sum the weights of the paths
//! as plain numbers, and [`Extended`] with an exponent for each sum.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use sch_base::simd::math::{PowerOfTwo, pade};
use sch_base::simd::{Arithmetic, Lanes, Several, Simd};
use sch_base::unrolled;

use super::Series;
use super::near::cell_polynomial;
use crate::fast::weight::{
    Least, Linear, NEGLIGIBLE_EXPONENT, PRECISION, Packed, Sum, Weight, Wide,
};

/// A number for each cell of a strip, in one column.
pub(super) type Block<S, const ROWS: usize> = Lanes<Several<S, ROWS>>;

/// The weight of a cell, from the squared distance of its points.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    /// The cost is that square, or its root.
    Ground { root: bool, temperature: f64 },
    /// `wg/(2 − wg)`.
    Gak { sigma: f64, triangle: f64 },
}

impl Cell {
    /// `log₂` of the exponential factor, for each unit of cost.
    pub fn rate(self) -> f64 {
        match self {
            Self::Ground { temperature, .. } => -LOG2_E / temperature,
            Self::Gak { sigma, .. } => -0.5 * LOG2_E / (sigma * sigma),
        }
    }

    pub fn takes_root(self) -> bool {
        matches!(self, Self::Ground { root: true, .. })
    }

    pub fn triangle(self) -> Option<f64> {
        match self {
            Self::Gak { triangle, .. } if triangle.is_finite() => Some(triangle),
            _ => None,
        }
    }

    fn temperature(self) -> f64 {
        if let Self::Ground { temperature, .. } = self { temperature } else { 1.0 }
    }

    /// A lower bound on `log₂` of the pair's exponential factors.
    pub fn least_exponent(self, x: &Series, y: &Series) -> f64 {
        let spans = x.bounds.iter().zip(&y.bounds).map(|(x, y)| (x.1 - y.0).max(y.1 - x.0));
        let squared: f64 = spans.map(|span| span * span).sum();
        self.rate() * if self.takes_root() { squared.sqrt() } else { squared }
    }
}

/// How a tier weighs cells and sums over paths. Mark the methods on lanes `#[inline(always)]`.
pub(super) trait Paths<S: Simd> {
    type Weight: Weight<S>;
    /// What the first cell gets.
    const START: <Self::Weight as Packed<S>>::Scalar = Self::Weight::FREE;
    /// Whether it takes the difference of two points for their cost.
    const SQUARES_LATER: bool = false;

    /// The weights of a strip's cells, from their costs and GAK's triangular weights.
    fn entries<const ROWS: usize>(
        &self,
        costs: Block<S, ROWS>,
        triangular: Option<Block<S, ROWS>>,
    ) -> [Self::Weight; ROWS];

    /// Extends paths by a cell.
    #[inline(always)]
    fn enter(entry: Self::Weight, paths: Self::Weight) -> Self::Weight {
        entry.both(paths)
    }

    /// The paths into the next cell of the row, but for those from above it.
    #[inline(always)]
    fn onwards(here: Self::Weight, above: Self::Weight) -> Self::Weight {
        here.either(above)
    }

    /// The cost of a pair from its last sum, unless that may have left its range.
    fn cost(
        sum: <Self::Weight as Packed<S>>::Scalar,
        cell: Cell,
        _: &Series,
        _: &Series,
    ) -> Option<f64> {
        Self::Weight::to_cost(sum, cell.temperature(), 0.0)
    }
}

/// A weight for each row of a strip.
#[inline(always)]
fn by_row<W: Copy, const ROWS: usize>(weight: impl Fn(usize) -> W) -> [W; ROWS] {
    let mut weights = [weight(0); ROWS];
    unrolled!(r in 0..ROWS => weights[r] = weight(r));
    weights
}

/// The least cost.
pub(super) struct Hard;

impl<S: Simd> Paths<S> for Hard {
    type Weight = Least<S>;

    #[inline(always)]
    fn entries<const ROWS: usize>(
        &self,
        costs: Block<S, ROWS>,
        _: Option<Block<S, ROWS>>,
    ) -> [Least<S>; ROWS] {
        by_row(|r| Least(costs.part(r)))
    }
}

/// The least cost for one channel, where squaring and adding are one instruction.
pub(super) struct Squares;

impl<S: Simd> Paths<S> for Squares {
    type Weight = Least<S>;
    const SQUARES_LATER: bool = true;

    #[inline(always)]
    fn entries<const ROWS: usize>(
        &self,
        gaps: Block<S, ROWS>,
        _: Option<Block<S, ROWS>>,
    ) -> [Least<S>; ROWS] {
        by_row(|r| Least(gaps.part(r)))
    }

    #[inline(always)]
    fn enter(gap: Least<S>, paths: Least<S>) -> Least<S> {
        Least(gap.0.mul_add(gap.0, paths.0))
    }
}

/// With `λ = √2 − 1`, the sums `M = λk·(up + left + λ·diagonal)` never exceed their start, because
/// `2λ + λ² = 1` and `k ≤ 1`. So they cannot overflow, and what underflow loses cannot grow.
/// Rescaling each row instead is wrong: it drops cells from which the best paths come later.
pub(super) struct Tilted<const GAK: bool> {
    pub rate: f64,
}

/// That of the least normal `f64`.
const LEAST_NORMAL_EXPONENT: f64 = -1022.0;
/// `λ`.
const TILT: f64 = SQRT_2 - 1.0;
/// The power of two from which the tilted sums start.
const START_EXPONENT: u32 = 1000;

impl<S: Simd, const GAK: bool> Paths<S> for Tilted<GAK> {
    type Weight = Linear<S>;
    const START: f64 = TILT * f64::from_bits((1023 + START_EXPONENT as u64) << 52);

    #[inline(always)]
    fn entries<const ROWS: usize>(
        &self,
        costs: Block<S, ROWS>,
        triangular: Option<Block<S, ROWS>>,
    ) -> [Linear<S>; ROWS] {
        let largest = costs.constant(Linear::<S>::LEAST_EXPONENT / self.rate);
        let power = PowerOfTwo::of(costs.min(largest), self.rate);
        let weights = if const { S::WIDE && !GAK } {
            power.scale(power.mantissa(TILT))
        } else {
            let (numerator, mut below) = power.ratio();
            let mut above = power.scale(numerator);
            if GAK {
                if let Some(weight) = triangular {
                    above = above * weight;
                }
                below = twice_less(below, above);
            }
            tilted_quotients(above, below)
        };
        by_row(|r| Linear(weights.part(r)))
    }

    /// The least normal number is added, because Intel's processors take a hundred times as long over
    /// the smaller ones.
    #[inline(always)]
    fn enter(entry: Linear<S>, paths: Linear<S>) -> Linear<S> {
        entry.both_or(paths, Linear(entry.0.constant(f64::MIN_POSITIVE)))
    }

    #[inline(always)]
    fn onwards(here: Linear<S>, above: Linear<S>) -> Linear<S> {
        above.both_or(Linear(here.0.constant(TILT)), here)
    }

    fn cost(sum: f64, cell: Cell, x: &Series, y: &Series) -> Option<f64> {
        // A cell is off by the least number or, if its weight was raised, by that weight of the start.
        let least = Linear::<S>::LEAST_EXPONENT;
        let start = f64::from(START_EXPONENT);
        let loss =
            if cell.least_exponent(x, y) < least { start + least } else { LEAST_NORMAL_EXPONENT };
        let n = x.len() as f64;
        let m = y.len() as f64;
        let exponent = sum.log2().round();
        let logarithm =
            (sum / exponent.exp2()).ln() + (exponent - start) * LN_2 - (n + m) * TILT.ln();
        (exponent > loss + (n * m).log2() + PRECISION).then_some(-cell.temperature() * logarithm)
    }
}

/// `2a − b`.
#[inline(always)]
fn twice_less<A: Arithmetic>(a: Lanes<A>, b: Lanes<A>) -> Lanes<A> {
    if const { A::WIDE } { a.mul_add(a.constant(2.0), b ^ -0.0) } else { (a + a) - b }
}

/// `λ·above/below`. Where dividing is slow, two rows share one division.
#[inline(always)]
fn tilted_quotients<S: Simd, const ROWS: usize>(
    mut above: Block<S, ROWS>,
    below: Block<S, ROWS>,
) -> Block<S, ROWS> {
    if const { !S::WIDE || ROWS % 2 == 1 } {
        return (above * TILT) / below;
    }
    unrolled!(pair in 0..ROWS / 2 => {
        let upper = 2 * pair;
        let lower = 2 * pair + 1;
        let product = below.part(upper) * below.part(lower);
        let shared = product.constant(TILT) / product;
        above.set_part(upper, above.part(upper) * below.part(lower) * shared);
        above.set_part(lower, above.part(lower) * below.part(upper) * shared);
    });
    above
}

/// [`Tilted`] for GAK with every `g ≥ √½`, which is so at the usual `σ`. The weight of a cell is then
/// a short polynomial in its cost, or a ratio of two.
pub(super) struct Near {
    polynomial: Vec<f64>,
    rate: f64,
}

impl Near {
    /// Without AVX-512, a polynomial with more terms is slower than a division.
    const MOST_NARROW_TERMS: usize = 10;

    pub fn new(cell: Cell, x: &Series, others: &[&Series]) -> Option<Self> {
        if cell.triangle().is_some() {
            return None;
        }
        let least = others.iter().map(|y| cell.least_exponent(x, y)).fold(0.0, f64::min);
        let rate = cell.rate();
        Some(Self { polynomial: cell_polynomial(least, rate, TILT)?, rate })
    }
}

impl<S: Simd> Paths<S> for Near {
    type Weight = Linear<S>;
    const START: f64 = <Tilted<true> as Paths<S>>::START;

    #[inline(always)]
    fn entries<const ROWS: usize>(
        &self,
        costs: Block<S, ROWS>,
        _: Option<Block<S, ROWS>>,
    ) -> [Linear<S>; ROWS] {
        let weights = if S::WIDE || self.polynomial.len() <= Self::MOST_NARROW_TERMS {
            costs.horner(&self.polynomial)
        } else {
            let x = costs * -self.rate;
            let (even, odd) = pade(x);
            ((even - odd * x) * TILT) / (odd * x).mul_add(x.constant(3.0), even)
        };
        by_row(|r| Linear(weights.part(r)))
    }

    #[inline(always)]
    fn enter(entry: Linear<S>, paths: Linear<S>) -> Linear<S> {
        Tilted::<true>::enter(entry, paths)
    }

    #[inline(always)]
    fn onwards(here: Linear<S>, above: Linear<S>) -> Linear<S> {
        Tilted::<true>::onwards(here, above)
    }

    fn cost(sum: f64, cell: Cell, x: &Series, y: &Series) -> Option<f64> {
        <Tilted<true> as Paths<S>>::cost(sum, cell, x, y)
    }
}

/// The sums themselves, each with its own exponent.
pub(super) struct Extended<const GAK: bool> {
    pub rate: f64,
}

impl<S: Simd, const GAK: bool> Paths<S> for Extended<GAK> {
    type Weight = Wide<S>;

    #[inline(always)]
    fn entries<const ROWS: usize>(
        &self,
        costs: Block<S, ROWS>,
        triangular: Option<Block<S, ROWS>>,
    ) -> [Wide<S>; ROWS] {
        let largest = costs.constant(Wide::<S>::LEAST_EXPONENT / self.rate);
        let power = PowerOfTwo::of(costs.min(largest), self.rate);
        let mantissas = if const { S::WIDE && !GAK } {
            power.mantissa(1.0)
        } else {
            let (mut above, mut below) = power.ratio();
            if GAK {
                if let Some(weight) = triangular {
                    above = above * weight;
                }
                below = twice_less(
                    below,
                    above.scale(power.exponent.max(costs.constant(NEGLIGIBLE_EXPONENT))),
                );
            }
            above / below
        };
        by_row(|r| Wide { mantissa: mantissas.part(r), exponent: power.exponent.part(r) })
    }
}

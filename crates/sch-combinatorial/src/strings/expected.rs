//! The expected alignment, by the forward-backward algorithm on the reference recursion.

use std::cell::RefCell;

use sch_base::simd::Plain;
use sch_base::{Context, Matrix, Result};

use super::Alignment;
use crate::fast::weight::{Packed, Registers, Weight, Wide};
use crate::mapping::{ExpectedMapping, table_of_weights};
use crate::semiring::{Semiring, Soft};

/// The least temperature, as a share of the largest possible cost. Exponents are exact up to 2⁵³, and
/// a lower one would only tell apart costs that rounding decides.
const LEAST_TEMPERATURE: f64 = 1e-15;

/// Is given a pair, the sum over what leads up to it, and its own weight.
type Observer<'a> = &'a mut dyn FnMut((usize, usize), Parts, Parts);

type Sum = Wide<Plain<1>>;
/// A mantissa and an exponent.
type Parts = (f64, f64);

/// Sums of `exp(−cost/T)` as a mantissa and an exponent. It shows each pair, with the sum over the
/// alignments that lead up to it and with its own weight.
struct Observed<'a> {
    temperature: f64,
    /// The weights of the two gap costs, which nearly every step pays.
    gaps: [(f64, Parts); 2],
    observe: RefCell<Observer<'a>>,
}

impl Semiring for Observed<'_> {
    type Weight = Parts;
    const NONE: Parts = Sum::NONE;
    const FREE: Parts = Sum::FREE;

    fn either(&self, a: Parts, b: Parts) -> Parts {
        Sum::splat(Plain, a).either(Sum::splat(Plain, b)).lane(0)
    }

    fn both(&self, a: Parts, b: Parts) -> Parts {
        Sum::splat(Plain, a).both(Sum::splat(Plain, b)).tidy().lane(0)
    }

    fn pay(&self, a: Parts, cost: f64) -> Parts {
        let known = self.gaps.iter().find(|(gap_cost, _)| *gap_cost == cost);
        self.both(
            a,
            known.map_or_else(|| Sum::of_cost(cost, self.temperature), |(_, weight)| *weight),
        )
    }

    fn pair(&self, a: Parts, cost: f64, pair: (usize, usize)) -> Parts {
        let weight = Sum::of_cost(cost, self.temperature);
        (self.observe.borrow_mut())(pair, a, weight);
        self.both(a, weight)
    }
}

/// A pair's weight is the sum over what comes before it, times its own and the sum over what comes after
/// it, over the whole. The recursion on the reversed strings gives what comes after.
pub(super) fn expected(
    alignment: &Alignment,
    x: &[u32],
    y: &[u32],
    cx: &Context,
) -> Result<ExpectedMapping> {
    let (n, m) = (x.len(), y.len());
    let mut weights = table_of_weights((n, m), (n + 8) as f64 * m as f64, cx)?;
    let mut exponents = Matrix::zeros(n, m)?;

    let temperature =
        alignment.temperature.max(LEAST_TEMPERATURE * alignment.largest_cost() * (n + m) as f64);
    let gaps =
        [alignment.open, alignment.extend].map(|cost| (cost, Sum::of_cost(cost, temperature)));
    let sum = |x: &[u32], y: &[u32], observe: &mut dyn FnMut((usize, usize), Parts, Parts)| {
        alignment.align(&Observed { temperature, gaps, observe: RefCell::new(observe) }, x, y, cx)
    };
    let whole = sum(x, y, &mut |at, before, weight| {
        weights[at] = before.0 * weight.0;
        exponents[at] = before.1 + weight.1;
    })?;
    let [back_x, back_y] = [x, y].map(|codes| Vec::from_iter(codes.iter().rev().copied()));
    sum(&back_x, &back_y, &mut |(i, j), after, _| {
        let at = (n - 1 - i, m - 1 - j);
        weights[at] =
            (weights[at] * after.0 / whole.0 * (exponents[at] + after.1 - whole.1).exp2()).min(1.0);
    })?;
    ExpectedMapping::of_table(alignment.align(&Soft(alignment.temperature), x, y, cx)?, weights)
}

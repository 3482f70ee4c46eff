//! The best alignment and the expected one, from the same recursion in other semirings.
//!
//! [`best`] halves the problem as Hirschberg (1975) does, in linear memory. [`expected`] is the
//! forward-backward algorithm.

use std::cell::RefCell;

use sch_base::resources::budget::{afford, reserve};
use sch_base::simd::Plain;
use sch_base::{Context, Matrix, Result};

use super::Alignment;
use crate::fast::weight::{Packed, Registers, Weight, Wide};
use crate::mapping::{ExpectedMapping, Mapping, table_of_weights};
use crate::semiring::{Semiring, Soft};

/// The least temperature, as a share of the largest possible cost. Exponents are exact up to 2⁵³, and
/// a lower one would only tell apart costs that rounding decides.
const LEAST_TEMPERATURE: f64 = 1e-15;
/// Roughly the operations for each cell of the table, in tracing the best alignment and the expected one.
const WORK_OF_BEST: f64 = 30.0;
const WORK_OF_EXPECTED: f64 = 400.0;

/// Is given a pair, the sum over what leads up to it, and its own weight.
type Observer<'a> = &'a mut dyn FnMut((usize, usize), Parts, Parts);

/// The least cost, with two of the pairs of its alignment: the last one above a row and the first one
/// from there on or, without a row, the first and the last of all.
struct Anchors {
    row: Option<usize>,
    /// Costs that differ by no more than this tie. It is no share of them, as scores and gaps cancel.
    slack: f64,
}

impl Anchors {
    /// The slack, as a share of the least price. It covers the rounding of sums of a million such prices.
    const SLACK: f64 = 1e-9;

    fn new(alignment: &Alignment, row: Option<usize>) -> Self {
        let prices = [alignment.open, alignment.extend, alignment.scoring.largest()];
        let least = prices.into_iter().filter(|price| *price > 0.0).reduce(f64::min);
        Self { row, slack: Self::SLACK * least.unwrap_or(0.0) }
    }
}

/// Stands for no pair.
const NO_PAIR: (u32, u32) = (u32::MAX, u32::MAX);

impl Semiring for Anchors {
    type Weight = (f64, [(u32, u32); 2]);
    const NONE: Self::Weight = (f64::INFINITY, [NO_PAIR; 2]);
    const FREE: Self::Weight = (0.0, [NO_PAIR; 2]);

    #[inline(always)]
    fn either(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight {
        if a.0 <= b.0 + self.slack { a } else { b }
    }

    fn both(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight {
        (a.0 + b.0, [0, 1].map(|k| a.1[k].min(b.1[k])))
    }

    #[inline(always)]
    fn pay(&self, a: Self::Weight, cost: f64) -> Self::Weight {
        (a.0 + cost, a.1)
    }

    #[inline(always)]
    fn pair(
        &self,
        (sum, [first, second]): Self::Weight,
        cost: f64,
        (i, j): (usize, usize),
    ) -> Self::Weight {
        let pair = (i as u32, j as u32);
        let anchors = match self.row {
            None => [first.min(pair), pair],
            Some(row) if i < row => [pair, second],
            Some(_) => [first, second.min(pair)],
        };
        (sum + cost, anchors)
    }
}

/// Hirschberg's method. What lies before or after a pair of the best alignment is a best global alignment
/// itself, so two pairs about the middle row leave two problems of half the size.
pub(super) fn best(alignment: &Alignment, x: &[u32], y: &[u32], cx: &Context) -> Result<Mapping> {
    admit(x, y, WORK_OF_BEST, cx)?;
    reserve(
        cx,
        12.0 * y.len() as f64 + 3.0 * x.len() as f64,
        "tracing the best alignment",
        "compare shorter strings",
    )?;
    let global = Alignment { local: false, ..alignment.clone() };
    let mut pairs = Vec::new();
    let mut pending = vec![(0..x.len(), 0..y.len())];
    let mut cost = None;
    let found = |pair: (u32, u32)| (pair != NO_PAIR).then_some((pair.0 as usize, pair.1 as usize));
    if alignment.local {
        let (least, ends) = alignment.align(&Anchors::new(alignment, None), x, y, cx)?;
        cost = Some(least);
        pairs = ends.into_iter().filter_map(found).collect();
        pairs.dedup();
        pending = Vec::from_iter(
            pairs.windows(2).map(|two| (two[0].0 + 1..two[1].0, two[0].1 + 1..two[1].1)),
        );
    }
    while let Some((rows, columns)) = pending.pop() {
        let (least, anchors) = global.align(
            &Anchors::new(alignment, Some(rows.len() / 2)),
            &x[rows.clone()],
            &y[columns.clone()],
            cx,
        )?;
        cost.get_or_insert(least);
        let [before, after] =
            anchors.map(|anchor| found(anchor).map(|(i, j)| (rows.start + i, columns.start + j)));
        if let Some((i, j)) = before {
            pairs.push((i, j));
            pending.push((rows.start..i, columns.start..j));
        }
        if let Some((i, j)) = after {
            pairs.push((i, j));
            pending.push((i + 1..rows.end, j + 1..columns.end));
        }
    }
    Mapping::new(cost.unwrap_or(0.0), pairs)
}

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
    admit(x, y, WORK_OF_EXPECTED, cx)?;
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

fn admit(x: &[u32], y: &[u32], cell: f64, cx: &Context) -> Result<()> {
    afford(cx, cell * x.len() as f64 * y.len() as f64, "the alignment", "compare shorter strings")
}

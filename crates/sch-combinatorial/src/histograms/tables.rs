//! The sum of `exp(−cost/T)` over all integer tables with two margins (Cuturi 2007).
//!
//! The rows ship their units one at a time. A *state* says how many units each column has received,
//! and is numbered in the mixed radix of the columns' counts. Its weight is the sum over the partial
//! tables that lead to it, so the answer is the weight of the last state.

use std::f64::consts::LOG2_E;

use sch_base::simd::Plain;
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use crate::fast::Pace;
use crate::fast::weight::Weight;
use crate::mapping::table_of_weights;
use crate::semiring::{Semiring, Soft, shares};

/// The number of states if this histogram gives the columns.
pub(super) fn states(histogram: &Histogram) -> f64 {
    histogram.masses.iter().map(|count| count + 1.0).product()
}

/// The soft-min in the log domain.
pub(super) fn plain<S: Semiring>(
    s: &S,
    costs: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<S::Weight> {
    sum((S::NONE, S::FREE), x, y, cx, |i, j| {
        let price = costs[(i, j)];
        move |sum, fewer| s.either(sum, s.pay(fewer, price))
    })
}

/// The soft-min without logarithms, or `None` if underflow or overflow may have spoilt it.
pub(super) fn fast<W: Weight<Plain<1>>>(
    temperature: f64,
    costs: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<Option<f64>> {
    let weight = |scalar: W::Scalar| W::splat(Plain, scalar);
    let total = sum((weight(W::NONE), weight(W::FREE)), x, y, cx, |i, j| {
        let price = weight(W::of_cost(costs[(i, j)], temperature));
        move |sum: W, fewer: W| fewer.both_or(price, sum).tidy()
    })?;
    // Each row but the last ends in one of the states, and each unit goes to one of the columns.
    let rows = x.bins.len() as f64;
    let columns = y.bins.len() as f64;
    let states = states(y).log2();
    let lowest = costs.as_slice().iter().copied().fold(0.0, f64::min);
    let tables = (rows * states).min(x.total * columns.max(1.0).log2());
    let gain = tables + states + (columns + 1.0).log2() - x.total * lowest * LOG2_E / temperature;
    Ok(W::to_cost(total.lane(0), temperature, gain))
}

/// Each row ships its units to the columns in order, so each table is reached once. `shipping` makes,
/// for a cell, the step that adds to a state the tables of the state with one unit fewer.
fn sum<W: Copy, Step: Fn(W, W) -> W>(
    (none, free): (W, W),
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
    shipping: impl Fn(usize, usize) -> Step,
) -> Result<W> {
    let order = Order::new(x, y);
    let mut pace = Pace::new(cx);
    let mut weights = vec![none; order.states];
    weights[0] = free;
    for (row, column) in order.cells() {
        let step = shipping(row, column);
        for (state, fewer) in order.steps(row, column) {
            weights[state] = step(weights[state], weights[fewer]);
        }
        pace.spend(order.by_row[row].len())?;
    }
    Ok(weights[order.states - 1])
}

/// The soft-min, and the expected units in each cell. The steps are replayed in reverse, and each passes
/// on its share of the probability that has reached its state.
pub(super) fn expected(
    temperature: f64,
    costs: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<(f64, Matrix)> {
    let mut units = table_of_weights(costs.shape(), states(y) * (5 + 2 * y.bins.len()) as f64, cx)?;
    let order = Order::new(x, y);
    let mut pace = Pace::new(cx);
    let mut record = Vec::new();
    let mut sums = vec![f64::INFINITY; order.states];
    sums[0] = 0.0;
    record.reserve_exact(order.cells().map(|(row, column)| order.steps(row, column).count()).sum());
    for (row, column) in order.cells() {
        for (state, fewer) in order.steps(row, column) {
            let shipped = sums[fewer] + costs[(row, column)];
            record.push(shares(sums[state], shipped, temperature));
            sums[state] = Soft(temperature).either(sums[state], shipped);
        }
        pace.spend(8 * order.by_row[row].len())?;
    }
    let cost = sums[order.states - 1];
    let mut flows = sums;
    flows.fill(0.0);
    flows[order.states - 1] = 1.0;
    for (row, column) in order.cells().rev() {
        for (state, fewer) in order.steps(row, column).rev() {
            let (stays, shipped) = record.pop().unwrap_or_default();
            units[(row, column)] += flows[state] * shipped;
            flows[fewer] += flows[state] * shipped;
            flows[state] *= stays;
        }
    }
    Ok((cost, units))
}

/// The order in which the states are updated.
struct Order {
    states: usize,
    strides: Vec<usize>,
    /// The states whose last unit each row ships, with the columns that have any units as bits.
    by_row: Vec<Vec<(u32, u32)>>,
}

impl Order {
    fn new(x: &Histogram, y: &Histogram) -> Self {
        // For each state, its units and its columns.
        let mut strides = Vec::new();
        let mut states = vec![(0u32, 0u32)];
        for (column, &count) in y.masses.iter().enumerate() {
            strides.push(states.len());
            for state in 0..states.len() * count as usize {
                states.push((states[state].0 + 1, states[state].1 | 1 << column));
            }
        }
        // A counting sort keeps each row's states in order.
        let rows = x
            .masses
            .iter()
            .enumerate()
            .flat_map(|(row, &supply)| std::iter::repeat_n(row as u32, supply as usize));
        let row_of_unit: Vec<u32> = rows.collect();
        let count = states.len();
        let mut by_row = vec![Vec::new(); x.masses.len()];
        for (state, (units, filled)) in (0u32..).zip(states).skip(1) {
            by_row[row_of_unit[units as usize - 1] as usize].push((state, filled));
        }
        Self { states: count, strides, by_row }
    }

    fn cells(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        (0..self.by_row.len())
            .flat_map(|row| (0..self.strides.len()).map(move |column| (row, column)))
    }

    /// Each state that a unit in this cell leads to, with the state before that unit.
    #[inline]
    fn steps(&self, row: usize, column: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let stride = self.strides[column];
        let states = self.by_row[row].iter();
        states
            .filter(move |(_, filled)| filled >> column & 1 == 1)
            .map(move |&(state, _)| (state as usize, state as usize - stride))
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;
    use crate::fast::weight::{Linear, Wide};

    #[test]
    fn both_tiers_equal_the_log_domain() {
        let mut random = Random::new(0);
        let cx = Context::new();
        for temperature in [1e-4, 0.03, 0.5, 3.0, 1e5].repeat(8) {
            let mut counts = || {
                let masses: Vec<f64> = (0..4).map(|_| random.uniform()).collect();
                Histogram::new(&masses, Some(24.0), true).unwrap()
            };
            let (x, y) = (counts(), counts());
            let costs = Matrix::from_fn(x.bins.len(), y.bins.len(), |_, _| 1.0 + random.normal());
            let want = plain(&Soft(temperature), &costs, &x, &y, &cx).unwrap();
            let linear = fast::<Linear<_>>(temperature, &costs, &x, &y, &cx).unwrap();
            let wide = fast::<Wide<_>>(temperature, &costs, &x, &y, &cx).unwrap().unwrap();
            assert!(linear.is_some() || temperature < 0.5);
            for got in linear.into_iter().chain([wide]) {
                assert!(
                    (got - want).abs() <= 1e-11 * want.abs().max(temperature),
                    "{got}, not {want}"
                );
            }
        }
    }
}

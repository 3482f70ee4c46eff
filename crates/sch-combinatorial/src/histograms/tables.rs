//! The sum over all integer tables with two margins.

use std::f64::consts::LOG2_E;

use sch_base::simd::Plain;
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use crate::fast::Pace;
use crate::fast::weight::Weight;
use crate::semiring::Semiring;

/// A state is how far each column is filled.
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
    let weight = |one: W::One| W::splat(Plain, one);
    let total = sum((weight(W::NONE), weight(W::FREE)), x, y, cx, |i, j| {
        let price = weight(W::of_cost(costs[(i, j)], temperature));
        move |sum: W, fewer: W| fewer.both_or(price, sum).tidy()
    })?;
    // Each row but the last ends in one of the states, and each unit goes to one of the columns.
    let (rows, columns, states) = (x.bins.len() as f64, y.bins.len() as f64, states(y).log2());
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
    // For each state, its units, and the columns that have any as bits.
    let (mut strides, mut states) = (Vec::new(), vec![(0u32, 0u32)]);
    for (column, &count) in y.masses.iter().enumerate() {
        strides.push(states.len());
        for state in 0..states.len() * count as usize {
            states.push((states[state].0 + 1, states[state].1 | 1 << column));
        }
    }
    // A counting sort by the row that ships a state's last unit keeps each row's states in order.
    let rows = x
        .masses
        .iter()
        .enumerate()
        .flat_map(|(row, &supply)| std::iter::repeat_n(row as u32, supply as usize));
    let row_of_unit: Vec<u32> = rows.collect();
    let mut by_row = vec![Vec::new(); x.masses.len()];
    for (state, (units, filled)) in (0u32..).zip(states).skip(1) {
        by_row[row_of_unit[units as usize - 1] as usize].push((state, filled));
    }
    let (mut weights, mut pace) =
        (vec![none; 1 + by_row.iter().map(Vec::len).sum::<usize>()], Pace::new(cx));
    weights[0] = free;
    for (row, reachable) in by_row.iter().enumerate() {
        for (column, &stride) in strides.iter().enumerate() {
            let step = shipping(row, column);
            for &(state, _) in reachable.iter().filter(|(_, filled)| filled >> column & 1 == 1) {
                weights[state as usize] =
                    step(weights[state as usize], weights[state as usize - stride]);
            }
            pace.spend(reachable.len())?;
        }
    }
    Ok(weights[weights.len() - 1])
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;
    use crate::fast::weight::{Linear, Wide};
    use crate::semiring::Soft;

    #[test]
    fn both_tiers_equal_the_log_domain() {
        let (mut random, cx) = (Random::new(0), Context::new());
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

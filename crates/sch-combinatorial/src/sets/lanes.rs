//! Permanents on SIMD lanes: the recursion of [`subsets`](super::subsets), with a pair in each lane.
//!
//! A subset of the rows is a bit mask. Its `low` bits number the sums within a block, and its `high`
//! bits number the blocks.

use sch_base::simd::Arithmetic;
use sch_base::{Context, Matrix, Result};

use crate::fast::weight::{Registers, Sum};
use crate::fast::{Group, Outcome, Pace};
use crate::ground::Ground;

/// The parameters of an assignment.
#[derive(Clone, Copy)]
pub(super) struct Costs<'a> {
    pub ground: &'a Ground,
    /// The price of leaving a point out, if that is allowed.
    pub unmatched: Option<f64>,
    pub temperature: f64,
}

/// The costs of a group of sets of one size.
#[inline(always)]
pub(super) fn sum_matchings<A: Arithmetic, W: Sum<A>>(
    simd: A,
    assignment: Costs<'_>,
    group: Group<'_, Matrix>,
) -> Result<Outcome> {
    let sizes = (group.x.rows(), group.others[0].rows());
    let temperature = assignment.temperature;
    let (n, m) = (sizes.0.min(sizes.1), sizes.0.max(sizes.1));
    let weights = weights_by_larger::<A, W>(simd, assignment, &group)?;
    let left_out = assignment.unmatched.map(|price| W::of_cost(price, temperature));
    let sum = match (left_out, n) {
        (None, 0..2) => bijections::<A, W, 1>(simd, &weights, n, group.cx)?,
        (None, _) => bijections::<A, W, 4>(simd, &weights, n, group.cx)?,
        (Some(price), 0..2) => partial::<A, W, 1>(simd, &weights, (n, m), price, group.cx)?,
        (Some(price), _) => partial::<A, W, 4>(simd, &weights, (n, m), price, group.cx)?,
    };
    // No weight is above 1, and each of the n rows has at most m + 1 choices.
    let gain = (n + 2) as f64 * (m as f64 + 2.0).log2() + n as f64;
    Ok((0..group.others.len()).map(|lane| W::to_cost(sum.lane(lane), temperature, gain)).collect())
}

/// A subset of `k` rows holds their matchings with the first `k` columns. Subsets that differ only in
/// their lowest rows form a block, whose sums run side by side.
#[inline(always)]
fn bijections<A: Arithmetic, W: Sum<A>, const BLOCK: usize>(
    simd: A,
    weights: &[W],
    n: usize,
    cx: &Context,
) -> Result<W> {
    let none = W::splat(simd, W::NONE);
    let mut pace = Pace::new(cx);
    let mut by_subset: Vec<[W; BLOCK]> = Vec::with_capacity((1 << n) / BLOCK);
    for high in 0..(1usize << n) / BLOCK {
        let mut sums = [none; BLOCK];
        if high == 0 {
            sums[0] = W::splat(simd, W::FREE);
        }
        let weight = |low: usize, row: usize| {
            weights[(high.count_ones() + low.count_ones() - 1) as usize * n + row]
        };
        add_high_rows(&mut sums, &by_subset, high, weight);
        for low in 0..BLOCK {
            for row in 0..BLOCK.ilog2() as usize {
                if low >> row & 1 == 1 {
                    sums[low] = sums[low ^ 1 << row].both_or(weight(low, row), sums[low]);
                }
            }
        }
        by_subset.push(sums.tidy());
        pace.spend(BLOCK * n)?;
    }
    Ok(by_subset[by_subset.len() - 1][BLOCK - 1])
}

/// A subset of rows holds their matchings with the columns so far.
#[inline(always)]
fn partial<A: Arithmetic, W: Sum<A>, const BLOCK: usize>(
    simd: A,
    weights: &[W],
    (n, m): (usize, usize),
    price: W::Scalar,
    cx: &Context,
) -> Result<W> {
    let left_out = W::splat(simd, price);
    let mut pace = Pace::new(cx);
    let mut by_subset = vec![[W::splat(simd, W::NONE); BLOCK]; (1 << n) / BLOCK];
    by_subset[0][0] = W::splat(simd, W::FREE);
    for column in (0..m).map(|column| &weights[column * n..][..n]) {
        for high in (0..by_subset.len()).rev() {
            let before = by_subset[high];
            let mut sums = by_subset[high];
            for low in 0..BLOCK {
                sums[low] = before[low].both(left_out);
                for row in 0..BLOCK.ilog2() as usize {
                    if low >> row & 1 == 1 {
                        sums[low] = before[low ^ 1 << row].both_or(column[row], sums[low]);
                    }
                }
            }
            add_high_rows(&mut sums, &by_subset, high, |_, row| column[row]);
            by_subset[high] = sums.tidy();
            pace.spend(BLOCK * n)?;
        }
    }
    // Each row in turn is either used or left out.
    let by_subset = by_subset.as_flattened_mut();
    for half in (0..n).rev().map(|row| 1 << row) {
        for subset in 0..half {
            by_subset[subset] = by_subset[subset].both_or(left_out, by_subset[subset + half]);
        }
    }
    Ok(by_subset[0])
}

/// Adds the matchings in which the newest column goes to one of the rows that a whole block shares.
#[inline(always)]
fn add_high_rows<A: Arithmetic, W: Sum<A>, const BLOCK: usize>(
    sums: &mut [W; BLOCK],
    by_subset: &[[W; BLOCK]],
    high: usize,
    weight: impl Fn(usize, usize) -> W,
) {
    let mut rest = high;
    while rest != 0 {
        let bit = rest.trailing_zeros();
        rest &= rest - 1;
        let without = &by_subset[high ^ 1 << bit];
        for low in 0..BLOCK {
            sums[low] =
                without[low].both_or(weight(low, (bit + BLOCK.ilog2()) as usize), sums[low]);
        }
    }
}

/// For each point of the larger set, its weights with those of the smaller.
#[inline(always)]
fn weights_by_larger<A: Arithmetic, W: Sum<A>>(
    simd: A,
    assignment: Costs<'_>,
    group: &Group<'_, Matrix>,
) -> Result<Vec<W>> {
    let x = group.x;
    let others = group.others;
    let temperature = assignment.temperature;
    let x_size = x.rows();
    let y_size = others[0].rows();
    let mut weights = vec![W::splat(simd, W::NONE); x_size * y_size];
    let place = |i: usize, j: usize| if x_size <= y_size { j * x_size + i } else { i * y_size + j };
    let Some(root) = assignment.ground.is_root() else {
        for (lane, y) in others.iter().enumerate() {
            let costs = assignment.ground.table_by_smaller(x, y, group.cx)?.transposed();
            for (weight, cost) in weights.iter_mut().zip(costs.as_slice()) {
                weight.set_lane(lane, W::of_cost(*cost, temperature));
            }
        }
        return Ok(weights);
    };
    let features = x.columns();
    let mut point = vec![simd.splat(0.0); x.columns()];
    for j in 0..y_size {
        for (lane, y) in others.iter().enumerate() {
            for (lanes, value) in point.iter_mut().zip(&y.as_slice()[j * features..]) {
                lanes.view_mut()[lane] = *value;
            }
        }
        for i in 0..x_size {
            let mut cost = simd.splat(0.0);
            for (y, x) in point.iter().zip(&x.as_slice()[i * features..]) {
                cost = (*y - *x).mul_add(*y - *x, cost);
            }
            weights[place(i, j)] = W::of_costs(if root { cost.sqrt() } else { cost }, temperature);
        }
    }
    Ok(weights)
}

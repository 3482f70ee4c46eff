//! Permanents on lanes.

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

/// The costs of a group of sets of one size, by the recursion of `Assignment::sum`.
#[inline(always)]
pub(super) fn sum_matchings<A: Arithmetic, W: Sum<A>>(
    simd: A,
    assignment: Costs<'_>,
    group: Group<'_, Matrix>,
) -> Result<Outcome> {
    let (sizes, temperature) = ((group.x.rows(), group.others[0].rows()), assignment.temperature);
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
    let (none, mut pace) = (W::splat(simd, W::NONE), Pace::new(cx));
    let mut using: Vec<[W; BLOCK]> = Vec::with_capacity((1 << n) / BLOCK);
    for high in 0..(1usize << n) / BLOCK {
        let mut sums = [none; BLOCK];
        if high == 0 {
            sums[0] = W::splat(simd, W::FREE);
        }
        let weight = |low: usize, row: usize| {
            weights[(high.count_ones() + low.count_ones() - 1) as usize * n + row]
        };
        add_high_rows(&mut sums, &using, high, weight);
        for low in 0..BLOCK {
            for row in 0..BLOCK.ilog2() as usize {
                if low >> row & 1 == 1 {
                    sums[low] = sums[low ^ 1 << row].both_or(weight(low, row), sums[low]);
                }
            }
        }
        using.push(sums.tidy());
        pace.spend(BLOCK * n)?;
    }
    Ok(using[using.len() - 1][BLOCK - 1])
}

/// A subset of rows holds their matchings with the columns so far.
#[inline(always)]
fn partial<A: Arithmetic, W: Sum<A>, const BLOCK: usize>(
    simd: A,
    weights: &[W],
    (n, m): (usize, usize),
    price: W::One,
    cx: &Context,
) -> Result<W> {
    let (left_out, mut pace) = (W::splat(simd, price), Pace::new(cx));
    let mut using = vec![[W::splat(simd, W::NONE); BLOCK]; (1 << n) / BLOCK];
    using[0][0] = W::splat(simd, W::FREE);
    for column in (0..m).map(|column| &weights[column * n..][..n]) {
        for high in (0..using.len()).rev() {
            let (before, mut sums) = (using[high], using[high]);
            for low in 0..BLOCK {
                sums[low] = before[low].both(left_out);
                for row in 0..BLOCK.ilog2() as usize {
                    if low >> row & 1 == 1 {
                        sums[low] = before[low ^ 1 << row].both_or(column[row], sums[low]);
                    }
                }
            }
            add_high_rows(&mut sums, &using, high, |_, row| column[row]);
            using[high] = sums.tidy();
            pace.spend(BLOCK * n)?;
        }
    }
    // Each row in turn is either used or left out.
    let using = using.as_flattened_mut();
    for half in (0..n).rev().map(|row| 1 << row) {
        for subset in 0..half {
            using[subset] = using[subset].both_or(left_out, using[subset + half]);
        }
    }
    Ok(using[0])
}

/// Adds the matchings in which the newest column goes to one of the rows that a whole block shares.
#[inline(always)]
fn add_high_rows<A: Arithmetic, W: Sum<A>, const BLOCK: usize>(
    sums: &mut [W; BLOCK],
    using: &[[W; BLOCK]],
    high: usize,
    weight: impl Fn(usize, usize) -> W,
) {
    let mut rest = high;
    while rest != 0 {
        let bit = rest.trailing_zeros();
        rest &= rest - 1;
        let without = &using[high ^ 1 << bit];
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
    let (x, others, temperature) = (group.x, group.others, assignment.temperature);
    let (own, other) = (x.rows(), others[0].rows());
    let mut weights = vec![W::splat(simd, W::NONE); own * other];
    let place = |i: usize, j: usize| if own <= other { j * own + i } else { i * other + j };
    let Some(root) = assignment.ground.is_root() else {
        for (lane, y) in others.iter().enumerate() {
            let costs = assignment.ground.table_by_smaller(x, y, group.cx)?.transposed();
            for (weight, cost) in weights.iter_mut().zip(costs.as_slice()) {
                weight.set_lane(lane, W::of_cost(*cost, temperature));
            }
        }
        return Ok(weights);
    };
    let (features, mut point) = (x.columns(), vec![simd.splat(0.0); x.columns()]);
    for j in 0..other {
        for (lane, y) in others.iter().enumerate() {
            for (lanes, value) in point.iter_mut().zip(&y.as_slice()[j * features..]) {
                lanes.view_mut()[lane] = *value;
            }
        }
        for i in 0..own {
            let mut cost = simd.splat(0.0);
            for (y, x) in point.iter().zip(&x.as_slice()[i * features..]) {
                cost = (*y - *x).mul_add(*y - *x, cost);
            }
            weights[place(i, j)] = W::of_costs(if root { cost.sqrt() } else { cost }, temperature);
        }
    }
    Ok(weights)
}

//! The nearest columns of each row, without the pairs that a lower bound rules out.

use super::evaluate::reduce_rows;
use crate::context::Context;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::{Bounded, Cross};

/// Takes the number of a row and what was found in it, and writes its result.
pub type Reducer<'a, T> = &'a (dyn Fn(usize, &[T], &mut [f64]) + Sync);

/// Squared distances within this share of each other are tied. That is more than computing them
/// loses, and small enough for kernels near saturation, whose distances crowd below 2.
const TIE: f64 = 1e-12;
/// A bound is trusted to this share, which covers its rounding and the ties.
const SLACK: f64 = 1e-9;
/// The pairs that are compared at once. They fill the vector lanes of any instruction set.
const BATCH: usize = 32;
/// The rows that share one pass over the columns' objects.
const ROWS: usize = 8;

/// Reduces each row to `width` numbers, given its position and its squared distances. Those that
/// neither are among its `count` least nor tie with them may be infinite.
pub fn reduce_nearest(
    source: &dyn Cross,
    count: usize,
    width: usize,
    cx: &Context,
    reduce: Reducer<'_, f64>,
) -> Result<Matrix> {
    let (height, columns) = source.shape();
    let Some(bounded) = source.bounded().filter(|_| columns > 2 * count.max(BATCH)) else {
        return reduce_rows(source, &Vec::from_iter(0..height), width, cx, |rows, strip, out| {
            let all = rows.iter().zip(strip.iter_rows()).zip(out.chunks_mut(width));
            all.for_each(|((&row, distances), out)| reduce(row, distances, out));
            Ok(())
        });
    };
    let what = format!("comparing {height} objects with {columns}");
    let (numbers, each) = (height as f64 * width as f64, ((ROWS + 3) * columns) as f64);
    reserve(cx, numbers + each, &what, "take fewer objects at a time")?;
    afford(cx, height as f64 * columns as f64 * source.work_per_entry(), &what, "")?;
    let cx = &sharing(cx, numbers, each);
    let (task, mut result) =
        (Task::start(cx, "neighbours", height as u64)?, Matrix::zeros(height, width)?);
    let step = height.div_ceil(cx.threads()).clamp(1, ROWS);
    let jobs = blocks(height, step).zip(result.as_mut_slice().chunks_mut(step * width));
    parallel::for_each(cx, jobs, |(rows, out)| {
        let bounds = bounded.lower_bounds(rows.clone())?;
        for ((row, bounds), out) in rows.zip(bounds.iter_rows()).zip(out.chunks_mut(width)) {
            reduce(row, &contenders(bounded, row, bounds, count, cx)?, out);
            task.advance(1)?;
        }
        Ok(())
    })?;
    Ok(result)
}

/// Compares the columns in the order of their bounds, until those pass the `count`-th least distance.
fn contenders(
    source: &dyn Bounded,
    row: usize,
    bounds: &[f64],
    count: usize,
    cx: &Context,
) -> Result<Vec<f64>> {
    let (mut distances, mut least) = (vec![f64::INFINITY; bounds.len()], Vec::new());
    let mut compare = |columns: &[usize]| -> Result<f64> {
        let found = source.entries(row, columns, cx)?;
        columns.iter().zip(&found).for_each(|(&j, value)| distances[j] = *value);
        least.extend(found);
        let last = *least.select_nth_unstable_by(count - 1, f64::total_cmp).1;
        least.truncate(count);
        Ok(last * (1.0 + SLACK))
    };
    let by_bound = |a: &usize, b: &usize| bounds[*a].total_cmp(&bounds[*b]);
    let (mut order, first) = (Vec::from_iter(0..bounds.len()), count.next_multiple_of(BATCH));
    order.select_nth_unstable_by(first - 1, by_bound);
    let mut bar = compare(&order[..first])?;
    let mut rest = Vec::from_iter(order[first..].iter().copied().filter(|&j| bounds[j] <= bar));
    rest.sort_unstable_by(by_bound);
    for batch in rest.chunks(BATCH) {
        if bounds[batch[0]] > bar {
            break;
        }
        bar = compare(batch)?;
    }
    Ok(distances)
}

/// The nearest objects in order. Those that tie with the nearest one left come next, the earliest
/// first.
pub fn ranked(distances: &[f64], count: usize) -> Vec<usize> {
    let order = |a: &usize, b: &usize| distances[*a].total_cmp(&distances[*b]);
    let is_within = |j: usize, distance: f64| distances[j] <= distance * (1.0 + TIE);
    let (mut kept, mut bar, mut limit) = (Vec::new(), f64::INFINITY, 2 * count);
    for (j, distance) in distances.iter().enumerate() {
        // An object at the bar has enough earlier ones that are as near, and so loses any tie.
        if *distance < bar {
            kept.push(j);
            if kept.len() == limit {
                bar = distances[*kept.select_nth_unstable_by(count - 1, order).1];
                kept.retain(|&j| is_within(j, bar));
                limit = 2 * kept.len();
            }
        }
    }
    kept.sort_unstable_by(order);
    let mut done = 0;
    while done < count.min(kept.len()) {
        let (least, rest) = (distances[kept[done]], &mut kept[done..]);
        let tied = rest.iter().take_while(|&&j| is_within(j, least)).count();
        rest[..tied].sort_unstable();
        done += tied;
    }
    kept.truncate(count);
    kept
}

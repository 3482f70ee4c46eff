//! The nearest columns of each row, without the pairs that a lower bound rules out.
//!
//! The columns are compared in the order of their bounds, in batches that fill the vector lanes. The
//! *cutoff* is the `count`-th least distance so far, and the search ends at the first bound above it.
//! The result is exact.

use super::evaluate::reduce_rows;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::context::Context;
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
            for ((&row, distances), out) in
                rows.iter().zip(strip.iter_rows()).zip(out.chunks_mut(width))
            {
                reduce(row, distances, out);
            }
            Ok(())
        });
    };
    let what = format!("comparing {height} objects with {columns}");
    let numbers = height as f64 * width as f64;
    // Each thread holds the bounds of its rows, and for one row the distances and two lists of columns.
    let each = ((ROWS + 3) * columns) as f64;
    reserve(cx, numbers + each, &what, "take fewer objects at a time")?;
    afford(cx, height as f64 * columns as f64 * source.work_per_entry(), &what, "")?;
    let cx = &sharing(cx, numbers, each);
    let task = Task::start(cx, "neighbours", height as u64)?;
    let mut result = Matrix::zeros(height, width)?;
    let step = height.div_ceil(cx.threads()).clamp(1, ROWS);
    let jobs = blocks(height, step).zip(result.as_mut_slice().chunks_mut(step * width));
    parallel::for_each(cx, jobs, |(rows, out)| {
        let bounds = bounded.lower_bounds(rows.clone())?;
        for ((row, bounds), out) in rows.zip(bounds.iter_rows()).zip(out.chunks_mut(width)) {
            reduce(row, &candidate_distances(bounded, row, bounds, count, cx)?, out);
            task.advance(1)?;
        }
        Ok(())
    })?;
    Ok(result)
}

/// Compares the columns in the order of their bounds, until those pass the `count`-th least distance.
fn candidate_distances(
    source: &dyn Bounded,
    row: usize,
    bounds: &[f64],
    count: usize,
    cx: &Context,
) -> Result<Vec<f64>> {
    let mut distances = vec![f64::INFINITY; bounds.len()];
    let mut least = Vec::new();
    // Computes some distances, and returns the new cutoff.
    let mut compare = |columns: &[usize]| -> Result<f64> {
        let found = source.entries(row, columns, cx)?;
        for (&j, distance) in columns.iter().zip(&found) {
            distances[j] = *distance;
        }
        least.extend(found);
        let last = *least.select_nth_unstable_by(count - 1, f64::total_cmp).1;
        least.truncate(count);
        Ok(last * (1.0 + SLACK))
    };
    let by_bound = |a: &usize, b: &usize| bounds[*a].total_cmp(&bounds[*b]);
    let mut order = Vec::from_iter(0..bounds.len());
    let first = count.next_multiple_of(BATCH);
    order.select_nth_unstable_by(first - 1, by_bound);
    let mut cutoff = compare(&order[..first])?;
    let mut rest = Vec::from_iter(order[first..].iter().copied().filter(|&j| bounds[j] <= cutoff));
    rest.sort_unstable_by(by_bound);
    for batch in rest.chunks(BATCH) {
        if bounds[batch[0]] > cutoff {
            break;
        }
        cutoff = compare(batch)?;
    }
    Ok(distances)
}

/// The nearest objects in order. Those that tie with the nearest one left come next, the earliest
/// first.
pub fn ranked(distances: &[f64], count: usize) -> Vec<usize> {
    let order = |a: &usize, b: &usize| distances[*a].total_cmp(&distances[*b]);
    let is_within = |j: usize, distance: f64| distances[j] <= distance * (1.0 + TIE);
    // Candidates pile up to a limit, and are then cut back to the nearest and those that tie with them.
    let mut kept = Vec::new();
    let mut cutoff = f64::INFINITY;
    let mut limit = 2 * count;
    for (j, distance) in distances.iter().enumerate() {
        // An object at the cutoff has enough earlier ones that are as near, and so loses any tie.
        if *distance < cutoff {
            kept.push(j);
            if kept.len() == limit {
                cutoff = distances[*kept.select_nth_unstable_by(count - 1, order).1];
                kept.retain(|&j| is_within(j, cutoff));
                limit = 2 * kept.len();
            }
        }
    }
    kept.sort_unstable_by(order);
    // Each run of ties is put in the order of the objects.
    let mut done = 0;
    while done < count.min(kept.len()) {
        let least = distances[kept[done]];
        let rest = &mut kept[done..];
        let tied = rest.iter().take_while(|&&j| is_within(j, least)).count();
        rest[..tied].sort_unstable();
        done += tied;
    }
    kept.truncate(count);
    kept
}

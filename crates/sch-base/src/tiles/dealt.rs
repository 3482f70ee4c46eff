//! A symmetric table whose pairs are dealt out among its objects, so that vector lanes stay full.
//!
//! A source that works in batches puts the partners of one object in the lanes. In the rows of a
//! triangle, their number is seldom a multiple of the lanes. So the objects are cut into blocks whose
//! sizes are powers of two. Each object gets all those of the earlier blocks, and half of its own
//! block: the objects that follow it round a circle.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::resources::parallel;
use crate::resources::task::Task;
use crate::source::{Filler, Tile};

/// Half of this is the most objects in a register.
const LARGEST_BLOCK: usize = 128;
/// The operations of an entry from which it costs little to write each on its own, under a lock.
const LEAST_WORK: f64 = 2e4;
/// With more objects, the rows of a triangle are long enough to fill the lanes anyway.
const MOST_OBJECTS: usize = 2048;

/// Whether dealing is faster than computing the rows of the triangle.
pub(super) fn pays(objects: usize, work_per_entry: f64) -> bool {
    work_per_entry >= LEAST_WORK && objects <= MOST_OBJECTS
}

/// The table of `n` objects, from tiles of one column and at most `batch` other objects.
pub(super) fn store(n: usize, batch: usize, task: &Task<'_>, fill: &Filler<'_>) -> Result<Matrix> {
    let matrix = Mutex::new(Matrix::zeros(n, n)?);
    let cx = task.context();
    let jobs = (0..n).flat_map(|object| {
        let partners = partners(object, n);
        let mut batches = Vec::from_iter(partners.chunks(batch).map(<[usize]>::to_vec));
        // The pair of an object with itself is known already, or computed apart, so it takes no lane.
        match batches.last_mut().filter(|_| batch > 1) {
            Some(last) => last.push(object),
            None => batches.push(vec![object]),
        }
        batches.into_iter().map(move |rows| (object, rows))
    });
    parallel::for_each(cx, jobs, |(j, rows)| {
        let mut values = vec![0.0; rows.len()];
        fill(&mut Tile::new(&rows, j..j + 1, &mut values)?, cx)?;
        let mut matrix = matrix.lock().unwrap_or_else(PoisonError::into_inner);
        for (&i, value) in rows.iter().zip(values) {
            matrix[(i, j)] = value;
            matrix[(j, i)] = value;
        }
        drop(matrix);
        task.advance(rows.len() as u64)
    })?;
    Ok(matrix.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// The block that an object is in. Each is the largest power of two that fits in what is left.
fn block_of(object: usize, n: usize) -> Range<usize> {
    let mut start = object / LARGEST_BLOCK * LARGEST_BLOCK;
    loop {
        let end = start + (1 << (n - start).min(LARGEST_BLOCK).ilog2());
        if object < end {
            return start..end;
        }
        start = end;
    }
}

/// The other objects whose pairs with this one it computes.
fn partners(object: usize, n: usize) -> Vec<usize> {
    let block = block_of(object, n);
    let place = object - block.start;
    let half = block.len() / 2;
    // Two objects that are opposite each other on the circle leave their pair to the first.
    let following = if place < half { half } else { half.saturating_sub(1) };
    let round_the_circle = (1..=following).map(|step| block.start + (place + step) % block.len());
    (0..block.start).chain(round_the_circle).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;
    use crate::resources::context::Context;

    #[test]
    fn each_pair_is_computed_once_and_lands_in_both_halves() {
        let cx = Context::new().with_threads(3);
        let entry = |i: usize, j: usize| (1 + i.max(j) * 1000 + i.min(j)) as f64;
        for (n, batch) in (0..40).chain([127, 128, 129, 300]).zip([1, 4, 64].into_iter().cycle()) {
            let task = Task::start(&cx, "", 0).unwrap();
            let computed = AtomicUsize::new(0);
            let table = store(n, batch, &task, &|tile, _| {
                computed.fetch_add(tile.rows().len(), Relaxed);
                tile.fill_with(entry);
                Ok(())
            });
            assert_eq!(table.unwrap(), Matrix::from_fn(n, n, entry));
            assert_eq!(computed.into_inner(), n * (n + 1) / 2);
        }
    }

    #[test]
    fn few_lanes_are_left_empty() {
        for (n, lanes, least_share) in
            [(16, 8, 0.93), (41, 8, 0.92), (100, 8, 0.98), (400, 64, 0.98)]
        {
            let taken = (0..n).map(|object| partners(object, n).len().next_multiple_of(lanes));
            let share = (n * (n - 1) / 2) as f64 / taken.sum::<usize>() as f64;
            assert!(share > least_share, "{n} objects fill {share} of {lanes} lanes");
        }
    }
}

//! Computing a table into a matrix, in parallel, from any function that fills tiles.

use std::ops::Range;

use super::dealt;
use super::shape::{batch_size, tile_shape};
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::numerics::symmetry::mirror_lower;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::context::Context;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::{Filler, Tile, Tiling};

/// How much of a table is computed.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Whole,
    /// Each strip of rows as far as the square that it has on the diagonal.
    LowerHalf,
}

/// Computes and stores a symmetric table.
pub(crate) fn store_symmetric(
    n: usize,
    work_per_entry: f64,
    tiling: Tiling,
    cx: &Context,
    fill: &Filler<'_>,
) -> Result<Matrix> {
    if tiling == Tiling::Batches && dealt::pays(n, work_per_entry) {
        let cx = &admit_matrix((n, n), cx)?;
        let task = start((n, n), (n * (n + 1) / 2) as u64, work_per_entry, cx)?;
        return dealt::store(n, batch_size((n, n), work_per_entry, cx), &task, fill);
    }
    let mut matrix = store(0..n, n, work_per_entry, tiling, Extent::LowerHalf, cx, fill)?;
    mirror_lower(&mut matrix, &sharing(cx, (n * n) as f64, 2.0 * n as f64))?;
    Ok(matrix)
}

/// Checks that there is room for a matrix, and returns the context for filling it.
fn admit_matrix((height, width): (usize, usize), cx: &Context) -> Result<Context> {
    let what = format_args!("a {height} × {width} matrix");
    let size = height as f64 * width as f64;
    reserve(cx, size, what, "take fewer objects or rows at a time")?;
    Ok(sharing(cx, size, 0.0))
}

/// Starts to compute some entries of a matrix, if the work budget allows.
fn start(
    (height, width): (usize, usize),
    entries: u64,
    work_per_entry: f64,
    cx: &Context,
) -> Result<Task<'_>> {
    let what = format_args!("a {height} × {width} matrix");
    afford(cx, entries as f64 * work_per_entry, what, "take fewer rows at a time")?;
    Task::start(cx, "distances", entries)
}

/// Computes and stores some rows of a table, in strips.
pub(crate) fn store(
    rows: Range<usize>,
    width: usize,
    work_per_entry: f64,
    tiling: Tiling,
    extent: Extent,
    cx: &Context,
    fill: &Filler<'_>,
) -> Result<Matrix> {
    let height = rows.len();
    let cx = &admit_matrix((height, width), cx)?;
    let (tile_rows, tile_columns) = tile_shape((height, width), work_per_entry, tiling, cx);
    // The columns that are needed of a strip that ends before this row.
    let reach = |strip_end: usize| match extent {
        Extent::Whole => width,
        Extent::LowerHalf => strip_end,
    };
    let entries =
        blocks(height, tile_rows).map(|strip| (strip.len() * reach(strip.end)) as u64).sum();
    let task = start((height, width), entries, work_per_entry, cx)?;

    let mut matrix = Matrix::zeros(height, width)?;
    let rows: Vec<usize> = rows.collect();
    // A job is a strip of rows or, where a strip is one row, a tile of it.
    let span = if tile_rows == 1 { tile_columns } else { tile_rows * width.max(1) };
    let strips = matrix.as_mut_slice().chunks_mut(tile_rows * width.max(1));
    let jobs = rows.chunks(tile_rows).zip(strips).flat_map(|(rows, strip)| {
        let end = reach(rows[rows.len() - 1] + 1);
        blocks(end, span)
            .zip(strip.chunks_mut(span))
            .map(move |(part, values)| (rows, part, values))
    });
    parallel::for_each(cx, jobs, |(rows, part, values)| {
        for within in blocks(part.len(), tile_columns) {
            let columns = part.start + within.start..part.start + within.end;
            fill(&mut Tile::strided(rows, columns, &mut values[within.start..], width), cx)?;
            task.advance((rows.len() * within.len()) as u64)?;
        }
        Ok(())
    })?;
    Ok(matrix)
}

//! Computing a table into a matrix, in parallel, from any function that fills tiles.

use std::ops::Range;

use super::dealt;
use super::shape::{
    CHEAP_ENTRY, TILE_COLUMNS, TILE_ROWS, WORK_BETWEEN_REPORTS, batch_size, tile_shape,
};
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::numerics::symmetry::mirror_lower;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::context::Context;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::{Filler, Tile, Tiling};

/// A job of cheap entries is given up to this many, which are four huge pages. Two threads that first
/// touch the same page both wait for it to be cleared.
const ENTRIES_OF_A_JOB: usize = 1 << 20;
/// The jobs that each thread gets at least, so that the threads finish at about the same time.
const JOBS_PER_THREAD: usize = 16;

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
    mirror_lower(&mut matrix, &sharing(cx, (n * n) as f64, 0.0))?;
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
    let fewest_jobs = JOBS_PER_THREAD * cx.threads();
    let is_flat = width > height.max(TILE_COLUMNS) && height < fewest_jobs * TILE_ROWS;
    let has_few_strips = height < 2 * cx.threads() * tile_rows;
    if is_flat && (tiling == Tiling::Blocks || tiling == Tiling::LargeBlocks && has_few_strips) {
        fill_by_columns(&mut matrix, &rows, &task, fill)?;
        return Ok(matrix);
    }

    // A job is some strips of rows or, where a strip is one row, a tile of it.
    let strip_size = tile_rows * width.max(1);
    let most_strips = if work_per_entry < CHEAP_ENTRY { ENTRIES_OF_A_JOB / strip_size } else { 1 };
    let strips = most_strips.min(height / (tile_rows * fewest_jobs)).max(1);
    let job_rows = if tile_rows == 1 { 1 } else { strips * tile_rows };
    let job_size = job_rows * width.max(1);
    let span = if tile_rows == 1 { tile_columns } else { job_size };
    let bands = rows.chunks(job_rows).zip(matrix.as_mut_slice().chunks_mut(job_size));
    let jobs = bands.flat_map(|(rows, values)| {
        let parts = blocks(reach(rows[rows.len() - 1] + 1), span);
        parts.zip(values.chunks_mut(span)).map(move |(part, values)| (rows, part, values))
    });
    parallel::for_each(cx, jobs, |(rows, part, values)| {
        let mut unreported = 0;
        for (rows, values) in rows.chunks(tile_rows).zip(values.chunks_mut(strip_size)) {
            let end = part.end.min(reach(rows[rows.len() - 1] + 1));
            for within in blocks(end - part.start, tile_columns) {
                let columns = part.start + within.start..part.start + within.end;
                fill(&mut Tile::strided(rows, columns, &mut values[within.start..], width), cx)?;
                unreported += (rows.len() * within.len()) as u64;
                if unreported as f64 * work_per_entry >= WORK_BETWEEN_REPORTS {
                    task.advance(std::mem::take(&mut unreported))?;
                }
            }
        }
        task.advance(unreported)
    })?;
    Ok(matrix)
}

/// Fills a matrix of few rows. A job is a range of columns, whose objects are then read only once.
fn fill_by_columns(
    matrix: &mut Matrix,
    rows: &[usize],
    task: &Task<'_>,
    fill: &Filler<'_>,
) -> Result<()> {
    let cx = task.context();
    let width = matrix.columns();
    let span = width.div_ceil(JOBS_PER_THREAD * cx.threads()).next_multiple_of(TILE_COLUMNS);
    let mut unclaimed = Vec::from_iter(matrix.as_mut_slice().chunks_mut(width));
    let jobs = blocks(width, span).map(|part| {
        let pieces = unclaimed.iter_mut().filter_map(|row| row.split_off_mut(..part.len()));
        (Vec::from_iter(pieces), part)
    });
    parallel::for_each(cx, jobs, |(mut pieces, part)| {
        let mut values = vec![0.0; TILE_ROWS.min(rows.len()) * TILE_COLUMNS];
        for within in blocks(part.len(), TILE_COLUMNS) {
            let columns = part.start + within.start..part.start + within.end;
            for (rows, pieces) in rows.chunks(TILE_ROWS).zip(pieces.chunks_mut(TILE_ROWS)) {
                let values = &mut values[..rows.len() * within.len()];
                fill(&mut Tile::new(rows, columns.clone(), values)?, cx)?;
                for (piece, run) in pieces.iter_mut().zip(values.chunks(within.len())) {
                    piece[within.clone()].copy_from_slice(run);
                }
                task.advance(values.len() as u64)?;
            }
        }
        Ok(())
    })
}

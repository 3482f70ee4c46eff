//! Running sources: tile by tile, in parallel, with every entry checked.

use std::ops::Range;

use super::dealt;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::invalid_data;
use crate::matrix::Matrix;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::simd::{Isa, largest_if_non_negative};
use crate::source::{Cross, Pairwise, Tile, Tiling};
use crate::symmetry::mirror_lower;
use crate::text::Exact;
use crate::way_out::Cause;

/// Rows of a tile. With [`TILE_COLUMNS`], a tile and its operands stay in the second-level cache.
pub const TILE_ROWS: usize = 48;
/// Columns of a tile. With a power of two, a column's entries would compete for one cache set.
pub const TILE_COLUMNS: usize = 264;

/// Fills a tile, and fails if an entry is negative, NaN or infinite.
pub fn fill(source: &dyn Cross, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
    source.fill(tile, cx)?;
    let first = tile.columns().start;
    for (i, entries) in tile.rows_mut() {
        if largest_if_non_negative(entries).is_none() {
            let k = entries.iter().take_while(|x| (0.0..f64::INFINITY).contains(*x)).count();
            return Err(not_a_squared_distance(entries[k]).at_pair(i, first + k));
        }
    }
    Ok(())
}

fn not_a_squared_distance(value: f64) -> Error {
    if value == f64::INFINITY {
        invalid_data!(
            "the squared distance is infinite; rescale the data, or loosen a limit of the measure \
             (such as triangle) that leaves the pair no mapping"
        )
    } else {
        let error =
            invalid_data!("the squared distance is {}, but must be a number ≥ 0", Exact(value));
        if value < 0.0 { error.because(Cause::NegativeDistance) } else { error }
    }
}

/// The number of objects, after checking that a source of the user's own is square.
pub fn square_size(source: &dyn Pairwise) -> Result<usize> {
    let n = source.objects();
    match source.shape() {
        shape if shape != (n, n) || source.stored().is_some_and(|all| all.shape() != shape) => {
            Err(invalid_data!("a pairwise source must be square, not {} × {}", shape.0, shape.1))
        }
        _ if source.coordinates().is_some_and(|points| points.rows() != n) => {
            Err(invalid_data!("a source of {n} objects must have {n} rows of coordinates"))
        }
        _ => Ok(n),
    }
}

/// Stores some rows of a source.
pub fn rows(source: &dyn Cross, rows: Range<usize>, cx: &Context) -> Result<Matrix> {
    let (width, work) = (source.shape().1, source.work_per_entry());
    store(rows, width, work, source.tiling(), &|_| width, cx, &|tile, cx| fill(source, tile, cx))
}

/// Stores a list of rows of a source.
pub fn listed_rows(source: &dyn Cross, rows: &[usize], cx: &Context) -> Result<Matrix> {
    reduce_rows(source, rows, source.shape().1, cx, |_, strip, out| {
        out.copy_from_slice(strip.as_slice());
        Ok(())
    })
}

/// Stores a whole pairwise source, computing only its lower half.
pub fn symmetric(source: &dyn Pairwise, cx: &Context) -> Result<Matrix> {
    let (n, work) = (square_size(source)?, source.work_per_entry());
    store_symmetric(n, work, source.tiling(), cx, &|tile, cx| fill(source, tile, cx))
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
    let mut matrix = store(0..n, n, work_per_entry, tiling, &|row_end| row_end, cx, fill)?;
    mirror_lower(&mut matrix, &sharing(cx, (n * n) as f64, 2.0 * n as f64))?;
    Ok(matrix)
}

/// The rows and columns of a tile, for a table of this shape. Costly entries go in small tiles, so
/// that even a few objects keep all threads busy, but with one side long enough to fill vector lanes.
fn tile_shape(
    (height, width): (usize, usize),
    work_per_entry: f64,
    tiling: Tiling,
    cx: &Context,
) -> (usize, usize) {
    if let Tiling::Strips(most) = tiling {
        let rows = height.div_ceil(8 * cx.threads()).next_multiple_of(6).min(most).min(height);
        return if rows > 1 { (rows, width.max(1)) } else { (1, TILE_COLUMNS) };
    }
    if work_per_entry < 1000.0 && height >= TILE_ROWS {
        return (TILE_ROWS, TILE_COLUMNS);
    }
    let batch = batch_size((height, width), work_per_entry, cx);
    if width < batch.min(height).min(64) {
        return (batch, width.max(1));
    }
    ((height / 64).min((1e7 / work_per_entry) as usize).clamp(1, TILE_ROWS), batch)
}

/// The most objects that one is compared with at a time. It fills whole registers, which hold up to
/// 64 of them.
fn batch_size((height, width): (usize, usize), work_per_entry: f64, cx: &Context) -> usize {
    let (share, lanes) = (height.saturating_mul(width) / (4 * cx.threads()), Isa::detect().lanes());
    match share.min((1e10 / work_per_entry) as usize) {
        _ if height.max(width) < 4 => 1,
        _ if height.max(width) < lanes => 4,
        entries @ 0..64 => 1 << entries.max(lanes).max(4).ilog2(),
        entries => entries.min(1024) / 64 * 64,
    }
}

/// Checks that there is room for a matrix, and returns the context for filling it.
fn admit_matrix((height, width): (usize, usize), cx: &Context) -> Result<Context> {
    let (what, size) = (format_args!("a {height} × {width} matrix"), height as f64 * width as f64);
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

pub(crate) type Filler<'a> = dyn Fn(&mut Tile<'_>, &Context) -> Result<()> + Sync + 'a;

/// Computes and stores a table in strips of rows. `reach` takes the end of a strip, and returns how
/// many of its columns are needed, which lets a symmetric table skip its upper half.
pub(crate) fn store(
    rows: Range<usize>,
    width: usize,
    work_per_entry: f64,
    tiling: Tiling,
    reach: &(dyn Fn(usize) -> usize + Sync),
    cx: &Context,
    fill: &Filler<'_>,
) -> Result<Matrix> {
    let height = rows.len();
    let cx = &admit_matrix((height, width), cx)?;
    let (tile_rows, tile_columns) = tile_shape((height, width), work_per_entry, tiling, cx);
    let entries: u64 = blocks(height, tile_rows).map(|s| (s.len() * reach(s.end)) as u64).sum();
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

/// Reduces each of `rows` to `count` numbers, without ever holding the whole table. `reduce` gets some
/// of the rows, their squared distances, and the place for their numbers.
pub fn reduce_rows(
    source: &dyn Cross,
    rows: &[usize],
    count: usize,
    cx: &Context,
    reduce: impl Fn(&[usize], &Matrix, &mut [f64]) -> Result<()> + Sync,
) -> Result<Matrix> {
    const MOST_ENTRIES_OF_A_STRIP: usize = 1 << 19;
    const FEW_ROWS: usize = 6;
    let (width, work) = (source.shape().1, source.work_per_entry());

    let entries = rows.len() as f64 * width as f64;
    let what = format!("comparing {} objects with {width}", rows.len());
    let numbers = rows.len() as f64 * (count + 1) as f64;
    let spare = reserve(cx, numbers, &what, "take fewer objects at a time")?;
    afford(cx, entries * (work + count as f64), &what, "")?;
    // Reducing a strip may copy it. Strips shrink to a few rows before threads are given up.
    let row = 2.0 * width as f64;
    let fitting =
        ((0.5 * spare / (row * cx.threads() as f64)) as usize / FEW_ROWS * FEW_ROWS).max(FEW_ROWS);
    let most_rows = fitting.min((spare / row) as usize).min(MOST_ENTRIES_OF_A_STRIP / width.max(1));
    let (tile_rows, tile_columns) = tile_shape((rows.len(), width), work, source.tiling(), cx);
    let tile_rows = tile_rows.min(most_rows).max(1);
    let cx = &sharing(cx, numbers, row * tile_rows as f64);

    let task = Task::start(cx, "distances", entries as u64)?;
    let fill_part = |rows: &[usize], columns: Range<usize>, values: &mut [f64]| {
        let filled = rows.len() * columns.len();
        fill(source, &mut Tile::strided(rows, columns, values, width), cx)?;
        task.advance(filled as u64)
    };
    let mut result = Matrix::zeros(rows.len(), count)?;
    let mut strips =
        rows.chunks(tile_rows).zip(result.as_mut_slice().chunks_mut(tile_rows * count.max(1)));
    if tile_rows == 1 && rows.len() < 4 * cx.threads() {
        // The threads share each of a few long rows.
        strips.try_for_each(|(row, numbers)| {
            let mut strip = Matrix::zeros(1, width)?;
            let jobs =
                blocks(width, tile_columns).zip(strip.as_mut_slice().chunks_mut(tile_columns));
            parallel::for_each(cx, jobs, |(columns, values)| fill_part(row, columns, values))?;
            reduce(row, &strip, numbers)
        })?;
    } else {
        parallel::for_each(cx, strips, |(rows, numbers)| {
            let mut strip = Matrix::zeros(rows.len(), width)?;
            for columns in blocks(width, tile_columns) {
                fill_part(rows, columns.clone(), &mut strip.as_mut_slice()[columns.start..])?;
            }
            reduce(rows, &strip, numbers)
        })?;
    }
    Ok(result)
}

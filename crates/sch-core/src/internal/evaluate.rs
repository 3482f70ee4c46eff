//! Running sources: tile by tile, in parallel, with every entry checked.

use std::ops::Range;

use super::budget::{afford, reserve};
use super::linalg::{View, product};
use super::parallel::{self, blocks};
use super::simd::largest_if_non_negative;
use super::task::Task;
use super::text::Exact;
use crate::symmetry::mirror_lower;
use crate::{Context, Cross, Error, Matrix, Pairwise, Result, Tile, invalid_data};

/// Rows of a tile. With [`TILE_COLUMNS`], a tile and its operands stay in the second-level cache.
pub const TILE_ROWS: usize = 48;
/// Columns of a tile. With a power of two, a column's entries would compete for one cache set.
pub const TILE_COLUMNS: usize = 264;

/// Fills a tile, and refuses any entry that is no squared distance.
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
        invalid_data!("the squared distance is {}, but must be a number ≥ 0", Exact(value))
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
    let width = source.shape().1;
    store(rows, width, source.work_per_entry(), &|_| width, cx, &|tile| fill(source, tile, cx))
}

/// Stores a whole pairwise source, computing only its lower half.
pub fn symmetric(source: &dyn Pairwise, cx: &Context) -> Result<Matrix> {
    let (n, work) = (square_size(source)?, source.work_per_entry());
    let mut matrix = store(0..n, n, work, &|row_end| row_end, cx, &|tile| fill(source, tile, cx))?;
    mirror_lower(&mut matrix, cx)?;
    Ok(matrix)
}

/// Fills each strip of rows up to the column that `reach` gives for the strip's end.
pub(crate) fn store(
    rows: Range<usize>,
    width: usize,
    work_per_entry: f64,
    reach: &(dyn Fn(usize) -> usize + Sync),
    cx: &Context,
    fill: &(dyn Fn(&mut Tile<'_>) -> Result<()> + Sync),
) -> Result<Matrix> {
    // Costly entries go a row at a time, so that even a few objects keep all threads busy.
    let (height, strip_rows) = (rows.len(), if work_per_entry > 5000.0 { 1 } else { TILE_ROWS });
    let what = format!("a {height} × {width} matrix");
    reserve(cx, height as f64 * width as f64, &what, "take fewer objects or rows at a time")?;
    let entries: u64 = blocks(height, strip_rows).map(|s| (s.len() * reach(s.end)) as u64).sum();
    afford(cx, entries as f64 * work_per_entry, &what, "take fewer rows at a time")?;

    let task = Task::start(cx, "distances", entries)?;
    let mut matrix = Matrix::zeros(height, width)?;
    let rows: Vec<usize> = rows.collect();
    let strips = matrix.as_mut_slice().chunks_mut(strip_rows * width.max(1));
    parallel::for_each(cx, rows.chunks(strip_rows).zip(strips), |(rows, strip)| {
        for columns in blocks(reach(rows[rows.len() - 1] + 1), TILE_COLUMNS) {
            let (values, count) = (&mut strip[columns.start..], rows.len() * columns.len());
            fill(&mut Tile::strided(rows, columns, values, width))?;
            task.advance(count as u64)?;
        }
        Ok(())
    })?;
    Ok(matrix)
}

/// For each of `rows`, its squared distances times each row of `vectors`: `D[rows]·vectors′`.
pub fn row_products(
    source: &dyn Cross,
    rows: &[usize],
    vectors: &Matrix,
    cx: &Context,
) -> Result<Matrix> {
    let (count, width) = vectors.shape();
    let entries = rows.len() as f64 * width as f64;
    let what = format!("comparing {} objects with {width}", rows.len());
    reserve(cx, rows.len() as f64 * count as f64, &what, "take fewer objects at a time")?;
    afford(cx, entries * (source.work_per_entry() + count as f64), &what, "")?;

    let task = Task::start(cx, "distances", entries as u64)?;
    let mut result = Matrix::zeros(rows.len(), count)?;
    let strips = result.as_mut_slice().chunks_mut(TILE_ROWS * count.max(1));
    parallel::for_each(cx, rows.chunks(TILE_ROWS).zip(strips), |(rows, sums)| {
        let mut scratch = vec![0.0; rows.len() * TILE_COLUMNS];
        for columns in blocks(width, TILE_COLUMNS) {
            let values = &mut scratch[..rows.len() * columns.len()];
            fill(source, &mut Tile::new(rows, columns.clone(), values)?, cx)?;
            let tile = View::new(values, rows.len(), columns.len());
            let part = product(tile, View::of(vectors).columns(columns).t(), None)?;
            sums.iter_mut().zip(part.as_slice()).for_each(|(sum, term)| *sum += term);
            task.advance(values.len() as u64)?;
        }
        Ok(())
    })?;
    Ok(result)
}

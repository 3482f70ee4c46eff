//! Reading rows of a source, without holding its matrix.

use std::ops::Range;

use sch_base::resources::budget::room;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::tiles::evaluate::{TILE_COLUMNS, TILE_ROWS, fill};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, Tile, Tiling};

/// The most entries of whole rows that are computed at a time.
const MOST_ENTRIES: f64 = 2e6;
/// They take no more than this share of the memory that is left.
const MEMORY_SHARE: f64 = 0.125;
/// The widest tile. It stays in the second-level cache, and its rows are long enough to be prefetched.
pub(crate) const WIDEST_TILE: usize = 4 * TILE_COLUMNS;
/// Fewer operations than this are done before another thread would wake.
const LEAST_JOB: f64 = 2e6;
/// The jobs for each thread, so that the threads finish at about the same time.
pub(crate) const JOBS_PER_THREAD: usize = 4;
/// The operations for an entry beyond computing it: checking it, and taking it in.
const READING_WORK: f64 = 10.0;
/// The operations between two chances to cancel, which take about a millisecond.
const WORK_PER_CHECKPOINT: f64 = 2e7;
/// A multiple of this many columns fills the vector registers of any source of points.
const WHOLE_REGISTERS: usize = 24;

/// The width of the blocks of columns that the threads share, to read so many rows of a source.
pub(crate) fn block_width(source: &dyn Cross, rows: usize, cx: &Context) -> usize {
    let even_share = source.shape().1.div_ceil(JOBS_PER_THREAD * cx.threads());
    let work_of_column = rows as f64 * (source.work_per_entry() + READING_WORK);
    let narrowest = ((LEAST_JOB / work_of_column) as usize).min(source.shape().1);
    even_share.max(narrowest).max(1).next_multiple_of(WHOLE_REGISTERS)
}

/// Computes some rows within a range of columns, on the calling thread. `visit` gets the position in `rows` and the
/// squared distances of each in turn, and may overwrite them.
pub(crate) fn for_rows_within(
    source: &dyn Cross,
    rows: &[usize],
    columns: Range<usize>,
    cx: &Context,
    mut visit: impl FnMut(usize, &mut [f64]),
) -> Result<()> {
    let width = columns.len();
    let height = match source.tiling() {
        Tiling::Strips(most) => most.min(TILE_ROWS * WIDEST_TILE / width.max(1)).max(TILE_ROWS),
        _ => TILE_ROWS,
    };
    let mut values = vec![0.0; height.min(rows.len()) * width];
    let mut unchecked_work = 0.0;
    for positions in blocks(rows.len(), height) {
        let values = &mut values[..positions.len() * width];
        fill(source, &mut Tile::new(&rows[positions.clone()], columns.clone(), values)?, cx)?;
        unchecked_work += values.len() as f64 * (source.work_per_entry() + READING_WORK);
        if unchecked_work > WORK_PER_CHECKPOINT {
            cx.checkpoint()?;
            unchecked_work = 0.0;
        }
        for (position, squared) in positions.zip(values.chunks_exact_mut(width.max(1))) {
            visit(position, squared);
        }
    }
    Ok(())
}

/// Cuts a range of columns into those of tiles.
pub(crate) fn tiles_of(columns: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    parts_of(columns, WIDEST_TILE)
}

/// Cuts a range into consecutive ones of at most `size`.
pub(crate) fn parts_of(
    whole: Range<usize>,
    size: usize,
) -> impl Iterator<Item = Range<usize>> + Send {
    let first = whole.start;
    blocks(whole.len(), size).map(move |part| first + part.start..first + part.end)
}

/// Computes whole rows into their `places`, on all threads. `finish` may change each run of squared distances.
pub(crate) fn read_rows(
    source: &dyn Cross,
    rows: &[usize],
    places: Vec<&mut [f64]>,
    cx: &Context,
    finish: impl Fn(&mut [f64]) + Sync,
) -> Result<()> {
    let n = source.shape().1;
    let has_enough_strips = rows.len() >= JOBS_PER_THREAD * TILE_ROWS * cx.threads();
    let width =
        if has_enough_strips { n } else { block_width(source, rows.len().min(TILE_ROWS), cx) };
    let mut pieces = Vec::from_iter(places.into_iter().map(|place| place.chunks_mut(width)));
    let mut jobs = Vec::new();
    for (strip, pieces) in rows.chunks(TILE_ROWS).zip(pieces.chunks_mut(TILE_ROWS)) {
        for columns in blocks(n, width) {
            jobs.push((
                strip,
                columns,
                Vec::from_iter(pieces.iter_mut().filter_map(Iterator::next)),
            ));
        }
    }
    parallel::for_each(cx, jobs, |(strip, columns, mut pieces)| {
        for tile in tiles_of(columns.clone()) {
            let offset = tile.start - columns.start;
            for_rows_within(source, strip, tile, cx, |position, squared| {
                finish(squared);
                pieces[position][offset..][..squared.len()].copy_from_slice(squared);
            })?;
        }
        Ok(())
    })
}

/// Calls `visit` with the position in `objects` and the squared distances of each of them, in order.
pub(crate) fn for_rows(
    source: &dyn Pairwise,
    objects: &[usize],
    cx: &Context,
    mut visit: impl FnMut(usize, &[f64]),
) -> Result<()> {
    if let Some(matrix) = source.stored() {
        for (position, &object) in objects.iter().enumerate() {
            visit(position, matrix.row(object));
        }
        return Ok(());
    }
    let n = source.objects();
    let entries = (MEMORY_SHARE * room(cx)).min(MOST_ENTRIES) as usize;
    let height = (entries / n).min(objects.len()).max(1);
    let mut strip = Matrix::zeros(height, n)?;
    for positions in blocks(objects.len(), height) {
        let places = strip.as_mut_slice().chunks_mut(n).take(positions.len()).collect();
        read_rows(source, &objects[positions.clone()], places, cx, |_| ())?;
        for (position, row) in positions.zip(strip.iter_rows()) {
            visit(position, row);
        }
    }
    Ok(())
}

/// Replaces squared distances by plain ones.
pub(crate) fn take_roots(values: &mut [f64]) {
    map_in_place(Isa::detect(), values, SquareRoot);
}

#[derive(Clone, Copy)]
struct SquareRoot;

impl Elementwise for SquareRoot {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        x.sqrt()
    }
}

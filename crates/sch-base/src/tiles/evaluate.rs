//! Running sources: tile by tile, in parallel, with every entry checked.

use std::ops::Range;

use super::shape::{BAND_ROWS, tile_shape};
pub use super::shape::{TILE_COLUMNS, TILE_ROWS};
use super::store::{Extent, store, store_symmetric};
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::{Error, Result};
use crate::messages::suggestions::Cause;
use crate::messages::text::Exact;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::context::Context;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::simd::{Isa, Routine, Simd};
use crate::source::{Cross, Pairwise, Tile};

/// A strip that is reduced takes at most 4 MiB.
const MOST_ENTRIES_OF_A_STRIP: usize = 1 << 19;
/// With fewer long rows than this for each thread, the threads share each row.
const FEWEST_ROWS_PER_THREAD: usize = 4;

/// An entry of up to so many operations is computed again sooner than its mirror image is fetched.
const WORK_OF_MIRRORING: f64 = 40.0;

/// What is stored of a squared distance `D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `D` itself.
    Squared,
    /// `√D`.
    Distance,
    /// `exp(−D)`.
    Kernel,
}

impl Form {
    /// Brings squared distances into this form.
    pub fn apply(self, values: &mut [f64]) {
        match self {
            Self::Squared => {}
            Self::Distance => Isa::detect().apart(
                #[inline(always)]
                || values.iter_mut().for_each(|value| *value = value.sqrt()),
            ),
            Self::Kernel => values.iter_mut().for_each(|value| *value = (-*value).exp()),
        }
    }

    /// Like [`fill`], and applies the form while the tile is in the cache.
    fn fill(self, source: &dyn Cross, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if self == Self::Distance && source.fill_distances(tile, cx)? {
            return Ok(());
        }
        source.fill(tile, cx)?;
        Isa::detect().run(Check { tile, takes_roots: self == Self::Distance })?;
        if self == Self::Kernel {
            tile.rows_mut().for_each(|(_, entries)| self.apply(entries));
        }
        Ok(())
    }
}

/// Fills a tile, and fails if an entry is negative, NaN or infinite.
pub fn fill(source: &dyn Cross, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
    Form::Squared.fill(source, tile, cx)
}

/// The check of a tile's entries. Roots are slow enough to hide it, and the fetching of the tile to the right.
struct Check<'a, 'tile> {
    tile: &'a mut Tile<'tile>,
    takes_roots: bool,
}

impl Routine for Check<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let columns = self.tile.columns();
        let (zero, largest) = (simd.splat(0.0), simd.splat(f64::MAX));
        for (i, entries) in self.tile.rows_mut() {
            let mut checked = 0;
            for group in entries.chunks_exact_mut(S::LANES) {
                let values = simd.load(group);
                if !(zero.le(values) & values.le(largest)).all() {
                    break;
                }
                if self.takes_roots {
                    simd.prefetch(group.as_ptr().wrapping_add(columns.len()));
                    values.sqrt().store(group);
                }
                checked += S::LANES;
            }
            for (j, entry) in (columns.start + checked..).zip(&mut entries[checked..]) {
                if !(0.0..f64::INFINITY).contains(entry) {
                    return Err(not_a_squared_distance(*entry).at_pair(i, j));
                }
                if self.takes_roots {
                    *entry = entry.sqrt();
                }
            }
        }
        Ok(())
    }
}

#[cold]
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
    let (height, width) = source.shape();
    let stores_another_shape = source.stored().is_some_and(|all| all.shape() != (height, width));
    if (height, width) != (n, n) || stores_another_shape {
        return Err(invalid_data!("a pairwise source must be square, not {height} × {width}"));
    }
    if source.coordinates().is_some_and(|points| points.rows() != n) {
        return Err(invalid_data!("a source of {n} objects must have {n} rows of coordinates"));
    }
    Ok(n)
}

/// Stores some rows of a source.
pub fn rows(source: &dyn Cross, rows: Range<usize>, cx: &Context) -> Result<Matrix> {
    rows_as(Form::Squared, source, rows, cx)
}

/// The same in any form.
pub fn rows_as(form: Form, source: &dyn Cross, rows: Range<usize>, cx: &Context) -> Result<Matrix> {
    let width = source.shape().1;
    let work = source.work_per_entry();
    let fill = |tile: &mut Tile<'_>, cx: &Context| form.fill(source, tile, cx);
    store(rows, width, work, source.tiling(), Extent::Whole, cx, &fill)
}

/// Stores a list of rows of a source.
pub fn listed_rows(source: &dyn Cross, rows: &[usize], cx: &Context) -> Result<Matrix> {
    reduce_rows(source, rows, source.shape().1, cx, |_, strip, out| {
        out.copy_from_slice(strip.as_slice());
        Ok(())
    })
}

/// Stores a whole pairwise source, computing only its lower half unless mirroring that is slower.
pub fn symmetric(source: &dyn Pairwise, cx: &Context) -> Result<Matrix> {
    symmetric_as(Form::Squared, source, cx)
}

/// The same in any form.
pub fn symmetric_as(form: Form, source: &dyn Pairwise, cx: &Context) -> Result<Matrix> {
    let n = square_size(source)?;
    let work = source.work_per_entry();
    let is_cheap = work <= WORK_OF_MIRRORING && form != Form::Kernel;
    let is_affordable = (n as f64).powi(2) * work <= cx.work();
    if source.halves_agree() && is_cheap && is_affordable {
        return rows_as(form, source, 0..n, cx);
    }
    store_symmetric(n, work, source.tiling(), cx, &|tile, cx| form.fill(source, tile, cx))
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
    let width = source.shape().1;
    let work = source.work_per_entry();

    let entries = rows.len() as f64 * width as f64;
    let what = format!("comparing {} objects with {width}", rows.len());
    let numbers = rows.len() as f64 * (count + 1) as f64;
    let spare = reserve(cx, numbers, &what, "take fewer objects at a time")?;
    afford(cx, entries * (work + count as f64), &what, "")?;
    // Reducing a strip may copy it, so a row counts twice.
    let row_size = 2.0 * width as f64;
    let most_rows = rows_that_fit(spare, row_size, cx).min(MOST_ENTRIES_OF_A_STRIP / width.max(1));
    let (tile_rows, tile_columns) = tile_shape((rows.len(), width), work, source.tiling(), cx);
    let tile_rows = tile_rows.min(most_rows).max(1);
    let cx = &sharing(cx, numbers, row_size * tile_rows as f64);

    let task = Task::start(cx, "distances", entries as u64)?;
    let fill_part = |rows: &[usize], columns: Range<usize>, values: &mut [f64]| {
        let filled = rows.len() * columns.len();
        fill(source, &mut Tile::strided(rows, columns, values, width), cx)?;
        task.advance(filled as u64)
    };
    let mut result = Matrix::zeros(rows.len(), count)?;
    let strips =
        rows.chunks(tile_rows).zip(result.as_mut_slice().chunks_mut(tile_rows * count.max(1)));
    if tile_rows == 1 && rows.len() < FEWEST_ROWS_PER_THREAD * cx.threads() {
        for (row, numbers) in strips {
            let mut strip = Matrix::zeros(1, width)?;
            let jobs =
                blocks(width, tile_columns).zip(strip.as_mut_slice().chunks_mut(tile_columns));
            parallel::for_each(cx, jobs, |(columns, values)| fill_part(row, columns, values))?;
            reduce(row, &strip, numbers)?;
        }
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

/// The rows of a strip, if all threads' strips are to take half of the `spare` memory. Strips shrink
/// to one band before threads are given up, and further only if a band does not fit at all.
fn rows_that_fit(spare: f64, row_size: f64, cx: &Context) -> usize {
    let per_thread = (0.5 * spare / (row_size * cx.threads() as f64)) as usize;
    let in_whole_bands = (per_thread / BAND_ROWS * BAND_ROWS).max(BAND_ROWS);
    in_whole_bands.min((spare / row_size) as usize)
}

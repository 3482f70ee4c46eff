//! The size of tiles: large enough to fill vector lanes, and small enough to keep all threads busy.

use crate::resources::context::Context;
use crate::simd::{Isa, MOST_LANES};
use crate::source::Tiling;

/// Rows of a tile. With [`TILE_COLUMNS`], a tile and its operands stay in the second-level cache.
pub const TILE_ROWS: usize = 48;
/// Columns of a tile. With a power of two, a column's entries would compete for one cache set.
pub const TILE_COLUMNS: usize = 264;
/// The most rows, and the columns, under [`Tiling::LargeBlocks`]. The columns fill registers of bytes.
const LARGE_BLOCK: (usize, usize) = (4 * TILE_ROWS, 512);
/// The rows that vector routines take at once. Strips are a multiple of it where they can be.
pub(super) const BAND_ROWS: usize = 6;

/// Entries of fewer operations than this are cheap, and go in full tiles.
pub(super) const CHEAP_ENTRY: f64 = 1000.0;
/// The operations between two reports of progress, which all threads make to one counter.
pub(super) const WORK_BETWEEN_REPORTS: f64 = 1e7;
/// The strips that each thread gets, so that the threads finish at about the same time.
const STRIPS_PER_THREAD: usize = 8;
/// The same for batches.
const BATCHES_PER_THREAD: usize = 4;
/// A table of costly entries is cut into at least this many strips, if it has the rows.
const FEWEST_STRIPS: usize = 64;
/// The most operations for one column of a tile of costly entries.
const COLUMN_WORK: f64 = 1e7;
/// The most operations for a batch, which is about a second between two reports of progress.
const BATCH_WORK: f64 = 1e10;
/// The most objects that a register holds: one in each byte of AVX-512.
const FULL_REGISTER: usize = 64;
/// The lanes of AVX2 and NEON. A shorter batch would take no less time.
const SMALLEST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 1024;

/// The rows of a band under [`Tiling::Blocks`], which are more where there are 32 registers.
pub(super) fn band_rows() -> usize {
    if Isa::detect().lanes() == MOST_LANES { MOST_LANES } else { BAND_ROWS }
}

/// The rows and columns of a tile, for a table of this shape. Costly entries go in small tiles, so
/// that even a few objects keep all threads busy, but with one side long enough to fill vector lanes.
pub(super) fn tile_shape(
    (height, width): (usize, usize),
    work_per_entry: f64,
    tiling: Tiling,
    cx: &Context,
) -> (usize, usize) {
    if let Tiling::Strips(most_rows) = tiling {
        let even_share = height.div_ceil(STRIPS_PER_THREAD * cx.threads());
        let rows = even_share.next_multiple_of(BAND_ROWS).min(most_rows).min(height);
        return if rows > 1 { (rows, width.max(1)) } else { (1, TILE_COLUMNS) };
    }
    if tiling == Tiling::LargeBlocks {
        let (most_rows, columns) = LARGE_BLOCK;
        let even_share = height.div_ceil(BATCHES_PER_THREAD * cx.threads());
        return (even_share.clamp(TILE_ROWS, most_rows).min(height).max(1), columns);
    }
    if tiling == Tiling::Blocks {
        let even_share = height.div_ceil(STRIPS_PER_THREAD * cx.threads());
        let rows = even_share.min((COLUMN_WORK / work_per_entry) as usize);
        let in_bands = rows.clamp(1, TILE_ROWS).next_multiple_of(band_rows());
        return (in_bands.min(height).max(1), TILE_COLUMNS);
    }
    if work_per_entry < CHEAP_ENTRY && height >= TILE_ROWS {
        return (TILE_ROWS, TILE_COLUMNS);
    }
    let batch = batch_size((height, width), work_per_entry, cx);
    // In a narrow table, the batches run down the columns.
    if width < batch.min(height).min(FULL_REGISTER) {
        return (batch, width.max(1));
    }
    let rows = (height / FEWEST_STRIPS).min((COLUMN_WORK / work_per_entry) as usize);
    (rows.clamp(1, TILE_ROWS), batch)
}

/// The most objects that one is compared with at a time. It fills whole registers.
pub(super) fn batch_size(
    (height, width): (usize, usize),
    work_per_entry: f64,
    cx: &Context,
) -> usize {
    let lanes = Isa::detect().lanes();
    let longer_side = height.max(width);
    if longer_side < SMALLEST_BATCH {
        return 1;
    }
    if longer_side < lanes {
        return SMALLEST_BATCH;
    }
    let even_share = height.saturating_mul(width) / (BATCHES_PER_THREAD * cx.threads());
    let entries = even_share.min((BATCH_WORK / work_per_entry) as usize);
    if entries < FULL_REGISTER {
        1 << entries.max(lanes).max(SMALLEST_BATCH).ilog2()
    } else {
        entries.min(LARGEST_BATCH) / FULL_REGISTER * FULL_REGISTER
    }
}

//! The lower half of a source in memory, for distances that are too costly to compute twice.

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::afford;
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::TILE_ROWS;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile, Tiling};

use crate::rows::{for_rows_within, tiles_of};

/// However many rows a source likes to compute together, they are cut into this many strips for the threads.
const FEWEST_STRIPS: usize = 64;

/// The entries below the diagonal, one row after another.
pub(crate) struct Half {
    objects: usize,
    entries: Counted<Matrix>,
    guarantee: Guarantee,
}

impl Half {
    pub fn of(source: &dyn Pairwise, cx: &Context) -> Result<Self> {
        let n = source.objects();
        let what = format!("half of the matrix of {n} objects");
        let mut entries = cx.matrix((1, entries_before(n)), &what, "take a sample")?;
        afford(cx, entries_before(n) as f64 * source.work_per_entry(), &what, "take a sample")?;
        let height = match source.tiling() {
            Tiling::Strips(most) => most.min(n / FEWEST_STRIPS).max(TILE_ROWS),
            _ => TILE_ROWS,
        };
        let task = Task::start(cx, "distances", entries_before(n) as u64)?;
        // The longest strips go first, so that the threads finish together.
        let mut rest = entries.as_mut_slice();
        let jobs = blocks(n, height).rev().map(|strip| {
            let values = rest.split_off_mut(entries_before(strip.start)..).unwrap_or_default();
            (strip, values)
        });
        parallel::for_each(cx, jobs, |(strip, values)| {
            let rows = Vec::from_iter(strip.clone());
            for columns in tiles_of(0..strip.end) {
                let first = columns.start;
                for_rows_within(source, &rows, columns, cx, |position, squared| {
                    let row = rows[position];
                    let start = entries_before(row) - entries_before(strip.start);
                    let places = values[start..][..row].get_mut(first..).unwrap_or_default();
                    let count = places.len().min(squared.len());
                    places[..count].copy_from_slice(&squared[..count]);
                })?;
            }
            task.advance(values.len() as u64)
        })?;
        Ok(Self { objects: n, entries, guarantee: source.guarantee() })
    }
}

/// The number of entries below the diagonal in the rows before this one.
pub(crate) fn entries_before(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Cross for Half {
    fn shape(&self) -> (usize, usize) {
        (self.objects, self.objects)
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        let entries = self.entries.as_slice();
        let columns = tile.columns();
        for (i, out) in tile.rows_mut() {
            let left = &entries[entries_before(i)..][..i];
            let left = &left[columns.start.min(i)..columns.end.min(i)];
            out[..left.len()].copy_from_slice(left);
        }
        // Beyond the diagonal, a column of the tile lies within one stored row.
        let rows = tile.rows();
        let least_row = rows.iter().copied().min().unwrap_or(columns.end);
        let (out, stride) = tile.rows_from(0);
        for j in columns.start.max(least_row)..columns.end {
            let mirrored = &entries[entries_before(j)..][..j];
            for (position, &i) in rows.iter().enumerate().filter(|(_, i)| **i <= j) {
                out[position * stride + j - columns.start] =
                    mirrored.get(i).copied().unwrap_or(0.0);
            }
        }
        Ok(())
    }
}

impl Pairwise for Half {
    fn guarantee(&self) -> Guarantee {
        self.guarantee
    }
}

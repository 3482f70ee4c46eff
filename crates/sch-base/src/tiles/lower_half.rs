//! Products of a pairwise source with blocks of vectors, from its lower half alone.
//!
//! A tile `T` below the diagonal serves twice: `y[rows] += T·x[columns]` and `y[columns] += T′·x[rows]`.
//! The vectors lie side by side in the lanes, so one pass over the tiles multiplies them all.

use std::ops::Range;

use super::evaluate::{fill, square_size};
use super::product::TileProduct;
use super::shape::{TILE_COLUMNS, TILE_ROWS};
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::numerics::vectors::add_scaled;
use crate::resources::context::Context;
use crate::resources::memory::zeroed;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::simd::{Aligned, Isa};
use crate::source::{Pairwise, Tile};

/// A further thread, with sums of its own to add up, pays only for this many strips.
const FEWEST_STRIPS_PER_THREAD: usize = 4;
/// The entries of the threads' sums that one of them adds up at a time.
const TOTALS_OF_A_JOB: usize = 4096;

/// The lower half of a source, in strips of tiles. The first strips are kept in memory, as many as
/// there is room for, and the others are computed again for each product.
pub struct LowerHalf<'a> {
    source: &'a dyn Pairwise,
    size: usize,
    kept_strips: usize,
    kept: Vec<f64>,
    /// The sums of each thread, which are kept for the next product.
    partial_sums: Vec<Aligned>,
    /// Products run down and up in turn, so that each starts with what is still in the cache.
    upwards: bool,
    isa: Isa,
}

impl<'a> LowerHalf<'a> {
    /// Computes and keeps up to `room` entries, unless the source is already stored.
    pub fn new(source: &'a dyn Pairwise, room: f64, cx: &Context) -> Result<Self> {
        let size = square_size(source)?;
        let room = if source.stored().is_some() { 0.0 } else { room };
        let strips =
            || blocks(size, TILE_ROWS).take_while(|strip| entries_above(strip.end) as f64 <= room);
        let mut kept = zeroed(strips().last().map_or(0, |strip| entries_above(strip.end)))?;

        if !kept.is_empty() {
            let task = Task::start(cx, "distances", kept.len() as u64)?;
            // The longest strips go first, so that the threads finish together.
            let mut rest = kept.as_mut_slice();
            let jobs = blocks(size, TILE_ROWS).take(strips().count()).rev().map(|strip| {
                let values = rest.split_off_mut(entries_above(strip.start)..).unwrap_or_default();
                (strip, values)
            });
            parallel::for_each(cx, jobs, |(strip, values)| {
                let rows: Vec<usize> = strip.clone().collect();
                for columns in tiles(&strip) {
                    let values = &mut values[rows.len() * columns.start..rows.len() * columns.end];
                    fill(source, &mut Tile::new(&rows, columns, values)?, cx)?;
                    task.advance(values.len() as u64)?;
                }
                Ok(())
            })?;
        }
        Ok(Self {
            source,
            size,
            kept_strips: strips().count(),
            kept,
            partial_sums: Vec::new(),
            upwards: true,
            isa: Isa::detect(),
        })
    }

    /// The entries that a product with `size` objects reads, which is the total for its progress.
    pub fn entries(size: usize) -> usize {
        entries_above(size)
    }

    /// The memory that a product with `vectors` vectors needs, in `f64` values, its result included.
    pub fn workspace(size: usize, vectors: usize, cx: &Context) -> f64 {
        let copies = 2.0 * size as f64 * padded(vectors) as f64;
        copies + parts(size, cx) as f64 * Self::share(size, vectors)
    }

    /// The part of that which each thread adds: its sums, and a tile.
    pub fn share(size: usize, vectors: usize) -> f64 {
        size as f64 * padded(vectors) as f64 + (TILE_ROWS.min(size) * TILE_COLUMNS.min(size)) as f64
    }

    /// The share of the entries that are in memory.
    pub fn stored_share(&self) -> f64 {
        match self.source.stored() {
            Some(_) => 1.0,
            None => self.kept.len() as f64 / entries_above(self.size).max(1) as f64,
        }
    }

    /// The matrix times each row of `vectors`.
    pub fn multiply(&mut self, vectors: &Matrix, task: &Task<'_>) -> Result<Matrix> {
        self.upwards = !self.upwards;
        let (count, n) = vectors.shape();
        let isa = self.isa.narrowed_to(count);
        let lanes = isa.lanes();
        // Where a vector's first entry is. Its further entries are `lanes` apart.
        let start = |vector: usize| vector / lanes * lanes * n + vector % lanes;
        let mut groups = Aligned::zeros(count.next_multiple_of(lanes) * n);
        for (v, vector) in vectors.iter_rows().enumerate() {
            let entries = groups[start(v)..].iter_mut().step_by(lanes);
            entries.zip(vector).for_each(|(entry, x)| *entry = *x);
        }
        // A fixed share for each thread makes the order of the sums, and so the result, repeatable.
        let parts = parts(n, task.context());
        let mut partial_sums = std::mem::take(&mut self.partial_sums);
        if partial_sums.len() != parts || partial_sums[0].len() != groups.len() {
            // Allocated by the workers, these would stay behind in the allocator of each.
            partial_sums.clear();
            partial_sums.resize_with(parts, || Aligned::zeros(groups.len()));
        }
        parallel::for_each(task.context(), partial_sums.iter_mut().enumerate(), |(part, sums)| {
            sums.fill(0.0);
            let mut strips: Vec<_> = blocks(n, TILE_ROWS).skip(part).step_by(parts).collect();
            if self.upwards {
                strips.reverse();
            }
            for strip in strips {
                self.add_strip(isa, strip, &groups, sums, task)?;
            }
            Ok(())
        })?;
        // The vectors are no longer needed, and the totals take their place.
        parallel::for_each(
            task.context(),
            groups.chunks_mut(TOTALS_OF_A_JOB).enumerate(),
            |(job, totals)| {
                totals.fill(0.0);
                for sums in &partial_sums {
                    add_scaled(totals, 1.0, &sums[job * TOTALS_OF_A_JOB..]);
                }
                Ok(())
            },
        )?;
        self.partial_sums = partial_sums;
        let mut result = Matrix::zeros(count, n)?;
        for v in 0..count {
            let entries = groups[start(v)..].iter().step_by(lanes);
            result.row_mut(v).iter_mut().zip(entries).for_each(|(y, entry)| *y = *entry);
        }
        Ok(result)
    }

    fn add_strip(
        &self,
        isa: Isa,
        rows: Range<usize>,
        vectors: &[f64],
        sums: &mut [f64],
        task: &Task<'_>,
    ) -> Result<()> {
        let indices: Vec<usize> = rows.clone().collect();
        let mut scratch = Vec::new();
        for columns in tiles(&rows) {
            let width = columns.len();
            let (values, stride) = if let Some(matrix) = self.source.stored() {
                (&matrix.as_slice()[rows.start * self.size + columns.start..], self.size)
            } else if rows.start / TILE_ROWS < self.kept_strips {
                (&self.kept[entries_above(rows.start) + rows.len() * columns.start..], width)
            } else {
                scratch.resize(rows.len() * width, 0.0);
                let mut tile = Tile::new(&indices, columns.clone(), &mut scratch)?;
                fill(self.source, &mut tile, task.context())?;
                (scratch.as_slice(), width)
            };
            isa.run(TileProduct {
                values,
                stride,
                rows: rows.clone(),
                columns,
                size: self.size,
                x: vectors,
                y: sums,
            });
        }
        task.advance((rows.len() * rows.end) as u64)
    }
}

/// The vectors, rounded up to whole registers.
fn padded(vectors: usize) -> usize {
    vectors.next_multiple_of(Isa::detect().narrowed_to(vectors).lanes())
}

/// The threads that share a product.
fn parts(size: usize, cx: &Context) -> usize {
    cx.threads().min(size.div_ceil(FEWEST_STRIPS_PER_THREAD * TILE_ROWS)).max(1)
}

/// The entries in the strips above `row`, which ends a strip.
fn entries_above(row: usize) -> usize {
    let full = row / TILE_ROWS;
    let rest = row % TILE_ROWS;
    TILE_ROWS * TILE_ROWS * (full * (full + 1) / 2) + rest * row
}

/// The columns of a strip's tiles. The last is the whole square on the diagonal.
fn tiles(strip: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    blocks(strip.start, TILE_COLUMNS).chain([strip.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distances::SquaredDistances;
    use crate::numerics::random::Random;
    use crate::numerics::vectors::{dot, squared_distance};
    use crate::source::{Cross, Guarantee};

    /// Points whose distances are computed on demand.
    struct Points(Matrix);

    impl Cross for Points {
        fn shape(&self) -> (usize, usize) {
            (self.0.rows(), self.0.rows())
        }

        fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
            tile.fill_with(|i, j| squared_distance(self.0.row(i), self.0.row(j)));
            Ok(())
        }
    }

    impl Pairwise for Points {
        fn guarantee(&self) -> Guarantee {
            Guarantee::Euclidean
        }
    }

    #[test]
    fn kept_recomputed_and_borrowed_halves_equal_the_plain_product() {
        let mut random = Random::new(0);
        let cx = Context::new().with_threads(3);
        for (n, count) in [(1, 1), (7, 4), (48, 5), (49, 1), (431, 9), (331, 16)] {
            let points = Matrix::from_fn(n, 3, |_, _| random.normal());
            let vectors = Matrix::from_fn(count, n, |_, _| random.normal());
            let space = Points(points);
            let stored = SquaredDistances::from_source(&space, &cx).unwrap();
            let cases: [(&dyn Pairwise, f64); 4] =
                [(&space, 0.0), (&space, 30_000.0), (&space, 1e9), (&stored, 0.0)];
            for ((source, room), isa) in
                cases.into_iter().flat_map(|c| Isa::all().into_iter().map(move |i| (c, i)))
            {
                let mut half = LowerHalf {
                    isa,
                    upwards: n % 2 == 0,
                    ..LowerHalf::new(source, room, &cx).unwrap()
                };
                let got = half.multiply(&vectors, &Task::start(&cx, "", 0).unwrap()).unwrap();
                for (v, i) in (0..count).flat_map(|v| (0..n).map(move |i| (v, i))) {
                    let want = dot(stored.squared().row(i), vectors.row(v));
                    assert!((got[(v, i)] - want).abs() < 1e-10, "n = {n}, room = {room}");
                }
            }
        }
    }
}

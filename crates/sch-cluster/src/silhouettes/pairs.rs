//! The silhouettes of points, from each pair once.
//!
//! The points are sorted by cluster, and cut into blocks within the clusters. A job takes the columns of a block, and
//! the rows from there on. The sums down its columns serve the block, and those along its rows serve the later points.

use std::ops::Range;

use sch_base::resources::budget::{room, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::tiles::evaluate::TILE_ROWS;
use sch_base::{Context, Matrix, Result};
use sch_core::{PointSpace, VectorMeasure};

use super::sums::from_sums;
use crate::labels::{Members, cluster_count, cluster_sizes};
use crate::loops::add_scaled;
use crate::rows::{WIDEST_TILE, for_rows_within};
use crate::sample::rows_among;

/// In narrower blocks, summing along the rows takes as long as it saves.
const NARROWEST_BLOCK: usize = 2 * TILE_ROWS;
/// The blocks that the points are cut into for the threads, unless those would be too narrow or too wide.
const BLOCKS: usize = 32;
/// The jobs whose sums are held at a time.
const JOBS_AT_A_TIME: usize = 128;

/// There are none if the clusters are too small for this way, or it has no room.
pub(super) fn of_all(
    points: &Matrix,
    clusters: &[usize],
    cx: &Context,
) -> Result<Option<Vec<f64>>> {
    let (n, features) = points.shape();
    let count = cluster_count(clusters);
    if n < count.max(4) * NARROWEST_BLOCK {
        return Ok(None);
    }
    let sizes = cluster_sizes(clusters, count);
    let blocks = blocks_within(&sizes, (n / BLOCKS).clamp(NARROWEST_BLOCK, WIDEST_TILE));
    let size = (n * (2 * features + 2 * count + blocks.len().min(JOBS_AT_A_TIME) + 8)) as f64;
    if size > 0.5 * room(cx) {
        return Ok(None);
    }
    let order = Vec::from_iter(Members::new(clusters).iter().flatten().copied());
    let sorted = Sorted {
        space: PointSpace::new(rows_among(points, &order), &VectorMeasure::Euclidean, cx)?,
        places: Vec::from_iter(0..n),
        homes: order.iter().map(|&object| clusters[object]).collect(),
    };

    let cx = &sharing(cx, size, (TILE_ROWS * WIDEST_TILE) as f64);
    let task = Task::start(cx, "silhouettes", blocks.len() as u64)?;
    let mut sums = Matrix::zeros(count, n)?;
    for some in blocks.chunks(JOBS_AT_A_TIME) {
        let of_blocks = parallel::map(cx, some, |block| {
            let found = sorted.sums(block.clone(), count, cx)?;
            task.advance(1).map(|()| found)
        })?;
        for (block, found) in some.iter().zip(of_blocks) {
            let home = sorted.homes[block.start];
            for (cluster, of_columns) in found.of_columns.iter_rows().enumerate() {
                add_scaled(&mut sums.row_mut(cluster)[block.clone()], 1.0, of_columns);
            }
            add_scaled(&mut sums.row_mut(home)[block.end..], 1.0, &found.of_later_rows);
        }
    }
    let mut silhouettes = vec![0.0; n];
    for (object, silhouette) in order.into_iter().zip(from_sums(&sums, &sizes, &sorted.homes)) {
        silhouettes[object] = silhouette;
    }
    Ok(Some(silhouettes))
}

/// Cuts consecutive clusters of these sizes into even blocks of at most `widest`.
fn blocks_within(sizes: &[usize], widest: usize) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut first = 0;
    for &size in sizes {
        let parts = size.div_ceil(widest);
        let edge = |part: usize| first + part * size / parts;
        blocks.extend((0..parts).map(|part| edge(part)..edge(part + 1)));
        first += size;
    }
    blocks
}

/// The points in the order of their clusters.
struct Sorted {
    space: PointSpace,
    places: Vec<usize>,
    homes: Vec<usize>,
}

/// The sums of the distances between a block and the points from there on.
struct BlockSums {
    /// A row for each cluster.
    of_columns: Matrix,
    of_later_rows: Vec<f64>,
}

impl Sorted {
    fn sums(&self, block: Range<usize>, count: usize, cx: &Context) -> Result<BlockSums> {
        let rows = &self.places[block.start..];
        let mut sums = BlockSums {
            of_columns: Matrix::zeros(count, block.len())?,
            of_later_rows: Vec::with_capacity(rows.len() - block.len()),
        };
        let isa = Isa::detect();
        for_rows_within(&self.space, rows, block.clone(), cx, |position, squared| {
            let cluster = self.homes[rows[position]];
            let of_row = isa.run(AddRoots { sums: sums.of_columns.row_mut(cluster), squared });
            if position >= block.len() {
                sums.of_later_rows.push(of_row);
            }
        })?;
        Ok(sums)
    }
}

/// Adds the plain distances of a row to some sums, and returns their own sum.
struct AddRoots<'a> {
    sums: &'a mut [f64],
    squared: &'a [f64],
}

impl Routine for AddRoots<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> f64 {
        let mut sums = self.sums.chunks_exact_mut(S::LANES);
        let squared = self.squared.chunks_exact(S::LANES);
        let mut of_lanes = simd.splat(0.0);
        for (sums, squared) in sums.by_ref().zip(squared.clone()) {
            let roots = simd.load(squared).sqrt();
            (simd.load(sums) + roots).store(sums);
            of_lanes = of_lanes + roots;
        }
        let mut total = of_lanes.view::<f64>().iter().sum();
        for (sum, squared) in sums.into_remainder().iter_mut().zip(squared.remainder()) {
            let root = squared.sqrt();
            *sum += root;
            total += root;
        }
        total
    }
}

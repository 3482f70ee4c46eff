//! The silhouettes of any source, under any number of partitions.
//!
//! The objects are the columns, and the rows of a cluster's members are added up. So the sums fill vector lanes, and
//! the threads share nothing.

use std::ops::Range;

use sch_base::resources::budget::{reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::TILE_ROWS;
use sch_base::{Context, Matrix, Pairwise, Result};

use super::sums::{Assessment, add_roots, from_sums};
use crate::labels::{Members, by_first_member, cluster_count, cluster_sizes};
use crate::loops::add_scaled;
use crate::rows::{WIDEST_TILE, block_width, for_rows_within};

/// The sums of a job take no more numbers than this, unless the clusters are very many.
const MOST_SUMS: usize = 1 << 17;

/// Assesses some partitions of all the objects, in one pass.
pub(super) fn assess(
    source: &dyn Pairwise,
    partitions: &[&[usize]],
    cx: &Context,
) -> Result<Vec<Assessment>> {
    let n = source.objects();
    let pass = Pass::new(source, partitions);
    let sums_per_column: usize = pass.sizes.iter().map(Vec::len).sum();
    let widest =
        (MOST_SUMS / sums_per_column).clamp(TILE_ROWS, WIDEST_TILE) / TILE_ROWS * TILE_ROWS;
    let width = block_width(source, n, cx).min(widest);

    let what = format!("the silhouettes of {n} objects");
    let size = (3 * partitions.len() * n) as f64;
    let of_job = ((sums_per_column + TILE_ROWS) * width.min(n)) as f64;
    reserve(cx, size + of_job, &what, "take fewer clusters")?;
    let cx = &sharing(cx, size, of_job);
    let task = Task::start(cx, "silhouettes", n as u64)?;
    let of_jobs = parallel::map(cx, blocks(n, width), |columns| {
        let scores = pass.scores(columns.clone(), cx)?;
        task.advance(columns.len() as u64).map(|()| scores)
    })?;

    let assessment = |(number, clusters): (usize, &&[usize])| {
        let sizes = &pass.sizes[number];
        let scores = of_jobs.iter().flat_map(|of_job| &of_job[number]);
        let mut sums_of_squares = vec![0.0; sizes.len()];
        for (score, &cluster) in scores.clone().zip(*clusters) {
            sums_of_squares[cluster] += score.squares_within / (2 * sizes[cluster]) as f64;
        }
        Assessment { silhouettes: scores.map(|score| score.silhouette).collect(), sums_of_squares }
    };
    Ok(partitions.iter().enumerate().map(assessment).collect())
}

/// What is found of an object in a partition.
#[derive(Clone, Copy, Default)]
struct Score {
    silhouette: f64,
    /// The sum of its squared distances to its own cluster.
    squares_within: f64,
}

/// The order in which the rows are added up.
struct Pass<'a> {
    source: &'a dyn Pairwise,
    partitions: &'a [&'a [usize]],
    /// The sizes of each partition's clusters.
    sizes: Vec<Vec<usize>>,
    /// The objects by *cells*: those that are together in every partition. A cell's sum serves all the partitions.
    rows: Vec<usize>,
    cells: Vec<usize>,
}

impl<'a> Pass<'a> {
    fn new(source: &'a dyn Pairwise, partitions: &'a [&'a [usize]]) -> Self {
        let mut cells = vec![0; source.objects()];
        let mut sizes = Vec::new();
        for clusters in partitions {
            let count = cluster_count(clusters);
            let pairs = cells.iter().zip(*clusters).map(|(cell, cluster)| cell * count + cluster);
            (cells, _) = by_first_member(&Vec::from_iter(pairs));
            sizes.push(cluster_sizes(clusters, count));
        }
        let rows = Members::new(&cells).iter().flatten().copied().collect();
        Self { source, partitions, sizes, rows, cells }
    }

    /// For each partition, the scores of some objects.
    fn scores(&self, columns: Range<usize>, cx: &Context) -> Result<Vec<Vec<Score>>> {
        let width = columns.len();
        let zeros = |sizes: &Vec<usize>| Matrix::zeros(sizes.len(), width);
        let mut sums = self.sizes.iter().map(zeros).collect::<Result<Vec<_>>>()?;
        let mut scores = vec![vec![Score::default(); width]; self.partitions.len()];
        let mut roots = vec![0.0; width];
        let mut squares = vec![0.0; width];
        for_rows_within(self.source, &self.rows, columns.clone(), cx, |position, squared| {
            add_roots(&mut roots, squared);
            add_scaled(&mut squares, 1.0, squared);
            let object = self.rows[position];
            if self
                .rows
                .get(position + 1)
                .is_some_and(|&next| self.cells[next] == self.cells[object])
            {
                return;
            }
            for ((clusters, sums), scores) in self.partitions.iter().zip(&mut sums).zip(&mut scores)
            {
                let cluster = clusters[object];
                add_scaled(sums.row_mut(cluster), 1.0, &roots);
                for ((score, &home), &sum) in
                    scores.iter_mut().zip(&clusters[columns.clone()]).zip(&squares)
                {
                    score.squares_within += if home == cluster { sum } else { 0.0 };
                }
            }
            roots.fill(0.0);
            squares.fill(0.0);
        })?;
        for (number, scores) in scores.iter_mut().enumerate() {
            let homes = &self.partitions[number][columns.clone()];
            for (score, silhouette) in
                scores.iter_mut().zip(from_sums(&sums[number], &self.sizes[number], homes))
            {
                score.silhouette = silhouette;
            }
        }
        Ok(scores)
    }
}

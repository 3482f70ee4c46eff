//! Centroids of objects that have no coordinates, as in kernel k-means.
//!
//! Huygens' identity gives the squared distance from the object `i` to the centroid of `m` objects: it is
//! `(Σⱼ Dᵢⱼ − P/m)/m`, where `j` runs over the cluster, and `P` is the sum of `D` over the cluster's pairs.

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Matrix, Pairwise, Result};

use super::{Judge, MOST_SWEEPS, Move, joining_factor, leaving_factor};
use crate::labels::{cluster_count, cluster_sizes};
use crate::loops::add_scaled;
use crate::rows::{block_width, for_rows, for_rows_within, tiles_of};
use crate::ties::first_least;

/// The centroids of some clusters, which follow the objects that move.
pub(crate) struct KernelCentroids<'a> {
    source: &'a dyn Pairwise,
    sizes: Vec<f64>,
    /// A row for each cluster, with each object's sum of `D` over its members.
    sums: Counted<Matrix>,
    /// Each cluster's `P`.
    pair_sums: Vec<f64>,
}

impl<'a> KernelCentroids<'a> {
    /// The centroids of some objects, given the cluster of each.
    pub fn new(
        source: &'a dyn Pairwise,
        objects: &[usize],
        clusters: &[usize],
        cx: &Context,
    ) -> Result<Self> {
        let count = cluster_count(clusters);
        let what = format_args!("{count} centroids");
        let mut sums = cx.matrix((count, source.objects()), what, "take fewer clusters")?;
        add_rows(source, objects, clusters, &mut sums, cx)?;
        let mut pair_sums = vec![0.0; count];
        for (&object, &cluster) in objects.iter().zip(clusters) {
            pair_sums[cluster] += 0.5 * sums[(cluster, object)];
        }
        let sizes = cluster_sizes(clusters, count).into_iter().map(|size| size as f64).collect();
        Ok(Self { source, sizes, sums, pair_sums })
    }

    /// The centroids of all the objects.
    pub fn of_all(source: &'a dyn Pairwise, clusters: &[usize], cx: &Context) -> Result<Self> {
        Self::new(source, &Vec::from_iter(0..clusters.len()), clusters, cx)
    }

    /// An object's squared distance to a centroid.
    #[inline]
    fn distance(&self, object: usize, cluster: usize) -> f64 {
        let size = self.sizes[cluster];
        (self.sums[(cluster, object)] - self.pair_sums[cluster] / size) / size
    }

    /// The cluster of each object's nearest centroid.
    pub fn nearest(&self) -> Vec<usize> {
        let mut distances = Vec::new();
        let of_object = |object: usize| {
            distances.clear();
            distances.extend((0..self.sizes.len()).map(|cluster| self.distance(object, cluster)));
            first_least(&distances)
        };
        (0..self.source.objects()).map(of_object).collect()
    }

    /// Each cluster's sum of squared distances to its centroid, if all the objects are in the `clusters`.
    pub fn sums_of_squares(&self, clusters: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; self.sizes.len()];
        for (object, &cluster) in clusters.iter().enumerate() {
            sums[cluster] += self.distance(object, cluster);
        }
        sums
    }

    /// Moves single objects while that lowers the objective by more than a tie.
    pub fn improve(&mut self, clusters: &mut [usize], cx: &Context) -> Result<()> {
        let objective: f64 = self.sums_of_squares(clusters).iter().sum();
        let judge = Judge { mean_cost: objective / clusters.len() as f64 };
        for _ in 0..MOST_SWEEPS {
            cx.checkpoint()?;
            let moves = self.best_moves(clusters, judge);
            if moves.is_empty() {
                break;
            }
            let objects = Vec::from_iter(moves.iter().map(|best| best.object));
            for_rows(self.source, &objects, cx, |position, row| {
                self.make_if_gain(moves[position], row, clusters, judge);
            })?;
        }
        Ok(())
    }

    fn best_moves(&self, clusters: &[usize], judge: Judge) -> Vec<Move> {
        // The cost of joining a cluster is a linear function of the object's sum over it.
        let line = |(&size, pair_sum): (&f64, &f64)| (joining_factor(size) / size, pair_sum / size);
        let lines = Vec::from_iter(self.sizes.iter().zip(&self.pair_sums).map(line));
        let mut costs = vec![0.0; lines.len()];
        let mut moves = Vec::new();
        for (object, &home) in clusters.iter().enumerate() {
            if self.sizes[home] == 1.0 {
                continue;
            }
            let sums = self.sums.as_slice()[object..].iter().step_by(clusters.len());
            for ((cost, sum), (slope, zero)) in costs.iter_mut().zip(sums).zip(&lines) {
                *cost = (sum - zero) * slope;
            }
            costs[home] = self.distance(object, home) * leaving_factor(self.sizes[home]);
            moves.extend(judge.best_move(&costs, home).map(|to| Move { object, to }));
        }
        moves
    }

    /// `row` has the object's squared distances.
    fn make_if_gain(&mut self, best: Move, row: &[f64], clusters: &mut [usize], judge: Judge) {
        let Move { object, to } = best;
        let home = clusters[object];
        let cost_at_home = self.distance(object, home) * leaving_factor(self.sizes[home]);
        let cost = self.distance(object, to) * joining_factor(self.sizes[to]);
        if self.sizes[home] == 1.0 || !judge.is_gain(cost, cost_at_home) {
            return;
        }
        clusters[object] = to;
        for (cluster, sign) in [(home, -1.0), (to, 1.0)] {
            self.sizes[cluster] += sign;
            self.pair_sums[cluster] += sign * self.sums[(cluster, object)];
            add_scaled(self.sums.row_mut(cluster), sign, row);
        }
    }
}

/// Adds the row of each object to the `sums` of its cluster. The threads share the columns.
fn add_rows(
    source: &dyn Pairwise,
    objects: &[usize],
    clusters: &[usize],
    sums: &mut Matrix,
    cx: &Context,
) -> Result<()> {
    let n = source.objects();
    let width = block_width(source, objects.len(), cx);
    let rows = sums.as_mut_slice().chunks_mut(n);
    let mut pieces = Vec::from_iter(rows.map(|row| row.chunks_mut(width)));
    let jobs = blocks(n, width)
        .map(|columns| (columns, Vec::from_iter(pieces.iter_mut().filter_map(Iterator::next))));
    parallel::for_each(cx, jobs, |(columns, mut pieces)| {
        if let Some(matrix) = source.stored() {
            for (&object, &cluster) in objects.iter().zip(clusters) {
                add_scaled(pieces[cluster], 1.0, &matrix.row(object)[columns.clone()]);
            }
            return Ok(());
        }
        for tile in tiles_of(columns.clone()) {
            let offset = tile.start - columns.start;
            for_rows_within(source, objects, tile, cx, |position, squared| {
                add_scaled(&mut pieces[clusters[position]][offset..], 1.0, squared);
            })?;
        }
        Ok(())
    })
}
